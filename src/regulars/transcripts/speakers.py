"""Who spoke: from a label that says so, or from `--speaker`, and never from the order of turns."""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache

from regulars.errors import InputError
from regulars.transcripts.fields import plain
from regulars.transcripts.options import ReadOptions

UNKNOWN_SPEAKER = (
    "the file does not say whether the customer or the agent spoke; "
    "pass --speaker LABEL=customer, LABEL=agent or LABEL=ignore"
)

# "Human" is left out: it is the customer beside an AI, and the agent beside a bot.
_WORDS = {
    "customer": "customer user enduser client cliente kunde caller contact consumer visitor guest "
    "usuario utilisateur ลูกค้า ผู้ใช้",
    "agent": "agent agente assistant ai bot chatbot custombot ivr skill system operator representative rep "
    "advisor adviser conseiller expert supervisor support supportagent customerservice customersupport "
    "liveagent humanagent virtualagent asistente asesor conseillère เจ้าหน้าที่ พนักงาน แอดมิน",
    "ignore": "tool function developer privatenote internalnote whisper",
}
_PRIVATE = re.compile(r"\((?:(?:private|internal)(?: note)?|note|whisper)\)", re.IGNORECASE)
_SIDES = {plain(word): side for side, words in _WORDS.items() for word in words.split()}


def side_of(label: str, options: ReadOptions) -> str | None:
    """The `Side` that a label stands for, if anything says."""
    if _PRIVATE.search(label):
        return "ignore"
    return chosen_side(label, options) or _SIDES.get(usual_word(label))


def known_side(label: str, options: ReadOptions) -> str:
    if side := side_of(label, options):
        return side
    raise InputError(UNKNOWN_SPEAKER)


def chosen_side(label: str, options: ReadOptions) -> str | None:
    """What `--speaker` says of a label. The first pattern that fits wins."""
    for pattern, side in options.speakers.items():
        if fnmatchcase(_fold(label), _fold(pattern).replace("[", "[[]")):
            return side
    return None


def is_prompt(label: str, options: ReadOptions) -> bool:
    """Whether the label is the one under which chat models get their instructions."""
    return plain(label) == "system" and not chosen_side(label, options)


def person(label: str) -> str | None:
    """What tells one customer from another: `Customer 2` and `Customer (Ana)` do, `Customer (sighs)` not."""
    name = plain(re.sub(r"\([a-z][^()]*\)", "", label))
    return None if name in _SIDES else name


@lru_cache(maxsize=1024)
def usual_word(label: str) -> str:
    """The word that gives a label its side, as in `Customer 2`, `Agent Sam` or `Sam (Agent)`, or else ""."""
    bare = re.sub(r"\([^()]*\)|\d", "", label).strip()
    is_agent = bare.casefold().startswith("agent ")
    words = (plain(bare), "agent" if is_agent else "", *map(plain, re.findall(r"\(([^()]*)\)$", label)))
    return next((word for word in words if word in _SIDES), "")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()
