"""Random effects, against direct integration and against Markov chains on the plain joint density."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from site_oracles import density_of, read_model

from unseen import InputError, fit_occupancy, fit_sites
from unseen.formulas.formula import Formula
from unseen.models.nmixture.model import NMixture
from unseen.regression.modes import expanded
from unseen.regression.quadrature import integrate


def survey(sites=60, blocks=12, observers=5, spread=0.7, seed=0):
    """Blocks differ in abundance, and the observers, who change between visits, in detection."""
    rng = np.random.default_rng(seed)
    block, observer = np.arange(sites) % blocks, rng.integers(observers, size=(sites, 3))
    own, skill = spread * rng.normal(size=blocks), 0.5 * rng.normal(size=observers)
    animals = rng.poisson(np.exp(1.2 + own[block]))
    counts = rng.binomial(animals[:, None], expit(0.6 + skill[observer]))
    site = np.repeat(np.arange(sites), 3)
    table = {"site": site, "visit": np.tile([1, 2, 3], sites), "count": counts.ravel(), "block": block[site]}
    return pd.DataFrame(table | {"observer": observer.ravel()}), own, animals


@pytest.mark.parametrize("sharpness", [0.3, 5, 3000])
def test_quadrature_finds_a_skewed_peak_wherever_it_is(sharpness):
    counts = np.round(sharpness * np.array([[0.0], [1], [9]]))

    def likelihood(effects, _):
        return stats.poisson.logpmf(counts, sharpness * np.exp(effects))

    grid = np.linspace(-12, 6, 200_001)[:, None, None]
    direct = logsumexp(likelihood(grid, None) + stats.norm.logpdf(grid, 0, 1.2), axis=0) + np.log(18 / 200_000)
    found = integrate(likelihood, np.array([1.2]), np.zeros((3, 1)), np.full((3, 1), 1.2), 31, None)
    np.testing.assert_allclose(found.log_integral, direct, atol=1e-3)


def test_moved_nodes_have_no_bias_and_give_true_draws():
    size, rng, grid = 40_000, np.random.default_rng(0), np.linspace(-9, 4, 5001)
    exact = np.exp(-2 * np.exp(grid)) * stats.norm.pdf(grid, 0, 1.5) * (grid[1] - grid[0])
    guess = np.full((1, size), -1.4), np.ones((1, size))
    nodes = integrate(lambda effects, _: -2 * np.exp(effects), np.full(size, 1.5), *guess, 7, rng)
    assert np.exp(nodes.log_integral).mean() == pytest.approx(exact.sum(), rel=2e-3)
    assert (
        stats.kstest(nodes.draw(rng)[0], lambda at: np.interp(at, grid, np.cumsum(exact) / exact.sum())).statistic
        < 0.012
    )


def test_the_integrated_likelihood_agrees_with_brute_force():
    table = survey(sites=12, blocks=4)[0]
    fit = fit_sites(table, "(1|block)", family="poisson")
    best = fit.maximum_likelihood()
    level, logit = best.coefficients["estimate"]
    effects, sizes = np.linspace(-5, 5, 801), np.arange(200)
    counts = table["count"].to_numpy().reshape(-1, 3)
    seen = stats.binom.pmf(counts[:, :, None], sizes, expit(logit)).prod(axis=1)
    by_site = np.log(seen @ stats.poisson.pmf(sizes[:, None], np.exp(level + effects)) + 1e-300)
    prior = stats.norm.logpdf(effects, 0, best.parameters["abundance (1|block)"]) + np.log(effects[1] - effects[0])
    direct = logsumexp(by_site.reshape(3, 4, -1).sum(axis=0) + prior, axis=1).sum()
    assert best.log_likelihood == pytest.approx(direct, abs=1e-3)


@pytest.mark.parametrize("family", ["poisson", "negbinomial"])
def test_gradients_with_one_factor_integrated_and_one_sampled(family):
    options = {"abundance": "(1|block)", "detection": "(1|observer)", "family": family}
    density = density_of(read_model(NMixture, survey()[0], **options))
    assert (density.nesting.factor, list(density.effect_slices)) == (0, [1])
    point = 0.2 * np.random.default_rng(0).normal(size=density.size)
    peak = expanded(density, point)
    for seen in (peak.density, peak.whitened):
        steps = 1e-4 * np.eye(len(point))
        slopes = (seen.log_density(point + steps) - seen.log_density(point - steps)) / 2e-4
        np.testing.assert_allclose(seen.with_gradient(point[None])[1][0], slopes, rtol=0.01, atol=0.03)


def test_crossed_effects_agree_with_metropolis_chains():
    """The chains see every effect as a coordinate, and use neither quadrature nor whitening."""
    rng = np.random.default_rng(1)
    block, observer = np.repeat(np.arange(5), 12), rng.integers(3, size=(60, 4))
    occupied = rng.random(60) < expit(np.array([-2, -1, 0.5, 1, 2])[block])
    found = occupied[:, None] & (rng.random((60, 4)) < np.array([0.25, 0.5, 0.7])[observer])
    site = np.repeat(np.arange(60), 4)
    table = {"site": site, "visit": np.tile([1, 2, 3, 4], 60), "y": found.ravel() * 1, "block": block[site]}
    data = pd.DataFrame(table | {"observer": observer.ravel()})
    fit = fit_occupancy(data, "(1|block)", "(1|observer)", detection_varies="no", coefficient_prior="normal(0, 1.5)")

    def given(points):
        spreads = np.exp(points[:, 2:4])
        psi = expit(points[:, :1] + (spreads[:, :1] * points[:, 4:9])[:, block])
        p = expit(points[:, 1:2] + spreads[:, 1:] * points[:, 9:])[:, observer]
        there = psi * np.where(found, p, 1 - p).prod(axis=2)
        either = there + (1 - psi) * ~found.any(axis=1)
        prior = (points[:, 2:4] - spreads).sum(axis=1) - (points[:, :2] ** 2).sum(axis=1) / 4.5
        return np.log(either).sum(axis=1) + prior - (points[:, 4:] ** 2).sum(axis=1) / 2, (there / either).sum(axis=1)

    points, kept = 0.3 * rng.normal(size=(100, 12)), []
    heights, totals = given(points)
    for step in range(2500):
        tried = points + 0.22 * rng.normal(size=points.shape)
        higher, others = given(tried)
        taken = higher - heights > -rng.exponential(size=100)
        points[taken], heights[taken], totals[taken] = tried[taken], higher[taken], others[taken]
        if step > 700 and step % 10 == 0:
            kept.append(np.column_stack([np.exp(points[:, 2:4]), totals, np.exp(points[:, 2]) * points[:, 4]]))
    chains = np.vstack(kept)
    np.testing.assert_allclose(fit.spreads["median"], np.median(chains[:, :2], axis=0), rtol=0.08)
    assert fit.total.mean() == pytest.approx(chains[:, 2].mean(), abs=0.4)
    first = fit.random_effects.loc[("occupancy", "block", "0")]
    assert (first["mean"], first["sd"]) == pytest.approx((chains[:, 3].mean(), chains[:, 3].std()), abs=0.12)


def test_a_hundred_levels_crossed_with_many_recover_their_spreads():
    table, own, animals = survey(sites=450, blocks=150, observers=100, seed=2)
    fit = fit_sites(table, "(1|block)", "(1|observer)", family="poisson")
    assert list(fit.spreads["levels"]) == [150, 100]
    assert ((fit.spreads["low"] < [0.7, 0.5]) & (fit.spreads["high"] > [0.7, 0.5])).all()
    assert np.corrcoef(fit.random_effects.loc[("abundance", "block"), "mean"], own)[0, 1] > 0.8
    low, high = fit.total.interval(0.99)
    assert low <= animals.sum() <= high


def test_a_new_level_has_the_spread_and_a_known_one_its_own_effect():
    table, own, _ = survey(sites=120, spread=1)
    fit = fit_sites(table, "(1|block)", family="poisson")
    richest, new = fit.predict(pd.DataFrame({"block": [own.argmax(), 99]})).to_dict("records")
    assert richest["expected_low"] < np.exp(1.2 + own.max()) < richest["expected_high"] < 2 * richest["expected_low"]
    assert new["expected_high"] > 10 * new["expected_low"]
    # Cells of one new block rise and fall together, and those of different new blocks even out.
    together, apart = (fit.total_over(pd.DataFrame({"block": blocks})) for blocks in ([99] * 50, range(50, 100)))
    assert together.interval()[0] < apart.interval()[0] / 4


def test_nested_and_paired_levels_are_written_as_in_r():
    assert Formula("abundance", "x + (1|park/plot) + (1|park:year)").groups == [
        ("park",),
        ("park", "plot"),
        ("park", "year"),
    ]


@pytest.mark.parametrize(
    ("formula", "words"),
    [("(visit|block)", "cannot have a slope"), ("visit + 1|block", "in brackets"), ("visit * (1|block)", "on its own")],
)
def test_other_random_terms_are_refused(formula, words):
    with pytest.raises(InputError, match=words):
        fit_sites(survey()[0], detection=formula)


def test_too_many_crossed_levels_are_refused():
    with pytest.raises(InputError, match=r"beyond the limit.*'observer'"):
        fit_sites(survey(sites=900, observers=600)[0], detection="(1|observer)")
