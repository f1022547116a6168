"""What a DTD declares, read by Expat. It opens no URL, and no file outside the DTD's folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from onps.automata.errors import InputError, LimitError, at, errors_in
from onps.automata.files import open_input
from onps.automata.formats import packing

MAX_DTD_BYTES = 1 << 23
"""Of all modules together. Expat stops entities that expand past the same number."""
MAX_MODULES = 1_000
MAX_MODULE_DEPTH = 32
MAX_PARAMETER_ENTITIES = 8_000
"""Expat before 2.7 recurses through a chain of them, on a stack that must not overflow."""

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Attribute(NamedTuple):
    type: str
    """As Expat writes it: `CDATA`, `ID`, `(yes|no)`, `NOTATION(gif|png)` and so on."""
    default: str | None
    is_required: bool


@dataclass
class Declarations:
    """Names are as the DTD writes them, with their prefixes."""

    contents: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The tokens of each element's content model, such as `(`, `a*`, `|`, `b` and `)+`."""
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    unparsed_entities: list[str] = field(default_factory=list)


def read_declarations(file: str) -> Declarations:
    reader = _DeclarationReader(Path(file).parent)
    data = packing.read(file)
    with errors_in(file):
        reader.read(data)
    return reader.found


class _DeclarationReader:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self.found = Declarations()
        self.element: list[str] | None = None
        """The tokens of the element declaration that is being read."""
        self.last_entity: InputError | None = None
        self.size = self.modules = self.entities = 0
        parser = expat.ParserCreate()
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.SkippedEntityHandler = lambda name, _: self._token(f"%{name};")
        parser.CommentHandler = lambda _: None
        # Content models come as tokens: Python's handler for them recurses in C, and can crash.
        parser.DefaultHandlerExpand = self._token
        self.parsers = [parser]

    def read(self, data: bytes) -> None:
        """Reads the DTD as the external subset of a document that is just one tag."""

        def subset(*_: object) -> int:
            document.ExternalEntityRefHandler = self._module
            self._parse(data, self.folder)
            self._parse(b'<!ENTITY end "">', self.folder)  # shows whether Expat still takes any
            return 1

        document = self.parsers[0]
        document.ExternalEntityRefHandler = subset
        # Not UseForeignDTD: with that, Expat before 2.6.2 lets entities expand without limit.
        document.Parse(b'<!DOCTYPE _ SYSTEM "_"><_/>', True)

    def _parse(self, data: bytes, folder: Path) -> None:
        self.size += len(data)
        if self.size > MAX_DTD_BYTES:
            raise LimitError(f"the DTD is larger than the limit of {MAX_DTD_BYTES:,} bytes")
        parser = self.parsers[-1].ExternalEntityParserCreate(None)
        parser.SetBase(os.fsencode(folder).hex())  # a base must be UTF-8, and a path need not be
        self.parsers.append(parser)
        try:
            parser.Parse(data, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            if cause == expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH:
                raise LimitError(
                    f"entities expand past the limit of {MAX_DTD_BYTES:,} bytes"
                ) from None
            raise at(error.lineno, error.offset + 1, f"not a DTD: {cause}") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise at(1, 1, f"its declared encoding cannot be read: {error}") from None
        self.parsers.pop()

    def _error(self, cause: str) -> InputError:
        parser = self.parsers[-1]
        return at(parser.CurrentLineNumber, parser.CurrentColumnNumber + 1, cause)

    def _module(self, _: str | None, base: str | None, name: str | None, __: str | None) -> int:
        name, self.modules = name or "", self.modules + 1
        if self.modules > MAX_MODULES:
            raise LimitError(f"the DTD opens more than the limit of {MAX_MODULES:,} modules")
        if len(self.parsers) > MAX_MODULE_DEPTH + 1:
            raise LimitError(f"modules nest deeper than the limit of {MAX_MODULE_DEPTH}")
        advice = "copy it below the DTD's folder, and name it by a relative path"
        if _SCHEME.match(name):
            raise self._error(f"the module {name!r} is a URL, which is never opened; {advice}")
        folder = os.fsdecode(bytes.fromhex(base or ""))
        path = Path(os.path.realpath(Path(folder, unquote(name).replace("\0", "%00"))))
        if not path.is_relative_to(self.folder):
            raise self._error(f"the module {name!r} is outside the DTD's folder; {advice}")
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a long name
            raise self._error(f"the module {name!r} is not a file in the DTD's folder")
        with open_input(path) as stream, errors_in(path.relative_to(self.folder)):
            self._parse(stream.read(MAX_DTD_BYTES + 1), path.parent)
        return 1

    def _entity(self, name: str, is_parameter: bool, *details: str | None) -> None:
        self.entities += is_parameter
        if self.entities > MAX_PARAMETER_ENTITIES:
            limit = f"{MAX_PARAMETER_ENTITIES:,} parameter entities"
            raise LimitError(f"the DTD declares more than the limit of {limit}")
        if details[-1]:  # its notation
            self.found.unparsed_entities.append(name)
        self.last_entity = self._error(f"the entity {name} uses one that is not declared before it")

    def _attribute(
        self, element: str, name: str, type: str | None, default: str | None, required: int
    ) -> None:
        attribute = Attribute(type or "CDATA", default, bool(required) and default is None)
        self.found.attributes.setdefault(element, {}).setdefault(name, attribute)

    def _token(self, token: str) -> None:
        if token[:1] == "%" and token[-1] == ";":
            raise self._error(f"the parameter entity {token} is not declared")
        if token in ("<!ATTLIST", "<!ENTITY"):
            # Expat stops taking these, with no error, once a value has used an undeclared entity.
            raise self.last_entity or self._error("a parameter entity is not declared")
        if token == "<!ELEMENT":
            self.element = []
        elif self.element is not None and token == ">":
            name, *content = self.element
            if name in self.found.contents:
                raise self._error(f"the element {name} is declared twice")
            self.found.contents[name], self.element = tuple(content), None
        elif self.element is not None and not token.isspace():
            self.element.append(token)
