"""What the talk so far has asked for, which is all that tells a bare `8841` from any other number."""

import re

from regulars.extraction.redaction.cues import HARMLESS, Cue, Kind, words
from regulars.extraction.redaction.lines import Line

_PATIENCE = 4
"""How many messages on other things a question outlasts. `Hang on` is not one of them."""
_CARD_DETAILS = 8
"""How many messages after a card's number may still be about its other details."""

_SAME_THING = re.compile(
    words(
        r"""(?:is|read|give_me|spell|repeat|say|have)_(?:it|that) (?:the|that|those|full)_(?:number|digits)
        re_?(?:enter|type) (?:confirm|type|enter)_it once_more
        digits again next rest remaining go_ahead ready still_there anything_after
        le_numero chiffres repeter la_suite suivants? lequel el_numero digitos repetir siguientes? resto
        cual_es\W*$""",
        "อีกครั้ง อีกที ต่อไป ที่เหลือ หลัก",
    )
)
_DEMANDS = re.compile(r"\?|" + words("please need your plait votre favor necesito su"))
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)")


class Question:
    """Follows a conversation, a line at a time."""

    def __init__(self) -> None:
        self.asked: set[Kind] = set()
        self.mentioned: set[Kind] = set()
        """Secrets that were only talked about, so that it takes a barer answer to be one."""
        self.is_direct = False
        """The agent asked, and has had no answer yet."""
        self.after_secret = False
        """The last thing of substance was a secret, so a number may be the rest of it, or its echo."""
        self.wants_a_code = False
        """The agent's last question hints at a code, without naming anything."""
        self._age = 0
        self._since_card = _CARD_DETAILS
        self._agent_has_the_floor = False

    @property
    def is_taking_a_card(self) -> bool:
        return self._since_card < _CARD_DETAILS

    def follow(self, line: Line, *, held_secret: bool) -> None:
        gave_a_card = held_secret and Kind.CARD in {
            *self.asked,
            *self.mentioned,
            *(c.kind for c in line.cues),
        }
        self._since_card = 0 if gave_a_card else self._since_card + 1
        if line.role == "agent" and (self.wants_a_code or line.hints_at_a_code) and not line.is_bare:
            self.wants_a_code = line.hints_at_a_code and line.asks
        if not (line.cues or held_secret or self.after_secret or self.asked or self.mentioned):
            return
        by_agent = line.role == "agent"
        idle = not line.cues and (line.is_bare or (by_agent and bool(_SAME_THING.search(line.text))))
        if not idle:
            self._age += 1
            asks_anew = by_agent and line.asks and (bool(line.cues) or not _is_a_statement(line))
            if self._age > _PATIENCE or (asks_anew and not self._agent_has_the_floor):
                # What is asked for after a card, in words that name nothing else, is its security code.
                self.asked, self.is_direct = set(), False
                self.mentioned = {Kind.PIN} if self.is_taking_a_card and not line.cues else set()
            elif asks_anew:
                self.mentioned = set()
            self._hear(line)
            self._agent_has_the_floor = by_agent and line.asks and bool(line.cues)
        elif not by_agent:
            self._agent_has_the_floor = False
        if held_secret:
            self.after_secret, self.is_direct, self._age = True, False, 0
        elif not idle:
            self.after_secret = False

    def _hear(self, line: Line) -> None:
        cues = _in_questions(line) or line.cues
        last_harmless = max((cue.start for cue in cues if cue.kind in HARMLESS), default=-1)
        for cue in cues:
            if cue.kind in HARMLESS and not (line.role == "agent" and line.asks):
                continue
            if not cue.weak:
                self.asked.add(cue.kind)
                self.is_direct |= line.role == "agent" and line.asks
            elif cue.start > last_harmless:
                self.mentioned.add(cue.kind)
            self._age = 0


def _is_a_statement(line: Line) -> bool:
    return line.text.endswith(".") and not _DEMANDS.search(line.text)


def _in_questions(line: Line) -> list[Cue]:
    """The cues in sentences that end in a question mark."""
    if "?" not in line.text:
        return []
    ends = _SENTENCE_END.finditer(line.text)
    end, cues = next(ends, None), []
    for cue in line.cues:
        while end and end.start() < cue.start:
            end = next(ends, None)
        if end and end[0][0] == "?":
            cues.append(cue)
    return cues
