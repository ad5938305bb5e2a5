"""One message, read for the values in it and the words around them."""

import re
from functools import cached_property
from typing import NamedTuple

from regulars.conversation import Role
from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction.cues import HARMLESS, Cue, cues_in, words
from regulars.extraction.redaction.shapes import IBAN, NINO, is_iban
from regulars.extraction.text import fold

MARK = "[redacted]"

Span = tuple[int, int]

FILLER = words(
    r"""u+[hm]+ e+r+m? a+h+ oh e+u+h+ e+[hm]+ m+h?m+ h+m+ huh ok okay k yes yeah yep yup sure right alright
    fine well so and then it's it its is was be should that's that this the my i'm i think believe guess got
    have here there you go ahead on please thanks thank sir madam ma'am sorry no wait hang hold let me check
    see look find get
    grab just a one sec second moment minute take your time problem of course ready found mean actually try
    maybe great wonderful awesome good perfect now number numbers digits followed by with ends ending in last
    next rest starts begins finishes says thing commence finit empieza termina
    listening continue oui ouais d'accord alors voila c'est ca le la les mon ma je crois pense attendez
    patientez un une instant seconde cherche regarde bien sur merci et puis ensuite pardon non s'il vous plait
    allez y ecoute tres si vale claro bueno pues es el mi creo que espere espera momento momentito segundo a
    ver dejeme busco aqui esta gracias por favor luego perdon adelante siga digame aja ya de acuerdo""",
    """ครับผม ครับ ค่ะ คะ ค่า จ้ะ นะ เอ่อ อ่า อืม คือ ได้ ใช่ โอเค รอ สักครู่ แป๊บ แปป นึง เดี๋ยว ขอดู ก่อน
    ขอบคุณ แล้วก็ ต่อ เลย เชิญ น่าจะ หมายเลข เลข""",
)
_ONLY_FILLER = re.compile(rf"(?>{FILLER}|[^\wก-๛])*+")
_ASKS = re.compile(
    r"[?¿]|"
    + words(
        r"""what what's which who when where how (?:can|could|may|would|do)_(?:i|you) please confirm verify
        provide tell_me give_me read enter type need quel(?:le)?s? pouvez puis_je donnez indiquez confirmez
        votre cual(?:es)? puede podria digame deme indique(?:me)? confirme necesito
        me_(?:da|dice|indica|facilita)""",
        "ขอ(?!บ) อะไร ไหม แจ้ง ยืนยัน รบกวน กรุณา",
    )
)
_CODE_HINT = re.compile(
    words(
        r"""codes? pins? security verification digits text(?:ed)? sms messag(?:ed?|es) sent approve atm
        cash_machine chiffres texto envoye recu distributeur codigos? digitos mensaje
        envi(?:o|amos|aron) llego
        cajero""",
        "รหัส ข้อความ",
    )
)
_EMAIL = re.compile(r"(?<![a-z0-9._+-])[a-z0-9._+-]++@[a-z0-9-]++\.[a-z]{2}[a-z.]*+")
_MARKS = re.compile(re.escape(MARK))
_LETTERS_AND_DIGITS = re.compile(r"(?<![a-z0-9])(?=[a-z]++\d|\d++[a-z])[a-z0-9]++")
# Single letters, as in a code that is spelled out, but not `a` or `y` alone, which are words.
_LETTERS = re.compile(r"(?<![^\s,])(?![aeinoruy](?! [a-z](?![\w'])))[a-z](?: [a-z](?![\w']))*(?![\w'°/#])")


class Value(NamedTuple):
    """A number, a code of letters and digits, or the mark that one left, which has no digits."""

    start: int
    end: int
    digits: str


class Line:
    """A message's folded text, its cues and values, and the spans found to be secret."""

    def __init__(self, role: Role, text: str) -> None:
        self.role = role
        self.text = fold(text)
        if "@" in self.text:  # an address holds neither cues nor numbers
            self.text = _EMAIL.sub(lambda address: "@" * len(address[0]), self.text)
        self.cues = cues_in(self.text)
        self.values = _values(self.text, self.cues)
        self.secrets: list[Span] = []

    @cached_property
    def asks(self) -> bool:
        """A transcript of speech has no question marks, so an agent's `and your PIN` asks too."""
        if self.role == "agent" and self.cues and not self.values:
            last = self.cues[-1]
            if not last.weak and self.text[-1] not in ".!" and self.is_filler(last.end, len(self.text)):
                return True
        return bool(_ASKS.search(self.text))

    @cached_property
    def hints_at_a_code(self) -> bool:
        """Whether any word in it goes with a PIN or a one-time code, and none names a harmless thing."""
        return not any(cue.kind in HARMLESS for cue in self.cues) and bool(_CODE_HINT.search(self.text))

    @cached_property
    def is_bare(self) -> bool:
        """Whether it says nothing beside its values, as in `ok it's 8841` or `hang on`."""
        edges = [0, *(edge for value in self.values for edge in value[:2]), len(self.text)]
        return all(map(self.is_filler, edges[::2], edges[1::2]))

    def text_of(self, value: Value) -> str:
        return self.text[value.start : value.end]

    def is_filler(self, start: int, end: int) -> bool:
        return bool(_ONLY_FILLER.fullmatch(self.text, start, end))


def _values(text: str, cues: list[Cue]) -> list[Value]:
    found = [Value(*number) for number in numbers_in(text, misheard=True)]
    if found:
        found += _letters_beside(found, text, cues)
        codes = [*_LETTERS_AND_DIGITS.finditer(text), *NINO.finditer(text)]
        # Before a space, the country's letters could be any short word.
        codes += [iban for iban in IBAN.finditer(text) if iban[0][2] != " " or is_iban(iban[0])]
        found += [Value(*code.span(), "") for code in codes]
    if MARK in text:
        found += [Value(*mark.span(), "") for mark in _MARKS.finditer(text)]
    groups: list[tuple[int, int, list[str]]] = []
    for start, end, digits in sorted(found):
        parts = [digits]
        if groups and start < groups[-1][1]:
            start, reached, parts = groups.pop()
            end = max(end, reached)
            parts.append(digits)
        groups.append((start, end, parts))
    return [Value(start, end, "".join(parts)) for start, end, parts in groups]


def _letters_beside(numbers: list[Value], text: str, cues: list[Cue]) -> list[Value]:
    """The letters of `x four two k nine`, each run stretched to overlap the numbers that it touches."""
    starts, ends = {number.start for number in numbers}, {number.end for number in numbers}
    cue_ends = {cue.end for cue in cues}
    found = []
    for letters in _LETTERS.finditer(text):
        start, end = letters.span()
        follows, leads = start - 1 in ends, end + 1 in starts
        if (follows or leads) and end not in cue_ends:
            found.append(Value(start - 2 * follows, end + 2 * leads, ""))
    return found
