"""Looks for a small distribution that meets the constraints and violates a statement.

A candidate is a table of a few equally likely rows, with a column for each variable. Many tables
walk at once, each changing one column at a step and keeping the change unless it misses the
constraints by more. Floats only rank the candidates: the one returned was tested exactly. The seed
is fixed, so the same question gets the same answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from onps.automata.linear.resolvent import Floats
from onps.formal.information import Joint
from onps.proofs.shannon.statements import Group, Statement, form_of

SEARCH_SHAPES = ((2, 2), (4, 2), (3, 2), (5, 2), (6, 2), (8, 2), (4, 4), (16, 2), (8, 8), (16, 4))
"""The rows of a table and the values of a variable, in the order in which they are tried."""
SEARCH_TABLES = 256
SEARCH_STEPS = 12
"""For each variable."""

_TOLERANCE = 1e-9
_EXACT_TESTS = 8
"""For each shape."""

Tables = NDArray[np.int64]
"""Indexed by table, variable and row."""


def find_counterexample(
    claim: Statement, constraints: Sequence[Statement], names: Group
) -> Joint | None:
    """A distribution that is exactly a counterexample, or None if the search meets none."""
    scorer = _SlackScorer([claim, *constraints], names)
    random = np.random.default_rng(0)
    for rows, values in SEARCH_SHAPES:
        for table in _candidates(scorer, (SEARCH_TABLES, len(names), rows), values, random):
            joint = _distribution(table, names)
            if all(each.holds(joint) for each in constraints) and not claim.holds(joint):
                return joint
    return None


class _SlackScorer:
    def __init__(self, statements: Sequence[Statement], names: Group) -> None:
        forms = [form_of(statement.slack) for statement in statements]
        groups = list(dict.fromkeys(group for form in forms for group in form))
        self.members = np.array([[name in group for name in names] for group in groups], np.int64)
        self.members = self.members.reshape(len(groups), len(names))
        matrix = np.array([[float(form.get(group, 0)) for group in groups] for form in forms])
        self.matrix = matrix / np.abs(matrix).max(axis=1, keepdims=True, initial=1e-300)
        self.equations = np.array([statement.is_equation for statement in statements])

    def entropies(self, tables: Tables) -> Floats:
        """In bits, by table and group. The empty group stands for the constant, and gets 1."""
        _, variables, rows = tables.shape
        places = max(values for _, values in SEARCH_SHAPES) ** np.arange(variables)
        codes = np.sort((self.members * places) @ tables, axis=2)
        # A run of c equal codes adds c log c, as the sum of k log k - (k-1) log(k-1) for k ≤ c.
        sizes = np.arange(1, rows + 1)
        steps = np.diff(sizes * np.log2(sizes), prepend=0)
        run, total = np.zeros(codes.shape[:2], np.intp), np.zeros(codes.shape[:2])
        for row in range(1, rows):
            run = (run + 1) * (codes[:, :, row] == codes[:, :, row - 1])
            total += steps[run]
        return np.where(self.members.any(axis=1), np.log2(rows) - total / rows, 1.0)

    def violations(self, entropies: Floats) -> tuple[Floats, Floats]:
        """By how much each table violates the claim, and all the constraints together."""
        slacks = entropies @ self.matrix.T
        amounts = np.where(self.equations, np.abs(slacks), -slacks)
        return amounts[:, 0], amounts[:, 1:].clip(min=0).sum(axis=1)


def _candidates(
    scorer: _SlackScorer, shape: tuple[int, int, int], values: int, random: np.random.Generator
) -> Iterator[Tables]:
    """Tables that seem to meet the constraints, from the one that most violates the claim down."""
    tables = random.integers(values, size=shape)
    tables[::2] = 0  # constant variables meet every constraint that has no number in it
    missed = np.full(len(tables), np.inf)
    found: dict[bytes, tuple[float, Tables]] = {}
    for step in range(SEARCH_STEPS * shape[1]):
        moved = _moved(tables, values, random)
        entropies = scorer.entropies(moved)
        violation, miss = scorer.violations(entropies)
        keep = miss <= missed + _TOLERANCE
        tables[keep], missed[keep] = moved[keep], miss[keep]
        violation[miss > _TOLERANCE] = -np.inf
        if violation[best := violation.argmax()] > -_TOLERANCE:
            found.setdefault(entropies[best].round(6).tobytes(), (violation[best], moved[best]))
        if violation[best] > _TOLERANCE and step >= 2 * shape[1]:
            break
    ranked = sorted(found.values(), key=lambda pair: -round(pair[0], 6))
    return (table for _, table in ranked[:_EXACT_TESTS])


def _moved(tables: Tables, values: int, random: np.random.Generator) -> Tables:
    """Each table with one column changed: afresh, in one row, or to a function of two columns."""
    count, variables, rows = tables.shape
    each = np.arange(count)
    target, first, second = random.integers(variables, size=(3, count))
    left, right, old = tables[each, first], tables[each, second], tables[each, target]
    fresh = random.integers(values, size=(count, rows))
    function = random.integers(values, size=(count, values * values))
    masks = random.integers(rows, size=(count, values.bit_length() - 1, 1))
    parities = np.bitwise_count(masks & np.arange(rows)).astype(np.int64) % 2
    choices = [
        fresh,
        np.where(np.arange(rows) == random.integers(rows, size=(count, 1)), fresh, old),
        np.take_along_axis(function, left * values + right, axis=1),
        np.take_along_axis(function, left, axis=1),
        left ^ right,
        2 ** np.arange(masks.shape[1]) @ parities,  # linear in the bits of the row's number
    ]
    moved = tables.copy()
    moved[each, target] = np.stack(choices)[random.integers(len(choices), size=count), each]
    return moved


def _distribution(table: Tables, names: Group) -> Joint:
    """Each variable's values are renumbered from 0, in order of appearance."""
    columns = [[list(dict.fromkeys(column)).index(x) for x in column] for column in table.tolist()]
    rows = sorted(zip(*columns, strict=True))
    return Joint.uniform(names, rows if names[1:] else [value for (value,) in rows])
