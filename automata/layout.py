"""What a reading has learned of JSON and XML documents: their maps, categories and references."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from onps.automata.errors import InputError

__all__ = ["Layout"]

MAP_KEY = "<*"
"""The call that stands for any key of a map. A real key's call ends in a colon."""
REPEATED = ".#repeated"
"""Follows the member of an object whose key the member before it had too."""
RESOLVED, DANGLING = ".#resolved", ".#dangling"
"""After an XML document's root, one for each reference: whether it names an id in the document."""

IDENTIFIER = re.compile(r"\w@\w|\d+\.\d+\.\d+\.\d|\d{6}|[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}")
"""Part of an e-mail or IP address, a serial number, or a digest. Stored models read their keys by
this, so a change takes a new version of their format."""

DocumentField = tuple[str, str]
"""The labels of the two innermost keys, elements or attributes, with "" for none. JSON's objects
and arrays have no label here, so the elements of an array are in the field of its key."""


def is_identifier(key: str) -> bool:
    """Whether a key is plainly data. It is `MAP_KEY` in any object, unless a layout names it."""
    return "://" not in key and bool(IDENTIFIER.search(key))


class Listed(NamedTuple):
    """A field, with the keys or values that keep their spelling in it."""

    field: DocumentField
    kept: tuple[str, ...]


@dataclass(frozen=True, init=False)
class Layout:
    """A part of a `DocumentReading`. With any layout, the members of a JSON object are sorted.

    >>> one = Layout(categories={("", "level:"): ['"info"']})
    >>> (one | Layout(categories={("", "level:"): ['"warn"']})).categories
    (Listed(field=('', 'level:'), kept=('"info"', '"warn"')),)
    """

    maps: tuple[Listed, ...]
    """The fields whose objects are keyed by data. Any key that is not kept is `MAP_KEY`."""
    categories: tuple[Listed, ...]
    """The fields with few values. A value that is kept joins its symbol, as in `.string="info"`.
    JSON's values are written as JSON."""
    references: tuple[str, ...]
    """The XML attributes, such as `@rid`, whose values name ids."""
    records: str | None
    """A JSON Pointer. If a `json` file has an array there, each of its elements is a document."""
    values: bool
    """Whether categories may be learned, so that an update keeps to what `fit` was told."""

    def __init__(
        self,
        maps: Mapping[DocumentField, Iterable[str]] | None = None,
        categories: Mapping[DocumentField, Iterable[str]] | None = None,
        references: Iterable[str] = (),
        records: str | None = None,
        values: bool = True,
    ) -> None:
        if records and not records.startswith("/"):
            raise InputError(f"a JSON Pointer is empty or starts with /, unlike {records!r}")
        vars(self).update(maps=_listed(maps), categories=_listed(categories))
        vars(self).update(references=tuple(sorted({*references})), records=records, values=values)

    def __or__(self, other: "Layout") -> "Layout":
        """The layout that tells apart all that either does."""
        if self.records and other.records and self.records != other.records:
            raise InputError(f"the records are at {self.records} and at {other.records}")
        has_records = None not in (self.records, other.records)
        return Layout(
            _united(self.maps + other.maps),
            _united(self.categories + other.categories),
            self.references + other.references,
            self.records or other.records or ("" if has_records else None),
            self.values and other.values,
        )

    def with_records(self, pointer: str | None) -> "Layout":
        return Layout(dict(self.maps), dict(self.categories), self.references, pointer, self.values)

    def to_json(self) -> dict[str, Any]:
        """The layout as plain data."""
        parts: dict[str, Any] = {
            name: [{"field": list(field), "kept": list(kept)} for field, kept in listed]
            for name, listed in (("maps", self.maps), ("categories", self.categories))
        }
        parts |= {"references": list(self.references), "records": self.records}
        return parts if self.values else parts | {"values": False}

    def __repr__(self) -> str:
        sizes = len(self.maps), len(self.categories), len(self.references)
        return "<Layout: {} maps, {} categories, {} references>".format(*sizes)


def _listed(fields: Mapping[DocumentField, Iterable[str]] | None) -> tuple[Listed, ...]:
    return tuple(
        Listed(key, tuple(sorted({*kept}))) for key, kept in sorted((fields or {}).items())
    )


def _united(entries: Iterable[Listed]) -> dict[DocumentField, list[str]]:
    fields: dict[DocumentField, list[str]] = {}
    for field, kept in entries:
        fields.setdefault(field, []).extend(kept)
    return fields
