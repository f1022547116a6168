"""The spans behind every question: those of well-matched words, of prefixes and of contexts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from onps.automata.algebra.closure import Closure, LinearMove
from onps.automata.algebra.engine import Echelon, Engine, Matrix, Rows
from onps.automata.algebra.views import MatrixView

WordRule = tuple[Any, ...]
"""A rule of a straight-line program, as in `Program`, or the name of a seed."""


class Operator(NamedTuple):
    word: int
    length: int
    value: Matrix


class Summaries:
    """The span of M(w) over well-matched w, with `operators` whose products make every M(w).

    If `whole`, the span is an algebra of n × n matrices. A symbol or a nest c w r becomes an
    operator only if the products of the earlier ones do not span it, so dense machines need about
    two, where closing under all pairs would take n⁴ products.

    Otherwise only the rows that can begin a frame are kept: α first, then one for each state that
    a call enters. Every nest is an operator. For a WFA this is the span of the vectors α M(w).
    """

    def __init__(
        self,
        view: MatrixView,
        whole: bool,
        length: int | None = None,
        guide: "Summaries | None" = None,
    ) -> None:
        self.view, self.whole = view, whole
        self.rules: list[WordRule] = []
        self.words: list[int] = []
        """The rule of each basis element. In an exact engine elements are not those of words."""
        self.operators: list[Operator] = []
        self.rows = list(range(view.size)) if whole else [-1, *view.entered]
        engine, shape = view.engine, (len(self.rows), view.size)
        self.span: Closure = Closure(engine, shape, length, None if guide is None else guide.span)
        units = {(i, state): engine.one for i, state in enumerate(self.rows) if state >= 0}
        start = select = engine.matrix(units, shape)
        first = view.initial
        if not whole:
            first = engine.matrix({(0, 0): engine.one}, (1, shape[0]))
            start = engine.matrix(view.alpha | units, shape)
        self.output = engine.under(first, view.final)
        """The weight of a word is the inner product of this with the word's summary."""
        self.nests = {
            name: view.sandwich([(engine.times(select, engine.transpose(c)), r) for c, r in pairs])
            for name, pairs in view.brackets.items()
        }
        """Φ_cr, for each call and return that can match."""
        self.span.seed((), 0, lambda: start)
        for symbol, matrix in view.internals.items():
            self._propose((symbol,), 1, partial(_same, matrix))

    def _propose(self, rule: WordRule, length: int, make: Any) -> None:
        if self.whole:
            self.span.seed(rule, length, make, late=len(rule) > 1 and length > 2)
        elif self.span.length is None or length <= self.span.length:
            self.view.engine.budget.spend()
            self._operate(self._name(rule), length, make())

    def _name(self, rule: WordRule) -> int:
        self.rules.append(rule)
        return len(self.rules) - 1

    def _operate(self, word: int, length: int, value: Matrix) -> None:
        if self.view.engine.rows(value):
            self.operators.append(Operator(word, length, value))
            self.span.multiply(word, length, value)

    def __iter__(self) -> Iterator[tuple[int, Matrix]]:
        """Grows the span, and yields the rule and the matrix of each basis element."""
        for value, length, parent, step in self.span:
            word = self._name(step if parent is None else (self.words[parent], step[1]))
            self.words.append(word)
            if parent is None and step:
                self._operate(word, length, value)
            for (call, close), nest in self.nests.items():
                self._propose((call, word, close), length + 2, partial(nest, value))
            yield word, value

    def run(self) -> "Summaries":
        for _ in self:
            pass
        return self

    def named(self) -> Iterator[tuple[int, Matrix]]:
        """The rule and the matrix of each basis element found so far."""
        return zip(self.words, self.span.values, strict=True)


def _same(value: Matrix) -> Matrix:
    return value


def wants_whole(view: MatrixView) -> bool:
    """Whether calls enter so many states that keeping all rows, to need few operators, pays."""
    return bool(view.brackets) and 2 * len(view.entered) >= view.size


def first_seen(
    engine: Engine, functional: Matrix, items: Iterable[tuple[int, Matrix]]
) -> int | None:
    """The name of the first matrix whose inner product with the functional is not zero."""
    pair = engine.pairing([functional])
    return next((name for name, value in items if engine.entries(pair(value))), None)


def close_both_sides(span: Closure, operators: Sequence[Operator], transposed: bool) -> None:
    """Close under X ↦ X g and X ↦ g X for each operator g, or for its transpose."""
    engine = span.engine
    for word, length, value in operators:
        right, left = (value, engine.transpose(value))[:: -1 if transposed else 1]
        span.multiply(word, length, right)
        span.allow(LinearMove(("left", word), length, partial(engine.under, left)))


def prune(
    rules: Sequence[WordRule], roots: Iterable[int]
) -> tuple[list[list[Any]], dict[int, int]]:
    """The rules on which the roots depend, and the new position of each."""
    needed = set(roots)
    for position in reversed(range(len(rules))):
        if position in needed:
            needed.update(part for part in rules[position] if isinstance(part, int))
    new = {old: position for position, old in enumerate(sorted(needed))}
    return [[new.get(part, part) for part in rules[old]] for old in new], new


class Hankel:
    """A nested or context Hankel matrix as the pairing of two spans, each made when first used.

    Nested: α M(u) against M(v) η. Context: M(w) against the maps X ↦ f(u X v). The flat matrix of
    a WFA is its nested one. With a `reach`, only operators up to that length are used, so the rank
    is a lower bound.
    """

    def __init__(
        self,
        view: MatrixView,
        kind: str,
        length: int | None,
        guide: "Hankel | None" = None,
        reach: int | None = None,
    ) -> None:
        self.view, self.engine, self.length, self.guide = view, view.engine, length, guide
        self.is_context = kind == "context"
        self.shape = view.size if self.is_context else 1, view.size
        self.reach = length if reach is None else reach

    @cached_property
    def summaries(self) -> Summaries:
        whole = self.is_context or wants_whole(self.view)
        guide = None if self.guide is None else self.guide.summaries
        summaries = Summaries(self.view, whole, self.reach, guide)
        return summaries.run() if self.needs_summaries else summaries

    @property
    def needs_summaries(self) -> bool:
        """If no call matches a return, the operators of a nested matrix are just the symbols."""
        return self.is_context or bool(self.view.brackets)

    def _span(self, side: str, start: Matrix) -> Closure:
        span = Closure(self.engine, self.shape, self.length, getattr(self.guide, side, None))
        span.seed((), 0, lambda: start)
        return span

    @cached_property
    def forward(self) -> Closure:
        if self.is_context:
            return self.summaries.span
        span = self._span("forward", self.view.initial)
        for operator in self.summaries.operators:
            span.multiply(*operator)
        return span.run()

    @cached_property
    def backward(self) -> Closure:
        transpose = self.engine.transpose
        if not self.is_context:
            span = self._span("backward", self.view.final)
            for word, length, value in self.summaries.operators:
                span.multiply(word, length, transpose(value))
            return span.run()
        span = self._span("backward", self.summaries.output)
        close_both_sides(span, self.summaries.operators, transposed=True)
        for name, pairs in self.view.brackets.items():
            enter = self.view.sandwich([(c, transpose(r)) for c, r in pairs])
            span.allow(LinearMove(("nest", *name), 2, enter))
        return span.run()

    def _block(self, left: list[Matrix], right: list[Matrix]) -> tuple[Echelon, int]:
        echelon = self.engine.echelon((1, len(right)))
        rows = map(self.engine.pairing(right), left) if right else ()
        return echelon, sum(echelon.insert(row) is not None for row in rows)

    @cached_property
    def block(self) -> tuple[Echelon, int]:
        """The block of the words that the two bases name, reduced, and its rank."""
        return self._block(self.forward.values, self.backward.values)

    @cached_property
    def rank(self) -> int:
        """The rank in a searching engine. A span that is full takes nothing from the other."""
        sizes = len(self.forward), len(self.backward)
        return min(sizes) if max(sizes) == self.shape[0] * self.shape[1] else self.block[1]

    @cached_property
    def pairing(self) -> Rows:
        """In an exact engine: the row space of the pairing between the two reduced bases."""
        left, right = (
            [
                self.engine.matrix(row, self.shape)
                for _, rows in side.layers
                for row in rows.values()
            ]
            for side in (self.forward, self.backward)
        )
        return self._block(left, right)[0].settle()
