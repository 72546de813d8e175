import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from unseen.errors import InputError
from unseen.tables import (
    ReadOptions,
    read_counts,
    read_histories,
    read_lists,
    read_open_histories,
    read_removals,
    read_survey,
)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("site,year,visit,count / a,2013,1,1 / a,2013,2,2 / a,2014,1,3 / b,2013,1,0 / b,2014,1,4 / b,2014,2,5", {}),
        ("site,year,y1,y2 / a,2013,1,2 / a,2014,3, / b,2013,0, / b,2014,4,5", {}),
        ("site,year,y1,y2 / a,2013-14,1,2 / a,2014-15,3, / b,2013-14,0, / b,2014-15,4,5", {}),
        ("site,y2013.1,y2013.2,y2014.1,y2014.2 / a,1,2,3, / b,0,,4,5", {}),
        ("y1_2013,y1_2014,y2_2013,y2_2014,plot / 1,3,2,,a / 0,4,,5,b", {}),
        (
            "site,owl2013.1,owl2013.2,owl2014.1,owl2014.2,tit2013.1,tit2014.1 / a,1,2,3,,9,9 / b,0,,4,5,9,9",
            {"count": "owl"},
        ),
        (
            "site,date,count / a,2013-12-20,1 / a,2014-01-05,2 / a,2014-12-28,3 / "
            "b,2014-01-02,0 / b,2014-12-01,4 / b,2015-01-09,5",
            {"year_from": "date"},
        ),
    ],
)
def test_layouts_of_the_same_years(read, text, options):
    survey = read(text, read_survey, **options)
    assert_array_equal(survey.counts, [[1, 2], [3, nan], [0, nan], [4, 5]])
    assert (survey.years.tolist(), survey.places.tolist()) == ([2013, 2014] * 2, [0, 0, 1, 1])
    assert survey.place_ids == ("a", "b")
    assert len(set(survey.covariate("year"))) == 2


def test_one_column_a_year_with_yearly_covariates(read):
    survey = read("y1999,y2000,cover1999,cover2000,elev / 1,2,30,40,500 / 0,x,50,60,900", read_survey, missing="x")
    assert_array_equal(survey.counts, [[1], [2], [0], [nan]])
    assert survey.covariate("cover").tolist() == [30, 40, 50, 60]
    assert survey.covariate("elev").tolist() == [500, 500, 900, 900]
    assert survey.place(3, 0) == "data.csv, row 3, column 'y2000'"


@pytest.mark.parametrize(
    ("text", "options", "shape"),
    [
        ("site,year,y1,y2 / a,2013,1,2 / a,2014,3,0", {"site": "site,year"}, (2, 2)),
        ("site,year,y1,y2 / a,2013,1,2 / b,2014,3,0", {}, (2, 2)),
        ("site,y1999,y2000 / a,1,2", {"columns": {"year": ""}}, (1, 2)),
        ("site,y1,y2,cover1999,cover2000 / a,1,2,30,40", {}, (1, 2)),
    ],
)
def test_no_years_unless_sites_come_back(read, text, options, shape):
    survey = read(text, read_survey, **options)
    assert (survey.years, survey.counts.shape, survey.place_ids) == (None, shape, survey.ids)


def test_which_rows_are_one_site_does_not_depend_on_the_groups_asked_for(read):
    text = "reach,zone,area,y1,y2 / a,n,120,3,2 / a,s,95,1,2"
    for keys in ([], ["zone"]):
        with pytest.raises(InputError, match="--site=reach,zone"):
            read(text, read_survey, keys=keys)


@pytest.mark.parametrize(
    ("text", "occasions", "ordered", "times"),
    [
        ("t2,t1 / 1,0 / 1,1", ("t1", "t2"), True, None),
        ("week1,week4 / 1,0 / 1,1", ("week1", "week4"), True, (1, 4)),
        ("may,june / 1,0 / 1,1", ("may", "june"), True, None),
        ("id,1970-01-09,1970-01-02 / a,1,0 / b,1,1", ("1970-01-02", "1970-01-09"), True, (1, 8)),
        ("lab,clinic / 1,0 / 1,1", ("lab", "clinic"), False, None),
        ("observer1,observer2 / 1,0 / 1,1", ("observer1", "observer2"), False, None),
        ("id,source / a,lab / a,clinic", ("lab", "clinic"), False, None),
        ("date,tag / 1970-01-09,a / 1970-01-02,a", ("1970-01-02", "1970-01-09"), True, (1, 8)),
        ("history / 01 / 11", ("1", "2"), True, None),
    ],
)
def test_what_the_occasions_are(read, text, occasions, ordered, times):
    sheet = read(text, read_histories)
    assert (sheet.occasions, sheet.ordered, sheet.times) == (occasions, ordered, times)
    assert "2 lists" in read(text, read_lists).description


@pytest.mark.parametrize(
    "text",
    [
        "id,sex,y1998,y1999,y2001 / a,f,1,0,1 / b,m,0,1,0",
        "year,tag,sex / 2001,a,f / 1998,a,f / 1999,b,m",
        "year,night,tag,sex / 1998,1,a,f / 1998,2,a,f / 1999,1,b,m / 2001,2,a,f",
    ],
)
def test_years_are_for_an_open_population(read, text):
    sheet = read(text, read_open_histories)
    assert (sheet.records, sheet.times, sheet.yearly) == ((("101", 1), ("010", 1)), (1998, 1999, 2001), True)
    assert sheet.individuals.column("sex").cells.tolist() == ["f", "m"]
    with pytest.raises(InputError, match=r"(unseen open|--by year).*--columns.year"):
        read(text, read_histories)
    assert read(text, read_histories, columns={"year": ""}).arguments


def test_a_second_table_lists_the_visits_that_found_nothing(read, tmp_path):
    (tmp_path / "visits.csv").write_text("site,visit,wind\na,1,3\na,2,4\nb,1,5\nb,3,6\nc,1,2\n")
    frogs = "site,visit,length,forest / a,1,21,30 / a,1,30,30 / b,3,25,80"
    survey = read(frogs, read_survey, rows="count", visit_table="visits.csv")
    assert_array_equal(survey.counts, [[2, 0, nan], [0, nan, 1], [0, nan, nan]])
    assert_array_equal(survey.covariate("wind"), [[3, 4, nan], [5, nan, 6], [2, nan, nan]])
    assert_array_equal(survey.covariate("forest"), [30, 80, nan])
    with pytest.raises(InputError, match=r"row 5.*does not have"):
        read(frogs + " / b,2,20,80", read_survey, rows="count", visit_table="visits.csv")


def test_a_second_table_gives_the_last_pass_and_the_efforts(read, tmp_path):
    (tmp_path / "passes.csv").write_text("reach,pass,effort\nA,1,600\nA,2,500\nA,3,400\nB,1,9\n")
    fish = read("reach,pass,length / A,1,40 / A,1,44 / A,2,39 / B,1,50").split("reach")["A"]
    sheet = read_removals(fish, ReadOptions(rows="count", visit_table="passes.csv"))
    assert sheet.arguments == {"catches": [2, 1, 0], "effort": [600, 500, 400]}


def test_raw_records_give_the_counts_that_they_were_made_from(read):
    random = np.random.default_rng(0)
    for _ in range(10):
        counts = random.poisson(1.5, (2, 4, 3)) + np.eye(4, 3, dtype=int) + (np.arange(4) == 3)[:, None]
        rows = [
            f"{'ab'[kind]},s{site},{visit + 1}" for (kind, site, visit), n in np.ndenumerate(counts) for _ in range(n)
        ]
        text = " / ".join(["species,site,visit", *random.permutation(rows)])
        survey = read(text, read_survey, rows="count", absent="zero", species="b")
        assert_array_equal(survey.counts, counts[1][[int(name[1]) for name in survey.ids]])
        assert len(survey.ids) == 4


@pytest.mark.parametrize(
    ("reader", "text", "words"),
    [
        (read_counts, "count,frequency / 1,142 / 2,81 / 3,49", "unseen kinds.*--columns.frequency=frequency"),
        (read_removals, "day,catch / 1,0.412 / 2,0.301", "^(?!.*--missing).*whole animals"),
        (read_counts, "count,effort / 2,0 / 3,1", "row 2.*effort is 0"),
        (read_survey, "site,y1,y2 / #REF!,1,2", "'#REF!' does not say which site"),
        (
            lambda *given: read_survey(*given).covariate("region"),
            "site,region,y1 / a,north,2 / b,#REF!,0",
            "row 3.*#REF!",
        ),
    ],
)
def test_refusals(read, reader, text, words):
    with pytest.raises(InputError, match=words):
        read(text, reader)
