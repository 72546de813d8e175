"""Every design and family against a direct sum over N."""

from functools import cache, partial

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax
from site_oracles import direct_log_likelihood, model_of, site_terms, survey_with_covariates

from unseen import fit_occupancy, fit_sites, simulate_sites
from unseen.models.families import FAMILIES
from unseen.models.nmixture.recordings import SITE_DESIGNS as DESIGNS
from unseen.regression.parameters import Values
from unseen.regression.posterior import unit_log_likelihoods

# Mean abundance, logit of detection, visits and the most animals that the oracle tries. Between them they reach every
# kind of sum and each of its branches.
SCALES = {
    "sparse": (0.7, 0, 3, 100),
    "moderate": (25, 0, 4, 800),
    "large": (300, 0, 3, 5000),
    "large and nearly all seen": (200, 3.5, 3, 4000),
    "large and rarely seen": (300, -6, 4, 8000),
    "many visits": (12, -0.5, 20, 300),
}

everywhere = pytest.mark.parametrize("design", DESIGNS)
every_family = pytest.mark.parametrize("family", FAMILIES)
every_scale = pytest.mark.parametrize("scale", SCALES)
by_visit_or_not = pytest.mark.parametrize("varies", ["no", "visit"])


@cache
def model_and_point(design, family, scale, varies="no"):
    """A model, and a point near the truth from which its data were simulated."""
    mean, logit, visits, _ = SCALES[scale]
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
    expected = direct_log_likelihood(model.model, draws, SCALES[scale][-1])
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
    size, top, rng = 1000, SCALES[scale][-1], np.random.default_rng(0)
    exact = np.cumsum(softmax(site_terms(model.model, model.parameters(point[None]), top), axis=1), axis=1)
    for batch, terms in model.model.prepared(model.variant):
        with np.errstate(all="ignore"):
            values = terms.at(model.parameters(np.tile(point, (size, 1))), batch.precision)
            heights, (fixed, rate, _) = batch.draw(values, rng)
            np.testing.assert_allclose(
                heights[:, :1], batch.log_likelihood(terms.at(model.parameters(point[None]))), atol=1e-3
            )
        for site, drawn in zip(batch.units, (fixed + rng.poisson(rate)).astype(int), strict=True):
            found = np.cumsum(np.bincount(drawn, minlength=top)) / size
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
    points = point + np.random.default_rng(0).standard_cauchy((300 if varies == "no" else 40, model.size)) * 20
    heights, gradients = model.with_gradient(points)
    assert np.isfinite(gradients).all()
    assert (heights < 0).all()
    assert (model.log_likelihood(points) < (1e-4 if varies == "site" else 1e-6)).all()


@everywhere
@pytest.mark.parametrize("varies", ["no", "visit", "site"])
@pytest.mark.parametrize("family", [{}, {"dispersion": 0.7}, {"zero_inflation": 0.3}])
def test_simulated_data_average_to_their_expected_value(design, family, varies):
    model = model_of([[1, 0, 0]], design).model
    scalars = family | {"no": {}, "visit": {"visit_correlation": 0.15}, "site": {"site_sd": 1.0}}[varies]

    def values(sites):
        named = {
            "abundance": np.ones((sites, 1)),
            "detection": np.array([-1.4, -200, 0])[:, None, None] * np.ones((sites, 1)),
        }
        return Values(model.variants[0], named | {name: np.array([value]) for name, value in scalars.items()})

    data = model.simulate(values(100_000), np.random.default_rng(0))
    np.testing.assert_allclose(data.mean(axis=1), model.expected_counts(values(1))[:, 0], rtol=0.02, atol=1e-12)


@pytest.mark.parametrize(
    ("design", "family", "scale"),
    [
        ("counts", "negbinomial", "sparse"),
        ("counts", "poisson", "moderate"),
        ("removal", "zip", "moderate"),
        ("presence", "negbinomial", "sparse"),
    ],
)
@pytest.mark.parametrize("score", [-1.2, 0, 1.2], ids=["slight", "usual", "wide"])
def test_an_effect_of_the_site_agrees_with_a_fine_grid(design, family, scale, score):
    model, point = model_and_point(design, family, scale, "site")
    point, size, rng = np.append(point[:-1], score), 1000, np.random.default_rng(0)
    exact = site_terms(model.model, model.parameters(point[None]), SCALES[scale][-1] // 2)
    for batch, terms in model.model.prepared(model.variant):
        with np.errstate(all="ignore"):
            logs = batch.log_likelihood(terms.at(model.parameters(point[None])))
            heights, abundance = batch.draw(terms.at(model.parameters(np.tile(point, (size, 1))), batch.precision), rng)
        for found in (logs[:, 0], logsumexp(heights, axis=1) - np.log(size)):
            np.testing.assert_allclose(found, logsumexp(exact[batch.units], axis=1), atol=3e-3 if score < 1 else 1e-2)
        for site, drawn in zip(batch.units, abundance.drawn(rng).astype(int), strict=True):
            found = np.cumsum(np.bincount(drawn, minlength=exact.shape[1])) / size
            assert np.abs(found - np.cumsum(softmax(exact[site]))).max() < 2.5 / np.sqrt(size)
    step = 1e-3 * np.array([1, -1, 1, -1, 1, -1])[: model.size]
    ahead, behind = (
        direct_log_likelihood(model.model, draws, exact.shape[1]).sum() + model.log_prior(draws)[0]
        for draws in (model.parameters((point + by)[None]) for by in (step, -step))
    )
    slope = model.with_gradient(point[None])[1][0] @ step / 1e-3
    assert slope == pytest.approx((ahead - behind) / 2e-3, rel=0.02, abs=0.05)


@every_family
@pytest.mark.parametrize("scale", ["sparse", "moderate", "large"])
def test_nodes_that_share_their_terms_agree_with_separate_sums(family, scale):
    model, point = model_and_point("counts", family, scale, "visit")
    for batch, terms in model.model.prepared(model.variant):
        values = terms.at(model.parameters(np.tile(point, (8, 1))))
        shifts = np.random.default_rng(0).normal(0, 0.7, (5, len(batch.units), 8))
        with np.errstate(all="ignore"):
            separate = [batch.log_likelihood(values.shifted("abundance", shift)) for shift in shifts]
            np.testing.assert_allclose(batch.log_likelihood_shifted(values, "abundance", shifts), separate, atol=1e-4)


@pytest.mark.parametrize("design", ["counts", "removal"])
@pytest.mark.parametrize("point", [[0, -2, 1.2, -1], [0, -2, 0.5, 0.5], [0, 2, 1.5, 2], [0, 0, -2.5, -4]])
def test_long_tails_and_extreme_variation_between_visits(design, point):
    counts = [[0, 0, 0], [1, 0, np.nan], [40, 3, 90], [700, 650, 300], [np.nan] * 3]
    model, points = model_of(counts, design, "negbinomial", varies="visit"), np.array([point], dtype=float)
    expected = direct_log_likelihood(model.model, model.parameters(points), 200_000 if point[1] < 0 else 30_000)
    for sites, values in unit_log_likelihoods(model.model, [model.parameters(points)]):
        np.testing.assert_allclose(values[:, 0], expected[sites], rtol=0, atol=2e-4)


def test_presences_whose_terms_cancel_keep_their_digits():
    model = model_of([[1, 1, 1, 1, 1], [1, 0, 0, 0, 1], [0] * 5], "presence")
    points = np.array([[-8.0, -8]])
    assert model.log_likelihood(points) == pytest.approx(
        direct_log_likelihood(model.model, model.parameters(points), 200).sum(), abs=1e-6
    )
    steps = 1e-4 * np.eye(2)
    slopes = (model.log_density(points + steps) - model.log_density(points - steps)) / 2e-4
    np.testing.assert_allclose(model.with_gradient(points)[1][0], slopes, rtol=1e-3)


@pytest.mark.parametrize("design", ["counts", "removal", "presence", "occupancy"])
@pytest.mark.parametrize("outlier", [130, -130, 9999])
def test_a_covariate_far_out_does_not_cut_off_the_posterior(design, outlier):
    """Detection on that visit is certain or impossible at any likely slope, so how far out it lies cannot matter."""
    rng = np.random.default_rng(1)
    wind = rng.normal(size=(80, 3))
    wind[0, 2] = np.sign(outlier) * 18
    survey = simulate_sites(80, 3, 2, expit(wind - 1), design.replace("occupancy", "presence"), seed=1)
    survey.loc[0, ["y.1", "y.2", "y.3"]] = [0, 0, int(outlier > 0)]
    fit = fit_occupancy if design == "occupancy" else partial(fit_sites, design=design, family="poisson")
    slopes = []
    for value in (wind[0, 2], outlier):
        wind[0, 2] = value
        table = survey.assign(**{f"wind.{visit}": column for visit, column in enumerate(wind.T, 1)})
        found = fit(table, detection="wind", detection_varies="no", coefficient_prior="normal(0, 2)")
        slopes.append(found.coefficients.loc[("detection", "wind"), ["mean", "sd"]])
    np.testing.assert_allclose(*slopes, atol=0.03)


def test_long_records_of_occupancy_keep_their_digits_in_single_precision():
    found = np.random.default_rng(2).random((100, 400)) < 0.97
    posterior = fit_occupancy(found.astype(int), detection_varies="no", draws=200).posterior
    ((density, draws),) = posterior.sampled
    rough = density.with_latent(draws.points, np.random.default_rng(0))[0]
    np.testing.assert_allclose(rough, density.log_density(draws.points), rtol=0, atol=0.02)
