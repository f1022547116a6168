"""LitBank's tsv form: the rows of an `.ann` file point into the `.txt` beside it.

A book's rows under `coref/tsv` and `quotations/tsv` make one document, which is read from the
first. An event's line is a line of the `.txt`, which has one sentence a line.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator

from onps.automata.packing import find_file, plain_name
from onps.empirical.readers.corpora.spans import SENTENCE_END, SPEAKER, TextSpan, nest, token
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import Source

_COLUMNS = {"MENTION": 8, "COREF": 3, "COP": 3, "APPOS": 3, "QUOTE": 6, "ATTRIB": 3}
"""The fewest columns of each kind of row."""
_LINKS = {"COREF": "MENTION", "ATTRIB": "QUOTE"}


def read_litbank(source: Source) -> Iterator[Document]:
    """One document a book. A mention with no COREF row is an entity of its own."""
    if source.path == "-" or source.stream is not None:
        raise source.error(0, "LitBank needs the .txt beside the .ann, so name the file")
    if _layer(source, "quotations", "coref"):
        return
    expected = plain_name(source.path).with_suffix(".txt")
    if not (file := find_file(plain_name(source.file).with_suffix(".txt"))):
        raise source.error(0, f"its text is missing: expected {expected}")
    text = Source(str(expected.with_name(file.name)), source.format, location=str(file))
    tokens: list[TextSpan] = []
    sentences: list[range] = []
    for line, sentence in text.lines():
        words = [word for word in sentence.strip().split(" ") if word]
        sentences.append(range(len(tokens), len(tokens) + len(words)))
        for word in [*words, SENTENCE_END] if words else []:
            tokens.append(token(len(tokens), word, line))
    layers = filter(None, [_layer(source, "coref", "quotations"), source])
    frames = [span for layer in layers for span in _frames(layer, sentences, tokens)]
    types = {span.entity: span.type for span in sorted(frames, key=lambda s: -s.start) if span.type}
    frames = [span._replace(type=span.type or types.get(span.entity, "")) for span in frames]
    notes: Counter[str] = Counter(crossing=0, discontinuous=0)
    yield Document.from_events(nest(frames + tokens, notes), source, notes=notes)


def _layer(source: Source, this: str, other: str) -> Source | None:
    """The same book in the other layer of a LitBank checkout, if this file is in one."""
    file = source.file.absolute()
    if file.parts[-3:-1] != (this, "tsv"):
        return None
    twin = find_file(file.parents[2] / other / "tsv" / plain_name(file).name)
    return Source(str(twin), source.format) if twin else None


def _frames(source: Source, sentences: list[range], tokens: list[TextSpan]) -> list[TextSpan]:
    spans: dict[tuple[str, str], TextSpan] = {}
    links: list[tuple[int, tuple[str, str], str]] = []
    for line, row in source.lines():
        kind, *columns = row.strip().split("\t")
        if not kind:
            continue
        if kind not in _COLUMNS:
            raise source.error(line, f"a row starts with {', '.join(_COLUMNS)}, not {kind[:40]!r}")
        if len(columns) + 1 < _COLUMNS[kind] or not all(columns[:2]):
            raise source.error(line, f"a {kind} row has {_COLUMNS[kind]} tab-separated columns")
        if kind in _LINKS:
            links.append((line, (_LINKS[kind], columns[0]), columns[1]))
        elif kind in _LINKS.values():
            if (kind, columns[0]) in spans:
                raise source.error(line, f"a second {kind} row for {columns[0]!r}")
            span = spans[kind, columns[0]] = _span(source, line, kind, columns, sentences)
            first = tokens[int(span.start)].label
            if kind == "MENTION" and _composed(columns[5].split(" ")[0]) != _composed(first):
                cause = f"the mention is {columns[5][:40]!r}, but the text has {first[:40]!r} there"
                raise source.error(line, cause)
    for line, key, entity in links:
        if key not in spans:
            raise source.error(line, f"no {key[0]} row has the id {key[1]!r}")
        spans[key] = spans[key]._replace(entity=entity)
    return list(spans.values())


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _span(
    source: Source, line: int, kind: str, columns: list[str], sentences: list[range]
) -> TextSpan:
    try:
        numbers = first, start, last, end = [int(column) for column in columns[1:5]]
        start, end = sentences[first][start], sentences[last][end]
    except (ValueError, IndexError):
        numbers = []
    if min(numbers, default=-1) < 0 or end < start:
        raise source.error(line, f"{' '.join(columns[1:5])} is not a span of the text")
    if kind == "QUOTE":
        return TextSpan(start, end + 1, "quote", first + 1, attributes=(SPEAKER,))
    return TextSpan(start, end + 1, "mention", first + 1, entity=f"#{columns[0]}", type=columns[6])
