"""The look at the input that comes before the count: which are its documents, and their layout."""

from contextlib import suppress
from dataclasses import replace

from onps.automata.errors import InputError, OnpsError
from onps.automata.fitted import FittedModel
from onps.automata.layout import Layout
from onps.automata.reading import DocumentReading
from onps.empirical.blocks.block import EventBlock
from onps.empirical.blocks.gathering import SYNTAXES, Gatherer
from onps.empirical.fitting.layouts import find_records, learn_layout
from onps.empirical.fitting.sampling import documents_of, sample
from onps.empirical.inputs import Input
from onps.empirical.spelling import Speller


class Survey:
    """Of inputs that can be read again, with the registers and the spelling of a reading."""

    def __init__(self, inputs: list[Input], reading: DocumentReading, speller: Speller) -> None:
        self.inputs, self.reading, self.speller = inputs, reading, speller
        self.files = [each for each in inputs if each.format == "json"]

    def _gatherer(self, records: str | None) -> Gatherer:
        reading = replace(self.reading, layout=Layout(records=records))
        return Gatherer(reading, self.speller, all_values=True)

    def sample(self, records: str | None) -> list[EventBlock]:
        return sample(self.inputs, self._gatherer(records))

    def layout(
        self, update: FittedModel | None, records: str | None, values: bool
    ) -> tuple[Layout | None, list[EventBlock]]:
        """The layout of the inputs, if they need one, and the sample that it was learned from."""
        known = update.reading.layout if update else None
        if records is not None:
            self._require(records)
        else:
            records = known.records if known else self._records()
        start = known or Layout()
        start = (start if values else start | Layout(values=False)).with_records(records)
        layout = learn_layout(
            examples := self.sample(records), start, update.table if update else None
        )
        if known:
            return layout.with_records(records), examples
        has_json = any(SYNTAXES.get(each.format) == "json" for each in self.inputs)
        return layout if has_json or layout != Layout() else None, examples

    def _records(self) -> str | None:
        """An array under keys must be nine tenths of each whole file, as the rest goes unread."""
        records = find_records(documents_of(self.files[:1]), len(self.files))
        sizes = (self._events(records, file) for file in self.files) if records else ()
        return records if all(size and size[0] > 9 * size[1] for size in sizes) else None

    def _require(self, records: str) -> None:
        if not self.files:
            raise InputError("only a file in the format json has an array of records")
        if (size := self._events(records, self.files[0])) and not size[0]:
            raise InputError(f"the first JSON file has no array of records at {records!r}")

    def _events(self, records: str, file: Input) -> tuple[int, int] | None:
        """How many are inside the array and outside it; or None if the file is cut or damaged."""
        with suppress(OnpsError):
            for document in documents_of([file]):
                parts = self._gatherer(records).parts(document)
                inside = sum(len(part.codes) for part in parts if callable(part.names))
                return inside, (document.tap.notes or {}).get("events_outside_records", 0)
        return None
