import random

import numpy as np
from hypothesis import given, strategies as st
from lxml import etree

import onps
from onps.empirical.scanning.required import MAX_CHILDREN, always_held


def held(frames, siblings=None):
    roots = [etree.fromstring(f"<r>{''.join(f'<{x}/>' for x in each)}</r>") for each in frames]
    contexts = onps.fit(roots, siblings=siblings).contexts
    source, outcome = contexts.source[contexts.levels[0]], contexts.outcome[contexts.levels[0]]
    is_asked = (source == contexts.paths.numbers[contexts.numbers["<r"],]) & (outcome > 0)
    arcs = np.flatnonzero(always_held(contexts, is_asked, np.zeros_like(is_asked)))
    return {contexts.outcomes[x][1:] for x in outcome[arcs]}


@given(st.lists(st.text("abc", max_size=7), min_size=1, max_size=5), st.integers(1, 4))
def test_what_is_held_was_in_every_frame(frames, siblings):
    common, found = set.intersection(*map(set, frames)), held(frames, siblings)
    assert found <= common
    assert found == common or max(map(len, frames)) >= siblings


def test_as_many_children_as_frames_is_not_one_in_each():
    assert held(["abbbbba", "b"]) == {"b"}


def test_children_in_any_order_are_required():
    generator = random.Random(0)

    def root(names):
        shuffled = generator.sample(names, len(names))
        return etree.fromstring(f"<r><{'/><'.join(shuffled)}/></r>")

    model = onps.fit([root("abcdefg") for _ in range(3000)])
    for names, expected in (("bcdefg", "<a> (3,000 of 3,000)"), ("aabcdefg", "just one")):
        reports = [*onps.scan(model, [root(names) for _ in range(20)])]
        assert len(reports) == 20
        assert all(any(x.expected.startswith(expected) for x in y.findings) for y in reports)


def test_the_path_of_a_dangling_reference_selects_it_alone():
    def root(*targets):
        ids = "".join(f'<p id="x{n}"/>' for n in range(10, 20))
        return etree.fromstring(f"<r>{ids}{''.join(f'<é to={x!r}/>' for x in targets)}</r>")

    model, odd = onps.fit([root("x11")] * 200), root("#x12 x1")
    (finding,) = (x for x in next(onps.scan(model, odd)).findings if "no id" in x.found)
    assert odd.xpath(finding.path) == ["#x12 x1"] and not root("x12").xpath(finding.path)
    assert finding.expected.endswith("(200 of 200)")


def test_a_wide_frame_keeps_the_first():
    names = [f"c{n:03}" for n in range(3 * MAX_CHILDREN)]
    assert held([names]) == set(names[:MAX_CHILDREN])
    model = onps.fit([etree.fromstring(f"<r><{'/><'.join(names)}/></r>")] * 200)
    for lost in names[MAX_CHILDREN - 1 : MAX_CHILDREN + 1]:
        root = etree.fromstring(f"<r><{'/><'.join(x for x in names if x != lost)}/></r>")
        (report,) = onps.scan(model, root)
        assert report.findings[0].expected.startswith(f"<{lost}>")
