"""What follows from a fit: sites, groups, predictions, effects, checks, comparison and export."""

import pickle

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy.special import expit, logsumexp
from site_oracles import survey_with_covariates

import unseen
from unseen import compare_sites, fit_sites, simulate_sites
from unseen.decisions.ranking import leave_one_out
from unseen.errors import InputError


@pytest.fixture(scope="module")
def table():
    return survey_with_covariates(150, 4, 3, 0.3, gaps=0.1)


@pytest.fixture(scope="module")
def fit(table):
    return fit_sites(table, "elev + habitat", "wind")


def test_sites_add_up_and_cover_the_truth(fit, table):
    sites, truth = fit.sites, table["true_abundance"].to_numpy()
    assert sites["mean"].sum() == pytest.approx(fit.total.mean(), rel=0.005)
    assert ((sites["low"] <= truth) & (truth <= sites["high"])).mean() > 0.93
    assert (sites["occupied"][sites["known"] > 0] == 1).all()
    assert sites["occupied"][sites["known"] == 0].between(0, 0.9, inclusive="neither").all()


def test_a_good_fit_has_no_notes(fit):
    assert fit.notes == ()
    assert fit.check.statistics["p_value"].between(0.02, 0.98).all()
    assert fit.check.frequencies["observed"].sum() == fit.sites["visits"].sum()


def test_group_totals_add_up(fit, table):
    frame = fit.totals("habitat").to_frame()
    assert frame["sites"].to_dict() == table["habitat"].value_counts().to_dict()
    assert frame["mean"].sum() == pytest.approx(fit.total.mean(), rel=0.002)
    by_site = fit.sites["mean"].groupby(table["habitat"].to_numpy()).sum()
    np.testing.assert_allclose(frame["mean"], by_site, rtol=0.01)


def test_the_change_between_years():
    years = [simulate_sites(60, 3, mean, 0.6, seed=year).assign(year=year) for year, mean in ((2023, 8), (2024, 4))]
    totals = fit_sites(pd.concat(years), "factor(year)", per="year").totals()
    change = totals.change(2023, 2024)
    before, after = (year["true_abundance"].sum() for year in years)
    low, high = change.difference.interval(0.99)
    assert low <= after - before <= high
    assert change.difference.mean() == pytest.approx(totals[2024].mean() - totals[2023].mean())
    assert change.ratio[0] == pytest.approx(after / before, abs=0.05)
    assert (change.chance_of_increase, change.sites) == (0, (60, 60))
    with pytest.raises(InputError, match="'2023', '2024'"):
        totals.change(2023, 2025)


def test_a_prediction_is_what_a_site_never_visited_gets(table):
    new = pd.DataFrame({"site": ["new"], "elev": [1.0], "habitat": ["wood"]})
    fit = fit_sites(pd.concat([table, new]), "elev + habitat", "wind")
    predicted, unvisited = fit.predict(new).loc["new"], fit.sites.loc["new"]
    assert predicted["expected"] == pytest.approx(unvisited["mean"], rel=0.03)
    assert predicted["expected_low"] < 3 * np.exp(0.5) < predicted["expected_high"]
    for column in ("median", "low", "high"):
        assert predicted[column] == pytest.approx(unvisited[column], abs=1)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"elev": [0, 1], "habitat": ["wood", "reef"]}, "'reef' at .*habitat"),
        ({"elev": [0, None], "habitat": ["wood", "bog"]}, "'elev' is missing at"),
        ({"elev": ["high"], "habitat": ["wood"]}, "was a number in the survey"),
        ({"elev": [1000], "habitat": ["wood"]}, "far beyond"),
        ({"habitat": ["wood"]}, "no column 'elev'"),
    ],
)
def test_predictions_refused(fit, new, message):
    with pytest.raises(InputError, match=message):
        fit.predict(pd.DataFrame(new))


def test_effects_follow_the_truth(fit):
    elev, habitat, wind = fit.effects
    assert (habitat.categorical, list(habitat.table["value"])) == (True, ["bog", "field", "wood"])
    np.testing.assert_allclose(elev.table["median"], 3 * np.exp(0.5 * elev.table["value"]), rtol=0.3)
    np.testing.assert_allclose(wind.table["median"], expit(0.3 - 0.5 * wind.table["value"]), atol=0.08)
    assert (wind.table["low"] < wind.table["median"]).all()


def test_sensitivity_shows_when_the_prior_matters(fit):
    firm = fit.sensitivity()["median"]
    assert firm.max() < 1.03 * firm.min()
    thin = fit_sites([[3, 0, 2], [1, 4, 2], [2, 2, 0]], detection_varies="no").sensitivity()
    assert (
        thin.loc["higher detection", "median"] < thin.loc["as fitted", "median"] < thin.loc["lower detection", "median"]
    )
    assert thin.loc["twice as wide", "high"] > 3 * thin.loc["half as wide", "high"]


def test_leaving_a_site_out_agrees_with_refitting(table):
    settings = {"abundance": "elev", "coefficient_prior": "normal(0, 2)", "family": "poisson"}
    whole = fit_sites(table[:25], **settings)
    scores, _ = leave_one_out(whole.posterior)
    for site in range(3):
        rest = fit_sites(table[:25].drop(site), **settings)
        exact = whole.families["log_evidence"].item() - rest.families["log_evidence"].item()
        assert scores[site] == pytest.approx(exact, abs=0.05)


def test_comparison_prefers_the_true_formula(fit, table):
    ranking = compare_sites({"flat": fit_sites(table, family="poisson"), "true": fit})
    assert list(ranking.index) == ["true", "flat"]
    assert ranking.loc["flat", "difference"] < -3 * ranking.loc["flat", "difference_se"]
    with pytest.raises(InputError, match="same counts"):
        compare_sites(fit, fit_sites(table[:50], family="poisson"))


def test_export_to_arviz(fit):
    pytest.importorskip("arviz_base")
    tree = fit.to_arviz()
    slope = fit.coefficients.loc[("abundance", "elev")]
    assert tree.posterior["abundance"].sel(abundance_term="elev").mean() == pytest.approx(
        slope["mean"], abs=slope["sd"] / 5
    )
    assert tree.posterior["total"].median() == pytest.approx(fit.total.median(), rel=0.01)
    pointwise = tree.log_likelihood["counts"].to_numpy()[0].T
    elpd = logsumexp(array_stats.psislw(pointwise)[0] + pointwise, axis=1).sum()
    assert elpd == pytest.approx(leave_one_out(fit.posterior)[0].sum(), abs=1)


def test_a_fit_can_be_saved(fit, table):
    copy = pickle.loads(pickle.dumps(fit))
    assert repr(copy) == repr(fit)
    pd.testing.assert_frame_equal(copy.predict(table[:3]), fit.predict(table[:3]))


def test_the_call_gives_the_fit_again():
    fit = fit_sites([[3, -9, 2], [1, 4, 2]], family="zip", coefficient_prior="normal(0, 1.5)", seed=4, missing=-9)
    assert eval(fit.call, {"unseen": unseen}).total.mean() == fit.total.mean()


def test_groups_left_out_of_the_formula_are_noted(table):
    assert "add factor(habitat)" in fit_sites(table, "elev", "wind", family="poisson", per="habitat").notes[0]


def test_a_polars_frame_gives_the_same_fit(fit, table):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({name: column.tolist() for name, column in table.items()})
    assert fit_sites(frame, "elev + habitat", "wind").total.mean() == pytest.approx(fit.total.mean())


def test_the_words_name_the_model(fit):
    low, high = fit.total.interval()
    for words in (
        "N-mixture",
        "elev + habitat",
        "weighted by their evidence",
        "scaled to the data",
        f"{low} to {high}",
    ):
        assert words in fit.methods


@pytest.mark.parametrize("settings", [{"detection": 40}, {"abundance": [1, 2]}, {"sites": 10**9}, {"dispersion": -1}])
def test_simulations_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        simulate_sites(**{"sites": 5, "visits": 3, "abundance": 2, "detection": 0.5} | settings)


@pytest.mark.parametrize("dispersed", [False, True])
def test_the_verdict_of_a_check_that_stops_early_is_that_of_all_its_replicates(dispersed):
    means = [1, 30] * 20 if dispersed else 5
    fit = fit_sites(simulate_sites(40, 3, means, 0.5, seed=2), family="poisson")
    failed, chances = set(fit.check.failed), fit.check.statistics["p_value"]
    assert bool(failed) == dispersed
    assert set(chances.index[chances < 0.005]) <= failed <= set(chances.index[~chances.between(0.005, 0.995)])
