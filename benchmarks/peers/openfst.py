"""pynini: compose a word's acceptor with the machine, and sum the paths in the log semiring."""

from collections.abc import Callable
from typing import Any

from onps.automata import Machine
from onps.automata.formats.openfst import to_pynini

TOLERANCE = 1e-7
"""pynini shows nine digits of a weight."""


def log_weights(machine: Machine, words: list[list[str]]) -> Callable[[], list[float]]:
    """The arcs are sorted, and the words made into acceptors, before the work that is timed."""
    import pynini

    fst, parentheses = to_pynini(machine)
    fst.arcsort("ilabel")
    table = fst.input_symbols()
    acceptors = [pynini.accep(" ".join(w), arc_type="log64", token_type=table) for w in words]

    def log_weight(word: Any) -> float:
        if machine.is_wfa:
            paths = pynini.compose(word, fst, connect=False)
        else:
            composed = pynini.pdt_compose(word, fst, parentheses, left_pdt=False)
            paths = pynini.pdt_expand(composed, parentheses)
        costs = pynini.shortestdistance(paths, delta=1e-15, reverse=True)
        return -float(costs[paths.start()] if costs else "inf")

    return lambda: [log_weight(word) for word in acceptors]
