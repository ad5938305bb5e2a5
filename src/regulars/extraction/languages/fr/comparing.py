"""French words for comparing two requests, or two names."""

from regulars.extraction.languages.language import KeywordRules, NameWords, any_word

KEYWORDS = KeywordRules(
    filler=any_word(
        """le la les l un une des du de d mon ma mes notre nos votre vos son sa ses ce cet cette ces
        je j me m vous il est sont a ai au aux pour et veux voudrais souhaite commande numero dossier"""
    ),
    ending=r"(?<=\w{3})(?:er|ees?|es|e|s|x)$",
)

NAMES = NameWords(
    titles=any_word("m mme mlle monsieur madame mademoiselle docteur"),
    mens_titles=any_word("m monsieur"),
    womens_titles=any_word("mme mlle madame mademoiselle"),
    explains_name=(
        r"\b(?:chang\w+ (?:de |mon )(?:pre)?nom|nouveau (?:pre)?nom|nom (?:de jeune fille|d'usage|d'epouse)"
        r"|surnom|appelez-moi(?! (?:au|demain|plus))|on m'appelle)\b"
    ),
)
