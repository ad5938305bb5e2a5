"""Removes secrets from messages before they are stored, extracted or sent anywhere."""

import re
from collections.abc import Sequence

import msgspec

from regulars.conversation import Message
from regulars.extraction.digits import numbers_in

MARK = "[redacted]"

_CUE = re.compile(r"\b(?:card|pin|cvv|ssn|iban|carte|tarjeta)\b|บัตร", re.IGNORECASE)
_PASSWORD = re.compile(r"(?<=password is )\S+", re.IGNORECASE)


def redact(messages: Sequence[Message]) -> list[Message]:
    """The same messages, with each secret replaced by `[redacted]`."""
    result = []
    for index, message in enumerate(messages):
        cued = any(_CUE.search(m.text) for m in messages[max(0, index - 2) : index + 1])
        text = _PASSWORD.sub(MARK, message.text)
        for number in reversed(numbers_in(text)):
            if len(number.digits) >= (3 if cued else 13):
                text = text[: number.start] + MARK + text[number.end :]
        result.append(msgspec.structs.replace(message, text=text))
    return result
