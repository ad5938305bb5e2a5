"""Train the networks on the frozen encoder, then tune the encoder's top layers together with them."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from regulars.extraction.local.model.network import WEIGHTS_FOLDER
from training.model.encoder import TunableEncoder
from training.model.examples import Example, Examples, journeys
from training.model.export import export
from training.model.losses import losses, texts_of
from training.model.networks import Networks

FROZEN_PASSES, TUNING_PASSES = 1, 7
_BATCH = 8

Encode = Callable[[Sequence[str]], dict[str, Tensor]]


class Trainer:
    def __init__(self, corpora: Path) -> None:
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        self.encoder, self.networks, self._rng = TunableEncoder(), Networks(), random.Random(0)
        offsets = cache(self.encoder.offsets)
        self._examples = Examples(journeys(corpora, held_out=False), offsets)
        self._held_out = Examples(journeys(corpora, held_out=True), offsets).draw(0)

    def fit_frozen(self, passes: int) -> None:
        """Cheap passes, in which the networks learn enough not to harm the encoder once it is tuned."""
        self._fit(range(passes), torch.no_grad()(self.encoder), [(self.networks, 1.5e-3)])

    def tune(self, passes: int) -> None:
        self._fit(range(100, 100 + passes), self.encoder, [(self.networks, 9e-4), (self.encoder, 1e-4)])

    def _fit(self, seeds: range, encode: Encode, rates: list[tuple[torch.nn.Module, float]]) -> None:
        groups = [{"params": list(module.parameters()), "lr": rate, "peak": rate} for module, rate in rates]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.99), fused=True)
        for index, seed in enumerate(seeds):
            started, totals, examples = time.monotonic(), Counter[str](), self._examples.draw(seed)
            self._set_training(True)
            for start in range(0, len(examples), _BATCH):
                done = (index + start / len(examples)) / len(seeds)
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * min(done / 0.04 + 0.02, 1.02 - done)
                self._loss(examples[start : start + _BATCH], encode, totals).backward()
                for group in optimiser.param_groups:
                    torch.nn.utils.clip_grad_norm_(group["params"], 5.0)
                optimiser.step()
                optimiser.zero_grad()
            print(f"pass {index + 1}, {time.monotonic() - started:.0f} s:", _means(totals, len(examples)))
            print("  held out:", self._held_out_losses(encode), flush=True)

    def _loss(self, batch: list[Example], encode: Encode, totals: Counter[str]) -> Tensor:
        encoded = encode([text for example in batch for text in texts_of(example)])
        parts = [
            part for example in batch for part in losses(self.networks, example, encoded, self._rng).items()
        ]
        for name, loss in parts:
            totals[name] += loss.item()
        return sum(loss for _, loss in parts) / _BATCH

    @torch.no_grad()
    def _held_out_losses(self, encode: Encode) -> str:
        self._set_training(False)
        totals = Counter[str]()
        for start in range(0, len(self._held_out), _BATCH):
            self._loss(self._held_out[start : start + _BATCH], encode, totals)
        return _means(totals, len(self._held_out))

    def _set_training(self, training: bool) -> None:
        self.networks.train(training)
        self.encoder.train(training)


def _means(totals: Counter[str], count: int) -> str:
    return ", ".join(f"{name} {total / count:.3f}" for name, total in sorted(totals.items()))


def train(corpora: Path) -> None:
    trainer = Trainer(corpora)
    trainer.fit_frozen(FROZEN_PASSES)
    trainer.tune(TUNING_PASSES)
    export(trainer.encoder, trainer.networks, WEIGHTS_FOLDER)
