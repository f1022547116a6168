"""The lemmas of claim 6.3: one step of an ONPS's raw run is one move of its compiled machine.

The shipped `Run.step` and `NameFree.make` both run here on solver terms, from any state, and each
is held to the step that defines an ONPS. The rule is uninterpreted. It gives unknown answers, and
its weight only numbers the question, so a lemma must show that the right question was put.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import z3

from onps.formal.events import Event, EventKind
from onps.formal.model import ONPS, ForbiddenEventError, Run, Step, View
from onps.formal.model.compiler import NameFree
from onps.formal.model.views import Caller, OpenFrame
from onps.formal.registers import NO_SLOT, CanonicalSymbol, Code, Discipline, Registers
from onps.formal.registers.interface import Table, Value
from onps.formal.registers.step import Saved
from onps.proofs.claim import require
from onps.proofs.names.setting import Setting
from onps.proofs.names.terms import Symbolic
from onps.proofs.solver import Sequent

EVENTS = (
    "a held name",
    "a new name",
    "a name that this slot lacks",
    "a call",
    "a return",
    "a symbol",
)
"""The compiler lists moves for each occupied slot. The third case is that those of any other slot
never have the event's symbol, so the first two need list only the slot that holds the name."""

VARIANTS = (
    "the rule keeps the control",
    "the rule keeps the coordinate",
    "the rule forbids the event",
    "the rule gives the weight zero",
    "no frame is read",
    "there are no pins",
)
"""Where the run and the compiler branch on a plain value. None of that depends on the policy."""

_LABELS = "f", "g"


class _Declared(tuple[Value, ...]):
    """Unknown members of one of an ONPS's lists. That a value is declared is a hypothesis."""

    def __contains__(self, _: object) -> bool:
        return True


class _Spelling(Symbolic):
    """The error for a forbidden event quotes the name, which a term would refuse."""

    def __repr__(self) -> str:  # type: ignore[override]
        return "a name"


class _Pointers:
    """A set of slots, by its test of membership."""

    def __init__(self, has: Callable[[Value], Value]) -> None:
        self.has = has

    def union(self, slots: Sequence[Value]) -> "_Pointers":
        (slot,) = slots
        return _Pointers(lambda i: self.has(i) | (i == slot))

    def difference(self, slots: Sequence[Value]) -> "_Pointers":
        (slot,) = slots
        return _Pointers(lambda i: self.has(i) & (i != slot))


class _Listing:
    """Stands for `Numbering`, since terms have no hash."""

    def __init__(self, *things: Any) -> None:
        self.things = list(things)

    def __getitem__(self, thing: Any) -> int:
        self.things.append(thing)
        return len(self.things) - 1


class _Operations:
    """The interpreter, with the two operations that the compiler adds to those of a step."""

    def __init__(self, at: Setting, occupied: Table) -> None:
        self._at, self.occupied = at, occupied
        self._numeral = z3.Function("numeral", at.words.integer, at.words.text)
        self.listed: list[Value] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._at.ops, name)

    def where(self, table: Table) -> list[Value]:
        require(table is self.occupied, "the compiler must list the occupied slots")
        return self.listed

    def numeral(self, slot: Value) -> Value:
        return self._at.words.apply(self._numeral, slot)

    def numerals_differ(self) -> Value:
        """From each other, and from each text in the code that is not made of digits."""
        ops, words = self._at.ops, self._at.words
        number = z3.Function("number", words.text, words.integer)
        texts = [text for text in words.literals if not str(text).isdigit()]
        others = ops.all(words.apply(number, text) == NO_SLOT for text in texts)
        return others & ops.every(lambda i: words.apply(number, self.numeral(i)) == i)


class _Simulation:
    """An ONPS with unknown parts, with its run and its compiler in corresponding states."""

    def __init__(self, at: Setting, variant: str = "") -> None:
        self.at, self.variant, self.raw = at, variant, at.registers()
        self.ops = _Operations(at, self.raw.occupied)
        self.questions: list[Any] = []
        self.slot = at.words.constant("slot", at.words.integer)
        """Any slot. Tables and sets are compared at it."""
        self.view = View(
            self.text("q"), self.text("z"), self.name_free(self.raw), self.frame("top")
        )
        self.saved = at.popped()
        """What the run's innermost call pushed, with its real names if it has any."""
        self.caller = Caller(
            _LABELS[1],
            self.text("q0"),
            self.text("z0"),
            self.frame("below"),
            *self.stacked(self.saved),
        )
        self.model = self._model()
        self.run = Run(self.model)
        self.compiler: Any = object.__new__(NameFree)
        vars(self.compiler).update(
            model=self.model,
            views=_Listing(None, self.view),
            callers=_Listing(None, self.caller),
            spell=lambda symbol: symbol,
        )

    def text(self, name: str) -> Value:
        return self.at.words.constant(name, self.at.words.text)

    def frame(self, name: str) -> OpenFrame | None:
        if self.variant == "no frame is read":
            return None
        words = self.at.words
        points = z3.Function(f"{name}_points", words.integer, words.truth)
        pointers: Any = _Pointers(lambda i: words.apply(points, i))
        return OpenFrame._make(
            [*(self.text(f"{name}_{f}") for f in OpenFrame._fields[:-1]), pointers]
        )

    def name_free(self, registers: Registers) -> Registers:
        ops = self.ops
        spellings = ops.table(lambda i: ops.if_(registers.occupied[i], ops.numeral(i), ""))
        return registers._replace(spellings=spellings)

    def stacked(self, saved: Saved) -> tuple[Table, Registers | None]:
        """What a stack symbol keeps of it: the pins, and any saved registers less their names."""
        return (saved.pinned, self.name_free(saved)) if self.at.rule.saves_names else (saved, None)

    def _model(self) -> ONPS:
        def declared(name: str, count: int = 2) -> _Declared:
            return _Declared(self.text(f"{name}{i}") for i in range(count))

        model, count = object.__new__(ONPS), 1 if self.variant else 2
        vars(model).update(
            {field.name: field.default for field in fields(ONPS)},
            rule=self._rule,
            final=self._ask,
            controls=declared("control"),
            coordinates=declared("coordinate"),
            frames=_LABELS,
            ontology={},
            symbols=_LABELS,
            types=declared("type", count),
            attributes=declared("attributes", count),
            pins=self.variant != "there are no pins",
            policy=self.at.rule,
            reads_frame=self.variant != "no frame is read",
            ops=self.ops,
        )
        return model

    def _ask(self, question: Any) -> int:
        self.questions.append(question)
        return 1 + len(self.questions)

    def asked(self, weight: Any) -> Any:
        """The question to which this weight was the answer."""
        return dict(enumerate(self.questions, 2)).get(weight)

    def _rule(self, view: View, symbol: CanonicalSymbol) -> Step | None:
        weight, control, coordinate = self._ask((view, symbol)), self.text("q1"), self.text("z1")
        return {
            "the rule keeps the control": Step(weight, coordinate=coordinate),
            "the rule keeps the coordinate": Step(weight, control),
            "the rule forbids the event": None,
            "the rule gives the weight zero": Step(0, control, coordinate),
        }.get(self.variant, Step(weight, control, coordinate))

    def target(self, registers: Registers, frame: OpenFrame | None) -> View:
        """The view after a step that leaves these raw registers and this top frame."""
        control = "q" if self.variant == "the rule keeps the control" else "q1"
        coordinate = "z" if self.variant == "the rule keeps the coordinate" else "z1"
        return View(self.text(control), self.text(coordinate), self.name_free(registers), frame)

    def same(self, ours: Any, theirs: Any) -> Value:
        return self.ops.all(self._equations(ours, theirs))

    def _equations(self, ours: Any, theirs: Any) -> Iterator[Value]:
        if ours is theirs:
            return
        if ours is None or theirs is None:
            yield False
        elif isinstance(ours, _Pointers):
            yield self._in_slot([ours.has(self.slot) == theirs.has(self.slot)])
        elif isinstance(ours, Registers):
            pairs = zip(ours, theirs, strict=True)
            yield self._in_slot(self._entry(a) == self._entry(b) for a, b in pairs if a is not b)
        elif isinstance(ours, Caller):
            yield from self._equations([*ours._replace(pins=())], [*theirs._replace(pins=())])
            yield self._in_slot([self._entry(ours.pins) == self._entry(theirs.pins)])
        elif isinstance(ours, tuple | list) and isinstance(theirs, tuple | list):
            yield len(ours) == len(theirs)
            for pair in zip(ours, theirs, strict=False):
                yield from self._equations(*pair)
        else:
            yield ours == theirs

    def _entry(self, table: Table) -> Value:
        return table[self.slot] if isinstance(table, tuple) else table.at(self.slot)

    def _in_slot(self, equations: Iterable[Value]) -> Value:
        return self.ops.implies(self.ops.is_slot(self.slot), self.ops.all(equations))


def starts_and_ends(context: Any, rule: Discipline, slots: int | None) -> Sequent:
    """Both start in the first control and coordinate, and ask `final` about the same state."""
    s = _Simulation(Setting(context, rule, slots))
    empty, model = Registers.empty(s.at.ops), s.model
    start = View(model.controls[0], model.coordinates[0], s.name_free(empty), OpenFrame())
    goals = [s.same([model.initial, s.run.view, s.run._registers], [start, start, empty])]
    s.run.view = s.view
    weights = s.run.final_weight(), s.compiler.ending(1)
    goals += [s.same(s.asked(weight), s.view) for weight in weights]
    s.run.stack = [s.caller]
    return s.at.sequent([], [*goals, s.run.final_weight() == 0])


def simulation(
    context: Any, rule: Discipline, slots: int | None, event: str, variant: str = ""
) -> Sequent:
    """The run takes the defining step, and so does the one move that has the event's symbol."""
    s = _Simulation(Setting(context, rule, slots), variant)
    if "name" in event:
        given, goals = _name(s, event)
    else:
        given, goals = [], [goal for label in _LABELS for goal in _other(s, event, label)]
    return s.at.sequent([s.at.is_sound(s.raw), *given, s.ops.numerals_differ()], goals)


def _name(s: _Simulation, case: str) -> tuple[list[Value], list[Value]]:
    at, ops, model = s.at, s.at.ops, s.model
    name = at.mention() if model.pins else at.mention()._replace(pin=False)
    given = []
    for value, declared in ((name.type, model.types), (name.attributes, model.attributes)):
        given.append(ops.not_(ops.all(value != each for each in declared)))
        given += [declared[0] != other for other in declared[1:]]
    after, symbol = at.rule.mention(ops, s.raw, name)
    at.shown = {"the name is eq": symbol.code == Code.EQ, "its slot": symbol.slot, "pin": name.pin}
    if case == "a new name":
        given.append(ops.every(lambda i: ops.not_(s.raw.holds(i, name))))
    else:
        s.ops.listed = [slot := at.words.constant("listed", at.words.integer)]
        holds = s.raw.holds(slot, name)
        given += [ops.is_slot(slot), s.raw.occupied[slot], holds == (case == "a held name")]
    if case == "a name that this slot lacks":
        vars(model)["types"] = ()  # so the compiler lists no fresh name
        moves = s.compiler.make(1, None)
        return given, [ops.not_(_same_symbol(s, move[1], symbol)) for move in moves]
    frame: Any = s.view.frame
    if frame is not None:
        had = frame.pointers.has
        frame = frame._replace(
            pointers=_Pointers(lambda i: had(i) | (name.pin & (i == symbol.slot)))
        )
    spelling: Any = _Spelling(at.words, name.spelling.term)
    event = Event(EventKind.NAME, spelling, name.type, name.pin, name.attributes)
    return given, _step(s, event, symbol, after, frame)


def _other(s: _Simulation, case: str, label: str) -> list[Value]:
    rule, ops, kind = s.at.rule, s.at.ops, EventKind(case.removeprefix("a "))
    event, symbol = Event(kind, label), CanonicalSymbol(Code(kind), label=label)
    if kind == EventKind.CALL:
        after, saved = rule.enter(ops, s.raw)
        pushed = Caller(label, s.view.control, s.view.coordinate, s.view.frame, *s.stacked(saved))
        return _step(s, event, symbol, after, s.view.frame and OpenFrame(label), pushed=pushed)
    if kind == EventKind.RETURN:
        s.caller = s.compiler.callers.things[1] = s.caller._replace(label=label)
        after = rule.leave(ops, s.raw, s.saved)
        return _step(s, event, symbol, after, s.caller.frame, popped=s.caller)
    return _step(s, event, symbol, s.raw, s.view.frame)


def _step(
    s: _Simulation,
    event: Event,
    symbol: CanonicalSymbol,
    after: Registers,
    frame: OpenFrame | None,
    pushed: Caller | None = None,
    popped: Caller | None = None,
) -> list[Value]:
    """That both take the step which has this symbol, and leaves these registers and this frame."""
    ops, run, compiler = s.at.ops, s.run, s.compiler
    question, target = (s.view._replace(caller=popped), symbol), s.target(after, frame)
    run.view, run._registers, run.stack = s.view, s.raw, [s.caller]
    run._saved = [s.saved] if s.at.rule.saves_names else []
    moves = list(compiler.make(1, 1 if popped else None))
    is_forbidden = s.variant in ("the rule forbids the event", "the rule gives the weight zero")
    try:
        read = run.step(event)
    except ForbiddenEventError:
        return [is_forbidden, not moves, s.same(s.questions[-1], question)]
    stack = [] if popped else [s.caller, pushed] if pushed else [s.caller]
    raw = read.symbol, s.asked(read.weight), run.view, run._registers, run.stack
    goals = [not is_forbidden, s.same(raw, (symbol, question, target, after, stack))]
    if s.at.rule.saves_names:
        saved = [s.saved, s.at.rule.enter(ops, s.raw)[1]]
        goals.append(s.same(run._saved, saved[: len(stack)]))
    matches = [_same_symbol(s, move[1], symbol) for move in moves]
    for match, (source, _, state, weight, top) in zip(matches, moves, strict=True):
        if match is not False:
            caller = None if top is None else compiler.callers.things[top]
            made = source, s.asked(weight), compiler.views.things[state], caller
            goals.append(ops.implies(match, s.same(made, (1, question, target, pushed or popped))))
    return [*goals, sum(matches) == 1]


def _same_symbol(s: _Simulation, ours: CanonicalSymbol, theirs: CanonicalSymbol) -> Value:
    """A name's symbol has no label, by claim 6.2a, and here every other symbol has one."""
    if ours.label or theirs.label:
        return ours.label == theirs.label and ours == theirs
    return s.same(ours, theirs)
