"""Every design and family against a direct sum over N."""

import numpy as np
import pytest
from scipy.special import softmax
from site_oracles import direct_log_likelihood, model_of, site_terms, survey_with_covariates

from unseen.models.families import FAMILIES, draw_abundance, habitable
from unseen.models.nmixture.recordings import SITE_DESIGNS as DESIGNS
from unseen.regression.parameters import Values
from unseen.regression.posterior import unit_log_likelihoods

# Mean abundance, logit of detection and visits: between them they reach every kind of sum and each of its branches.
SCALES = {
    "sparse": (0.7, 0, 3),
    "moderate": (25, 0, 4),
    "large": (300, 0, 3),
    "large and nearly all seen": (200, 3.5, 3),
    "large and rarely seen": (300, -6, 4),
    "many visits": (12, -0.5, 20),
}
TOP = 8000

everywhere = pytest.mark.parametrize("design", DESIGNS)
every_family = pytest.mark.parametrize("family", FAMILIES)
every_scale = pytest.mark.parametrize("scale", SCALES)
by_visit_or_not = pytest.mark.parametrize("varies", ["no", "visit"])


def model_and_point(design, family, scale, varies="no"):
    """A model, and a point near the truth from which its data were simulated."""
    mean, logit, visits = SCALES[scale]
    table = survey_with_covariates(10, visits, mean, logit, design, gaps=0.15, seed=3)
    model = model_of(table, design, family, "elev", "wind", varies)
    abundance = np.linalg.solve(model.model.predictors["abundance"].to_user, [np.log(mean), 0.4, 1])[:-1]
    detection = np.linalg.solve(model.model.predictors["detection"].to_user, [logit, -0.4, 1])[:-1]
    point = np.concatenate([abundance, detection, [-0.3, -0.3]])[: model.size]
    point[:2] += abundance - model.parameters(point[None]).coefficients["abundance"][:2, 0]
    return model, point


@everywhere
@every_family
@every_scale
@by_visit_or_not
def test_each_site_agrees_with_a_direct_sum(design, family, scale, varies):
    model, point = model_and_point(design, family, scale, varies)
    draws = model.parameters(point[None])
    expected = direct_log_likelihood(model.model, draws, TOP)
    for sites, values in unit_log_likelihoods(model.model, [draws]):
        np.testing.assert_allclose(values[:, 0], expected[sites], rtol=0, atol=1e-5)


@everywhere
@every_family
@every_scale
@by_visit_or_not
def test_the_gradient_is_the_slope_of_the_density(design, family, scale, varies):
    model, point = model_and_point(design, family, scale, varies)
    steps = 1e-4 * np.eye(model.size)
    heights, gradients = model.with_gradient(point[None])
    slopes = (model.log_density(point + steps) - model.log_density(point - steps)) / 2e-4
    assert heights == pytest.approx(model.log_density(point[None]))
    np.testing.assert_allclose(gradients[0], slopes, rtol=1e-4, atol=1e-3)


@everywhere
@every_family
@every_scale
@by_visit_or_not
def test_drawn_abundance_follows_its_exact_distribution(design, family, scale, varies):
    model, point = model_and_point(design, family, scale, varies)
    size, rng = 2000, np.random.default_rng(0)
    exact = np.cumsum(softmax(site_terms(model.model, model.parameters(point[None]), TOP), axis=1), axis=1)
    for batch, terms in model.model.prepared(model.variant):
        with np.errstate(all="ignore"):
            heights, (fixed, rate, _) = batch.draw(terms.at(model.parameters(np.tile(point, (size, 1)))), rng)
            np.testing.assert_allclose(
                heights[:, :1], batch.log_likelihood(terms.at(model.parameters(point[None]))), atol=1e-3
            )
        for site, drawn in zip(batch.units, (fixed + rng.poisson(rate)).astype(int), strict=True):
            found = np.cumsum(np.bincount(drawn, minlength=TOP)) / size
            # Kolmogorov's bound, passed by chance once in 100,000 times.
            assert np.abs(found - exact[site]).max() < 2.5 / np.sqrt(size)


@pytest.mark.parametrize("family", ["poisson", "negbinomial"])
def test_counts_in_the_tens_of_thousands(family):
    model = model_of([[15_000, 15_200, 14_900], [30_000, 29_999, 30_001], [20_000, 0, 70]], family=family)
    for logit in (-1, 0, 6):
        draws = model.parameters(np.array([[0, logit, -1][: model.size]], dtype=float))
        expected = direct_log_likelihood(model.model, draws, 200_000).sum()
        assert model.log_likelihood(np.array([[0, logit, -1][: model.size]], dtype=float)) == pytest.approx(
            expected, abs=1e-5
        )


def test_a_long_tail_of_presences_is_not_cut_off():
    model = model_of([[1, 1, 1, 1], [1, 0, 0, 1], [0, 0, 0, 1]], "presence", "negbinomial")
    for point in np.array([[0, -5, 1], [2, -3, 0.5], [-3, -7, 0], [0, -7, -2], [-8, -8, 1.5]], dtype=float):
        expected = direct_log_likelihood(model.model, model.parameters(point[None]), 300_000).sum()
        assert model.log_likelihood(point[None]) == pytest.approx(expected, abs=1e-5)


@every_family
@everywhere
@pytest.mark.parametrize("varies", ["no", "visit", "site"])
def test_extreme_points_have_no_weight_rather_than_nan(design, family, varies):
    model, point = model_and_point(design, family, "moderate", varies)
    points = point + np.random.default_rng(0).standard_cauchy((300, model.size)) * 20
    heights, gradients = model.with_gradient(points)
    assert np.isfinite(gradients).all()
    assert (heights < 0).all()
    assert (model.log_likelihood(points) < (1e-4 if varies == "site" else 1e-6)).all()


@everywhere
@pytest.mark.parametrize("variation", [{}, {"dispersion": np.array([0.7])}, {"zero_inflation": np.array([0.3])}])
def test_simulated_data_average_to_their_expected_value(design, variation):
    rng, variation = np.random.default_rng(0), Values(FAMILIES["poisson"], variation)
    abundance, chances = np.full((1, 100_000), 3.0), np.array([0.2, 0, 0.5])[:, None, None] * np.ones(100_000)
    data = DESIGNS[design].simulate(draw_abundance(abundance, variation, rng).drawn(rng).astype(int), chances, rng)
    expected = DESIGNS[design].expected(abundance, chances, variation) * habitable(variation)
    np.testing.assert_allclose(data.mean(axis=-1), expected[..., 0], rtol=0.02)
