"""Spanish words for comparing two requests, or two names."""

from regulars.extraction.languages.language import KeywordRules, NameWords, any_word

KEYWORDS = KeywordRules(
    filler=any_word(
        """el la los las un una unos unas del de al a mi mis su sus este esta ese esa yo me se es son
        por para y quiero quisiera necesito favor pedido numero"""
    ),
    ending=r"(?<=\w{3})(?:[aei]r|[aeo]s?)$",
)

NAMES = NameWords(
    titles=any_word("sr sra srta senor senora senorita don dona doctor doctora"),
    mens_titles=any_word("sr senor don"),
    womens_titles=any_word("sra srta senora senorita dona doctora"),
    explains_name=(
        r"\b(?:cambi\w+ (?:de |mi |el )(?:nombre|apellido)|nuevo (?:nombre|apellido)|de (?:soltera|casada)"
        r"|apodo|me dicen|me llaman)\b"
    ),
    nicknames=(
        "jose pepe chepe",
        "josefa pepa",
        "francisco paco pancho curro",
        "ignacio nacho",
        "jesus chuy chucho",
        "guillermo memo",
        "eduardo lalo",
        "enrique quique kike",
        "dolores lola",
        "guadalupe lupe lupita",
        "rosario charo chayo",
        "concepcion concha",
        "isabel chabela",
    ),
)
