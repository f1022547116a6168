"""Loss against the budgets B, K and D, beside the envelopes of claims 7.1 and 7.1a.

The fitted structured model stands in for the oracle p, and q is the same within a smaller budget.
Ω is, for B, that the next name is one that B slots have lost; for K, that the next event uses an
item outside the K commonest; and for D, that more than D frames are open.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.empirical.predictors import Stream, Structured, Targets
from onps.empirical.predictors.excess import Bounded, excess_loss
from onps.empirical.study.splits import OwnedDocument


def budget_curves(
    model: Structured, texts: Sequence[OwnedDocument], train: Sequence[Stream]
) -> dict[str, Any]:
    """For each of B, K and D, a list of `compare`'s figures with their `budget`."""
    targets = model.targets
    streams = [targets.encode(text.events) for text in texts]
    oracles = [model.predict(stream) for stream in streams]
    ranks = _item_ranks(targets, train)

    def depths(stream: Stream) -> NDArray[Any]:
        moves = targets.moves[stream.symbols]
        return np.cumsum(moves) - moves

    def with_slots(slots: int, text: OwnedDocument, stream: Stream) -> Bounded:
        lost = stream.symbols >= targets.first_repeat + slots
        return model.predict(targets.encode(text.events, slots)), lost

    def with_items(items: int, text: OwnedDocument, stream: Stream) -> Bounded:
        unknown = np.select([targets.moves > 0, targets.moves < 0], [1, 2], targets.first_name)
        lost = ranks[stream.symbols] > items
        symbols = np.where(lost, unknown[stream.symbols], stream.symbols).astype(np.int32)
        return model.predict(replace(stream, symbols=symbols)) * (ranks <= items), lost

    def with_depth(depth: int, text: OwnedDocument, stream: Stream) -> Bounded:
        shallow = replace(model, depth=depth)
        shallow.weights = model.weights
        return shallow.predict(stream), depths(stream) > depth

    def curve(
        run: Callable[[int, OwnedDocument, Stream], Bounded], first: int, last: int
    ) -> list[Any]:
        return [
            {"budget": budget}
            | excess_loss(
                (s, p, run(budget, t, s)) for t, s, p in zip(texts, streams, oracles, strict=True)
            )
            for budget in _doublings(first, last)
        ]

    has_names = any(stream.slots.max() >= 0 for stream in streams)
    return {
        "B": curve(with_slots, 1, targets.slots) if has_names else [],
        "K": curve(with_items, 1, int(ranks.max())),
        "D": curve(with_depth, 0, max(int(depths(stream).max()) for stream in streams)),
    }


def _item_ranks(targets: Targets, train: Sequence[Stream]) -> NDArray[Any]:
    """For each symbol, the rank from 1 of its frame label or type, or 0 if it has neither."""
    items = [
        symbol[1:] if move else symbol if symbol in targets.types else None
        for symbol, move in zip(targets.symbols, targets.moves, strict=True)
    ]
    counts = Counter(items[symbol] for stream in train for symbol in stream.symbols.tolist())
    order = [item for item, _ in counts.most_common() if item is not None]
    return np.array([order.index(item) + 1 if item in order else 0 for item in items])


def _doublings(first: int, last: int) -> Iterator[int]:
    while first < last:
        yield first
        first = max(2 * first, 1)
    yield last
