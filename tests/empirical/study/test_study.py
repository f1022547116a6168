import gzip
import json
import shutil
from collections import Counter
from dataclasses import replace
from importlib.util import find_spec
from random import Random

import numpy as np
import pytest
from scipy import stats

from onps.automata import InputError
from onps.empirical.predictors import Targets
from onps.empirical.predictors.excess import ALPHA, excess_loss
from onps.empirical.readers import Document
from onps.empirical.study import QUICK, add_corpus, load_results, load_splits, run_study
from onps.empirical.study.intervals import estimate, resampled
from onps.empirical.study.interventions import INTERVENTIONS, flatten
from onps.empirical.study.spectra import hankel_spectra
from onps.empirical.study.splits import read_texts
from onps.empirical.study.verdicts import conclude
from onps.formal.events import call, return_, symbol
from support.stories import story, write_stories

TINY = replace(QUICK, neural=find_spec("torch") is not None)
OPTIONS = ["--quick", "--neural" if TINY.neural else "--no-neural"]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return write_stories(tmp_path_factory.mktemp("texts"), range(30))


@pytest.fixture(scope="module")
def study(tmp_path_factory, texts):
    """Run on the development part, while the test's files cannot be read as text."""
    folder, sealed = tmp_path_factory.mktemp("study"), tmp_path_factory.mktemp("sealed") / "texts"
    corpus = add_corpus(folder, "tales", texts, "english")
    shutil.copytree(texts, sealed)
    for file in corpus.groups("test"):
        (sealed / file).write_bytes(b"\xff")
    run_study(folder, {"tales": sealed}, TINY)
    return folder


def test_no_author_is_in_two_parts(study):
    corpus = load_splits(study)["tales"]
    parts = [corpus.train, corpus.development, corpus.test]
    assert [len(part) for part in parts] == [9, 3, 3]
    for part in parts:
        assert all(file.startswith(f"{author}/") for author in part for file in part[author])


def test_authors_can_come_from_a_table(onps, texts, tmp_path):
    table = tmp_path / "authors.tsv"
    table.write_text("doc\tauthor\n" + "".join(f"story{i}\t{i % 10}\n" for i in range(30)))
    options = ["--format", "english", "--authors", table, "--per-group", 2]
    assert onps("study", "split", tmp_path, "x", texts, *options).status == 0
    corpus = load_splits(tmp_path)["x"]
    assert len(corpus.groups("train")) == 12
    assert all(file[-5] == author for file, author in corpus.groups("train").items())
    assert "a split is final" in onps("study", "split", tmp_path, "x", texts, *options).err


def test_a_packed_corpus_has_the_same_split_and_texts(study, texts, tmp_path):
    for file in texts.rglob("*.txt"):
        packed = tmp_path / f"{file.relative_to(texts)}.gz"
        packed.parent.mkdir(exist_ok=True)
        packed.write_bytes(gzip.compress(file.read_bytes()))
    corpus = load_splits(study)["tales"]
    assert corpus.read(tmp_path, "test") == corpus.read(texts, "test")
    assert list(read_texts(tmp_path, "english", 9)) == list(read_texts(texts, "english", 9))


def test_what_is_measured(study):
    corpus = load_results(study / "development.json").corpora["tales"]
    renamed = corpus["interventions"]["name permutation"]
    assert renamed["onps"] == {"value": 0, "interval": None}  # three groups are too few
    assert renamed["with spellings"]["value"] != 0
    for curve in corpus["budgets"].values():
        assert curve[0]["excess"] > 0
        assert curve[-1]["excess"] == curve[-1]["overflow"] == curve[-1]["eta"] == 0
        assert all(point["excess"] <= point["any_law"] for point in curve)
    assert "w1" not in (study / "development.json").read_text("utf-8")


def test_the_final_test_is_opened_once_and_nothing_is_fitted_again(onps, study, texts):
    command = ["study", "run", study, "--data", f"tales={texts}", *OPTIONS, "--final"]
    first = onps(*command)
    assert first.status == 0
    assert "H3: " in first.out
    assert "Structured(" not in first.err
    assert load_results(study / "results.json").corpora["tales"]["groups"] == sorted(
        load_splits(study)["tales"].test
    )
    second = onps(*command)
    assert second.status == 2
    assert "has been opened" in second.err


def test_a_fitted_study_runs_on_unseen_documents(onps, study, texts, tmp_path):
    fresh = write_stories(tmp_path, [500])
    options = ["--data", f"tales={texts}", "--unseen", f"tales={fresh}", "--json", *OPTIONS]
    result = onps("study", "run", study, *options)
    assert "Structured(" not in result.err
    assert "too few groups (1)" in result.err
    assert result.json["hypotheses"]["H1"]["verdict"] == "inconclusive"  # one group: no interval
    assert load_results(study / "unseen.json").corpora["tales"]["groups"] == ["author250"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [("tales", "NAME=FOLDER"), ("other=.", "no 'other' among"), ("tales={}", "has 0 of the 18")],
)
def test_bad_data_options(onps, study, tmp_path, data, cause):
    (tmp_path / "stray.txt").write_text("Not of this corpus.")
    result = onps("study", "run", study, "--data", data.format(tmp_path), *OPTIONS)
    assert result.status == 2
    assert cause in result.err


def test_splits_that_overlap_are_refused(study, tmp_path):
    splits = json.loads((study / "splits.json").read_text())
    splits["corpora"]["tales"]["test"] |= splits["corpora"]["tales"]["train"]
    (tmp_path / "splits.json").write_text(json.dumps(splits))
    with pytest.raises(InputError, match="listed twice"):
        load_splits(tmp_path)


@pytest.mark.parametrize("disturb", INTERVENTIONS.values())
def test_an_intervention_gives_another_nested_word_of_the_same_kinds(disturb):
    events = story(1, 600)
    changed = list(Document.from_events(disturb(events, Targets.of([events]), Random(0))))
    assert changed != events
    assert Counter(e.kind for e in changed) == Counter(e.kind for e in events)


def test_flattening_leaves_no_frame_inside_another():
    a, b, x = call("a"), call("b"), symbol("x")
    nested = [a, x, b, x, return_("b"), x, return_("a")]
    assert flatten(nested, None, None) == [a, x, return_("a"), b, x, return_("b"), x]


def test_the_overflow_envelope_is_attained():
    targets = Targets.of([[symbol("x")]])
    stream = targets.encode([symbol("x")] * 4)
    oracle = np.eye(len(targets))[[stream.symbols[0]] * 5]
    bounded = np.vstack([np.eye(len(targets))[0], oracle[1:]])
    found = excess_loss([(stream, oracle, (bounded, np.arange(4) == 0))])
    assert found["excess"] == pytest.approx(found["overflow_only"])
    assert found["excess"] == pytest.approx(-np.log(ALPHA) / 4)
    assert (found["eta"], found["unchanged"]) == (0, 1)


def test_spectra_count_the_states_of_a_simple_source():
    random = Random(0)
    for words, rank in ((["a", "b"], 1), (["ax", "bx"], 2)):
        events = [symbol(s) for _ in range(10_000) for s in random.choice(words)]
        targets = Targets.of([events])
        spectrum = hankel_spectra(targets, [targets.encode(events)])["flat"]
        assert sum(value > 2 * spectrum["noise"] for value in spectrum["values"]) == rank


def test_intervals_agree_with_scipy():
    totals = np.random.default_rng(1).normal(5, 1, 30)
    expected = stats.bootstrap([totals], np.mean, method="percentile", random_state=0)
    found = estimate(resampled(totals, np.ones(30)))
    assert found["interval"] == pytest.approx(expected.confidence_interval, abs=0.04)


def figures(losses, microseconds=10.0, state=100.0, copies=3):
    """Copies of four groups, in which each model has the loss 1 unless `losses` gives others."""
    names = ["local", "stack only", "no equality", "spellings only", "hybrid double"]
    names += [name + size for name in ("onps", "gru", "transformer") for size in ("", " half")]
    models = {
        name: dict.fromkeys(("shape", "reference", "lexical"), losses.get(name, [1] * 4) * copies)
        | {
            "microseconds": microseconds if "onps" in name else 20.0,
            "system_state_bits": state if "onps" in name else 200.0,
        }
        for name in names
    }
    return {
        "encoder": "causal",
        "is_english": True,
        "encoder_microseconds": 1.0,
        "best_flat": "gru",
        "best_neural": "gru",
        "events": [1] * 4 * copies,
        "names": [1] * 4 * copies,
        "interventions": {"name permutation": {"onps": {"value": 0, "interval": [0, 0]}}},
        "models": models,
    }


WINS = {"onps": [0.5] * 4, "stack only": [0.5] * 4}
MIXED = dict.fromkeys(WINS, (0.5, 0.5, 1.5, 1.5))


@pytest.mark.parametrize(
    ("corpora", "verdicts"),
    [
        ([figures(WINS)], "yes yes yes"),
        ([figures(WINS, copies=2)], "? ? ?"),
        ([figures({})], "no no no"),
        ([figures(MIXED)], "? ? ?"),
        ([figures(WINS), figures({})], "? ? ?"),
        ([figures(WINS | {"gru": [0.4] * 4})], "no yes no"),
        ([figures(WINS | {"spellings only": [0.4] * 4})], "yes no yes"),
        ([figures(WINS, state=300)], "yes yes no"),
        ([figures(WINS, microseconds=19)], "yes yes ?"),
        ([figures(WINS) | {"encoder_microseconds": 1000}], "yes yes ?"),
        ([figures(WINS) | {"encoder": "oracle"}], "yes yes ?"),
        ([figures(WINS) | {"is_english": False}], "? ? yes"),
    ],
)
def test_the_rules_of_the_verdicts(corpora, verdicts):
    short = {"supported": "yes", "not supported": "no", "inconclusive": "?"}
    found = conclude(dict(enumerate(corpora)))["hypotheses"]
    assert " ".join(short[hypothesis["verdict"]] for hypothesis in found.values()) == verdicts


def test_rho_and_delta():
    losses = {"local": [5] * 4, "onps": [3.5] * 4, "hybrid double": [3] * 4, "gru": [6] * 4}
    summary = conclude({"x": figures(losses)})["summaries"]["x"]
    assert (summary["rho"]["value"], summary["rho_flat"]) == (0.75, None)
    assert summary["delta"]["value"] == 1  # shape and reference each differ by 0.5


def test_a_run_replaces_neither_the_splits_nor_a_document_that_it_never_opens(onps, study, texts):
    sealed = texts / next(iter(load_splits(study)["tales"].groups("test")))
    for file in (study / "splits.json", sealed):
        before = file.read_bytes()
        result = onps("study", "run", study, "--data", f"tales={texts}", *OPTIONS, "-o", file)
        assert (result.status, "one of the inputs" in result.err) == (2, True)
        assert ("studying" in result.err, file.read_bytes()) == (False, before)


def test_the_command_adds_a_second_corpus_to_the_splits(onps, texts, tmp_path):
    for name in "ab":
        onps("study", "split", tmp_path, name, texts, "--format", "english")
    assert list(load_splits(tmp_path)) == ["a", "b"]


def test_a_run_reports_what_its_readers_counted(onps, tmp_path):
    for author in range(10):
        file = tmp_path / "data" / f"author{author}" / "a.xml"
        file.parent.mkdir(parents=True)
        file.write_text('<!DOCTYPE a SYSTEM "a.dtd"><a>&x;' + "<b>t</b>" * (40 + author) + "</a>")
    (tmp_path / "data" / ".DS_Store").touch()
    corpus = add_corpus(tmp_path, "x", tmp_path / "data", "xml")
    command = "study", "run", tmp_path, "--data", f"x={tmp_path / 'data'}", "--quick", "--no-neural"
    unsealed = len(corpus.groups("train")) + len(corpus.groups("development"))
    assert onps(*command, "--json").json["notes"] == {
        "hidden_files": 1,
        "unread_entities": unsealed,
    }
    assert f"hidden_files: 1, unread_entities: {unsealed}\n" in onps(*command).err  # from the cache
    assert onps(*command, "--final", "--json").json["notes"]["unread_entities"] == 10
