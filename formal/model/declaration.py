"""Declaring an ONPS, and the one transition function that its run and its compiler share."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Declaration
from onps.automata.errors import InputError
from onps.automata.weights import RATIONAL, Field, RationalFunctions, Weight
from onps.automata.weights.expression import Arithmetic, evaluate
from onps.formal.events import Event
from onps.formal.model.probing import Probe
from onps.formal.model.views import Attributes, Caller, FrameType, OpenFrame, View, opened
from onps.formal.registers import (
    NO_SLOT,
    POLICIES,
    CanonicalSymbol,
    Code,
    Discipline,
    Registers,
    Values,
    discipline,
    name_moves,
)
from onps.formal.registers.step import check_slots

if TYPE_CHECKING:
    from onps.formal.model.compiler import Compilation
    from onps.formal.model.lazy import LazyONPS
    from onps.formal.model.online import Run


_LISTS = "controls", "coordinates", "frames", "symbols", "types", "attributes", "parameters"


class _Unchanged(Enum):
    UNCHANGED = auto()


class Step(NamedTuple):
    """What a rule answers: an exact weight, and the control and coordinate where they change."""

    weight: object = 1
    control: Hashable = _Unchanged.UNCHANGED
    coordinate: Hashable = _Unchanged.UNCHANGED


class RuleMove(NamedTuple):
    """One step that the rule allows, with what it pushes if it is a call."""

    symbol: CanonicalSymbol
    weight: Weight
    target: View
    pushed: Caller | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ONPS(Declaration):
    """A bounded ontology-conditioned nested predictive state (Bhandari 2026, definition 3.1).

    The state is a control from `controls`, a predictive coordinate from `coordinates`, a stack
    of `frames`, and `slots` name registers. A history weighs the product of the weights that
    `rule` gives its steps, times `final` at its end, and zero if a frame is left open.

    >>> from onps.formal.events import name
    >>> def rule(view, symbol):
    ...     return Step("3/4" if symbol.code == "eq" else "1/4")
    >>> echo = ONPS(slots=1, types=["person"], pins=False, rule=rule)
    >>> echo.weight(name(who, "person") for who in ("Maya", "Maya", "Ravi"))
    Fraction(3, 64)
    >>> echo.compile().machine.weight(["new0:person", "eq0:person", "new0:person"])
    Fraction(3, 64)
    """

    rule: Callable[[View, CanonicalSymbol], Step | None]
    """A pure function of the state before an event and its symbol. None forbids the event."""
    final: Callable[[View], object] = lambda _: 1
    """The weight of stopping, asked only when no frame is open."""
    output: Callable[[View], Mapping[Any, object]] | None = None
    """Non-negative odds of some outcomes. By default the outcome is the next canonical symbol."""
    controls: Sequence[Hashable] = (None,)
    """Q. The first is the initial one, as with `coordinates`."""
    coordinates: Sequence[Hashable] = (None,)
    frames: Sequence[FrameType | str] = ()
    """A string is a label whose item, if the ontology has one so named, is that item."""
    ontology: Mapping[str, str | None] = field(default_factory=dict)
    """The parent of each item, or None for a root."""
    symbols: Sequence[str] = ()
    slots: int = 0
    types: Sequence[str] = ()
    attributes: Sequence[tuple[str, ...]] = ((),)
    """Each combination of attributes that a name may carry."""
    pins: bool = True
    """Whether name events may ask for a pin."""
    policy: str | Discipline = "lru"
    reads_frame: bool = True
    """Whether views hold the top frame. Without it the compiled machine has fewer states."""
    parameters: Sequence[str] = ()
    """Names that a weight may use, as in `Step("p")` or `Step("1 - p")`."""
    values: Mapping[str, object] | None = None
    """A number for each parameter, as `at` gives them. With none, weights are symbolic."""

    def __post_init__(self) -> None:
        for part, call in (("rule", "rule(view, symbol)"), ("final", "final(view)")):
            if not callable(getattr(self, part)):
                raise InputError(f"{part}: pass a function, {call}, not {getattr(self, part)!r}")
        check_slots(self.slots)
        discipline(self.policy)
        for part in _LISTS:
            if isinstance(getattr(self, part), str):
                raise InputError(f"{part}: give a list, not one string")
            values = tuple(getattr(self, part))
            if len(set(values)) < len(values):
                raise InputError(f"{part}: a value is listed twice")
            if not values and part in ("controls", "coordinates", "attributes"):
                raise InputError(f"{part}: there must be at least one")
            object.__setattr__(self, part, values)
        if not all(isinstance(combination, tuple) for combination in self.attributes):
            raise InputError('attributes: each combination is a tuple, such as ("subject",)')
        object.__setattr__(self, "attributes", tuple(map(Attributes, self.attributes)))
        for part in ("symbols", "types", "parameters"):
            if others := [each for each in getattr(self, part) if not isinstance(each, str)]:
                raise InputError(f"{part}: each is a string, not {others[0]!r}")
        if len(self._opened) < len(self.frames):
            raise InputError("frames: two have the same label")
        if self.values is not None:
            if unknown := [name for name in self.values if name not in self.parameters]:
                raise InputError(f"values: {unknown[0]!r} is not among the parameters")
            if missing := [name for name in self.parameters if name not in self.values]:
                raise InputError(f"values: the parameter {missing[0]!r} has none")
            exact = {name: RATIONAL(self.values[name]) for name in self.parameters}
            object.__setattr__(self, "values", exact)

    def at(self, values: Mapping[str, object] | None = None, /, **named: object) -> "ONPS":
        """The same declaration with these values for its parameters, and any others kept.

        >>> from onps.formal.events import symbol
        >>> coin = ONPS(symbols=["a"], parameters=["p"], rule=lambda *_: Step("1 - p"))
        >>> coin.weight([symbol("a")]), coin.at(p="1/4").weight([symbol("a")])
        (-p + 1, Fraction(3, 4))
        """
        return replace(self, values={**(self.values or {}), **(values or {}), **named})

    @cached_property
    def semiring(self) -> Field:
        """The rationals, or the rational functions of parameters that have no values."""
        is_symbolic = self.parameters and self.values is None
        return RationalFunctions(self.parameters) if is_symbolic else RATIONAL

    def exact(self, weight: object) -> Weight:
        """What a rule, `final` or `output` gave as a weight, in the `semiring`."""
        return self._formula(weight) if isinstance(weight, str) else self.semiring(weight)

    @cached_property
    def _formula(self) -> Callable[[str], Weight]:
        point = Arithmetic(RATIONAL, self.values or {})
        return lru_cache(1 << 12)(
            (lambda text: evaluate(text, point)) if self.values else self.semiring
        )

    @cached_property
    def _probe(self) -> Probe:
        is_plain = type(self.ops) is Values  # the proof of claim 6.3 passes terms
        return Probe(self.rule, self.attributes if is_plain else ())

    @cached_property
    def _opened(self) -> dict[str, OpenFrame]:
        types = (
            FrameType(f, f if f in self.ontology else None) if isinstance(f, str) else f
            for f in self.frames
        )
        return {frame.label: opened(frame, self.ontology) for frame in types}

    @cached_property
    def ops(self) -> Values:
        """The operations on the slots. The proof of claim 6.3 replaces them by those on terms."""
        return Values(self.slots)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the frames."""
        return tuple(self._opened)

    @property
    def initial(self) -> View:
        """The state before the first event."""
        root = OpenFrame() if self.reads_frame else None
        return View(self.controls[0], self.coordinates[0], Registers.empty(self.ops), root)

    def start(self) -> "Run":
        """A run that reads raw events one at a time."""
        from onps.formal.model.lazy import CachedRun
        from onps.formal.model.online import Run

        # A discipline of your own is given the real names, since it may not be equivariant.
        return CachedRun(self.lazy) if discipline(self.policy) in POLICIES.values() else Run(self)

    @cached_property
    def lazy(self) -> "LazyONPS":
        """The compiled machine as an `Automaton`, with its states built on demand."""
        from onps.formal.model.lazy import LazyONPS

        return LazyONPS(self)

    def symmetric(self) -> "ONPS":
        """The same declaration, with `rule` and `final` shown the slots numbered in eviction order.

        That changes nothing for those that read no slot's number. States that differ only in
        their numbering are then one, when declarations are compared.
        """
        from onps.formal.model.symmetry import symmetric

        return symmetric(self)

    def fewest_slots(self, budget: int = DEFAULT_BUDGET) -> int:
        """The least number of slots with which the same rule gives every history its weight."""
        from onps.formal.model.questions import fewest_slots

        return fewest_slots(self, budget)

    def answer(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        from onps.formal.model.questions import answer

        return answer(function, arguments)

    def combination(self, attributes: tuple[str, ...]) -> tuple[str, ...]:
        """A declared combination of attributes, as a rule sees it."""
        is_plain = isinstance(attributes, tuple)  # the proof of claim 6.3 passes a term
        return self.attributes[self.attributes.index(attributes)] if is_plain else attributes

    def weight(self, history: Iterable[Event]) -> Weight:
        """The exact weight of a raw history."""
        from onps.formal.model.online import history_weight

        return history_weight(self, history)

    def compile(self, budget: int = DEFAULT_BUDGET) -> "Compilation":
        """The weighted VPA over canonical symbols, with its reachable states only."""
        from onps.formal.model.compiler import compile_onps

        return compile_onps(self, budget)

    def onward_moves(self, view: View) -> Iterator[RuleMove]:
        """The calls and the internal steps that the rule allows, names up to renaming."""
        plain = [
            *(CanonicalSymbol(Code.CALL, label=label) for label in self._opened),
            *(CanonicalSymbol(Code.SYMBOL, label=label) for label in self.symbols),
        ]
        yield from filter(None, (self.move(view, symbol) for symbol in plain))
        pins = (False, True) if self.pins else (False,)
        names = name_moves(
            view.registers, self.policy, self.types, self.attributes, pins, ops=self.ops
        )
        yield from filter(None, (self.move(view, symbol, after) for _, symbol, after in names))

    def return_move(self, view: View, caller: Caller) -> RuleMove | None:
        """The return that pops `caller`, if the rule allows it."""
        return self.move(
            view._replace(caller=caller), CanonicalSymbol(Code.RETURN, label=caller.label)
        )

    def move(
        self, view: View, symbol: CanonicalSymbol, registers: Registers | None = None
    ) -> RuleMove | None:
        """The step on a symbol. A name comes with the `registers` that it leaves."""
        self._probe(view, symbol)
        step = self.rule(view, symbol)
        if step is not None and not isinstance(step, Step):
            raise InputError(f"on {symbol}, the rule gave {step!r}; it must give a Step or None")
        if step is None or not (weight := self.exact(step.weight)):
            return None
        registers = view.registers if registers is None else registers
        frame, pushed = view.frame, None
        ops, rules = self.ops, discipline(self.policy)
        if symbol.code is Code.CALL:
            registers, saved = rules.enter(ops, registers)
            kept = (saved.pinned, saved.anonymous(ops)) if rules.saves_names else (saved, None)
            pushed = Caller(symbol.label, view.control, view.coordinate, frame, *kept)
            frame = self._opened[symbol.label] if self.reads_frame else None
        elif view.caller is not None:
            registers, frame = rules.leave(ops, registers, view.caller.saved), view.caller.frame
        elif frame is not None:
            pinned = ops.if_(symbol.pin, symbol.slot, NO_SLOT)
            frame = frame._replace(pointers=frame.pointers.union([pinned]).difference([NO_SLOT]))
        control = self._chosen(step.control, view.control, "controls")
        coordinate = self._chosen(step.coordinate, view.coordinate, "coordinates")
        return RuleMove(
            symbol, weight, View(control, coordinate, registers.anonymous(ops), frame), pushed
        )

    def _chosen(self, value: Hashable, before: Hashable, part: str) -> Hashable:
        if value is _Unchanged.UNCHANGED:
            return before
        # A tuple may hold `Attributes`, so it is found by its hash, and the declared one is kept.
        is_tuple = isinstance(value, tuple)
        if value not in (self._tuples[part] if is_tuple else getattr(self, part)):
            raise InputError(f"the rule moved to {value!r}, which is not among the {part}")
        return self._tuples[part][value] if is_tuple else value

    @cached_property
    def _tuples(self) -> dict[str, dict[Hashable, Hashable]]:
        return {part: {v: v for v in getattr(self, part)} for part in ("controls", "coordinates")}

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves the caches behind."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def __repr__(self) -> str:
        return (
            f"<ONPS: |Q| = {len(self.controls)}, |Z| = {len(self.coordinates)}, "
            f"B = {self.slots}, frames {', '.join(self.labels) or 'none'}>"
        )
