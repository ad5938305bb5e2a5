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

    Latin phrases match whole words. Thai has no spaces, so its phrases match anywhere.
    """
    pattern = rf"(?<![a-z0-9])(?:{_either(latin)})(?![a-z])"
    return f"(?:{pattern}|{_either(thai)})" if thai else pattern


def _either(phrases: str) -> str:
    return "|".join(phrases.split()).replace("_", r"[\s-]") or "(?!)"


_NUMBER = r"(?:_(?:numbers?|num|no|details|digits)|\s?\#)"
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
        """รหัส(?:ไปรษณีย์|ลูกค้า|สินค้า|สมาชิก|ส่วนลด|การจอง|อ้างอิง|พัสดุ|คำสั่งซื้อ)
        บัตร(?:สมาชิก|ของขวัญ|เติมเงิน|โดยสาร) บัญชีลูกค้า""",
    ),
    (
        Kind.NATIONAL_ID,
        False,
        r"""ssn ss\s?\# social_security social(?=_(?:is|number|ends)|\W{0,3}(?:\d|$)) (?<=your\s)social
        (?<=my\s)social national_(?:id|identity|identification|insurance) social_insurance ni_number nino
        sin_number (?:tax|taxpayer|government|citizen|state)_(?:id|identification) itin aadhaa?r passport
        (?:id|identity)_card driver'?s?_licen[cs]e driving_licen[cs]e
        securite_sociale secu nir insee assurance_sociale (?:carte|piece)_(?:nationale_)?d'identite
        carte_vitale passeport numero_(?:fiscal|national) permis_de_conduire
        dni nie nif curp rfc ine rut cuil cuit cedula pasaporte seguridad_social seguro_social nss
        (?:documento|carnet?|tarjeta)_(?:nacional_)?de_identidad numero_de_(?:documento|identificacion)""",
        "บัตรประชาชน ประจำตัวประชาชน บัตรปชช เลขประชาชน หนังสือเดินทาง พาสปอร์ต ผู้เสียภาษี ใบขับขี่",
    ),
    (
        Kind.PASSWORD,
        False,
        r"""pass_?words? passowrd pasword passwd pwd? pass_?phrase
        (?:security|secret|memorable)_(?:answer|word|phrase) maiden_name
        (?<=my\s)pass(?=\sis) login(?=:) login_details credentials
        mots?_de_passe mdp contrasenas? clave(?!_interbancaria) palabra_(?:clave|secreta)""",
        "รหัสผ่าน พาสเวิร์ด พาสเวิด",
    ),
    (
        Kind.PIN,
        False,
        r"""pins? p\.i\.n cvv2? cvc2? ccv csc cv2 otp pass_?code
        (?:security|verification|access|secret|one_time|authentication|2fa|sms|login|unlock)_(?:code|number)
        digit_code (?:digits|numbers?|code)_(?:on|from|at)_the_back(?:_of_(?:the|your|my)_card)?
        back_of_(?:the|your|my)_card cryptogramme nip
        code_(?:secret|confidentiel|pin|de_(?:securite|verification|(?:la_|ma_|votre_)?carte)|d'acces)
        chiffres_(?:au_dos|derriere) codigo_(?:secreto|de_(?:seguridad|verificacion|acceso)) numero_secreto
        (?:digitos|numeros)_(?:del_reverso|de_atras|al_reverso|del_dorso|al_dorso)""",
        "รหัส(?:พิน|ลับ|บัตร|เอทีเอ็ม|ความปลอดภัย|ยืนยัน|โอทีพี) หลังบัตร พิน(?![ิาท]) โอทีพี",
    ),
    (
        Kind.BANK,
        False,
        r"""iban routing rtg aba sort_code bsb transit_number bank_(?:account|acct|details)
        (?:checking|chequing|savings?|current)_(?:account|acct|ac)
        rib compte_(?:bancaire|courant|(?:d')?epargne|cheques?) coordonnees_bancaires
        clabe cbu clave_interbancaria cuenta_(?:bancaria|corriente|de_(?:ahorros?|cheques|banco))
        datos_bancarios""",
        "บัญชี(?:ธนาคาร|ออมทรัพย์|เงินฝาก) เลข(?:ที่)?บัญชี(?!ลูกค้า) พร้อมเพย์",
    ),
    (
        Kind.CARD,
        False,
        rf"(?:card|cc|visa|mastercard|amex){_NUMBER} long_number {_NUMERO}(?:carte|tarjeta|cb)",
        "เลข(?:ที่|หน้า)?บัตร(?!ประ|ปชช|สมาชิก|ของขวัญ|เติมเงิน)",
    ),
    (
        Kind.CARD,
        True,
        "cards? cc visa master_?card amex american_express debit carte cb tarjeta",
        "บัตร(?:เครดิต|เดบิต)?",
    ),
    (Kind.BANK, True, r"(?:(?<=my\s)|(?<=the\s)|(?<=your\s))(?:checking|savings)", ""),
    (Kind.PIN, True, "code codigo last_(?:three|3) (?:three|3)_digits trois_chiffres tres_digitos", "รหัส"),
    (Kind.ACCOUNT, False, "accounts? acct? a/c ac compte cuenta", "บัญชี"),
    (
        Kind.REFERENCE,
        False,
        r"""orders? tickets? (?<!lower\s)(?<!upper\s)(?<!in\s)case claim reference ref booking reservation
        confirmation invoice receipt tracking parcel package shipment consignment policy contract serial imei
        sku model meter transaction rma
        (?:customer|client|member|membership|patient|subscriber|purchase|item)_(?:number|no|id) commandes?
        dossier facture suivi colis contrat billet compteur numero_(?:de_)?client pedidos? orden expediente
        folio referencia reserva localizador factura recibo seguimiento guia paquete poliza contrato caso
        reporte incidencia numero_de_(?:cliente|socio|serie)""",
        "คำสั่งซื้อ ออเดอร์ พัสดุ อ้างอิง ใบแจ้งหนี้ ใบเสร็จ การจอง กรมธรรม์ สัญญา",
    ),
    (
        Kind.DETAIL,
        False,
        r"""user_?name (?:tele)?phone mobile cell fax extension (?:call|ring|text|reach)_me zip postcode
        address e_?mail name amount total balance price fee
        charged debited billed limit transfer item flight room reading
        expiry expiration expires? exp date birth born how_(?:many|much|long)
        portable adresse courriel identifiant nom montant solde prix naissance combien vol chambre
        telefono movil celular direccion correo usuario nombre importe monto saldo precio fecha caducidad
        vencimiento cuant[oa]s? vuelo habitacion""",
        "เที่ยวบิน ห้อง เบอร์ โทร มือถือ ที่อยู่ ชื่อ ยอด จำนวน ราคา วันที่ วันเกิด หมดอายุ กี่ เท่าไ",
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
        with oublie reinitialis[a-z]+ changer modifier perdu olvid[a-z]+ restablec[a-z]+ cambi[a-z]+
        recuper[a-z]+""",
        "ลืม เปลี่ยน รีเซ็ต ตั้ง",
    )
    + r"(?:\s[a-z']+){0,2}\s?$"
)
_AS_A_TASK = re.compile(r"\s(?:reset|change|recovery|has been|a ete|ha sido)")

BANKING = re.compile(
    words(
        r"""bank(?:ing)? wire deposit[a-z]* overdraft atm direct_debit credit_union which_account
        transfer(?!_(?:you|me|the_call|my_(?:call|service|number|line)))
        (?:refund|money|pay|send)[^.?!]{0,30}_(?:in)?to_(?:my|this|that|another)_account
        banque bancaire virement virer prelevement quel_compte
        (?:rembours|vers)[^.?!]{0,30}_sur_(?:mon|ce)_compte
        banco bancari[ao] transferencia transferir domicili[ae][a-z]* a_que_cuenta
        (?:reembols|devol|devuelv|ingres|abon)[^.?!]{0,30}_(?:a|en)_(?:mi|esta)_cuenta
        chase wells_fargo citibank barclays hsbc lloyds natwest bnp societe_generale
        credit_(?:agricole|mutuel)
        santander bbva caixabank banorte""",
        "ธนาคาร โอน(?!สาย) เข้าบัญชี กสิกร ไทยพาณิชย์ กรุงไทย กรุงศรี",
    )
)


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
