"""A population that changes between looks, against matrices and closed forms."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from scipy import stats

from unseen import Counts, InputError, Likelihood, Recaptures, Removals, Serials, Socks, estimate

VALUES = np.arange(700)


def stepped(masses, survival, arrivals):
    survivors = stats.binom.pmf(VALUES[:, None], VALUES, survival) @ masses
    return np.convolve(survivors, stats.poisson.pmf(VALUES, arrivals))[: len(VALUES)]


def test_the_population_model_of_zaiser_murawski_and_ong():
    belief = estimate(prior="poisson(51.4)")
    for arrivals, count in zip([232.6, 420.8, 300.8, 85.6], [45, 98, 73, 38], strict=True):
        belief = belief.advance(survival=0.2636, arrivals=arrivals).update(Counts([count], 0.2))
    assert math.exp(belief.log_evidence) == pytest.approx(2.15313281540e-6, rel=1e-9)
    assert belief.mean() == pytest.approx(194.27522836979, rel=1e-10)
    assert pickle.loads(pickle.dumps(belief)).mean() == belief.mean()


@pytest.mark.parametrize(("survival", "arrivals"), [(0.8, 2), (1, 0.5), (0.3, 0), (0, 4), (1, 0), (0, 0)])
@pytest.mark.parametrize("prior", ["binomial(5, 0.6)", {10: 1, 400: 1e40}, "negbinomial(20, 10)"])
def test_a_step_matches_a_plain_matrix(prior, survival, arrivals):
    first = estimate(Counts([2], 0.3), prior=prior)
    found = first.advance(survival=survival, arrivals=arrivals)
    assert found.pmf(VALUES) == pytest.approx(stepped(first.pmf(VALUES), survival, arrivals), rel=1e-7, abs=1e-40)
    assert found.log_evidence == pytest.approx(first.log_evidence, abs=1e-9)


@pytest.mark.parametrize(("mean", "count"), [(50, 20_000), (50, 0), (9e9, 225 * 10**7)])
def test_any_size_and_any_surprise(mean, count):
    start = estimate(prior=f"poisson({mean})").advance(survival=0.5, arrivals=mean / 4)
    found = start.advance(survival=0.8, arrivals=0.4 * mean).update(Counts([count], 0.25))
    assert (found.mean(), found.std() ** 2) == pytest.approx((count + 0.75 * mean, 0.75 * mean), rel=1e-6)
    with mpmath.workdps(40):
        assert found.log_evidence == pytest.approx(
            float(count * mpmath.log(mean / 4) - mean / 4 - mpmath.loggamma(count + 1)), rel=1e-7
        )


@pytest.mark.parametrize("data", [Serials([60]), Removals([38, 26, 12]), Recaptures([30, 40], [0, 6])])
def test_a_heavy_tail_is_carried_along(data):
    first = estimate(data)
    found = first.advance(survival=0.5, arrivals=3)
    totals, values = np.arange(3000), np.arange(400)
    survivors = stats.binom.pmf(values[:, None], totals, 0.5) @ first.pmf(totals)
    assert found.pmf(values) == pytest.approx(np.convolve(survivors, stats.poisson.pmf(values, 3))[:400], rel=1e-7)
    assert found.mean() == pytest.approx(first.mean() / 2 + 3)
    assert "up to the improper prior's constant" in repr(found.log_evidence)


def test_hardly_any_survive_of_a_very_uncertain_number():
    first = estimate(prior="between(10, 100000)")
    assert first.advance(survival=1e-6, arrivals=1e7).mean() - 1e7 == pytest.approx(first.mean() * 1e-6, abs=1e-4)


def test_a_likelihood_of_ones_own_and_earlier_notes_carry_on():
    seen = Likelihood(lambda n: stats.binom.logpmf(9, n, 0.3))
    first = estimate(seen, prior="poisson(10)")
    found = first.advance(survival=0.7, arrivals=1).update(seen)
    masses = stepped(first.pmf(VALUES), 0.7, 1) * stats.binom.pmf(9, VALUES, 0.3)
    assert found.mean() == pytest.approx(np.average(VALUES, weights=masses))
    assert found.notes == (f"At look 1: {first.notes[0]}",)


@pytest.mark.parametrize(
    ("start", "change", "words"),
    [
        (lambda: estimate(prior="poisson(5)"), {"survival": 80}, "write 0.8"),
        (lambda: estimate(prior="poisson(5)"), {"arrivals": -1}, "above 0"),
        (lambda: estimate(), {"survival": 0.5}, "Give a prior"),
        (lambda: estimate(Socks(3)), {"survival": 0.5}, "several unknowns"),
        (lambda: estimate(prior="power(1.001)"), {"survival": 0.5}, "firmer prior"),
    ],
)
def test_refusals(start, change, words):
    with pytest.raises(ValueError, match=words) as caught:
        start().advance(**change)
    assert isinstance(caught.value, InputError) or "improper" in str(caught.value)
