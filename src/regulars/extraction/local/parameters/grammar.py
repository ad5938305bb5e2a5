"""Classes of the small words that say whose a value is, and whether it is so, denied or only supposed.

They decide nothing. The scorer learns what each class means, and so carries what it saw of `sister` or
`never` over to `cuñado` or `jamais`.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.local.parameters.words import Word

# As `Word.spelling` has them: folded, and with no apostrophe.
_CLASSES = {
    "speaker": """i im ive id ill my mine me myself we were weve wed our ours us je j moi mon ma mes mien
        mienne nous notre nos yo mi mis mio mia soy estoy tengo somos tenemos nuestro nuestra
        ผม ฉัน ดิฉัน หนู เรา""",
    "listener": "you your youre youve vous votre vos usted ustedes คุณ ลูกค้า",
    "third person": """he she his her hers hes shes him they their theirs theyre elle ils elles sa ses leur
        ella ellos ellas เขา""",
    "relative": """wife husband partner girlfriend boyfriend mother mum mom father dad parents sister brother
        son daughter aunt uncle cousin niece nephew grandmother grandfather friend friends neighbour neighbor
        colleague coworker boss flatmate roommate femme mari mere pere soeur sœur frere fils fille tante
        oncle ami amie amis voisin voisine collegue copain copine esposa esposo marido mujer novia novio madre
        padre padres hermana hermano hijo hija tia tio primo prima cunado cunada suegra amigo amiga vecino
        vecina jefe companero companera แฟน สามี ภรรยา เพื่อน แม่ พ่อ พี่สาว พี่ชาย น้องสาว น้องชาย ลูกชาย ลูกสาว""",
    "denial": """no not never none nobody nothing neither nor nope nah without except dont doesnt didnt isnt
        arent wasnt werent wont wouldnt cant cannot couldnt havent hasnt hadnt aint non ne n pas jamais aucun
        aucune rien sans sauf ni nunca ningun ninguno ninguna nadie nada sin tampoco ไม่ เปล่า""",
    "stopping": """stop stopped remove skip off quit cancel forget retirez enlevez arretez oubliez quiten
        quite dejen olvide olvidelo เลิก""",
    "assent": """yes yeah yep yup sure correct right exactly absolutely indeed okay ok oui ouais exactement
        voila volontiers daccord si claro correcto exacto vale ใช่ ถูกต้อง ตกลง""",
    "supposition": """if suppose whether might maybe perhaps thinking considering someday eventually wish hope
        wondering curious theory principle general generally normally usually peut envisage espere aimerais
        etais avais quizas quiza ojala pensando fuera tuviera pudiera algun ถ้า หาก สมมติ อาจ""",
    "past": """used was had last ago previously before once earlier formerly avant autrefois dernier derniere
        etait avait antes era tenia pasado pasada เคย เมื่อก่อน ที่แล้ว""",
    "present": """now currently still nowadays already maintenant desormais actuellement deja ahora
        actualmente todavia ya ตอนนี้""",
    "correction": """sorry actually mean meant wait oops rather instead swap pardon plutot enfin finalement
        perdon mejor realidad เอ๊ย ขอโทษ เปลี่ยนใจ""",
    "contrast": "but only just though however mais seulement juste uniquement pero solo solamente แต่ แค่",
    "wanting": """want wants need needs like love prefer please take book veux voudrais souhaite faut faudrait
        besoin prefere prends plait quiero quisiera necesito prefiero favor ขอ อยาก ต้องการ ช่วย เอา""",
    "ability": "can could would will shall pouvez pourriez puis puede pueden puedo podria ได้ไหม",
    "having": """have has got own hold use am ai avons suis sommes possede utilise tiene tienen uso
        มี เป็น ใช้""",
    "asking": """what whats how hows which when where wheres why who quel quelle quels combien comment
        pourquoi quand cual cuanto cuanta cuantos cuantas como donde cuando ¿ ? อะไร ยังไง เท่าไหร่ ไหม กี่""",
    "enquiry": """much cost costs price prices difference compare expensive cheaper prix coute cuesta precio
        diferencia ราคา ต่างกัน""",
    "measure": """times time minutes hours days weeks months years oclock pm dollars euros pounds percent fois
        heures jours semaines mois ans veces minutos horas dias semanas meses anos ครั้ง วัน บาท โมง นาที""",
    "article": "a an one un une una uno",
    "greeting": "hello hi hey welcome good bonjour bonsoir bienvenue hola buenos buenas bienvenido สวัสดี",
}
CLASSES = tuple(_CLASSES)
_BIT = {word: 1 << index for index, words in enumerate(_CLASSES.values()) for word in words.split()}
_THAI = re.compile("|".join(sorted((word for word in _BIT if "ก" <= word <= "๛"), key=len, reverse=True)))


def classes_of(text: str, words: Sequence[Word]) -> list[int]:
    """A bit mask for each word. Thai words span tokens, so they are found in the text."""
    masks = [_BIT.get(word.spelling, 0) for word in words]
    ends = [word.end for word in words[:-1]]
    for match in () if text.isascii() else _THAI.finditer(text):
        masks[bisect_right(ends, match.start())] |= _BIT[match[0]]
    return masks


def unpacked(masks: Sequence[int]) -> NDArray[np.float32]:
    """A row for each mask, and a column for each class."""
    return (np.array(masks, np.intp)[:, None] >> np.arange(len(CLASSES)) & 1).astype(np.float32)
