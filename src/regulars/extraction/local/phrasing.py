"""Trims what was said to what is worth keeping: no greeting or lead-in, and no contact details."""

import re

from regulars.extraction.contract import MAX_QUOTE
from regulars.extraction.local.acts import Clause

_MAX_PHRASE = 100
_FLAGS = re.VERBOSE | re.IGNORECASE

_PRIVATE = re.compile(
    r"""\[redacted\] | https?://\S+
    # email addresses, typed and spoken
    | (?<![^\s(:,])[^\s@(:,]+@[\w.-]*\w
    | (?<![\w.])[\w.]+\ (?:at|arobase|arroba)\ \w+\ (?:dot|point|punto)\ \w+
    # street addresses, with the town and postcode that follow
    | \b\d+[a-z]?,?\s+(?:(?!(?:the|a|to|in|on|by|for|of|days?|and|my|your)\b)[\w'.]+\s+){1,3}?
      (?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|close|row|square
        |terrace|crescent|gardens|highway|parkway|circle|trail)\b
      (?:[^.!?]{0,40}\b\d{5}\b|,?\s+(?!I\b)(?-i:[A-Z0-9])\w*)*
    | \b\d+(?:\ bis)?,?\s+(?:rue|avenue|boulevard|chemin|allée|impasse|place|quai)\b[^.!?;]*
    | \b(?:calle|avenida|paseo|plaza|carrera)\s[^.!?;]{0,40}\d[^.!?;]*
    | (?:บ้านเลขที่\s*|(?<![\d/])(?=\d[\d/]*\s*(?:ถนน|ซอย|หมู่)))\d.*
    # phone numbers, which unlike references come in groups
    | (?<!\w)(?:\+\d[\d\ ().-]{7,16}\d | \(?\d{3}\)?[\ .-]+\d{3}[\ .-]\d{4} | 0\d(?:[\ .-]\d\d){4}
      | 0\d{1,4}[\ .-]\d{3,4}[\ .-]?\d{3,4})(?!\w)
    | (?<=username\ is\ )(?!wrong|not\b)[^\s,]+
    # whatever is announced as a new address, number or birth date
    | (?:(?<=address\ to\ )|(?<=address\ is\ )|(?<=number\ to\ )|(?<=phone\ to\ )|(?<=email\ to\ )
      |(?<=call\ me\ on\ )|(?<=call\ me\ at\ )|(?<=call\ you\ on\ )|(?<=call\ you\ at\ )
      |(?<=born\ on\ )|(?<=birth\ is\ )|(?<=birth\ to\ )|(?<=phone\ number\ is\ ))
      (?!(?:wrong|incorrect|not|be|the|my|a|an|still|missing|old|out|off)\b)\S.*""",
    _FLAGS,
)
_OPENING = re.compile(
    r"""(?:[\s,.!:;¿¡-]+
    | (?:hi|hello|hey|there(?=[,!.])|good\ (?:morning|afternoon|evening)|yes|yeah|yep|no(?=,)|nope|ok|okay|oh
      |wait(?=,)|sir|ma['’]?am|madam|hai|hiya|well|so|u+[hm]+|and|but|also
      |then|actually|anyway|however|because|just|please|kindly|sorry(?!\ about)
      |(?:thanks|thank\ you)(?!\ for)|great|alright|sure|unfortunately|i\ am\ sorry(?=,)
      |i'm\ (?:very\ |so\ )?(?:sorry|afraid)(?!\ (?:to|for|about|that))
      |bonjour|bonsoir|oui|euh|alors|et|mais|aussi|en\ fait|désolée?|malheureusement
      |hola|buenas(?:\ tardes)?|buenos\ días|sí|eh|pues|y|pero|también|por\ favor|lo\ siento|lamentablemente
      )\b(?!['’-])
    | สวัสดี|ขออภัย|พี่(?=ครับ|ค่ะ|คะ)|ครับ|ค่ะ|คะ(?!แนน)|พอดี(?:ว่า)?|คือ(?:ว่า)?|แล้วก็|และ|แต่|ส่วน(?!ลด))*""",
    _FLAGS,
)
_ADVERBS = r"(?:(?:just|also|really|still|please|actually|only|kindly|possibly|now)\ )*"
_LEAD_IN = re.compile(
    rf"""\b(?:(?:i|we)(?:['’]?d|(?:\ just)?\ would|\ will)?\ {_ADVERBS}
          (?:want(?:ed|s)?|need(?:ed)?|like|love|wanna|wish|demand|have(?=\ to))
        | (?:i|we)(?:['’]?m|\ am|\ was|\ are|['’]re)\ {_ADVERBS}(?:calling|writing|ringing|looking|hoping)
          (?:\ back)?(?:\ (?:about|for|because|regarding)|(?=\ to))
        | (?:can|could|would|will)\ you | (?:can|could|may)\ i | is\ it\ possible(?=\ to)
        | (?:i['’]?m|i\ am|we['’]re)\ trying(?=\ to\ (?:book|cancel|change|return|reserve|schedule))
        | ^(?:would\ like|need|want)(?=\ (?:to|an?)\ ) | i\ (?:have|had)(?=\ (?:a\ )?questions?\ )
        | wondering\ if\ (?:you|i)\ (?:could|can)
      )\ {_ADVERBS}(?:(?:you\ )?to\ )?(?:help\ (?:me\ )?(?:to\ |with\ )?)?
      (?:(?:get|have|request|ask\ for)\ (?=an?\ ))?(?:an?\ )?
    | \b(?:je\ (?:voudrais|veux|souhaite(?:rais)?|dois|demande)
        | j['’](?:aimerais|appelle\ pour|ai\ besoin\ d[e'’])
        | il\ (?:me\ )?faut | (?:pouvez|pourriez)-vous | puis-je | est-ce\ que\ je\ peux
      )\ ?(?:aussi\ |seulement\ |juste\ |toujours\ )?(?:une?\ )?
    | \b(?:quiero|quisiera|quería|necesito|me\ gustaría|llamo\ para|tengo\ que|solicito)\ (?:una?\ )?
    | (?:ผม|ดิฉัน|ฉัน|หนู)?(?:ต้องการ|อยากจะ|อยาก(?!ได้|ทราบ)|รบกวน|จะ(?=ขอ|สอบถาม))(?:จะ|ช่วย)?""",
    _FLAGS,
)
# After these, "I want" or "can I" is part of a question, a denial or a description, and must stay.
_NOT_A_LEAD_IN = re.compile(
    r"(?:\b(?:how|when|where|what|why|do|should|if|whether|not|that|which|item|one|ne|no|comment|cómo)\W*|ไม่)$",
    re.IGNORECASE,
)
_TO_KNOW = re.compile(
    r"(?:know|see|ask|find out|tell me|let me know|savoir|saber)\b,? ?(?:about )?", re.IGNORECASE
)
_ENDING = re.compile(
    r"""(?:[\s,.!;:]|:[/()]|\b(?:please(?:\ help(?:\ me)?(?:\ with\ (?:that|this))?)?|thanks|thank\ you
    |for\ me|as\ well|too|though|sir|s['’]il\ vous\ pla[iî]t|merci|por\ favor|gracias)
    |(?:นะ)?(?:ครับ|ค่ะ|คะ)|หน่อย|ด้วย|อ่ะ){1,12}$""",
    _FLAGS,
)
_ABOUT_A_SECRET = re.compile(
    r"(?:,| and| et| y)? (?:(?:my|mon|ma|mi) (?:(?!m(?:y|on|a|i) )\w+ ){1,3}(?:is|c'est|est|es)|it['’]?s) …$",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"(?<=\w),? (?:and )?(?:my name is|je m['’]appelle|me llamo) .*", re.IGNORECASE)
_INTRODUCES = re.compile(
    r"(?:.{0,20}\b(?:(?:name|this) is|it['’]?s|i['’]?m|i am|appelle|c['’]est|suis|llamo|soy|nombre es) )?"
)
_STILL_INTRODUCING = re.compile(r"^ (?:here|speaking)\b")
_ADDRESSEE = re.compile(r"^(?i:hi|hello|hey|thanks|bonjour|hola),? [A-ZÀ-Ý][a-zà-ÿ]+[,!] ")
_PARTICULARS = re.compile(
    r""" \ (?:at|for|from|on|to|in|with|pour|à|au|le|para|en|al|el)\ (?:the\ |next\ |this\ |el\ |las?\ )?
    (?:\d | (?-i:[A-Z]) | (?:\w+day|tomorrow|tonight|demain|\w{3,6}di|dimanche|mañana|lunes|martes|miércoles
      |jueves|viernes|sábado|domingo)\b).*
    | (?:เป็น|ใน)?(?:วัน(?:ที่|จันทร์|อังคาร|พุธ|พฤหัส|ศุกร์|เสาร์|อาทิตย์)|พรุ่งนี้).*""",
    _FLAGS,
)
_WONDERING = re.compile(r"^(?:i was|i['’]?m|i am) (?:just )?(?:wondering|curious) (?:about )?", re.IGNORECASE)
_REASON = re.compile(r"(?<=.{24}),? (?:because|since|even though|parce que|porque) .*", re.IGNORECASE)
_HESITATION = re.compile(r"\b(?:u+h+|u+m+|erm|euh)\b,?|เอ่อ", re.IGNORECASE)
_MONEY_BACK = re.compile(r"^(?:get |have )?my money back\b", re.IGNORECASE)


def trimmed(text: str) -> str:
    """A statement without its opening and closing pleasantries, or any contact details."""
    text = _PRIVATE.sub("…", " ".join(text.split()))
    text = _ENDING.sub("", _OPENING.sub("", text, count=1))
    return _shortened(_ABOUT_A_SECRET.sub("", text))


def gist(text: str) -> str:
    """A request as a short phrase: "Hi, I'd like a refund for the lamp" gives "refund for the lamp"."""
    text = _OPENING.sub("", _ADDRESSEE.sub("", " ".join(_HESITATION.sub(" ", text).split())), count=1)
    lead_in = _LEAD_IN.search(text)
    if lead_in and not _NOT_A_LEAD_IN.search(text, 0, lead_in.start()):
        wish = trimmed(_INTRODUCTION.sub("", text[lead_in.end() :]).rstrip("? "))
        to_know = _TO_KNOW.match(wish)
        wish = wish[to_know.end() :] if to_know else wish
        # "The shirt I want is too dear" has no wish in it.
        if len(wish) > 3 and not wish.startswith(("is ", "was ", "it ")):
            return _MONEY_BACK.sub("refund", wish)
    return statement(text)


def statement(text: str) -> str:
    """As `trimmed`, in the case that suits the middle of a sentence."""
    phrase = _WONDERING.sub("", trimmed(_HESITATION.sub(" ", text)))
    return phrase[:1].lower() + phrase[1:] if re.match(r"[A-ZÀ-Ý][a-zà-ÿ]", phrase) else phrase


def without_name(text: str, name: str) -> str:
    """Speech runs on from an introduction: "this is ana ruiz my card is lost" gives "my card is lost"."""
    before, found, after = text.casefold().partition(name.casefold())
    if not found or not _INTRODUCES.fullmatch(before):
        return text
    rest = statement(_STILL_INTRODUCING.sub("", text[len(text) - len(after) :]))
    return rest if " " in rest else text


def without_particulars(request: str) -> str:
    """Without its day or place: "book a room at the Astor for Friday" gives "book a room"."""
    return _PARTICULARS.sub("", request) or request


def quote(clause: Clause) -> str:
    """As much of the clause's sentence as fits, or with contact details in it, the clause short of them."""
    if not _PRIVATE.search(clause.sentence.text):
        return clause.sentence.quote(clause.start, clause.start + min(len(clause.text), MAX_QUOTE))
    first, *rest = (piece.strip(" ,") for piece in _PRIVATE.split(clause.text))
    return (first if len(first) > 12 else max([first, *rest], key=len))[:MAX_QUOTE]


def without_details(text: str) -> str:
    """The text with a space for each character of a contact detail."""
    return _PRIVATE.sub(lambda found: " " * len(found[0]), text)


def _shortened(text: str) -> str:
    if len(text) <= _MAX_PHRASE:
        return text
    head = text[:_MAX_PHRASE]
    if reason := _REASON.search(head):
        return head[: reason.start()]
    return (head.rpartition(" ")[0] or head.rstrip("0123456789")).rstrip(",;:") + "…"
