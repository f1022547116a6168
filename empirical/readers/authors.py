"""A table of who wrote which document. A study keeps each author on one side of its split."""

import csv
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from onps.automata.files import PathLike
from onps.empirical.readers.source import Source

_HEADINGS = {
    **dict.fromkeys(("doc", "docs", "document", "documents", "file", "filename"), "doc"),
    **dict.fromkeys(("author", "authors"), "author"),
}


class Authors:
    """Names that differ only in case, spacing or Unicode form are one author."""

    def __init__(self, path: PathLike) -> None:
        self.source = Source(os.fspath(path), "authors")
        self.rows: dict[str, tuple[int, str]] = {}
        """The line and the author of each document."""
        self.spellings: dict[str, str] = {}
        """The least spelling of each folded name, so that the order of the rows does not matter."""
        for line, document, author in _rows(self.source):
            folded = _folded(author)
            self.spellings[folded] = min(author, self.spellings.get(folded, author))
            first, other = self.rows.setdefault(_composed(document), (line, author))
            if _folded(other) != folded:
                cause = f"{document!r} is by {author!r} here, but by {other!r} on line {first}"
                raise self.source.error(line, cause)

    def of(self, file: Path) -> str:
        """The author of a file, which the table names with or without its extension."""
        names = {_composed(file.stem), _composed(file.name)}
        if not (rows := sorted(self.rows[name] for name in names if name in self.rows)):
            raise self.source.error(0, f"no author for {file.stem!r}")
        (first, other), (line, author) = rows[0], rows[-1]
        if _folded(other) != _folded(author):
            cause = f"{file.name!r} is by {author!r} here, but by {other!r} on line {first}"
            raise self.source.error(line, cause)
        return self.spellings[_folded(author)]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    """Without case, white space, and invisible characters such as a zero-width space."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(
        c for c in folded if not (c.isspace() or unicodedata.category(c) in ("Cc", "Cf"))
    )


def _header(row: list[str]) -> list[str] | None:
    """The names of the columns, if this row has one `doc` and one `author`."""
    cells = [_folded(cell) for cell in row]
    # A column's own name comes before another spelling, so `doc` beside `file` is not ambiguous.
    names = [cell if _HEADINGS.get(cell) in cells else _HEADINGS.get(cell, "") for cell in cells]
    return names if names.count("doc") == names.count("author") == 1 else None


def _rows(source: Source) -> Iterator[tuple[int, str, str]]:
    """The line, document and author of each row that has both."""
    lines = [text + "\n" for _, text in source.lines()]
    for delimiter in "\t,;":
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            if not (header := next(filter(None, map(_header, rows)), None)):  # titles may precede
                continue
            for row in rows:
                if any(cell.strip() for cell in row[len(header) :]):
                    raise source.error(rows.line_num, "the row has more columns than the header")
                cells = dict(zip(header, map(str.strip, row), strict=False))
                if "\n" in cells.get("author", ""):
                    raise source.error(rows.line_num, "a quotation mark in a name never closes")
                if cells.get("doc") and cells.get("author"):
                    yield rows.line_num, cells["doc"], " ".join(cells["author"].split())
        except csv.Error as error:
            raise source.error(rows.line_num, f"not a table: {error}") from None
        return
    raise source.error(1, "expected the tab-separated columns doc and author, each once")
