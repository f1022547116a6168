"""Fitting a declaration's parameters: `onps.train` on its machine, with the parameters left in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.numbering import arc_weights
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.training.trainer import Training
from onps.automata.weights import POLYNOMIAL, RATIONAL, Weight
from onps.formal.events import Event
from onps.formal.model.declaration import ONPS
from onps.formal.registers import POLICIES, canonicalize, discipline


@dataclass(frozen=True, repr=False)
class DeclaredTraining(Training):
    """What training found for a declaration."""

    model: ONPS
    """The declaration at the fitted values."""


class _NoProductError(Exception):
    """A weight needs more than multiplication."""


class _Products(ONPS):
    """A declaration whose weights are products. They cost the same however many parameters there
    are, where a rational function has an exponent for each."""

    semiring = POLYNOMIAL  # type: ignore[assignment]

    @cached_property
    def _factors(self) -> dict[str, Weight]:
        return {name: POLYNOMIAL(name) for name in self.parameters}

    def exact(self, weight: object) -> Weight:
        try:
            if not isinstance(weight, str):
                return POLYNOMIAL(RATIONAL(weight))
            parts = (part.strip() for part in weight.split("*"))
            factors = [self._factors.get(part) or POLYNOMIAL(RATIONAL(part)) for part in parts]
        except InputError:
            raise _NoProductError from None
        return factors[0] if len(factors) == 1 else POLYNOMIAL.product(factors)


def _with_parameters(model: ONPS, budget: int) -> tuple[Machine, set[str]]:
    """The machine whose weights are functions of the parameters, and those that it knows."""
    declared = {part.name: getattr(model, part.name) for part in fields(model)}
    try:
        machine = _Products(**declared).compile(budget).machine
    except _NoProductError:
        return model.compile(budget).machine, {*model.parameters}
    terms = (term for weight in {*arc_weights(machine)} for term in weight)
    return machine, {name for names, _ in terms for name in names}


def train_declared(train: Callable[..., Training], arguments: Mapping[str, Any]) -> Training:
    """What `train` answers when its `machine` is a declaration, whose values are the start."""
    model: ONPS = arguments["machine"]
    if not model.parameters:
        raise InputError(
            "the ONPS has no parameters to fit; declare `parameters` and name them in its weights, "
            "or train every weight of its `.compile().machine`"
        )
    start = {**(model.values or {}), **(arguments.get("start") or {})}
    groups = [[*group] for group in arguments.get("distributions", ())]
    listed = {name for group in groups for name in group}
    if unknown := sorted({*start, *listed} - {*model.parameters}):
        raise InputError(f"the ONPS has no parameter {unknown[0]!r}")
    budget = arguments.get("budget", DEFAULT_BUDGET)
    machine, known = _with_parameters(replace(model, values=None), budget)
    options = {
        **arguments,
        "machine": machine,
        "start": {name: value for name, value in start.items() if name in known or name in listed},
        "distributions": groups,
    }
    if discipline(model.policy) not in POLICIES.values():  # no compiled canonicalizer runs it
        options["machine"] = machine.with_reading(policy=None)
        options["inputs"] = traces(model, arguments["inputs"])
    found = train(**options)
    values = {name: found.parameters.get(name, 0.0) for name in model.parameters}
    fitted = found.machine.replace(alphabet=machine.alphabet)
    parts = {**vars(found), "machine": fitted, "parameters": values}
    return DeclaredTraining(**parts, model=model.at(values))


def traces(model: ONPS, histories: Iterable[Any]) -> Iterator[list[str]]:
    """Canonical traces as words, under a discipline that no compiled canonicalizer runs."""
    for history in histories if isinstance(histories, Iterable) else [histories]:
        events = [*history] if isinstance(history, Iterable) else [history]
        if not all(isinstance(event, Event) for event in events):
            raise InputError(
                "under a discipline of your own, pass a list of histories or what `read` "
                f"gives, not {history!r:.40}"
            )
        yield [*map(str, canonicalize(events, model.slots, model.policy))]
