import math
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError
from onps.formal import information
from onps.formal.information import BIT, Candidate, Joint, log
from support.entropies import joints


def forecasts(size=3):
    weights = st.lists(st.integers(0, 12), min_size=size, max_size=size).filter(any)
    return weights.map(lambda counts: {y: Fraction(c, sum(counts)) for y, c in enumerate(counts)})


@given(joints("XY", 3), st.lists(forecasts(), min_size=3, max_size=3))
def test_risk_is_the_mean_loss_and_no_predictor_beats_bayes(joint, table):
    risk = information.risk(joint, "Y", table.__getitem__, "X")
    losses = [
        p * (-math.log(table[x][y]) if table[x][y] else math.inf)
        for (x, y), p in joint.distribution().items()
    ]
    assert float(risk) == pytest.approx(sum(losses))
    best = information.risk(joint, "Y", information.bayes_predictor(joint, "Y", "X"), "X")
    assert risk >= best == information.bayes_risk(joint, "Y", "X")


@given(joints("YUAB"))
def test_layer_gains_are_the_mean_pointwise_gains(joint):
    means = [0, 0]
    for (y, u, a, b), p in joint.distribution().items():
        events = {"U": u}, {"U": u, "A": a}, {"U": u, "A": a, "B": b}
        gains = information.pointwise_gains(
            joint.condition(e).probability({"Y": y}) for e in events
        )
        means = [mean + p * gain for mean, gain in zip(means, gains, strict=True)]
    assert information.layer_gains(joint, "Y", ["A", "B"], "U") == means
    assert information.layer_gains(joint, "Y", [["A", "B"]], "U") == [sum(means)]


@given(
    st.lists(st.tuples(forecasts(), forecasts(), st.booleans()), min_size=1, max_size=3),
    st.fractions(Fraction(1, 50), Fraction(49, 50), max_denominator=50),
)
def test_the_envelopes_bound_the_excess(cases, alpha):
    joint = Joint.uniform("H", range(len(cases))).extend("Y", lambda h: cases[h][0], "H")
    oracle = information.risk(joint, "Y", lambda h: cases[h][0], "H", alpha=alpha)
    bounded = information.risk(joint, "Y", lambda h: cases[h][1], "H", alpha=alpha)
    overflow = Fraction(sum(over for _, _, over in cases), len(cases))
    eta = sum(information.total_variation(p, q) for p, q, over in cases if not over)
    bounds = information.envelopes(alpha, overflow=overflow, eta=Fraction(eta, len(cases)))
    assert bounded - oracle <= min(bounds)


def test_reference_envelopes(known):
    for row in known["thm7_1.bounds"]["table"]:
        bounds = information.envelopes(row["alpha"], eta=row["eta"])
        expected = [row["paper"], row["any_law"], row["oracle_law"]]
        assert [bound.nats for bound in bounds] == pytest.approx(expected, rel=1e-12)


def test_reference_negative_excess(known):
    truth = {0: 0.75, 1: 0.25}
    sure, honest = (
        information.risk(Joint("Y", truth), "Y", q, alpha=0.25)
        for q in (lambda: {0: 1}, lambda: truth)
    )
    assert (sure - honest).nats == pytest.approx(known["thm7_1.negative_excess"], rel=1e-14)


def test_the_essays_numbers():
    assert information.pointwise_gains(["1/4", "1/2", "1/8"]) == [BIT, -2 * BIT]
    assert sum(information.pointwise_gains([0.2, 0.4, 0.8])) == 2 * BIT
    assert [information.clipped_loss(q, "1/16") for q in ("1/2", "1/1024")] == [BIT, 4 * BIT]
    assert information.envelopes("1/16", overflow=0.02).lipschitz == 0.08 * BIT
    assert information.overflow_bound(0.02, 0.01, 0.01) == Fraction(4, 100)
    assert information.envelopes(0.1, eta=0.001).lipschitz == Fraction(2, 100)
    assert information.bayes_risk(Joint.uniform("W", "abcd"), "W") == 2 * BIT
    assert information.capture_ratio(5, 3.5, 3) == Fraction(3, 4)


def test_ratios_of_exact_losses():
    assert information.capture_ratio(log(8), log(4), log(1)) == Fraction(1, 3)
    assert information.capture_ratio(5, 6, 3) == Fraction(-1, 2)
    assert information.residual_gain(log(8), log(4)) == BIT
    assert information.overflow_bound(0.7, 0.7) == 1


def test_realization_cost_falls_as_the_tolerance_grows():
    joint = Joint.uniform("A,B", [(0, 0), (0, 1), (1, 0), (1, 1)]).derive("Y", max, "A,B")
    family = [
        Candidate(seen, cost, information.bayes_predictor(joint, "Y", seen), seen)
        for cost, seen in ((2, "A,B"), (0, ""), (1, "A"))
    ]

    def cost(epsilon, family=family):
        return information.realization_cost(joint, "Y", family, given="A,B", epsilon=epsilon).cost

    assert [cost(0), cost(BIT / 2 - Fraction(1, 10**30)), cost(BIT / 2), cost(1)] == [2, 2, 1, 0]
    assert cost(0, family[1:]) == math.inf
    with pytest.raises(InputError, match="sees B, which is not given"):
        information.realization_cost(joint, "Y", family, given="A")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: information.clipped_loss(0.5, 1), "alpha must lie strictly"),
        (lambda: information.envelopes(0), "alpha must lie strictly"),
        (lambda: information.envelopes(0.5, eta=2), "eta must lie"),
        (lambda: information.capture_ratio(3, 2, 3), "undefined"),
        (lambda: information.capture_ratio(math.inf, 2, 3), "finite"),
        (lambda: information.pointwise_gains([0.5, 0]), "number 2 is 0"),
        (lambda: information.risk(Joint("Y", {0: 1}), "Y", lambda: {0: 1, 1: 1}), "sum to 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
