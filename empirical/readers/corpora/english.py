"""A cheap causal encoder of raw English: each event depends only on the text up to its token.

Quotation marks and brackets open and close frames, and a capitalised word that does not start a
sentence is a name. A word at the start of a sentence is a name if it has been one before. Other
words are symbols in lower case, and so is punctuation. It knows no grammar: `I` is a word,
`Mr` is a name, and a quotation in straight single quotes is missed.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from onps.empirical.readers.document import Document
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind

NAME_TYPE = "name"

_TOKEN = re.compile(r"(?:(?<!\S)’(?=\w))?\w+(?:['’-]\w+)*|--+|\.\.+|\S")
_OPENS = {"“": "quote", '"': "quote", "‘": "single", "(": "()", "[": "[]"}
_CLOSES = {"”": "quote", '"': "quote", "’": "single", ")": "()", "]": "[]"}
_STOPS = {".", "!", "?"}
_TITLES = {"Mr", "Mrs", "Ms", "Dr", "St"}
_FIRST_PERSON = re.compile(r"I(['’]\w+)?")


def read_english(source: Source) -> Iterator[Document]:
    """One document a file. Frames that are still open at its end close there."""
    yield Document.from_events(encode_english(_lines(source)), source)


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for line, text in source.lines():
        if "\0" in text:
            raise source.error(line, "a NUL character, so this is not UTF-8 text")
        yield line, text


def encode_english(lines: Iterable[tuple[int, str]]) -> Iterator[Event]:
    """The events of numbered lines of text.

    A mark that closes no frame is a symbol. So is an opening mark inside a frame of its own kind,
    which is how a quotation goes on into a new paragraph.

    >>> events = encode_english([(1, "Then Maya said, “No.”")])
    >>> [f"{event.kind} {event.label}" for event in events]  # doctest: +NORMALIZE_WHITESPACE
    ['symbol then', 'name Maya', 'symbol said', 'symbol ,',
     'call quote', 'symbol no', 'symbol .', 'return quote']
    """
    frames: list[str] = []
    names: set[str] = set()
    starts_sentence, previous, line = True, "", 0
    for line, text in lines:
        for word in _TOKEN.findall(unicodedata.normalize("NFC", text)):
            if _CLOSES.get(word) in frames:
                while (label := frames.pop()) != _CLOSES[word]:
                    yield Event(EventKind.RETURN, label, line=line)
                yield Event(EventKind.RETURN, label, line=line)
            elif word in _OPENS and _OPENS[word] not in frames:
                frames.append(_OPENS[word])
                starts_sentence |= word not in "(["
                yield Event(EventKind.CALL, frames[-1], line=line)
            elif word in names or (not starts_sentence and _looks_like_name(word)):
                names.add(word)
                starts_sentence = False
                yield Event(EventKind.NAME, word, NAME_TYPE, line=line)
            else:
                if word in _STOPS or word[-1].isalnum():
                    starts_sentence = word in _STOPS and previous not in _TITLES
                yield Event(EventKind.SYMBOL, word.lower(), line=line)
            previous = word
    for label in reversed(frames):
        yield Event(EventKind.RETURN, label, line=line)


def _looks_like_name(word: str) -> bool:
    return word[0].isupper() and not _FIRST_PERSON.fullmatch(word)
