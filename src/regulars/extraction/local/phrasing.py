"""Trims what was said to what is worth keeping: no greeting or lead-in, and no contact details."""

import re

from regulars.extraction.contract import MAX_QUOTE
from regulars.extraction.local.acts import Clause

MAX_PHRASE = 100

_STREET = r"street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|close|row|square|terrace"
_PRIVATE = re.compile(
    rf"""(?<![^\s(])[^\s@]+@[\w.-]*\w | https?://\S+ | \[redacted\]
    | \b[\w.]+\ (?:at|arobase|arroba)\ \w+\ (?:dot|point|punto)\ \w+
    | \b\d+\w?,?\s+(?:(?!(?:the|a|to|in|on|by|for|of|days?|and|my|your)\b)[\w'.]+\s+){{1,3}}?(?:{_STREET})\b
      (?:\.?,?\s+(?-i:[A-Z0-9])\w*|[^.!?]{{0,40}}\b\d{{5}}\b)*
    | \b\d+(?:\ bis)?,?\s+(?:rue|avenue|boulevard|chemin|allée|impasse|place|quai)\b[^.!?;]*
    | \b(?:calle|avenida|paseo|plaza|carrera)\s[^.!?;]{{0,40}}\d[^.!?;]*
    | (?:บ้านเลขที่\s*|(?<![\d/])(?=\d[\d/]*\s*(?:ถนน|ซอย|หมู่)))\d.*
    | (?<!\w)(?:\+\d[\d ().-]{{7,16}}\d | \(?\d{{3}}\)?[ .-]+\d{{3}}[ .-]\d{{4}} | 0\d(?:[ .-]?\d){{8,9}}(?<=[ .-]\d\d)
      | 0\d{{1,4}}[ .-]\d{{3,4}}[ .-]?\d{{3,4}})(?!\w)
    | (?<=\bto\ )0\d{{8,10}}\b
    | \b(?:born\ on|date\ of\ birth|née?\ le|nací\ el|user\ ?name\ is|phone\ (?:number\ )?(?:is|to))\b.*""",
    re.VERBOSE | re.IGNORECASE,
)

_OPENING = re.compile(
    r"""(?:[\s,.!:;¿¡-]+
    | (?:hi|hello|hey|there(?=[,!])|good\ (?:morning|afternoon|evening)|yes|yeah|yep|no(?=,)|nope|ok|okay|oh|well|so|u+[hm]+
      |and|but|also|then|actually|now|anyway|just|please|kindly|sorry|thanks|thank\ you|great|alright|sure|first|second
      |unfortunately|i'm\ (?:very\ |so\ )?(?:sorry|afraid)(?!\ (?:to|for|about|that))|i\ am\ sorry(?=,)
      |bonjour|bonsoir|oui|euh|alors|et|mais|aussi|en\ fait|désolée?|malheureusement
      |hola|buenas(?:\ tardes)?|buenos\ días|sí|eh|pues|y|pero|también|por\ favor|lo\ siento|lamentablemente)\b(?!['’])
    | สวัสดี|ขออภัย|ครับ|ค่ะ|คือ|แล้วก็|และ|แต่|ส่วน(?!ลด))*""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVERB = r"(?:(?:just|also|really|still|please|actually|only|kindly|possibly|now)\ )*"
_LEAD_IN = re.compile(
    rf"""\b(?:(?:i|we)(?:['’]?d|\ would)?\ {_ADVERB}(?:want(?:ed)?|need(?:ed)?|like|love|wanna|wish|demand|have(?=\ to))
      | (?:i|we)(?:['’]?m|\ am|\ was|\ are|['’]re)\ {_ADVERB}(?:calling|writing|ringing|looking|hoping)(?:\ back)?
        (?:\ (?:about|for|because|regarding)|(?=\ to))
      | (?:can|could|would|will)\ you | (?:can|could|may)\ i | is\ it\ possible(?=\ to) | if\ (?:you|i)\ (?:could|can)
      )\ {_ADVERB}(?:(?:you\ )?to\ )?(?:help\ (?:me\ )?(?:to\ |with\ )?)?(?:(?:get|have|request)\ (?=an?\ ))?(?:an?\ )?
    | \b(?:je\ (?:voudrais|veux|souhaite(?:rais)?|dois|demande)|j['’](?:aimerais|appelle\ pour|ai\ besoin\ d[e'’])
      |il\ (?:me\ )?faut|(?:pouvez|pourriez)-vous|puis-je|est-ce\ que\ je\ peux)\ ?(?:aussi\ |seulement\ |juste\ )?(?:une?\ )?
    | \b(?:quiero|quisiera|quería|necesito|me\ gustaría|llamo\ para|tengo\ que|solicito)\ (?:una?\ )?
    | (?:ผม|ดิฉัน|ฉัน|หนู)?(?:ต้องการ|อยากจะ|อยาก(?!ได้|ทราบ)|รบกวน)(?:จะ|ช่วย)?""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_LEAD_IN = re.compile(
    r"(?:how|when|where|what|why|if|whether|not|ne|no|comment|cómo)\W*$|ไม่$", re.IGNORECASE
)
_ENDING = re.compile(
    r"""(?:[\s,.!;:…]|\b(?:please|thanks|thank\ you|for\ me|as\ well|though|s['’]il\ vous\ pla[iî]t|merci|por\ favor
    |gracias)|(?:นะ)?(?:ครับ|ค่ะ|คะ)|หน่อย|ด้วย){1,12}$""",
    re.VERBOSE | re.IGNORECASE,
)
_MONEY_BACK = re.compile(r"^(?:get |have )?my money back\b", re.IGNORECASE)


def trimmed(text: str) -> str:
    """A statement without its opening and closing pleasantries, or any contact details."""
    text = _PRIVATE.sub("…", " ".join(text.split()))
    opening = _OPENING.match(text)
    return _shortened(_ENDING.sub("", text[opening.end() if opening else 0 :]))


def gist(text: str) -> str:
    """A request as a short phrase: "Hi, I'd like a refund for the lamp, please" gives "refund for the lamp"."""
    text = " ".join(text.split())
    lead_in = _LEAD_IN.search(text)
    if lead_in and not _NOT_LEAD_IN.search(text, 0, lead_in.start()):
        wish = trimmed(text[lead_in.end() :].rstrip("? "))
        if len(wish) > 3 and not re.match(r"(?:to )?(?:know|see|ask|find out|tell me|savoir|saber)\b", wish):
            return _MONEY_BACK.sub("refund", wish)
        text = text[lead_in.start() :]
    phrase = trimmed(text)
    return phrase[:1].lower() + phrase[1:] if re.match(r"[A-ZÀ-Ý][a-zà-ÿ]", phrase) else phrase


def quote(clause: Clause) -> str:
    """The clause's sentence if it fits, cut short of any contact details."""
    sentence = clause.sentence.text
    if not _PRIVATE.search(sentence):
        return clause.sentence.quote(clause.start, clause.start + min(len(clause.text), MAX_QUOTE))
    pieces = [piece.strip(" ,") for piece in _PRIVATE.split(clause.text)]
    return (pieces[0] if len(pieces[0]) > 12 else max(pieces, key=len))[:MAX_QUOTE]


def without_details(text: str) -> str:
    """The text with a space for each character of a contact detail."""
    return _PRIVATE.sub(lambda found: " " * len(found[0]), text)


def _shortened(text: str) -> str:
    if len(text) <= MAX_PHRASE:
        return text
    head = text[:MAX_PHRASE]
    return (head.rpartition(" ")[0] or head.rstrip("0123456789")).rstrip(",;:") + "…"
