"""Fitting a probabilistic VPA to documents, by counting."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Literal

from onps.automata.errors import AmbiguityWarning, InputError
from onps.automata.fitted import FittedModel, Order
from onps.automata.layout import Layout
from onps.automata.reading import DocumentReading
from onps.empirical.blocks.bulk import read_in_bulk
from onps.empirical.blocks.counting import check_size
from onps.empirical.blocks.gathering import SYNTAXES
from onps.empirical.encoding import speller_for
from onps.empirical.fitting.calibration import held_out_scores
from onps.empirical.fitting.sampling import held
from onps.empirical.fitting.survey import Survey
from onps.empirical.fitting.tallies import BothReadings, count
from onps.empirical.inputs import Input, as_inputs, reading_of
from onps.empirical.parallel import Progress, distribute
from onps.empirical.spelling import DEFAULT_SLOTS, Speller

__all__ = ["fit"]

ORDERS = {
    "json": Order(path=8, siblings=4, support=8, scaling=4),  # a key and its object are two frames
    "python": Order(path=1, siblings=3, support=100, scaling=4),  # its brackets have few labels
    "words": Order(path=2, siblings=2, support=100, scaling=4),  # text has many distinct symbols
    "": Order(path=3, siblings=4, support=100, scaling=4),
}
"""By the format of the first input, with "" for any other."""


def fit(
    inputs: object,
    slots: int | None = None,
    policy: str | None = None,
    *,
    update: FittedModel | None = None,
    values: bool = True,
    records: str | None = None,
    layout: Layout | Literal[False] | None = None,
    siblings: int | None = None,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    plain: bool | None = None,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
    skipped: Callable[[str], None] | None = None,
) -> FittedModel:
    """The smoothed model of the next symbol, given the path and the last siblings.

    `inputs` are paths or open files (for which `format`, `exclude`, `chars`, `skip_bad_lines` and
    `notes` are as in `read`), dicts, XML elements, words as lists of symbols, or what `read` or
    `sources` gives. Names become the codes of `slots` registers (8) under the `policy` ("lru"), and
    the model records how it read. Time is linear in the input, and memory in its depth and in the
    distinct counts. With an executor the documents are counted apart, and the model is the same.

    With `update`, the documents are added to that model. JSON's and XML's maps, references and
    fields with few values are learned from a sample, unless a `layout` gives them or is False. The
    model then holds those values, unless `values` is false. `records` is a JSON Pointer to an array
    whose elements are the documents. `siblings` is how many earlier symbols of a frame to condition
    on.

    In words, `<L` and `>L` are a call and its return, unless they are `plain` text. By default they
    are taken for that where nothing speaks for frames, as docs/documents.md sets out.

    An ill-matched word, which only the `words` format can hold, weighs 0 under every model. It is
    an error, unless `skipped` is given: that is then told where and why, and the word is left out.

    >>> model = fit([["<p", ".text", ">p"]])
    >>> model.counts["<p", "", ".text"], model.weight(["<p", ".new", ">p"]) > 0
    (1, True)
    """
    if isinstance(slots, str):
        raise InputError(f"the second argument is the number of slots; pass format={slots!r}")
    if update is not None:
        if not isinstance(update, FittedModel):
            raise InputError("only a model that `fit` wrote can be updated")
        if layout is not None:
            raise InputError("a model that is updated keeps its own layout; give no other")
        speller = speller_for(update, slots, policy, chars)
        plain = update.reading.plain if plain is None else plain
    else:
        speller = Speller(DEFAULT_SLOTS if slots is None else slots, policy or "lru")
    known = update.reading if update else DocumentReading(normalised=True)
    given = as_inputs(inputs, format, exclude, chars, known, skip_bad_lines, notes)
    first, given = held(given)
    reading = DocumentReading(
        slots=speller.slots, policy=speller.policy, normalised=known.normalised
    )
    survey = Survey(first, reading, speller)
    if layout is None and known.has_sorted_keys is not False:
        layout, examples = survey.layout(update, records, values)
    else:
        if layout is False and records is not None:
            raise InputError("a model with no layout reads no array as records")
        layout = (layout if records is None else layout.with_records(records)) if layout else None
        examples = survey.sample(layout.records if layout else None)
    reading = replace(reading, layout=layout)
    order = update.order if update else _order_for(first)
    order = order if siblings is None else order._replace(siblings=siblings)
    order.check()

    total, job = BothReadings(), partial(count, reading, order, plain)
    for part in distribute(job, given, executor, progress, notes, partial(read_in_bulk, layout)):
        total.add(part)
        if total.is_nested or plain is False:
            total.nested.report(skipped)
    is_plain = total.looks_plain() if plain is None else plain
    if is_plain and plain is None and total.nested.faults:
        message = (
            f"{total.nested.faults[0]}; so the input is read as plain text, with no calls or "
            "returns; give --nested to leave such words out, or --plain for this reading"
        )
        warnings.warn(message, AmbiguityWarning, stacklevel=2)
    taken = total.plain if is_plain else total.nested
    taken.report(skipped)
    if not (table := taken.table()):
        raise InputError("the input holds no well-matched document to fit")

    recorded = reading_of(total.formats, speller.slots, speller.policy)
    reading = replace(recorded, plain=is_plain, layout=layout, normalised=known.normalised)
    scores: Counter[float] = Counter()
    if update:
        reading |= replace(known, layout=layout)  # refuses documents of another format
        table, scores = table + update.table, Counter(update.held_out)
        check_size(len(table.symbols) - 1, len(table))
    scores += held_out_scores(table, examples, reading)
    return FittedModel(table, speller.slots, speller.policy, reading=reading, held_out=scores)


def _order_for(inputs: list[Input]) -> Order:
    format = inputs[0].format if inputs else ""
    return ORDERS.get(SYNTAXES.get(format, format), ORDERS[""])
