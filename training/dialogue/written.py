"""Expands the model-written text in text/ into sentences.

A file is a list of sections. `[<slot>]` defines what `<slot>` may stand for, and any other `[heading]` is a
label for the lines below it. `{a|b|}` is a choice. A slot's line is a choice as a whole, and a labelled
line may hold several sentences with ` | ` between them.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

FOLDER = Path(__file__).parent / "text"

_FEWEST = 4
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<\w+>")
_CONTRACTIONS = {"de le": "du", "de les": "des", "de el": "del", "I '": "I'"}
_CONTRACTED = re.compile(rf"\b(?:{'|'.join(_CONTRACTIONS)})(?!(?<=\w)\w)")


class Grammar:
    def __init__(self, name: str) -> None:
        sections: dict[str, list[str]] = defaultdict(list)
        for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("\n"):
            if heading := re.fullmatch(r"\[([\w<>.]+)\]", line):
                lines = sections[heading[1]]
            elif line and not line.startswith("#"):
                lines += [line] if "{" in line else line.split(" | ")
        self._slots = {name: lines for name, lines in sections.items() if _SLOT.fullmatch(name)}
        self.labelled = {name: lines for name, lines in sections.items() if name not in self._slots}

    def expand(
        self, line: str, rng: random.Random, extra: Mapping[str, Callable[[], str]] | None = None
    ) -> str:
        """One random reading of a line. `extra` fills the slots that the file does not define."""

        def fill(slot: re.Match[str]) -> str:
            if extra and slot[0] in extra:
                return extra[slot[0]]()
            return "{" + rng.choice(self._slots[slot[0]]) + "}"

        while _CHOICE.search(line) or _SLOT.search(line):
            while _CHOICE.search(line):
                line = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), line)
            line = _SLOT.sub(fill, line)
        return _CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0]], line).strip()

    def readings(self, line: str, most: int) -> list[str]:
        """Up to `most` different readings of a line. A line with few is repeated, so that it still counts."""
        rng = random.Random(line)  # so that editing one line leaves the others' encodings in the cache
        readings = list(dict.fromkeys(self.expand(line, rng) for _ in range(2 * most)))[:most]
        return readings * (_FEWEST // len(readings) or 1)


def spoken(text: str) -> str:
    """As a speech recogniser writes it: in lower case, with no punctuation."""
    return " ".join(re.sub(r"[.,;:!?¿¡]", " ", text).lower().split())
