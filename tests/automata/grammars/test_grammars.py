"""Grammars against a sum over derivations, and against NLTK's parsers."""

import math
import re
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import assume, given, settings, strategies as st

import onps
from onps import InputError, LimitError, grammar
from onps.automata.grammars import notation, silent

NAMES = "SAB"
LONGEST = 4


def times(left, right):
    found = Counter()
    for (u, x), (v, y) in product(left.items(), right.items()):
        if len(u + v) <= LONGEST:
            found[u + v] += x * y
    return found


def series(item, known):
    """An item is a symbol, a list of weighted alternatives, or an operator with an item."""
    if isinstance(item, str):
        return known[item] if item in NAMES else Counter({item: 1})
    found = Counter()
    if isinstance(item, list):
        for items, weight in item:
            term = {"": weight}
            for each in items:
                term = times(term, series(each, known))
            found.update(term)
        return found
    power, inner = Counter({"": 1}), series(item[1], known)
    assume(item[0] == "?" or not inner[""])
    for count in range(2 if item[0] == "?" else LONGEST + 1):
        found.update(power if count or item[0] != "+" else {})
        power = times(power, inner)
    return found


def derivations(rules):
    """The weights of the short words, by derivations of growing height until none is new."""
    known = {name: Counter() for name in NAMES}
    for _ in range(25):
        before, known = known, {name: +series(rules[name], known) for name in NAMES}
        if known == before:
            return known["S"]
        assume(all(weight.denominator < 10**60 for s in known.values() for weight in s.values()))
    return assume(False)


def written(item):
    if isinstance(item, str):
        return item if item in NAMES else f"'{item}'"
    if isinstance(item, tuple):
        return written(item[1]) + item[0]
    return "(" + " | ".join(f"{' '.join(map(written, i))} [{w}]" for i, w in item) + ")"


@st.composite
def choices(draw, left, right, middle, depth=2):
    """Alternatives in which these nonterminals may stand at the left, the right and elsewhere."""
    alternatives = []
    for _ in range(draw(st.integers(1, 3))):
        items, size = [], draw(st.integers(0, 3))
        for position in range(size):
            sides = left * (position == 0), right * (position == size - 1)
            kind = draw(st.sampled_from(["symbol"] * 4 + ["nest", "?", "*", "+", "group"] * depth))
            if kind == "symbol":
                items.append(draw(st.sampled_from("ab" + middle + 2 * "".join(sides))))
            elif kind == "nest":
                inner = draw(choices(NAMES, NAMES, NAMES, 0))
                items += ["[", inner, "]"]
            elif kind in "*+":
                items.append((kind, [(["a", draw(choices("", "", middle, 0))], Fraction(1, 5))]))
            else:
                inner = draw(choices(*sides, middle, depth - 1))
                items.append(inner if kind == "group" else (kind, inner))
        alternatives.append((items, Fraction(1, draw(st.integers(1, 4)))))
    return alternatives


@st.composite
def grammars(draw):
    """Each of one or two groups of nonterminals recurses on one side."""
    cut, rules = draw(st.integers(1, 3)), {}
    for group, lower in (NAMES[:cut], NAMES[cut:]), (NAMES[cut:], ""):
        sides = draw(st.sampled_from([(group, ""), ("", group)]))
        rules |= {name: draw(choices(*sides, lower, 1)) for name in group}
    return rules


@pytest.mark.parametrize("copied", [32, -100])
@settings(max_examples=max(120, settings().max_examples))
@given(rules=grammars())
def test_a_word_weighs_the_sum_over_its_derivations(rules, copied):
    expected = derivations(rules)
    text = "%brackets '[' ']'\n" + "\n".join(f"{n} -> {written(rules[n])[1:-1]}" for n in NAMES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(silent, "_ALWAYS_COPIED", copied)  # both ways of removing silent arcs
        machine = grammar(text)
    for word in onps.Alphabet("[", "]", "ab").well_matched_words(LONGEST):
        assert machine.weight(word) == expected["".join(word)], (text, word)


@pytest.mark.parametrize(
    ("text", "word", "weight"),
    [
        ("S -> S [1/2] | 'a' [1/4]", "a", "1/2"),
        ("S -> A [1/2] | 'a'\nA -> S [1/3] | 'a'", "a", "9/5"),
        ("S -> ('a' | [1/2])*", "a", "4"),
        ("S -> S ('a' | [1/2]) | 'b'", "ba", "4"),
        ("S -> 'a' | A\nA -> A", "a", "1"),
        ("S -> 'a' | A [0]\nA -> A | 'a'", "a", "1"),
        ("%weights boolean\nS -> S | 'a'", "a", "1"),
        ("%weights tropical\nS -> S 'a' [2] | S 'a' [3] | S [1] | [5]", "aa", "9"),
        ("%weights gf(5)\nS -> 'a' S [2] | 'a' S | ''", "aa", "4"),
        ("%weights symbolic z t # two\nS -> S [t] | 'a' [z]", "a", "z/(1 - t)"),
        ("% start B\nA -> 'a'\nB -> A \\\n A\n  | A [2]", "a", "2"),
        ("S->'#' (\n\"'\"\n)? # '", "#'", "1"),
        ("%brackets '(' ']' '(' ')'\nS -> '(' S ']' [2] | '(' ')'", "(()]", "2"),
        ("%trees\n%brackets '(' ')'\nS -> '(' | 'a b' [3]", "<S .a%20b >S", "3"),
    ],
)
def test_weights_worked_by_hand(text, word, weight):
    machine = grammar(text)
    assert machine.weight(word) == machine.semiring(weight)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "line 1, column 1: the grammar has no rule"),
        ("S -> 'a'\nT 'b'", "line 2, column 3: expected ->"),
        ("S -> 'a", "line 1, column 6: this quote"),
        ("S -> ('a'\nT -> 'b'", "line 1, column 6: this ( is not closed"),
        ("S -> 'a')", "line 1, column 9"),
        ("S -> * 'a'", "line 1, column 6"),
        ("S -> a", "line 1, column 6: a has no rule"),
        ("%start T\nS -> 'a'", "line 1, column 8: T has no rule"),
        ("S -> 'a' [x]", "line 1, column 10: not a rational weight"),
        ("S -> 'a' [1] 'b' [2]", "line 1, column 18"),
        ("%weights what\nS -> 'a'", "line 1, column 1: unknown weights"),
        ("%brackets '('\nS -> 'a'", "line 1, column 1: expected"),
        ("%brackets '(' ')'\nS -> '(' A\nA -> ')'", "line 2, column 6: the bracket '('"),
        ("%brackets '(' ')'\nS -> '('* ')'*", "line 2, column 6: the bracket '('"),
        ("S -> 'a' S 'b'", "line 1, column 10: the cycle S -> S recurses in the middle"),
        ("S -> A 'a' | 'x'\nA -> 'b' S", "the cycle S -> A -> S recurses at the left"),
        ("S -> S S | 'x'", "the cycle S -> S"),
        ("S -> ('x' S)*", "the cycle S -> S"),
        ("S -> S | 'a'", "S can repeat without reading a symbol"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(text, says):
    with pytest.raises(InputError, match=re.escape(says)):
        grammar(text)


N = 1000
FAMILIES = {
    "right": [f"A{i} -> 'a' A{i + 1} | 'b' A0 |" for i in range(N)],
    "left": [f"A{i} -> A{i + 1} 'a' | A0 'b' | 'c'" for i in range(N)],
    "units": [f"A{i} -> A{i + 1} | 'a{i}'" for i in range(N)],
    "nests": [f"A{i} -> '(' A{i + 1} ')' '(' A{i + 1} ')' | 'a'" for i in range(N)],
    "trees": ["%trees", *(f"A{i} -> A{i + 1} A{i // 2} A0 | 'a'" for i in range(N))],
    "lexicon": [f"A0 -> 'a{i}' 'b{i}'? (A{N} | 'c')\nA{N} -> 'w{i}'" for i in range(N)],
    "deep": ["A0 -> " + "('a' | '(' " * 3 * N + " ')')" * 3 * N],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_size_follows_the_grammar(family):
    machine = grammar("\n".join(["%brackets '(' ')'", *FAMILIES[family], f"A{N} -> 'z'"]))
    assert N <= len(machine.transitions) <= 12 * N


def test_limits(monkeypatch):
    doubling = "".join(f"A{i} -> A{i + 1} A{i + 1}\n" for i in range(60)) + "A60 -> 'a'"
    with pytest.raises(LimitError, match="outside brackets needs more than the budget"):
        grammar(doubling, budget=10_000)
    monkeypatch.setattr(notation, "MAX_GRAMMAR_LENGTH", 5)
    with pytest.raises(LimitError, match="5 characters"):
        grammar("S -> 'a'")


@pytest.mark.parametrize("item", ["'a' ", "|", "*", "(U) "])
def test_too_many_items_are_refused_before_the_rest_is_read(monkeypatch, item):
    monkeypatch.setattr(notation, "DEFAULT_BUDGET", 20)
    text = "S -> 'a'\nU -> 'a' " + item * 30
    assert grammar(text, budget=100).weight("a") == 1
    with pytest.raises(LimitError, match="the grammar needs more than the budget of 20 "):
        grammar(text + "$", budget=10)


def test_too_many_parameters_are_refused():
    names = " ".join(f"t{i}" for i in range(100_000))
    with pytest.raises(LimitError, match="100,000 parameters"):
        grammar(f"%weights symbolic {names}\nS -> 'a'")


ENGLISH = """
# attachment is ambiguous
% start S
NP -> Det N [0.5] | NP PP [0.25] | "Ann" [.1] | 'I' [0.15]
S -> NP VP/x [1.0]
Det -> 'the' [0.8] | "Ann's" [0.2]
N -> 'man' [0.5] | \\
     'telescope' [0.5]
VP/x -> VP/x PP [0.1] | V-t NP [0.7] | V-t [0.2]
V-t -> [0.35] 'ate' | 'saw' [0.65]
PP -> 'with' NP [1.0]
"""


def tree_word(tree):
    if isinstance(tree, str):
        return ["." + tree]
    return ["<" + tree.label(), *(s for c in tree for s in tree_word(c)), ">" + tree.label()]


def test_trees_weigh_what_nltk_says(tmp_path):
    nltk = pytest.importorskip("nltk")
    (tmp_path / "english.pcfg").write_text(ENGLISH)
    machine = onps.load(f"{tmp_path}/english.pcfg#trees")
    parser = nltk.InsideChartParser(nltk.PCFG.fromstring(ENGLISH))
    trees = [*parser.parse("I saw Ann's man with the telescope with Ann".split())]  # noqa: SIM905
    assert len(trees) == 5
    for tree in trees:
        assert math.isclose(machine.weight(tree_word(tree)), tree.prob())
    assert onps.mass(machine).exact == 1


def test_words_weigh_the_number_of_nltk_parses():
    nltk = pytest.importorskip("nltk")
    text = "E -> E '+' T | T | E T\nT -> '(' E ')' | 'x' O | 'x'\nO -> '+' O |"
    parser, machine = (
        nltk.ChartParser(nltk.CFG.fromstring(text)),
        grammar("%brackets '(' ')'\n" + text),
    )
    words = [word for word in machine.alphabet.words(4) if word]
    counts = [len([*parser.parse(word)]) for word in words]
    assert max(counts) > 4
    assert [machine.weight(word) for word in words] == counts
