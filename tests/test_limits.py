"""The manual's table of limits is the code's."""

import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "limits.md").read_text("utf-8")
ROWS = re.findall(r"^\|[^|]*\|[^|]*\| ([^|]*) \|[^|]*\| `([\w.]+)` \|$", PAGE, re.M)

# Past these another method takes over, and no answer changes.
THRESHOLDS = {
    "automata.algebra.views.MAX_DENSE_ENTRIES",
    "proofs.names.interpreters.MAX_UNROLLED_SLOTS",
}


@pytest.mark.parametrize(("written", "constant"), ROWS)
def test_a_row_gives_the_value_of_its_constant(written, constant):
    number = written.replace(",", "").removesuffix(" × budget")
    base, exponent, less = re.fullmatch(r"(\d+)(?:\^(\d+))?(?: − (\d+))?", number).groups()
    value = int(base) ** int(exponent or 1) - int(less or 0)
    assert pkgutil.resolve_name(f"onps.{constant}") == value


def test_every_limit_has_a_row():
    constants = {
        ".".join([*path.relative_to(ROOT).with_suffix("").parts, name])
        for layer in ("automata", "formal", "proofs", "empirical", "cli")
        for path in (ROOT / layer).rglob("*.py")
        for name in re.findall(r"^(MAX_\w+|[A-Z]\w*_BUDGET) =", path.read_text("utf-8"), re.M)
    }
    # This one is the digits of a weight, in bits.
    constants.remove("automata.weights.real.MAX_BITS")
    assert constants - THRESHOLDS == {constant for _, constant in ROWS}
