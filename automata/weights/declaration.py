"""From the name of a semiring, as files and options give it, to the semiring."""

import re
from collections.abc import Sequence

from onps.automata.errors import InputError
from onps.automata.weights.base import Semiring
from onps.automata.weights.expectation import EXPECTATION
from onps.automata.weights.finite import ExtensionField, PrimeField
from onps.automata.weights.real import BOOLEAN, FLOAT, LOG, RATIONAL, TROPICAL, VITERBI
from onps.automata.weights.symbolic import RationalFunctions

_PLAIN: dict[str, Semiring] = {
    ring.name: ring for ring in (RATIONAL, FLOAT, BOOLEAN, TROPICAL, LOG, VITERBI, EXPECTATION)
}
_FINITE = re.compile(r"gf\(([0-9]{1,200})(?:(?:\^|\*\*)([0-9]{1,9}))?\)")


def semiring(
    weights: str | Semiring, modulus: str | None = None, parameters: Sequence[str] | None = None
) -> Semiring:
    """The semiring with this name; `semiring(**s.header)` equals `s`.

    >>> semiring("gf(2^3)").header
    {'weights': 'gf(2^3)', 'modulus': 'x^3 + x + 1'}
    """
    if isinstance(weights, Semiring):
        return weights
    if not isinstance(weights, str):
        raise InputError(f"weights are a name or an instance of Semiring, not {weights!r}")
    name = weights.lower().replace(" ", "")
    finite = _FINITE.fullmatch(name)
    degree = int(finite[2] or 1) if finite else 1
    if not finite and name != "symbolic" and name not in _PLAIN:
        raise InputError(
            f"unknown weights {weights!r}; choose {', '.join(_PLAIN)}, gf(P), gf(P^K) or symbolic"
        )
    if modulus is not None and degree == 1:
        raise InputError(f"a modulus goes with gf(P^K) weights, not with {name}")
    if parameters is not None and name != "symbolic":
        raise InputError(f"parameters go with symbolic weights, not with {name}")
    if finite:
        prime = int(finite[1])
        return PrimeField(prime) if degree == 1 else ExtensionField(prime, degree, modulus)
    return RationalFunctions(parameters or ()) if name == "symbolic" else _PLAIN[name]
