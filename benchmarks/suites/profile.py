"""How `onps profile` scales.

A synthetic CoNLL-U corpus is profiled at one size, with ten times the documents, and with one
document ten times as long. Its entities are drawn with a heavy tail, as in text. Time covers
reading and every curve. Memory is the peak that `tracemalloc` sees, in a run of its own. The
forgotten repeats are checked against a plain LRU list.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.harness import Row, agree, best_time, peak_bytes
from onps.empirical.profile import Profile, profile
from onps.empirical.readers import read

MENTIONS = 2000


def _write(path: Path, documents: int, mentions: int) -> int:
    """Write the corpus, and count the repeats that eight LRU slots forget."""
    random, forgotten = Random(0), 0
    with path.open("w") as file:
        for _ in range(documents):
            file.write("# newdoc\n")
            recent: list[int] = []
            seen = set()
            for _ in range(mentions):
                entity = int(random.paretovariate(0.3))
                forgotten += entity in seen and entity not in recent
                seen.add(entity)
                recent = [entity, *(other for other in recent if other != entity)][:8]
                file.write(f"1\tword{chr(9) * 8}Entity=(e{entity}-person)\n\n")
    return forgotten


def _profile(path: Path) -> Profile:
    return profile(read(path))


def _measure(path: Path, documents: int, mentions: int) -> tuple[float, int]:
    forgotten = _write(path, documents, mentions)
    agree(_profile(path).forgotten["lru", 8] == forgotten, "forgotten repeats")
    seconds = best_time(lambda: _profile(path), patience=12)
    return seconds, peak_bytes(lambda: _profile(path))


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.conllu")
        seconds, peak = _measure(path, 4, MENTIONS)
        yield Row(f"profile of 4 documents of {MENTIONS:,} mentions", seconds)
        for work, documents, mentions, memory in (
            ("10× the documents", 40, MENTIONS, 1.5),
            ("documents 10× as long", 4, 10 * MENTIONS, 13),
        ):
            longer, higher = _measure(path, documents, mentions)
            yield Row(f"profile, {work}: time", longer / seconds, limit=13, unit="×")
            yield Row(f"profile, {work}: memory", higher / peak, limit=memory, unit="×")
