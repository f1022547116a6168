"""Holographic reduced representations: their algebra, their codes, and keys for a window."""

from onps.formal.holographic.algebra import (
    Hologram,
    bind,
    clean_up,
    cosine,
    inner,
    superpose,
    unbind,
)
from onps.formal.holographic.codes import fractional_powers, hebbian, random_codes, unitary_codes
from onps.formal.holographic.windows import (
    additive_counts,
    additive_machine,
    product_key,
    summed_query,
)

__all__ = [
    "Hologram",
    "additive_counts",
    "additive_machine",
    "bind",
    "clean_up",
    "cosine",
    "fractional_powers",
    "hebbian",
    "inner",
    "product_key",
    "random_codes",
    "summed_query",
    "superpose",
    "unbind",
    "unitary_codes",
]
