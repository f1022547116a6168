"""The total weight of the words of each length: the coefficients of the generating function."""

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.automata.machine import Machine
from onps.automata.weights import FLOAT, RATIONAL, Semiring, Weight
from onps.automata.weights.real import to_flint
from onps.automata.words import Kind

_Matrix = dict[Hashable, dict[Hashable, Weight]]


def length_sums(machine: Machine, length: int, *, budget: int = DEFAULT_BUDGET) -> list[Weight]:
    """Σ f(w) over the words w of each length from 0 to `length`, exactly.

    Let X_L sum M(w) over the well-matched words of length L, and A, C_γ and R_γ the matrices of
    all internals, calls and returns. A word ends in an internal symbol or in a frame, so

        X_L = X_{L−1} A + Σ_k X_{L−2−k} Σ_γ C_γ X_k R_γ.

    That is O(L²) sparse products for a VPA, and L products with a vector for a WFA. The sum is
    the semiring's: for a Boolean machine, whether any word is accepted. Float sums are exact
    and then rounded once.

    >>> from onps.automata import dyck
    >>> [int(total) for total in length_sums(dyck(1), 10)[::2]]
    [1, 1, 2, 5, 14, 42]
    """
    if length < 0:
        raise InputError(f"a length is at least 0, not {length}")
    ring = machine.semiring
    meter = Budget(budget, f"summing up to length {length:,}", "sums")
    meter.spend(length)
    steps = _Steps(machine, meter)
    sums = [steps.start]
    frames: list[_Matrix] = []
    totals = [steps.total(steps.start)]
    for _ in range(length):
        following = steps.multiply_into({}, sums[-1], steps.internal)
        for frame, before in zip(frames, reversed(sums[:-1]), strict=True):
            steps.multiply_into(following, before, frame)
        if steps.calls:
            frames.append(steps.enclose(sums[-1]))
        else:
            sums.clear()  # without frames, only the last matrix is read again
        sums.append(following)
        totals.append(steps.total(following))
    return [ring(total) for total in totals]


class _Steps:
    """Sparse matrices of a machine. Row None of an X_L is αX_L; the others are call targets."""

    def __init__(self, machine: Machine, meter: Budget) -> None:
        self.ring: Semiring = machine.semiring
        self.meter = meter
        numeric = self.ring in (RATIONAL, FLOAT)

        def lift(weight: Weight) -> Weight:
            return to_flint(Fraction(weight)) if numeric else weight

        self.zero = lift(self.ring.zero)
        self.internal: _Matrix = {}
        self.calls: dict[str | None, _Matrix] = defaultdict(dict)
        self.returns: dict[str | None, _Matrix] = defaultdict(dict)
        self.start: _Matrix = {None: {state: lift(w) for state, w in machine.initial.items()}}
        self.final: _Matrix = {state: {None: lift(w)} for state, w in machine.final.items()}
        for source, symbol, target, weight, top in machine.transitions:
            kind = machine.alphabet.kind(symbol)
            by_top = self.calls if kind is Kind.CALL else self.returns
            row = (self.internal if top is None else by_top[top]).setdefault(source, {})
            row[target] = self.ring.add(row.get(target, self.zero), lift(weight))
            if kind is Kind.CALL:
                self.start[target] = {target: lift(self.ring.one)}

    def multiply_into(self, result: _Matrix, left: _Matrix, right: _Matrix) -> _Matrix:
        add, multiply = self.ring.add, self.ring.multiply
        self.meter.work(1)
        for source, row in left.items():
            steps = len(row)
            for middle, weight in row.items():
                for target, other in right.get(middle, {}).items():
                    steps += 1
                    cells, term = result.setdefault(source, {}), multiply(weight, other)
                    if target not in cells and self.calls:
                        self.meter.spend()
                    cells[target] = add(cells[target], term) if target in cells else term
            self.meter.work(steps)
        return result

    def enclose(self, inside: _Matrix) -> _Matrix:
        """Σ_γ C_γ X R_γ."""
        frame: _Matrix = {}
        for top, call in self.calls.items():
            self.multiply_into(frame, self.multiply_into({}, call, inside), self.returns[top])
        return frame

    def total(self, sums: _Matrix) -> Weight:
        ends = self.multiply_into({}, {None: sums.get(None, {})}, self.final)
        return ends[None][None] if ends else self.zero
