"""Checks that hold the shipped functions to the formulas of the claims, where terms cannot reach.

Each formula is written out again here, as plainly as possible and with none of the shipped code.
The inputs are seeded, and pass every size at which that code changes its method.
"""

from collections.abc import Callable

from onps.automata.errors import InputError, LimitError
from onps.proofs.claim import CheckFailedError, require


def agree(found: object, expected: object, what: str) -> None:
    """Fail the running check unless the shipped code found what the claim's formula gives."""
    if found != expected:
        require(False, f"{what} is {found!r:.300}, where the claim has {expected!r:.300}")


def refuses(work: Callable[[], object], what: str) -> None:
    """Fail the running check unless the shipped code rejects what lies outside the claim."""
    try:
        work()
    except InputError:
        return
    raise CheckFailedError(f"{what} is accepted")


def meets_a_limit(work: Callable[[], object], what: str) -> None:
    """Fail the running check unless the shipped code stops at a limit."""
    try:
        work()
    except LimitError:
        return
    raise CheckFailedError(f"{what} passes its limit")
