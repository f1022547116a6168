"""The finite fields GF(p) and GF(p^k).

Scalars are FLINT's, which are immutable and fast. Arrays over the same field are galois's
(`FiniteField.galois`), and its scalars are accepted as weights.
"""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Field, Weight, exact_number
from onps.automata.weights.expression import Arithmetic, evaluate

MAX_FIELD_BITS = 512
"""A finite field has at most 2 to this power elements."""


class FiniteField(Field):
    """What GF(p) and GF(p^k) share."""

    pickles = False

    def __init__(self, characteristic: int, degree: int) -> None:
        import flint

        if degree > MAX_FIELD_BITS or characteristic**degree > 2**MAX_FIELD_BITS:
            raise LimitError(f"a finite field has at most 2^{MAX_FIELD_BITS} elements")
        if not flint.fmpz(characteristic).is_prime():
            raise InputError(f"{characteristic} is not prime; a finite field is gf(P) or gf(P^K)")
        self.characteristic = characteristic
        self.degree = degree
        self._variables: dict[str, Weight] = {}

    def __call__(self, value: object) -> Weight:
        if isinstance(value, str):
            return evaluate(value, Arithmetic(self._fraction, self._variables))
        if type(value) is type(self.zero):
            return self._own(value)
        if hasattr(type(value), "irreducible_poly"):
            return self._from_galois(value)
        return self._fraction(exact_number(value))

    def _own(self, value: Weight) -> Weight:
        try:
            return self.zero + value
        except (TypeError, ValueError):
            raise InputError(f"{value!r} belongs to another field than {self.name}") from None

    def _from_galois(self, value: Weight) -> Weight:
        theirs = type(value)
        same_modulus = self.degree == 1 or theirs.irreducible_poly == self.galois.irreducible_poly
        if theirs.order != self.characteristic**self.degree or not same_modulus:
            raise InputError(f"{value!r} belongs to another field than {self.name}")
        return self.from_integer(int(value))

    def _fraction(self, value: Fraction) -> Weight:
        prime = self.characteristic
        if value.denominator % prime == 0:
            shown = value if max(abs(value.numerator), value.denominator) < 10**30 else "a number"
            raise InputError(
                f"{shown} has no value in {self.name}: {prime} divides its denominator"
            )
        return self.from_integer(value.numerator * pow(value.denominator, -1, prime) % prime)

    @abstractmethod
    def from_integer(self, number: int) -> Weight:
        """The element whose coefficients are the digits of the number in base p, as in galois."""

    @abstractmethod
    def to_integer(self, value: Weight) -> int:
        """The inverse of `from_integer`."""

    @property
    @abstractmethod
    def galois(self) -> Any:
        """The galois array class of this field. The first use takes seconds."""


class PrimeField(FiniteField):
    """GF(p). `int(element)` is its least residue.

    >>> PrimeField(7)("1/2")
    4
    """

    def __init__(self, prime: int) -> None:
        import flint

        super().__init__(prime, 1)
        self.name = f"gf({prime})"
        self.zero = flint.nmod(0, prime) if prime < 2**64 else flint.fmpz_mod_ctx(prime)(0)
        self.one = self.zero + 1

    def from_integer(self, number: int) -> Weight:
        return self.zero + number

    def to_integer(self, value: Weight) -> int:
        return int(value)

    @cached_property
    def galois(self) -> Any:
        import galois

        return galois.GF(self.characteristic)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrimeField, (self.characteristic,)


class ExtensionField(FiniteField):
    """GF(p^k), as polynomials in `x` modulo an irreducible one: by default FLINT's choice,
    which is the Conway polynomial where one is known.

    >>> field = ExtensionField(2, 2, "x^2 + x + 1")
    >>> field.format(field("x^2"))
    'x + 1'
    """

    def __init__(self, prime: int, degree: int, modulus: str | None = None) -> None:
        import flint

        if degree < 2:
            raise InputError(f"the K of gf(P^K) is at least 2; write gf({prime})")
        super().__init__(prime, degree)
        self.name = f"gf({prime}^{degree})"
        if modulus is None:
            self._context = flint.fq_default_ctx(prime, degree, "x")
        else:
            self._context = flint.fq_default_ctx(modulus=self._read_modulus(modulus), var="x")
        self.modulus = tuple(int(c) for c in self._context.modulus().coeffs())
        """The coefficients of the monic modulus, lowest first."""
        self.zero = self._context.zero()
        self.one = self._context.one()
        self._variables = {"x": self._context.gen()}

    def _read_modulus(self, text: str) -> Any:
        import flint

        ring = flint.fmpz_mod_poly_ctx(self.characteristic)
        scalars = PrimeField(self.characteristic)

        def guard(left: Any, right: Any) -> None:
            if left.degree() + right.degree() > 2 * MAX_FIELD_BITS:
                raise LimitError(f"a modulus has degree at most {MAX_FIELD_BITS}")

        if "/" in text or "^-" in text.replace("**", "^").replace("(", "").replace(" ", ""):
            raise InputError(f"the modulus {text!r} must be a polynomial in x, with no division")
        arithmetic = Arithmetic(lambda c: ring(int(scalars(c))), {"x": ring.gen()}, guard)
        modulus = evaluate(text, arithmetic)
        if modulus.degree() != self.degree or not modulus.is_irreducible():
            raise InputError(
                f"the modulus {text!r} is not irreducible of degree {self.degree} "
                f"over {scalars.name}"
            )
        return modulus.monic()

    def from_integer(self, number: int) -> Weight:
        prime = self.characteristic
        return self._context([number // prime**i % prime for i in range(self.degree)])

    def to_integer(self, value: Weight) -> int:
        return sum(int(c) * self.characteristic**i for i, c in enumerate(value.to_list()))

    def format(self, value: Weight) -> str:
        return _polynomial([int(c) for c in value.to_list()])

    @property
    def header(self) -> dict[str, Any]:
        return {"weights": self.name, "modulus": _polynomial(list(self.modulus))}

    @cached_property
    def galois(self) -> Any:
        import galois

        modulus = sum(c * self.characteristic**i for i, c in enumerate(self.modulus))
        return galois.GF(self.characteristic, self.degree, irreducible_poly=modulus)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExtensionField, (self.characteristic, self.degree, self.header["modulus"])


def _polynomial(coefficients: list[int]) -> str:
    terms = []
    for exponent, coefficient in enumerate(coefficients):
        power = "x" if exponent == 1 else f"x^{exponent}"
        if coefficient and not exponent:
            terms.append(str(coefficient))
        elif coefficient:
            terms.append(power if coefficient == 1 else f"{coefficient}*{power}")
    return " + ".join(reversed(terms)) or "0"
