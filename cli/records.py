"""The lines of `run --json`. As structs they are made and written far faster than as dicts."""

from collections.abc import Iterable
from functools import partial
from itertools import repeat, starmap

from msgspec import Struct

from onps.empirical.scores import Score, ScoreTable


class _PlaceRecord(Struct, gc=False):
    line: int
    position: int
    symbol: str | None
    bits: float


class _ScoreRecord(Struct, gc=False, omit_defaults=True):
    document: str
    symbols: int
    sign: int | None
    log_weight: float | None
    bits_per_symbol: float | None
    weight: str | None = None
    places: tuple[_PlaceRecord, ...] = ()
    death: dict[str, object] | None = None


def records_of(part: Score | ScoreTable) -> Iterable[object]:
    if isinstance(part, Score):
        return [_record(part)]
    numbers = part.symbols.tolist(), repeat(1), part.logs.tolist(), part.bits_per_symbol
    places = part.grouped(partial(map, _PlaceRecord))
    return map(_ScoreRecord, part.names, *numbers, repeat(None), places)


def _record(score: Score) -> _ScoreRecord:
    name, symbols, sign, log, places, death, weight = score
    numbers = symbols, sign, log if sign else None, score.bits_per_symbol
    record = _ScoreRecord(name, *numbers, weight, (*starmap(_PlaceRecord, places),))
    if death:
        (line, position, symbol, _), cause = death
        record.death = {"line": line, "position": position, "symbol": symbol, "cause": cause}
    return record
