"""How Spanish names a day."""

from regulars.extraction.languages.language import DateWords, whole_words

DATES = DateWords(
    weekdays=whole_words("lunes martes miercoles jueves viernes sabado domingo"),
    months=whole_words(
        "enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre"
    ),
    days_ahead=(r"\bhoy\b|esta (?:manana|tarde|noche)", r"(?<!la )(?<!esta )manana", r"pasado manana"),
    this=r"\besta\b",
    next=r"\bproxim[oa]\b|que (?:viene|entra)",
    next_month="mes que (?:viene|entra)|proximo mes",
    hour=r"\blas? \d[\d:]*|\d+:\d\d",
    one=r"\buna?",
    hours=r"h(?:oras?|rs?|s)?\b",
    days=r"dias?\b",
    working_days=r"dias? (?:habil|laborab)",
    weeks=r"semanas?\b",
)
