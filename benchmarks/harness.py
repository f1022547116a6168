"""A suite is a module of `benchmarks.suites` with `run() -> Iterator[Row]`."""

import time
import tracemalloc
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
    least: float | None = None
    """For a figure of which more is better, the least that `ours` may be. It has no ratio."""
    must_lead: bool = False
    """For such a figure, whether `ours` must be above `theirs`. A tie is a miss."""

    @property
    def ratio(self) -> float | None:
        if self.theirs is None or self.least is not None or self.must_lead:
            return None
        return self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        if self.must_lead:
            return self.ours > self.theirs
        if self.least is not None:
            return self.ours >= self.least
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


def in_turns(turns: int, *timers: Callable[[], float]) -> list[float]:
    """Each timer's least time. They take turns, so a slow spell of a shared host falls on all."""
    times = [[timer() for timer in timers] for _ in range(turns)]
    return [min(own) for own in zip(*times, strict=True)]


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that `tracemalloc` sees the work hold."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def limit_row(work: str, ours: float, limit: str, least: float) -> Row:
    """Our time beside the least that the machine allows."""
    note = f"{least / ours:.0%} of the machine's limit"
    return Row(work, ours, f"limit, {limit}", least, note=note)


def agree(condition: object, work: str) -> None:
    """Stop when our answer and the peer's differ: a time for a wrong answer means nothing."""
    if not condition:
        raise SystemExit(f"the answers disagree on: {work}")
