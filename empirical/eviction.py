"""Learning which name to evict, as a `Discipline` that `prove_discipline` proves.

The rule imitates the optimal order of Belady (1966) without its look-ahead. A logistic regression
on what a slot knows of its own past says how soon its name will come back, and the slot with the
lowest score goes.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from onps.automata.errors import InputError
from onps.empirical.profile.reuse import next_uses
from onps.formal.events import Event, EventKind
from onps.formal.registers import Canonicalizer, Code, Discipline, Operations, Registers, Values
from onps.formal.registers.interface import Table, Value

__all__ = ["LearnedEviction", "forgotten", "learn_eviction"]

_AGES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 63)
_USES = (2, 3, 4, 6, 8, 12, 16, 24)
_USE = _AGES[-1] + 1  # a slot's rank is uses · _USE + age; both stop at their last threshold
_COMMONEST = 16  # so many types, and so many combinations of attributes, get weights of their own
_RIDGE = 10.0
_UNIT = 100  # a step computes with integers, so weights are in hundredths


@dataclass(frozen=True, repr=False)
class LearnedEviction(Discipline):
    """Evicts the slot whose true `features` weigh least, and of those the oldest.

    A slot's *age* counts the names since its last mention, and its *uses* the mentions since it
    entered. Both are capped, so the name-free states are finitely many.
    """

    types: tuple[str, ...] = ()
    attributes: tuple[tuple[str, ...], ...] = ()
    weights: tuple[int, ...] = ()
    """One for each feature. With none, the oldest name goes."""

    def __repr__(self) -> str:
        return f"<LearnedEviction with {len(self.weights)} weights>"

    def features(self, registers: Registers, slot: Value) -> tuple[Value, ...]:
        """Truth values about a slot's uses, type, age and latest attributes."""
        rank = registers.ranks[slot]
        age, is_reused = rank % _USE, rank >= 2 * _USE
        found: tuple[Value, ...] = ()
        for uses in _USES:
            found += (rank >= uses * _USE,)
        for type_ in self.types:
            found += (registers.types[slot] == type_,)
        for least in _AGES:
            found += (age >= least, (age >= least) & is_reused)
        for attributes in self.attributes:
            has = registers.attributes[slot] == attributes
            found += (has, has & is_reused)
        return found

    def eviction_key(self, ops: Operations, registers: Registers, slot: Value) -> Value:
        features, key = self.features(registers, slot), -(registers.ranks[slot] % _USE)
        for i in range(len(self.weights)):
            key = key + ops.if_(features[i], self.weights[i] * _USE, 0)
        return key

    def reorder(self, ops: Operations, registers: Registers, slot: Value, code: Value) -> Table:
        def rank(other: Value) -> Value:
            before = registers.ranks[other]
            age = before % _USE
            used = before - age + ops.if_(before < _USES[-1] * _USE, _USE, 0)
            older = ops.if_(age < _AGES[-1], before + 1, before)
            return ops.if_(other == slot, ops.if_(code == Code.NEW, _USE, used), older)

        return ops.table(rank)


def learn_eviction(
    histories: Iterable[Iterable[Event]], slots: int, *, horizon: float = 8, rounds: int = 2
) -> LearnedEviction:
    """A rule under which `slots` registers forget few repeats of histories like these.

    At each eviction, a held name that comes back after d more names has the target
    exp(−d / horizon). Each round fits the evictions that the last round's rule meets, starting
    from the oldest-first rule. Pins and frames are ignored.

    >>> from onps.formal.events import name
    >>> def story(guests):
    ...     for i in range(guests):
    ...         yield name("Maya", "host") if i % 3 == 0 else name(str(i), "guest")
    >>> forgotten(story(30), 2), forgotten(story(30), 2, learn_eviction([story(300)], 2))
    (9, 0)
    """
    if slots < 1 or rounds < 1 or not horizon > 0:
        raise InputError("learning an eviction rule needs a slot, a round and a positive horizon")
    mentions = [
        [event._replace(pin=False) for event in history if event.kind == EventKind.NAME]
        for history in histories
    ]
    types = Counter(event.type for names in mentions for event in names)
    attributes = Counter(event.attributes for names in mentions for event in names)
    rule = LearnedEviction(
        tuple(value for value, _ in types.most_common(_COMMONEST)),
        tuple(value for value, _ in attributes.most_common(_COMMONEST)),
    )
    for _ in range(rounds):
        rule = replace(rule, weights=_regression(*_candidates(rule, mentions, slots, horizon)))
    return rule


_Cases = tuple[list[tuple[Value, ...]], list[int], list[float]]
"""Features, how often a held name had them at an eviction, and the sum of its targets there."""


def _candidates(
    rule: LearnedEviction, mentions: Sequence[Sequence[Event]], slots: int, horizon: float
) -> _Cases:
    targets: dict[tuple[int, str, tuple[str, ...]], list[float]] = {}
    for names in mentions:
        numbers: dict[tuple[str, str], int] = {}
        codes = [numbers.setdefault((event.type, event.label), len(numbers)) for event in names]
        canonicalizer, due = Canonicalizer(slots, rule), [math.inf] * slots
        for now, again in enumerate(next_uses(np.array(codes, np.int64)).tolist()):
            held = canonicalizer.registers
            symbol = canonicalizer.step(names[now])
            if symbol.code == Code.NEW and held.occupied[symbol.slot]:
                for slot, time in enumerate(due):
                    case = held.ranks[slot], held.types[slot], held.attributes[slot]
                    targets.setdefault(case, []).append(math.exp((now - time) / horizon))
            due[symbol.slot] = again if again < len(names) else math.inf
    if not targets:
        raise InputError(f"{slots} slots never evict a name of these histories: nothing to learn")
    one = Registers.empty(Values(1))
    alone = (one._replace(ranks=(r,), types=(t,), attributes=(a,)) for r, t, a in targets)
    features = [rule.features(registers, 0) for registers in alone]
    return features, [*map(len, targets.values())], [*map(sum, targets.values())]


def _regression(
    features: list[tuple[Value, ...]], counts: list[int], sums: list[float]
) -> tuple[int, ...]:
    """Logistic regression with a ridge. The intercept is dropped, since it orders no two slots."""
    design = np.column_stack([np.array(features, float), np.ones(len(features))])
    cases, hits = np.array(counts), np.array(sums)

    def loss(weights: Value) -> tuple[float, Value]:
        odds = design @ weights
        value = cases @ np.logaddexp(0, odds) - hits @ odds + _RIDGE / 2 * weights @ weights
        return value, design.T @ (cases * expit(odds) - hits) + _RIDGE * weights

    best = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    return tuple(round(_UNIT * weight) for weight in best[:-1].tolist())


def forgotten(history: Iterable[Event], slots: int, policy: str | Discipline = "lru") -> int:
    """The repeats of a name that no slot holds, under any discipline, with pins ignored."""
    canonicalizer, count = Canonicalizer(slots, policy), 0
    seen: set[tuple[str, str]] = set()
    for event in history:
        symbol = canonicalizer.step(event._replace(pin=False) if event.pin else event)
        if event.kind == EventKind.NAME:
            count += symbol.code != Code.EQ and (event.type, event.label) in seen
            seen.add((event.type, event.label))
    return count
