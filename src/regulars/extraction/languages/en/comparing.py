"""English words for comparing two requests, or two names."""

from regulars.extraction.languages.language import KeywordRules, NameWords, any_word

KEYWORDS = KeywordRules(
    filler=any_word(
        """a an the my our your his her their its this that these those i we you it me us s d m ll ve
        is are am was were be been has have had do does did to of for about with at and please
        want wants wanted like would need needs can could get order number ticket"""
    ),
    ending=r"(?<=\w{3})(?:ing|ed|es|e|s)$",
)

NAMES = NameWords(
    titles=any_word("mr mrs ms miss mx dr doctor professor"),
    mens_titles=any_word("mr"),
    womens_titles=any_word("mrs ms miss"),
    explains_name=(
        r"\b(?:(?:chang|updat|correct)\w+ (?:my |the )?(?:\w+ )?(?:sur)?name|name (?:has |was )?changed?"
        r"|(?:new|maiden|married|middle|legal|nick) ?name|go by|goes by|known as|calls me"
        r"|(?:just|can) call me(?! (?:back|on|at|later|tomorrow))|used to be called)\b"
    ),
)
