"""The words that say what a number is, in English, French, Spanish and Thai. They match folded text."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    CARD = auto()
    PIN = auto()
    """Also a card's security code, and a one-time code."""
    PASSWORD = auto()
    BANK = auto()
    NATIONAL_ID = auto()
    ACCOUNT = auto()
    """At a bank, or in talk of one, a bank account. Anywhere else, a reference worth keeping."""
    REFERENCE = auto()
    """An order, a ticket and the like, whose number may look like anything."""
    DETAIL = auto()
    """A name, a phone, an amount and the like, which explain a short number but never a card's."""


HARMLESS = frozenset({Kind.REFERENCE, Kind.DETAIL})


class Cue(NamedTuple):
    """A weak cue may only be the subject of the talk: `my card was declined`, `I forgot my password`."""

    start: int
    end: int
    kind: Kind
    weak: bool


def words(latin: str, thai: str = "") -> str:
    """A pattern for any of the phrases, which are separated by spaces and use `_` for a space.

    `~` joins an acronym's letters, which a speech recogniser may write apart: `c v v`, `C.V.V`.
    Latin phrases match whole words. Thai has no spaces, so its phrases match anywhere.
    """
    pattern = rf"(?<![a-z0-9])(?:{_either(latin)})(?![a-z])"
    return f"(?:{pattern}|{_either(thai)})" if thai else pattern


def _either(phrases: str) -> str:
    return "|".join(phrases.split()).replace("_", r"[\s-]").replace("~", r"\.?\s?") or "(?!)"


BANKS = """wells_fargo citibank capital_one barclays hsbc lloyds natwest monzo revolut bnp societe_generale
credit_(?:agricole|mutuel) desjardins santander bbva caixabank banorte banamex bancomer bancolombia
kbank scb"""
THAI_BANKS = "กสิกร ไทยพาณิชย์ กรุงไทย กรุงศรี ออมสิน บัญชีกรุงเทพ ธ\\.[ก-ฮ]"

_NUMBER = r"(?:_(?:numbers?|num|no|details|digits)|\s?\#)"
_CODE = r"(?:_(?:code|number|digits)|\s?\#)"
_OF_THE_CARD = r"(?:_of_(?:[a-z]+_){1,2}card|(?!_of_))"
_NUMERO = (
    r"(?:numeros?|num|no|n°|chiffres|digitos|datos|coordonnees)_(?:de_|d')?(?:(?:la|ma|votre|mi|su|tu)_)?"
)

# Where two phrases start at the same place the earlier one wins, so the more specific come first.
_PHRASES: list[tuple[Kind, bool, str, str]] = [
    (
        Kind.REFERENCE,
        False,
        r"""(?:gift|loyalty|sim|membership|rewards?|library|boarding|key|graphics|memory|sd)_cards?
        card_statement
        (?:zip|postal|post|area|promo|promotion(?:al)?|discount|coupon|voucher|error|item)_codes?
(?:product|booking|confirmation|reference|tracking|return|order|dress|country|bar|status|customer)_codes?
        (?:customer|client|member|loyalty|utility|billing)_account account_id social_media
        (?:numero_de_)?carte_(?:cadeau|sim|de_fidelite|d'embarquement) compte_(?:client|fidelite)
        code_(?:postal|promo|client|d'erreur|erreur|de_(?:reduction|reservation|suivi|retour)|article)
        (?:numero_de_(?:la_)?)?tarjeta_(?:de_)?(?:regalo|sim|socio|fidelidad|embarque|puntos)
        cuenta_de_cliente
(?:codigo|clave)_(?:postal|promocional|de_(?:descuento|error|reserva|seguimiento|rastreo|cliente|pedido))""",
        """รหัส(?:ไปรษณีย์|โปร|(?:ข้อ)?ผิดพลาด|ลูกค้า|สินค้า|สมาชิก|ส่วนลด|การจอง|อ้างอิง|พัสดุ|คำสั่งซื้อ)
        บัตร(?:สมาชิก|ของขวัญ|เติมเงิน|โดยสาร) บัญชีลูกค้า""",
    ),
    (
        Kind.NATIONAL_ID,
        False,
        r"""s~s~n d~n~i ss(?=\s?[\#:]|_(?:number|no)|\s\d) soc(?:ial)?\.?_sec(?:urity)?
        social(?=_(?:is|are|number|ends)|\W{0,3}(?:\d|$)) (?<=your\s)social
        (?<=my\s)social national_(?:id|identity|identification|insurance) social_insurance ni_number nino
        (?:(?<=my\s)|(?<=your\s))sin sin_number
        (?:tax|taxpayer|government|citizen|state|emirates|resident|voter)_(?:id|identification) itin aadhaa?r
        passport (?:(?<=my\s)|(?<=your\s))(?:id|identity)_number tax(?:payer|_file)?_number dl_number tfn
        ppsn? bsn cpf nric (?:(?<=my\s)|(?<=your\s))[et]in medicare_(?:number|no|id) nhs_number
        licen[cs]e_(?:number|no) (?:id|identity)_card driver'?s?_licen[cs]e driving_licen[cs]e
        securite_sociale secu nir insee assurance_sociale (?:carte|piece)_(?:nationale_)?d'identite
        cni carte_vitale (?:(?<=mon\s)|(?<=votre\s))nas passeport numero_(?:fiscal|national)
        permis_de_conduire (?:titre|carte)_de_sejour avs niss assuree?_sociale? numero_de_permis
        nie nif curp rfc ine rut cuil cuit cedula pasaporte seguridad_social seguro_social nss dui
        (?:(?<=mi\s)|(?<=su\s))(?:documento|carnet?|identificacion|run|dpi) licencia_de_conducir
        (?:documento|carnet?|tarjeta)_(?:nacional_)?de_identidad
        numero_de_(?:documento|identi(?:ficacion|dad))""",
        """บัตรประชาชน ประจำตัวประชาชน (?:บัตร)?ปชช เลขประชาชน หนังสือเดินทาง พาสปอร์ต ผู้เสียภาษี ใบขับขี่
        (?:สิบสาม|13\\s?)หลัก""",
    ),
    (
        Kind.PASSWORD,
        False,
        r"""pa?s{1,3}_?(?:w[ord]{1,4}|ow?rd)s? pwd? pass_?(?:phrase|code)
        (?:security|secret|memorable)_(?:answer|word|phrase|place) maiden_name your_first_pet
        answer_to_(?:my|the|your)_(?:security|secret)_question (?:backup|recovery)_(?:code|key|phrase)
        nom_de_jeune_fille reponse_secrete (?:apellido|nombre)_de_soltera (?<=mi\s)contra
        (?<=my\s)pass(?=\sis) (?<=mon\s)passe (?<!boarding\s)pass(?=:|\s[a-z]{3,20}[\d!\#$%&*@]) login(?=:)
        login_details credentials p/w code_?word (?:wi_?fi|network|wpa2?)_key
        mots?_de_pass?e? mdp contra_?[sc]en[iy]?as? clave(?!_interbancaria) palabra_(?:clave|secreta)""",
        r"รหัสผ่าน รหัส(?=\s?[a-z]) พาส(?:เวิร์ด|เวิด|(?!ปอร|ต))",
    ),
    (
        Kind.PIN,
        False,
        rf"""(?<!rolling\s)(?<!safety\s)(?<!lapel\s)(?<!\sen\s)[mt]?p~i~ns?
        pen_(?:number|code) cvv2 cvc2 cv2 cid card_verification authenticator
        (?:flip|turn)_(?:it|(?:the|your)_card)_over (?:by|near|beside|next_to)_(?:the|your|my)_signature
        signature_(?:strip|panel) c~v~v c~v~c c~c~v c~s~c o~t~p p~u~k
        (?:security|verification|access|secret|one_time|authentication|2fa|sms|login|unlock){_CODE}
        digit_code 2fa mfa token (?:(?:tele)?phone_)?banking_(?:number|code) (?:text|sms)_(?:says|said|reads)
        (?:digits|numbers?|code)_(?:on|off|from|at)_the_(?:back|reverse|rear){_OF_THE_CARD}
        (?:code|codigo)(?=(?:_[a-z']+){{0,4}}_(?:sent|texted|received|recu|envoye|llego|enviamos|recibio)\b)
        back_of_(?:the|your|my)_card cryptogramme nip
        code_(?:secret|confidentiel|pin|de_(?:securite|verification|(?:la_|ma_|votre_)?carte)|d'acces)
        chiffres_(?:au_dos|derriere) codigo_(?:secreto|de_(?:seguridad|verificacion|acceso)) numero_secreto
        (?:digitos|numeros)_(?:del_reverso|de_atras|al_reverso|del_dorso|al_dorso)""",
        "รหัส(?:พิน|ลับ|บัตร|เอทีเอ็ม|ความปลอดภัย|ยืนยัน|โอทีพี) หลังบัตร ซีวีวี พิน(?![ิาท]) โอทีพี",
    ),
    (
        Kind.BANK,
        False,
        r"""iban ach routing rt[gn] aba sort_code bsb transit_number bank_(?:account|acct|details)
        (?:checking|chequing|savings?|current)_(?:account|acct|ac)
        rib compte_(?:bancaire|courant|(?:d')?epargne|cheques?) coordonnees_bancaires
        clabe cbu clave_interbancaria cuenta_(?:bancaria|corriente|de_(?:ahorros?|cheques|banco))
        datos_bancarios""",
        "บัญชี(?:ธนาคาร|ออมทรัพย์|เงินฝาก) เลข(?:ที่)?บัญชี(?!ลูกค้า) พร้อมเพย์",
    ),
    (
        Kind.CARD,
        False,
        rf"(?:card|cc|visa|mastercard|amex){_NUMBER} long_number {_NUMERO}(?:carte|tarjeta|cb)"
        " (?:sixteen|seize|dieciseis)_(?:digits?|chiffres|digitos)",
        "เลข(?:ที่|หน้า)?บัตร(?!ประ|ปชช|สมาชิก|ของขวัญ|เติมเงิน)",
    ),
    (
        Kind.CARD,
        True,
        "cards? cc visa master_?card amex american_express debit carte cb tarjeta",
        "บัตร(?:เครดิต|เดบิต)?",
    ),
    (
        Kind.BANK,
        True,
        r"(?:(?<=my\s)|(?<=the\s)|(?<=your\s))(?:checking|savings)"
        r" (?:(?<=from\s)|(?<=to\s))(?:checking|savings) sort(?=\s\d) " + BANKS,
        THAI_BANKS,
    ),
    (
        Kind.PIN,
        True,
        rf"""code codigo last_(?:three|3) (?:three|3)_digits trois_chiffres tres_digitos
        security(?=\W*$) (?:on_)?the_back{_OF_THE_CARD} au_(?:dos|verso) (?:al|del|el)_(?:reverso|dorso)""",
        "รหัส เลขด้านหลัง",
    ),
    (Kind.ACCOUNT, False, "accounts? acct? a/c ac compte cuenta", "บัญชี"),
    (
        Kind.REFERENCE,
        False,
        r"""orders? tickets? (?<!lower\s)(?<!upper\s)(?<!in\s)case claim reference ref booking reservation
        confirmation invoice receipt tracking parcel package shipment delivery consignment policy contract
        serial imei application cart basket sku model meter transaction rma
        (?:customer|client|member(?:ship)?|loyalty|rewards|patient|subscriber|purchase|item)_(?:number|no|id)
        commandes? dossier facture suivi colis contrat billet compteur numero_(?:de_)?client pedidos? orden
        expediente folio referencia reserva localizador factura recibo seguimiento guia paquete poliza
        contrato caso reporte incidencia numero_de_(?:cliente|socio|serie)""",
        "คำสั่งซื้อ ออเดอร์ พัสดุ อ้างอิง ใบแจ้งหนี้ ใบเสร็จ การจอง กรมธรรม์ สัญญา สมาชิก",
    ),
    (
        Kind.DETAIL,
        False,
        r"""user_?name (?:tele)?phone mobile cell fax extension
        (?:call|ring|text|reach)_me(?:_back)?(?:_(?:on|at))? zip postcode
        address e_?mail name amount total balance price fee owe paid(?=\s\d) house_number
        charged debited billed limit transfer item flight room reading unit apartment apt store
        expiry expiration expires? exp date birth born how_(?:many|much|long)
        portable adresse courriel identifiant nom montant solde prix naissance combien vol chambre appartement
        telefono movil celular direccion correo usuario nombre importe monto saldo precio fecha caducidad
        vencimiento cuant[oa]s? vuelo habitacion piso apartamento""",
        """เที่ยวบิน ห้อง เบอร์ โทร มือถือ ที่อยู่ ชื่อ ยอด ค้างชำระ จำนวน ราคา วันที่ วันเกิด หมดอายุ กี่
        เท่าไ""",
    ),
]


_LATIN = re.compile(
    rf"(?<![a-z0-9])(?=[a-z2])(?:{'|'.join(f'({_either(latin)})(?![a-z])' for _, _, latin, _ in _PHRASES)})"
)
_THAI = re.compile("|".join(f"({_either(thai)})" for *_, thai in _PHRASES))
HAS_THAI = re.compile("[ก-๛]")

_TROUBLE = re.compile(
    words(
        r"""forg[eo]t(?:ten)? lost reset(?:ting)? chang(?:e|ed|ing) recover retrieve remember update about
        with(?!_\S+_and\b) oublie reinitialis[a-z]+ changer modifier perdu olvid[a-z]+ restablec[a-z]+
        cambi[a-z]+ recuper[a-z]+""",
        "ลืม เปลี่ยน รีเซ็ต ตั้ง",
    )
    + r"(?:\s[a-z']+){0,2}\s?$"
)
_AS_A_TASK = re.compile(r"\s(?:reset|change|recovery|has been|a ete|ha sido)")


def cues_in(text: str) -> list[Cue]:
    """The cues in folded text, in order."""
    matches = list(_LATIN.finditer(text))
    if HAS_THAI.search(text):
        matches = sorted([*matches, *_THAI.finditer(text)], key=re.Match.start)
    cues = []
    for match in matches:
        kind, weak, _, _ = _PHRASES[(match.lastindex or 0) - 1]
        start, end = match.span()
        if kind in (Kind.PASSWORD, Kind.PIN) and not weak:
            weak = bool(_TROUBLE.search(text[max(0, start - 40) : start]) or _AS_A_TASK.match(text, end))
        cues.append(Cue(start, end, kind, weak))
    return cues
