"""Splits Python source into tokens, by the rules of Python 3.14, on whichever version runs this.

`tokenize` would give each version's own answer: they differ on f-strings, t-strings, backslashes
in the margin, combining marks, and how deep brackets may nest.
"""

import re
import tokenize
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from onps.empirical.readers.source import Source

_MARGIN = re.compile(r"[ \t\f]*")
_TOKEN = re.compile(
    rf"""[ \t\f]*(?:
        (?P<string>(?P<prefix>(?i:[bft]?r|r?[bft]|u)?)(?P<quote>'{{3}}|"{{3}}|'|"))
      | (?P<name>[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff]*)
      | (?P<open>[(\[{{]) | (?P<close>[)\]}}])
      | (?P<newline>(?:\#.*)?\n) | (?P<backslash>\\\n)
      | (?P<number>{tokenize.Number}(?:[0-9]*[lL]?\b)?)  # with Python 2's 0777 and 10L
      | (?P<operator>(?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=|\*\*|//|<<|>>|->|\.\.\.|[!-\[\]-~])
    )""",
    re.VERBOSE,
)


class _Part(NamedTuple):
    """An open part of a string: its text, a `{field}` in it, a bracket in that, or a `:format`."""

    kind: Literal["text", "field", "bracket", "format"]
    quote: str
    prefix: str


def tokens(source: Source, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str, str, int]]:
    """The kind, text and line of each token. A string is only its opening, and has no parts.

    The kinds are the groups of `_TOKEN`, and `margin` for the white space that starts a line.
    """
    parts: list[_Part] = []
    opened = 0  # the line on which the outermost open string starts
    for line, text in lines:
        position = 0
        if not parts and (margin := _MARGIN.match(text)):
            yield "margin", margin[0], line
        while position < len(text):
            if parts and parts[-1].kind in ("text", "format"):
                if (position := _skip_text(text, position, parts)) < 0:
                    raise source.error(opened, "not Python: unterminated string literal")
                continue
            if not (token := _TOKEN.match(text, position)):
                stray = text[position:].lstrip(" \t\f")[0]
                raise source.error(line, f"not Python: a stray {stray!r}")
            kind, position = str(token.lastgroup), token.end()
            if parts:
                position = _follow_field(token, parts)
            elif kind != "backslash":
                opened = line
                yield kind, token[kind], line
            if kind == "string":
                parts.append(_Part("text", token["quote"], token["prefix"].lower()))
    if parts:
        raise source.error(opened, "not Python: unterminated string literal")


def _follow_field(token: re.Match[str], parts: list[_Part]) -> int:
    """Takes a token of the code in a field into account, and says where to go on."""
    if token["open"]:
        parts.append(parts[-1]._replace(kind="bracket"))
    elif token["close"]:
        parts.pop()
    elif token["operator"] in (":", ":=") and parts[-1].kind == "field":
        parts[-1] = parts[-1]._replace(kind="format")
        return token.start("operator") + 1
    return token.end()


def _skip_text(text: str, position: int, parts: list[_Part]) -> int:
    """Moves past the next mark that ends a string's text or format. Gives -1 if it is cut off."""
    part = parts[-1]
    found = _text_pattern(part).match(text, position)
    assert found  # each of its pieces is optional
    mark = found["mark"]
    if mark == "{":
        parts.append(part._replace(kind="field"))
    elif mark == (part.quote if part.kind == "text" else "}"):
        parts.pop()
    elif mark not in (None, "}"):
        return -1
    return found.end()


@cache
def _text_pattern(part: _Part) -> re.Pattern[str]:
    """Matches up to the mark, or to the end of the line if the text goes on in the next."""
    mark = part.quote if len(part.quote) == 3 else rf"{part.quote}|\n"
    skipped = [r"""[^\\'"{}\n]+""", r"\\[^{}]"]
    if {"f", "t"} & set(part.prefix):
        mark += "|[{}]"
        if "r" not in part.prefix:
            skipped.insert(0, r"\\N\{[\w -]*\}")
        if part.kind == "text":
            skipped.append(r"\{\{")
    return re.compile(rf"(?:{'|'.join(skipped)}|(?!{mark}).)*(?P<mark>{mark})?", re.DOTALL)
