"""Rows of different populations, and ids of different animals, that must not be taken for one."""

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, fit_groups, simulate_sites
from unseen.tables import read_counts, read_histories, read_recaptures, read_removals, read_serials, read_survey

SCHNABEL = "{0},caught,recaptured / {1},40,0 / {1},30,6 / {2},35,0 / {2},30,5"
NIGHTS = "{0},occasion,tag / {1},1,A / {1},2,A / {2},1,B / {2},2,A"
RESTARTED = "site,night,tag / A,1,1 / A,1,2 / A,2,1 / B,1,1 / B,2,2"
TWO_SUMMERS = "date,catch / 01/07/2022,38 / 02/07/2022,26 / 01/07/2023,10"


@pytest.mark.parametrize(
    ("reader", "text", "words", "settling"),
    [
        (read_recaptures, SCHNABEL.format("year", 2022, 2023), "--by year", {"columns": {"year": ""}}),
        (read_recaptures, SCHNABEL.format("sex", "F", "M"), "--by sex", {"site": ""}),
        (read_recaptures, SCHNABEL.format("grid", "A", "B"), "--by grid", {"site": ""}),
        (read_counts, "sex,count / F,10 / M,12", "--by sex", {"site": ""}),
        (read_counts, TWO_SUMMERS, "row 4.*300 days", {"columns": {"year": ""}}),
        (read_removals, TWO_SUMMERS, "row 4.*300 days", {"columns": {"year": ""}, "dates": "day-first"}),
        (read_histories, NIGHTS.format("year", 2022, 2023), "--by year", {"columns": {"year": ""}}),
        (read_histories, NIGHTS.format("Session", "spring", "fall"), "--by Session", {"columns": {"year": ""}}),
        (read_histories, "date,tag / 2022-07-01,A / 2023-07-01,A", "unseen open", {"columns": {"year": ""}}),
        (read_histories, RESTARTED, "--by site", {"site": ""}),
        (read_removals, "day,catch,pots / 1,38,40 / 2,26,20", "--columns.effort=pots", {"columns": {"effort": "pots"}}),
        (read_survey, "reach,run1,run2 / A,40,15 / B,30,12", "--design=removal", {"design": "counts"}),
    ],
)
def test_the_doubt_is_named_and_an_option_settles_it(read, reader, text, words, settling):
    with pytest.raises(InputError, match=words):
        read(text, reader)
    assert read(text, reader, **settling).description


@pytest.mark.parametrize(
    ("reader", "text", "words"),
    [
        (read_recaptures, "year,caught,recaptured / 2022,40,0 / 2023,30,6", "2 samples"),
        (read_counts, "date,count / 01/01/2024,3 / 01/12/2024,4", "2 visits"),
        (read_histories, "site,night,tag / A,1,7 / B,2,7 / B,2,9", "2 individuals, 2 occasions, pooled over site"),
        (read_histories, "year,lab,clinic,cases / 2022,1,0,50 / 2023,1,1,5", "pooled over year"),
        (read_survey, "reach,run1,run2 / A,14,15 / B,10,12", "2 visits"),
        (read_serials, "serial,frequency / 7,20 / 20,30", "50 serial numbers"),
    ],
)
def test_one_population_needs_no_option(read, reader, text, words):
    assert words in read(text, reader).description


@pytest.mark.parametrize(
    ("tag", "words"),
    [("Unmarked", "which animal"), ("?", "which animal"), ("XX", "which animal"), ("9.85121E+14", "has rounded")],
)
def test_a_tag_that_many_animals_could_share(read, tag, words):
    with pytest.raises(InputError, match=f"row 3.*{words}"):
        read(f"night,tag / 1,A / 1,{tag} / 2,{tag}", read_histories, missing="XX")


@pytest.mark.parametrize("options", [{"covariates": "sites.csv"}, {"columns": {"effort": "count"}}])
def test_an_option_that_would_do_nothing(read, options):
    with pytest.raises(InputError, match="no use for"):
        read("count / 3 / 4", read_counts, **options)


@pytest.mark.parametrize("wide", [False, True])
def test_zeros_come_from_the_rows_of_other_species(wide):
    means = {"robin": 30, "owl": 0.7}
    tables = [simulate_sites(15, 3, mean, 0.5, seed=2).assign(species=name) for name, mean in means.items()]
    full = pd.concat(tables).drop(columns="true_abundance").assign(z=np.tile(np.arange(15), 2))
    if not wide:
        full = pd.wide_to_long(full, "y", ["species", "site"], "visit", sep=".").reset_index()
    sightings = full[full.filter(regex="^y").sum(axis=1) > 0]
    settings = {"abundance": "z", "family": "poisson", "draws": 5000}
    expected = fit_groups(full, "species", **settings).loc["owl"]
    filled = fit_groups(sightings, "species", absent="zero", **settings).loc["owl"]
    assert (filled["sites"], filled["known"]) == (15, expected["known"])
    assert filled["median"] == pytest.approx(expected["median"], abs=1)
    assert fit_groups(sightings, "species", absent="missing", **settings).loc["owl", "sites"] < 15
    if not wide:
        assert "--absent=zero" in fit_groups(sightings, "species", **settings).loc["owl", "error"]


def test_zeros_stay_within_a_year_and_skip_visits_not_made():
    rows = [
        ("A", 1, 2023, "owl", 1),
        ("B", 1, 2023, "wren", 4),
        ("C", 1, 2023, "wren", None),
        ("D", 1, 2024, "wren", 2),
    ]
    table = pd.DataFrame(rows, columns=["site", "visit", "year", "species", "count"])
    assert fit_groups(table, "species,year", absent="zero", family="poisson").loc["owl / 2023", "sites"] == 2
