"""Numbers in Spanish."""

from regulars.extraction.languages.number_words import NumberWords, counted

NUMBERS = NumberWords(
    values=(
        counted("cero uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce", 0)
        | counted("quince dieciseis diecisiete dieciocho diecinueve veinte veintiuno", 15)
        | counted("veintidos veintitres veinticuatro veinticinco", 22)
        | counted("veintiseis veintisiete veintiocho veintinueve", 26)
        | counted("treinta cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento", 30, 10)
        | counted("doscientos trescientos cuatrocientos quinientos seiscientos setecientos", 200, 100)
        | counted("ochocientos novecientos mil", 800, 100)
    ),
    repeats={"doble": 2, "triple": 3},
    pauses=r"e+[hm]+|y|luego|este|guion",
)
