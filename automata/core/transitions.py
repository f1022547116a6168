"""A machine's transitions as columns of numbers: the form that all algorithms and engines share."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast

from onps.automata.core.naming import Numbering, name_all
from onps.automata.errors import InputError, LimitError
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet, Kind, Word

MAX_STATES = 10_000_000

_REMEMBERED = 1 << 17  # how many `Transition` objects are kept for being asked for again
_Entry = TypeVar("_Entry")


class Transition(NamedTuple):
    """A move on one symbol. A call pushes `stack`, a return pops it, and an internal has None."""

    source: str
    symbol: str
    target: str
    weight: Weight
    stack: str | None


_transition = partial(tuple.__new__, Transition)


class States(Numbering[Hashable]):
    """Numbers the states as they are met, or refuses all but those that were declared."""

    def __init__(self, declared: Iterable[Hashable] | None) -> None:
        super().__init__()
        self.is_closed = False
        for position, state in enumerate(() if declared is None else declared):
            if self[state] != position:
                raise InputError(f"states: {state!r} is listed twice")
        self.is_closed = declared is not None

    def __missing__(self, state: Hashable) -> int:
        if self.is_closed:
            raise InputError(f"unknown state {state!r}")
        if len(self) == MAX_STATES:
            raise LimitError(f"the machine has more than the limit of {MAX_STATES:,} states")
        return super().__missing__(state)


WeightedRows = dict[tuple[int, int, int, Hashable], Weight]
"""The weight of each source, symbol, target and stack symbol. The first three are numbers."""


def read_rows(
    given: Iterable[Sequence[Any]], alphabet: Alphabet, ring: Semiring, states: States
) -> WeightedRows:
    """Check transitions as users give them, and add those that are parallel."""
    rows: WeightedRows = {}
    codes, first_internal = alphabet.index, len(alphabet.calls) + len(alphabet.returns)
    read: dict[object, Weight] = {None: ring.one}
    # The iterable is read outside the `try`: a generator's own errors keep their words.
    for position, move in enumerate(given):
        try:
            if not 3 <= (size := len(move)) <= 5:
                raise InputError("a transition is (source, symbol, target[, weight[, stack]])")
            code, stack = codes.get(move[1]), move[4] if size == 5 else None
            if code is None or (code < first_internal) is (stack is None):
                raise _misuse(move[1], alphabet.kind(move[1]))
            weight = move[3] if size > 3 else None
            if not (weight is None or isinstance(weight, (str, int))):
                weight = ring(weight)
            else:
                weight = read[weight] if weight in read else read.setdefault(weight, ring(weight))
            key = states[move[0]], code, states[move[2]], stack
            rows[key] = ring(ring.add(rows[key], weight)) if key in rows else weight
        except (InputError, LimitError) as error:
            raise type(error)(f"transitions[{position}]: {error}") from None
    return rows


def _misuse(symbol: str, kind: Kind | None) -> InputError:
    if kind is None:
        return InputError(f"the symbol {symbol!r} is not among the calls, returns or internals")
    if kind is Kind.INTERNAL:
        return InputError(f"the internal symbol {symbol!r} cannot push or pop")
    verb = "push" if kind is Kind.CALL else "pop"
    return InputError(f"the {kind.name.lower()} {symbol!r} needs a stack symbol to {verb}")


Names = tuple[Word, Word, Word, tuple[Weight, ...], tuple[str | None, ...]]


class Transitions(Sequence[Transition]):
    """A sequence of `Transition`s that takes 20 bytes for each, and makes them when asked.

    `columns` holds an array for each field of `Transition`. Its numbers are positions in the
    matching list of `names`: the states, the symbols, the distinct weights, or the stack symbols
    after None.
    """

    def __init__(
        self, columns: "tuple[array[int], ...]", names: Names, alphabet: Alphabet, ring: Semiring
    ) -> None:
        self.columns, self.names, self.alphabet, self.semiring = columns, names, alphabet, ring
        self.states, self.weights = names[0], names[3]
        self.stack_symbols = cast(tuple[str, ...], names[4][1:])
        self._remembered: dict[tuple[str, str | None, str | None], tuple[Transition, ...]] = {}
        self._load = 0

    @classmethod
    def of(
        cls, rows: WeightedRows, alphabet: Alphabet, ring: Semiring, states: tuple[str, ...]
    ) -> "Transitions":
        """The rows whose weight is not zero."""
        # Most weights are shared objects, whose ids are much cheaper to hash than they are.
        shared = dict(zip(map(id, rows.values()), rows.values(), strict=True))
        found: dict[Hashable, int] = {}
        numbers, values = {}, list[Weight]()
        for key, w in shared.items():
            if not ring.is_zero(w):
                # A fraction's own hash takes a modular inverse.
                parts = w.as_integer_ratio() if type(w) is Fraction else w
                numbers[key] = found.setdefault(parts, len(values))
                if len(found) > len(values):
                    values.append(w)
        if len(numbers) < len(shared):
            rows = {key: weight for key, weight in rows.items() if id(weight) in numbers}
        tops: Numbering[Hashable] = Numbering([None])
        columns = (
            *(array("i", map(itemgetter(field), rows)) for field in range(3)),
            array("i", map(numbers.__getitem__, map(id, rows.values()))),
            array("i", map(tops.__getitem__, map(itemgetter(3), rows))),
        )
        names = states, alphabet.symbols, states, tuple(values), (None, *name_all(tops.things[1:]))
        return cls(columns, names, alphabet, ring)

    def over(self, ring: Semiring, convert: Callable[[Weight], Weight]) -> Iterable[Transition]:
        """The same transitions with each distinct weight converted once."""
        values: Numbering[Weight] = Numbering()
        numbers = [values[convert(weight)] for weight in self.weights]
        columns = (
            *self.columns[:3],
            array("i", map(numbers.__getitem__, self.columns[3])),
            self.columns[4],
        )
        table = Transitions(
            columns, (*self.names[:3], tuple(values), self.names[4]), self.alphabet, ring
        )
        return iter(table) if any(map(ring.is_zero, values)) else table  # a machine drops zeros

    def mirrored(self, alphabet: Alphabet) -> "Transitions":
        """Each transition turned round, over an alphabet of the same symbols in another order."""
        sources, symbols, targets, *rest = self.columns
        codes = [alphabet.index[symbol] for symbol in self.alphabet.symbols]
        columns = targets, array("i", map(codes.__getitem__, symbols)), sources, *rest
        names = self.states, alphabet.symbols, *self.names[2:]
        return Transitions(columns, names, alphabet, self.semiring)

    def serve(self, alphabet: Alphabet, ring: Semiring, states: object) -> bool:
        """Whether a machine with these parts can share the columns as they are."""
        own, theirs = ((a.calls, a.returns, a.internals) for a in (self.alphabet, alphabet))
        return states is self.states and ring == self.semiring and own == theirs

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Transition]:
        fields = (map(n.__getitem__, c) for n, c in zip(self.names, self.columns, strict=True))
        return map(_transition, zip(*fields, strict=True))

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return tuple(map(self.__getitem__, range(len(self))[position]))
        source, symbol, target, weight, top = self.columns
        states, symbols, _, weights, tops = self.names
        ends = states[source[position]], symbols[symbol[position]], states[target[position]]
        return _transition((*ends, weights[weight[position]], tops[top[position]]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transitions | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[Sequence[Any]]) -> tuple[Sequence[Any], ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[Sequence[Any]]) -> tuple[Sequence[Any], ...]:
        return (*other, *self)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)

    def __repr__(self) -> str:
        return repr(tuple(self))

    @cached_property
    def numbers(self) -> tuple[Mapping[str, int], Mapping[str | None, int]]:
        """The number of each state, and of each stack symbol."""
        states = {state: i for i, state in enumerate(self.states)}
        return states, {top: i for i, top in enumerate((None, *self.stack_symbols))}

    @cached_property
    def _sorted(self) -> tuple["array[int]", "array[int]"]:
        """What each transition needs in order to be taken, as one key; sorted, with positions."""
        width, height = len(self.alphabet.symbols), len(self.stack_symbols) + 1
        first_return = len(self.alphabet.calls)
        sources, symbols, _, _, tops = self.columns
        keys = [
            (source * height + top * (symbol >= first_return)) * width + symbol
            for source, symbol, top in zip(sources, symbols, tops, strict=True)
        ]
        order = array("i", sorted(range(len(keys)), key=keys.__getitem__))
        return array("q", map(keys.__getitem__, order)), order

    @cached_property
    def branch(self) -> bool:
        """Whether some state has two moves on one symbol under one top of the stack."""
        return len(set(self._sorted[0])) < len(self)

    def select(self, state: str, symbol: str | None, top: str | None) -> tuple[Transition, ...]:
        """The transitions from a state that pop `top`, or do not pop, on one symbol or on any."""
        if (found := self._remembered.get((state, symbol, top))) is not None:
            return found
        (states, tops), codes = self.numbers, self.alphabet.index
        if state not in states or top not in tops or not (symbol is None or symbol in codes):
            return ()
        first = (states[state] * len(tops) + tops[top]) * len(codes)
        first, span = (first, len(codes)) if symbol is None else (first + codes[symbol], 1)
        keys, order = self._sorted
        chosen = order[bisect_left(keys, first) : bisect_left(keys, first + span)]
        found = tuple(map(self.__getitem__, chosen))
        if self._load > _REMEMBERED:
            self._remembered, self._load = {}, 0
        self._load += 1 + len(found)
        return self._remembered.setdefault((state, symbol, top), found)

    def matrices(
        self, convert: Callable[[Weight], _Entry]
    ) -> dict[str, dict[str | None, dict[tuple[int, int], _Entry]]]:
        """The non-zero entries of M(a), C_cγ and R_rγ, by symbol and stack symbol."""
        entries, tops = [*map(convert, self.weights)], self.names[4]
        found: Any = defaultdict(partial(defaultdict, dict))
        for source, symbol, target, weight, top in zip(*self.columns, strict=True):
            found[symbol][tops[top]][source, target] = entries[weight]
        return {self.alphabet.symbols[symbol]: dict(by_top) for symbol, by_top in found.items()}
