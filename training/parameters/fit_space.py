"""Fits the maps and the catalogue of `regulars.extraction.local.parameters.space`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import cross_entropy, dropout, normalize

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.model_files import WIDTH
from regulars.extraction.local.parameters.passage import in_context, phrase_spans, word_tokens
from regulars.extraction.local.parameters.profile import outline, wordings
from regulars.extraction.local.parameters.space import Space, unit, whitening
from regulars.extraction.local.parameters.words import WORD_IDS, word_id, words_of
from regulars.extraction.local.reading import Encodings
from regulars.schema import Parameter
from training.parameters.entries import Entry, entries
from training.parameters.parts import PartWriter, values_of

_WORD_WIDTH, _MEANING_WIDTH = 192, 256
_SENTENCES, _PHRASES = 20_000, 8_000


class Said(NamedTuple):
    """A wording of one entry of the catalogue."""

    entry: tuple[str, str]
    """Its domain and its name."""
    text: str
    is_name: bool = False
    corpus: str = ""
    """The domain that it is from, where that is not the entry's own."""


def sayings(known: Iterable[Entry]) -> list[Said]:
    """How customers say each request and each value of a fact, and how makers name it."""
    said = []

    def add(entry: Entry, value: str, spoken: str, names: Iterable[str]) -> None:
        key = entry.domain, f"{entry.name} {value}".strip()
        texts = [text for language in entry.languages for text in entry.get(spoken, language)]
        said.extend(Said(key, text) for text in texts if " > " not in text)
        said.extend(Said(key, name, is_name=True) for name in names)

    for entry in known:
        if entry.kind == "request":
            add(entry, "", "say", entry.get("names"))
            add(entry, "", "do", [])
        elif entry.under("say") and not entry.get("range"):
            values = values_of(entry)
            named = [wordings(PartWriter(Random(seed)).parameter(entry))[2] for seed in range(6)]
            for key, line in entry.under("say").items():
                own = {
                    names[list(values).index(key)] for names in named if key != "false" or len(set(names)) > 1
                }
                add(entry, key, line, sorted(own))
    for entry in entries("chatter"):
        if entry.name in ("yes", "no", "unsure", "ack", "withdraw", "opening", "closing"):
            add(entry, "", "say", [])
    return list(dict.fromkeys(said))


def fit_maps(
    said: Sequence[Said], sentences: Sequence[str], schemas: dict[Parameter, bool], encodings: Encodings
) -> Space:
    """A space without a catalogue. `schemas` says which parameters are vague."""
    vectors = encodings.vectors(item.text for item in said)
    classes = np.unique([" ".join(item.entry) for item in said], return_inverse=True)[1]
    counts = np.bincount(classes)
    means = np.zeros((len(counts), WIDTH), np.float32)
    np.add.at(means, classes, vectors / counts[classes, None])
    spread = np.cov((vectors - means[classes]).T, aweights=1 / np.sqrt(counts[classes]))
    to_meaning = _centred(means.mean(axis=0), whitening(spread, 3.0)[:, :_MEANING_WIDTH])

    sentences = Random(0).sample(sentences, min(len(sentences), _SENTENCES))
    seen, words, phrases = Counter(), [], []
    for text, encoded in zip(sentences, encodings.fetch(sentences), strict=True):
        if not (own := words_of(text, encoded)):
            continue
        tokens = word_tokens(own, encoded)
        for word, row in zip(own, tokens, strict=True):
            seen[alone := text[word.start : word.end].lower()] += 1
            if seen[alone] <= 12 and not any(map(str.isdigit, alone[1:])):
                words.append((alone, row, encoded.vector))
        if len(phrases) < _PHRASES:
            span = Random(text).choice(phrase_spans(len(own)))
            phrases.append(
                (text[own[span][0].start : own[span][-1].end], tokens[span].sum(axis=0), encoded.vector)
            )
    vocabulary = encodings.vectors(sorted({word for word, *_ in words}))
    to_word = _centred(vocabulary.mean(axis=0), whitening(np.cov(vocabulary.T), 1.0)[:, :_WORD_WIDTH])

    descriptions = sorted({parameter.description for parameter in schemas})
    salience = np.minimum(_salience(sentences, encodings), _salience(descriptions, encodings, 0.004))
    space = Space(to_meaning, to_word, None, None, salience, None, _vagueness(schemas, encodings))
    return replace(
        space,
        word_in_context=_out_of_context(words, space.words(encodings.vectors(row[0] for row in words))),
        phrase_in_context=_out_of_context(
            phrases, space.meanings(encodings.vectors(row[0] for row in phrases))
        ),
    )


def sharpened(space: Space, said: Sequence[Said], encodings: Encodings, steps: int = 600) -> Space:
    """With meanings turned so that a saying is nearer its own name than the other names of its trade."""
    meanings = torch.from_numpy(space.meanings(encodings.vectors(item.text for item in said)))
    places, trades = defaultdict(lambda: ([], [])), defaultdict(list)
    for place, item in enumerate(said):
        places[item.entry][item.is_name].append(place)
    for (domain, _), both in places.items():
        if all(both):
            trades[domain].append(both)
    sizes = [sum(min(len(spoken), 12) for spoken, _ in own) for own in trades.values()]

    torch.manual_seed(0)
    random, same = Random(0), torch.eye(_MEANING_WIDTH)
    change = torch.zeros_like(same, requires_grad=True)
    optimiser = torch.optim.AdamW([change], 5e-4, weight_decay=1)
    for _ in range(steps):
        batch = [
            both
            for domain in dict.fromkeys(random.choices(list(trades), sizes, k=10))
            for both in trades[domain]
        ]
        spoken, named = (
            normalize(dropout(meanings[[random.choice(own) for own in side]], 0.1) @ (same + change))
            for side in zip(*batch, strict=True)
        )
        scores, pairs = 15 * spoken @ named.T, torch.arange(len(batch))
        optimiser.zero_grad()
        (cross_entropy(scores, pairs) + cross_entropy(scores.T, pairs)).backward()
        optimiser.step()
    turn = (same + change).detach().numpy()
    return replace(
        space, to_meaning=space.to_meaning @ turn, phrase_in_context=space.phrase_in_context @ turn
    )


class Catalogue:
    """Each entry lies between what customers say and what makers write."""

    def __init__(self, space: Space, said: Sequence[Said], encodings: Encodings) -> None:
        self._space = space
        rows = {entry: row for row, entry in enumerate(dict.fromkeys(item.entry for item in said))}
        sizes = Counter((item.entry, item.is_name) for item in said)
        self._sums = np.zeros((len(rows), _MEANING_WIDTH), np.float32)
        self._shares, self._rows_of = defaultdict(list), defaultdict(set)
        for item, meaning in zip(said, space.meanings(encodings.vectors(s.text for s in said)), strict=True):
            row, share = rows[item.entry], meaning / (sizes[item.entry, item.is_name] + 1)
            self._sums[row] += share
            self._shares[item.text].append((row, share))
            for domain in filter(None, (item.entry[0], item.corpus)):
                self._rows_of[domain].add(row)
        self._whole = unit(self._sums)

    def space(self, texts: Iterable[str] = (), domain: str = "") -> Space:
        """The space with this catalogue, as if these texts and this domain had never been written."""
        catalogue, changed = self._whole.copy(), {}
        for row, share in (own for text in texts for own in self._shares.get(text, ())):
            changed[row] = changed.get(row, self._sums[row]) - share
        for row, rest in changed.items():
            catalogue[row] = unit(rest) * (rest @ rest > 1e-6)
        catalogue[list(self._rows_of[domain])] = 0
        return replace(self._space, catalogue=catalogue)


def _centred(centre: Floats, basis: Floats) -> Floats:
    return np.vstack([basis, -centre @ basis]).astype(np.float32)


def _out_of_context(rows: Sequence[tuple[str, Floats, Floats]], targets: Floats) -> Floats:
    """A ridge regression from the tokens of a piece of a sentence to what that piece means alone."""
    _, tokens, sentences = zip(*rows, strict=True)
    inputs = np.pad(in_context(np.array(tokens), np.array(sentences)), [(0, 0), (0, 1)], constant_values=1)
    ridge = 0.3 * np.eye(inputs.shape[1], dtype=np.float32)
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)


def _salience(texts: Sequence[str], encodings: Encodings, common: float = 0.002) -> Floats:
    """Smooth inverse frequency (Arora et al. 2017). A word whose share is `common` gets a half."""
    encoded = zip(texts, encodings.fetch(texts), strict=True)
    ids = [word_id(word.spelling) for text, own in encoded for word in words_of(text, own)]
    return (common / (common + np.bincount(ids, minlength=WORD_IDS) / len(ids))).astype(np.float32)


def _vagueness(schemas: dict[Parameter, bool], encodings: Encodings) -> Floats:
    strings = [parameter for parameter in schemas if parameter.type == "string"]
    model = LogisticRegression(C=3, max_iter=200, class_weight="balanced")
    model.fit([outline(parameter, encodings) for parameter in strings], [schemas[p] for p in strings])
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)
