"""Numbers in English."""

from regulars.extraction.languages.number_words import NumberWords, counted

NUMBERS = NumberWords(
    values=(
        counted("zero/oh/nought one two three four five six seven eight nine ten eleven twelve", 0)
        | counted("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
        | counted("twenty thirty forty fifty sixty seventy eighty ninety hundred", 20, 10)
        | {"thousand": 1000}
    ),
    repeats={"double": 2, "triple": 3, "treble": 3},
    pauses=r"u+[hm]+|e+r+m?|a+h+|h?mm+|and|then|dash|hyphen|space",
    misheard={"o": 0, "won": 1, "to": 2, "too": 2, "for": 4, "fore": 4, "ate": 8},
)
