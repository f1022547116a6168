"""Bracketed trees: constituency trees in Penn Treebank style, and RST discourse trees."""

import re
from collections.abc import Iterable, Iterator

from onps.empirical.readers.document import MAX_DEPTH, Document, too_deep
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind

_TREE_TOKEN = re.compile(r"[()]|(?:\\[()]|[^\s()])+")
_PLAIN_TOKEN = re.compile(r"[()]|[^\s()]+")
"""For files in which a backslash escapes nothing."""
_DISCOURSE_TOKEN = re.compile(r"_!.*?_!(?=\s*(?:\)|$))|_!.*[^\s)]|[()]|[^\s()]+")
"""A text that never closes takes the rest of its line, which is thus searched only once."""
_ESCAPED = re.compile(r"-[LR][RSC]B-|\\[()]")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKETS |= {"\\(": "(", "\\)": ")"}
_NODES = ("Root", "Nucleus", "Satellite")


def read_trees(source: Source) -> Iterator[Document]:
    """One document a tree. Every bracket is a frame with its label, and a leaf is a symbol.

    A bracket with no label is labelled `ROOT`. In leaves, `-LRB-` and its kin become brackets,
    as do those that NLTK escapes with a backslash.
    """
    for tree in _trees(source, source.lines(), _TREE_TOKEN):
        yield _document(source, [_unescaped(event) for event in tree])


def read_discourse(source: Source) -> Iterator[Document]:
    """One document a tree. A node is a frame such as `Satellite:elaboration`, over its words.

    The `span` and `leaf` fields tell where a node will end, and are left out.
    """
    for tree in _trees(source, source.lines(), _DISCOURSE_TOKEN):
        yield _document(source, _discourse(source, tree))


def _document(source: Source, events: list[Event]) -> Document:
    line = events[0].line
    return Document.from_events(events, source, line=line, name=source.place(line))


def _unescaped(event: Event) -> Event:
    if event.kind is not EventKind.SYMBOL:
        return event
    return event._replace(label=_ESCAPED.sub(lambda match: _BRACKETS[match[0]], event.label))


def _trees(
    source: Source, lines: Iterable[tuple[int, str]], pattern: re.Pattern[str]
) -> Iterator[list[Event]]:
    events: list[Event] = []
    frames: list[int] = []
    pieces: list[tuple[int, str]] = []  # those of the open tree
    previous = ""
    for line, text in lines:
        for piece in pattern.findall(text):
            pieces.append((line, piece))
            if piece == "(":
                frames.append(len(events))
                events.append(Event(EventKind.CALL, "ROOT", line=line))
                if len(frames) > MAX_DEPTH:
                    raise too_deep(source, line)
            elif not frames:
                raise source.error(line, f"{piece[:40]!r} stands outside any tree")
            elif piece == ")":
                # A parser that fails writes (()). Any other () is a leaf that was not escaped.
                if previous == "(" and len(frames) > 1 and events[frames[-2]].label != "ROOT":
                    raise source.error(line, "an empty (); as a leaf, ( is written -LRB- or \\(")
                events.append(Event(EventKind.RETURN, events[frames.pop()].label, line=line))
                if not frames:
                    yield events
                    events, pieces = [], []
            elif previous == "(":
                events[-1] = events[-1]._replace(label=piece)
            else:
                events.append(Event(EventKind.SYMBOL, piece, line=line))
            previous = piece
    if pattern is _TREE_TOKEN and any("\\)" in piece for _, piece in pieces):
        # The brackets do not balance, so the backslash was itself a leaf, as in `(SYM \)`.
        yield from _trees(source, pieces, _PLAIN_TOKEN)
    elif frames:
        raise source.error(events[0].line, "the tree that opens here never closes")


def _discourse(source: Source, tree: list[Event]) -> list[Event]:
    events: list[Event] = []
    nodes: list[int] = []
    field = None
    for event in tree:
        kind, label, line = event.kind, event.label, event.line
        if kind is EventKind.CALL:
            if field or not (label in _NODES or (nodes and label.islower())):
                raise source.error(
                    line, f"expected {', '.join(_NODES)} or a field, not {label[:40]!r}"
                )
            if label in _NODES:
                nodes.append(len(events))
                events.append(event)
            else:
                field = label
        elif kind is EventKind.RETURN:
            if not field:
                events.append(event._replace(label=events[nodes.pop()].label))
            field = None
        elif field == "rel2par":
            node = events[nodes[-1]]
            events[nodes[-1]] = node._replace(label=f"{node.label.partition(':')[0]}:{label}")
        elif field == "text" and label.startswith("_!") and label[2:].endswith("_!"):
            events += [event._replace(label=word) for word in label[2:-2].split()]
        elif field in (None, "text"):
            raise source.error(line, "words belong in (text _!..._!), on one line")
    return events
