"""Finds a card number that is said in pieces, each of which could pass for a reference."""

from itertools import accumulate

from regulars.extraction.redaction import forms, wording
from regulars.extraction.redaction.reading import Reading

Pieces = tuple[str, ...]

_LONGEST_CARD = 19


def follow(pieces: Pieces, value: Reading) -> tuple[Pieces, set[str]]:
    """Return the pieces that a customer's value leaves pending, and the parts of a card that it completes."""
    if value.form == "mark" or value.size >= _LONGEST_CARD or forms.holds_a_card(value.text, value.digits):
        return (), set()
    is_a_word = value.size == 1 and not value.line.is_bare  # `the blue one`
    if not value.is_a_number or is_a_word or value.is_plain():
        return pieces, set()
    if value.label() and not wording.RETRY.search(value.line.text, max(0, value.start - 60), value.start):
        pieces = ()  # it has a name of its own, and is not `the rest of the number`
    # An expiry date may follow the last piece in the same breath.
    endings = {value.digits, *accumulate(filter(str.isdecimal, value.text.split()))}
    for first in range(len(pieces)):
        if any(forms.is_a_card("".join(pieces[first:]) + ending) for ending in endings):
            card = (*pieces[first:], value.digits)
            # Each stretch counts, since an agent reads back what it has so far.
            return (), {part for start in range(len(card)) for part in accumulate(card[start:])}
    pieces = (*pieces, value.digits)
    while sum(map(len, pieces)) >= _LONGEST_CARD:
        pieces = pieces[1:]
    return pieces, set()
