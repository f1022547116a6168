"""Empirical Hankel spectra, flat against nested.

Both blocks hold the frequency of uv among the structural symbols, for the same number of the
commonest factors u and v: any factors in the flat block, and well-matched ones in the nested.
Each row and column is divided by the root of its frequency. A finite sample has full rank, so the
spectra say how fast a block can be approximated, and nothing about the rank of the language.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from onps.empirical.predictors import Stream, Targets
from onps.empirical.predictors.spectral import common_factors

FACTORS = 200
LENGTH = 6


def hankel_spectra(targets: Targets, streams: Sequence[Stream]) -> dict[str, Any]:
    """Each block's singular `values` as shares of the first, and how many are above the `noise`.

    The noise is the largest singular value once each run of 100 events is given a random sign.
    """
    text = np.concatenate([np.append(stream.symbols, len(targets)) for stream in streams])
    moves = np.append(targets.moves, -LENGTH)[text]  # no well-matched factor spans two documents
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(text) // 100 + 1).repeat(100)
    signs = signs[: len(text) + 1] - signs[: len(text) + 1].mean()
    spectra = {}
    for kind in ("flat", "nested"):
        factors = common_factors(
            text, LENGTH, FACTORS, moves if kind == "nested" else None
        ).scaled()
        values = np.linalg.svd(factors.hankel(), compute_uv=False)
        noise = np.linalg.norm(factors._replace(ends=diags_array(signs) @ factors.ends).hankel(), 2)
        spectra[kind] = {
            "values": (values / values[0]).tolist(),
            "noise": float(noise / values[0]),
            "above_noise": int(np.count_nonzero(values > noise)),
        }
    return spectra
