"""The benchmark page leads with each job's worst case, beside its fastest peer."""

import importlib
import json
from dataclasses import asdict

import pytest

from support.manual import ROOT


@pytest.fixture
def report(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT)
    module = importlib.import_module("benchmarks.report")
    monkeypatch.setattr(module, "DOCS", tmp_path)
    return module


def headlines(report, **suites):
    report.write(
        {
            name: {"method": "How.", "machine": "here", "rows": [*map(asdict, rows)]}
            for name, rows in suites.items()
        }
    )
    lines = (report.DOCS / "benchmarks.md").read_text("utf-8").splitlines()
    return [line.strip("| ").split(" | ")[1:] for line in lines if line.startswith("| [")]


def test_a_miss_leads_beside_its_fastest_peer(report):
    rows = [
        report.Row("dense WFA, small", 1, "slow", 100, target=10),
        report.Row("dense WFA, small", 1, "quick", 4, target=5),
        report.Row("dense WFA, small", 1, "limit, BLAS", 0.1),
        report.Row("dense WFA, large", 1, "quick", 2, target=1),
    ]
    assert headlines(report, dense=rows, records=[]) == [
        ["dense WFA, small", "1 s", "quick: 4 s", "4×", "≥ 5×: **missed**", "1 of 2"]
    ]


def test_figures_with_no_ratio_lead_with_the_poorest(report):
    def row(work, *figures, **bound):
        return report.Row(f"{work}: flagged", *figures, unit="%", **bound)

    rows = [
        row("osv, a missing key", 100, "genson's schema", 100, least=98),
        row("osv, a wrong type", 99, "genson's schema", 100, least=98),
        row("plos, a missing element", 90, "weak", 10, must_lead=True),
        row("plos, a missing element", 90, "strong", 80, must_lead=True),
        row("osv, clean", 0, limit=2),
        row("plos, clean", 1, limit=2),
    ]
    assert [line[:3] for line in headlines(report, faults=rows)] == [
        ["osv, a wrong type: flagged", "99 %", "genson's schema: 100 %"],
        ["plos, a missing element: flagged", "90 %", "strong: 80 %"],
        ["plos, clean: flagged", "1 %", ""],
    ]


def test_every_job_of_a_measured_suite_has_its_row(report):
    results = json.loads((ROOT / "benchmarks" / "results.json").read_text("utf-8"))
    report.write(results)
    page = (report.DOCS / "benchmarks.md").read_text("utf-8")
    for headline in (each for group in report.HEADLINES.values() for each in group):
        assert (ROOT / "benchmarks" / "suites" / f"{headline.suite}.py").exists()
        if results.get(headline.suite, {}).get("rows"):
            assert f"[{headline.job}](#{headline.suite})" in page
