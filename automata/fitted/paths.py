"""The kinds of frame that a model tells apart: the suffixes of its paths that have enough data.

They form a prediction suffix tree (Ron, Singer and Tishby, 1996). A frame is of the kind of the
longest suffix of its path that is kept, and each kind has the counts of every path that ends in it.
So a structure that recurs shares its counts between depths, and a thin path borrows from others.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from onps.automata.core.naming import Numbering
from onps.automata.fitted.counts import Order

Path = tuple[int, ...]
"""The numbers of open calls, outermost first. A 0 at the start is the root."""

ROOT_PATH = (0,)

CONTAINERS = ("<object", "<array")
"""JSON's frames that have no name of their own. A path is never cut between one and its key."""


class Paths:
    """Numbers the kinds of frame from 0, which is the root's."""

    def __init__(
        self,
        frames: Iterable[tuple[Path, int]],
        calls: Iterable[int],
        containers: Collection[int],
        order: Order,
    ) -> None:
        """`frames` gives each path with the number of frames that were seen at it."""
        self.longest = order.path
        seen: Counter[Path] = Counter()
        for path, count in frames:
            for start in range(len(path)):
                seen[path[start:]] += count
        kept: set[Path] = {ROOT_PATH, *((call,) for call in calls)}
        for path, count in seen.items():
            is_thick = count >= order.support or all(call in containers for call in path[1:])
            # A path that has all the frames of the next shorter one would only repeat it.
            if is_thick and count < seen[path[1:]]:
                # With its prefixes kept too, a frame's kind follows from that of its parent.
                kept.update(path[:stop] for stop in range(1, len(path) + 1))
        self.numbers = Numbering(sorted(kept))
        self.kinds: Sequence[Path] = self.numbers.things

    def suffixes(self, path: Path) -> list[int]:
        """The kinds that a path ends in, longest first."""
        found = (self.numbers.get(path[start:]) for start in range(len(path)))
        return [kind for kind in found if kind is not None]

    def child(self, kind: int, call: int) -> int:
        """The kind of the frame that a call opens within a frame of this kind."""
        return self.suffixes((*self.kinds[kind], call)[-self.longest :])[0]


def path_of(row: Sequence[int]) -> Path:
    """A padded row of calls, with one 0 left of its padding."""
    return tuple(row[max(row.count(0) - 1, 0) :])
