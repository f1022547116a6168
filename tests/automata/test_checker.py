"""The rules about machines. Each near miss is a valid certificate with one thing wrong."""

import copy
import json
import math
import subprocess
import sys
from contextlib import suppress
from decimal import Context
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import pytest
from flint import nmod_mat
from hypothesis import given, settings, strategies as st

from onps.automata import Alphabet, Machine, checker, dyck, semiring
from onps.automata.algebra import equivalent, rank
from onps.automata.checker import Rejected, TooLarge, Unreadable, check
from onps.automata.formats.native import from_document
from onps.automata.operations import add, scale
from support.algebra import SMALL, SYMBOLIC, in_random_basis, tower, unary, zero

SAMPLE = Path(__file__).parents[1] / "samples" / "algebra-certificates-v1.json"

MOVES = [(0, "a", 1, 2), (1, "a", 0), (0, "c", 1, 1, "g"), (1, "c", 0, 3, "g")]
VPA = Machine(SMALL, {0: 1}, {0: 1, 1: "1/2"}, [*MOVES, (0, "r", 0, 1, "g"), (1, "r", 1, 5, "g")])
SHALLOW = Machine(SMALL, {0: 1}, {0: 1}, [(0, "c", 1, 1, "g"), (1, "a", 1, 2), (1, "r", 0, 1, "g")])
CYCLE = unary({0: 1}, {1: 1, 2: 1}, [(i, (i + 1) % 3, 1) for i in range(3)])
LOOSE = unary({0: 1, 1: 1}, {0: 1, 2: 1}, [(0, 0, 2), (1, 1, 3), (2, 2, 5)])
LINEAR = unary({0: "1/(1-t)"}, {0: 1, 1: "t"}, [(0, 1, 1), (1, 0, "t^2")], SYMBOLIC)
PLANE = unary({0: "s^2 - t"}, {0: 1}, [], semiring("symbolic", parameters=["s", "t"]))
ONE_WAY = unary({0: 1}, {1: 1, 2: 1}, [(0, 1, 1), (2, 0, 1)])

ANSWERS = {
    "full": lambda: rank(CYCLE),
    "pairing": lambda: rank(LOOSE),
    "gf(2)": lambda: rank(CYCLE.over("gf(2)")),
    "gf(4)": lambda: rank(CYCLE.over("gf(2^2)")),
    "symbolic": lambda: rank(LINEAR),
    "plane": lambda: rank(PLANE),
    "one way": lambda: rank(ONE_WAY),
    "length": lambda: rank(dyck(2), length=2),
    "deep": lambda: rank(dyck(2, fillers="x")),
    "nested": lambda: rank(add(VPA, VPA), "nested"),
    "nested length": lambda: rank(VPA, "nested", 0),
    "context": lambda: rank(add(SHALLOW, SHALLOW), "context"),
    "context length": lambda: rank(VPA, "context", 1),
    "shallow": lambda: rank(SHALLOW),
    "infinite": lambda: rank(VPA),
    "equal": lambda: equivalent(VPA, in_random_basis(VPA, 0)),
    "equal rows": lambda: equivalent(tower(1), add(tower(1), scale(LOOSE, 0))),
    "equal wfa": lambda: equivalent(LOOSE, unary({0: 1}, {0: 1}, [(0, 0, 2)])),
    "different": lambda: equivalent(tower(2), zero(tower(2))),
}


@cache
def _valid(name):
    return json.loads(json.dumps(ANSWERS[name]().certificate()))


def edited(name, *edits):
    """The named certificate with values replaced. An edit is a dotted path and a value."""
    certificate = copy.deepcopy(_valid(name))
    for path, value in zip(edits[::2], edits[1::2], strict=True):
        keys = [int(k) if k.lstrip("-").isdigit() else k for k in path.split(".")]
        node = certificate
        for key in keys[:-1]:
            node = node[key]
        node[keys[-1]] = value(node[keys[-1]]) if callable(value) else value
    return certificate


def later(layers):
    return [layer | {"length": layer["length"] + 1} for layer in layers]


def shorter(items):
    return items[:-1]


def is_true(certificate):
    """Whether the claim holds, by the library, which shares no code with the checker."""
    if certificate["kind"] in ("equal", "different"):
        same = equivalent(*map(from_document, certificate["machines"])).equivalent
        return same == (certificate["kind"] == "equal")
    machine = from_document(certificate["machine"])
    found = rank(machine, certificate.get("matrix", "flat"), certificate.get("length"))
    return found.value == certificate.get("rank", math.inf)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_statement_names_its_machines(name):
    certificate = _valid(name)
    for document in certificate.get("machines") or [certificate["machine"]]:
        assert checker.fingerprint(document) in check(certificate)
    assert is_true(certificate)


NEAR_MISSES = [
    ("block's rank is lower", "full", "rank", 4),
    ("allow a higher rank", "full", "rank", 2),
    ("at least 0", "full", "rank", 3.0),
    ("block's rank is lower", "full", "lower.rows", shorter),
    ("block's rank is lower", "full", "lower.image.prime", "2"),
    ("not prime", "full", "lower.image.prime", "3215031751"),
    ("a step of another matrix", "full", "matrix", "nested"),
    ("longer than the length", "full", "length", 1),
    ("takes no image", "full", "machine.weights", "gf(2)"),
    ("divides by zero", "full", "machine.transitions.0.weight", "1/0"),
    ("string of digits", "full", "machine.transitions.0.weight", "1e3"),
    ("distinct strings", "full", "machine.states", lambda states: states + states[:1]),
    ("exactly the keys", "full", "machine.transitions.0.push", "g"),
    ("non-empty string", "full", "machine.internals", ["a", ""]),
    ("listed twice", "full", "machine.internals", ["a", "a"]),
    ("an integer", "full", "machine.version", True),
    ("rational, symbolic", "full", "machine.weights", "boolean"),
    ("allow a higher rank", "pairing", "upper.pairing", None),
    ("must start from", "pairing", "upper.pairing", []),
    ("does not hold", "pairing", "upper.forward.0.rows", shorter),
    ("does not hold", "pairing", "upper.backward.0.rows", shorter),
    ("non-zero entries", "pairing", "upper.forward.0.rows.0.0.2", "0"),
    ("does not hold", "gf(2)", "machine.weights", "gf(3)"),
    ("not prime", "gf(2)", "machine.weights", "gf(4)"),
    ("has a factor", "gf(4)", "machine.modulus", "x^2 + 1"),
    ("has a factor", "gf(4)", "machine.modulus", "x^2 + x"),
    ("not monic", "gf(4)", "machine.modulus", "x^3 + x + 1"),
    ("block's rank is lower", "symbolic", "machine.final", {"0": "1", "1": "1*t^1"}, "rank", 2),
    ("one value", "symbolic", "lower.image.point", []),
    ("block's rank is lower", "plane", "lower.image.point", ["3", "9"]),
    ("too shallow", "deep", "witness.program", [["x"]], "witness.word", [0]),
    ("must be whole", "shallow", "upper.summaries.whole", False),
    ("does not hold", "length", "length", 3),
    ("must start from", "length", "length", 3, "upper.forward", later),
    ("does not hold", "length", "length", None),
    ("does not hold", "length", "upper.forward.1.length", 2),
    ("allow a higher rank", "length", "upper.forward", None, "rank", 1),
    ("does not hold", "nested", "upper.summaries.span.0.rows", shorter),
    ("a step of another matrix", "nested", "lower.columns.0", [0, "nest", "c", "r"]),
    ("malformed rule", "nested", "lower.program.0", ["c"]),
    ("does not hold", "nested length", "length", 1),
    ("must be whole", "context", "upper.summaries.whole", False),
    ("do not generate", "context", "upper.summaries.generators.matrices", shorter),
    ("no length", "context", "length", 50),
    ("does not hold", "context length", "length", 2),
    ("may have weight", "shallow", "upper.depths", shorter),
    ("may have weight", "shallow", "upper.depths", []),
    ("does not hold", "shallow", "upper.depths.0", []),
    ("too shallow", "infinite", "machine.states", lambda states: [*states, "idle"]),
    ("residue is zero", "infinite", "machine.final", {}),
    ("differ on the span", "equal", "machines.0.final", {"0": "1"}),
    ("does not hold", "equal", "machines.0.transitions.-1.weight", "4"),
    ("do not generate", "equal", "summaries.generators.matrices", []),
    ("over the states", "equal", "summaries.generators.matrices.0.0.0", 4),
    ("different fields", "equal", "machines.1.weights", "gf(7)"),
    ("two kinds", "equal", "machines.1.internals", ["a", "c"]),
    ("does not hold", "equal rows", "summaries.whole", True),
    ("must start from", "equal wfa", "summaries.span", []),
    ("must start from", "equal wfa", "machines.1.initial", {"0": "2"}),
    ("residue is zero", "different", "witness.word", shorter),
    ("residue is zero", "different", "witness.image.prime", "2"),
    ("malformed", "different", "witness.program.0", [0, 0]),
]


@pytest.mark.parametrize("miss", NEAR_MISSES, ids=lambda miss: f"{miss[1]}: {miss[2]}")
def test_near_misses(miss):
    with pytest.raises(Rejected, match=miss[0]):
        check(edited(*miss[1:]))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("full", "the flat Hankel matrix of the 3-state, 3-transition WFA "),
        ("length", "the flat Hankel block up to length 2 of the 1-state, 4-transition VPA "),
        ("symbolic", "of t; this is the generic rank, and where it drops is not certified"),
        ("different", 'to the word ["c", "c", "a", "r", "c", "a", "r", "r", "c", "c", "a", "r",'),
    ],
)
def test_a_statement_says_what_was_checked(name, words):
    assert words in check(_valid(name))
    assert "generic" not in check(_valid("gf(4)"))


def test_stacks_of_every_height_are_told_apart():
    assert "exactly 31" in check(rank(dyck(2), length=4).certificate())


def test_a_nest_counts_as_two_symbols():
    word = Machine(SMALL, {0: 1}, {2: 1}, [(0, "c", 1, 1, "g"), (1, "r", 2, 1, "g")])
    certificate = rank(word, "context", 2).certificate()
    assert certificate["lower"]["columns"][-1][1] == "nest" and check(certificate)
    with pytest.raises(Rejected, match="longer than the length"):
        check(certificate | {"length": 1})
    unit = {"length": 0, "rows": [[[i, i, "1"] for i in range(3)]]}
    corner = {"length": 0, "rows": [[[0, 2, "1"]]]}
    summaries = {"whole": True, "span": [unit, corner | {"length": 2}], "generators": None}
    upper = dict.fromkeys(certificate["upper"]) | {"summaries": summaries, "backward": [corner]}
    assert check(certificate | {"upper": upper | {"backward": None}})
    upper["backward"].append({"length": 2, "rows": [[[0, 0, "1"]], [[2, 2, "1"]]]})
    with pytest.raises(Rejected, match="does not hold"):  # it lacks the context (c, r)
        check(certificate | {"upper": upper})


def test_only_primes_pass():
    """The large ones are the least strong pseudoprimes to the first primes: OEIS A014233."""
    fakes = [2047, 1373653, 25326001, 3215031751, 2152302898747, 3474749660383, 341550071728321]
    for n in [*range(2, 60), *fakes, 3825123056546413051, 318665857834031151167461]:
        certificate = edited("plane", "lower.image", {"prime": str(n), "point": ["1", "0"]})
        if n < 60 and all(n % d for d in range(2, n)):
            assert check(certificate)
        else:
            with pytest.raises(Rejected, match="not prime"):
                check(certificate)


@pytest.mark.parametrize(("degree", "irreducible"), [(4, 3), (5, 6), (6, 9)])
def test_only_irreducible_moduli_pass(degree, irreducible):
    """The counts over GF(2) are OEIS A001037."""
    constant = Machine(Alphabet(), {0: 1}, {0: 1}, [], weights=f"gf(2^{degree})")
    certificate, passed = rank(constant).certificate(), 0
    for coefficients in product((0, 1), repeat=degree):
        terms = (f"{c}*x^{k}" for k, c in enumerate((*coefficients, 1)))
        certificate["machine"]["modulus"] = " + ".join(terms)
        with suppress(Rejected):
            passed += bool(check(certificate))
    assert passed == irreducible


def test_the_sign_of_an_entropy_is_settled_past_thirty_digits():
    """log₂ 3 against the two fractions of 50 digits that are next to it."""
    digits = Context(80)
    below = int(digits.scaleb(digits.divide(digits.ln(3), digits.ln(2)), 50))

    def entropy_is_at_most(top):
        left = [{"times": "1", "of": [["X"]], "given": []}]
        right = [{"times": f"{top}/{10**50}", "of": [], "given": []}]
        return {
            "format": checker.FORMAT,
            "version": 1,
            "kind": "shannon-counterexample",
            "claim": {"left": left, "relation": "<=", "right": right},
            "given": [],
            "variables": ["X"],
            "outcomes": [[0], [1], [2]],
            "counts": [1, 1, 1],
        }

    assert "fails" in check(entropy_is_at_most(below))
    with pytest.raises(Rejected, match="satisfies the claim"):
        check(entropy_is_at_most(below + 1))


def test_a_fraction_of_an_inequality_is_one():
    half = [{"times": "1/2", "of": [["X"]], "given": []}]
    body = {"claim": {"left": half, "relation": ">=", "right": []}, "given": []}
    body["proofs"] = [{"inequalities": half, "multipliers": []}]
    assert checker.shannon_proof(body).startswith("1/2 H(X) >= 0 holds")


@pytest.mark.parametrize("version", [4, True, 1.0])
def test_another_version_is_not_read(version):
    with pytest.raises(Unreadable, match="version"):
        check(edited("full", "version", version))


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


JUNK = [None, True, [], {}, -1, 0, 1, 2, 3, 1.5, "", "0", "1", "-1", "2", "1/2", "a", "c", "g"]


@settings(max_examples=1_000)
@given(st.sampled_from(list(ANSWERS)), st.randoms(use_true_random=True))
def test_no_edit_that_makes_the_statement_false_passes(name, random):
    certificate = edited(name)
    for _ in range(random.randint(1, 3)):
        spots = list(places(certificate))
        node, key = random.choice(random.choice([spots, spots[:8], spots[:80]]))
        alike = [other[k] for other, k in spots if k == key]
        if random.random() < 0.2:
            del node[key]
        else:
            node[key] = copy.deepcopy(random.choice(random.choice([JUNK, alike])))
    try:
        check(certificate)
    except Rejected:
        return
    assert is_true(certificate)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_changed_weight_passes_only_if_the_statement_stays_true(name):
    key = "machines" if "machines" in _valid(name) else "machine"
    prefix, machine = ("machines.0", _valid(name)[key][0]) if key == "machines" else (key, None)
    for position in range(len((machine or _valid(name)[key])["transitions"])):
        for weight in ("0", "1", "-1", "3"):
            certificate = edited(name, f"{prefix}.transitions.{position}.weight", weight)
            try:
                check(certificate)
            except Rejected:
                continue
            assert is_true(certificate)


def test_limits(monkeypatch):
    with pytest.raises(TooLarge, match="digits"):
        check(edited("full", "machine.transitions.0.weight", "9" * 250_001))
    with pytest.raises(TooLarge, match="elements"):
        check(edited("gf(4)", "machine.weights", "gf(2^999)", "machine.modulus", "x^999 + 1"))
    monkeypatch.setattr(checker, "MAX_STEPS", 100_000)
    doubling = [["a"], *([k, k] for k in range(10_000))]
    with pytest.raises(TooLarge, match="steps"):
        check(edited("different", "witness.program", doubling))


def test_the_lone_file_opens_the_version_1_sample(tmp_path):
    lone = tmp_path / "checker.py"
    lone.write_bytes(Path(checker.__file__).read_bytes())
    done = subprocess.run(
        [sys.executable, "-I", "-S", lone, SAMPLE], capture_output=True, text=True, check=True
    )
    for said in ("rank exactly 7", "infinite rank", "the same weight", "different weights"):
        assert said in done.stdout


def test_the_schema_describes_every_stored_certificate():
    jsonschema = pytest.importorskip("jsonschema")
    schema = SAMPLE.parents[2] / "docs" / "schemas" / "certificate.json"
    validator = jsonschema.Draft202012Validator(json.loads(schema.read_text("utf-8")))
    for path in SAMPLE.parents[1].rglob("*.json"):
        if '"onps-certificate"' in (text := path.read_text("utf-8")):
            validator.validate(json.loads(text))
    assert validator.is_valid(_valid("full"))
    assert not validator.is_valid(edited("full", "rank", "3"))


@pytest.mark.parametrize("prime", [0, 2, 2**61 - 1])
@pytest.mark.parametrize("bits", [1, 13, 14, 29, 30, 64, 300])
@pytest.mark.parametrize("rows", [8, 15, 40])
def test_packed_rows_combine_as_plain_ones_do(prime, bits, rows):
    random, largest = Random(bits), 2**bits - 1
    ring = checker.Ring(prime)
    # Equal extreme entries make the largest sums, which a slot must still hold.
    draws = (lambda: largest), (lambda: -largest), (lambda: random.randint(-largest, largest))
    for entry, factor in product(draws, repeat=2):
        matrix = {i: {j: entry() for j in (*range(12), 100 + i // 2)} for i in range(rows)}
        factors = {i: factor() for i in range(rows + 2)}
        columns = {j for row in matrix.values() for j in row}
        sums = {j: sum(factors[i] * matrix[i].get(j, 0) for i in matrix) for j in columns}
        sums = {j: x % prime if prime else x for j, x in sums.items()}
        assert ring.combiner(matrix)(factors) == {j: x for j, x in sums.items() if x}


@pytest.mark.parametrize("prime", [2, 3, 251, 2**61 - 1])
def test_a_packed_basis_has_flints_rank(prime):
    random = Random(prime)
    left, right = (
        nmod_mat(*shape, [random.randrange(prime) for _ in range(math.prod(shape))], prime)
        for shape in ((30, 17), (17, 25))
    )
    rows, grows, found = (left * right).tolist(), checker.Ring(prime).basis(True), 0
    for count, row in enumerate(rows, 1):
        found += grows({(0, j): int(x) for j, x in enumerate(row) if x})
        assert found == nmod_mat(rows[:count], prime).rank()


@pytest.mark.parametrize("length", [None, 2])
def test_a_dense_flat_rank_is_checked_in_packed_rows(length):
    random, states = Random(0), range(12)
    symbols = SMALL if length else Alphabet(internals="ab")
    moves = [
        (p, a, q, random.randint(1, 9), "g" if symbols.kind(a) else None)
        for p, a, q in product(states, symbols.symbols, states)
    ]
    certificate = rank(Machine(symbols, {0}, {1}, moves), length=length).certificate()
    assert f"rank exactly {certificate['rank']} " in check(certificate)
    with pytest.raises(Rejected, match="the block's rank is lower"):
        check(certificate | {"rank": certificate["rank"] + 1})
