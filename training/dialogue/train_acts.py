"""Train the dialogue-act classifiers, or with --hold-out measure one on domains that it has not seen."""

import argparse
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from regulars.extraction.local.acts import ACTS, COMMITTEE, cut
from regulars.extraction.local.encoder import Encoded
from regulars.extraction.local.network import Tokens
from regulars.extraction.local.reading import Encodings, split
from training.corpora import CachedEncoder
from training.dialogue.act_examples import ACTS_OF, Turn, examples
from training.dialogue.model import Classifier, fit, ship


class Example(NamedTuple):
    texts: list[str]
    encodings: list[Encoded]
    lengths: list[int]
    """The tokens in each clause."""
    absent: np.ndarray
    """For each clause, the acts that it is known not to do."""
    present: list[tuple[int, list[int]]]
    """An act, and the clauses of which one does it."""


def prepare(turns: Sequence[Turn]) -> list[Example]:
    texts = ["".join(part.text for part in turn.parts) for turn in turns]
    encodings = Encodings(CachedEncoder())
    encodings.fetch(text[start:end] for text in texts for start, end in split(text))
    prepared = (_example(turn, text, encodings) for turn, text in zip(turns, texts, strict=True))
    return [example for example in prepared if example.lengths]


def _example(turn: Turn, text: str, encodings: Encodings) -> Example:
    sentences, spans, lengths = [], [], []
    for first, last in split(text):
        sentences.append(sentence := text[first:last])
        ends = last - first, len(encodings[sentence].offsets)
        for (start, token), (end, stop) in pairwise([*cut(sentence, encodings[sentence]), ends]):
            spans.append((first + start, first + end))
            lengths.append(stop - token)
    absent = np.tile([act in ACTS_OF[turn.role] for act in ACTS], (len(spans), 1))
    present, start = [], 0
    for part in turn.parts:
        end = start + len(part.text)
        inside = [
            i for i, (a, b) in enumerate(spans) if min(b, end) - max(a, start) > min(2, end - start - 1)
        ]
        for act in part.acts | part.unknown:
            absent[inside, ACTS.index(act)] = False
        present += [(ACTS.index(act), inside) for act in sorted(part.acts) if inside]
        start = end
    return Example(sentences, encodings.fetch(sentences), lengths, absent, present)


def scores(model: Classifier, batch: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Every clause's scores, which should be low, and the best score and act of each labelled part."""
    tokens = Tokens.of([t for e in batch for t in e.texts], [x for e in batch for x in e.encodings])
    logits = model(tokens, torch.tensor([length for example in batch for length in example.lengths]))
    rows, acts, first = [], [], 0
    for example in batch:
        for act, inside in example.present:
            rows.append([first + i for i in (inside * 6)[:6]])
            acts.append(act)
        first += len(example.lengths)
    columns = torch.tensor(acts, dtype=torch.long)
    best = logits[torch.tensor(rows, dtype=torch.long).reshape(-1, 6), columns[:, None]].amax(dim=1)
    return logits, torch.from_numpy(np.vstack([example.absent for example in batch])), best, columns


def loss(model: Classifier, batch: Sequence[Example]) -> Tensor:
    logits, absent, best, _ = scores(model, batch)
    return (softplus(logits[absent]).sum() + 1.5 * softplus(-best).sum()) / len(batch)


def report(model: Classifier, held_out: Sequence[Example]) -> None:
    with torch.no_grad():
        logits, absent, best, acts = scores(model, held_out)
    for column, act in enumerate(ACTS):
        if wanted := int((acts == column).sum()):
            right = int((best[acts == column] > 0).sum())
            wrong = int((absent & (logits > 0))[:, column].sum())
            precision = right / max(right + wrong, 1)
            print(f"{act:12}precision {precision:.2f}  recall {right / wanted:.2f}  of {wanted}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of the corpora's .jsonl.gz files")
    parser.add_argument(
        "--hold-out", nargs="+", default=[], metavar="DOMAIN", help="measure, and ship nothing"
    )
    parser.add_argument("--epochs", type=int, default=7)
    args = parser.parse_args()
    turns = examples(args.corpora)
    print(f"{len(turns):,} turns", flush=True)
    seen = prepare([turn for turn in turns if turn.domain not in args.hold_out])
    for seed, name in enumerate(COMMITTEE[:1] if args.hold_out else COMMITTEE):
        torch.manual_seed(seed)
        model = Classifier(len(ACTS))
        fit(model, seen, partial(loss, model), args.epochs)
        if args.hold_out:
            report(model, prepare([turn for turn in dict.fromkeys(turns) if turn.domain in args.hold_out]))
        else:
            ship(model, name)


if __name__ == "__main__":
    main()
