"""Reference numbers and stated preferences, which stay useful after their conversation has faded."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regulars.extraction.contract import MAX_QUOTE, Finding
from regulars.extraction.digits import numbers_in
from regulars.extraction.languages import LANGUAGES
from regulars.extraction.local.model.passage import Passage
from regulars.extraction.local.model.tokens import REFERENCES, TAGS, Span
from regulars.extraction.local.wording import is_a_contact_detail, phrase_and_quote

_SURE_REFERENCE, _SURE_PREFERENCE = 0.85, 0.8
_CODE = re.compile(r"(?=.*\d|[A-Z]+$)[A-Za-z\d][A-Za-z\d/-]{2,28}[A-Za-z\d]")
_PART_OF_MORE = re.compile(r"[@_]|[./:]\w")


class Reference(NamedTuple):
    kind: str
    code: str
    span: Span


def references(passage: Passage) -> list[Reference]:
    """Each time that either side says one."""
    by_kind = passage.tags[:, TAGS.index(REFERENCES[0]) :]
    return [
        Reference(REFERENCES[int(by_kind[span.tokens].sum(axis=0).argmax())], code, span)
        for span, _ in passage.runs(by_kind.sum(axis=1), _SURE_REFERENCE, apart=True)
        if (code := _code(passage, span))
    ]


def notes(passage: Passage, found: Sequence[Reference], language: str) -> Iterator[Finding]:
    first_said = {reference.code: reference for reference in reversed(found)}.values()
    for kind, code, span in sorted(first_said, key=lambda reference: reference.span):
        word = LANGUAGES[language].references.get(kind, kind)
        yield Finding(f"{word} {code}", passage.tokens.text(span)[:MAX_QUOTE])
    for span, _ in passage.runs(passage.in_preference, _SURE_PREFERENCE):
        if passage.is_the_customers(span) and span.last - span.first > 1:
            yield Finding(*phrase_and_quote(passage.tokens.text(span)))


def _code(passage: Passage, span: Span) -> str | None:
    """The reference as one would type it: `a b, four two one` is AB421. Half of one is a wrong one."""
    tokens = passage.tokens
    message = tokens.messages[tokens.message[span.first]].text
    start, end = int(tokens.start[span.first]), int(tokens.end[span.last])
    if _PART_OF_MORE.match(message, end) or message[start - 1 : start] in ("@", "_", "/"):
        return None
    if is_a_contact_detail(message, end - 1):
        return None
    text = message[start:end].strip("#*.,:;()\"' ")
    if " " in text:
        for number in reversed(numbers_in(text)):
            text = text[: number.start] + number.digits + text[number.end :]
        text = re.sub(r"[ ,.]", "", text).upper() if len(text) < 60 and _is_spelled(text) else ""
    return text if _CODE.fullmatch(text) else None


def _is_spelled(text: str) -> bool:
    """Whether it has digits and a few letters, and no word that is left unread."""
    return bool(re.search(r"\d", text)) and not re.search(r"[a-z]{3}|[A-Z]{5}", text)
