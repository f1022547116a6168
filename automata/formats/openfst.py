"""pynini's objects, and OpenFst's binary files.

pynini shows only nine digits of a weight, so an `Fst` is read from its serialised bytes, which
hold all of them. The same reader opens `.fst` files of the types `vector` and `const`
without pynini.
"""

import math
import struct
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.extras import import_extra
from onps.automata.formats import acceptors
from onps.automata.formats.acceptors import USUAL, Acceptor, Arc, Cost, Interpretation
from onps.automata.formats.foreign import pick_side
from onps.automata.formats.signatures import FST_MAGIC

_IS_ALIGNED, _ALIGNMENT = 4, 16
_FLOAT32 = 2.0**-149, (2 - 2.0**-23) * 2.0**127
"""The least and the greatest positive 32-bit float."""
_ARC_TYPES = {"standard": ("tropical", "f"), "log": ("log", "f"), "log64": ("log", "d")}


class Pdt(NamedTuple):
    """A pynini `Fst`, which holds its symbol table, and its `PdtParentheses`."""

    fst: Any
    parentheses: Any


def to_pynini(machine: Machine, *, erase_brackets: bool = False) -> Pdt:
    """The machine as an acceptor and its parentheses, of which a WFA has none.

    A weight w becomes the `log64` cost −log w, so it must be positive. Machines over an
    idempotent semiring get `standard` arcs, whose costs have 32 bits.

    pynini erases parentheses from strings, so each call or return is an arc with its symbol
    followed by an arc with a parenthesis for its stack symbol. `pdt_compose` and `pdt_expand` then
    see exactly the machine's words. With `erase_brackets` only the parenthesis is kept, which
    gives back the strings of a PDT that came from pynini.
    """
    pynini = import_extra("pynini", "pynini")
    acceptor = acceptors.from_machine(machine, erase_brackets=erase_brackets)
    numbers = acceptors.number_labels(machine.alphabet, acceptor)
    table = pynini.SymbolTable()
    for label, number in {acceptors.epsilon_name(numbers): 0, **numbers}.items():
        table.add_symbol(label, number)
    fst = pynini.Fst("standard" if machine.semiring.is_idempotent else "log64")
    kind = fst.weight_type()

    def weight(cost: Cost) -> Any:
        if kind != "log64" and cost and not _FLOAT32[0] <= abs(float(cost)) <= _FLOAT32[1]:
            raise InputError(f"the cost {float(cost):g} does not fit OpenFst's 32-bit arcs")
        return pynini.Weight(kind, float(cost))

    fst.add_states(1 + max([0, *acceptor.final, *(max(arc[:2]) for arc in acceptor.arcs)]))
    fst.set_start(acceptor.start)
    for source, target, name, cost in acceptor.arcs:
        number = 0 if name is None else numbers[name]
        fst.add_arc(source, pynini.Arc(number, number, weight(cost), target))
    for state, cost in acceptor.final.items():
        fst.set_final(state, weight(cost))
    parentheses = pynini.PdtParentheses()
    for opening, closing in acceptor.pairs:
        parentheses.add_pair(numbers[opening], numbers[closing])
    return Pdt(fst.set_input_symbols(table).set_output_symbols(table), parentheses)


def from_pynini(
    fst: Any,
    parentheses: Iterable[tuple[int, int]] = (),
    *,
    symbols: Iterable[tuple[int, str]] | None = None,
    semiring: str | None = None,
    project: str | None = None,
) -> Machine:
    """The machine of an acceptor, or of a PDT with its `parentheses`.

    Parentheses become calls and returns, so they stay in the words, as they do under
    `pdt_expand(..., keep_parentheses=True)`. Those that `to_pynini` added are taken out again.
    Labels are named by `symbols` (a `SymbolTable`, or pairs of a number and a name), else by the
    Fst's own table, else by their numbers. The arc type says how costs are read, unless
    `semiring` does. A transducer needs `project`: "input" or "output".
    """
    table = None if symbols is None else dict(symbols)
    return read_binary(fst.write_to_string(), table, list(parentheses), semiring, project)


def read_binary(
    data: bytes,
    table: Mapping[int, str] | None,
    pairs: Collection[tuple[int, int]],
    semiring: str | None,
    project: str | None,
    how: Interpretation = USUAL,
) -> Machine:
    """The machine in a binary FST. A `table` that is given replaces the file's own."""
    if not data.startswith(FST_MAGIC):
        raise InputError("not a binary FST; for AT&T text, give --machine-format att")
    try:
        file = _BinaryFile(data)
    except (struct.error, UnicodeDecodeError):
        raise InputError("the binary FST is cut short or damaged") from None
    side = pick_side(((arc[2], arc[3]) for arc in file.arcs), project)
    names = file.tables[side] if table is None else table
    name = acceptors.namer(names, pairs)
    arcs = [Arc(p, q, name(said if side else heard), cost) for p, q, heard, said, cost in file.arcs]
    acceptor = Acceptor(file.start, arcs, file.final, acceptors.name_pairs(pairs, names))
    return acceptors.to_machine(acceptor, semiring or file.semiring, how)


class _BinaryFile:
    """A header, up to two symbol tables, and then the states and arcs."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, len(FST_MAGIC)
        # OpenFst itself trusts a header's sizes, and loads a library that its type names.
        if (layout := self._text()) not in ("vector", "const"):
            raise InputError(
                f"an FST of type {layout[:40]!r}; only vector and const are read, so use "
                "`fstconvert --fst_type=vector`"
            )
        arc_type = self._text()
        if arc_type not in _ARC_TYPES:
            raise InputError(f"arcs of type {arc_type!r}; only standard, log and log64 are read")
        self.semiring, self._cost_type = _ARC_TYPES[arc_type]
        version, flags, _properties, start, states, arcs = self._take("iiQqqq")
        self.start: int | None = None if start < 0 else start
        self.tables = [self._table() if flags & present else None for present in (1, 2)]
        self.final: dict[int, Cost] = {}
        self.arcs: list[tuple[int, int, int, int, float]] = []
        if layout == "const":
            self._arrays(states, arcs, version == 1 or bool(flags & _IS_ALIGNED))
        else:  # a file that was written to a pipe has −1 for its number of states
            while len(self.final) != states and (states >= 0 or self._at < len(data)):
                self._state(len(self.final))
        if self._at < len(data):
            raise InputError("more follows the binary FST; keep one in a file")
        if start >= len(self.final) or any(not 0 <= a[1] < len(self.final) for a in self.arcs):
            raise InputError("the binary FST is damaged: it names a state that it does not have")

    def _state(self, state: int) -> None:
        cost, count = self._take(f"{self._cost_type}q")
        self.final[state] = self._cost(cost)
        for _ in range(count):
            heard, said, cost, target = self._take(f"ii{self._cost_type}i")
            self.arcs.append((state, target, heard, said, self._cost(cost)))

    def _arrays(self, states: int, arcs: int, is_aligned: bool) -> None:
        """The `const` type has C structs: all the states, each with its run of arcs, then those."""
        self._at += -self._at % _ALIGNMENT * is_aligned
        rows = [self._take(f"{self._cost_type}II8x") for _ in range(states)]
        self._at += -self._at % _ALIGNMENT * is_aligned
        layout = "iifi" if self._cost_type == "f" else "iidi4x"
        for state, (cost, first, count) in enumerate(rows):
            if first != len(self.arcs) or first + count > arcs:
                raise InputError(f"the binary FST is damaged: state {state} has misplaced arcs")
            self.final[state] = self._cost(cost)
            for _ in range(count):
                heard, said, cost, target = self._take(layout)
                self.arcs.append((state, target, heard, said, self._cost(cost)))

    def _cost(self, cost: float) -> float:
        if not cost > -math.inf:
            raise InputError(f"state {len(self.final) - 1}: {cost} is not a cost")
        # Nine digits identify a 32-bit float, and are what `fstprint` writes for it.
        return float(f"{cost:.9g}") if self._cost_type == "f" else cost

    def _table(self) -> dict[int, str]:
        self._take("i")
        self._text()
        _next_free, size = self._take("qq")
        entries = ((self._text(), self._take("q")[0]) for _ in range(size))
        return {number: name for name, number in entries}

    def _text(self) -> str:
        (size,) = self._take("I")
        return str(self._take(f"{size}s")[0], "utf-8")

    def _take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._data, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values
