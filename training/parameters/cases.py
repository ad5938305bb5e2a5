"""Turns the examples of every source into the network's inputs and targets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np

from regulars.extraction.contract import Task
from regulars.extraction.local.parameters.features import Features, features
from regulars.extraction.local.parameters.passage import Passage, passages
from regulars.extraction.local.parameters.profile import Profile, wordings
from regulars.extraction.local.parameters.space import Space
from regulars.extraction.local.reading import Encodes, Encodings, Reading
from regulars.schema import Parameter
from training.parameters import businesses, fit_space, public, written
from training.parameters.entries import Example, Shown, entries
from training.parameters.parts import chatter

_WRITTEN, _ROUNDS, _FOLDS = 42_000, 6, 3
_SUSPECT = 0.3
"""From this likeness to a value, a sentence that nobody checked might really show it."""


class Case(NamedTuple):
    """One parameter in one conversation. The last axis of the arrays is: stated, then taken back."""

    domain: str
    domains: frozenset[str]
    """With those that the conversation also speaks of."""
    parameter: Parameter
    features: Features
    targets: np.ndarray
    """By value."""
    counted: np.ndarray
    """By sentence and value, what the loss covers: all of a wrong value, and a right one's evidence."""


def prepare(
    corpora: Path, checkouts: Mapping[str, Path], encoder: Encodes, unknown: Sequence[str] = ()
) -> tuple[Space, list[Case]]:
    """The space to ship, and the cases. Those of an `unknown` domain never see it in the catalogue."""
    known = [*written.library(), *public.requests(checkouts)]
    examples = [
        *public.examples(corpora),
        *written.examples([*known, *written.composed()], _WRITTEN),
        *businesses.examples(_ROUNDS),
    ]
    said = fit_space.sayings(known)
    said += [
        fit_space.Said((e.domain, e.name), text, corpus=domain)
        for domain, e, text in public.utterances(corpora)
    ]

    encodings = Encodings(encoder)
    readings = [Reading(Task(example.messages)) for example in examples]
    sentences = sorted({sentence.text for reading in readings for sentence in reading.sentences})
    schemas = {p: _is_vague(p) for example in examples for p in example.parameters}
    encodings.fetch([*sentences, *(text for p in schemas for texts in wordings(p)[1:] for text in texts)])
    space = fit_space.fit_maps(said, sentences, schemas, encodings)

    def catalogue(fold: int | None) -> fit_space.Catalogue:
        """Its meanings are learned without one fold of the domains, or they would flatter those."""
        others = [s for s in said if fold not in (_fold(s.entry[0]), _fold(s.corpus or s.entry[0]))]
        return fit_space.Catalogue(fit_space.sharpened(space, others, encodings), said, encodings)

    catalogues = [catalogue(fold) for fold in range(_FOLDS)]
    spaces = [own.space() for own in catalogues]
    profile = lru_cache(5_000)(lambda parameter, fold: Profile(parameter, encodings, spaces[fold]))
    random, cases = Random(0), []
    for example, reading in zip(examples, readings, strict=True):
        # The network must also work where the catalogue lacks a maker's wording, or the whole trade.
        fold, is_unknown = _fold(example.domain), random.random() < 0.35 or example.domain in unknown
        names = {
            t for p in example.parameters for texts in wordings(p)[1:] for t in texts if random.random() < 0.7
        }
        own = catalogues[fold].space(example.sources | names, example.domain * is_unknown)
        passage, *more = passages(reading.sentences, encodings, own)
        if not more:
            found = features(passage, [profile(parameter, fold) for parameter in example.parameters], own)
            cases += _cases(example, passage, found, random)
    return catalogue(None).space(), cases


def _fold(domain: str) -> int:
    return crc32(domain.encode()) % _FOLDS


def _is_vague(parameter: Parameter) -> bool:
    described = [chatter("areas"), *entries("vague"), *entries("topics")]
    return any(parameter.description in e.get("about") for e in described) or businesses.is_heading(parameter)


def _cases(example: Example, passage: Passage, found: Sequence[Features], random: Random) -> Iterator[Case]:
    messages = np.array([sentence.message for sentence in passage.sentences])
    is_customer = np.array([sentence.role == "customer" for sentence in passage.sentences])
    halves: dict[int, np.ndarray] = {}  # The parameters of one passage share some arrays.
    for index, (parameter, own) in enumerate(zip(example.parameters, found, strict=True)):
        if (stated := example.labels.get(parameter.variable)) is None:
            continue
        cleared = example.cleared.get(parameter.variable, {})
        if index and not (stated or cleared) and random.random() < 0.7:
            continue  # Silence about what nobody speaks of is soon learned.
        targets = np.zeros((len(parameter.values), 2), np.float32)
        counted = np.ones((len(messages), *targets.shape), bool)
        is_unchecked = np.isin(messages, list(example.unchecked.get(parameter.variable, ())))
        counted &= ~(is_unchecked[:, None] & (own.sentence_value_signs[..., 0] > _SUSPECT))[..., None]
        sides: list[Shown] = [stated, cleared or {}]
        for side, shown in enumerate(sides):
            for value, where in shown.items():
                place = parameter.values.index(value)
                shows = np.isin(messages, list(where)) if where else is_customer
                targets[place, side] = 1
                # The customer's own words make the better quote.
                counted[:, place, side] = shows & is_customer if (shows & is_customer).any() else shows
        if cleared is None:
            counted[..., 1] = False
        elif stated:  # A new value replaces the old, whether or not that is also taken back.
            counted[..., 1] &= targets[:, 0] > 0
        for array in own:
            if id(array) not in halves:
                halves[id(array)] = array.astype(
                    np.float16 if array.dtype.kind == "f" else np.int32, order="C"
                )
        small = Features(*(halves[id(array)] for array in own))
        yield Case(example.domain, example.also | {example.domain}, parameter, small, targets, counted)
