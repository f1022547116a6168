import copy
import json
import random
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from hypothesis import given, strategies as st
from lxml import etree

import onps
from onps.automata.layout import Layout
from onps.empirical import parallel
from support.reading import documents, small_pieces


def order(generator):
    items = [{"sku": str(generator.random()), "price": generator.random()}] * generator.randint(
        1, 4
    )
    record = {
        "user": {"name": str(generator.random()), "age": generator.randrange(90)},
        "card": {"pan": str(generator.random()), "cvv": generator.randrange(999)},
        "state": generator.choice(["paid", "sent"]),
        "a/b~": copy.deepcopy([dict(item) for item in items]),
    }
    return record | ({"note": None} if generator.random() < 0.3 else {})


GENERATOR = random.Random(0)
ORDERS = [order(GENERATOR) for _ in range(200)]
GOOD = json.dumps(ORDERS[0])


@pytest.fixture(scope="module")
def model():
    return onps.fit(ORDERS)


def said(model, text, format="json"):
    return [str(x) for report in onps.scan(model, documents(format, text)) for x in report.findings]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"cvv"', '"cvw"', '/card/cvw: found the key "cvw", expected the key "cvv" (200 of 200)'),
        ('"cvv"', '"cvw"', '/card: expected the key "cvv" (200 of 200)'),
        (
            '"age"',
            '"cvv": 1, "age"',
            '/user/cvv: found the key "cvv", expected no such key (200 of 200)',
        ),
        (
            '"age"',
            '"age": 1, "age"',
            '/user/age: found the key "age" again, expected each key once',
        ),
        ('"age": ', '"age": "7", "_": ', '/user/age: found "7", expected a number (200 of 200)'),
        ('"state": "', '"state": "un', '/state: found "un'),
        ('"price": ', '"price": [], "_": ', "/a~1b~0/0/price: found an array, expected a number"),
    ],
)
def test_a_fault_is_named_with_its_place_and_its_evidence(model, old, new, expected):
    assert not said(model, GOOD)
    assert any(each.startswith(expected) for each in said(model, GOOD.replace(old, new, 1)))


def test_objects_under_each_others_keys_are_flagged(model):
    swapped = ORDERS[0] | {"user": ORDERS[0]["card"], "card": ORDERS[0]["user"]}
    assert '/card: expected the key "cvv" (200 of 200)' in said(model, json.dumps(swapped))


def test_keys_that_come_together_and_values_beside_rare_categories():
    rows = [{"x": n, "y": n} if n % 2 else {"u": n} for n in range(1500)]
    model = onps.fit(
        [row | {"a": "on" if n % 200 else "off", "c": 2} for n, row in enumerate(rows)]
    )
    assert said(model, '{"a": "on", "c": 2.0, "x": 1}') == [
        '/: expected the key "y" beside "x" (750 of 750)'
    ]
    assert said(model, '{"a": "on", "c": 2, "y": 1}')[0].startswith(
        '/: expected the key "u" or "x"'
    )
    (odd,) = onps.scan(model, {"a": "\xe8", "c": 2, "u": 1}, rate=0.01)
    assert odd.findings[0].found == '"\xe8"'


def test_a_slip_is_odder_than_a_new_key(model):
    slip, new = onps.scan(model, [ORDERS[0] | {key: None} for key in ("ntoe", "gift")])
    assert slip.score > new.score + 5 and 'the key "note"' in slip.findings[0].expected


def test_each_of_many_required_keys_is_missed():
    row = {f"column{n}": 0.5 * n for n in range(100)}
    rows = [{key: value for key, value in row.items() if key != lost} for lost in row]
    reports = onps.scan(onps.fit([row] * 50), rows)
    assert [[x.expected for x in report.findings] for report in reports] == [
        [f'the key "{lost}" (50 of 50)'] for lost in row
    ]


@given(st.randoms(use_true_random=False), st.sampled_from([7, 100, 1 << 18]))
def test_a_pointer_leads_to_the_fault_wherever_the_blocks_end(model, generator, size):
    record = order(generator)
    record["a/b~"] = [dict(record["a/b~"][0]) for _ in range(generator.randint(1, 30))]
    generator.choice(record["a/b~"])["price"] = "odd"
    text = json.dumps(record, indent=1)
    with small_pieces(size):
        (report,) = onps.scan(model, documents("json", text))
    _, key, index, field = report.findings[0].path.split("/")
    assert (key, record["a/b~"][int(index)][field]) == ("a~1b~0", "odd")
    assert '"odd"' in text.splitlines()[report.findings[0].line - 1]


def article(generator):
    sections = (
        f'<sec id="s{n}"><title>t</title>'
        + '<p>x<m:i/><xref rid="s0"/></p>' * generator.randint(1, 5)
        + "</sec>\n"
        for n in range(generator.randint(2, 9))
    )
    return f'<doc xmlns:m="urn:m">{"".join(sections)}</doc>'


@pytest.fixture(scope="module")
def articles():
    generator = random.Random(0)
    return onps.fit([etree.fromstring(article(generator)) for _ in range(60)])


@given(st.randoms(use_true_random=False), st.sampled_from([9, 1 << 18]))
def test_lxml_finds_the_fault_by_its_xpath(articles, generator, size):
    root = etree.fromstring(article(generator))
    odd = generator.choice([*root.iterdescendants("p", "{urn:m}i")])
    odd.set("colour", "red")
    generator.choice(root.findall(".//xref")).set("rid", "nowhere")
    with small_pieces(size):
        (report,) = onps.scan(articles, root)
    found = {str(root.xpath(x.path)[0]): x for x in report.findings}
    assert root.xpath(found["red"].path)[0].getparent() is odd
    assert (found["red"].found, found["red"].line) == ("@colour", odd.sourceline)
    assert found["nowhere"].found == 'a reference to "nowhere", which is no id'


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("", "/doc[1]/sec[1]: expected <title> (306 of 306)"),
        ("", "/doc[1]/sec[1]/p[1]: found <p>, expected <title> after @id"),
        (
            "<title>t</title>" * 2,
            "/doc[1]/sec[1]/title[2]: found <title> again, expected just one (306 of 306)",
        ),
        ("<head>t</head>", "/doc[1]/sec[1]/head[1]: found <head>, expected "),
    ],
)
def test_a_missing_doubled_or_renamed_element(articles, new, expected):
    text = article(random.Random(1))
    assert not said(articles, text, "xml")
    found = said(articles, text.replace("<title>t</title>", new, 1), "xml")
    assert any(each.startswith(expected) for each in found)


@pytest.fixture(scope="module")
def shuffled():
    """The children come in any order, so their siblings say nothing."""
    generator = random.Random(0)

    def entry(n):
        children = ["<a/>", "<b/>", *generator.choices(["<b/>", "<c/>", "<d/>"], k=n % 3)]
        return f'<e id="{n}">{"".join(generator.sample(children, len(children)))}</e>'

    texts = (f"<r><x>{entry(n)}</x><y>{entry(n + 1)}</y></r>" for n in range(0, 2000, 2))
    return onps.fit([*map(etree.fromstring, texts)])


@pytest.mark.parametrize("size", [9, 1 << 18])
@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('<e id="z"><b/><a/><b/></e>', []),
        ('<e id="z"><b/><c/></e>', [": expected <a> (2,000 of 2,000)"]),
        ('<e id="z"><c/><a/></e>', [": expected <b> (2,000 of 2,000)"]),
        ("<e><a/><b/></e>", [": expected @id (2,000 of 2,000)"]),
        (
            '<e id="z"><a/><b/><a/></e>',
            ["/a[2]: found <a> again, expected just one (2,000 of 2,000)"],
        ),
    ],
)
def test_required_children_in_any_order_at_any_path(shuffled, entry, expected, size):
    with small_pieces(size):
        found = said(shuffled, f'<r><x><e id="y"><a/><b/></e></x><y>{entry}</y></r>', "xml")
    assert found[:1] == ["/r[1]/y[1]/e[1]" + each for each in expected]


def test_an_optional_element_is_as_odd_doubled_among_many_siblings_as_among_few():
    def score(others):
        texts = (f"<r>{'<a/>' * (n % 2)}<o{n // 2 % others}/></r>" for n in range(1000))
        model = onps.fit([*map(etree.fromstring, texts)])
        return next(onps.scan(model, etree.fromstring("<r><a/><a/><o0/></r>"), all=True)).score

    assert score(1) == score(100) > 10


def test_a_key_of_similar_objects_is_less_odd_than_one_of_others():
    row = {"a": {"id": 0.5}, "b": {"id": 0.5}, "c": {"name": 0.5}}
    rare = row | {"b": {"id": 0.5, "near": 0.5}, "c": {"name": 0.5, "off": 0.5}}
    batch = [row | {"a": {"id": 0.5, key: 0.5}} for key in ("near", "off")]
    near, off = onps.scan(onps.fit([row, row, rare] * 100), batch, all=True)
    assert off.score > near.score + 3


def test_the_rate_is_the_share_of_ordinary_documents_that_are_flagged():
    generator = random.Random(0)

    def rows(count):
        kinds = [min(60, int(generator.paretovariate(1.5))) for _ in range(count)]
        return [{"a": 0.5, "b": 0.5, f"rare{kind}": [None, 0.5][kind % 2]} for kind in kinds]

    model, batch = onps.fit(rows(20_000), layout=Layout()), rows(20_000)
    for rate in (0.0002, 0.001):
        assert rate / 4 < len([*onps.scan(model, batch, rate=rate)]) / len(batch) < 2 * rate


def test_a_model_of_few_documents_has_a_margin_over_the_worst():
    model = onps.fit([{"a": 0.5}] * 23 + [{"b": 0.5}], layout=Layout())
    margins = [
        onps.scan(model, [], rate=x).threshold - max(model.held_out) for x in (0, 0.01, 0.04)
    ]
    assert margins == pytest.approx([2, 2, 0])


def test_all_worst_totals_and_changes(model):
    batch = [*ORDERS[:100], *({**x, "version": 0.5} for x in ORDERS[100:])]
    batch[5] = batch[5] | {"card": None}
    every = onps.scan(model, batch, all=True)
    reports = [*every]
    assert [x.document for x in reports] == [f"<dicts>:{n + 1}" for n in range(200)]
    assert (every.documents, every.flagged) == (200, 101) and reports[5].flagged
    assert [*onps.scan(model, batch)] == [x for x in reports if x.score > every.threshold]
    assert [*onps.scan(model, batch, worst=3)] == sorted(reports, key=lambda x: -x.score)[:3]
    assert [*map(str, every.changes)] == ['/: the key "version": 100 in 200 (50.0%), was 0.0%']
    assert not onps.scan(model, [order(GENERATOR) for _ in range(500)]).changes


def test_workers_give_the_serial_reports_and_changes(model, monkeypatch):
    monkeypatch.setattr(parallel, "TASK_BYTES", 2000)
    text = "\n".join(
        json.dumps(x | {"state": "lost"} if n % 3 else x) for n, x in enumerate(ORDERS)
    )
    with ThreadPoolExecutor(2) as executor:
        here, away = (
            onps.scan(model, StringIO(text), format="jsonl", executor=x) for x in (None, executor)
        )
        assert [*here] == [*away] and here.changes == away.changes != []


def test_words_and_their_stray_brackets():
    model = onps.fit([["<f", "<g", ".x", ">g", ">f"]] * 100)
    words = [
        ["<f", "<g", ".y", ">g", ">f"],
        ["<f", ">g", ">f"],
        ["<f"],
        ["<f", "<g", ".x", ">g", ">f"],
    ]
    first, *others = onps.scan(model, words)
    assert str(first.findings[0]) == "/f[1]/g[1]: found .y, expected .x (100 of 100)"
    assert [x.findings[0].found for x in others] == ["a call or a return with no match"] * 2


def test_refusals(model):
    with pytest.raises(onps.InputError, match="a model that `fit` wrote"):
        onps.scan(onps.dyck(1), [])
    with pytest.raises(onps.InputError, match="from 0 to 1"):
        onps.scan(model, [], rate=2)
    with pytest.raises(onps.InputError, match="reads jsonl documents"):
        [*onps.scan(model, documents("xml", "<a/>"))]
    reports = onps.scan(model, StringIO('{}\n{"a":\n'), format="jsonl")
    assert next(reports).flagged
    with pytest.raises(onps.InputError, match=":2: not valid JSON"):
        next(reports)
