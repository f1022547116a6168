"""Proves a rank: words that are independent modulo a prime below it, and exact spans above it."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from onps.automata.algebra.depth import Depths
from onps.automata.algebra.scalars import Image, Scalars, Unlucky
from onps.automata.algebra.spans import Hankel, wants_whole
from onps.automata.algebra.views import ZEROS_AN_ENTRY, MatrixView, SearchView, until_lucky
from onps.automata.budget import Budget
from onps.automata.constructions.rational import reverse
from onps.automata.constructions.unfolding import Configuration, Stacks, unfold
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering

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
    configurations: list[tuple[int, list[str]]] | None = None
    """For the flat rank of a VPA: what the states of the unfolded machine stand for."""
    depths: Depths | None = None
    """For that rank with no length: the exact chain that bounds the depth."""


@dataclass(frozen=True)
class Infinite:
    """The evidence for an infinite flat rank."""

    image: Image | None
    depths: Depths
    rank: float = math.inf


def prove_rank(
    machine: Machine, kind: str, length: int | None, scalars: Scalars, budget: Budget
) -> Finite | Infinite:
    if kind != "flat" or machine.is_wfa:
        attempt = partial(_pair_spans, kind, length, True)
        of_vectors = machine.is_wfa and kind != "context"
        return until_lucky(machine, scalars, budget, attempt, of_vectors=of_vectors)
    depth, depths = length, None
    if depth is None:
        image, depths = until_lucky(machine, scalars, budget, _bound_depth)
        if (depth := depths.deepest) is None:
            return Infinite(image, depths)
    unfolded, configurations = _unfolded(machine, depth, length, budget)
    # A symbol changes only the top of the stack, so full matrices would be nearly all zeros.
    most = ZEROS_AN_ENTRY * len(unfolded.transitions)
    proof = until_lucky(unfolded, scalars, budget, partial(_pair_spans, kind, length, False), most)
    return replace(proof, configurations=configurations, depths=depths)


def _unfolded(
    machine: Machine, depth: int, length: int | None, budget: Budget
) -> tuple[Machine, list[tuple[int, list[str]]]]:
    """The WFA with every move that is within `length` symbols of the start or of the end, and the
    state and stack that each of its states stands for."""
    stacks, numbers, moves = Stacks(), Numbering[Configuration](), {}
    sides = [(side, way, list[Any]()) for side, way in ((machine, 1), (reverse(machine), -1))]
    for side, _, fields in sides:  # all is paid for before anything is numbered
        for move in unfold(side, stacks, depth, length):
            budget.spend(4 + stacks.things[move[2][1]][2] // 8)
            fields += move
    ends = []
    for side, way, fields in sides:
        ends.append({numbers[state, 0]: weight for state, weight in side.starts()})
        for here, symbol, there, weight in zip(*[iter(fields)] * 4, strict=True):
            source, target = (numbers[here], numbers[there])[::way]
            moves[source, symbol, target] = weight
    arcs = ((*move, weight) for move, weight in moves.items())
    flat, states = machine.alphabet.flat(), range(len(numbers))
    unfolded = Machine(flat, ends[0], ends[1], arcs, weights=machine.semiring, states=states)
    return unfolded, [(machine.index[state], stacks.symbols(stack)) for state, stack in numbers]


def _bound_depth(search: SearchView) -> tuple[Image | None, Depths]:
    depths = Depths(search)
    if depths.deepest is not None:
        depths = Depths(search.exact(), depths)
        if depths.deepest is None:
            raise Unlucky
    return search.image, depths


def _pair_spans(kind: str, length: int | None, structural: bool, search: SearchView) -> Finite:
    """The rank of a nested or context matrix. If `structural`, n or n² counts as an upper bound."""
    found = search_rank(search, kind, length)
    if structural and found.rank == math.prod(found.shape):
        return Finite(found.rank, search.image, found)
    exact = Hankel(search.exact(), kind, length, found)
    if found.rank == len(found.forward):
        parts, bound = ["forward"], len(exact.forward)
    elif found.rank == len(found.backward):
        parts, bound = ["backward"], len(exact.backward)
    else:
        parts, bound = ["forward", "backward", "pairing"], len(exact.pairing)
    if bound != found.rank:
        raise Unlucky
    return Finite(bound, search.image, found, exact, tuple(parts))


def search_rank(search: MatrixView, kind: str, length: int | None) -> Hankel:
    """The spans in an image. Their rank is a lower bound, and all but surely the true one."""
    if kind == "nested" and length is None and wants_whole(search):
        first = Hankel(search, kind, None, reach=_FIRST_REACH)
        if first.rank == search.size:
            return first
    return Hankel(search, kind, length)
