# %% [markdown]
# # Names and orbits
#
# Registers turn an infinite supply of names into a finite code: Theorem 6.2 and the orbit bound A.1
# of S. Bhandari's *Context-Lifted Predictive States*, and our claims 6.2a and A.1a.

# %%
# %config InlineBackend.figure_formats = ["svg"]
from itertools import permutations, product

import matplotlib.pyplot as plt
import sympy
from sympy.functions.combinatorial.numbers import stirling

from onps.formal.events import call, name, return_
from onps.formal.orbits import count_orbits, orbit_bound
from onps.formal.registers import POLICIES, canonicalize


def people(*names):
    return [name(who, "person") for who in names]


def trace(history, slots=2, policy="lru"):
    return [str(symbol) for symbol in canonicalize(history, slots, policy)]


# %% [markdown]
# ## Maya, Ravi, Maya
#
# The essay's example is new, new, and equal to the first slot. Any other two people give the same.

# %%
codes = trace(people("Maya", "Ravi", "Maya"))
assert codes == ["new0:person", "new1:person", "eq0:person"]
assert codes == trace(people("Ada", "Bo", "Ada"))
codes

# %% [markdown]
# Here is every history of five mentions of three people, under every renaming and eviction order.
# `onps verify 6.2` proves the same of this very step function for all $B$ and all names.

# %%
cast = ("Maya", "Ravi", "Dev")
for policy, history in product(POLICIES, product(range(len(cast)), repeat=5)):
    renamed = (people(*(order[i] for i in history)) for order in permutations(cast))
    assert len({tuple(trace(events, policy=policy)) for events in renamed}) == 1

# %% [markdown]
# ## What is forgotten, and what a pin keeps
#
# An evicted name comes back as new. A pinned one is safe until its frame returns (claim 6.2a).

# %%
crowd = people("Ravi", "Dev", "Ada", "Maya")
for pin, code in ((False, "new"), (True, "eq")):
    story = [call("promise"), name("Maya", "person", pin=pin), *crowd, return_("promise")]
    assert trace(story)[-2].startswith(code)
    print(*trace(story))

# %% [markdown]
# ## Counting orbits
#
# Write $x = TA$ for the ways to give a name its type and attributes. Choose the $b$ occupied slots
# and their pins, split them into $k$ classes of equal names, and label each class.

# %%
x = sympy.Symbol("x")


def orbits(slots, distinct=False):
    return sympy.expand(
        sum(
            sympy.binomial(slots, b) * 2**b * stirling(b, k) * x**k
            for b in range(slots + 1)
            for k in ([b] if distinct else range(b + 1))
        )
    )


for slots, (types, attributes) in product(range(7), [(1, 1), (2, 1), (2, 3)]):
    at = {x: types * attributes}
    assert count_orbits(slots, types, attributes) == orbits(slots).subs(at)
    assert count_orbits(slots, types, attributes, distinct=True) == orbits(slots, True).subs(at)
    assert orbit_bound(slots, types, attributes) == (4**slots * sympy.bell(slots) * x**slots).subs(
        at
    )
orbits(4)

# %% [markdown]
# No name sits in two slots, so the configurations that occur have a simpler count. In general
# $3^B$ can replace $4^B$, because an empty slot has no pin: the difference is a polynomial in
# $x - 1$ with no negative coefficient.

# %%
for slots in range(1, 7):
    assert sympy.factor(orbits(slots, distinct=True)) == (1 + 2 * x) ** slots
    slack = 3**slots * sympy.bell(slots) * x**slots - orbits(slots)
    assert all(coefficient >= 0 for coefficient in sympy.Poly(slack.subs(x, x + 1), x).all_coeffs())
sympy.factor(orbits(4, distinct=True))

# %% claim="A.1a"
registers, types, attributes = range(1, 9), 2, 2
counts = {
    "the manuscript's bound": [orbit_bound(b, types, attributes) for b in registers],
    "exact": [count_orbits(b, types, attributes) for b in registers],
    "exact, no name twice": [count_orbits(b, types, attributes, distinct=True) for b in registers],
}
_, axis = plt.subplots()
for label, values in counts.items():
    axis.semilogy(registers, values, "o-", label=label)
axis.set(xlabel="registers $B$", ylabel="orbits", title=f"$T = {types}$, $A = {attributes}$")
axis.legend()
plt.show()

# %% [markdown]
# Register configurations up to renaming. The manuscript needs only that they are finitely many,
# and says that its bound is crude.
