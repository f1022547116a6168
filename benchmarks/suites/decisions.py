"""Inclusion by antichains beside Mata, and large deterministic machines, at the default budget.

Times are CPU seconds, from machines that are already loaded. Ours include finding a shortest
witness, which Mata does not look for. The public problems are read from the folder that
`ONPS_SHARED` names, and the peer is the extra `mata`.

- The words are 68 pairs of NFAs from regular model checking (VeriFIT's nfa-bench). The trees are
  14 automata from libvata's tests, each against each.
- The equal VPAs are random and complete, with two stack symbols. The second has a random factor
  moved across each state and stack symbol, so no two matching moves need weigh the same.
- The DFAs have random moves on two symbols, and half of their states are final.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.harness import Row, agree
from onps import Alphabet, Machine, equivalent, included, load, rank, reduce

PROBLEMS = Path(os.environ.get("ONPS_SHARED", "../shared")) / "data" / "inclusion"
NESTED = Alphabet(["c"], ["r"], ["a"])


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    answer = work()
    return time.process_time() - start, answer


def _mata(left: Machine, right: Machine) -> Callable[[], bool] | None:
    try:
        from libmata.nfa import nfa
    except ImportError:
        return None
    codes, pair = (left.alphabet | right.alphabet).index, []
    for machine in (left, right):
        pair.append(theirs := nfa.Nfa(len(machine.states)))
        theirs.make_initial_states([machine.index[state] for state in machine.initial])
        theirs.make_final_states([machine.index[state] for state in machine.final])
        for source, symbol, target, _, _ in machine.transitions:
            theirs.add_transition(machine.index[source], codes[symbol], machine.index[target])
    return partial(nfa.is_included, *pair)


def _words() -> Iterator[Row]:
    ours, theirs = [], []
    for path in sorted((PROBLEMS / "words").glob("*-lhs.mata.gz")):
        pair = load(path), load(path.with_name(path.name.replace("-lhs", "-rhs")))
        for decide, times in ((partial(included, *pair), ours), (_mata(*pair), theirs)):
            if decide is not None:
                runs = [_timed(decide) for _ in range(2)]
                agree(bool(runs[0][1]) == path.name.startswith("true"), path.name)
                times.append(min(seconds for seconds, _ in runs))
    for name, measure in (("all", sum), ("the median", statistics.median), ("the worst", max)):
        work = f"inclusion of NFAs, {name} of {len(ours)}"
        if theirs:
            target = 2 if measure is sum else None
            yield Row(work, measure(ours), "libmata `is_included`", measure(theirs), target)
        else:
            yield Row(work, measure(ours), note="libmata is not installed")


def _trees() -> Iterator[Row]:
    trees = {path.stem: load(path) for path in (PROBLEMS / "trees").glob("*.timbuk")}
    table = (PROBLEMS / "trees" / "included.tsv").read_text("utf-8")
    rows = [line.split() for line in table.splitlines()]
    work = f"inclusion of tree automata, all of {len(rows)}"
    seconds, found = _timed(lambda: [bool(included(trees[a], trees[b])) for a, b, _ in rows])
    agree(found == [holds == "1" for _, _, holds in rows], work)
    yield Row(work, seconds, limit=60)


def _equal_pair(size: int, weights: str) -> tuple[Machine, Machine]:
    random = Random(size)
    moves = [
        (source, symbol, random.randrange(size), random.randint(1, 9), top)
        for source in range(size)
        for symbol, top in (("a", None), ("c", random.choice("gh")), ("r", "g"), ("r", "h"))
    ]
    first = Machine(NESTED, {0}, set(range(0, size, 2)), moves, weights=weights)
    ring = first.semiring
    times, over = ring.multiply, ring.divide
    at = {name: ring(random.randint(1, 9)) for name in (*first.states, "g", "h")} | {None: ring.one}
    return first, first.replace(
        initial={q: times(weight, at[q]) for q, weight in first.initial.items()},
        final={q: over(weight, at[q]) for q, weight in first.final.items()},
        transitions=(
            (p, a, q, over(times((times if a == "c" else over)(w, at[top]), at[q]), at[p]), top)
            for p, a, q, w, top in first.transitions
        ),
    )


def _equivalence(work: str, left: Machine, right: Machine) -> float:
    seconds, answer = _timed(partial(equivalent, left, right))
    agree(answer, work)
    return seconds


def _one_word(size: int) -> Machine:
    """The word c…c r…r, where each call pushes a symbol of its own."""
    half = size // 2
    moves = [(i, "c", i + 1, 2, i) for i in range(half)]
    moves += [(half + i, "r", half + i + 1, 3, half - 1 - i) for i in range(half)]
    return Machine(NESTED, {0}, {2 * half}, moves)


def _deterministic() -> Iterator[Row]:
    for weights in ("rational", "tropical"):
        work = f"equal deterministic {weights} VPAs of 10,000 states"
        yield Row(work, _equivalence(work, *_equal_pair(10_000, weights)), limit=10)
    work = "a VPA of one word against itself, 100,000 states"
    small, large = (_equivalence(work, m, m) for m in map(_one_word, (10_000, 100_000)))
    yield Row(work, large, note=f"{large / small:.1f} times as long as with 10,000")
    random, size = Random(0), 2_000
    moves = [(source, a, random.randrange(size)) for source in range(size) for a in "ab"]
    dfa = Machine(Alphabet(internals="ab"), {0}, set(random.sample(range(size), size // 2)), moves)
    work = "rank and reduction of a random 2,000-state DFA"
    seconds, (value, states) = _timed(lambda: (rank(dfa).value, reduce(dfa).states))
    agree(value == states, work)
    yield Row(work, seconds, limit=60, note=f"rank {states:,}")


def run() -> Iterator[Row]:
    if PROBLEMS.is_dir():
        yield from _words()
        yield from _trees()
    else:
        print("skipped the public inclusion problems: set ONPS_SHARED", file=sys.stderr)
    yield from _deterministic()
