"""A stream on the table engine: one look-up a symbol, whose log is minus its surprisal."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from onps.automata.runtime.batch import Codes, Floats
from onps.automata.runtime.general.engine import larger_capacity
from onps.automata.runtime.jit import Kernel
from onps.automata.runtime.stream import Stream
from onps.automata.runtime.table import PackedTable, TableEngine
from onps.automata.runtime.wide import two_sum

if TYPE_CHECKING:
    from onps.automata.runtime.dispatch import MachineRunner

_LOW = 2**32 - 1  # the low half of an entry of the table


class TableStream(Stream):
    """For a table whose logs all have one sign. Their sum cannot cancel, so floats suffice."""

    runner: "MachineRunner"

    def __init__(self, runner: "MachineRunner") -> None:
        super().__init__(runner)
        table = self._table
        self._state, self._depth = int(table.moves[table.start]) & _LOW, 0
        self._log = float(table.logs[table.start]), 0.0  # with its rounding error
        self._stack = np.zeros(1, np.uint32)

    @property
    def _table(self) -> PackedTable:
        return cast(TableEngine, self.runner.fast).table

    @property
    def depth(self) -> int:
        return self._depth

    @property
    def state(self) -> Mapping[str, float]:
        if not self.alive or self._state == self._table.dead:
            return {}
        arcs = self.runner.arcs
        number = self._state // (arcs.tops * (arcs.end + 1)) % arcs.states
        return {self.runner.machine.states[number]: sum(self._log)}

    @property
    def log_prefix_weight(self) -> float:
        if not self.alive:
            return -math.inf
        return sum(self._log) if self.position else 0.0

    def _advance(self, codes: Codes, surprisals: Floats) -> int:
        table, done, is_full = self._table, 0, True
        while is_full:
            rest = codes[done:], surprisals[done:]
            read, is_full, self._state, self._depth, self._log = _read.sized(len(codes) - done)(
                table, *rest, self._stack, self._state, self._depth, self._log
            )
            done += read
            if is_full:
                self._stack = np.resize(self._stack, larger_capacity(len(self._stack)))
        if done and not self.position:
            surprisals[0] -= table.logs[table.start]
        return done

    def _ending(self) -> tuple[int, float] | None:
        table = self._table
        entry = self._state + table.end
        if (state := int(table.moves[entry]) & _LOW) == table.dead:
            return None
        return -1 if state else 1, sum(self._log) + float(table.logs[entry])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_stack": self._stack[: self._depth + 1]}


@Kernel
def _read(
    table: PackedTable, codes: Any, surprisals: Any, stack: Any, state: int, depth: int, log: Any
) -> tuple[int, bool, int, int, tuple[float, float]]:
    """Reads codes until one has no move or the stack is full. Gives their number, and which."""
    (total, error), read = log, 0
    while read < len(codes) and depth + 1 < len(stack):
        entry = state + stack[depth] + codes[read]
        move = table.moves[entry]
        if move & _LOW == table.dead:
            return read, False, state, depth, (total, error)
        state, stack[depth + 1] = move & _LOW, move >> 32
        shift = table.shifts[codes[read]] >> 32
        depth += (shift > 0) - (shift < 0)
        surprisals[read] = 0.0 - table.logs[entry]
        total, lost = two_sum(total, table.logs[entry])
        error, read = error + lost, read + 1
    return read, read < len(codes), state, depth, (total, error)
