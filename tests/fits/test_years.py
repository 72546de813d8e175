"""Sites that come back in several years."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from unseen import InputError, fit_occupancy, fit_sites

YEARS = 2016 + np.arange(5)


def monitoring(trend=0.0, drift=0.0, sites=50, visits=3, seed=0):
    rng, steps = np.random.default_rng(seed), YEARS - YEARS.mean()
    quality = np.sort(0.8 * rng.normal(size=sites))
    animals = rng.poisson(np.exp(1.8 + quality[:, None] + trend * steps))
    counts = rng.binomial(animals[:, :, None], expit(0.8 + drift * steps[:, None]), (sites, len(YEARS), visits))
    site, year, visit = np.indices(counts.shape).reshape(3, -1)
    table = {"site": site, "year": YEARS[year], "visit": visit + 1, "count": counts.ravel(), "side": site % 2}
    return pd.DataFrame(table), animals.sum(axis=0)


def true_trend(totals):
    return 100 * np.expm1(np.polyfit(YEARS, np.log(totals), 1)[0])


@pytest.fixture(scope="module")
def thinned():
    """The ten richest sites drop out after two years, while the population is steady."""
    table, totals = monitoring()
    return fit_sites(table[(table["site"] < 40) | (table["year"] < 2018)], family="poisson"), totals


def test_sites_that_drop_out_are_filled_in_from_their_other_years(thinned):
    fit, totals = thinned
    assert list(fit.years.index) == list(YEARS)
    assert set(fit.years["sites"]) == {50}
    np.testing.assert_allclose(fit.years["median"], totals, rtol=0.15)
    low, high = fit.trend.interval()
    assert low < true_trend(totals) < high
    assert 0.05 < fit.trend.chance_of_decline < 0.95


def test_the_total_is_the_last_year_and_never_a_sum(thinned):
    fit, _ = thinned
    assert fit.total.summary() == fit.years.loc[2020, ["median", "low", "high"]].to_dict()
    assert (fit.site_count, fit.never_visited) == (50, 10)
    assert "in 2020" in repr(fit)
    assert list(fit.totals("year").to_frame()["median"]) == list(fit.years["median"])
    assert fit.totals("side").to_frame()["mean"].sum() == pytest.approx(fit.total.mean(), rel=0.02)
    assert fit.change(2016, 2020).difference.mean() == pytest.approx(np.diff(fit.years["mean"].iloc[[0, -1]])[0])


def test_a_drift_in_detection_is_not_a_trend():
    table, totals = monitoring(drift=-0.25, sites=120)
    counted = true_trend(table.groupby("year")["count"].sum())
    low, high = fit_sites(table, family="poisson").trend.interval()
    assert counted < low < true_trend(totals) < high


def test_a_real_decline_is_found():
    table, totals = monitoring(trend=-0.12)
    trend = fit_sites(table, family="poisson").trend
    assert trend.chance_of_decline > 0.99
    assert trend.median() == pytest.approx(true_trend(totals), abs=3)


def test_the_formula_replaces_the_terms_that_it_covers():
    table = monitoring(sites=20)[0]
    fit = fit_sites(table, "factor(year)", "(1|year)", family="poisson")
    assert fit.formulas == {"abundance": "factor(year) + (1|site)", "detection": "(1|year) + I(year - 2020)"}
    apart = fit_sites(table, site="site,year", family="poisson")
    assert (apart.site_count, apart.yearly) == (100, None)
    with pytest.raises(InputError, match="only one year"):
        apart.trend  # noqa: B018


def test_one_count_a_year_gives_an_index_and_a_trend_that_is_not_certain():
    table, totals = monitoring(trend=-0.05, visits=1)
    fit = fit_sites(table, family="poisson")
    assert "index" in repr(fit)
    assert any("not a total" in note for note in fit.notes)
    np.testing.assert_allclose(fit.years["median"], table.groupby("year")["count"].sum(), rtol=0.12)
    low, high = fit.trend.interval()
    assert low < true_trend(totals) < high
    assert high - low > 5
    with pytest.raises(InputError, match="detection cannot be learnt"):
        fit_sites(table, detection="side")


def test_wide_and_long_files_agree():
    table = monitoring(sites=15)[0]
    wide = table.pivot_table("count", "site", ["year", "visit"])
    wide.columns = [f"y{year}.{visit}" for year, visit in wide.columns]
    pd.testing.assert_frame_equal(*(fit_sites(each, family="poisson").years for each in (table, wide.reset_index())))


def test_occupancy_has_years_too():
    rng = np.random.default_rng(0)
    occupied = rng.random((80, 5)) < expit(rng.normal(size=(80, 1)) - 0.5 * (YEARS - 2018))
    found = occupied[:, :, None] & (rng.random((80, 5, 3)) < 0.6)
    site, year, visit = np.indices(found.shape).reshape(3, -1)
    table = pd.DataFrame({"site": site, "year": YEARS[year], "visit": visit + 1, "y": found.ravel() * 1})
    fit = fit_occupancy(table, detection_varies="no")
    np.testing.assert_allclose(fit.years["median"], occupied.sum(axis=0), atol=5)
    assert fit.trend.chance_of_decline > 0.99


def test_the_command_leads_with_the_trend(command):
    result = command("sites examples/monitoring.csv --family poisson --change 2018 2024 --json --plot years.svg").json()
    assert result["total"]["median"] == result["years"][-1]["median"]
    assert (result["changes"][0]["from"], result["trend"]["chance_of_decline"] > 0.9) == ("2018", True)


def test_animals_that_stay_are_not_read_as_low_detection():
    rng = np.random.default_rng(3)
    animals = rng.poisson(4 * np.exp(rng.normal(0, 0.4, 80)))
    counts = rng.binomial(animals[:, None, None], 0.5, (80, 4, 3))
    site, year, visit = np.indices(counts.shape).reshape(3, -1)
    table = pd.DataFrame({"site": site, "year": 2020 + year, "visit": visit + 1, "count": counts.ravel()})
    fit = fit_sites(table, family="poisson")
    low, high = fit.total.interval()
    assert low <= animals.sum() <= high < 1.6 * animals.sum()
    assert any("same animals stay" in note for note in fit.notes)
    low, high = fit.trend.interval()
    assert low < 0 < high
