"""What can be learnt from the table of cases alone, with no gradient: codes, and slots.

`cases` has a row for each distinct window and next token, and `counts` says how often it came.
Tokens are arbitrary numbers: nothing here reads their order or does arithmetic on them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import gammaln

from onps.automata.errors import LimitError
from onps.formal.holographic import hebbian
from onps.formal.holographic.windows import Integers

MAX_SPECTRAL_PAIRS = 10_000_000
"""The most pairs of cases with one answer that spectral codes may compare."""

SWEEPS = 40
WHITENED_RANK = 8

Blocks = tuple[tuple[int, ...], ...]
"""The slots that matter, grouped so that those in a block commute."""
Array = NDArray[Any]


def links_of(cases: Integers, counts: Array, tokens: int) -> Array:
    """How often each two tokens stood side by side."""
    links = np.zeros((tokens, tokens), np.float32)
    np.add.at(links, (cases[:, :-1], cases[:, 1:]), counts[:, None])
    return links + links.T


def whitened(links: Array, random: np.random.Generator) -> Array:
    """A few features for each token: the Hebbian update, centred and whitened after each step.

    This is subspace iteration toward the graph's slowest modes, and orthonormal columns cannot
    collapse. Its prior is that tokens which keep company should have like codes.
    """
    seen = np.flatnonzero(links.any(1))
    features = np.zeros((len(links), np.clip(len(seen) // 2, 1, WHITENED_RANK)))
    features[seen] = random.normal(size=features[seen].shape)
    for _ in range(SWEEPS):
        moved = hebbian(features, links, 0.5)[seen]
        features[seen] = np.linalg.qr(moved - moved.mean(0)).Q
    return features


def contrastive(cases: Integers, counts: Array, start: Array) -> Array:
    """Phases for each slot, token and frequency, from the unitary spectra `start`.

    A token's code moves to what the rest of each of its cases asks it to be, less what all cases
    ask on average. That contrast removes the constant solution, which is the collapse. At each
    frequency this is the higher-order power method, and a character of an abelian group is a fixed
    point. So its prior is that phases add: the table is a group's, under some labelling.
    """
    spectra, rows = start.copy(), np.arange(len(cases))
    shape, shares = (start.shape[1], len(cases)), (counts / counts.sum()).astype(np.float32)
    gathers = [csr_array((shares, (column, rows)), shape) for column in cases.T]
    masses = [gather.sum(1)[:, None] for gather in gathers]
    width = max((1 << 16) // len(cases), 1)  # frequencies are independent: keep a block in cache
    for books in np.split(spectra, range(width, start.shape[2], width), axis=2):
        product = np.prod([book[column] for book, column in zip(books, cases.T, strict=True)], 0)
        for _ in range(SWEEPS):
            for book, column, gather, mass in zip(books, cases.T, gathers, masses, strict=True):
                product *= book.conj()[column]
                asked = gather @ product
                asked = (asked - mass * asked.sum(0)).conj() + 1e-6 * book
                book[:] = asked / np.maximum(abs(asked), 1e-30)
                product *= book[column]
    return np.angle(spectra[:-1])


def spectral(cases: Integers, counts: Array, tokens: int, random: np.random.Generator) -> Array:
    """Phases for two slots, each token and each character, from two eigenproblems.

    Cases (a, b) and (a', b') with one answer say that a - a' = b' - b. Averaging along these links
    leaves a matrix that depends on a - a' alone, and the eigenvectors of such a matrix are the
    group's characters. The prior is an abelian group's table, with no errors.
    """
    first, second, answers = cases.T
    if (pairs := int((np.bincount(answers) ** 2).sum())) > MAX_SPECTRAL_PAIRS:
        raise LimitError(f"{pairs:,} pairs of cases pass the limit of {MAX_SPECTRAL_PAIRS:,}")
    incidence = csr_array((counts.astype(float), (np.arange(len(cases)), answers)))
    alike = (incidence @ incidence.T).tocoo()
    ends = (tokens * slot[alike.row] + slot[alike.col] for slot in (first, second))
    links = csr_array((alike.data, tuple(ends)), (tokens**2, tokens**2))
    matrix = random.normal(size=tokens**2)
    steps = [(step, np.maximum(step.sum(1), 1)) for step in (links.T, links)]
    for step, degrees in steps * SWEEPS:
        matrix = step @ matrix / degrees
    seen = np.unique(first)  # any other token would add an eigenvector that is no character
    characters = np.zeros((len(seen), tokens), complex)
    characters[:, seen] = np.linalg.eig(matrix[np.add.outer(tokens * seen, seen)]).eigenvectors.T
    partners = []
    for character in characters:  # χ(a) χ'(b) is a function of the answer: a matrix of rank one
        table = csr_array((counts * character[first], (second, answers)), (tokens, tokens))
        partners.append(np.linalg.svd(table.toarray()).U[:, 0].conj())
    return np.angle([characters.T, np.transpose(partners)])


def cell_keys(windows: Integers, blocks: Blocks) -> Integers:
    """Each window without the slots that do not matter, and sorted within each block."""
    return np.hstack([windows[:, :0], *(np.sort(windows[:, block]) for block in blocks)])


def discover(cases: Integers, counts: Array) -> Blocks:
    """The slots that matter and those that commute: the cells with the most Bayesian evidence.

    Each cell has a Dirichlet prior of total mass 1 around the base rates. Merging cells that agree
    saves the cost of learning each, so the evidence lies in windows that repeat once merged.

    >>> table = [(a, x, b, (a + b) % 5) for a, x, b in np.ndindex(5, 2, 5)]
    >>> discover(np.array(table), np.ones(50))
    ((0, 2),)
    """
    prior = np.bincount(cases[:, -1], counts) / counts.sum()

    def evidence(blocks: Blocks) -> float:
        cells = np.unique(cell_keys(cases, blocks), axis=0, return_inverse=True)[1]
        table = csr_array((counts, (cells, cases[:, -1])))
        masses = prior[table.indices]
        fit = (gammaln(table.data + masses) - gammaln(masses)).sum()
        return round(float(fit - gammaln(table.sum(1) + 1).sum()), 6)

    return max(_arrangements(cases.shape[1] - 1), key=evidence)


def _arrangements(window: int) -> Iterator[Blocks]:
    """Every partition of every set of slots. Those that assume the least come first."""
    if not window:
        yield ()
        return
    slot = window - 1
    for blocks in _arrangements(slot):
        yield (*blocks, (slot,))
        yield from ((*blocks[:i], (*b, slot), *blocks[i + 1 :]) for i, b in enumerate(blocks))
        yield blocks
