"""The published study's files. They are also the version-1 samples of their formats."""

import re
from pathlib import Path

import numpy as np
import pytest

from onps.empirical.study import load_results, load_splits, plots
from onps.empirical.study.storage import rounded
from onps.empirical.study.verdicts import conclude

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def results():
    return load_results(ROOT / "paper/study/results.json")


def test_the_conclusions_follow_from_the_figures(results):
    assert rounded(conclude(results.corpora)) == results.conclusions


def test_the_results_are_those_of_the_stored_test_parts(results):
    splits = load_splits(ROOT / "paper/study")
    assert results.part == "test"
    assert {name: corpus["groups"] for name, corpus in results.corpora.items()} == {
        name: sorted(corpus.test) for name, corpus in splits.items()
    }


def test_the_manual_states_the_stored_verdicts(results):
    manual = (ROOT / "docs/study.md").read_text("utf-8")
    for name, found in results.conclusions["hypotheses"].items():
        assert f"| {name} | **{found['verdict']}** |" in manual


def test_each_interval_in_the_manual_is_a_stored_effect(results):
    manual = (ROOT / "docs/study.md").read_text("utf-8")
    effects = [
        np.array([effect["value"], *effect["interval"]])
        for found in results.conclusions["hypotheses"].values()
        for case in found["corpora"].values()
        for effect in case["conditions"].values()
        if effect["interval"]
    ]
    effects += [-effect[[0, 2, 1]] for effect in effects]  # a gain, told as a loss
    quoted = re.findall(r"(\d\.\d+) \[(\S+), (\S+)\]", manual)
    assert quoted
    for numbers in quoted:
        digits = len(numbers[0]) - 2
        assert numbers in [tuple(f"{x:.{digits}f}" for x in effect) for effect in effects]


def test_each_plot_has_a_panel_for_each_corpus(results):
    for plot in (plots.plot_losses, plots.plot_frontier, plots.plot_budgets, plots.plot_dimensions):
        titles = [axes.get_title().split()[0] for axes in plot(results).axes if axes.get_title()]
        assert titles == list(results.corpora)
