"""The report's machinery, on small claims. `python -m paper` runs it on the real ones."""

import importlib
import json
from pathlib import Path

import pytest

from onps.proofs.claim import Check, CheckFailedError, Claim, Mutant, Status, require
from onps.proofs.kernel import KernelProof, with_kernel
from onps.proofs.registry import all_claims
from onps.proofs.runner import verify_claims

typst = pytest.importorskip("typst")
jupytext = pytest.importorskip("jupytext")
nbclient = pytest.importorskip("nbclient")

MARKUP = '#panic("x") $ *bold* <label> @ref \\ ] // `raw` &amp; _{ x^('


@pytest.fixture
def paper(monkeypatch):
    """The package is no part of the installed one."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return lambda name: importlib.import_module(f"paper.{name}")


def claim(id, *, holds=True, text="A statement.", dependencies=()):
    return Claim(
        id=id,
        status=Status.PROVED,
        **dict.fromkeys(("title", "statement", "method", "scope", "proof"), text),
        dependencies=dependencies,
        trusted={text: text},
        checks=[Check(text, lambda: require(holds, "it is false") or "seen")],
        mutants=[Mutant(text, lambda: "refuted")],
    )


def test_claims_text_stays_text(paper):
    report = paper("report")
    verdicts = verify_claims([claim("1.1", text=MARKUP), claim("1.a", dependencies=["1.1"])])
    data = report.report_data(verdicts, [])
    assert [entry["origin"] for entry in data["claims"]] == ["manuscript", "correction"]
    assert report.typeset(data).startswith(b"%PDF")
    tables = typst.query(str(report.TEMPLATE), "table", sys_inputs={"data": json.dumps(data)})
    assert json.dumps(MARKUP.replace("`", ""))[1:-1] in json.dumps(json.loads(tables))


def test_the_report_says_what_checks_each_claim(paper):
    report, verdicts = paper("report"), verify_claims([claim("1.1")])
    proof = KernelProof(("Claim.«1.1».first", "Claim.«1.1».second"), ("propext",))

    def row(verdicts):
        inputs = {"data": json.dumps(report.report_data(verdicts, []))}
        table = json.loads(typst.query(str(report.TEMPLATE), "table", sys_inputs=inputs))[0]
        return [cell["body"].get("text") for cell in table["children"] if cell["func"] == "cell"]

    assert row(verdicts)[3:] == ["not run", "–", "–", "1", "1"]
    assert row(with_kernel(verdicts, {"1.1": proof}))[3] == "2"


def test_a_failed_claim_gives_no_report(paper):
    with pytest.raises(CheckFailedError, match="it is false"):
        paper("report").report_data(verify_claims([claim("1.1", holds=False)]), [])


def test_the_graph_puts_each_claim_alone_and_below_what_it_needs(paper):
    needs = {id: each.dependencies for id, each in all_claims().items()}
    places = paper("graph").layout(needs)
    assert len(set(places.values())) == len(needs)
    assert all(places[other][1] < places[id][1] for id in needs for other in needs[id])


def test_each_notebook_draws_for_a_registered_claim(paper):
    sources = paper("notebooks").SOURCES
    assert sources
    for source in sources.values():
        marks = {cell.metadata.get("claim") for cell in jupytext.read(source).cells} - {None}
        assert marks and marks <= set(all_claims())


def test_a_false_assertion_fails_a_notebook(paper, tmp_path):
    source = tmp_path / "wrong.py"
    source.write_text("# %%\nassert 1 + 1 == 3\n")
    with pytest.raises(nbclient.exceptions.CellExecutionError):
        paper("notebooks").execute(source, tmp_path)
    assert not (tmp_path / "wrong.ipynb").exists()
