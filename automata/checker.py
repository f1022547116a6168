"""The certificate checker. It imports the standard library alone, and runs as a lone file:

    python checker.py CERTIFICATE [STATEMENT...]

It prints the statement that it verified and exits with 0. An invalid certificate, or one that does
not establish each STATEMENT that is given, gives 1, a file that is no certificate 2, and one past
a limit 3. The statement is written from the data that were checked, never copied from the file.
There is one function for each rule, listed in `RULES`.
"""

import copy
import hashlib
import json
import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice, product
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

__all__ = ["Rejected", "TooLarge", "Unreadable", "check", "parse"]

FORMAT, VERSION = "onps-certificate", 1
MAX_BYTES = 1 << 30
MAX_FIELD_BITS = 512
MAX_DIGITS = 250_000
"""The most digits in a number of a machine or a span."""
MAX_TERM_PAIRS = 4_000_000
"""The most pairs of terms in one product of polynomials."""
MAX_STEPS = 600_000_000
"""The most operations on small numbers in one ring, which is a few minutes' work."""
MAX_SHANNON_DIGITS = 1_000
"""The most digits in a number of a Shannon certificate, and in a logarithm that decides a sign."""
MAX_SHANNON_COUNT = 1_000_000
"""The most that a counterexample's counts may add up to, and entropies × outcomes × variables."""
_UNKNOWN = "<%?", ">%?", ".%?"
_SHOWN = 40  # the longest word that a statement spells out


class Rejected(Exception):
    """The certificate does not establish its statement. The message says why."""

    status = 1


class Unreadable(Rejected):
    """This is not a certificate of a version and kind that this checker knows."""

    status = 2


class TooLarge(Rejected):
    """The certificate is past a stated limit, so nothing is known about it."""

    status = 3


def require(condition: object, reason: str, error: type[Rejected] = Rejected) -> None:
    if not condition:
        raise error(reason)


def fields(record: Any, *keys: str) -> list[Any]:
    """The values of an object that has exactly these keys."""
    if not isinstance(record, dict) or record.keys() != set(keys):
        raise Rejected(f"expected an object with exactly the keys {', '.join(keys)}")
    return [record[key] for key in keys]


def items(value: Any, what: str) -> list[Any]:
    require(isinstance(value, list), f"{what} must be a list")
    return list(value)


# Shannon statements. A term {"times": "3/2", "of": [A, B], "given": C} is 3/2 I(A;B|C), for lists
# of variables A, B and C. With one list in "of" it is H(A|C), and with none it is one bit. A form
# maps each set of variables to the coefficient of its joint entropy, and None to the constant.

Form = dict[frozenset[str] | None, Fraction]


def _coefficient(text: Any) -> Fraction:
    valid = isinstance(text, str) and re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", text)
    require(valid, 'a coefficient must be a string such as "-3/4"')
    require(len(text) <= MAX_SHANNON_DIGITS, f"over {MAX_SHANNON_DIGITS:,} digits", TooLarge)
    return Fraction(text)


def _variables(names: Any) -> frozenset[str]:
    for name in items(names, "a group of variables"):
        require(isinstance(name, str) and name.rstrip("'").isidentifier(), "a bad variable name")
    return frozenset(names)


def _combine(parts: list[tuple[Fraction, Form]]) -> Form:
    total: Form = defaultdict(Fraction)
    for factor, form in parts:
        for key, value in form.items():
            total[key] += factor * value
            small = total[key].denominator.bit_length() <= 4 * MAX_SHANNON_DIGITS
            require(small, f"a sum has over {MAX_SHANNON_DIGITS:,} digits", TooLarge)
    return {key: value for key, value in total.items() if value and key != frozenset()}


def _sum_of_terms(terms: Any, nonnegative: bool = False) -> tuple[Form, str]:
    """A sum as a form and as text, by I(A;B|C) = H(AC) + H(BC) - H(ABC) - H(C)."""
    parts: list[tuple[Fraction, Form]] = []
    texts = []
    for term in items(terms, "a sum"):
        times, of, given = fields(term, "times", "of", "given")
        factor, c = _coefficient(times), _variables(given)
        groups = [_variables(group) for group in items(of, '"of"')]
        require(len(groups) <= 2 and all(groups) and (groups or not c), "a malformed term")
        require(factor >= 0 or not nonnegative, "a Shannon inequality has a negative multiplier")
        text = str(abs(factor))
        if groups:
            a, b = groups[0], groups[-1]  # H(A|C) is I(A;A|C)
            signs = [(1, a | c), (1, b | c), (-1, a | b | c), (-1, c)]
            parts += [(factor, {key: Fraction(sign)}) for sign, key in signs]
            inside = ";".join(map(",".join, of)) + ("|" + ",".join(given) if given else "")
            text = ("" if text == "1" else text + " ") + f"{'HI'[len(of) - 1]}({inside})"
        else:
            parts.append((factor, {None: Fraction(1)}))
        texts.append(("- " if factor < 0 else "+ ") + text)
    return _combine(parts), " ".join(texts).removeprefix("+ ") or "0"


def _relation(record: Any) -> tuple[Form, bool, str]:
    """The form that is said to be at least 0, whether it is said to be 0, and the text."""
    left, relation, right = fields(record, "left", "relation", "right")
    require(relation in ("<=", ">=", "="), "a relation must be <=, >= or =")
    (first, first_text), (second, second_text) = _sum_of_terms(left), _sum_of_terms(right)
    sign = Fraction(-1 if relation == "<=" else 1)
    form = _combine([(sign, first), (-sign, second)])
    return form, relation == "=", f"{first_text} {relation} {second_text}"


def _under(constraints: list[tuple[Form, bool, str]]) -> str:
    return " with " + " and ".join(text for _, _, text in constraints) if constraints else ""


def shannon_proof(body: Any) -> str:
    """The claim's form is a sum of Shannon inequalities and multiples of the constraints.

    Every term is at least 0: the elemental inequalities are among them, and each of the others is
    a sum of elemental ones. An equation needs a second proof, for the negated form.
    """
    claim, given, proofs = fields(body, "claim", "given", "proofs")
    goal, equation, text = _relation(claim)
    constraints = [_relation(each) for each in items(given, '"given"')]
    require(len(items(proofs, '"proofs"')) == 1 + equation, "each direction needs one proof")
    for direction, proof in zip((1, -1), proofs, strict=False):
        inequalities, multipliers = fields(proof, "inequalities", "multipliers")
        factors = [_coefficient(each) for each in items(multipliers, '"multipliers"')]
        require(len(factors) == len(constraints), "each constraint needs one multiplier")
        parts = [(Fraction(-direction), goal), (Fraction(1), _sum_of_terms(inequalities, True)[0])]
        for factor, (form, is_equation, _) in zip(factors, constraints, strict=True):
            require(is_equation or factor >= 0, "an inequality has a negative multiplier")
            parts.append((factor, form))
        require(not _combine(parts), "the proof does not add up to the claim")
    return f"{text} holds, in bits, for all finite random variables{_under(constraints)}"


def _sign_at(form: Form, names: list[str], rows: list[list[int]], counts: list[int]) -> int:
    """The sign of a form, written as a sum over primes p of a rational times log p.

    By unique factorisation that sum is 0 only if every rational is. `Context.ln` rounds correctly,
    and these logarithms are below 100, so at d digits each is off by less than 10^(2-d).
    """
    total = sum(counts)
    logs: dict[int, Fraction] = defaultdict(Fraction, {2: form.get(None, Fraction(0))})
    for group, factor in form.items():
        if group is not None:  # H = log N - sum of (c/N) log c, over the marginal's counts c
            require(group <= set(names), "the distribution lacks a variable")
            columns = [index for index, name in enumerate(names) if name in group]
            marginal: Counter[tuple[int, ...]] = Counter()
            for row, count in zip(rows, counts, strict=True):
                marginal[tuple(row[index] for index in columns)] += count
            logs[total] += factor
            for count in marginal.values():
                logs[count] -= factor * Fraction(count, total)
    primes: dict[int, Fraction] = defaultdict(Fraction)
    for number, factor in logs.items():
        divisor = 2
        while number > 1:
            while number % divisor:
                divisor = divisor + 1 if divisor * divisor < number else number
            primes[divisor] += factor
            number //= divisor
    size = sum(map(abs, primes.values()))
    for digits in (30, MAX_SHANNON_DIGITS):
        value = sum(factor * Fraction(Context(digits).ln(p)) for p, factor in primes.items())
        if not size or abs(value) * 10 ** (digits - 2) > size:
            return (value > 0) - (value < 0)
    raise TooLarge(f"a sign is not settled by {MAX_SHANNON_DIGITS:,} digits")


def shannon_counterexample(body: Any) -> str:
    """A distribution, in proportion to the counts, meets the constraints and not the claim."""
    keys = "claim", "given", "variables", "outcomes", "counts"
    claim, given, names, rows, counts = fields(body, *keys)
    require(len(_variables(names)) == len(names), "a variable is listed twice")
    for row in items(rows, '"outcomes"'):
        whole = [type(value) for value in items(row, "an outcome")] == [int] * len(names)
        require(whole, "an outcome needs one integer for each variable")
    positive = all(type(count) is int and count > 0 for count in items(counts, '"counts"'))
    require(positive and 0 < len(rows) == len(counts), "each outcome needs one positive count")
    goal, equation, text = _relation(claim)
    constraints = [_relation(each) for each in items(given, '"given"')]
    entropies = len(goal) + sum(len(form) for form, _, _ in constraints)
    small = max(sum(counts), entropies * len(rows) * len(names)) <= MAX_SHANNON_COUNT
    require(small, f"the counterexample is past the limit of {MAX_SHANNON_COUNT:,}", TooLarge)

    def holds(form: Form, equation: bool) -> bool:
        sign = _sign_at(form, names, rows, counts)
        return sign == 0 if equation else sign >= 0

    for form, is_equation, constraint in constraints:
        require(holds(form, is_equation), f"the distribution violates the constraint {constraint}")
    require(not holds(goal, equation), "the distribution satisfies the claim")
    return f"{text} fails, in bits, for some finite random variables{_under(constraints)}"


# Weighted machines. Scaling α, η or all the matrices of one symbol changes no span and no rank, so
# denominators are cleared on reading and nothing is ever divided. A Vector maps (row, column) to a
# non-zero number; a configuration's key goes on with its stack. A Move is a cost in symbols and a
# linear map.

Vector = dict[tuple[Any, ...], Any]
Map = Callable[[Vector], Vector]
Move = tuple[int, Map]
_SLOT = 128  # bits for each exponent; no arithmetic here squares a polynomial without reducing it
_MANY = 8  # packing pays from so many rows and columns on
_WIDEST = 48  # and up to so many bytes for each entry


class Polynomial(dict[int, int]):
    """Integer coefficients by monomial. A monomial is its exponents, packed into one integer."""

    def __add__(self, other: Any) -> "Polynomial":
        total = Polynomial(self)
        for monomial, c in _terms(other).items():
            total[monomial] = total.get(monomial, 0) + c
        return total

    def __mul__(self, other: Any) -> "Polynomial":
        terms, total = _terms(other), Polynomial()
        require(len(self) * len(terms) <= MAX_TERM_PAIRS, "a polynomial is too long", TooLarge)
        for (left, c), (right, d) in product(self.items(), terms.items()):
            total[left + right] = total.get(left + right, 0) + c * d
        return total

    __radd__, __rmul__ = __add__, __mul__


def _terms(x: Any) -> dict[int, int]:
    return {0: x} if isinstance(x, int) else x


def _size(x: Any) -> int:
    return 1 + x.bit_length() // 512 if isinstance(x, int) else 8 + sum(map(_size, x.values()))


def _integer(text: Any) -> int:
    require(re.fullmatch("-?[0-9]+", text), "a number must be a string of digits")
    if len(text) > MAX_DIGITS:
        raise TooLarge(f"a number has over {MAX_DIGITS:,} digits")
    return int(text if len(text) < 600 else Decimal(text))  # `int` refuses a long string


def _natural(value: Any) -> int:
    require(type(value) is int and value >= 0, "expected an integer that is at least 0")
    return int(value)


def _prime(text: Any, bits: int) -> int:
    """Miller–Rabin with these bases, which is a proof below 2^81 (Sorenson and Webster 2017)."""
    n, bases = _integer(text), (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)
    require(1 < n <= 1 << bits, f"a prime here must lie between 2 and 2^{bits}")
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    for base in () if n in bases else bases:
        powers = [pow(base, (n - 1) >> k, n) for k in range(1, twos + 1)]
        require(n % 2 and (powers[-1] == 1 or n - 1 in powers), f"{n} is not prime")
    return n


class Ring:
    """An integral domain: Z, Z[t…], GF(p) or GF(p)[x]/(modulus). It counts the work done in it."""

    def __init__(self, prime: int = 0, variables: Sequence[str] = ()) -> None:
        self.prime, self.variables = prime, variables
        self.modulus, self.steps = Polynomial(), 0

    def spend(self, steps: int) -> None:
        self.steps += steps + 4
        if self.steps > MAX_STEPS:
            raise TooLarge(f"checking takes over {MAX_STEPS:,} steps")

    def read(self, text: Any) -> Any:
        """Terms such as `-3*t^2*u`, joined by ` + `."""
        if not self.variables:
            return self.reduce(_integer(text))
        total = Polynomial()
        for term in text.split(" + "):
            factors, monomial = term.split("*"), 0
            c = 1 if factors[0].partition("^")[0] in self.variables else _integer(factors.pop(0))
            for name, caret, power in (factor.partition("^") for factor in factors):
                require(not caret or re.fullmatch("[0-9]{1,5}", power), "a bad exponent")
                monomial += int(power or 1) << _SLOT * self.variables.index(name)
            total[monomial] = total.get(monomial, 0) + c
        return self.reduce(total)

    def reduce(self, x: Any) -> Any:
        """The normal form, which is false just for zero."""
        if isinstance(x, int):
            return x % self.prime if self.prime else x
        if self.modulus:
            x, degree = Polynomial(x), max(self.modulus)
            for shift in reversed(range(max(x, default=0) - degree + 1)):
                lead = x.get(shift + degree, 0) % self.prime
                self.spend(len(self.modulus))
                for monomial, c in self.modulus.items():
                    x[shift + monomial] = x.get(shift + monomial, 0) - lead * c
        return Polynomial({m: r for m, c in x.items() if (r := self.reduce(c))})

    def multiply(self, x: Any, y: Any) -> Any:
        self.spend(_size(x) * _size(y))
        return self.reduce(x * y)

    def power(self, x: Any, exponent: int) -> Any:
        result: Any = 1
        for bit in f"{exponent:b}":
            result = self.multiply(self.multiply(result, result), x if bit == "1" else 1)
        return result

    def combine(self, terms: Iterable[tuple[Any, Vector]]) -> Vector:
        """The sum of factor × vector. All linear algebra here is made of this."""
        total: Vector = {}
        for factor, vector in terms:
            self.spend(len(vector) * _size(factor) * _size(next(iter(vector.values()), 0)))
            for key, x in vector.items():
                total[key] = total.get(key, 0) + factor * x
        return self.reduced(total)

    def reduced(self, vector: Vector) -> Vector:
        if self.prime and not self.variables:
            return {key: r for key, x in vector.items() if (r := x % self.prime)}
        return {key: r for key, x in vector.items() if x and (r := self.reduce(x))}

    def combiner(self, rows: dict[Any, Vector]) -> Map:
        """Factors, by the keys of these rows ↦ their combination. Other keys count for nothing.

        Where many rows share columns, each row's part of those is packed into one long integer.
        A sum of multiples of such integers holds each column's sum, if the slots are wide enough.
        """

        def plainly(factors: Vector) -> Vector:
            return self.combine((y, rows[k]) for k, y in factors.items() if k in rows)

        if self.variables or len(rows) < _MANY:
            return plainly
        counts = Counter(chain.from_iterable(rows.values()))
        shared = {key: 0 for key, count in counts.items() if count >= max(_MANY, len(rows) / 4)}
        if len(shared) < _MANY:
            return plainly
        own = {k: {key: row[key] for key in row.keys() - shared.keys()} for k, row in rows.items()}
        bits = max(_bits(row.values()) for row in rows.values()) + len(rows).bit_length()

        @cache
        def packed(width: int) -> dict[Any, int]:
            self.spend(len(rows) * len(shared) * width // 8)
            return {k: _pack([row.get(j, 0) for j in shared], width) for k, row in rows.items()}

        def at_once(factors: Vector) -> Vector:
            width = (bits + _bits(factors.values())) // 32 * 4 + 4  # with a bit for the sign
            if width > _WIDEST or len(used := factors.keys() & rows.keys()) < _MANY:
                return plainly(factors)
            self.spend(len(shared) * (1 + len(used) * width // 128))
            total = sum(map(mul, map(factors.get, used), map(packed(width).get, used)))
            sums = self.reduced(dict(zip(shared, _unpack(total, len(shared), width), strict=True)))
            return sums | self.combine((factors[k], own[k]) for k in used if own[k])

        return at_once

    def right(self, matrix: Vector) -> Map:
        """X ↦ X · matrix."""
        times = self.combiner(_rows(matrix))

        def multiplied(x: Vector) -> Vector:
            self.spend(len(x))
            return {(i, j): y for i, row in _rows(x).items() for j, y in times(row).items()}

        return multiplied

    def left(self, matrix: Vector) -> Map:
        """X ↦ matrix · X."""
        flipped = self.right(_flip(matrix))
        return lambda x: _flip(flipped(_flip(x)))

    def pairing(self, others: list[Vector]) -> Map:
        """X ↦ the row of its inner products with the others."""
        columns: dict[tuple[Any, ...], Vector] = defaultdict(dict)
        for position, other in enumerate(others):
            for key, y in other.items():
                columns[key][0, position] = y
        return self.combiner(columns)

    def grows(self, basis: dict[tuple[Any, ...], Vector], x: Vector) -> bool:
        """Add x to an echelon basis if it is independent of it. This is for finite fields."""
        while x and (key := max(x)) in basis:
            x = self.combine([(basis[key][key], x), (-1 * x[key], basis[key])])
        if x:
            basis[key] = x
        return bool(x)

    def basis(self, is_dense: bool) -> Callable[[Vector], bool]:
        """`grows`, with a basis of its own. Dense rows over GF(p) are packed, with no entry < 0."""
        if self.variables or not is_dense:
            return partial(self.grows, {})
        p, columns, tails = self.prime, dict[Any, None](), dict[int, int]()
        width = p.bit_length() // 4 + 6  # a slot has room for a sign and 2^32 products

        def grows(vector: Vector) -> bool:
            columns.update(dict.fromkeys(vector))
            x = _pack([vector.get(key, 0) % p for key in columns], width)
            while x:
                slot = (x.bit_length() - 1) // (8 * width)
                self.spend(slot // 4)
                lead = x >> 8 * width * slot
                x, lead = x ^ (lead << 8 * width * slot), lead % p
                if lead and slot not in tails:  # keep the row, scaled so that it leads with -1
                    factor = pow(-lead, -1, p)
                    tails[slot] = _pack([y * factor % p for y in _unpack(x, slot, width)], width)
                    self.spend(20 * len(columns))
                    return True
                x += lead * tails.get(slot, 0)
            return False

        return grows


def _bits(numbers: Iterable[int]) -> int:
    return max(map(int.bit_length, numbers), default=0)


def _halves(count: int, width: int) -> int:
    """Half the range of a slot, in each slot. With that added, no slot borrows from the next."""
    return int.from_bytes((b"\x80" + bytes(width - 1)) * count, "big")


def _pack(numbers: list[int], width: int) -> int:
    """The sum of numbers[i] · 256^(width · i). Each, with its sign, must fit in `width` bytes."""
    half = 1 << 8 * width - 1
    data = b"".join([(x + half).to_bytes(width, "little") for x in numbers])
    return int.from_bytes(data, "little") - _halves(len(numbers), width)


def _unpack(total: int, count: int, width: int) -> list[int]:
    data = (total + _halves(count, width)).to_bytes(count * width, "little")
    half, read = 1 << 8 * width - 1, int.from_bytes
    return [read(data[at : at + width], "little") - half for at in range(0, len(data), width)]


class Booleans(Ring):
    """Truth values under "or" and "and": every number but 0 is 1. It is no integral domain."""

    def reduce(self, x: Any) -> Any:
        return int(bool(x))


def _rows(matrix: Vector) -> dict[int, Any]:
    rows: dict[int, Any] = defaultdict(dict)
    for (i, j), x in matrix.items():
        rows[i][j] = x
    return rows


def _flip(matrix: Vector) -> Vector:
    return {(j, i): x for (i, j), x in matrix.items()}


def _field(header: dict[str, Any]) -> tuple[Ring, str]:
    """The ring that a machine's weights are fractions of, and the name of their field."""
    if header == {"weights": "rational"}:
        return Ring(), "the rationals"
    if (name := header["weights"]) == "symbolic":
        _, names = fields(header, "weights", "parameters")
        valid = all(re.fullmatch(r"[^\W\d]\w*", x) for x in items(names, '"parameters"'))
        require(valid and 0 < len(set(names)) == len(names) <= 1_000, "bad parameters")
        return Ring(0, names), f"the rational functions of {', '.join(names)}"
    match: Any = re.fullmatch(r"gf\(([0-9]+)(?:\^([0-9]{1,3}))?\)", name)
    require(match, "the weights must be rational, symbolic, gf(P) or gf(P^K)")
    p = _prime(match[1], MAX_FIELD_BITS)
    proviso = f" (if {p} is prime, as a probable-prime test says)" if p > 1 << 81 else ""
    if match[2] is None:
        fields(header, "weights")
        return Ring(p), name + proviso
    _, text = fields(header, "weights", "modulus")
    return _extension(p, int(match[2]), text), f"{name} modulo {text}{proviso}"


def _extension(p: int, k: int, text: Any) -> Ring:
    """Rabin's test: x^(p^k) is x, and x^(p^j) − x is a unit for the other divisors j of k."""
    require(p**k <= 1 << MAX_FIELD_BITS, f"a field has over 2^{MAX_FIELD_BITS} elements", TooLarge)
    ring, x, gaps = Ring(p, ["x"]), Polynomial({1: 1}), 1
    ring.modulus = modulus = ring.read(text)
    require(1 < k == max(modulus) and modulus[k] == 1, f"the modulus is not monic of degree {k}")
    for j in (j for j in range(1, k) if k % j == 0):
        gaps = ring.multiply(gaps, ring.power(x, p**j) + -1 * x)
    irreducible = ring.power(x, p**k) == x and ring.power(gaps, p**k - 1) == {0: 1}
    require(irreducible, "the modulus has a factor")
    return ring


def fingerprint(document: Any) -> str:
    """The SHA-256 of a machine as a certificate holds it, with keys sorted and no spaces."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _read_as(symbol: str, own: dict[str, str], document: Any) -> str | None:
    """The symbol of its own that a machine reads in place of one that it lacks, if any."""
    reading, cut = document.get("reading", {}), symbol[0] in "<>"
    composed = symbol[:cut] + unicodedata.normalize("NFC", symbol[cut:])
    if reading.get("normalised") and composed in own:
        return composed
    is_bracket = cut and not (reading.get("plain") or re.fullmatch(r".(/?\w+>)?", symbol))
    return (symbol[0] if is_bracket else ".") + "%?" if reading.get("unknown") else None


class Word(NamedTuple):
    matrix: Vector
    length: int
    depth: int
    start: tuple[str, ...]


class Machine:
    """The machine of one file, or the direct sum that computes the difference of two."""

    KINDS = "calls", "returns", "internals"
    PARTS = "format", "version", *KINDS, "states", "initial", "final", "transitions", "reading"

    def __init__(self, *documents: Any, boolean: bool = False) -> None:
        headers = [{k: x for k, x in each.items() if k not in self.PARTS} for each in documents]
        require(headers[0] == headers[-1], "the machines have different fields")
        require(not boolean or headers[0] == {"weights": "boolean"}, "the weights must be Boolean")
        self.ring, self.field = (Booleans(), "") if boolean else _field(headers[0])
        self.size, self.names, self.kinds = 0, list[str](), dict[str, str]()
        entries: dict[Any, list[Any]] = defaultdict(list)
        for sign, document in zip((1, -1), documents, strict=False):
            self._read(document, sign, entries, documents)
        readings = [each.get("reading", {}) for each in documents]
        for key in ("slots", "policy", "chars"):
            require(len({x[key] for x in readings if key in x}) < 2, f"their {key} differ")
        layouts = [x.get("layout") for x in readings if x.keys() & {"layout", "formats", "unknown"}]
        require(layouts[:1] == layouts[-1:], "their layouts differ")
        plain = {bool(x.get("plain")) for x in readings if x.get("unknown")}
        require(len(plain) < 2, "only one machine reads plain text")
        weights = (entry[-1] for each in entries.values() for entry in each)
        require(not boolean or all(text == "1" for text in weights), 'every weight must be "1"')
        entries["initial",].append(("scale", (0, 0), 1, "1"))  # shows the factor that α takes
        self.matrices = {group: self._clear(each) for group, each in entries.items()}
        """By symbol, and for ("initial",) and ("final",): the matrix of each stack symbol."""

    def _read(self, document: Any, sign: int, entries: dict[Any, list[Any]], both: Any) -> None:
        header = document["format"], _natural(document["version"])
        require(header[0] == "onps-machine" and header[1] in (1, 2, 3), "not a machine")
        kinds = {}
        for kind in self.KINDS:
            for symbol in items(document[kind], kind):
                require(isinstance(symbol, str) and symbol, "a symbol must be a non-empty string")
                require(self.kinds.setdefault(symbol, kind) == kind, "a symbol has two kinds")
                require(symbol not in kinds, "a symbol is listed twice")
                kinds[symbol] = kind
        # A machine that reads unknown symbols has their moves on the other machine's symbols too.
        copies: dict[str, list[str]] = {symbol: [symbol] for symbol in kinds}
        is_open = [bool(each.get("reading", {}).get("unknown")) for each in (document, *both)]
        require(
            is_open[0] or not any(is_open) or kinds.keys().isdisjoint(_UNKNOWN),
            "only one machine reads unknown symbols",
        )
        for kind, symbol in ((k, s) for each in both for k in self.KINDS for s in each[k]):
            if symbol not in kinds and (read := _read_as(symbol, kinds, document)) is not None:
                require(kinds[read] == kind, "a symbol has two kinds")
                copies[read].append(symbol)
        states = items(document["states"], '"states"')
        index = {state: self.size + i for i, state in enumerate(states) if isinstance(state, str)}
        require(len(index) == len(states), "the states must be distinct strings")
        self.size += len(index)
        for part, factor in (("initial", 1), ("final", sign)):
            entries[part,] += [(None, (0, index[q]), factor, w) for q, w in document[part].items()]
        for move in (moves := items(document["transitions"], '"transitions"')):
            verb = {"calls": ["push"], "returns": ["pop"]}.get(kinds[move["on"]], [])
            source, symbol, target, text, *top = fields(move, "from", "on", "to", "weight", *verb)
            require(all(isinstance(each, str) for each in top), "a stack symbol must be a string")
            cell = index[source], index[target]
            for each in copies[symbol]:
                entries[each].append((top[0] if top else None, cell, 1, text))
        noun = "VPA" if document["calls"] or document["returns"] else "WFA"
        counts = f"{len(index)}-state, {len(moves)}-transition"
        self.names.append(f"the {counts} {noun} {fingerprint(document)}")

    def _clear(self, entries: list[Any]) -> dict[Any, Vector]:
        """The matrices, times a common multiple of their denominators."""
        ring, texts = self.ring, dict.fromkeys(entry[-1] for entry in entries)
        fractions = [*map(_fraction, texts)]
        bottoms = {text: ring.read(text) for text in dict.fromkeys(b for _, b in fractions)}
        require(all(bottoms.values()), "a weight divides by zero")
        factors: dict[str, Any] = {}
        common: Any = 1
        for text, bottom in bottoms.items():
            if ring.variables or ring.prime:
                factors = {key: ring.multiply(x, bottom) for key, x in factors.items()}
                factors[text], common = common, ring.multiply(common, bottom)
            else:
                common = ring.multiply(common, bottom // math.gcd(common, bottom))
        weights = {
            text: ring.multiply(
                factors[below] if factors else common // bottoms[below], ring.read(top)
            )
            for text, (top, below) in zip(texts, fractions, strict=True)
        }
        ring.spend(sum(_size(weights[entry[-1]]) for entry in entries))
        matrices: dict[Any, Vector] = defaultdict(dict)
        for stack, cell, sign, text in entries:
            matrices[stack][cell] = matrices[stack].get(cell, 0) + sign * weights[text]
        return {stack: ring.reduced(matrix) for stack, matrix in matrices.items()}

    def image(self, record: Any) -> tuple["Machine", Map]:
        """The machine over a finite field, and the homomorphism to it, which raises no rank."""
        if self.ring.prime:
            require(record is None, "a finite field takes no image")
            return self, dict
        prime, point = fields(record, "prime", "point")
        image, p, values = copy.copy(self), _prime(prime, 81), [*map(_integer, point)]
        require(len(values) == len(self.ring.variables), "each parameter needs one value")

        def at_point(m: int) -> int:
            return math.prod(pow(t, (m >> _SLOT * i) % 2**_SLOT, p) for i, t in enumerate(values))

        def value(x: Any) -> int:
            return x if isinstance(x, int) else sum(c * at_point(m) for m, c in x.items())

        def down(vector: Vector) -> Vector:
            self.ring.spend(sum(map(_size, vector.values())) * (1 + len(values)))
            return {key: r for key, x in vector.items() if (r := value(x) % p)}

        image.ring = Ring(p)
        image.matrices = {k: {s: down(x) for s, x in m.items()} for k, m in self.matrices.items()}
        return image, down

    def plain(self, group: Any) -> Vector:
        """α, η or the matrix of an internal symbol."""
        return self.matrices.get(group, {}).get(None, {})

    def letters(self, kind: str) -> list[tuple[str, Any, Vector]]:
        """The symbol, the stack symbol and the matrix of each move of one kind."""
        groups = (group for group in self.matrices.items() if self.kinds.get(group[0]) == kind)
        return [(symbol, top, x) for symbol, matrices in groups for top, x in matrices.items()]

    def identity(self) -> Vector:
        self.ring.spend(self.size)
        return {(i, i): 1 for i in range(self.size)}

    def output(self) -> Vector:
        """αᵀ ηᵀ, whose inner product with X is α X η."""
        return self.ring.right(self.plain(("final",)))(_flip(self.plain(("initial",))))

    def nests(self, dual: bool = False) -> dict[tuple[str, str], Map]:
        """Each Φ_cr that is not plainly zero: X ↦ Σ_γ C_cγ X R_rγ, or else its adjoint."""
        ring, turn = self.ring, _flip if dual else dict
        popping, pairs = defaultdict(list), defaultdict(list)
        for r, top, matrix in self.letters("returns"):
            popping[top].append((r, ring.right(turn(matrix))))
        for c, top, matrix in self.letters("calls"):
            ring.spend(100 * len(popping[top]))
            push = ring.left(turn(matrix))
            for r, pop in popping[top]:
                pairs[c, r].append((push, pop))

        def nest(maps: list[tuple[Map, Map]]) -> Map:
            return lambda x: ring.combine((1, push(pop(x))) for push, pop in maps)

        return {name: nest(maps) for name, maps in pairs.items()}

    def step(self, symbol: str, dual: bool, depth: float = math.inf) -> Map:
        """Read a symbol on configurations (0, state, *stack): forwards, or if `dual` backwards."""
        pops = self.kinds[symbol] == ("calls" if dual else "returns")
        moves: dict[Any, Vector] = defaultdict(dict)
        for top, matrix in self.matrices.get(symbol, {}).items():
            popped, pushed = ((top,), ()) if pops else ((), () if top is None else (top,))
            for (i, j), x in (_flip(matrix) if dual else matrix).items():
                moves[i, popped][j, pushed] = x
        times = self.ring.combiner(moves)

        def stepped(vector: Vector) -> Vector:
            self.ring.spend(sum(map(len, vector)))
            parts: dict[tuple[Any, ...], Vector] = defaultdict(dict)  # by the stack that stays
            for key, y in vector.items():
                below, top = (key[2:-1], key[2:][-1:]) if pops else (key[2:], ())
                parts[below][key[1], top] = y
            return {
                (0, j, *below, *new): x
                for below, part in parts.items()
                for (j, new), x in times(part).items()
                if len(below) + len(new) <= depth
            }

        return stepped

    def words(self, program: Any) -> list[Word]:
        """Evaluate the rules [], [a], [i, j] and [c, i, r] of a straight-line program."""
        words: list[Word] = []
        nests = self.nests()
        for rule in items(program, "a program"):
            parts: list[Any] = [words[x] if type(x) is int else x for x in items(rule, "a rule")]
            shape = [self.kinds[x] if isinstance(x, str) else type(x) for x in parts]
            if shape == [Word, Word]:
                matrix = self.ring.right(parts[1].matrix)(parts[0].matrix)
            elif shape == ["calls", Word, "returns"]:
                matrix = nests[parts[0], parts[2]](parts[1].matrix)
            else:
                require(shape in ([], ["internals"]), "a malformed rule")
                matrix = self.plain(parts[0]) if parts else self.identity()
            words.append(_join(matrix, parts, nested=len(parts) == 3))
            self.ring.spend(20 * len(matrix) + words[-1].length.bit_length())
        return words


def _fraction(text: Any) -> tuple[str, str]:
    """The numerator and denominator of `3/4`, of `(polynomial)/(polynomial)`, or of no fraction."""
    match = re.fullmatch("(-?[0-9]+)/([0-9]+)", text) or re.fullmatch(r"\(([^)]+)\)/\((.+)\)", text)
    return (match[1], match[2]) if match else (text, "1")


def _join(matrix: Vector, parts: list[Any], nested: bool = False) -> Word:
    words = [x if isinstance(x, Word) else Word({}, 1, 0, (x,)) for x in parts]
    start = tuple(islice((symbol for word in words for symbol in word.start), _SHOWN))
    depth = max((word.depth for word in words), default=0) + nested
    return Word(matrix, sum(word.length for word in words), depth, start)


class Span:
    """Rows in layers, each with a length. They need not be reduced: if not, checks only fail."""

    def __init__(self, ring: Ring, record: Any, limit: float = math.inf) -> None:
        self.ring, self.limit = ring, limit
        self.rows: list[tuple[int, Vector]] = []
        self.layers: list[tuple[int, Any, Map]] = []
        self.layer_of: dict[tuple[Any, ...], int] = {}
        for layer in items(record, "a span"):
            length, rows = fields(layer, "length", "rows")
            vectors = [_vector(ring, row) for row in items(rows, '"rows"')]
            pivots = {next(iter(vector)): vector for vector in vectors}
            self.layer_of |= dict.fromkeys(pivots, len(self.layers))
            scale = next(iter(vectors[0].values()))
            self.layers.append((_natural(length), scale, ring.combiner(pivots)))
            self.rows += [(length, vector) for vector in vectors]

    def holds(self, x: Vector, length: int, what: str) -> None:
        """A non-zero multiple of x is a combination of the rows up to this length."""
        done = -1
        while later := [k for key in x if (k := self.layer_of.get(key, -1)) > done]:
            level, scale, combination = self.layers[done := min(later)]
            if level <= length or self.limit == math.inf:
                x = self.ring.combine([(scale, x), (-1, combination(x))])
        require(not x, f"a span does not hold {what}")

    def closed(self, seeds: Iterable[Vector], moves: list[Move]) -> list[Vector]:
        """The rows, which span all that the moves make of the seeds within the limit."""
        for seed in seeds:
            self.holds(seed, 0, "what it must start from")
        for (length, row), (cost, move) in product(self.rows, moves):
            self.ring.spend(1)
            if length + cost <= self.limit:
                self.holds(move(row), length + cost, "the image of one of its rows")
        return [row for _, row in self.rows]


def _vector(ring: Ring, record: Any) -> Vector:
    vector = {}
    for i, j, *stack, text in items(record, "a row"):
        require(type(i) is type(j) is int and all(type(x) is str for x in stack), "a bad cell")
        vector[(i, j, *stack)] = ring.read(text)
    require(vector and all(vector.values()), "a row lists its non-zero entries, and has some")
    return vector


def _summaries(
    machine: Machine, record: Any, limit: float, need_whole: bool = False
) -> tuple[list[Vector], list[tuple[int, Vector]]]:
    """Rows that span E M(w), and operators whose products span M(w), for all well-matched w.

    E is the identity if the span is whole. If not, it has α as row -1 and a unit row for each state
    that a call enters, which is all that Φ reads. The operators are the M(a) and Φ of each row.
    Or they are given generators: the span is closed under them and is no larger than the algebra
    that they generate, so it is that algebra, and it need only hold each M(a) and Φ of each row.
    """
    whole, layers, generators = fields(record, "whole", "span", "generators")
    require(whole is True or (whole is False and not need_whole), "the span must be whole")
    ring, span, start = machine.ring, Span(machine.ring, layers, limit), machine.identity()
    if not whole:
        scale = machine.matrices["initial",]["scale"][0, 0]
        start = {(j, j): scale for _, _, matrix in machine.letters("calls") for _, j in matrix}
        start |= {(-1, j): x for (_, j), x in machine.plain(("initial",)).items()}
    operators = [(1, matrix) for _, _, matrix in machine.letters("internals")]
    for nest in machine.nests().values():
        operators += [(length + 2, x) for length, row in span.rows if (x := nest(row))]
    if generators is not None:
        require(whole and limit == math.inf, "generators need a whole span with no length")
        for _, operator in operators:
            span.holds(operator, 0, "a symbol's matrix, or a nest of one of its rows")
        operators = [(0, x) for x in _generators(machine, generators, len(span.rows))]
    return span.closed([start], [(cost, ring.right(x)) for cost, x in operators]), operators


def _generators(machine: Machine, record: Any, dimension: int) -> list[Vector]:
    """Matrices whose products span at least this many dimensions, as their residues do."""
    image, matrices = fields(record, "image", "matrices")
    generators = [_vector(machine.ring, each) for each in items(matrices, '"matrices"')]
    inside = all(0 <= i < machine.size for x in generators for cell in x for i in cell)
    require(inside, "a generator is not a matrix over the states")
    finite, down = machine.image(image)
    moves = [finite.ring.right(down(x)) for x in generators]
    grows = finite.ring.basis(any(8 * len(x) >= machine.size**2 for x in generators))
    pending: list[tuple[Map, Vector]] = [(dict, finite.identity())]
    found = 0
    for move, x in pending:
        if found < dimension and grows(y := move(x)):
            found += 1
            pending += [(each, y) for each in moves]
    require(found >= dimension, "the generators do not generate the span")
    return generators


def _sides(ring: Ring, operators: list[tuple[int, Vector]]) -> list[Move]:
    return [(cost, side(x)) for cost, x in operators for side in (ring.right, ring.left)]


def _greatest_depth(machine: Machine, summaries: Any, spans: Any) -> int:
    """Span h of the chain holds M(w) for each w deeper than h, and the last one weighs nothing."""
    rows, operators = _summaries(machine, summaries, math.inf, need_whole=True)
    nests, moves = machine.nests().values(), _sides(machine.ring, operators)
    for layers in items(spans, '"depths"'):
        rows = Span(machine.ring, layers).closed([f(x) for f in nests for x in rows], moves)
    weigh = machine.ring.pairing([machine.output()])
    require(spans and not any(map(weigh, rows)), "words deeper than the chain may have weight")
    return len(spans) - 1


def _at_most(machine: Machine, matrix: str, limit: float, record: Any) -> float:
    """Each entry is an inner product, of a vector in one span and a vector in another."""
    keys = "summaries", "depths", "forward", "backward", "pairing"
    summaries, depths, forward, backward, pairing = fields(record, *keys)
    ring, left, right, moves = machine.ring, None, None, {}
    size: float = machine.size ** (2 if matrix == "context" else 1)
    starts = machine.plain(("initial",)), machine.plain(("final",))
    if matrix == "flat":
        depth = math.inf if depths is None else _greatest_depth(machine, summaries, depths)
        size = size if set(machine.kinds.values()) <= {"internals"} else math.inf
        for dual in (False, True):
            moves[dual] = [(1, machine.step(symbol, dual, depth)) for symbol in machine.kinds]
    elif matrix == "nested" and (forward, backward) != (None, None):
        operators = [(1, x) for _, _, x in machine.letters("internals")]
        if machine.nests():
            _, operators = _summaries(machine, summaries, limit)
        moves[False] = [(cost, ring.right(x)) for cost, x in operators]
        moves[True] = [(cost, ring.right(_flip(x))) for cost, x in operators]
    elif matrix == "context" and summaries is not None:
        left, operators = _summaries(machine, summaries, limit, need_whole=True)
        moves[True] = _sides(ring, [(cost, _flip(x)) for cost, x in operators])
        moves[True] += [(2, nest) for nest in machine.nests(dual=True).values()]
        starts = {}, machine.output()
    if forward is not None:
        left = Span(ring, forward, limit).closed(starts[:1], moves[False])
    if backward is not None:
        right = Span(ring, backward, limit).closed(starts[1:], moves[True])
    bounds = [size, *(len(rows) for rows in (left, right) if rows is not None)]
    if pairing is not None and left is not None and right is not None:
        bounds.append(len(Span(ring, pairing).closed(map(ring.pairing(right), left), [])))
    return min(bounds)


def _at_least(machine: Machine, matrix: str, limit: float, record: Any) -> int:
    """The rank of a block in a finite field. Each row or column is a step from an earlier one."""
    image, program, rows, columns = fields(record, "image", "program", "rows", "columns")
    finite, _ = machine.image(image)
    ring, words, nests = finite.ring, finite.words(program), finite.nests(dual=True)

    @cache
    def move(dual: bool, how: str, *what: Any) -> Move:
        allowed = {"flat": ["symbol"], "nested": ["right"], "context": ["right", "left", "nest"]}
        require(how in allowed[matrix] and (dual or how != "nest"), "a step of another matrix")
        if how == "symbol":
            return 1, finite.step(what[0], dual)
        if how == "nest":
            return 2, nests[what]
        word, side = words[what[0]], ring.right if how == "right" else ring.left
        return word.length, side(_flip(word.matrix) if dual else word.matrix)

    def side(start: Vector, steps: Any, dual: bool) -> list[Vector]:
        reached = [(0, start)]
        for parent, *step in items(steps, "a side of a block"):
            (length, x), (cost, apply) = reached[parent], move(dual, *step)
            require(length + cost <= limit, "a word is longer than the length")
            reached.append((length + cost, apply(x)))
            ring.spend(20 * len(reached[-1][1]))
        return [x for _, x in reached]

    first, last = finite.plain(("initial",)), finite.plain(("final",))
    if matrix == "context":
        first, last = finite.identity(), finite.output()
    right, left = side(last, columns, True), side(first, rows, False)
    grows = ring.basis(8 * sum(map(len, left)) >= len(left) * len(right))
    return sum(map(grows, map(ring.pairing(right), left)))


def _has_rank(machine: Machine, matrix: str, value: str) -> str:
    statement = f"the {matrix} of {machine.names[0]} has {value} over {machine.field}"
    if machine.ring.variables and not machine.ring.prime:
        statement += "; this is the generic rank, and where it drops is not certified"
    return statement


def rank(body: Any) -> str:
    """A block has at least this rank, and closed spans allow no more."""
    keys = "machine", "matrix", "length", "rank", "lower", "upper"
    document, matrix, length, claim, lower, upper = fields(body, *keys)
    require(matrix in ("flat", "nested", "context"), '"matrix" must be flat, nested or context')
    machine, limit = Machine(document), math.inf if length is None else _natural(length)
    at_least = _at_least(machine, matrix, limit, lower)
    require(at_least >= _natural(claim), "the block's rank is lower")
    require(_at_most(machine, matrix, limit, upper) <= claim, "the spans allow a higher rank")
    scope = "matrix" if length is None else f"block up to length {length}"
    return _has_rank(machine, f"{matrix} Hankel {scope}", f"rank exactly {claim}")


def _weighty_word(machine: Machine, record: Any) -> Word:
    """A product of a program's words whose weight is not zero, as its residue is not."""
    image, program, factors = fields(record, "image", "program", "word")
    finite, _ = machine.image(image)
    word = _run(finite, program, factors)
    weigh = finite.ring.pairing([finite.plain(("final",))])
    require(weigh(word.matrix), "the word's residue is zero")
    return word


def _run(machine: Machine, program: Any, factors: Any) -> Word:
    """A product w of a program's words, with α M(w) in place of its matrix."""
    words, vector = machine.words(program), machine.plain(("initial",))
    times = cache(lambda position: machine.ring.right(words[position].matrix))
    for position in items(factors, '"word"'):
        vector = times(position)(vector)
    return _join(vector, [words[position] for position in factors])


def _spelled(word: Word) -> str:
    if word.length <= _SHOWN:
        return f"the word {json.dumps(word.start)}"
    bits = word.length.bit_length()
    return f"a word of {word.length if bits <= 128 else f'at least 2^{bits - 1}'} symbols"


def infinite_rank(body: Any) -> str:
    """A word of depth n² has weight. So words of every depth do, each with its own diagonal block.

    The span I_h of M(w) over words of depth at least h shrinks with h and determines I_{h+1}. It
    lies in n² dimensions, so I_h is the same for all h ≥ n².
    """
    document, witness = fields(body, "machine", "witness")
    machine = Machine(document)
    require(_weighty_word(machine, witness).depth >= machine.size**2, "the word is too shallow")
    return _has_rank(machine, "flat Hankel matrix", "infinite rank")


def equal(body: Any) -> str:
    """The output of the difference is zero on a span that holds every well-matched word."""
    (first, second), summaries = fields(body, "machines", "summaries")
    machine = Machine(first, second)
    rows, _ = _summaries(machine, summaries, math.inf)
    output = {(-1, j): x for (_, j), x in machine.plain(("final",)).items()}
    weigh = machine.ring.pairing([machine.output() if summaries["whole"] else output])
    require(not any(map(weigh, rows)), "the machines differ on the span")
    return f"{' and '.join(machine.names)} give every word the same weight over {machine.field}"


def different(body: Any) -> str:
    """The difference gives a word a weight."""
    (first, second), witness = fields(body, "machines", "witness")
    machine = Machine(first, second)
    text = _spelled(_weighty_word(machine, witness))
    return f"{' and '.join(machine.names)} give different weights over {machine.field} to {text}"


# Languages. In the direct sum of two Boolean machines, the second's states follow the first's.


def not_included(body: Any) -> str:
    """A word leads to a final state of the first machine, and to none of the second."""
    (first, second), witness = fields(body, "machines", "witness")
    image, program, factors = fields(witness, "image", "program", "word")
    require(image is None, "Boolean weights take no image")
    machine = Machine(first, second, boolean=True)
    word = _run(machine, program, factors)
    sides = {j >= len(first["states"]) for _, j in word.matrix.keys() & machine.plain(("final",))}
    require(sides == {False}, "the word is not in the first language alone")
    return f"{machine.names[0]} accepts {_spelled(word)}, and {machine.names[1]} does not"


def _closed_antichains(first: Any, second: Any, record: Any) -> list[str]:
    """An item (p, S) stands for the words that lead the first machine to p and give the second at
    least the summaries S. By induction on words, items stand for every run of the first machine
    from the start, or from a context's `left` state while the second starts from its `right` ones.
    """
    machine, size = Machine(first, second, boolean=True), len(first["states"])
    spend, (listed, contexts) = machine.ring.spend, fields(record, "sets", "contexts")
    sets = [frozenset((_natural(e) + size, _natural(q) + size) for e, q in x) for x in listed]
    moves: dict[Any, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for kind in Machine.KINDS:  # by source and the stack symbol popped, and then by symbol
        for symbol, top, matrix in machine.letters(kind):
            for p, q in matrix:
                moves[p, top if kind == "returns" else None][symbol].append((q, top))

    @cache
    def after(held: Any, symbol: str) -> Any:
        """Each summary's entry, with a target and the stack symbol pushed."""
        found = [(e, *move) for e, q in held for move in moves[q, None].get(symbol, ())]
        spend(len(held) + len(found))
        return found, frozenset((e, q) for e, q, _ in found), {q for _, q, _ in found}

    @cache
    def joined(outer: Any, call: str, inner: Any, close: str) -> Any:
        ends, found = grouped(inner), set[tuple[int, int]]()
        spend(len(calls := after(outer, call)[0]))
        for e, entry, top in calls:
            for q in ends.get(entry, ()):
                spend(len(backs := moves[q, top].get(close, ())))
                for target, _ in backs:
                    found.add((e, target))
        return frozenset(found)

    def group(pairs: Iterable[Any]) -> dict[Any, list[Any]]:
        groups = defaultdict(list)
        for key, value in pairs:
            groups[key].append(value)
        return groups

    @cache
    def holds(context: int, state: int, held: Any) -> None:
        spend(len(known := tables[context].get(state, ())))
        require(any(each <= held for each in known), "the antichains are not closed")

    @cache
    def exits(context: int, top: str) -> set[tuple[str, int, Any]]:
        spend(len(tables[context]))
        pops = ((r, t, q) for q in tables[context] for r, x in moves[q, top].items() for t, _ in x)
        return {(close, target, inner) for close, target, q in pops for inner in tables[context][q]}

    grouped, tables = cache(group), []
    entered: dict[Any, list[tuple[int, set[int]]]] = defaultdict(list)
    for number, context in enumerate(items(contexts, '"contexts"')):
        left, right, own = fields(context, "left", "right", "items")
        tables.append(group((_natural(p), sets[_natural(k)]) for p, k in own))
        require(all(p < size for p in tables[-1]), "an item's state is not the first machine's")
        if number:
            entered[left].append((number, states := {_natural(q) + size for q in right}))
            holds(number, left, frozenset((q, q) for q in states))
    initial, final = ({j for _, j in machine.plain((part,))} for part in ("initial", "final"))
    for p in (p for p in initial if p < size):
        holds(0, p, frozenset((size, q) for q in initial if q >= size))
    for held in (held for p in final for held in tables[0].get(p, ())):
        require(any(q in final for _, q in held), "only the first machine accepts an item")
    for number, table in enumerate(tables):
        steps = (
            (p, symbol, *x) for p in table for symbol, xs in moves[p, None].items() for x in xs
        )
        for held, symbol, q, top in ((held, *step) for p, *step in steps for held in table[p]):
            _, stepped, targets = after(held, symbol)
            if top is None:
                holds(number, q, stepped)
                continue
            inside = next((k for k, states in entered[q] if targets <= states), None)
            require(inside, "a call enters no context")
            spend(len(entered[q]) + 4 * len(exits(inside, top)))
            for close, target, inner in exits(inside, top):
                holds(number, target, joined(held, symbol, inner, close))
    return machine.names


def included(body: Any) -> str:
    """Closed antichains show one inclusion, and a second set of them the converse."""
    (first, second), proofs = fields(body, "machines", "antichains")
    require(len(items(proofs, '"antichains"')) in (1, 2), "each direction needs one proof")
    names = _closed_antichains(first, second, proofs[0])
    if len(proofs) == 2:
        _closed_antichains(second, first, proofs[1])
        return f"{' and '.join(names)} accept the same words"
    if not second["states"]:
        return f"{names[0]} accepts no word"
    return f"every word that {names[0]} accepts is accepted by {names[1]}"


def bundle(body: Any) -> str:
    """Every certificate of a flat list is valid. The statement has a line for each."""
    (members,) = fields(body, "certificates")
    require(items(members, '"certificates"'), "a bundle cannot be empty")
    statements = []
    for number, member in enumerate(members, 1):
        try:
            nested = isinstance(member, dict) and member.get("kind") == "bundle"
            require(not nested, "a bundle cannot hold a bundle")
            statements.append(check(member))
        except Rejected as error:
            raise type(error)(f"certificate {number} of the bundle: {error}") from None
    return "\n".join(statements)


RULES: dict[str, Callable[[Any], str]] = {
    "bundle": bundle,
    "different": different,
    "equal": equal,
    "included": included,
    "not-included": not_included,
    "infinite-rank": infinite_rank,
    "rank": rank,
    "shannon-proof": shannon_proof,
    "shannon-counterexample": shannon_counterexample,
}


def check(certificate: Any, states: Sequence[str] = ()) -> str:
    """The statement that a certificate establishes. Raises `Rejected` if there is none.

    Each of `states` must be a line of it. It is in ASCII, so that no two names look alike.
    """
    hint = "pass what `answer.certificate()` gives, or the JSON of a file, parsed"
    require(isinstance(certificate, dict), f"not a certificate: {hint}", Unreadable)
    known = certificate.get("format") == FORMAT
    require(known, f'not a certificate: "format" must be "{FORMAT}"', Unreadable)
    body = dict(certificate)
    _, version, kind = (body.pop(key, None) for key in ("format", "version", "kind"))
    require(type(version) is int and 0 < version < 4, '"version" must be 1, 2 or 3', Unreadable)
    known = isinstance(kind, str) and kind in RULES
    require(known, f'"kind" must be one of {", ".join(RULES)}', Unreadable)
    try:
        statement = _in_ascii(RULES[kind](body))
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise Rejected(f"malformed: {type(error).__name__}: {error!s:.200}") from None
    for wanted in map(_in_ascii, [states] if isinstance(states, str) else states):
        require(wanted.strip() in statement.splitlines(), f"it does not state that {wanted}")
    return statement


def _in_ascii(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    require(len(record) == len(pairs), "an object has the same key twice", Unreadable)
    return record


def parse(data: str | bytes) -> Any:
    """The JSON value in a certificate file's contents."""
    require(len(data) <= MAX_BYTES, f"larger than the limit of {MAX_BYTES:,} bytes", TooLarge)
    try:
        return json.loads(data, object_pairs_hook=_unique_keys)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not JSON: {error}") from None


def main(arguments: list[str]) -> int:
    """Check the one file named, and return the exit status."""
    try:
        require(arguments, "usage: python checker.py CERTIFICATE [STATEMENT...]", Unreadable)
        with Path(arguments[0]).open("rb") as stream:
            megabytes = iter(partial(stream.read, 1 << 20), b"")
            print(check(parse(b"".join(islice(megabytes, (MAX_BYTES >> 20) + 1))), arguments[1:]))
    except (Rejected, OSError) as error:
        print(f"rejected: {error}", file=sys.stderr)
        return error.status if isinstance(error, Rejected) else Unreadable.status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
