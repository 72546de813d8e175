"""The ways in which people write down a distance survey, and the advice when a file is in doubt."""

import re

import numpy as np
import pandas as pd
import pytest

from unseen.errors import InputError
from unseen.models.distances import simulate_distances
from unseen.models.distances.model import DistanceModel
from unseen.regression.request import Request

LINES = simulate_distances(14, 0.35, 45, 100, dispersion=0.8, seed=2).round(1)
LINES.columns = ["transect", "effort", "distance"]
POINTS = simulate_distances(60, 2, 45, 100, "point", seed=1).rename(columns={"distance (m)": "distance"})
SEEN = LINES.dropna()
UNITS = {"units": {"distance": "m", "effort": "km"}}
EDGES = np.array([0, 25, 50, 100])
BAND = pd.cut(LINES["distance"], EDGES, labels=False)
WIDE = pd.crosstab(LINES["transect"], BAND).reindex(range(1, 15), fill_value=0).set_axis(["d1", "d2", "d3"], axis=1)
WIDE = WIDE.reset_index().assign(effort=1)
LONG = WIDE.melt(["transect", "effort"], value_name="count").assign(
    distbegin=np.repeat(EDGES[:-1], 14), distend=np.repeat(EDGES[1:], 14)
)


def read(table, **options):
    request = Request.of(DistanceModel, **UNITS | options)
    return DistanceModel.read(request.load(table), request.reading, request.settings).records


def essence(records):
    each = records.sightings
    rows = np.repeat(
        np.column_stack([np.array(records.ids, int)[records.sighted_in], each.near, each.far, each.sizes]),
        each.counts.astype(int),
        0,
    )
    return sorted(map(tuple, rows.round(6))), list(records.searched.round(6)), records.strip


def banded(values):
    return LINES.drop(columns="distance").assign(
        **{name: BAND.map(dict(enumerate(each))) for name, each in values.items()}
    )


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LINES.set_axis(["Sample.Label", "Effort", "distance"], axis=1).assign(**{"Region.Label": "A", "Area": 0}), {}),
        (LINES.set_axis(["Line", "length_km", "Perp. distance (m)"], axis=1), {"units": None}),
        (LINES.assign(effort=1000), {"units": {"distance": "m", "effort": "m"}}),
        (LINES.assign(effort=LINES["effort"].mask(LINES["transect"].duplicated())), {}),
        (LINES.assign(distance=LINES["distance"] * (-1) ** LINES.index), {}),
        (LINES.assign(size=1), {}),
        (LINES.fillna(0).assign(size=LINES["distance"].notna() * 1), {}),
        (LINES.assign(distance=2 * LINES["distance"], angle=330), {"columns": {"angle": "angle"}}),
        (pd.concat([LINES.assign(species="hare"), SEEN.assign(species="fox")]), {"species": "hare"}),
        (SEEN[["transect", "distance"]], {"visit_table": WIDE[["transect", "effort"]]}),
        (LINES[["transect", "distance"]], {"covariates": WIDE[["transect", "effort"]]}),
    ],
)
def test_exact_distances_read_alike(table, options):
    assert LINES["distance"].isna().any()
    assert essence(read(table, truncate=90, **options)) == essence(read(LINES, truncate=90))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG, {}),
        (WIDE, {"breaks": "0,25,50,100"}),
        (WIDE.rename(columns={"d1": "0-25", "d2": "25-50", "d3": "50-100"}), {}),
        (WIDE.rename(columns={"d1": "near", "d2": "mid", "d3": "far"}), {"count": "near,mid,far", "breaks": EDGES}),
        (banded({"distbegin": EDGES[:-1], "distend": EDGES[1:]}), {}),
        (banded({"distance": ["0-25 m", "25–50 m", "50 to 100"]}), {}),
        (banded({"band": [1, 2, 3]}), {"breaks": EDGES}),
    ],
)
def test_bands_read_alike(table, options):
    assert essence(read(table, **options)) == essence(read(LINES, breaks=EDGES))


def test_bands_that_start_away_from_the_line_leave_that_ground_out():
    records = read(LINES, breaks=[25, 50, 100])
    assert records.counts.sum() == (LINES["distance"] >= 25).sum()
    assert records.searched == pytest.approx(15)


def test_transect_numbers_may_start_again_in_each_stratum():
    assert len(read(pd.concat([LINES.assign(stratum="a"), LINES.assign(stratum="b")])).ids) == 28


def test_sightings_with_no_distance_still_count():
    table = pd.concat([LINES.assign(size=LINES["distance"] * 0 + 1), SEEN[:5].assign(distance=np.nan, size=1)])
    records = read(table, truncate=100)
    assert records.counts.sum() / records.searched.sum() == pytest.approx((len(SEEN) + 5) / (14 * 20))


def test_each_species_keeps_the_effort_that_found_only_others(command, folder):
    foxes = SEEN[SEEN["transect"] < 6].assign(species="fox")
    pd.concat([SEEN.assign(species="hare"), foxes, LINES[LINES["distance"].isna()]]).to_csv("both.csv", index=False)
    line = "distances both.csv --units.distance=m --units.effort=km --key=half-normal --family=poisson --json"
    groups, alone = command(f"{line} --by species --jobs 1").json(), command(f"{line} --species fox").json()
    assert "14 lines" in alone["read"]
    fox = next(row for row in groups["groups"] if "fox" in row.values())
    assert fox["density"] == pytest.approx(alone["density"]["median"], rel=0.05)


TWICE = pd.concat([LINES.assign(date="2024-05-20"), LINES.assign(date="2024-05-27")])
DOUBTS = {
    "points": (POINTS, POINTS, "--transect=point"),
    "minutes": (POINTS.rename(columns={"transect": "point", "effort": "effort (min)"}), POINTS, "--transect=point"),
    "counts": (LINES.assign(count=2), LINES.assign(size=2), ""),
    "other name for size": (LINES.assign(birds=2), LINES.assign(size=2), ""),
    "radial": (LINES.assign(distance=2 * LINES["distance"], angle=30), LINES, ""),
    "visits": (TWICE, TWICE.assign(effort=2).drop(columns="date"), ""),
    "missing code": (LINES.fillna(-1), LINES, ""),
    "middles": (banded({"distance": [12.5, 37.5, 75]}), LONG, ""),
    "plot's area": (LINES.assign(**{"area (ha)": 20}), LINES, ""),
    "unnamed distance": (LINES.rename(columns={"distance": "metres away"}), LINES, ""),
    "unnamed transect": (LINES.rename(columns={"transect": "walk"}), LINES, ""),
}


@pytest.mark.parametrize("case", DOUBTS)
def test_the_first_advice_leads_to_the_right_reading(case, command, folder):
    table, clean, options = DOUBTS[case]
    for name, each in {"doubt.csv": table, "clean.csv": clean}.items():
        each.to_csv(name, index=False)
    common = "--key=half-normal --family=poisson --draws=200 --json --units.distance=m" + (
        "" if options else " --units.effort=km"
    )
    line = f"distances doubt.csv {common}"
    result = command(line)
    assert result.status
    for _ in range(2):
        if result.status:
            line += " " + re.search(r"`(--[^`]+)`", result.err)[1]
            result = command(line)
    right = command(f"distances clean.csv {common} {options}").json()
    assert result.json()["density"]["median"] == pytest.approx(right["density"]["median"], rel=0.03)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LINES, {"units": None}, "`--units.distance=m --units.effort=km`"),
        (LINES.assign(distance=np.nan), {}, "no sighting"),
        (LINES, {"truncate": 0.001}, "No sighting is within"),
        (LINES.assign(effort=0), {}, "no effort"),
        (LINES.assign(effort=np.arange(len(LINES)) + 1), {}, "differs from the effort"),
        (LINES.assign(size=0.5), {}, "1 or more"),
        (LINES.assign(species=np.resize(["fox", "hare"], len(LINES))), {}, "--by species"),
        (pd.concat([LINES.assign(stratum=2020), LINES.assign(stratum=2021)]), {}, "--columns.year=stratum"),
        (pd.concat([TWICE, LINES.assign(date="2025-05-20")]), {}, "--year-from=date"),
        (LINES.assign(cover=np.arange(len(LINES))), {"density": "cover"}, "cannot describe the line"),
        (LINES.assign(stratum=["wod", *["wood"] * (len(LINES) - 1)], area_km2=50), {}, "'wod' has only one transect"),
        (pd.concat([LINES.assign(zone=name, area_ha=len(name) * 900) for name in ("a", "bc")]), {}, "stratum=zone"),
        (LINES, {"detection": "distance"}, "itself allows for distance"),
        (LONG, {"truncate": 60}, "`--truncate=50`"),
        (LONG.replace({"distbegin": {25: 26}}), {}, "no band that starts at 25"),
        (LONG.replace({"distbegin": {25: 20}}), {}, "not overlap"),
        (WIDE, {}, "their 4 edges"),
        (WIDE, {"breaks": [0, 50, 25]}, "rising order"),
        (banded({"distance": [1, 2, 3]}), {"breaks": EDGES}, "--columns.band=distance"),
        (banded({"distance": ["0-25", "25-50", ">50"]}), {}, "two ends"),
    ],
)
def test_a_refusal_names_its_cause(table, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(table, **options)
