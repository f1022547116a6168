"""The algebra of holographic reduced representations (Plate, 1995).

Vectors stay in the frequency domain, where binding costs O(R) and Parseval's identity gives inner
products. So there is one FFT on the way in, and none after it. Leading axes broadcast as in NumPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onps.automata.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Hologram:
    """An array of real vectors of dimension R, as their first R // 2 + 1 Fourier coefficients.

    >>> shift, value = Hologram.of([0, 1, 0, 0]), Hologram.of([1, 2, 3, 4])
    >>> bind(shift, value).vectors
    array([4., 1., 2., 3.])
    >>> unbind(bind(shift, value), shift).vectors
    array([1., 2., 3., 4.])
    """

    spectrum: NDArray[Any]
    dimension: int

    def __post_init__(self) -> None:
        if self.dimension < 1 or self.spectrum.shape[-1:] != (self.dimension // 2 + 1,):
            shape = self.spectrum.shape
            raise InputError(f"a spectrum of shape {shape} has not dimension {self.dimension}")

    @classmethod
    def of(cls, vectors: ArrayLike) -> Self:
        """The real vectors that lie along the last axis."""
        array = np.asarray(vectors)
        if array.dtype.kind not in "biuf" or not array.ndim or not array.shape[-1]:
            raise InputError("expected real vectors with at least one coordinate")
        return cls(np.fft.rfft(array), array.shape[-1])

    @property
    def vectors(self) -> NDArray[Any]:
        return np.fft.irfft(self.spectrum, self.dimension)

    @property
    def parts(self) -> NDArray[Any]:
        """The real and the imaginary part of each coefficient in turn."""
        return np.ascontiguousarray(self.spectrum).view(self.spectrum.real.dtype)

    @cached_property
    def norms(self) -> NDArray[Any]:
        norms: NDArray[Any] = np.sqrt(_parseval(np.vecdot, self, self))
        return norms

    def __getitem__(self, index: Any) -> Self:
        """Index the leading axes."""
        leading = index if isinstance(index, tuple) else (index,)
        return self._like(self.spectrum[*leading, :])

    def __add__(self, other: "Hologram") -> Self:
        _match(self, other)
        return self._like(self.spectrum + other.spectrum)

    def _like(self, spectrum: NDArray[Any]) -> Self:
        return type(self)(spectrum, self.dimension)

    def __repr__(self) -> str:
        return f"<Hologram: shape {self.spectrum.shape[:-1]}, dimension {self.dimension}>"


def bind(a: Hologram, b: Hologram) -> Hologram:
    """Circular convolution: (a ⊛ b)_k = Σ_j a_j b_(k-j)."""
    _match(a, b)
    return a._like(a.spectrum * b.spectrum)


def unbind(trace: Hologram, key: Hologram) -> Hologram:
    """Circular correlation, Σ_j key_j trace_(k+j). It undoes `bind` for a unitary key."""
    _match(trace, key)
    return trace._like(trace.spectrum * key.spectrum.conj())


def superpose(items: Hologram, weights: ArrayLike | None = None) -> Hologram:
    """Σ_i w_i item_i along the first axis."""
    spectrum = items.spectrum
    if spectrum.ndim < 2 or (weights is not None and np.shape(weights) != spectrum.shape[:1]):
        raise InputError(f"superposing {items} needs a first axis, and one weight for each item")
    if weights is None:
        return items._like(spectrum.sum(0))
    return items._like(np.tensordot(np.asarray(weights, spectrum.dtype), spectrum, 1))


def inner(probes: Hologram, codes: Hologram) -> NDArray[Any]:
    """The inner product of each probe with one code, or with each of a list of codes."""
    _match(probes, codes, broadcast=False)
    if codes.spectrum.ndim > 2:
        raise InputError(f"expected a code or a list of codes, not {codes}")
    return _parseval(lambda x, y: x @ y.T, probes, codes)


def cosine(probes: Hologram, codes: Hologram) -> NDArray[Any]:
    """`inner`, divided by the norms. It is 0 for a zero vector."""
    products, lengths = inner(probes, codes), np.multiply.outer(probes.norms, codes.norms)
    cosines: NDArray[Any] = products / np.where(lengths > 0, lengths, 1)
    return cosines


def clean_up(probes: Hologram, codes: Hologram) -> NDArray[np.intp]:
    """For each probe, the place of the code that is nearest in angle.

    >>> from onps.formal.holographic import unitary_codes
    >>> keys, values = unitary_codes((2, 5), 512, seed=0)
    >>> clean_up(unbind(superpose(bind(keys, values)), keys), values)
    array([0, 1, 2, 3, 4])
    """
    if codes.spectrum.ndim != 2 or not len(codes.spectrum):
        raise InputError(f"clean-up needs a list of at least one code, not {codes}")
    places: NDArray[np.intp] = cosine(probes, codes).argmax(-1)
    return places


def real_frequencies(dimension: int) -> list[int]:
    """The frequencies that are their own mirror images, where a real vector's spectrum is real."""
    return [0] if dimension % 2 else [0, dimension // 2]


def _parseval(dot: Callable[[Any, Any], Any], a: Hologram, b: Hologram) -> NDArray[Any]:
    """A coefficient counts twice, for its mirror image too, unless it is its own."""
    x, y, own = a.parts, b.parts, [2 * frequency for frequency in real_frequencies(a.dimension)]
    products: NDArray[Any] = (2 * dot(x, y) - dot(x[..., own], y[..., own])) / a.dimension
    return products


def _match(a: Hologram, b: Hologram, *, broadcast: bool = True) -> None:
    if a.dimension != b.dimension:
        raise InputError(f"the dimensions differ: {a.dimension} and {b.dimension}")
    axes = zip(a.spectrum.shape[::-1], b.spectrum.shape[::-1], strict=False)
    if broadcast and any(m != n and 1 not in (m, n) for m, n in axes):
        raise InputError(f"the shapes do not broadcast: {a} and {b}")
