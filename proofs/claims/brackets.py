"""Claims 5.1 and 5.3: what a stack remembers, and neither a flat state nor a window can."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import inf
from typing import Any

import z3

from onps.automata import dyck
from onps.automata.algebra import HankelBlock, hankel_block, rank
from onps.automata.words import show
from onps.proofs.brackets import RUNS_SPLIT, Brackets, is_the_shipped_machine
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.solver import Lemma, Lemmas, Sequent, Term
from onps.proofs.trusted import ON_RUNS, TIED_PAIRS, steps

_DEPTHS = {1: 6, 2: 6, 3: 4}
"""For each m, the largest k whose block is built."""


def _block_words(d: Brackets) -> tuple[Any, Any, Any]:
    """The functions u and v from lists of types to words, and whether two lists have one length."""
    calls, returns = (z3.Function(name, d.stack, d.word) for name in ("u", "v"))
    return calls, returns, z3.Function("same_length", d.stack, d.stack, z3.BoolSort(d.word.ctx))


def _matching(context: Any, *, typed: bool = True) -> Sequent:
    """For lists a and b of one length, u_a v_b restores any stack if a = b, and else dies.

    By induction on a. Here u_(t::a) = c_t u_a and v_(t::b) = v_b r_t.
    """
    d = Brackets(context, typed=typed)
    types, word = d.stack, d.word
    calls, returns, level = _block_words(d)
    a, b, stack = z3.Consts("a b s", types)
    inner = types.below(a), types.below(b)
    last = word.cons(d.symbol.ret(types.top(b)), word.empty)
    start = d.state.live(stack)
    opened = d.run(calls(a), start)
    closing = d.run(returns(inner[1]), opened)
    both = z3.And(types.is_push(a), types.is_push(b))
    longer = word.cons(d.symbol.call(types.top(a)), calls(inner[0]))
    definitions = [
        level(a, b) == z3.If(both, level(*inner), a == b),
        calls(a) == z3.If(types.is_push(a), longer, word.empty),
        returns(b) == z3.If(types.is_push(b), d.join(returns(inner[1]), last), word.empty),
        *(d.run_at(calls(a), start), d.run_at(word.empty, opened), d.run_at(last, closing)),
        d.run_at(word.empty, d.step(word.first(last), closing)),
    ]
    end = d.run(returns(b), opened)
    return Sequent(
        [level(a, b)],
        end == z3.If(a == b, start, d.state.dead),
        [both],
        {"a": a, "b": b, "stack": stack, "end": end},
        definitions=definitions,
        uses=[RUNS_SPLIT.at(context, u=returns(inner[1]), v=last, s=opened)],
        smaller=[(both, {"a": inner[0], "b": inner[1], "s": types.push(types.top(a), stack)})],
    )


_MATCHING = Lemma("u_a v_b restores the stack if a = b, and dies otherwise", _matching)


def _entry(context: Any) -> Sequent:
    """So the machine accepts the word u_a v_b exactly when a = b."""
    d = Brackets(context)
    (calls, returns, level), (a, b) = _block_words(d), z3.Consts("a b", d.stack)
    accepted = d.run(d.join(calls(a), returns(b)), d.start) == d.start
    uses = [
        RUNS_SPLIT.at(context, u=calls(a), v=returns(b), s=d.start),
        _MATCHING.at(context, s=d.stack.bottom),
    ]
    return Sequent([level(a, b)], accepted == (a == b), uses=uses)


def _unbounded(context: Any) -> Sequent:
    """m^k > k for m ≥ 2, by induction on k."""
    integer = z3.IntSort(context)
    (m, k), power = z3.Ints("m k", context), z3.Function("power", integer, integer)
    definition = power(k) == z3.If(k > 0, m * power(k - 1), 1)
    return Sequent(
        [m >= 2, k >= 0], power(k) > k, definitions=[definition], smaller=[(k > 0, {"k": k - 1})]
    )


def _block(pairs: int, depth: int, *, order: int = -1) -> HankelBlock:
    lists = list(product(range(1, pairs + 1), repeat=depth))
    rows = [[f"c{i}" for i in a] for a in lists]
    columns = [[f"r{i}" for i in b[::order]] for b in lists]
    return hankel_block(dyck(pairs), rows=rows, columns=columns)


def _off_identity(block: HankelBlock) -> str | None:
    for (i, u), (j, v) in product(enumerate(block.rows), enumerate(block.columns)):
        if (entry := block.entries[i][j]) != (i == j):
            return f"entry ({i}, {j}) is f({show(u + v)}) = {entry}"
    return None


def _one_bracket() -> str | None:
    ranks = [_block(1, depth).rank() for depth in range(4)]
    return f"for k = 0..3 the ranks are {ranks}" if len(set(ranks)) == 1 else None


def _sympy_rank(entries: Sequence[Sequence[Fraction]]) -> int:
    """Sympy's sparse elimination is its own Python code, and shares none with FLINT's."""
    from sympy import QQ
    from sympy.polys.matrices import DomainMatrix

    rows = [[QQ(entry.numerator, entry.denominator) for entry in row] for row in entries]
    return int(DomainMatrix(rows, (len(rows), len(rows[0])), QQ).to_sparse().rank())


def _exact_ranks() -> str:
    for pairs, most in _DEPTHS.items():
        for depth in range(most + 1):
            block, where = _block(pairs, depth), f"at m = {pairs}, k = {depth}"
            require(not (fault := _off_identity(block)), f"{where}, {fault}")
            ranks = block.rank(), _sympy_rank(block.entries)
            require(ranks == (pairs**depth,) * 2, f"{where}, FLINT and sympy give ranks {ranks}")
    sizes = "; ".join(f"m = {pairs}, k ≤ {most}" for pairs, most in _DEPTHS.items())
    return f"the identity, of rank m^k by both FLINT and sympy, for {sizes}"


def _infinite_ranks() -> list[dict[str, Any]]:
    ranks = [rank(dyck(pairs)) for pairs in (2, 3)]
    require(all(found.value == inf for found in ranks), "a Dyck machine has a finite flat rank")
    return [found.certificate() for found in ranks]


def _window_at(d: Brackets, type: Term, length: Term, back: Term) -> Term:
    """The symbol that stands `back` places before the end of c_type x^length, from 1."""
    return z3.If(length + 1 - back == 0, d.symbol.call(type), d.symbol.filler)


def _windows_agree(context: Any, *, extra: int = 0) -> Sequent:
    """The last L symbols of c_i x^L are the same for every i."""
    d = Brackets(context)
    (i, j), (length, back) = z3.Consts("i j", d.type), z3.Ints("L back", context)
    ours, theirs = (_window_at(d, type, length, back) for type in (i, j))
    shown = {"L": length, "places back": back, "one history has": ours, "another": theirs}
    return Sequent([length >= 0, back >= 1, back <= length + extra], ours == theirs, show=shown)


_WINDOWS_AGREE = Lemma("every history has the same window", _windows_agree)


def _hits_are_one_distribution(context: Any) -> Sequent:
    """Σ_{i≤n} q(r_i | window of history i) = Σ_{i≤n} q(r_i | window of history 1), for any q.

    `back` is chosen as a place where the two windows differ, if there is one.
    """
    d, integer, real = Brackets(context), z3.IntSort(context), z3.RealSort(context)
    window, type = z3.ArraySort(integer, d.symbol), z3.Function("type", integer, d.type)
    seen, q = z3.Function("seen", integer, window), z3.Function("q", window, integer, real)
    hits, mass = (z3.Function(name, integer, real) for name in ("hits", "mass"))
    n, length, back = z3.Ints("n L back", context)

    def seen_at(i: Term) -> Term:
        inside = z3.And(back >= 1, back <= length)
        symbol = z3.If(inside, _window_at(d, type(i), length, back), d.symbol.filler)
        return seen(i)[back] == symbol

    first = z3.IntVal(1, context)
    definitions = [
        *(seen_at(first), seen_at(n)),
        z3.Implies(seen(1) != seen(n), seen(1)[back] != seen(n)[back]),
        hits(n) == z3.If(n > 0, hits(n - 1) + q(seen(n), n), 0),
        mass(n) == z3.If(n > 0, mass(n - 1) + q(seen(1), n), 0),
    ]
    return Sequent(
        [n >= 0, length >= 0],
        hits(n) == mass(n),
        [n > 1, type(1) != type(n)],
        definitions=definitions,
        uses=[_WINDOWS_AGREE.at(context, i=type(1), j=type(n))],
        smaller=[(n > 0, {"n": n - 1})],
    )


_HITS = Lemma("so the hits sum to the mass of one distribution", _hits_are_one_distribution)


def _accuracy(context: Any, *, spare: int = 0) -> Sequent:
    """The mean of the hits over a uniform I is at most 1/m, as q's mass is at most 1."""
    integer, real = z3.IntSort(context), z3.RealSort(context)
    hits, mass = (z3.Function(name, integer, real) for name in ("hits", "mass"))
    (m, length), accuracy = z3.Ints("m L", context), z3.Real("accuracy", context)
    return Sequent(
        [m >= 1, length >= 0, mass(m) <= 1, accuracy * m == hits(m)],
        accuracy * (m + spare) <= 1,
        show={"m": m, "q's mass on the returns": mass(m), "accuracy": accuracy},
        uses=[_HITS.at(context, n=m)],
    )


def _fillers(d: Brackets) -> Any:
    """The function from L to the word x^L."""
    return z3.Function("fillers", z3.IntSort(d.word.ctx), d.word)


def _fillers_keep_the_stack(context: Any) -> Sequent:
    """run(x^L, s) = s, by induction on L."""
    d = Brackets(context)
    fillers, n, state = _fillers(d), z3.Int("L", context), z3.Const("s", d.state)
    longer = d.word.cons(d.symbol.filler, fillers(n - 1))
    return Sequent(
        [n >= 0],
        d.run(fillers(n), state) == state,
        [n > 0],
        definitions=[fillers(n) == z3.If(n > 0, longer, d.word.empty), d.run_at(fillers(n), state)],
        smaller=[(n > 0, {"L": n - 1})],
    )


_FILLERS = Lemma("fillers keep the stack", _fillers_keep_the_stack)


def _stack_predicts(context: Any, *, typed: bool = True) -> Sequent:
    """After c_i x^L the top of the stack is i, and r_j completes the word exactly when j = i."""
    d = Brackets(context, typed=typed)
    (i, j), length = z3.Consts("i j", d.type), z3.Int("L", context)
    history = d.word.cons(d.symbol.call(i), _fillers(d)(length))
    end = d.run(history, d.start)
    completes = d.step(d.symbol.ret(j), end) == d.start
    return Sequent(
        [length >= 0],
        z3.And(d.stack.top(d.state.stack(end)) == i, completes == (i == j)),
        show={"i": i, "j": j, "r_j is accepted": completes},
        definitions=[d.run_at(history, d.start)],
        uses=[_FILLERS.at(context, s=d.step(d.symbol.call(i), d.start))],
    )


_ACCURACY = Lemma("so the accuracy is at most 1/m", _accuracy)
_STACK_PREDICTS = Lemma("so the top of the stack is the right return", _stack_predicts)


def _best_accuracy(prior: Sequence[Fraction], length: int, window: int) -> Fraction:
    """The best predictor of the return that the shipped machine accepts, from a window."""
    machine = dyck(len(prior), fillers=["x"])
    chances: dict[tuple[str, ...], dict[str, Fraction]] = {}
    for call, weight in zip(machine.alphabet.calls, prior, strict=True):
        history = (call, *["x"] * length)
        seen = chances.setdefault(history[len(history) - window :], {})
        for answer in machine.alphabet.returns:
            seen[answer] = seen.get(answer, 0) + weight * machine.weight((*history, answer))
    return sum((max(seen.values()) for seen in chances.values()), Fraction(0))


def _accuracies() -> str:
    for pairs, length in product(range(1, 6), range(9)):
        uniform = [Fraction(1, pairs)] * pairs
        best = [_best_accuracy(uniform, length, window) for window in (length, length + 1)]
        require(best == [uniform[0], 1], f"at m = {pairs}, L = {length} the accuracies are {best}")
    return "exactly 1/m from L symbols and 1 from L + 1, for m ≤ 5 and L ≤ 8"


def _skewed() -> str | None:
    best = _best_accuracy([Fraction(2, 3), Fraction(1, 3)], 1, 1)
    return f"m = 2 and P(I = 1) = 2/3 allow {best}" if best > Fraction(1, 2) else None


_TIE = Lemmas(
    f"the lemmas' step is that of the shipped Dyck machine, for each m ≤ {TIED_PAIRS}",
    [
        Lemma(
            f"the shipped machine, m = {pairs}{', with a filler' * len(fillers)}",
            partial(is_the_shipped_machine, pairs=pairs, fillers=fillers),
        )
        for pairs, fillers in product(range(1, TIED_PAIRS + 1), ([], ["x"]))
    ],
)

CLAIMS = [
    Claim(
        id="5.1",
        title="Nesting has infinite flat rank",
        statement="For the Dyck language D_m, the prefixes c_a1..c_ak against the suffixes "
        "r_bk..r_b1 form the identity of size m^k. So for m ≥ 2 the flat rank is infinite.",
        status=Status.PROVED,
        method="induction on lists of an uninterpreted sort, in Z3 and cvc5; exact ranks",
        scope="all k and m",
        proof="Running uv is running u and then v. By induction on k, from any stack the word "
        "u_a v_b restores that stack if a = b and dies otherwise: the first call pushes a_1, the "
        "middle restores the longer stack or dies, and the last return pops exactly when "
        "b_1 = a_1. So the block is the identity, and its rank m^k exceeds k when m ≥ 2.",
        trusted=steps(*ON_RUNS, "the product rule", "an identity block has full rank"),
        checks=[
            RUNS_SPLIT,
            _MATCHING,
            Lemma("the block's entry is 1 exactly when a = b", _entry),
            Lemma("m^k is unbounded for m ≥ 2", _unbounded),
            _TIE,
            Check("the shipped machine's blocks, exactly", _exact_ranks),
        ],
        mutants=[
            _MATCHING.mutant("a return may ignore its type", typed=False),
            Mutant("the suffix need not be reversed", lambda: _off_identity(_block(2, 2, order=1))),
            Mutant("these blocks grow for m = 1 too", _one_bracket),
        ],
        certificates=_infinite_ranks,
    ),
    Claim(
        id="5.3",
        title="A window forgets what a stack keeps",
        statement="After c_I x^L with I uniform on 1..m, a predictor that sees the last L symbols "
        "gives the right return with probability at most 1/m, and one with a stack always does.",
        status=Status.PROVED,
        method="induction in Z3 and cvc5, with the predictor an uninterpreted function",
        scope="all L and m; every predictor, random ones too",
        proof="The last L symbols are x^L whatever I is, so the predictor's distribution q does "
        "not depend on I, and its accuracy is (1/m) Σ_i q(r_i) ≤ 1/m. Fillers leave the stack "
        "of 5.1's machine alone, so its top is still I, and r_I is the only return that it allows.",
        dependencies=["5.1"],
        trusted=steps(*ON_RUNS),
        checks=[
            *(_WINDOWS_AGREE, _HITS, _ACCURACY, _FILLERS, _STACK_PREDICTS),
            Check("the best predictors on the shipped machine, exactly", _accuracies),
        ],
        mutants=[
            _WINDOWS_AGREE.mutant("a window of L + 1 is as blind", extra=1),
            _ACCURACY.mutant("the accuracy is at most 1/(m + 1)", spare=1),
            Mutant("I need not be uniform", _skewed),
            _STACK_PREDICTS.mutant("a counter would do for the stack", typed=False),
        ],
    ),
]
