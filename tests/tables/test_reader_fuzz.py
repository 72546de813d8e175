"""Whatever the file, each reader gives sound numbers or an UnseenError. Set UNSEEN_FUZZ_ROUNDS for a longer run."""

import faulthandler
import json
import os
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from mutated_files import ROUNDS, SEEDS, SPATIAL_SEEDS, mutate

from unseen import tables
from unseen.core.units import measure
from unseen.errors import UnseenError
from unseen.tables.files.secr import read_secr_captures, read_secr_traps
from unseen.tables.layouts.distances import read_distances, split_distances
from unseen.tables.layouts.habitat import read_region
from unseen.tables.layouts.trapping import DETECTORS, read_trapping

OPTIONS = [{}] * 8 + [
    *[{"missing": ["1", "x"]}, {"totals": "drop"}, {"decimal": ","}, {"dates": "day-first"}, {"absent": "zero"}],
    *[{"header": 0}, {"header": 2}, {"groups": 2}, {"count": "y"}, {"count": ""}, {"site": ""}, {"visit": ""}],
    *[{"covariates": "data.csv"}, {"separator": "space"}, {"text": "wind"}],
    *[{"rows": "count"}, {"rows": "sum"}, {"species": "owl"}, {"visit_table": "data.csv"}, {"year_from": "date"}],
    *[{"ids": "drop"}, {"ids": "split"}, {"skip_rows": 2}, {"rows": "count", "absent": "zero"}],
    *[{"deployments": "data.csv"}, {"deployments": "data.csv", "species": "fox", "occasion": "2d"}],
]
RECORDINGS = [tables.Recording(), tables.Recording(removes=True), tables.Recording(presence=True)]
LAYOUTS = ("counts", "removals", "recaptures", "serials", "socks", "histories", "lists", "open_histories", "kinds")
READERS = [getattr(tables, f"read_{name}") for name in LAYOUTS]
METRES = {"distance": measure("m")}
# Some hundred times what a test needs, so that only a hang reaches it.
MOST_SECONDS = 10 * max(ROUNDS, 30)


@pytest.fixture(autouse=True)
def stopped_if_it_hangs(capfd):
    """End the run and print where it stood, even from inside a regular expression or NumPy."""
    with capfd.disabled():
        terminal = os.dup(2)
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True, file=terminal)
    yield
    faulthandler.cancel_dump_traceback_later()
    os.close(terminal)


def check_distances(survey):
    seen, transects = survey.sightings, survey.transects
    assert ((seen.near >= 0) & (seen.near <= seen.far) & (seen.counts > 0) & (seen.sizes >= 1)).all()
    assert (np.isfinite(transects.efforts) & (transects.efforts >= 0)).all()
    assert (transects.efforts[transects.of_rows[seen.rows]] > 0).all()


def check_trapping(survey):
    animals, occasions, traps = survey.captures.T
    assert (np.isfinite(survey.usage) & (survey.usage >= 0)).all()
    assert (survey.usage[occasions, traps] > 0).all()
    assert (occasions < survey.ends[animals]).all()
    assert np.isfinite(survey.places.metres).all()


def read_everything(table, options, design):
    for reader in READERS:
        with suppress(UnseenError):
            json.dumps(reader(table, options).arguments, allow_nan=False)
    for points, breaks in [(True, None), (False, None), (True, np.array([0, 50, 100.0]))]:
        with suppress(UnseenError):
            check_distances(read_distances(table, options, points, METRES, breaks))
    with suppress(UnseenError):
        survey = tables.read_survey(table, options, design)
        assert survey.counts.shape == (len(survey.ids), len(survey.visits))
        made = survey.counts[~np.isnan(survey.counts)]
        assert ((made >= 0) & (made % 1 == 0)).all()
        for name in (None, *survey.names):
            assert ".csv" in survey.place(0, len(survey.visits) - 1, name)
            with suppress(UnseenError):
                assert survey.covariate(name or "visit").shape in (survey.counts.shape, survey.counts.shape[:1])


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_mutated_files(read, seed):
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        text, settings = mutate(SEEDS[seed], chance), chance.choice(OPTIONS)
        settings = chance.choice(OPTIONS[-2:]) if "2024-03" in text and chance.random() < 0.8 else settings
        options, design = tables.ReadOptions(**settings), chance.choice(RECORDINGS)
        try:
            with suppress(UnseenError):
                table = read(text.encode(), **settings)
                read_everything(table, options, design)
                read_everything(next(iter(table.split(chance.choice(table.names)).values())), options, design)
                for group in chance.choice([tables.split_survey, split_distances])(table, "species", options)[1]:
                    if isinstance(group, tables.Table):
                        read_everything(group, options, design)
        except Exception as error:
            error.add_note(f"{text!r} with {settings}")
            raise


@pytest.mark.parametrize("seed", range(len(SPATIAL_SEEDS)))
def test_mutated_files_of_a_spatial_survey(tmp_path, seed):
    def read_all(texts, options, detector):
        read = []
        for text, own_format in zip(texts, [read_secr_captures, read_secr_traps, None], strict=True):
            (tmp_path / "data.csv").write_bytes(text.encode())
            read.append(tables.read_table(tmp_path / "data.csv", own_format=own_format))
        check_trapping(survey := read_trapping(read[0], read[1], options, detector, METRES))
        assert (read_region(read[2], options, METRES, survey.places, ()).hectares >= 0).all()

    read_all(SPATIAL_SEEDS[seed], tables.ReadOptions(), "proximity")
    chance = random.Random(seed)
    for _ in range(3 * ROUNDS):
        texts, at = list(SPATIAL_SEEDS[seed]), chance.randrange(3)
        texts[at] = mutate(texts[at], chance)
        settings = chance.choice([{}, {}, {"occasion": "2d"}, {"ids": "drop"}, {"ids": "split"}])
        try:
            with suppress(UnseenError):
                read_all(texts, tables.ReadOptions(**settings), chance.choice(DETECTORS))
        except Exception as error:
            error.add_note(f"{texts!r} with {settings}")
            raise


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("ch,freq / 0110,999999999999", {}),
        ("0110 999999999999; / ", {}),
        ("site,visit,length / " + "".join(f"s{n},{n},1 / " for n in range(5000)), {"rows": "count"}),
        ("site," + ",".join(f"y{1900 + n % 200}.{n}" for n in range(2000)) + (" / a" + ",1" * 2000) * 130, {}),
        (
            "Station,DateTimeOriginal,start,end / A,2024-03-02 20:10,0001-01-01,9999-12-31",
            {"deployments": "data.csv", "occasion": "1h"},
        ),
    ],
    ids=["frequency", "MARK frequency", "records", "years", "deployment"],
)
def test_a_small_file_that_stands_for_a_vast_survey_is_refused_in_little_memory(read, text, settings):
    tracemalloc.start()
    try:
        with pytest.raises(UnseenError, match="too large"):
            read(text, tables.read_survey, **settings)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_distance_survey_that_names_no_species_cannot_be_split_by_them(read):
    with pytest.raises(UnseenError, match="names no group in 'species'"):
        split_distances(read("line,distance (m),species / 1,4, / 2,7,"), "species", tables.ReadOptions())


def test_an_occasion_with_a_vast_number_is_refused(read):
    log = read(f"tag,night,trap / a,{'9' * 30},A / a,2,B")
    with pytest.raises(UnseenError, match=r"row 2.*is not the number of an occasion"):
        read_trapping(log, read("trap,x,y / A,0,0 / B,90,0"), tables.ReadOptions(), "multi", METRES)
