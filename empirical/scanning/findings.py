"""What is odd about a step, in the words of its format."""

import json
import re
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from onps.automata import layout
from onps.automata.fitted.contexts import END
from onps.automata.words import UNKNOWN, Kind
from onps.empirical.blocks.records import pointer_to
from onps.empirical.blocks.shaping import UNMATCHED, Shaped
from onps.empirical.blocks.steps import READ, REPEATED, RETURN, SORTED
from onps.empirical.readers.values import json_literal
from onps.empirical.scanning.locating import Locator, name_test
from onps.empirical.scanning.oddness import Oddness

_REMEMBERED = 1 << 12  # explanations
_LISTED = 4  # outcomes that are named as expected
_SHOWN = 40  # characters of a value


class Finding(NamedTuple):
    """One odd place of a document."""

    path: str
    """A JSON Pointer or an XPath. In other formats, the open frames."""
    line: int
    found: str
    expected: str
    """With its evidence, such as `the key "cvv" (200 of 200)`."""
    bits: float
    """How odd it is. A document's score is that of its worst finding."""

    def __str__(self) -> str:
        found = "" if self.found in (NO_KEY, NO_CHILD) else f"found {self.found}, "
        return f"{self.path or '/'}: {found}expected {self.expected}"


_NAMESPACE = re.compile(r"(?:^|(?<=^@))\{[^}]*\}")

_WORDS = 'concat(" ", normalize-space(translate(., "#", " ")), " ")'
"""In XPath 1.0, the ids that an attribute lists, each between spaces."""

NO_KEY, NO_CHILD = "no such key", "no such node"

_PHRASES = {
    layout.MAP_KEY: "an entry",
    layout.REPEATED: "a repeated key",
    layout.RESOLVED: "a reference to an id",
    layout.DANGLING: "a reference to no id",
    UNMATCHED: "a call or a return with no match",
    UNKNOWN[Kind.CALL]: "an unknown frame",
    UNKNOWN[Kind.INTERNAL]: "an unknown symbol",
}
_JSON_PHRASES = {"<object": "an object", "<array": "an array", ".null": "null"} | {
    f".{kind}": f"a {kind}" for kind in ("string", "number", "boolean")
}


def quoted(text: str) -> str:
    return json.dumps(_cut(text), ensure_ascii=False)


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN else text[: _SHOWN - 1] + "…"


def phrase(symbol: str, syntax: str) -> str:
    """A model's symbol for a reader.

    >>> phrase("<cvv:", "json"), phrase('.string="FIX"', "json"), phrase(".@rel=next", "xml")
    ('the key "cvv"', '"FIX"', '@rel="next"')
    """
    if not symbol or symbol in _PHRASES:
        return _PHRASES.get(symbol, "the end")
    label = unquote(symbol[1:])
    if syntax == "json":
        is_key = symbol[0] == "<" and symbol not in _JSON_PHRASES
        value = label.partition("=")[2] or symbol
        return f"the key {quoted(label[:-1])}" if is_key else _JSON_PHRASES.get(symbol, value)
    if syntax != "xml":
        return symbol
    name, equals, value = _NAMESPACE.sub("", label, count=1).partition("=")
    if symbol[0] == "<":
        return f"<{name}>"
    return f"{name}={quoted(value)}".removeprefix("text=") if equals else name


def listed(phrases: list[str]) -> str:
    """As in `the key "a" or "b"`."""
    if all(each.startswith("the key ") for each in phrases):
        phrases = [phrases[0], *(each.removeprefix("the key ") for each in phrases[1:])]
    return " or ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _is_key(part: Shaped, step: int) -> bool:
    return bool(part.steps[step] & 7 == SORTED or part.steps[step] == 8 * REPEATED)


class Explainer:
    def __init__(self, oddness: Oddness, locator: Locator) -> None:
        self.oddness, self.contexts, self.locator = oddness, oddness.contexts, locator
        self._oddest = lru_cache(_REMEMBERED)(oddness.oddest_context)
        self.expected = lru_cache(_REMEMBERED)(self._expected)
        self.lacked = lru_cache(_REMEMBERED)(self._lacked)
        self.expected_key = lru_cache(_REMEMBERED)(self._expected_key)

    def findings(self, part: Shaped, rows: list[list[int]]) -> list[Finding]:
        """The findings for some rows of `Verdicts.odd`, which must come in order.

        A wrong or missing key also upsets the order of those beside it, which is not said again.
        """
        findings, plainest = [], dict[int, int]()
        for step, bits, state, lacking in rows:
            end = step
            while _is_key(part, end):  # a key is read at the end of its object
                end += 1
            finding, is_plain = self._finding(part, step, end, bits, state, lacking)
            if part.block.syntax == "json" and is_plain:
                plainest[end] = max(bits, plainest.get(end, 0))
            findings.append((finding, end, is_plain, bits))
        return [x for x, end, is_plain, bits in findings if is_plain or bits > plainest.get(end, 0)]

    def _finding(
        self, part: Shaped, step: int, end: int, bits: int, state: int, lacking: int
    ) -> tuple[Finding, bool]:
        """A step's finding, and whether it holds whatever the siblings are."""
        contexts, block, code = self.contexts, part.block, int(part.steps[step])
        symbol, line = part.symbols[code >> 3], part.place(step)[0]
        path = self.locator.path(block, int(part.origins[end]))
        if lacking >= 0:
            key = phrase(contexts.outcomes[contexts.outcome[lacking]], block.syntax)
            found = NO_KEY if block.syntax == "json" else NO_CHILD
            if code & 7 < RETURN:
                found, key = f"{key} again", "just one"
            return Finding(path, line, found, key + self._share_of(lacking), bits / 100), True
        found, outcome = phrase(symbol, block.syntax), contexts.numbers.get(symbol, -1)
        context = self._oddest(state, outcome)
        expected = self.expected(context, outcome, block.syntax)
        is_among_keys = (
            block.syntax == "json" and context != contexts.frame[state] and self._is_object(state)
        )
        if is_among_keys and (lacked := self.lacked(context, outcome)):
            end_line = part.place(end)[0]
            return Finding(path, end_line, NO_KEY, lacked, bits / 100), False
        if step != end:
            key = part.label(step)[:-1]
            path, found = path + pointer_to([key]), f"the key {quoted(key)}"
            if symbol == layout.REPEATED:
                found, expected = f"{found} again", "each key once"
            elif context == contexts.frame[state]:
                expected = self.expected_key(context, key, outcome)
            else:
                expected = NO_KEY + self._beside(context, outcome)
        elif symbol == layout.DANGLING:
            label, _, target = block.values.raw(part.origins[step]).decode().rpartition(" ")
            word = f" {target.replace('#', ' ')} "
            literal = f"'{word}'" if '"' in word else f'"{word}"'
            path = f"//@{name_test(label[1:])}[contains({_WORDS}, {literal})]"
            found = f"a reference to {quoted(target)}, which is no id"
            expected = self.expected(context, outcome, "xml", layout.RESOLVED)
        elif code & 7 == READ and (value := block.values.raw(part.origins[step]).decode()):
            name = "" if symbol[:2] != ".@" else phrase(symbol.partition("=")[0], "xml") + "="
            found = (
                _cut(json_literal(value.encode()))
                if block.syntax == "json"
                else name + quoted(value)
            )
        return Finding(path, line, found, expected, bits / 100), context == contexts.frame[state]

    def _expected(self, context: int, outcome: int, syntax: str, only: str = "") -> str:
        """The commonest outcomes of a context, with their count."""
        contexts, siblings = self.contexts, [*self.contexts.chain(context)][:-1]
        # Wherever in a frame a symbol stood, the frame's end is no alternative to it.
        own = {x: arc for x, arc in contexts.arcs(context).items() if x != END or siblings}
        own = own or contexts.arcs(context)
        symbols = {arc: contexts.outcomes[x] for x, arc in own.items() if x != outcome}
        arcs = [arc for arc, symbol in symbols.items() if symbol == only]
        arcs = sorted(arcs or symbols, key=lambda arc: -contexts.seen[arc])[:_LISTED]
        if not arcs:
            return "what the model has seen"
        text = listed([phrase(symbols[arc], syntax) for arc in arcs])
        if siblings:
            last = contexts.outcomes[contexts.oldest[siblings[-1]]]
            text += f" after {phrase(last, syntax)}" if last else " first"
        total = sum(
            contexts.seen[arc]
            for x, arc in own.items()
            if not only or contexts.outcomes[x] in (only, layout.DANGLING)
        )
        return f"{text} ({sum(contexts.seen[arcs]):,} of {total:,})"

    def _is_object(self, state: int) -> bool:
        contexts = self.contexts
        return contexts.outcomes[contexts.paths.kinds[int(contexts.frame[state])][-1]] == "<object"

    def _lacked(self, context: int, outcome: int) -> str:
        """If this outcome passed over the sorted keys that mostly come here, one of those."""
        contexts, arcs = self.contexts, self.contexts.arcs(context)
        passed = [arc for x, arc in arcs.items() if x != END and (x < outcome or outcome == END)]
        if 2 * sum(contexts.seen[passed]) <= sum(contexts.seen[[*arcs.values()]]):
            return ""
        passed = sorted(passed, key=lambda arc: -contexts.seen[arc])[:_LISTED]
        keys = listed([phrase(contexts.outcomes[contexts.outcome[arc]], "json") for arc in passed])
        return keys + self._beside(context, outcome, sum(contexts.seen[passed]))

    def _beside(self, context: int, outcome: int, count: int | None = None) -> str:
        """The keys of a context, and how many of its events are as expected."""
        contexts, arcs = self.contexts, self.contexts.arcs(context)
        symbols = [contexts.outcomes[contexts.oldest[x]] for x in contexts.chain(context)][:-1]
        keys = [quoted(unquote(x[1:-1])) for x in symbols if x.endswith(":")]
        total = sum(contexts.seen[[*arcs.values()]])
        if count is None:
            count = total - (contexts.seen[arcs[outcome]] if outcome in arcs else 0)
        others = f" beside {' and '.join(keys)}" if keys else " in such an object"
        return f"{others} ({count:,} of {total:,})"

    def _expected_key(self, frame: int, key: str, outcome: int) -> str:
        """For a key that such objects seldom have, the one that it may be a slip for."""
        contexts, arcs = self.contexts, self.contexts.arcs(frame)
        known = {
            unquote(contexts.outcomes[x][1:-1]): arc
            for x, arc in arcs.items()
            if x not in (END, outcome) and contexts.outcomes[x].endswith(":")
        }
        for near in get_close_matches(key[: 4 * _SHOWN], known, 1, 0.65):
            return f"the key {quoted(near)}{self._share_of(known[near])}"
        frames = int(self.oddness.frames[frame])
        lacking = max(frames - (int(contexts.seen[arcs[outcome]]) if outcome in arcs else 0), 0)
        return f"{NO_KEY} ({lacking:,} of {frames:,})"

    def _share_of(self, arc: int) -> str:
        frames = int(self.oddness.frames[self.contexts.source[arc]])
        return f" ({min(self.contexts.seen[arc], frames):,} of {frames:,})"
