"""How a password is introduced, given and talked about. The patterns match folded text."""

import re

from regulars.extraction.redaction.cues import words
from regulars.extraction.redaction.lines import FILLER

TOKEN = re.compile(r"[^\sก-๛]+|(?:(?!ครับ|ค่ะ|นะคะ|คะ)[ก-๛])+|ครับ|ค่ะ|นะคะ|คะ")
PUNCTUATION = ".,;:?¿¡()\"'«»…"
STRONG = re.compile(r"(?=.*[a-z])(?=.*(?:\d|[!#$%&*+=^~_@]\w)).{5,}")
# Letters, digits and a symbol inside make no word, code or address. `unit#1204` and `AB1234!` could be.
UNMISTAKABLE = re.compile(r"(?=.*[a-z]{3})(?=.*\d)(?=.*[a-z0-9][!$%&*@^][a-z0-9])[\w!#$%&*@^.-]{8,}")
SYMBOL = re.compile(r"[!#$%&*@^]")
LOGGING_IN = re.compile(
    words(
        r"(?:log|sign)(?:g?ed|g?ing)?_?(?:in|on)(?:to)? connect[a-z]+ connexion sesion entrar ingresar",
        "ล็อกอิน เข้าสู่ระบบ",
    )
)
NAMES_A_THING = re.compile(words("on from via sur depuis desde i'm i_am soy je_suis") + r"(?: [a-z]{2,3})? $")
NO_PASSWORD = re.compile(
    r"https?:|www\.|@@|\d+-?(?:st|nd|rd|th|[ap]m|digit|char|hour|day|min)[a-z]*$|.*\[redacted"
)
IS = re.compile(
    r"(?:\s(?:for|on|to|of|de|du|pour|del|para|that|i|que)(?:\s[^\s.,?!]+){1,4}?"
    r"|\s(?:actuel|actual|temporaire|temporal))?"
    r"(?:,?\s(?:is|was|it's|it is|should be|would be|will be|(?:used )?to be|est|c'est|etait|sera|es|era)"
    r"(?![a-z'])[:,]?|'s\b|\s?[:=]"
    r"|\s-\s|(?:ของ|ใหม่|เดิม|ชั่วคราว)[ก-๛]{0,15}?\s?(?:คือ|เป็น)|\s?(?:คือ|เป็น))\s*"
)
SET_TO = re.compile(
    r"\s(?:(?:has been |was )?(?:re)?set\s|(?:has been |was )?changed\s)?(?:to|as|par|en|a|por)\s+"
)
LEAD_IN = re.compile(
    "(?>"
    + words(
        r"""u+[hm]+ e+r+m? e+u+h+ eh oh ok okay yes yeah sure(?:_thing)? so well it's its it_is it_was
        that's that_is now
        still just simply probably maybe either i_think i_believe it_should_be try did_you_say you_said
        (?:all_)?(?:in_)?(?:(?:lower|upper)_?case|caps|one_word) (?:tout_)?en_minuscules?
        (?:todo_)?en_minusculas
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
    up out off whatever anything
    non ne n'[a-z]+ pas je j'[a-z]+ vous le la les l'[a-z]+ un une mon ma votre et mais ou que qui quoi
    pourquoi de du en sur trop tres bien merci desolee? aucune? deja maintenant depuis
    yo el los lo mi su una y pero o por para con muy demasiado cual ya ahora gracias ningun[ao]?""",
    "อะไร ไม่ จำ ลืม ผม ฉัน ดิฉัน หนู ขอ ผิด ถูก ใช้ ที่ ต้อง ช่วย ครับ ค่ะ คะ นะ",
)
_STATE = words(
    r"""wrong incorrect[aoe]? invalid[aoe]? case_sensitive stolen forgot(?:ten)? reset sent
    work(?:s|ed|ing) fail(?:s|ed) failing
    missing expir(?:ed|ing) (?:un)?b?locked rejected refused denied accepted changed updated required needed
    saved stored hacked messed compromised disabled getting giving showing saying coming going supposed
    errone rejete (?:im)?possible imposible bloque expire refuse perdu oublie reinitialise modifie obligatoire
    (?:bloque|caduc|olvid|rechaz|cambi)ad[ao] (?:venc|restablec)id[ao]"""
)
_QUALITY = words(
    r"""right correct[ao]? valid bad good fine weak strong old new same different long short blank empty gone
    lost broken unknown set ready safe secure private help issues? problems? recovery change link done exactly
    yesterday today bon faux nueva"""
)
# As in `my password is not working`. A quality that more words follow, `correct horse battery`, is none.
REMARK = re.compile(
    rf"(?:{_GRAMMAR}|(?:[a-z]+(?:ly|mente?) )?{_STATE}){_WORD_ENDS}"
    r"|[a-z]+(?:ly|ing) (?:me|too|not|very)\b"
    rf"|(?:[a-z]+ly )?{_QUALITY}{_WORD_ENDS}(?!\s(?!{_GRAMMAR}|{_STATE}|{_QUALITY})\w)"
)
ENDS_IT = re.compile(
    words(
        """and but if so because please thanks thank i i'm can could my it is
        et mais si je merci y pero por gracias""",
        "ครับ ค่ะ คะ นะ แต่ และ",
    )
    + _WORD_ENDS
)
WORD_AHEAD = re.compile(r" (?!as in |for |comme |de )[a-z]{2}")
QUOTED = re.compile(r"\"[^\"\n]{1,100}\"|«[^»\n]{1,100}»|'[^'\n]{1,100}'(?![a-z])")
SPELLED = re.compile(
    r"(?<![^\s,])(?:[a-z0-9][\s,.-]{1,2}){4,}+(?:[a-z0-9](?![a-z0-9]))?"
    r"|(?<!\S)[a-z] (?:as in|for|comme) [a-z]+"
)
WANTS_IT_SAID = re.compile(
    words(
        r"""what what's confirm verify provide tell give say spell type enter have get need take know and
        please quel(?:le)? donne[rz] indique[rz] confirme[rz] votre cual diga(?:me)? deme indi[a-z]+
        confirm[a-z]+ da dice su""",
        "ขอ อะไร แจ้ง ยืนยัน",
    )
    + r"|^\W*[a-z ]{0,14}\?"
)
TRY_AGAIN = re.compile(
    words(
        "again repeat spell another reessayer repeter epeler otra_vez de_nuevo repetir deletrear", "อีกครั้ง อีกที"
    )
)
DECLINES = re.compile(
    r"[?¿]|n't|"
    + words(
        r"""no not never dont cant forg[eo]t[a-z]* lost want need like why what can could please just
        wish ne pas
        oublie veux voudrais besoin pourquoi olvid[a-z]+ quiero necesito por_que""",
        "ไม่ ลืม ขอ อยาก ต้องการ ทำไม",
    )
)
LAST_WORDS = re.compile(r" [^\s,.ก-๛]{1,60}(?: \d{1,20})?\.?$")
IS_MY = re.compile(r"""(?<!\S)("[^"]+"|\S+?),? (?:is|was|as|est|c'est|comme|es|como) (?:my|the|mon|mi) $""")
THANKS = re.compile(FILLER)
