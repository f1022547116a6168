"""Plausible disciplines that are wrong. The claims must reject each of them."""

from onps.formal.registers import CanonicalSymbol, Choice, Discipline, Mention, Registers
from onps.formal.registers.interface import Operations, Table, Value


class EvictsSmallestName(Discipline):
    def eviction_key(self, ops: Operations, registers: Registers, slot: Value) -> Value:
        return registers.spellings[slot]


class PlacesByHash(Discipline):
    def place(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        slot = ops.hash(name.spelling) % ops.size
        return Choice(ops.not_(registers.pinned[slot]), slot)


class FavoursOneName(Discipline):
    def eviction_key(self, ops: Operations, registers: Registers, slot: Value) -> Value:
        return ops.if_(registers.spellings[slot] == "Maya", ops.size, registers.ranks[slot])


class MatchesStaleNames(Discipline):
    def find(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        everywhere = registers._replace(occupied=ops.table(lambda _: True))
        return super().find(ops, everywhere, name)


class IgnoresTypes(Discipline):
    def find(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        return super().find(ops, registers._replace(types=ops.table(lambda _: name.type)), name)


class OverwritesWhenAllPinned(Discipline):
    def place(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        return Choice(True, super().place(ops, registers, name).slot)


class MissesPinnedNames(Discipline):
    def find(self, ops: Operations, registers: Registers, name: Mention) -> Choice:
        return ops.least(lambda i: registers.holds(i, name) & ops.not_(registers.pinned[i]))


class NeverUnpins(Discipline):
    def leave(self, ops: Operations, registers: Registers, saved: Table) -> Registers:
        return registers


class ClearsOwnPins(Discipline):
    """A rank of 1 marks the slots that the innermost frame has pinned, and a return unpins them."""

    def mention(
        self, ops: Operations, registers: Registers, name: Mention
    ) -> tuple[Registers, CanonicalSymbol]:
        after, symbol = super().mention(ops, registers, name)
        ranks = ops.table(lambda i: ops.if_(name.pin & (i == symbol.slot), 1, registers.ranks[i]))
        return after._replace(ranks=ranks), symbol

    def enter(self, ops: Operations, registers: Registers) -> tuple[Registers, Table]:
        own = ops.table(lambda i: registers.pinned[i] & (registers.ranks[i] == 1))
        return registers._replace(ranks=ops.table(lambda _: 0)), own

    def leave(self, ops: Operations, registers: Registers, saved: Table) -> Registers:
        pinned = ops.table(lambda i: registers.pinned[i] & (registers.ranks[i] != 1))
        return registers._replace(pinned=pinned, ranks=ops.table(lambda i: ops.if_(saved[i], 1, 0)))


class HidesPins(Discipline):
    def mention(
        self, ops: Operations, registers: Registers, name: Mention
    ) -> tuple[Registers, CanonicalSymbol]:
        after, symbol = super().mention(ops, registers, name)
        return after, symbol._replace(pin=False)


class ComparesAcrossFrames(Discipline):
    """Equivariant, but its return asks what no canonical trace tells."""

    saves_names = True

    def leave(self, ops: Operations, registers: Registers, saved: Registers) -> Registers:
        def rank(i: Value) -> Value:
            return ops.if_(registers.spellings[i] == saved.spellings[i], ops.size, saved.ranks[i])

        return saved._replace(ranks=ops.table(rank))


class KeepsInnerPins(Discipline):
    saves_names = True

    def leave(self, ops: Operations, registers: Registers, saved: Registers) -> Registers:
        return saved._replace(pinned=registers.pinned)
