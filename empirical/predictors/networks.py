"""The torch modules behind `Gru` and `Transformer`, and the one loop that trains both."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onps.empirical.predictors.base import AnyFloats, NamedArrays, lagged
from onps.empirical.predictors.neural import recur
from onps.empirical.predictors.streams import Stream, Targets

BATCH_EVENTS = 1024
LEXICAL_WEIGHT = 0.3
"""What a word's loss counts for in training, beside a symbol's."""
HEADS = 2


class Network(nn.Module):  # type: ignore[misc]
    """Embeddings, a body, and two outputs. The words' output shares the words' embedding."""

    span: int
    """The length of a training sequence."""

    def __init__(self, targets: Targets, width: int, dropout: float) -> None:
        super().__init__()
        self.width, self.lexical = width, torch.from_numpy(targets.lexical)
        self.symbol = nn.Embedding(len(targets) + 1, width)
        self.word = nn.Embedding(len(targets.lexicon) + 1, width)
        self.next_symbol = nn.Linear(width, len(targets))
        self.next_word = nn.Linear(width, width)
        self.word_bias = nn.Parameter(torch.zeros(len(targets.lexicon)))
        self.drop = nn.Dropout(dropout)

    def body(self, inputs: Tensor, carried: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The states of a batch, and what the next batch starts from."""
        raise NotImplementedError

    def states(self, stream: Stream) -> Tensor:
        """The state before each event of a document, and after the last."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def embed(self, events: Tensor) -> Tensor:
        return self.drop(self.symbol(events[..., 0]) + self.word(events[..., 1]))

    def symbols_from(self, states: Tensor) -> AnyFloats:
        rows: AnyFloats = self.next_symbol(states).softmax(-1).numpy()
        return rows

    def _word_losses(self, states: Tensor, symbols: Tensor, words: Tensor) -> Tensor:
        queries = self.next_word(states) + self.symbol(symbols + 1)
        scores = functional.linear(queries, self.word.weight[1:], self.word_bias)
        return functional.cross_entropy(scores, words, reduction="none")

    def word_losses(self, states: Tensor, stream: Stream) -> AnyFloats:
        symbols, words = (_inputs(stream)[1:] - 1).T
        chosen, losses = self.lexical[symbols], np.zeros(len(stream))
        found = self._word_losses(states[:-1][chosen], symbols[chosen], words[chosen])
        losses[chosen.numpy()] = found.numpy()
        return losses

    def learn(self, streams: Sequence[Stream], rate: float, epochs: int, seed: int) -> None:
        """AdamW with a warm-up and a linear decay, on the documents joined in a random order."""
        random, documents = np.random.default_rng(seed), [_inputs(stream) for stream in streams]
        events = sum(map(len, documents)) - 1
        rows = max(min(BATCH_EVENTS, events) // self.span, 1)
        length = events // rows
        steps = epochs * -(-length // self.span)
        optimiser = torch.optim.AdamW(self.parameters(), rate, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._reset()
            for _ in range(epochs):
                text = torch.cat([documents[i] for i in random.permutation(len(documents))])
                inputs, following = (text[i : i + rows * length].view(rows, -1, 2) for i in (0, 1))
                carried = None
                for start in range(0, length, self.span):
                    part = slice(start, start + self.span)
                    states, carried = self.body(self.embed(inputs[:, part]), carried)
                    optimiser.zero_grad()
                    self._loss(self.drop(states), following[:, part] - 1).backward()
                    nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)
                    optimiser.step()
                    schedule.step()

    def _reset(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                nn.init.normal_(module.weight, std=0.1)
            elif hasattr(module, "reset_parameters"):
                module.reset_parameters()

    def _loss(self, states: Tensor, following: Tensor) -> Tensor:
        states, (symbols, words) = states.flatten(0, 1), following.flatten(0, 1).T
        scores = self.next_symbol(states)
        loss = functional.cross_entropy(scores, symbols, ignore_index=-1, reduction="sum")
        chosen = self.lexical[symbols] & (symbols >= 0)
        lexical = self._word_losses(states[chosen], symbols[chosen], words[chosen]).sum()
        return (loss + LEXICAL_WEIGHT * lexical) / len(symbols)

    def export(self) -> NamedArrays:
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    def restore(self, weights: NamedArrays) -> Self:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        self.requires_grad_(False).eval()
        return self


class Recurrent(Network):
    span = 32

    def __init__(self, targets: Targets, width: int, dropout: float) -> None:
        super().__init__(targets, width, dropout)
        self.gru = nn.GRU(width, width, batch_first=True)

    def body(self, inputs: Tensor, carried: Tensor | None) -> tuple[Tensor, Tensor | None]:
        states, last = self.gru(inputs, carried)
        return states, last.detach()

    def states(self, stream: Stream) -> Tensor:
        gru = self.gru
        gates = functional.linear(self.embed(_inputs(stream)), gru.weight_ih_l0, gru.bias_ih_l0)
        weights = gru.weight_hh_l0.T.contiguous()
        return torch.from_numpy(recur(gates.numpy(), weights.numpy(), gru.bias_hh_l0.numpy()))


class Attention(Network):
    """Pre-norm layers. Positions enter as the linear biases of Press, Smith and Lewis (2022).

    Each input also gets a projection of the one before it, which so small a model is slow to learn.
    """

    def __init__(self, targets: Targets, width: int, dropout: float, window: int) -> None:
        super().__init__(targets, width, dropout)
        self.span = window
        self.layers = nn.ModuleList(_Layer(width) for _ in range(2))
        self.shift, self.norm = nn.Linear(width, width, bias=False), nn.LayerNorm(width)
        distance = torch.arange(window)[:, None] - torch.arange(window)
        slopes = 0.5 * 16.0 ** -torch.arange(HEADS)
        self.bias = (-slopes[:, None, None] * distance).masked_fill(distance < 0, -torch.inf)

    def body(self, inputs: Tensor, carried: Tensor | None) -> tuple[Tensor, Tensor | None]:
        length = inputs.shape[1]
        inputs = inputs + self.shift(functional.pad(inputs, (0, 0, 1, -1)))
        for layer in self.layers:
            inputs = layer(inputs, self.bias[None, :, :length, :length])
        return self.norm(inputs), None

    def states(self, stream: Stream) -> Tensor:
        """Windows overlap by half, so that each event sees at least half a window."""
        inputs, half = self.embed(_inputs(stream)), self.span // 2
        padded = functional.pad(inputs, (0, 0, 0, 2 * half))
        windows = padded.unfold(0, 2 * half, half).transpose(1, 2)
        windows = windows[: max(-(-len(inputs) // half) - 1, 1)]
        states = torch.cat([self.body(batch, None)[0] for batch in windows.split(16)])
        return torch.cat([states[0, :half], states[:, half:].flatten(0, 1)])[: len(inputs)]


class _Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
        )

    def forward(self, inputs: Tensor, bias: Tensor) -> Any:
        parts = self.attend(inputs).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*parts, attn_mask=bias)
        inputs = inputs + self.merge(attended.transpose(1, 2).flatten(2))
        return inputs + self.think(inputs)


def _inputs(stream: Stream) -> Tensor:
    """A start mark of zeros, then one more than each event's symbol and word."""
    columns = [lagged(part, 1) for part in (stream.symbols, stream.words)]
    return torch.from_numpy(np.stack(columns, 1).astype(np.int64))
