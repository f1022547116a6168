# %% [markdown]
# # Budgets
#
# What a predictor with finitely many registers, ontology items and frames loses against an oracle:
# Theorem 7.1 of S. Bhandari's *Context-Lifted Predictive States*, and our claims 7.1a and 7.1b.

# %%
# %config InlineBackend.figure_formats = ["svg"]
from fractions import Fraction

import matplotlib.pyplot as plt
import sympy

from onps.formal import information
from onps.formal.information import BIT, Formulas, Joint, log

formulas = Formulas(sympy.log, sympy.Max)
alpha, eta, q = sympy.symbols("alpha eta q", positive=True)

# %% [markdown]
# ## The essay's numbers
#
# With a floor of 1/16, probabilities of 1/2 and 1/1024 cost one bit and four. A range of four bits
# and an overflow of 2% give 0.08 bits. Tails of 2%, 1% and 1% give 4%. A total variation of 0.001
# at a floor of 0.1 adds 0.02 nats.

# %%
assert [information.clipped_loss(p, "1/16") for p in ("1/2", "1/1024")] == [BIT, 4 * BIT]
assert information.loss_range("1/16") == 4 * BIT
assert information.envelopes("1/16", overflow=0.02).lipschitz == 0.08 * BIT
assert information.overflow_bound(0.02, 0.01, 0.01) == Fraction("0.04")
assert information.envelopes(0.1, eta=0.001).lipschitz == Fraction("0.02")
formulas.clipped_loss(q, alpha)

# %% [markdown]
# ## Three envelopes
#
# The loss is steepest at the floor. The manuscript multiplies that slope by $2\eta$, which bounds
# the change in a probability. That change is at most $\eta$, and following the curve in place of
# its tangent gives $\log(1 + \eta/\alpha)$.

# %%
slope = -formulas.log_loss(q).diff(q).subs(q, alpha)
assert formulas.lipschitz(alpha, eta) == 2 * eta * slope

worst = formulas.clipped_loss(alpha, alpha) - formulas.clipped_loss(alpha + eta, alpha)
assert sympy.simplify(sympy.exp(worst) - sympy.exp(formulas.any_law(alpha, eta))) == 0
assert formulas.any_law(alpha, eta).diff(eta).subs(eta, 0) == slope
formulas.any_law(alpha, eta).series(eta, 0, 3)

# %% [markdown]
# That worst outcome is rare under the oracle. When outcomes follow the oracle, the most is lost by
# taking a certain outcome down to the floor, as often as $\eta$ allows. This is the chord of the
# second bound: they meet at $\eta = 0$ and at $\eta = 1 - \alpha$.

# %%
often = eta / (1 - alpha)
chord = often * (formulas.log_loss(alpha) - formulas.log_loss(1))
assert sympy.simplify(chord - formulas.oracle_law(alpha, eta)) == 0
gap = formulas.any_law(alpha, eta) - chord
assert gap.subs(eta, 0) == sympy.simplify(gap.subs(eta, 1 - alpha)) == 0
assert gap.diff(eta, 2).is_negative
chord

# %%
floor = Fraction(1, 10_000)
bounds = information.envelopes(floor, eta=0.01)
assert [f"{bound:.4g}" for bound in bounds] == ["200", "4.615", "0.09211"]
bounds


# %% [markdown]
# ## They are attained, and the excess can be negative
#
# The dots below are excess risks of real predictors, and each equals its bound exactly.


# %%
def excess(joint, oracle, predictor, floor, given=()):
    ours = information.risk(joint, "Y", predictor, given, alpha=floor)
    return ours - information.risk(joint, "Y", oracle, given, alpha=floor)


def coin(heads):
    return {"heads": heads, "tails": 1 - heads}


def witnesses(distance):
    """The excess of the two worst cases, at this expected total variation."""
    sure = Joint("Y", coin(1))
    rare = excess(sure, lambda: coin(floor + distance), lambda: coin(floor), floor)
    cases = Joint("H", coin(distance / (1 - floor))) * sure
    blurred = {"heads": coin(floor), "tails": coin(1)}
    return rare, excess(cases, lambda _: coin(1), blurred.get, floor, "H")


distances = [Fraction(1, 10**k) for k in range(6, 0, -1)]
for distance in distances:
    assert witnesses(distance) == information.envelopes(floor, eta=distance)[1:]

truth, quarter = coin(Fraction(3, 4)), Fraction(1, 4)
boast = excess(Joint("Y", truth), lambda: truth, lambda: coin(1), quarter)
assert boast == Fraction(3, 4) * log("3/4") < 0
sympy.sympify(boast)

# %% claim="7.1a"
_, (left, right) = plt.subplots(1, 2, figsize=(6.4, 2.6))
grid = [Fraction(round(10 ** (k / 10 + 2)), 10**8) for k in range(60)]
curves = zip(*(information.envelopes(floor, eta=distance) for distance in grid), strict=True)
labels = [r"$2\eta/\alpha$", r"$\log(1+\eta/\alpha)$", r"$\eta L/(1-\alpha)$"]
for curve, label in zip(curves, labels, strict=True):
    left.loglog(grid, [bound.nats for bound in curve], label=label)
for colour, dots in zip(("C1", "C2"), zip(*map(witnesses, distances), strict=True), strict=True):
    left.plot(distances, [dot.nats for dot in dots], "o", color=colour)
left.axhline(information.loss_range(floor).nats, color="C3", linestyle=":", label="$L$")
left.set(xlabel=r"total variation $\eta$", ylabel="excess risk in nats", title=f"α = {floor}")
left.legend(loc="lower right", labelspacing=0.2, borderpad=0)

forecasts = [Fraction(k, 200) for k in range(80, 201)]
risks = [excess(Joint("Y", truth), lambda: truth, lambda x=x: coin(x), quarter) for x in forecasts]
right.plot(forecasts, [risk.nats for risk in risks])
right.plot([truth["heads"], 1], [0, boast.nats], "o", color="C0")
right.axhline(0, color="black", linewidth=0.6)
right.set(xlabel="forecast $q$", title=f"α = {quarter}, true probability {truth['heads']}")
plt.show()

# %% [markdown]
# Left: the three envelopes, and predictors that attain the lower two (dots). No excess can pass
# the range L of the loss. Right: under the clipped loss, a forecast of certainty beats the truth
# (claim 7.1b).
