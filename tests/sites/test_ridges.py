"""Posteriors that a bell curve at the mode would get wrong, and misfits that would bias the total."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import comb, expit, softmax

from unseen import InputError, compare_sites, fit_sites, simulate_sites

BIRDS = pd.read_csv(Path(__file__).parents[2] / "examples/birds.csv")
PRIOR = "normal(0, 2)"


def test_a_second_peak_along_the_ridge_is_found():
    survey = simulate_sites(500, 6, 1.0, 0.4, "presence", seed=0)
    found = np.bincount(survey.filter(like="y.").sum(axis=1).astype(int))
    log_mean, logit, empty = np.ix_(np.linspace(-1, 6, 180), np.linspace(-7, 1, 200), (np.arange(60) + 0.5) / 60)
    none = [empty + (1 - empty) * np.exp(-np.exp(log_mean) * (1 - expit(-logit) ** visits)) for visits in range(7)]
    chances = (sum((-1) ** i * comb(k, i) * none[6 - k + i] for i in range(k + 1)) for k in range(7))
    logs = sum(sites * np.log(np.maximum(chance, 1e-300)) for sites, chance in zip(found, chances, strict=True))
    masses = softmax(logs - (log_mean**2 + logit**2) / 8)
    far = masses[np.broadcast_to(500 * np.exp(log_mean) * (1 - empty) > 1000, masses.shape)].sum()
    fit = fit_sites(survey, design="presence", family="zip", coefficient_prior=PRIOR, seed=2, draws=1000)
    assert far > 0.5
    assert fit.total.sf(1000) == pytest.approx(far, abs=0.05)
    assert fit.max_log_likelihood >= logs.max()


def test_a_rate_for_each_pass_leaves_a_long_ridge_and_says_so():
    survey = simulate_sites(300, 3, 50, 0.5, "removal", seed=1)
    caught, random = survey.filter(like="y.").sum().to_numpy(), np.random.default_rng(0)
    # The data fix the mean catch of each pass, and say nothing about the mean number missed.
    means = np.column_stack([random.gamma(caught, 1 / 300, (10**6, 3)), np.exp(random.uniform(-6, 10, 10**6))])
    left = np.cumsum(means[:, ::-1], axis=1)[:, ::-1]
    logits = np.log(means[:, :3] / left[:, 1:])
    coefficients = np.column_stack([np.log(left[:, 0]), logits[:, 0], logits[:, 1:] - logits[:, :1]])
    masses = softmax(-np.square(coefficients).sum(axis=1) / 8)
    fit = fit_sites(survey, "1", "visit", "removal", "poisson", PRIOR)
    totals, (low, high) = caught.sum() + random.poisson(300 * means[:, 3]), fit.total.interval()
    assert [masses[totals < low].sum(), masses[totals > high].sum()] == pytest.approx([0.025, 0.025], abs=0.004)
    assert "rate for each pass" in fit.notes[-1]


@pytest.mark.parametrize(("design", "rates"), [("counts", [0.65, 0.55, 0.45]), ("removal", [0.6, 0.3, 0.15, 0.1])])
def test_detection_that_changes_between_visits_is_noticed(design, rates):
    survey = simulate_sites(200, len(rates), 10, rates, design)
    advice = "--detection=visit" if design == "counts" else "grew wary"
    assert advice in fit_sites(survey, design=design, family="poisson").notes[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("I(forest > 50):elevation", "factor(forest > 50):elevation"),
        ("0 + I(forest > 50)", "factor(forest > 50)"),
        ("habitat", "factor(code)"),
        ("elevation + elevation2", "elevation + I(elevation^2)"),
    ],
)
def test_terms_mean_what_they_do_in_r(written, meant):
    code = BIRDS["forest"] % 3
    birds = BIRDS.assign(code=code, habitat=pd.Categorical(code), elevation2=BIRDS["elevation"] ** 2)
    one, other = (fit_sites(birds, formula, family="poisson", draws=200) for formula in (written, meant))
    assert one.max_log_likelihood == pytest.approx(other.max_log_likelihood)


def test_a_trend_over_visits_and_visit_covariates_in_a_second_table():
    survey, winds = BIRDS.filter(regex="site|count"), BIRDS.filter(regex="site|wind")
    fit = fit_sites(survey, "1", "wind + as.numeric(visit)", family="poisson", covariates=winds, draws=200)
    assert list(fit.coefficients.loc["detection"].index) == ["Intercept", "wind", "as.numeric(visit)"]


def test_ordinary_sites_are_not_called_unreliable():
    ranking = compare_sites(*(fit_sites(BIRDS, formula, "wind") for formula in ("I(forest >= 50)", "forest")))
    assert ranking["unreliable_sites"].max() <= 1


def test_there_is_no_bound_to_give():
    with pytest.raises(InputError, match="No bound"):
        fit_sites(BIRDS, K=100)
