"""From documents to the symbols that a machine reads. Names become register codes on the way."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from onps.automata.errors import InputError
from onps.automata.words import UNKNOWN
from onps.empirical.normalising import Normaliser
from onps.empirical.readers import Document
from onps.formal.events import EventKind
from onps.formal.registers import CanonicalSymbol
from onps.formal.registers.chunks import Chunk, Derived, Vocabulary
from onps.formal.registers.compiled import CODES, NAME, ChunkCanonicalizer, CompiledCanonicalizer

DEFAULT_SLOTS = 8

_RISES = {EventKind.CALL: 1, EventKind.RETURN: -1}


class Speller:
    """Spells documents in bulk, in memory that does not grow with the names that have passed.

    >>> from onps.formal.events import call, name, return_
    >>> events = [call("f"), name("x", "var"), name("y", "var"), name("x", "var"), return_("f")]
    >>> list(Speller().word(Document.from_events(events)))
    ['<f', 'new0:var', 'new1:var', 'eq0:var', '>f']
    """

    def __init__(
        self, slots: int = DEFAULT_SLOTS, policy: str = "lru", normalised: bool = True
    ) -> None:
        CompiledCanonicalizer(slots, policy)  # refuses bad settings even if no name ever comes
        self.slots, self.policy = slots, policy
        self._read = Normaliser().chunks if normalised else Document.chunks
        self._spelled, self._codes, self._rises = Vocabulary(), Derived(), Derived(np.int8)

    def word(self, document: Document) -> Iterator[str]:
        """The document's symbols, one at a time."""
        for chunk in self.chunks(document):
            yield from chunk.symbols()

    def chunks(self, document: Document) -> Iterator[Chunk]:
        """The document's chunks, with a symbol in place of each name. Most pass as they are."""
        registers, last, depth = None, None, 0
        for chunk in self._read(document):
            if registers is None:
                if last:  # put off until now, as most documents are one chunk
                    rises = self._rises.of(lambda e: _RISES.get(e.kind, 0), last.vocabulary.events)
                    depth += int(rises.take(last.codes).sum())
                if chunk.vocabulary.has_names:
                    registers = ChunkCanonicalizer(self.slots, self.policy, depth)
            last = chunk
            yield self._renamed(chunk, registers) if registers else chunk

    def _renamed(self, chunk: Chunk, registers: ChunkCanonicalizer) -> Chunk:
        if self._spelled.is_full:
            self._spelled, self._codes = Vocabulary(), Derived()
        spelled, (outcomes, slots) = self._spelled, registers.feed(chunk)
        codes = self._codes.of(spelled.__getitem__, chunk.vocabulary.symbols).take(chunk.codes)
        named = np.flatnonzero(outcomes >= NAME)
        sizes = len(spelled) + 1, len(CODES), self.slots + 1
        keys = np.ravel_multi_index((codes[named], outcomes[named], slots[named] + 1), sizes)
        distinct, inverse = np.unique(keys, return_inverse=True)
        symbols = [
            spelled[_placed(spelled.symbols[code], outcome, slot - 1)]
            for code, outcome, slot in np.transpose(np.unravel_index(distinct, sizes)).tolist()
        ]
        codes[named] = np.array(symbols, np.int32)[inverse]
        return Chunk(codes, chunk.lines, spelled)


def is_canonical(symbol: str) -> bool:
    """Whether some event is spelled so, as opposed to a word of plain text."""
    try:
        return symbol in UNKNOWN.values() or bool(CanonicalSymbol.read(symbol))
    except InputError:
        return False


@lru_cache(1 << 12)
def _placed(overflow: str, outcome: int, slot: int) -> str:
    return str(CanonicalSymbol.read(overflow)._replace(code=CODES[outcome], slot=slot))
