"""Trains the weights that find custom parameters. README.md says how to run it."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from msgspec.structs import asdict
from safetensors.numpy import save_file

from regulars.extraction.local.parameters.features import Features
from regulars.extraction.local.parameters.space import WEIGHTS, Space
from regulars.extraction.local.parameters.words import WORD_IDS
from training.corpora import CachedEncoder
from training.parameters.cases import Case, prepare
from training.parameters.network import Reader
from training.parameters.parts import chatter
from training.parameters.public import REPOSITORIES

HELD_OUT = (
    *(
        "sgd Hotels",
        "clinc work",
        "clinc travel",
        "nlupp hotels",
        "business ferry line",
        "business accountant",
    ),
    *("business law firm", "storage units", "parcel lockers", "solar installer", "dental practice"),
    *("boat hire", "payroll bureau"),
)
"""The network never trains on these domains, so they can measure it and set its thresholds."""
_EPOCHS, _BATCH = 10, 48
_LEAST_DOMAINS = 12
"""A word gets weights of its own only if this many domains use it."""


def train(corpora: Path, checkouts: Mapping[str, Path]) -> None:
    """Overwrite the shipped weights. `checkouts` has a folder for each of `public.REPOSITORIES`."""
    space, cases = prepare(corpora, checkouts, CachedEncoder(), HELD_OUT)
    torch.manual_seed(0)
    reader = Reader(cases[0].features)
    fit(reader, [case for case in cases if case.domains.isdisjoint(HELD_OUT)])
    save(space, reader, cases[0])
    report(reader, [case for case in cases if case.domain in HELD_OUT])


def fit(reader: Reader, cases: Sequence[Case], epochs: int = _EPOCHS) -> None:
    random, is_common = Random(0), _common_words(cases)
    batches = [batch for _ in range(epochs) for batch in _batches(cases, random)]
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.1, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 3e-3, total_steps=len(batches), pct_start=0.05, cycle_momentum=False
    )
    losses = []
    for batch in batches:
        inputs = _stacked(batch)
        odds, _ = reader(*inputs._replace(word_ids=inputs.word_ids * is_common[inputs.word_ids]))
        loss = _loss(odds, batch)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reader.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 1_000 == 0:
            print(f"step {len(losses)} of {len(batches)}: loss {np.mean(losses[-1_000:]):.3f}", flush=True)
    reader.eval()


def _common_words(cases: Sequence[Case]) -> torch.Tensor:
    used = defaultdict(lambda: np.zeros(WORD_IDS, bool))
    for case in cases:
        used[case.domain][case.features.word_ids] = True
    return torch.from_numpy(np.sum(list(used.values()), axis=0) >= _LEAST_DOMAINS)


def _batches(cases: Sequence[Case], random: Random) -> list[list[Case]]:
    """Cases of one shape go together, so that only words are padded."""
    by_shape = defaultdict(list)
    for case in sorted(cases, key=lambda case: len(case.features.word_ids) * random.uniform(0.7, 1.3)):
        by_shape[case.counted.shape].append(case)
    batches = [
        own[start : start + _BATCH] for own in by_shape.values() for start in range(0, len(own), _BATCH)
    ]
    return random.sample(batches, len(batches))


def _stacked(batch: Sequence[Case]) -> Features:
    tensors = []
    for name, arrays in zip(
        Features._fields, zip(*(case.features for case in batch), strict=True), strict=True
    ):
        shape = (len(batch), max(map(len, arrays)), *arrays[0].shape[1:])
        padded = np.full(shape, -1 if name == "word_sentences" else 0, arrays[0].dtype)
        for row, array in zip(padded, arrays, strict=True):
            row[: len(array)] = array
        tensors.append(
            torch.from_numpy(padded).to(torch.float32 if padded.dtype.kind == "f" else torch.int64)
        )
    return Features(*tensors)


def _loss(odds: torch.Tensor, batch: Sequence[Case]) -> torch.Tensor:
    """A value's score is a soft maximum over the sentences, so labels need not say which one shows it."""
    counted = torch.from_numpy(np.array([case.counted for case in batch]))
    targets = torch.from_numpy(np.array([case.targets for case in batch]))
    pooled = torch.logsumexp(2 * odds.masked_fill(~counted, -100), dim=1) / 2
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        pooled, targets * 0.99 + 0.0005, reduction="none"
    )
    return (losses * counted.any(dim=1)).sum() / _BATCH


def scores(reader: Reader, cases: Sequence[Case]) -> Iterator[tuple[Case, np.ndarray]]:
    """The best log odds of each value, leaving out sentences of which the labels know nothing."""
    for batch in _batches(cases, Random(0)):
        with torch.no_grad():
            found = reader(*_stacked(batch))[0].numpy()
        for case, odds in zip(batch, found, strict=True):
            yield case, np.where(case.counted | (case.targets > 0), odds, -99).max(axis=0)


def report(reader: Reader, cases: Sequence[Case], thresholds: Sequence[float] = (0, 0.5, 1, 1.5, 2)) -> None:
    counts = defaultdict(lambda: [Counter() for _ in thresholds])
    about_requests = {
        text
        for mode in ("append", "replace")
        for own in chatter(f"{mode} requests").lines["about"][0]
        for text in own
    }
    for case, odds in scores(reader, cases):
        signs = case.features.value_signs[0]
        kind = (
            "vague"
            if signs[3]
            else "requests"
            if case.parameter.description in about_requests
            else case.parameter.type
        )
        is_best = (odds == odds.max(axis=0)) | (case.parameter.mode == "append")
        for index, threshold in enumerate(thresholds):
            found = is_best & (odds >= threshold)
            for side, rows in enumerate([(case.domain, f"all {kind}", "all"), ("all cleared",)]):
                own, wanted = found[:, side], case.targets[:, side] > 0
                for row in rows:
                    counts[row][index].update(right=sum(own & wanted), found=sum(own), wanted=sum(wanted))
    print(f"{'precision/recall at':26}", *(f"{threshold:>10}" for threshold in thresholds), "wanted")
    for row, own in sorted(counts.items()):
        cells = (
            f"{c['right'] / max(c['found'], 1):5.2f}/{c['right'] / max(c['wanted'], 1):.2f}" for c in own
        )
        print(f"{row:26}", *cells, f"{own[0]['wanted']:6}")


def save(space: Space, reader: Reader, like: Case) -> None:
    arrays = {name: np.ascontiguousarray(array, np.float16) for name, array in asdict(space).items()}
    save_file(arrays, str(WEIGHTS / "parameter-space.safetensors"))
    axes = {
        name: dict(
            enumerate((word for word in name.split("_")[:-1] if word in ("word", "sentence", "value")), 1)
        )
        for name in Features._fields
    }
    torch.onnx.export(
        reader,
        tuple(_stacked([like])),
        str(WEIGHTS / "parameter-reader.onnx"),
        input_names=list(Features._fields),
        output_names=["odds", "attention"],
        dynamic_axes=axes,
        dynamo=False,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument(
        "checkouts", type=Path, help="holds a checkout of each repository, under its own name"
    )
    arguments = parser.parse_args()
    folders = {name: arguments.checkouts / name.partition("/")[2] for name in REPOSITORIES}
    train(arguments.corpora, folders)
