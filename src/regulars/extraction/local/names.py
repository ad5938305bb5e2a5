"""The customer's own name: which of the names in a conversation is theirs, as they last spelled it."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from regulars.extraction.contract import Finding
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.cues import LIKELY, SURE, says_yes, words
from regulars.extraction.local.tagging import Mention

_CORRECTS = words(
    r"not?|sorry|actually|meant?|oops|typo|spel[lt]\w*|pas|non|pardon|plutôt|perdón|disculpe",
    r"ไม่ใช่|แก้|ผิด|\*",
)
_SURNAME = words("last name|surname|family name|nom de famille|apellidos?", "นามสกุล")
_MINE = words(
    "(?:my|full) (?:own )?name|mine|this is|i['’]?m|i am|myself"
    "|m['’]appelle|mon nom|suis|moi|me llamo|mi nombre|soy",
    "(?:ผม|ฉัน|หนู)ชื่อ",
)
_WHAT = words("what(?!(?:['’]s| is) your)|which|que(?:ls?|lles?)?|qué|cuál", "อะไร|ไหน")
_YOURS = words("your?|votre|vous|usted|tu|te", "คุณ|ลูกค้า")
_BRINGS_IN_ANOTHER = words("add|ajouter|añadir|agregar|behalf|for my|pour m(?:on|a)|para mi", "เพิ่ม|แทน")


class _Prompt(NamedTuple):
    """What the agent has said that bears on a name in the reply."""

    asks: Clause | None = None
    """The question for the customer's name, until it is answered or another takes its place."""
    asks_other: bool = False
    """It asked for the name of someone or something else."""
    asks_what: bool = False
    """Its question may be answered with a dish or a product that looks like a name."""
    checks: Mention | None = None


def customer_name(turns: Sequence[Turn], found: Sequence[Mention]) -> Finding | None:
    """The last name that the customer gave as their own, answered with, or confirmed."""
    if not found:
        return None
    by_message = defaultdict(list)
    for mention in found:
        by_message[mention.sentence.message].append(mention)
    name: Finding | None = None
    prompt = _Prompt()
    for before, turn in zip([(), *turns], turns, strict=False):
        said = [m for message in dict.fromkeys(c.sentence.message for c in turn) for m in by_message[message]]
        if turn[0].sentence.role == "agent":
            prompt = _prompt(turn, said, before, prompt)
            continue
        if prompt.checks and says_yes(turn):
            name = _fuller(name, prompt.checks.finding)
        for mention in said:
            if prompt.asks_other and not (mention.tag == "own" and _MINE.search(mention.sentence.text)):
                continue
            if prompt.asks and _answers(mention):
                name = _answered(name, mention, prompt.asks)
                prompt = _Prompt()
            elif name and (corrected := _corrected(name, mention)):
                name = corrected
            elif _is_volunteered(mention, name) and (mention.tag == "own" or not prompt.asks_what):
                name = _fuller(name, mention.finding)
    return name


def _prompt(turn: Turn, said: Sequence[Mention], before: Turn, earlier: _Prompt) -> _Prompt:
    checks = next((m for m in said if m.tag == "checked" and m.score >= LIKELY and m.is_cased), None)
    after_another = any(_BRINGS_IN_ANOTHER.search(clause.text) for clause in before)
    asks = next((clause for clause in turn if _asks_their_name(clause, after_another)), None)
    if not asks and not any(clause.does("ask", "ask_name", "ask_other") for clause in turn):
        asks = earlier.asks
    asks_other = not asks and any(clause.does("ask_name", "ask_other") for clause in turn)
    asks_what = any(clause.does("ask") and _WHAT.search(clause.text) for clause in turn)
    return _Prompt(asks, asks_other, asks_what, checks)


def _asks_their_name(clause: Clause, after_another: bool) -> bool:
    """After "I want to add a driver", a plain "and the name?" may be the driver's."""
    if clause["ask_name"] < max(LIKELY, clause["ask_other"], clause["done"]):
        return False
    is_plain = len(clause.text) < 25 and not _YOURS.search(clause.text)
    return not (is_plain and after_another)


def _answers(mention: Mention) -> bool:
    """Asked for a name, a customer who says little else has probably given it, however odd it looks."""
    is_most_of_it = 2 * len(mention.text) >= len(mention.sentence.text)
    return is_most_of_it or mention.score >= (LIKELY if mention.is_cased else SURE)


def _answered(known: Finding | None, mention: Mention, question: Clause) -> Finding:
    if not known or " " in mention.text or _words(known) & _words(mention.finding):
        return _fuller(known, mention.finding)
    if _SURNAME.search(question.text):
        return _with_surname(known, mention)
    return _respelled(known, mention) or mention.finding


def _corrected(known: Finding, mention: Mention) -> Finding | None:
    """The name with a part added or put right, as by "sorry, Clarke with an E"."""
    sentence = mention.sentence.text
    if _words(known) < _words(mention.finding):
        return mention.finding if mention.score >= LIKELY else None
    if _words(mention.finding) <= _words(known) or not mention.is_cased:
        return None
    if (
        mention.tag == "own"
        and mention.score >= SURE
        and " " not in mention.text
        and _SURNAME.search(sentence)
    ):
        return _with_surname(known, mention)
    return _respelled(known, mention) if _CORRECTS.search(sentence) else None


def _respelled(known: Finding, mention: Mention) -> Finding | None:
    """`known`, with each word of the mention in place of the one that it resembles or names as wrong."""
    parts = {part.casefold(): part for part in str(known.value).split()}
    denied = [part for part in parts if part in mention.sentence.text[mention.end :].casefold()]
    for word in mention.text.split():
        if not (old := get_close_matches(word.casefold(), parts, n=1) or denied):
            return None
        parts[old[0]] = word
    return Finding(" ".join(parts.values()), mention.finding.quote)


def _with_surname(known: Finding, mention: Mention) -> Finding:
    given = str(known.value).rsplit(maxsplit=1)[0]
    return _respelled(known, mention) or Finding(f"{given} {mention.text}", mention.finding.quote)


def _is_volunteered(mention: Mention, known: Finding | None) -> bool:
    is_full, sentence = " " in mention.text, mention.sentence.text
    if mention.score < (LIKELY if is_full and mention.tag == "own" and _MINE.search(sentence) else SURE):
        return False
    if not known:
        return is_full or mention.tag == "own"
    if is_full and mention.text.split()[0] == str(known.value).split()[0]:
        return True
    # Another name altogether takes plain words. "Call me Jo" does not replace a full name.
    signs = [_MINE.search(sentence), _CORRECTS.search(sentence)]
    is_plain = any(signs) if is_full or " " not in str(known.value) else all(signs)
    return mention.tag == "own" and mention.is_cased and is_plain


def _fuller(known: Finding | None, new: Finding) -> Finding:
    """The new name, unless it is only a part of the known one."""
    return known if known and _words(new) < _words(known) else new


def _words(name: Finding) -> set[str]:
    return set(str(name.value).casefold().split())
