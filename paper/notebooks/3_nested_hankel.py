# %% [markdown]
# # The nested Hankel matrix: a correction
#
# S. Bhandari's *Context-Lifted Predictive States* quotes Labai and Makowsky thus: a function has an
# $n$-state weighted VPA if and only if its nested Hankel matrix has rank at most $n^2$. The
# manuscript uses only the forward direction, which holds. Under our definitions the converse fails
# (claim 5.a), and another matrix takes its place (5.b and 5.c). This concerns the statement as
# quoted; the original paper's definitions may differ.

# %%
# %config InlineBackend.figure_formats = ["svg"]
import math

import matplotlib.pyplot as plt
import sympy

from onps.automata import Alphabet, Machine, semiring
from onps.automata.algebra import equivalent, hankel_block, rank, realise, reduce

# %% [markdown]
# ## Rank four, and no machine with two states
#
# Without brackets a VPA is a WFA, whose fewest states equal its rank.

# %%
aaa = Machine(Alphabet(internals=["a"]), {0: 1}, {3: 1}, [(i, "a", i + 1) for i in range(3)])
assert rank(aaa, "nested").value == 2**2
assert reduce(aaa).at_least == 4
hankel_block(aaa, "nested", 3)

# %% [markdown]
# ## Rank two, and no machine at all
#
# Let $f(c^k r^k) = a_k$, and $f = 0$ elsewhere. No such word splits into two non-empty
# well-matched parts, so only the first row and column of the nested matrix are filled, whatever
# the $a_k$ are.

# %%
brackets = Alphabet(calls=["c"], returns=["r"])


def on_towers(value):
    def function(word):
        k = len(word) // 2
        return value(k) if word == ("c",) * k + ("r",) * k else 0

    return function


towers = [("c",) * k + ("r",) * k for k in range(4)]
field = semiring("symbolic", parameters=[f"a{k}" for k in range(7)])
generic = on_towers(lambda k: f"a{k}")
nested = hankel_block(generic, "nested", rows=towers, columns=towers, weights=field)
assert nested.rank() == 2
sympy.Matrix([[entry.as_expr() for entry in row] for row in nested.entries])

# %% [markdown]
# The context matrix also wraps a word in brackets, and so sees the whole sequence.

# %%
wrappers = [(("c",) * k, ("r",) * k) for k in range(4)]
context = hankel_block(generic, "context", rows=towers, columns=wrappers, weights=field)
assert context.rank() == 4
sympy.Matrix([[entry.as_expr() for entry in row] for row in context.entries])

# %% [markdown]
# A machine gives $a_k = \alpha\,\Phi^k(I)\,\eta$, which obeys a linear recurrence of order at most
# $n^2$. The factorials obey none: $\det[(i+j)!]_{i,j<N} = \prod_{i<N} (i!)^2$.

# %%
factorial = on_towers(math.factorial)
for size in range(1, 9):
    rows = [("c",) * k + ("r",) * k for k in range(size)]
    columns = [(("c",) * k, ("r",) * k) for k in range(size)]
    determinant = hankel_block(factorial, "context", rows=rows, columns=columns).determinant()
    assert determinant == math.prod(math.factorial(i) ** 2 for i in range(size))

lengths = range(0, 11, 2)
growth = {
    kind: [hankel_block(factorial, kind, n, alphabet=brackets).rank() for n in lengths]
    for kind in ("nested", "context")
}
assert max(growth["nested"]) == 2
growth


# %% [markdown]
# ## What does hold
#
# With $n$ states the nested rank is at most $n$ and the context rank at most $n^2$. A cyclic shift
# and a projection attain both.


# %%
def shift_and_project(n):
    moves = [(i, "a", (i + 1) % n) for i in range(n)] + [(0, "b", 0)]
    return Machine(Alphabet(internals=["a", "b"]), {0: 1}, {0: 1}, moves)


sizes = range(1, 6)
attained = {kind: [rank(shift_and_project(n), kind).value for n in sizes] for kind in growth}
assert attained == {"nested": list(sizes), "context": [n * n for n in sizes]}

# %% claim="5.b"
_, (left, right) = plt.subplots(1, 2)
for kind in growth:
    left.plot(lengths, growth[kind], "o-", label=kind)
    right.plot(sizes, attained[kind], "o-", label=kind)
left.set(xlabel="length of the block's words", ylabel="rank", title="$f(c^k r^k) = k!$")
right.set(xlabel="states $n$", xticks=sizes, title="a shift and a projection")
left.legend()
plt.show()

# %% [markdown]
# Left: a function whose nested rank stays put and which has no machine; its context rank shows
# why. Right: machines that attain both bounds.

# %% [markdown]
# Over a field, a finite context rank is also enough: this is the form for nested words of a theorem
# of Bozapalidis and Louscou-Bozapalidou, *The rank of a formal tree power series* (1983).
# Here a machine is built from values of the function alone,
# for $a_k = 2^k$, and then proved equal on all words to one written by hand.

# %%
learnt = realise(hankel_block(on_towers(lambda k: 2**k), "context", 8, alphabet=brackets))
by_hand = Machine(
    brackets,
    initial={"up": 1},
    final={"up": 1, "down": 1},
    transitions=[
        ("up", "c", "up", 2, "γ"),
        ("up", "r", "down", 1, "γ"),
        ("down", "r", "down", 1, "γ"),
    ],
)
assert equivalent(learnt, by_hand)
assert len(learnt.states) == rank(by_hand, "context").value
learnt
