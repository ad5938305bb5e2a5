"""Finds passwords, which unlike the other secrets can be any words at all.

Where one is given or awaited the whole clause goes, unless it is made of known remarks in that language.
"""

import re
from collections.abc import Iterator
from functools import cache

from regulars.extraction.languages import LANGUAGES, language_of
from regulars.extraction.redaction import wording
from regulars.extraction.redaction.lines import MARK, Line, Span
from regulars.extraction.redaction.wording import Cue
from regulars.extraction.redaction_state import HARMLESS, SECRET, Kind, RedactionState

_LONGEST = 300
_QUOTED = re.compile(r"\"[^\"\n]{1,100}\"|«[^»\n]{1,100}»|\([^\s()]{3,60}\)|'[^'\n]{1,100}'(?![a-z])")
_CLAUSE = re.compile(r"[^\s,;.?¿](?:[^,;.?\n]|[,;.?](?=[^\s.])|[,.](?= \w\b(?![' ]\w\w)))*+")
_SIGN = re.compile(r"(?:'s |[\"']?\s?(?:=>|[:=])|\s-\s|>(?=\S))[\s*`]*")
_ASIDE = re.compile(r",[^,]*,")
_NAMED_AFTER = re.compile(
    rf"(?<!\S)(\"[^\"]+\"|\S+?),? (?:{wording.COPULA}|comme|como) (?:[a-z]{{2,3}} ){{0,2}}$"
)
_CHANGED = re.compile(r" (?:(?:from|de) (\S{3,60}) )?(?:(?:changed|(?:re)?set) )?(?:to|par|en|a|por) ")
_LETTERS = re.compile(r"(?<![\w'])(?:[A-Z]{4,12}(?! [A-Z]{2})|[A-Za-z](?:[ ,-]+[A-Za-z]\b){3,})(?!\w)")
_EMAIL = re.compile(r"\S+@\S+\.[a-z]{2,}[\s/:]*")


class _Wording:
    """One language's patterns."""

    def __init__(self, code: str) -> None:
        def own(name: str) -> str:
            return wording.own_words(code, name).pattern

        known = rf"(?:{own('grammar')}|{own('states')})"
        self.known = re.compile(rf"\s{known}")
        self.copula = re.compile(own("copulas") + r"[:,]?[\s*`]*")
        self.lead_in = re.compile(own("lead_ins") + r"\s*")
        self.refusal = re.compile(own("refusals"))
        self.conjunction = re.compile(own("conjunctions"))
        self.end = re.compile(rf"\s?{own('conjunctions')}(?:\s?{known}|\W*$|(?<=[ก-๛]))")
        # `not working`, `too short for the site`, but not `correct horse battery`.
        self.remark = re.compile(
            rf"(?:{own('grammar')}(?!')\s?)*+(?:\W*$|{own('states')}(?:\W*$|\s?{known}))".replace(
                "(?![a-z])", "(?![a-z0-9])"
            )
        )


_wording = cache(_Wording)


def passwords_in(line: Line, state: RedactionState) -> Iterator[Span]:
    yield from _codes_of_letters(line, state)
    cues = [cue for cue in line.cues if cue.kind is Kind.PASSWORD]
    for cue in cues:
        yield from _beside(line, cue)
    code = wording.language_of(line.text, cues[-1]) if cues else state.password_language
    if not code or (line.is_bare and not line.values):
        return
    own, is_asked = _wording(code), Kind.PASSWORD in state.asked
    is_the_subject = is_asked or (state.subject is Kind.PASSWORD and state.age < 2)
    if line.by_agent:
        yield from _echo(line, own) if is_the_subject and state.after_secret else ()
    elif is_asked and not cues:
        yield from _answer(line, own, is_direct=state.age == 0 and not state.answered)
    elif cues or is_the_subject:
        yield from _pointed_at(line, own, most_words=2 if cues or state.answered else 1)
        if not (cues or state.asked or state.age) and " " not in line.text.strip():
            yield from _phrase(line, 0, own)


def _codes_of_letters(line: Line, state: RedactionState) -> Iterator[Span]:
    """`KPQRMT` or `k p q r`, given for a one-time code or an id."""
    starts = [cue.end for cue in line.cues if cue.kind is Kind.PIN and not cue.in_passing]
    if state.asked & SECRET and not (line.by_agent or line.cues or state.asked - SECRET):
        starts.append(0)
    for start in starts:
        code = _LETTERS.search(line.written, start, start + 60)
        if code and line.is_filler(start, code.start()) and not line.is_filler(*code.span()):
            own = _wording(language_of([line.text]))
            yield from () if own.remark.match(code[0].lower()) and " " not in code[0] else [code.span()]


def _beside(line: Line, cue: Cue) -> Iterator[Span]:
    """`my password is marmalade`, `change my password to marmalade`, `marmalade is my password`."""
    text, own = line.text, _wording(wording.language_of(line.text, cue))
    if quoted := _QUOTED.match(text, cue.end + 1):
        yield quoted.span()
    elif sign := _SIGN.match(text, cue.end):
        yield from _phrase(line, sign.end(), own)
    elif cue.in_passing:
        if changed := _CHANGED.match(text, cue.end):
            yield from [changed.span(1)] if changed[1] else []
            yield from _phrase(line, changed.end(), own, most_words=3)
    elif line.by_agent and wording.QUESTION.search(
        text, max(line.sentence_at(cue.start)[0], cue.start - 40), cue.start
    ):
        return
    elif stated := _stated(line, cue):
        yield from _phrase(line, *stated)
    elif not line.by_agent:
        yield from _next_to(line, cue, own)
    said = _NAMED_AFTER.search(text, max(0, cue.start - 60), cue.start)
    if said and not line.by_agent and not any(_wording(code).remark.match(said[1]) for code in LANGUAGES):
        yield said.span(1)


def _next_to(line: Line, cue: Cue, own: _Wording) -> list[Span]:
    """`using the password purple rain since May`: with no verb to show it, only the unknown words go."""
    start = cue.end + (line.text[cue.end : cue.end + 1] == " ")
    if not _phrase(line, start, _wording(language_of([line.written]))):  # other languages borrow `token`
        return []
    known = own.known.search(line.text, cue.end, start + _LONGEST)
    return _phrase(line, start, own, most_words=3, until=known.start() if known else None)


def _stated(line: Line, cue: Cue) -> tuple[int, _Wording] | None:
    """Return where the words after `is` begin, and their language, which that word shows."""
    found = []
    for own in map(_wording, LANGUAGES):
        if copula := own.copula.search(line.text, cue.end, cue.end + 70):
            between = _ASIDE.sub("", line.text[cue.end : copula.start()])
            others = line.cues_between(cue.end + 2, copula.start())
            is_owner = others and re.match(rf"\s?{wording.OWNER}", between)
            if not (
                re.search(r"[.?!]", between) or own.conjunction.search(between) or (others and not is_owner)
            ):
                found.append((copula.end(), own))
    return min(found, key=lambda stated: stated[0], default=None)


def _answer(line: Line, own: _Wording, *, is_direct: bool) -> Iterator[Span]:
    """The reply to `what is your password?`: its first clause of substance, and any short one after it."""
    is_given = not is_direct
    for clause in _CLAUSE.finditer(line.text):
        start, end = clause.span()
        if own.refusal.search(line.text, start, end):
            return
        labelled = any(cue.kind in HARMLESS for cue in line.cues_between(start, end)) and " " in clause[0]
        if labelled or (line.is_filler(start, end) and " " in clause[0]):
            continue
        if address := _EMAIL.match(line.text, start, min(end, start + 100)):
            start = start if address.end() == end else address.end()
        elif lead_in := own.lead_in.search(line.text, start, min(end, start + 30)):
            start = lead_in.end() if line.is_filler(start, lead_in.start()) else start
        for span in _phrase(line, start, own, most_words=3 if is_given else None):
            is_given = True
            yield span


def _pointed_at(line: Line, own: _Wording, most_words: int) -> Iterator[Span]:
    """`I thought it was marmalade`, `so that's marmalade`."""
    for lead_in in own.lead_in.finditer(line.text):
        is_of_another = any(
            cue.kind in HARMLESS for cue in line.cues_between(lead_in.start() - 20, lead_in.start())
        )
        if not (is_of_another or own.copula.match(line.text, lead_in.end())):
            yield from _phrase(line, lead_in.end(), own, most_words=most_words)


def _echo(line: Line, own: _Wording) -> Iterator[Span]:
    """`Marmalade, is that right?`. The password itself is already gone, so only its place can show it."""
    yield from (quoted.span() for quoted in _QUOTED.finditer(line.text))
    yield from _pointed_at(line, own, most_words=4)
    if first := _CLAUSE.search(line.text):
        checks_it = "?" in line.text[: first.end() + 20] and not wording.QUESTION.search(first[0])
        greets = line.is_filler(first.start(), first.start() + len(first[0].split()[0]))  # `Okay Tom, ...`
        if checks_it and not greets:
            yield from _phrase(line, first.start(), own, most_words=3)


def _phrase(
    line: Line, start: int, own: _Wording, most_words: int | None = None, until: int | None = None
) -> list[Span]:
    """Return the clause that starts here, unless it is a remark or has too many words."""
    text = line.text
    if quoted := _QUOTED.match(text, start):
        return [quoted.span()]
    clause = _CLAUSE.match(text, start, until or start + _LONGEST)
    if not clause:
        return []
    end = next(
        (c.start for c in line.cues_between(start + 1, clause.end()) if c.kind is Kind.PASSWORD), clause.end()
    )
    if another := own.end.search(text, start + 1, end):
        end = another.start()
    phrase = text[start:end].rstrip()
    if own.remark.match(phrase) or line.is_filler(start, end) or phrase == MARK:
        return []
    return [] if most_words and len(phrase.split()) > most_words else [(start, start + len(phrase))]
