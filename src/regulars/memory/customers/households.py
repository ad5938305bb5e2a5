"""Notices when two people use one phone number, by the names that they give."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from itertools import product

from regulars.conversation import VOICE, Message
from regulars.extraction.languages import LANGUAGES
from regulars.extraction.text import fold
from regulars.memory.customers.visits import NAME_SLOT, Visit

_ALIKE = 0.6
_SOUNDS = str.maketrans("cqgjzxvwpdm", "kkkkssffbtn", "aeiouyh")
_THAI = re.compile("[\u0e01-\u0e4e]")


def explains_name(messages: Iterable[Message], language: str) -> bool:
    """Whether the customer speaks of a change of name or of a nickname."""
    said = (fold(message.text) for message in messages if message.role == "customer")
    return any(re.search(LANGUAGES[language].names.explains_name, text) for text in said)


def is_second_person(visit: Visit, others: Iterable[Visit]) -> bool:
    """Whether the name given on a call is plainly not one that was given on that number before or since."""
    return _has_spoken_name(visit) and any(
        _are_two_people(visit, other)
        for other in others
        if other.user == visit.user and other.conversation != visit.conversation and _has_spoken_name(other)
    )


def _has_spoken_name(visit: Visit) -> bool:
    return visit.channel == VOICE and NAME_SLOT in visit.latest and bool(visit.latest[NAME_SLOT].quote)


def _are_two_people(one: Visit, other: Visit) -> bool:
    if one.explains_name or other.explains_name:
        return False
    (ours, our_title), (theirs, their_title) = sorted((_name(one), _name(other)), key=lambda n: len(n[0]))
    if not ours or bool(_THAI.search(ours[0])) != bool(_THAI.search(theirs[0])):
        return False
    if _are_mr_and_mrs(our_title, their_title):
        return True
    if len(theirs) == 1 and bool(our_title) != bool(their_title):  # "Nadia" may well be "Mrs Okafor"
        return False
    # A family shares its surname, so the given names decide.
    pairs = [*product(ours[:1], theirs), *product(theirs[:1], ours)]
    return not any(_may_be_one_name(a, b) for a, b in pairs)


def _name(visit: Visit) -> tuple[list[str], str]:
    """Return the words of the name, and the title that it came with, if any."""
    name, titles = visit.latest[NAME_SLOT], LANGUAGES[visit.language].names.titles
    words = re.findall(r"[^\s.'-]+", re.sub(rf"^(?:{titles})", "", fold(str(name.value))))
    titled = words and re.search(rf"({titles})\W*{re.escape(words[0])}", fold(name.quote))
    return words, titled[1] if titled else ""


def _are_mr_and_mrs(*titles: str) -> bool:
    names = [language.names for language in LANGUAGES.values()]
    has_a_man = any(re.fullmatch(each.mens_titles, title) for each in names for title in titles)
    return has_a_man and any(re.fullmatch(each.womens_titles, title) for each in names for title in titles)


def _may_be_one_name(a: str, b: str) -> bool:
    """Whether one could be the other misheard, shortened or as a nickname."""
    return (
        a in b
        or b in a
        or _sound(a) == _sound(b)
        or SequenceMatcher(None, min(a, b), max(a, b)).ratio() >= _ALIKE
        or not _full_names(a).isdisjoint(_full_names(b))
    )


def _sound(name: str) -> str:
    return re.sub(r"(.)\1+", r"\1", name.replace("ph", "f").replace("aw", "a").translate(_SOUNDS))


def _full_names(name: str) -> set[str]:
    listed = (group.split() for language in LANGUAGES.values() for group in language.names.nicknames)
    return {name, *_english_nicknames().get(name, ()), *(group[0] for group in listed if name in group)}


@cache
def _english_nicknames() -> dict[str, set[str]]:
    from nicknames import NickNamer

    return NickNamer().canonical_lookup
