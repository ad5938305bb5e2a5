"""Fits the maps and the catalogue of `regulars.extraction.local.parameters.space`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.space import ACTS, WORD_WIDTH, Space, unit, whitening
from regulars.extraction.local.parameters.words import words_of
from regulars.extraction.local.reading import Encodings, split
from regulars.schema import Parameter
from training.parameters import public
from training.parameters.entries import Example, entries, fold_of

_GENERIC = """
    the a an of to for in on at by with from and or that this it its is are be has have do does they
    their them we us our my i you what which whether how many much when if as not only now currently
    present today true false boolean flag indicating indicate showing customer customers caller user
    client person says say said states asks asked wants agreed requests conversation number name type
    kind each every any about ignore value le la les de du des un une que qui si el los las del es est en
    à ou et y o pour por para vrai faux verdadero falso cliente ลูกค้า ที่ ของ ว่า การ
"""
_WANTS = ("I want to {}", "Je voudrais {}", "Quiero {}", "อยาก{}")
_FREQUENT_WORDS = 1_000


class Said(NamedTuple):
    entry: str
    text: str
    fold: int
    domains: frozenset[str]


def fit_maps(examples: Sequence[Example], said: Sequence[Said], encodings: Encodings) -> Space:
    """A space whose catalogue is still empty."""
    vectors = encodings.vectors(item.text for item in said)
    classes = np.unique([item.entry for item in said], return_inverse=True)[1]
    means = np.array([vectors[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
    share = 1 / np.sqrt(np.bincount(classes)[classes])
    spread = np.cov((vectors - means[classes]).T, aweights=share)

    texts = sorted({m.text[start:end] for e in examples for m in e.messages for start, end in split(m.text)})
    texts = Random(0).sample(texts, min(len(texts), 20_000))
    seen, contexts, sentences, words = Counter(), [], [], []
    for text, encoded in zip(texts, encodings.fetch(texts), strict=True):
        own = words_of(text, encoded)
        for word, end in zip(own, [*(word.token for word in own[1:]), None], strict=False):
            lone = text[word.start : word.end].lower()
            seen[lone] += 1
            if seen[lone] <= 12 and not any(map(str.isdigit, lone[1:])):
                contexts.append(encoded.tokens[word.token : end].sum(axis=0, dtype=np.float32))
                sentences.append(encoded.vector)
                words.append(lone)
    lone = encodings.vectors(sorted(set(words)))
    word_basis = whitening(np.cov(lone.T), 1.0)[:, :WORD_WIDTH]
    targets = unit((encodings.vectors(words) - lone.mean(axis=0)) @ word_basis)
    inputs = np.hstack([unit(np.array(contexts)), np.array(sentences)])
    solved = np.linalg.solve(
        inputs.T @ inputs + 0.3 * np.eye(inputs.shape[1], dtype=np.float32), inputs.T @ targets
    )
    print(f"words from context: cosine {(unit(inputs @ solved) * targets).sum(axis=1).mean():.2f}")

    space = Space(
        means.mean(axis=0),
        whitening(spread, 3.0),
        lone.mean(axis=0),
        word_basis,
        *np.vsplit(solved, 2),
        generic=None,
        frequent=_frequent(examples, encodings),
        catalogue=None,
        names=np.zeros((1, len(spread)), np.float32),
        first_name=np.zeros(1, np.int32),
    )
    return replace(space, generic=space.lone_words(encodings.vectors(_GENERIC.split())))


def fit_catalogue(space: Space, said: Sequence[Said], encodings: Encodings) -> tuple[Space, list[str]]:
    """The space with a catalogue of what `said` holds, and the entries in its order."""
    order = [*ACTS, *sorted({item.entry for item in said} - set(ACTS))]
    classes = np.array([order.index(item.entry) for item in said])
    model = LogisticRegression(C=60, max_iter=60, tol=1e-3).fit(
        space.meanings(encodings.vectors(item.text for item in said)),
        classes,
        sample_weight=np.sqrt(20 / np.bincount(classes)[classes]),
    )
    names = _names(space, encodings)
    groups = [names.get(entry, np.zeros_like(space.centre)[None]) for entry in order]
    return replace(
        space,
        catalogue=np.vstack([model.coef_.T, model.intercept_]).astype(np.float32),
        names=np.vstack(groups),
        first_name=np.cumsum([0, *map(len, groups[:-1])], dtype=np.int32),
    ), order


def without(space: Space, order: Sequence[str], dropped: Iterable[str]) -> Space:
    """The space as if some entries had never been written, as is the case for a trade it does not know."""
    catalogue, names, ends = space.catalogue.copy(), space.names.copy(), [*space.first_name[1:], None]
    for index in (order.index(entry) for entry in dropped if entry in order):
        catalogue[-1, index] = -50
        names[space.first_name[index] : ends[index]] = 0
    return replace(space, catalogue=catalogue, names=names)


def sayings(folder: Path) -> list[Said]:
    """Every written or real utterance whose entry is known."""
    said = []

    def add(entry: str, domain: str, texts: Iterable[str], frame: str = "{}") -> None:
        said.extend(Said(entry, frame.format(text), fold_of(text), frozenset([domain])) for text in texts)

    for language, wants in enumerate(_WANTS):
        for entry in entries("chatter"):
            for ending in ("{}", "{}ค่ะ" if language == 3 else "{}."):
                add(entry.name, "", entry.get("say", language), ending)
        for entry in entries("requests"):
            add(entry.name, f"written requests {entry.domain}", entry.get("say", language))
            add(entry.name, f"written requests {entry.domain}", entry.get("do", language), wants)
        for file in ("choices", "flags"):
            for entry in entries(file):
                for value, key in entry.under("say").items():
                    add(f"{entry.name}: {value}", f"written {file} {entry.domain}", entry.get(key, language))
    taken = Counter()
    for domain, entry, text, fold in public.utterances(folder):
        name, domains = (
            (entry, {domain}) if entry in ACTS else (entry.name, {domain, f"written requests {entry.domain}"})
        )
        taken[name, domain] += 1
        if taken[name, domain] <= 120:
            said.append(Said(name, text, fold, frozenset(domains)))
    return list(dict.fromkeys(said))


def _names(space: Space, encodings: Encodings) -> dict[str, Floats]:
    texts = {entry.name: entry.get("names") for entry in entries("requests")}
    for entry in entries("choices"):
        texts |= {f"{entry.name}: {line[0][0]}": line[0] for line in entry.lines["value"]}
    names = {entry: space.meanings(encodings.vectors(own)) for entry, own in texts.items()}
    for entry in entries("flags"):
        flags = [
            Profile(Parameter(name, "boolean", about, (True, False), "replace"), encodings, space).values
            for name in entry.get("names")[:3]
            for about in entry.get("about")
        ]
        names[f"{entry.name}: true"] = np.array([true for true, _ in flags])
        if spelled_out := [false for true, false in flags if true @ false < 0.999]:
            names[f"{entry.name}: false"] = np.array(spelled_out)
    return names


def _frequent(examples: Sequence[Example], encodings: Encodings) -> np.ndarray:
    domains, counts = defaultdict(set), Counter()
    for example in examples[::2]:
        texts = [m.text[start:end] for m in example.messages for start, end in split(m.text)]
        for text, encoded in zip(texts, encodings.fetch(texts), strict=True):
            for word in words_of(text, encoded):
                domains[word.spelling].add(example.domain)
                counts[word.spelling] += 1
    spread = sorted(
        (w for w in counts if counts[w] >= 8 and not w.isdigit()), key=lambda w: (-len(domains[w]), w)
    )
    return np.unique(np.array([crc32(word.encode()) for word in spread[:_FREQUENT_WORDS]], np.uint32))
