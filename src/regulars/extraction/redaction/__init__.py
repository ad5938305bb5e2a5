"""Removes secrets from messages before they are stored, extracted or sent anywhere.

It fails closed: a long number or code stays only when it is recognised as harmless. Messages are read once,
in order, and all that one means for the next is in a `RedactionState`.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction import forms, split_cards, wording
from regulars.extraction.redaction.lines import MARK, Line, Span
from regulars.extraction.redaction.passwords import passwords_in
from regulars.extraction.redaction.questions import state_after
from regulars.extraction.redaction.values import Verdict, judge
from regulars.extraction.redaction_state import RedactionState
from regulars.extraction.text import compose, fold
from regulars.patterns import compile_pattern
from regulars.schema import Agent

__all__ = [
    "MARK",
    "RedactionState",
    "redact",
    "redact_live",
    "redact_next",
    "redact_text",
    "secrets_in",
    "without",
    "without_pieces",
]

_WORD = re.compile(r"[^\s,.;:?\"'()]+")


class Redacted(NamedTuple):
    messages: list[Message]
    state: RedactionState
    card_pieces: set[str]
    """Numbers that have turned out to be parts of a card number. Earlier messages may still hold them."""


def redact(messages: Sequence[Message], agent: Agent | None = None) -> list[Message]:
    """Return a conversation's messages with `[redacted]` in place of each secret.

    The agent supplies its own `secret_patterns`, and shows whether it answers for a bank.
    """
    return redact_live(messages, RedactionState(), agent)[0]


def redact_live(
    messages: Sequence[Message], state: RedactionState, agent: Agent | None = None
) -> tuple[list[Message], RedactionState]:
    """Redact the next messages of a conversation, and return them with the state to pass with those after."""
    redacted, state, _ = redact_next(messages, state, agent)
    return redacted, state


def redact_next(messages: Sequence[Message], state: RedactionState, agent: Agent | None = None) -> Redacted:
    """As `redact_live`, for a caller that can go back over its earlier messages with `without_pieces`."""
    texts = [compose(message.text) for message in messages]
    state = _with_trade(state, texts, agent)
    card_pieces: set[str] = set()
    patterns = _patterns_of(agent)
    redacted = []
    passwords: set[str] = set()  # known within this call only, since the state must not hold them
    for message, text in zip(messages, texts, strict=True):
        if not text:  # a tool call, for one
            redacted.append(message)
            continue
        by_agent = message.role == "agent"
        spans, state = _read(text, state, passwords, card_pieces, patterns, by_agent=by_agent)
        redacted.append(replace(message, text=_marked(text, spans)) if spans else message)
    return Redacted(without_pieces(redacted, card_pieces), state, card_pieces)


def without_pieces(messages: list[Message], card_pieces: set[str]) -> list[Message]:
    """Return the messages with a mark for each number that is one of these parts of a card number."""

    def cut(message: Message) -> Message:
        values = Line(message.text, by_agent=False).values
        spans = [(value.start, value.end) for value in values if value.digits in card_pieces]
        return replace(message, text=_marked(message.text, spans)) if spans else message

    return list(map(cut, messages)) if card_pieces else messages


def redact_text(text: str, agent: Agent) -> str:
    """Return what the application or a human agent wrote, without `secrets_in` it or the agent's patterns."""
    text = _marked(text, _matches(_patterns_of(agent), text))
    return without(text, secrets_in(text))


def secrets_in(text: str) -> set[str]:
    """Return what one text names as a secret or has the form of one, as `without` takes it.

    This is for text that is no part of a conversation, so a number that nothing explains is not counted.
    """
    line, state = Line(text, by_agent=True), RedactionState()
    values = [
        value for value, verdict in judge(line, state) if verdict is Verdict.SECRET and value.form != "mark"
    ]
    spans = [
        *((value.start, value.end) for value in values),
        *passwords_in(line, state),
        *forms.credentials_in(text),
    ]
    found = [*(value.digits for value in values), *(line.text[start:end] for start, end in spans)]
    return {secret for secret in found if len(secret) > 2}


def without(text: str, secrets: set[str]) -> str:
    """Return the text with a mark for each of these secrets, whether it is typed or spoken."""
    spans = [(number.start, number.end) for number in numbers_in(text) if number.digits in secrets]
    for secret in secrets:
        whole = rf"(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])"
        spans += [match.span() for match in re.finditer(whole, fold(text))]
    return _marked(text, spans)


def _with_trade(state: RedactionState, texts: list[str], agent: Agent | None) -> RedactionState:
    """Note a bank or a health insurer, whose account and member numbers are no longer references."""
    definition = (agent.name, agent.instructions) if agent else ()
    folded = list(map(fold, texts))
    if not state.banking and any([*map(wording.is_a_banks, definition), *map(wording.names_a_bank, folded)]):
        state = replace(state, banking=True, references=(), pieces=())
    if not state.health and any(
        [*map(wording.is_in_health, definition), *map(wording.HEALTH.search, folded)]
    ):
        state = replace(state, health=True, references=(), pieces=())
    return state


def _read(
    text: str,
    state: RedactionState,
    passwords: set[str],
    card_pieces: set[str],
    patterns: list[re.Pattern[str]],
    *,
    by_agent: bool,
) -> tuple[list[Span], RedactionState]:
    """Return one message's secrets and the state after it, and add to `passwords` and `card_pieces`."""
    line = Line(text, by_agent=by_agent, subject=state.subject, banking=state.banking, health=state.health)
    spans = list(passwords_in(line, state))
    if passwords:
        spans += [word.span() for word in _WORD.finditer(line.text) if word[0] in passwords]
    passwords.update(line.text[start:end] for start, end in spans if end - start > 3)
    spans += forms.credentials_in(text)
    spans += _matches(patterns, text)
    hidden = {at for start, end in spans for at in range(start, end)}
    references, pieces = [], state.pieces
    for value, verdict in judge(line, state):
        is_kept = not verdict.goes and hidden.isdisjoint(range(value.start, value.end))
        if not by_agent:
            pieces, card = split_cards.follow(pieces, value)
            pieces = pieces if is_kept else ()
            card_pieces |= card
        if verdict.goes or value.digits in card_pieces:
            spans.append((value.start, value.end))
        elif verdict is Verdict.REFERENCE and is_kept:
            references.append(value.key)
    state = state_after(replace(state, pieces=pieces), line, held_secret=bool(spans), references=references)
    return spans, replace(state, references=tuple(key for key in state.references if key not in card_pieces))


def _patterns_of(agent: Agent | None) -> list[re.Pattern[str]]:
    return [compile_pattern(pattern) for pattern in agent.secret_patterns] if agent else []


def _matches(patterns: list[re.Pattern[str]], text: str) -> list[Span]:
    return [found.span() for pattern in patterns for found in pattern.finditer(text) if found.group()]


def _marked(text: str, spans: Iterable[Span]) -> str:
    kept, reached = [], None
    for start, end in sorted(spans):
        if reached is None or text[reached:start] not in ("", ":"):
            kept += [text[reached:start], MARK]
        reached = max(reached or 0, end)
    return "".join([*kept, text[reached:]])
