"""Reference numbers and stated preferences, which stay useful after their conversation has faded."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from regulars.extraction.contract import EarlierRequest, Finding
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
    rf"(?:[\s:#.,=-]|{_NUMBERED}|which|is|was|it's|'s|of|uh|um|est|le|c'est|es|el|คือ){{0,12}}", re.IGNORECASE
)
_CODE = re.compile(
    r"(?<![a-z\d$€£@.])(?=(?:[a-z-]{0,12}\d))[a-z\d]+(?:-[a-z\d]+)*(?![a-z\d@%]|[.,:/]\d)", re.IGNORECASE
)
_UNIT = re.compile(r"\s*(?:[$€£]|dollars?|euros?|pounds?|pesos?|points?|บาท)", re.IGNORECASE)
_NAMES_A_NUMBER = re.compile(rf"(?<![a-z])(?:{_NUMBERED})s?(?![a-z])|#", re.IGNORECASE)
_OTHER_DETAIL = re.compile(r"phone|zip|post ?code|\bpin\b|birth|amount|how much|teléfono|เบอร์", re.IGNORECASE)
_USERNAME = re.compile(r"user ?name", re.IGNORECASE)
_LETTERS = re.compile(r"(?i:\b(?:id|number|reference|ref|code)\b(?: is|[ :#]){1,4})([A-Z]{6,12})\b")
_QUESTION = 400  # characters, so that a long turn is not read again for each sentence of its answer
_SHORT_ANSWER = 8  # words
_SURE_PREFERENCE = 0.85
_IN_FULL = {"acct": "account", "ref": "reference"}


class Reference(NamedTuple):
    kind: str
    code: str
    sentence: Sentence
    quote: str

    @property
    def is_account(self) -> bool:
        return not set(self.kind.split("/")).isdisjoint(_ACCOUNT.split("|"))

    def __str__(self) -> str:
        return f"{self.kind} {self.code}"


def references(turns: Sequence[Turn], open_intents: Sequence[EarlierRequest]) -> list[Reference]:
    """Numbers that the customer gives, by name or as an answer, and those that the agent issues."""
    found: dict[str, Reference] = {}
    remembered = " ".join(f"{intent.text} {intent.reference or ''}" for intent in open_intents).casefold()
    question = ""
    for turn in turns:
        by_agent = turn[0].sentence.role == "agent"
        for sentence, clauses in groupby(turn, lambda clause: clause.sentence):
            if by_agent and any(clause.does("recall") for clause in clauses):
                continue
            for reference in _in_sentence(sentence, "" if by_agent else question):
                if not by_agent or (_is_issued(reference) and reference.code.casefold() not in remembered):
                    found.setdefault(reference.code.casefold(), reference)
        if by_agent:
            question = _question(turn)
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


def _question(turn: Turn) -> str:
    """An agent's request for a number. A list of details runs on into clauses that do nothing else."""
    asking = (c.text for c in turn if c.does("ask") or not c.does("done", "promised", "inform", "closing"))
    question = " ".join(text for text in asking if not _CODE.search(text))[-_QUESTION:]
    return question if _NAMES_A_NUMBER.search(question) else ""


def _kind_asked(question: str, answer: str, code: str) -> str:
    """What a bare code is, such as `order` or `account/order`. Nothing, if it may be a contact detail."""
    both = f"{question} {answer}"
    may_be_other = _OTHER_DETAIL.search(both) or (_USERNAME.search(both) and code != code.upper())
    return "" if may_be_other else "/".join(dict.fromkeys(map(_kind, _KIND.finditer(question))))


def _kind(word: re.Match[str]) -> str:
    return _IN_FULL.get(word[0].lower(), word[0].lower())


def _in_sentence(sentence: Sentence, question: str) -> Iterator[Reference]:
    kinds = list(_KIND.finditer(sentence.text))
    if not kinds and not question:
        return
    text = phrasing.without_details(sentence.text)
    for start, end, code in _codes(text):
        named = next((k for k in reversed(kinds) if _BETWEEN.fullmatch(text, k.end(), start)), None)
        if named and named.end() <= start:
            yield Reference(_kind(named), code, sentence, sentence.text[named.start() : end])
        elif len(text.split()) < _SHORT_ANSWER and (kind := _kind_asked(question, text, code)):
            yield Reference(kind, code, sentence, sentence.text[start:end])


def _codes(text: str) -> list[tuple[int, int, str]]:
    """Typed codes such as A-1042, and numbers that are spoken or typed in groups."""
    typed = [(*code.span(), code[0]) for code in _CODE.finditer(text)]
    typed += [(*code.span(1), code[1]) for code in _LETTERS.finditer(text) if not text.isupper()]
    spoken = [
        number
        for number in numbers_in(text)
        if not any(start <= number.start and number.end <= end for start, end, _ in typed)
        and not any(start < number.start < end or start < number.end < end for start, end, _ in typed)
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
