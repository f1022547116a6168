"""Random joint distributions, and their entropies in floating point by SciPy."""

from collections import Counter
from itertools import product

from hypothesis import strategies as st
from scipy.stats import entropy

from onps.formal.information import Joint


def joints(names="ABC", values=2):
    outcomes = list(product(range(values), repeat=len(names)))
    weights = st.lists(st.integers(0, 9), min_size=len(outcomes), max_size=len(outcomes))
    return weights.filter(any).map(
        lambda counts: Joint.from_weights(list(names), dict(zip(outcomes, counts, strict=True)))
    )


def float_entropy(joint, names):
    """In bits."""
    marginal = Counter()
    for outcome, probability in joint.distribution().items():
        row = outcome if len(joint.variables) > 1 else (outcome,)
        values = dict(zip(joint.variables, row, strict=True))
        marginal[tuple(values[name] for name in names)] += float(probability)
    return entropy(list(marginal.values()), base=2)


def float_slack(relation, joint):
    """A certificate's relation at a distribution: positive where it holds with room to spare."""

    def term(times, of, given):
        top, _, bottom = times.partition("/")
        value = 1
        if of:
            value = float_entropy(joint, of[0] + given) - float_entropy(joint, given)
        if len(of) == 2:
            value -= float_entropy(joint, of[0] + of[1] + given)
            value += float_entropy(joint, of[1] + given)
        return int(top) / int(bottom or 1) * value

    left, right = (sum(term(**each) for each in relation[side]) for side in ("left", "right"))
    return {"<=": right - left, ">=": left - right, "=": -abs(left - right)}[relation["relation"]]
