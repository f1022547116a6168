"""Claims 6.3 and 6.3a: the VPA of a bounded ONPS, and how many states it needs."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import count, permutations, product
from typing import Any

from onps.automata.algebra import hankel_block, rank
from onps.automata.words import show
from onps.formal.events import Event, call, name, return_
from onps.formal.model import ONPS, Step, View
from onps.formal.orbits import count_orbits, orbit_bound
from onps.formal.registers import (
    POLICIES,
    CanonicalSymbol,
    Code,
    Discipline,
    Registers,
    canonicalize,
)
from onps.formal.registers.interface import Operations, Table
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.witnesses import every_trace, frame_reader
from onps.proofs.names import mutants
from onps.proofs.names.setting import lemma
from onps.proofs.names.simulation import EVENTS, VARIANTS, simulation, starts_and_ends
from onps.proofs.solver import Lemma, Lemmas
from onps.proofs.ties import answers, lazy, models as ties
from onps.proofs.trusted import steps

_LENGTH = 4


def _rule(view: View, symbol: CanonicalSymbol) -> Step:
    """Weights that depend on each part of the state, so that a compiler can drop none."""
    held = sum(place * (2 + slot.pinned) * n for place, (n, slot) in enumerate(view.slots.items()))
    top = 0 if view.frame is None else len(view.frame.label) + 2 * len(view.frame.pointers)
    before = view.control if view.caller is None else view.caller.control
    return Step(2 + held + top + symbol.slot + 5 * bool(before), symbol.code is Code.EQ)


def _model(slots: int, policy: str, reads_frame: bool) -> ONPS:
    return ONPS(
        controls=[False, True],
        frames=["f"],
        slots=slots,
        types=["t"],
        policy=policy,
        reads_frame=reads_frame,
        rule=_rule,
    )


def _histories() -> Iterator[list[Event]]:
    """Every closed history of at most `_LENGTH` events over three names, up to renaming."""
    pending: list[tuple[list[Event], int, int]] = [([], 0, 0)]
    while pending:
        history, depth, known = pending.pop()
        if not depth:
            yield history
        steps = [(call("f"), depth + 1, known), (return_("f"), depth - 1, known)]
        for who, pin in product(range(min(known + 1, 3)), (False, True)):
            steps.append((name(str(who), "t", pin=pin), depth, max(known, who + 1)))
        room = _LENGTH - len(history)
        pending += [([*history, event], d, k) for event, d, k in steps if 0 <= d < room]


def _disagreement(raw: ONPS, compiled: ONPS) -> str | None:
    machine = compiled.compile().machine
    for history in _histories():
        trace = [str(symbol) for symbol in canonicalize(history, raw.slots, raw.policy)]
        if (weight := raw.weight(history)) != machine.weight(trace):
            return f"{show(trace)} weighs {weight}, and {machine.weight(trace)} when compiled"
    return None


def _agrees() -> str:
    model = _model(2, "lru", reads_frame=True)
    require((wrong := _disagreement(model, model)) is None, str(wrong))
    return f"{sum(1 for _ in _histories()):,} histories at B = 2"


class _Reverses(Discipline):
    """Each call and each return reverses the eviction order, which no shipped policy's touch."""

    def enter(self, ops: Operations, registers: Registers) -> tuple[Registers, Table]:
        return self.leave(ops, registers, registers.pinned), registers.pinned

    def leave(self, ops: Operations, registers: Registers, saved: Table) -> Registers:
        ranks = ops.table(lambda slot: ops.size - 1 - registers.ranks[slot])
        return registers._replace(pinned=saved, ranks=ranks)


@cache
def _step(policy: str, slots: int | None, event: str, variant: str = "") -> Lemma:
    title = ", ".join(filter(None, [event, variant, policy, f"B = {slots}" if slots else "all B"]))
    return lemma(title, simulation, POLICIES[policy], slots, event=event, variant=variant)


def _simulations() -> Iterator[Lemma | Lemmas]:
    """B = 2 goes first: there a fault gives a counterexample, and not a long wait for `unknown`."""
    yield lemma("both start and end alike", starts_and_ends, POLICIES["lru"], None)
    for policy in POLICIES:
        sizes = (2, None) if policy == "lru" else (None,)
        cases = [_step(policy, slots, event) for slots in sizes for event in EVENTS]
        yield Lemmas(f"one step, for any rule: {policy}, all B", cases)
    others = product((2, None), (event for event in EVENTS if "name" not in event))
    cases = [lemma(event, simulation, _Reverses(), slots, event=event) for slots, event in others]
    yield Lemmas("one step, where calls and returns change the registers: all B", cases)
    for variant in VARIANTS:
        cases = [_step("lru", None, event, variant) for event in EVENTS]
        yield Lemmas(f"one step, where {variant}: lru, all B", cases)


def _state_counts() -> str:
    most = 0
    for slots, policy, reads_frame in product(range(3), POLICIES, (False, True)):
        compiled = _model(slots, policy, reads_frame).compile()
        states, bounds = len(compiled.machine.states), compiled.bounds
        require(states <= bounds.corrected, f"B = {slots}, {policy}: {states} states")
        if policy == "first" and not reads_frame:
            require(states <= bounds.orbits <= bounds.manuscript, f"B = {slots}: {states} states")
        if states <= 50:
            found = rank(compiled.machine, "nested").value
            require(found <= states, f"B = {slots}, {policy}: nested rank {found}")
        most = max(most, states)
    total = 6 * len(POLICIES)
    return f"{total} machines of up to {most:,} states; the nested ranks of those of up to 50"


def _registers_are_free() -> str | None:
    found = rank(every_trace(2, "first").compile().machine, "nested").value
    return f"|Q| = |Z| = 1 and B = 2 give nested rank {found}" if found > 1 else None


def _not_identity(slots: int, policy: str) -> str | None:
    """Rows fill the slots and use them in some order; columns evict them in some order."""
    orders = list(permutations(range(slots)))
    filled = [f"new{slot}:t" for slot in range(slots)]
    block = hankel_block(
        every_trace(slots, policy).compile().machine,
        "nested",
        rows=[filled + [f"eq{slot}:t" for slot in order] for order in orders],
        columns=[[f"new{slot}:t" for slot in order] for order in orders],
    )
    for i, j in product(range(len(orders)), repeat=2):
        if block.entries[i][j] != (i == j):
            return f"{show(block.rows[i] + block.columns[j])} weighs {block.entries[i][j]}"
    return None


def _factorial_block() -> str:
    for slots in range(1, 6):
        require((wrong := _not_identity(slots, "lru")) is None, str(wrong))
    exact = next(b for b in count(1) if math.factorial(b) > count_orbits(b, distinct=True))
    stated = next(b for b in count(1) if math.factorial(b) > orbit_bound(b))
    require((exact, stated) == (7, 632), f"B! passes the two counts at B = {exact} and {stated}")
    return "an identity block of size B! for B ≤ 5; B! passes 3^B at 7, and 4^B Bell(B) at 632"


def _top_frame_ranks() -> str:
    for frames in range(1, 5):
        machine = frame_reader(frames).compile().machine
        found = [rank(machine, kind).value for kind in ("nested", "context")]
        require(found == [1, frames + 1], f"m = {frames}: the ranks are {found}")
    return "nested rank 1 and context rank m + 1, for m ≤ 4"


def _uncorrected_bound() -> str | None:
    compiled = frame_reader(1).compile()
    found, bound = rank(compiled.machine, "context").value, compiled.bounds.manuscript
    return f"it allows {bound} state, but the context rank is {found}" if found > bound**2 else None


def _top_frame_certificates() -> list[dict[str, Any]]:
    return [rank(frame_reader(m).compile().machine, "context").certificate() for m in (1, 2, 3)]


CLAIMS = [
    Claim(
        id="6.3",
        title="A bounded ONPS is a weighted VPA",
        statement="A bounded ONPS compiles to a weighted VPA with n ≤ |Q| |Z| N states and a "
        "finite stack alphabet, so its nested rank is at most n², where Q is as in 6.3a.",
        status=Status.PROVED,
        method="a one-step simulation of the shipped run by the shipped compiler, on solver terms "
        "with an uninterpreted rule",
        scope="all B, rules and histories; every policy",
        proof="The states are the control, the coordinate, the top frame and the registers less "
        "their names. Let the raw run be in a state, and the machine in its name-free form. For "
        "any event the compiler makes just one move with that event's symbol. It puts the same "
        "question to the rule, and so has the same weight; it pushes or pops the same; and it "
        "leads to the name-free form of the run's next state. So by induction the weights agree. "
        "No name sits in two slots and the ranks are an order (6.2a), so a slot is empty or has "
        "one of 2TA contents, and N ≤ (1 + 2TA)^B. A call pushes its label, the pins and the part "
        "of the state that its return needs, all from finite sets. Under `scoped` that part has "
        "the registers less their names, and the bound is the same. The nested rank is even at "
        "most n.",
        dependencies=["6.2", "6.2a"],
        trusted=steps(
            "induction", "the interface", "the construction", "the product rule", "factorisation"
        ),
        checks=[
            *_simulations(),
            Check("the run has the weights and the outputs of the definition", ties.runs),
            Check("so has the machine, when it is built", ties.machines),
            Check("and when it is made on demand, for many slots", ties.large_machines),
            Check("and when its moves are cached, as a run's are", lazy.steps),
            Check("and when those moves are looked up again", lazy.warm_steps),
            Check("the cached machine has no other moves", lazy.moves),
            Check("weights may be formulas in parameters", ties.declarations),
            Check("a declaration's mass and samples are its machine's", answers.masses),
            Check("and so are the weights that it is scored by", answers.scores),
            Check("the shipped bounds are the claim's formulas", ties.bounds),
            Check(f"every history of up to {_LENGTH} events", _agrees),
            Check("state counts and nested ranks", _state_counts),
        ],
        mutants=[
            _step("lru", 2, "a new name").mutant(
                "a discipline may read names", rule=mutants.EvictsSmallestName()
            ),
            _step("lru", 2, "a new name").mutant(
                "a symbol need not show its pin", rule=mutants.HidesPins()
            ),
            Mutant("|Q| |Z| states suffice", _registers_are_free),
            Mutant(
                "the compiler may forget the eviction order",
                lambda: _disagreement(_model(2, "lru", True), _model(2, "first", True)),
            ),
            Mutant(
                "the compiler may forget the top frame",
                lambda: _disagreement(_model(2, "lru", True), _model(2, "lru", False)),
            ),
        ],
    ),
    Claim(
        id="6.3a",
        title="What the control must hold",
        statement="A correction: in the bound of 6.3, Q must also hold whatever internal steps "
        "read of the top frame, as B = 0 and |Q| = |Z| = 1 can have context rank m + 1. The "
        "conclusion on the nested rank survives this. And a remark: the manuscript makes eviction "
        "a function of the control, so an LRU order is in Q by its hypothesis. That is a real "
        "cost, as LRU forces n ≥ B!.",
        status=Status.CHECKED,
        method="witnesses, compiled and ranked exactly",
        scope="B ≤ 5; m ≤ 4",
        proof="Fill B slots and use them in the order π. The next B fresh names then evict the "
        "slots in the order π and no other, so the nested matrix holds an identity block of size "
        "B!. That passes the 3^B orbits at B = 7, and the manuscript's 4^B Bell(B) only at "
        "B = 632. Next, let the symbol x_i stand only directly inside the "
        "frame c_i. The words ε, x_1, …, x_m have independent rows of contexts, so n² ≥ m + 1 by "
        "5.b, where the bound as stated gives n = 1. The nested rank there is still 1.",
        dependencies=["5.b", "A.1a"],
        checks=[
            Check("LRU needs B! states", _factorial_block),
            Check("reading the top frame needs states", _top_frame_ranks),
        ],
        mutants=[
            Mutant("the bound holds with Q as declared", _uncorrected_bound),
            Mutant(
                "eviction by slot number has that block too", partial(_not_identity, 2, "first")
            ),
        ],
        certificates=_top_frame_certificates,
    ),
]
