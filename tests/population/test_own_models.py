import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from unseen import (
    Counts,
    ImpossibleDataError,
    ImproperPosteriorError,
    InputError,
    Likelihood,
    Removals,
    Serials,
    Socks,
    estimate,
)


def test_independent_unknowns_have_their_own_marginals_and_any_derived_quantity():
    seen = Likelihood(lambda hens, cocks: stats.binom.logpmf(4, hens, 0.5) + stats.binom.logpmf(2, cocks, 0.25))
    found = estimate(seen, prior={"hens": "poisson(10)", "cocks": "poisson(8)"})
    assert found["hens"].pmf(range(40)) == pytest.approx(stats.poisson.pmf(range(40), 5, loc=4), rel=1e-7, abs=1e-300)
    assert found.pmf(range(60)) == pytest.approx(stats.poisson.pmf(range(60), 11, loc=6), rel=1e-7, abs=1e-300)
    assert found.derive(lambda hens, cocks: hens - cocks).cdf(0) == pytest.approx(stats.skellam.cdf(-2, 5, 6))
    assert found.derive(lambda cocks: cocks > 7).mean() == pytest.approx(stats.poisson.sf(5, 6))
    assert found.log_evidence == pytest.approx(stats.poisson.logpmf(4, 5) + stats.poisson.logpmf(2, 2))
    assert not found.left_out.is_bound
    assert found.left_out.mass < 1e-12


def test_mass_far_from_the_origin_is_found():
    seen = Likelihood(
        lambda a, b: stats.binom.logpmf(30_000, a, 0.9) + stats.binom.logpmf(5, b, 0.5), total={"a": 1, "b": 3}
    )
    assert estimate(seen, prior="flat").mean() == pytest.approx(30_001 / 0.9 - 1 + 3 * 11)


def test_three_unknowns():
    seen = Likelihood(lambda a, b, c: sum(stats.binom.logpmf(k, n, 0.7) for k, n in [(3, a), (9, b), (1, c)]))
    assert estimate(seen, prior="flat").mean() == pytest.approx(16 / 0.7 - 3)


def test_socks_written_by_hand_agree_with_the_design():
    def all_odd(pairs, singletons):
        ways = sum(2 ** (5 - i) * special.comb(singletons, i) * special.comb(pairs, 5 - i) for i in range(6))
        return np.log(ways / np.maximum(special.comb(2 * pairs + singletons, 5), 1))

    assert estimate(Likelihood(all_odd), prior="baath()").mean() == pytest.approx(estimate(Socks(5)).mean())


@pytest.mark.parametrize("seen", [2, 3, 4, 6])
def test_a_heavy_tail_is_read_off_the_function(seen):
    own = Likelihood(lambda n: np.where(n >= 60, special.gammaln(n - seen + 1) - special.gammaln(n + 1), -np.inf))
    found, built_in = estimate(own, prior="flat"), estimate(Serials([*range(1, seen), 60]), prior="flat")
    assert (found.mean(), found.std()) == pytest.approx((built_in.mean(), built_in.std()), rel=1e-6)
    assert found.quantile(0.97) == built_in.quantile(0.97)


@pytest.mark.parametrize(("box", "otherwise"), [(12, -np.inf), (500, -np.inf), (2, -0.5), (100, -60)])
def test_a_jagged_likelihood_is_listed(box, otherwise):
    boxes = Likelihood(lambda eggs: np.where(eggs % box == 0, 0, otherwise))
    found = estimate(boxes, prior="poisson(1000000)")
    assert (found.mean(), found.std()) == pytest.approx((1e6, 1e3))
    assert found.log_evidence == pytest.approx(math.log((1 + (box - 1) * math.exp(otherwise)) / box))
    with pytest.raises(InputError, match="jagged"):
        estimate(boxes, prior="poisson(1e9)")


@pytest.mark.parametrize("mean", [1e7, 5e8, 3e9, 5e10])
def test_a_light_tail_far_out_is_not_taken_for_a_power_law(mean):
    found = estimate(prior=lambda n: -n / mean)
    assert (found.mean(), found.std(), found.median()) == pytest.approx((mean, mean, mean * math.log(2)), rel=1e-6)


@pytest.mark.parametrize(("near", "far", "unknowns"), [(10, 600, 2), (10, 1500, 2), (3, 100, 3)])
def test_a_second_peak_beyond_a_deep_valley_is_found(near, far, unknowns):
    def both(a, b, c=None):
        values = [a, b, c][:unknowns]
        return np.logaddexp(*(sum(stats.poisson.logpmf(n, mean) for n in values) for mean in (near, far)))

    found = estimate(Likelihood(both if unknowns == 2 else lambda a, b, c: both(a, b, c)), prior="flat")
    assert found.mean() == pytest.approx(unknowns * (near + far) / 2)


def test_a_shift_suits_any_tail():
    total = estimate(Serials([30, 60]))
    assert total.derive(lambda total: 2 * total - 7).interval() == tuple(2 * end - 7 for end in total.interval())


def test_overflow_beyond_the_mass_does_no_harm():
    naive = Likelihood(lambda n: np.log(special.comb(n, 40) * 0.3**40 * 0.7 ** (n - 40)))
    assert estimate(naive, prior="flat").mean() == pytest.approx(41 / 0.3 - 1)


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda n: np.log(n - 5), InputError, "nan at n="),
        (lambda n: -math.log(n), InputError, "failed at n=0"),
        (lambda n: 1 / n if n > 3 else 0, InputError, "log=False"),
        (lambda n: stats.binom.pmf(3, n, 0.3), InputError, "logarithms"),
        (lambda n: n > 3, InputError, "True and False"),
        (lambda n: np.zeros(3), InputError, "one value for each"),
        (lambda n: 0 * n, ImproperPosteriorError, "no upper end"),
        (lambda a, b: -a, ImproperPosteriorError, "no upper end"),
        (lambda n: n - np.inf, ImpossibleDataError, "No value"),
        (lambda a, b: a - np.inf, ImpossibleDataError, "No value"),
    ],
)
def test_faulty_functions_are_named(function, error, words):
    with pytest.raises(error, match=words):
        estimate(Likelihood(function))


def test_a_prior_must_cover_the_unknowns():
    with pytest.raises(InputError, match="prior for each"):
        estimate(Likelihood(lambda a, b: -a - b), prior="poisson(3)")
    with pytest.raises(InputError, match="no unknown called 'c'"):
        estimate(Likelihood(lambda a, b: -a - b), limits={"c": 3})


def test_a_derived_moment_exists_only_if_the_tail_allows():
    serials = estimate(Serials([10, 20, 30, 40]))

    def moment(order):
        return mpmath.nsum(lambda n: n**order / ((n + 1) * n * (n - 1) * (n - 2) * (n - 3)), [40, mpmath.inf])

    assert serials.derive(lambda total: total**3).mean() == pytest.approx(float(moment(3) / moment(0)), rel=1e-6)
    assert serials.derive(lambda total: total**4).mean() == serials.derive(lambda total: total**2).std() == np.inf
    assert serials.derive(lambda total: 5 - total**4).mean() == -np.inf


def test_any_function_of_a_heavy_tailed_total():
    fish = estimate(Removals([38, 26, 12]))
    assert fish.derive(lambda total: total // 2).interval() == tuple(end // 2 for end in fish.interval())
    assert fish.derive(lambda total: total > 100).mean() == pytest.approx(fish.sf(100), rel=1e-9)
    assert fish.derive(lambda total: 500 - total).mean() == -np.inf


def test_the_total_can_be_one_of_several_unknowns():
    prior = {"total": "poisson(3)", "sick": "poisson(2)"}
    found = estimate(Likelihood(lambda total, sick: stats.binom.logpmf(1, sick, 0.5) + 0 * total), prior=prior)
    assert (found.mean(), found["sick"].mean()) == pytest.approx((3, 2))


def test_a_uniform_prior_that_cuts_into_the_interval_is_noted():
    assert "range decides" in " ".join(estimate(Counts([20], 0.3), prior="uniform(0, 85)").notes)
    assert estimate(Counts([20], 0.3), prior="uniform(0, 150)").notes == ()


@pytest.mark.parametrize("seed", [-1, 1.5])
def test_a_bad_seed(seed):
    with pytest.raises(InputError, match="seed"):
        Counts.simulate(20, visits=2, detection=0.3, seed=seed)


@pytest.mark.parametrize("count", [100_000, 3_456_789, 400_000_000])
def test_a_narrow_peak_above_a_floor_is_found(count):
    seen = Likelihood(lambda n: np.log(0.999 * stats.binom.pmf(count, n, 0.5) + 1e-4 / count))
    prior = f"between({count / 5}, {count * 8})"
    near = np.arange(2 * count - 20 * math.isqrt(count), 2 * count + 20 * math.isqrt(count))
    before = estimate(prior=prior)
    peak = np.cumsum(before.pmf(near) * 0.999 * stats.binom.pmf(count, near, 0.5))
    cumulative = (peak + before.cdf(near) * 1e-4 / count) / (peak[-1] + 1e-4 / count)
    assert estimate(seen, prior=prior).interval() == tuple(near[np.searchsorted(cumulative, [0.025, 0.975])])


@pytest.mark.parametrize(("low", "high"), [(100_000, 101_000), (77_700_000, 77_720_000)])
def test_a_prior_that_allows_only_a_narrow_range(low, high):
    found = estimate(prior=lambda n: np.where((n >= low) & (n <= high), 0, -np.inf))
    assert found.pmf([low - 1, low, high, high + 1]) * (high - low + 1) == pytest.approx([0, 1, 1, 0])


def test_five_unknowns():
    prior = dict.fromkeys("abcde", "poisson(2)")
    assert estimate(prior=prior).pmf(range(25)) == pytest.approx(stats.poisson.pmf(range(25), 10))
    found = estimate(Likelihood(lambda a, b, c, d, e: -0.01 * (a + b + c + d + e)), prior=prior)
    assert found.pmf(range(20)) == pytest.approx(stats.poisson.pmf(range(20), 10 * math.exp(-0.01)))


def test_plain_functions_with_if_and_whole_numbers():
    def seen(n):
        if n < 20:
            return 0
        return math.factorial(n) / math.factorial(n - 20) * 0.7**n

    assert estimate(Likelihood(seen, log=False), prior="poisson(60)").mean() == pytest.approx(20 + 42)
    ticket = estimate(Likelihood(lambda n: -math.log(n) if n >= 60 else -math.inf))
    assert ticket.interval() == estimate(Serials([60])).interval()
    assert estimate(prior=lambda n: 0 if 10 <= n <= 20 else -math.inf).mean() == pytest.approx(15)


def test_a_function_that_sums_over_its_data_is_not_summed_over_the_totals():
    seen = Likelihood(lambda n: np.sum(stats.binom.logpmf([3, 4, 5], n, 0.5)))
    assert estimate(seen, prior="uniform(5, 7)").mean() == pytest.approx(
        estimate(Counts([3, 4, 5], 0.5), prior="uniform(5, 7)").mean()
    )


def test_plain_probabilities_and_plain_truth():
    assert estimate(Likelihood(lambda n: stats.binom.pmf(3, n, 0.3), log=False), prior="flat").mean() == pytest.approx(
        4 / 0.3 - 1
    )
    assert estimate(Likelihood(lambda n: n % 2 == 1, log=False), prior="uniform(0, 6)").mean() == pytest.approx(3)
    with pytest.raises(InputError, match="leave out log=False"):
        estimate(Likelihood(lambda n: -n, log=False))


@pytest.mark.parametrize("threshold", [100, 70_001, 123_456_789])
def test_a_yes_or_no_question_on_a_heavy_tail(threshold):
    tanks = estimate(Serials([60]))
    assert float(tanks.derive(lambda total: total > threshold)) == pytest.approx(60 / (threshold + 1), rel=1e-7)
    between = tanks.derive(lambda total: threshold < total <= 3 * threshold).probability
    assert between == pytest.approx(60 / (threshold + 1) - 60 / (3 * threshold + 1), rel=1e-7)


def test_a_question_that_ranges_cannot_answer_is_refused():
    with pytest.raises(InputError, match="jumps about"):
        estimate(Serials([60_000_000])).derive(lambda total: total % 2 == 0)


def test_fractions():
    socks = estimate(Socks(11))
    table = socks.to_frame().assign(share=lambda rows: 2 * rows.pairs / rows.total.clip(lower=1)).sort_values("share")
    share = socks.derive(lambda pairs, total: 2 * pairs / total)
    assert share.mean() == pytest.approx(table.share @ table.posterior)
    assert share.median() == table.share[table.posterior.cumsum() >= 0.5].iloc[0]
    tanks = estimate(Serials([60_000_000]))
    assert tanks.derive(lambda total: 6e7 / total).interval() == pytest.approx((0.025, 0.975), rel=1e-3)
    assert tanks.derive(lambda total: total / 7).mean() == math.inf


def test_a_function_need_not_work_below_its_prior():
    seen = Likelihood(lambda n: stats.binom.logpmf(15, n - 23, 0.3))  # NaN below 23
    assert estimate(seen, prior="uniform(30, 300)").notes == ()
    assert "vague prior 1/(N+1)" in estimate(seen, prior="uniform(30, 60)").notes[0]


def test_any_function_of_a_total_that_can_be_listed():
    assert estimate(prior={3: 1, 10**9: 3}).derive(lambda total: total % 2).mean() == pytest.approx(0.25)
    assert float(estimate(prior="uniform(1, 1000000)").derive(lambda total: total == 777_777)) == pytest.approx(1e-6)
