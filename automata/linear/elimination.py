"""x = A x + b in any semiring that has a `star` for the loops (Lehmann, 1977).

The variables are eliminated as the states of an automaton are, the cheapest first (Markowitz's
order). Σ A^k converges exactly when each variable's loop has a star as it goes.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import Generic

from onps.automata.weights.base import Semiring, W


class LinearSystem(Generic[W]):
    """x_i = Σ_j rows[i][j] x_j, where a column j that has no row is a constant term.

    The rows are changed in place, until each has only constant terms. The caller drives the two
    passes, so that it can pay for each step in its own units, or finish a dense core another way.

    >>> from onps.automata.weights import TROPICAL
    >>> system = LinearSystem({0: {1: 2, -1: 9}, 1: {0: 1, -1: 3}}, TROPICAL)
    >>> all(system.eliminate(pivot) for pivot, _ in system.pivots()), sorted(system.substitute())
    (True, [0, 1])
    >>> int(system.rows[0][-1])
    5
    """

    def __init__(self, rows: dict[int, dict[int, W]], ring: Semiring[W]) -> None:
        self.rows, self.ring = rows, ring
        self.users: dict[int, set[int]] = {variable: set() for variable in rows}
        """For each variable that is left, the rows that hold it."""
        for variable, row in rows.items():
            for column in row.keys() & rows.keys():
                self.users[column].add(variable)
        self.created = 0
        """How many entries have been added to the rows."""
        self._eliminated: list[int] = []

    def watch(self, variables: Iterable[int]) -> None:
        """Leaves variables that no row holds out of the `pivots`. Once the others are eliminated,
        these are solved, with no need to `substitute`."""
        for variable in variables:
            del self.users[variable]

    def pivots(self) -> Iterator[tuple[int, int]]:
        """The variable to `eliminate` next, and about how many entries that can add."""
        queue = sorted((self._fill(variable), variable) for variable in self.users)
        while queue:
            promised, pivot = heapq.heappop(queue)
            if pivot in self.users and self._fill(pivot) == promised:
                neighbours = self.users[pivot].union(self.rows[pivot])
                yield pivot, promised
                for neighbour in neighbours & self.users.keys():
                    heapq.heappush(queue, (self._fill(neighbour), neighbour))

    def _fill(self, variable: int) -> int:
        loop = variable in self.rows[variable]
        return max(len(self.rows[variable]) - loop - 1, 0) * (len(self.users[variable]) - loop)

    def eliminate(self, pivot: int) -> bool:
        """Put one variable's equation into the others. False if its loop has no star."""
        row, users = self.rows[pivot], self.users.pop(pivot) - {pivot}
        if pivot in row:
            if (loops := self.ring.star(row.pop(pivot))) is None:
                return False
            row.update({j: self.ring.multiply(loops, weight) for j, weight in row.items()})
        for column in row.keys() & self.users.keys():
            self.users[column].remove(pivot)
            self.users[column] |= users
        for user in users:
            self._put(pivot, self.rows[user])
        self._eliminated.append(pivot)
        return True

    def substitute(self) -> Iterator[int]:
        """Solves the eliminated variables from the last to the first, and yields each."""
        for pivot in reversed(self._eliminated):
            row = self.rows[pivot]
            for solved in [column for column in row if column in self.rows]:
                self._put(solved, row)
            yield pivot

    def _put(self, variable: int, row: dict[int, W]) -> None:
        add, multiply, factor = self.ring.add, self.ring.multiply, row.pop(variable)
        self.created -= len(row)
        for column, weight in self.rows[variable].items():
            term = multiply(factor, weight)
            row[column] = add(row[column], term) if column in row else term
        self.created += len(row)
