from random import Random

import pytest
from scipy import stats

from onps.empirical.memory import Comparison, compare
from onps.empirical.memory.tasks import FURTHER_TASKS, TASKS


def pairs(documents):
    return {(d[0].label, d[(len(d) - 1) // 2].label) for d in documents}


@pytest.mark.parametrize("title", ["held-out", "function", *FURTHER_TASKS])
def test_no_question_is_shown_in_either_order(title):
    for seed in range(5):
        task = (TASKS | FURTHER_TASKS)[title](Random(seed))
        shown, asked = pairs(task.train), pairs(task.questions)
        assert len(asked) >= 24 and not shown & (asked | {(b, a) for a, b in asked})


def test_commuted_pairs_are_shown_in_the_other_order_alone():
    task = TASKS["commuted"](Random(0))
    shown = pairs(task.train)
    assert all((b, a) in shown and (a, b) not in shown for a, b in pairs(task.questions))


def test_the_held_out_task_is_addition_under_a_labelling_that_the_seed_draws():
    first, second = (TASKS["held-out"](Random(seed)) for seed in (0, 1))
    assert first.design.values != second.design.values
    for document in first.train + first.questions:
        a, b, answer = (first.design.values[event.label] for event in document)
        assert (a + b) % 11 == answer


def test_learnt_codes_generalise_where_random_ones_cannot():
    learnt = ["contrastive", "spectral", "discovered"]
    found = compare(["held-out", "random"], [*learnt, "commutative product"], seeds=3).means
    assert min(found["held-out"][model] for model in learnt) >= 0.9
    assert max(found["held-out"]["commutative product"], *found["random"].values()) < 0.25


def test_contrastive_codes_learn_the_law_and_do_not_just_eliminate():
    found = compare(["modulo-31", "latin"], ["contrastive", "elimination"], seeds=1).means
    assert found["modulo-31"]["contrastive"] >= 0.9 > 0.3 > found["modulo-31"]["elimination"]
    assert found["latin"]["elimination"] > 0.7 > found["latin"]["contrastive"]


def test_a_stack_and_registers_reach_what_a_window_cannot():
    found = compare(["long-range", "renamed"], ["cells", "vpa", "onps"], seeds=1).means
    for row in found.values():
        assert row["cells"] < 0.5 and row["vpa"] == row["onps"] == 1


def test_the_transformer_runs_a_task():
    pytest.importorskip("torch")
    assert compare(["cycle"], ["transformer"], seeds=1).means["cycle"]["transformer"] > 0.9


def test_the_intervals_are_students():
    values = [0.2, 0.5, 0.4, 0.9, 0.3]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert Comparison({"t": {"m": values}}, {}).margin("t", "m") == pytest.approx((high - low) / 2)


def test_a_finding_can_fail():
    row = {"cells + summed": [1.0], "symmetric cells": [1.0], "cells": [0.0]}
    found = Comparison(dict.fromkeys(("recall", "commuted", "held-out"), row), {"hebbian": 0.1})
    assert [finding.holds for _, finding in found.findings()] == [False] * 3


def test_the_command_reports_the_three_findings(onps):
    models = [f"--model={m}" for m in ("cells", "symmetric cells", "cells + summed", "hebbian")]
    found = onps("memory", *models, "--seeds", 2, "-R", 256, "--json").json
    assert list(found["tasks"]) == list(TASKS) and found["tasks"]["recall"]["cells"] == 1
    assert [finding["holds"] for finding in found["findings"].values()] == [True] * 3
    table = onps("memory", "recall", "held-out", "--model=hand-designed", "--seeds=2").out
    assert table.splitlines()[-1].split() == ["hand-designed", "-", "100", "±0"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["adding"], 2, "no task 'adding'"),
        (["--model", "lstm"], 2, "no model 'lstm'"),
        (["-R", 10**11], 3, "limit"),
        (["--seeds", 10**9], 3, "1000"),
    ],
)
def test_the_command_refuses_bad_arguments(onps, arguments, status, message):
    result = onps("memory", *arguments)
    assert result.status == status and message in result.err
