"""Reading the weights of one semiring in another."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from onps.automata.errors import InputError
from onps.automata.weights.base import Semiring, Weight
from onps.automata.weights.expression import Arithmetic, evaluate
from onps.automata.weights.finite import ExtensionField, FiniteField, PrimeField
from onps.automata.weights.real import BOOLEAN, FLOAT, RATIONAL, TROPICAL
from onps.automata.weights.symbolic import RationalFunctions


def conversion(
    source: Semiring, target: Semiring, values: Mapping[str, object] | None = None
) -> Callable[[Weight], Weight]:
    """The map that takes each weight of `source` to the same number in `target`.

    A float keeps its exact binary value. Into or out of the Booleans, only zero and non-zero
    are told apart. `values` are put for the parameters of symbolic weights.
    """
    if isinstance(source, RationalFunctions) and (values or source != target != BOOLEAN):
        return _substitution(source, target, values or {})
    if values:
        raise InputError(f"{source.name} weights have no parameters to give values to")
    if source == target:
        return lambda weight: weight
    if BOOLEAN in (source, target):
        return lambda weight: target.zero if source.is_zero(weight) else target.one
    if source in (RATIONAL, FLOAT) and target != TROPICAL:
        return lambda weight: target(Fraction(weight))
    if (
        isinstance(source, PrimeField)
        and isinstance(target, ExtensionField)
        and source.characteristic == target.characteristic
    ):
        return lambda weight: target(int(weight))
    raise _refusal(source, target)


def _substitution(
    source: RationalFunctions, target: Semiring, values: Mapping[str, object]
) -> Callable[[Weight], Weight]:
    exact = RATIONAL if target == FLOAT else target
    if exact != RATIONAL and not isinstance(exact, FiniteField | RationalFunctions):
        raise _refusal(source, target)
    kept = exact.parameters if isinstance(exact, RationalFunctions) else ()
    if unknown := [name for name in values if name not in source.parameters]:
        raise InputError(f"the machine has no parameter {unknown[0]!r}")
    if missing := [name for name in source.parameters if name not in (*values, *kept)]:
        raise InputError(f"{target.name} weights need a value for the parameter {missing[0]!r}")
    point = Arithmetic(exact, {name: exact(values.get(name, name)) for name in source.parameters})
    return lambda weight: target(evaluate(source.format(weight), point))


def _refusal(source: Semiring, target: Semiring) -> InputError:
    return InputError(f"{source.name} weights cannot be read as {target.name} weights")
