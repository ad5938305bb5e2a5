"""How French names a day."""

from regulars.extraction.languages.language import DateWords, whole_words

DATES = DateWords(
    weekdays=whole_words("lundi mardi mercredi jeudi vendredi samedi dimanche"),
    months=whole_words(
        "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre"
    ),
    days_ahead=(
        r"aujourd.?hui|ce (?:matin|soir)|cet apres.midi|dans la journee",
        r"\bdemain",
        r"apres.demain",
    ),
    this=r"\bcette\b",
    next=r"\bprochaine?\b",
    next_month="mois prochain",
    hour=r"\d+ ?h(?:eures?)?(?: ?\d\d)?\b",
    one=r"\bune?",
    hours=r"h(?:eures?)?\b",
    days=r"jours?\b",
    working_days=r"jours? ouvres?",
    weeks=r"semaines?\b",
)
