"""The model file, `onps-model`.

Version 2 adds the reading. Version 3 adds the order, the layout and the held-out scores.
With the default order the smoothing is that of version 1, and so are the weights.
"""

from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, Literal

import msgspec

from onps.automata.errors import InputError, errors_in
from onps.automata.fitted import FittedModel, Order
from onps.automata.formats.documents import StoredReading, validate
from onps.automata.weights import RATIONAL

FORMAT = "onps-model"
VERSION = 3

_Natural = Annotated[int, msgspec.Meta(ge=0)]


class _Registers(msgspec.Struct, forbid_unknown_fields=True):
    slots: _Natural
    policy: Literal["lru", "fifo", "first", "scoped"]


class _Context(msgspec.Struct, forbid_unknown_fields=True):
    frame: str
    previous: str
    next: dict[str, int]


class _Order(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    path: int = 1
    siblings: int = 1
    support: int = 1
    scaling: int = 1


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["onps-model"]
    version: int
    registers: _Registers
    closing: int | str
    contexts: list[_Context]
    reading: StoredReading = StoredReading()
    order: _Order = _Order()
    held_out: list[tuple[_Natural, _Natural]] = []
    """Scores in hundredths of a bit, each with its number of documents."""


def from_document(document: dict[str, Any]) -> FittedModel:
    """The model that a parsed model file describes."""
    file = validate(document, _File, VERSION)
    if file.version < 3 and (later := document.keys() & {"order", "held_out"}):
        raise InputError(f"version {file.version} has no `{min(later)}`; that needs version 3")
    counts: dict[tuple[str, str, str], int] = {}
    for position, context in enumerate(file.contexts):
        for symbol, count in context.next.items():
            if (key := (context.frame, context.previous, symbol)) in counts:
                raise InputError(f"contexts[{position}]: {symbol!r} is counted twice in a context")
            counts[key] = count
    with errors_in("closing"):
        closing = RATIONAL(file.closing)
    return FittedModel(
        counts,
        file.registers.slots,
        file.registers.policy,
        closing,
        file.reading.restore(),
        order=Order(*msgspec.structs.astuple(file.order)),
        held_out={score / 100: documents for score, documents in file.held_out if documents},
    )


def to_document(model: FittedModel) -> dict[str, Any]:
    """The model file as plain data."""
    reading = replace(model.reading, unknown=False, slots=None, policy=None).to_json()
    contexts = groupby(model.counts.items(), lambda entry: entry[0][:2])
    later: dict[str, object] = {}
    if model.order != Order() or model.held_out or "layout" in reading:
        scores = [[round(100 * score), documents] for score, documents in model.held_out.items()]
        later = {"order": model.order._asdict(), "held_out": scores}
    return {
        "format": FORMAT,
        "version": 3 if later else 2 if reading else 1,
        **({"reading": reading} if reading else {}),
        **later,
        "registers": {"slots": model.slots, "policy": model.policy},
        "closing": RATIONAL.format(model.closing),
        "contexts": [
            {"frame": frame, "previous": previous, "next": {key[2]: count for key, count in row}}
            for (frame, previous), row in contexts
        ],
    }
