import re
from collections import defaultdict
from pathlib import Path

import pytest

from onps.automata import InputError
from onps.proofs import trusted
from onps.proofs.claim import Status
from onps.proofs.registry import all_claims, select

CLAIMS = all_claims()
MANUAL = (Path(__file__).parents[2] / "docs" / "claims.md").read_text("utf-8")


def test_selection_brings_what_a_claim_rests_on():
    assert [claim.id for claim in select(["A.1a", "5.3", "5.3"])] == ["5.1", "5.3", "A.1", "A.1a"]
    with pytest.raises(InputError, match=r"no claim '6\.9'"):
        select(["6.9"])


def test_a_proof_rests_only_on_proofs():
    for claim in CLAIMS.values():
        below = {CLAIMS[id].status for id in claim.dependencies}
        assert claim.scope and (claim.status is not Status.PROVED or below <= {Status.PROVED})


def test_each_trusted_step_has_one_sentence_and_a_use():
    sentences = defaultdict(set)
    for claim in CLAIMS.values():
        for name, sentence in claim.trusted.items():
            sentences[name].add(sentence)
    assert [name for name in sentences if len(sentences[name]) > 1] == []
    assert trusted.STEPS.keys() <= sentences.keys()


def test_the_manual_gives_each_claim_its_status():
    table = re.search(r"^\| subject \|.*?\n\n", MANUAL, re.MULTILINE | re.DOTALL)[0]
    statuses, _, *rows = (line.split("|")[2:-1] for line in table.strip().splitlines())
    listed = [
        (id, status.strip())
        for row in rows
        for status, cell in zip(statuses, row, strict=True)
        for id in cell.replace(",", " ").split()
    ]
    assert sorted(listed) == sorted((id, claim.status) for id, claim in CLAIMS.items())
