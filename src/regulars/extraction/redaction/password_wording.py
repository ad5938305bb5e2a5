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
# `password page` names another thing, and `and` starts on one.
_ELSE = words(
    """reset change recovery page screen field box manager link e-?mail name policy rules? requirements? hint
    issues? problems? and but so because when if or what doesn't et mais ou ne y pero porque no"""
)
_OWNER = r"(?:for|on|to|of|in|at|de|du|pour|sur|del|para) (?:my|the|your|mon|ma|le|la|mi|el)\b"
_NEW_SUBJECT = words("my the your mon le la mi el")
IS = re.compile(
    rf"(?:\s(?>{_OWNER}|(?!{_ELSE}|{_NEW_SUBJECT})[^\s.,?!:=]+)){{0,8}}?"
    r"(?:, (?:if|which|si) [^.,?!]{1,40}(?=,))?,?\s"
    r"(?:is|was|it's|it is|(?:should|would|will|to|still) be|always been"
    r"|est|c'est|etait|sera|toujours ete|es|era|fue|siempre ha sido)(?![a-z'])[:,]?\s*"
    r"|(?:\s(?:for|on|to|de|du|pour|del|para)(?:\s[^\s.,?!]+){1,4}?)?(?:'s\b|\s?[:=]|\s-\s)\s*"
    r"|(?:(?!ไม่|แต่|แล้ว)[ก-๛]){0,20}?\s?(?:คือ|เป็น|ว่า)\s*"
)
IN_LATIN_LETTERS = re.compile(r"(?<=[ก-๛])(?:เก่า|ใหม่|เดิม)?\s?(?=[a-z]{4})")
SET_TO = re.compile(
    r"\s(?:(?:has been |was )?(?:re)?set\s|(?:has been |was )?changed\s)?(?:to|as|par|en|a|por)\s+"
)
SETS = re.compile(r"set|chang|updat|mettre|cambi|(?:have|got|heard).* as")
ARTICLE = re.compile(r"(?:(?<!want )(?<!use )the|my|your|\ba|(?<!\bet )le|(?<!\by )la) $")
LEAD_IN = re.compile(
    "(?>"
    + words(
        r"""u+[hm]+ e+r+m? e+u+h+ eh oh h+m+ gosh god ok okay yes yeah sure(?:_thing)? so well it's its it_is
        it_was that's that_is now
        (?:no|sorry)(?=,?_i_meant?) i_meant? (?:creo_que_)?era c'etait still just simply probably maybe
        either i_think i_believe it_should_be try did_you_say you_said
        (?:all_)?(?:in_)?(?:(?:lower|upper)_?case|caps|one_word) (?:tout_)?en_minuscules?
        (?:todo_)?en_minusculas
        is_that i_have (?:i'm|i_am)_using let's_(?:do|use) estoy_usando oui alors c'est je_crois_que toujours
        vous_avez_dit si claro pues es creo_que dijo""",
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
    up out off whatever anything everything nothing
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
    asking emailed texted encrypted introuvable errone rejete (?:im)?possible imposible bloque expire refuse
    perdu oublie reinitialise modifie obligatoire
    (?:bloque|caduc|olvid|rechaz|cambi)ad[ao] (?:venc|restablec)id[ao]"""
)
_QUALITY = words(
    r"""right correct[ao]? valid bad good fine weak strong old new same different long short blank empty gone
    lost broken unknown set ready safe secure private help issues? problems? recovery change link done exactly
    yesterday today last only first usual bon faux meme probleme nueva mism[ao] problema"""
)
# As in `my password is not working`. A quality that more words follow, `correct horse battery`, is none.
REMARK = re.compile(
    rf"(?:{_GRAMMAR}|(?:[a-z]+(?:ly|mente?) )?{_STATE}){_WORD_ENDS}"
    r"|[a-z]+(?:ly|ing) (?:me|too|not|very)\b"
    rf"|(?:[a-z]+ly )?{_QUALITY}{_WORD_ENDS}(?!\s(?!as\b|than\b|qu'|{_GRAMMAR}|{_STATE}|{_QUALITY})\w)"
)
# These open `the eagles` and `i love cats` as well as `the same as before`, so the next word decides.
OPENER = re.compile(r"(?:the|my|i|le|la|les|mon|ma|el|los|las|mi) ")
ENDS_IT = re.compile(
    words(
        r"""and but if so because please thanks thank i i'm can could my(?!_\w+\W*$) it is
        et mais si je merci y pero por gracias""",
        "ครับ ค่ะ คะ นะ แต่ และ",
    )
    + _WORD_ENDS
)
WORD_AHEAD = re.compile(r" (?!as in |for |comme |de )[a-z]{2}")
QUOTED = re.compile(r"\"[^\"\n]{1,100}\"|«[^»\n]{1,100}»|'[^'\n]{1,100}'(?![a-z])")
BRACKETED = re.compile(r" \((\S{3,60})\)")
SPELLED = re.compile(
    r"(?<![^\s,])(?:[a-z0-9][\s,.-]{1,2}){4,}+(?:[a-z0-9](?![a-z0-9]))?"
    r"|(?<!\S)[a-z] (?:as in|for|comme) [a-z]+"
)
WANTS_IT_SAID = re.compile(
    words(
        r"""what what's which choose pick que confirm verify provide tell give say spell type enter have get
        need take know and lastly finally
        please quel(?:le)? donne[rz] indique[rz] confirme[rz] votre cual diga(?:me)? deme indi[a-z]+
        confirm[a-z]+ da dice su""",
        "ขอ อะไร แจ้ง ยืนยัน",
    )
    + r"|^\W*[a-z ]{0,14}\?"
)
TRY_AGAIN = re.compile(
    words(
        r"""again repeat spell another no(?=\W*$) wrong incorrect[aoe]? not_(?:it|what|the|right|correct)
        (?:not|[a-z]+n't)_(?:match|work) reessayer repeter epeler correspond_pas pas_(?:ca|le_bon)
        re_?(?:enter|type) confirm_it once_more otra_vez de_nuevo repetir deletrear no_(?:coincide|es)""",
        "อีกครั้ง อีกที ไม่ถูก ไม่ตรง",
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
LAST_WORDS = re.compile(r" [^\s,.ก-๛]{1,60}(?: \d{1,20})?(?:\.?$|,)")
IS_MY = re.compile(
    r"""(?<!\S)("[^"]+"|\S+?),? (?:is|was|as|est|c'est|comme|es|como) (?:my|the|mon|mi) (?:new |old )?$"""
    r"|\b(?:mis|choisi|utilise|puse|uso|elegi) (\S+) (?:comme|como|de) $"
)
DESCRIBES = re.compile(r"[a-z]{3,}(?:ing|ed|ly|ful|ous|ble|ive|ique|[ae]nte?)\b")
# In talk of a password, one word that ends a clause after any of these is taken for it.
POINTED_AT = re.compile(
    words(
        r"""(?:it|one)(?:'s|_is|_was)(?:_still)? try entered entering typed typing put_in
        (?:changed|set|it)_to so_that's was_that you_said i_heard
        c'etait (?:nouveau|ancien|donc)_(?:c')?est saisis? tape vous_avez_dit
        era (?:nueva|anterior|entonces)_es pongo puse escribi dijo ha_dicho""",
        "(?:อัน|ตัว)(?:ใหม่|เก่า|เดิม)(?:คือ|เป็น)",
    )
    + rf"(?= (?!{DESCRIBES.pattern})([^\s,;?]{{3,60}}?)"
    + r"(?:[.,;?](?!\S)|$| (?:but|and|or|with|mais|et|pero|y|ค่ะ|ครับ)\b))"
)
FROM_TO = re.compile(r" (?:from|de) (\S{3,60}) (?:to|a|en) ([^\s,]{3,60}?)(?=\.?(?:[\s,]|$))")
BEFORE_A_LOGIN = re.compile(rf"(?:{LOGGING_IN.pattern} (?:with|using|avec|con)|@@\W*?) $")
# What follows a user name, as in `ada@example.com marmalade` and `adaobi / marmalade`.
AFTER_A_LOGIN = re.compile(r"(?:@@ ?[/:,]? ?|\w ?/ ?)([^\s@/][^\s/]{3,60}?)\.?$")
CHECKS_IT = re.compile(
    ", "
    + words("(?:is|was)_that right correct[ao]? got_it yes ok(?:ay)? thanks? that's c'est merci es gracias")
)
THANKS = re.compile(FILLER)
