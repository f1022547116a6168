"""Claims 5.1a and 5.2: what the Dyck languages cost a machine without a stack."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import z3

from onps.automata import Machine, cut, dyck
from onps.automata.algebra import hankel_block, rank
from onps.proofs.brackets import RUNS_SPLIT, Brackets, datatype
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.openfst import words_by_pynini
from onps.proofs.solver import Lemma, Sequent, Term
from onps.proofs.trusted import ON_RUNS, steps

_FIELDS = ("rational", "gf(2)", "gf(3)")
_SIZES = list(product((1, 2, 3), range(5)))
_BLOCKS = [(1, 6), (2, 3), (3, 2)]


def _stacks(pairs: int, depth: int) -> int:
    return sum(pairs**height for height in range(depth + 1))


def _wrong_rank(formula: Callable[[int, int], int], field: str = "rational") -> str | None:
    """The first size at which the cut machine or the block does not have the formula's rank."""
    for pairs, depth in _SIZES:
        whole = rank(dyck(pairs, depth, weights=field)).value
        block = rank(dyck(pairs, weights=field), length=depth).value
        if not whole == block == (claimed := formula(pairs, depth)):
            return f"m = {pairs}, d = {depth}: the ranks are {whole} and {block}, not {claimed}"
    return None


def _ranks_over(field: str) -> str:
    require((wrong := _wrong_rank(_stacks, field)) is None, str(wrong))
    return f"{2 * len(_SIZES)} ranks, up to {_stacks(*_SIZES[-1])}"


def _blocks_twice() -> str:
    from sympy import GF, QQ
    from sympy.polys.matrices import DomainMatrix

    shapes = []
    for (pairs, length), (field, domain) in product(
        _BLOCKS, zip(_FIELDS, (QQ, GF(2), GF(3)), strict=True)
    ):
        block = hankel_block(dyck(pairs, weights=field), length=length)
        rows = [[int(entry) for entry in row] for row in block.entries]
        ranks = block.rank(), DomainMatrix.from_list(rows, domain).to_sparse().rank()
        require(set(ranks) == {_stacks(pairs, length)}, f"m = {pairs} over {field}: {ranks}")
        shapes.append(block.shape[0])
    return f"FLINT and sympy agree on {len(shapes)} blocks of up to {max(shapes)} rows"


def _cut_certificates() -> Iterator[dict[str, Any]]:
    for pairs in (1, 2, 3):
        yield rank(dyck(pairs, 3)).certificate()
        yield rank(dyck(pairs), length=3).certificate()


class _OneType(Brackets):
    """The words c^n and r^n and the stacks t^h of one bracket type t, which every D_m has."""

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        integer, self.t = z3.IntSort(context), z3.Const("t", self.type)
        self.calls, self.returns = (z3.Function(name, integer, self.word) for name in "cr")
        self.pile = z3.Function("pile", integer, self.stack)

    def pile_at(self, height: Term) -> Term:
        """The definition of `pile`, at this height."""
        taller = self.stack.push(self.t, self.pile(height - 1))
        return self.pile(height) == z3.If(height > 0, taller, self.stack.bottom)

    def at(self, height: Term) -> Term:
        """The state with this many open calls. Below 0 the run is dead."""
        return z3.If(height >= 0, self.state.live(self.pile(height)), self.state.dead)

    def climbs(self, n: Term, height: Term) -> Term:
        after = self.run(self.calls(n), self.at(height))
        return z3.Implies(height >= 0, after == self.at(height + n))

    def descends(self, n: Term, height: Term) -> Term:
        return self.run(self.returns(n), self.at(height)) == self.at(height - n)


def _powers(context: Any) -> Sequent:
    """From any height h, c^n leads to h + n and r^n to h - n. By induction on n."""
    d, (n, height) = _OneType(context), z3.Ints("n h", context)
    definitions = [d.pile_at(height), d.pile_at(height + 1)]
    for power, symbol in ((d.calls, d.symbol.call(d.t)), (d.returns, d.symbol.ret(d.t))):
        definitions += [
            power(n) == z3.If(n > 0, d.word.cons(symbol, power(n - 1)), d.word.empty),
            d.run_at(power(n), d.at(height)),
        ]
    return Sequent(
        [n >= 0],
        z3.And(d.climbs(n, height), d.descends(n, height)),
        [n > 0, height > 0],
        definitions=definitions,
        smaller=[(n > 0, {"n": n - 1, "h": height + step}) for step in (1, -1)],
    )


_POWERS = Lemma("c^n adds n to the height, and r^n takes n away", _powers)


def _diagonal(context: Any, *, closed: bool = True) -> Sequent:
    """So the machine accepts c^i r^j exactly when i = j."""
    d, (i, j), zero = _OneType(context), z3.Ints("i j", context), z3.IntVal(0, context)
    accepted = d.run(d.join(d.calls(i), d.returns(j)), d.start) == d.start
    expected = i == j if closed else z3.Or(i == j, z3.And(i == j + 1, j <= 1))
    return Sequent(
        [i >= 0, j >= 0],
        accepted == expected,
        show={"i": i, "j": j, "accepted": accepted},
        definitions=[d.pile_at(zero), d.pile_at(i - j)],
        uses=[
            RUNS_SPLIT.at(context, u=d.calls(i), v=d.returns(j), s=d.start),
            _POWERS.at(context, n=i, h=zero),
            _POWERS.at(context, n=j, h=i),
        ],
    )


def _dead_stays_dead(context: Any) -> Sequent:
    """By induction on the word."""
    d = Brackets(context)
    word, dead = z3.Const("w", d.word), d.state.dead
    longer = d.word.is_cons(word)
    return Sequent(
        [],
        d.run(word, dead) == dead,
        [longer],
        definitions=[d.run_at(word, dead)],
        smaller=[(longer, {"w": d.word.rest(word)})],
    )


_DEAD = Lemma("a dead run stays dead", _dead_stays_dead)


def _indicator(context: Any, *, typed: bool = True) -> Sequent:
    """A well-matched word restores any stack if it is in D_m, and else dies.

    By induction on the word's nesting. It is empty, or it is c_a u r_b v with u and v well matched,
    and then the grammar of D_m has it exactly when a = b and it has both u and v.
    """
    d = Brackets(context, typed=typed)
    parts = [("a", d.type), ("inside", None), ("b", d.type), ("after", None)]
    tree = datatype(context, "Nesting", flat=[], nest=parts)
    spelled = z3.Function("spelled", tree, d.word)
    member = z3.Function("in_D", tree, z3.BoolSort(context))
    whole, stack = z3.Const("t", tree), z3.Const("s", d.stack)
    a, inner, b, later = (getattr(tree, name)(whole) for name, _ in parts)
    w, u, v, nests = spelled(whole), spelled(inner), spelled(later), tree.is_nest(whole)
    start, inside = d.state.live(stack), d.state.live(d.stack.push(a, stack))
    tail = d.word.cons(d.symbol.ret(b), v)
    return Sequent(
        [],
        d.run(w, start) == z3.If(member(whole), start, d.state.dead),
        [nests],
        {"a": a, "b": b, "c_a u r_b v is in D_m": member(whole), "its run ends": d.run(w, start)},
        definitions=[
            w == z3.If(nests, d.word.cons(d.symbol.call(a), d.join(u, tail)), d.word.empty),
            member(whole) == z3.Implies(nests, z3.And(a == b, member(inner), member(later))),
            *(d.run_at(w, start), d.run_at(tail, d.run(u, inside))),
        ],
        uses=[RUNS_SPLIT.at(context, u=u, v=tail, s=inside), _DEAD.at(context, w=v)],
        smaller=[(nests, {"t": inner, "s": d.stack.push(a, stack)}), (nests, {"t": later})],
    )


_INDICATOR = Lemma("the machine accepts just the words of D_m's grammar", _indicator)
_DIAGONAL = Lemma("so c^i r^j is accepted exactly when i = j", _diagonal)


def _compare_with_pynini(machine: Callable[[], Machine]) -> str:
    ours = machine()
    theirs = sorted(words_by_pynini(ours, 6))
    accepted = {word: weight for word in ours.alphabet.words(6) if (weight := ours.weight(word))}
    require(
        theirs == [(word, -math.log(accepted[word])) for word in sorted(accepted)], "they differ"
    )
    return f"the same {len(theirs)} words of at most 6 symbols, each with one run of weight 1"


def _cut_is_enough() -> str | None:
    whole, shallow = dyck(1), dyck(1, 3)
    missed = (w for w in whole.alphabet.words(8) if whole.weight(w) != shallow.weight(w))
    return next((f"it misses {' '.join(word)}" for word in missed), None)


CLAIMS = [
    Claim(
        id="5.1a",
        title="The exact flat rank of bounded nesting",
        statement="D_m cut at depth d has flat rank exactly Σ_{j≤d} m^j, and so has the block of "
        "D_m on all prefixes and suffixes of length at most d.",
        status=Status.CHECKED,
        method="exact ranks from spans, with certificates; blocks ranked by FLINT and by sympy",
        scope="m ≤ 3, d ≤ 4, over Q, GF(2) and GF(3)",
        proof="The row of a prefix depends only on the stack that it leaves, and there are "
        "Σ_{j≤d} m^j stacks of height at most d. The words that push those stacks, against the "
        "words that pop them, form an identity block, as in 5.1. Neither step depends on the "
        "field.",
        dependencies=["5.1"],
        checks=[
            *(Check(f"ranks over {field}", partial(_ranks_over, field)) for field in _FIELDS),
            Check("blocks, ranked twice", _blocks_twice),
        ],
        mutants=[
            Mutant("the rank is m^d", partial(_wrong_rank, pow)),
            Mutant("the rank is 1 + md", partial(_wrong_rank, lambda m, d: 1 + m * d)),
        ],
        certificates=_cut_certificates,
    ),
    Claim(
        id="5.2",
        title="A stack separates the model classes",
        statement="No WFA computes the indicator of D_m, and a VPA with one state does. This "
        "holds for m = 1 too.",
        status=Status.PROVED,
        method="induction in Z3 and cvc5, on the machine of 5.1; pynini as an oracle",
        scope="all m ≥ 1",
        proof="The one-state VPA is the machine of 5.1. By induction, a well-matched word restores "
        "its stack if the grammar of D_m derives the word, and else dies; no other word has a "
        "weight, or is in D_m. With one type of bracket, it accepts c^i r^j exactly when i = j. So "
        "the flat matrix has identity blocks of every size, but that of an n-state WFA has rank "
        "at most n.",
        dependencies=["5.1"],
        trusted=steps(*ON_RUNS, "an identity block has full rank", "factorisation"),
        checks=[
            *(_DEAD, _INDICATOR, _POWERS, _DIAGONAL),
            Check("D_2 as a pynini PDT", partial(_compare_with_pynini, partial(dyck, 2))),
            Check(
                "D_2 at depth 2 as an FST", partial(_compare_with_pynini, lambda: cut(dyck(2), 2))
            ),
        ],
        mutants=[
            _INDICATOR.mutant("a return pops any symbol", typed=False),
            _DIAGONAL.mutant("a call may stay open", closed=False),
            Mutant("the WFA for depth 3 computes D_1", _cut_is_enough),
        ],
        certificates=lambda: [rank(dyck(1)).certificate()],
    ),
]
