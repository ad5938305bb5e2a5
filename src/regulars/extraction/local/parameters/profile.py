"""What a parameter's name, description and values mean, worked out once for a schema."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.languages import language_of
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters import grammar
from regulars.extraction.local.parameters.space import Ints, Space, unit
from regulars.extraction.local.parameters.words import letters, words_of
from regulars.extraction.local.reading import Encodings
from regulars.extraction.text import fold
from regulars.schema import Parameter

_JOINED = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")
_SIDE = re.compile(
    r"(?:\b(?:(true|vrai|verdadero)|false|faux|falso)\b|(จริง)(?=เมื่อ|ถ้า|หาก)|เท็จ)"
    r"\s*(?:when|if|means|si|quand|lorsque|cuando|เมื่อ|ถ้า|หาก)?",
    re.IGNORECASE,
)
_CATCH_ALL = re.compile(r"^(?:others?|misc\w*|autres?|divers|otr[oa]s?)\b|\belse\b|อื่น", re.IGNORECASE)
_BROAD = re.compile(rf"\b(?:or|and|ou|et|o|y|general)\b|[&/]|และ|หรือ|{_CATCH_ALL.pattern}", re.IGNORECASE)
_JUDGEMENT = re.compile(
    r"sentiment|\bmood|\btone\b|emotion|priorit|severity|\brisk|humeur|prioridad|ánimo|อารมณ์", re.IGNORECASE
)
_CODE = re.compile(r"[A-Za-z]{0,2}[\W_]?\d+|[A-Za-z]")
_MOST_WORDS = 40


class Terms:
    """The words of some phrases, each weighted by how much it says."""

    def __init__(self, phrases: Sequence[str], encodings: Encodings, space: Space) -> None:
        groups = [
            [phrase[w.start : w.end].lower() for w in words if w.spelling[:1].isalnum()][:_MOST_WORDS]
            or [phrase]
            for phrase, encoded in zip(phrases, encodings.fetch(phrases), strict=True)
            for words in [words_of(phrase, encoded)]
        ]
        self.words = [word for group in groups for word in group]
        self.first: Ints = np.cumsum([0, *map(len, groups[:-1])])
        self.phrase: Ints = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self.vectors = space.lone_words(encodings.vectors(self.words))
        self.letters = np.array([letters(fold(word).replace("'", "")) for word in self.words])
        plainness = (self.vectors @ space.generic.T).max(axis=1)
        self.weights: Floats = np.clip((1 - plainness) / 0.3, 0.05, 1)

    def contrast(self) -> None:
        """Lighten the words that several phrases share, as they tell none apart."""
        shared = np.maximum.reduceat(self.letters @ self.letters.T > 0.8, self.first, axis=1).sum(axis=1)
        self.weights /= np.maximum(shared, 1) ** 0.7

    def normalise(self) -> None:
        self.weights /= np.maximum.reduceat(self.weights, self.first)[self.phrase]


class Profile:
    def __init__(self, parameter: Parameter, encodings: Encodings, space: Space) -> None:
        self.parameter = parameter
        name = _JOINED.sub(" ", parameter.name).lower().strip() or parameter.name
        self.keywords = Terms([name, parameter.description], encodings, space)
        sides = _sides(parameter.description)
        if parameter.type == "boolean":
            phrases = [
                sides.get(bool(value)) or sides.get(True) or parameter.description
                for value in parameter.values
            ]
            self.terms = Terms([f"{name} {phrase}" for phrase in phrases], encodings, space)
        else:
            phrases = [_JOINED.sub(" ", str(value)).strip() or "-" for value in parameter.values]
            self.terms = Terms(phrases, encodings, space)
            self.terms.weights = np.maximum(self.terms.weights, 0.25)
            self.terms.contrast()
        self.terms.normalise()

        described, named = space.meanings(encodings.vectors([parameter.description, name]))
        self.subject = unit(described + named)
        self.values = space.meanings(encodings.vectors(phrases))
        if parameter.type == "boolean":
            self.values = unit(self.values + 0.5 * named)
        # Put as a customer might put it, a value such as "first" or "business" has one sense.
        self.sayings = encodings.vectors(_saying(parameter, name, phrase) for phrase in phrases)
        self.senses = space.meanings(self.sayings)
        self.language = language_of([parameter.description])
        is_broad = np.array([parameter.type == "string" and bool(_BROAD.search(p)) for p in phrases])
        self.is_catch_all = [bool(_CATCH_ALL.search(str(value))) for value in parameter.values]
        self.vagueness = _vagueness(parameter, name, is_broad)
        likeness = (self.values @ self.values.T - 2 * np.eye(len(phrases), dtype=np.float32)).max(axis=1)

        words = np.bincount(self.terms.phrase) * (parameter.type == "string")
        self.traits = np.array(
            [
                [
                    *(parameter.type == kind for kind in ("string", "number")),
                    *(value is truth for truth in (True, False)),
                    parameter.mode == "append",
                    parameter.type == "boolean" and False in sides,
                    value == 0 and parameter.type == "number",
                    value == 1 and parameter.type == "number",
                    np.log1p(words[index]),
                    np.log1p(words.mean()),
                    is_broad[index],
                    is_broad.mean(),
                    any(self.is_catch_all),
                    parameter.type == "boolean" and _has_denial(phrases[index], encodings),
                    max(likeness[index], 0) * (parameter.type != "number"),
                ]
                for index, value in enumerate(parameter.values)
            ],
            np.float32,
        )
        self.consult(space)

    def consult(self, space: Space) -> None:
        """Find the catalogue's entries that are akin to each value, and those that are nearest of all."""
        self.kinship = space.kinship(self.values).T * (self.parameter.type != "number")
        self.familiarity = self.kinship.max(axis=0)
        self.namesakes = np.exp((self.kinship - self.familiarity) / 0.08) * (self.parameter.type != "number")


def _vagueness(parameter: Parameter, name: str, is_broad: NDArray[np.bool_]) -> str | None:
    """Why the values are headings that a reader sorts conversations under, and not things people say."""
    values = [str(value) for value in parameter.values]
    if parameter.type != "string":
        return None
    if is_broad.mean() >= 0.3:
        return f"values such as {values[is_broad.argmax()]!r} each cover several things"
    if sum(bool(_CODE.fullmatch(value)) for value in values) > len(values) / 2:
        return "its values are codes, which mean nothing by themselves"
    if _JUDGEMENT.search(name):
        return "it calls for a judgement of the conversation, not for something that the customer states"
    return None


def _saying(parameter: Parameter, name: str, phrase: str) -> str:
    if parameter.type == "boolean":
        return f"{name}: {phrase}"
    return f"I need {phrase}, please" if parameter.mode == "append" else f"my {name} is {phrase}"


def _has_denial(phrase: str, encodings: Encodings) -> bool:
    classes = grammar.unpacked(grammar.classes_of(phrase, words_of(phrase, encodings[phrase])))
    return bool(classes[:, grammar.CLASSES.index("denial")].any())


def _sides(description: str) -> dict[bool, str]:
    """What a description says makes a flag true and false, where it spells that out."""
    marks = list(_SIDE.finditer(description))
    ends = [*(mark.start() for mark in marks[1:]), len(description)]
    sides = {
        bool(m[1] or m[2]): description[m.end() : end].strip(" ,;:.")
        for m, end in zip(marks, ends, strict=False)
    }
    return {truth: text for truth, text in sides.items() if len(text) > 12}
