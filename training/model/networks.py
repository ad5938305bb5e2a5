"""The four networks above the encoder. Each is exported to ONNX as it stands here.

They take one conversation at a time. In shapes, T counts its tokens, L its lines and R its requests.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from regulars.extraction.local.model.tokens import SHAPES, SPEAKERS, TAGS, WIDEST
from regulars.extraction.local.model_files import WIDTH

WIDE, NARROW = 192, 96
NEVER = -1e4


class BothWays(nn.Module):
    """A two-way LSTM over [batch, time, features], added to its input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
        self.norm, self.drop = nn.LayerNorm(size), nn.Dropout(0.2)

    def forward(self, rows: Tensor) -> Tensor:
        return self.norm(rows + self.drop(self.lstm(rows)[0]))


class Reader(nn.Module):
    """Puts each token and line in the context of the whole conversation, and tags the tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.drop = nn.LayerNorm(WIDTH), nn.Dropout(0.2)
        self.token, self.line = nn.Linear(WIDTH, WIDE), nn.Linear(WIDTH + WIDE, WIDE)
        self.shape, self.kind = _embedding(SHAPES, WIDE), _embedding(2 * len(SPEAKERS), WIDE)
        self.topical = nn.Linear(3, WIDE)
        self.attention, self.context = nn.Linear(WIDE, 1), nn.Linear(WIDE, WIDE)
        self.across_lines = nn.Sequential(BothWays(WIDE), BothWays(WIDE))
        self.across_tokens = BothWays(WIDE)
        self.tags = _mlp(WIDE, len(TAGS) + 3)

    def forward(
        self, vectors: Tensor, shapes: Tensor, echoes: Tensor, line: Tensor, kinds: Tensor
    ) -> tuple[Tensor, ...]:
        """Tokens [T, WIDE], lines [L, WIDE], tags [T, TAGS], and three flags [T, 3].

        The flags say that a token begins its tag, is in a preference, and is in a request.
        """
        vectors, member = self.drop(self.norm(vectors)), _membership(line, kinds)
        units = normalize(vectors, dim=1)
        central = units @ normalize(units.mean(0), dim=0)
        topical = torch.cat([echoes, 4 * (central - central.mean())[:, None]], 1)
        tokens = gelu(self.token(vectors) + self.topical(topical)) + self.shape(shapes)
        weights = (self.attention(tokens).T + NEVER * (1 - member)).softmax(1)
        lines = self.line(torch.cat([_mean(member, vectors), weights @ tokens], 1)) + self.kind(kinds)
        lines = self.across_lines(self.drop(lines)[None])[0]
        tokens = self.across_tokens((tokens + (self.context(lines) + self.kind(kinds))[line])[None])[0]
        scores = self.tags(tokens)
        return tokens, lines, scores[:, : len(TAGS)].log_softmax(1), scores[:, len(TAGS) :]


class Picker(nn.Module):
    """Points at the words of the next request, given which tokens state those already found."""

    def __init__(self) -> None:
        super().__init__()
        self.token, self.taken = nn.Linear(WIDE, NARROW), nn.Linear(5, NARROW)
        self.edges, self.pointer = nn.Linear(NARROW, 3), Pointer()
        self.stop, self.drop = _mlp(2 * WIDE + 1, 1), nn.Dropout(0.3)

    def forward(self, tokens: Tensor, lines: Tensor, line: Tensor, taken: Tensor, fits: Tensor) -> Tensor:
        """For each row of `taken` [R, T], the log chance of each span and, last, of there being no more."""
        member = _membership(line, lines)
        in_line = _mean(member, taken.T).T[:, line]
        any_taken = taken.amax(1, keepdim=True)
        so_far = taken.cumsum(1)
        signs = [taken, in_line, any_taken.expand_as(taken), so_far.tanh(), (so_far[:, -1:] - so_far).tanh()]
        edges = self.edges(gelu(self.token(self.drop(tokens)) + 3 * self.taken(torch.stack(signs, 2))))
        edges = edges - pad(4 * taken[..., None].expand(-1, -1, 2), (0, 1))
        # People say early what they came for. Left to learn that, the network learns its examples instead.
        edges = edges - pad(((1 - any_taken) * line.float().log1p())[..., None], (0, 2))
        whole = torch.cat([lines.mean(0), lines.amax(0)]).expand(taken.shape[0], -1)
        return self.pointer(edges, fits, self.stop(torch.cat([whole, any_taken], 1)))


class Follower(nn.Module):
    """Follows each request through the conversation, to how it stands at the end."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.drop = nn.Linear(WIDE + WIDTH, NARROW), nn.Dropout(0.2)
        self.alike = nn.Linear(WIDTH, NARROW, bias=False)
        self.line_key, self.token_key = nn.Linear(WIDE, NARROW), nn.Linear(WIDE, NARROW)
        self.line = nn.Linear(WIDE + 2 * NARROW, NARROW + 32)
        self.line_signs, self.token_signs = nn.Linear(5, NARROW + 32), nn.Linear(4, NARROW)
        self.across_lines = BothWays(NARROW + 32)
        self.token, self.context = nn.Linear(WIDE, NARROW), nn.Linear(NARROW + 32, NARROW)
        self.per_token, self.per_line = nn.Linear(NARROW, 6), nn.Linear(NARROW + 32, 4)
        self.gist = nn.Linear(3 * (NARROW + 32), NARROW)
        self.outcome, self.pointer = nn.Linear(NARROW, 2), Pointer()

    def forward(
        self, vectors: Tensor, tokens: Tensor, lines: Tensor, line: Tensor, stated: Tensor, fits: Tensor
    ) -> tuple[Tensor, ...]:
        """For each request, whose words are a row of `stated` [R, T]:

        - whether it is settled [R];
        - the log chance of each span being its promise and, last, of there being none;
        - whether each token restates it, names its due day, and is its reference [R, T, 3];
        - whether each line settles it, and comes after it was settled [R, L, 2];
        - its gist [R, NARROW], for `Linker`.
        """
        member, meaning = _membership(line, lines), _mean(stated, vectors)
        query = self.query(self.drop(torch.cat([_mean(stated, tokens), meaning], 1)))[:, None]
        keys = normalize(self.alike(vectors), dim=1)
        alike = normalize(_mean(stated, keys), dim=1) @ keys.T
        same = _best_match(normalize(vectors, dim=1), stated)
        here = (stated @ member.T).clamp(max=1)
        signs = [
            normalize(meaning, dim=1) @ normalize(_mean(member, vectors), dim=1).T,
            _mean(member, alike.T).T,
            _mean(member, same.T**4).T,
            here,
            here.cumsum(1).clamp(max=1),
        ]
        each = lines.expand(stated.shape[0], -1, -1)
        paired = torch.cat([each, self.line_key(lines) * query, query.expand(-1, lines.shape[0], -1)], 2)
        seen = self.across_lines(
            gelu(self.line(self.drop(paired)) + 2 * self.line_signs(torch.stack(signs, 2)))
        )
        per_line = self.per_line(seen)
        attended = (per_line[..., 2:].softmax(1).transpose(1, 2) @ seen).flatten(1)
        gist = gelu(self.gist(self.drop(torch.cat([attended, seen[:, -1]], 1))))
        outcome = self.outcome(gist)

        token_signs = torch.stack([alike, same, stated, stated.cumsum(1).clamp(max=1)], 2)
        own = self.token(tokens) + self.token_key(tokens) * query / 4 + self.context(seen)[:, line]
        per_token = self.per_token(gelu(own + 2 * self.token_signs(token_signs)))
        promise = self.pointer(per_token[..., 3:], fits, outcome[:, 1:])
        return outcome[:, 0], promise, per_token[..., :3], per_line[..., :2], gist


class Linker(nn.Module):
    """Scores each request of this conversation as the continuation of one earlier request."""

    def __init__(self) -> None:
        super().__init__()
        self.alike, self.weight = nn.Linear(WIDTH, NARROW, bias=False), nn.Linear(WIDTH, 1)
        self.gist, self.drop = nn.Linear(2 * NARROW, 16), nn.Dropout(0.2)
        self.score = _mlp(16 + 2 + 2 * 3 * 4 + 3 * 4, 1)
        self.names_a_thing = nn.Linear(WIDTH, 4)

    def forward(
        self,
        vectors: Tensor,
        focus: Tensor,
        gist: Tensor,
        earlier: Tensor,
        parts: Tensor,
        shared: Tensor,
        references: Tensor,
    ) -> Tensor:
        """A score for each request [R], against 0 for its being new.

        `focus` [R, T] marks where each is stated. `earlier` holds the vectors of the earlier request's text
        and promise, which the two rows of `parts` tell apart, and `shared` [2, T] marks the words that recur
        here. `references` [R, 2] says whether the two have the same reference, and different ones.
        """
        ours, theirs = normalize(vectors, dim=1), normalize(earlier, dim=1)
        our_keys, their_keys = (
            normalize(self.alike(self.drop(vectors)), dim=1),
            normalize(self.alike(earlier), dim=1),
        )
        telling = self.weight(vectors).sigmoid().T
        parts = parts * self.weight(earlier).sigmoid().T
        nearby = nn.functional.max_pool1d(focus[None], 41, 1, 20)[0].clamp(min=1e-6)
        signs = []
        for weights in (focus * telling, nearby * telling, telling.expand_as(focus)):
            found = (
                (theirs @ ours.T)[None] * (weights / weights.amax(1, keepdim=True)).sqrt()[:, None]
            ).amax(2)
            signs += [
                normalize(_mean(weights, ours), dim=1) @ normalize(_mean(parts, theirs), dim=1).T,
                normalize(_mean(weights, our_keys), dim=1) @ normalize(_mean(parts, their_keys), dim=1).T,
                _mean(parts, found.T).T,
                (weights @ shared.T).log1p() / 2,
            ]
        gists = self.gist(self.drop(torch.cat([gist, gist.mean(0).expand_as(gist)], 1)))
        # One thing that only one side names, a lamp for a kettle, outweighs all the words in common.
        likeness, things = theirs @ ours.T, focus[..., None] * self.names_a_thing(vectors).sigmoid()
        their_things = (parts[0] > 0)[:, None] * self.names_a_thing(earlier).sigmoid()
        unmatched = [
            (things * (1 - likeness.amax(0))[:, None]).amax(1),
            (things * (1 - shared.amax(0))[:, None]).amax(1),
            (their_things * (1 - (likeness * nearby[:, None].sqrt()).amax(2))[..., None]).amax(1),
        ]
        inputs = [3 * torch.cat(signs, 1), gists, 2 * references, 4 * torch.cat(unmatched, 1)]
        return self.score(torch.cat(inputs, 1))[:, 0]


class Pointer(nn.Module):
    """Turns each token's scores as a span's first, last and inner token into a choice of one span or none."""

    def __init__(self) -> None:
        super().__init__()
        self.width = nn.Parameter(torch.zeros(WIDEST))

    def forward(self, edges: Tensor, fits: Tensor, none: Tensor) -> Tensor:
        first, last, inner = edges.unbind(2)
        inner = (inner / 4).cumsum(1)
        ends = torch.arange(fits.shape[0])[:, None] + torch.arange(WIDEST)
        spans = (first - inner)[..., None] + pad(last + inner, (0, WIDEST))[:, ends] + 3 * self.width - 6
        return torch.cat([spans.masked_fill(~fits, NEVER).flatten(1), none], 1).log_softmax(1)


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader, self.picker, self.follower, self.linker = Reader(), Picker(), Follower(), Linker()


def _membership(line: Tensor, lines: Tensor) -> Tensor:
    """[L, T], with 1 where the token is in the line."""
    return (torch.arange(lines.shape[0])[:, None] == line).float()


def _mean(weights: Tensor, rows: Tensor) -> Tensor:
    return weights @ rows / weights.sum(1, keepdim=True).clamp(min=1e-3)


def _best_match(units: Tensor, stated: Tensor) -> Tensor:
    """[R, T]: each token's likeness to the nearest token of each request."""
    chosen = stated.amax(0).nonzero()[:, 0]
    return ((units @ units[chosen].T)[None] * stated[:, None, chosen]).amax(2)


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, NARROW), nn.GELU(), nn.Linear(NARROW, outputs))


def _embedding(count: int, size: int) -> nn.Embedding:
    embedding = nn.Embedding(count, size)
    nn.init.normal_(embedding.weight, std=0.2)
    return embedding
