"""Claims H.1 to H.4: what a holographic memory can recall, and why it does not generalise.

The shipped operations run here on arrays of exact numbers: solver terms, polynomials, fractions.
Only the samples of H.2 are floats.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, product
from typing import Any

import flint
import numpy as np
import z3
from numpy.typing import NDArray

from onps.automata.algebra import rank
from onps.formal import holographic as hrr
from onps.formal.holographic import Hologram, bind, inner, superpose, unbind
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.solver import Lemma, Sequent
from onps.proofs.ties import holographic as ties

CounterexampleSearch = Callable[[], str | None]
"""Describes a counterexample, or gives None."""
Law = Callable[[Hologram, Hologram, Hologram, Any, Any], Any]
"""Takes three unknown vectors, their equality and the solver's context, and gives a formula."""


@dataclass(frozen=True)
class _Complex:
    """A complex number over any commutative ring."""

    real: Any
    imag: Any

    def __add__(self, z: "_Complex") -> "_Complex":
        return _Complex(self.real + z.real, self.imag + z.imag)

    def __mul__(self, z: "_Complex | int") -> "_Complex":
        a, b = self.real, self.imag
        return _Complex(a * z.real - b * z.imag, a * z.imag + b * z.real)

    __rmul__ = __mul__

    def conjugate(self) -> "_Complex":
        return _Complex(self.real, -self.imag)


class _Exact(Hologram):
    @property
    def parts(self) -> NDArray[Any]:
        flat = np.array([(z.real, z.imag) for z in self.spectrum.flat], object)
        return flat.reshape(*self.spectrum.shape[:-1], -1)


def _unknowns(shape: tuple[int, ...], size: int, draw: Callable[[bool], Any]) -> _Exact:
    """Any real vectors of this size. `draw` makes a part, told if its coefficient is real."""
    spectrum = np.empty((*shape, size // 2 + 1), object)
    for index in np.ndindex(spectrum.shape):
        is_real = 2 * index[-1] % size == 0
        spectrum[index] = _Complex(part := draw(is_real), 0 * part if is_real else draw(False))
    return _Exact(spectrum, size)


def _none(name: str, search: CounterexampleSearch, seen: str) -> Check:
    def work() -> str:
        require((found := search()) is None, f"false: {found}")
        return seen

    return Check(name, work)


def _law(context: Any, law: Law) -> Sequent:
    """At R = 4, which has each kind of frequency: zero, a general one, and the highest."""
    names = (z3.Real(f"x{i}", context) for i in range(99))
    a, b, c = (_unknowns((), 4, lambda _: next(names)) for _ in range(3))

    def same(x: Hologram, y: Hologram) -> Any:
        return z3.And(*(p == q for p, q in zip(x.parts, y.parts, strict=True)))

    return Sequent([], law(a, b, c, same, context))


def _bilinear(a: Any, b: Any, c: Any, same: Any, context: Any) -> Any:
    items, weights = _Exact(np.array([b.spectrum, c.spectrum]), 4), z3.Reals("s t", context)
    scalars = np.array([_Complex(weight, 0) for weight in weights])
    return same(bind(a, superpose(items, scalars)), superpose(bind(a, items), scalars))


def _adjoint(undo: Any, a: Any, b: Any, c: Any, same: Any, context: Any) -> Any:
    return inner(bind(a, b), c) == inner(b, undo(c, a))


def _inverse(a: Any, b: Any, c: Any, same: Any, context: Any) -> Any:
    unitary = z3.And(*(z.real * z.real + z.imag * z.imag == 1 for z in a.spectrum))
    one = _Exact(np.full(3, _Complex(z3.RealVal(1, context), z3.RealVal(0, context))), 4)
    undone_b, undone_one = (same(unbind(bind(a, x), a), x) for x in (b, one))
    return z3.And(z3.Implies(unitary, undone_b), z3.Implies(undone_one, unitary))


_LAWS: dict[str, Law] = {
    "commutative": lambda a, b, c, same, _: same(bind(a, b), bind(b, a)),
    "associative": lambda a, b, c, same, _: same(bind(bind(a, b), c), bind(a, bind(b, c))),
    "linear in the second argument, and so in both": _bilinear,
    "unbinding is the adjoint": partial(_adjoint, unbind),
    "and the inverse just for unitary keys": _inverse,
}
_LEMMAS = [Lemma(name, partial(_law, law=law), "QF_NRA") for name, law in _LAWS.items()]
_FALSE_LAWS = [
    _LEMMAS[0].mutant(
        "unbinding commutes", law=lambda a, b, c, same, _: same(unbind(a, b), unbind(b, a))
    ),
    _LEMMAS[4].mutant(
        "any key is undone", law=lambda a, b, c, same, _: same(unbind(bind(a, b), a), b)
    ),
    _LEMMAS[3].mutant("binding is self-adjoint", law=partial(_adjoint, bind)),
]


def _definitions(sign: int = 1) -> str | None:
    """Against the sums that define the operations, for symbolic vectors and the exact transform."""
    import sympy

    def transform(vector: list[Any]) -> _Exact:
        size = len(vector)
        angles = np.outer(range(size // 2 + 1), range(size)) * -2 * sympy.pi / size
        real, imag = (np.vectorize(wave)(angles) @ vector for wave in (sympy.cos, sympy.sin))
        return _Exact(np.array([*map(_Complex, real, imag)]), size)

    for size in (1, 2, 3, 4, 6):
        a, b, places = sympy.symbols(f"a:{size}"), sympy.symbols(f"b:{size}"), range(size)
        x, y = transform(a), transform(b)
        errors = [inner(x, y) - np.dot(a, b)]
        for found, step in ((bind(y, x), -sign), (unbind(y, x), sign)):
            sums = [sum(a[j] * b[(k + step * j) % size] for j in places) for k in places]
            errors += [*(found.parts - transform(sums).parts)]
        if any(sympy.expand(error) != 0 for error in errors):
            return f"R = {size}"
    return None


class _Gaussians:
    """Polynomials in the spectra of independent N(0, 1/R) codes, with their exact means."""

    def __init__(self, size: int, codes: int) -> None:
        self.size, self.variances = size, list[Fraction]()
        self.variables = flint.fmpq_mpoly_ctx.get(("x", size * codes)).gens()

    def codes(self, *shape: int, constant: bool = False) -> _Exact:
        """A `constant` code has all its expected squared norm at frequency 0."""

        def draw(is_real: bool) -> Any:
            is_first = len(self.variances) % self.size == 0
            white = Fraction(1, 1 if is_real else 2)
            self.variances.append(Fraction(self.size * is_first) if constant else white)
            return self.variables[len(self.variances) - 1]

        return _unknowns(shape, self.size, draw)

    def mean(self, polynomial: Any) -> Fraction:
        total = Fraction(0)
        for powers, coefficient in polynomial.terms():
            if not any(power % 2 for power in powers):
                pairs = zip(map(int, powers), self.variances, strict=False)
                moments = (v ** (k // 2) * math.prod(range(1, k, 2)) for k, v in pairs if k)
                total += Fraction(str(coefficient)) * math.prod(moments)
        return total


def _recall_law(pairs: int, size: int) -> Fraction:
    return size / (pairs + 1 + Fraction(2 - size % 2, size))


def _exact_ratio(law: Callable[[int, int], Fraction]) -> str | None:
    for pairs, size in product((1, 2, 3), (1, 2, 3, 4, 5)):
        field = _Gaussians(size, 2 * pairs + 1)
        keys, values, stranger = field.codes(pairs), field.codes(pairs), field.codes()
        probe = unbind(superpose(bind(keys, values)), keys[0])
        ratio = field.mean(inner(probe, values[0])) ** 2 / field.mean(inner(probe, stranger) ** 2)
        if ratio != law(pairs, size):
            return f"n = {pairs}, R = {size} gives {ratio}"
    return None


def _sampled_ratio(law: Callable[[int, int], Fraction], make: Any) -> str | None:
    for pairs, size in ((2, 256), (16, 256), (64, 1024)):
        keys, values = make((2, pairs, 1024 // pairs), size, seed=0)
        probes = unbind(superpose(bind(keys, values)), keys)
        signal = np.mean(np.vecdot(probes.vectors, values.vectors))
        ratio = signal**2 / np.mean(inner(probes, make((64,), size, seed=1)) ** 2)
        if abs(ratio / law(pairs, size) - 1) > 0.1:
            return f"n = {pairs}, R = {size} gives {ratio:.1f}"
    return None


_CASES = np.array([[0, 0, 1, 0], [0, 1, 1, 1], [1, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0]])


def _expected_scores(
    key: Any = hrr.summed_query, *, shared: bool = False, constant: bool = False
) -> str | None:
    for window, size in ((1, 4), (2, 3), (3, 2)):
        field, cases = _Gaussians(size, window + 4), _CASES[:, -window - 1 :]
        roles, tokens = field.codes(window, 1, constant=constant), field.codes(2, constant=constant)
        books, answers = bind(roles, tokens), tokens if shared else field.codes(2)
        trace = superpose(bind(key(books, cases[:, :-1]), answers[cases[:, -1]]))
        machine = hrr.additive_machine(hrr.additive_counts(cases, 2), "01")
        for *history, y in product((0, 1), repeat=window + 1):
            mean = field.mean(inner(unbind(trace, key(books, np.array([history])))[0], answers[y]))
            count = (cases[:, :-1] == history)[cases[:, -1] == y].sum()
            if not mean == count == machine.weight(map(str, [1, 0, *history, y])):
                return f"at R = {size}, {y} after {history} scores {mean}, not {count}"
    return None


def _additive_rank(bound: Callable[[int, int], int]) -> str | None:
    for window, tokens in ((1, 3), (2, 4), (3, 4), (4, 3)):
        cases = np.random.default_rng(0).integers(tokens, size=(200, window + 1))
        machine = hrr.additive_machine(hrr.additive_counts(cases, tokens), "abcd"[:tokens])
        if (found := rank(machine).value) > bound(window, tokens):
            return f"L = {window}, V = {tokens} has rank {found}"
    return None


def _held_out_sums(operation: Callable[[int, int], int]) -> str | None:
    for modulus in range(2, 14):
        table = np.array(
            [(a, b, operation(a, b) % modulus) for a, b in np.ndindex(modulus, modulus)]
        )
        for place, (a, b, answer) in enumerate(table.tolist()):
            counts = hrr.additive_counts(np.delete(table, place, 0), modulus)
            scores = counts[0, a] + counts[1, b]
            if scores.tolist() != [2 * (y != answer) for y in range(modulus)]:
                return f"({a}, {b}) modulo {modulus} scores {scores}"
    return None


@cache
def _graphs(connected: bool) -> list[NDArray[Any]]:
    """The graphs on 2 to 5 vertices with none isolated, numbered in order of degree."""
    graphs = []
    for size in range(2, 6):
        for edges in product((0, 1), repeat=math.comb(size, 2)):
            links = np.zeros((size, size), int)
            links[*zip(*combinations(range(size), 2), strict=True)] = edges
            degrees = (links := links + links.T).sum(1).tolist()
            walks = np.linalg.matrix_power(links + np.eye(size, dtype=int), size)
            if degrees[0] and degrees == sorted(degrees) and walks.all() == connected:
                graphs.append(links.astype(object))
    return graphs


def _updates(links: NDArray[Any], rate: Any, steps: int) -> Iterator[NDArray[Any]]:
    """The update is linear, so its effect on the identity is its effect on any codes."""
    codes = np.eye(len(links), dtype=object) * flint.fmpq(1)
    for _ in range(steps):
        yield (codes := hrr.hebbian(codes, links, rate))


def _collapse(
    rates: tuple[str, ...] = ("1/10", "1/2", "9/10"),
    *,
    connected: bool = True,
    weighted: bool = True,
    modulus: Callable[[Any], Any] = abs,
) -> str | None:
    for links, rate in product(_graphs(connected), map(flint.fmpq, rates)):
        size, where = len(links), f"degrees {links.sum(1)} at s = {rate}"
        weights = links.sum(1) if weighted else np.ones(size, object)
        mean = weights * flint.fmpq(1, weights.sum())
        powers = list(_updates(links, rate, 8))
        if (mean @ powers[0] != mean).any() or (powers[0].sum(1) != 1).any():
            return f"{where} move the mean"
        polynomial = flint.fmpq_mat((powers[0] - mean).tolist()).charpoly()
        roots = [modulus(root) for root, _ in polynomial.complex_roots()]
        low, high = max(root.lower() for root in roots), max(root.upper() for root in roots)
        low, high = (flint.fmpq(2) ** e * m for m, e in (low.man_exp(), high.man_exp()))
        if high >= 1:
            return f"{where} do not converge"
        for t, power in enumerate(powers, 1):
            error = ((power - mean) ** 2 * np.outer(mean, 1 / mean)).sum()
            if not low ** (2 * t) <= error <= (size - 1) * high ** (2 * t):
                return f"{where} have another rate"
    return None


_FOURIER = {
    "convolution theorem": "The Fourier transform turns circular convolution and correlation "
    "into products at each frequency, and keeps inner products.",
    "frequencies apart": "Binding and unbinding treat each frequency alone, and an inner product "
    "sums over them. So a law at R = 4, which has every kind of frequency, holds for each R.",
    "rounding": "On arrays of floats, the FFT and the operations give the exact results, to "
    "rounding.",
}
_WHITE_NOISE = {
    "white noise": "Independent N(0, 1/R) coordinates have a spectrum of independent Gaussian "
    "parts: of variance 1 at a real frequency, and 1/2 for each part at the others."
}

CLAIMS = [
    Claim(
        id="H.1",
        title="The algebra of binding",
        statement="Binding is commutative, associative and bilinear. Unbinding is its adjoint, and "
        "is its inverse exactly when the key is unitary.",
        status=Status.PROVED,
        method="Z3 and cvc5 on the shipped operations; the transform in exact arithmetic",
        scope="all real vectors, all R",
        proof="Binding multiplies spectra, and unbinding multiplies by the conjugate. So each law "
        "is one of complex numbers at a single frequency. Binding and then unbinding multiplies by "
        "the key's squared modulus, which is the identity just when that is 1 at every frequency.",
        trusted=_FOURIER,
        checks=[
            *_LEMMAS,
            _none("they are convolution and correlation", _definitions, "R = 1, 2, 3, 4 and 6"),
            Check("on floats they are those sums, to rounding", ties.operations),
        ],
        mutants=[
            *_FALSE_LAWS,
            Mutant("binding is correlation", partial(_definitions, -1)),
        ],
    ),
    Claim(
        id="H.2",
        title="Recall has a signal-to-noise ratio of about R/n",
        statement="With n pairs in dimension R, the squared mean score of the right value over the "
        "variance of an unrelated code's is R/(n + 1 + r/R) for N(0, 1/R) codes, where r is 1 for "
        "odd R and 2 for even. For unitary codes it is R/n.",
        status=Status.CHECKED,
        method="exact Gaussian moments of the shipped score; seeded samples of the shipped codes",
        scope="exact for Gaussian codes, n ≤ 3, R ≤ 5; in floats, to 10%, at three larger sizes",
        proof="The right value's mean score is 1, and an unrelated code's variance is 1/R of the "
        "probe's expected squared norm. Each other pair adds 1 to that. The pair itself adds the "
        "mean fourth power of its key's spectrum: 2, or 3 at the r real frequencies; 1 if unitary.",
        dependencies=["H.1"],
        trusted=_WHITE_NOISE,
        checks=[
            Check("the shipped codes have the laws that it assumes", ties.codes),
            _none("the exact moments", partial(_exact_ratio, _recall_law), "15 sizes"),
            _none(
                "Gaussian codes", partial(_sampled_ratio, _recall_law, hrr.random_codes), "3 sizes"
            ),
            _none(
                "unitary codes",
                partial(_sampled_ratio, lambda n, r: Fraction(r, n), hrr.unitary_codes),
                "3 sizes",
            ),
        ],
        mutants=[
            Mutant("exactly R/(n + 1)", partial(_exact_ratio, lambda n, r: Fraction(r, n + 1))),
            Mutant(
                "R/n² for unitary codes",
                partial(_sampled_ratio, lambda n, r: Fraction(r, n * n), hrr.unitary_codes),
            ),
        ],
    ),
    Claim(
        id="H.3",
        title="A summed query is an additive model of its window",
        statement="Let roles, window tokens and next tokens have independent codes of mean zero "
        "and expected power 1 at every frequency. With a summed query, the expected inner-product "
        "score of y is Σ over slots of count(that token there, y). For L slots and V tokens it is "
        "a WFA of rank at most LV + 2. It reads only a window, so 5.3 applies to it.",
        status=Status.CHECKED,
        method="exact Gaussian moments of the shipped score; exact ranks",
        scope="moments for L ≤ 3, V = 2, R ≤ 4; ranks for L, V ≤ 4; sums modulo 2 to 13",
        proof="Expand the score by H.1. A term has mean zero unless its roles, its window tokens "
        "and its next tokens each agree, and then has mean 1. This is why the memory cannot "
        "generalise: in a group's table, a given token and answer meet in one case alone. Hold "
        "that case out, and the right answer scores 0 while each wrong one scores 2. Expected "
        "squared norm 1 is not enough: uneven spectra multiply the counts by a factor.",
        dependencies=["H.1", "5.3"],
        trusted=_WHITE_NOISE,
        checks=[
            _none("score, counts and WFA agree", _expected_scores, "every window and answer"),
            Check("the shipped keys, counts and WFA are the claim's sums", ties.windows),
            _none("the rank", partial(_additive_rank, lambda w, v: w * v + 2), "4 machines"),
            _none("a held-out sum comes last", partial(_held_out_sums, int.__add__), "every pair"),
        ],
        mutants=[
            Mutant("one codebook will do", partial(_expected_scores, shared=True)),
            Mutant("expected squared norm 1 will do", partial(_expected_scores, constant=True)),
            Mutant("a product key is additive too", partial(_expected_scores, hrr.product_key)),
            Mutant("the rank is at most V + 2", partial(_additive_rank, lambda _, v: v + 2)),
            Mutant("a held-out product comes last", partial(_held_out_sums, int.__mul__)),
        ],
    ),
    Claim(
        id="H.4",
        title="The plain Hebbian update collapses the codes",
        statement="On a connected undirected graph, X ← (1 - s)X + sD⁻¹AX with 0 < s < 1 takes "
        "every code to the degree-weighted mean, at the rate of the update's second-largest "
        "eigenvalue modulus.",
        status=Status.CHECKED,
        method="the shipped update in fractions, with certified intervals for the eigenvalues",
        scope="all codes; every connected graph on 2 to 5 vertices; s = 1/10, 1/2, 9/10",
        proof="The update P is a lazy random walk, reversible for the degrees π, so it keeps the "
        "mean πX and has real eigenvalues. Connectedness makes 1 simple, and laziness excludes -1. "
        "Let λ be the largest modulus of the others. In the norm that π weights, the squared "
        "distance of P^t from its limit is the sum of their 2t-th powers, which lies between "
        "λ^2t and (n - 1)λ^2t.",
        checks=[
            _none("the limit and the rate", _collapse, "8 steps on each graph"),
            Check("the shipped update is the claim's formula", ties.update),
        ],
        mutants=[
            Mutant("the limit is the plain mean", partial(_collapse, weighted=False)),
            Mutant("s = 1 will do", partial(_collapse, ("1",))),
            Mutant("any graph will do", partial(_collapse, connected=False)),
            Mutant(
                "the rate is the second eigenvalue", partial(_collapse, modulus=lambda z: z.real)
            ),
        ],
    ),
]
