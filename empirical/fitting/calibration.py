"""The scores that `scan` gives to ordinary documents, each held out from the model."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from onps.automata.fitted.contexts import Contexts
from onps.automata.fitted.counts import CountTable, is_among
from onps.automata.reading import DocumentReading
from onps.empirical.blocks import steps as kernel
from onps.empirical.blocks.block import EventBlock, joined
from onps.empirical.blocks.counting import StepCounter, Walk
from onps.empirical.blocks.references import with_references
from onps.empirical.blocks.shaping import Shaper
from onps.empirical.scanning.judging import Judge
from onps.empirical.scanning.oddness import Oddness
from onps.formal.registers.chunks import CHUNK_EVENTS

PARTS = 10
"""Into how many runs of consecutive documents the sample is cut. A large model gets fewer."""
_WORK = 300_000  # counts, over the models of all the parts


def held_out_scores(
    table: CountTable, sample: list[EventBlock], reading: DocumentReading
) -> Counter[float]:
    """Each part of the sample is scored by the counts of the table less its own."""
    shaper, counter = Shaper(reading), StepCounter(table.order)
    whole = (_with_references(block, reading) for block in sample)
    size = CHUNK_EVENTS
    blocks = (x.cut(start, start + size) for x in whole for start in range(0, len(x.codes), size))
    steps = np.concatenate(
        [np.zeros(0, np.uint32), *(x.steps.copy() for x in shaper.shaped(blocks))]
    )
    is_end = steps == kernel.STOP
    document = np.cumsum(is_end) - is_end
    steps = steps[~is_among(document, document[steps == 8 * kernel.UNMATCHED])]
    symbols, ends = shaper.symbols.things, np.flatnonzero(steps == kernel.STOP) + 1
    arcs = counter.arcs(steps, symbols, Walk(counter.start))
    parts = min(len(ends), max(2, min(PARTS, _WORK // len(table))))
    cuts = [0, *(int(ends[len(ends) * (part + 1) // parts - 1]) for part in range(parts))]
    scores: Counter[float] = Counter()
    for start, stop in pairwise(cuts):
        rest = table + -counter.table(np.bincount(arcs[start:stop]), table.plain)
        if len(rest) and (rest.times > 0).all():  # it is not, if a file changed between the reads
            judge = Judge(Oddness(Contexts(rest), reading))
            found = np.unique(judge.judge(steps[start:stop], symbols).scores, return_counts=True)
            scores.update(dict(zip((found[0] / 100).tolist(), found[1].tolist(), strict=True)))
    return scores


def _with_references(block: EventBlock, reading: DocumentReading) -> EventBlock:
    if block.syntax != "xml" or not (reading.layout and reading.layout.references):
        return block

    def parts(references: tuple[str, ...]) -> Iterator[EventBlock]:
        for before, end in pairwise([-1, *block.ends().tolist()]):
            own = block.cut(before + 1, end), block.cut(end, end + 1)
            yield from with_references((part for part in own if len(part.codes)), references)

    return joined([*parts(reading.layout.references)])
