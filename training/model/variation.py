"""Varies labelled conversations, so that the model cannot lean on one name, code or style."""

import random
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cache

from faker import Faker

from training.conversations.markup import REFERENCES, Journey, Mark, Turn

_WORLD = """en_US en_US en_US en_US en_US en_GB en_GB en_IE en_IN en_NG en_KE en_PK en_TH es_MX fr_FR de_DE
it_IT pt_BR nl_NL pl_PL sv_SE tr_TR id_ID ro_RO""".split()  # noqa: SIM905
_LOCALES = {"en": _WORLD, "fr": ["fr_FR", "fr_CA"] * 20 + _WORLD, "es": ["es_ES", "es_MX"] * 20 + _WORLD}
_TOOL_VERBS = "update", "create", "cancel", "book", "issue", "process", "set", "submit", "change"
_CAPITALS, _DIGITS = "ABCDEFGHJKLMNPQRSTUVWXYZ", "0123456789"
_CODE_FORMS = (
    "9999999999 99999999 999999 99999 A9A9AA9AAA AAAAAA AA9AAA A9AA9A 9AAAAA AA-999999 AAA999999 999-9999999"
)
_MASKS = (
    ("[redacted]",) * 3,
    ("[PII]",) * 3,
    ("[PERSON_NAME]", "[NUMBER]", "[ORGANIZATION]"),
    ("[NAME]", "[DATE]", "[LOCATION]"),
    ("***", "####", "***"),
)


def reworded(journey: Journey, rng: random.Random) -> list[list[Turn]]:
    """Its conversations with other names and codes, and some of them in another style."""
    conversations = deepcopy(journey.conversations)
    turns = [turn for own in conversations for turn in own if turn.role != "tool"]
    marked = [(mark.kind, turn.text[mark.start : mark.end]) for turn in turns for mark in turn.marks]
    if rng.random() < 0.8:
        _swap(turns, _other_names([text for kind, text in marked if kind == "name"], journey.language, rng))
    if rng.random() < 0.6:
        codes = dict.fromkeys(text for kind, text in marked if kind in REFERENCES and " " not in text)
        _swap(turns, {code: _code(rng) for code in codes})
    for own in conversations:
        style, masks, is_garbled = rng.random(), rng.choice(_MASKS), rng.random() < 0.3
        for turn in (turn for turn in own if turn.role != "tool"):
            if style < 0.08:
                _substitute(turn, r"[A-ZÀ-Ý]", lambda letter: letter.lower())
                _substitute(turn, r"[.,!?;:¿¡]+(?!\d)|\*+", lambda _: "")
            elif style < 0.22:  # as scraped or exported text loses them
                _substitute(turn, r"[@#]\w+ ?|[^\w\s.,!?\u0e00-\u0e7f]", lambda _: "")
            elif style < 0.30:
                _mask(turn, masks, rng)
            if is_garbled and all(mark.kind not in ("name", "d", *REFERENCES) for mark in turn.marks):
                _substitute(turn, r"(?<= )[a-z]{2,}(?= )", lambda word: _garbled(word, rng))
    return conversations


def rearranged(turns: list[Turn], fillers: list[list[Turn]], rng: random.Random) -> tuple[list[Turn], bool]:
    """The same sentences, perhaps padded, cut short or with the speakers confused; and whether it was cut."""
    if rng.random() < 0.4:
        turns = [turn for turn in turns if turn.role != "tool" or not turn.text.endswith(" ok")] or turns
    if len(turns) > 12 and fillers and rng.random() < (0.35 if len(turns) > 30 else 0.1):
        for filler in rng.choices(fillers, k=rng.randint(2, len(turns) // 3)):
            at = rng.choice([n for n in range(2, len(turns) - 4) if turns[n - 1].role == "customer"] or [2])
            turns = [*turns[:at], *filler, *turns[at:]]
    if len(turns) > 20 and rng.random() < 0.1:
        turns = [
            t if t.marks or t.role != "customer" or rng.random() < 0.7 else Turn("agent", t.text)
            for t in turns
        ]
    stated = [n for n, turn in enumerate(turns[:-1]) if any(mark.kind == "r" for mark in turn.marks)]
    if stated and rng.random() < 0.12:
        return turns[: rng.randint(stated[0] + 1, len(turns) - 1)], True
    return turns, False


def spliced(first: list[Turn], second: list[Turn]) -> list[Turn]:
    """One conversation that goes on, in place of its goodbyes, to the requests of another."""
    marked = [[n for n, turn in enumerate(turns) if turn.marks] for turns in (first, second)]
    if not all(marked) or any(mark.kind == "name" for turn in second for mark in turn.marks):
        return first
    start = next(
        (n for n, turn in enumerate(second[: marked[1][0]]) if turn.role == "customer"), marked[1][0]
    )
    renumbered = [
        Turn(
            turn.role,
            turn.text,
            [replace(mark, request=mark.request and mark.request + 50) for mark in turn.marks],
        )
        for turn in second[start:]
    ]
    return [*first[: max(marked[0][-1] + 2, len(first) - 2)], *renumbered]


def with_tool_call(turns: list[Turn], rng: random.Random) -> list[Turn]:
    """A tool call before the agent first says that a request is done. If it fails, that stays open."""
    for at, turn in enumerate(turns):
        settled = [mark.request for mark in turn.marks if mark.kind == "s"]
        if turn.role == "agent" and len(settled) == 1 and all(own.role != "tool" for own in turns):
            stated = (
                t.text[m.start : m.end]
                for t in turns
                for m in t.marks
                if (m.kind, m.request) == ("r", *settled)
            )
            words = re.findall(r"[a-z]{4,}", " ".join(stated).lower())
            name = "_".join([rng.choice(_TOOL_VERBS), *rng.sample(words, min(len(words), 1))])
            if rng.random() < 0.4:
                return [*turns[:at], Turn("tool", f"{name} ok"), *turns[at:]]
            rest = [
                replace(t, marks=[m for m in t.marks if (m.kind, m.request) != ("s", *settled)])
                for t in turns[at:]
            ]
            return [*turns[:at], Turn("tool", f"{name} failed"), *rest]
    return turns


def fillers_of(turns: list[Turn]) -> list[list[Turn]]:
    """Short questions and answers from the middle that bear on no label, to pad other conversations with."""
    middle = turns[4:-4]
    return [
        [asked, answer]
        for asked, answer in zip(middle, middle[1:], strict=False)  # noqa: RUF007
        if (asked.role, answer.role) == ("agent", "customer") and not asked.marks + answer.marks
        if len(asked.text) < 90 and len(answer.text) < 70 and asked.text.endswith("?")
    ]


def name_exchange(turns: list[Turn]) -> list[Turn]:
    """The question for a name and its answer alone, if the conversation has them."""
    for before, turn in zip(turns, turns[1:], strict=False):  # noqa: RUF007
        is_an_answer = (before.role, turn.role) == ("agent", "customer") and not before.marks
        if is_an_answer and {mark.kind for mark in turn.marks} == {"name"}:
            return [before, turn]
    return []


def _other_names(names: list[str], language: str, rng: random.Random) -> dict[str, str]:
    faker = _faker(rng.choice(_LOCALES.get(language, ["th_TH"])))
    faker.seed_instance(rng.random())
    swaps: dict[str, str] = {}
    for name in sorted(names, key=len, reverse=True):
        for index, word in enumerate(name.split()):
            other = faker.last_name() if index else faker.first_name()
            if index and language != "th" and rng.random() < 0.15:  # many surnames are also common words
                other = _faker("en_US").random_element(_faker("en_US").get_words_list()).title()
            if len(word) > 2:
                swaps.setdefault(word.lower(), other.lower())
                swaps.setdefault(word, other)
                swaps.setdefault(word.title(), other)
    return swaps


@cache
def _faker(locale: str) -> Faker:
    faker = Faker(locale, use_weighting=False)
    faker.seed_instance(0)
    return faker


def _code(rng: random.Random) -> str:
    form = rng.choice(_CODE_FORMS.split())
    return "".join(rng.choice({"A": _CAPITALS, "9": _DIGITS}.get(place, place)) for place in form)


def _swap(turns: list[Turn], swaps: dict[str, str]) -> None:
    if swaps:
        either = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
        for turn in turns:
            _substitute(turn, rf"(?<![^\Wก-๛])(?:{either})(?![^\Wก-๛])", swaps.__getitem__)


def _garbled(word: str, rng: random.Random) -> str:
    """Now and then, the word as stammered or mistyped. A short one may be a negation, so it stays whole."""
    if rng.random() > 0.1:
        return word
    at = rng.randrange(1, len(word))
    slips = (
        [word[:at] + word[at + 1 :], word[:at] + rng.choice("aeinrst") + word[at:]] if len(word) > 4 else []
    )
    return rng.choice([f"{word} {word}", f"uh {word}", *slips * 2])


def _mask(turn: Turn, masks: tuple[str, str, str], rng: random.Random) -> None:
    """As a transcription service hides names and numbers."""
    while mark := next((mark for mark in turn.marks if mark.kind in ("name", *REFERENCES)), None):
        turn.marks.remove(mark)
        _replace(turn, mark.start, mark.end, masks[mark.kind != "name"])
    _substitute(turn, r"(?<=[a-z,] )[A-Z][a-z]{2,}(?<!day)\b", lambda _: rng.choice(masks[::2]))
    _substitute(turn, r"\d{3,}", lambda _: masks[1])


def _substitute(turn: Turn, pattern: str, other: Callable[[str], str]) -> None:
    for found in reversed(list(re.finditer(pattern, turn.text))):
        _replace(turn, *found.span(), other(found[0]))


def _replace(turn: Turn, start: int, end: int, text: str) -> None:
    def moved(at: int) -> int:
        return at if at <= start else max(at, end) + len(text) - (end - start)

    turn.text = turn.text[:start] + text + turn.text[end:]
    turn.marks = [Mark(mark.kind, mark.request, moved(mark.start), moved(mark.end)) for mark in turn.marks]
