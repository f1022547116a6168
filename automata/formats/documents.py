"""The JSON layer under every stored file: exact numbers, no repeated keys, a checked version."""

import json
from collections import Counter
from itertools import chain
from typing import Annotated, Any, TypeVar

import msgspec

from onps.automata.errors import InputError, LimitError
from onps.automata.layout import Layout
from onps.automata.reading import DocumentReading

_Schema = TypeVar("_Schema")
_ROW = ",\n    "


class JsonNumber(str):
    """The text of a JSON number that is not a small integer. It never passes through a float."""


class _Listed(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    field: tuple[str, str]
    kept: tuple[str, ...]


class _StoredLayout(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    maps: tuple[_Listed, ...] = ()
    categories: tuple[_Listed, ...] = ()
    references: tuple[str, ...] = ()
    records: str | None = None
    values: bool = True

    def restore(self) -> Layout:
        lists = ({each.field: each.kept for each in part} for part in (self.maps, self.categories))
        return Layout(next(lists), next(lists), self.references, self.records, self.values)


class StoredReading(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A `DocumentReading` in a file."""

    unknown: bool = False
    formats: tuple[str, ...] = ()
    slots: Annotated[int, msgspec.Meta(ge=0)] | None = None
    policy: str | None = None
    chars: bool | None = None
    plain: bool = False
    normalised: bool = False
    layout: _StoredLayout | None = None

    def restore(self) -> DocumentReading:
        parts = msgspec.structs.asdict(self)
        parts["layout"] = self.layout and self.layout.restore()
        return DocumentReading(**parts)


def parse_document(text: str) -> dict[str, Any]:
    """The object that a JSON text holds."""
    try:
        document = json.loads(
            text,
            parse_float=JsonNumber,
            parse_constant=JsonNumber,
            parse_int=lambda digits: int(digits) if len(digits) < 19 else JsonNumber(digits),
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise LimitError("the JSON nests too deeply to be a file of onps") from None
    if not isinstance(document, dict):
        raise InputError("expected a JSON object")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r} appears twice in the object {str(result)[:80]}")
    return result


def validate(document: dict[str, Any], schema: type[_Schema], version: int) -> _Schema:
    """The document as a msgspec struct, once it is known to be of this version or an earlier."""
    if (found := document.get("version", version)) not in range(1, version + 1):
        raise InputError(f"this release reads the format up to version {version}, not {found!r}")
    if found == 1 and "reading" in document:
        raise InputError("version 1 has no `reading`; that needs version 2")
    if found == 2 and isinstance(reading := document.get("reading"), dict) and "layout" in reading:
        raise InputError("version 2 has no `layout`; that needs version 3")
    try:
        return msgspec.convert(document, schema)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except UnicodeEncodeError:
        raise InputError("a string holds half of a surrogate pair") from None


def _rows_of_text(rows: list[Any]) -> str | None:
    """Objects that hold only strings, one to a line. msgspec writes them as `json` does, faster."""
    values = chain.from_iterable(map(dict.values, rows))
    if set(map(type, rows)) != {dict} or set(map(type, values)) != {str}:
        return None
    try:
        text = msgspec.json.format(msgspec.json.encode(rows), indent=0).decode()[1:-1]
    except (TypeError, UnicodeEncodeError):  # an odd key, or half of a surrogate pair
        return None
    # A string could hold what otherwise parts two objects.
    return text.replace("}, {", "}" + _ROW + "{") if text.count("}, {") == len(rows) - 1 else None


def format_document(document: dict[str, Any]) -> str:
    """JSON with a line for each key and for each object in a list, so that diffs stay small."""
    compact = json.JSONEncoder(ensure_ascii=False).encode

    def spread(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + (_rows_of_text(value) or _ROW.join(map(compact, value))) + "\n  ]"
        return compact(value)

    lines = (f"  {compact(key)}: {spread(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
