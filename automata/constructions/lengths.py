"""The total weight of the words of each length: the coefficients of the generating function."""

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.forward import Forward, Position
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.weights import Weight
from onps.automata.words import PREFIXES, Alphabet, Kind


@takes_machines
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
    ring, kind = machine.semiring, machine.alphabet.kind
    meter = Budget(budget, f"summing up to length {length:,}", "sums")
    meter.spend(length)
    # With one symbol of each kind, parallel transitions add up to A, C_γ and R_γ.
    call, close, internal = (PREFIXES[each] for each in Kind)
    merged = Machine(
        Alphabet(call, close, internal),
        {state: ring.lift(weight) for state, weight in machine.initial.items()},
        {state: ring.lift(weight) for state, weight in machine.final.items()},
        (
            (p, PREFIXES[kind(a) or Kind.INTERNAL], q, ring.lift(w), top)
            for p, a, q, w, top in machine.transitions
        ),
        weights=ring.working,
    )
    forward, add = Forward(merged, ring.working, budget=meter), ring.working.add
    last = forward.start(ring.working)  # X_L, with the row α X_L and one for each state entered
    last.cells.update(
        {(q, q): ring.working.one for _, a, q, _, _ in merged.transitions if a == call}
    )
    earlier: list[tuple[Position, Position | None]] = []
    totals = [forward.total(last, ring.working)]
    for _ in range(length):
        after = forward.onward(last)
        cells = after[internal].cells if internal in after else {}
        for (inner, _), (_, called) in zip(earlier, reversed(earlier), strict=True):
            meter.work(1)
            closed = (
                called and inner.cells and forward.step(called._replace(cells=inner.cells), close)
            )
            for cell, weight in closed.cells.items() if closed else ():
                cells[cell] = add(cells[cell], weight) if cell in cells else weight
        if merged.stack_symbols:  # without frames, only the last matrix is read again
            meter.spend(len(cells))
            earlier.append((last, after.get(call)))
        last = Position(cells, {})
        totals.append(forward.total(last, ring.working))
    return [ring.lower(total) for total in totals]
