"""Follows what has been asked for, and so what the next message may be answering."""

from msgspec.structs import replace

from regulars.extraction.languages import LANGUAGES
from regulars.extraction.redaction import wording
from regulars.extraction.redaction.lines import Line
from regulars.extraction.redaction.wording import Cue
from regulars.extraction.redaction_state import HARMLESS, SECRET, Kind, RedactionState

_PATIENCE = 6
"""How many messages of substance a question outlasts. Time and `hang on` never end one."""

_MOST_REFERENCES = 8


def state_after(
    before: RedactionState, line: Line, *, held_secret: bool, references: list[str]
) -> RedactionState:
    """Return the state that follows a line."""
    known = tuple(dict.fromkeys([*before.references, *references]))[-_MOST_REFERENCES:]
    state = replace(before, references=known, answered=before.answered or held_secret)
    check = wording.CHECK.search(line.text) if line.by_agent else None
    if check:
        state = replace(state, checking=True)
    if line.is_bare and not line.cues:
        return replace(state, after_secret=held_secret or before.after_secret)

    questions = _asked_for(line)
    state = replace(state, subject=_next_subject(before, line, questions), after_secret=held_secret)
    if passwords := [cue for cue in line.cues if cue.kind is Kind.PASSWORD]:
        state = replace(state, password_language=wording.language_of(line.text, passwords[-1]))
    kinds = frozenset(cue.kind for cue in questions if not cue.in_passing)
    if state.checking and line.by_agent and wording.QUESTION.search(line.text):
        # In `to verify your account`, the account is not what is asked for.
        named = {cue.kind for cue in questions if not (check and check.start() <= cue.start < check.end())}
        if named <= {Kind.NAME} and (language := _language_of_personal_question(line)):
            kinds = frozenset({Kind.PASSWORD})
            state = replace(state, subject=Kind.PASSWORD, password_language=language)
        elif not (kinds or check or wording.RETRY.search(line.text)):
            state = replace(state, checking=False)  # `how can I help?`
    if kinds:
        pieces = state.pieces if kinds & before.asked or not before.asked else ()
        return replace(state, asked=kinds, answered=False, age=0, pieces=pieces)
    if line.by_agent and before.asked and wording.RETRY.search(line.text):
        return replace(state, answered=False, age=0)
    is_over = before.age >= _PATIENCE or (line.by_agent and _moves_on(before, line, questions))
    asked = frozenset() if is_over else before.asked
    return replace(state, asked=asked, age=0 if line.cues and not asked else before.age + 1)


def _language_of_personal_question(line: Line) -> str | None:
    return next((code for code in LANGUAGES if wording.own_words(code, "personal").search(line.text)), None)


def _moves_on(before: RedactionState, line: Line, questions: list[Cue]) -> bool:
    """Whether the agent's line ends the question. One about a secret outlasts `are you still there?`."""
    return before.answered or bool(questions) or (not before.asked & SECRET and "?" in line.text)


def _next_subject(before: RedactionState, line: Line, questions: list[Cue]) -> Kind | None:
    if line.moves_money:
        return Kind.BANK_ACCOUNT
    if named := [cue for cue in questions or line.cues if cue.kind is not Kind.NAME]:
        return named[-1].kind
    asks_for_more = line.by_agent and before.subject in HARMLESS and wording.ASKS_FOR_THEIRS.search(line.text)
    return None if asks_for_more or before.age >= _PATIENCE else before.subject


def _asked_for(line: Line) -> list[Cue]:
    """Return the cues that name what the next answer will be."""
    if not line.by_agent:  # `my PIN is`, with the rest to come
        return [cue for cue in line.cues[-1:] if _is_announced(line, cue)]
    cues = [cue for cue in line.cues if cue.kind is not Kind.PASSWORD or _is_demanded(line, cue)]
    in_questions = [cue for cue in cues if line.text[line.sentence_at(cue.start)[1] - 1] == "?"]
    if any(cue.kind is not Kind.NAME for cue in in_questions):
        return in_questions
    # Speech has no question marks, and nor has `we have texted you a code.`
    is_a_request = wording.QUESTION.search(line.text) or line.text.rstrip()[-1:] not in ".!"
    is_stated = line.values and line.values[-1].start > line.cues[-1].start if cues else False
    return [cue for cue in cues if is_a_request or (cue.kind in SECRET and not is_stated)]


def _is_announced(line: Line, cue: Cue) -> bool:
    has_value = bool(line.values) and line.values[-1].start >= cue.start
    ends_in_is = wording.ENDS_IN_COPULA.search(line.text[-30:])
    return bool(ends_in_is) and not has_value and line.is_filler(cue.end, len(line.text))


def _is_demanded(line: Line, password: Cue) -> bool:
    """`what is your password?`, but not `has your password expired?`."""
    start, end = line.sentence_at(password.start)
    start = max(start, password.start - 80)
    demand = wording.own_words(wording.language_of(line.text, password), "demands")
    is_all_it_says = line.is_filler(start, password.start) and line.is_filler(password.end, end)
    return is_all_it_says or bool(demand.search(line.text[start : password.end + 12]))
