"""The model file, `onps-model`. Version 2 adds the reading.

The version fixes the smoothing, and so the weights.
"""

from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, Literal

import msgspec

from onps.automata.errors import InputError, errors_in
from onps.automata.fitted.model import FittedModel
from onps.automata.formats.documents import StoredReading, validate
from onps.automata.weights import RATIONAL

FORMAT = "onps-model"
VERSION = 2


class _Registers(msgspec.Struct, forbid_unknown_fields=True):
    slots: Annotated[int, msgspec.Meta(ge=0)]
    policy: Literal["lru", "fifo", "first", "scoped"]


class _Context(msgspec.Struct, forbid_unknown_fields=True):
    frame: str
    previous: str
    next: dict[str, int]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["onps-model"]
    version: int
    registers: _Registers
    closing: int | str
    contexts: list[_Context]
    reading: StoredReading = StoredReading()


def from_document(document: dict[str, Any]) -> FittedModel:
    """The model that a parsed model file describes."""
    file = validate(document, _File, VERSION)
    counts: dict[tuple[str, str, str], int] = {}
    for position, context in enumerate(file.contexts):
        for symbol, count in context.next.items():
            if (key := (context.frame, context.previous, symbol)) in counts:
                raise InputError(f"contexts[{position}]: {symbol!r} is counted twice in a context")
            counts[key] = count
    with errors_in("closing"):
        closing = RATIONAL(file.closing)
    return FittedModel(
        counts, file.registers.slots, file.registers.policy, closing, file.reading.restore()
    )


def to_document(model: FittedModel) -> dict[str, Any]:
    """The model file as plain data."""
    reading = replace(model.reading, unknown=False, slots=None, policy=None).to_json()
    contexts = groupby(model.counts.items(), lambda entry: entry[0][:2])
    return {
        "format": FORMAT,
        "version": VERSION if reading else 1,
        **({"reading": reading} if reading else {}),
        "registers": {"slots": model.slots, "policy": model.policy},
        "closing": RATIONAL.format(model.closing),
        "contexts": [
            {"frame": frame, "previous": previous, "next": {key[2]: count for key, count in row}}
            for (frame, previous), row in contexts
        ],
    }
