"""What a parameter's name, description and values mean, worked out once for a schema."""

import re
from collections.abc import Sequence

import numpy as np

from regulars.extraction.languages import language_of
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.space import Ints, Space, mapped, rivals, unit
from regulars.extraction.local.parameters.words import letters, word_id, words_of
from regulars.extraction.local.reading import Encodings
from regulars.schema import Parameter

_JOINED = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")
_SIDE = re.compile(
    r"(?:\b(?:(true|vrai|verdadero)|false|faux|falso)\b|(จริง)(?=เมื่อ|ถ้า|หาก)|เท็จ)"
    r"\s*(?:when|if|means|si|quand|lorsque|cuando|เมื่อ|ถ้า|หาก)?",
    re.IGNORECASE,
)
_MOST_WORDS = 40


class Terms:
    """The words of some phrases. In each phrase, the word that says most has a weight of 1."""

    def __init__(self, phrases: Sequence[str], encodings: Encodings, space: Space, *, compete: bool) -> None:
        groups = [
            [(phrase[w.start : w.end].lower(), w.spelling) for w in words if w.spelling[:1].isalnum()][
                :_MOST_WORDS
            ]
            or [(phrase, phrase)]
            for phrase, encoded in zip(phrases, encodings.fetch(phrases), strict=True)
            for words in [words_of(phrase, encoded)]
        ]
        words, spellings = zip(*(word for group in groups for word in group), strict=True)
        self.count: Ints = np.array([len(group) for group in groups])
        self.first: Ints = np.cumsum(self.count) - self.count
        self.vectors = space.words(encodings.vectors(words))
        self.letters = np.array([letters(spelling) for spelling in spellings])
        weights = space.salience[[word_id(spelling) for spelling in spellings]]
        if compete:  # A word that several values share tells none apart.
            shared = self.greatest(self.letters @ self.letters.T > 0.8).sum(axis=1, dtype=np.float32)
            weights = weights / np.sqrt(np.maximum(shared, 1))
        self.weights: Floats = weights / np.repeat(self.greatest(weights), self.count)

    def greatest(self, of_terms: np.ndarray) -> Floats:
        """The greatest in each phrase, along the last axis."""
        return np.maximum.reduceat(of_terms, self.first, axis=-1)

    def mean(self, of_terms: Floats) -> Floats:
        """The weighted mean of each phrase, along the last axis."""
        total, weight = (
            np.add.reduceat(x, self.first, axis=-1) for x in (of_terms * self.weights, self.weights)
        )
        mean: Floats = total / weight
        return mean


class Profile:
    """`vectors` and `meanings` hold the values in two wordings: alone, and with the parameter's name."""

    def __init__(self, parameter: Parameter, encodings: Encodings, space: Space) -> None:
        self.parameter, self.language = parameter, language_of([parameter.description])
        name, alone, named = wordings(parameter)
        self.keywords = Terms([name, parameter.description], encodings, space, compete=False)
        is_flag = parameter.type == "boolean"
        self.terms = Terms(named if is_flag else alone, encodings, space, compete=not is_flag)
        self.vectors = np.stack([encodings.vectors(alone), encodings.vectors(named)])
        self.meanings = space.meanings(self.vectors)
        self.definition = encodings.vectors([parameter.description])[0]
        self.subject = unit(space.meanings(encodings.vectors([parameter.description, name])).sum(axis=0))
        self.is_vague = parameter.type == "string" and bool(
            mapped(outline(parameter, encodings), space.to_vagueness) > 0
        )
        """Whether the values are headings, codes or judgements, and not things that people say."""

        is_string, is_number = parameter.type == "string", parameter.type == "number"
        nearest = np.diag(rivals(self.meanings[0] @ self.meanings[0].T))
        self.traits = np.array(
            [
                [
                    *(is_string, is_number, parameter.mode == "append", self.is_vague),
                    *(value is True, value is False, is_flag and len(set(alone)) > 1),
                    *(is_number and value == small for small in range(3)),
                    is_string * np.log(self.terms.count[index]),
                    is_string * nearest[index],
                ]
                for index, value in enumerate(parameter.values)
            ],
            np.float32,
        )


def wordings(parameter: Parameter) -> tuple[str, list[str], list[str]]:
    """The parameter's name in plain words, each value in words, and each value with that name."""
    name = _JOINED.sub(" ", parameter.name).lower().strip() or parameter.name
    if parameter.type == "boolean":
        sides = _sides(parameter.description)
        alone = [sides.get(bool(v)) or sides.get(True) or parameter.description for v in parameter.values]
    else:
        alone = [_JOINED.sub(" ", str(value)).strip() or "-" for value in parameter.values]
    return name, alone, [f"{name}: {value}" for value in alone]


def outline(parameter: Parameter, encodings: Encodings) -> Floats:
    """The name, the description and the mean value, side by side."""
    name, alone, _ = wordings(parameter)
    return np.concatenate(
        [*encodings.vectors([name, parameter.description]), encodings.vectors(alone).mean(axis=0)]
    )


def _sides(description: str) -> dict[bool, str]:
    """What a description says makes a flag true and false, where it spells that out."""
    marks = list(_SIDE.finditer(description))
    ends = [*(mark.start() for mark in marks[1:]), len(description)]
    sides = {
        bool(m[1] or m[2]): description[m.end() : end].strip(" ,;:.")
        for m, end in zip(marks, ends, strict=False)
    }
    return {truth: text for truth, text in sides.items() if len(text) > 12}
