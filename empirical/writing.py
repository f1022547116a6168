"""From a word back to a document: the inverse of the XML and JSON readers.

A word has no values but its categories, so other texts, strings and numbers get placeholders, as
do the keys of a map.
"""

import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from urllib.parse import unquote

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.files import PathLike
from onps.automata.formats.declarations import Attribute
from onps.automata.formats.dtd import KNOWN_PREFIXES, Schema, Scope, bound_prefix
from onps.automata.formats.storage import split_fragment
from onps.automata.layout import DANGLING, MAP_KEY, RESOLVED
from onps.automata.words import Word, show
from onps.empirical.blocks.references import is_id
from onps.empirical.readers import read
from onps.empirical.spelling import Speller

__all__ = ["to_document"]

_CATEGORY = re.compile(r"(\.(?:@\{[^}]*\})?[^={]*)=(.*)")

_JSON = {
    "<object": "{",
    ">object": "}",
    "<array": "[",
    ">array": "]",
    ".string": '"text"',
    ".number": "0",
    ".boolean": "true",
    ".null": "null",
}


def to_document(
    word: Iterable[str],
    format: str | None = None,
    *,
    dtd: PathLike | None = None,
    rejected_by: Machine | None = None,
    references: Collection[str] = (),
) -> str:
    """An "xml" or "json" document that is read as this word. By default the word tells which.

    With the path of a `dtd` that accepts the word, names get its prefixes, and attributes get
    values that it allows. If a reference then has no ID to refer to, one element gains an ID: if
    possible, one with which the machine `rejected_by` still rejects the document. There is a
    warning if the document cannot be made valid. The attributes among `references`, such as `@rid`,
    name ids that the document has.

    >>> to_document("<object <id: .number >id: >object".split())
    '{"id": 0}\\n'
    >>> to_document("<p .@class .text <br >br >p".split())
    '<p class="x">text<br/></p>\\n'
    """
    word, values = _without_values(word.split() if isinstance(word, str) else word)
    format = format or ("json" if not dtd and all(map(_is_json, word)) else "xml")
    if format not in ("xml", "json"):
        raise InputError(f"a document is written as xml or json, not as {format!r}")
    schema = Schema(*split_fragment(os.fspath(dtd))) if dtd and format == "xml" else None
    tree = _Tree(word, values, schema) if format == "xml" else None
    text = tree.text() if tree else "".join(_json_pieces(word, values))
    if _read_back(text, format) != word:
        shown = show(word[:20]) + " …" * (len(word) > 20)
        raise InputError(f"no {format.upper()} document is read as the word {shown}")
    if tree and tree.schema:
        tree.fit_values(tree.schema, rejected_by)
    if tree and references:
        tree.tie(references)
    return (tree.text() if tree else text) + "\n"


def _without_values(symbols: Iterable[str]) -> tuple[Word, dict[int, str]]:
    """The word as it is read with no layout, and the categories that it had, by position."""
    word, values, entries = list[str](), dict[int, str](), list[int]()
    for position, symbol in enumerate(symbols):
        if symbol == MAP_KEY:
            entries.append(position)
            symbol = f"<key{position}:"
        elif symbol[1:] == MAP_KEY[1:] and symbol[0] == ">" and entries:
            symbol = f">key{entries.pop()}:"
        elif category := _CATEGORY.fullmatch(symbol):
            symbol, values[position] = category[1], unquote(category[2])
        if symbol not in (RESOLVED, DANGLING):  # these come last
            word.append(symbol)
    return tuple(word), values


def _read_back(text: str, format: str) -> Word | None:
    try:
        return tuple(Speller().word(next(read(StringIO(text), format))))
    except (InputError, StopIteration):
        return None


def _is_json(symbol: str) -> bool:
    return symbol in _JSON or (symbol[:1] in "<>" and symbol.endswith(":"))


def _json_pieces(word: Word, values: dict[int, str]) -> Iterator[str]:
    for position, (before, symbol) in enumerate(zip(("<", *word), word, strict=False)):
        if not (before.startswith("<") or symbol.startswith(">")):
            yield ", "
        if symbol in _JSON:
            yield values.get(position, _JSON[symbol])
        elif symbol.startswith("<"):
            yield json.dumps(unquote(symbol[1:-1]), ensure_ascii=False) + ": "


@dataclass
class _Tag:
    name: str
    scope: Scope = frozenset()
    hosts: dict[str, "_Tag"] = field(default_factory=dict)
    """For each prefix, the nearest element, this one included, that the DTD lets bind it."""
    attributes: dict[str, str] = field(default_factory=dict)


class _Tree:
    """The pieces of an XML document in order: start tags, and the text between them."""

    def __init__(self, word: Word, values: dict[int, str], schema: Schema | None) -> None:
        from xml.sax.saxutils import escape  # which imports an HTTP client

        self.schema = schema
        self.pieces: list[_Tag | str] = []
        self.attributes: list[tuple[_Tag, str, str]] = []
        """Each with its tag, its name there, and its label."""
        self.faults: dict[str, None] = {}
        self._prefixes = {KNOWN_PREFIXES["xml"]: "xml"}
        self._named = defaultdict(list)
        for name in schema.declared.contents if schema else ():
            self._named[name.rpartition(":")[2]].append(name)
        opened = [_Tag("")]
        for position, symbol in enumerate(word):
            label = unquote(symbol[1:])
            if symbol.startswith("<"):
                opened.append(self._start(label, opened[-1]))
                self.pieces.append(opened[-1])
            elif symbol.startswith(">") and len(opened) > 1:
                self.pieces.append(f"</{opened.pop().name}>")
            elif symbol.startswith(".@"):
                name = self._attribute(label[1:], opened[-1])
                opened[-1].attributes[name] = values.get(position, "x")
                self.attributes.append((opened[-1], name, label))
            else:
                self.pieces.append(
                    escape(values.get(position, "text"), {"\n": "&#10;", "\r": "&#13;"})
                )

    def _start(self, label: str, parent: _Tag) -> _Tag:
        if not (schema := self.schema):
            tag = _Tag("")
            tag.name = self._invented(label, tag)
            return tag
        for name in self._named[label.rpartition("}")[2]]:
            if schema.label(name, scope := schema.scope(name, parent.scope)) == label:
                break
        else:
            raise InputError(f"{schema.file} declares no element {label}")
        tag = _Tag(name, scope, parent.hosts)
        for attribute, declared in schema.declared.attributes.get(name, {}).items():
            if (prefix := bound_prefix(attribute)) is not None:
                tag.hosts = tag.hosts | {prefix: tag}
                uri = schema.namespace(prefix, scope)
                if declared.is_required or uri != schema.namespace(prefix, parent.scope):
                    tag.attributes[attribute] = uri if uri is not None else "urn:x" * bool(prefix)
        self._bind(schema, name.rpartition(":")[0], tag)
        return tag

    def _attribute(self, label: str, tag: _Tag) -> str:
        if not (schema := self.schema):
            return self._invented(label, tag)
        if (name := schema.attributes(tag.name, tag.scope).get(label)) is None:
            raise InputError(f"{schema.file} declares no attribute {label} of {tag.name}")
        if ":" in name:
            self._bind(schema, name.rpartition(":")[0], tag)
        return name

    def _bind(self, schema: Schema, prefix: str, tag: _Tag) -> None:
        if prefix != "xml" and (uri := schema.namespace(prefix, tag.scope)):
            attribute = f"xmlns:{prefix}".rstrip(":")
            tag.hosts.get(prefix, tag).attributes.setdefault(attribute, uri)
            if prefix not in tag.hosts:
                self.faults[f"no element around {tag.name} may have {attribute}"] = None

    def _invented(self, label: str, tag: _Tag) -> str:
        """A name for the label, whose prefix the tag binds."""
        if not label.startswith("{"):
            return label
        uri, _, local = label[1:].rpartition("}")
        if (prefix := self._prefixes.setdefault(uri, f"ns{len(self._prefixes)}")) != "xml":
            tag.attributes[f"xmlns:{prefix}"] = uri
        return f"{prefix}:{local}"

    def tie(self, references: Collection[str]) -> None:
        """Makes the ids distinct, and has each reference name one."""
        ids = [(tag, name) for tag, name, label in self.attributes if is_id(label)]
        for number, (tag, name) in enumerate(ids, 1):
            tag.attributes[name] = f"id{number}"
        for number, (tag, name, label) in enumerate(self.attributes):
            if label in references:
                tag.attributes[name] = f"id{number % len(ids) + 1}" if ids else ""

    def fit_values(self, schema: Schema, rejected_by: Machine | None) -> None:
        """Gives each attribute a value that its declaration allows."""
        slots = [
            (tag, name, declared)
            for tag in self.pieces
            if isinstance(tag, _Tag)
            for name, declared in schema.declared.attributes.get(tag.name, {}).items()
            if bound_prefix(name) is None
        ]
        used = [slot for slot in slots if slot[1] in slot[0].attributes]
        ids = [(tag, name) for tag, name, declared in used if declared.type == "ID"]
        for tag, name, declared in used:
            tag.attributes[name] = self._value(schema, name, declared)
        for number, (tag, name) in enumerate(ids, 1):
            tag.attributes[name] = f"id{number}"
        if not ids and any(declared.type.startswith("IDREF") for _, _, declared in used):
            self._add_id([slot[:2] for slot in slots if slot[2].type == "ID"], rejected_by)
        for fault in self.faults:
            warnings.warn(f"the document is not valid for {schema.file}: {fault}", stacklevel=3)

    def _value(self, schema: Schema, name: str, declared: Attribute) -> str:
        if declared.type.startswith("IDREF"):
            return "id1"
        if declared.default is not None:
            return declared.default
        if listed := re.search(r"\(([^|)]*)", declared.type):
            return listed[1]
        if declared.type.startswith("ENTIT"):
            if entities := schema.declared.unparsed_entities:
                return entities[0]
            self.faults[f"there is no unparsed entity for {name} to name"] = None
        return "x"

    def _add_id(self, places: list[tuple[_Tag, str]], rejected_by: Machine | None) -> None:
        for tag, name in places:
            tag.attributes[name] = "id1"
            if rejected_by is None or rejected_by.semiring.is_zero(
                rejected_by.weight(_read_back(self.text(), "xml") or ())
            ):
                return
            del tag.attributes[name]
        self.faults["it has a reference, and no element that can take the ID"] = None

    def text(self) -> str:
        from xml.sax.saxutils import quoteattr

        parts = []
        for before, piece in zip(["", *self.pieces], self.pieces, strict=False):
            if isinstance(piece, _Tag):
                values = (f" {name}={quoteattr(value)}" for name, value in piece.attributes.items())
                parts.append(f"<{piece.name}{''.join(values)}>")
            elif isinstance(before, _Tag) and piece.startswith("</"):
                parts[-1] = parts[-1][:-1] + "/>"
            else:
                parts.append(piece)
        return "".join(parts)
