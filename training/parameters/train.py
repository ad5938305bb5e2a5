"""Trains the weights that find custom parameters: python -m training.parameters.train CORPORA."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import asdict
from safetensors.numpy import save_file

from regulars.extraction import local
from regulars.extraction.contract import Task
from regulars.extraction.local.parameters.candidates import GIST, Candidates, candidates
from regulars.extraction.local.parameters.passage import Passage
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.scorer import RELATIONS, logits, relations
from regulars.extraction.local.parameters.space import ACTS, Space
from regulars.extraction.local.parameters.untaught import SURE, best_of_each
from regulars.extraction.local.reading import Encodings, Reading
from regulars.schema import Parameter
from training.corpora import CachedEncoder
from training.parameters import businesses, fit_space, public, written
from training.parameters.entries import FOLDS, Example

WEIGHTS = Path(local.__file__).parent / "weights"
HELD_OUT = (
    *("sgd Homes", "sgd Hotels", "sgd Services", "multidogo software", "written requests office"),
    *("written requests insurance", "written requests clinic", "written choices devices"),
    *("written choices trips", "written counts family", "written flags incident"),
    *("business water company", "business ferry line", "business theatre", "business hair salon"),
    *("business accountant", "business courier", "business law firm", "business motoring club"),
)
WRITTEN, ROUNDS, MEMBERS = 15_000, 7, 5


class Case(NamedTuple):
    """One parameter in one conversation."""

    domain: str
    domains: frozenset[str]
    """With those that the conversation also speaks of."""
    parameter: Parameter
    wanted: set[int]
    found: Candidates | None
    counted: np.ndarray | None
    """The candidates that the loss covers: all of a wrong value, and a right one's where it is shown."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="score on domains left out, and save nothing")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    space, cases = prepare(arguments.corpora)
    if arguments.hold_out:
        rest = [case for case in cases if case.domains.isdisjoint(HELD_OUT)]
        report([fit(rest, space, seed=0)], [case for case in cases if case.domain in HELD_OUT])
    else:
        save(space, [fit(cases, space, seed) for seed in range(MEMBERS)])


def prepare(folder: Path) -> tuple[Space, list[Case]]:
    examples = [*public.examples(folder), *written.examples(WRITTEN), *businesses.examples(ROUNDS)]
    said = fit_space.sayings(folder)
    encodings = Encodings(CachedEncoder())
    encodings.fetch(s.text for example in examples for s in Reading(Task(example.messages)).sentences)
    maps = fit_space.fit_maps(examples, said, encodings)
    space, _ = fit_space.fit_catalogue(maps, said, encodings)
    folds = [
        fit_space.fit_catalogue(maps, [s for s in said if s.fold != fold], encodings) for fold in range(FOLDS)
    ]
    entries_of = defaultdict(set)
    for item in said:
        for domain in item.domains if item.entry not in ACTS else ():
            entries_of[domain].add(item.entry)

    profile = lru_cache(2_000)(lambda parameter: Profile(parameter, encodings, space))
    random, spaces, cases = Random(0), {}, []
    for example in examples:
        # The scorer must also work where the catalogue knows nothing of the trade.
        is_unknown = random.random() < 0.3 or example.domain in HELD_OUT
        key = example.fold, example.domain * is_unknown
        if key not in spaces:
            spaces[key] = fit_space.without(*folds[key[0]], entries_of[key[1]])
        profiles = [profile(parameter) for parameter in example.parameters]
        for own in profiles:
            own.consult(spaces[key])
        passage = Passage(
            Reading(Task(example.messages)).sentences, encodings, spaces[key], example.parameters
        )
        cases += _cases(example, passage, profiles)
    return space, cases


def _cases(example: Example, passage: Passage, profiles: Sequence[Profile]) -> Iterator[Case]:
    for parameter, found in zip(example.parameters, candidates(passage, profiles), strict=True):
        if parameter.variable not in example.labels:
            continue
        shown = {parameter.values.index(v): where for v, where in example.labels[parameter.variable].items()}
        counted = None
        if found:
            messages = passage.message[passage.word_clause[found.word]].tolist()
            counted = np.array(
                [not shown.get(v) or m in shown[v] for v, m in zip(found.value, messages, strict=True)]
            )
            found = found._replace(
                meanings=found.meanings.astype(np.float16), window=found.window.astype(np.float16)
            )
        yield Case(example.domain, example.also | {example.domain}, parameter, set(shown), found, counted)


def fit(cases: Sequence[Case], space: Space, seed: int, epochs: int = 5) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    random = Random(seed)
    batches = [list(_batches([case for case in cases if case.found], random)) for _ in range(epochs)]
    sample = np.concatenate([case.found.features for case in cases[::5] if case.found])
    centre, spread = sample.mean(axis=0), 2 * sample.std(axis=0) + 0.05
    weights = _initial(batches[0][0][0].found, space)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=sum(map(len, batches)), pct_start=0.1
    )
    for epoch in batches:
        total = 0.0
        for batch in epoch:
            loss = _loss(weights, batch, centre, spread)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"loss {total / len(epoch):.3f}", flush=True)
    fitted = {name: weight.detach().numpy() for name, weight in weights.items()}
    # The features were standardised for training. That is folded into the first layer.
    fitted["own"][: len(centre)] /= spread[:, None]
    fitted["own.bias"] -= centre @ fitted["own"][: len(centre)]
    return fitted


def _batches(cases: list[Case], random: Random) -> Iterator[list[Case]]:
    batch, size = [], 0
    for case in random.sample(cases, len(cases)):
        batch.append(case)
        if (size := size + len(case.counted)) >= 300:
            yield batch
            batch, size = [], 0


def _initial(found: Candidates, space: Space) -> dict[str, torch.Tensor]:
    word, own, message, gists = 48, 128, 16, (12, 8, 8, 8, 4)
    shapes = {
        "words": (found.window.shape[-1], word),
        "triples": (3 * word, word),
        **{f"meaning{part}": (found.meanings.shape[-1], width) for part, width in enumerate(gists)},
        "own": (found.features.shape[-1] + 3 * word + 8 * found.answer_ids.shape[1] + sum(gists), own),
        "gate": (gists[3], 3 * word),
        "deeper": (own, own),
        "belief": (own, 1),
        "message": (own, message),
        "together": (own + RELATIONS * message, 64),
        "verdict": (64, 1),
    }
    weights = {name: torch.randn(shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {f"{name}.bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    weights["frequent"] = 0.1 * torch.randn(len(space.frequent) + 1, word)
    weights["answers"] = 0.1 * torch.randn(len(space.frequent) + 1, 8)
    weights["places"] = 0.1 * torch.randn(found.window.shape[1], word)
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def _loss(
    weights: dict[str, torch.Tensor], batch: Sequence[Case], centre: np.ndarray, spread: np.ndarray
) -> torch.Tensor:
    """A value's score is a soft maximum over its candidates, so labels need not say which one shows it."""
    found = Candidates(
        *(torch.from_numpy(np.concatenate(f)) for f in zip(*(c.found for c in batch), strict=True))
    )
    size = len(found.word)
    related, bags, targets, start = np.zeros((RELATIONS, size, size), np.float32), [], [], 0
    for case in batch:
        end = start + len(case.counted)
        related[:, start:end, start:end] = relations(case.found)
        for value in set(case.found.value[case.counted].tolist()):
            bags.append(np.full(size, -1e4, np.float32))
            bags[-1][start:end][case.counted & (case.found.value == value)] = 0
            targets.append(float(value in case.wanted))
        start = end
    is_gist = torch.arange(found.window.shape[-1]) >= found.window.shape[-1] - GIST
    # Whole inputs are hidden at random, so that no one of them is leaned on.
    found = found._replace(
        features=(found.features - torch.from_numpy(centre)) / torch.from_numpy(spread),
        meanings=found.meanings.float() * (torch.rand(size, found.meanings.shape[1], 1) > 0.5),
        window=found.window.float() * torch.where(is_gist, torch.rand(size, 1, 1) > 0.5, True),
        window_ids=found.window_ids * (torch.rand(found.window_ids.shape) > 0.2),
    )
    scores = logits(
        weights, found, torch.from_numpy(related), torch, lambda x: x * (torch.rand(x.shape) > 0.15) / 0.85
    )
    pooled = torch.logsumexp(2 * scores + torch.from_numpy(np.array(bags)), dim=1) / 2
    return torch.nn.functional.binary_cross_entropy_with_logits(pooled, torch.tensor(targets) * 0.99 + 0.002)


def report(members: Sequence[dict[str, np.ndarray]], cases: Sequence[Case]) -> None:
    counts = defaultdict(Counter)
    for case in cases:
        scored = sorted(best_of_each(case.found, members), key=lambda item: -item[1]) if case.found else []
        chosen = [case.found.value[index] for index, odds in scored if odds >= SURE]
        chosen = chosen[: 1 if case.parameter.mode == "replace" else None]
        right = len(case.wanted.intersection(chosen))
        for row in (case.domain, case.domain.split()[0], "all"):
            counts[row].update(right=right, found=len(chosen), wanted=len(case.wanted))
    print("precision, recall and values wanted")
    for domain, c in sorted(counts.items()):
        precision, recall = (c["right"] / max(c[total], 1) for total in ("found", "wanted"))
        print(f"{domain:30}{precision:6.2f}{recall:6.2f}{c['wanted']:6}")


def save(space: Space, members: Sequence[dict[str, np.ndarray]]) -> None:
    stacked = {name: np.array([member[name] for member in members]) for name in members[0]}
    for name, arrays in (("parameter-space", asdict(space)), ("parameter-scorer", stacked)):
        halved = {
            k: np.ascontiguousarray(a, np.float16 if a.dtype.kind == "f" else None) for k, a in arrays.items()
        }
        save_file(halved, WEIGHTS / f"{name}.safetensors")


if __name__ == "__main__":
    main()
