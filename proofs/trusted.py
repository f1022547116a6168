"""The steps of the proofs that no program checks. Each is stated once, and claims cite its name."""

__all__ = ["STEPS", "steps"]

TIED_PAIRS = 12
"""The largest m for which `dyck(m)` is proved to be the machine of the lemmas."""

STEPS = {
    "induction": "On natural numbers, lists, well-matched words and histories: what holds at the "
    "start and is kept by each step always holds. The lemmas are the bases and the steps.",
    # Information
    "Shannon's inequalities": "For finite variables, H(A|C) ≥ 0 and I(A;B|C) ≥ 0.",
    "zero entropy": "X is a function of Y, almost surely, exactly when H(X|Y) = 0.",
    "zero information": "A and B are independent given C exactly when I(A;B|C) = 0.",
    "tuples": "A tuple of finite variables is a finite variable, with their joint entropy.",
    "log of a product": "log(xy) = log x + log y for positive x and y, so log 1 = 0.",
    "log increases": "log x < log y for 0 < x < y.",
    "concavity of log": "log lies above its chords, and below its tangent at 1: log x ≤ x - 1.",
    "averaging": "A bound that holds in each case, and for every mixture of two cases that meet "
    "it, holds in expectation: by induction for finitely many cases, and in general by linearity "
    "of expectation and Jensen's inequality.",
    # Ranks
    "an identity block has full rank": "A matrix with an identity block of size n has rank at "
    "least n.",
    "factorisation": "The flat matrix of an n-state WFA, and the nested matrix of an n-state "
    "weighted VPA, have rank at most n.",
    "finite equivalence": "An ONPS over finitely many spellings is a finite weighted VPA, and the "
    "equivalence of two such is decidable, by linear algebra on the span of their matrices.",
    # Counting
    "the product rule": "Independent choices multiply: there are m^k lists of k items from m.",
    "counting signatures": "A signature is a partition of the B slots, of which there are Bell(B), "
    "with an occupancy, a pin, a type and an attribute value for each slot.",
    "the recurrences": "Binomial coefficients and Stirling numbers obey their usual recurrences, "
    "are not negative, and vanish when k exceeds n.",
    # From a lemma to the code
    "runs and weights": "A deterministic VPA whose weights are all 1 gives a word the weight 1 if "
    "its run ends in a final state with an empty stack, and otherwise 0.",
    "the builder is uniform": "The lemmas are about the machine that defines D_m, for every m. "
    f"That `dyck(m)` builds this machine is proved only for m ≤ {TIED_PAIRS}.",
    "the interface": "The operations mean on Python's values what they mean on terms. In "
    "particular `least`, which is Python's `min`, meets its specification, as a scan is proved to.",
    "the driver": "The canonicalizer gives each event to the step, copies the labels of calls, "
    "returns and symbols, and pops at a return what the matching call pushed.",
    "the construction": "The compiler treats each slot and each declared type, attribute and "
    "label as it does those of the lemmas. It numbers states and spells symbols one to one, and "
    "`build` writes out the moves that it makes. A word with one run weighs that run's product.",
}

ON_RUNS = "induction", "runs and weights", "the builder is uniform"
LOG_ALGEBRA = "log of a product", "log increases"
LOGARITHM = *LOG_ALGEBRA, "concavity of log"


def steps(*names: str) -> dict[str, str]:
    """These steps with their sentences, for the `trusted` of a claim.

    >>> steps("log increases")
    {'log increases': 'log x < log y for 0 < x < y.'}
    """
    return {name: STEPS[name] for name in names}
