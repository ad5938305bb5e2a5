"""The one check that every extractor's proposals pass: held to the schema, and to their evidence."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace

from regulars.conversation import Message, Value
from regulars.extraction.contract import (
    MAX_PROMISE,
    MAX_QUOTE,
    MAX_REFERENCE,
    MAX_REQUEST_TEXT,
    Extraction,
    Finding,
    Request,
    Task,
)
from regulars.extraction.evidence import Evidence
from regulars.extraction.redaction import secrets_in, without
from regulars.extraction.text import one_line, shorten
from regulars.schema import Parameter

MAX_NAME = 80
MAX_NAME_WORDS = 7
MAX_PHRASE = 160
MAX_REQUESTS = 20
MAX_NOTES = 20

_ENDS_IN_A_CODE = re.compile(r"\d\S*$|\b[A-Z]{5,}$")


def check(task: Task, proposal: Extraction) -> Extraction:
    """What the schema allows and the transcript shows of `proposal`. The rest is dropped."""
    transcript = Evidence(task.messages)
    # A customer who chases a request need not repeat its number.
    recalled = [Message("agent", f"{earlier.text} {earlier.reference or ''}") for earlier in task.earlier]
    known = Evidence([*task.messages, *recalled]) if recalled else transcript
    offered = {earlier.id for earlier in task.earlier}
    values = {
        parameter.variable: _values(parameter, proposal.parameters.get(parameter.variable, ()), transcript)
        for parameter in task.parameters
    }
    requests = _requests(proposal.requests, transcript, known, offered, task.date)
    shown = Extraction(
        name=_name(proposal.name, transcript) if proposal.name else None,
        requests=_open_if_a_tool_failed(requests, task.messages),
        notes=_notes(proposal.notes, transcript),
        parameters={variable: findings for variable, findings in values.items() if findings},
        cleared=_cleared(task.parameters, proposal.cleared, transcript),
    )
    return _without_secrets(shown)


def _name(proposed: Finding, transcript: Evidence) -> Finding | None:
    name = one_line(proposed.value) if isinstance(proposed.value, str) else ""
    if not _is_plausible_name(name) or not (evidence := transcript.find(proposed.quote)):
        return None
    if transcript.is_the_agents_name(name):
        return None
    # A first name and a surname often come in separate answers.
    affirmed = transcript.affirmed
    words = [affirmed.spelling(word) for word in (affirmed.spelling(name) or name).split()]
    spelled = [
        affirmed.as_spelled_out(word or own, name) for word, own in zip(words, name.split(), strict=True)
    ]
    mended = [letters or word for letters, word in zip(spelled, words, strict=True)]
    return Finding(" ".join(filter(None, mended)), evidence[1]) if all(mended) else None


def _is_plausible_name(name: str) -> bool:
    return (
        name[:1].isalpha()
        and len(name) <= MAX_NAME
        and len(name.split()) <= MAX_NAME_WORDS
        and name.casefold() != "redacted"
        and all(unicodedata.category(c)[0] in "LM" or c in " '’-.·\u200c" for c in name)
    )


def _values(parameter: Parameter, proposed: Iterable[Finding], transcript: Evidence) -> list[Finding]:
    said: list[tuple[int, Finding]] = []
    at = 0
    transcript = transcript.answered if parameter.type == "boolean" else transcript.affirmed
    for finding in proposed:
        value = parameter.match(finding.value)
        # A short quote such as "yes" can occur twice, so look first where the proposed order puts it.
        evidence = transcript.find(finding.quote, at) or transcript.find(finding.quote)
        if value is not None and evidence:
            at = evidence[0]
            said.append((at, Finding(value, evidence[1])))
    said.sort(key=lambda entry: entry[0])
    if parameter.mode == "replace":
        return [finding for _, finding in said[-1:]]
    first: dict[Value, Finding] = {}
    for _, finding in said:
        first.setdefault(finding.value, finding)
    return list(first.values())


def _cleared(
    parameters: Iterable[Parameter], proposed: dict[str, Finding], transcript: Evidence
) -> dict[str, Finding]:
    return {
        parameter.variable: kept[0]
        for parameter in parameters
        if parameter.mode == "replace" and parameter.variable in proposed
        if (kept := _values(parameter, [proposed[parameter.variable]], transcript))
    }


def _requests(
    proposed: Iterable[Request], transcript: Evidence, known: Evidence, offered: set[str], today: date
) -> list[Request]:
    kept: dict[str, Request] = {}
    for request in proposed:
        text = one_line(request.text)
        continues = request.continues if request.continues in offered else None
        # Often only the agent puts a request into words, but a customer who says nothing has none.
        if not (text and transcript.affirmed.text.strip() and (evidence := transcript.find(request.quote))):
            continue
        if not known.has_details_of(text):  # the request is real, so say it in the customer's words
            text = evidence[1]
        promise = shorten(one_line(request.promise or ""), MAX_PROMISE)
        promise = promise if known.has_details_of(promise) and transcript.has_agent_said(promise) else ""
        reference = one_line(request.reference or "")
        is_said = len(reference) <= MAX_REFERENCE and "[" not in reference and known.has_details_of(reference)
        kept[continues or text.casefold()] = Request(
            text=shorten(text, MAX_REQUEST_TEXT),
            quote=evidence[1],
            open=request.open,
            promise=promise or None,
            due=request.due if promise and request.due and request.due >= today else None,
            reference=reference if reference and is_said else None,
            continues=continues,
        )
    # Past the limit, what is still open matters most.
    chosen = set(sorted(kept.values(), key=lambda request: not request.open)[:MAX_REQUESTS])
    return [request for request in kept.values() if request in chosen]


def _open_if_a_tool_failed(requests: list[Request], messages: Sequence[Message]) -> list[Request]:
    """If the last tool call failed, something is not done. With one request, there is no doubt which."""
    last = next((message for message in reversed(messages) if message.role == "tool"), None)
    return [replace(requests[0], open=True)] if last and not last.ok and len(requests) == 1 else requests


def _notes(proposed: Iterable[Finding], transcript: Evidence) -> list[Finding]:
    kept: dict[str, Finding] = {}
    for note in proposed:
        text = shorten(one_line(str(note.value)), MAX_PHRASE)
        # The agent may issue a reference, but only the customer has preferences.
        source = transcript if _ENDS_IN_A_CODE.search(text) else transcript.affirmed
        evidence = source.find(note.quote)
        if evidence and transcript.has_details_of(text) and source.bears_on(text, evidence[0]):
            kept.setdefault(text.casefold(), Finding(text, evidence[1]))
        if len(kept) == MAX_NOTES:
            break
    return list(kept.values())


def _without_secrets(found: Extraction) -> Extraction:
    """A model can tell that a number was a PIN where redaction could not, and say so. Then it goes."""
    texts = [text for r in found.requests for text in (r.text, r.promise) if text]
    secrets = {
        secret for text in [*texts, *(str(n.value) for n in found.notes)] for secret in secrets_in(text)
    }
    if not secrets:
        return found

    def hidden(text: str, limit: int = MAX_QUOTE) -> str:
        return shorten(without(text, secrets), limit)

    def requoted(finding: Finding) -> Finding:
        return Finding(finding.value, hidden(finding.quote))

    def reworded(request: Request) -> Request:
        reference = request.reference
        return replace(
            request,
            text=hidden(request.text, MAX_REQUEST_TEXT),
            quote=hidden(request.quote),
            promise=request.promise and hidden(request.promise, MAX_PROMISE),
            reference=reference if reference and hidden(reference) == reference else None,
        )

    return replace(
        found,
        name=found.name and requoted(found.name),
        requests=list(map(reworded, found.requests)),
        notes=[requoted(note) for note in found.notes if hidden(str(note.value)) == note.value],
        parameters={variable: list(map(requoted, said)) for variable, said in found.parameters.items()},
        cleared={variable: requoted(said) for variable, said in found.cleared.items()},
    )
