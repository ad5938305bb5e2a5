"""Finds passwords, which unlike the other secrets can be any words at all."""

import re
from collections.abc import Iterator

from regulars.extraction.redaction.cues import HARMLESS, Cue, Kind, words
from regulars.extraction.redaction.lines import FILLER, MARK, Line, Span
from regulars.extraction.redaction.questions import Question

_LONGEST = 200

_TOKEN = re.compile(r"[^\sก-๛]+|(?:(?!ครับ|ค่ะ|นะคะ|คะ)[ก-๛])+|ครับ|ค่ะ|นะคะ|คะ")
_PUNCTUATION = ".,;:?¿¡()\"'«»…"
_STRONG = re.compile(r"(?=.*[a-z])(?=.*(?:\d|[!#$%&*+=^~_@]\w)).{5,}")
_NO_PASSWORD = re.compile(
    r"https?:|www\.|@@|\d+-?(?:st|nd|rd|th|[ap]m|digit|char|hour|day|min)[a-z]*$|.*\[redacted"
)
_IS = re.compile(
    r"(?:\s(?:for|on|to|of|de|du|pour|del|para|that|i|que)(?:\s[^\s.,?!]+){1,4}?"
    r"|\s(?:actuel|actual|temporaire|temporal))?"
    r"(?:,?\s(?:is|was|it's|it is|should be|would be|will be|to be|est|c'est|etait|sera|es|era)"
    r"(?![a-z'])[:,]?|'s\b|\s?[:=]"
    r"|\s-\s|(?:ของ|ใหม่|เดิม|ชั่วคราว)[ก-๛]{0,15}?\s?(?:คือ|เป็น)|\s?(?:คือ|เป็น))\s*"
)
_SET_TO = re.compile(
    r"\s(?:(?:has been |was )?(?:re)?set\s|(?:has been |was )?changed\s)?(?:to|as|par|en|a|por)\s+"
)
_LEAD_IN = re.compile(
    "(?>"
    + words(
        r"""u+[hm]+ e+r+m? e+u+h+ eh oh ok okay yes yeah sure so well it's its it_is it_was that's that_is now
        still just simply probably maybe either i_think i_believe it_should_be try did_you_say you_said
        is_that i_have oui alors c'est je_crois_que toujours vous_avez_dit si claro pues es creo_que dijo""",
        "คือ น่าจะ เอ่อ ครับ ค่ะ",
    )
    + r"(?![^\s,.:ก-๛])|[\s,.:¿])*+"
)
_WORD_ENDS = r"(?![^\s.,;:?!ก-๛]|!\S)"
_GRAMMAR = words(
    r"""no not never nope i i'[a-z]+ you your you'[a-z]+ we my me it the a an this that these there what why
    how where which who can can't cannot could do don't does doesn't did didn't is isn't are was has have will
    won't would should and but or so because if in on at to for of with from about too very also only always
    already again being been all something one please thanks? sorry hello hi none now when though anymore
    up out off
    non ne n'[a-z]+ pas je j'[a-z]+ vous le la les l'[a-z]+ un une mon ma votre et mais ou que qui quoi
    pourquoi de du en sur trop tres bien merci desolee? aucune? deja maintenant depuis
    yo el los lo mi su una y pero o por para con muy demasiado cual ya ahora gracias ningun[ao]?""",
    "อะไร ไม่ จำ ลืม ผม ฉัน ดิฉัน หนู ขอ ผิด ถูก ใช้ ที่ ต้อง ช่วย ครับ ค่ะ คะ นะ",
)
_STATE = words(
    r"""wrong right (?:in)?correct (?:in)?valid bad good fine weak strong old new same different long short
    blank case_sensitive empty gone lost stolen forgot(?:ten)? unknown reset set sent ready safe secure
    private help issues? problems? recovery change link done exactly yesterday today working failing missing
    expir(?:ed|ing) (?:un)?b?locked rejected refused denied accepted changed updated required needed saved
    stored hacked broken messed compromised disabled getting giving showing saying coming going supposed
    bon faux errone invalide bloque expire refuse perdu oublie reinitialise modifie obligatoire
    (?:in)?correct[ao] invalid[ao] bloquead[ao] caducad[ao] vencid[ao] olvidad[ao] nueva"""
)
# As in `my password is not working`. A state with more words after it, `correct horse battery`, is no remark.
_REMARK = re.compile(rf"{_GRAMMAR}{_WORD_ENDS}|{_STATE}{_WORD_ENDS}(?!\s(?!{_GRAMMAR}|{_STATE})\w)")
_ENDS_IT = re.compile(
    words(
        """and but if so because please thanks thank i i'm can could my it is
        et mais si je merci y pero por gracias""",
        "ครับ ค่ะ คะ นะ แต่ และ",
    )
    + _WORD_ENDS
)
_QUOTED = re.compile(r"\"[^\"\n]{1,100}\"|«[^»\n]{1,100}»|'[^'\n]{1,100}'(?![a-z])")
_SPELLED = re.compile(
    r"(?<![^\s,])(?:[a-z0-9][\s,.-]{1,2}){4,}+(?:[a-z0-9](?![a-z0-9]))?"
    r"|(?<!\S)[a-z] (?:as in|for|comme) [a-z]+"
)
_WANTS_IT_SAID = re.compile(
    words(
        r"""what what's confirm verify provide tell give say spell type enter have get need take know and
        please quel(?:le)? donne[rz] indique[rz] confirme[rz] votre cual diga(?:me)? deme indi[a-z]+
        confirm[a-z]+ da dice su""",
        "ขอ อะไร แจ้ง ยืนยัน",
    )
    + r"|^\W*[a-z ]{0,14}\?"
)
_TRY_AGAIN = re.compile(
    words(
        "again repeat spell another reessayer repeter epeler otra_vez de_nuevo repetir deletrear", "อีกครั้ง อีกที"
    )
)
_LAST_WORDS = re.compile(r" [^\s,.ก-๛]{1,60}(?: \d{1,20})?\.?$")
_IS_MY = re.compile(r"""(?<!\S)("[^"]+"|\S+?),? (?:is|was|as|est|c'est|comme|es|como) (?:my|the|mon|mi) $""")
_THANKS = re.compile(FILLER)


class Passwords:
    """Marks the passwords of one conversation, given its lines in order."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._known: set[str] = set()
        self._awaited = False
        self._just_given = False

    def mark(self, line: Line) -> bool:
        """Add the line's passwords to its `secrets`. True if it holds one."""
        question = self._question
        cues = [cue for cue in line.cues if cue.kind is Kind.PASSWORD]
        asked, by_agent = Kind.PASSWORD in question.asked, line.role == "agent"
        mentioned = Kind.PASSWORD in question.mentioned and not question.asked & HARMLESS
        if not (cues or asked or mentioned or self._known or self._just_given):
            return False

        found = [span for cue in cues if (span := _stated(line, cue) or _named_after(line, cue))]
        if not by_agent and asked and self._awaited:
            answer = _answer(line, alone=not question.asked & HARMLESS)
            found += [span for span in answer if not line.cues or span[1] <= line.cues[0].start]
        elif by_agent and self._just_given:
            found += _echo(line)
        if cues or asked or (mentioned and (by_agent or " " not in line.text.strip())):
            found += _strong_words(line)
        if self._known:
            found += [span for span in _words(line.text) if line.text[slice(*span)] in self._known]
        self._known.update(line.text[start:end] for start, end in found if end - start > 3)
        line.secrets += found

        given = bool(found) or (MARK in line.text and bool(cues or asked))
        if given or not line.is_bare:
            self._just_given = given and not by_agent
        if given or cues:
            self._awaited = not given and _calls_for_it(line, cues[-1])
        elif asked and by_agent and not line.cues and _TRY_AGAIN.search(line.text):
            self._awaited = True
        return bool(found)


def _calls_for_it(line: Line, cue: Cue) -> bool:
    """Whether the next thing said is the password: `my password is`, or `what is your password?`."""
    if (link := _IS.match(line.text, cue.end)) and line.is_filler(link.end(), len(line.text)):
        return True
    return line.role == "agent" and not cue.weak and line.asks and bool(_WANTS_IT_SAID.search(line.text))


def _stated(line: Line, cue: Cue) -> Span | None:
    """`my password is marmalade`, `change my password to marmalade`, `name Sam password marmalade`."""
    text = line.text
    if link := _IS.match(text, cue.end) or _SET_TO.match(text, cue.end):
        span = _phrase(text, link.end())
        merely_belongs = link.re is _SET_TO and not re.search(
            r"set|chang|have|got|heard|mettre|cambi", text[max(0, cue.start - 25) : link.end()]
        )
        starts_a_list = cue.weak and span and any(other.start == span[0] for other in line.cues[:20])
        return None if merely_belongs or starts_a_list else span
    if quoted := _QUOTED.match(text, cue.end + 1):
        return quoted.span()
    in_a_sentence = text.endswith(("the ", "my ", "your ", "a ", "le ", "la "), 0, cue.start)
    if cue.weak or in_a_sentence or line.role == "agent" or not _LAST_WORDS.match(text, cue.end):
        return None
    return _phrase(text, cue.end)


def _named_after(line: Line, cue: Cue) -> Span | None:
    """`marmalade is my password`."""
    said = _IS_MY.search(line.text, max(0, cue.start - 60), cue.start)
    if not said or MARK in said[1] or _REMARK.match(said[1]) or line.is_filler(*said.span(1)):
        return None
    return said.span(1)


def _answer(line: Line, *, alone: bool) -> list[Span]:
    """The reply to `what is your password?`. If more was asked for, only a last word on its own is it."""
    text = line.text
    if line.is_bare:
        return []
    if spelled := _SPELLED.search(text):
        return [_phrase(text, 0) or spelled.span(), spelled.span()]
    if alone and (span := _phrase(text, 0)) and not line.is_filler(*span):
        return [span]
    last_clause = max([0, *(comma.end() for comma in re.finditer(r"(?:[,.]| and| et| y) (?=\S)", text))])
    span = _phrase(text, last_clause)
    if not span or line.is_filler(*span) or not line.is_filler(span[1], len(text)):
        return []
    return [span] if text.count(" ", *span) < (3 if alone else 1) else []


def _echo(line: Line) -> list[Span]:
    """`Marmalade, is that right?`. In a live conversation the password itself is already gone."""
    span = _phrase(line.text, 0)
    stands_alone = span and line.text[span[1] : span[1] + 1] in (",", "?") and line.text.count(" ", *span) < 2
    found = [span] if span and stands_alone and not _THANKS.match(line.text, span[0]) else []
    return found + [quoted.span() for quoted in _QUOTED.finditer(line.text) if quoted[0][0] != "'"]


def _phrase(text: str, start: int) -> Span | None:
    """The password that starts here, up to the end of its clause, unless it reads as a remark."""
    lead_in = _LEAD_IN.match(text, start, start + _LONGEST)
    start = lead_in.end() if lead_in else start
    if quoted := _QUOTED.match(text, start):
        return quoted.span()
    if text.startswith(MARK, start) or (_REMARK.match(text, start) and not _SPELLED.match(text, start)):
        return None
    end = start
    for token in _TOKEN.finditer(text, start, start + _LONGEST):
        word = token[0].rstrip(".,;?")
        if end > start and len(word) > 1 and (_ENDS_IT.match(text, token.start()) or MARK in word):
            break
        end = token.start() + len(word)
        if (word != token[0] and len(word) > 1) or (token.start() == start and _STRONG.match(word)):
            break
    return (start, end) if re.search(r"[\w@]", text[start:end]) else None


def _strong_words(line: Line) -> Iterator[Span]:
    """Words that mix letters with digits or symbols, but for one that is labelled as something else."""
    others = {cue.end for cue in line.cues if cue.kind in HARMLESS or cue.kind is Kind.ACCOUNT}
    for start, end in _words(line.text):
        word = line.text[start:end]
        if len(word) <= _LONGEST and _STRONG.match(word) and not _NO_PASSWORD.match(word):
            link = re.search(r"(?:\W+(?:number|no|id|is|est|es))*\W*$", line.text[max(0, start - 20) : start])
            if link and start - len(link[0]) not in others:
                yield start, end


def _words(text: str) -> Iterator[Span]:
    for token in _TOKEN.finditer(text):
        if word := token[0].strip(_PUNCTUATION):
            start = token.start() + token[0].index(word)
            yield start, start + len(word)
