"""A stretch of conversation as arrays of its words, phrases and sentences, to compare with any parameter."""

from collections.abc import Iterator, Sequence

import numpy as np

from regulars.extraction.languages import language_of
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.local.parameters.space import Ints, Space, mapped, unit
from regulars.extraction.local.parameters.words import Word, letters, numbers_of, word_id, words_of
from regulars.extraction.local.reading import Encodings, Sentence

_LENGTH = 40
_PHRASE, _STEP = 7, 3


def passages(sentences: Sequence[Sentence], encodings: Encodings, space: Space) -> Iterator["Passage"]:
    """A conversation in parts of bounded cost, cut where no answer is parted from its question."""
    part: list[tuple[Sentence, list[Word]]] = []
    spoken = [sentence for sentence in sentences if sentence.role in ("customer", "agent")]
    for sentence, encoded in zip(spoken, encodings.fetch(s.text for s in spoken), strict=True):
        is_new_exchange = bool(part) and (part[-1][0].role, sentence.role) == ("customer", "agent")
        if len(part) >= _LENGTH * (1 if is_new_exchange else 2):
            yield Passage(part, encodings, space)
            part = []
        if words := words_of(sentence.text, encoded):
            part.append((sentence, words))
    if part:
        yield Passage(part, encodings, space)


class Passage:
    """An array has a row for each sentence, unless its name begins with `word_` or `phrase_`.

    Phrases are overlapping runs of words. They show a statement that the rest of a long sentence drowns.
    """

    def __init__(
        self, part: Sequence[tuple[Sentence, list[Word]]], encodings: Encodings, space: Space
    ) -> None:
        self.sentences = [sentence for sentence, _ in part]
        self.language = language_of(sentence.text for sentence in self.sentences)
        self.words = [word for _, words in part for word in words]
        self.length: Ints = np.array([len(words) for _, words in part])
        self.first_word: Ints = np.cumsum(self.length) - self.length
        self.word_sentence: Ints = np.repeat(np.arange(len(part)), self.length)
        self.word_id: Ints = np.array([word_id(word.spelling) for word in self.words])
        self.word_letters = np.array([letters(word.spelling) for word in self.words])
        self.word_number = np.array([n for sentence, words in part for n in numbers_of(sentence.text, words)])
        self.word_salience = space.salience[self.word_id]

        self.vector = encodings.vectors(sentence.text for sentence in self.sentences)
        self.meaning = space.meanings(self.vector)
        self.entries, self.familiarity = space.look_up(self.meaning)

        phrases: list[Floats] = []
        tokens, phrase_sentence, word_phrase = [], [], []
        for index, (sentence, words) in enumerate(part):
            tokens.append(word_tokens(words, encodings[sentence.text]))
            spans = phrase_spans(len(words)) if sentence.role == "customer" else [slice(None)]
            nearest = np.clip((np.arange(len(words)) - (_PHRASE - _STEP) // 2) // _STEP, 0, len(spans) - 1)
            word_phrase.append(len(phrases) + nearest)
            phrases += [tokens[-1][span].sum(axis=0) for span in spans]
            phrase_sentence += [index] * len(spans)
        self.word_phrase: Ints = np.concatenate(word_phrase)
        words_in_context = in_context(np.concatenate(tokens), self.vector[self.word_sentence])
        self.word_vector = unit(mapped(words_in_context, space.word_in_context))
        phrases_in_context = in_context(np.array(phrases), self.vector[phrase_sentence])
        self.phrase_meaning = unit(mapped(phrases_in_context, space.phrase_in_context))
        self.phrase_entries, _ = space.look_up(self.phrase_meaning)

    def greatest(self, of_words: Floats) -> Floats:
        """The greatest row in each sentence."""
        return np.maximum.reduceat(of_words, self.first_word)

    def mean(self, of_words: Floats) -> Floats:
        """The mean row of each sentence, in which common words count for little."""
        weights = self.word_salience[:, None]
        total, weight = (np.add.reduceat(rows, self.first_word) for rows in (of_words * weights, weights))
        mean: Floats = total / weight
        return mean


def phrase_spans(words: int) -> list[slice]:
    return [slice(start, start + _PHRASE) for start in range(0, max(words - _PHRASE + _STEP, 1), _STEP)]


def word_tokens(words: Sequence[Word], encoded: Encoded) -> Floats:
    """The sum of each word's token vectors."""
    owner = np.searchsorted([word.token for word in words], np.arange(len(encoded.tokens)), side="right") - 1
    sums: Floats = (owner == np.arange(len(words))[:, None]) @ encoded.tokens.astype(np.float32)
    return sums


def in_context(tokens: Floats, sentences: Floats) -> Floats:
    return np.hstack([unit(tokens), sentences])
