"""The benchmarks' peers, their planted faults, and what they cover."""

import gzip
import importlib
import inspect
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import onps


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return lambda name: importlib.import_module(f"benchmarks.{name}")


WORDS = [random.Random(n).choices("abcde", [9, 5, 2, 1, 1], k=n % 9) for n in range(300)]


@pytest.mark.parametrize("discount", [None, 0.75])
@pytest.mark.parametrize("prefix", ["", "a", "abaab", "eeee", "a?b"])
def test_kneser_ney_sums_to_one_with_the_unknown_symbol_and_the_end(load, discount, prefix):
    model = load("peers.kneser_ney").KneserNey(WORDS, discount=discount)
    words = [[*prefix, *following] for following in ["", *"abcde?"]]
    assert sum(2 ** -bits[len(prefix)] for bits in model.surprisals(words)) == pytest.approx(1)


def test_kneser_ney_follows_the_textbook_recursion(load):
    def grams(word):
        text = "^" + "".join(word) + "$"
        return [text[max(0, end - 5) : end] for end in range(2, len(text) + 1)]

    counts = Counter(gram for word in WORDS for gram in grams(word))
    for size in (5, 4, 3, 2):
        counts.update([gram[1:] for gram in counts if len(gram) == size])

    def chance(gram):
        if not gram:
            return 1 / 7
        seen = [n for other, n in counts.items() if other[:-1] == gram[:-1]]
        lower = chance(gram[1:])
        own = max(counts[gram] - 0.75, 0)
        return (own + 0.75 * len(seen) * lower) / sum(seen) if seen else lower

    word = list("aabae?aaab")
    (bits,) = load("peers.kneser_ney").KneserNey(WORDS, discount=0.75).surprisals([word])
    assert 2**-bits == pytest.approx([chance(gram) for gram in grams(word)])


@pytest.mark.parametrize(("size", "short"), [(256, 256), (257, 255), (3000, 245)])
def test_ppmd_gets_a_prefix_code(load, size, short):
    pytest.importorskip("pyppmd")
    codes = set(load("peers.ppmd").byte_codes([*map(str, range(size))]).values())
    assert len(codes) == size and sum(len(code) == 1 for code in codes) == short
    assert not any(code[:1] in codes for code in codes if len(code) == 2)


def test_faults_in_records_fall_only_where_there_is_a_rule(load):
    records = load("faults.records")
    rows = [
        {"id": n if n % 2 else str(n), "card": {"kind": "ab"[n % 2]}, "uses": {f"p{n}": 1}}
        | ({"note": f"text {n}", "uses": {}} if n % 3 else {})
        for n in range(120)
    ]
    lines = [json.dumps(row) for row in rows]
    rules = records.Rules(lines)

    def paths(change):
        planted = records.plant(change, rules, lines, 300)
        assert all(records.parse(x.line) != records.parse(lines[x.original]) for x in planted)
        return {each.path for each in planted}

    required = {"/id", "/card", "/card/kind", "/uses"}
    assert {fault: paths(change) for fault, change in records.FAULTS.items()} == {
        "a missing key": required,
        "a misspelt key": required | {"/note"},
        "a misplaced key": required - {"/card"} | {"/note"},
        "a repeated key": required | {"/note"},
        "a wrong type": required - {"/id"} | {"/note"},
        "an unknown category": {"/card/kind"},
    }
    assert paths(records.Planter.new_entry) == {"/uses/*"}
    reordered = records.plant(records.Planter.reordered_keys, rules, lines, len(lines))
    assert [json.loads(each.line) for each in reordered] == rows
    assert len({tuple(json.loads(each.line)) for each in reordered}) > 10


def test_faults_in_articles_break_their_schema(load, tmp_path):
    etree, articles = pytest.importorskip("lxml.etree"), load("faults.articles")
    text = '<a><t id="x">one</t><p rid="x"><i/></p><p/><p><i/><i/></p></a>'
    (path := tmp_path / "a.xml.gz").write_bytes(gzip.compress(text.encode()))
    (schema := tmp_path / "a.dtd").write_text(
        "<!ELEMENT a (t, p+)> <!ELEMENT t (#PCDATA)> <!ELEMENT p (i*)> <!ELEMENT i EMPTY>"
        "<!ATTLIST t id ID #IMPLIED> <!ATTLIST p rid IDREF #IMPLIED>"
    )
    roots, dtd = [articles.parse(path)] * 30, etree.DTD(str(schema))
    rules = articles.Rules(roots)
    for fault in (fault for fault, (_, strict) in articles.FAULTS.items() if strict):
        planted = articles.plant(fault, rules, roots)
        assert planted and not any(map(dtd.validate, planted)), fault
    assert dtd.validate(roots[0])


def test_detectors_are_compared_at_equal_false_alarms(load):
    faults, clean, faulty = load("suites.faults"), np.array([1, 3, 2]), np.array([2, 2.5, 3, 4])
    assert [faults.percent_above(clean, faulty, n) for n in range(4)] == [25, 75, 100, 100]
    assert faults.auc(clean, faulty) == pytest.approx(9 / 12)


def test_every_command_and_top_level_function_is_timed(load):
    suite = load("suites.commands")
    timed = set(re.findall(r"\w+", " ".join(job.text for job in suite.SMALL + suite.LARGE)))
    functions = {name for name in onps.__all__ if inspect.isfunction(getattr(onps, name))}
    usage = subprocess.check_output([sys.executable, "-P", "-c", suite.ONPS, "--help"], text=True)
    commands = set(re.findall(r"^  (\w+)  ", usage, re.MULTILINE))
    assert {"fit", "check"} <= commands
    assert (functions | commands) - timed == set()
