"""Training a declaration, held to maxima that are known in closed form."""

import math
from dataclasses import replace

import pytest

import onps
from onps.automata import InputError
from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.registers import Discipline


def people(*stories):
    return [[name(who, "person") for who in story] for story in stories]


def echo(again, fresh, stop, **more):
    """One slot. The first name is free, so the three weights are one distribution."""
    return ONPS(
        rule=lambda view, event: Step(
            (again if event.code == "eq" else fresh) if view.slots else 1
        ),
        final=lambda view: stop if view.slots else 0,
        slots=1,
        types=["person"],
        pins=False,
        **more,
    )


STORIES = people("aaab", "abbb", "cc")  # 5 repeats, 2 changes and 3 ends


class Own(Discipline):
    pass


@pytest.mark.parametrize("policy", ["lru", "scoped", Own()], ids=["lru", "scoped", "own"])
def test_a_distribution_gets_its_relative_frequencies(policy):
    model = echo("a", "f", "s", parameters=["a", "f", "s", "unused"], policy=policy)
    found = onps.train(model, STORIES, distributions=[["a", "f", "s"]])
    assert found.parameters == pytest.approx({"a": 0.5, "f": 0.2, "s": 0.3, "unused": 0})
    replayed = sum(math.log(found.model.weight(story)) for story in STORIES)
    assert replayed == pytest.approx(found.log_likelihoods[-1])
    assert found.machine.reading == found.model.compile().machine.reading


@pytest.mark.parametrize("weights", [("g*p", "g*(1 - p)", "1 - g"), ("p * g", "g/2", 1)])
def test_formulas_and_products_reach_the_same_maximum(weights):
    found = onps.train(echo(*weights, parameters=["g", "p"]), STORIES)
    best = 5 * math.log(0.5) + 2 * math.log(0.2) + 3 * math.log(0.3)
    assert found.log_likelihoods[-1] == pytest.approx(best, abs=1e-5)


def test_the_values_of_a_declaration_are_the_start():
    model = echo("p * g", "1/2 * g", 1, parameters=["g", "p"]).at(g="1/2", p="1/2")
    (first,) = onps.train(model, STORIES, rounds=1).log_likelihoods
    assert first == pytest.approx(7 * math.log(1 / 4) + 3 * math.log(1 / 2))
    (first,) = onps.train(model, STORIES, rounds=1, start={"p": 1}).log_likelihoods
    assert first == pytest.approx(5 * math.log(1 / 2) + 5 * math.log(1 / 4))


def test_names_on_the_stack_are_trained_on():
    """A frame's own name is gone when it returns, so only `scoped` sees the last as a repeat."""

    def story(last):
        (names,) = people("ab" + last)
        return [names[0], call("f"), names[1], return_("f"), names[2]]

    def shaped(view, event):
        due = ["name", "call", "name", "return", "name", None][view.control]
        if due != ("name" if event.type else event.code):
            return None
        return Step("p" if view.control == 4 and event.code == "eq" else 1, view.control + 1)

    model = replace(
        echo(1, 1, 1, parameters=["p"], frames=["f"], controls=range(6)),
        rule=shaped,
        final=lambda view: int(view.control == 5),
    )
    for policy, odds in (("scoped", 3), ("lru", 1 / 3)):
        found = onps.train(replace(model, policy=policy), [story(last) for last in "aaab"])
        assert found.parameters["p"] == pytest.approx(odds, rel=1e-3)


@pytest.mark.parametrize(
    ("model", "inputs", "options", "message"),
    [
        (echo(1, 1, 1), STORIES, {}, "no parameters to fit"),
        (echo("p", "p", 1, parameters=["p"]), STORIES, {"start": {"q": 1}}, "no parameter 'q'"),
        (echo("p", "q", 1, parameters=["p"]), STORIES, {}, "unknown variable 'q'"),
        (echo("p", 0, 1, parameters=["p"]), STORIES, {}, "new0:person"),
        (echo("p", "p", 1, parameters=["p"], policy=Own()), ["a.py"], {}, "list of histories"),
    ],
)
def test_bad_input_is_named(model, inputs, options, message):
    with pytest.raises(InputError, match=message):
        onps.train(model, inputs, **options)
