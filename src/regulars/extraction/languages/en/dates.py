"""How English names a day."""

from regulars.extraction.languages.language import DateWords, whole_words

DATES = DateWords(
    weekdays=whole_words(
        "mon(?:day)? tue(?:s|sday)? wed(?:s|nesday)? thu(?:rs?|rsday)? fri(?:day)? sat(?:urday)? sun(?:day)?"
    ),
    months=whole_words(
        "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? "
        "oct(?:ober)? nov(?:ember)? dec(?:ember)?"
    ),
    days_ahead=(
        r"today|tonight|this (?:morning|afternoon|evening)|^(?:by |the )*end of (?:the )?day$",
        r"tomorrow|\btmrw?\b",
        r"day after tomorrow",
    ),
    this=r"\bthis\b",
    next=r"\bnext\b",
    next_month="next month",
    hour=r"\d[\d:.]* ?(?:[ap]\.?m\b|o'clock)|\d+:\d\d|\bat \d+\b|(?:between|from) \d+ (?:and|to) \d+\b",
    one=r"\ba|\bnext(?= (?:business |working )?day)",
    hours=r"hours?\b|hrs?\b",
    days=r"(?:calendar )?days?\b",
    working_days=r"(?:business|working|work) ?days?",
    weeks=r"weeks?\b",
)
