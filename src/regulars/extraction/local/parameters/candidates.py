"""Places in a passage that might state a value, each described by how it relates to the schema.

The features are likenesses and positions, not the words of any trade, so they carry over to a
parameter that the scorer was never trained on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.match import Match, rivals
from regulars.extraction.local.parameters.passage import Passage, at
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.space import ACTS, Ints

BEFORE, AFTER, ANSWER = 8, 6, 2
GIST = 48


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
    matches = [Match(passage, profile) for profile in profiles]
    places = [match.places() for match in matches]
    if not any(len(word) for word, _ in places):
        return [None] * len(profiles)
    talk = _talk(passage)
    cues = np.stack([match.cues for match in matches], axis=-1)
    subjects = passage.meaning @ np.array([profile.subject for profile in profiles]).T
    # What another parameter accounts for is less likely to be about this one.
    elsewhere = rivals(np.stack([match.claims() for match in matches], axis=-1))
    # Only parameters of one type can claim the same value.
    rivalry = np.array(
        [[p is not q and p.parameter.type == q.parameter.type for q in profiles] for p in profiles]
    )
    found: list[Candidates | None] = []
    for index, (match, (word, value)) in enumerate(zip(matches, places, strict=True)):
        if not len(word):
            found.append(None)
            continue
        own_cues = np.hstack(
            [cues[..., index], (cues * rivalry[index]).max(axis=-1), elsewhere[:, :2, index]]
        )
        subject = np.column_stack(
            [
                subjects[:, index],
                (subjects * rivalry[index]).max(axis=-1),
                rivals(subjects)[:, index],
                elsewhere[passage.first_word, 2:, index],
            ]
        )
        found.append(_describe(match, word, value, own_cues, subject, talk))
    return found


def _describe(
    match: Match, word: Ints, value: Ints, cues: Floats, subject: Floats, talk: Floats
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
    weights /= weights.sum(axis=1, keepdims=True) + 1
    overall = np.concatenate(np.tensordot(weights, fits[:, 2:7:2], 1))
    sense = passage.senses(word) @ profile.senses.T
    best = (fits * ~passage.is_agent[:, None, None]).max(axis=0)
    before = passage.in_turn(np.concatenate([fits[:, :3], others[:, :2]], axis=1), -1)
    features = np.hstack(
        [
            profile.traits[value],
            np.column_stack([profile.familiarity[value], np.full(len(word), profile.familiarity.mean())]),
            np.stack([sense, sense - rivals(sense)], axis=-1)[np.arange(len(word)), value],
            np.full((len(word), 1), passage.language != profile.language),
            talk[clause],
            _grammar(passage, word),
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


def _window(match: Match, word: Ints, value: Ints, cues: Floats) -> tuple[Floats, Ints]:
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
    parts = [np.stack(signs, axis=-1), cues[near], passage.word_classes[near], gist]
    window = np.concatenate(parts, axis=-1, dtype=np.float32)
    return window * is_there[..., None], passage.word_id[near] * is_there


def _grammar(passage: Passage, word: Ints) -> Floats:
    """How near each class of word is, before and after in the sentence, and which the talk around it has."""
    classes, clause = passage.word_classes, passage.word_clause[word]
    offset = np.arange(len(classes)) - word[:, None]
    in_sentence = passage.word_sentence == passage.word_sentence[word, None]
    nearness = np.exp(-np.abs(offset) / 8, dtype=np.float32) * in_sentence
    before, after = (np.minimum((nearness * side) @ classes, 1) for side in (offset < 0, offset > 0))
    by_clause, turn = passage.by_clause(classes), passage.turn[:, None] + 1
    beside = [at(by_clause, clause + step) * (at(turn, clause + step) == turn[clause]) for step in (-1, 1)]
    return np.hstack([before, after, by_clause[clause], *beside, at(by_clause, passage.reply[clause])])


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
