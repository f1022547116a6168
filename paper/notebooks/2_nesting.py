# %% [markdown]
# # Nesting and rank
#
# Nested brackets need infinitely many flat states and one pushdown state: claims 5.1, 5.2 and 5.3
# of S. Bhandari's *Context-Lifted Predictive States*, and our claim 5.1a.

# %%
# %config InlineBackend.figure_formats = ["svg"]
import math
from itertools import product

import matplotlib.pyplot as plt
import sympy

from onps.automata import dyck, semiring
from onps.automata.algebra import hankel_block, rank, reduce
from onps.automata.checker import check
from onps.formal import information
from onps.formal.information import Joint, log

dyck(2)


# %% [markdown]
# ## An identity block
#
# A run of $k$ calls is closed by one run of $k$ returns and by no other. The essay's example, with
# $m = 2$ kinds of bracket and $k = 2$, is $I_4$.


# %%
def block(machine, m, k):
    kinds = list(product(range(1, m + 1), repeat=k))
    prefixes = [[f"c{i}" for i in kind] for kind in kinds]
    suffixes = [[f"r{i}" for i in reversed(kind)] for kind in kinds]
    return hankel_block(machine, rows=prefixes, columns=suffixes)


for m, k in product((1, 2, 3), repeat=2):
    assert sympy.Matrix(block(dyck(m), m, k).entries) == sympy.eye(m**k)
block(dyck(2), 2, 2)

# %% [markdown]
# Weights do not help. With a weight on each kind of call the block stays diagonal, so it has full
# rank unless a bracket is switched off.

# %%
field = semiring("symbolic", parameters=["s", "t"])
weighted = dyck(2, symbol_weights={"c1": "s", "c2": "t"}, weights=field)
s, t = sympy.symbols("s t")
for k in (1, 2, 3):
    assert block(weighted, 2, k).determinant().as_expr() == (s * t) ** (k * 2 ** (k - 1))
sympy.Matrix([[entry.as_expr() for entry in row] for row in block(weighted, 2, 2).entries])

# %% [markdown]
# So the flat rank is infinite and no WFA has this function, though the machine above has one state.

# %%
flat = rank(dyck(2))
assert flat.value == math.inf and len(dyck(2).states) == rank(dyck(2), "nested").value == 1
print(check(flat.certificate()))

# %% [markdown]
# ## The exact cost of a depth
#
# Cut at depth $d$, a flat machine needs one state for each possible stack, and no fewer.

# %%
pairs, depth, j = sympy.symbols("m d j", positive=True, integer=True)
stacks = sympy.summation(pairs**j, (j, 0, depth))
depths = range(6)
ranks = {m: [rank(dyck(m, depth=d)).value for d in depths] for m in (1, 2, 3)}
for m, values in ranks.items():
    assert values == [stacks.subs({pairs: m, depth: d}) for d in depths]
    assert values == [rank(dyck(m), length=d).value for d in depths]
assert reduce(dyck(2, depth=3)).states == ranks[2][3]
stacks

# %% claim="5.1a"
_, (left, right) = plt.subplots(1, 2, width_ratios=(1, 1.7))
words = hankel_block(dyck(2), length=2)
left.imshow([[int(x) for x in row] for row in words.entries], cmap="Blues", vmax=1.3)
left.set(xlabel="suffix", ylabel="prefix", xticks=[], yticks=[])
left.set_title(f"{words.shape[0]} × {words.shape[1]}, of rank {words.rank()}")
left.spines[:].set_visible(True)
for m, values in ranks.items():
    right.semilogy(depths, values, "o-", label=f"flat, $m = {m}$")
right.axhline(rank(dyck(3), "context").value, color="C3", linestyle=":", label="with a stack")
right.set(xlabel="depth $d$", ylabel="fewest states")
right.legend()
plt.show()

# %% [markdown]
# Left: the flat Hankel block of two kinds of bracket, on all words of at most two symbols. Right:
# the exact rank of the Dyck language cut at a depth.

# %% [markdown]
# ## A window against a stack
#
# After $c_I\,x^L$ with $I$ uniform, the last $L$ symbols say nothing about the one return that the
# machine allows. The stack settles it.


# %%
def next_return(m, window):
    machine = dyck(m, fillers=["x"])

    def allowed(history):
        (closing,) = (r for r in machine.alphabet.returns if machine.weight([*history, r]))
        return closing

    histories = [(call, *["x"] * window) for call in machine.alphabet.calls]
    joint = Joint.uniform("History", histories).derive("Next", allowed, "History")
    joint = joint.derive("Window", lambda history: history[-window:], "History")
    return joint.derive("Stack", lambda history: history[0], "History")


for m, window in product((2, 3, 5), (1, 10, 100)):
    joint = next_return(m, window)
    guess = information.bayes_predictor(joint, "Next", "Window")(("x",) * window)
    assert m * max(guess.values()) == 1
    assert information.bayes_risk(joint, "Next", "Window") == log(m)
    assert information.bayes_risk(joint, "Next", "Stack") == 0
guess
