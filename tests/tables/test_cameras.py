import datetime as dt
import json
import random

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from unseen.errors import InputError
from unseen.tables import ReadOptions, Recording, read_survey, read_table, split_survey
from unseen.tables.layouts.cameras import read_cameras

DEPLOYMENTS = """deploymentID,locationID,deploymentStart,deploymentEnd,habitat
d1,ford,2024-03-01T09:00:00+01:00,2024-03-05T09:00:00+01:00,oak
d2,ridge,2024-03-01T09:00:00+01:00,2024-03-05T09:00:00+01:00,pine
d3,spring,2024-03-01T09:00:00+01:00,2024-03-02T21:00:00+01:00,oak
"""
OBSERVATIONS = """deploymentID,eventID,eventStart,eventEnd,observationLevel,observationType,scientificName,count
d1,e1,2024-03-02T08:30:00Z,2024-03-02T08:30:09Z,event,animal,Lynx pardinus,1
d1,e1,2024-03-02T08:30:00Z,2024-03-02T08:30:09Z,event,animal,Lynx pardinus,2
d1,e1,2024-03-02T08:30:01Z,2024-03-02T08:30:01Z,media,animal,Lynx pardinus,3
d1,,2024-03-02T08:30:05Z,2024-03-02T08:30:05Z,media,animal,Lynx pardinus,3
d1,e2,2024-03-04T19:00:00Z,2024-03-04T19:00:00Z,media,animal,Lynx pardinus,1
d1,e2,2024-03-04T19:00:01Z,2024-03-04T19:00:01Z,media,animal,Lynx pardinus,2
d2,e3,2024-03-03T12:00:00Z,2024-03-03T12:00:02Z,event,blank,,
d3,e4,2024-03-01T21:00:00Z,2024-03-01T21:00:03Z,event,animal,Vulpes vulpes,1
"""
LYNX = [[0, 3, 0, 2], [0, 0, 0, 0], [0, 0, nan, nan]]
PRESENCE = Recording(presence=True)


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "observations.csv").write_text(OBSERVATIONS)
    (tmp_path / "deployments.csv").write_text(DEPLOYMENTS)
    return tmp_path


def survey_of(source, **settings):
    options = ReadOptions(**settings)
    return read_survey(read_table(source, options), options, PRESENCE)


def test_the_two_tables_the_folder_and_the_descriptor_agree(package):
    surveys = [survey_of("observations.csv", deployments="deployments.csv", species="lynx pardinus")]
    surveys.append(survey_of(package, species="Lynx pardinus"))
    (package / "observations.csv").rename("seen.csv")
    (package / "datapackage.json").write_text(json.dumps({"resources": [{"name": "observations", "path": "seen.csv"}]}))
    surveys.append(survey_of("datapackage.json", species="Lynx pardinus"))
    for survey in surveys:
        assert survey.ids == ("ford", "ridge", "spring")
        # 08:30 UTC is after 09:00 local time, and so on the second occasion.
        assert_array_equal(survey.counts, LYNX)
        assert_array_equal(survey.effort, [[1, 1, 1, 1], [1, 1, 1, 1], [1, 0.5, 0, 0]])
        assert survey.covariate("habitat").tolist() == ["oak", "pine", "oak"]


def test_an_event_is_not_counted_again_through_its_media(package):
    cameras = read_cameras(read_table(package), ReadOptions(species="Lynx pardinus"))
    assert cameras.events.rows.tolist() == [2, 3, 7]


def test_each_species_gets_every_station(package):
    names, tables = split_survey(read_table(package), "scientificName", options := ReadOptions(occasion="2d"))
    assert names == ["Lynx pardinus", "Vulpes vulpes"]
    lynx, fox = (read_survey(table, options, PRESENCE) for table in tables)
    assert_array_equal(lynx.counts, [[3, 2], [0, 0], [0, nan]])
    assert_array_equal(fox.counts, [[0, 0], [0, 0], [1, nan]])
    assert fox.effort[2, 0] == 0.75


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "--deployments=deployments.csv"),
        ({"deployments": "deployments.csv"}, '--species="Lynx pardinus"'),
        ({"deployments": "deployments.csv", "species": "Lynx lynx"}, "only 'Lynx pardinus', 'Vulpes vulpes'"),
        ({"deployments": "deployments.csv", "occasion": "5 furlongs"}, "--occasion=7d"),
    ],
)
def test_what_is_lacking_is_named(package, settings, words):
    with pytest.raises(InputError, match=words):
        survey_of("observations.csv", **settings)


def test_a_package_cannot_point_outside_its_folder(package):
    (inner := package / "inner").mkdir()
    resources = [{"name": name, "path": f"../{name}.csv"} for name in ("observations", "deployments")]
    (inner / "datapackage.json").write_text(json.dumps({"resources": resources}))
    with pytest.raises(InputError, match="no Camtrap DP tables"):
        read_table(inner)


def test_a_deployment_with_a_wrong_clock_is_left_out(package):
    placed = pd.read_csv("deployments.csv").assign(timestampIssues=[False, True, False])
    survey = survey_of("observations.csv", deployments=placed, species="Lynx pardinus")
    assert survey.ids == ("ford", "spring")
    assert any("timestampIssues" in note for note in survey.notes)


def test_camtrapr_tables_with_a_problem_and_two_cameras():
    stations = pd.DataFrame(
        {
            "Station": ["A", "B", "B"],
            "Setup_date": ["13/04/2009", "13/04/2009", "14/04/2009"],
            "Retrieval_date": "17/04/2009",
            "Problem1_from": ["15/04/2009", "15/04/2009", None],
            "Problem1_to": ["15/04/2009", "17/04/2009", None],
        }
    )
    times = ["2009-04-13 09:00:00", "2009-04-15 03:00:00", "2009-04-17 23:00:00", "2009-04-16 01:00:00"]
    records = pd.DataFrame({"Station": list("AAAB"), "Species": "PBE", "DateTimeOriginal": times})
    survey = survey_of(records, deployments=stations)
    assert_array_equal(survey.counts, [[1, 0, nan, 0, 1], [0, 0, 0, 1, 0]])
    assert_array_equal(survey.effort, [[0.5, 1, 0, 1, 0.5], [0.5, 1, 1, 1, 0.5]])
    assert any("1 record at a time when no camera" in note for note in survey.notes)


def test_a_station_that_runs_again_a_year_later():
    stations = pd.DataFrame(
        {"Station": "A", "start": ["2022-05-01", "2023-05-01"], "end": ["2022-05-02", "2023-05-02"]}
    )
    records = pd.DataFrame({"Station": ["A"], "DateTimeOriginal": "2023-05-02 03:00"})
    with pytest.raises(InputError, match="--year-from=DateTimeOriginal"):
        survey_of(records, deployments=stations)
    survey = survey_of(records, deployments=stations, year_from="DateTimeOriginal")
    assert (survey.years.tolist(), survey.counts.tolist()) == ([2022, 2023], [[0, 0], [0, 1]])


@pytest.mark.parametrize("seed", range(10))
def test_effort_and_events_agree_with_a_count_hour_by_hour(seed):
    chance, zero = random.Random(seed), dt.datetime(2024, 3, 1, 0, 30)

    def written(hour):
        zone = dt.timezone(dt.timedelta(hours=chance.choice([-5, 0, 2])))
        return (zero + dt.timedelta(hours=hour)).replace(tzinfo=dt.UTC).astimezone(zone).isoformat()

    spans = [(place, start := chance.randrange(200), start + chance.randint(1, 90)) for place in "AAABBC"]
    seen = [(row, chance.randrange(start, end)) for row, (_, start, end) in enumerate(spans) for _ in range(3)]
    placed = [(row, place, written(start), written(end)) for row, (place, start, end) in enumerate(spans)]
    placed = pd.DataFrame(placed, columns=["deploymentID", "locationID", "deploymentStart", "deploymentEnd"])
    events = pd.DataFrame([(row, written(hour)) for row, hour in seen], columns=["deploymentID", "eventStart"])
    cameras = read_cameras(read_table(events), ReadOptions(deployments=placed, occasion="30h"), shared_start=True)
    first, expected = min(start for _, start, _ in spans), np.zeros(cameras.effort.shape)
    for place, hour in {(place, hour) for place, start, end in spans for hour in range(start, end)}:
        expected["ABC".index(place), (hour - first) // 30] += 1 / 30
    assert_allclose(cameras.effort, expected)
    assert cameras.event_occasion.tolist() == [(hour - first) // 30 for _, hour in seen]
    own = read_cameras(read_table(events), ReadOptions(deployments=placed, occasion="30h"))
    assert_allclose(own.effort.sum(axis=1), expected.sum(axis=1))
    assert (own.effort[own.event_station, own.event_occasion] > 0).all()
