"""Files as foma, HFST, k2, LearnLib and OpenFst write them. The texts are model-written."""

import bz2
import gzip
import json
import lzma
import math
from fractions import Fraction
from pathlib import Path

import pytest

from onps.automata import Alphabet, AmbiguityWarning, InputError, Machine, dyck, load, save
from onps.automata.formats import to_pynini
from onps.automata.formats.aalpy import read_dot
from onps.automata.formats.att import read_att, read_symbols


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="m.att"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def language(machine, length=3):
    return {word for word in machine.alphabet.words(length) if machine.weight(word)}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\t0.000000\n", "\t\n", "\t0.000000\t\n"])
@pytest.mark.parametrize(
    ("label", "symbol"),
    [
        (" ", "%20"),
        ("\t", "%09"),
        ("New York", "New%20York"),
        ("@_SPACE_@", "%20"),
        ("a@_TAB_@b@_COLON_@", "a%09b:"),
        ('"', '"'),
        ("@", "@"),
    ],
)
def test_labels_with_white_space(label, symbol, end):
    text = f"0\t1\ta\ta{end}1\t2\t{label}\t{label}{end}2{end}"
    for format in (None, "foma"):
        assert language(load(written(text), format)) == {("a", symbol)}


def test_a_space_in_the_short_form_and_in_a_table():
    assert language(read_att("0\t1\ta\n1\t2\t \n2\n")) == {("a", "%20")}
    assert read_symbols("<eps>\t0\n \t32\n") == {0: "<eps>", 32: " "}


def test_the_digit_zero_has_two_readings(onps):
    zero_one = written("0\t1\t0\t0\n1\t2\t1\t1\n2\n")
    with pytest.warns(AmbiguityWarning, match="line 1: the label 0 is read as epsilon.* foma"):
        assert language(load(zero_one, None, "boolean")) == {("1",)}
    assert language(load(zero_one, "foma")) == {("0", "1")}
    command = "equiv", zero_one, written("0\t1\t1\t1\n1\n", "one.att"), "--semiring", "boolean"
    guessed, named = onps(*command), onps(*command, "--machine-format", "att")
    assert (guessed.status, named.status, named.err) == (0, 0, "")
    assert guessed.err.startswith("onps: m.att: line 1: the label 0")
    assert onps(*command, "--machine-format", "foma").status == 1


def test_foma_starts_in_state_zero_and_has_its_own_epsilon():
    text = "1\t2\t<eps>\t<eps>\n0\t1\t@0@\t@0@\n2\n"
    assert language(read_att(text, semiring="boolean", dialect="foma")) == {("<eps>",)}


@pytest.mark.parametrize(
    "label", ["@_IDENTITY_SYMBOL_@", "@_UNKNOWN_SYMBOL_@", "@U.CASE.NOM@", "@C.X@", "<phi>"]
)
def test_a_label_with_a_meaning_is_refused_unless_it_is_literal(label):
    with pytest.raises(InputError, match="does not interpret"):
        load(written(f"0\t1\t{label}\t{label}\n1\n"))
    machine = load("m.att#labels=literal")
    assert language(machine) == {(label,)}
    save(machine, "again.att")
    assert language(load("again.att")) == {(label,)}


def test_k2_has_scores_and_a_final_label():
    name = written("0 1 1 -0.5\n0 1 2 1.5\n0 1 3 -inf\n1 2 -1 -0.25\n2\n", "k2.txt")
    with pytest.raises(InputError, match=r"line 4: .* --machine-format k2"):
        load(name, None, "log")
    machine = load(name, "k2", "tropical")
    assert machine.alphabet.symbols == ("1", "2")
    assert [machine.weight(word) for word in "12"] == [Fraction(3, 4), Fraction(-5, 4)]


def test_our_own_pdt_needs_no_pairs_file():
    machine = dyck(2).over("boolean")
    save(machine, "m.att")
    Path("m.att.pairs").unlink()
    assert language(load("m.att", None, "boolean"), 4) == language(machine, 4)


@pytest.mark.parametrize(
    "cost", ["0.10000000000000000001", "9007199254740993", "1.00000000000000000001e-30"]
)
def test_tropical_costs_never_pass_through_a_float(cost):
    machine = load(written(f"0 1 a a {cost}\n1"), None, "tropical")
    save(machine, "again.att")
    assert machine.weight("a") == load("again.att", None, "tropical").weight("a") == Fraction(cost)


def test_a_cost_that_overflows_an_arc_is_refused():
    pytest.importorskip("pynini")
    with pytest.raises(InputError, match="32-bit"):
        to_pynini(Machine(Alphabet(), {0: 0}, {0: 10**39}, [], weights="tropical"))


@pytest.mark.parametrize("arc_type", ["standard", "log", "log64"])
@pytest.mark.parametrize("aligned", [False, True])
def test_the_const_type(arc_type, aligned):
    pywrapfst = pytest.importorskip("pywrapfst")
    compiler = pywrapfst.Compiler(arc_type=arc_type)
    compiler.write("0 1 1 1 0.5\n0 2 3 3\n1 0 2 2 0.25\n1 2.5\n")
    vector = compiler.compile()
    data = pywrapfst.convert(vector, "const").write_to_string()
    if aligned:  # version 1, which pads before the states and before the arcs
        at, sizes = 17 + len(arc_type), 3 * (24 if arc_type == "log64" else 20)
        head, body = data[:at] + b"\1" + data[at + 1 : at + 40], data[at + 40 :]
        head += bytes(-len(head) % 16)
        data = head + body[:sizes] + bytes(-sizes % 16) + body[sizes:]
    machine = load(written(data, "const.fst"))
    assert machine == load(written(vector.write_to_string(), "vector.fst"))
    assert machine.signed_log_weight("121") == (1, pytest.approx(-3.75))
    for damaged in (data[:-1], data + data):
        with pytest.raises(InputError, match=r"cut short|more follows"):
            load(written(damaged, "const.fst"))


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_packed_machines(suffix, module):
    machine = dyck(1).over("boolean")
    save(machine, "m.att" + suffix)
    assert b"c1" in module.decompress(Path("m.att" + suffix).read_bytes())
    assert language(load("m.att" + suffix, None, "boolean")) == language(machine)
    save(machine, "m.json")
    assert load(written(module.compress(Path("m.json").read_bytes()), "m.json")) == machine


@pytest.mark.parametrize("name", ["m.arpa", "m.lm", "m.fst"])
@pytest.mark.parametrize(
    ("content", "what"),
    [
        ("\n\\data\\\nngram 1=1\n\n\\1-grams:\n-0.5\ta\n\n\\end\\\n", "ARPA"),
        (gzip.compress(b"##foma-net 1.0##\n##props##\n", mtime=0), "foma's binary"),
        (b"HFST\0\x33\0\0version\0\xff", "HFST's binary"),
        (b"\x5c\xf3\xb2\x7e\1\0\0\0", "OpenFst archive"),
        ("utt1\n0 1 5 5 1.5,20.25,1_2\n1\n", "Kaldi lattice"),
    ],
)
def test_a_known_format_is_named(name, content, what):
    with pytest.raises(InputError, match=f"{name}: this is .*{what}"):
        load(written(content, name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t1\ta\ta\n1\n--\n0\t1\tb\tb\n1\n", "line 3: HFST's `--` starts another"),
        ("0\t1\ta\ta\n1\t2\t\n\t\n\n2\n", "line 2: a label is a line end"),
    ],
)
def test_what_the_text_cannot_hold(text, message):
    with pytest.raises(InputError, match=message):
        read_att(text)


def dot(*lines):
    return "\n".join(["digraph g {", *lines, '__start0 [label=""];', "__start0 -> s0;", "}"])


def test_learnlib_files():
    with pytest.raises(InputError, match="line 2: a Moore machine"):
        read_dot(dot('s0 [shape="circle" label="0 / off"];', 's0 -> s0 [label="push"];'))
    with pytest.raises(InputError, match="HTML"):
        read_dot(dot("s0 -> s0 [label=<push<br/>on>];"))
    machine = read_dot(dot("s1 [peripheries=2];", r's0 -> s1 [label="\"a\\"];'))
    assert language(machine) == {('"a\\',)}


def path(*costs):
    return "".join(f"{i} {i + 1} a a {c}\n" for i, c in enumerate(costs)) + f"{len(costs)}\n"


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (path(1, 2), path(3, 0), 0),
        (path("0.1", "0.2"), path("0.3", 0), 0),
        (path(-1000, 3000), path(1000, 1000), 0),
        ("0 1 a a 1\n0 1 a a 2\n1 1", "0 1 a a 2\n1 2 <eps> <eps> 1\n1\n2", 0),
        (path("0.123456789", 1), path("0.123456789", 1), 0),
        (path(1, 2), path(1, "2.5"), 1),
        (path("0.123456789", 1), path("0.2", 1), 1),
        (path("0.123456789", 1), path("1.12345679", 0), 3),
        ("0 1 a a\n0 1 a a\n1", path(-math.log(2)), 3),
        ("0 0 <eps> <eps> 1\n0", "0 1", 3),
    ],
)
def test_log_equivalence_never_rests_on_rounding(onps, first, second, status):
    files = written(first), written(second, "other.att")
    assert onps("equiv", *files, "--semiring", "log", "--field", "rational").status == status


def test_log_ranks_are_exact(onps):
    # Both loops weigh e^-3 each time round, which their rounded factors do not.
    text = "0 1 a a 1\n1 0 b b 2\n2 3 a a 3\n3 2 b b\n0\n2\n"
    name = written("4 0 <eps> <eps>\n4 2 <eps> <eps>\n" + text)
    options = "--semiring", "log", "--field", "rational"
    assert onps("rank", name, *options, "--json", "--certificate", "c.json").json["rank"] == 2
    assert onps("check", "c.json", "--about", name, *options).status == 0
    assert onps("rank", written(path("0.123456789", 1)), *options).status == 3
    assert onps("rank", name, "--semiring", "log", "--field", "gf(7)").status == 2


def test_our_own_log_weights_are_exact_too(onps):
    for name, costs in (("a.json", (0.1, 0.2)), ("b.json", (0.3, 0))):
        moves = [(i, "a", i + 1, cost) for i, cost in enumerate(costs)]
        save(Machine(Alphabet(internals="a"), {0: 0}, {2: 0}, moves, weights="log"), name)
    assert json.loads(onps("equiv", "a.json", "b.json", "--json").out)["equivalent"]


def test_digits_with_a_leading_zero_are_names_to_foma():
    file = written("0\t1\t00\t00\n1\t2\t07\t07\n2\n")
    with pytest.warns(AmbiguityWarning, match="line 1: the label 00 .*--machine-format foma"):
        assert language(load(file, semiring="boolean")) == {("7",)}
    assert language(load(file, "foma")) == {("00", "07")}


@pytest.mark.parametrize("name", ["HCLG", "m.bin", "m.lm"])
def test_a_binary_fst_under_another_name_is_named(name):
    with pytest.raises(InputError, match="a binary FST; give --machine-format fst"):
        load(written(b"\xd6\xfd\xb2\x7e\x06\0\0\0vector", name))
