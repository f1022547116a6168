"""Words as integers: the form in which kernels read them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onps.automata.errors import InputError
from onps.automata.words import Alphabet, Text

Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Signs = NDArray[np.int8]


class Batch:
    """Words over an alphabet, end to end: word i is `codes[offsets[i]:offsets[i + 1]]`.

    A code is a position in `alphabet.symbols`, or their number for a symbol outside them.
    Kernels do not check their indices, so a batch checks its arrays and keeps frozen copies.

    >>> batch = Batch(Alphabet(internals="ab"), codes=[0, 1, 1], offsets=[0, 1, 1, 3])
    >>> batch, batch.word(2).tolist()
    (<Batch: 3 words, 3 symbols>, [1, 1])
    """

    __slots__ = ("_alphabet", "_codes", "_offsets")

    def __init__(self, alphabet: Alphabet, codes: ArrayLike, offsets: ArrayLike) -> None:
        self._alphabet = alphabet
        self._codes = checked_codes(alphabet, codes)
        self._offsets: Indices = _frozen("offsets", offsets, np.int64, len(self._codes))
        ends = self._offsets[:1].tolist(), self._offsets[-1:].tolist()
        if ends != ([0], [len(self._codes)]) or (self.lengths < 0).any():
            raise InputError(f"offsets must rise from 0 to the number of codes, {len(self._codes)}")

    @property
    def alphabet(self) -> Alphabet:
        return self._alphabet

    @property
    def codes(self) -> Codes:
        return self._codes

    @property
    def offsets(self) -> Indices:
        return self._offsets

    @property
    def lengths(self) -> Indices:
        return self._offsets[1:] - self._offsets[:-1]

    def word(self, index: int) -> Codes:
        """The codes of one word."""
        index = range(len(self))[index]
        return self._codes[self._offsets[index] : self._offsets[index + 1]]

    def split(self, parts: int) -> list["Batch"]:
        """Consecutive batches with about equally many symbols, for threads. No code is copied."""
        if parts < 1:
            raise InputError(f"a batch splits into at least 1 part, not {parts}")
        cuts = np.searchsorted(self._offsets, np.arange(parts) * len(self._codes) // parts)
        return [self._slice(*ends) for ends in pairwise([*cuts.tolist(), len(self)])]

    def _slice(self, first: int, last: int) -> "Batch":
        part, offsets = object.__new__(Batch), self._offsets[first : last + 1]
        part._alphabet, part._codes = self._alphabet, self._codes[offsets[0] : offsets[-1]]
        part._offsets = _frozen("offsets", offsets - offsets[0], np.int64, len(part._codes))
        return part

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (self._alphabet, self._codes, self._offsets)

    def __repr__(self) -> str:
        return f"<Batch: {len(self):,} words, {len(self._codes):,} symbols>"


def checked_codes(alphabet: Alphabet, codes: ArrayLike) -> Codes:
    """A frozen copy of codes that are safe for a kernel to use as indices."""
    return _frozen("codes", codes, np.uint32, len(alphabet.symbols))


def _frozen(name: str, given: ArrayLike, dtype: type[np.integer], most: int) -> NDArray[Any]:
    array = np.asarray(given)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat array of integers")
    if array.size and not 0 <= array.min() <= array.max() <= most:
        raise InputError(f"{name} must lie between 0 and {most}")
    array = array.astype(dtype)
    array.flags.writeable = False
    return array


class Encoder(dict[str, int]):
    """Maps symbols to codes, and asks `unknown` for the code of anything else."""

    def __init__(self, alphabet: Alphabet, unknown: Callable[[str], int]) -> None:
        super().__init__(alphabet.index)
        self.alphabet, self.unknown = alphabet, unknown
        self.by_character = alphabet.reading.chars is None and all(len(s) == 1 for s in self)

    def __missing__(self, symbol: str) -> int:
        return self.unknown(symbol)

    def split(self, word: Text) -> Iterable[str] | bytes:
        """Text as its symbols. If all have one character it stays whole, to be encoded in bulk."""
        return (
            word
            if self.by_character and isinstance(word, str | bytes)
            else self.alphabet.split(word)
        )

    def encode(self, words: Sequence[Any]) -> NDArray[np.unsignedinteger]:
        """The codes of words that are `split`, end to end. No bytecode runs for a known symbol."""
        kinds = set(map(type, words))
        if kinds == {bytes}:
            return self._characters(b"".join(words).decode("latin-1"))
        if kinds == {str}:
            return self._characters("".join(words))
        if bytes in kinds:
            words = [word.decode("latin-1") if type(word) is bytes else word for word in words]
        return self._symbols(chain.from_iterable(words))

    def _symbols(self, symbols: Iterable[str]) -> NDArray[np.unsignedinteger]:
        codes = map(self.__getitem__, symbols)
        try:
            if len(self) < 256:
                return np.frombuffer(bytearray(codes), np.uint8)
            return np.fromiter(codes, np.uint32)
        except TypeError as error:
            raise InputError(f"a symbol is a string: {error}") from None

    def _characters(self, text: str) -> NDArray[np.unsignedinteger]:
        if len(text) < 1024:
            return self._symbols(text)
        if len(self) < 256 and text.isascii():
            table = self._symbols(map(chr, range(256))).tobytes()
            return np.frombuffer(text.encode().translate(table), np.uint8)
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        present = np.flatnonzero(np.bincount(points))
        codes = np.zeros(present[-1] + 1, np.uint32)
        codes[present] = self._symbols(map(chr, present.tolist()))
        return codes.take(points)


def encoder_of(alphabet: Alphabet) -> Encoder:
    """The codes of symbols. One that the alphabet cannot read has a code that no arc reads."""
    index = alphabet.index
    return Encoder(alphabet, lambda symbol: index.get(alphabet.known(symbol), len(index)))


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array with room for at least so many rows. Those that are added are not set."""
    if rows <= len(array):
        return array
    larger = np.empty((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
