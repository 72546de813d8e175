import datetime

import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from unseen.errors import InputError
from unseen.tables import read_survey

DAY = (datetime.date(2024, 5, 13) - datetime.date(1970, 1, 1)).days


@pytest.fixture
def covariate(read):
    def covariate(cells, name="v", **options):
        rows = "".join(f'\ns{site},0,"{cell}"' for site, cell in enumerate(cells))
        return read(f"site,y1,{name}{rows}".encode("utf-8-sig"), read_survey, **options).covariate(name).tolist()

    return covariate


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.5", "10", "−2", "1e3", "NA"], {}, [1.5, 10, -2, 1000, nan]),
        (["1,5", "1,234"], {}, [1.5, 1.234]),
        (["1,234.5", "1,234"], {}, [1234.5, 1234]),
        (["1.173", "-1.127"], {}, [1.173, -1.127]),
        (["1 234", "1'234"], {}, [1234, 1234]),
        (["45%", "0"], {}, [0.45, 0]),
        (["06:30", "1:15 PM"], {}, [6.5, 13.25]),
        (["1", "-999"], {"missing": -999}, [1, nan]),
        (["oak", "Oak ", "", "None"], {}, ["oak", "oak", None, "None"]),
        (["1", "2", "3a"], {"text": "v"}, ["1", "2", "3a"]),
        (["05/06/2024"], {"dates": "month-first"}, [DAY - 7]),
        (["05/06/2024", "13/05/2024"], {}, [DAY + 23, DAY]),
        (["2024-05-13T12:00:00"], {}, [DAY + 0.5]),
    ],
)
def test_values(covariate, cells, options, values):
    assert covariate(cells, **options) == pytest.approx(values, nan_ok=True)


def test_every_spelling_of_a_date_is_the_same_day(covariate):
    spellings = ["2024-05-13", "2024/5/13", "13.05.2024", "5/13/24", "13-May-24", "May 13th, 2024", "20240513", "45425"]
    assert covariate(spellings, name="date") == [DAY] * len(spellings)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1", "2", "3o"], {}, "row 4, column 'v': '3o' is not a number.*--text=v"),
        (["1", "-999"], {}, "row 3, column 'v'.*--missing=-999"),
        (["oak", "ash", "-999"], {}, "--missing=-999"),
        (["1,234", "950"], {}, "--decimal"),
        (["1.234", "950"], {}, "--decimal"),
        (["1.5"], {"decimal": ","}, "does not agree"),
        (["01/02/2024"], {}, "--dates=day-first"),
        (["2024-02-01", "2024-02-31"], {}, "row 3.*not a date"),
        (["45%", "45"], {}, "row 3.*%"),
    ],
)
def test_refusals(covariate, cells, options, message):
    with pytest.raises(InputError, match=message):
        covariate(cells, **options)


def test_text_beside_numbers(read):
    survey = read("site,visit,count,observer,wind,elev / a,1,0,Ann,1.5,300 / a,2,1,Bo,10,300", read_survey)
    assert survey.covariate("observer").tolist() == [["Ann", "Bo"]]
    assert survey.covariate(" WIND").tolist() == [[1.5, 10.0]]
    assert survey.covariate("elev").tolist() == [300]
    assert survey.covariate("visit").tolist() == [["1", "2"]]
    with pytest.raises(InputError, match=r"no covariate 'rain'.*'wind'"):
        survey.covariate("rain")


def test_a_series_of_columns_is_read_as_one(read):
    survey = read("site,y1,y2,date1,date2,wind1,wind2 / a,0,1,01/02/1970,13/02/1970,3,calm", read_survey)
    assert survey.covariate("date").tolist() == [[31, 43]]
    assert survey.covariate("visit").tolist() == [["1", "2"]]
    with pytest.raises(InputError, match="column 'wind2': 'calm'"):
        survey.covariate("wind")


def test_a_gap_at_a_visit_that_was_made_is_not_filled(read):
    survey = read("site,y1,y2,wind1,rain1,rain2 / a,0,1,3,1,1 / b,0,,4,2,", read_survey)
    assert_array_equal(survey.covariate("wind"), [[3, nan], [4, nan]])
    assert_array_equal(survey.covariate("rain"), [1, 2])


def test_a_second_file_is_joined_by_id(read):
    read("Plot;elev / c;3 / B;2,5 / a;1", name="sites.csv")
    survey = read("site,y1,y2 / a,0,1 / b,1,1 / d,0,0", read_survey, covariates="sites.csv")
    assert_array_equal(survey.covariate("elev"), [1, 2.5, nan])
    assert survey.place(1, name="elev") == "sites.csv, row 3, column 'elev'"
    assert survey.place(2, name="elev") == "sites.csv, which has no row for site 'd'"
    assert "1 site of sites.csv" in survey.notes[0]


@pytest.mark.parametrize(
    ("frame", "values"),
    [({"site": ["a"], "elev": [5]}, [5, 5]), ({"year": [2024, 2023], "site": ["a", "a"], "elev": [5, 6]}, [6, 5])],
)
def test_a_join_uses_the_year_if_it_has_one(read, frame, values):
    survey = read("site,year,y1 / a,2023,0 / a,2024,1", read_survey, covariates=pd.DataFrame(frame))
    assert_array_equal(survey.covariate("elev"), values)


def test_a_join_cannot_be_ambiguous(read):
    with pytest.raises(InputError, match="rows 1 and 2 both give site 'a'"):
        read("site,y1 / a,0", read_survey, covariates=pd.DataFrame({"site": ["a", "a"], "elev": [1, 2]}))
    survey = read("site,y1,elev / a,0,2", read_survey, covariates=pd.DataFrame({"site": ["a"], "elev": [1]}))
    with pytest.raises(InputError, match="either of two columns"):
        survey.covariate("elev")
