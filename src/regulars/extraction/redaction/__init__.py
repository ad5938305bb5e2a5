"""Removes secrets from messages before they are stored, extracted or sent anywhere.

A live conversation is redacted again as each message arrives, when the earlier secrets are already marks.
So a mark counts as a secret wherever one is looked for: what follows it may be its rest, or its echo.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction.banking import is_a_bank, speaks_of_banking
from regulars.extraction.redaction.cues import Kind
from regulars.extraction.redaction.lines import MARK, Line, Span
from regulars.extraction.redaction.numbers import LONG, Numbers
from regulars.extraction.redaction.passwords import Passwords
from regulars.extraction.redaction.questions import Question
from regulars.extraction.text import compose, fold

__all__ = ["MARK", "is_a_bank", "is_about_banking", "redact", "secrets_in", "without"]

_MOST_PASSES = 5


def redact(messages: Sequence[Message], *, banking: bool = False) -> list[Message]:
    """The same messages, with `[redacted]` for each secret. Redacting them again changes nothing.

    `banking` says that an account number is a bank account's, even if these messages do not show it.
    """
    talk = iter(_redact([message for message in messages if message.role != "tool"], banking=banking))
    return [message if message.role == "tool" else next(talk) for message in messages]


def _redact(messages: Sequence[Message], *, banking: bool) -> list[Message]:
    result = list(messages)
    texts = [compose(message.text) for message in result]
    lines = [Line(message.role, text) for message, text in zip(result, texts, strict=True)]
    # A mark can be evidence that its secret was not, so look again until nothing is left to find.
    for _ in range(_MOST_PASSES):
        _mark(lines, banking=banking)
        changed = [index for index, line in enumerate(lines) if line.secrets]
        if not changed:
            break
        for index in changed:
            texts[index] = _without(texts[index], lines[index].secrets)
            result[index] = replace(result[index], text=texts[index])
            lines[index] = Line(result[index].role, texts[index])
    return result


def is_about_banking(messages: Iterable[Message]) -> bool:
    """What a live conversation must remember of messages that `redact` will no longer be shown."""
    return _show_banking([Line(message.role, compose(message.text)) for message in messages])


def secrets_in(text: str) -> set[str]:
    """The secrets that a sentence about a conversation gives away, in the form that `without` takes."""
    line = Line("agent", text)
    _mark([line], banking=False)
    spans = set(line.secrets)
    digits = [value.digits for value in line.values if value[:2] in spans]
    return {secret for secret in [*digits, *(line.text[slice(*span)] for span in spans)] if len(secret) > 2}


def without(text: str, secrets: set[str]) -> str:
    """`text` with a mark for each of these secrets, whether it is typed or spoken."""
    spans = [(number.start, number.end) for number in numbers_in(text) if number.digits in secrets]
    for secret in secrets:
        whole = rf"(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])"
        spans += [match.span() for match in re.finditer(whole, fold(text))]
    return _without(text, spans)


def _show_banking(lines: Sequence[Line]) -> bool:
    return any(
        any(cue.kind is Kind.BANK for cue in line.cues) or speaks_of_banking(line.text) for line in lines
    )


def _may_hold_an_account(line: Line) -> bool:
    return any(cue.kind is Kind.ACCOUNT for cue in line.cues) or any(
        len(value.digits) >= LONG for value in line.values
    )


def _mark(lines: Sequence[Line], *, banking: bool) -> None:
    if any(map(_may_hold_an_account, lines)):
        banking = banking or _show_banking(lines)
    question = Question()
    numbers, passwords = Numbers(lines, question, banking=banking), Passwords(question)
    for line in lines:
        held = [numbers.mark(line), passwords.mark(line)]
        question.follow(line, held_secret=any(held))


def _without(text: str, secrets: list[Span]) -> str:
    kept, reached = [], 0
    for start, end in sorted(secrets):
        if start >= reached:
            kept += [text[reached:start], MARK]
        reached = max(reached, end)
    return "".join([*kept, text[reached:]])
