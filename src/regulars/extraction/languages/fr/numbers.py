"""Numbers in French."""

from regulars.extraction.languages.number_words import NumberWords, counted

NUMBERS = NumberWords(
    values=(
        counted("zero un/une deux trois quatre cinq six sept huit neuf dix onze douze treize", 0)
        | counted("quatorze quinze seize", 14)
        | counted(
            "vingt/vingts trente quarante cinquante soixante septante huitante nonante cent/cents", 20, 10
        )
        | {"mille": 1000}
    ),
    repeats={"double": 2, "triple": 3},
    pauses=r"e+u+h+|et|puis|tiret",
)
