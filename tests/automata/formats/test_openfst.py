import gzip
import math
import struct
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, dyck, load, operations as ops, save
from onps.automata.formats import from_pynini, to_pynini
from onps.automata.formats.openfst import read_binary
from onps.automata.strategies import FLAT, machines
from support.openfst import pynini_log_weight

SMALL = Alphabet(["c", "d"], ["r"], ["a"])
POSITIVE = st.sampled_from([1, 2, Fraction(1, 3), Fraction(5, 7)])


@pytest.fixture(scope="module")
def pynini():
    return pytest.importorskip("pynini")


@pytest.fixture
def data(shared):
    return shared / "data" / "openfst"


@given(st.sampled_from([FLAT, SMALL]).flatmap(lambda a: machines(a, values=POSITIVE)))
def test_pynini_gives_the_same_weights_and_hands_them_back(pynini, machine):
    fst, parentheses = to_pynini(machine)
    again = from_pynini(fst, parentheses)
    for word in [*machine.alphabet.words(2), *machine.alphabet.well_matched_words(4)]:
        labels = [fst.input_symbols().find(symbol) for symbol in word]
        expected = machine.signed_log_weight(word)[1]
        assert pynini_log_weight(fst, parentheses, labels) == pytest.approx(expected, abs=1e-7)
        assert again.signed_log_weight(word)[1] == pytest.approx(expected, abs=1e-13)


def test_a_pdt_comes_back_with_its_own_strings(pynini):
    fst, parentheses = pynini.pdt_replace(
        [(1000, pynini.union("x", "a[1000]b"))],
    )
    machine = from_pynini(fst, parentheses)
    again = to_pynini(machine, erase_brackets=True)
    for text, accepted in {"x": True, "aaxbb": True, "aaxb": False}.items():
        labels = list(text.encode())
        assert (pynini_log_weight(*again, labels) == 0) is accepted
        assert (pynini_log_weight(fst, parentheses, labels) == 0) is accepted


def test_labels_are_named_and_transducers_projected(pynini):
    fst = pynini.cross("a b", "x")
    names = [(byte, chr(byte)) for byte in range(128)]
    with pytest.raises(InputError, match="transducer"):
        from_pynini(fst)
    assert from_pynini(fst, project="output").weight(["120"]) == 0
    assert from_pynini(fst, project="input", symbols=names).weight(["a", "%20", "b"]) == 0


def test_openfst_compiles_our_text_and_reads_our_binary_file(pynini, tmp_path):
    pywrapfst = pytest.importorskip("pywrapfst")
    machine = ops.scale(dyck(2, symbol_weights={"c1": "1/3"}), 5)
    save(machine, tmp_path / "m.att")
    save(machine, tmp_path / "m.fst")
    table = pywrapfst.SymbolTable.read_text(str(tmp_path / "m.att.syms"))
    compiler = pywrapfst.Compiler(arc_type="log64", isymbols=table, osymbols=table)
    compiler.write((tmp_path / "m.att").read_text())
    compiled = pynini.Fst.from_pywrapfst(compiler.compile())
    word = ["c1", "c2", "r2", "r1"]
    for fst, name in ((compiled, "m.att"), (pynini.Fst.read(tmp_path / "m.fst"), "m.fst")):
        parentheses = pynini.PdtParentheses.read(str(tmp_path / f"{name}.pairs"))
        theirs = pynini_log_weight(fst, parentheses, list(map(table.find, word)))
        assert theirs == pytest.approx(math.log(5 / 3))
        assert load(tmp_path / name, semiring="log").weight(word) == pytest.approx(5 / 3)


BINARY = struct.pack(
    "<II6sI8siiQqqqfqiififq",
    *(0x7EB2FDD6, 6, b"vector", 8, b"standard", 2, 0, 0, 0, 2, 1),
    *(math.inf, 1, 7, 7, 0.1, 1, 2.0, 0),
)


def test_a_binary_file_needs_no_library_and_any_cut_of_it_is_refused():
    assert read_binary(BINARY, None, [], None, None).weight("7") == Fraction("2.100000001")
    for size in range(14, len(BINARY)):
        with pytest.raises(InputError, match="cut short"):
            read_binary(BINARY[:size], None, [], None, None)
    with pytest.raises(InputError, match="a state that it does not have"):
        read_binary(BINARY[:-16] + struct.pack("<ifq", 2, 2.0, 0), None, [], None, None)


@pytest.mark.parametrize("layout", [b"\5\0\0\0ngram", b"\6\0\0\0vRctor", b"\0\xff\xff\x7f"])
def test_another_type_or_a_damaged_one_is_not_handed_to_openfst(layout):
    with pytest.raises(InputError, match=r"fstconvert|cut short"):
        read_binary(BINARY[:4] + layout + BINARY[14:], None, [], None, None)


def weights(machine, length, erase=()):
    """The tropical weight of each word with a path this short, less the symbols to erase."""
    found = {}
    paths = {(state, (), ()): cost for state, cost in machine.initial.items()}
    for _ in range(length + 1):
        longer = {}
        for (state, stack, word), cost in paths.items():
            if not stack and state in machine.final:
                kept = tuple(symbol for symbol in word if symbol not in erase)
                found[kept] = min(found.get(kept, math.inf), cost + machine.final[state])
            for move in (move for move in machine.transitions if move.source == state):
                pops = move.symbol in machine.alphabet.returns
                if not pops or stack[-1:] == (move.stack,):
                    after = stack[:-1] if pops else stack + (move.stack,) * bool(move.stack)
                    key = move.target, after, (*word, move.symbol)
                    longer[key] = min(longer.get(key, math.inf), cost + move.weight)
        paths = longer
    return found


def strings(pdt, length):
    """As OpenFst sees a PDT: without its parentheses."""
    erased = weights(pdt, 3 * length, pdt.alphabet.calls + pdt.alphabet.returns)
    return {word: cost for word, cost in erased.items() if len(word) <= length}


def test_each_binary_file_equals_its_text(data):
    rows = (data / "derived-text" / "INDEX.tsv").read_text().splitlines()[1:]
    assert len(rows) == 87
    for name, arc_type, *_ in map(str.split, rows):
        text = data / "derived-text" / name.replace(".fst", ".txt")
        semiring = "log" if arc_type == "log" else "tropical"
        numbers = {number: str(number) for number in range(100)}
        binary = read_binary((data / name).read_bytes(), numbers, [], None, "input")
        written = load(text, semiring=semiring, project="input")
        assert set(binary.transitions) == set(written.transitions), name
        assert (binary.initial, binary.final) == (written.initial, written.final), name


@pytest.mark.parametrize(
    ("folder", "first", "second"),
    [
        ("minimize", "m1", "acyclic_min"),
        ("minimize", "m2", "cyclic_min"),
        ("minimize", "m3", "weighted_acyclic_min"),
        ("minimize", "m4", "weighted_cyclic_min"),
        ("determinize", "d1", "d2"),
        ("rmepsilon", "r1", "r2"),
    ],
)
@pytest.mark.parametrize("side", ["input", "output"])
def test_upstream_pairs_weigh_words_alike(data, folder, first, second, side):
    """Checked up to length 7, as tropical equivalence is not decided."""
    paths = (data / "derived-text" / folder / f"{name}.txt" for name in (first, second))
    left, right = (load(path, semiring="tropical", project=side) for path in paths)
    assert weights(left, 7) == weights(right, 7) != {}


def test_upstream_classes_of_equivalence(data):
    classes = [{1, 2, 3}, {4}, {5, 6, 7}, {8}, {9, 10}, {11, 12}]
    loaded = {i: load(data / "equivalent" / f"e{i}.fst") for i in range(1, 13)}
    tables = {i: weights(machine, 5) for i, machine in loaded.items()}
    for group in classes:
        for i in group:
            assert {j for j in loaded if tables[i] == tables[j]} == group
            assert {j for j in loaded if not ops.language_difference(loaded[i], loaded[j])} == group


@pytest.mark.parametrize("name", ["sd1", "sd2"])
def test_upstream_shortest_distances(data, name):
    machine = load(data / "shortest-distance" / f"{name}.fst")

    def distance(initial, final):
        part = Machine(machine.alphabet, initial, final, machine.transitions, weights="tropical")
        return min(ops.length_sums(part, len(machine.states)))

    forward = {state: distance(machine.initial, {state: 0}) for state in machine.states}
    backward = {state: distance({state: 0}, machine.final) for state in machine.states}
    for extension, ours in (("dst", forward), ("rdst", backward)):
        lines = (data / "shortest-distance" / f"{name}.{extension}").read_text().splitlines()
        assert ours == {state: int(cost) for state, cost in map(str.split, lines)}


def test_upstream_pushdown_results(data):
    def pdt(name, pairs=None):
        path = data / "derived-text" / "pdt" / f"{name}.txt"
        return load(path, semiring="tropical", pairs=pairs and data / "pdt" / f"{pairs}paren.pairs")

    assert strings(pdt("e1", "e"), 7) == weights(pdt("e2"), 7) != {}
    for whole, best in (("sp1", "sp2"), ("sp3", "sp4")):
        ((word, cost),) = weights(pdt(best), 12).items()
        assert min(strings(pdt(whole, "sp"), 12).items(), key=lambda item: item[1]) == (word, cost)
    wanted = weights(pdt("c2"), 4)
    composed = {w: c + wanted[w] for w, c in strings(pdt("c1", "c"), 4).items() if w in wanted}
    assert composed == strings(pdt("c3", "c"), 4) != {}
    assert strings(ops.reverse(pdt("v1", "v")), 7) == strings(pdt("v2", "v"), 7) != {}


def test_the_language_model_scores_sentences_as_pynini_does(pynini, data):
    pywrapfst = pytest.importorskip("pywrapfst")
    path = data / "examples" / "wotw.lm.gz"
    machine = load(path, semiring="log")
    assert len(machine.states) == 144_367
    table = pywrapfst.SymbolTable.read_text(str(data / "examples" / "wotw.syms"))
    compiler = pywrapfst.Compiler(arc_type="log64", isymbols=table, osymbols=table)
    compiler.write(gzip.decompress(path.read_bytes()).decode())
    fst = pynini.Fst.from_pywrapfst(compiler.compile()).arcsort()
    lines = (data / "examples" / "wotw" / "wotw.txt").read_text().splitlines()[:120]
    sentences = [[word for word in line.split() if table.member(word)] for line in lines if line]
    assert len(sentences) > 50
    for sentence in [[], *sentences, *(words[::-1] for words in sentences[:10])]:
        theirs = pynini_log_weight(fst, None, list(map(table.find, sentence)))
        assert theirs > -math.inf
        assert machine.signed_log_weight(sentence) == (1, pytest.approx(theirs, rel=1e-8))
