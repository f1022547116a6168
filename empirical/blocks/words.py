"""From steps back to words, for the machines that cannot take an object's members in any order."""

from collections.abc import Iterable, Iterator
from typing import Any

from onps.automata.fitted.counts import return_of
from onps.automata.words import Word
from onps.empirical.blocks.shaping import Shaped
from onps.empirical.blocks.steps import CALL, ENTER, READ, RETURN, SORTED, STOP


def words(shaped: Iterable[Shaped]) -> Iterator[tuple[str, Word, list[int]]]:
    """Each document's name, the word that its steps stand for, and the line of each symbol.

    A document is held in memory whole.
    """
    frames: list[list[Any]] = [[]]  # each holds (symbol, line) pairs, and the lists of its frames
    members: dict[int, list[Any]] = {}
    for part in shaped:
        ended = 0
        for index, step in enumerate(part.steps.tolist()):
            move, symbol, (line, event) = step & 7, part.symbols[step >> 3], part.place(index)
            if move == READ:
                frames[-1].append((symbol, line))
            elif move in (CALL, ENTER):
                inner = [(symbol, line)]
                if move == CALL:
                    frames[-1].append(inner)
                else:
                    members[event] = inner
                frames.append(inner)
            elif move == SORTED:
                frames[-1].append(members.pop(event))
            elif move == RETURN:
                inner = frames.pop()
                inner.append((return_of(inner[0][0]), line))
            elif move == STOP:
                pairs = _flattened(frames[0])
                yield (
                    part.block.name(ended, line),
                    tuple(x for x, _ in pairs),
                    [n for _, n in pairs],
                )
                frames, ended = [[]], ended + 1


def _flattened(nested: list[Any]) -> list[tuple[str, int]]:
    pending, pairs = [nested], []
    while pending:
        item: Any = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
            item.clear()  # or freeing the lists would recurse
        else:
            pairs.append(item)
    return pairs
