import io
import json
import re
from collections import Counter

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.empirical.profile import profile
from onps.empirical.readers import read
from onps.empirical.readers.corpora import encode_english
from onps.empirical.readers.corpora.spans import TextSpan, nest, token
from onps.formal.events import EventKind

MARKS = {EventKind.CALL: "<", EventKind.RETURN: ">", EventKind.SYMBOL: "", EventKind.NAME: "@"}


def spelled(events):
    return " ".join(MARKS[e.kind] + e.label + (e.type and f":{e.type}") for e in events)


@pytest.fixture
def load(tmp_path):
    def load(file, text, format=None):
        path = tmp_path / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return [document.keep() for document in read(path, format)]

    return load


def conllu(*rows):
    """A row is a comment, a blank, or `ID FORM MISC`."""
    rows = [
        row if row[:1] in "#" else "{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}".format(*row.split())
        for row in rows
    ]
    return "\n".join(rows) + "\n"


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 8)), max_size=6))
def test_a_span_keeps_its_start_and_is_counted_exactly_when_it_is_cut(pairs):
    spans = [TextSpan(a, min(a + n, 8), str(i), 1) for i, (a, n) in enumerate(pairs)]
    notes, position, stack, found = Counter(), 0, [], {}
    for event in nest(spans + [token(i, "w", 1) for i in range(8)], notes):
        if event.kind is EventKind.CALL:
            stack.append((event.label, position))
        elif event.kind is EventKind.RETURN:
            label, start = stack.pop()
            assert label == event.label
            found[label] = (start, position)
        else:
            position += 1
    assert all(found[s.label][0] == s.start < found[s.label][1] <= s.end for s in spans)
    assert notes["crossing"] == sum(found[s.label][1] != s.end for s in spans)
    assert bool(notes["crossing"]) == any(
        a.start < b.start < a.end < b.end for a in spans for b in spans
    )


STORY = conllu(
    "# newdoc id = story",
    "# global.Entity = GRP-etype-infstat",
    "# meta::summary = the ending",
    "1 the Entity=(1-person-new",
    "2 man _",
    "3 who Entity=(1-person-giv)",
    "4 left Entity=1)|XML=<q></q>",
)


@pytest.mark.parametrize("text", [STORY, "\ufeff" + STORY.replace("\n", " \r\n"), STORY.strip()])
def test_an_entity_opens_inside_itself_and_nothing_else_leaks(load, text):
    (document,) = load("a.conllu", text)
    assert document.name == "story"
    assert spelled(document) == (
        "<mention @1:person the man <mention @1:person who >mention <quote left >quote >mention "
        "</s>"
    )
    assert not any(event.attributes for event in document)


def test_crossing_and_discontinuous_mentions_are_counted(load):
    crossing, parted = load(
        "a.conllu",
        conllu(
            *("1 a Entity=(e1-x", "2 b Entity=(e2-y", "3 c Entity=e1)", "4 d Entity=e2)", ""),
            "# newdoc",
            *("1 a Entity=(e1[1/2]--1)", "2-3 bc _", "2 b _", "3 c Entity=(e1[2/2]--1)"),
            "3.1 _ Entity=(e1-x)",
        ),
    )
    assert spelled(crossing) == "<mention @e1:x a <mention @e2:y b c >mention >mention d </s>"
    assert spelled(parted) == "<mention @e1:entity a >mention b c <mention @e1:entity >mention </s>"
    assert +crossing.notes == {"crossing": 1}
    assert +parted.notes == {"discontinuous": 1, "retyped": 1}


@pytest.mark.parametrize(
    ("header", "brackets"),
    [
        ("# none", "(person-1 person-1) (person-2) (person-1)"),
        ("# none", "(person-1-Ann-Lee person-1-Ann-Lee) (person-2) (person-1-Ann-Lee)"),
        ("# global.Entity = entity-GRP-identity", "(person-1-A person-1-A) (person-2) (person-1)"),
        ("# global.Entity = entity-GRP-infstat-MIN", "(person-1-new-2 1) (person-2) (person-1)"),
        ("# global.Entity = GRP-etype-infstat", "(1-person-new 1) (2-person-new) (1-person-giv)"),
        ("# global.Entity = eid-etype-head-other", "(1-person-2- 1) (2-person-1-) (1-person-1-)"),
    ],
)
def test_every_generation_of_entity_fields(load, header, brackets):
    rows = [f"{n} w Entity={each}" for n, each in enumerate(brackets.split(), 1)]
    (document,) = load("a.conllu", conllu(header, *rows))
    assert spelled(document) == (
        "<mention @1:person w w >mention <mention @2:person w >mention "
        "<mention @1:person w >mention </s>"
    )


def test_a_part_may_be_numbered_after_the_type(load):
    rows = "1 a Entity=(place-7[1/2]", "2 b Entity=7[1/2])", "3 c Entity=(7-place[2/2])"
    (document,) = load("a.conllu", conllu("# newdoc_id = d", *rows))
    assert (document.name, spelled(document)) == ("d", "<mention @7:place a b >mention c </s>")


def test_litbank_joins_its_two_layers_once(load, tmp_path):
    (tmp_path / "coref/tsv").mkdir(parents=True)
    (tmp_path / "coref/tsv/book.txt").write_text("“ Go .\nNow ” said Ann to him\n", "utf-8")
    rows = ["MENTION T2 1 5 1 5 him PER PRON", "MENTION T1 1 3 1 3 Ann PER PROP", "COREF T1 Ann-0"]
    (tmp_path / "coref/tsv/book.ann").write_text("\n".join(rows).replace(" ", "\t"))
    assert load("quotations/tsv/book.ann", "QUOTE\tQ1\t0\t0\t1\t1\tGo\nATTRIB\tQ1\tAnn-0\n") == []
    (document,) = read(tmp_path, "litbank")
    assert spelled(document.keep()) == (
        "<quote @Ann-0:PER “ Go . </s> Now ” >quote said <mention @Ann-0:PER Ann >mention "
        "to <mention @#T2:PER him >mention </s>"
    )
    assert [profile([document]).totals[key] for key in ("names", "mentions")] == [3, 2]


def test_a_mention_may_be_in_another_unicode_form_than_its_text(load, tmp_path):
    (tmp_path / "a.txt").write_text("Zoë\n", "utf-8")
    (book,) = load("a.ann", "MENTION\tT1\t0\t0\t0\t0\tZoe\u0308\tPER\tPROP")
    assert spelled(book) == "<mention @#T1:PER Zoë >mention </s>"


def test_trees(load):
    first, second = load("a.ptb", "( (S (NN a-LRB-b)\n (-RRB- -RRB-)))\n(X y)")
    assert spelled(first) == "<ROOT <S <NN a(b >NN <-RRB- ) >-RRB- >S >ROOT"
    assert (spelled(second), second.line) == ("<X y >X", 3)


def test_a_backslash_escapes_a_bracket_unless_the_tree_would_never_close(load):
    (tree,) = load("a.mrg", r"(S (A \() (B :-\)) (C 1\/2))")
    assert spelled(tree) == r"<S <A ( >A <B :-) >B <C 1\/2 >C >S"
    trees = load("a.mrg", "(A b) (S (A \\) (B :\\))\n(C d)")
    assert [*map(spelled, trees)] == ["<A b >A", r"<S <A \ >A <B :\ >B >S", "<C d >C"]


def test_discourse_text_may_hold_parentheses_and_spans_are_left_out(load):
    (tree,) = load("a.dis", "( Root (span 1 1)\n( Nucleus (leaf 1) (rel2par x) (text _!a ) b_!) ))")
    assert spelled(tree) == "<Root <Nucleus:x a ) b >Nucleus:x >Root"


def test_traces_nest_by_exact_time_and_count_their_loose_ends(load):
    records = [
        {"ph": "X", "ts": 0.1, "dur": 0.2, "name": "inner"},  # as floats, it would outlast outer
        {"ph": "X", "ts": 0, "dur": 0.3, "name": "outer"},
        {"ph": "E", "ts": 1, "tid": 2},
        {"ph": "B", "ts": 2, "tid": 2, "name": "open"},
        {"ph": "B", "ts": 3, "tid": 2, "name": "shut"},
        {"ph": "E", "ts": 4, "tid": 2},
        {"ph": "M", "name": "thread_name"},
    ]
    for text in (json.dumps({"traceEvents": records}), json.dumps(records)[:-1] + ",\n"):
        first, second = load("a.json", text, "trace")
        assert (spelled(first), +first.notes) == ("<outer <inner >inner >outer", {})
        assert spelled(second) == "<open <shut >shut >open"
        assert +second.notes == {"unopened": 1, "unclosed": 1}


def test_begins_and_ends_at_one_time_nest_in_the_order_of_the_file(load):
    marks = ["B 1 a", "B 1 b", "E 1 b", "E 1 a", "B 1 c", "B 2 d", "E 2 d", "E 2 c"]
    records = [dict(zip(("ph", "ts", "name"), mark.split(), strict=True)) for mark in marks]
    (thread,) = load("a.json", json.dumps(records), "trace")
    assert spelled(thread) == "<a <b >b >a <c <d >d >c"


def trace(*events):
    """An event is `PHASE TIME [NAME [DURATION]]`."""
    keys = ("ph", "ts", "name", "dur")
    return json.dumps([dict(zip(keys, event.split(), strict=False)) for event in events])


SIBLINGS, NESTED = "<a >a <b >b", "<a <b >b >a"


@pytest.mark.parametrize(
    ("events", "word", "notes"),
    [
        ("B 0 a, B 1 b, E 2 a, E 3 b", NESTED, {"crossing": 1}),
        ("B 0 a, B 1 b, E 2, E 3", NESTED, {}),
        ("B 0 a, B 1 b, E 2 b, E 3", NESTED, {}),
        ("B 0 a, B 1 b, E 2 a, E 2 b", NESTED, {}),
        ("B 0 a, B 1 b, E 1 a, E 2 b", SIBLINGS, {}),
        ("B 0 a, E 1 c, B 2 b, E 3 b, E 4 a", NESTED, {"unopened": 1}),
        ("X 0 a 4, X 0 b 4", NESTED, {"tied": 1}),
        ("X 0 a 4, X 4 b 0", SIBLINGS, {"tied": 1}),
        ("X 0 b 3, X 0 a 4", NESTED, {}),
        ("X 0.1 a 0.20000000000000004, X 0.3 b 1", SIBLINGS, {"rounded": 1}),
        ("X 0.30000000000000004 a 1, X 0.3 b 0.5", NESTED, {"rounded": 1}),
        ("X 1 a 2.001, X 3 b 1", SIBLINGS, {"rounded": 1}),
        ("X 1700000000000000.2 a 5.1, X 1700000000000005.2 b 9", SIBLINGS, {"rounded": 1}),
        ("X 1 a 2.01, X 3 b 1", NESTED, {"crossing": 1}),
        ("X 0 a 0.003, X 0.001 b 0.001", NESTED, {}),
        ("X 0 a 4, b 1 c, e 2 c, i 3 d", "<a >a", {"async_events": 2, "other_events": 1}),
        ("X 0 a 4, X 1 b -1, X NaN c 1, B", "<a >a", {"bad_events": 3}),
    ],
)
def test_what_a_trace_leaves_open_is_counted(load, events, word, notes):
    (thread,) = load("a.json", trace(*events.split(",")), "trace")
    assert (spelled(thread), +thread.notes) == (word, notes)


def test_a_thread_with_no_calls_counts_in_the_totals():
    records = [{"ph": "B", "ts": 0}, {"ph": "b", "tid": 2}, {"ph": "X", "tid": 3}, None]
    notes = Counter()
    assert len(list(read(io.StringIO(json.dumps(records)), "trace", notes=notes))) == 1
    assert notes == {"unclosed": 1, "async_events": 1, "bad_events": 2}


def test_a_long_line_of_texts_that_never_close_is_refused(load):
    with pytest.raises(InputError, match="1: words belong in"):
        load("a.dis", "( Root (text " + "_!a " * 200_000 + "))")


def test_english_finds_names_and_frames():
    text = 'Then Mr. Lee (a "friend) left. Lee said I didn’t ) know'
    assert spelled(encode_english([(1, text)])) == (
        "then @Mr:name . @Lee:name <() a <quote friend >quote >() left . "
        "@Lee:name said i didn’t ) know"
    )


TEXTS = st.lists(st.sampled_from(["Ann", "Bo", "saw", ".", '"', "“", "”", "(", ")"]), max_size=12)


@given(TEXTS, TEXTS)
def test_english_is_causal(past, future):
    alone = encode_english([*enumerate(past), (len(past), "")])
    continued = encode_english([*enumerate(past + future), (len(past + future), "")])
    assert [e for e in alone if e.line < len(past)] == [e for e in continued if e.line < len(past)]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("a.conllu", "# text\n1 a b\n", "2: expected 10"),
        ("a.conllu", conllu("x a _"), "1: 'x' is not the ID"),
        ("a.conllu", conllu("1 a _", "2 b Entity=(e1-x", "3 c _"), "2: the mention of 'e1' that"),
        ("a.conllu", conllu("1 a Entity=(e1-x", "2 b Entity=e2)"), "2: a mention of 'e2' closes"),
        ("a.conllu", conllu("1 a Entity=e1"), "1: cannot read Entity"),
        ("a.conllu", conllu("1-2 a Entity=(e1)"), "1: Entity= belongs on a word"),
        ("a.conllu", conllu("# global.Entity = etype"), "1: global.Entity names neither"),
        ("a.conllu", conllu("1 a Entity=(place)"), "1: 'place' may be a type or an entity"),
        ("a.conllu", conllu("# global.Entity = entity-GRP", "1 a Entity=(x)"), "2: a mention na"),
        ("a.conllu", conllu("1 a ClusterId=c1|MentionSpan=1"), "1: ClusterId= is the"),
        ("a.conllu", conllu("1 a Entity=(e1)|Entity=(e2)"), "1: a word has Entity= twice"),
        ("a.conllu", conllu("# global.columns = ID FORM NE"), "1: CoNLL-U Plus"),
        ("a.ptb", "(S (A () (B b) (C )))", "1: an empty ()"),
        ("a.json", "[]\n[]", "1: more follows the trace"),
        ("a.json", '{"traceEvents": []}' * 2, "1: more follows the trace"),
        ("a.json", '[{"id": 1}]', "1: a trace event has a phase"),
        ("a.ann", "\nMENTION\tT1\t0\t0\t0\t2\tx\tPER\tNOM", "2: 0 0 0 2 is not a span"),
        ("a.ann", "MENTION\tT1\t0\t-1\t0\t1\tx\tPER\tNOM", "1: 0 -1 0 1 is not a span"),
        ("a.ann", "MENTION\tT1\t0\t1\t0\t1\ttwo\tPER\tNOM", "1: the mention is 'two', but"),
        ("a.ann", "COREF\tT1\tAnn", "1: no MENTION row has the id 'T1'"),
        ("a.ann", "COREF\tT1\t\tAnn", "1: a COREF row has 3"),
        ("a.ann", "MENTION\tT1", "1: a MENTION row has 8"),
        ("a.ann", "T1\tPER 0 3\tAnn", "1: a row starts with"),
        ("a.ptb", "(A b)\n(A (B c)\n", "2: the tree that opens here never closes"),
        ("a.ptb", "(A b)\n)", "2: ')' stands outside"),
        ("a.dis", "( Root\n(text _!a ) )", "2: words belong in"),
        ("a.dis", "(S (NP a))", "1: expected Root"),
        ("a.json", '[{"ph": "M"},\n{"ph": "B"}]', "2: ts must be a time"),
        ("a.json", '[\n{"ph": "X", "ts": 1, "dur": -1}]', "2: dur must be a time"),
        ("a.json", '[{"ph": "X", "ts": 1e999999999}]', "1: ts must be a time"),
        ("a.json", '[\n\n{"ph": }]', "3: not valid JSON"),
        ("a.json", '{"traceEvents": [{}\n', "2: not valid JSON"),
        ("b.txt", "text\nU\0T\0F\0", "2: a NUL character"),
        ("a.json", "[1]", "1: a trace event is a JSON object"),
        ("a.json", "{}", "1: not a trace"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(load, tmp_path, file, text, cause):
    (tmp_path / "a.txt").write_text("two words\n")
    with pytest.raises(InputError, match=re.escape(f"{file}:{cause}")):
        load(file, text, {"json": "trace", "txt": "english"}.get(file[2:]))


def test_depth_needs_no_recursion(load):
    (tree,) = load("a.ptb", "(A " * 5000 + ")" * 5000)
    assert max(profile([tree]).depths) == 5000
    with pytest.raises(LimitError, match="nests too deeply"):
        load("a.json", "[" * 500_000, "trace")


@pytest.mark.parametrize(
    ("file", "threads", "calls", "depth"),
    [("different_sorts", 1, 20_990, 18), ("multithread", 5, 404, 8)],
)
def test_published_traces(shared, file, threads, calls, depth):
    result = profile(read(shared / f"data/traces/viztracer/{file}.json", "trace"))
    assert (result.totals["documents"], result.totals["events"]) == (threads, 2 * calls)
    assert max(result.depths) == depth


def test_a_browser_trace_starts_in_mid_call(shared):
    result = profile(read(shared / "data/traces/speedscope/simple-timeline.json", "trace"))
    assert result.notes["unopened"] == 4


def test_the_three_layers_of_gum_have_the_same_words(shared):
    def words(path):
        events = (event for document in read(shared / "data/gum" / path) for event in document)
        return [e.label for e in events if e.kind is EventKind.SYMBOL and e.label != "</s>"]

    for text in ("GUM_academic_art", "GUM_bio_byron"):
        expected = words(f"dep/{text}.conllu")
        assert words(f"rst/lisp_nary/{text}.dis") == expected
        leaves = words(f"const/{text}.ptb")
        assert len(leaves) == len(expected)
        assert all(a == b or b in "[]" for a, b in zip(leaves, expected, strict=True))
