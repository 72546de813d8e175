import mpmath
import numpy as np
import pytest
from scipy import special

from unseen.core.tabulated import pooled
from unseen.numerics import factorials
from unseen.numerics.integration import log_integral
from unseen.numerics.interpolation import Interpolant
from unseen.numerics.logspace import log_dot
from unseen.numerics.search import first_true, highest
from unseen.numerics.summation import log_sums

mpmath.mp.dps = 60
gammaln = mpmath.loggamma


@pytest.mark.parametrize("seed", range(40))
def test_factorial_ratios_keep_their_digits_at_any_size(seed):
    random = np.random.default_rng(seed)
    total, rate = np.round(10 ** random.uniform(0, 12)), random.uniform(0.01, 0.99)
    hits = float(random.binomial(total, rate))
    n, k, p = map(mpmath.mpf, (total, hits, rate))
    exact = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + k * mpmath.log(p) + (n - k) * mpmath.log(1 - p)
    assert factorials.log_binomial(hits, total - hits, rate, 1 - rate) == pytest.approx(float(exact), abs=1e-9)
    exact = k * mpmath.log(total * rate) - total * rate - gammaln(k + 1)
    assert factorials.log_poisson(hits, total * rate) == pytest.approx(float(exact), abs=1e-9)
    few = min(hits, 1000.0)
    assert factorials.log_falling(total, few) == pytest.approx(float(gammaln(n + 1) - gammaln(n - few + 1)), abs=1e-10)
    assert factorials.log_rising(total, rate) == pytest.approx(float(gammaln(n + p) - gammaln(n)), abs=1e-12)


def test_binomial_at_the_edges():
    logs = factorials.log_binomial(
        np.array([0, 1, 2, 2, 0, 3.0]),
        np.array([5, 4, 0, 1, 0, -1.0]),
        np.array([0, 0, 1, 1, 0.3, 0.3]),
        np.array([1, 1, 0, 0, 0.7, 0.7]),
    )
    assert list(logs) == [0, -np.inf, 0, -np.inf, 0, -np.inf]


@pytest.mark.parametrize("seed", range(10))
def test_sums_by_panels_match_listing(seed):
    random = np.random.default_rng(seed)
    centres, widths, jumps = random.uniform(0, 3e5, 4), 10 ** random.uniform(-0.5, 5, 4), random.uniform(0, 3e5, 4)
    low, high = np.floor(random.uniform(0, 1000, 4)), np.floor(random.uniform(2e5, 4e5, 4))

    def log_weight(values, rows):
        return -0.5 * ((values - centres[rows]) / widths[rows]) ** 2 - (values > jumps[rows])

    listed = [special.logsumexp(log_weight(np.arange(low[row], high[row] + 1), row)) for row in range(4)]
    assert log_sums(log_weight, low, high) == pytest.approx(listed, abs=1e-8)


def test_a_sum_of_powers_over_a_huge_range():
    (found,) = log_sums(lambda values, _: -1.5 * np.log(values), np.array([3.0]), np.array([1e15]))
    assert np.exp(found) == pytest.approx(special.zeta(1.5, 3) - special.zeta(1.5, 1e15 + 1), rel=1e-12)


def test_integrals_match_the_beta_function():
    a, b = np.array([[0.3], [1], [2], [40], [1e6]]), np.array([[0.5], [1], [900], [3], [5e6]])
    found = log_integral(lambda x: -a * np.logaddexp(0, -x) - b * np.logaddexp(0, x), np.zeros(5))
    assert found == pytest.approx(special.betaln(a, b).ravel(), abs=1e-7)


def test_interpolation_follows_a_sharp_bend():
    points = np.linspace(0, 20, 500)
    curve = Interpolant(lambda x: 1000 * np.logaddexp(0, x - 7), np.array([0.0, 10, 20]))
    assert curve(points) == pytest.approx(1000 * np.logaddexp(0, points - 7), abs=1e-7)


def test_log_dot_survives_factors_that_peak_at_opposite_ends():
    left, right = np.array([0.0, -900, -2000])[:, None, None], np.array([[-2000.0, 0], [-900, 0], [0, 0]])[:, None, :]
    assert log_dot(left, right) == pytest.approx(special.logsumexp(left + right, axis=0))


def test_searches_are_exact_in_wide_ranges():
    wanted = np.array([0, 17, 123_456_789_012.0])
    assert list(first_true(lambda probes: probes >= wanted[:, None], np.zeros(3), np.full(3, 1e12))) == list(wanted)
    (rows, columns), top = highest(lambda x, y: -np.abs(x - 1234567) - np.abs(y - 89), [(0, 1e9), (0, 1e6)], 4096)
    assert (list(rows), list(columns), top) == ([1234567], [89], 0)


def test_pooling_counts_the_near_values_and_sorts_the_far():
    values = np.array([[7.0, 5, 1e15], [5, 11, 1e15]])
    distinct, logs = pooled(values, np.broadcast_to([1.0, 2, 4], values.shape))
    assert distinct.tolist() == [5, 7, 11, 1e15]
    assert np.exp(logs) == pytest.approx([3, 1, 2, 8])
