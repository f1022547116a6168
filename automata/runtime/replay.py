"""The last resort, for words whose runs cancel too nearly for 106 bits.

The word becomes a program of matrix products, which runs in FLINT's ball arithmetic (Johansson
2017) at rising precision until the ball settles the answer. Weights are scaled to integers, so a
ball that holds no integer but 0 proves a zero. Products form a balanced tree: in a chain, each
step would widen the balls by a constant factor. Equal subtrees are computed once.

Large sparse machines, and those over an ordered semiring, go to the exact evaluator instead.
"""

import math
import operator
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpz, fmpz_mat

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Codes

REPLAY_BUDGET = 10**11
"""The most work for one word, in products of 64-bit integers. It is estimated ahead."""

_CALL_COST, _TERM_COST = 3000, 20  # one call into FLINT, and one term of a sum, in such products
_SHARED_ENTRIES = 2**20  # the most matrix entries that are kept to be used again
_MULTIPLY, _ADD = 0, 1
_precision_lock = threading.Lock()  # FLINT has one precision for the whole process


class _Symbol(NamedTuple):
    """A code's matrices, by stack symbol, as integers over one denominator."""

    matrices: dict[int, Any]
    denominator: Any
    bits: float


class Replay:
    def __init__(self, machine: Machine, arcs: Arcs) -> None:
        self.machine, self.arcs = machine, arcs
        self._symbols: dict[int, _Symbol] = {}

    def signed_log(self, codes: Codes, products: int) -> tuple[int, float]:
        """The result for a well-matched word on which the general engine formed these products."""
        budget = Budget(REPLAY_BUDGET, "a word whose weights cancel", "multiplications")
        if not self._is_dense:
            limbs = 1 if self.arcs.best else int(len(codes) * self._growth / 64) + 1
            budget.spend(products * (_CALL_COST + _TERM_COST * limbs))
            symbols = self.machine.alphabet.symbols
            return self.machine.signed_log_weight(symbols[code] for code in codes.tolist())
        word = [self.arcs.start, *codes.tolist(), self.arcs.end]
        used, counts = np.unique(word, return_counts=True)
        program = _Program(self.arcs, {code: self._symbol(code) for code in used.tolist()}, budget)
        program.read(word)
        passes = program.passes()
        while True:
            precision, cost = next(passes)
            budget.spend(cost)
            with _precision_lock, ctx.workprec(precision):
                total = program.run()[0, 0]
                if abs(total) < 1:
                    return 0, -math.inf
                if total.rel_accuracy_bits() > 60:
                    for code, count in zip(used.tolist(), counts.tolist(), strict=True):
                        total /= arb(self._symbols[code].denominator) ** count
                    return (1 if total > 0 else -1), float(abs(total).log())

    @cached_property
    def _is_dense(self) -> bool:
        arcs = self.arcs
        entries = len(np.unique(arcs.code * arcs.tops + arcs.top)) * arcs.states**2
        return not arcs.best and (arcs.states <= 32 or entries <= 32 * len(arcs.code))

    @cached_property
    def _growth(self) -> float:
        """About the most bits that a step adds to an exact weight."""
        arcs, steps = self.arcs, len(self.machine.transitions)
        ratios = (
            weight.as_integer_ratio()
            for weight in arcs.numbers[: len(self.machine.transitions.weights)]
        )
        height = max((abs(top) * bottom for top, bottom in ratios), default=1)
        _, fan_out = np.unique(
            (arcs.labels * arcs.states + arcs.source)[:steps], return_counts=True
        )
        return math.log2(height * int(fan_out.max(initial=1)))

    def _symbol(self, code: int) -> _Symbol:
        if code not in self._symbols:
            arcs, chosen = self.arcs, np.flatnonzero(self.arcs.code == code).tolist()
            ratios = [arcs.numbers[value].as_integer_ratio() for value in arcs.value[chosen]]
            denominator = math.lcm(*{bottom for _, bottom in ratios})
            rows = 1 if code == arcs.start else arcs.states
            columns = 1 if code == arcs.end else arcs.states
            matrices: dict[int, Any] = defaultdict(lambda: fmpz_mat(rows, columns))
            sums: dict[int, int] = defaultdict(int)
            for arc, (top, bottom) in zip(chosen, ratios, strict=True):
                source, entry = int(arcs.source[arc]), top * (denominator // bottom)
                matrices[int(arcs.top[arc])][source, int(arcs.target[arc])] = entry
                sums[source] += abs(entry)
            balls = {top: arb_mat(matrix) for top, matrix in matrices.items()}
            self._symbols[code] = _Symbol(balls, fmpz(denominator), math.log2(max(sums.values())))
        return self._symbols[code]


class _Program:
    """Sums and products of matrices. Nodes are numbered: the symbols' matrices, then the steps."""

    def __init__(self, arcs: Arcs, symbols: dict[int, _Symbol], budget: Budget) -> None:
        self.arcs, self.budget = arcs, budget
        self.leaves: list[Any] = []
        self.nodes: dict[int, dict[int, int]] = defaultdict(dict)  # by code and stack symbol
        self.bits, self.rows = array("d"), array("q")  # by node; the bits are an upper bound
        for code, symbol in symbols.items():
            for top, matrix in symbol.matrices.items():
                self.nodes[code][top] = len(self.leaves)
                self.leaves.append(matrix)
                self.bits.append(symbol.bits)
                self.rows.append(matrix.nrows())
        self.steps = array("q")  # an operation and two nodes each
        self.shared: dict[tuple[int, int, int], int] = {}

    def read(self, word: Sequence[int]) -> None:
        """Keeps each open frame's factors like the digits of a binary counter, all on one stack."""
        arcs, nodes = self.arcs, self.nodes
        # A vector is cheaper to multiply than a matrix, and a short chain loses few bits.
        chain = len(word) <= 32 * arcs.states
        factors: list[int] = []
        frames: list[tuple[int, int, int]] = []
        base = count = 0
        for code in word:
            if code < arcs.first_return:
                frames.append((code, base, count))
                base, count = len(factors), 0
                continue
            if code < arcs.first_internal:
                inner = self._fold(factors, base)
                call, base, count = frames.pop()
                node = self._wrap(nodes[call], inner, nodes[code])
            else:
                node = nodes[code][0]
            carry = count = count + 1
            while len(factors) > base and (not carry & 1 or (chain and not frames)):
                node, carry = self._step(_MULTIPLY, factors.pop(), node), carry >> 1
            factors.append(node)
        self.result = self._fold(factors, 0)

    def _fold(self, factors: list[int], base: int) -> int | None:
        node = None
        for factor in factors[base:]:
            node = factor if node is None else self._step(_MULTIPLY, node, factor)
        del factors[base:]
        return node

    def _wrap(self, calls: dict[int, int], inner: int | None, returns: dict[int, int]) -> int:
        total = -1
        for top in calls.keys() & returns.keys():
            left = calls[top] if inner is None else self._step(_MULTIPLY, calls[top], inner)
            term = self._step(_MULTIPLY, left, returns[top])
            total = term if total < 0 else self._step(_ADD, total, term)
        return total

    def _step(self, operation: int, left: int, right: int) -> int:
        key = operation, left, right
        if key in self.shared:
            return self.shared[key]
        self.budget.spend(_CALL_COST)
        bits, node = self.bits, len(self.bits)
        if len(self.shared) * (self.arcs.states**2 + 8) < _SHARED_ENTRIES:
            self.shared[key] = node
        self.steps.extend(key)
        bits.append(max(bits[left], bits[right]) + 1 if operation else bits[left] + bits[right])
        self.rows.append(self.rows[left])
        return node

    def passes(self) -> Iterator[tuple[int, int]]:
        """Rising precisions and their costs. Each costs twice the last, or else rounds nothing."""
        precision, last = 256, 0
        while True:
            cost = self._cost(precision)
            if cost >= 2 * last or precision > self.bits[-1] + 64:
                yield precision, cost
                last = cost
            precision *= 4

    def _cost(self, precision: int) -> int:
        """An estimate, in products of 64-bit integers, that allows for fast multiplication."""
        operations, left, right = np.array(self.steps).reshape(-1, 3).T
        limbs = np.minimum(self.bits, precision) // 64 + 1
        long, short = np.maximum(limbs[left], limbs[right]), np.minimum(limbs[left], limbs[right])
        per_term = _TERM_COST + long * np.minimum(short, np.minimum(4 * np.sqrt(short), 400))
        terms = np.array(self.rows)[left] * self.arcs.states ** (2 - operations)
        return int((_CALL_COST + terms * per_term).sum())

    def run(self) -> Any:
        """The result, at FLINT's current precision. Each node is dropped after its last use."""
        steps = np.array(self.steps).reshape(-1, 3)
        uses = np.bincount(steps[:, 1:].ravel()).tolist()
        values, operations = dict(enumerate(self.leaves)), (operator.mul, operator.add)
        fields = iter(self.steps)
        for node, (operation, *operands) in enumerate(
            zip(fields, fields, fields, strict=True), len(self.leaves)
        ):
            values[node] = operations[operation](values[operands[0]], values[operands[1]])
            for operand in operands:
                uses[operand] -= 1
                if not uses[operand]:
                    del values[operand]
        return values[self.result]  # type: ignore[index]
