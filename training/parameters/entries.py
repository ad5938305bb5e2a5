"""Reads the written files in `text/`, and defines the labelled example that every source yields."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from random import Random
from zlib import crc32

from regulars.conversation import Message, Value
from regulars.schema import Parameter

LANGUAGES = ("en", "fr", "es", "th")
FOLDS = 3
TEXT = Path(__file__).parent / "text"


@dataclass
class Example:
    """A conversation, and for each true value the messages that show it (none: any may)."""

    domain: str
    messages: list[Message]
    parameters: list[Parameter]
    labels: dict[str, dict[Value, set[int]]]
    fold: int = 0
    """Its words are left out of the catalogue that scores it, as a real customer's are."""
    also: frozenset[str] = frozenset()
    """The other domains that it speaks of or has in its schema."""


@dataclass(eq=False)
class Entry:
    """One block of a file. Each line is a key, and its alternatives in each language."""

    domain: str
    lines: dict[str, list[list[list[str]]]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return self.get("names")[0]

    def get(self, key: str, language: int = 0) -> list[str]:
        return [text for line in self.lines.get(key, ()) for part in line[language:][:1] for text in part]

    def under(self, prefix: str) -> dict[str, str]:
        """The keys such as `say:true`, by what follows the colon."""
        return {key.partition(":")[2]: key for key in self.lines if key.startswith(f"{prefix}:")}


@cache
def entries(name: str) -> list[Entry]:
    found = []
    for heading, line in headed_lines(TEXT / f"{name}.txt"):
        key, _, rest = line.partition(": ")
        if key == "names":
            found.append(Entry(heading))
        found[-1].lines[key].append(
            [[t for text in part.split(" | ") for t in _spread(text)] for part in rest.split(" // ")]
        )
    return found


@cache
def frames(kind: str, language: int) -> list[str]:
    lines = headed_lines(TEXT / "frames.txt")
    return [line for heading, line in lines if {kind, LANGUAGES[language]} <= set(heading.split())]


def fold_of(text: str) -> int:
    return crc32(text.encode()) % FOLDS


def as_speech(text: str, random: Random) -> str:
    """As a recogniser would write it: lower case, no punctuation, and the odd hesitation."""
    words = re.sub(r"[.,;:!?¿¡](?!\w)|[¿¡]", " ", text.lower()).split()
    if text.isascii() and len(words) > 2 and random.random() < 0.3:
        words.insert(random.randrange(len(words)), random.choice(["uh", "um", "like", "so", "yeah"]))
    return " ".join(words) or text


def _spread(text: str) -> list[str]:
    """Up to eight of the sentences that a text with (a|b) choices stands for."""
    parts = [part.split("|") for part in re.split(r"[()]", text)]
    sentences = ["".join(choice) for choice in product(*parts)]
    return Random(text).sample(sentences, min(len(sentences), 8))


def headed_lines(file: Path) -> list[tuple[str, str]]:
    """Each line that is no comment, with the heading above it."""
    found, heading = [], ""
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            heading = line[2:]
        elif line and not line.startswith(";"):
            found.append((heading, line))
    return found
