"""Ranks and equivalence from spans, beside the plain methods on FLINT.

The machines are dense, with seeded integer weights from -3 to 3. An equivalent pair is a machine
and its copy in a random basis, whose weights are rational.

- The rank's peer gets the 2,000² block ready-made, as lists of residues. It is timed only while it
  fills a FLINT matrix and ranks it, and its answer is only a lower bound.
- The equivalence's peer closes the span of the difference under all pairs of basis matrices, over
  the rationals. It multiplies only new pairs, picks each round's basis modulo a prime, and ranks
  only the last round exactly: exact elimination in every round would take minutes. Our time
  includes writing the certificate.
- The memory is the peak of a fresh interpreter that ranks and certifies, read on Linux only.
"""

import subprocess
import sys
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from random import Random
from typing import Any

from flint import fmpq, fmpq_mat, nmod_mat

from benchmarks.harness import Row, agree, best_time
from onps.automata import Alphabet, Machine
from onps.automata.algebra import equivalent, rank
from onps.automata.checker import check

PRIME = 2**61 - 1
FLAT, NESTED = Alphabet(internals="ab"), Alphabet("c", "r", "a")

Matrices = dict[str, Any]

_DYCK = """
from onps.automata import dyck
from onps.automata.algebra import rank
found = rank(dyck(2), length=12)
found.certificate()
print(found.value, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def _pair(alphabet: Alphabet, size: int) -> tuple[Matrices, Matrices]:
    random = Random(size)

    def draw(height: int, width: int) -> Any:
        return fmpq_mat(height, width, [random.randint(-3, 3) for _ in range(height * width)])

    first = {symbol: draw(size, size) for symbol in alphabet.symbols}
    change, alpha, eta = draw(size, size), draw(1, size), draw(size, 1)
    back = change.inv()
    second = {symbol: back * matrix * change for symbol, matrix in first.items()}
    return first | {"α": alpha, "η": eta}, second | {"α": alpha * change, "η": back * eta}


def _machine(alphabet: Alphabet, matrices: Matrices) -> Machine:
    def weights(name: str) -> list[Fraction]:
        return [Fraction(int(x.p), int(x.q)) for x in matrices[name].entries()]

    states = range(matrices["α"].ncols())
    moves = [
        (i, symbol, j, weight, "g" if alphabet.kind(symbol) else None)
        for symbol in alphabet.symbols
        for (i, j), weight in zip(product(states, states), weights(symbol), strict=True)
    ]
    ends = (dict(enumerate(weights(name))) for name in "αη")
    return Machine(alphabet, *ends, moves, states=states)


def _block(matrices: Matrices, side: int) -> list[list[int]]:
    residues = {name: nmod_mat(m.numer_denom()[0], PRIME) for name, m in matrices.items()}
    rows, columns = {(): residues["α"]}, {(): residues["η"]}
    for word in islice(FLAT.words(side), 1, side):
        rows[word] = rows[word[:-1]] * residues[word[-1]]
        columns[word] = residues[word[0]] * columns[word[1:]]
    left, right = (nmod_mat([v.entries() for v in s.values()], PRIME) for s in (rows, columns))
    return [list(map(int, row)) for row in (left * right.transpose()).tolist()]


def _all_pairs(pair: tuple[Matrices, Matrices]) -> bool:
    size = pair[0]["α"].ncols()
    unit = fmpq_mat(size, size, [fmpq(i == j) for i in range(size) for j in range(size)])
    basis: list[Any] = []
    candidates = [(unit, unit), (pair[0]["a"], pair[1]["a"])]
    while True:
        known, pool = len(basis), basis + candidates
        rows = fmpq_mat([x.entries() + y.entries() for x, y in pool]).numer_denom()[0]
        reduced, found = nmod_mat(rows, PRIME).transpose().rref()
        if found == known:
            break
        basis = [
            pool[next(j for j in range(len(pool)) if reduced[i, j] != 0)] for i in range(found)
        ]
        candidates = [
            (x[0] * y[0], x[1] * y[1])
            for (i, x), (j, y) in product(enumerate(basis), repeat=2)
            if max(i, j) >= known
        ]
        candidates += [
            tuple(m["c"] * x * m["r"] for m, x in zip(pair, both, strict=True))
            for both in basis[known:]
        ]
    agree(rows.rank() == known, "the peer's own prime")
    return all(pair[0]["α"] * x * pair[0]["η"] == pair[1]["α"] * y * pair[1]["η"] for x, y in basis)


def _ranks() -> Iterator[Row]:
    matrices, _ = _pair(FLAT, 50)
    machine, block = _machine(FLAT, matrices), _block(matrices, 2_000)
    work = "rank of a dense 50-state WFA"
    agree(rank(machine).value == nmod_mat(block, PRIME).rank() == 50, work)
    ours = best_time(lambda: rank(machine), repeats=20)
    theirs = best_time(lambda: nmod_mat(block, PRIME).rank())
    yield Row(work, ours, "its 2,000² block in FLINT, mod p", theirs, target=50)
    certificate = rank(machine).certificate()
    yield Row("checking that rank", best_time(lambda: check(certificate)))
    if sys.platform == "linux":
        work = "peak memory for Dyck-2 at length 12"
        done = subprocess.run([sys.executable, "-c", _DYCK], capture_output=True, check=True)
        value, peak = done.stdout.split()
        agree(int(value) == 8_191, work)
        yield Row(work, int(peak) * 1024 / 1e6, limit=1_000, unit="MB")


def _equivalence(alphabet: Alphabet, size: int, with_peer: bool = False) -> Iterator[Row]:
    pair = _pair(alphabet, size)
    left, right = (_machine(alphabet, matrices) for matrices in pair)
    work = f"certified equivalence of dense {size}-state {'WFAs' if left.is_wfa else 'VPAs'}"
    results: list[Any] = []
    ours = best_time(lambda: results.append(equivalent(left, right).certificate()), repeats=20)
    checking = best_time(lambda: agree("the same weight" in check(results[0]), work), patience=1)
    if with_peer:
        theirs = best_time(lambda: agree(_all_pairs(pair), work), patience=10)
        yield Row(work, ours, "all-pairs span closure on FLINT", theirs, target=10)
    else:
        yield Row(work, ours)
    yield Row("checking that certificate", checking, "its search", ours, target=1 / 3)


def run() -> Iterator[Row]:
    yield from _ranks()
    yield from _equivalence(NESTED, 10, with_peer=True)
    yield from _equivalence(NESTED, 16)
    yield from _equivalence(FLAT, 200)
