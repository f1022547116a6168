"""Passing over known lines changes no count, no report and no error."""

import json
from contextlib import contextmanager
from io import BytesIO
from unittest import mock

import pytest
from hypothesis import given, strategies as st

import onps
from onps.automata.layout import Layout
from onps.empirical.blocks import skeletons
from onps.empirical.readers import source

LAYOUT = Layout({("", "m:"): []}, {("", "k:"): ['"on"', '"é"', "200", "true"]})
SCALARS = [
    '"on"',
    '"\\u00e9"',
    '"é"',
    '"a\\"b"',
    '""',
    "200",
    "2001",
    "-1.5e3",
    "true",
    "false",
    "null",
]
FORMS = [
    '{"k":%s,"v":%s}',
    '{"k":%s,"v":%s}\r',
    '{"k":%s,"v":[%s]}',
    '{"k":%s,"v":{"k":%s}}',
    '{"v":%s,"v":%s}',
    ' {"m": {"a": %s, "b": %s}} ',
    "[%s,%s]",
]
scalars = st.sampled_from(SCALARS)
lines = st.builds(lambda form, *two: form % two, st.sampled_from(FORMS), scalars, scalars) | scalars
logs = st.lists(lines | st.just(""), min_size=1, max_size=6).flatmap(
    lambda few: st.lists(st.sampled_from(few), min_size=20, max_size=40)
)


@contextmanager
def sifting(**limits):
    with (
        mock.patch.object(source, "BLOCK_BYTES", 200),
        mock.patch.multiple(skeletons, WARM_UP=0, _BATCH=1, _LONGEST_REST=1, **limits),
    ):
        yield


def results(model, text):
    try:
        fitted = onps.fit(BytesIO(text), format="jsonl", layout=LAYOUT)
        reports = onps.scan(model, BytesIO(text), format="jsonl", rate=0.5)
        return fitted, [*reports], reports.documents, reports._tally.counts
    except onps.InputError as error:
        return str(error)


@pytest.fixture(scope="module")
def model():
    rows = [FORMS[n % 3] % (SCALARS[n % 2], SCALARS[n % 7]) for n in range(100)]
    return onps.fit([*map(json.loads, rows)], layout=LAYOUT)


@given(logs, st.sampled_from([4, 1000]))
def test_the_results_are_the_same(model, log, nodes):
    expected = results(model, text := "\n".join(log * 3).encode())
    with sifting(MAX_NODES=nodes):
        assert results(model, text) == expected


@pytest.mark.parametrize(
    "bad", [b"-", b"1.", b"01", b"1e", b"tru", b'"\xe9"', b'"\\x"', b'"a', b"1,", b""]
)
def test_a_bad_scalar_in_a_known_skeleton_is_refused(model, bad):
    good = b"".join(b'{"k":"on","v":%b}\n' % x for x in (b"1", b'"s"', b"true")) * 40
    text = good + b'{"k":"on","v":%b}\n' % bad + good
    with sifting():
        refusal = results(model, text)
    assert ":121: not" in refusal and refusal == results(model, text)


def test_most_lines_of_a_regular_log_are_passed_over():
    sieve, text = skeletons.Skeletons, b"".join(b'{"k":"on","v":%d}\n' % n for n in range(1000))
    with sifting(), mock.patch.object(sieve, "passed_over", return_value=[]):
        assert onps.fit(BytesIO(text), format="jsonl", layout=LAYOUT).seen[0] < 400
