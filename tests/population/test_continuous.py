"""Continuous unknowns, against closed forms and plain grids."""

import math
import pickle

import numpy as np
import pytest
from scipy import special, stats

from unseen import Beta, Continuous, Counts, InputError, Likelihood, Removals, Socks, estimate, sensitivity

COUNTS = [23, 19, 30]


def counted(total, p):
    return sum(stats.binom.logpmf(count, total, p) for count in COUNTS)


def counted_by_hand(total, p):
    if total < max(COUNTS):
        return 0
    return math.prod(math.comb(total, count) * p**count * (1 - p) ** (total - count) for count in COUNTS)


@pytest.mark.parametrize(
    ("prior", "shape"),
    [
        ("beta(1, 1)", (1, 1)),
        (Continuous(0, 1), (1, 1)),
        ("beta(0.3, 0.5)", (0.3, 0.5)),
        (stats.beta(8, 3), (8, 3)),
        (stats.Uniform(a=0, b=1) if hasattr(stats, "Uniform") else stats.uniform(), (1, 1)),
    ],
)
def test_a_rate_with_a_beta_prior_matches_its_closed_form(prior, shape):
    found = estimate(Likelihood(counted), prior={"total": "uniform(20, 200)", "p": prior})
    totals = np.arange(30, 201)
    a, b = shape[0] + sum(COUNTS), shape[1] + 3 * totals - sum(COUNTS)
    logs = sum(np.log(special.comb(totals, count)) for count in COUNTS) + special.betaln(a, b) - special.betaln(*shape)
    masses = special.softmax(logs)
    assert found.pmf(totals) == pytest.approx(masses, rel=1e-7)
    assert found.log_evidence == pytest.approx(special.logsumexp(logs) - math.log(181), abs=1e-8)
    assert found["p"].mean() == pytest.approx(masses @ (a / (a + b)), rel=1e-6)
    for level in (0.025, 0.5, 0.975):
        assert masses @ stats.beta.cdf(found["p"].quantile(level), a, b) == pytest.approx(level, abs=5e-4)
    expected = masses @ stats.beta.sf(25 / totals, a, b)
    assert found.derive(lambda total, p: total * p > 25).probability == pytest.approx(expected, abs=1e-3)


def test_a_plain_function_of_probabilities_gives_the_same():
    prior = "total: uniform(20, 100); p: beta(1, 1)"
    found, exact = (
        estimate(each, prior=prior) for each in (Likelihood(counted_by_hand, log=False), Likelihood(counted))
    )
    assert (found.mean(), found.log_evidence) == pytest.approx((exact.mean(), exact.log_evidence), rel=1e-8)


@pytest.mark.parametrize(("prior", "shape"), [("between(30, 300)", (1, 1)), (None, (3, 2))])
def test_no_bound_is_needed(prior, shape):
    priors = {"p": Beta(*shape)} | ({"total": prior} if prior else {})
    found, built_in = estimate(Likelihood(counted), prior=priors), estimate(Counts(COUNTS, Beta(*shape)), prior=prior)
    assert found.interval() == built_in.interval()
    assert (found.mean(), found.log_evidence) == pytest.approx((built_in.mean(), built_in.log_evidence), rel=1e-6)
    assert found["p"].interval() == pytest.approx(built_in.detection["detection"].interval(), rel=5e-3)


def test_a_narrow_ridge_among_millions():
    seen = Likelihood(lambda n, p: stats.binom.pmf(400_000, n, p), log=False)
    found = estimate(seen, prior={"n": "uniform(1000000, 4000000)", "p": "beta(1, 1)"})
    assert found.median() == pytest.approx(2e6, rel=1e-5)  # the likelihood is 1/(N+1)
    assert found["p"].median() == pytest.approx(0.2, rel=2e-3)


def test_a_likelihood_that_jumps():
    waits = Likelihood(lambda buses, longest: np.where(longest > 0.7 * buses, -2 * np.log(longest), -np.inf))
    found = estimate(waits, prior={"buses": "uniform(1, 20)", "longest": "continuous(0, 10)"})
    weights = np.maximum(1 / (0.7 * np.arange(1, 21)) - 0.1, 0)
    assert found.pmf(range(1, 21)) == pytest.approx(weights / weights.sum(), abs=1e-8)
    assert found["longest"].mean() == pytest.approx(
        np.log(10 / (0.7 * np.arange(1, 15))).sum() / weights.sum(), rel=1e-3
    )


def test_two_peaks_in_a_continuous_unknown():
    either = Likelihood(
        lambda n, p: np.logaddexp(stats.binom.logpmf(900, 9000, p), stats.binom.logpmf(7000, 9000, p)) - n
    )
    found = estimate(either, prior={"n": "uniform(0, 9)", "p": "beta(1, 1)"})
    assert found["p"].cdf(0.5) == pytest.approx(0.5, abs=2e-3)
    assert found.log_evidence == pytest.approx(math.log(2 / 9001 * np.exp(-np.arange(10)).mean()))


def test_two_continuous_unknowns():
    def seen_and_heard(total, p, rate):
        return stats.binom.logpmf(6, total, p) + special.xlogy(14, total * p * rate) - total * p * rate

    prior = {"total": "uniform(6, 25)", "p": "continuous(0, 1)", "rate": stats.expon(scale=2)}
    found = estimate(Likelihood(seen_and_heard), prior=prior)
    totals, p = np.ix_(np.arange(6, 26), (np.arange(4000) + 0.5) / 4000)
    weights = stats.binom.pmf(6, totals, p) * (totals * p) ** 14 / (totals * p + 0.5) ** 15
    weights /= weights.sum()
    assert found.pmf(range(6, 26)) == pytest.approx(weights.sum(axis=1), rel=1e-6)
    assert found["rate"].mean() == pytest.approx(np.sum(weights * 15 / (totals * p + 0.5)), rel=1e-4)
    assert found["rate"].cdf(2) == pytest.approx(
        np.sum(weights * stats.gamma.cdf(2 * (totals * p + 0.5), 15)), abs=2e-3
    )
    assert found["p"].cdf(0.5) == pytest.approx(weights[:, :2000].sum(), abs=2e-3)


def test_updates_share_the_unknown_and_designs_combine():
    prior = {"total": "uniform(20, 200)", "p": "beta(2, 2)"}
    first, *others = (Likelihood(lambda total, p, y=y: stats.binom.logpmf(y, total, p)) for y in COUNTS)
    found = estimate(first, prior=prior).update(*others).update(Removals([20, 9]))
    built_in = estimate(Counts(COUNTS, "beta(2, 2)"), Removals([20, 9]), prior="uniform(20, 200)")
    assert (found.mean(), found.log_evidence) == pytest.approx((built_in.mean(), built_in.log_evidence))


def test_a_continuous_unknown_is_no_part_of_the_total():
    seen = Likelihood(lambda pairs, singletons, p: stats.binom.logpmf(9, 2 * pairs + singletons, p))
    found = estimate(seen, prior={"pairs": "uniform(0, 12)", "singletons": "uniform(0, 5)", "p": "beta(1, 1)"})
    totals = np.add.outer(2 * np.arange(13), np.arange(6)).ravel()
    weights = (totals >= 9) / (totals + 1)
    assert found.mean() == pytest.approx(np.average(totals, weights=weights))
    assert found["p"].mean() == pytest.approx(np.average(10 / (totals + 2), weights=weights))


def test_it_pickles_and_takes_other_priors():
    found = estimate(Likelihood(counted), prior={"total": "uniform(20, 200)", "p": "beta(1, 1)"})
    assert pickle.loads(pickle.dumps(found))["p"].median() == found["p"].median()
    row = sensitivity(found, ["uniform(20, 90)"]).rows[1]
    assert row["high"] == estimate(Counts(COUNTS, Beta()), prior="uniform(20, 90)").interval()[1]
    assert estimate(prior={"total": "poisson(3)", "p": "beta(2, 6)"})["p"].mean() == pytest.approx(0.25)


@pytest.mark.parametrize("own", [True, False])
def test_the_joint_picture_holds_each_cells_probability(own):
    prior = "uniform(30, 80)"
    found = (
        estimate(Likelihood(counted), prior={"total": prior, "p": Beta()})
        if own
        else estimate(Counts(COUNTS, Beta()), prior=prior)
    )
    picture = found.details().exhibits["joint"].content()
    totals = picture.x[:-1, None] + 0.5
    exact = found.pmf(totals) * np.diff(stats.beta.cdf(picture.y, 73, 1 + 3 * totals - 72))
    assert picture.mass == pytest.approx(exact, abs=0.05 * exact.max())


def test_a_uniform_with_few_values_names_continuous():
    calls = Likelihood(lambda total, rate: stats.poisson.logpmf(12, total * rate))
    notes = estimate(calls, prior={"total": "uniform(1, 30)", "rate": "uniform(0, 2)"}).notes
    assert any("0, 1, 2" in note and "continuous(0, 2)" in note for note in notes)
    assert "continuous" not in " ".join(
        estimate(calls, prior={"total": "uniform(1, 30)", "rate": "uniform(0, 3)"}).notes
    )
    assert "continuous" not in " ".join(estimate(Counts([1], 0.5), prior="uniform(0, 2)").notes)
    with pytest.raises(ValueError, match=r"continuous\(0, 1\)"):
        estimate(Likelihood(counted), prior={"total": "uniform(20, 200)", "p": "uniform(0, 1)"})


@pytest.mark.parametrize(
    ("observation", "prior", "words"),
    [
        (Counts([3], 0.5), "continuous(0, 50)", "total is a whole number"),
        (Counts([3], 0.5), {"total": stats.gamma(3)}, "total is a whole number"),
        (Counts([3], 0.5), stats.Uniform(a=0, b=50) if hasattr(stats, "Uniform") else stats.uniform(), "is continuous"),
        (Socks(3), {"p": "beta(1, 1)"}, "no likelihood has"),
        (Likelihood(lambda p: np.log(p)), {"p": "beta(1, 1)"}, "no total"),
        (Likelihood(lambda n, p: -n * p, total={"n": 1, "p": 1}), {"p": "beta(1, 1)"}, "part of the total"),
        (Likelihood(lambda n, a, b, c: -n), dict.fromkeys("abc", "beta(1, 1)"), "limit of 2"),
        (Likelihood(counted), {"p": "uniform(0, 0.5)"}, r"continuous\(0, 0.5\)"),
        (Likelihood(counted), {"p": "continuous(1, 0)"}, "low below the high"),
        (Likelihood(counted), {"p": {0.1: 1, 0.2: 1}}, "takes no grid"),
        (Likelihood(lambda n, x: -n - 1e4 * (x - 50) ** 2), {"n": "uniform(0, 5)", "x": stats.norm()}, "Widen that"),
    ],
)
def test_misuse_is_named(observation, prior, words):
    with pytest.raises(InputError, match=words):
        estimate(observation, prior=prior)


def test_a_moment_exists_only_if_the_tail_allows():
    prior = {"total": "uniform(1, 9)", "rate": stats.halfcauchy()}
    free = estimate(Likelihood(lambda total, rate: -total * np.log1p(1 / rate)), prior=prior)
    assert free["rate"].mean() == free.derive(lambda total, rate: total * rate).mean() == math.inf
    assert free.derive(lambda rate: np.log(rate)).std() < 2
    assert estimate(Likelihood(lambda total, rate: -total * rate), prior=prior)["rate"].std() < 2
