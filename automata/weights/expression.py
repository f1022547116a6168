"""Reads a weight such as `-3/4`, `1e-300` or `t^2/(1-t)`, without `eval`.

The grammar is numbers, variables, parentheses, `+ - * /`, and `^` or `**` with an integer
exponent. A number directly before a variable or a parenthesis multiplies it: `2x + 1`.
Dijkstra's shunting-yard keeps the operators on a list, so nesting costs no recursion.
"""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Weight, exact_number

MAX_DIGITS = 100_000
"""The most decimal digits in a number of a weight, as written or after its exponent is applied."""

MAX_EXPONENT_DIGITS = 100

VARIABLE = r"[^\W\d]\w*"

_TOKEN = re.compile(
    rf"""(?P<number>(?P<mantissa>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<scale>[-+]?[0-9]+))?)
      | (?P<variable>{VARIABLE})
      | (?:\^|\*\*)\s*(?P<power>[-+]?[0-9]+(?![0-9.])|\(\s*[-+]?[0-9]+\s*\))
      | (?P<other>\*\*|\S)""",
    re.VERBOSE,
)
_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "*": 2, "/": 2, "negate": 3}


@dataclass(frozen=True)
class Arithmetic:
    """The field in which text is evaluated."""

    number: Callable[[Fraction], Weight]
    variables: Mapping[str, Weight] = field(default_factory=dict)
    guard: Callable[[Weight, Weight], None] = lambda _left, _right: None
    """Raises `LimitError` when combining the two would give too large a value."""


def evaluate(text: str, arithmetic: Arithmetic) -> Weight:
    """The value of the text.

    >>> evaluate("2^-3 + 0.5", Arithmetic(Fraction))
    Fraction(5, 8)
    """
    shown = repr(text if len(text) <= 60 else text[:57] + "...")
    try:
        return _ExpressionParser(arithmetic).parse(text.replace("−", "-"))
    except ZeroDivisionError:
        raise InputError(f"the weight {shown} divides by zero") from None
    except (InputError, LimitError) as error:
        raise type(error)(f"in the weight {shown}: {error}") from None


class _ExpressionParser:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.values: list[Weight] = []
        self.operators: list[str] = []

    def parse(self, text: str) -> Weight:
        last = "operator"
        for token in _TOKEN.finditer(text):
            opens = token["variable"] or token["other"] == "("
            if last == "number" and opens:
                if self.operators[-1:] == ["/"]:
                    raise InputError(f"ambiguous at character {token.start() + 1}; write the '*'")
                last = self._push("*")
            last = self._operand(token) if last == "operator" else self._operator(token, last)
        if last == "operator":
            raise InputError("a value is missing at the end")
        self._reduce(1)
        if self.operators:
            raise InputError("a '(' is never closed")
        return self.values[0]

    def _operand(self, token: re.Match[str]) -> str:
        if token["number"]:
            self.values.append(self.arithmetic.number(_decimal(token)))
            return "number"
        if name := token["variable"]:
            if name not in self.arithmetic.variables:
                known = ", ".join(self.arithmetic.variables) or "none"
                raise InputError(f"unknown variable {name!r} (declared: {known})")
            self.values.append(self.arithmetic.variables[name])
            return "value"
        if token[0] not in ("(", "-", "+"):
            raise _unexpected(token)
        if token[0] != "+":
            self.operators.append("negate" if token[0] == "-" else "(")
        return "operator"

    def _operator(self, token: re.Match[str], last: str) -> str:
        if token["power"] and last != "power":
            exponent = _exponent(token["power"].strip("()").strip())
            self.values.append(self._power(self.values.pop(), exponent))
            return "power"
        if token[0] in _BINARY:
            return self._push(token[0])
        if token[0] == ")":
            self._reduce(1)
            if self.operators:
                self.operators.pop()
                return "value"
        raise _unexpected(token)

    def _push(self, name: str) -> str:
        self._reduce(_PRECEDENCE[name])
        self.operators.append(name)
        return "operator"

    def _reduce(self, precedence: int) -> None:
        while self.operators and _PRECEDENCE[self.operators[-1]] >= precedence:
            name, right = self.operators.pop(), self.values.pop()
            self.values.append(
                -right if name == "negate" else self._apply(self.values.pop(), name, right)
            )

    def _apply(self, left: Weight, name: str, right: Weight) -> Weight:
        if name == "/" and right == 0:
            raise ZeroDivisionError
        self.arithmetic.guard(left, right)
        return _BINARY[name](left, right)

    def _power(self, base: Weight, exponent: int) -> Weight:
        """Square and multiply, so that the guard sees the value grow."""
        result = one = self.arithmetic.number(Fraction(1))
        for bit in f"{abs(exponent):b}":
            result = self._apply(result, "*", result)
            if bit == "1":
                result = self._apply(result, "*", base)
        return self._apply(one, "/", result) if exponent < 0 else result


def _unexpected(token: re.Match[str]) -> InputError:
    hint = "; an exponent is one integer" if token[0].startswith(("^", "**")) else ""
    return InputError(f"unexpected {token[0]!r} at character {token.start() + 1}{hint}")


def _exponent(text: str) -> int:
    if len(text) > MAX_EXPONENT_DIGITS:
        raise LimitError(f"an exponent is longer than the limit of {MAX_EXPONENT_DIGITS} digits")
    return int(text)


def _decimal(token: re.Match[str]) -> Fraction:
    import flint

    whole, _, decimals = token["mantissa"].partition(".")
    scale = _exponent(token["scale"] or "0") - len(decimals)
    if max(len(whole) + len(decimals) + max(scale, 0), -scale) > MAX_DIGITS:
        raise LimitError(f"a number is longer than the limit of {MAX_DIGITS:,} digits")
    return exact_number(flint.fmpz(whole + decimals) * flint.fmpq(10) ** scale)
