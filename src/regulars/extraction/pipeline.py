"""From conversations to checked extractions: the steps that memory, the command and the console share."""

import asyncio
import time
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from regulars.clock import DAY, local_date
from regulars.conversation import Conversation, Value
from regulars.errors import ExtractionError, InputError
from regulars.extraction.check import MAX_NAME, check
from regulars.extraction.contract import Extraction, Extractor, Finding, Task
from regulars.extraction.own_words import own_words
from regulars.extraction.redaction import redact, secrets_in
from regulars.extraction.text import one_line
from regulars.schema import Agent, Parameter, extracted

_YEAR_9999 = 253_370_764_800  # nearer the calendar's end, a time zone's offset could overflow it


def open_extractor(agent: Agent) -> Extractor:
    """The agent's LLM if it names one, or else the local model. Nothing is loaded until it is used."""
    if agent.llm:
        from regulars.extraction.llm import LLMExtractor

        return LLMExtractor(agent.llm)
    from regulars.extraction.local.extractor import LocalExtractor

    return LocalExtractor(agent)


async def extract(extractor: Extractor, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
    """For each task, what passes the check of the extractor's proposal, or why there was none."""
    if not tasks:
        return []
    tasks = await asyncio.to_thread(
        lambda: [replace(task, messages=own_words(task.messages)) for task in tasks]
    )
    proposals = await extractor.extract(tasks)

    def check_all() -> list[Extraction | ExtractionError]:
        return [
            proposal if isinstance(proposal, ExtractionError) else check(task, proposal)
            for task, proposal in zip(tasks, proposals, strict=True)
        ]

    return await asyncio.to_thread(check_all)


async def preview(
    extractor: Extractor, agent: Agent, conversations: Sequence[Conversation]
) -> list[Extraction | InputError | ExtractionError]:
    """What each conversation would leave in an identified customer's memory. Nothing is stored."""
    results: list[Extraction | InputError | ExtractionError] = []
    known: dict[int, Extraction] = {}
    for index, conversation in enumerate(conversations):
        try:
            values = known_values(conversation, agent)
        except InputError as error:
            results.append(error)
            continue
        results.append(Extraction())
        if not conversation.has_several_customers:
            known[index] = values

    def task(conversation: Conversation) -> Task:
        ended = span[1] if (span := conversation.span) else time.time()
        date = local_date(min(max(ended, DAY), _YEAR_9999), conversation.utc_offset, agent.timezone)
        return Task(redact(conversation.messages, agent), extracted(agent.parameters), (), date)

    tasks = await asyncio.to_thread(lambda: [task(conversations[n]) for n in known])
    for index, result in zip(known, await extract(extractor, tasks), strict=True):
        results[index] = result if isinstance(result, ExtractionError) else overlay(result, known[index])
    return results


def known_values(conversation: Conversation, agent: Agent) -> Extraction:
    """The name and values that the application supplied, or `InputError` if the schema refuses one."""
    name = one_line(conversation.customer_name or "")
    if len(name) > MAX_NAME:
        raise InputError(f"customerName is at most {MAX_NAME} characters long")
    if secrets_in(name):
        raise InputError("customerName must not hold a card number or another secret")
    parameters: dict[str, list[Finding]] = {}
    for key, given in conversation.parameters.items():
        parameter = agent.parameter(key)
        if parameter is None:
            variables = ", ".join(own.variable for own in agent.parameters) or "none"
            raise InputError(f"parameters: {key[:60]!r} is not one of the agent's parameters ({variables})")
        if parameter.variable in parameters:
            raise InputError(f"parameters.{parameter.variable} is given twice, under two spellings")
        parameters[parameter.variable] = _known(parameter, given if isinstance(given, list) else [given])
    return Extraction(
        name=Finding(name, "") if name else None,
        parameters={variable: findings for variable, findings in parameters.items() if findings},
    )


def overlay(extraction: Extraction, known: Extraction) -> Extraction:
    """`extraction`, with the application's own name and values in place of the extracted ones."""
    return replace(
        extraction, name=known.name or extraction.name, parameters=extraction.parameters | known.parameters
    )


def _known(parameter: Parameter, given: Sequence[Value]) -> list[Finding]:
    findings: dict[Value, Finding] = {}
    for value in map(parameter.match, given):
        if value is None:
            allowed = ", ".join(msgspec.json.encode(own).decode() for own in parameter.values)
            raise InputError(f"parameters.{parameter.variable} takes only these values: {allowed}")
        findings[value] = Finding(value, "")
    if parameter.mode == "replace" and len(findings) > 1:
        raise InputError(f"parameters.{parameter.variable} takes one value, as its mode is replace")
    return list(findings.values())
