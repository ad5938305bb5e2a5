"""Reads the written files in `text/`, and defines the labelled example that every source yields."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from random import Random

from regulars.conversation import Message, Value
from regulars.schema import Parameter

LANGUAGES = ("en", "fr", "es", "th")
TEXT = Path(__file__).parent / "text"

Shown = dict[Value, set[int]]
"""For each value, the messages that show it. With none, any may."""


@dataclass
class Example:
    """A conversation under a schema. Labels go by variable, and a parameter with none teaches nothing."""

    domain: str
    messages: list[Message]
    parameters: list[Parameter]
    labels: dict[str, Shown]
    sources: frozenset[str] = frozenset()
    """The sayings that it is made of. They are left out of its catalogue, as a real customer's words are."""
    also: frozenset[str] = frozenset()
    """The other domains that it speaks of or has in its schema."""
    cleared: dict[str, Shown | None] = field(default_factory=dict)
    """What is taken back. None could go either way."""
    unchecked: dict[str, set[int]] = field(default_factory=dict)
    """Messages that were written for another purpose, and might happen to show a value."""


@dataclass(eq=False)
class Entry:
    """One block of a file. Each line is a key, and its alternatives in each language."""

    domain: str
    language: int | None = None
    """Set for an entry that is in one language only."""
    area: str = ""
    """The heading that a business files this request under, in a few wordings."""
    lines: dict[str, list[list[list[str]]]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return self.get("names")[0]

    @cached_property
    def kind(self) -> str:
        if self.get("kind"):
            return self.get("kind")[0]
        return "flag" if self.get("say:true") else "topic" if self.under("covers") else "request"

    @cached_property
    def languages(self) -> list[int]:
        if self.language is not None:
            return [self.language]
        return list(range(max(len(line) for lines in self.lines.values() for line in lines)))

    def get(self, key: str, language: int = 0) -> list[str]:
        column = language if self.language is None else 0
        return [text for line in self.lines.get(key, ()) for part in line[column:][:1] for text in part]

    def under(self, prefix: str) -> dict[str, str]:
        """The keys such as `say:true`, by what follows the colon."""
        return {key.partition(":")[2]: key for key in self.lines if key.startswith(f"{prefix}:")}


@cache
def entries(name: str) -> list[Entry]:
    """Of the files in `text/` that match a name or a pattern."""
    found = []
    for file in sorted(TEXT.glob(f"{name}.txt")):
        areas: dict[str, str] = {}
        for heading, line in headed_lines(file):
            key, _, rest = line.partition(": ")
            if key == "area":
                areas[heading] = rest
                continue
            if key == "names":
                domain, _, language = heading.partition(" in ")
                language = LANGUAGES.index(language) if language else None
                found.append(Entry(domain, language, areas.get(heading, "")))
            found[-1].lines[key].append(
                [[t for text in part.split(" | ") for t in _spread(text)] for part in rest.split(" // ")]
            )
    return found


@cache
def frames(kind: str, language: int) -> list[str]:
    lines = headed_lines(TEXT / "frames.txt")
    return [line for heading, line in lines if {kind, LANGUAGES[language]} <= set(heading.split())]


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
