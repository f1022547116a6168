"""CoNLL-U with coreference in `Entity=`, as GUM and CorefUD write it.

Only the word forms, each mention's entity and type, and the `<q>` and `<quote>` tags of `XML=` are
read. The other fields and the comments give away later text, and never reach an event.

Of a discontinuous mention, the first part is the mention and the others are plain words. An empty
node is not a token, but a mention on one is kept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from onps.empirical.readers.corpora.spans import SENTENCE_END, TextSpan, nest, token
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import Source

_COMMENT = re.compile(r"#\s*(newdoc|global\.Entity|global\.columns)(?:_id)?\b(?:[^=]*=(.*))?")
_ID = re.compile(r"[0-9]+(?:([-.])[0-9]+)?")
_BRACKET = re.compile(r"(\(?)([^()]*)(\)?)")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]")
_FIELDS = {"GRP": "eid", "entity": "etype"}
"""GUM's names for two of CorefUD's fields."""
_QUOTE = re.compile(r"<(/?)(?:q|quote)[ >]")


def read_conllu(source: Source) -> Iterator[Document]:
    """One document for each `# newdoc`, or one for a file that has none."""
    fields: list[str] = []
    text = _Text(source, source.first_line, source.path)
    for line, row in source.lines():
        row = row.strip()
        if not row:
            text.end_sentence(line)
        elif not row.startswith("#"):
            text.add(line, row, fields)
        elif comment := _COMMENT.match(row):
            value = (comment[2] or "").strip()
            if comment[1] == "newdoc":
                yield from text.finish()
                text = _Text(source, line, value or source.place(line))
            elif comment[1] == "global.Entity":
                fields = [_FIELDS.get(field, field) for field in value.split("-")]
                if "eid" not in fields:
                    raise source.error(line, "global.Entity names neither eid nor GRP")
            elif value.split()[:2] + value.split()[9:] != ["ID", "FORM", "MISC"]:
                raise source.error(line, "CoNLL-U Plus with other columns is not read")
    yield from text.finish()


def _identify(inside: str, fields: list[str]) -> tuple[str, str]:
    """The entity and the type in a bracket, such as `e1-person-1` or `person-1-Ann`."""
    values = dict(zip(fields or ["eid", "etype"], inside.split("-"), strict=False))
    entity, type_ = values.get("eid", ""), unquote(values.get("etype", ""))
    # Early releases of GUM have no header, and the type comes first. No type is a number.
    return (type_, entity) if type_.isdigit() and entity.isalpha() else (entity, type_)


class _Text:
    """The spans of the document being read."""

    def __init__(self, source: Source, line: int, name: str) -> None:
        self.source, self.line, self.name = source, line, name
        self.position = 0
        self.in_sentence = False
        self.tokens: list[TextSpan] = []
        self.frames: list[TextSpan] = []
        self.later_parts: set[int] = set()
        self.open: defaultdict[str | None, list[int]] = defaultdict(list)
        """For each entity, and under None for quotations, the places in `frames` still open."""
        self.notes: Counter[str] = Counter(crossing=0, discontinuous=0)

    def add(self, line: int, row: str, fields: list[str]) -> None:
        columns = row.split("\t")
        if len(columns) != 10:
            raise self.source.error(line, f"expected 10 tab-separated columns, not {len(columns)}")
        if not (number := _ID.fullmatch(columns[0])):
            raise self.source.error(line, f"{columns[0]!r} is not the ID of a word")
        if not columns[1]:
            raise self.source.error(line, "the word's form is empty")
        misc = dict(item.partition("=")[::2] for item in columns[9].split("|"))
        if "ClusterId" in misc or "ClusterId[1]" in misc:
            cause = "ClusterId= is the coreference of CorefUD 0.x; only Entity=, from 1.0, is read"
            raise self.source.error(line, cause)
        if "Entity" in misc and f"|{columns[9]}".count("|Entity=") > 1:
            raise self.source.error(line, "a word has Entity= twice")
        for closes in _QUOTE.findall(misc.get("XML", "")):
            if closes:
                self._close(None, line, "a quotation")
            else:
                self._open(None, TextSpan(self.position, 0, "quote", line))
        if number[1] == "-":
            if "Entity" in misc:
                raise self.source.error(line, "Entity= belongs on a word, not on a multiword line")
            return
        for opens, inside, closes in _BRACKET.findall(misc.get("Entity", ""))[:-1]:
            if not (inside and (opens or closes)):
                raise self.source.error(line, f"cannot read Entity={misc['Entity']}")
            part = _PART.search(inside)
            inside = _PART.sub("", inside)
            entity, type_ = _identify(inside, fields)
            if not (opens or "-" in inside):  # a closing bracket may have the entity alone
                entity = inside
            key = entity + (part[0] if part else "")
            if opens:
                if not fields and inside.isalpha():
                    cause = f"{inside!r} may be a type or an entity; add a # global.Entity line"
                    raise self.source.error(line, cause)
                self._open_mention(key, type_, line)
            if closes:
                self._close(key, line, f"a mention of {key!r}")
        if not number[1]:
            self.tokens.append(token(self.position, columns[1], line))
        self.position += 1
        self.in_sentence = True

    def _open_mention(self, key: str, type_: str, line: int) -> None:
        if part := _PART.search(key):
            if part[1] == "1":
                self.notes["discontinuous"] += 1
            else:
                self.later_parts.add(len(self.frames))
        entity = key[: part.start()] if part else key
        if not entity:
            raise self.source.error(line, "a mention names no entity")
        self._open(key, TextSpan(self.position, 0, "mention", line, entity=entity, type=type_))

    def _open(self, key: str | None, span: TextSpan) -> None:
        self.open[key].append(len(self.frames))
        self.frames.append(span)

    def _close(self, key: str | None, line: int, what: str) -> None:
        if not self.open[key]:
            raise self.source.error(line, f"{what} closes here, but none is open")
        place = self.open[key].pop()
        self.frames[place] = self.frames[place]._replace(end=self.position + 1)

    def end_sentence(self, line: int) -> None:
        if self.in_sentence:
            self.tokens.append(token(self.position, SENTENCE_END, line))
            self.position += 1
            self.in_sentence = False

    def finish(self) -> Iterator[Document]:
        for span in self.frames:
            if not span.end:
                what = "quotation" if span.entity is None else f"mention of {span.entity!r}"
                raise self.source.error(span.line, f"the {what} that opens here never closes")
        if self.tokens:
            self.end_sentence(self.tokens[-1].line + 1)
            frames = [span for i, span in enumerate(self.frames) if i not in self.later_parts]
            events = nest(frames + self.tokens, self.notes)
            yield Document.from_events(
                events, self.source, line=self.line, name=self.name, notes=self.notes
            )
