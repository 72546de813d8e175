"""Heavy tails and huge populations, against closed forms."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import oracles
import pytest
from scipy import special, stats

from unseen import Counts, ImproperPosteriorError, InputError, Recaptures, Removals, Serials, Socks, estimate


@pytest.mark.parametrize("seed", range(25))
def test_tanks_follow_their_closed_form(seed):
    random = np.random.default_rng(seed)
    seen = int(random.integers(2, 9))
    largest = int(10 ** random.uniform(1, 10))
    tanks = estimate(Serials([*range(1, seen), largest]), prior="flat")

    def above(n):
        return Fraction(math.comb(largest - 1, seen - 1), math.comb(n, seen - 1))

    for level in (Fraction(1, 40), Fraction(1, 2), Fraction(39, 40)):
        found = tanks.quantile(float(level))
        slack = found // 10**9
        assert above(found + slack) <= 1 - level < above(found - 1 - slack)
        assert tanks.sf(found) == pytest.approx(float(above(found)), rel=1e-9)
    mean = (largest - 1) * (seen - 1) / (seen - 2) if seen > 2 else math.inf
    spread = (seen - 1) * (largest - 1) * (largest - seen + 1)
    std = math.sqrt(spread / (seen - 3)) / (seen - 2) if seen > 3 else math.inf
    assert (tanks.mean(), tanks.std(), tanks.mode()) == pytest.approx((mean, std, largest), rel=1e-9)


@pytest.mark.parametrize(("count", "detection"), [(3, 0.5), (1000, 1e-6), (4 * 10**8, 0.4), (10**9, 0.999), (0, 1e-9)])
def test_one_count_under_a_flat_prior_leaves_a_negative_binomial_unseen(count, detection):
    found, unseen = estimate(Counts([count], detection), prior="flat"), stats.nbinom(count + 1, detection)
    assert found.mean() - count == pytest.approx(unseen.mean(), abs=1e-6 * unseen.std())
    assert found.std() == pytest.approx(unseen.std(), rel=1e-7)
    assert found.median() - count == pytest.approx(unseen.median(), rel=1e-9)
    assert found.log_evidence == pytest.approx(-math.log(detection), abs=1e-8)


def test_huge_recaptures():
    found = estimate(Recaptures([10**8, 10**8], [0, 10**7]), prior="flat")
    assert found.mean() == pytest.approx((10**8 - 1) ** 2 / (10**7 - 2), abs=1e-6 * found.std())


def test_huge_removals_match_fifty_digit_arithmetic():
    catches = [300_000_000, 200_000_000, 133_333_333]
    found = estimate(Removals(catches))

    def log_weight(total):
        misses = sum(total - removed for removed in np.cumsum(catches).tolist())
        falling = mpmath.loggamma(total + 1) - mpmath.loggamma(total - sum(catches) + 1)
        return (
            falling + mpmath.loggamma(misses + 1) - mpmath.loggamma(misses + sum(catches) + 2) - mpmath.log(total + 1)
        )

    with mpmath.workdps(50):
        exact = float(log_weight(900_100_000) - log_weight(900_000_000))
    assert found.logpmf(900_100_000) - found.logpmf(900_000_000) == pytest.approx(exact, abs=1e-8)


def test_quantiles_beyond_the_floats_that_count():
    waterbuck = estimate(Counts([53, 57, 66, 67, 72], "beta(1.1, 1)"), prior="flat")
    assert waterbuck.median() == 129_060
    assert waterbuck.quantile(0.975) == pytest.approx(1321525479764240646, rel=1e-7)
    assert type(waterbuck.quantile(0.975)) is int


@pytest.mark.parametrize("exponent", [1.02, 1.5, 2, 2.05, 3, 3.05, 6])
def test_moments_exist_as_the_exponent_says(exponent):
    found = estimate(prior=f"power({exponent})")
    mean, square = (
        special.zeta(exponent - k) / special.zeta(exponent) if exponent > k + 1 else math.inf for k in (1, 2)
    )
    assert found.mean() == pytest.approx(mean, rel=1e-9)
    assert found.std() == pytest.approx(math.sqrt(square - mean**2) if exponent > 3 else math.inf, rel=1e-9)
    top = found.quantile(0.975)
    assert special.zeta(exponent, float(top + 1)) / special.zeta(exponent) <= 0.025 * (1 + 1e-8)
    assert found.sf(1e6) == pytest.approx(special.zeta(exponent, 1e6 + 1) / special.zeta(exponent), abs=1e-12)


def test_far_quantiles_keep_their_digits():
    assert estimate(Serials([60])).quantile(1 - 2**-24) == pytest.approx(60 * 2**24, rel=1e-7)


def test_a_tail_that_no_sum_would_notice_still_denies_the_mean():
    counts = Counts(np.random.default_rng(0).binomial(50, 0.3, 100_000))
    assert (estimate(counts).median(), estimate(counts).mean()) == (50, math.inf)
    with pytest.raises(ImproperPosteriorError):
        estimate(counts, prior="flat")


@pytest.mark.parametrize("seed", range(12))
def test_wide_posteriors_match_a_plain_grid(seed):
    random = np.random.default_rng(seed)
    marked, caught = random.integers(20, 900, 2)
    recaptured, high = random.integers(0, 15), int(random.integers(5000, 300_000))
    totals = np.arange(marked + caught - recaptured, high + 1)
    logs = special.betaln(caught + 1, totals - caught + 1) + np.log(totals + 1)
    logs -= special.betaln(caught - recaptured + 1, totals - marked - caught + recaptured + 1) + np.log(
        totals - marked + 1
    )
    masses = special.softmax(logs)
    found = estimate(Recaptures([marked, caught], [0, recaptured]), prior=f"uniform(0, {high})")
    assert found.mean() == pytest.approx(masses @ totals, rel=1e-8)
    assert found.cdf(totals[::997]) == pytest.approx(np.cumsum(masses)[::997], abs=1e-8)
    assert found.interval() == tuple(totals[np.searchsorted(np.cumsum(masses), [0.025, 0.975])])


def test_a_narrow_peak_on_a_wide_plateau_is_found():
    found = estimate(Counts([500_000], 0.5, misreport=0.5, max_report=10**9), prior="uniform(0, 100000000)")
    right, wrong = 2, (10**8 + 1) / (10**9 + 1)
    assert found.cdf(1_100_000) - found.cdf(900_000) == pytest.approx(
        (right + wrong * 0.002) / (right + wrong), rel=1e-6
    )


def test_logpmf_is_right_far_beyond_the_table():
    found = estimate(Counts([9], 0.3), prior="poisson(30)")
    assert found.logpmf([5, 5000]) == pytest.approx([-np.inf, stats.poisson.logpmf(4991, 21)])
    socks, pairs = estimate(Socks(0)), np.arange(451)
    assert socks.logpmf(900) == pytest.approx(np.log(oracles.baath(pairs, 900 - 2 * pairs).sum()))
    assert socks["pairs"].logpmf(200) == pytest.approx(np.log(oracles.baath(200, np.arange(3000)).sum()))


def test_two_unknowns_with_a_heavy_tail():
    found = estimate(Socks(3, pairs=6), prior="flat")
    boxed = estimate(Socks(3, pairs=6), prior="flat", limits={"pairs": 900, "singletons": 900})
    assert found.interval() == boxed.interval()
    assert found.log_evidence == pytest.approx(boxed.solution.log_weight, abs=1e-7)
    assert found.mean() == pytest.approx(2 * found["pairs"].mean() + found["singletons"].mean(), rel=1e-8)
    assert found.joint_mode() == boxed.joint_mode()
    assert estimate(Socks(3, pairs=3), prior="flat").mean() == math.inf
    with pytest.raises(ImproperPosteriorError):
        estimate(Socks(3, pairs=2), prior="flat")


def test_a_wide_prior_on_socks_is_still_the_prior_without_data():
    prior = "between(10, 300)"
    socks, total = estimate(Socks(0), prior=prior), estimate(prior=prior)
    assert (socks.mean(), socks.std(), socks.log_evidence) == pytest.approx(
        (total.mean(), total.std(), 0), rel=1e-7, abs=1e-7
    )


def test_an_absurd_prior_on_socks_is_refused():
    with pytest.raises(InputError, match="firmer prior"):
        estimate(Socks(4), prior="between(1e-12, 3)")


def test_tables_and_draws_of_a_wide_posterior_stay_small():
    found = estimate(Removals([5, 7, 8]), prior="uniform(0, 1000000000)")
    table = found.to_frame()
    assert len(table) <= 200
    assert table["posterior"].sum() == pytest.approx(1)
    assert table["prior"].to_numpy() == pytest.approx(((table["total"] - table["from"] + 1) / (10**9 + 1)).to_numpy())
    assert stats.kstest(found.sample(2000, seed=0), found.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    "ask",
    [
        lambda d: d.quantile(2),
        lambda d: d.interval(95),
        lambda d: d.pmf(np.nan),
        lambda d: d.sample(10**12),
        lambda d: d.quantile(1),
        lambda d: d["pears"],
    ],
)
def test_bad_questions_are_refused(ask):
    with pytest.raises(InputError):
        ask(estimate(Serials([60])))


@pytest.mark.parametrize("size", [2 * 10**12, 10**13, 10**15])
def test_counts_removals_and_recaptures_up_to_the_limit(size):
    counts = estimate(Counts([size], 0.5), prior="flat")
    assert (counts.mean(), counts.std()) == pytest.approx((2 * size + 1, math.sqrt(2 * size + 2)), rel=1e-6)
    # At this size the posterior is normal. The variances are Zippin's and the hypergeometric's.
    removal_variance = size * (7 / 8) * (1 / 8) / ((7 / 8) ** 2 - 1.5**2 / 4)
    for data, variance in [
        (Removals([size // 2, size // 4, size // 8]), removal_variance),
        (Recaptures([size // 2, size // 2], [0, size // 4]), size),
    ]:
        low, high = estimate(data).interval()
        assert (low, high) == pytest.approx((size - 1.96 * variance**0.5, size + 1.96 * variance**0.5), rel=1e-7)
        assert high - low == pytest.approx(2 * 1.959964 * math.sqrt(variance), rel=1e-5)


def test_socks_under_a_very_wide_prior():
    found = estimate(Socks(11, 3), prior="between(100, 100000)")
    boxed = estimate(Socks(11, 3), prior="between(100, 100000)", limits={"total": 1500})
    assert found.cdf([30, 58, 256]) / found.cdf(1500) == pytest.approx(boxed.cdf([30, 58, 256]), rel=1e-7)
