"""Whole fits, against quadrature, a general optimiser and known truths."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logsumexp
from site_oracles import direct_log_likelihood, log_abundance_pmf, log_data_pmf, survey_with_covariates

from unseen import fit_sites, simulate_sites
from unseen.errors import InputError

RIDGE = [[3, 0, 2], [1, 4, 2], [2, 2, 0], [0, 3, 4], [4, 1, 1]]


@pytest.mark.parametrize("seed", range(3))
def test_a_ridge_agrees_with_quadrature(seed):
    # A fine grid over both intercepts gives 23, 63 and 384.
    fit = fit_sites(RIDGE, family="poisson", coefficient_prior="normal(0, 2)", seed=seed)
    low, high = fit.total.interval()
    assert (low, fit.total.median()) == pytest.approx((23, 63), abs=2)
    assert high == pytest.approx(384, abs=50)
    assert fit.effective_draws >= 1000


@pytest.mark.parametrize(
    ("design", "counts"),
    [
        ("counts", [[3, 3, 2], [0, 0, 0], [1, 1, np.nan], [6, 5, 6], [0, 0, 0]]),
        ("removal", [[5, 1, 0], [0, 0, 0], [1, 0, 0], [7, np.nan, 2]]),
        ("presence", [[1, 1, 0], [0, 0, 0], [1, 1, 1], [0, 1, 0], [0, 0, 0]]),
    ],
)
def test_family_weights_and_the_total_agree_with_quadrature(design, counts):
    fit = fit_sites(counts, design=design, detection_varies="no", coefficient_prior="normal(0, 0.7)", draws=8000)
    grid, sizes = np.linspace(-3.5, 3.5, 41), np.arange(500)
    log_prior = stats.norm.logpdf(grid, 0, 0.7) + np.log(grid[1] - grid[0])
    data = np.exp([[log_data_pmf(design, sizes, site, [expit(logit)] * 3) for logit in grid] for site in counts])
    levels = (np.arange(60) + 0.5) / 60
    variations = {
        "poisson": [{}],
        "negbinomial": [{"dispersion": np.log1p(-level) ** 2} for level in levels],
        "zip": [{"zero_inflation": level} for level in levels],
    }
    evidence, means = [], []
    for cases in variations.values():
        prior = np.exp([log_abundance_pmf(sizes, np.exp(grid)[:, None], **case) for case in cases])
        sites, moments = (np.einsum("van,sdn->svad", prior * power, data, optimize=True) for power in (1, sizes))
        logs = np.log(sites).sum(axis=0) + log_prior[:, None] + log_prior - np.log(len(cases))
        evidence.append(logsumexp(logs))
        means.append((np.exp(logs - evidence[-1]) * (moments / sites).sum(axis=0)).sum())
    weights = np.exp(evidence - logsumexp(evidence))
    np.testing.assert_allclose(fit.families["log_evidence"], evidence, atol=0.05)
    np.testing.assert_allclose(fit.families["weight"], weights, atol=0.02)
    assert fit.total.mean() == pytest.approx(weights @ means, rel=0.015)


@pytest.mark.parametrize("design", ["counts", "removal", "presence"])
@pytest.mark.parametrize("family", ["poisson", "negbinomial", "zip"])
def test_the_maximum_likelihood_cannot_be_bettered(design, family):
    table = survey_with_covariates(40, 4, 1.5, 0, design, gaps=0.1, dispersion=0.5, zero_inflation=0.15)
    fit = fit_sites(table, "elev", "wind", design, family, draws=200)
    model, start = fit.posterior.leading.density, fit.posterior.leading.peak.point
    best = optimize.minimize(lambda point: -model.log_likelihood(point[None])[0], start)
    direct = direct_log_likelihood(model.model, model.parameters(best.x[None]), 3000).sum()
    assert direct - 1e-5 <= fit.max_log_likelihood <= direct + 1e-3
    assert fit.maximum_likelihood().aic == pytest.approx(2 * len(start) - 2 * direct, abs=2e-3)


def test_maximum_likelihood_standard_errors_match_the_posterior_in_a_large_survey():
    table = survey_with_covariates(400, 4)
    fit = fit_sites(table.assign(elev=1000 + 300 * table["elev"]), "elev + habitat", "wind", family="poisson")
    maximum = fit.maximum_likelihood()
    assert not maximum.at_boundary
    np.testing.assert_allclose(maximum.coefficients["se"], fit.coefficients["sd"], rtol=0.08)
    assert ((maximum.coefficients["estimate"] - fit.coefficients["mean"]).abs() < 0.3 * fit.coefficients["sd"]).all()
    slope = fit.coefficients.loc[("abundance", "elev")]
    assert slope["mean"] == pytest.approx(0.5 / 300, abs=3 * slope["sd"])


@pytest.mark.parametrize("scale", [1, 40])
@pytest.mark.parametrize("family", ["poisson", "negbinomial", "zip"])
def test_a_likelihood_that_rises_forever_gives_its_limit(family, scale):
    # With no correlation between visits, the limit as detection falls to 0 is independent Poisson counts.
    counts = scale * np.array(RIDGE)
    maximum = fit_sites(counts, family=family, draws=200).maximum_likelihood()
    limit = stats.poisson.logpmf(counts, counts.mean()).sum()
    assert maximum.at_boundary
    if scale == 1 or family != "negbinomial":
        assert maximum.log_likelihood == pytest.approx(limit, abs=1e-3)
    else:
        assert maximum.log_likelihood > limit


@pytest.mark.parametrize("mean", [300, 30_000])
def test_the_default_prior_leaves_large_populations_alone(mean):
    table = survey_with_covariates(100, 3, mean)
    fit = fit_sites(table, "elev", "wind")
    low, high = fit.total.interval(0.999)
    assert low <= table["true_abundance"].sum() <= high
    estimates = fit.maximum_likelihood("poisson").coefficients
    assert ((estimates["estimate"] - fit.coefficients["mean"]).abs() < 0.5 * estimates["se"]).all()
    assert fit.notes == ()


@pytest.mark.parametrize(
    ("variation", "family"), [({"dispersion": 1}, "negbinomial"), ({"zero_inflation": 0.4}, "zip")]
)
def test_the_evidence_finds_the_family(variation, family):
    fit = fit_sites(simulate_sites(200, 3, 6, 0.6, **variation))
    row = fit.families.loc[family]
    assert fit.family == family
    assert row["weight"] > 0.99
    assert row["median"] == pytest.approx(variation[row["parameter"]], rel=0.3)
    assert fit.notes == ()


def test_a_bad_fit_is_noted():
    fit = fit_sites(simulate_sites(200, 3, 6, 0.6, dispersion=1), family="poisson")
    assert "fits badly: more sites had nothing seen, sites differ more, and visits" in fit.notes[0]


def test_the_seed_decides_everything_in_whatever_order_it_is_asked_for():
    first, second, other = (fit_sites(RIDGE, seed=seed) for seed in (1, 1, 2))
    assert second.notes
    pd.testing.assert_frame_equal(first.sites, second.sites)
    pd.testing.assert_frame_equal(first.total.to_frame(), second.total.to_frame())
    assert first.total.mean() != other.total.mean()


def test_the_stated_sampling_error_is_not_too_small():
    fits = [fit_sites(RIDGE, family="poisson", seed=seed, draws=1000) for seed in range(30)]
    stated = np.mean([fit.sampling_error["high"] for fit in fits])
    assert 0.3 * stated < np.std([fit.total.quantile(0.975) for fit in fits]) < 1.3 * stated


def test_thirty_coefficients():
    extra = {f"x{index}": column for index, column in enumerate(np.random.default_rng(0).normal(size=(26, 150)), 10)}
    table = survey_with_covariates(150, 4).assign(**extra)
    fit = fit_sites(table, " + ".join(["elev", *extra]), "wind", family="poisson", draws=1000)
    low, high = fit.total.interval(0.999)
    assert len(fit.coefficients) == 30
    assert fit.effective_draws >= 1000
    assert low <= table["true_abundance"].sum() <= high


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"design": "distance"}, "counts, removal, presence"),
        ({"detection_varies": "year"}, "auto, no, visit, site"),
        ({"family": "nb"}, "auto, poisson, negbinomial, zip"),
        ({"coefficient_prior": "cauchy(0, 1)"}, r"normal\(mean, sd\)"),
        ({"coefficient_prior": "normal(0, 0)"}, "sd above 0"),
        ({"draws": 10**9}, "limit of 100,000"),
        ({"seed": -1}, "seed"),
        ({"level": 95}, "between 0 and 1"),
        ({"abundance": "elev"}, "no covariate 'elev'"),
        ({"data": [[1, 2e6]]}, "above the limit of 1,000,000"),
        ({"data": np.full((2, 1001), 2)}, "limit is 1,000"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        fit_sites(**{"data": RIDGE} | settings)


def test_slow_libraries_stay_off_the_default_path():
    script = (
        "import sys; from unseen import fit_sites; fit_sites([[1, 2], [0, 1]]).notes;"
        "print([name for name in ('scipy.stats', 'scipy.optimize', 'arviz_stats', 'formulaic') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
