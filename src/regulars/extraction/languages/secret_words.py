"""The words that redaction needs from each language."""

from msgspec import Struct


class SecretWords(Struct, frozen=True, kw_only=True):
    """Each field is a list of phrases in the form that `text.words` takes, in lower case with no accents.

    A number goes unless something explains it, so a gap in the lists of secrets seldom leaks one,
    and a gap in `references` loses a reference.
    """

    spaced: bool = True
    """Whether the script puts spaces between words."""

    # What a value is called.
    pins: str
    """Also security, one-time and door codes."""
    passwords: str
    """Also security answers, API keys and whatever else need not be a number."""
    cards: str
    bank_accounts: str
    national_ids: str
    births: str
    hints: str
    """What may have a secret, but is more often only talked about: `card`, `code`."""
    accounts: str
    members: str
    """A reference at a gym or a shop, but a health id at an insurer or a clinic."""
    references: str
    details: str
    """What else has a harmless number: a phone, an address, an amount, a product, an error."""
    numbers: str
    """The plain word, which names a reference unless it is a person's own or the talk is of a secret."""
    possessives: str
    names: str
    """What an agent asks for that has no number."""
    trouble: str
    """Before a secret's name, shows that it is only talked about: `forgot`."""
    tasks: str
    """After a secret's name, shows the same: `reset link`."""

    # Whether an account is a bank account.
    banks: str
    payments: str
    """Talk of moving money, after which an account is a bank account in any trade."""
    not_banks: str

    health: str
    """Talk of health insurance, which makes a member's number a health id."""
    locks: str
    """What a code opens, or how one is keyed in. Near these, even a short or round number goes."""
    checks: str
    """An agent's words that begin a check of who this is."""
    personal: str
    """What a security question asks about, though outside a check it may be small talk."""

    # What stands around a value.
    fillers: str
    """All that a bare answer may hold beside its value."""
    copulas: str
    links: str
    """What may come between a name and its value: `number`, `ending in`."""
    owners: str
    """`for`, in `the PIN for my account`."""
    places: str
    """`at`, in `the key box at the flat`."""
    questions: str
    retries: str
    """An agent's words that ask for the same thing again, or for the rest of it."""
    units: str
    before_amounts: str
    before_times: str
    months: str
    ordinals: str

    # Telling a password from talk about one. These apply only to a password given in this language.
    demands: str
    """An agent's words that ask for it to be said."""
    lead_ins: str
    """Words that point at it: `it's`, `try`."""
    grammar: str
    states: str
    """What is said of a password: `wrong`, `expired`."""
    refusals: str
    conjunctions: str
