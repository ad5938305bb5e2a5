"""Reference numbers and stated preferences, which stay useful after their conversation has faded."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from regulars.extraction.contract import Finding, OpenIntent
from regulars.extraction.digits import numbers_in
from regulars.extraction.local import phrasing
from regulars.extraction.local.acts import Turn
from regulars.extraction.local.reading import Sentence

_ACCOUNT = "account|acct|customer|member|compte|client|cuenta|cliente|ลูกค้า|บัญชี"
_KIND = re.compile(
    rf"""(?<![a-zà-ÿ])(?:{_ACCOUNT}|order|ticket|case|claim|booking|reservation|confirmation|reference
    |ref|tracking|invoice|policy|commande|dossier|réservation|référence|facture|contrat|pedido|orden|caso|reserva
    |referencia|factura|póliza|folio)(?=id\b|[^a-zà-ÿ]|$)
    |คำสั่งซื้อ|ออเดอร์|เคส|การจอง|อ้างอิง|พัสดุ""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = r"number|num|no|id|code|reference|numéro|n°|número|หมายเลข|เลขที่|เลข|รหัส"
_BETWEEN = re.compile(
    rf"(?:[\s:#.,=-]|{_NUMBERED}|is|was|it's|'s|of|uh|um|est|le|c'est|es|el|คือ){{0,10}}", re.IGNORECASE
)
_CODE = re.compile(
    r"(?<![a-z\d$€£@.])(?=(?:[a-z-]{0,12}\d))[a-z\d]+(?:-[a-z\d]+)*(?![a-z\d@%]|[.,:/]\d)", re.IGNORECASE
)
_UNIT = re.compile(r"\s*(?:[$€£]|dollars?|euros?|pounds?|pesos?|points?|บาท)", re.IGNORECASE)
_NAMES_A_NUMBER = re.compile(rf"(?<![a-z])(?:{_NUMBERED})(?![a-z])|#", re.IGNORECASE)
_OTHER_DETAIL = re.compile(
    r"phone|zip|post ?code|\bpin\b|birth|user ?name|téléphone|teléfono|เบอร์", re.IGNORECASE
)
_SURE_PREFERENCE = 0.85
_IN_FULL = {"acct": "account", "ref": "reference"}


class Reference(NamedTuple):
    kind: str
    code: str
    sentence: Sentence
    quote: str

    @property
    def is_account(self) -> bool:
        return self.kind in _ACCOUNT.split("|")

    def __str__(self) -> str:
        return f"{self.kind} {self.code}"


def references(turns: Sequence[Turn], open_intents: Sequence[OpenIntent]) -> list[Reference]:
    """Numbers that the customer gives, by name or as an answer, and those that the agent issues."""
    found: dict[str, Reference] = {}
    remembered = " ".join(f"{intent.text} {intent.topic}" for intent in open_intents).casefold()
    asked: list[str] = []
    for turn in turns:
        by_agent = turn[0].sentence.role == "agent"
        for sentence, clauses in groupby(turn, lambda clause: clause.sentence):
            if by_agent and any(clause.does("recall") for clause in clauses):
                continue
            for reference in _in_sentence(sentence, [] if by_agent else asked):
                if not by_agent or (_is_issued(reference) and reference.code.casefold() not in remembered):
                    found.setdefault(reference.code.casefold(), reference)
        if by_agent:
            asked = _kinds_asked(" ".join(clause.text for clause in turn if clause.does("ask", "ask_name")))
    return list(found.values())


def preferences(turns: Sequence[Turn]) -> list[Finding]:
    """Standing wishes of the customer's, in their own words."""
    return [
        Finding(phrase, phrasing.quote(clause))
        for turn in turns
        for clause in turn
        if clause.sentence.role == "customer" and clause["preference"] >= _SURE_PREFERENCE
        if (phrase := phrasing.trimmed(clause.text))
    ]


def _kinds_asked(question: str) -> list[str]:
    """What a bare number may be. A question that also asks for a phone number or the like adds a blank."""
    kinds = [_kind(kind) for kind in _KIND.finditer(question)] if _NAMES_A_NUMBER.search(question) else []
    return list(dict.fromkeys(kinds)) + [""] * bool(kinds and _OTHER_DETAIL.search(question))


def _kind(word: re.Match[str]) -> str:
    return _IN_FULL.get(word[0].lower(), word[0].lower())


def _in_sentence(sentence: Sentence, asked: list[str]) -> Iterator[Reference]:
    kinds = list(_KIND.finditer(sentence.text))
    if not kinds and not asked:
        return
    text = phrasing.without_details(sentence.text)
    for start, end, code in _codes(text):
        named = next((k for k in reversed(kinds) if _BETWEEN.fullmatch(text, k.end(), start)), None)
        if named and named.end() <= start:
            yield Reference(_kind(named), code, sentence, sentence.text[named.start() : end])
        elif len(asked) == 1 and not _OTHER_DETAIL.search(text) and len(text) - (end - start) < 30:
            yield Reference(asked[0], code, sentence, sentence.text[start:end])


def _codes(text: str) -> list[tuple[int, int, str]]:
    """Typed codes such as A-1042, and numbers that are spoken or typed in groups."""
    typed = [(*code.span(), code[0]) for code in _CODE.finditer(text)]
    spoken = [
        number
        for number in numbers_in(text)
        if not any(start <= number.start and number.end <= end for start, end, _ in typed)
        and not re.search(r"\d\s*[.,/]", text[number.start : number.end])
    ]
    typed = [code for code in typed if not any(n.start <= code[0] and code[1] <= n.end for n in spoken)]
    return [
        (start, end, code)
        for start, end, code in sorted([*typed, *spoken])
        if 4 <= len(code) <= 30
        and not _UNIT.match(text, end)
        and not re.fullmatch(r"\d+(?:st|nd|rd|th|[ap]m)", code)
        if not re.fullmatch(r"[a-z]{5,}\d{1,4}", code)  # a username
    ]


def _is_issued(reference: Reference) -> bool:
    """An agent issues tickets and confirmations. An account or order number, it only reads back."""
    return not reference.is_account and (
        reference.kind not in ("order", "commande", "pedido", "คำสั่งซื้อ") or "new" in reference.sentence.text
    )
