"""Small surveys on which other tools go wrong."""

import numpy as np
import pandas as pd
import pytest
from site_oracles import survey_with_covariates

from unseen import fit_sites
from unseen.errors import InputError


def says(fit, words):
    return any(words in note for note in fit.notes)


def assert_same_total(first, second):
    for level in (0.025, 0.5, 0.975):
        assert first.total.quantile(level) == pytest.approx(second.total.quantile(level), rel=0.02)


def test_a_ridge_gives_a_wide_interval_and_a_note():
    fit = fit_sites([[3, 0, 2], [1, 4, 2], [2, 2, 0], [0, 3, 4], [4, 1, 1]])
    low, high = fit.total.interval()
    assert high > 10 * low
    assert says(fit, "the prior decides")


def test_six_large_counts_need_no_starting_values():
    counts = [[200, 185, 220], [165, 190, 172], [240, 228, 210], [199, 205, 180], [175, 168, 190], [230, 215, 236]]
    fit = fit_sites(counts)
    assert fit.effective_draws >= 1000
    assert fit.total.quantile(0) >= fit.known == 1281


@pytest.mark.parametrize(("design", "known"), [("counts", 10), ("removal", 18), ("presence", 2)])
def test_the_total_is_never_below_the_number_known(design, known):
    fit = fit_sites([[9, 8], [0, 0], [0, 1]], design=design)
    assert fit.total.quantile(0) >= fit.known == known
    assert (fit.sites["low"] >= fit.sites["known"]).all()


@pytest.mark.parametrize("design", ["counts", "removal", "presence"])
def test_missing_is_not_zero_and_a_site_never_visited_is_counted(design):
    fit = fit_sites([[4, None, 1], [3, 2, 0], [None, None, None]], design=design)
    visited = fit_sites([[4, None, 1], [3, 2, 0]], design=design)
    assert fit.max_log_likelihood == pytest.approx(visited.max_log_likelihood, abs=1e-3)
    assert fit.max_log_likelihood > fit_sites([[4, 0, 1], [3, 2, 0]], design=design).max_log_likelihood + 0.1
    assert fit.total.median() > visited.total.median()
    assert (fit.site_count, fit.never_visited) == (3, 1)
    assert says(fit, "includes 1 site never visited")
    assert "3 sites, 1 of them never visited" in fit.methods
    for frame in (fit.sites, fit.coefficients, fit.check.statistics, fit.check.frequencies):
        assert frame.notna().all(axis=None)


@pytest.mark.parametrize("design", ["counts", "removal", "presence"])
@pytest.mark.parametrize(
    ("counts", "reason"),
    [(np.zeros((20, 3)), "Nothing was seen"), ([[1, 0, 2]], "too little"), ([[3], [2], [0], [5]], "one visit")],
)
def test_next_to_no_data_give_an_answer_with_a_note(design, counts, reason):
    fit = fit_sites(counts, design=design, draws=1000)
    assert fit.effective_draws >= 1000
    assert says(fit, reason)
    assert says(fit, "the prior decides")


def test_no_counts_at_all_are_refused():
    with pytest.raises(InputError, match="count"):
        fit_sites(np.full((3, 2), np.nan))


def test_a_visit_with_no_effort_is_a_visit_not_made():
    efforts = {"effort.1": [1, 1], "effort.2": [0, 1], "effort.3": [1, 1]}
    table = pd.DataFrame({"y.1": [2, 1], "y.2": [0, 1], "y.3": [3, 0]} | efforts)
    fit = fit_sites(table, detection="offset(log(effort))")
    assert fit.total.mean() == fit_sites([[2, None, 3], [1, 1, 0]]).total.mean()
    with pytest.raises(InputError, match=r"y\.2.* its effort is 0"):
        fit_sites(table.assign(**{"y.2": 1}), detection="offset(log(effort))")


def test_a_covariate_may_be_missing_only_where_the_visit_is():
    table = survey_with_covariates(30)
    table.loc[4, ["y.2", "wind.2"]] = np.nan
    assert fit_sites(table, "elev", "wind", family="poisson").notes == ()
    table.loc[7, "wind.3"] = np.nan
    table.loc[9, "elev"] = np.nan
    with pytest.raises(InputError, match=r"'wind' is missing for 1 visit.*wind\.3.*drop_missing"):
        fit_sites(table, detection="wind")
    with pytest.raises(InputError, match="'elev' is missing for 3 visits"):
        fit_sites(table, "elev")

    fit = fit_sites(table, "elev", "wind", family="poisson", drop_missing=True)
    assert says(fit, "covariate: 1 visit.")
    assert says(fit, "not in the total: 1 site ('10')")
    table.loc[7, "y.3"] = np.nan
    assert fit.total.mean() == fit_sites(table.drop(9), "elev", "wind", family="poisson").total.mean()


def test_units_do_not_change_the_total():
    table = survey_with_covariates(25).assign(area=np.linspace(1, 2, 25))
    formula = "elev + I(elev^2) + offset(log(area))"
    kilometres = fit_sites(table.assign(elev=table["elev"] + 3), formula, "wind")
    metres = fit_sites(table.assign(elev=1000 * (table["elev"] + 3), area=1e4 * table["area"]), formula, "wind")
    assert metres.total.mean() == pytest.approx(kilometres.total.mean(), rel=1e-4)
    slopes = [fit.coefficients.loc[("abundance", "elev"), "mean"] for fit in (metres, kilometres)]
    assert 1000 * slopes[0] == pytest.approx(slopes[1], rel=1e-4)


def test_other_ways_to_write_one_model_give_one_total():
    table = survey_with_covariates(40, 4, logit=0.5)
    first = fit_sites(table, "habitat + poly(elev, 2)", "wind", family="poisson")
    second = fit_sites(table, "0 + I((elev + 100)^2) + elev + habitat", "scale(wind)", family="poisson")
    assert_same_total(first, second)
    assert first.families["log_evidence"].item() == pytest.approx(second.families["log_evidence"].item(), abs=0.05)


def test_long_and_wide_tables_agree():
    wide = survey_with_covariates(20)
    long = pd.wide_to_long(wide, ["y", "wind"], "site", "visit", sep=".").reset_index()
    assert fit_sites(long, "habitat", "wind").total.mean() == fit_sites(wide, "habitat", "wind").total.mean()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("wind", "changes between visits"),
        ("elev + I(2 * elev)", r"'I\(2 \* elev\)' does not vary .* or repeats"),
        ("flat", "'flat' does not vary"),
        ("habitat", r"'reef' at .* no site was visited"),
        ("offset(log(flat - 1))", "not a finite number"),
        ("offset(100 * elev)", r"offset\(log"),
    ],
)
def test_formulas_that_the_data_cannot_support(formula, message):
    table = survey_with_covariates(20).assign(flat=1)
    table.loc[3, ["y.1", "y.2", "y.3", "habitat"]] = [np.nan, np.nan, np.nan, "reef"]
    with pytest.raises(InputError, match=message):
        fit_sites(table, formula)
