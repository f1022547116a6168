"""Codebooks in single precision, and the plain Hebbian update of one."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onps.automata.errors import InputError, LimitError
from onps.formal.holographic.algebra import Hologram, real_frequencies

MAX_COORDINATES = 1 << 27
"""The most numbers in one array of codes: half a gigabyte."""

Seed = int | np.random.Generator


def random_codes(shape: tuple[int, ...], dimension: int, seed: Seed) -> Hologram:
    """Codes with independent coordinates from N(0, 1/R), so of expected squared norm 1."""
    _check(shape, dimension)
    draws = np.random.default_rng(seed).standard_normal((*shape, dimension), np.float32)
    return Hologram.of(draws / dimension**0.5)


def unitary_codes(shape: tuple[int, ...], dimension: int, seed: Seed) -> Hologram:
    """Codes with modulus 1 and a uniform phase at every frequency."""
    _check(shape, dimension)
    turns = np.random.default_rng(seed).random((*shape, dimension // 2 + 1), np.float32)
    return from_phases(2 * np.pi * turns, dimension)


def from_phases(phases: NDArray[Any], dimension: int) -> Hologram:
    """The unitary codes with these phases, rounded to 0 or π where a spectrum must be real."""
    spectrum, real = np.empty(phases.shape, np.complex64), real_frequencies(dimension)
    spectrum.real, spectrum.imag = np.cos(phases), np.sin(phases)
    spectrum[..., real] = np.copysign(1, spectrum[..., real].real)
    return Hologram(spectrum, dimension)


def fractional_powers(
    values: ArrayLike, dimension: int, seed: Seed, period: int | None = None
) -> Hologram:
    """z^v for each value v and one random unitary z (Plate, 1995), so that binding adds values.

    The cosine of two codes is about exp(-(u - v)²/2). With a `period`, z^period = 1, and integers
    that differ modulo it have nearly orthogonal codes.

    >>> from onps.formal.holographic import bind, clean_up
    >>> codes = fractional_powers(range(11), 256, seed=0, period=11)
    >>> int(clean_up(bind(codes[7], codes[9]), codes))
    5
    """
    _check(np.shape(values), dimension)
    if period is not None and period < 1:
        raise InputError(f"a period is at least 1, not {period}")
    random, size = np.random.default_rng(seed), dimension // 2 + 1
    speeds = (
        2 * np.pi / period * random.integers(period, size=size)
        if period
        else random.normal(size=size)
    )
    speeds[real_frequencies(dimension)] = 0
    return from_phases(np.multiply.outer(np.asarray(values, float), speeds), dimension)


def hebbian(codes: NDArray[Any], links: NDArray[Any], rate: Any) -> NDArray[Any]:
    """(1 - s) X + s D⁻¹ A X: each row moves toward the mean of its neighbours, if it has any.

    It is linear, so the rows may be vectors or spectra. Repeating it collapses them (claim H.4).

    >>> hebbian(np.array([[0.0], [8.0]]), np.array([[0, 1], [1, 0]]), 0.25).ravel()
    array([2., 6.])
    """
    if links.shape != codes.shape[-2:-1] * 2:
        raise InputError(f"links of shape {links.shape} do not fit codes of shape {codes.shape}")
    links = links + np.diag(links.sum(1) == 0)
    moved: NDArray[Any] = (1 - rate) * codes + rate * (links @ codes) / links.sum(1)[:, None]
    return moved


def _check(shape: tuple[int, ...], dimension: int) -> None:
    if dimension < 1:
        raise InputError(f"a dimension is at least 1, not {dimension}")
    if prod(shape) * dimension > MAX_COORDINATES:
        size = f"{prod(shape):,} codes of dimension {dimension:,}"
        raise LimitError(f"{size} pass the limit of {MAX_COORDINATES:,} coordinates")
