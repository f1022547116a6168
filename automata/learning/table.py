"""The learner over a field: r words and r contexts whose block of weights is invertible.

A well-matched word has r coordinates: those of its row, on these contexts, in the basis of the r
words. A *letter* is an internal symbol or a nest c b r around a basis word b. Each basis word but
ε is an earlier one followed by one of a few letters, the *generators*. The table holds the
coordinates of every letter, and of every basis word followed by a generator. That determines all
the products that the machine of claim 5.c needs, from O(r) rows where asking for each takes r².

A context that tells a row from the combination which its coordinates name raises r by one, and
keeps the block invertible. Without brackets this is the learner of Beimel, Bergadano, Bshouty,
Kushilevitz and Varricchio (2000): each symbol is a generator, and no context has a left part.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise, product

from onps.automata.algebra.blocks import Context
from onps.automata.algebra.scalars import Scalar
from onps.automata.algebra.sparse import Sparse
from onps.automata.black_box import BlackBox
from onps.automata.words import Alphabet, Word

Vector = dict[int, Scalar]
"""Coordinates, without the zeros."""


class ObservationTable:
    def __init__(self, ask: BlackBox, alphabet: Alphabet, engine: Sparse) -> None:
        self.ask, self.alphabet, self.engine = ask, alphabet, engine
        self.brackets = list(product(alphabet.calls, alphabet.returns))
        self.basis: list[Word] = []
        self.contexts: list[Context] = []
        self.generators: list[Word] = [] if self.brackets else [(a,) for a in alphabet.internals]
        self.rows: dict[Word, Vector] = {(): {}}
        self.parents: dict[Word, tuple[int, Word]] = {}
        """For a row b_p g: p and the generator g."""
        self._open: dict[Word, None] = {(): None}
        """The rows that are not in the basis, the latest last."""
        self._corrections: list[Vector] = []
        """For each context, how coordinates move with their error in it."""
        self._probed = 0
        self._grow(((), ()))
        self._probe()

    def __len__(self) -> int:
        return len(self.basis)

    def value(self, word: Word, context: Context = ((), ())) -> Scalar:
        whole = context[0] + word + context[1]
        if whole not in self.ask.known:
            self.engine.budget.work(len(whole))
        return self.engine.convert(self.ask(whole))

    def _error(self, word: Word, vector: Vector, context: Context) -> Scalar:
        """The word's weight in a context, less that of the combination of basis words."""
        total = self.engine.zero
        for p, x in vector.items():
            total = total + x * self.value(self.basis[p], context)
        self.engine.charge(2 * len(vector))
        return self.value(word, context) + -total

    def _is_wrong(self, word: Word, vector: Vector, context: Context) -> bool:
        return bool(self._error(word, vector, context) != self.engine.zero)

    def _grow(self, context: Context) -> bool:
        """Add the context, and a row that is wrong in it, if there is one."""
        engine = self.engine
        errors = {word: self._error(word, self.rows[word], context) for word in self._open}
        errors = {word: error for word, error in errors.items() if error != engine.zero}
        if not errors:
            return False
        # A product is preferred to a letter, since each generator costs r rows.
        word = min(errors, key=lambda word: (word not in self.parents, len(word)))
        correction = {len(self): engine.one / errors[word]}
        engine.effort = max(engine.effort, engine.scalars.effort(errors[word]))
        engine.add_multiple(correction, -correction[len(self)], self.rows[word])
        for other, error in errors.items():
            engine.add_multiple(self.rows[other], error, correction)
        self.basis.append(word)
        self.contexts.append(context)
        self._corrections.append(correction)
        del self._open[word]
        if word and word not in self.parents:
            self.generators.append(word)
            self._probed = 0
        for (p, outer), generator in product(enumerate(self.basis), self.generators):
            self.parents.setdefault(outer + generator, (p, generator))
            self._add_row(outer + generator)
        for symbol in self.alphabet.internals:
            self._add_row((symbol,))
        for call, close in self.brackets:
            self._add_row((call, *word, close))
        return True

    def _add_row(self, word: Word) -> None:
        if word not in self.rows:
            vector: Vector = {}
            for context, correction in zip(self.contexts, self._corrections, strict=True):
                if (error := self._error(word, vector, context)) != self.engine.zero:
                    self.engine.add_multiple(vector, error, correction)
            self.rows[word], self._open[word] = vector, None

    def _probe(self) -> None:
        """Try the contexts one step larger than ours, to spare the teacher.

        The table already holds the basis words' weights in them, so a row is tested by one query.
        """
        while self._probed < len(self):
            before, after = self.contexts[self._probed]
            self._probed += 1
            larger = [(before, generator + after) for generator in self.generators]
            larger += [((*before, call), (close, *after)) for call, close in self.brackets]
            for context in larger:
                latest = {word in self.parents: word for word in self._open}.values()
                if any(self._is_wrong(word, self.rows[word], context) for word in latest):
                    self._grow(context)

    def after_generator(self, vector: Vector, generator: Word) -> Vector:
        return self._combine({p: self.rows[self.basis[p] + generator] for p in vector}, vector)

    def _combine(self, vectors: dict[int, Vector], shares: Vector) -> Vector:
        combined: Vector = self.engine.times({0: shares}, vectors).get(0, {})
        return combined

    def _products(self, vector: Vector, wanted: Vector) -> dict[int, Vector]:
        """The vector times each wanted basis word, by way of that word's generators."""
        needed = set(wanted)
        for k in range(max(wanted, default=0), 0, -1):
            if k in needed:
                needed.add(self.parents[self.basis[k]][0])
        products = {0: vector}
        for k in sorted(needed - {0}):
            parent, generator = self.parents[self.basis[k]]
            products[k] = self.after_generator(products[parent], generator)
        return products

    def _factor(self, factor: Word, inner: Vector) -> Vector:
        """The coordinates of a symbol, or of a nest whose inside has the coordinates `inner`."""
        if len(factor) == 1:
            return self.rows[factor]
        nests = {q: self.rows[(factor[0], *self.basis[q], factor[-1])] for q in inner}
        return self._combine(nests, inner)

    def _after(self, vector: Vector, factor: Word, inner: Vector) -> Vector:
        if factor in self.generators:
            return self.after_generator(vector, factor)
        shares = self._factor(factor, inner)
        return self._combine(self._products(vector, shares), shares)

    def _run(self, word: Word) -> list[Vector]:
        """At each position, the hypothesis's coordinates for the open frame's content so far."""
        vectors, calls = [self.rows[()]], []
        for i, symbol in enumerate(word):
            if (kind := self.alphabet.kind(symbol) or 0) > 0:
                calls.append(i)
                vectors.append(vectors[0])
            else:
                start = calls.pop() if kind else i
                vectors.append(self._after(vectors[start], word[start : i + 1], vectors[i]))
        return vectors

    def is_counterexample(self, word: Word) -> bool:
        return self._is_wrong(word, self._run(word)[-1] if self.basis else {}, ((), ()))

    def refine(self, word: Word) -> None:
        """Raise the rank by a word that the hypothesis gets wrong."""
        context = self._new_context(word) if self.basis else ((), word)
        if not self._grow(context):
            raise AssertionError("a counterexample always shows a wrong row")
        self._probe()

    def _cuts(self, word: Word) -> Iterator[int]:
        """The positions outside every frame."""
        depths = accumulate((self.alphabet.kind(symbol) or 0 for symbol in word), initial=0)
        return (i for i, depth in enumerate(depths) if not depth)

    def _new_context(self, word: Word) -> Context:
        """Follow the error down to a row of the table, and give the context in which it shows.

        Throughout, the hypothesis's coordinates for `word` are wrong in (`before`, `after`).
        """
        before: Word = ()
        after: Word = ()
        while True:
            start, end, vectors = self._wrong_factor(word, before, after)
            factor, inner, after = word[start:end], vectors[end - 1], word[end:] + after
            if factor in self.generators:
                return before, after
            # By linearity the factor also goes wrong after some basis word.
            outer, unit = next(
                (self.basis[p], unit)
                for p, unit in ((p, {p: self.engine.one}) for p in vectors[start])
                if self._is_wrong(
                    self.basis[p] + factor, self._after(unit, factor, inner), (before, after)
                )
            )
            shares = self._factor(factor, inner)
            if not self._is_wrong(factor, shares, (before + outer, after)):
                # Then a product of basis words is wrong, and that is made of generators alone.
                products = self._products(unit, shares)
                word = next(
                    outer + self.basis[k]
                    for k in shares
                    if self._is_wrong(outer + self.basis[k], products[k], (before, after))
                )
                continue
            inside = before + outer + factor[:1], factor[-1:] + after
            if len(factor) == 1 or not self._is_wrong(factor[1:-1], inner, inside):
                return before + outer, after
            word, (before, after) = factor[1:-1], inside

    def _wrong_factor(self, word: Word, before: Word, after: Word) -> tuple[int, int, list[Vector]]:
        """A symbol or a nest before which the coordinates are right and after which they are not,
        by binary search (Rivest and Schapire, 1993); and the coordinates at each position."""
        vectors, factors = self._run(word), list(pairwise(self._cuts(word)))

        def is_wrong_after(factor: tuple[int, int]) -> bool:
            end = factor[1]
            return self._is_wrong(word[:end], vectors[end], (before, word[end:] + after))

        found = bisect_left(factors, True, hi=len(factors) - 1, key=is_wrong_after)
        return *factors[found], vectors
