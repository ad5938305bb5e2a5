"""French."""

from regulars.extraction.languages.fr.comparing import KEYWORDS, NAMES
from regulars.extraction.languages.fr.dates import DATES
from regulars.extraction.languages.fr.numbers import NUMBERS
from regulars.extraction.languages.fr.secrets import SECRETS
from regulars.extraction.languages.language import Language, SummaryWords

FRENCH = Language(
    code="fr",
    signs=r"\b(?:je|j|le|l|mon|ma|mes|est|vous|pour|et|pas|une|du|des|merci|bonjour|oui|où)\b",
    summary=SummaryWords(open="en attente", settled="réglé", due="prévu le", colon=" : "),
    keywords=KEYWORDS,
    names=NAMES,
    dates=DATES,
    references={
        "order": "commande",
        "booking": "réservation",
        "ticket": "dossier",
        "claim": "sinistre",
        "tracking": "suivi",
        "invoice": "facture",
        "policy": "contrat",
        "account": "compte",
        "reference": "référence",
    },
    numbers=NUMBERS,
    secrets=SECRETS,
)
