"""A suite is a module of `benchmarks.suites` with `run() -> Iterator[Row]`."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measurement, with the peer's from the same run where there is one."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    """The least ratio `theirs / ours` that we aim for."""
    limit: float | None = None
    """The most that `ours` may be, for a row with no peer."""
    unit: str = "s"
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        if self.target is not None and self.ratio is not None:
            return self.ratio >= self.target
        return None if self.limit is None else self.ours <= self.limit


def best_time(work: Callable[[], object], *, repeats: int = 5, patience: float = 3.0) -> float:
    """The least wall time of several runs, stopping early once `patience` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def agree(condition: object, work: str) -> None:
    """Stop when our answer and the peer's differ: a time for a wrong answer means nothing."""
    if not condition:
        raise SystemExit(f"the answers disagree on: {work}")
