"""The compiled canonicalizer against an LRU cache on `collections.OrderedDict`.

Both read the same million names, already numbered, and give each one's code and slot. Names are
drawn by Zipf's law from 10,000, so that hits and misses are both common and cannot be predicted.
The last row adds frames and pins, where the peer saves and restores a set of pinned slots.
The limit is the time that NumPy takes just to copy the input.
"""

from collections import OrderedDict
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, agree, best_time, limit_row
from onps.formal.registers import Code
from onps.formal.registers.compiled import (
    CALL,
    CODES,
    NAME,
    PINNED_NAME,
    RETURN,
    CompiledCanonicalizer,
)

EVENTS = 1_000_000
NEW, EQ, OVERFLOW = (CODES.index(code) for code in (Code.NEW, Code.EQ, Code.OVERFLOW))


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    names = (random.zipf(1.3, EVENTS) % 10_000).astype(np.int32)
    flat = np.full(EVENTS, NAME, np.int8)
    yield (row := _compare("canonicalizer, B = 8", 8, flat, names, target=25))
    limit = best_time(lambda: (flat.copy(), names.copy()), repeats=25)
    yield limit_row(row.work, row.ours, "copying the input", limit)
    yield _compare("canonicalizer, B = 64", 64, flat, names)
    yield _compare("canonicalizer, B = 1,024", 1024, flat, names)
    nested = _nested_kinds(random)
    labels = np.where(nested >= NAME, names, 0).astype(np.int32)
    yield _compare("canonicalizer, B = 8, frames and pins", 8, nested, labels)


def _compare(
    work: str, size: int, kinds: np.ndarray, labels: np.ndarray, target: float | None = None
) -> Row:
    kind_list, label_list = kinds.tolist(), labels.tolist()
    only_names = bool((kinds == NAME).all())

    def ours() -> tuple[np.ndarray, np.ndarray]:
        return CompiledCanonicalizer(size).feed(kinds, labels)

    def theirs() -> tuple[list[int], list[int]]:
        return _cache(size, label_list) if only_names else _scoped(size, kind_list, label_list)

    codes, slots = ours()
    agree((codes.tolist(), slots.tolist()) == theirs(), work)
    note = f"{np.mean(codes[kinds >= NAME] == EQ):.0%} of the names are held"
    return Row(
        work, best_time(ours, repeats=25), "OrderedDict", best_time(theirs), target, note=note
    )


def _cache(size: int, names: list[int]) -> tuple[list[int], list[int]]:
    held: OrderedDict[int, int] = OrderedDict()
    codes, slots = [], []
    for name in names:
        if name in held:
            held.move_to_end(name)
            codes.append(EQ)
            slots.append(held[name])
        else:
            slot = held[name] = len(held) if len(held) < size else held.popitem(last=False)[1]
            codes.append(NEW)
            slots.append(slot)
    return codes, slots


def _scoped(size: int, kinds: list[int], labels: list[int]) -> tuple[list[int], list[int]]:
    held: OrderedDict[int, int] = OrderedDict()
    pins: frozenset[int] = frozenset()
    stack, codes, slots = [], [], []
    for kind, name in zip(kinds, labels, strict=True):
        code, slot = kind, -1
        if kind == CALL:
            stack.append(pins)
        elif kind == RETURN:
            pins = stack.pop()
        elif name in held:
            held.move_to_end(name)
            code, slot = EQ, held[name]
        elif len(held) < size:
            code, slot = NEW, held.setdefault(name, len(held))
        else:
            code = OVERFLOW
            for victim, candidate in held.items():
                if candidate not in pins:
                    code, slot = NEW, held.pop(victim)
                    held[name] = slot
                    break
        if kind == PINNED_NAME and slot >= 0:
            pins |= {slot}
        codes.append(code)
        slots.append(slot)
    return codes, slots


def _nested_kinds(random: np.random.Generator) -> np.ndarray:
    choices = [CALL, RETURN, NAME, PINNED_NAME]
    kinds = random.choice(choices, EVENTS, p=[0.08, 0.12, 0.75, 0.05]).tolist()
    depth = 0
    for position, kind in enumerate(kinds):
        if not depth and kind != CALL:
            kind = kinds[position] = NAME
        depth += (kind == CALL) - (kind == RETURN)
    return np.array(kinds, np.int8)
