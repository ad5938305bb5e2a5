"""Finds passwords, which unlike the other secrets can be any words at all."""

import re
from collections.abc import Iterator
from itertools import takewhile

from regulars.extraction.redaction import password_wording as wording
from regulars.extraction.redaction.cues import HARMLESS, Cue, Kind
from regulars.extraction.redaction.lines import MARK, Line, Span
from regulars.extraction.redaction.questions import Question

_LONGEST = 200


class Passwords:
    """Marks the passwords of one conversation, given its lines in order."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._known: set[str] = set()
        self._awaited = False
        """It was asked for or announced, so the customer's next words are it."""
        self._just_given = False
        """The last thing of substance was the customer's password, which the agent may repeat."""
        self._is_answering = False
        """The customer gave the one that was awaited, and the agent has not spoken since."""

    def mark(self, line: Line) -> bool:
        """Add the line's passwords to its `secrets`. True if it holds one."""
        question = self._question
        cues = [cue for cue in line.cues if cue.kind is Kind.PASSWORD]
        asked, by_agent = Kind.PASSWORD in question.asked, line.role == "agent"
        mentioned = Kind.PASSWORD in question.mentioned and not question.asked & HARMLESS
        found = _unannounced(line)
        if not (found or cues or asked or mentioned or self._known or self._just_given):
            return False

        found += [span for cue in cues if (span := _stated(line, cue) or _named_after(line, cue))]
        found += [span for cue in cues for span in _old_and_new(line, cue)]
        if self._just_given or (cues and not by_agent):
            found += _pointed_at(line)
        if not by_agent and asked and self._awaited:
            found += _after_a_login(line)
            answer = _answer(line, alone=not question.asked & HARMLESS)
            found += [span for span in answer if not line.cues or span[1] <= line.cues[0].start]
            if not (found or question.asked & HARMLESS):
                found += _last_words(line)
        elif by_agent and self._just_given:
            found += _echo(line)
        elif not by_agent and self._is_answering:
            found += _afterthought(line)
        if cues or asked or (mentioned and (by_agent or " " not in line.text.strip())):
            found += _strong_words(line)
        if self._known:
            found += [span for span in _words(line.text) if line.text[slice(*span)] in self._known]
        self._known.update(line.text[start:end] for start, end in found if end - start > 3)
        line.secrets += found

        given = bool(found) or (MARK in line.text and bool(cues or asked))
        self._is_answering = given and not by_agent and (self._awaited or self._is_answering)
        if given or not line.is_bare:
            self._just_given = given and not by_agent
        if given or cues:
            self._awaited = not given and _calls_for_it(line, cues[-1])
        elif asked and by_agent and not line.cues and wording.TRY_AGAIN.search(line.text):
            self._awaited = True
        return bool(found)


def _calls_for_it(line: Line, cue: Cue) -> bool:
    """Whether the next thing said is the password: `my password is`, or `what is your password?`."""
    if (link := wording.IS.match(line.text, cue.end)) and line.is_filler(link.end(), len(line.text)):
        return True
    wants_it_said = line.is_filler(0, cue.start) or wording.WANTS_IT_SAID.search(line.text)
    return line.role == "agent" and not cue.weak and line.asks and bool(wants_it_said)


def _stated(line: Line, cue: Cue) -> Span | None:
    text = line.text
    if (aside := wording.BRACKETED.match(text, cue.end)) and _could_be_one(line, *aside.span(1)):
        return aside.span(1)
    if link := wording.IS.match(text, cue.end):
        return _said_to_be(line, cue, link.end())
    if link := wording.SET_TO.match(text, cue.end):  # but not `the password to my account`
        is_set = wording.SETS.search(text, max(0, cue.start - 25), link.end())
        return _phrase(text, link.end()) if is_set else None
    return _beside(line, cue)


def _said_to_be(line: Line, cue: Cue, start: int) -> Span | None:
    """`my password is marmalade`, but not `I forgot my password, it's annoying`."""
    span = _phrase(line.text, start) or (None if cue.weak else _phrase_with_opener(line.text, start))
    if span and (cue.weak or line.role == "agent") and wording.DESCRIBES.match(line.text, span[0]):
        return None
    starts_a_list = span and cue.weak and any(other.start == span[0] for other in line.cues[:20])
    return None if starts_a_list else span


def _beside(line: Line, cue: Cue) -> Span | None:
    """With no verb between: `name Sam password marmalade`."""
    text = line.text
    if quoted := wording.QUOTED.match(text, cue.end + 1):
        return quoted.span()
    if text.endswith(("puse de ", "comme ", "como ", "using "), 0, cue.start):
        return _phrase(text, cue.end)
    if cue.weak:
        return None
    if link := wording.IN_LATIN_LETTERS.match(text, cue.end):
        return _phrase(text, link.end())
    in_a_sentence = line.role == "agent" or wording.ARTICLE.search(text, max(0, cue.start - 10), cue.start)
    return _phrase(text, cue.end) if not in_a_sentence and wording.LAST_WORDS.match(text, cue.end) else None


def _named_after(line: Line, cue: Cue) -> Span | None:
    """`marmalade is my password`."""
    said = wording.IS_MY.search(line.text, max(0, cue.start - 60), cue.start)
    if not said:
        return None
    start, end = said.span(said.lastindex or 0)
    compares = line.text.endswith(("same ", "such "), 0, start)
    return (start, end) if not compares and _could_be_one(line, start, end) else None


def _old_and_new(line: Line, cue: Cue) -> list[Span]:
    """`change my password from marmalade to toast`."""
    said = wording.FROM_TO.match(line.text, cue.end)
    return [said.span(n) for n in (1, 2) if _could_be_one(line, *said.span(n))] if said else []


def _pointed_at(line: Line) -> list[Span]:
    """`I thought it was marmalade`, `the new one is marmalade`, `so that's marmalade`."""
    spans = (said.span(1) for said in wording.POINTED_AT.finditer(line.text))
    return [span for span in spans if _could_be_one(line, *span)]


def _after_a_login(line: Line) -> list[Span]:
    said = wording.AFTER_A_LOGIN.search(line.text, max(0, len(line.text) - _LONGEST))
    return [said.span(1)] if said and _could_be_one(line, *said.span(1)) else []


def _could_be_one(line: Line, start: int, end: int) -> bool:
    word = line.text[start:end]
    return not (MARK in word or wording.REMARK.match(word) or line.is_filler(start, end))


def _answer(line: Line, *, alone: bool) -> list[Span]:
    """The reply to `what is your password?`. If more was asked for, only a last word on its own is it."""
    text = line.text
    if line.is_bare:
        return []
    if spelled := wording.SPELLED.search(text):
        return [_phrase(text, 0) or spelled.span(), spelled.span()]
    if alone and (span := _phrase(text, 0)) and not line.is_filler(*span):
        return [span]
    last_clause = max([0, *(comma.end() for comma in re.finditer(r"(?:[,.]| and| et| y) (?=\S)", text))])
    span = _phrase(text, last_clause)
    if not span or line.is_filler(*span) or not line.is_filler(span[1], len(text)):
        return []
    return [span] if text.count(" ", *span) < (3 if alone else 1) else []


def _last_words(line: Line) -> list[Span]:
    """`I went with orange giraffe`: a reply that neither declines nor asks for something ends with it."""
    text = line.text
    if line.is_bare or len(text) > _LONGEST or MARK in text or wording.DECLINES.search(text):
        return []
    tail = list(takewhile(lambda span: not wording.REMARK.match(text, span[0]), reversed(list(_words(text)))))
    if not tail:
        return []
    start = next((first for first, _ in tail if text.endswith(", ", 0, first)), tail[-1][0])
    is_named = any(cue.end > start - len(" is ") and text[cue.end : cue.end + 1] != "," for cue in line.cues)
    return [] if is_named or line.is_filler(start, len(text)) else [(start, tail[0][1])]


def _afterthought(line: Line) -> list[Span]:
    """A few more words before the agent answers are the rest of it, or its correction."""
    span = None if line.cues or line.is_bare else _phrase(line.text, 0)
    is_all_there_is = span and line.is_filler(span[1], len(line.text)) and line.text.count(" ", *span) < 3
    return [span] if span and is_all_there_is else []


def _echo(line: Line) -> list[Span]:
    """`Marmalade, is that right?`. In a live conversation the password itself is already gone."""
    span = _phrase(line.text, 0)
    stands_alone = span and line.text[span[1] : span[1] + 1] in (",", "?") and line.text.count(" ", *span) < 2
    found = [span] if span and stands_alone and not wording.THANKS.match(line.text, span[0]) else []
    if found and line.text[found[0][1]] == "," and not wording.CHECKS_IT.match(line.text, found[0][1]):
        found = []  # `Okay Tom, how can I help?`
    return found + [quoted.span() for quoted in wording.QUOTED.finditer(line.text) if quoted[0][0] != "'"]


def _phrase(text: str, start: int) -> Span | None:
    """The password that starts here, up to the end of its clause, unless it reads as a remark."""
    lead_in = wording.LEAD_IN.match(text, start, start + _LONGEST)
    start = lead_in.end() if lead_in else start
    if quoted := wording.QUOTED.match(text, start):
        return quoted.span()
    if text.startswith(MARK, start) or (
        wording.REMARK.match(text, start) and not wording.SPELLED.match(text, start)
    ):
        return None
    end = start
    for token in wording.TOKEN.finditer(text, start, start + _LONGEST):
        word = token[0].rstrip(".,;?")
        is_a_letter = len(word) == 1 and not wording.WORD_AHEAD.match(text, token.end())
        if end > start and not is_a_letter and (wording.ENDS_IT.match(text, token.start()) or MARK in word):
            break
        end = token.start() + len(word)
        if (word != token[0] and len(word) > 1) or (token.start() == start and wording.STRONG.match(word)):
            break
    return (start, end) if re.search(r"[\w@]", text[start:end]) else None


def _phrase_with_opener(text: str, start: int) -> Span | None:
    opener = wording.OPENER.match(text, start)
    rest = opener and _phrase(text, opener.end())
    return (start, rest[1]) if rest else None


def _unannounced(line: Line) -> list[Span]:
    """`Tr0ub4dor&3` anywhere. In talk of logging in, also `Summer2024!` and `with Summer24`."""
    text = line.text
    if not line.values:
        return []
    if not wording.LOGGING_IN.search(text):
        strong = _strong_words(line) if wording.SYMBOL.search(text) else ()
        return [span for span in strong if wording.UNMISTAKABLE.fullmatch(text[slice(*span)])]
    return [
        (start, end)
        for start, end in _strong_words(line)
        if wording.SYMBOL.search(text, start, end)
        or wording.BEFORE_A_LOGIN.search(text, max(0, start - 30), start)
    ]


def _strong_words(line: Line) -> Iterator[Span]:
    """Words that mix letters with digits or symbols, but for one that is labelled as something else."""
    others = {cue.end for cue in line.cues if cue.kind in HARMLESS or cue.kind is Kind.ACCOUNT}
    for start, end in _words(line.text):
        word = line.text[start:end]
        if len(word) <= _LONGEST and wording.STRONG.match(word) and not wording.NO_PASSWORD.match(word):
            before = line.text[max(0, start - 20) : start]
            link = re.search(r"(?:\W+(?:number|no|id|is|est|es))*\W*$", before)
            labelled = (link and start - len(link[0]) in others) or start + word.find("#") in others
            if not labelled and (wording.SYMBOL.search(word) or not wording.NAMES_A_THING.search(before)):
                yield start, end


def _words(text: str) -> Iterator[Span]:
    for token in wording.TOKEN.finditer(text):
        if word := token[0].strip(wording.PUNCTUATION):
            start = token.start() + token[0].index(word)
            yield start, start + len(word)
