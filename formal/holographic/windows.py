"""Keys for windows of tokens, and the additive model that a summed query amounts to.

`books[p, t]` is the code of token t in slot p, and `windows[i, p]` is a token. The last slot is the
latest. A *case* is a window followed by the token that came next.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.automata import Alphabet, Machine
from onps.formal.holographic.algebra import Hologram, bind

Integers = NDArray[np.integer[Any]]


def summed_query(books: Hologram, windows: Integers) -> Hologram:
    """Σ_p books[p, window_p], where a book is a role bound to every token's code."""
    return reduce(add, _codes(books, windows))


def product_key(books: Hologram, windows: Integers) -> Hologram:
    """⊛_p books[p, window_p]. Two slots commute when they have the same book.

    Roles could not order them: binding commutes, so every role would factor out of the product.
    """
    return reduce(bind, _codes(books, windows))


def _codes(books: Hologram, windows: Integers) -> Iterator[Hologram]:
    return (books[slot, tokens] for slot, tokens in enumerate(windows.T))


def additive_counts(cases: Integers, tokens: int) -> Integers:
    """`counts[p, t, y]`: how often y followed a window that had t in slot p."""
    counts = np.zeros((cases.shape[1] - 1, tokens, tokens), int)
    np.add.at(counts, (np.arange(len(counts)), cases[:, :-1], cases[:, -1:]), 1)
    return counts


def additive_machine(counts: Integers, tokens: Sequence[str]) -> Machine:
    """The WFA that weighs a history and then y by Σ_p counts[p, window_p, y] (claim H.3).

    A run waits, picks one token as slot p, guesses y, and counts down to it. So L slots and V
    tokens need at most LV + 2 states, where a table of windows can need V^L.

    >>> counts = additive_counts(np.array([[0, 1, 1], [0, 0, 1]]), 2)
    >>> int(additive_machine(counts, "ab").weight("bbabb"))
    3
    """
    last = len(counts) - 1
    moves: list[tuple[Any, ...]] = [("wait", token, "wait") for token in tokens]
    for y, answer in enumerate(tokens):
        moves.append(((last, answer), answer, "end"))
        for slot, t in np.ndindex(counts.shape[:2]):
            moves.append(("wait", tokens[t], (slot, answer), int(counts[slot, t, y])))
            moves += [((slot, answer), tokens[t], (slot + 1, answer))] * (slot < last)
    return Machine(Alphabet(internals=tokens), {"wait": 1}, {"end": 1}, moves)
