"""Totals over regions, and densities."""

import pickle

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, fit_occupancy, fit_sites, simulate_sites
from unseen.core.units import measure

COVER = np.linspace(0, 100, 80)


@pytest.fixture(scope="module")
def table():
    return simulate_sites(80, 3, 3 * np.exp(COVER / 100), 0.6, dispersion=0.4, seed=1).assign(cover=COVER)


@pytest.fixture(scope="module")
def fit(table):
    return fit_sites(table.assign(**{"area (ha)": 4}), "cover", family="negbinomial")


def test_the_variance_is_that_of_the_coefficients_plus_that_between_cells(fit):
    cover = np.tile([10.0, 90.0], 15)
    draws, weights = fit.posterior.parameters[0], fit.posterior.weights
    level, slope = fit.model.predictors["abundance"].to_user[:-1] @ draws.coefficients["abundance"]
    means = np.exp(level + slope * cover[:, None])
    shared = np.cov(means.sum(axis=0), aweights=weights)
    between = (means + draws.scalars["dispersion"] * means**2).sum(axis=0) @ weights
    region = fit.total_over(pd.DataFrame({"cover": cover}))
    assert region.mean() == pytest.approx(means.sum(axis=0) @ weights, rel=0.01)
    assert region.std() == pytest.approx(np.sqrt(shared + between), rel=0.05)
    assert min(shared, between) > 0.25 * (shared + between)


def test_groups_add_up_and_cells_keep_their_columns(fit):
    cells = pd.DataFrame({"x": [1, 2, 3], "y": 0.5, "cover": [20, 40, 60], "owner": ["b", "A", "b"], "low": "no"})
    region = pickle.loads(pickle.dumps(fit.total_over(cells, "owner")))
    assert list(region.totals) == ["A", "b"]
    assert sum(total.mean() for total in region.totals.values()) == pytest.approx(region.mean())
    assert list(region.cells)[:6] == ["x", "y", "cover", "owner", "low (given)", "median"]
    assert list(region.cells["owner"]) == ["b", "A", "b"]


def test_a_cell_holds_as_many_sites_as_fit_its_area(fit, table):
    cells = pd.DataFrame({"cover": [50, 50], "area (km2)": [0.04, 0.4]})
    small, large = fit.predict(cells)["expected"]
    assert (small, large) == pytest.approx(np.array([1, 10]) * fit.predict(cells[["cover"]])["expected"].iloc[0])
    with pytest.raises(InputError, match="unit of area is not known"):
        fit.predict(cells.rename(columns={"area (km2)": "area"}))
    with pytest.raises(InputError, match="does not give its sites' area"):
        fit_sites(table, "cover", family="poisson").total_over(cells)


def test_far_beyond_the_survey_is_refused_and_a_little_is_noted(fit):
    with pytest.raises(InputError, match=r"'cover'.*surveyed range, 0 to 100.*`--extrapolate`"):
        fit.predict(pd.DataFrame({"cover": [151]}))
    assert len(fit.predict(pd.DataFrame({"cover": [151]}), extrapolate=True)) == 1
    assert "beyond the surveyed range" in fit.total_over(pd.DataFrame({"cover": [50, 120]})).notes[0]
    assert not fit.total_over(pd.DataFrame({"cover": [0, 100]})).notes


def test_density_is_in_the_unit_that_is_asked_for(fit):
    assert fit.density("ha").median() == pytest.approx(fit.total.median() / 320, rel=0.05)
    assert fit.density("100 m2").median() == pytest.approx(fit.density("km2").median() / 1e4)
    np.testing.assert_allclose(fit.sites["per ha"], fit.sites["median"] / 4)
    with pytest.raises(InputError, match="needs a column 'length'"):
        fit.density("100 m")


def test_a_stream_has_a_density_by_length_and_by_area():
    reaches = simulate_sites(20, 3, 60, 0.6, "removal").assign(length=50, width_m=4)
    fit = fit_sites(reaches, design="removal", family="poisson", units={"length": "m"})
    assert fit.density("100 m").median() == pytest.approx(120, rel=0.08)
    assert fit.density("100 m2").median() == pytest.approx(30, rel=0.08)
    assert "per 100 m²" in fit.sites


def test_occupied_cells_are_at_most_all_of_them(table):
    region = fit_occupancy(table, "cover", detection_varies="no").total_over(pd.DataFrame({"cover": COVER[:30]}))
    assert 15 < region.median() <= region.ends[1] <= 30


@pytest.mark.parametrize(
    ("text", "size"), [("acre", 4046.8564224), ("mi2", 1609.344**2), ("100 ft", 30.48), ("km²", 1e6)]
)
def test_units(text, size):
    assert measure(text).size == pytest.approx(size)


def test_the_command_gives_the_region_and_its_map(command, folder):
    line = "sites examples/monitoring.csv --abundance forest --family poisson --predict examples/squares.csv"
    result = command(f"{line} --per district --json --plot map.png --table cells.csv").json()
    assert [row["group"] for row in result["region_totals"]] == ["east", "west"]
    assert result["region"]["cells"] == len(pd.read_csv(folder / "cells.csv")) == 432
    first, second, *_ = command(f"{line} --per district").out.splitlines()
    assert first.startswith(f"Probably {result['region']['median']:,} over 432 new places")
    assert second.startswith(f"From the survey: probably {result['total']['median']:,} over 40 sites")
