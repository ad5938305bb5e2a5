"""The one check that every extractor's proposals pass: held to the schema, and to their evidence."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from regulars.conversation import Message, Value
from regulars.extraction import topics
from regulars.extraction.contract import MAX_QUOTE, MAX_SUMMARY, Extraction, Finding, Request, Task
from regulars.extraction.digits import numbers_in
from regulars.extraction.text import fold, one_line
from regulars.schema import Parameter

MAX_NAME = 80
MAX_NAME_WORDS = 7
MAX_PHRASE = 160
MAX_REQUESTS = 20
MAX_NOTES = 20

_DIGITS = re.compile(r"\d{3,}")
_CODE = re.compile(r"(?<![a-z0-9])(?=[a-z]++\d|\d++[a-z])[a-z0-9]{5,}")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_LETTER = r"[^\W\d_\u0e00-\u0eff\u3040-\u9fff]"  # of a script that puts spaces between its words


def check(task: Task, proposal: Extraction) -> Extraction:
    """What the schema allows and the transcript shows of `proposal`. The rest is dropped."""
    transcript = _Transcript(task.messages)
    offered = {intent.id for intent in task.open_intents}
    values = {
        parameter.variable: _values(parameter, proposal.parameters.get(parameter.variable, ()), transcript)
        for parameter in task.parameters
    }
    return Extraction(
        name=_name(proposal.name, transcript) if proposal.name else None,
        requests=_requests(proposal.requests, transcript),
        closes=[id for id in dict.fromkeys(proposal.closes) if id in offered],
        summary=_summary(proposal.summary, transcript),
        notes=_notes(proposal.notes, transcript),
        parameters={variable: findings for variable, findings in values.items() if findings},
    )


class _Transcript:
    """The messages, a line each, so that no quote can join the words of two of them."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.text = "\n".join(one_line(message.text) for message in messages)

    def find(self, quote: str, start: int = 0) -> tuple[int, str] | None:
        """Where a quote is, and the transcript's own spelling of it."""
        quote = one_line(quote).strip("… ")[:MAX_QUOTE].rstrip()
        if not quote:
            return None
        at = self.text.find(quote, start)
        if at < 0:
            at = self._folded.find(fold(quote), start)
        return (at, self.text[at : at + len(quote)]) if at >= 0 else None

    def spelling(self, words: str) -> str | None:
        """The transcript's own spelling of whole words."""
        pattern = rf"(?<!{_LETTER}){re.escape(words)}(?!{_LETTER})"
        found = re.search(pattern, self.text) or re.search(pattern, self.text, re.IGNORECASE)
        return found[0] if found else None

    def has_numbers_of(self, text: str) -> bool:
        """Whether each number or code in `text` long enough to be a reference was typed or spoken."""
        return all(n in self._typed or n in self._spoken for n in _DIGITS.findall(text)) and all(
            code in self._folded or code in self._unspaced for code in _CODE.findall(fold(text))
        )

    @cached_property
    def _folded(self) -> str:
        return fold(self.text)

    @cached_property
    def _unspaced(self) -> str:
        """With number words as digits, for a code that was spelled out: `a b one two three`."""
        pieces, reached = [], 0
        for number in numbers_in(self._folded):
            pieces += [self._folded[reached : number.start], number.digits]
            reached = number.end
        return re.sub(r"[ .-]", "", "".join([*pieces, self._folded[reached:]]))

    @cached_property
    def _typed(self) -> set[str]:
        return set(_DIGITS.findall(self.text))

    @cached_property
    def _spoken(self) -> set[str]:
        return {number.digits for line in self.text.split("\n") for number in numbers_in(line)}


def _name(proposed: Finding, transcript: _Transcript) -> Finding | None:
    name = one_line(proposed.value) if isinstance(proposed.value, str) else ""
    if not _is_plausible_name(name) or not (evidence := transcript.find(proposed.quote)):
        return None
    if spelled := transcript.spelling(name):
        return Finding(spelled, evidence[1])
    # A first name and a surname often come in separate answers.
    words = [transcript.spelling(word) for word in name.split()]
    return Finding(" ".join(filter(None, words)), evidence[1]) if all(words) else None


def _is_plausible_name(name: str) -> bool:
    return (
        name[:1].isalpha()
        and len(name) <= MAX_NAME
        and len(name.split()) <= MAX_NAME_WORDS
        and name.casefold() != "redacted"
        and all(unicodedata.category(c)[0] in "LM" or c in " '’-.·\u200c" for c in name)
    )


def _values(parameter: Parameter, proposed: Iterable[Finding], transcript: _Transcript) -> list[Finding]:
    said: list[tuple[int, Finding]] = []
    at = 0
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


def _requests(proposed: Iterable[Request], transcript: _Transcript) -> list[Request]:
    kept: dict[str, Request] = {}
    for request in proposed:
        text = _shorten(one_line(request.text), MAX_PHRASE)
        if not text or not (evidence := transcript.find(request.quote)):
            continue
        topic = request.topic
        if not transcript.has_numbers_of(text):  # the request is real, so say it in the customer's words
            text, topic = evidence[1], ""
        kept[text.casefold()] = Request(text, evidence[1], request.outcome, topic or topics.topic_of(text))
    # Past the limit, what is still open matters most.
    chosen = set(sorted(kept.values(), key=lambda request: not request.is_open)[:MAX_REQUESTS])
    return [request for request in kept.values() if request in chosen]


def _notes(proposed: Iterable[Finding], transcript: _Transcript) -> list[Finding]:
    kept: dict[str, Finding] = {}
    for note in proposed:
        text = _shorten(one_line(str(note.value)), MAX_PHRASE)
        if text and transcript.has_numbers_of(text) and (evidence := transcript.find(note.quote)):
            kept.setdefault(text.casefold(), Finding(text, evidence[1]))
        if len(kept) == MAX_NOTES:
            break
    return list(kept.values())


def _summary(proposed: str, transcript: _Transcript) -> str:
    sentences = _SENTENCE_END.split(one_line(proposed))
    return _shorten(" ".join(filter(transcript.has_numbers_of, sentences)), MAX_SUMMARY)


def _shorten(text: str, limit: int) -> str:
    """Cut between words where there are any, and never inside a number: half a reference is a wrong one."""
    if len(text) <= limit:
        return text
    head = text[:limit]
    space = head.rfind(" ")
    return (head[:space] if space > limit // 2 else head[:-1].rstrip("0123456789")).rstrip() + "…"
