"""What a transcript shows: where a quote is, whose words it is, and which numbers were said."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property

from regulars.conversation import Message
from regulars.extraction.contract import MAX_QUOTE
from regulars.extraction.digits import numbers_in
from regulars.extraction.text import fold, lower, one_line, words

_DIGITS = re.compile(r"(?!00\b)\d{2,}")
_CODE = re.compile(r"(?<![a-z0-9])(?=[a-z]++\d|\d++[a-z])[a-z0-9]{5,}")
_ADDRESS = re.compile(r"(?:https?://|www\.|(?<![\w.+-])[\w.+-]++@)\S*\w")
_LETTER = re.compile(r"[^\W\d_\u0e00-\u0eff\u3040-\u9fff]")  # of a script that puts spaces between its words
_STEM = 4
_SPELLED_OUT = re.compile(
    r"(?<![\w'])(?<!\d )(?:(?:double )?[a-z][ .,-]{1,2}){2,30}(?:double )?[a-z](?![\w']| \d)"
)
_DOUBLE = re.compile(r"double ([a-z])")
_ALIKE = 0.65
_YES = re.compile(
    words(
        r"""ye(?:s+|ah?|p) yup ya sure ok(?:ay)? (?:al)?right correct[a-z]* exact[a-z]* indeed absolutely
        definitely confirm[a-z]* perfect[a-z]* good(?!_(?:morning|afternoon|evening|day)) great fine
        works agreed? true speaking
        uh_huh mm?_?hm+ wonderful thanks thank_you merci gracias
        go_ahead please_do do_it that's_(?:it|me|the|what) that_is_(?:it|me)
        (?:it_is|i_am|i_do|i_did|you_do|you_are)(?!_[a-z])
        this_is_s?he
        oui ouais d'accord parfait c'est_(?:ca|moi|bien) tout_a_fait (?:lui|elle|moi)_meme volontiers
        si claro vale asi_es eso_es de_acuerdo soy_yo (?:el_mismo|la_misma) ja sim""",
        "ใช่ ถูกต้อง ตกลง โอเค ได้(?:เลย|ค่ะ|ครับ) ^(?:ครับ|ค่ะ)",
    )
)
_NO = re.compile(words("no(?!_(?:problem|worries)) not nope nah never non pas nunca nein nao", "ไม่ เปล่า"))
_FIRST_CLAUSE = re.compile(r"\W*.{0,60}?(?:[.!?]|$)|.{0,60}")
_INTRODUCES = words(
    r"""my_name(?:_is|'s) this_is i'm i_am you(?:'re|_are)_(?:speaking|chatting|talking)_(?:with|to)
    je_m'appelle je_suis ici me_llamo mi_nombre_es soy le_(?:atiende|habla)""",
    "(?:ดิฉัน|ผม)(?:ชื่อ)?",
)


class Evidence:
    """The messages, a line each, so that no quote can join the words of two of them."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._lines = [Message(m.role, one_line(m.text)) for m in messages if m.role != "tool"]
        self.text = "\n".join(line.text for line in self._lines)

    @cached_property
    def affirmed(self) -> "Evidence":
        """What the customer said, or said yes to. The agent's other words are no evidence about them."""
        return self._with_answers(_is_a_yes)

    @cached_property
    def answered(self) -> "Evidence":
        """Also what they said no to, or answered in a word or two, which can settle a boolean."""
        return self._with_answers(
            lambda reply: bool(len(reply) < 20 or _YES.search(reply) or _NO.search(reply))
        )

    def find(self, quote: str, start: int = 0) -> tuple[int, str] | None:
        """Where a quote is, and the transcript's own spelling of it."""
        quote = one_line(quote).strip("… ")[:MAX_QUOTE].rstrip()
        if not quote:
            return None
        at = self.text.find(quote, start)
        if at < 0:
            at = self._folded.find(fold(quote), start)
        return (at, self.text[at : at + len(quote)]) if at >= 0 else None

    def spelling(self, name: str) -> str | None:
        """The transcript's own spelling of a name in whole words."""
        # A pattern made for each name would take longer to compile than all the rest of the check.
        at = _whole_word(name, self.text)
        if at is None:
            at = _whole_word(lower(name), lower(self.text))
        return None if at is None else self.text[at : at + len(name)]

    def as_spelled_out(self, word: str, name: str) -> str | None:
        """A word of a name as it was given letter by letter, which a recogniser gets right more often."""
        others = [other for other in fold(name).split() if other != fold(word)]
        for run in reversed(_SPELLED_OUT.findall(self._folded)):
            letters = re.sub(r"\W", "", _DOUBLE.sub(r"\1\1", run))
            for other in others:  # Both names may be spelled in one breath.
                letters = letters.removeprefix(other).removesuffix(other)
            plain = re.sub(r"\W", "", fold(word))
            if letters == plain:
                return word
            nearest = get_close_matches(letters, [plain, *others], n=1, cutoff=_ALIKE)
            # Letters that stop short of the word are an unfinished spelling.
            if nearest == [plain] and len(letters) >= len(plain) - 2 and not plain[:-1].startswith(letters):
                return letters if word.islower() else letters.capitalize()
        return None

    def has_agent_said(self, text: str) -> bool:
        """Whether most of the text's words are the agent's, in any order."""
        said = fold("\n".join(line.text for line in self._lines if line.role == "agent"))
        found = [word in said for word in re.findall(r"\w+", fold(text))]
        return sum(found) >= 0.7 * len(found)

    def is_the_agents_name(self, name: str) -> bool:
        """Whether the agent goes by it, and the customer never says it."""
        name = fold(name)
        with_it = [(line.role, text) for line in self._lines if name in (text := fold(line.text))]
        if any(role == "customer" for role, _ in with_it):
            return False
        own = rf"{_INTRODUCES} ?{re.escape(name)}|{re.escape(name)} (?:here|speaking|a l'appareil)"
        return any(re.search(own, text) for _, text in with_it)

    def has_details_of(self, text: str) -> bool:
        """Whether each number, code, link and email address in `text` was typed or spoken."""
        folded = fold(text)
        return (
            all(n in self._typed or n in self._spoken for n in _DIGITS.findall(text))
            and all(code in self._folded or code in self._unspaced for code in _CODE.findall(folded))
            and all(address in self._folded for address in _ADDRESS.findall(folded))
        )

    def bears_on(self, text: str, at: int) -> bool:
        """Whether `text` has a number in it, or a word's stem in common with the message at this place."""
        line = self._folded[self.text.rfind("\n", 0, at) + 1 :].partition("\n")[0]
        return bool(_DIGITS.search(text) or _CODE.search(fold(text))) or any(s in line for s in _stems(text))

    def _with_answers(self, counts: Callable[[str], bool]) -> "Evidence":
        kept, agrees = [], False
        for line in reversed(self._lines):
            if line.role == "customer":
                opening = _FIRST_CLAUSE.match(fold(line.text[:200]))
                agrees = bool(opening and counts(opening[0]))
            if line.role == "customer" or agrees:
                kept.append(line)
        return Evidence(kept[::-1])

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
        return {number.digits for line in self._lines for number in numbers_in(line.text)}


def _whole_word(word: str, text: str) -> int | None:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        if not ((at and _LETTER.match(text, at - 1)) or _LETTER.match(text, at + len(word))):
            return at
    return None


def _is_a_yes(reply: str) -> bool:
    """A no counts before the first comma or after a `but`: `yes, I never got it` is still a yes."""
    doubts = f"{reply.partition(',')[0]} {reply.partition(' but ')[2][:4]}"
    return bool(_YES.search(reply)) and not _NO.search(doubts)


def _stems(text: str) -> Iterator[str]:
    """Every short stretch of each word, since Thai has no spaces to tell where one starts."""
    for word in fold(text).split():
        yield from (word[n : n + _STEM] for n in range(len(word) - _STEM + 1))
