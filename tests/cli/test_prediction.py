import json
import math
from decimal import Decimal

import pytest

from onps.automata import Alphabet, Machine, dyck, save
from onps.automata.fitted import FittedModel
from support.distributions import catalan


@pytest.fixture
def file(tmp_path):
    def write(machine):
        save(machine, path := tmp_path / "machine.json")
        return path

    return write


def loops(*symbols, weight="1/10"):
    moves = [("q", symbol, "q", weight) for symbol in symbols]
    return Machine(Alphabet(internals=symbols), {"q": 1}, {"q": 1}, moves)


def test_mass(onps, file):
    assert onps("mass", file(catalan("2/9"))).out == "3/2 (about 1.5)\n"
    assert onps("mass", file(catalan("1/8"))).out == "about 1.17157287525381\n"
    expected = {"mass": 2, "log_mass": math.log(2), "exact": "2"}
    assert onps("mass", file(catalan("1/4")), "--json").json == expected
    result = onps("mass", file(catalan("1/4 + 1e-30")), "--json")
    assert (result.status, result.json["mass"]) == (0, "diverges")


def test_a_mass_below_every_float_is_still_written(onps, file):
    machine = Machine(Alphabet(), {"q": "1e-500"}, {"q": 3}, [])
    record = json.loads(onps("mass", file(machine), "--json").out, parse_float=Decimal)
    assert record["mass"] == Decimal("3e-500")


def test_next(onps, file):
    path = file(catalan("1/4"))
    record = onps("next", path, "c1", "--json").json
    assert (record["next"], record["end"]) == ({"c1": 0.5, "r1": 0.5}, 0)
    assert onps("next", path, "--json").json["end"] == 0.5
    assert onps("next", path, "ε").out == onps("next", path).out
    assert "and 1 more, with 0.5 in all" in onps("next", path, "--top", 1).out


def test_symbols_that_look_like_options(onps, file):
    path = file(loops("-", "-h", "-the", "<a", "--json"))
    for prefix in (["-", "-h", "-the", "<a"], ["--", "--json", "-", "-h", "<a"]):
        record = onps("next", "--json", path, *prefix).json
        assert record["log_prefix"] == pytest.approx(4 * math.log(0.1))
    result = onps("next", path, "--jsno")
    assert (result.status, "neither an option nor a symbol" in result.err) == (2, True)


def test_the_mask_needs_no_mass(onps, file):
    path = file(dyck(2, weights="boolean"))
    expected = {"next": ["c1", "c2", "r2"], "end": False}
    assert onps("next", path, "c2", "--mask", "--json").json == expected
    assert onps("next", path, "--mask").out == "c1\nc2\n(the end)\n"


@pytest.mark.parametrize(
    "machine",
    [
        catalan("1/5"),
        loops("-x", "<a%20b", "é\x1b", "[b]", weight="1/5"),
        FittedModel({("", "", "<p"): 1, ("<p", "", ""): 1, ("", ">p", ""): 1}),
    ],
)
def test_samples_read_back(onps, file, machine):
    arguments = "sample", (path := file(machine)), "-n", 40, "--seed", 5
    words = [record["word"] for record in onps(*arguments, "--json").records]
    scored = onps("run", path, "-", "--format", "words", "--json", stdin=onps(*arguments).out)
    expected = [machine.signed_log_weight(word)[1] for word in words]
    assert [record["log_weight"] for record in scored.records] == pytest.approx(expected)
    assert len(words) == 40 and [] in words


@pytest.mark.parametrize(
    ("machine", "arguments", "status", "message"),
    [
        (dyck(1), ["next"], 2, "diverges"),
        (dyck(1), ["sample"], 2, "diverges"),
        (catalan("-1/8"), ["mass"], 2, "negative"),
        (catalan("1/8"), ["next", "r1"], 2, "symbol 1 of the prefix"),
        (catalan("1/8"), ["mass", "--budget", 1], 3, "budget"),
        (catalan("1/4"), ["sample", "-n", 99, "--seed", 0, "--max-length", 4], 3, "limit of 4"),
        (loops("a b"), ["sample", "--length", 1], 2, "cannot hold the symbol 'a b'"),
        (loops("ε"), ["sample", "--length", 1], 2, "cannot hold the symbol 'ε'"),
    ],
)
def test_refusals(onps, file, machine, arguments, status, message):
    result = onps(arguments[0], file(machine), *arguments[1:])
    assert result.status == status
    assert message in result.err


def test_signed_machines(onps, file):
    exact = file(dyck(1, symbol_weights={"c1": "-2/9", "r1": -1}))
    assert onps("mass", exact).out == "3/2 (about 1.5)\n"
    assert onps("next", exact, "c1", "--json").json["next"] == pytest.approx(
        {"c1": 1 / 3, "r1": 2 / 3}
    )
    assert onps("next", exact, "c1", "--mask").out == "c1\nr1\n"
    assert onps("sample", exact, "--length", 2).out == "c1 r1\n"
    moves = [(0, "a", 1, 0.5), (0, "b", 1, -0.01)]
    rough = file(Machine(Alphabet(internals="ab"), {0: 1}, {0: 0.5, 1: 1}, moves, weights="float"))
    total, following = onps("mass", rough, "--json"), onps("next", rough, "--json").json
    assert total.json["approximate"] and "such as 'b' at -0.01" in total.err
    assert (following["next"], following["clipped"]) == ({"a": 0.5}, pytest.approx(0.01))
