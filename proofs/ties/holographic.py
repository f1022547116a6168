"""The shipped holographic operations on floats, against the sums of claims H.1 to H.4."""

from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from onps.formal import holographic as hrr
from onps.formal.holographic import Hologram
from onps.proofs.claim import require
from onps.proofs.ties import agree

_SIZES = 1, 2, 7, 8, 33, 256


def _close(found: Any, expected: Any, what: str, tolerance: float = 1e-9) -> None:
    same = np.shape(found) == np.shape(expected) and np.allclose(found, expected, 0, tolerance)
    require(same, f"{what} is not what the claim has")


def _shifts(vector: Any, step: int) -> Any:
    """The matrix whose entry (k, j) is vector[k + step·j]."""
    places = np.arange(len(vector))
    return vector[(places[:, None] + step * places) % len(vector)]


def operations() -> str:
    for size in _SIZES:
        vectors = np.random.default_rng(size).normal(size=(12, size))
        codes, (a, b), where = Hologram.of(vectors), vectors[:2], f"at R = {size},"
        _close(hrr.bind(codes[0], codes[1]).vectors, _shifts(b, -1) @ a, f"{where} a binding")
        _close(hrr.unbind(codes[1], codes[0]).vectors, _shifts(b, 1) @ a, f"{where} an unbinding")
        _close((codes[0] + codes[1]).vectors, a + b, f"{where} a sum")
        _close(hrr.superpose(codes).vectors, vectors.sum(0), f"{where} a superposition")
        weights = np.arange(12.0)
        _close(hrr.superpose(codes, weights).vectors, weights @ vectors, f"{where} a weighted one")
        _close(hrr.inner(codes[:3], codes), vectors[:3] @ vectors.T, f"{where} an inner product")
    return f"for R = {', '.join(map(str, _SIZES))}"


def codes() -> str:
    for size in (7, 8, 256):
        normal = hrr.random_codes((40_000 // size,), size, seed=0).vectors * size**0.5
        moments = [np.mean(normal**power) for power in (1, 2, 3, 4)]
        _close(moments, [0, 1, 0, 3], f"at R = {size}, a moment of the normal codes", 0.15)
        unitary = hrr.unitary_codes((2_000,), size, seed=0)
        spectra = np.fft.fft(unitary.vectors)
        _close(abs(spectra), np.ones((2_000, size)), f"at R = {size}, a modulus", 1e-5)
        _close(spectra.mean(0), np.zeros(size), f"at R = {size}, the unitary codes' mean", 0.1)
        mirrors = [2 * frequency % size == 0 for frequency in range(size)]
        _close((spectra**2).mean(0), mirrors, f"at R = {size}, the mean square of a phase", 0.1)
    return "sampled moments for R = 7, 8 and 256"


def windows() -> str:
    for window, tokens in ((1, 2), (4, 3), (10, 12)):
        random = np.random.default_rng(window)
        cases, books = (
            random.integers(tokens, size=(60, window + 1)),
            random.normal(size=(window, tokens, 5)),
        )
        counts, letters = hrr.additive_counts(cases, tokens), [f"t{n}" for n in range(tokens)]
        machine = hrr.additive_machine(counts, letters)
        agree(counts.shape, (window, tokens, tokens), "the shape of the counts")
        agree(len(machine.states) <= window * tokens + 2, True, "the bound on states")
        for *seen, y in cases[:6].tolist():
            score = sum(
                case[p] == seen[p]
                for case in cases.tolist()
                if case[-1] == y
                for p in range(window)
            )
            word = [letters[token] for token in (*seen[::-1], *seen, y)]
            agree(machine.weight(word), score, f"the score of {y} after {seen}")
            parts, row = books[range(window), seen], np.array([seen])
            _close(hrr.summed_query(Hologram.of(books), row).vectors[0], parts.sum(0), "a query")
            bound = parts[0]
            for part in parts[1:]:
                bound = _shifts(part, -1) @ bound
            _close(
                hrr.product_key(Hologram.of(books), row).vectors[0], bound, "a product key", 1e-6
            )
    return "for windows of up to 10 slots, and up to 12 tokens"


def update() -> str:
    for size, rate in product((2, 6, 20), (Fraction(1, 100), Fraction(5, 7))):
        random = np.random.default_rng(size)
        links = np.triu(random.integers(3, size=(size, size)), 1) + np.eye(size, k=1, dtype=int)
        links, before = (links + links.T).tolist(), random.integers(99, size=(size, 3)).tolist()
        expected = [
            [
                (1 - rate) * own[k]
                + rate * sum(w * x[k] for w, x in zip(row, before, strict=True)) / sum(row)
                for k in range(3)
            ]
            for row, own in zip(links, before, strict=True)
        ]
        found = hrr.hebbian(np.array(before, object), np.array(links, object), rate)
        agree(found.tolist(), expected, f"the update of {size} codes")
    return "exactly, on weighted graphs of up to 20 vertices"
