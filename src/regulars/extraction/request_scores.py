"""Compares one conversation's extracted requests with labelled ones, which may be in other words."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from regulars.extraction.contract import Request

_Words = Annotated[list[Annotated[str, Meta(min_length=1)]], Meta(min_length=1)]


class LabelledRequest(Struct, frozen=True):
    about: Annotated[list[_Words], Meta(min_length=1)]
    """A text is this request if it holds one of the words from each list, in any letter case."""
    state: Literal["open", "settled", "either"]
    main: bool = False
    text: str = ""

    def is_in(self, text: str) -> bool:
        return all(any(word.casefold() in text.casefold() for word in group) for group in self.about)

    def __str__(self) -> str:
        return self.text or " ".join(group[0] for group in self.about)


class Comparison(NamedTuple):
    recognised: int
    """Extracted requests that are labelled ones, whatever their state."""
    open_right: int
    open_found: int
    """Open ones whose label allows either state are left out."""
    open_wanted: int
    called_settled: int
    """Open requests that were extracted as settled."""


def compare(found: Sequence[Request], labelled: Sequence[LabelledRequest]) -> Comparison:
    def those(*states: str) -> list[LabelledRequest]:
        return [label for state in states for label in labelled if label.state == state]

    still_open = [request.text for request in found if request.open]
    held = _matched(still_open, those("open", "either"))
    rest = [label for label in those("settled", "either", "open") if label not in held]
    settled = _matched([request.text for request in found if not request.open], rest)
    return Comparison(
        recognised=len(_matched([request.text for request in found], labelled)),
        open_right=sum(label.state == "open" for label in held),
        open_found=len(still_open) - sum(label.state == "either" for label in held),
        open_wanted=len(those("open")),
        called_settled=sum(label.state == "open" for label in settled),
    )


def _matched(texts: Sequence[str], labels: Sequence[LabelledRequest]) -> list[LabelledRequest]:
    """As many labels as can each have a text of their own, the earlier ones first."""
    label_of: dict[int, LabelledRequest] = {}

    def give_a_text(label: LabelledRequest, unseen: set[int]) -> bool:
        for index in sorted(unseen):
            if index in unseen and label.is_in(texts[index]):
                unseen.remove(index)
                if index not in label_of or give_a_text(label_of[index], unseen):
                    label_of[index] = label
                    return True
        return False

    return [label for label in labels if give_a_text(label, set(range(len(texts))))]
