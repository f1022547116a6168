"""The text of a grammar: NLTK's notation, with groups, `*`, `+`, `?` and a few directives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError, LimitError, at_offset
from onps.automata.files import with_line_feeds
from onps.automata.weights import Semiring, semiring

MAX_GRAMMAR_LENGTH = 1 << 24

_TOKEN = re.compile(
    r"""(?P<skip>[^\S\n]+|\#.*|\\[^\S\n]*(?:\n|\Z))
    |(?P<name>[\w/](?:[\w/^<>]|-(?!>))*)
    |(?P<terminal>'[^'\n]*'|"[^"\n]*")
    |(?P<weight>\[[^\[\]\n]*\])
    |(?P<declaration>%[^\S\n]*weights\b[^\#\n]*)
    |(?P<directive>%[^\S\n]*\w*)
    |(?P<mark>->|[|()*+?\n])
    |(?P<other>.)""",
    re.VERBOSE,
)
_ITEMS = {"name", "terminal", "(", "*", "+", "?"}
_UNCLOSED = {"'": "this quote", '"': "this quote", "[": "this weight"}


class Lexeme(NamedTuple):
    """The `kind` of a mark, such as `->`, is the mark. `text` is without quotes or brackets."""

    kind: str
    text: str
    offset: int


@dataclass
class Alternative:
    items: "list[Item]" = field(default_factory=list)
    weight: Lexeme | None = None


class Repetition(NamedTuple):
    item: "Item"
    operator: str


Item = Lexeme | Repetition | list[Alternative]
"""A terminal or a nonterminal, a repeated item, or a choice."""


@dataclass
class Productions:
    """A grammar as it is written."""

    text: str
    alternatives: dict[str, list[Alternative]] = field(default_factory=dict)
    start: Lexeme | None = None
    brackets: dict[tuple[str, str], None] = field(default_factory=dict)
    semiring: Semiring | None = None
    trees: bool = False

    def error(self, token: Lexeme, cause: str) -> InputError:
        return at_offset(self.text, token.offset, cause)


def parse(text: str, budget: int = DEFAULT_BUDGET) -> Productions:
    """The rules. Each item becomes an edge, so too many are refused before they take memory."""
    if len(text) > MAX_GRAMMAR_LENGTH:
        raise LimitError(f"the grammar is past the limit of {MAX_GRAMMAR_LENGTH:,} characters")
    rules = Productions(with_line_feeds(text.removeprefix("\ufeff")))
    choice: list[Alternative] | None = None
    meter = Budget(max(budget, DEFAULT_BUDGET), "the grammar")
    for first, *rest in _statements(rules, meter):
        if first.kind in ("directive", "declaration"):
            _direct(rules, first, rest)
        elif first.kind == "|" and choice is not None:
            choice += _choice(rules, rest)
        elif first.kind != "name":
            raise rules.error(first, "expected a rule, such as S -> 'a' S")
        elif not rest or rest[0].kind != "->":
            end = first._replace(offset=first.offset + len(first.text))
            raise rules.error(rest[0] if rest else end, f"expected -> after {first.text}")
        else:
            rules.start = rules.start or first
            choice = rules.alternatives.setdefault(first.text, [])
            choice += _choice(rules, rest[1:])
    if not rules.alternatives:
        raise at_offset(rules.text, len(rules.text), "the grammar has no rule, such as S -> 'a'")
    return rules


def _statements(rules: Productions, budget: Budget) -> Iterator[list[Lexeme]]:
    """The tokens of each line. One that has an open group goes on to the next."""
    tokens: list[Lexeme] = []
    opened: list[Lexeme] = []
    for match in _TOKEN.finditer(rules.text + "\n"):
        if (kind := match.lastgroup or "") == "skip":
            continue
        text = match[0][1:-1] if kind in ("terminal", "weight") else match[0]
        token = Lexeme(text if kind == "mark" else kind, text, match.start())
        if kind == "other":
            if text in _UNCLOSED:
                raise rules.error(token, f"{_UNCLOSED[text]} is not closed on its line")
            raise rules.error(token, f"unexpected {text!r}; a terminal goes in straight quotes")
        if token.kind == "(":
            opened.append(token)
        elif token.kind == ")":
            if not opened:
                raise rules.error(token, "this ) closes no group; the terminal is ')'")
            opened.pop()
        elif token.kind == "->" and opened:
            break
        if tokens and (token.kind in _ITEMS or token.kind == tokens[-1].kind == "|"):
            budget.spend()
        if token.kind != "\n":
            tokens.append(token)
        elif tokens and not opened:
            yield tokens
            tokens = []
    if opened:
        raise rules.error(opened[-1], "this ( is not closed; the terminal is '('")
    if tokens:
        yield tokens


def _choice(rules: Productions, tokens: list[Lexeme]) -> list[Alternative]:
    groups = [[Alternative()]]
    previous = "|"
    for token in tokens:
        current = groups[-1][-1]
        if token.kind in ("name", "terminal"):
            current.items.append(token)
        elif token.kind == "|":
            groups[-1].append(Alternative())
        elif token.kind == "(":
            groups.append([Alternative()])
            current.items.append(groups[-1])
        elif token.kind == ")":
            groups.pop()
        elif token.kind == "weight":
            if current.weight:
                raise rules.error(token, "an alternative has one weight; is a | missing?")
            current.weight = token
        elif token.kind not in ("*", "+", "?"):
            raise rules.error(token, f"unexpected {token.text}; each rule starts a line")
        elif previous in ("|", "(", "weight"):
            raise rules.error(token, f"{token.text} must follow a symbol or a group")
        else:
            current.items[-1] = Repetition(current.items[-1], token.kind)
        previous = token.kind
    return groups[0]


def _direct(rules: Productions, directive: Lexeme, arguments: list[Lexeme]) -> None:
    name, *words = directive.text[1:].split() or [""]
    kinds = [token.kind for token in arguments]
    if name == "weights" and words:
        if rules.semiring:
            raise rules.error(directive, "a second %weights")
        try:
            if words[0].lower() == "symbolic":
                rules.semiring = semiring(words[0], parameters=words[1:])
            else:
                rules.semiring = semiring(" ".join(words))
        except InputError as error:
            raise rules.error(directive, str(error)) from None
    elif name == "start" and kinds == ["name"]:
        rules.start = arguments[0]
    elif name == "trees" and not kinds:
        rules.trees = True
    elif name == "brackets" and set(kinds) == {"terminal"} and len(kinds) % 2 == 0:
        for call, return_ in zip(arguments[::2], arguments[1::2], strict=True):
            rules.brackets[call.text, return_.text] = None
            if not (call.text and return_.text):
                raise rules.error(call, "a bracket cannot be empty")
    else:
        usage = "%start NAME, %brackets 'CALL' 'RETURN', %weights SEMIRING or %trees"
        raise rules.error(directive, f"expected {usage}")
