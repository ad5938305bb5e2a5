"""Places in a passage that might state a value, each described by how it relates to the schema.

The features are likenesses and positions, not the words of any trade, so they carry over to a
parameter that the scorer was never trained on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.passage import Passage, at
from regulars.extraction.local.parameters.profile import Profile, Terms
from regulars.extraction.local.parameters.space import ACTS, Ints

BEFORE, AFTER, ANSWER = 8, 6, 2
GIST = 48
_MOST = 40


class Candidates(NamedTuple):
    """A row for each candidate. The scorer's input, with `word` and `value` to say what it stands for."""

    word: Ints
    value: Ints
    sentence: Ints
    features: Floats
    meanings: Floats
    """Of the clause, the prompt before it, the reply after it, the description and the value."""
    window: Floats
    """The features of the words around it."""
    window_ids: Ints
    answer_ids: Ints
    """The first words of the customer's turn: its own, or the reply if the candidate is the agent's."""


def candidates(passage: Passage, profiles: Sequence[Profile]) -> list[Candidates | None]:
    """For each parameter. Parameters compete, so that `two bags` counts bags and not passengers."""
    if not passage.words or not profiles:
        return [None] * len(profiles)
    talk = _talk(passage)
    cues = np.stack([_cues(passage, profile.keywords) for profile in profiles], axis=-1)
    subjects = passage.meaning @ np.array([profile.subject for profile in profiles]).T
    # Only parameters of one type can claim the same words.
    rivalry = np.array(
        [[p is not q and p.parameter.type == q.parameter.type for q in profiles] for p in profiles]
    )
    found: list[Candidates | None] = []
    for index, profile in enumerate(profiles):
        match = _Match(passage, profile)
        word, value = match.places()
        if not len(word):
            found.append(None)
            continue
        own_cues = np.hstack([cues[..., index], (cues * rivalry[index]).max(axis=-1)])
        subject = np.column_stack([subjects[:, index], (subjects * rivalry[index]).max(axis=-1)])
        found.append(_describe(match, word, value, own_cues, subject, talk))
    return found


class _Match:
    """How well each word and each clause matches each value of one parameter."""

    def __init__(self, passage: Passage, profile: Profile) -> None:
        self.passage, self.profile = passage, profile
        terms, parameter = profile.terms, profile.parameter
        if parameter.type == "number":
            same = (passage.word_number[:, None] == np.array(parameter.values, float)).astype(np.float32)
            self.words = np.stack([same, same])
            covers = [passage.by_clause(same)] * 2
        else:
            likenesses = _likenesses(passage, terms)
            self.words = np.maximum.reduceat(likenesses * terms.weights, terms.first, axis=2)
            shares = terms.weights / np.add.reduceat(terms.weights, terms.first)[terms.phrase]
            covers = [np.add.reduceat(passage.by_clause(x) * shares, terms.first, axis=1) for x in likenesses]
        self.clauses: Floats = np.stack(
            [
                *covers,
                passage.meaning @ profile.values.T,
                passage.sentence_meaning @ profile.values.T,
                passage.entries @ profile.kinship,
                passage.entries @ profile.namesakes,
            ]
        ).astype(np.float32)

    def places(self) -> tuple[Ints, Ints]:
        """The words and values worth scoring, in the order said."""
        passage, kind = self.passage, self.profile.parameter.type
        strength = self.words.sum(axis=0)
        if kind == "number":
            promise = strength
        else:
            meant, spelled, alike, _, akin, named = self.clauses
            fit = np.max([meant - 0.12, spelled, alike * 1.3, akin, named + 0.1], axis=0)
            if kind == "boolean":
                fit = np.maximum(fit, passage.by_clause(strength) * 0.55).max(axis=1, keepdims=True) + 0 * fit
            fit = np.where((fit >= fit.max(axis=1, keepdims=True) - 0.25) | (spelled > 0.6), fit, 0)
            fit -= np.where(passage.is_agent, 0.45 if kind == "string" else 0.38, 0.25)[:, None]
            fit[:, self.profile.is_catch_all] = 0  # Nothing that is said can show "other".
            # Each clause's best word, and any other that spells the value out.
            ranked = strength - np.arange(len(strength))[:, None] * 1e-6
            is_best = ranked == passage.by_clause(ranked)[passage.word_clause]
            is_spelled = (self.words[1] > 0.9) & (
                self.words[1] > at(self.words[1], np.arange(len(ranked)) - 1)
            )
            promise = fit[passage.word_clause] * (is_best | (is_spelled & (kind == "string")))
        word, value = np.nonzero(promise > 0)
        rank = promise[word, value] - 0.25 * passage.is_agent[passage.word_clause[word]] + word * 1e-6
        kept = np.sort(np.argsort(-rank)[:_MOST])
        return word[kept], value[kept]


def _describe(
    match: _Match, word: Ints, value: Ints, cues: Floats, subject: Floats, talk: Floats
) -> Candidates:
    passage, profile = match.passage, match.profile
    clause = passage.word_clause[word]
    topical = np.hstack([passage.by_clause(cues), subject])
    fits = match.clauses.transpose(1, 0, 2)
    others = rivals(fits)
    # The whole passage, and the customer's opening words, tell what the conversation is about.
    weight = np.minimum(passage.length, 12) * (1 - passage.entries[:, : len(ACTS)].sum(axis=1))
    said = weight * ~passage.is_agent
    weights = np.array(
        [said, said * np.exp(-(np.cumsum(said) - said) / 10), weight * passage.is_agent], np.float32
    )
    overall = np.tensordot(weights / (weights.sum(axis=1, keepdims=True) + 1), fits[:, 2::2], 1).reshape(
        6, -1
    )
    best = (fits * ~passage.is_agent[:, None, None]).max(axis=0)
    before = passage.in_turn(np.concatenate([fits[:, :3], others[:, :2]], axis=1), -1)
    features = np.hstack(
        [
            profile.traits[value],
            np.column_stack([profile.familiarity[value], np.full(len(word), profile.familiarity.mean())]),
            talk[clause],
            fits[clause, :, value],
            (fits - others)[clause, :, value],
            before[clause, :, value],
            passage.in_turn(np.concatenate([fits[:, :2], others[:, :2]], axis=1), 1)[clause, :, value],
            np.vstack([overall, overall - rivals(overall), best - rivals(best)]).T[value],
            best.T[value] - fits[clause, :, value],
            topical[clause],
            at(topical, passage.prompt[clause]),
            passage.in_turn(topical, -1)[clause],
            np.tile(topical.max(axis=0), (len(word), 1)),
        ],
        dtype=np.float32,
    )
    meanings = np.stack(
        [
            passage.meaning[clause],
            at(passage.meaning, passage.prompt[clause]),
            at(passage.meaning, passage.reply[clause]),
            np.tile(profile.subject, (len(word), 1)),
            profile.values[value],
        ],
        axis=1,
    )
    return Candidates(
        word,
        value,
        passage.sentence[clause],
        features,
        meanings,
        *_window(match, word, value, cues),
        _answer(passage, clause),
    )


def _window(match: _Match, word: Ints, value: Ints, cues: Floats) -> tuple[Floats, Ints]:
    passage = match.passage
    wanted = word[:, None] + np.arange(-BEFORE, AFTER + 1)
    near = np.clip(wanted, 0, len(passage.words) - 1)
    message = passage.message[passage.word_clause]
    is_there = (near == wanted) & (message[near] == message[word, None])
    own, rival = match.words[:, near, value[:, None]], rivals(match.words)[:, near, value[:, None]]
    signs = [
        *own,
        *rival,
        np.isfinite(passage.word_number[near]),
        passage.word_clause[near] == passage.word_clause[word, None],
        passage.word_sentence[near] == passage.word_sentence[word, None],
        is_there,
    ]
    # The schema's own words are blanked, so that the scorer learns from what is said around them.
    is_plain = np.max([own[0], rival[0], cues[near, 0]], axis=0) < 0.6
    gist = passage.word_vector[near, :GIST] * is_plain[..., None]
    window = np.concatenate([np.stack(signs, axis=-1), cues[near], gist], axis=-1, dtype=np.float32)
    return window * is_there[..., None], passage.word_id[near] * is_there


def _answer(passage: Passage, clause: Ints) -> Ints:
    own = passage.first_of_turn[passage.turn[clause]]
    first = np.where(passage.is_agent[clause], passage.reply[clause], own)[:, None]
    steps = np.arange(ANSWER)
    words = passage.word_id.take(passage.first_word[first] + steps, mode="clip")
    return np.where((first >= 0) & (steps < passage.length[first]), words, 0)


def _talk(passage: Passage) -> Floats:
    """What each clause is in the conversation, whatever the parameter."""
    index, is_customer = np.arange(len(passage.turn)), ~passage.is_agent
    acts = passage.entries[:, : len(ACTS)]
    later = at(np.maximum.accumulate((acts * is_customer[:, None])[::-1])[::-1], index + 1)
    turn_end = np.append(passage.first_of_turn, len(index))[passage.turn + 1] - 1
    substance = (1 - acts.sum(axis=1)) * is_customer * (passage.length > 3)
    # A withdrawal is most likely of the request just before it.
    withdrawn = acts[:, ACTS.index("withdraw")] * is_customer
    gap = np.cumsum(substance)[None, :] - substance[None, :] - np.cumsum(substance)[:, None]
    soon_withdrawn = (np.triu(np.exp(-np.maximum(gap, 0)), 1) * withdrawn).max(axis=1)
    counts = [
        passage.length,
        at(passage.length, passage.prompt),
        at(passage.length, passage.reply),
        turn_end - index,
        index - passage.first_of_turn[passage.turn],
        passage.message - passage.message[passage.first_of_turn[passage.turn]],
        np.cumsum(substance) - substance,
    ]
    flags = [
        passage.is_agent,
        passage.is_whole,
        passage.is_question,
        at(passage.is_question, passage.prompt),
        at(passage.is_question, passage.reply),
        passage.is_question[turn_end],
        passage.entries.max(axis=1),
        soon_withdrawn,
    ]
    return np.column_stack(
        [
            *flags,
            *np.log1p(np.clip(counts, 0, 20)),
            acts,
            at(acts, passage.reply),
            passage.in_turn(acts, 1),
            later,
        ]
    ).astype(np.float32)


def _likenesses(passage: Passage, terms: Terms) -> Floats:
    """Of each word to each term, in meaning and in spelling."""
    spelled = passage.word_letters @ terms.letters.T
    return np.stack([passage.word_vector @ terms.vectors.T, spelled * (spelled > 0.45)])


def _cues(passage: Passage, keywords: Terms) -> Floats:
    """How much each word points to the parameter's name and its description."""
    best = np.maximum.reduceat(_likenesses(passage, keywords) * keywords.weights, keywords.first, axis=2)
    return np.column_stack([best[0].max(axis=1), best[0, :, 0], best[1].max(axis=1)])


def rivals(scores: Floats) -> Floats:
    """For each value on the last axis, the best score of any other."""
    if scores.shape[-1] == 1:
        return np.zeros_like(scores)
    top = np.sort(scores, axis=-1)[..., -2:]
    return np.where(scores == top[..., 1:], top[..., :1], top[..., 1:])
