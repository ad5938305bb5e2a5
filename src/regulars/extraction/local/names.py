"""The account holder's name, put together from the places where the model has tagged it."""

from difflib import get_close_matches
from itertools import groupby

from regulars.extraction.contract import MAX_QUOTE, Finding
from regulars.extraction.local.model.passage import Passage
from regulars.extraction.local.model.tokens import TAGS

_SURE = 0.8


def customer_name(passage: Passage, known: Finding | None) -> Finding | None:
    """The name as it stands at the end of the passage. `known` is from the passage before."""
    for span, _ in passage.runs(passage.tags[:, TAGS.index("name")], _SURE):
        quote = passage.tokens.text(span)
        said = quote.strip("*.,:;!?()\"' ")
        said = " ".join(word for word, _ in groupby(said.split()))  # A speaker may stammer.
        if said and (name := _combined(str(known.value) if known else "", said)):
            known = Finding(name, quote[:MAX_QUOTE])
    return known


def _combined(known: str, said: str) -> str | None:
    """The name with `said`, or None if that adds nothing. One word is a surname or a correction."""
    parts = {part.casefold(): part for part in known.split()}
    if set(said.casefold().split()) <= set(parts):
        return None
    if " " in said or not parts:
        return said
    if misheard := get_close_matches(said.casefold(), parts, n=1, cutoff=0.7):
        return " ".join((parts | {misheard[0]: said}).values())
    return f"{known} {said}" if len(parts) == 1 else None
