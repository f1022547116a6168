"""The certificate checker. It imports the standard library alone, and runs as a lone file:

    python checker.py CERTIFICATE

It prints the statement that it verified and exits with 0. An invalid certificate gives 1, a file
that is no certificate 2, and one past a limit 3. The statement is written from the data that were
checked, never copied from the file. There is one function for each rule, listed in `RULES`.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Context
from fractions import Fraction
from pathlib import Path
from typing import Any

FORMAT, VERSION = "onps-certificate", 1
MAX_BYTES = 1 << 30
MAX_SHANNON_DIGITS = 1_000
"""The most digits in a number of a Shannon certificate, and in a logarithm that decides a sign."""
MAX_SHANNON_COUNT = 1_000_000
"""The most that a counterexample's counts may add up to, and entropies × outcomes × variables."""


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
    exact = isinstance(record, dict) and set(record) == set(keys)
    require(exact, f"expected an object with exactly the keys {', '.join(keys)}")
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
    "shannon-proof": shannon_proof,
    "shannon-counterexample": shannon_counterexample,
}


def check(certificate: Any) -> str:
    """The statement that a certificate establishes. Raises `Rejected` if there is none."""
    known = isinstance(certificate, dict) and certificate.get("format") == FORMAT
    require(known, f'not a certificate: "format" must be "{FORMAT}"', Unreadable)
    body = dict(certificate)
    _, version, kind = (body.pop(key, None) for key in ("format", "version", "kind"))
    require(type(version) is int and version == VERSION, f'"version" must be {VERSION}', Unreadable)
    known = isinstance(kind, str) and kind in RULES
    require(known, f'"kind" must be one of {", ".join(RULES)}', Unreadable)
    return RULES[kind](body)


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
        require(len(arguments) == 1, "usage: python checker.py CERTIFICATE", Unreadable)
        with Path(arguments[0]).open("rb") as stream:
            print(check(parse(stream.read(MAX_BYTES + 1))))
    except (Rejected, OSError) as error:
        print(f"rejected: {error}", file=sys.stderr)
        return error.status if isinstance(error, Rejected) else Unreadable.status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
