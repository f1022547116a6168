"""Gathers the claims: each module of `onps.proofs.claims` lists its own as `CLAIMS`."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from types import MappingProxyType

from onps.automata.errors import InputError
from onps.proofs import claims as modules
from onps.proofs.claim import Claim, Status

__all__ = ["all_claims"]

# By subject: information, nesting, names, budgets, hypotheses. Other ids follow, sorted.
_ORDER = (
    *("2.2", "4.1", "4.2", "4.3", "8.1", "B.1"),
    *("5.1", "5.1a", "5.2", "5.3", "5.a", "5.b", "5.c", "5.d", "5.e"),
    *("6.2", "6.2a", "A.1", "A.1a", "6.3", "6.3a", "6.5", "6.5a", "6.5b"),
    *("7.1", "7.1a", "7.1b"),
    *("9.1", "9.2", "9.3"),
)


@cache
def all_claims() -> Mapping[str, Claim]:
    """Every claim by id, in the order of the theory. Nothing is run.

    >>> all_claims()["9.1"].status.value
    'open'
    """
    found: dict[str, Claim] = {}
    for module in pkgutil.iter_modules(modules.__path__):
        for claim in importlib.import_module(f"{modules.__name__}.{module.name}").CLAIMS:
            if found.setdefault(claim.id, claim) is not claim:
                raise ValueError(f"two claims have the id {claim.id}")
            if claim.status is Status.PROVED and not any(each.of for each in claim.mutants):
                raise ValueError(f"{claim.id}: a proved claim needs a mutant of one of its lemmas")
    order = [*(id for id in _ORDER if id in found), *sorted(found.keys() - set(_ORDER))]
    return MappingProxyType({id: found[id] for id in order})


def select(ids: Iterable[str] = ()) -> list[Claim]:
    """The claims with these ids and all that they depend on. With no id, every claim."""
    claims = all_claims()
    pending = list(ids) or list(claims)
    wanted: set[str] = set()
    while pending:
        if (id := pending.pop()) not in claims:
            raise InputError(f"there is no claim {id!r}; the claims are {', '.join(claims)}")
        wanted.add(id)
        pending.extend(other for other in claims[id].dependencies if other not in wanted)
    return [claim for claim in claims.values() if claim.id in wanted]
