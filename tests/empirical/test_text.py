"""Plain text, Unicode's forms, and the readers' counts, from the input to the stored model."""

import copy
import json
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import pytest

from onps import Document, InputError, equivalent, fit, load, read, save, score
from onps.automata import AmbiguityWarning
from onps.automata.checker import check
from onps.automata.fitted import FittedModel
from onps.empirical import parallel
from onps.empirical.readers import words
from onps.formal.events import name

TEXT = "if a <= b\nx >> 2\nI <3 you\na <= b >= c\n>quoted <a\nno signs\n"
COMPOSED = "café 한"
DECOMPOSED = normalize("NFD", COMPOSED)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit_words(text, **options):
    return fit(StringIO(text), format="words", **options)


@pytest.mark.parametrize("block", [4, 1 << 18])
def test_plain_text_is_an_n_gram_of_every_line(monkeypatch, block):
    monkeypatch.setattr(words, "BLOCK_BYTES", block)
    with pytest.warns(AmbiguityWarning, match="plain text.*--nested"):
        model = fit_words(TEXT, siblings=1)
    pairs = (pair for line in TEXT.splitlines() for pair in pairwise(["", *line.split(), ""]))
    assert model.counts == Counter(("", *pair) for pair in pairs)
    assert model == fit_words(TEXT, plain=True, siblings=1)
    assert fit_words(TEXT, plain=False, skipped=print).seen[0] == 2


def test_workers_agree_on_the_reading(monkeypatch):
    monkeypatch.setattr(parallel, "TASK_BYTES", 4)
    with ThreadPoolExecutor(2) as executor:
        with pytest.warns(AmbiguityWarning):
            assert fit_words(TEXT, executor=executor) == fit_words(TEXT)
        nested = fit_words(TEXT + "<p x >p\n", executor=executor, skipped=print)
    assert nested == fit_words(TEXT + "<p x >p\n", plain=False, skipped=print)


def test_a_plain_model_keeps_its_reading():
    model, word = fit_words("a <= b\n", plain=True), ["a", "<=", ">>", "<9"]
    save(model, "model.json")
    save(model.expand(), "machine.json")
    weight = model.weight(word)
    assert weight == model.weight(["a", "<=", "new", "new"]) > 0
    assert load("model.json").weight(word) == load("machine.json").weight(word) == weight
    assert copy.deepcopy(model) == model
    assert (model + model).weight(word) == 2 * weight
    for machine in (model, model.expand()):
        assert next(score(machine, [word])).log_weight == pytest.approx(math.log(weight))
    assert check(equivalent(model, fit_words("a << b\n", plain=True)).certificate())
    assert fit_words("a b\n").weight(word) > 0
    assert model.merge(model).seen == (2, 6)
    with pytest.raises(InputError, match="plain text and another as a call"):
        model.merge(fit_words("<p >p\n"))
    assert fit_words("a b\n").merge(fit_words("<p >p\n")).weight(["<p", "a", ">p"]) > 0


def test_a_model_of_version_one_reads_as_it_did():
    old = FittedModel(fit_words(COMPOSED, siblings=1).counts)
    save(old, "old.json")
    assert json.loads(Path("old.json").read_text())["version"] == 1
    results = score(load("old.json"), [["a", "<="], DECOMPOSED.split(), ["new", "new"]])
    dead, decomposed, unseen = results
    assert dead.sign == 0 and decomposed.log_weight == unseen.log_weight


@pytest.mark.parametrize("text", [TEXT, "<() <3: .x >3: >()\n", "<= <1 a >1 >=\n"])
def test_samples_can_be_fitted(onps, text):
    assert onps("fit", "-", "-o", "m.json", stdin=text * 9).status == 0
    sample = onps("sample", "m.json", "-n", 50, "--seed", 1).out
    facts = onps("fit", "-", "-o", "again.json", "--json", stdin=sample).json
    assert (facts["documents"], facts["skipped"]) == (50, 0)
    assert load("again.json").alphabet.calls == load("m.json").alphabet.calls


@pytest.mark.parametrize("block", [3, 1 << 18])
@pytest.mark.parametrize("chars", [False, True])
def test_two_forms_of_a_text_are_one(monkeypatch, chars, block):
    monkeypatch.setattr(words, "BLOCK_BYTES", block)
    one, other = (" ".join([text] * 20) for text in (COMPOSED, DECOMPOSED))
    model = fit_words(other, chars=chars)
    assert (
        model == fit_words(one, chars=chars) and ("é" if chars else "café") in model.alphabet.index
    )
    assert model.weight(DECOMPOSED) == model.expand().weight(DECOMPOSED) == model.weight(COMPOSED)
    first, second = score(model, StringIO(f"{one}\n{other}\n"), format="words")
    assert first.log_weight == pytest.approx(second.log_weight)


def test_two_forms_of_a_key_or_a_name_are_one():
    assert fit({DECOMPOSED: 1}) == fit({COMPOSED: 1})
    model = fit(Document.from_events([name(COMPOSED, "place"), name(DECOMPOSED, "place")]))
    assert model.counts["", "new0:place", "eq0:place"] == 1


def test_the_checker_reads_the_other_form_too():
    machine = fit_words("café").expand()
    wider = machine + 0 * FittedModel(Counter({("", "", DECOMPOSED[:5]): 1})).expand().with_reading(
        plain=True
    )
    answer = equivalent(machine, wider)
    assert answer and check(answer.certificate())


COUNTS = {"bad_lines": 2, "hidden_files": 1}


@pytest.fixture
def logs():
    Path("logs").mkdir()
    Path("logs/a.jsonl").write_text('{"a": 1}\n{"a":\n{"a": 2}\nnot json\n')
    Path("logs/._a.jsonl").write_text("")
    save(fit({"a": 1}), "m.json")


@pytest.mark.parametrize(
    "command",
    [
        "fit logs -o new.json",
        "fit logs -o new.json --method spectral",
        "run m.json logs",
        "canon logs",
        "profile logs",
    ],
)
def test_every_command_reports_the_counts(onps, logs, command):
    assert onps(*command.split()).status == 2
    assert "bad_lines: 2, hidden_files: 1" in onps(*command.split(), "--skip-bad-lines").err
    assert onps(*command.split(), "--skip-bad-lines", "--json").records[-1]["notes"] == COUNTS


def test_the_counts_come_back_from_workers(logs, monkeypatch):
    monkeypatch.setattr(parallel, "TASK_BYTES", 4)
    fitted, scored = Counter(), Counter()
    with parallel.workers(2) as executor:
        model = fit("logs", skip_bad_lines=True, notes=fitted, executor=executor)
    with ThreadPoolExecutor(2) as executor:
        list(score(model, "logs", skip_bad_lines=True, notes=scored, executor=executor))
    assert fitted == scored == COUNTS


def test_a_study_reports_the_counts(onps):
    Path("data").mkdir()
    for number in range(10):
        Path(f"data/{number}.json").write_text("[1]")
    Path("data/notes.md").write_text("")
    result = onps("study", "split", "study", "toy", "data", "--format", "json", "--json")
    assert result.json["notes"] == {"other_files": 1}


def test_the_unread_parts_of_a_trace_are_counted():
    events = [{"ph": "M", "name": "thread_name"}, {"ph": "X", "name": "f", "ts": 0, "dur": 1}]
    trace = {"samples": [{}, {}], "traceEvents": events, "systemTraceEvents": "# tracer"}
    notes = Counter()
    list(read(StringIO(json.dumps(trace)), "trace", notes=notes))
    assert notes == {"metadata_events": 1, "samples": 2, "other_parts": 1}


@pytest.mark.parametrize(
    "text",
    [
        "see <https://example.org/> for more\nthanks\n",
        "Copyright <name of author>\n",
        "From: Jo <jo@example.org>\n>Hello there\nok\n",
        "some <b>bold</b> text\n",
        "if x <y then\nstop\nelse go on\n",
    ],
)
def test_text_with_angle_brackets_loses_no_line(text):
    with pytest.warns(AmbiguityWarning, match="plain text"):
        assert fit_words(text).seen == (text.count("\n"), len(text.split()))


def test_canon_and_profile_keep_lines_of_plain_text(onps):
    text = "a <= b\n<p x >p\n>> <3\n"
    result = onps("canon", "-", stdin=text)
    assert result.out.split() == [".a", ".<=", ".b", "<p", ".x", ">p", ".>>", ".<3"]
    assert (result.status, result.err) == (0, "onps: counted plain_lines: 2\n")
    for option, depth, notes in (((), 1, {"plain_lines": 2}), (("--plain",), 0, {})):
        found = onps("profile", "-", "--json", *option, stdin=text).json
        assert (found["events"], found["budgets"]["D"], found["notes"]) == (8, depth, notes)
    assert onps("canon", "-", "--nested", stdin=text).status == 2
    assert "only words" in onps("canon", "-", "--plain", "--format", "json", stdin="1").err
