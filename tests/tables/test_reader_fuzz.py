"""Whatever the file, each reader gives sound numbers or an UnseenError. Set UNSEEN_FUZZ_ROUNDS for a longer run."""

import json
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from mutated_files import ROUNDS, SEEDS, mutate

from unseen import tables
from unseen.errors import UnseenError

OPTIONS = [{}] * 8 + [
    *[{"missing": ["1", "x"]}, {"totals": "drop"}, {"decimal": ","}, {"dates": "day-first"}, {"absent": "zero"}],
    *[{"header": 0}, {"header": 2}, {"groups": 2}, {"count": "y"}, {"count": ""}, {"site": ""}, {"visit": ""}],
    *[{"covariates": "data.csv"}, {"separator": "space"}, {"text": "wind"}],
    *[{"rows": "count"}, {"rows": "sum"}, {"species": "owl"}, {"visit_table": "data.csv"}, {"year_from": "date"}],
    *[{"ids": "drop"}, {"ids": "split"}, {"skip_rows": 2}, {"rows": "count", "absent": "zero"}],
    *[{"deployments": "data.csv"}, {"deployments": "data.csv", "species": "fox", "occasion": "2d"}],
]
RECORDINGS = [tables.Recording(), tables.Recording(removes=True), tables.Recording(presence=True)]
LAYOUTS = ("counts", "removals", "recaptures", "serials", "socks", "histories", "lists", "open_histories")
READERS = [getattr(tables, f"read_{name}") for name in LAYOUTS]


def read_everything(table, options, design):
    for reader in READERS:
        with suppress(UnseenError):
            json.dumps(reader(table, options).arguments, allow_nan=False)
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
                for group in tables.split_survey(table, "species", options)[1]:
                    if isinstance(group, tables.Table):
                        read_everything(group, options, design)
        except Exception as error:
            error.add_note(f"{text!r} with {settings}")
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
