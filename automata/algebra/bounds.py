"""Proves a rank: words that are independent modulo a prime below it, and exact spans above it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from onps.automata.algebra.depth import Depths
from onps.automata.algebra.scalars import Image, Scalars, Unlucky
from onps.automata.algebra.spans import Hankel, wants_whole
from onps.automata.algebra.system import Configuration, System, View, until_lucky
from onps.automata.budget import Budget

_FIRST_REACH = 3
"""Operators this short often fill the state space, and then the n² summaries are never needed."""


@dataclass(frozen=True)
class Finite:
    """The evidence for a finite rank."""

    rank: int
    image: Image | None
    found: Hankel
    exact: Hankel | None = None
    parts: tuple[str, ...] = ()
    """Which of "forward", "backward" and "pairing" bound the rank. With none, the size does."""
    configurations: list[Configuration] | None = None
    """For the flat rank of a VPA: what the states of the unfolded system stand for."""
    depths: Depths | None = None
    """For that rank with no length: the exact chain that bounds the depth."""


@dataclass(frozen=True)
class Infinite:
    """The evidence for an infinite flat rank."""

    image: Image | None
    depths: Depths
    rank: float = math.inf


def prove_rank(
    system: System, kind: str, length: int | None, scalars: Scalars, budget: Budget
) -> Finite | Infinite:
    if kind != "flat" or not (system.alphabet.calls or system.alphabet.returns):
        return pair_spans(system, kind, length, scalars, budget)
    depth, depths = length, None
    if depth is None:
        image, depths = until_lucky(system, scalars, budget, _bound_depth)
        if (depth := depths.deepest) is None:
            return Infinite(image, depths)
    unfolded, configurations = system.unfolded(depth, length, budget)
    proof = pair_spans(unfolded, kind, length, scalars, budget, structural=False)
    return replace(proof, configurations=configurations, depths=depths)


def _bound_depth(
    search: View, exact: Callable[[], View], image: Image | None
) -> tuple[Image | None, Depths]:
    depths = Depths(search)
    if depths.deepest is not None:
        depths = Depths(exact(), depths)
        if depths.deepest is None:
            raise Unlucky
    return image, depths


def pair_spans(
    system: System,
    kind: str,
    length: int | None,
    scalars: Scalars,
    budget: Budget,
    structural: bool = True,
) -> Finite:
    """The rank of a nested or context matrix. If `structural`, n or n² counts as an upper bound."""

    def attempt(search: View, exact_view: Callable[[], View], image: Image | None) -> Finite:
        found = search_rank(search, kind, length)
        if structural and found.rank == math.prod(found.shape):
            return Finite(found.rank, image, found)
        exact = Hankel(exact_view(), kind, length, found)
        if found.rank == len(found.forward):
            parts, bound = ["forward"], len(exact.forward)
        elif found.rank == len(found.backward):
            parts, bound = ["backward"], len(exact.backward)
        else:
            parts, bound = ["forward", "backward", "pairing"], len(exact.pairing)
        if bound != found.rank:
            raise Unlucky
        return Finite(bound, image, found, exact, tuple(parts))

    return until_lucky(system, scalars, budget, attempt)


def search_rank(search: View, kind: str, length: int | None) -> Hankel:
    """The spans in an image. Their rank is a lower bound, and all but surely the true one."""
    if kind == "nested" and length is None and wants_whole(search):
        first = Hankel(search, kind, None, reach=_FIRST_REACH)
        if first.rank == search.size:
            return first
    return Hankel(search, kind, length)
