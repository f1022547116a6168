"""Small machines and functions that attain a bound or break one."""

import math
import random
from collections.abc import Iterator
from itertools import product

from onps.automata import Alphabet, Machine
from onps.automata.words import Word
from onps.formal.model import ONPS, Step, View
from onps.formal.registers import CanonicalSymbol, Code

BRACKETS = Alphabet(calls="c", returns="r")


def three_letters() -> Machine:
    """The indicator of the word aaa."""
    return Machine(Alphabet(internals="a"), {0: 1}, {3: 1}, [(i, "a", i + 1) for i in range(3)])


def factorial(word: Word) -> int:
    """k! on c^k r^k, and zero elsewhere."""
    depth = len(word) // 2
    return math.factorial(depth) if word == ("c",) * depth + ("r",) * depth else 0


def shift(states: int) -> Machine:
    """`a` turns a cycle and `b` keeps state 0 alone. Together they generate every matrix."""
    turns = [(i, "a", (i + 1) % states) for i in range(states)]
    return Machine(Alphabet(internals="ab"), {0: 1}, {0: 1}, [*turns, (0, "b", 0)])


def dense_machines(states: int, count: int) -> Iterator[Machine]:
    """Seeded machines over c, r and a, with two stack symbols and weights from −2 to 2."""
    alphabet, numbers = Alphabet("c", "r", "a"), range(states)
    letters = [("a", None), *product("cr", "01")]
    for seed in range(count):
        draw = random.Random(seed).randint
        yield Machine(
            alphabet,
            {state: draw(-2, 2) for state in numbers},
            {state: draw(-2, 2) for state in numbers},
            [
                (source, symbol, target, draw(-2, 2), stack)
                for (symbol, stack), source, target in product(letters, numbers, numbers)
            ],
        )


def every_trace(slots: int, policy: str) -> ONPS:
    """The indicator of the canonical traces that some history of names has: |Q| = |Z| = 1."""
    return ONPS(
        slots=slots,
        types=["t"],
        pins=False,
        policy=policy,
        reads_frame=False,
        rule=lambda _view, _symbol: Step(),
    )


def frame_reader(frames: int) -> ONPS:
    """The symbol i may stand only directly inside the frame i: B = 0 and |Q| = |Z| = 1."""

    def rule(view: View, symbol: CanonicalSymbol) -> Step | None:
        inside = view.frame is not None and view.frame.label == symbol.label
        return Step() if inside or symbol.code is not Code.SYMBOL else None

    labels = [str(number) for number in range(frames)]
    return ONPS(frames=labels, symbols=labels, rule=rule)
