# %% [markdown]
# # Information
#
# What a state or a context can tell about a target: claims 2.2, 4.1, 4.2, 4.3 and 8.1 of
# S. Bhandari's *Context-Lifted Predictive States*, and the worked numbers of its companion essay,
# *How Words Build a World*.

# %%
# %config InlineBackend.figure_formats = ["svg"]
from fractions import Fraction
from itertools import pairwise

import matplotlib.pyplot as plt
import sympy

from onps.formal import information
from onps.formal.information import BIT, Candidate, Formulas, Joint
from onps.proofs.shannon import decide

formulas = Formulas(sympy.log, sympy.Max)

# %% [markdown]
# ## The identities, for every distribution
#
# Each proof writes the difference of the two sides as a sum of terms that cannot be negative.
# A constraint $H(X \mid H) = 0$ says that $X$ is a function of $H$.

# %%
statements = {
    "2.2": ("I(H;F) = I(X;F) + I(H;F|X)", ["H(X|H) = 0"]),
    "4.1": ("H(Y|U,C) <= H(Y|U)", []),
    "4.2": ("I(Y;P,F|U) = I(Y;P|U) + I(Y;F|U,P)", []),
    "4.3": ("I(Y;Z|U) <= I(Y;C|U)", ["H(Z|C) = 0"]),
    "8.1": ("H(W|H) = H(S|H) + H(W|S,H)", ["H(S|W) = 0"]),
}
for claim, (statement, given) in statements.items():
    decision = decide(statement, given)
    assert decision.status == "proved"
    print(f"Claim {claim} is {decision}\n")

# %% [markdown]
# The constraints matter. A state that is no function of the history may simply be the future.

# %%
leak = decide("I(X;F) <= I(H;F)")
assert leak.status == "refuted"
print(leak)

# %% [markdown]
# ## Why the Bayes risk is an entropy
#
# Claim 4.1 also needs Gibbs' inequality. With two outcomes, the expected loss of a forecast $q$ is
# convex, and its one stationary point is the true probability $p$.

# %%
p, q = sympy.symbols("p q", positive=True)
risk = p * formulas.log_loss(q) + (1 - p) * formulas.log_loss(1 - q)
assert sympy.solve(risk.diff(q), q) == [p]
assert sympy.simplify(risk.diff(q, 2) - p / q**2 - (1 - p) / (1 - q) ** 2) == 0
risk.subs(q, p)

# %% [markdown]
# ## Gains telescope
#
# A layer of context that moves an outcome's probability from $P_{j-1}$ to $P_j$ gains
# $\log(P_j / P_{j-1})$. In the essay, 1/4 → 1/2 → 1/8 gains one bit and loses two, and
# 0.2 → 0.4 → 0.8 gains two in all.

# %%
chances = sympy.symbols("P0:5", positive=True)
total = sum(formulas.gain(before, after) for before, after in pairwise(chances))
assert sympy.logcombine(total) == formulas.gain(chances[0], chances[-1])

assert information.pointwise_gains(["1/4", "1/2", "1/8"]) == [BIT, -2 * BIT]
assert sum(information.pointwise_gains([0.2, 0.4, 0.8])) == 2 * BIT
sympy.Eq(total, sympy.logcombine(total))

# %% [markdown]
# ## "He got the cup"
#
# The odds here are made up. Each of three layers picks a branch of an ontology, and the last sets
# the chance that the cup is a trophy. No context makes either sense certain.

# %%
trophy = {
    ("Event", "Sport", "Football"): "19/20",
    ("Event", "Sport", "Picnic"): "1/4",
    ("Event", "Party", "Tea"): "1/20",
    ("Commerce", "Market", "Food"): "1/20",
    ("Commerce", "Store", "Awards"): "4/5",
    ("Commerce", "Store", "Ceramics"): "1/50",
}
layers = ["F1", "F2", "F3"]


def senses(*path):
    return {"trophy": trophy[path], "vessel": 1 - Fraction(trophy[path])}


cup = Joint.uniform(layers, trophy).extend("Y", senses, given=layers)
expected = information.layer_gains(cup, "Y", layers)
saved = information.bayes_risk(cup, "Y") - information.bayes_risk(cup, "Y", layers)
assert sum(expected) == saved == cup.mutual_information("Y", layers)
sympy.sympify(saved)

# %% claim="4.2"
readings = {"trophy": ("Event", "Sport", "Football"), "vessel": ("Commerce", "Store", "Ceramics")}
_, axes = plt.subplots(1, 3, sharey=True)
for axis, (sense, path) in zip(axes, readings.items(), strict=False):
    seen = [dict(zip(layers, path[:depth], strict=False)) for depth in range(len(path) + 1)]
    posteriors = [cup.condition(event).probability({"Y": sense}) for event in seen]
    assert posteriors[0] < posteriors[-1] < 1
    gains = information.pointwise_gains(posteriors)
    axis.bar(path, [gain.bits for gain in gains], color=["C1" if g < 0 else "C0" for g in gains])
    axis.set_title(f"{sense}: {float(posteriors[0]):.2f} to {float(posteriors[-1]):.2f}")
axes[2].bar(["$F_1$", "$F_2$", "$F_3$"], [gain.bits for gain in expected], color="C2")
axes[2].set_title("on average")
axes[0].set_ylabel("gain in bits")
for axis in axes:
    axis.axhline(0, color="black", linewidth=0.6)
plt.show()

# %% [markdown]
# What each layer of context adds to one reading of “He got the cup”, with made-up odds. A layer
# can count against the reading that wins, though on average no layer loses.

# %% [markdown]
# ## Cost, wording and capture
#
# Definition 2.3 asks for the cheapest member of a declared family within $\varepsilon$ of the Bayes
# risk. Here a predictor pays one unit for each layer that it reads.

# %%
family = [
    Candidate(f"{d} layers", d, information.bayes_predictor(cup, "Y", layers[:d]), layers[:d])
    for d in range(len(layers) + 1)
]
tolerances = [saved - sum(expected[:depth]) for depth in range(len(layers) + 1)]
costs = [
    information.realization_cost(cup, "Y", family, given=layers, epsilon=epsilon).cost
    for epsilon in tolerances
]
assert costs == [0, 1, 2, 3]
pairs = zip(tolerances, costs, strict=True)
{f"ε = {epsilon.bits:.3f} bits": int(cost) for epsilon, cost in pairs}

# %% [markdown]
# The essay's last two numbers: four equally likely words of a known class still cost two bits
# (claim 8.1), and losses of 5, 3.5 and 3 give a capture ratio of 0.75.

# %%
words = Joint.uniform("W", ["cup", "mug", "bowl", "jug"]).derive("S", lambda _: "vessel", "W")
assert (words.entropy("S"), words.entropy("W", given="S")) == (0, 2 * BIT)
assert information.capture_ratio(5, 3.5, 3) == 0.75
