"""From documents to a machine's codes, as its reading says. What conflicts with that is refused."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from onps.automata.core.automaton import Automaton
from onps.automata.errors import InputError
from onps.automata.reading import DocumentReading
from onps.automata.runtime.batch import Codes, Encoder, encoder_of
from onps.empirical.blocks.gathering import SYNTAXES, Gatherer
from onps.empirical.blocks.shaping import Shaped, Shaper, words
from onps.empirical.readers import Document, Source, Vocabulary
from onps.empirical.spelling import DEFAULT_SLOTS, Speller, is_canonical
from onps.formal.registers.chunks import Chunk, Derived


def speller_for(machine: Automaton, slots: int | None, policy: str | None, chars: bool) -> Speller:
    """The speller of the machine's reading. The options fill in what that does not record."""
    reading = machine.alphabet.reading
    for name, asked in (("slots", slots), ("policy", policy), ("chars", chars or None)):
        if asked is not None and (own := getattr(reading, name)) not in (None, asked):
            raise InputError(f"the machine reads documents with {name} {own}, not {asked}")
    slots = next(count for count in (slots, reading.slots, DEFAULT_SLOTS) if count is not None)
    return Speller(slots, policy or reading.policy or "lru", reading.normalised)


class Encoding:
    def __init__(
        self,
        machine: Automaton,
        slots: int | None = None,
        policy: str | None = None,
        encoder: Encoder | None = None,
    ) -> None:
        self.machine, self.encoder = (
            machine,
            encoder_of(machine.alphabet) if encoder is None else encoder,
        )
        self.speller = speller_for(machine, slots, policy, False)
        self.codes, self.fits = Derived(np.uint32), Derived(np.bool_)
        self.spells: dict[tuple[str, bool], bool] = {}

    def checked(self, document: Document) -> Document:
        """The document, or a refusal if the machine cannot read it."""
        if (how := (document.format, document.chars)) not in self.spells:
            self.spells[how] = _must_be_spelled(self.machine, document)
        if not self.spells[how]:
            return document
        return document.with_chunks(self._spelled(document, chunk) for chunk in document.chunks())

    def chunks(self, document: Document) -> Iterator[Chunk]:
        """The symbols of a document that `laid_out` gave."""
        return self.speller.chunks(self.checked(document))

    def shaped(self, documents: Iterable[Document], every_file: bool = False) -> Iterator[Shaped]:
        """The documents as the steps of a fitted model, many at a time.

        With `every_file`, an array that holds no record stands as one empty document.
        """
        reading = self.machine.alphabet.reading
        blocks = Gatherer(reading, self.speller, every_file=every_file).blocks(
            map(self.checked, documents)
        )
        return Shaper(reading).shaped(blocks)

    def is_laid_out(self, document: Document) -> bool:
        """Whether the machine's layout has a say in the document's symbols."""
        has_layout = self.machine.alphabet.reading.layout is not None
        return has_layout and (document.format in SYNTAXES or document.format == "events")

    def laid_out(
        self, documents: Iterable[Document], every_file: bool = False
    ) -> Iterator[Document]:
        """The documents with the symbols that the layout gives, each then held in memory."""
        for is_laid_out, run in groupby(documents, self.is_laid_out):
            if not is_laid_out:
                yield from run
                continue
            vocabulary = Vocabulary()
            for name, word, lines in words(self.shaped(run, every_file)):
                vocabulary = Vocabulary() if vocabulary.is_full else vocabulary
                codes = np.fromiter(map(vocabulary.__getitem__, word), np.int32, len(word))
                chunk = Chunk(codes, np.array(lines, np.int64), vocabulary)
                yield Document([chunk], Source(name, "events"), line=min(lines, default=1))

    def _spelled(self, document: Document, chunk: Chunk) -> Chunk:
        """Words may hold a machine's own symbols, but not the text of another format."""
        fits = self.fits.of(is_canonical, chunk.vocabulary.symbols).take(chunk.codes)
        if not fits.all():
            symbol = chunk.vocabulary.symbols[chunk.codes[fits.argmin()]]
            raise _conflict(self.machine, document, f", and {symbol[:40]!r} is no symbol of those")
        return chunk

    def encode(self, chunk: Chunk) -> Codes:
        return self.codes.of(self.encoder.__getitem__, chunk.vocabulary.symbols).take(chunk.codes)


def _must_be_spelled(machine: Automaton, document: Document) -> bool:
    """Whether the document is words for a machine of another format. A conflict is refused."""
    reading, is_words = machine.alphabet.reading, document.format == "words"
    if is_words and reading.chars not in (None, document.chars):
        raise InputError(f"{document.name}: the machine reads words with chars {reading.chars}")
    if not reading.formats or document.format in reading.formats:
        return False
    # Words vouch for other formats only if they were spelled from documents, as samples are.
    own = reading.formats
    if "words" in own and (reading.plain or not all(map(is_canonical, machine.alphabet.symbols))):
        own = tuple(name for name in own if name != "words")
    if not (own and DocumentReading(formats=own).takes(document.format)):
        raise _conflict(machine, document)
    return is_words


def _conflict(machine: Automaton, document: Document, more: str = "") -> InputError:
    return InputError(
        f"{document.name}: it is read as {document.format}, but the machine reads "
        f"{' or '.join(machine.alphabet.reading.formats)} documents{more}; check --format"
    )
