"""The one check that every extractor's proposals pass: held to the schema, and to their evidence."""

import re
import unicodedata
from collections.abc import Iterable

from msgspec.structs import replace

from regulars.conversation import Message, Value
from regulars.extraction import topics
from regulars.extraction.contract import MAX_QUOTE, MAX_SUMMARY, Extraction, Finding, Request, Task
from regulars.extraction.evidence import Evidence
from regulars.extraction.redaction import secrets_in, without
from regulars.extraction.text import one_line, shorten
from regulars.schema import Parameter

MAX_NAME = 80
MAX_NAME_WORDS = 7
MAX_PHRASE = 160
MAX_REQUESTS = 20
MAX_NOTES = 20

_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_CLAUSE_END = re.compile(r"(?<=[.!?;]) |: (?!\S*\d)")  # `Forgot password: resolved` gives none away


def check(task: Task, proposal: Extraction) -> Extraction:
    """What the schema allows and the transcript shows of `proposal`. The rest is dropped."""
    transcript = Evidence(task.messages)
    # A customer who chases a request need not repeat its number.
    recalled = [Message("agent", intent.text) for intent in task.open_intents]
    known = Evidence([*task.messages, *recalled]) if recalled else transcript
    offered = {intent.id for intent in task.open_intents}
    values = {
        parameter.variable: _values(parameter, proposal.parameters.get(parameter.variable, ()), transcript)
        for parameter in task.parameters
    }
    shown = Extraction(
        name=_name(proposal.name, transcript) if proposal.name else None,
        requests=_requests(proposal.requests, transcript, known),
        closes=[id for id in dict.fromkeys(proposal.closes) if id in offered],
        summary=_summary(proposal.summary, known),
        notes=_notes(proposal.notes, transcript),
        parameters={variable: findings for variable, findings in values.items() if findings},
    )
    return _without_secrets(shown)


def _name(proposed: Finding, transcript: Evidence) -> Finding | None:
    name = one_line(proposed.value) if isinstance(proposed.value, str) else ""
    if not _is_plausible_name(name) or not (evidence := transcript.find(proposed.quote)):
        return None
    if transcript.is_the_agents_name(name):
        return None
    if spelled := transcript.affirmed.spelling(name):
        return Finding(spelled, evidence[1])
    # A first name and a surname often come in separate answers.
    words = [transcript.affirmed.spelling(word) for word in name.split()]
    return Finding(" ".join(filter(None, words)), evidence[1]) if all(words) else None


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


def _requests(proposed: Iterable[Request], transcript: Evidence, known: Evidence) -> list[Request]:
    kept: dict[str, Request] = {}
    for request in proposed:
        text = shorten(one_line(request.text), MAX_PHRASE)
        if not text or not (evidence := transcript.affirmed.find(request.quote)):
            continue
        topic = request.topic
        if not known.has_details_of(text):  # the request is real, so say it in the customer's words
            text, topic = evidence[1], ""
        kept[text.casefold()] = Request(text, evidence[1], request.outcome, topic or topics.topic_of(text))
    # Past the limit, what is still open matters most.
    chosen = set(sorted(kept.values(), key=lambda request: not request.is_open)[:MAX_REQUESTS])
    return [request for request in kept.values() if request in chosen]


def _notes(proposed: Iterable[Finding], transcript: Evidence) -> list[Finding]:
    kept: dict[str, Finding] = {}
    for note in proposed:
        text = shorten(one_line(str(note.value)), MAX_PHRASE)
        # The agent may issue a reference, but only the customer has preferences.
        source = transcript if any(map(str.isdecimal, text)) else transcript.affirmed
        evidence = source.find(note.quote)
        if evidence and transcript.has_details_of(text) and source.bears_on(text, evidence[0]):
            kept.setdefault(text.casefold(), Finding(text, evidence[1]))
        if len(kept) == MAX_NOTES:
            break
    return list(kept.values())


def _summary(proposed: str, known: Evidence) -> str:
    sentences = _SENTENCE_END.split(one_line(proposed))
    return shorten(" ".join(filter(known.has_details_of, sentences)), MAX_SUMMARY)


def _without_secrets(found: Extraction) -> Extraction:
    """A model can tell that a number was a PIN where redaction could not, and say so. Then it goes."""
    texts = [*_CLAUSE_END.split(found.summary), *(r.text for r in found.requests)]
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
        text = hidden(request.text, MAX_PHRASE)
        is_clean = text == request.text and hidden(request.topic) == request.topic
        topic = request.topic if is_clean else topics.topic_of(text)
        return Request(text, hidden(request.quote), request.outcome, topic)

    return replace(
        found,
        name=found.name and requoted(found.name),
        requests=list(map(reworded, found.requests)),
        summary=hidden(found.summary, MAX_SUMMARY),
        notes=[requoted(note) for note in found.notes if hidden(str(note.value)) == note.value],
        parameters={variable: list(map(requoted, said)) for variable, said in found.parameters.items()},
    )
