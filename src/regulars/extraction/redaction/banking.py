"""Whether a plain `account number` is a bank account, which goes, or a customer's reference, which stays."""

import re
from functools import lru_cache

from regulars.extraction.redaction.cues import BANKS, THAI_BANKS, words
from regulars.extraction.text import fold
from regulars.schema import Agent

_BANK = words(
    "bank(?:ing)? credit_union building_society banque banco banca caja_de_ahorros",
    "ธนาคาร สหกรณ์ออมทรัพย์",
)
_NO_MONEY = (
    "account|call|service|number|line|plan|contract|subscription|membership|booking|ticket|data|points|miles"
)
_BANKING = words(
    rf"""{BANKS} chase(?!_(?:up|it|my|an?|the|this)\b) wire deposit[a-z]* overdra(?:ft|wn) atm direct_debit
    standing_order mortgage loan che(?:que|ck)_?book
    (?:stop|cash|bounced?|of|on)_(?:a|the|my|your)_che(?:que|ck)(?!_(?:in|out))
    (?:lost|stole|block|freeze|replace)(?:_[a-z]+)?_(?:debit|credit)_card faire_opposition
    interest_rate withdrawals? which_account pay_me_back (?:auto_?pay|debit|take_it)_from
    transfer(?!_(?:you|me)\b|_(?:my|the|this|our)_(?:{_NO_MONEY}))
    (?:refund|money|pay|send)[^.?!]{{0,30}}_(?:in)?to_(?:my|this|that|another)_account
    (?:pay|paid)[^.?!]{{0,30}}_into where_(?:should|shall|would|do)[^.?!]{{0,30}}_(?:money|refund|payout)
    bancaire virement vire[rz] au_credit_[a-z]+ prelevement quel_compte decouvert_autorise a_decouvert
    chequier livret
    (?:rembours|vers)[^.?!]{{0,30}}_sur_(?:mon|ce)_compte
    bancari[ao] transferencia transferir domicili[ae][a-z]* a_que_cuenta cajero hipoteca prestamo sobregiro
    (?:reembols|devol|devuelv|ingres|abon)[^.?!]{{0,30}}_(?:a|en)_(?:mi|esta|la)_cuenta""",
    f"โอน(?!สาย) เข้าบัญชี สินเชื่อ ถอนเงิน {THAI_BANKS}",
)
# The customers of any business have paid it, and have a bank of their own.
_IN_PASSING = words(
    r"""(?:paid|paye|regle|pague|pagado)(?:_[^\s.?!]+){0,3}?_(?:by|via|par|por|con)(?:_[a-z]+){1,2}
    (?<!at\s)(?<!with\s)(?:my|your|their|ma|votre|mi|su)_(?:bank|banque|banco)(?!_(?:is|name|est|es)\b)
    (?:a|power|food|blood)_bank bank_holidays? (?:security|damage|rental|booking)_deposit deposit_back
    paid_(?:a|the|my)_deposit (?:data|file|airport)_transfer"""
)
_TALK = re.compile(f"{_IN_PASSING}|(?P<banking>{_BANK}|{_BANKING})")
_BUSINESS = re.compile(
    rf"{_IN_PASSING}|bank.(?:account|detail|transfer|card|statement|info)|(?:บัญชี|ผ่าน)ธนาคาร|(?P<banking>{_BANK})"
)


def speaks_of_banking(text: str) -> bool:
    """Whether folded text is the talk of a bank, or of money to be moved to or from an account."""
    return any(match["banking"] for match in _TALK.finditer(text))


def is_a_bank(agent: Agent) -> bool:
    """Whether the agent's name or instructions say that it answers for a bank."""
    return _names_a_bank(agent.name) or _names_a_bank(agent.instructions)


@lru_cache(maxsize=256)
def _names_a_bank(text: str) -> bool:
    return any(match["banking"] for match in _BUSINESS.finditer(fold(text)))
