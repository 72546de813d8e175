import pickle

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from unseen.errors import InputError
from unseen.tables import read_survey


@pytest.mark.parametrize(
    ("text", "options", "counts"),
    [
        ("site,y.1,y.2 / a,1,2 / b,0,3", {}, [[1, 2], [0, 3]]),
        ("site,visit,temp,count / a,1,15,2 / a,2,17,3", {}, [[2, 3]]),
        (
            "site,visit,count / a,1,4 / a,3,1 / b,3,0 / b,2,2 / b,1,3 / c,2,7",
            {},
            [[4, nan, 1], [3, 2, 0], [nan, 7, nan]],
        ),
        ("site,visit,count / a,visit 10,1 / a,visit 2,5", {}, [[5, 1]]),
        ("site,date,count / a,2024-06-01,1 / b,2024-05-07,4 / a,2024-05-02,2", {}, [[2, 1], [4, nan]]),
        ("site,day,count / a,150,1 / b,127,4 / a,122,2", {}, [[2, 1], [4, nan]]),
        ("site,y1,y2,y3,y4 / a,NA,.,,1", {}, [[nan, nan, nan, 1]]),
        ("site,y1,y2 / a,-999,1 / b,-999.0,x", {"missing": [-999, "X"]}, [[nan, 1], [nan, nan]]),
        ("site,y1,y2 / a,-1,1", {"missing": -1}, [[nan, 1]]),
        ("site,y1,y2,notes / a,1,2,-999 / b,0,3, / c,1,1,wet; cold", {}, [[1, 2], [0, 3], [1, 1]]),
        ("site,coho1,coho2,trout1,trout2 / a,1,2,3,4", {"count": "trout"}, [[3, 4]]),
        ("site,2023,2024 / a,1,2", {"count": "2023,2024"}, [[1, 2]]),
        ("site,coho1,coho2 / a,1,2", {}, [[1, 2]]),
        ("site,may,june,elev / a,1,2,300", {"count": ["may", "june"]}, [[1, 2]]),
        ("site,1,2,3 / a,4,0,2 / b,1,1,1", {}, [[4, 0, 2], [1, 1, 1]]),
        ("Site ID,Visit 1 count,Visit 2 count / a,4,0", {}, [[4, 0]]),
        ("site,visit1,visit2,count1,count2 / a,2024-05-01,2024-06-01,4,0", {}, [[4, 0]]),
        ("site,y1,y2,total / a,4,5,9 / b,1,1,2", {}, [[4, 5], [1, 1]]),
        ("site,visit,x,y,n / a,1,600,200,3", {}, [[3]]),
        ("site,y1,y2 / a,yes,no / b,TRUE,3", {"design": "presence"}, [[1, 0], [1, 3]]),
        ("site,y1,y2 / a,1,2 / b,, / Source: notebook 4,,", {}, [[1, 2], [nan, nan]]),
        ("Survey,spring / site,y1 / a,1 / b,2", {}, [[1], [2]]),
        ("Observer:,Ann / Site:,North wood /  / site,y1,y2 / a,1,2", {}, [[1, 2]]),
        ("site y1 y2 / a  1 2 / b 0  3", {}, [[1, 2], [0, 3]]),
        ("3,0,2 / 1,4,2", {"header": 0}, [[3, 0, 2], [1, 4, 2]]),
        ('site,y1,y2 / a,"1,234",950', {"decimal": "."}, [[1234, 950]]),
        ("site;y1;y2 / a;1.234;1 950", {"decimal": ","}, [[1234, 1950]]),
        ("site,y1,y2 / a,1,2 / b,3,1 / Total,4,3", {"totals": "drop"}, [[1, 2], [3, 1]]),
        ("site,y1,y2 / a,5,2 / b,3,1 / ,8,3", {"totals": "drop"}, [[5, 2], [3, 1]]),
        ("site,y1,y2 / a,5,2 / b,3,1 / c,8,3", {"totals": "keep"}, [[5, 2], [3, 1], [8, 3]]),
        ("site,y1,y2,y3 / a,5,2,7 / b,3,1,4 / c,1,1,2", {"totals": "drop"}, [[5, 2], [3, 1], [1, 1]]),
        ("site,y1,y2,y3 / a,5,2,7 / b,3,1,4 / c,0,0,0", {}, [[5, 2, 7], [3, 1, 4], [0, 0, 0]]),
        ("site,y1,y2 / S,1,2 / SE,3,1 / N,0,2", {}, [[1, 2], [3, 1], [0, 2]]),
        ("site,y1,y2 / S,1,2 / SE,3,1 / Total,4,3 / SD,1,1", {"totals": "drop"}, [[1, 2], [3, 1]]),
        ("site,visit,count / a,1,4 / b,2,1", {"absent": "zero"}, [[4, 0], [0, 1]]),
    ],
)
def test_counts(read, text, options, counts):
    assert_array_equal(read(text, read_survey, **options).counts, counts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("site,visit,count / a,1,4 / b,1,2 / a,1,3", "rows 2 and 4 both give site 'a', visit '1'"),
        ("site,y1,y2 / a,1,4 / A ,1,2", "rows 2 and 3"),
        ("site,sp,y1,y2 / a,wren,1,4 / a,tit,1,2 / b,wren,0,0 / b,tit,0,1", "--by sp"),
        ("site,y.1,y.2 / a,1,2 / b,-1,3", r"data.csv, row 3, column 'y.1': '-1' is negative.*--missing=-1"),
        ("site,y.1,y.2 / a,1,-999", r"row 2, column 'y.2'.*--missing=-999"),
        ("site,y.1,y.2 / a,1,-", "--missing=-`"),
        ("site,y.1,y.2 / a,1,1e30", "too large"),
        ("site,coho1,coho2,trout1,trout2 / a,1,2,3,4", "'coho', 'trout'.*--count=coho"),
        ("site,may,june,wind1,wind2 / a,1,2,3,4", "--count"),
        ("site,visit,count,n / a,1,2,3", "'count', 'n'.*--count"),
        ("site,count,n1,n2 / a,1,2,3", "'n', 'count'.*--count"),
        ("site,visit,count / a,1,2 / a,total,2 / b,1,1", "row 3.*--totals"),
        ("site,visit,temp / a,1,2", "no count column"),
        ("site,visit,x,y,birds / a,1,600,200,3", "no count column"),
        ("where,visit,count / a,1,2", "no site column"),
        ("site,y1,y1 / a,1,2", "repeat a number"),
        ('site,y1,y2 / a,"1,234",950', "row 2, column 'y1'.*--decimal"),
        ("site;y1;y2 / a;1.000;3", "--decimal"),
        ("site,y1,y2 / a,1,2 / b,3,1 / Total,4,3", "row 4.*--totals"),
        ("site,y1,y2 / a,5,2 / b,3,1 / Alle,8,3", "row 4 is the sum.*--totals"),
        ("site,y1,y2 / a,5,2 / Subtotal,5,2 / b,3,1", "row 3.*--totals"),
        ("site,y1,y2,y3 / a,5,2,7 / b,3,1,4 / c,1,1,2", "'y3' is the sum.*--totals"),
        ("site,y1,y2 / a,5,2 / b,3,4 / Mean,4,3 / SD,1,1", "row 4.*--totals"),
        ("site,y1,y2 / a,5,2 / b,3,4 / S.D.,1,1", "row 4.*--totals"),
        ("site,y1,y2 / a,5,2 / b,3,4 / Max,5,4 / Min,3,2", "row 4.*--totals"),
        ("site,y1,y2 / a,5,2 / b,3,4 / n,2,2", "row 4.*--totals"),
        ("site,y1,y2 / A1,1,2 / South / B1,0,1", "row 3.*alone"),
        ("site,visit,count / a,1,4 / ,2,1", "row 3, column 'site'"),
        ("site,y1,y2 / a,1,2 / Southern sites / b,0,1", "row 3.*alone"),
        ("site,w,y1,y2 / a,1,5,2,3 / b,2,0,1", "row 2.*beyond the last named column"),
        ('site,y1,y2,note / a,1,2," / b,0,1," / c,1,1,', "row 2 opens a quote"),
        ('site,y1,y2,note / a,1,2,ok / b,0,1,"wet / c,1,1,', "row 3 opens a quote"),
        ("site,y1 / " + "".join(f"s{n},1 / " for n in range(200)) + "t,1,5", "row 202 has more cells"),
        ("3,0,2 / 1,4,2", "no header.*--header=0"),
        ("site,date,count / a,2023-05-01,1 / a,2024-05-01,2", "row 3.*year"),
        ("site,visit,count / " + "".join(f"s{n},{n % 2},1 / " for n in range(30)), "no count of 0.*--absent"),
        ("site,visit,count / " + "".join(f"{n},{n},0 / " for n in range(5000)), "limit is 20,000,000 sites"),
    ],
    ids=lambda value: value[:50],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, read_survey)


@pytest.mark.parametrize("names", ["pass1,pass2,pass3,pass4", "set1,set2,set3,set4", "first,second,third,fourth"])
def test_three_and_four_removal_passes_mixed(read, names):
    survey = read(f"reach,{names} / a,30,12,5 / b,20,11,6,2", read_survey, design="removal")
    assert_array_equal(survey.counts, [[30, 12, 5, nan], [20, 11, 6, 2]])


def test_passes_are_not_taken_for_repeated_counts_unasked(read):
    with pytest.raises(InputError, match=r"--design=removal.*--design=counts"):
        read("site,pass1,pass2 / a,30,12", read_survey)
    assert read("site,pass1,pass2 / a,30,12", read_survey, design="counts").counts.tolist() == [[30, 12]]
    assert read("site,pass1,pass2 / a,30,28", read_survey, count="pass").counts.tolist() == [[30, 28]]


def test_a_removal_pass_cannot_be_skipped(read):
    with pytest.raises(InputError, match="no pass 2"):
        read("site,pass,catch / a,1,30 / a,3,5", read_survey, design="removal")


def test_ids_stay_text(read):
    survey = read("site,y1 / 211202.01,1 / 211202.10,1 / 211202.1,2 / 007,0 / 7,1", read_survey)
    assert survey.ids == ("211202.01", "211202.10", "211202.1", "007", "7")


def test_wide_columns_pair_by_number(read):
    survey = read("site,y.2,y.1,wind.1,wind.2 / a,20,10,1.5,2.5", read_survey)
    assert_array_equal(survey.counts, [[10, 20]])
    assert_array_equal(survey.covariate("wind"), [[1.5, 2.5]])
    assert survey.place(0, 1) == "data.csv, row 2, column 'y.2'"
    assert survey.place(0, 0, "wind") == "data.csv, row 2, column 'wind.1'"


def test_description_and_places_of_a_long_table(read):
    survey = read("Title /  / site,visit,count,wind / a,1,4,1 /  / b,2,0,2 / b,1,1,3", read_survey)
    assert (
        survey.description
        == "data.csv: long, 2 sites, 2 visits, 1 missing; counts in count; visits in visit; sites in site"
    )
    assert survey.place(1, 0, "wind") == "data.csv, row 7, column 'wind'"
    assert "no row for site 'a', visit 2" in survey.place(0, 1)


def test_each_year_of_a_site_is_a_unit_even_if_visits_are_numbered_on(read):
    survey = read("site,year,visit,count / a,2023,1,4 / a,2024,2,1", read_survey)
    assert survey.ids == ("a / 2023", "a / 2024")
    assert "sites in site; years in year" in survey.description
    assert_array_equal(survey.covariate("year"), [2023, 2024])


@pytest.mark.parametrize(("name", "options"), [("region", {}), ("area", {}), ("zone", {"site": "site,zone"})])
def test_ids_that_come_round_again(read, name, options):
    assert read(f"site,{name},y1,y2 / 1,n,4,3 / 1,s,1,0", read_survey, **options).ids == ("1 / n", "1 / s")


def test_a_repeat_within_a_year_is_still_an_error(read):
    with pytest.raises(InputError, match="rows 3 and 4"):
        read("site,year,y1,y2 / a,2023,1,4 / a,2024,2,1 / a,2024,2,1", read_survey)


def test_groups_keep_their_order_rows_and_faults(read):
    groups = read("sp,site,y1,y2 / wren,a,1,2 / tit,a,0,two / Wren ,b,3,1").split("SP")
    assert list(groups) == ["wren", "tit"]
    assert_array_equal(read_survey(groups["wren"]).counts, [[1, 2], [3, 1]])
    with pytest.raises(InputError, match="row 3, column 'y2': 'two'"):
        read_survey(groups["tit"])


def test_groups_share_the_conventions_of_the_whole_column(read):
    groups = read("sp;site;y1;date;area / a;s;1;01/02/1970;1,234 / b;s;1;13/02/1970;0,5").split("sp")
    survey = read_survey(pickle.loads(pickle.dumps(groups["a"])))
    assert survey.covariate("date") == [31]
    assert survey.covariate("area") == [1.234]


def test_a_group_pickles_without_its_parent(read):
    table = read("sp,site,y1 / " + "".join(f"g{n // 5},site{n},1 / " for n in range(5000)))
    groups = table.split("sp")
    assert len(groups) == 1000
    assert len(pickle.dumps(groups["g7"])) < 2000


def test_wide_and_shuffled_long_tables_agree_with_the_counts_written(read):
    random = np.random.default_rng(0)
    for _ in range(20):
        counts = random.poisson(2, random.integers(2, 7, size=2)).astype(float)
        counts[1:, 1:][random.random(counts[1:, 1:].shape) < 0.3] = nan
        visits = random.permutation(counts.shape[1])
        wide = [["site", *(f"y{j + 1}" for j in visits)], *([i, *row[visits]] for i, row in enumerate(counts))]
        cells = random.permutation(np.argwhere(~np.isnan(counts)))
        long = [["count", "site", "visit"], *([counts[i, j], i, j + 1] for i, j in cells)]
        for rows in (wide, long):
            survey = read("\n".join(",".join(map(str, row)) for row in rows), read_survey, totals="keep")
            assert_array_equal(survey.counts, counts[list(map(int, survey.ids))])
