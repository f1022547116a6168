"""Reading the weights of one semiring in another."""

from collections.abc import Callable, Mapping

from onps.automata.errors import InputError
from onps.automata.weights.base import Semiring, Weight
from onps.automata.weights.expression import Arithmetic, evaluate
from onps.automata.weights.finite import ExtensionField, PrimeField
from onps.automata.weights.real import RATIONAL
from onps.automata.weights.symbolic import RationalFunctions


def conversion(
    source: Semiring, target: Semiring, values: Mapping[str, object] | None = None
) -> Callable[[Weight], Weight]:
    """The map that takes each weight of `source` to the same number in `target`.

    A float keeps its exact binary value. Into or out of the Booleans, only zero and non-zero
    are told apart. `values` are put for the parameters of symbolic weights.
    """
    if isinstance(source, RationalFunctions) and (values or not target.is_boolean):
        return _substitution(source, target, values or {})
    if values:
        raise InputError(f"{source.name} weights have no parameters to give values to")
    if source.is_boolean or target.is_boolean:
        return lambda weight: target.zero if source.is_zero(weight) else target.one
    if source.is_real:
        return lambda weight: target.from_number(source.number(weight))
    if (
        isinstance(source, PrimeField)
        and isinstance(target, ExtensionField)
        and source.characteristic == target.characteristic
    ):
        return lambda weight: target(int(weight))
    raise InputError(f"{source.name} weights cannot be read as {target.name} weights")


def _substitution(
    source: RationalFunctions, target: Semiring, values: Mapping[str, object]
) -> Callable[[Weight], Weight]:
    exact = target if target.is_field else RATIONAL
    kept = exact.parameters if isinstance(exact, RationalFunctions) else ()
    if unknown := [name for name in values if name not in source.parameters]:
        raise InputError(f"the machine has no parameter {unknown[0]!r}")
    if missing := [name for name in source.parameters if name not in (*values, *kept)]:
        raise InputError(f"{target.name} weights need a value for the parameter {missing[0]!r}")
    point = Arithmetic(exact, {name: exact(values.get(name, name)) for name in source.parameters})
    read = target if target.is_field else target.from_number
    return lambda weight: read(evaluate(source.format(weight), point))


def require_sums(ring: Semiring, task: str) -> None:
    """Refuse weights that are not numbers which add. A Boolean one counts as 0 or 1."""
    ring.require(f"{task} needs weights that are numbers", "is_real")
    if ring.is_idempotent:
        ring.require(f"{task} adds runs, and {ring.name} weights keep the best", "is_boolean")
