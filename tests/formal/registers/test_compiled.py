import pickle
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.formal.events import call, name, return_
from onps.formal.registers import POLICIES, Canonicalizer, canonicalize, chunks, compiled, kernel
from onps.formal.registers.compiled import (
    CALL,
    CODES,
    MAX_NAME_NUMBER,
    NAME,
    PINNED_NAME,
    RETURN,
    CompiledCanonicalizer,
)
from onps.formal.registers.step import MAX_SLOTS
from support.registers import histories

SIZES = st.sampled_from([0, 1, 2, 3, 4, 8, 15, 16])


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("packed", [kernel.PACKED_SLOTS, -1], ids=["packed", "linked"])
@given(histories(), SIZES, st.sampled_from([1, 7, 1000]))
def test_the_twin_gives_the_trace_of_the_step(policy, packed, history, size, chunk):
    sizes = patch.multiple(chunks, CHUNK_EVENTS=chunk, VOCABULARY_SIZE=chunk)
    with sizes, patch.object(kernel, "PACKED_SLOTS", packed):
        trace = list(compiled.canonicalize(history, size, policy))
    assert trace == list(canonicalize(history, size, policy))


@pytest.mark.parametrize("policy", POLICIES)
@given(histories(), SIZES, st.integers(0, 120))
def test_the_twin_has_the_state_of_the_step_across_a_pickle(policy, history, size, cut):
    plain, numbers = Canonicalizer(size, policy), {}
    expected = [plain.step(event)[:2] for event in history]
    kinds = np.array(chunks.event_kinds(history), np.int8)
    keys = [numbers.setdefault((event.type, event.label), len(numbers)) for event in history]
    labels = np.array(keys, np.int32) * 900  # so that the table of names must grow
    twin = CompiledCanonicalizer(size, policy)
    head = twin.feed(kinds[:cut], labels[:cut])
    twin = pickle.loads(pickle.dumps(twin))
    codes, slots = np.concatenate([head, twin.feed(kinds[cut:], labels[cut:])], axis=1)
    assert [(CODES[code], slot) for code, slot in zip(codes, slots, strict=True)] == expected
    occupied, spellings, types, _, pinned, _ = plain.registers
    held = [900 * numbers[types[i], spellings[i]] if occupied[i] else -1 for i in range(size)]
    assert (list(twin.names), twin.pinned, twin.depth) == (held, pinned, len(plain.state.frames))


def test_a_deep_stack():
    depth, twin = 100_000, CompiledCanonicalizer(1)
    twin.feed([CALL, PINNED_NAME] * depth, np.arange(depth).repeat(2))
    twin.feed([RETURN] * (depth - 1), np.arange(depth)[:0:-1])
    assert twin.pinned == (True,)
    twin.feed([RETURN], [0])
    assert (twin.pinned, twin.names, twin.depth) == ((False,), (0,), 0)


@pytest.mark.parametrize("size", [kernel.PACKED_SLOTS, kernel.PACKED_SLOTS + 1, MAX_SLOTS])
def test_every_slot_is_used_and_pinned(size):
    names, twin = np.arange(size + 2), CompiledCanonicalizer(size)
    assert twin.feed([NAME] * len(names), names)[1].tolist() == [*range(size), 0, 1]
    _, slots = twin.feed([PINNED_NAME] * len(names), names + len(names))
    assert slots.tolist() == [*range(2, size), 0, 1, -1, -1]


@pytest.mark.parametrize(
    ("kinds", "labels", "error", "message"),
    [
        ([NAME, RETURN], [0, 5], InputError, "event 1: a return from 5, but no frame is open"),
        ([CALL, RETURN], [0, 5], InputError, "event 1: .* the open frame is 0"),
        ([NAME], [-1], InputError, "numbered from 0"),
        ([NAME], [MAX_NAME_NUMBER], LimitError, "limit"),
        ([NAME], [1 << 32], InputError, "fit in int32"),
        ([NAME], [0.5], InputError, "integers"),
        ([9], [0], InputError, "9 is not a kind"),
        ([NAME], [], InputError, "1 kinds and 0 labels"),
    ],
)
def test_bad_arrays(kinds, labels, error, message):
    with pytest.raises(error, match=message):
        CompiledCanonicalizer(2).feed(kinds, labels)


def test_a_bad_return_comes_after_the_symbols_before_it():
    history = [call("f"), name("x", "t"), return_("g")._replace(line=3)]
    trace = compiled.canonicalize(history, 2, source="a.events")
    assert [str(next(trace)), str(next(trace))] == ["<f", "new0:t"]
    with pytest.raises(InputError, match=r"a\.events:3: a return from 'g', but .* is 'f'"):
        next(trace)
