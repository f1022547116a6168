"""Learning from queries, with an exact teacher that gives shortest counterexamples.

The dense VPAs have a call, a return, an internal symbol, two stack symbols and seeded weights from
-2 to 2. Their times include the black box's own, which is `Machine.weight`, and the teacher's.

Beside AALpy's KV learner, both sides have the same teacher. The first row of each pair counts
distinct words on both sides. The second has its own count, after a cache that also answers every
prefix of an earlier query, which a function on whole words does not. A target on which it raises
an error is left out of both sums.
"""

import importlib.util
import os
import random
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter

from benchmarks.harness import Row, agree
from onps import learn, load
from onps.automata import Machine
from onps.automata.formats import from_aalpy
from onps.proofs.machines.witnesses import dense_machines

SHARED = Path(os.environ.get("ONPS_SHARED", Path(__file__).parents[3] / "shared"))


def _dense(states: int, seconds: float) -> Iterator[Row]:
    target, work = next(dense_machines(states, 1)), f"learning a dense {states}-state VPA"
    start = perf_counter()
    found = learn(target.weight, target.alphabet, teacher=target)
    yield Row(work, perf_counter() - start, limit=seconds)
    agree(len(found.machine.states) == states, work)
    note = f"equivalence queries: {found.equivalence_queries}"
    limit = 10_000 if states == 4 else None
    yield Row("its weight queries", found.queries, limit=limit, unit="queries", note=note)


def _beside_kv(work: str, targets: list[Machine]) -> Iterator[Row]:
    from benchmarks.peers.aalpy_kv import queries

    learned = [learn(target.weight, target.alphabet, teacher=target) for target in targets]
    for cache, peer in ((False, "AALpy's KV"), (True, "AALpy's KV, with free prefixes")):
        counts = []
        for target, found in zip(targets, learned, strict=True):
            with suppress(AssertionError):
                both = found.queries, found.equivalence_queries, *queries(target, cache=cache)
                counts.append(both)
        ours, rounds, theirs, their_rounds = map(sum, zip(*counts, strict=True))
        note = (
            f"no more on {sum(count[0] <= count[2] for count in counts)} of {len(counts)}; "
            f"equivalence queries: {rounds} to {their_rounds}"
        )
        yield Row(work, ours, peer, theirs, target=1, unit="queries", note=note)


def _languages() -> Iterator[Row]:
    from aalpy.utils import BenchmarkSevpaModels, generate_random_dfa, generate_random_sevpa

    work = "learning Tomita's DFAs and an arithmetic VPA"
    if paths := sorted((SHARED / "data" / "aalpy").rglob("*.dot")):
        yield from _beside_kv(work, [load(path) for path in paths])
    else:
        print(f"skipped {work}: set ONPS_SHARED to the folder of public data")
    makers = [make for name, make in vars(BenchmarkSevpaModels).items() if "sevpa_for" in name]
    yield from _beside_kv(
        "learning AALpy's benchmark VPAs", [from_aalpy(make()) for make in makers]
    )
    random.seed(0)  # AALpy's generators draw from the global one
    shapes = [(states, letters) for states in (5, 10, 20, 40) for letters in ("ab", "abcd")] * 2
    dfas = [generate_random_dfa(states, list(letters), states // 2) for states, letters in shapes]
    yield from _beside_kv("learning random DFAs of 5 to 40 states", [*map(from_aalpy, dfas)])
    vpas = [generate_random_sevpa(states, 2, 2, 2, 0.4, 0.5) for states in (3, 4, 5) * 3]
    yield from _beside_kv("learning random VPAs of 3 to 5 states", [*map(from_aalpy, vpas)])


def run() -> Iterator[Row]:
    yield from _dense(4, 10)
    yield from _dense(8, 300)
    if importlib.util.find_spec("aalpy"):
        yield from _languages()
    else:
        print("skipped the Boolean targets: they need the aalpy extra")
