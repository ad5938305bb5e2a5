"""The network that reads one parameter in one passage. It ships as `parameter-reader.onnx`."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad, relu

from regulars.extraction.local.parameters.features import Features
from regulars.extraction.local.parameters.words import WORD_IDS

_WORD, _GLANCE, _HEADS, _SENTENCE, _MEMORY, _SCHEMA, _GIST = 64, 16, 2, 96, 32, 12, 24
_DILATIONS = (1, 2, 4)


class Reader(nn.Module):
    """Reads the words, then each sentence for each value, and then the sentences in both directions.

    The inputs are a batch of `Features` with equal numbers of sentences and of values. Words are padded
    with the sentence number -1.
    """

    def __init__(self, like: Features) -> None:
        super().__init__()
        width = Features(*(array.shape[-1] for array in like))
        self.schema = nn.Linear(width.definition, _SCHEMA)
        self.known_words = nn.Embedding(WORD_IDS, 16, padding_idx=0)
        nn.init.zeros_(self.known_words.weight)  # So a word that training never saw adds nothing.
        self.word = nn.Linear(16 + width.word_vectors + width.word_signs + width.word_value_signs, _WORD)
        self.word_schema = nn.Linear(_SCHEMA + width.value_signs, 2 * _WORD)
        self.around = nn.ModuleList(nn.Linear(3 * _WORD, _WORD) for _ in _DILATIONS)
        self.word_norm = nn.LayerNorm(_WORD)

        self.glance_signs = nn.Linear(2 * width.word_value_signs, _GLANCE)
        self.glance_word = nn.Linear(_WORD, _GLANCE)
        self.glance_value = nn.Linear(width.value_signs, _GLANCE)
        self.attention = nn.Linear(_GLANCE, _HEADS)

        self.gist = nn.Linear(width.sentence_meanings, _GIST, bias=False)
        self.pair = nn.Linear(_HEADS * _WORD + _GLANCE + width.sentence_value_signs + _GIST, _SENTENCE)
        self.sentence = nn.Linear(_WORD + width.sentence_signs + _GIST, _SENTENCE)
        self.value = nn.Linear(_SCHEMA + width.value_signs + _GIST, _SENTENCE)
        self.gate = nn.Linear(_SCHEMA + width.value_signs, _SENTENCE)
        self.deeper = nn.Linear(_SENTENCE, _SENTENCE)
        self.message = nn.Linear(_SENTENCE, 2 * _MEMORY)
        self.memory = nn.LSTM(3 * _MEMORY, _MEMORY, bidirectional=True)
        self.verdict = nn.Sequential(nn.Linear(_SENTENCE + 3 * _MEMORY, 64), nn.ReLU(), nn.Linear(64, 2))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Gives two arrays.

        By sentence and value: the log odds that it shows the value to hold at the end, and to be taken back.
        By word and value: how much the word has to do with the value.
        """
        given = Features(*inputs)
        schema = torch.tanh(self.schema(self._hide(given.definition, 0.15) * 4))
        values = torch.cat(
            [schema[:, None].expand(-1, given.value_signs.shape[1], -1), given.value_signs], -1
        )
        words = self._read_words(given, values.mean(1))
        pairs, attention = self._read_sentences(given, words, values)

        # Each value hears how the others fared, so that a correction overrides what it corrects.
        own = self.message(pairs)
        shared = own[..., _MEMORY:].amax(2, keepdim=True).expand_as(own[..., _MEMORY:])
        steps = torch.cat([own, shared], -1).transpose(0, 1)
        heard = self.memory(steps.flatten(1, 2))[0].reshape(*steps.shape[:3], -1).transpose(0, 1)
        overall = shared.amax(1, keepdim=True).expand_as(shared)
        return self.verdict(self._drop(torch.cat([pairs, heard, overall], -1))), attention

    def _read_words(self, given: Features, schema: Tensor) -> Tensor:
        is_word = (given.word_sentences >= 0)[..., None]
        best = given.word_value_signs.amax(2)
        # The values' own words are blanked, so that it learns from what is said around them.
        is_plain = best[..., 1:2] < 0.8
        known = self._hide(self.known_words(given.word_ids), 0.25) * is_plain
        vectors = self._hide(given.word_vectors, 0.1) * is_plain * 4
        words = self.word(
            torch.cat([self._drop(torch.cat([known, vectors], -1)), given.word_signs * 2, best * 2], -1)
        )
        scale, shift = self.word_schema(schema)[:, None].chunk(2, -1)
        words = (words * (1 + scale) + shift) * is_word
        for layer, step in zip(self.around, _DILATIONS, strict=True):
            padded = pad(words, (0, 0, step, step))
            near = torch.cat([padded[:, : -2 * step], words, padded[:, 2 * step :]], -1)
            words = words + relu(layer(near)) * is_word
        return self.word_norm(words)

    def _read_sentences(self, given: Features, words: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        signs = given.word_value_signs
        glance = relu(
            self.glance_signs(torch.cat([signs, signs - signs.amax(2, keepdim=True)], -1) * 4)
            + self.glance_word(words)[:, :, None]
            + self.glance_value(given.value_signs)[:, None]
        )
        # The first head starts out on the words that are most like the value.
        attention = self.attention(glance) + pad(3 * signs[..., :2].sum(-1, keepdim=True), (0, _HEADS - 1))
        weights = torch.exp(attention.clamp(-15, 15))
        places = torch.arange(given.sentence_signs.shape[1])
        inside = (given.word_sentences[:, None] == places[:, None]).float()
        shape = (*given.sentence_value_signs.shape[:3], -1)
        totals = (inside @ weights.flatten(2)).reshape(shape)
        spread = inside[:, :, None] * weights.flatten(2).transpose(1, 2)[:, None]
        attended = (spread.flatten(1, 2) @ words / totals.flatten(1)[..., None]).reshape(shape)
        glanced = (inside @ (glance * weights[..., :1]).flatten(2)).reshape(shape) / totals[..., :1]

        said = torch.tanh(self.gist(self._hide(given.sentence_meanings, 0.3) * 4))
        meant = torch.tanh(self.gist(self._hide(given.value_meanings, 0.3) * 4))
        together = said[:, :, None] * meant[:, None]
        whole = inside @ words / inside.sum(-1, keepdim=True)
        pairs = relu(
            self.pair(torch.cat([attended, glanced, given.sentence_value_signs * 4, together], -1))
            + self.sentence(torch.cat([whole, given.sentence_signs * 3, said], -1))[:, :, None]
            + self.value(torch.cat([values, meant], -1))[:, None]
        )
        # The same words mean one thing for what is held and another for what is wanted or considered.
        pairs = pairs * (1 + torch.tanh(self.gate(values)))[:, None]
        return pairs + relu(self.deeper(pairs)), attention[..., 0]

    def _drop(self, rows: Tensor) -> Tensor:
        """Dropout with one mask for a whole passage, which is far cheaper to draw."""
        shape = (len(rows), *[1] * (rows.dim() - 2), rows.shape[-1]) if self.training else None
        return rows * dropout(torch.ones(shape), 0.15) if shape else rows

    def _hide(self, rows: Tensor, chance: float) -> Tensor:
        """Hide whole rows in training, so that no one input is leaned on."""
        return rows * (torch.rand(*rows.shape[:-1], 1) > chance) if self.training else rows
