"""What the network is told of one parameter in one passage.

Most of it is likeness to the schema, and not the words of any trade, so it carries over to a parameter that
the network was never trained on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.passage import Passage
from regulars.extraction.local.parameters.profile import Profile, Terms
from regulars.extraction.local.parameters.space import Ints, Space, rivals


class Features(NamedTuple):
    """The inputs of `training/parameters/network.py`. A name says what the first axes stand for."""

    word_ids: Ints
    word_sentences: Ints
    word_vectors: Floats
    word_signs: Floats
    word_value_signs: Floats
    sentence_meanings: Floats
    sentence_signs: Floats
    sentence_value_signs: Floats
    value_meanings: Floats
    value_signs: Floats
    definition: Floats


def features(passage: Passage, profiles: Sequence[Profile], space: Space) -> list[Features]:
    """For each parameter. Parameters compete, so that `two bags` counts bags and not passengers."""
    matches = [_Match(passage, profile, space) for profile in profiles]
    # By word or sentence, kind of claim, and parameter.
    word_claims = np.stack([match.word_claims for match in matches], axis=-1)
    claims = np.stack([match.claims for match in matches], axis=-1)
    word_others, others = rivals(word_claims), rivals(claims)
    word_layout, layout = _layout(passage)
    return [
        Features(
            passage.word_id,
            passage.word_sentence,
            passage.word_vector,
            np.hstack([word_layout, word_claims[..., index], word_others[..., index]]),
            match.words.transpose(1, 2, 0),
            passage.meaning,
            np.hstack([layout, claims[..., index], others[..., index]]),
            np.vstack([match.sentences, match.sentences - rivals(match.sentences)]).transpose(1, 2, 0),
            profile.meanings[0],
            np.hstack([profile.traits, *match.familiarity, match.is_foreign]),
            profile.definition,
        )
        for index, (profile, match) in enumerate(zip(profiles, matches, strict=True))
    ]


class _Match:
    """`words` and `sentences` hold several kinds of likeness, each with a column for each value."""

    def __init__(self, passage: Passage, profile: Profile, space: Space) -> None:
        terms, keywords = profile.terms, profile.keywords
        if profile.parameter.type == "number":
            same = (passage.word_number[:, None] == np.array(profile.parameter.values, float)).astype(
                np.float32
            )
            to_terms = np.repeat(np.stack([same, same], axis=1), terms.count, axis=2)
        else:
            to_terms = _likeness(passage, terms)
        to_keywords = _likeness(passage, keywords)
        to_values = terms.greatest(to_terms * terms.weights)
        cues = keywords.greatest(to_keywords * keywords.weights).reshape(len(to_terms), -1)

        entries, self.familiarity = space.look_up(profile.meanings)
        meanings, entries = profile.meanings.swapaxes(1, 2), entries.swapaxes(1, 2)
        phrases = np.vstack([passage.phrase_meaning @ meanings, passage.phrase_entries @ entries])
        phrases = phrases[:, passage.word_phrase]
        self.words: Floats = np.vstack([to_values.swapaxes(0, 1), phrases])

        # Across languages, spelling says nothing.
        self.is_foreign = np.full((len(terms.count), 1), passage.language != profile.language, np.float32)

        met = passage.greatest(to_terms)
        self.sentences: Floats = np.vstack(
            [
                passage.meaning @ meanings,
                passage.entries @ entries,
                passage.vector @ profile.vectors.swapaxes(1, 2),
                passage.greatest(phrases.swapaxes(0, 1)).swapaxes(0, 1),
                terms.mean(met).swapaxes(0, 1),
                # The word of the value that is most missed: `house` alone is no sign of `moving house`.
                [1 - terms.greatest((1 - met.max(axis=1)) * terms.weights)],
                # How much of the sentence the value accounts for.
                [passage.mean(terms.greatest(to_terms[:, 0]))],
            ]
        )
        self.word_claims = np.hstack([cues, to_values.max(axis=2)])
        self.claims = np.column_stack(
            [
                passage.meaning @ profile.subject,
                keywords.mean(passage.greatest(to_keywords)).reshape(len(met), -1),
                self.sentences[:4].max(axis=2).T,
            ]
        )


def _likeness(passage: Passage, terms: Terms) -> Floats:
    """By word, then in meaning and in spelling, then by term."""
    spelled = passage.word_letters @ terms.letters.T
    return np.stack([passage.word_vector @ terms.vectors.T, spelled * (spelled > 0.45)], axis=1)


def _layout(passage: Passage) -> tuple[Floats, Floats]:
    """What each word and each sentence is, whatever the parameter."""
    is_agent = np.array([sentence.role == "agent" for sentence in passage.sentences])
    opens_message = np.diff([sentence.message for sentence in passage.sentences], prepend=-1) > 0
    opens_sentence = np.diff(passage.word_sentence, prepend=-1) > 0
    words = [
        is_agent[passage.word_sentence],
        opens_sentence,
        opens_sentence & opens_message[passage.word_sentence],
        np.isfinite(passage.word_number),
        passage.word_salience,
    ]
    sentences = [is_agent, opens_message, np.log(passage.length) / 3, *passage.familiarity.T]
    return np.array(words, np.float32).T, np.array(sentences, np.float32).T
