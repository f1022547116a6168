"""The online memory: slot cells, one holographic trace, or both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from onps.automata.errors import InputError, LimitError
from onps.empirical.memory import learning
from onps.empirical.memory.learning import Array, Blocks, cell_keys
from onps.formal import holographic as hrr
from onps.formal.holographic import Hologram
from onps.formal.holographic.codes import from_phases
from onps.formal.holographic.windows import Integers

MAX_WINDOW = 64
MAX_DISCOVERED_WINDOW = 6
"""Discovery tries all Bell(L + 1) arrangements of L slots: 877 at this limit."""
MAX_LEARNED_TOKENS = 256
"""The most tokens for codes that are learnt, which costs at least their square."""

HEBBIAN_RATE = 0.1
TIE_BREAK = 1e-3
"""What a base rate counts for in a score."""
_BLOCK = 1 << 20
"""Windows are taken 128 at a time, or fewer if they would pass this many coordinates."""

CodeKind = Literal["random", "hebbian", "designed", "whitened", "contrastive", "spectral"]


class Variant(NamedTuple):
    cells: bool = False
    key: Literal["sum", "product"] | None = None
    slots: Literal["ordered", "commuting", "discovered"] = "ordered"
    codes: CodeKind = "random"

    @property
    def replays(self) -> bool:
        """Whether its codes or slots are learnt from the whole table, which it must then keep."""
        return self.slots == "discovered" or self.codes in ("whitened", "contrastive", "spectral")


VARIANTS = {
    "cells": Variant(cells=True),
    "symmetric cells": Variant(cells=True, slots="commuting"),
    "summed": Variant(key="sum"),
    "cells + summed": Variant(cells=True, key="sum"),
    "hebbian": Variant(cells=True, key="sum", codes="hebbian"),
    "product": Variant(key="product"),
    "commutative product": Variant(key="product", slots="commuting"),
    "hand-designed": Variant(key="product", codes="designed"),
    "whitened": Variant(cells=True, key="sum", codes="whitened"),
    "contrastive": Variant(key="product", codes="contrastive"),
    "spectral": Variant(key="product", codes="spectral"),
    "discovered": Variant(cells=True, key="product", slots="discovered", codes="contrastive"),
}


class Design(NamedTuple):
    """What hand-designed codes are told: the tokens' values, and how those combine."""

    values: Mapping[str, float]
    period: int | None = None
    additive: bool = True
    """Whether only the sum of a window's values matters. If not, each slot has its own base."""


class Memory:
    """Predicts a token from the `window` before it, as one of the `VARIANTS`.

    The trace is Σ key(window) ⊛ code(next token), with unitary codes. A token scores its count in
    the window's cell, plus its cosine with the trace unbound by the key. Base rates break ties.
    With random codes an observation costs O(LR) and a query O(LR + VR), for L slots and V tokens.
    The trace never grows, and cells keep one count for each distinct case. A variant that `replays`
    learns again at the first query after an observation.

    >>> memory = Memory("abc", "product", dimension=256)
    >>> memory.observe("abcbabcba")
    >>> "".join(memory.generate("ab", 6))
    'cbabcb'
    """

    def __init__(
        self,
        tokens: Iterable[str],
        variant: str = "cells + summed",
        *,
        window: int = 2,
        dimension: int = 2048,
        seed: int = 0,
        design: Design | None = None,
    ) -> None:
        if variant not in VARIANTS:
            raise InputError(f"a variant is one of {', '.join(VARIANTS)}; not {variant!r}")
        self.tokens, self.variant = tuple(dict.fromkeys(tokens)), VARIANTS[variant]
        self.window, self.dimension, self.seed = window, dimension, seed
        self._check(design)
        self.dimension = dimension if self.variant.key else 1
        self._places = {token: place for place, token in enumerate(self.tokens)}
        slots = tuple(range(window))
        self._blocks: Blocks = (slots,) if self.variant.slots == "commuting" else (*zip(slots),)
        self.codes = self._first_codes(design)
        """A book for each slot, and then one for answers. Each ends with a zero, for no token."""
        self.trace = Hologram.of(np.zeros(self.dimension))
        self.totals = np.zeros(len(self.tokens))
        self._table: Counter[tuple[int, ...]] = Counter()
        self._cells: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        linked = len(self.tokens) + 1 if self.variant.codes == "hebbian" else 0
        self._links = np.zeros((linked, linked), np.float32)
        self._is_stale = False

    def _check(self, design: Design | None) -> None:
        if min(len(self.tokens), self.window, self.dimension, self.seed + 1) < 1:
            raise InputError("a memory needs tokens, a positive window and dimension, a seed ≥ 0")
        if self.variant.codes == "spectral" and self.window != 2:
            raise InputError(f"spectral codes need a window of 2, not {self.window}")
        if (self.variant.codes == "designed") != (design is not None):
            raise InputError("the hand-designed variant needs a design, and no other takes one")
        longest = MAX_DISCOVERED_WINDOW if self.variant.slots == "discovered" else MAX_WINDOW
        if self.window > longest:
            raise LimitError(f"a window of {self.window} passes this variant's limit of {longest}")
        is_learnt = self.variant.codes not in ("random", "designed")
        if is_learnt and len(self.tokens) > MAX_LEARNED_TOKENS:
            raise LimitError(f"codes are learnt for at most {MAX_LEARNED_TOKENS} tokens")

    def _first_codes(self, design: Design | None) -> Hologram:
        random, size = np.random.default_rng(self.seed), self.dimension
        codes = hrr.unitary_codes((self.window + 1, len(self.tokens) + 1), size, random)
        books = codes.spectrum
        if self.variant.key == "sum":
            roles = hrr.unitary_codes((self.window, 1), size, random)
            books[:-1] = hrr.bind(roles, codes[0]).spectrum
        elif self.variant.slots == "commuting":
            books[:-1] = books[0]
        elif design:
            for slot, book in enumerate(books[:-1]):
                base = np.random.default_rng([self.seed, 1 + slot * (not design.additive)])
                powers = hrr.fractional_powers([*design.values.values()], size, base, design.period)
                book[self.encode(design.values)] = powers.spectrum
        books[:, -1] = 0
        return codes

    def encode(self, tokens: Iterable[str]) -> Integers:
        try:
            return np.array([self._places[token] for token in tokens], np.intp)
        except KeyError as error:
            raise InputError(f"{error} is not among the {len(self.tokens)} tokens") from None

    def observe(self, *documents: Iterable[str]) -> None:
        """Store each token that has a whole window before it in its own document.

        Hebbian codes take one step after each document, on the links seen so far.
        """
        batches = [self._windows(d, 1)[self.window + 1 :] for d in documents]
        is_hebbian = self.variant.codes == "hebbian"
        if batches and not is_hebbian:
            batches = [np.vstack(batches)]
        for cases in batches:
            self.totals += np.bincount(cases[:, -1], minlength=len(self.tokens))
            cases, counts = np.unique(cases, axis=0, return_counts=True)
            if self.variant.cells or self.variant.replays:
                self._table.update(dict(zip(map(tuple, cases.tolist()), counts, strict=True)))
            if self.variant.replays:
                self._is_stale = bool(self._table)
                continue
            self._count(cases, counts)
            self._store(cases, counts)
            if is_hebbian:
                self._links += learning.links_of(cases, counts, len(self._links))
                moved = hrr.hebbian(self.codes.parts, self._links, HEBBIAN_RATE)
                self.codes = replace(self.codes, spectrum=moved.view(np.complex64))

    def scores(self, history: Iterable[str]) -> Array:
        """Every token's score before each token of the history, and after the last."""
        windows, places = np.unique(self._windows(history), axis=0, return_inverse=True)
        scores = self._counts(windows)
        scores += TIE_BREAK * self.base_rates
        lengths = self.codes[-1, :-1].norms
        for part, products, norms in self._recall(windows):
            scores[part] += products / np.maximum(norms * lengths, 1e-30)
        return scores[places]

    def probabilities(self, history: Iterable[str]) -> Array:
        """The rows of `scores` as distributions, for the log loss.

        An inner product estimates a count, with noise σ = |probe| / √R (claim H.2). The counts are
        lowered by 3σ, and each gets back its base rate's share of the total, up to 3σ.
        """
        windows, places = np.unique(self._windows(history), axis=0, return_inverse=True)
        counts, noise = self._counts(windows), np.zeros((len(windows), 1))
        for part, products, norms in self._recall(windows):
            noise[part] = norms / self.dimension**0.5
            counts[part] += np.maximum(products - 3 * noise[part], 0)
        hidden = self.base_rates * (counts.sum(1, keepdims=True) + 10 * noise)
        return self.smoothed(counts + np.minimum(hidden, 3 * noise))[places]

    def smoothed(self, counts: Array) -> Array:
        """Rows of counts as distributions, with one more count spread by the base rates."""
        masses = counts + self.base_rates
        shares: Array = masses / masses.sum(1, keepdims=True)
        return shares

    def generate(self, prompt: Iterable[str], length: int) -> list[str]:
        """Continue the prompt with the best-scoring token, `length` times. Nothing is stored."""
        self.encode(text := list(prompt))
        start = len(text)
        for _ in range(length):
            text.append(self.tokens[self.scores(text[-self.window :])[-1].argmax()])
        return text[start:]

    @property
    def base_rates(self) -> Array:
        rates: Array = (self.totals + 0.5) / (self.totals + 0.5).sum()
        return rates

    @property
    def blocks(self) -> Blocks:
        """The slots that are read, grouped by which commute. Slot 0 is the oldest."""
        self._learn()
        return self._blocks

    @property
    def likeness(self) -> float:
        """The mean cosine between the last slot's codes of two tokens. At 1 they have collapsed."""
        self._learn()
        cosines = hrr.cosine(self.codes[-2, :-1], self.codes[-2, :-1])
        return float((cosines.sum() - cosines.trace()) / max(cosines.size - len(cosines), 1))

    def export(self) -> dict[str, Array]:
        """All that was observed, as arrays for `restore`. The codes come from the seed."""
        cases, counts = self._cases()
        state = {"cases": cases, "counts": counts, "totals": self.totals.copy()}
        if self.variant.codes == "hebbian":
            state |= {"codes": self.codes.parts, "links": self._links.copy()}
        return state | ({"trace": self.trace.vectors} if self.variant.key else {})

    def restore(self, state: Mapping[str, Array]) -> None:
        """Take up the `export` of a memory that was made with the same arguments."""
        cases, counts = state["cases"], state["counts"]
        self._table = Counter(dict(zip(map(tuple, cases.tolist()), counts, strict=True)))
        self.totals, self._is_stale = state["totals"].copy(), self.variant.replays and any(counts)
        self._cells.clear()
        self._count(cases, counts)
        if "trace" in state:
            self.trace = Hologram.of(state["trace"])
        if "codes" in state:
            self._links = state["links"].copy()
            self.codes = replace(self.codes, spectrum=state["codes"].view(np.complex64))

    def _windows(self, history: Iterable[str], more: int = 0) -> Integers:
        """The window before each token and after the last, with -1 before the start."""
        padded = np.concatenate([np.full(self.window + more, -1), self.encode(history)])
        return np.lib.stride_tricks.sliding_window_view(padded, self.window + more)

    def _cases(self) -> tuple[Integers, Array]:
        cases = np.array(list(self._table), np.intp).reshape(-1, self.window + 1)
        return cases, np.array(list(self._table.values()), float)

    def _count(self, cases: Integers, counts: Array) -> None:
        if self.variant.cells:
            keys = cell_keys(cases, self._blocks).tolist()
            for key, answer, count in zip(keys, cases[:, -1].tolist(), counts, strict=True):
                self._cells[tuple(key)][answer] += count

    def _counts(self, windows: Integers) -> Array:
        keys, counts = cell_keys(windows, self.blocks), np.zeros((len(windows), len(self.tokens)))
        for row, key in zip(counts, keys.tolist() if self._cells else (), strict=False):
            cell = self._cells.get(tuple(key), Counter())
            row[list(cell)] = list(cell.values())
        return counts

    def _keys(self, windows: Integers) -> Iterator[tuple[slice, Hologram]]:
        slots = sorted(slot for block in self._blocks for slot in block)
        books = self.codes if len(slots) == self.window else self.codes[slots]
        key = hrr.summed_query if self.variant.key == "sum" else hrr.product_key
        rows = min(_BLOCK // self.dimension + 1, 128)
        for start in range(0, len(windows) if self.variant.key and slots else 0, rows):
            yield (part := slice(start, start + rows)), key(books, windows[part, slots])

    def _store(self, cases: Integers, counts: Array) -> None:
        for part, keys in self._keys(cases):
            pairs = hrr.bind(keys, self.codes[-1, cases[part, -1]])
            self.trace += hrr.superpose(pairs, counts[part])

    def _recall(self, windows: Integers) -> Iterator[tuple[slice, Array, Array]]:
        """The inner products of the unbound trace with the answers, and its norm, by window."""
        trace = replace(self.trace, spectrum=self.trace.spectrum.astype(np.complex64))
        answers, terms = self.codes[-1, :-1], None
        if self.variant.key == "sum" and len(windows) > self.window * len(self.tokens):
            terms = hrr.inner(hrr.unbind(trace, self.codes[:-1]), answers)  # a sum's scores add
        for part, keys in self._keys(windows):
            probes = hrr.unbind(trace, keys)
            if terms is None:
                yield part, hrr.inner(probes, answers), probes.norms[:, None]
            else:
                yield part, terms[range(self.window), windows[part]].sum(1), probes.norms[:, None]

    def _learn(self) -> None:
        """Learn the slots and the codes anew from the table, and store it again under them."""
        if not self._is_stale:
            return
        cases, counts = self._cases()
        if self.variant.slots == "discovered":
            self._blocks = learning.discover(cases, counts)
        self.codes, self.trace = self._first_codes(None), Hologram.of(np.zeros(self.dimension))
        if slots := sorted(slot for block in self._blocks for slot in block):
            self.codes.spectrum[slots, :-1] = self._learnt_books([*slots, -1], cases, counts)
        self._cells.clear()
        self._count(cases, counts)
        self._store(cases, counts)
        self._is_stale = False

    def _learnt_books(self, columns: Sequence[int], cases: Integers, counts: Array) -> Array:
        random, tokens = np.random.default_rng([self.seed, 1]), len(self.tokens)
        if self.variant.codes == "whitened":
            features = learning.whitened(learning.links_of(cases, counts, tokens), random)
            features /= np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-9)
            basis = hrr.unitary_codes((self.window, features.shape[1]), self.dimension, random)
            return np.asarray(features @ basis.spectrum)
        if self.variant.codes == "contrastive":
            start = self.codes.spectrum[columns, :-1]
            phases = learning.contrastive(cases[:, columns], counts, start)
        else:
            characters = learning.spectral(cases, counts, tokens, random)
            phases = characters[..., np.arange(self.dimension // 2 + 1) % characters.shape[-1]]
        return from_phases(phases, self.dimension).spectrum
