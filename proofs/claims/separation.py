"""Claims 5.1a and 5.2: what the Dyck languages cost a machine without a stack."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import z3

from onps.automata import Machine, cut, dyck
from onps.automata.algebra import hankel_block, rank
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.openfst import words_by_pynini
from onps.proofs.solver import Lemma, Sequent, Term, false_lemma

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
        if not whole == block == formula(pairs, depth):
            return f"m = {pairs}, d = {depth}: the ranks are {whole} and {block}"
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


def _moves_on(bracket: Term, stack: Term) -> Term:
    """Whether c_a pushes γ in the one-state machine, and whether r_a pops it. Ints or terms."""
    return bracket == stack


def _is_the_shipped_machine() -> str:
    for pairs in range(1, 33):
        machine, types = dyck(pairs), range(1, pairs + 1)
        expected = {
            ("q", f"{side}{bracket}", "q", 1, str(stack))
            for side, bracket, stack in product("cr", types, types)
            if _moves_on(bracket, stack)
        }
        same = set(machine.transitions) == expected and machine.initial == machine.final == {"q": 1}
        require(same and len(machine.states) == 1, f"dyck({pairs}) is another machine")
    return "dyck(m) has these matrices for m ≤ 32"


def _nest_weight(context: Any, pops: Callable[[Term, Term], Term] = _moves_on) -> Sequent:
    """Base and step of: Σ_{γ≤k} C_aγ x R_bγ is x if a = b ≤ k, and 0 otherwise."""
    call, close, k = z3.Ints("a b k", context)
    inside = z3.Real("x", context)
    total = z3.Function("sum", k.sort(), inside.sort())

    def closed_form(bound: Term) -> Term:
        return total(bound) == z3.If(z3.And(call == close, call <= bound), inside, 0)

    term = z3.If(z3.And(_moves_on(call, k + 1), pops(close, k + 1)), inside, 0)
    definition = [total(0) == 0, total(k + 1) == total(k) + term]
    return Sequent(
        [call >= 1, close >= 1, k >= 0, *definition],
        z3.And(closed_form(0), z3.Implies(closed_form(k), closed_form(k + 1))),
    )


def _indicator(context: Any) -> Sequent:
    """The step from u and v to c_a u r_b v, which is in D_m when a = b and u and v are."""
    call, close = z3.Ints("a b", context)
    inner, rest = z3.Reals("M_u M_v", context)
    inner_in, rest_in = z3.Bools("u_in_D v_in_D", context)
    weight = z3.If(call == close, inner, 0) * rest
    return Sequent(
        [inner == z3.If(inner_in, 1, 0), rest == z3.If(rest_in, 1, 0)],
        weight == z3.If(z3.And(call == close, inner_in, rest_in), 1, 0),
    )


def _infinite_rank() -> str:
    require(rank(dyck(1)).value == math.inf, "D_1 has finite flat rank")
    return "D_1 has infinite flat rank, and its matrix is a block of every D_m's"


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
        "words that pop them, form an identity block. Neither step depends on the field.",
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
        method="a certificate of infinite rank; two inductions by Z3 and cvc5; pynini as an oracle",
        scope="all m ≥ 1",
        proof="The flat matrix of an n-state WFA factors through n dimensions. That of D_1 has "
        "infinite rank, and it is a block of the matrix of every D_m. In the one-state VPA, c_a "
        "pushes a and r_b pops b, so c_a u r_b v weighs M(u) M(v) if a = b and 0 otherwise, which "
        "is the recursion that defines D_m.",
        trusted={
            "factorisation": "The flat matrix of an n-state WFA has rank at most n.",
            "induction": "Induction on the natural numbers, and on well-matched words.",
            "the builder for every m": "dyck(m) has the matrices of the lemmas beyond m = 32.",
        },
        checks=[
            Check("no finite rank", _infinite_rank),
            Lemma("a call and a return weigh x if their types agree, and else 0", _nest_weight),
            Lemma("the weight is the indicator", _indicator),
            Check("the lemmas' machine is the shipped one", _is_the_shipped_machine),
            Check("D_2 as a pynini PDT", partial(_compare_with_pynini, partial(dyck, 2))),
            Check(
                "D_2 at depth 2 as an FST", partial(_compare_with_pynini, lambda: cut(dyck(2), 2))
            ),
        ],
        mutants=[
            false_lemma(
                "a return pops any symbol", partial(_nest_weight, pops=lambda b, _: b == b)
            ),
            Mutant("the WFA for depth 3 computes D_1", _cut_is_enough),
        ],
        certificates=lambda: [rank(dyck(1)).certificate()],
    ),
]
