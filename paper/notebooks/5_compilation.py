# %% [markdown]
# # Compilation
#
# A bounded ONPS is a weighted VPA over canonical symbols: Theorem 6.3 of S. Bhandari's
# *Context-Lifted Predictive States*, and what its count of states has to include (our claim 6.3a).

# %%
# %config InlineBackend.figure_formats = ["svg"]
import math
from itertools import product

import matplotlib.pyplot as plt
import sympy

from onps.automata import semiring
from onps.automata.algebra import rank
from onps.automata.operations import length_sums
from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.orbits import count_orbits
from onps.formal.registers import canonicalize

# %% [markdown]
# ## The essay's 24 states
#
# Two controls, three predictive coordinates and four register orbits: one slot, which is empty or
# holds a name of one of three types.


# %%
def counting(view, symbol):
    """A call flips the control. A repeated name or a return advances the coordinate."""
    if symbol.code == "call":
        return Step("1/2", control=1 - view.control)
    if symbol.code in ("eq", "return"):
        return Step("3/4", coordinate=(view.coordinate + 1) % 3)
    return Step("1/4")


model = ONPS(
    controls=range(2),
    coordinates=range(3),
    slots=1,
    types=["person", "place", "thing"],
    pins=False,
    frames=["scene"],
    reads_frame=False,
    rule=counting,
    final=lambda view: 1 + view.control + view.coordinate,
)
compiled = model.compile()
registers = {view.registers for view in compiled.views.values()}
assert (len(model.controls), len(model.coordinates), len(registers)) == (2, 3, 4)
assert len(compiled.machine.states) == 24
assert rank(compiled.machine, "nested").value <= 24
print(compiled.machine)

# %% [markdown]
# The ONPS on raw names, the machine on canonical symbols and the native runtime give one weight.

# %%
mentions = [name("Maya", "person"), name("Ravi", "person"), name("Pokhara", "place")]
histories = [
    [a, call("scene"), b, c, return_("scene"), d] for a, b, c, d in product(mentions, repeat=4)
]
words = [[str(symbol) for symbol in canonicalize(history, 1)] for history in histories]
runner = compiled.machine.compile()
for history, word, native in zip(
    histories, words, runner.log_weights(runner.encode(words)), strict=True
):
    assert model.weight(history) == compiled.machine.weight(word)
    assert math.isclose(native, math.log(model.weight(history)))
print(*words[1], "weighs", model.weight(histories[1]))

# %% [markdown]
# ## From the machine to a closed form
#
# With one register, a first mention is new, and each later one is new or repeats it. If these weigh
# $u$ and $v$, the traces of length $n$ weigh $u(u+v)^{n-1}$ in all. The rule below marks the two
# with primes, which become parameters of the compiled machine.

# %%
echo = ONPS(slots=1, types=["t"], pins=False, rule=lambda _, s: Step(3 if s.code == "eq" else 2))
machine = echo.compile().machine
field = semiring("symbolic", parameters=["u", "v"])
symbolic = machine.map_weights({1: "1", 2: "u", 3: "v"}.get, field)
u, v = sympy.symbols("u v")
totals = [sympy.factor(total.as_expr()) for total in length_sums(symbolic, 5)]
assert totals[1:] == [u * (u + v) ** (n - 1) for n in range(1, 6)]
symbolic

# %% [markdown]
# ## What the eviction order costs
#
# Under LRU, which slot a new name takes depends on the order of last use. The manuscript makes
# eviction a function of the control, so that order is in $Q$ by its hypothesis. This is a remark on
# the cost: no machine can do with fewer than $B!$ states. That passes the $3^B$ orbits at $B = 7$,
# and the manuscript's bound on orbits only at $B = 632$.


# %%
def traces(slots, policy):
    """The machine that accepts exactly the canonical traces."""
    free = ONPS(slots=slots, types=["t"], pins=False, policy=policy, rule=lambda *_: Step())
    return free.compile().machine


sizes = range(1, 8)
states = {policy: [len(traces(b, policy).states) for b in sizes] for policy in ("lru", "first")}
orbits = [count_orbits(b, 1, 1, distinct=True) for b in sizes]
for slots in range(1, 5):
    assert rank(traces(slots, "lru"), "nested").value >= math.factorial(slots)
assert math.factorial(sizes[-1]) > orbits[-1] >= states["first"][-1]
states

# %% [markdown]
# ## A correction: the control must hold what internal steps read of the top frame
#
# With no registers and one control, let the symbol $x_i$ be allowed only directly inside frame $i$.
# A machine with one state has context rank at most 1, and this function has $m + 1$. Its nested
# rank is still 1, so the theorem's conclusion on that rank stands.


# %%
def inside(m):
    def rule(view, symbol):
        return None if symbol.code == "symbol" and symbol.label != view.frame.label else Step()

    labels = [str(i) for i in range(m)]
    return ONPS(frames=labels, symbols=labels, rule=rule).compile()


frames = range(1, 7)
context = [rank(inside(m).machine, "context").value for m in frames]
assert context == [m + 1 for m in frames]
assert all(inside(m).bounds.manuscript == 1 for m in frames)

# %% claim="6.3a"
_, (left, right) = plt.subplots(1, 2)
left.semilogy(sizes, states["lru"], "o-", label="least recently used")
left.semilogy(sizes, states["first"], "o-", label="by slot number")
left.semilogy(sizes, orbits, ":", color="C3", label="register orbits")
left.set(xlabel="registers $B$", ylabel="states", xticks=sizes)
left.legend()
right.plot(frames, [len(inside(m).machine.states) for m in frames], "o-", label="compiled")
right.plot(frames, [math.isqrt(r - 1) + 1 for r in context], "o-", label="lower bound")
right.plot(
    frames, [inside(m).bounds.manuscript for m in frames], ":", color="C3", label=r"$|Q|\,|Z|\,N$"
)
right.set(xlabel="frame types $m$", xticks=frames)
right.legend()
plt.show()

# %% [markdown]
# States of compiled machines whose declared control is trivial. Left: two eviction orders. Right: a
# rule that reads the top frame; the lower bound is the square root of the context rank.
