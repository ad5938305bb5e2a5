"""The encoder in PyTorch, so that its top layers can be tuned."""

from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm, linear, scaled_dot_product_attention

from regulars.extraction.local.encoder import END, START, UNKNOWN, tokenize
from regulars.extraction.local.model_files import HEADS, LAYERS, TOKENIZER, WEIGHTS, WIDTH, download

TUNED_LAYERS = 6
_ROW = 48


class TunableEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        folder = download()
        self.tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        stored = load_file(folder / WEIGHTS)
        tuned = tuple(f"encoder.layer.{index}." for index in range(LAYERS - TUNED_LAYERS, LAYERS))
        self.tuned = {name: nn.Parameter(own) for name, own in stored.items() if name.startswith(tuned)}
        self.registered = nn.ParameterList(self.tuned.values())
        self._weights = {name: own.bfloat16() for name, own in stored.items()} | self.tuned

    def offsets(self, text: str) -> np.ndarray:
        return tokenize(self.tokenizer, text)[1]

    def forward(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """The token vectors of each text. Short ones share a row, since padding costs as much as text."""
        windows = {text: tokenize(self.tokenizer, text)[0] for text in dict.fromkeys(texts)}
        distinct = sorted(
            {window for group in windows.values() for window in group}, key=lambda w: (-len(w), w)
        )
        long = [window for window in distinct if len(window) + 2 > _ROW]
        states = self._run(_packed(distinct[len(long) :], _ROW), _ROW)
        if long:
            states |= self._run(_packed(long, len(long[0]) + 2), len(long[0]) + 2)
        return {text: torch.cat([states[window] for window in group]) for text, group in windows.items()}

    def _run(self, rows: list[list[tuple[int, ...]]], length: int) -> dict[tuple[int, ...], Tensor]:
        if not rows:
            return {}
        ids, positions, owners = np.zeros((3, len(rows), length), np.int64)
        places = {}
        for index, row in enumerate(rows):
            at = 0
            for owner, window in enumerate(row, 1):
                end = at + len(window) + 2
                ids[index, at:end], owners[index, at:end] = [START, *window, END], owner
                positions[index, at:end] = range(end - at)
                places[window] = range(index * length + at + 1, index * length + end - 1)
                at = end
        if self.training:  # so that no one word decides
            hidden = torch.rand(ids.shape).numpy() < 0.05
            ids[hidden & (ids > UNKNOWN)] = UNKNOWN
        visible = torch.from_numpy(owners[:, None, :, None] == owners[:, None, None, :])
        state = self._norm(
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][positions]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
            "embeddings",
        )
        state = dropout(state, 0.1, self.training)
        for index in range(LAYERS):
            state = self._layer(state, visible, f"encoder.layer.{index}")
        tokens = state.flatten(0, 1)[[at for place in places.values() for at in place]].float()
        return dict(zip(places, tokens.split([len(place) for place in places.values()]), strict=True))

    def _layer(self, state: Tensor, visible: Tensor, at: str) -> Tensor:
        heads = (  # In bfloat16, attention's backward pass is several times slower on a CPU.
            self._linear(state, f"{at}.attention.self.{part}")
            .float()
            .unflatten(2, (HEADS, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = scaled_dot_product_attention(*heads, visible).transpose(1, 2).flatten(2).bfloat16()
        state = self._norm(
            state + self._linear(attended, f"{at}.attention.output.dense"), f"{at}.attention.output"
        )
        change = self._linear(gelu(self._linear(state, f"{at}.intermediate.dense")), f"{at}.output.dense")
        return self._norm(
            state + dropout(change, 0.1, self.training and change.requires_grad), f"{at}.output"
        )

    def _linear(self, rows: Tensor, name: str) -> Tensor:
        return linear(rows, *self._pair(name))

    def _norm(self, rows: Tensor, name: str) -> Tensor:
        return layer_norm(rows, [WIDTH], *self._pair(f"{name}.LayerNorm"), eps=1e-12)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"].bfloat16(), self._weights[f"{name}.bias"].bfloat16()


def _packed(windows: list[tuple[int, ...]], length: int) -> list[list[tuple[int, ...]]]:
    """Each window, longest first, in the first row that has room for it."""
    rows: list[list[tuple[int, ...]]] = []
    room: list[int] = []
    for window in windows:
        index = next((index for index, left in enumerate(room) if left >= len(window) + 2), len(rows))
        if index == len(rows):
            rows.append([])
            room.append(length)
        rows[index].append(window)
        room[index] -= len(window) + 2
    return rows
