"""A model's contexts as flat arrays, for the numerical work: scoring, and checking its mass."""

from typing import NamedTuple

import numpy as np

from onps.automata.fitted.smoothing import NOVEL, Contexts, State
from onps.automata.fitted.symbols import EDGE, last_of
from onps.automata.runtime.batch import Floats, Indices


class Arrays(NamedTuple):
    """States and outcomes are numbered in the order of `Contexts`. An arc is an outcome seen."""

    # By state:
    escape: Floats
    """The weight of the next shorter context."""
    shorter: Indices
    """The state of the frame alone, which is its own `shorter`."""
    # By outcome:
    anywhere: Floats
    """Its probability in the empty context."""
    entry: Indices
    """The first state of the frame that it opens, the root for outcome 0, or -1."""
    # By arc:
    source: Indices
    outcome: Indices
    share: Floats
    """count / (N + T)."""
    target: Indices
    """The next state in the same frame: for a call, the one that follows its return."""


def flatten(contexts: Contexts) -> Arrays:
    number = {state: index for index, state in enumerate(contexts.by_state)}
    outcome = {symbol: index for index, symbol in enumerate(contexts.outcomes)}
    last = {symbol: last_of(symbol, contexts.plain) for symbol in contexts.outcomes}
    arcs = [
        (state, symbol, count / context.total)
        for state, context in contexts.by_state.items()
        for symbol, count in context.counts.items()
    ]
    top = contexts.anywhere
    anywhere = (
        (top.counts.get(symbol, 0) + top.escapes * float(NOVEL.get(symbol, 0))) / top.total
        for symbol in outcome
    )
    entries = (number.get(contexts.state(symbol, EDGE), -1) for symbol in outcome)
    targets = (number[contexts.state(state.frame, last[symbol])] for state, symbol, _ in arcs)
    return Arrays(
        escape=np.array(
            [context.escapes / context.total for context in contexts.by_state.values()]
        ),
        shorter=np.array([number[State(state.frame, None)] for state in number], np.int64),
        anywhere=np.fromiter(anywhere, np.float64),
        entry=np.fromiter(entries, np.int64),
        source=np.array([number[state] for state, _, _ in arcs], np.int64),
        outcome=np.array([outcome[symbol] for _, symbol, _ in arcs], np.int64),
        share=np.array([share for _, _, share in arcs], np.float64),
        target=np.fromiter(targets, np.int64),
    )
