"""One round of training, against hmmlearn's Baum–Welch and against torch's autograd, in CPU time.

There are 2,000 words of 67 to 133 symbols, already encoded. Ours is a whole round: the counts and
the new weights, averaged over three rounds from the same start as the peer's.

The HMMs are dense, with 8 symbols. onps trains each as a machine with tied weights, and must reach
hmmlearn's parameters. hmmlearn uses its faster implementation, `scaling`.

The VPAs are dense, with 2 calls, 2 returns, 2 internals and 2 stack symbols. torch computes only
the gradient, which must equal our counts. It works in doubles, does not rescale, and is batched in
two ways. By position, all the words advance together, each with its stack. By depth, all the frames
of one depth do, which needs no stack and is the faster.
"""

import importlib.util
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, product

import numpy as np

from benchmarks.harness import Row, agree, in_turns
from benchmarks.workloads import Words, flat_words, nested_words, stochastic, vpa
from onps.automata import Alphabet, Machine
from onps.automata.runtime import Batch
from onps.automata.training import Trainer
from onps.automata.weights import POLYNOMIAL

ROUNDS = 3
SYMBOLS = 8


def run() -> Iterator[Row]:
    for peer, row, sizes in (("hmmlearn", _hmm, (4, 16, 64)), ("torch", _vpa, (4, 8))):
        if importlib.util.find_spec(peer) is None:
            print(f"training: {peer} is not installed, so its rows are skipped")
        else:
            yield from chain.from_iterable(map(row, sizes))


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


class _Ours:
    def __init__(self, machine: Machine, words: Words, **options: object) -> None:
        start = time.process_time()
        self.trainer = Trainer(machine, **options)
        self.note = f"{time.process_time() - start:.2f} s to set up, once"
        offsets = np.cumsum([0, *map(len, words)])
        self.batch = Batch(machine.alphabet, np.concatenate(words), offsets)
        self.start, self.counts = self.trainer.estimate, self.trainer.count(self.batch)

    def time(self) -> float:
        trainer = self.trainer
        trainer.estimate = self.start
        rounds = (
            _seconds(lambda: trainer.update(trainer.count(self.batch))) for _ in range(ROUNDS)
        )
        return sum(rounds) / ROUNDS


def _hmm(states: int) -> Iterator[Row]:
    from hmmlearn.hmm import CategoricalHMM

    words, every = flat_words(2000, 100, SYMBOLS), range(states)
    tables = {"A": stochastic(states, states), "B": stochastic(states, SYMBOLS)}
    tables["start"] = stochastic(1, states)
    # A word's length is geometric whatever its states, so that it says nothing about them.
    tables["length"] = np.array([[0.99, 0.01]])
    rows = {
        (name, i): [f"{name} {i} {j}" for j in range(table.shape[1])]
        for name, table in tables.items()
        for i in range(len(table))
    }
    start = {x: tables[name][i, j] for (name, i), row in rows.items() for j, x in enumerate(row)}
    go, stop = rows["length", 0]
    entering = [*((i, rows["A", i]) for i in every), ("start", rows["start", 0])]
    moves = [
        (source, str(a), j, (row[j], rows["B", j][a], go))
        for (source, row), j, a in product(entering, every, range(SYMBOLS))
    ]
    alphabet, final = (
        Alphabet(internals=map(str, range(SYMBOLS))),
        dict.fromkeys([*every, "start"], stop),
    )
    machine = Machine(alphabet, {"start": 1}, final, moves, weights=POLYNOMIAL)
    ours = _Ours(machine, words, start=start, distributions=rows.values())

    options = {"n_iter": ROUNDS, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    peer = CategoricalHMM(states, n_features=SYMBOLS, **options)
    text, lengths = np.concatenate(words)[:, None], [*map(len, words)]

    def theirs() -> float:
        peer.startprob_, peer.transmat_ = tables["start"][0].copy(), tables["A"].copy()
        peer.emissionprob_ = tables["B"].copy()
        return _seconds(lambda: peer.fit(text, lengths)) / ROUNDS

    times, work = in_turns(2, ours.time, theirs), f"a round on an HMM, {states} states"
    fitted = {"A": peer.transmat_, "B": peer.emissionprob_, "start": [peer.startprob_]}
    values = ours.trainer.parameters
    for (name, i), row in rows.items():
        if name in fitted:
            agree(np.allclose([values[x] for x in row], fitted[name][i], rtol=1e-8, atol=0), work)
    yield Row(work, times[0], "hmmlearn", times[1], 2, note=ours.note)


def _vpa(states: int) -> Iterator[Row]:
    import torch

    from benchmarks.peers import autograd

    torch.set_num_threads(1)
    words = nested_words(2000, 100, pairs=2, internals=2)
    initial, final = stochastic(2, states)
    calls, returns = stochastic(2, 2, 2, states, states) / 8
    parts = initial, calls, returns, stochastic(2, states, states) / 8, final
    ours, work = _Ours(vpa(*parts), words), f"a round on a VPA, {states} states"
    tensors = [torch.tensor(part, requires_grad=True) for part in parts]
    peers = {
        "torch, batched by position": partial(autograd.by_positions, autograd.Positions(words, 2)),
        "torch, batched by depth": partial(autograd.by_levels, autograd.Levels(words, 2, 2)),
    }

    def gradients(log_weights: Callable[..., torch.Tensor]) -> list[float]:
        total = log_weights(*tensors).sum()
        slopes = torch.autograd.grad(total, tensors)
        counts = ((slopes[i].numpy() * parts[i]).ravel() for i in (1, 2, 3, 0, 4))
        return [total.item(), *np.concatenate([*counts])]

    passes = min(_seconds(lambda: ours.trainer.count(ours.batch)) for _ in range(3))
    note = f"the counts alone take {1e3 * passes:.1f} ms; {ours.note}"
    for peer, log_weights in peers.items():
        expected = [ours.counts.log_weight, *ours.counts.arcs]
        agree(np.allclose(gradients(log_weights), expected, rtol=1e-9), work)
        times = in_turns(3, ours.time, partial(_seconds, partial(gradients, log_weights)))
        yield Row(work, times[0], peer, times[1], 10, note=note)
