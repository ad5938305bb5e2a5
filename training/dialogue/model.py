"""The trainable twin of `regulars.extraction.local.network`, and the loop that fits it."""

import random
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from regulars.extraction.local.model_files import WIDTH
from regulars.extraction.local.network import DILATIONS, PIECES, SHAPES, Tokens

T = TypeVar("T")
_BATCH = 64


class Trunk(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, width)
        self.pieces = nn.Embedding(PIECES, width, sparse=True)
        self.shapes = nn.Embedding(SHAPES, width)
        self.mix = nn.ModuleList(nn.Linear(width, 3 * width) for _ in DILATIONS)
        nn.init.zeros_(self.pieces.weight)  # so that a word never seen adds nothing
        nn.init.normal_(self.shapes.weight, std=0.05)

    def states(self, tokens: Tokens) -> Tensor:
        vectors, pieces, shapes, sentence = map(torch.from_numpy, tokens)
        words = self.pieces(pieces)
        if self.training:
            # Hiding words, singly and by the sentence, makes the encoder's meaning carry other languages.
            kept = (torch.rand(len(words)) > 0.2) & (torch.rand(int(sentence[-1]) + 1) > 0.25)[sentence]
            words = words * kept[:, None]
        states = self.drop(self.project(vectors) + words + self.shapes(shapes))
        for mix, step in zip(self.mix, DILATIONS, strict=True):
            before, own, after = mix(states).chunk(3, dim=1)
            joined = (sentence[step:] == sentence[:-step])[:, None]
            own = own + functional.pad(before[:-step] * joined, (0, 0, step, 0))
            states = states + (own + functional.pad(after[step:] * joined, (0, 0, 0, step))).relu()
        return states

    def drop(self, rows: Tensor) -> Tensor:
        return rows * (torch.rand_like(rows) > 0.15) / 0.85 if self.training else rows


class Tagger(Trunk):
    def __init__(self, tags: int, width: int = 64) -> None:
        super().__init__(width)
        self.tags = nn.Linear(width, tags)

    def forward(self, tokens: Tokens) -> Tensor:
        return self.tags(self.states(tokens))


class Classifier(Trunk):
    def __init__(self, labels: int, width: int = 64, hidden: int = 192) -> None:
        super().__init__(width)
        self.hidden = nn.Linear(WIDTH + width, hidden)
        self.labels = nn.Linear(hidden, labels)

    def forward(self, tokens: Tokens, lengths: Tensor) -> Tensor:
        meaning = torch.segment_reduce(torch.from_numpy(tokens.vectors), "mean", lengths=lengths)
        cues = torch.segment_reduce(self.states(tokens), "max", lengths=lengths)
        return self.labels(self.drop(self.hidden(self.drop(torch.hstack([meaning, cues]))).relu()))


def fit(model: Trunk, examples: Sequence[T], loss_of: Callable[[Sequence[T]], Tensor], epochs: int) -> None:
    dense = [weight for weight in model.parameters() if weight is not model.pieces.weight]
    optimisers = [
        torch.optim.AdamW(dense, weight_decay=0.05, fused=True),
        torch.optim.SparseAdam([model.pieces.weight]),
    ]
    steps = epochs * -(-len(examples) // _BATCH)
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
        for optimiser in optimisers
    ]
    order = list(examples)
    rng = random.Random(torch.initial_seed())
    model.train()
    for epoch in range(epochs):
        rng.shuffle(order)
        total = 0.0
        for start in range(0, len(order), _BATCH):
            loss = loss_of(order[start : start + _BATCH])
            model.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(dense, 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total * _BATCH / len(order):.4f}", flush=True)
    model.eval()


def ship(model: Trunk, name: str) -> None:
    path = files("regulars.extraction.local") / "weights" / f"{name}.safetensors"
    save_file({key: value.half() for key, value in model.state_dict().items()}, str(path))
