"""`prove_discipline` proves only code that does on terms what it does on values."""

import functools
import inspect
import itertools
import operator
from dataclasses import dataclass

import pytest

from onps.automata import InputError
from onps.formal.events import name
from onps.formal.model import ONPS, Step
from onps.formal.registers import Choice, Code, Discipline, canonicalize
from onps.proofs.names import mutants, prove_discipline, prover

SEEN = []
COUNTER = itertools.count()


def by_match(text):
    match text:
        case str():  # here
            return 1
    return 0


def by_isinstance(text):
    return isinstance(text, str) and text.startswith("Dr ")  # here


def by_try(text):
    try:
        return len(text) > 40
    except ValueError:  # here
        return 0


def by_type(text):
    return type(text) == str  # noqa: E721  # here


def by_class(text):
    return text.__class__.__name__ == "str"  # here


def by_module(text):
    return operator.is_(text, "Maya")  # here


def by_default(text, test=callable):  # here
    return test(text)


def by_list(text):
    seen = SEEN  # here
    seen += (text,)
    return len(seen) > 10**6


def by_global(text):
    global COUNTER
    COUNTER = text  # here
    return 0


def by_format(text):
    return "%s" % (by_format,) == text  # noqa: UP031  # here


def by_attribute(text):
    return by_attribute.size(text)  # here


by_attribute.size = id
cached = functools.cache(lambda: 0)


def by_wrapper(text):
    return cached()  # here


@pytest.mark.parametrize("peek", [value for key, value in globals().items() if key[:3] == "by_"])
def test_a_helper_that_could_tell_terms_from_values_is_refused_with_its_line(peek):
    def twice_removed(text):
        return peek(text)

    class Peeks(Discipline):
        def eviction_key(self, ops, registers, slot):
            return registers.ranks[slot] + twice_removed(registers.spellings[slot])

    with pytest.raises(InputError, match=r"test_language\.py:\d+: ") as refusal:
        prove_discipline(Peeks(), 2)
    lines, first = inspect.getsourcelines(peek)
    line = int(str(refusal.value).split(".py:")[1].split(":")[0]) - first
    assert 0 <= line < len(lines) and ("# here" in lines[line] or peek is by_try)


class ComparesTables(Discipline):
    def renews(self, ops, code):
        return ops.table(lambda i: i) == ops.table(lambda i: i)


class StoresInALongTuple(Discipline):
    def eviction_key(self, ops, registers, slot):
        return ops.store((0,) * 20 + (1,), slot, 0)[-1]


class HasAnOperator(Discipline):
    def __add__(self, other):
        return isinstance(other, str)


class HasAProperty(Discipline):
    @property
    def mood(self):
        return next(COUNTER)

    def renews(self, ops, code):
        return self.mood < 10**9


class ChoosesBetweenKinds(Discipline):
    def renews(self, ops, code):
        return ops.if_(code != code, Choice(0, 1), range(2)) == range(2)


class TranslatesToAPercentSign(Discipline):
    translate = None

    def renews(self, ops, code):
        return "Values" in ("a".translate((37,) * 200) + "r") % (ops,)


class DecodesAPercentSign(Discipline):
    to_bytes = decode = None

    def renews(self, ops, code):
        return "Values" in ((37).to_bytes().decode() + "r") % (ops,)


def __create_fn__():
    return lambda self, other: isinstance(other, str)


class PosesAsADataclass(Discipline):
    __add__ = __create_fn__()


class CallsItsOwnClass(Discipline):
    def __new__(cls, *given):
        return isinstance(given[0], str) if given else object.__new__(cls)

    def renews(self, ops, code):
        return (super, __class__)[1](code)


@pytest.mark.parametrize(
    "rule",
    [
        *(ComparesTables, StoresInALongTuple, HasAnOperator, HasAProperty, ChoosesBetweenKinds),
        *(TranslatesToAPercentSign, DecodesAPercentSign, PosesAsADataclass, CallsItsOwnClass),
    ],
)
def test_other_ways_to_tell_them_apart(rule):
    with pytest.raises(InputError, match=r"test_language\.py:\d+: "):
        prove_discipline(rule(), 9)


class SaysFalseForSlotZero(Discipline):
    def mention(self, ops, registers, name):
        after, symbol = super().mention(ops, registers, name)
        slot = ops.if_((name.spelling == "Maya") & (symbol.slot == 0), False, symbol.slot)
        return after, symbol._replace(slot=slot)


def test_symbols_that_the_solvers_find_equal_are_spelled_alike():
    traces = (canonicalize([name(who, "t")], 1, SaysFalseForSlotZero()) for who in ("Maya", "Ravi"))
    assert [str(symbol) for (symbol,) in traces] == ["new0:t", "new0:t"]


def bonus(ops, type, favoured):
    total = 0
    for each in favoured:
        total += ops.if_(type == each, ops.size, 0)
    return total


@dataclass(frozen=True)
class Configured(Discipline):
    favoured: tuple[str, ...] = ("person", "place")
    fallback: Discipline | None = None

    def eviction_key(self, ops, registers, slot):
        if self.fallback is not None:
            return self.fallback.eviction_key(ops, registers, slot)
        rank = super().eviction_key(ops, registers, slot)
        return rank + bonus(ops, registers.types[slot], self.favoured)


def test_helpers_and_settings_are_allowed():
    assert prove_discipline(Configured(fallback=Configured()), 2)


class HidesWhatIsHeld(Discipline):
    def mention(self, ops, registers, name):
        after, symbol = super().mention(ops, registers, name)
        return after, symbol._replace(code=ops.if_(symbol.code == Code.EQ, Code.NEW, symbol.code))


def test_a_discipline_that_compiles_wrongly_is_refuted():
    rule, history = HidesWhatIsHeld(), [name("x", "t"), name("x", "t")]
    model = ONPS(slots=1, types=["t"], pins=False, policy=rule, rule=lambda *_: Step("1/2"))
    trace = map(str, canonicalize(history, 1, rule))
    assert model.weight(history) != model.compile().machine.weight(trace)
    found = prove_discipline(rule, 1).counterexample
    assert found.broken == "the converse" and "are both new0" in found.reason


@pytest.mark.parametrize("rule", [HidesWhatIsHeld, mutants.HidesPins])
def test_the_solvers_alone_do_not_prove_it(monkeypatch, rule):
    monkeypatch.setattr(prover, "search", lambda *_: None)
    assert prove_discipline(rule(), 2).status == "undecided"
