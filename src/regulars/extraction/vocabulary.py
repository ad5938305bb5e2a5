"""The words that topics treat specially, in English, French, Spanish and Thai, without Latin accents.

A word that is missing here still counts, as a thing of its own, so a gap costs a match and never makes one.
"""

import re

# name: (whole words in the Latin script, Thai substrings)
_ACTIONS = {
    "refund": (
        r"refund\w*|money back|reimburs\w*|rembours\w*|reembols\w*|devol\w+ (?:del?|el|mi) dinero"
        r"|devuelvan? (?:el|mi) dinero",
        "คืนเงิน|เงินคืน",
    ),
    "return": (r"return(?:s|ed|ing)?|retour(?:ner)?|renvoyer|devolver|devolucion", "คืนสินค้า|คืนของ|ส่งคืน"),
    "replace": (
        r"replac\w+|exchang\w+|swap\w*|remplac\w+|echang\w+|reemplaz\w+|sustitu\w+",
        "เปลี่ยนสินค้า|ทดแทน|เคลม",
    ),
    "cancel": (r"cancel\w*|terminat\w+|annul\w+|resili\w+|anul\w+|(?:dar(?:me)? )?de baja", "ยกเลิก"),
    "reset": (r"reset\w*|reinitialis\w+|restablec\w+", "รีเซ็ต"),
    "repair": (r"repair\w*|fix(?:ed|ing)?|repar\w+|arregl\w+", "ซ่อม"),
    "transfer": (r"transfer\w*|virement|transfiera", "โอน"),
    "claim": (r"claims?|sinistre|siniestro", "สินไหม"),
    "upgrade": (r"upgrad\w+", "อัปเกรด|อัพเกรด"),
    "change": (
        r"chang\w+|switch\w*|correct(?:ed|ing)?(?= (?:my|the|your|it))|corrig\w+|correg\w+"
        r"|(?<!any )(?<!an )updat(?:e|ed|ing)|modif\w+|reschedul\w+|deplac\w+"
        r"|m\w+ a jour|cambi\w+|actualiz\w+",
        "เปลี่ยน|แก้ไข|เลื่อน",
    ),
    "book": (r"(?<!my )(?:(?:re)?book(?:ed|ing)?|reserv\w+)|schedul(?:e|ed|ing)", "จอง"),
    "deliver": (
        r"track\w*|deliver(?:y|ed)?|shipped|shipment|parcel|package|livraison|livree?|colis|entreg\w+|paquete",
        "พัสดุ|จัดส่ง",
    ),
}
_THINGS = {
    "address": (r"address(?:es)?|adresse|direccion|domicilio", "ที่อยู่"),
    "password": (r"passwords?|mot de passe|contrasena", "รหัสผ่าน"),
    "subscription": (r"subscriptions?|membership|abonnement|suscripcion", "สมาชิก"),
    "bill": (r"bills?|invoices?|factures?|facturas?", "ใบแจ้งหนี้|บิล"),
    "card": (r"cards?|carte|tarjeta", "บัตร"),
    "appointment": (r"appointments?|rendez-vous|cita", "นัดหมาย"),
    "copy": (r"cop(?:y|ie|ia)|duplica\w+", "สำเนา"),
    "flight": (r"flights?|vuelo", "เที่ยวบิน"),
}

ACTIONS = frozenset(_ACTIONS)
THINGS = frozenset(_THINGS)
# "Cancel my booking" asks for no booking, and "refund the parcel" for no delivery.
GENERAL_ACTIONS = frozenset({"book", "deliver", "transfer"})
SPECIFIC_ACTIONS = ACTIONS - GENERAL_ACTIONS


def _either(latin: str, thai: str) -> str:
    return rf"\b(?:{latin})\b|{thai}"


_CONCEPTS = "|".join(f"(?P<{name}>{_either(*words)})" for name, words in (_ACTIONS | _THINGS).items())
CONCEPTS = re.compile(rf"(?:\b(?=[a-z])|(?=[\u0e01-\u0e4e]))(?:{_CONCEPTS})")  # The guard is for speed.

THAI_ACTIONS = re.compile("|".join(thai for _, thai in _ACTIONS.values()))
ORDER = re.compile(_either("order|commande|pedido", "คำสั่งซื้อ|ของที่สั่ง"))

FOLLOW_UP = re.compile(
    _either(
        r"news|any updates?|an update|status|still|yet|follow(?:ing)? up|chas(?:e|ing)|where(?: is)?|happened"
        r"|(?:has|did) (?:my|the|that|you|order|it|anyone)|have you|^(?:have|was|were) (?:my|the|order)"
        r"|gone through"
        r"|again|de nuevo|otra vez|(?:calling|ringing) back"
        r"|rappelle|est-ce que m\w+|a-t-(?:il|elle) ete|como va|que paso|ya (?:me|se|hicieron|salio)"
        r"|nouvelles(?= d)|toujours|ou en est|ou est|novedad\w*|noticias?|todavia|aun|sigo|donde esta|estado",
        "คืบหน้า|หรือยัง|ยังไม่ได้|ถึงไหน|ติดตาม|สถานะ|อีกครั้ง",
    )
)

FILLER = frozenset(
    re.findall(
        r"\w+",
        """
        a about actually after afternoon again ago all already also am an and another any anymore anyone
        anything anyway approved are aren arrived as ask asked asking at away back be because been before
        being booking both bother bought broken but by bye call called calling came can cannot case chase
        chasing check checking come complete completed confirm could couldn cracked credited damaged day
        days decided decision defective did didn do does doesn don done earlier else evening ever everything
        faulty finally first follow following for forget friday from full get getting give go going gone
        gonna good goodbye got great had happened happening has hasn have haven having he hear heard hello
        help her here hey hi him his hmm hoping how i id if in instead into is isn issue issued it item its
        just keep kindly know last let letting like lol longer look looking madam made make may me mind
        monday month more morning much my need needed needs never nevermind new news no not now number of
        off oh ok okay on one only or order ordered our out over paid please possible problem process
        processed product progress promised purchase purchased put question questions rang re ready really
        received reference regarding request requested resend reservation resolved right said saturday say
        second see send sending sent she should since sir so some somebody someone something soon sorry
        sorted status still successfully such sunday sure take taken tell than thank thanks that the their
        them then there these they thing things think this those through thursday thx ticket time to today
        told tomorrow too tried try trying tuesday two uh um up update updates us ve very wait waiting wanna
        want wanted wants was wasn way we wednesday week weeks well went were weren what when where whether
        which who why will wish with won wondering word would wrote yeah yes yesterday yet you your

        abime abimee ai aimerais appele appelle arrive attends au aujourd aussi aux avec avez avoir besoin
        bien bonjour ca casse cassee ce ces cet cette chez commande dans de defectueuse defectueux deja
        demain demande demander derniere des dimanche dois donc dossier du effectue elle en encore enfin
        envoyer est et etait ete etre euh faire fait faut finalement hier hui il je jeudi la laissez le les
        leur lundi ma mais mardi matin merci mercredi mes moi mon ne non nos notre nous nouveau nouvelle
        nouvelles numero obtenir ou oubliez oui par parti pas paye peut peux plait plus possible pour
        pourriez pouvez propos qu quand que question qui recu sa samedi savoir se semaine ses si son sont
        souhaite suis sujet sur tomber toujours traite trop un une vendredi verse veux viens vos votre
        voudrais vous

        ahora al algo alguna alguno aun ayer buenas buenos como con cual cuando defectuosa defectuoso del
        desde dias domingo donde el ella enviar era es esa ese esperando esta estado estan este esto estoy
        favor fin fue gracias gustaria ha hacer han hay he hecho hicieron hola hoy jueves las llame llamo
        llego lo los lunes manana martes mi miercoles mis muy necesito noticia noticias novedad novedades
        nueva nuevo olvide pagado pago para pasada paso pedi pedido pedir pero podria por pregunta proceso
        puede pueden puedo queria quiero quisiera realizo recibi recibido rota roto sabado sabe saber semana
        sido sigo sigue sobre solicitar solicitud su sus tambien tardes tengo tienen todavia tu una uno va
        ver viernes ya yo
        """,
    )
)

THAI_FILLER = re.compile(
    "สวัสดี|ขอบคุณ|ครับ|ค่ะ|คะ|ดิฉัน|ฉัน|ผม|ต้องการ|อยากจะ|อยาก|รบกวน|สอบถาม|ติดตาม|ความคืบหน้า|คืบหน้า|สถานะ|หรือยัง"
    "|หน่อย|เรื่อง|ของ|ขอ|ช่วย|ได้ไหม|ไหม|ยังไม่ได้|ได้รับ|ได้|แล้ว|ด้วย|ให้|ค่า|สำหรับ|ใหม่|ถึงไหน|คำสั่งซื้อ|หมายเลข|การ|ที่|จะ|นะ"
    "|เรียบร้อย|เมื่อวาน|วันนี้|พรุ่งนี้|ไม่ต้อง|โทรมา|ทางเรา|ลูกค้า|ดำเนิน|เป็นอย่างไรบ้าง|มี|ยัง|เลย"
)
