"""How far the networks' answers for one conversation are from its labels."""

import random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, nll_loss, pad

from regulars.extraction.contract import MAX_PROMISE, MAX_REQUEST_TEXT
from regulars.extraction.local.model.tokens import WIDEST, Span, Tokens
from regulars.extraction.local.requests import LEAD
from training.model.examples import Example, Target
from training.model.networks import NEVER, Networks

_IGNORED = -100  # as PyTorch's losses have it


def texts_of(example: Example) -> list[str]:
    """All that has to be encoded for it."""
    earlier = [text for own in example.earlier for text in (own.text, own.promise) if text.strip()]
    return [line.text for line in example.tokens.lines] + earlier


def losses(
    networks: Networks, example: Example, encoded: dict[str, Tensor], rng: random.Random
) -> dict[str, Tensor]:
    tokens, tensor = example.tokens, torch.from_numpy
    vectors, line = torch.cat([encoded[own.text] for own in tokens.lines]).float(), tensor(tokens.line)
    states, lines, tags, flags = networks.reader(
        vectors, tensor(tokens.shapes), tensor(tokens.echoes), line, tensor(tokens.kinds)
    )
    per_flag = _errors(flags, example.flags).sum(0)
    found = {
        "tags": (nll_loss(tags, tensor(example.tags), reduction="sum") + per_flag[0]) / 4,
        "flags": per_flag[1] / 8 + per_flag[2] / 40,
    }
    numbers = sorted(example.requests, key=lambda number: min(example.requests[number].restated))
    targets = [example.requests[number] for number in numbers]
    taken = torch.zeros(1, len(tokens))
    if targets:
        # The picker sometimes prefers a restatement, so the follower has to start from those too.
        starts = [rng.choice(own.restated) if rng.random() < 0.25 else own.stated for own in targets]
        stated, fits = _marked(tokens, [[span] for span in starts]), tokens.fits(MAX_PROMISE, ["agent"])
        settled, promise, per_token, per_line, gist = networks.follower(
            vectors, states, lines, line, tensor(stated), tensor(fits)
        )
        wanted = [
            _marked(tokens, [getattr(own, kind) for own in targets])
            for kind in ("restated", "due", "references")
        ]
        per_kind = _errors(per_token, np.stack(wanted, 2)).sum((0, 1))
        so_far = np.array([_settled_by_line(tokens, own) for own in targets], np.float32)
        settles = np.diff(so_far, prepend=0).clip(min=0).astype(np.float32)
        per_step = _errors(per_line, np.stack([settles, so_far], 2))
        final = np.array([own.states[-1][1] if own.states else 0 for own in targets], np.float32)
        found |= {
            "outcome": 2 * _errors(settled, final).sum(),
            "steps": per_step[..., 0].sum() / 3 + per_step[..., 1].mean(1).sum(),
            "restated": per_kind[0] / 16,
            "details": (per_kind[1] + per_kind[2]) / 5,
            "promise": _promise_loss(promise, targets, fits, example.is_cut) / 3,
        }
        focus = torch.maximum(per_token[..., 0].detach().sigmoid(), tensor(stated))
        taken = torch.cat([taken, focus.cummax(0).values])
        if example.earlier:
            found["link"] = 2 * _link_loss(networks, example, encoded, numbers, vectors, focus, gist)
    fits = tokens.fits(MAX_REQUEST_TEXT, ["customer", "agent"])
    return found | _pick_losses(networks.picker(states, lines, line, taken, tensor(fits)), targets, fits)


def _pick_losses(chances: Tensor, targets: list[Target], fits: np.ndarray) -> dict[str, Tensor]:
    """Requests are picked in the order said. Any statement of one will do, and the best counts for more."""
    words = torch.zeros(())
    for step, target in enumerate(targets):
        for spans in ([target.stated], target.restated):
            if places := _places(spans, fits):
                words = words - chances[step, places].logsumexp(0) + chances[step, :-1].logsumexp(0)
    more = chances[:-1, :-1].logsumexp(1).sum()
    return {"words": words / 3, "count": -1.5 * (chances[-1, -1] + more)}


def _promise_loss(chances: Tensor, targets: list[Target], fits: np.ndarray, is_cut: bool) -> Tensor:
    loss = torch.zeros(())
    for own, target in zip(chances, targets, strict=True):
        if target.promise:
            loss = loss - own[_places([target.promise], fits)].sum()
        elif not is_cut:  # A promise that was replaced after the cut has no mark.
            loss = loss - own[-1]
    return loss


def _link_loss(
    networks: Networks,
    example: Example,
    encoded: dict[str, Tensor],
    numbers: list[int],
    vectors: Tensor,
    focus: Tensor,
    gist: Tensor,
) -> Tensor:
    tokens, scores = example.tokens, []
    references = [{tokens.text(span) for span in example.requests[number].references} for number in numbers]
    for earlier in example.earlier:
        texts = earlier.text, earlier.promise if earlier.promise.strip() else earlier.text
        inputs = tokens.compared_with(
            texts, [len(encoded[text]) for text in texts], earlier.reference, references
        )
        theirs = torch.cat([encoded[text] for text in texts]).float()
        scores.append(networks.linker(vectors, focus, gist, theirs, *map(torch.from_numpy, inputs)))
    place = {earlier.number: index for index, earlier in enumerate(example.earlier, 1)}
    # Beside two of the customer's own, "new" may only mean that nobody can tell which, so it teaches nothing.
    new = _IGNORED if len(place.keys() - {0}) > 1 else 0
    wanted = torch.tensor([place.get(number, new) for number in numbers])
    return choice_loss(torch.stack(scores, 1), wanted)


def choice_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """A request is new (choice 0) if no earlier one fits it, and also if two fit it about as well."""
    second_best = pad(scores, (0, 1), value=NEVER).topk(2).values[:, 1:]
    choices = torch.cat([(second_best + LEAD).clamp(min=0), scores], 1)
    return nll_loss(choices.log_softmax(1), wanted, reduction="sum")


def _settled_by_line(tokens: Tokens, target: Target) -> list[float]:
    return [
        next((to for at, to in reversed(target.states) if at <= line.message), 0) for line in tokens.lines
    ]


def _places(spans: list[Span], fits: np.ndarray) -> list[int]:
    widths = [(first, last - first) for first, last in spans]
    return sorted(
        {first * WIDEST + width for first, width in widths if width < WIDEST and fits[first, width]}
    )


def _marked(tokens: Tokens, groups: list[list[Span]]) -> np.ndarray:
    rows = np.zeros((len(groups), len(tokens)), np.float32)
    for row, spans in zip(rows, groups, strict=True):
        for span in spans:
            row[span.tokens] = 1
    return rows


def _errors(scores: Tensor, wanted: np.ndarray) -> Tensor:
    return binary_cross_entropy_with_logits(scores, torch.from_numpy(wanted), reduction="none")
