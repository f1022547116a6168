"""The tasks. The source does not publish its own, so these are ours.

A document is a list of events, and a question is a document whose last event is hidden. Numbers
are relabelled at random for each seed, and only the hand-designed codes are told the values.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, permutations, product
from math import hypot, log
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from onps.empirical.memory.memory import Design
from onps.formal.events import Event, call, name, return_, symbol

MODULUS = 11


class MemoryTask(NamedTuple):
    train: list[list[Event]]
    questions: list[list[Event]]
    window: int = 2
    design: Design | None = None


def _labels(random: Random, size: int) -> list[str]:
    return random.sample([f"s{i:02}" for i in range(size)], size)


def _documents(labels: list[str], rows: Iterable[Iterable[int]]) -> list[list[Event]]:
    return [[symbol(labels[i]) for i in row] for row in rows]


def recall(random: Random) -> MemoryTask:
    """A random answer for each pair of 11 symbols. Every question was seen."""
    rows = [(a, b, random.randrange(11)) for a, b in product(range(11), repeat=2)]
    documents = _documents(_labels(random, 11), rows)
    return MemoryTask(documents, documents)


def cycle(random: Random) -> MemoryTask:
    """Eight symbols there and back again, so that the next needs the last two."""
    labels, walk = _labels(random, 8), [*range(7), *range(7, 0, -1)] * 5
    questions = (walk[: 14 + phase] for phase in range(14))
    return MemoryTask(_documents(labels, [walk[:42]] * 10), _documents(labels, questions))


def table(
    random: Random,
    operation: Callable[[int, int], int] = lambda a, b: (a + b) % MODULUS,
    size: int = MODULUS,
    *,
    held_out: float = 0.2,
    mirrored: bool = False,
    errors: float = 0.0,
    distractors: bool = False,
    design: Design | None = None,
) -> MemoryTask:
    """An operation's table, less a share of its pairs, which are the questions.

    A held-out pair is absent in both orders, unless `mirrored` keeps one. A share `errors` of the
    answers shown is wrong. With `distractors`, a random symbol follows each operand, and each pair
    is shown three times. The values of `design` are filled in here.
    """
    labels, pairs = _labels(random, size), list(product(range(size), repeat=2))
    count = round(held_out * len(pairs) / (1 if mirrored else 2))
    asked = [
        tuple(random.sample(p, 2)) for p in random.sample([*combinations(range(size), 2)], count)
    ]
    asked += [] if mirrored else [(b, a) for a, b in asked]

    def row(a: int, b: int, wrong: float = 0.0) -> list[int]:
        answer = (operation(a, b) + (random.random() < wrong) * random.randrange(1, size)) % size
        noise = random.choices(range(size), k=2)
        return [a, noise[0], b, noise[1], answer] if distractors else [a, b, answer]

    shown = [pair for pair in pairs if pair not in asked] * (3 if distractors else 1)
    train = _documents(labels, (row(a, b, errors) for a, b in random.sample(shown, len(shown))))
    values = {label: float(value) for value, label in enumerate(labels)}
    told = design and design._replace(values=values)
    return MemoryTask(train, _documents(labels, (row(*p) for p in asked)), len(train[0]) - 1, told)


def base_rate(random: Random) -> MemoryTask:
    """One of four answers comes 70% of the time. It is right for windows of unseen symbols."""
    labels = _labels(random, 18)
    rows = [
        (*p, *random.choices(range(14, 18), (7, 1, 1, 1))) for p in product(range(10), repeat=2)
    ]
    questions = ((a, b, 14) for a, b in product(range(10, 14), repeat=2))
    return MemoryTask(_documents(labels, rows), _documents(labels, questions))


def multiplication(random: Random) -> MemoryTask:
    """The table to 9 × 9. Products up to 12 are shown ten times, and the rest, asked, once."""
    labels, rows = _labels(random, 82), [(a, b, a * b) for a, b in product(range(1, 10), repeat=2)]
    rare = [row for row in rows if row[2] > 12]
    train = rare + [row for row in rows if row not in rare] * 10
    design = Design({labels[value]: 100 * log(value) for value in range(1, 10)})
    shown = _documents(labels, random.sample(train, len(train)))
    return MemoryTask(shown, _documents(labels, rare), design=design)


def long_range(random: Random) -> MemoryTask:
    """One of four brackets opens, six random symbols follow, and it closes."""
    documents = [
        [call(label), *map(symbol, random.choices("xyz", k=6)), return_(label)]
        for label in "abcd" * 75
    ]
    return MemoryTask(documents[:260], documents[260:])


def renamed(random: Random) -> MemoryTask:
    """Two names, then a word that says which comes again. The questions use fresh names."""

    def stories(names: list[str]) -> list[list[Event]]:
        people = permutations([name(label, "person") for label in names], 2)
        return [[*two, symbol(f"pick{i}"), two[i]] for two in people for i in (0, 1)]

    labels = _labels(random, 14)
    return MemoryTask(stories(labels[:8]), stories(labels[8:]), window=3)


def latin(random: Random) -> MemoryTask:
    """A random Latin square: each answer comes once in a row and a column, as in a group."""
    used, square = np.zeros((MODULUS, MODULUS)), []
    for _ in range(MODULUS):
        costs = np.reshape([random.random() for _ in used.flat], used.shape)
        columns, answers = linear_sum_assignment(costs + used)
        used[columns, answers] = np.inf
        square.append(answers.tolist())
    return table(random, lambda a, b: square[a][b])


def _dihedral(a: int, b: int) -> int:
    return (a + (-b if a >= 6 else b)) % 6 + 6 * ((a >= 6) != (b >= 6))


_addition = partial(table, design=Design({}, MODULUS))

TASKS: dict[str, Callable[[Random], MemoryTask]] = {
    "recall": recall,
    "cycle": cycle,
    "commuted": partial(_addition, mirrored=True),
    "held-out": _addition,
    "function": partial(
        table, operation=lambda a, b: round(hypot(a, b) / 3), design=Design({}, additive=False)
    ),
    "base-rate": base_rate,
    "rare": multiplication,
    "long-range": long_range,
    "renamed": renamed,
}

FURTHER_TASKS: dict[str, Callable[[Random], MemoryTask]] = {
    "sparse": partial(_addition, held_out=0.6),
    "errors": partial(_addition, errors=0.1),
    "distractors": partial(table, distractors=True),
    "xor": partial(table, operation=lambda a, b: a ^ b, size=16),
    "modulo-31": partial(table, operation=lambda a, b: (a + b) % 31, size=31, held_out=0.5),
    "dihedral": partial(table, operation=_dihedral, size=12),
    "latin": latin,
    "random": lambda random: table(random, lambda a, b: random.randrange(MODULUS)),
}
"""Harder tables, held out in both orders. The last two are controls, with no group behind them."""
