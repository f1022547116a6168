"""Events in bulk, against the same events one at a time."""

import json
from io import BytesIO
from unittest.mock import patch

import pytest
from hypothesis import given, settings, strategies as st

from onps import InputError, read
from onps.empirical.readers import source
from onps.formal.events import call, name, return_, symbol
from onps.formal.registers import chunks
from onps.formal.registers.chunks import Nesting, Vocabulary, pack

NAMES = st.builds(
    name,
    st.sampled_from("xyé"),
    st.sampled_from("tü"),
    pin=st.booleans(),
    attributes=st.sampled_from([(), ("a",)]),
)
LEAVES = st.lists(NAMES | st.builds(symbol, st.sampled_from("x ")), max_size=2)
HISTORIES = st.recursive(
    LEAVES,
    lambda inner: st.builds(
        lambda label, a, b: [call(label), *a, return_(label), *b],
        st.sampled_from("fx"),
        inner,
        inner,
    ),
)


def first_fault(events, limit):
    frames = []
    for event in events:
        if event.kind == "call" and len(frames) < limit:
            frames.append(event)
        elif event.kind == "return" and frames and frames[-1].label == event.label:
            frames.pop()
        elif event.kind in ("call", "return"):
            return event, frames[-1] if frames else None
    return None, frames[-1] if frames else None


@settings(max_examples=300)
@given(HISTORIES, st.data(), st.sampled_from([3, 8, 100]), st.sampled_from([3, 1000]))
def test_nesting_stops_at_the_first_fault(history, data, size, limit):
    for stray in data.draw(st.lists(st.sampled_from([call("f"), return_("f")]), max_size=2)):
        history.insert(data.draw(st.integers(0, len(history))), stray)
    history = [event._replace(line=line) for line, event in enumerate(history, 1)]
    nesting, passed = Nesting(ValueError, limit), []
    with patch.multiple(chunks, CHUNK_EVENTS=size, VOCABULARY_SIZE=4, _MANY_BRACKETS=1):
        try:
            for chunk in nesting.checked(pack(iter(history))):
                passed += chunk.events()
            found = None, nesting.innermost
        except ValueError as error:
            found = error.args
    assert found == first_fault(history, limit)
    assert passed == history[: found[0] and found[0].line - 1]


@given(HISTORIES)
def test_a_vocabulary_is_the_same_filled_in_bulk(history):
    bulk, single = Vocabulary(), Vocabulary()
    codes = bulk.number(history)
    assert codes.tolist() == [single[event] for event in history]
    assert bulk.events == single.events == [*dict.fromkeys(history)]
    assert vars(bulk) == vars(single)


@given(HISTORIES, st.data(), st.sampled_from([1, 30, 1000]))
def test_a_file_keeps_its_lines_among_blank_and_bad_ones(history, data, size):
    bad, lines, expected = [b"{", b'{"name": "x"}', b'{"symbol": "\xff"}'], [], []
    for event in history:
        lines += data.draw(st.lists(st.sampled_from([b"", b" ", *bad]), max_size=1))
        more = event._asdict() if event.kind == "name" else {}
        more = {key: more[key] for key in more.keys() & {"type", "pin", "attributes"}}
        lines.append(json.dumps({event.kind: event.label, **more}, ensure_ascii=False).encode())
        expected.append(event._replace(line=len(lines)))
    content = data.draw(st.sampled_from([b"\n", b"\r\n"])).join(lines)
    faults = [number for number, line in enumerate(lines, 1) if line in bad]
    with patch.object(source, "BLOCK_BYTES", size):
        (document,) = read(BytesIO(content), "events", skip_bad_lines=True)
        assert ([*document], document.notes["bad_lines"]) == (expected, len(faults))
        if faults:
            with pytest.raises(InputError, match=f":{faults[0]}: "):
                [[*each] for each in read(BytesIO(content), "events")]
