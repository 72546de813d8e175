"""Detection that varies, counts that do not belong, and what `sensitivity` varies."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from site_oracles import log_data_pmf

from unseen import InputError, fit_occupancy, fit_sites, simulate_sites
from unseen.core.notes import NoteKind

BIRDS = Path(__file__).parents[2] / "examples/birds.csv"
FEW = [[3, 3, 2], [0, 0, 0], [1, 1, 0], [6, 2, 6]]


def outliers(fit):
    return [note for note in fit.notes if note.kind is NoteKind.OUTLIER]


@pytest.mark.parametrize(
    ("options", "variants"),
    [
        ({"family": "zip"}, ["zip"]),
        ({"family": "zip", "detection_varies": "auto"}, ["zip", "zip+visit", "zip+site"]),
        ({"detection_varies": "visit"}, ["poisson+visit", "negbinomial+visit", "zip+visit"]),
    ],
)
def test_naming_fixes_only_what_is_named(options, variants):
    assert list(fit_sites(FEW, draws=200, **options).variants.index) == variants


def test_the_evidence_for_varying_visits_agrees_with_quadrature():
    fit = fit_sites(FEW, family="poisson", detection_varies="visit", coefficient_prior="normal(0, 0.7)", draws=4000)
    grid, sizes = np.linspace(-3, 3, 25), np.arange(80)
    prior = stats.norm.pdf(grid, 0, 0.7) * (grid[1] - grid[0])
    odds = np.square(0.25 * stats.expon.ppf((np.arange(16) + 0.5) / 16))
    data = np.exp(
        [[[log_data_pmf("counts", sizes, y, [expit(z)] * 3, o / (1 + o)) for z in grid] for o in odds] for y in FEW]
    )
    animals = stats.poisson.pmf(sizes, np.exp(grid)[:, None])
    sites, moments = (np.einsum("an,svdn->svad", animals * power, data) for power in (1, sizes))
    masses = sites.prod(axis=0) * np.outer(prior, prior) / len(odds)
    assert fit.log_evidence == pytest.approx(np.log(masses.sum()), abs=0.05)
    assert fit.total.mean() == pytest.approx(np.average((moments / sites).sum(axis=0), weights=masses), rel=0.015)


def test_the_evidence_for_uneven_occupied_sites_agrees_with_quadrature():
    sites = np.array([14, 5, 2, 1, 3, 5])  # by how many of five visits found the species
    data = np.repeat(np.arange(5) < np.arange(6)[:, None], sites, axis=0).astype(int)
    fit = fit_occupancy(data, detection_varies="site", coefficient_prior="normal(0, 1)", draws=4000)
    grid, spreads = np.linspace(-5, 5, 61), np.linspace(0.025, 7.975, 160)
    prior = stats.norm.pdf(grid) * (grid[1] - grid[0])
    chances = expit(grid[:, None, None] + spreads[:, None] * grid)
    records = np.array([(chances**k * (1 - chances) ** (5 - k)) @ prior for k in range(6)])[:, None]
    occupied = expit(grid)[:, None, None] * records
    either = occupied + expit(-grid)[:, None, None] * (np.arange(6) == 0)[:, None, None, None]
    logs = np.tensordot(sites, np.log(either), 1) + np.log(np.outer(prior, prior))[..., None]
    logs += np.log(stats.expon.pdf(spreads, scale=0.5) * 0.05)
    hidden = np.average(occupied[0] / either[0], weights=np.exp(logs - logs.max()))
    assert fit.log_evidence == pytest.approx(logsumexp(logs), abs=0.06)
    assert fit.total.mean() == pytest.approx(16 + 14 * hidden, rel=0.015)
    assert fit.empty_visits > fit_occupancy(data, detection_varies="no").empty_visits


def test_the_default_holds_the_truth_where_uneven_visits_inflate_the_textbook_total():
    chances = expit(np.random.default_rng(0).normal(0.5, 0.8, (150, 4)))
    survey = simulate_sites(150, 4, 6, chances)
    fit, textbook = fit_sites(survey), fit_sites(survey, family="poisson")
    low, high = fit.total.interval(0.99)
    assert low <= survey["true_abundance"].sum() <= high < textbook.total.median()
    assert fit.models["poisson+visit"][0] > 0.5
    assert fit.check.faults == ()
    assert list(fit.families.index) == ["poisson", "negbinomial", "zip"]
    assert fit.families["weight"].sum() == pytest.approx(1)
    assert fit.max_log_likelihood == pytest.approx(textbook.max_log_likelihood, abs=1e-3)
    assert outliers(fit) == []


def test_the_default_holds_the_truth_where_uneven_reaches_lower_the_textbook_total():
    chances = expit(np.random.default_rng(0).normal(0, 0.8, (100, 1))).repeat(3, axis=1)
    survey = simulate_sites(100, 3, 30, chances, "removal")
    fit, textbook = (fit_sites(survey, design="removal", family=family) for family in ("auto", "poisson"))
    low, high = fit.total.interval(0.99)
    assert textbook.total.quantile(0.995) < survey["true_abundance"].sum()
    assert low <= survey["true_abundance"].sum() <= high


def test_occupancy_cannot_vary_by_visit():
    with pytest.raises(InputError, match="auto, no, site"):
        fit_occupancy(FEW, detection_varies="visit")


@pytest.mark.parametrize("family", ["auto", "poisson"])
def test_a_mistyped_count_is_named_with_the_answer_without_it(tmp_path, family):
    birds = pd.read_csv(BIRDS)
    birds.loc[1, "count.1"] = 22
    birds.to_csv(tmp_path / "typed.csv", index=False)
    (note,) = outliers(fit_sites(tmp_path / "typed.csv", "elevation + forest", "wind", family=family))
    birds.loc[1, "count.1"] = np.nan
    without = fit_sites(birds, "elevation + forest", "wind", family=family).total.median()
    assert "count 22 at" in note
    assert "row 3, column 'count.1'" in note
    assert int(note.partition("the total is ")[2].split()[0]) == pytest.approx(without, abs=4)


@pytest.mark.parametrize(("visits", "typed"), [(2, 400), (3, 0)])
def test_the_odd_count_is_blamed_and_not_its_neighbour(visits, typed):
    survey = simulate_sites(30, visits, 60, 0.7)
    survey.loc[4, "y.2"] = typed
    (note,) = outliers(fit_sites(survey, family="negbinomial", draws=200))
    assert f"count {typed} at" in note


def test_a_rich_site_is_no_outlier():
    survey = simulate_sites(40, 3, np.append(np.full(39, 4), 200), 0.6)
    assert outliers(fit_sites(survey, family="negbinomial", draws=200)) == []


def test_sensitivity_undoes_a_fall_in_catchability():
    odds = 0.75 ** np.arange(3)
    survey = simulate_sites(100, 3, 50, odds / (1 + odds), "removal")
    fit = fit_sites(survey, design="removal", family="poisson")
    low, high = fit.alternatives()["catchability falls 25% a pass"]().interval(0.99)
    assert fit.total.quantile(0.995) < low <= survey["true_abundance"].sum() <= high
    assert "catchability falls 25% a pass" in fit.departures
    assert "wary" in fit.details().assumptions[0]


def test_sensitivity_varies_the_prior_on_varying_detection():
    others = fit_occupancy(np.repeat([[1, 0], [1, 1], [0, 0]], 20, axis=0), detection_varies="site").alternatives()
    less, more = (others[f"detection expected to vary {word} as much"]() for word in ("half", "twice"))
    assert less.mean() + 0.5 < more.mean()
    assert not any("vary" in name for name in fit_sites(FEW, family="poisson").alternatives())
