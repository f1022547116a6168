"""Orbits of register configurations: what fixes one, and Z3's enumeration of them all."""

from typing import Any

import z3

from onps.formal.registers import Discipline
from onps.formal.registers.interface import Value
from onps.proofs.names.equivariance import renaming, transposition
from onps.proofs.names.setting import Setting
from onps.proofs.solver import Sequent, Term, find_model, new_solver


def pattern_fixes_orbit(context: Any, slots: int | None = None, *, pattern: bool = True) -> Sequent:
    """Configurations with the same occupancy, types and equalities differ by a renaming.

    By induction on n: if g takes x to y in the slots below n, then g and one swap do so up to n.
    Without `pattern` the equalities are not assumed, which makes a mutant.
    """
    at = Setting(context, Discipline(), slots)
    ops, x = at.ops, at.registers()
    y = x._replace(spellings=ops.unknown_table("other_spellings", at.words.text))
    g, inverse = renaming(at)
    n = at.words.constant("n", at.words.integer)

    def image(i: Value) -> Value:
        return g(x.types[i], x.spellings[i])

    def alike(i: Value, j: Value) -> Value:
        same = at.same_name(x, i, x, j) == at.same_name(y, i, y, j)
        return ops.implies(x.occupied[i] & x.occupied[j], same)

    swap = transposition(at, x.types[n], image(n), y.spellings[n])

    def extended(i: Value) -> Value:
        swapped = ops.if_(x.occupied[n], swap(x.types[i], image(i)), image(i))
        return ops.implies((i <= n) & x.occupied[i], swapped == y.spellings[i])

    given = [
        ops.is_slot(n),
        ops.every(lambda i: inverse(x.types[i], image(i)) == x.spellings[i]),
        ops.every(lambda i: ops.implies((i < n) & x.occupied[i], image(i) == y.spellings[i])),
        *([ops.every_pair(alike)] if pattern else []),
    ]
    for label, registers in (("x", x), ("y", y)):
        at.shown |= {f"{label}[{i}]": registers.spellings[i] for i in range(slots or 0)}
    return at.sequent(given, [ops.every(extended)], [n == 1, ops.every(lambda i: x.occupied[i])])


def orbit_fixes_pattern(context: Any) -> Sequent:
    """A renaming keeps the equalities between slots, so different patterns are different orbits."""
    at = Setting(context, Discipline(), None)
    ops, x = at.ops, at.registers()
    g, inverse = renaming(at)
    y = x._replace(spellings=ops.table(lambda i: g(x.types[i], x.spellings[i])))
    injective = ops.every(lambda i: inverse(x.types[i], y.spellings[i]) == x.spellings[i])
    kept = ops.every_pair(lambda i, j: at.same_name(x, i, x, j) == at.same_name(y, i, y, j))
    return at.sequent([injective], [kept])


def pattern_is_a_partition(context: Any) -> Sequent:
    """With the empty slots as one more class, the equalities partition all B slots."""
    at = Setting(context, Discipline(), None)
    ops, x = at.ops, at.registers()
    i, j, k = (at.words.constant(name, at.words.integer) for name in "ijk")

    def together(a: Value, b: Value) -> Value:
        same = x.occupied[b] & at.same_name(x, a, x, b)
        return ops.if_(x.occupied[a], same, ops.not_(x.occupied[b]))

    transitive = ops.implies(together(i, j) & together(j, k), together(i, k))
    laws = [together(i, i), together(i, j) == together(j, i), transitive]
    return at.sequent(map(ops.is_slot, (i, j, k)), laws)


def enumerate_orbits(
    slots: int,
    types: int = 1,
    attributes: int = 1,
    *,
    distinct: bool = False,
    attributes_per_slot: bool = False,
) -> int:
    """Count orbits with no formula: Z3 finds a configuration, its orbit is ruled out, and so on.

    Names are of an uninterpreted sort. The cost is one query an orbit.

    >>> enumerate_orbits(2), enumerate_orbits(2, distinct=True)
    (13, 9)
    """
    context = z3.Context()
    rules, features = _configuration(
        context, slots, types, attributes, distinct, attributes_per_slot
    )
    one, zero = z3.BitVecVal(1, 1, context), z3.BitVecVal(0, 1, context)
    signature = z3.Concat(zero, zero, *(z3.If(feature, one, zero) for feature in features))
    orbit = z3.Const("orbit", signature.sort())
    solver = new_solver(context, [*rules, orbit == signature])
    found = 0
    while (model := find_model(solver)) is not None:
        solver.add(orbit != model.eval(orbit, model_completion=True))
        found += 1
    return found


def _configuration(
    context: Any, slots: int, types: int, attributes: int, distinct: bool, per_slot: bool
) -> tuple[list[Term], list[Term]]:
    """What makes a configuration, and the truth values that no renaming changes."""
    sort, truth = z3.DeclareSort("Name", context), z3.BoolSort(context)
    names = [z3.Const(f"name{i}", sort) for i in range(slots)]
    occupied = [z3.Bool(f"occupied{i}", context) for i in range(slots)]
    rules, features = [], list(occupied)
    for i, name in enumerate(names):
        bearer = z3.Const(f"slot{i}", sort) if per_slot else name
        features.append(z3.And(occupied[i], z3.Bool(f"pinned{i}", context)))
        for what, size, owner in (("type", types, name), ("attribute", attributes, bearer)):
            has = [z3.Function(f"{what}{value}", sort, truth)(owner) for value in range(size)]
            rules.append(z3.PbEq([(value, 1) for value in has], 1))
            features += [z3.And(occupied[i], value) for value in has[1:]]
        equal = [z3.And(occupied[i], occupied[j], name == names[j]) for j in range(i)]
        features += equal
        rules += map(z3.Not, equal if distinct else ())
    return rules, features
