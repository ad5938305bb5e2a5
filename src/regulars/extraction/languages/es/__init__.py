"""Spanish."""

from regulars.extraction.languages.es.comparing import KEYWORDS, NAMES
from regulars.extraction.languages.es.dates import DATES
from regulars.extraction.languages.es.numbers import NUMBERS
from regulars.extraction.languages.es.secrets import SECRETS
from regulars.extraction.languages.language import Language, SummaryWords

SPANISH = Language(
    code="es",
    signs=r"\b(?:mi|mis|el|por|para|quiero|necesito|una|del|los|está|gracias|hola|sí|soy)\b|¿",
    summary=SummaryWords(open="pendiente", settled="resuelto", due="previsto el"),
    keywords=KEYWORDS,
    names=NAMES,
    dates=DATES,
    references={
        "order": "pedido",
        "booking": "reserva",
        "ticket": "caso",
        "claim": "siniestro",
        "tracking": "seguimiento",
        "invoice": "factura",
        "policy": "póliza",
        "account": "cuenta",
        "reference": "referencia",
    },
    numbers=NUMBERS,
    secrets=SECRETS,
)
