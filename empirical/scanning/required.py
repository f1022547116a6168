"""The children that every frame of a kind held, which a model's counts do not say outright.

Each frame that was counted is a walk along the arcs of its kind, from the start to an `END`. So a
child that is on all such walks was in every frame. This is a forward data-flow analysis, with a
bit for each child.

Contexts have only a few siblings, so among many children in any order there are walks that no frame
took. A child then counts too if it came as often as its frame did, and never soon after itself.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.contexts import END, Contexts
from onps.automata.runtime.batch import Indices

MAX_CHILDREN = 32
"""How many children of a kind of frame get a bit."""


def bits_of(contexts: Contexts, is_chosen: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """By arc, a bit for its outcome, if that is among the first chosen arcs of its frame alone."""
    chosen, bits = np.flatnonzero(is_chosen), np.zeros(len(contexts.source), np.uint32)
    frames = contexts.source[chosen]
    nth = np.arange(len(chosen)) - np.searchsorted(frames, frames)
    bits[chosen[nth < MAX_CHILDREN]] = 1 << nth[nth < MAX_CHILDREN]
    for level in contexts.levels[1:]:
        bits[level] = bits[contexts.below[level]]
    return bits


def always_held(
    contexts: Contexts, is_asked: NDArray[np.bool_], is_as_common: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Of these arcs of frames alone, those that all frames of their kind held."""
    bits, alone = bits_of(contexts, is_asked), contexts.levels[0]
    frames: Indices = np.flatnonzero(np.bincount(contexts.source[alone][is_asked]))
    first, target, outcome, bit = (
        x.data for x in (contexts.first, contexts.target, contexts.outcome, bits)
    )
    lacked = np.zeros(len(contexts.paths.kinds), np.uint32)
    for frame, start in zip(frames.tolist(), contexts.longer(frames, 0).tolist(), strict=True):
        unmet = {start: sum(bit[first[frame] : first[frame + 1]])}  # on some walk to the state
        pending, at_end = deque(unmet), 0
        while pending:
            state = pending.popleft()
            for arc in range(first[state], first[state + 1]):
                left = unmet[state] & ~(bit[arc] | at_end)
                if outcome[arc] == END:
                    at_end |= left
                elif left & ~(known := unmet.get(target[arc], 0)):
                    unmet[target[arc]] = left | known
                    pending.append(target[arc])
        lacked[frame] = at_end
    is_again = (contexts.oldest[contexts.source] == contexts.outcome) & (bits > 0)
    is_again[alone], repeated = False, np.zeros_like(lacked)
    np.bitwise_or.at(repeated, contexts.frame[contexts.source[is_again]], bits[is_again])
    source = contexts.source[alone]
    doubted = lacked[source] & np.where(is_as_common, repeated[source], lacked[source])
    is_held: NDArray[np.bool_] = bits[alone] & ~doubted > 0
    return is_held
