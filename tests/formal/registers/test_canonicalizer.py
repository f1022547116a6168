import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, Kind, LimitError
from onps.formal.events import call, name, return_, symbol
from onps.formal.registers import (
    POLICIES,
    Canonicalizer,
    CanonicalSymbol,
    Code,
    canonicalize,
    name_moves,
)
from onps.formal.registers.step import MAX_SLOTS
from support.registers import histories, reference_trace


@pytest.mark.parametrize("policy", POLICIES)
@given(histories(), st.integers(0, 6))
def test_the_step_follows_the_rules(policy, history, size):
    trace = list(canonicalize(history, size, policy))
    assert [(s.code, s.slot) for s in trace] == reference_trace(history, size, policy)
    for event, got in zip(history, trace, strict=True):
        assert (got.type, got.attributes, got.pin) == (event.type, event.attributes, event.pin)
        assert got.label == ("" if event.kind == "name" else event.label)


@pytest.mark.parametrize(
    ("policy", "slots"), [("lru", [1, 0]), ("fifo", [0, 1]), ("first", [0, 0])]
)
def test_the_three_orders_differ(policy, slots):
    trace = list(canonicalize([name(spelling, "t") for spelling in "abacd"], 2, policy))
    assert [symbol.slot for symbol in trace[3:]] == slots


def test_a_return_keeps_the_pin_of_an_outer_frame():
    pinned = name("a", "t", pin=True)
    *_, last = canonicalize([pinned, call("f"), pinned, return_("f"), name("b", "t")], 1)
    assert last.code is Code.OVERFLOW


def test_a_slot_keeps_the_latest_attributes():
    canonicalizer = Canonicalizer(1)
    for role in ("subject", "object"):
        canonicalizer.step(name("a", "t", attributes=(role,)))
    assert canonicalizer.registers.attributes == (("object",),)


@given(histories(), st.integers(0, 120))
def test_a_snapshot_resumes(history, cut):
    first, second = Canonicalizer(3), Canonicalizer(3)
    for event in history[:cut]:
        first.step(event)
    second.state = first.state
    assert [*map(first.step, history[cut:])] == [*map(second.step, history[cut:])]
    assert len({first.state, second.state}) == 1


@pytest.mark.parametrize(
    ("before", "source", "message"),
    [
        ([], "", "line 7: a return from 'g', but no frame is open"),
        ([call("f")], "a.events", "a.events:7: a return from 'g', but the open frame is 'f'"),
    ],
)
def test_a_bad_return_is_placed_and_changes_nothing(before, source, message):
    canonicalizer = Canonicalizer(1, source=source)
    for event in before:
        canonicalizer.step(event)
    state = canonicalizer.state
    with pytest.raises(InputError) as error:
        canonicalizer.step(return_("g")._replace(line=7))
    assert (str(error.value), canonicalizer.state) == (message, state)


def test_bad_parameters():
    assert Canonicalizer(MAX_SLOTS).step(name("a", "t")).slot == 0
    with pytest.raises(InputError, match="at least 0"):
        Canonicalizer(-1)
    with pytest.raises(LimitError, match="limit"):
        Canonicalizer(MAX_SLOTS + 1)
    with pytest.raises(InputError, match="lru, fifo, first"):
        Canonicalizer(1, "LRU")
    with pytest.raises(InputError, match="2 slots"):
        Canonicalizer(1).state = Canonicalizer(2).state


@given(histories(), st.sampled_from(list(POLICIES)))
def test_the_ranks_stay_a_permutation(history, policy):
    canonicalizer = Canonicalizer(3, policy)
    for event in history:
        canonicalizer.step(event)
        assert sorted(canonicalizer.registers.ranks) == [0, 1, 2]


def test_the_name_free_state_keeps_the_slots_apart():
    canonicalizer = Canonicalizer(3)
    for spelling in ("Maya", "Ravi"):
        canonicalizer.step(name(spelling, "t"))
    control = canonicalizer.registers.anonymous()
    assert control == canonicalizer.registers._replace(spellings=("0", "1", ""))
    moves = name_moves(control, types=["t"], pins=[False])
    assert [str(symbol) for _, symbol, _ in moves] == ["eq0:t", "eq1:t", "new2:t"]


AWKWARD = st.text(st.sampled_from(list("a:%+ \n.<>3A é\u2028")), max_size=5)


@given(AWKWARD, AWKWARD, st.lists(AWKWARD, max_size=2), st.booleans(), st.integers(0, 2))
def test_spellings_read_back(label, type, attributes, pin, size):
    mention = name("x", type, pin=pin, attributes=tuple(attributes))
    history = [call(label), mention, mention, symbol(label), return_(label)]
    trace = list(canonicalize(history, size))
    assert [CanonicalSymbol.read(text) for text in " ".join(map(str, trace)).split()] == trace
    assert [got.kind for got in trace] == [Kind.CALL, *[Kind.INTERNAL] * 3, Kind.RETURN]


@pytest.mark.parametrize(
    "text", ["", "x", "new:t", "new01:t", "overflow1:t", "eq0", ".%41", "<a b"]
)
def test_other_text_is_no_symbol(text):
    with pytest.raises(InputError, match="not a canonical symbol"):
        CanonicalSymbol.read(text)
