"""Reads statements such as `2I(C;D) <= I(A;B) + 3*(H(C|A) - H(C|A,D))` and `X -> Y -> Z`.

Open parentheses are kept on a list, so nesting costs no recursion.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

from onps.automata.errors import InputError, LimitError, OnpsError
from onps.proofs.shannon.statements import Group, Statement, Term

MAX_STATEMENT_LENGTH = 10_000
"""The most characters in a statement or a constraint."""
MAX_COEFFICIENT_DIGITS = 50
"""The most digits in a coefficient's numerator or denominator."""
MAX_BRACKET_DEPTH = 20
MAX_INFORMATION_GROUPS = 6
"""The most groups in I(A;B;C;...). Each one past the second doubles the number of terms."""

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[<>=!]=|<?->|[^\s!-&(-/:-@\[-^`{{-~≤≥−→↔×·]+|\S")
_SPELLINGS = {"≤": "<=", "≥": ">=", "==": "=", "−": "-", "→": "->", "×": "*", "·": "*", ":": ";"}
_SPELLINGS |= {"↔": "->", "<->": "->"}
_CHAIN_LINKS = ("->", "/", "-")
_RELATIONS: dict[str, Literal["<=", ">=", "="]] = {"<=": "<=", ">=": ">=", "=": "="}
_CAPITAL = re.compile(r"[A-Z]_?[0-9]*'*")


class _Token(NamedTuple):
    text: str
    start: int


def parse(text: str) -> Statement:
    """The statement that the text spells. A malformed one raises an error that points to the place.

    A Markov chain, and ITIP's `X:Y` and `X.Y`, become the equations that define them. I(A;B;C) is
    I(A;B) - I(A;B|C).

    >>> print(parse("2(H(A) - H(A|B))/3 ≥ 0.5*I(A;B)"))
    2/3 H(A) - 2/3 H(A|B) >= 1/2 I(A;B)
    >>> print(parse("W -> X -> Y -> Z"))
    I(W;Y|X) + I(W,X;Z|Y) = 0
    >>> print(parse("X.Y.Z"))
    I(X;Y) + I(X,Y;Z) = 0
    """
    if len(text) > MAX_STATEMENT_LENGTH:
        raise LimitError(f"a statement is past the limit of {MAX_STATEMENT_LENGTH:,} characters")
    return _StatementParser(unicodedata.normalize("NFC", text.removeprefix("\ufeff"))).statement()


def require_distinct_names(names: Iterable[str]) -> None:
    """Refuse `AB` beside `A`: it may be one variable or two, and the answer depends on which."""
    owners: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if "".join(pieces := _CAPITAL.findall(name)) == name:
            for piece in dict.fromkeys(pieces):
                owners[piece].append(name)
    for sharing in owners.values():
        if len(sharing) > 1:
            other, *_, name = sorted(sharing, key=len)
            raise InputError(
                f"{name} is ambiguous beside {other}: write {','.join(_CAPITAL.findall(name))} "
                f"for several variables, or a name such as {name.lower()} for one"
            )


class _StatementParser:
    def __init__(self, text: str) -> None:
        self.text = re.sub(r"\s", " ", text)
        matches = _TOKEN.finditer(self.text)
        self.tokens = [_Token(_SPELLINGS.get(m[0], m[0]), m.start()) for m in matches]
        self.tokens.append(_Token("", len(self.text.rstrip())))
        self.position = 0

    def statement(self) -> Statement:
        if self._is_shorthand():
            statement = Statement(self._shorthand(), "=", ())
        else:
            left = self._sum()
            if self._next not in _RELATIONS:
                raise self._expected("'+', '-', '<=', '>=' or '='")
            relation = _RELATIONS[self._advance()]
            statement = Statement(left, relation, self._sum())
        if self._next:
            raise self._expected("the end of the statement")
        return statement

    def _is_shorthand(self) -> bool:
        """Whether it has an arrow, or else has no relation and starts with a bare variable."""
        texts = [token.text for token in self.tokens]
        first, second, *_ = [*texts[texts[0] == "(" :], "", ""]
        is_variable = first.rstrip("'").isidentifier() and second != "("
        return "->" in texts or (is_variable and not _RELATIONS.keys() & texts)

    def _shorthand(self) -> tuple[Term, ...]:
        """The terms that are 0 in a Markov chain, a function `X:Y`, or an independence `X.Y`."""
        past = self._bracketed_group()
        if self.text.startswith(":", self.tokens[self.position].start):  # its token reads as ";"
            self._advance()
            return (Term(Fraction(1), (past,), self._bracketed_group()),)
        link, terms = self._next, list[Term]()
        if link not in (*_CHAIN_LINKS, "."):
            raise self._expected("'->', '/', ':' or '.'")
        present: Group = ()
        if link in _CHAIN_LINKS:
            self._take(link)
            present = self._bracketed_group()
        while self._next == link or not terms:
            self._take(link)
            future = self._bracketed_group()
            terms.append(Term(Fraction(1), (past, future), present))
            if link in _CHAIN_LINKS:
                past, present = tuple(dict.fromkeys(past + present)), future
            else:
                past = tuple(dict.fromkeys(past + future))
        return tuple(terms)

    def _bracketed_group(self) -> Group:
        """A group, with or without parentheses around it."""
        is_bracketed, group = self._accept("("), self._group()
        if is_bracketed:
            self._take(")")
        return group

    def _sum(self) -> tuple[Term, ...]:
        terms: list[Term] = []
        opened: list[tuple[int, Fraction]] = []  # where each open bracket began, and its factor
        while True:
            start, factor, is_number = len(terms), *self._prefix()
            if self._accept("("):
                if len(opened) == MAX_BRACKET_DEPTH:
                    raise self._error(f"past the limit of {len(opened)} open brackets", LimitError)
                opened.append((start, factor))
                continue
            terms += [Term(Fraction(1))] if is_number else self._measure()
            while True:
                factor *= self._suffix()
                if factor != 1:
                    terms[start:] = [self._bounded(term.scaled(factor)) for term in terms[start:]]
                if not (opened and self._accept(")")):
                    break
                start, factor = opened.pop()
            if self._next not in ("+", "-"):
                if opened:
                    raise self._expected("'+', '-' or ')'")
                return tuple(term for term in terms if term.of or term.times)

    def _prefix(self) -> tuple[Fraction, bool]:
        """The signs and the number before a measure or a bracket, and whether none follows."""
        factor = Fraction(1)
        while self._next in ("+", "-"):
            factor *= -1 if self._advance() == "-" else 1
        if self._next == "(" and self._is_bracketed_number():
            self._take("(")
            factor *= self._number() * self._suffix()
            self._take(")")
        elif _NUMBER.fullmatch(self._next):
            factor *= self._number()
        else:
            return factor, False
        factor *= self._suffix()
        return factor, not self._accept("*") and self._next not in ("H", "I", "(")

    def _is_bracketed_number(self) -> bool:
        ahead = [token.text for token in self.tokens[self.position + 1 : self.position + 5]]
        shape = "".join("n" if _NUMBER.fullmatch(text) else text[:1] for text in ahead)
        return shape.startswith(("n)", "n/n)"))

    def _suffix(self) -> Fraction:
        """The product of any `* number` and `/ number`."""
        factor = Fraction(1)
        while self._next == "/" or (
            self._next == "*" and _NUMBER.fullmatch(self.tokens[self.position + 1].text)
        ):
            divides, number = self._advance() == "/", self._number()
            if divides and not number:
                self.position -= 1
                raise self._error("division by zero")
            factor = self._bounded(Term(factor / number if divides else factor * number)).times
        return factor

    def _number(self) -> Fraction:
        if not _NUMBER.fullmatch(self._next):
            raise self._expected("a number")
        if len(self._next) > 2 * MAX_COEFFICIENT_DIGITS:
            raise self._too_long()
        return Fraction(self._advance())

    def _measure(self) -> list[Term]:
        if self._next not in ("H", "I"):
            raise self._expected("a term such as H(X|Y), I(X;Y|Z) or a number")
        is_information = self._advance() == "I"
        self._take("(")
        groups = [self._group()]
        while is_information and (self._next == ";" or len(groups) < 2):
            if len(groups) == MAX_INFORMATION_GROUPS:
                raise self._error(f"past the limit of {len(groups)} groups", LimitError)
            self._take(";")
            groups.append(self._group())
        given = self._group() if self._accept("|") else ()
        self._take(")")
        terms = [Term(Fraction(1), tuple(groups[:2]), given)]
        for group in groups[2:]:
            terms += [Term(-term.times, term.of, term.given + group) for term in terms]
        return terms

    def _group(self) -> Group:
        names: list[str] = []
        while not names or self._accept(","):
            if not self._next.rstrip("'").isidentifier():
                raise self._expected("a variable")
            names.append(self._advance())
        return tuple(dict.fromkeys(names))

    def _bounded(self, term: Term) -> Term:
        if max(abs(term.times.numerator), term.times.denominator) >= 10**MAX_COEFFICIENT_DIGITS:
            raise self._too_long()
        return term

    @property
    def _next(self) -> str:
        return self.tokens[self.position].text

    def _advance(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1].text

    def _accept(self, text: str) -> bool:
        return self._next == text and bool(self._advance())

    def _take(self, text: str) -> None:
        if not self._accept(text):
            raise self._expected(repr(text))

    def _too_long(self) -> OnpsError:
        reason = f"a coefficient is past the limit of {MAX_COEFFICIENT_DIGITS} digits"
        return self._error(reason, LimitError)

    def _expected(self, what: str) -> OnpsError:
        found = repr(self._next[:30]) if self._next else "the end"
        return self._error(f"expected {what}, found {found}")

    def _error(self, reason: str, kind: type[OnpsError] = InputError) -> OnpsError:
        place = self.tokens[self.position].start
        before = ("..." if place > 60 else "") + self.text[max(0, place - 60) : place]
        shown = before + self.text[place : place + 30]
        return kind(f"at character {place + 1}: {reason}\n  {shown}\n  {' ' * len(before)}^")
