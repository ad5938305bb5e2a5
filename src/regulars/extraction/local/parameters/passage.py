"""A stretch of conversation as arrays of its words and clauses, ready to be compared with any parameter."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.languages import language_of
from regulars.extraction.local.acts import cut
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters import grammar
from regulars.extraction.local.parameters.space import ACTS, Ints, Space, unit
from regulars.extraction.local.parameters.words import Word, letters, numbers_of, words_of
from regulars.extraction.local.reading import Encodings, Sentence
from regulars.schema import Parameter

_LENGTH = 80
_CONTRAST = 0.6  # A clause's tokens have taken on some of the rest of their sentence. This takes it out.


def stretches(sentences: Sequence[Sentence]) -> Iterator[Sequence[Sentence]]:
    """A long conversation in parts of bounded cost, cut where no answer is parted from its question."""
    start = 0
    for at in range(1, len(sentences)):
        is_new_exchange = (sentences[at - 1].role, sentences[at].role) == ("customer", "agent")
        if at - start >= _LENGTH * (1 if is_new_exchange else 2):
            yield sentences[start:at]
            start = at
    if sentences:
        yield sentences[start:]


class Passage:
    """Arrays that begin with `word_` have a row for each word, and the others one for each clause."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        encodings: Encodings,
        space: Space,
        parameters: Sequence[Parameter],
    ) -> None:
        self.sentences: list[Sentence] = []
        self.words: list[Word] = []
        first_tokens, first_words, numbers, classes, tokens, vectors = [], [], [], [], [], []
        in_sentence: list[int] = []
        parts: dict[int, str] = {}
        seen = 0
        for sentence in sentences:
            encoded = encodings[sentence.text]
            if not (words := words_of(sentence.text, encoded)):
                continue
            cuts = [start for start, _ in cut(sentence.text, encoded)[1:]]
            firsts = sorted({0, *(sum(word.end <= start for word in words[:-1]) for start in cuts)})
            first_words += [len(self.words) + first for first in firsts]
            if len(firsts) > 1 and sentence.role == "customer":
                starts = [words[first].start for first in firsts]
                for clause, (start, end) in enumerate(pairwise([*starts, None]), len(in_sentence)):
                    parts[clause] = sentence.text[start:end].rstrip(" ,;")
            in_sentence += [len(self.sentences)] * len(firsts)
            first_tokens += [seen + word.token for word in words]
            numbers += numbers_of(sentence.text, words)
            classes += grammar.classes_of(sentence.text, words)
            seen += len(encoded.tokens)
            tokens.append(encoded.tokens)
            vectors.append(encoded.vector)
            self.words += words
            self.sentences.append(sentence)
        if not self.words:
            return

        self.first_word: Ints = np.array(first_words)
        self.sentence: Ints = np.array(in_sentence)
        self.length: Ints = np.diff(self.first_word, append=len(self.words))
        self.word_clause: Ints = np.repeat(np.arange(len(first_words)), self.length)
        self.word_sentence: Ints = self.sentence[self.word_clause]
        self.word_number = np.array(numbers)
        self.word_classes = grammar.unpacked(classes)
        self.language = language_of(sentence.text for sentence in self.sentences)
        self.word_letters = np.array([letters(word.spelling) for word in self.words])
        hashes = np.array([crc32(word.spelling.encode()) for word in self.words], np.uint32)
        place = np.searchsorted(space.frequent, hashes) % len(space.frequent)
        self.word_id: Ints = np.where(space.frequent[place] == hashes, place + 1, 0)

        rows, whole = np.concatenate(tokens, dtype=np.float32), np.array(vectors)
        context = unit(_sums(rows, np.array(first_tokens)))
        self._context, self._space = context, space
        self.word_vector = unit(
            context @ space.from_context + (whole @ space.from_sentence)[self.word_sentence]
        )
        self.is_whole = np.bincount(self.sentence)[self.sentence] == 1
        own, around = unit(_sums(context, self.first_word)), whole[self.sentence]
        own = np.where(self.is_whole[:, None], around, unit(own + _CONTRAST * (own - around)))
        # Flags and lists of requests turn on what one clause says, so they are worth encoding it alone.
        if any(parameter.type == "boolean" or parameter.mode == "append" for parameter in parameters):
            own[list(parts)] = encodings.vectors(parts.values())
        self.vector = own
        self.meaning, self.sentence_meaning = space.meanings(own), space.meanings(whole)[self.sentence]
        self.entries = space.entries(self.meaning)
        self._follow_turns()

    def _follow_turns(self) -> None:
        sentences = [self.sentences[index] for index in self.sentence.tolist()]
        self.is_agent = np.array([sentence.role == "agent" for sentence in sentences])
        self.is_question = np.array([sentence.text.endswith("?") for sentence in sentences])
        self.message: Ints = np.array([sentence.message for sentence in sentences])
        opens = np.diff(self.is_agent, prepend=~self.is_agent[0])
        self.first_of_turn, self.turn = np.flatnonzero(opens), np.cumsum(opens) - 1
        count = len(sentences)
        # What the other side last asked, or else last said; and how it answers. -1 is nothing.
        cue = np.maximum.reduceat(np.arange(count) + count * self.is_question, self.first_of_turn) % count
        self.prompt: Ints = np.append(-1, cue)[self.turn]
        self.reply: Ints = np.append(self.first_of_turn, -1)[self.turn + 1]

    def senses(self, word: Ints) -> Floats:
        """What these words mean where they stand."""
        return self._space.meanings(self._context[word])

    def assent(self, word: Ints) -> Floats:
        """How surely the customer stands by each word: they said it, or they answered it with a yes."""
        yes = at(self.entries[:, ACTS.index("yes")], self.reply)
        return np.where(self.is_agent, yes, 1)[self.word_clause[word]]

    def by_clause(self, of_words: Floats) -> Floats:
        return np.maximum.reduceat(of_words, self.first_word)

    def in_turn(self, of_clauses: Floats, offset: int) -> Floats:
        """For each clause, the greatest value in the turn before (-1) or after (1) its own."""
        return at(np.maximum.reduceat(of_clauses, self.first_of_turn), self.turn + offset)


def at(rows: NDArray[Any], index: Ints) -> NDArray[Any]:
    """`rows[index]`, with zeros for the places just before the first and just after the last."""
    return np.concatenate([rows, np.zeros_like(rows[:1])])[index]


def _sums(rows: Floats, starts: Ints) -> Floats:
    """As `np.add.reduceat`, which is slow on wide rows."""
    sums = rows[starts]
    lengths = np.diff(starts, append=len(rows))
    for step in range(1, int(lengths.max())):
        longer = np.flatnonzero(lengths > step)
        sums[longer] += rows[starts[longer] + step]
    return sums
