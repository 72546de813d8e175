"""Rows and columns that would bias the answer if they were passed over, or taken at their word."""

import numpy as np
import pandas as pd
import pytest
from pasted_advice import ADVICE, advised, pasted

from unseen import InputError, Removals, estimate_groups, fit_groups, fit_sites, tables
from unseen.tables import ReadOptions, read_histories, read_recaptures, read_removals, read_survey

SUBTOTALS = "site,y1,y2 / N1,3,2 / N2,1,2 / North total,4,4 / S1,5,3 / Total south,5,3 / S2,0,1"
CASES = "id,source,date / A,lab,2024-03-01 / A,clinic,2024-03-05 / B,lab,2024-03-02"
NUMBERED = "Number,lab,clinic / 1,1,0 / 2,1,1 / 3,0,1 / 4,1,1"
DEATHS = "Day,Caught,Recaptured,Trap deaths / 1,20,0,5 / 2,25,4,6 / 3,18,6,0"
DAYS = "site,12 May,26 May,9 June / A,3,2,4 / B,1,2,2"


@pytest.mark.parametrize(
    ("reader", "text", "words"),
    [
        (read_survey, SUBTOTALS, "row 4.*'North total'.*--totals"),
        (read_survey, DAYS, '--count="12 May,26 May,9 June"'),
        (read_survey, "site,2024-05-26,2024-06-09 / A,3,2", "--count=2024-05-26,2024-06-09"),
        (read_removals, "Reach,Catch 1,Catch 2,Pass 3 / A,38,26,12", '--count="Catch 1,Catch 2,Pass 3"'),
        (read_removals, "Reach,Pass 1,Pass 2,Final pass / A,38,26,12", '--count="Pass 1,Pass 2,Final pass"'),
        (read_removals, "Reach,Pass,Length / A,1,120 / A,1,131", "each row is one animal"),
        (read_histories, CASES, "--visit=source"),
        (read_histories, NUMBERED, "seems to number the rows"),
        (read_histories, "lab,clinic,male,female / 1,0,30,32 / 0,1,25,27 / 1,1,10,12", "'male', 'female'.*add them up"),
        (read_histories, "lab,clinic,ill / 1,0,30 / 0,1,25 / 1,0,10", "--count=lab,clinic.*--columns.frequency=ill"),
        (read_recaptures, DEATHS, '--columns.deaths="Trap deaths"'),
        (read_recaptures, "Caught,Recaptured,Tagged / 20,0,15 / 25,4,15 / 18,6,0", "'Tagged' suggests"),
    ],
)
def test_the_doubt_is_named(read, reader, text, words):
    with pytest.raises(InputError, match=words):
        read(text, reader)


def test_the_options_settle_it(read):
    assert read(SUBTOTALS, read_survey, totals="drop").ids == ("N1", "N2", "S1", "S2")
    assert read(DAYS, read_survey, count="12 May,26 May,9 June").counts.tolist() == [[3, 2, 4], [1, 2, 2]]
    assert read(CASES, read_histories, visit="source").arguments["histories"] == {"10": 1, "11": 1}
    assert read(NUMBERED, read_histories, columns={"frequency": ""}).arguments["histories"]["11"] == 2
    assert read(DEATHS, read_recaptures, columns={"deaths": "Trap deaths"}).arguments["released"] == [15, 19, 18]
    assert "released" not in read(DEATHS, read_recaptures, columns={"deaths": ""}).arguments


@pytest.mark.parametrize(
    "text",
    [
        "Caught (unmarked),Recaptures / 20,0 / 21,4 / 12,6",
        "Unmarked,Recaptures / 20, / 21,4 / 12,6",
        "Caught,Recaptured,Unmarked,Marked fish at large,Trap deaths / 20,0,20,0,0 / 25,4,21,20,0 / 18,6,12,41,",
    ],
)
def test_columns_that_agree_need_no_option(read, text):
    assert read(text, read_recaptures).arguments == {"caught": [20, 25, 18], "recaptured": [0, 4, 6]}


def test_a_pass_that_caught_none_of_one_species(read):
    groups = read("species,pass,catch / trout,1,38 / trout,2,26 / trout,3,12 / eel,1,5 / eel,2,2 / dace,2,1")
    groups = groups.split("species")
    with pytest.raises(InputError, match=r"no row for pass 3.*--absent=zero"):
        read_removals(groups["eel"])
    catches = [read_removals(group, ReadOptions(absent="zero")).arguments["catches"] for group in groups.values()]
    assert catches == [[38, 26, 12], [5, 2, 0], [0, 1, 0]]
    assert read_removals(groups["eel"], ReadOptions(absent="missing")).arguments["catches"] == [5, 2]


def test_the_column_that_splits_is_not_a_list(read):
    north = read("region,lab,clinic,patients / N,1,0,30 / N,0,1,25 / S,1,1,10").split("region")["N"]
    assert read_histories(north).arguments["histories"] == {"10": 30, "01": 25}


def test_minus_99_is_a_code_unless_other_values_come_near(read):
    survey = read("site,y1,y2,wind,longitude / a,1,2,3,-98.2 / b,0,1,-99,-99", read_survey)
    assert survey.covariate("longitude").tolist() == [-98.2, -99]
    with pytest.raises(InputError, match="--missing=-99"):
        survey.covariate("wind")


def test_a_remark_may_run_over_lines_and_hold_commas(read):
    sheet = read('pass,catch,notes / 1,38,"cloudy\nsaw otter, heron, mink" / 2,26,', read_removals)
    assert sheet.arguments == {"catches": [38, 26]}


def test_unequal_passes_at_many_sites_need_their_effort():
    table = pd.DataFrame({"pass1": [38, 20], "pass2": [6, 2], "effort1": 1, "effort2": [0.5, 0.2]})
    with pytest.raises(InputError, match=r"offset\(log\(effort\)\)"):
        fit_sites(table, design="removal")
    allowed = fit_sites(table, detection="offset(log(effort))", design="removal")
    assert allowed.total.median() > fit_sites(table, design="removal", columns={"effort": ""}).total.median()


def test_groups_by_a_list_of_columns():
    table = pd.DataFrame({"reach": ["a", "b"], "year": 2024, "pass1": [38, -1], "pass2": [26, 2], "pass3": [12, 0]})
    medians = estimate_groups(Removals, table, by=["reach", "year"]).to_frame()["median"]
    assert medians.to_csv(index=False).split() == ["median", "96", '""']
    fits = fit_groups(table, ["reach"], design="removal")
    assert fits["median"].isna().tolist() == [False, True]


def test_effort_by_any_name_must_enter_a_fit_to_many_reaches():
    table = pd.DataFrame({"reach": list("AABB"), "pass": [1, 2] * 2, "catch": [40, 15, 30, 12], "seconds": [9, 7] * 2})
    with pytest.raises(InputError, match=r"--detection=.offset\(log\(seconds\)\)"):
        fit_sites(table, design="removal")
    with pytest.raises(InputError, match="'soakage' is the effort, but is not used"):
        fit_sites(table.rename(columns={"seconds": "soakage"}), design="removal", columns={"effort": "soakage"})
    assert fit_sites(table.assign(minutes=[3, 2] * 2), detection="offset(log(seconds))", design="removal").known == 97


@pytest.mark.parametrize(("surveyed", "new"), [("{}", "80%"), ("{}%", "80")])
def test_new_sites_write_percentages_as_the_survey_does(surveyed, new):
    table = pd.DataFrame({"y1": [1, 4, 2], "y2": [2, 3, 2], "forest": map(surveyed.format, [10, 90, 50])})
    with pytest.raises(InputError, match="% sign, unlike the survey"):
        fit_sites(table, "forest", family="poisson").predict(pd.DataFrame({"forest": [new]}))


@pytest.mark.parametrize("effort", ["effort", "seconds"])
def test_the_time_of_day_in_a_formula_does_not_stand_in_for_effort(effort):
    table = pd.DataFrame({"reach": list("AABB"), "pass": [1, 2] * 2, "catch": [40, 15, 30, 12], effort: [9, 7] * 2})
    with pytest.raises(InputError, match=f"'{effort}' differs between passes"):
        fit_sites(table.assign(time=[9, 10, 14, 16]), detection="time", design="removal")


@pytest.mark.parametrize("trait", ["diabetic", "is_male", "died_in_hospital", "HIV"])
def test_a_trait_beside_the_lists_of_a_very_small_study(read, trait):
    text = f"id,lab,clinic,ward,{trait} / a,1,0,0,0 / b,0,1,0,0 / c,0,0,1,0 / d,1,1,0,1 / e,1,0,1,1 / f,1,1,1,0"
    with pytest.raises(InputError, match=f"nobody is in '{trait}' alone.*?`--count=lab,clinic,ward`"):
        read(text, tables.read_lists)
    assert read(text, tables.read_lists, count="lab,clinic,ward").occasions == ("lab", "clinic", "ward")


@pytest.mark.parametrize("names", ["lab,clinic,gp", "A,B,C", "May,June,July", "ward,school,cancer registry"])
def test_a_small_list_may_have_nobody_to_itself(read, names):
    assert len(read(f"{names} / 1,0,0 / 0,1,0 / 1,1,1 / 1,1,0 / 0,1,1", tables.read_lists).occasions) == 3


def wide(names, counts):
    return " / ".join([f"site,{names}", *(f"s{at}," + ",".join(map(str, row)) for at, row in enumerate(counts))])


@pytest.mark.parametrize(
    ("names", "means"),
    [
        ("sp1,sp2,sp3", [2, 2, 2]),
        ("OTU 1,OTU 2,OTU 3", [2, 2, 2]),
        ("bird1,bird2,bird3", [0.4, 6, 2]),
        ("bird1,bird2,bird3", np.tile([[6, 1, 3], [1, 6, 3]], (30, 1))),
        ("wren,robin,tit", [2, 3, 2]),
    ],
)
def test_a_column_for_each_species_is_not_read_as_visits(read, names, means):
    text = wide(names, np.random.default_rng(0).poisson(means, (60, 3)))
    with pytest.raises(InputError, match="species") as refusal:
        read(text, tables.read_survey)
    chosen = pasted({}, ADVICE.search(str(refusal.value))[1])
    assert read(text, tables.read_survey, **chosen).counts.shape == (60, 1)
    assert read(text, tables.read_survey, count=names).counts.shape == (60, 3)


@pytest.mark.parametrize("detection", [[0.5, 0.5, 0.5], [0.05, 0.1, 0.15], [0.1, 0.7, 0.4]])
def test_visits_under_the_name_of_a_species_are_not_questioned(read, detection):
    random = np.random.default_rng(0)
    for sites in (5, 20, 50, 300):
        counts = random.binomial(random.poisson(8, (sites, 1)), detection)
        assert read(wide("frog1,frog2,frog3", counts), tables.read_survey, design="counts").counts.shape == (sites, 3)


@pytest.mark.parametrize(
    ("period", "text"),
    [
        ("Primary", "Primary,Secondary,Occasion,Tag / 1,1,1,a / 1,2,2,a / 1,2,2,c / 2,1,1,b / 2,2,2,a"),
        ("Primary", "Primary,Secondary,Occasion,Tag / 1,1,1,a / 1,2,2,a / 1,2,2,c / 2,1,3,b / 2,2,4,a"),
        ("PrimaryPeriod", "PrimaryPeriod,Secondary,Tag / 1,1,a / 1,2,a / 1,2,c / 2,1,b / 2,2,a"),
        ("Trip", "Trip,Occasion,Tag / 1,1,a / 1,2,a / 2,2,a / 2,1,b / 1,2,c"),
        ("Fangperiode", "Fangperiode,Occasion,Tag / I,1,a / I,2,a / I,2,c / II,1,b / II,2,a"),
    ],
)
def test_the_log_of_a_robust_design(tmp_path, monkeypatch, period, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(text.replace(" / ", "\n"))
    groups, advice = advised("histories", {})
    assert (advice, list(groups.values())) == (f"--by {period}", [{"01": 1, "11": 1}, {"01": 1, "10": 1}])
    assert advised("open_histories", {})[0] == {"01": 1, "10": 1, "11": 1}


@pytest.mark.parametrize("name", ["trap", "sex", "grid"])
def test_a_log_that_is_sorted_by_something_else_is_one_survey(read, name):
    text = f"{name},occasion,tag / p,1,a / p,2,a / p,3,c / q,1,b / q,3,a"
    assert read(text, tables.read_histories).arguments == {"histories": {"001": 1, "100": 1, "111": 1}}


@pytest.mark.parametrize("label", ["sea trout?", "sea trout (dead)", "sea-trout", "**sea trout**", "sea trout\tsmall"])
def test_a_species_with_a_remark_is_not_left_out_unasked(read, label):
    text = f'pass,species / 1,sea trout / 1,sea trout / 1,"{label}" / 1,trout / 2,sea trout / 2,sea trout hybrid'
    chosen = {"species": "sea trout", "rows": "count"}
    with pytest.raises(InputError, match=r"row 4.*may be 'sea trout' too") as refusal:
        read(text, read_removals, **chosen)
    advice = ADVICE.search(str(refusal.value))[1]
    assert read(text, read_removals, **pasted(chosen, advice)).arguments == {"catches": [2, 1]}


@pytest.mark.parametrize(("names", "advice"), [("wren,robin", "wren"), ("May,June", "May,June"), ("A,B", "A,B")])
def test_the_names_of_a_few_sites_columns_say_whether_they_are_likelier_species_or_visits(read, names, advice):
    with pytest.raises(InputError) as refusal:
        read(wide(names, [[2, 3], [0, 1], [4, 0]]), tables.read_survey)
    assert ADVICE.search(str(refusal.value))[1] == f"--count={advice}"
