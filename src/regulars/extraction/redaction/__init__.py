"""Removes secrets from messages before they are stored, extracted or sent anywhere.

A live conversation is redacted again as each message arrives, when the earlier secrets are already marks.
So a mark counts as a secret wherever one is looked for: what follows it may be its rest, or its echo.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.extraction.redaction.cues import BANKING, Kind
from regulars.extraction.redaction.lines import MARK, Line, Span
from regulars.extraction.redaction.numbers import Numbers
from regulars.extraction.redaction.passwords import Passwords
from regulars.extraction.redaction.questions import Question
from regulars.extraction.text import compose

__all__ = ["MARK", "redact"]

_MOST_PASSES = 5


def redact(messages: Sequence[Message]) -> list[Message]:
    """The same messages, with `[redacted]` for each secret. Redacting them again changes nothing."""
    result = list(messages)
    texts = [compose(message.text) for message in result]
    lines = [Line(message.role, text) for message, text in zip(result, texts, strict=True)]
    # A mark can be evidence that its secret was not, so look again until nothing is left to find.
    for _ in range(_MOST_PASSES):
        _mark(lines)
        changed = [index for index, line in enumerate(lines) if line.secrets]
        if not changed:
            break
        for index in changed:
            texts[index] = _without(texts[index], lines[index].secrets)
            result[index] = replace(result[index], text=texts[index])
            lines[index] = Line(result[index].role, texts[index])
    return result


def _mark(lines: Sequence[Line]) -> None:
    kinds = {cue.kind for line in lines for cue in line.cues}
    banking = Kind.ACCOUNT in kinds and (
        Kind.BANK in kinds or any(BANKING.search(line.text) for line in lines)
    )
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
