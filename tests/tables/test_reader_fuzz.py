"""Whatever the file, each reader gives sound numbers or an UnseenError. Set UNSEEN_FUZZ_ROUNDS for a longer run."""

import json
import os
import random
import re
from contextlib import suppress

import numpy as np
import pytest

from unseen import tables
from unseen.errors import UnseenError

ROUNDS = int(os.environ.get("UNSEEN_FUZZ_ROUNDS", "30"))
SEEDS = [
    "site,y.1,y.2,wind.1,wind.2,elev\na,1,2,0.5,1,300\nb,0,,2,,950\nc,3,1,1,1,20\n",
    "site;year;visit;date;count\na;2023;1;13.05.2023;2\na;2024;1;01.05.2024;0\nb;2024;2;02.06.2024;1\n",
    "site,date,count\na,2024-05-01,1\na,2024-05-09,0\nb,2024-05-02,4\n",
    "pass,catch,effort,detection\n1,38,1,0.3\n2,26,2,0.3\n3,12,1,0.5\n",
    "reach,pass1,pass2,effort1,effort2\na,38,26,1,2\n",
    "t,C,R,M,released\n1,20,,0,20\n2,25,4,20,25\n3,18,6,41,\n",
    "history,freq\n011,2\n100,1\n",
    "id,lab,clinic,n\na,1,0,5\nb,0,1,2\nc,1,1,1\n",
    "night,tag\n1,a\n2,a\n2,b\n",
    "sp,date,tag\nx,2024-05-01T09:00,a\ny,2024-05-02T07:00,b\nx,2024-05-03T08:00,a\n",
    "count,freq\n0,4\n1,2\nMax,4\n",
    "site,visit,species,count\na,1,owl,1\na,2,wren,2\nb,1,wren,1\n",
    "year,site,date,tag\n2023,a,01/02/2023,1\n2023,b,02/02/2023,1\n2023,b,13/02/2023,2\n",
    "odd,pairs,serial\n11,0,4\n",
    "7 2 1\n",
    "/* a */\n0110 3;\n1000 1; /* b */\n",
    "/* a */\n011 1 0 2.5;\n100 0 1 3;\n",
]
PIECES = [
    *',;\t \n\r".-/*#:%',
    *["", "0", "1", "2", "-1", "-999", "1e400", "1e18", "9" * 30, "1,234", "0.5", "NA", "inf", "x", "é", "²", "\0"],
    *[
        "Total",
        "site",
        "visit",
        "count",
        "y1",
        "y0",
        "first",
        "date",
        "year",
        "history",
        "01/02/2024",
        "6:30",
        "/*",
        "*/",
    ],
]
OPTIONS = [{}] * 8 + [
    *[{"missing": ["1", "x"]}, {"totals": "drop"}, {"decimal": ","}, {"dates": "day-first"}, {"absent": "zero"}],
    *[{"header": 0}, {"header": 2}, {"groups": 2}, {"count": "y"}, {"count": ""}, {"site": ""}, {"visit": ""}],
    *[{"covariates": "data.csv"}, {"separator": "space"}, {"text": "wind"}],
]
RECORDINGS = [tables.Recording(), tables.Recording(removes=True), tables.Recording(presence=True)]
READERS = [
    getattr(tables, f"read_{name}") for name in ("counts", "removals", "recaptures", "serials", "socks", "histories")
]


def mutate(text, chance):
    pieces = re.split(r"([,; \n])", text)
    for _ in range(chance.randint(0, 4)):
        at = chance.randrange(len(pieces) + 1)
        pieces[at : at + chance.choice([0, 1, 1, 1, 2, 9])] = [
            chance.choice(chance.choice([PIECES, PIECES, pieces or [""]]))
        ]
    return "".join(pieces)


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
