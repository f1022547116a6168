"""Models that condition on a path and on several siblings, against the formula on plain dicts."""

import math
import pickle
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import onps
from onps.automata.fitted import FittedModel, Order
from onps.automata.fitted.contexts import NOVEL
from onps.automata.fitted.grammar import CompactGrammar
from onps.automata.inside.solver import inside_weights
from support.counting import corpora, count_triples, nested_words

orders = st.builds(Order, st.integers(1, 3), st.integers(1, 3), st.integers(1, 2), st.just(4))


def model_of(words, order, **options):
    return FittedModel(count_triples(words, *order[:2]), order=order, **options)


def events(word, order):
    """Each symbol with its path and its history, where "" is the root or the start."""
    calls, histories = [""], [[""]]
    for symbol in [*word, ">"]:
        outcome = "" if symbol[0] == ">" else symbol
        yield tuple(calls[-order.path :]), tuple(histories[-1][-order.siblings :]), outcome
        if symbol[0] == ">":
            histories.pop()
            histories[-1:] = [[*each, calls.pop()] for each in histories[-1:]]
        elif symbol[0] == "<":
            calls.append(symbol)
            histories.append([""])
        else:
            histories[-1].append(symbol)


def by_the_formula(words, order, word):
    seen = [event for each in words for event in events(each, order)]
    frames = Counter(path[i:] for path, _, x in seen if not x for i in range(len(path)))
    kept = {p for p, n in frames.items() if order.support <= n < frames[p[1:]]}
    kept |= {path[:stop] for path in kept for stop in range(1, len(path))}
    rows = defaultdict(Counter)
    for path, history, outcome in seen:
        for frame in (path[i:] for i in range(len(path)) if path[i:] in kept or i + 1 == len(path)):
            for context in [*((frame, history[i:]) for i in range(len(history) + 1)), None]:
                rows[context][outcome] += 1
                if rows[context][outcome] > 1:  # a shorter context counts each longer one once
                    break
    weight, kinds = Fraction(1), [("",)]
    for (_, history, outcome), symbol in zip(events(word, order), [*word, ">"], strict=True):
        frame, chance = kinds[-1], NOVEL.get(outcome, 0)
        for context in [None, *((frame, history[i:]) for i in range(len(history), -1, -1))]:
            if row := rows.get(context):
                scale = order.scaling if context and len(row) == 1 and row.total() >= 32 else 1
                chance = Fraction(scale * row[outcome] + len(row) * chance)
                chance /= scale * row.total() + len(row)
        weight *= chance
        if symbol[0] == ">":
            kinds.pop()
        elif symbol[0] == "<":
            path = (*frame, symbol)[-order.path :]
            known = (path[i:] for i in range(len(path)) if path[i:] in kept)
            kinds.append(next(known, path[-1:]))
    return weight


@given(corpora, st.sampled_from([1, 40]), orders, nested_words)
def test_weights_are_those_of_the_formula(words, copies, order, other):
    model = model_of(words * copies, order, closing=Fraction(0))
    runner = model.compile()
    for word in [*words, [*map(model.known, other)]]:
        assert model.weight(word) == (weight := by_the_formula(words * copies, order, word))
        assert runner.log_weights([word])[0] == pytest.approx(math.log(weight), abs=1e-9)


@settings(max_examples=15)
@given(corpora, orders, nested_words)
def test_the_expansion_and_the_grammar_have_the_same_weights(words, order, word):
    model = model_of(words, order)
    explicit = model.expand()
    assert explicit.is_deterministic and explicit.weight(word) == model.weight(word)
    rules = CompactGrammar(model, 10**6).rules
    assert all(sum(rule.weight for rule in own) == 1 for own in rules)
    assert inside_weights(rules, lambda budget: [], 10**7, exact=True)[0] == 1
    assert onps.expect(model).length == pytest.approx(model.expected_length, rel=1e-6)
    prefix = [*map(model.known, word)][:3]
    ours = onps.Predictor(model).feed(prefix)
    following, _ = model.distribution(model.after(prefix))
    assert pickle.loads(pickle.dumps(ours)).next().next == pytest.approx(following)


def test_the_same_keys_mean_something_else_under_another_path():
    right = ["<user", "<o", ".name", ">o", ">user", "<card", "<o", ".cvv", ">o", ">card"]
    swapped = [{".name": ".cvv", ".cvv": ".name"}.get(symbol, symbol) for symbol in right]
    short, long = (model_of([right] * 50, Order(path)) for path in (1, 2))
    assert short.weight(right) == short.weight(swapped)
    assert long.weight(right) > 10**4 * long.weight(swapped)


def test_a_merged_model_conditions_on_what_both_do():
    words = [["<a", ".x", "<b", ".y", ".x", ">b", ">a"], [".x", ".y", ".y"]]
    merged = model_of(words, Order(2, 3)).merge(model_of(words, Order(3, 1)))
    assert merged == model_of(words * 2, Order(2, 1))


def test_counts_too_large_for_machine_integers_stay_exact():
    words = [["<a", ".x", ">a", "<b", "<a", ".y", ">a", ">b"]]
    counts = dict.fromkeys(count_triples(words, 2, 2), 10**18 - 1)
    model = FittedModel(counts, order=Order(2, 2, 1, 4), closing=Fraction(0))
    assert model.counts == counts and 0 < 1 - model.weight(words[0]) < Fraction(1, 10**17)


def test_the_version_3_sample_keeps_its_weights_and_its_layout(tmp_path):
    model = onps.load(Path(__file__).with_name("model-3.json"))
    record = {"level": "info", "tags": {"new": 1}}
    (word,) = onps.symbols_of(model, record)
    assert word[2:6] == ('.string="info"', ">level:", "<tags:", "<object") and "<*" in word
    assert math.log(model.weight(word)) == pytest.approx(-0.5102280065592599, abs=1e-12)
    onps.save(model, tmp_path / "copy.json")
    copy = onps.load(tmp_path / "copy.json")
    assert (copy, copy.held_out) == (model, model.held_out) and sum(model.held_out.values()) == 40
    onps.save(model.expand(), tmp_path / "machine.json")
    assert onps.load(tmp_path / "machine.json").reading == model.reading
