"""The ONPS at scale: the cached run, the compiler, and equivalence on raw names."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from benchmarks.harness import Row, agree
from onps import ONPS, Step, equivalent
from onps.formal.events import call, name, return_
from onps.formal.model import Run


def _rule(view, symbol):
    return Step(8 if symbol.code == "eq" and symbol.slot in view.frame.pointers else 1)


def _model(slots: int) -> ONPS:
    return ONPS(rule=_rule, slots=slots, types=["person"], frames=["promise"])


def _cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _online(slots: int) -> Row:
    """States recur: a passage of 500 frames, on twice as many names as slots, is read again."""
    model, draw, history = _model(slots), Random(0), []
    for _ in range(500):
        names = (name(str(draw.randrange(2 * slots)), "person", pin=not i) for i in range(6))
        history += [call("promise"), *names, return_("promise")]
    agree([*map(model.start().step, history)] == [*map(Run(model).step, history)], "the steps")
    ours, theirs = (
        min(_cpu(lambda: deque(map(start().step, history), 0)) for _ in range(5))  # noqa: B023
        for start in (model.start, lambda: Run(model))
    )
    each = 1e6 / len(history)
    work = f"a warm step of an ONPS, B = {slots}"
    return Row(work, ours * each, "the run with no cache", theirs * each, target=50, unit="µs")


def _decided(work: str, left: ONPS, right: ONPS, limit: float | None = None) -> Row:
    seconds = _cpu(lambda: agree(equivalent(left, right), work))
    return Row(f"equivalence of ONPSs with a frame and pins, {work}", seconds, limit=limit)


def run() -> Iterator[Row]:
    yield from map(_online, (2, 8, 64))
    four, five = _model(4), _model(5)
    yield Row("compile an ONPS with a frame and pins, B = 4", _cpu(four.compile), limit=5)
    yield Row("the same, B = 5", _cpu(lambda: five.compile(budget=10_000_000)))
    yield _decided("B = 4, lru", four, _model(4), 30)
    yield _decided("B = 4, lru and fifo", four, replace(four, policy="fifo"), 30)
    yield _decided("B = 5, lru, symmetric", five.symmetric(), five.symmetric())
