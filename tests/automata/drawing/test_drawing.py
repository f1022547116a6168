import shutil
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from onps.automata import Alphabet, InputError, LimitError, Machine, dyck, semiring
from onps.automata.drawing import draw, graphs, heat_map_svg, machine_dot, machine_svg
from onps.automata.weights import RATIONAL

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")

AWKWARD = [
    '"',
    "<b>x</b>",
    "<",
    "\\",
    "\\N",
    "a\\",
    '\\"',
    "$x$",
    "&lt;",
    "a:b",
    "{|}",
    "]]>",
    "名",
]


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@needs_dot
def test_symbols_and_names_stay_text():
    moves = [(name, name, name) for name in AWKWARD]
    machine = Machine(Alphabet(internals=AWKWARD), {}, {}, moves)
    assert sorted(texts(machine_svg(machine))) == sorted(2 * AWKWARD)


@needs_dot
def test_moves_show_their_stack_and_weight():
    machine = dyck(1, fillers=["a\x00\n"], symbol_weights={"c1": "1/4", "r1": Fraction(1, 3**999)})
    assert set(texts(machine_svg(machine))) == {
        "q",
        "c1 ↓1 / 1/4",
        "r1 ↑1 / ≈2.27e-477",
        "a\\x00\\n",
    }


@needs_dot
@pytest.mark.parametrize(
    ("name", "start"),
    [("m.png", b"\x89PNG"), ("m.PDF", b"%PDF"), ("m.svg", b"<?xml"), ("m.dot", b"digraph")],
)
def test_the_extension_picks_the_format(tmp_path, name, start):
    draw(dyck(2), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_without_graphviz_only_dot_files_are_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="install Graphviz"):
        draw(dyck(1), tmp_path / "m.svg")
    draw(dyck(1), tmp_path / "m.dot")
    assert [path.name for path in tmp_path.iterdir()] == ["m.dot"]


def test_a_large_machine_is_refused_and_a_crowded_edge_is_summarised():
    with pytest.raises(LimitError, match="200 states"):
        machine_svg(dyck(2, depth=7))
    assert "and 1,976 more" in machine_dot(dyck(1_000))


@needs_dot
def test_a_slow_layout_is_stopped(monkeypatch):
    monkeypatch.setattr(graphs, "MAX_LAYOUT_SECONDS", 1e-6)
    with pytest.raises(LimitError, match="layout"):
        machine_svg(dyck(2, depth=5))


def test_a_heat_map_shows_its_labels_as_text_and_signs_as_colours():
    entries = [[Fraction(value) for value in row] for row in ([1, 0], [-1, "1/8"])]
    svg = heat_map_svg(AWKWARD[:2], AWKWARD[6:8], entries, RATIONAL)
    assert texts(svg) == [*AWKWARD[:2], *AWKWARD[6:8], "1", "-1", "1/8"]
    fills = [cell.get("fill") for cell in ElementTree.fromstring(svg).iterfind("{*}rect")]
    assert fills == ["white", "#005aa0", "#c44e00", "#ccdeec"]


@pytest.mark.parametrize("weights", ["gf(5)", "boolean", "tropical", "float"])
def test_a_heat_map_takes_any_weights_and_any_size(weights):
    ring = semiring(weights)
    labels = [f"w{i}" for i in range(200)]
    entries = [[ring.one if i == j else ring.zero for j in range(200)] for i in range(200)]
    svg = heat_map_svg(labels, labels, entries, ring)
    assert svg.count("<title>") == 128
    assert texts(svg)[-1] == "the first 128 × 128 of 200 × 200"
    assert texts(heat_map_svg([], [], [], ring)) == []
