"""The jobs that lead the benchmark page, and the one row that stands for each."""

import re
from typing import NamedTuple

from benchmarks.harness import Row


class Headline(NamedTuple):
    job: str
    suite: str
    work: str
    """A pattern for the whole name of each of the job's rows."""
    peer: str = "(?!limit, )"
    """A pattern for the start of a peer's name. A limit of the hardware is no peer."""


HEADLINES = {
    "Check the theory": [
        Headline("verify every claim", "verify", "onps verify.*"),
    ],
    "Work with machines": [
        Headline("rank a WFA", "algebra", "rank of .*"),
        Headline("compare weighted VPAs", "algebra", "certified equivalence of dense 10-.*"),
        Headline("check a certificate", "commands", "large: `onps check .*"),
        Headline("decide inclusion", "decisions", "inclusion of NFAs, all .*"),
        Headline("compare DTDs", "schemas", "JATS .*"),
        Headline("compare ONPSs", "declarations", "equivalence of ONPSs .* B = 4, .*"),
        Headline("run a deterministic VPA", "deterministic", ".*from lists of strings"),
        Headline("run a dense WFA", "dense", "dense WFA.*"),
        Headline("run a sparse WFA", "sparse", "sparse WFA.*"),
        Headline("run a nondeterministic VPA", "nested", "nondeterministic VPA.*"),
        Headline("learn from queries", "learning", "learning .*", "AALpy"),
        Headline("train an HMM", "training", "a round on an HMM.*"),
        Headline("train a VPA", "training", "a round on a VPA.*"),
        Headline("do a small job", "commands", "small: .*"),
        Headline("refuse too large a job", "commands", "refusal: .*"),
    ],
    "Check data": [
        Headline("scan a log", "records", r"onps scan, \d+ MB of \w+", "orjson"),
        Headline("fit a log", "records", r"onps fit, \d+ MB of \w+"),
        Headline("scan small files", "records", "onps scan, .* small files"),
        Headline("score JSON", "documents", "onps run, 100 MB of JSON, .*"),
        Headline("score XML", "documents", "onps run, 100 MB of XML, .*"),
        Headline("score Python", "records", "onps run, the standard library"),
        Headline("find faults in JSON", "faults", ".*: flagged", "genson"),
        Headline("find faults in XML", "faults", "plos, (?!clean).*: flagged"),
        Headline("pass clean documents", "faults", ".*, clean: flagged"),
        Headline("predict documents", "likelihood", ".*bits a symbol"),
    ],
}


def cases(headline: Headline, rows: list[Row]) -> list[Row]:
    """Each of the job's cases beside its best peer, the worst first. Misses lead."""
    best: dict[str, Row] = {}
    for row in sorted(rows, key=_standing):
        if re.fullmatch(headline.work, row.work) and re.match(headline.peer, row.peer):
            best.setdefault(row.work, row)
    return sorted(best.values(), key=lambda row: row.met is not False)


def _standing(row: Row) -> float:
    """Higher is better, among the rows of one job."""
    if row.ratio is not None:
        return row.ratio
    if row.must_lead:
        return row.ours - row.theirs
    return -row.ours if row.least is None else row.ours
