"""The network that scores candidates. Training runs this same code, with PyTorch in place of NumPy."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.local.parameters.candidates import BEFORE, Candidates

RELATIONS = 6


def relations(found: Candidates) -> NDArray[np.bool_]:
    """Which candidates bear on which: the same value or another, in an earlier, this or a later sentence."""
    same, order = found.value[:, None] == found.value, found.sentence[:, None] - found.sentence
    is_other = ~np.eye(len(same), dtype=bool)
    return np.array(
        [kind & when for kind in (same, ~same) for when in (order > 0, (order == 0) & is_other, order < 0)]
    )


def logits(
    weights: Mapping[str, Any],
    found: Any,
    related: Any,
    xp: Any = np,
    drop: Callable[[Any], Any] = lambda x: x,
) -> Any:
    """For each candidate, the log odds that the conversation leaves its parameter with its value."""

    def layer(name: str, rows: Any) -> Any:
        flat = rows.reshape(-1, rows.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
        return flat.reshape(*rows.shape[:-1], -1)

    def relu(rows: Any) -> Any:
        return rows.clip(min=0)

    # Each candidate by itself: the words around it, then everything else.
    words = relu(
        layer("words", found.window) + drop(weights["frequent"][found.window_ids]) + weights["places"]
    )
    triples = relu(layer("triples", xp.concatenate([words[:, :-2], words[:, 1:-1], words[:, 2:]], axis=2)))
    middle = BEFORE - 1
    around = [xp.amax(triples[:, :middle], 1), triples[:, middle], xp.amax(triples[:, middle + 1 :], 1)]
    gists = [
        xp.tanh(layer(f"meaning{part}", found.meanings[:, part])) for part in range(found.meanings.shape[1])
    ]
    # Words mean one thing for what is owned and another for what is wanted, so the schema gates them.
    said = xp.concatenate(around, axis=1) * (1 + xp.tanh(layer("gate", gists[3])))
    answer = weights["answers"][found.answer_ids].reshape(len(said), -1)
    own = relu(
        layer(
            "own",
            xp.concatenate([found.features, drop(xp.concatenate([said, answer, *gists], axis=1))], axis=1),
        )
    )
    own = own + relu(layer("deeper", drop(own)))

    # Then in the light of the others, which may confirm or correct it.
    belief = 0.5 + 0.5 * xp.tanh(layer("belief", own))
    heard = related @ (relu(layer("message", own)) * belief) / (1 + related @ belief)
    return layer("verdict", drop(relu(layer("together", xp.concatenate([own, *heard], axis=1)))))[:, 0]
