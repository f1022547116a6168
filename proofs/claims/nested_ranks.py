"""Claims 5.a to 5.c: which Hankel matrix characterises weighted VPAs."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from onps.automata import Machine, dyck
from onps.automata.algebra import equivalent, hankel_block, rank, realise, reduce
from onps.automata.words import show
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.witnesses import (
    BRACKETS,
    dense_machines,
    factorial,
    shift,
    three_letters,
)
from onps.proofs.trusted import steps


def _four_states() -> str:
    found = rank(three_letters(), "nested").value, len(reduce(three_letters()).machine.states)
    require(found == (4, 4), f"the nested rank and the fewest states are {found}")
    return "the nested rank is 4 = 2², and the fewest states are 4"


def _no_machine() -> str:
    nested = hankel_block(factorial, "nested", 10, alphabet=BRACKETS).rank()
    require(nested == 2, f"the nested rank is {nested}")
    for size in range(1, 21):
        rows = ["c" * i + "r" * i for i in range(size)]
        columns = [("c" * j, "r" * j) for j in range(size)]
        found = hankel_block(factorial, "context", rows=rows, columns=columns).determinant()
        expected = math.prod(math.factorial(k) ** 2 for k in range(size))
        require(found == expected, f"the determinant of size {size} is {found}")
    return "nested rank 2 up to length 10, and det[(i+j)!] = Π (k!)² ≠ 0 up to size 20"


def _within_bounds(states: int) -> str:
    for kind, bound in (("nested", states), ("context", states**2)):
        require(not (found := _above(states, kind, bound)), str(found))
    return "4 machines, on blocks of all words of up to 4 symbols"


def _above(states: int, kind: str, bound: int) -> str | None:
    """The blocks are filled word by word, since the span method assumes these very bounds."""
    ranks = (hankel_block(machine, kind, 4).rank() for machine in dense_machines(states, 4))
    return next((f"n = {states} can have {kind} rank {r}" for r in ranks if r > bound), None)


def _fewer_states() -> str | None:
    found = rank(shift(2), "context").value
    return f"the shift machine has 2 states and context rank {found}" if found > 2 else None


def _attained() -> str:
    for states in range(1, 6):
        found = [rank(shift(states), kind).value for kind in ("nested", "context")]
        require(found == [states, states**2], f"n = {states}: the ranks are {found}")
    return "the shift machines have ranks n and n² for n ≤ 5"


def _rebuilt() -> Iterator[tuple[Machine, int, Machine]]:
    """Machines, with their context rank and what `realise` makes of their weights alone."""
    for machine in [dyck(2), shift(2), *dense_machines(1, 2), *dense_machines(2, 3)]:
        alphabet = machine.alphabet
        short = list(alphabet.well_matched_words(3))
        nests = product(short, alphabet.calls, short, alphabet.returns)
        rows = [*short, *((*u, a) for u in short for a in alphabet.internals)]
        rows += [(*u, call, *v, close) for u, call, v, close in nests]
        block = hankel_block(machine, "context", 3, rows=dict.fromkeys(rows))
        yield machine, int(rank(machine, "context").value), realise(block)


def _realised() -> str:
    ranks = []
    for machine, size, built in _rebuilt():
        require(len(built.states) == size, f"{built!r} for context rank {size}")
        require(len(built.stack_symbols) <= size * len(machine.alphabet.calls), f"{built!r}")
        require(equivalent(machine, built), f"{built!r} differs from {machine!r}")
        ranks.append(size)
    return f"machines of context ranks {ranks}, each equal to its source on every word"


def _forgetful_stack() -> str | None:
    for machine, _, built in _rebuilt():
        if len(machine.alphabet.calls) == 1:
            moves = [(*move[:4], move.stack and "c") for move in built.transitions]
            forgetful = Machine(built.alphabet, built.initial, built.final, moves)
            if (word := equivalent(machine, forgetful).witness) is not None:
                return f"it then differs on {show(word)}"
    return None


def _shift_certificates() -> list[dict[str, Any]]:
    return [rank(shift(n), kind).certificate() for n in (2, 3) for kind in ("nested", "context")]


CLAIMS = [
    Claim(
        id="5.a",
        title="The nested rank does not characterise weighted VPAs",
        statement="As the manuscript quotes Labai and Makowsky, and under our definitions: f has "
        "an n-state weighted VPA if and only if its nested rank is at most n².",
        status=Status.REFUTED,
        method="two counterexamples, by exact ranks",
        scope="the 'if' direction, at n = 2; k! on blocks of up to 20 rows",
        proof="The indicator of aaa has nested rank 4 = 2². Its alphabet has no calls, so a VPA "
        "for it is a WFA, which needs as many states as that rank: 4. Worse, in characteristic 0, "
        "f(c^k r^k) = k! has "
        "nested rank 2 and no machine at all. A machine would give α Φ^k(I) η, which obeys a "
        "linear recurrence, but det[(i+j)!] is never zero. This concerns the statement as it is "
        "quoted, and says nothing of their paper, whose full text we have not read and whose "
        "definitions may differ.",
        trusted=steps("factorisation"),
        checks=[Check("aaa needs four states", _four_states), Check("k! on c^k r^k", _no_machine)],
        certificates=lambda: [rank(three_letters(), "nested").certificate()],
    ),
    Claim(
        id="5.b",
        title="The ranks of an n-state machine",
        statement="An n-state weighted VPA has nested rank at most n and context rank at most n², "
        "and both bounds are attained.",
        status=Status.CHECKED,
        method="exact ranks of blocks and of spans, with certificates",
        scope="bounds on 12 dense machines, n ≤ 3; attained for n ≤ 5",
        proof="For well-matched u and v, f(uv) = (α M(u)) (M(v) η) factors through n dimensions. "
        "f(u w v) is linear in the n² entries of M(w). A cyclic shift and the projection on one "
        "state generate all n × n matrices, so their machine attains both bounds.",
        checks=[
            *(Check(f"the bounds at n = {n}", partial(_within_bounds, n)) for n in (1, 2, 3)),
            Check("the bounds are attained", _attained),
        ],
        mutants=[
            Mutant("the nested rank is below n", partial(_above, 2, "nested", 1)),
            Mutant("the context rank is below n²", partial(_above, 2, "context", 3)),
        ],
        certificates=_shift_certificates,
    ),
    Claim(
        id="5.c",
        title="The context rank characterises weighted VPAs",
        statement="Over a field, f has a weighted VPA exactly when its context rank r is finite, "
        "and then one with r states and r·|calls| stack symbols. This is the nested-word form of "
        "the theorem of Bozapalidis and Louscou-Bozapalidou (1983) on tree series.",
        status=Status.CHECKED,
        method="realisation from a block, then exact equivalence with certificates",
        scope="7 machines, r ≤ 4",
        proof="A machine has finite context rank by 5.b. Conversely, words with equal rows can "
        "replace each other in any context, so the row space is an algebra on which each Φ acts. "
        "Take a basis b_p of it as the states. An internal symbol multiplies on the right, a call "
        "c pushes (c, p) and moves to the empty word's row, and a return r from q gives "
        "b_p Φ_cr(b_q). The fewest states lie between max(nested rank, √r) and r.",
        dependencies=["5.b"],
        checks=[Check("the machine built from the block is equivalent", _realised)],
        mutants=[
            Mutant("a call need not push its state", _forgetful_stack),
            Mutant("r states are always needed", _fewer_states),
        ],
        certificates=lambda: [equivalent(a, b).certificate() for a, _, b in _rebuilt()],
    ),
]
