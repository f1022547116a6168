"""The register step, written once. This is the code that runs, and the code that is proved.

It is in the language of `interface`. Like a visibly pushdown automaton it does not see the stack:
`enter` says what a call pushes, and `leave` is given what a return pops.
"""

from typing import NamedTuple

from onps.automata.errors import InputError, LimitError
from onps.formal.registers.interface import Choice, Operations, Table, Value, Values
from onps.formal.registers.symbols import NO_SLOT, CanonicalSymbol, Code

MAX_SLOTS = 4096


class Mention(NamedTuple):
    """A name event as the step sees it. A name is the pair of its type and its spelling."""

    spelling: Value
    type: Value
    attributes: Value
    pin: Value


class Registers(NamedTuple):
    """The B slots, as a table for each field. On plain values it is immutable and hashable."""

    occupied: Table
    spellings: Table
    types: Table
    attributes: Table
    """Those of the name's latest mention."""
    pinned: Table
    ranks: Table
    """Each slot's place in the eviction order, from 0 for the first to go: a permutation.

    A discipline of your own may keep any integers here.
    """

    @classmethod
    def empty(cls, ops: Operations) -> "Registers":
        """The registers before the first event."""
        no, blank = ops.table(lambda _: False), ops.table(lambda _: "")
        return cls(no, blank, blank, ops.table(lambda _: ()), no, ops.table(lambda slot: slot))

    def holds(self, slot: Value, name: Mention) -> Value:
        """Whether the slot holds this name."""
        same = (self.spellings[slot] == name.spelling) & (self.types[slot] == name.type)
        return self.occupied[slot] & same

    def anonymous(self, ops: Values | None = None) -> "Registers":
        """The name-free part: the same plain registers, with each name spelled as its slot.

        Two states lie in one orbit exactly when these are equal, and there are finitely many.
        """
        ops = ops or Values(len(self.occupied))
        numbers = ops.table(lambda slot: ops.if_(self.occupied[slot], ops.numeral(slot), ""))
        return self._replace(spellings=numbers)


Saved = Table
"""What a call pushes: the table of pins or, where names are saved, the whole `Registers`."""


class Discipline:
    """Where names go and when they leave. As it stands, it evicts the least recently used.

    Override any method to make your own, and give it to `onps.proofs.names.prove_discipline`.

    >>> class MostRecentlyUsed(Discipline):
    ...     def eviction_key(self, ops, registers, slot):
    ...         return -registers.ranks[slot]
    """

    saves_names = False
    """Whether a call pushes the whole registers, and its return restores them, as in `scoped`."""

    def mention(
        self, ops: Operations, registers: Registers, name: Mention
    ) -> tuple[Registers, CanonicalSymbol]:
        """The registers after a name, and its canonical symbol."""
        held = self.find(ops, registers, name)
        free = self.place(ops, registers, name)
        code = ops.if_(held.found, Code.EQ, ops.if_(free.found, Code.NEW, Code.OVERFLOW))
        slot = ops.if_(held.found, held.slot, ops.if_(free.found, free.slot, NO_SLOT))
        after = Registers(
            occupied=ops.store(registers.occupied, slot, True),
            spellings=ops.store(registers.spellings, slot, name.spelling),
            types=ops.store(registers.types, slot, name.type),
            attributes=ops.store(registers.attributes, slot, name.attributes),
            pinned=ops.store(registers.pinned, ops.if_(name.pin, slot, NO_SLOT), True),
            ranks=self.reorder(ops, registers, slot, code),
        )
        return after, CanonicalSymbol(code, slot, name.type, name.attributes, name.pin)

    def find(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        """The slot that holds the name."""
        return ops.least(lambda slot: registers.holds(slot, name))

    def place(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        """Where a new name goes: the lowest empty slot, else the first unpinned one to evict."""
        empty = ops.least(lambda slot: ops.not_(registers.occupied[slot]))
        victim = ops.least(
            lambda slot: ops.not_(registers.pinned[slot]),
            key=lambda slot: self.eviction_key(ops, registers, slot),
        )
        return Choice(empty.found | victim.found, ops.if_(empty.found, empty.slot, victim.slot))

    def eviction_key(self, ops: Operations, registers: Registers, slot: Value) -> Value:
        """The unpinned slot with the least key is evicted."""
        return registers.ranks[slot]

    def reorder(self, ops: Operations, registers: Registers, slot: Value, code: Value) -> Table:
        """The ranks once a name has had this code and slot. An overflow has `NO_SLOT`."""
        ranks = registers.ranks
        moves = (slot != NO_SLOT) & self.renews(ops, code)

        def rank(other: Value) -> Value:
            behind = ranks[other] > ranks[ops.if_(moves, slot, other)]
            shifted = ops.if_(behind, ranks[other] - 1, ranks[other])
            return ops.if_(moves & (other == slot), ops.size - 1, shifted)

        return ops.table(rank)

    def renews(self, ops: Operations, code: Value) -> Value:
        """Whether a name with this code moves to the end of the eviction order."""
        return True

    def enter(self, ops: Operations, registers: Registers) -> tuple[Registers, Saved]:
        """The registers after a call, and what it pushes."""
        return registers, registers if self.saves_names else registers.pinned

    def leave(self, ops: Operations, registers: Registers, saved: Saved) -> Registers:
        """The registers after a return that pops `saved`.

        Clearing the frame's own pins would be wrong: an outer frame may hold the same slot.
        """
        return saved if self.saves_names else registers._replace(pinned=saved)

    def invariant(self, ops: Operations, registers: Registers, i: Value, j: Value) -> Value:
        """A hint for the prover: a fact about any two slots, which it proves before it uses."""
        return True


class _FirstInFirstOut(Discipline):
    def renews(self, ops: Operations, code: Value) -> Value:
        return code == Code.NEW


class _LowestSlot(Discipline):
    def renews(self, ops: Operations, code: Value) -> Value:
        return False


class _Scoped(Discipline):
    saves_names = True


ORDERS = {"lru": Discipline(), "fifo": _FirstInFirstOut(), "first": _LowestSlot()}
"""The eviction orders: by last use, by time of entry, and by slot number."""

POLICIES = {**ORDERS, "scoped": _Scoped()}
"""Those, and `scoped`: it evicts as `lru` does, and a return restores the caller's registers."""


def discipline(policy: str | Discipline) -> Discipline:
    """The discipline that a policy names. A discipline stands for itself."""
    if isinstance(policy, Discipline):
        return policy
    if policy not in POLICIES:
        raise InputError(f"a policy is {', '.join(POLICIES)} or a Discipline, not {policy!r}")
    return POLICIES[policy]


def check_slots(slots: int) -> None:
    """Refuse a number of slots that makes no sense, or is past the limit."""
    if slots < 0:
        raise InputError(f"the number of slots is at least 0, not {slots}")
    if slots > MAX_SLOTS:
        raise LimitError(f"{slots:,} slots are more than the limit of {MAX_SLOTS:,}")
