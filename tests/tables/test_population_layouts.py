import pytest

from unseen.errors import InputError
from unseen.tables import (
    ReadOptions,
    read_counts,
    read_histories,
    read_recaptures,
    read_removals,
    read_serials,
    read_socks,
)

SCHNABEL = {"caught": [20, 25, 18], "recaptured": [0, 4, 6]}
LOSSES = SCHNABEL | {"released": [19, 25, 18]}


@pytest.mark.parametrize(
    ("reader", "text", "arguments"),
    [
        (read_counts, "7", {"counts": [7]}),
        (read_counts, "7,,1", {"counts": [7, None, 1]}),
        (read_counts, "7 2 1", {"counts": [7, 2, 1]}),
        (read_counts, "7 / NA / 1", {"counts": [7, None, 1]}),
        (read_counts, "Lynx, spring 2024 / lynx / 7 / 2", {"counts": [7, 2]}),
        (read_counts, "site,y1,y2 / a,7,2", {"counts": [7, 2]}),
        (read_counts, "date,count / 01/02/2024,7 / 02/02/2024,2", {"counts": [7, 2]}),
        (read_counts, "count;detection / 7;0,3 / 2;25%", {"counts": [7, 2], "detection": [0.3, 0.25]}),
        (read_counts, "count,detection (%) / 7,30 / 2,0.5", {"counts": [7, 2], "detection": [0.3, 0.005]}),
        (read_counts, "count,detection (%) / 7,30%", {"counts": [7], "detection": [0.3]}),
        (read_counts, "count,frequency / 0,3 / 1,0 / 2,2", {"counts": [0, 0, 0, 2, 2]}),
        (read_counts, "count / 1.000 / 2.0", {"counts": [1, 2]}),
        (read_counts, "month,count / May,3 / June, / July,4", {"counts": [3, None, 4]}),
        (read_counts, "visit,count / 1,7 / 2,5 / 3,12", {"counts": [7, 5, 12]}),
        (read_counts, "2023 / count / 12 / 15", {"counts": [12, 15]}),
        (read_counts, "2023 / 1870 / 2140", {"counts": [2023, 1870, 2140]}),
        (read_removals, "pass1,pass2,pass3 / 20,10,30", {"catches": [20, 10, 30]}),
        (read_removals, "pass,catch,trap nights / 1,38,50 / 2,26,50", {"catches": [38, 26]}),
        (read_removals, "pass,catch,time / 1,38,09:00 / 2,26,10:00", {"catches": [38, 26]}),
        (read_removals, "38,26,12", {"catches": [38, 26, 12]}),
        (read_removals, "60 / 38 / 22", {"catches": [60, 38, 22]}),
        (read_removals, "reach,pass1,pass2,pass3,pass4 / a,38,26,12,", {"catches": [38, 26, 12]}),
        (read_removals, "second pass,first pass / 26,38", {"catches": [38, 26]}),
        (read_removals, "pass,catch,effort (s) / 2,26,500 / 1,38,600", {"catches": [38, 26], "effort": [600, 500]}),
        (read_removals, "pass1,pass2,effort2,effort1 / 38,26,1,2", {"catches": [38, 26], "effort": [2, 1]}),
        (read_recaptures, "caught,recaptured / 20, / 25,4 / 18,6", SCHNABEL),
        (read_recaptures, "Sample,No. caught,Recaps / 2,25,4 / 1,20,0 / 3,18,6", SCHNABEL),
        (read_recaptures, "Ct,Rt,Mt / 20,0,0 / 25,4,20 / 18,6,41", SCHNABEL),
        (read_recaptures, "C,R,nM / 20,0,20 / 25,4,21 / 18,6,0", SCHNABEL),
        (read_recaptures, "n,m,R / 20,0,19 / 25,4,25 / 18,6,", LOSSES),
        (read_recaptures, "catch,recaptures,deaths / 20,0,1 / 25,4, / 18,6,0", LOSSES),
        (read_recaptures, "M,C,R / 23,19,4", {"caught": [23, 19], "recaptured": [0, 4]}),
        (read_recaptures, "M,n,m / 23,19,4", {"caught": [23, 19], "recaptured": [0, 4]}),
        (read_serials, "2,6,7,15", {"serials": [2, 6, 7, 15]}),
        (read_serials, "tank / 2 / 006", {"serials": [2, 6]}),
        (read_serials, "found,Serial No. / May,2 / June,60", {"serials": [2, 60]}),
        (read_socks, "wash,odd,pairs / 1,7,2", {"odd": 7, "pairs": 2}),
        (read_socks, "odd / 11", {"odd": 11}),
    ],
)
def test_arguments(read, reader, text, arguments):
    assert read(text, reader).arguments == arguments


@pytest.mark.parametrize(
    "text",
    [
        "history,freq / 011,2 / 100,1",
        "ch,sex / 011,f / 100,m / 011,m",
        "011 2 / 100 1",
        "011 2; / 100 1;",
        "011 / 100 / 011",
        "0,1,1 / 1,0,0 / 0,1,1",
        "id,sex,t2,t1,t3 / a,0,1,0,1 / b,1,0,1,0 / c,1,1,0,1",
        "lab,clinic,registry,n / 0,1,1,2 / 1,0,0,1 / 1,1,1,0 / 0,0,0,?",
        "patient,lab,clinic,registry / a,no,yes,yes / b,yes,no,no / c,no,yes,yes",
        "tag,may,june,july / a,,x,x / b,x,, / c,,x,x",
        "occasion,animal / 3,a / 2,a / 1,b / 2,c / 3,c / 3,c",
        "date,tag / 13/05/2024,a / 02/06/2024,a / 01/05/2024,b / 13/05/2024,c / 02/06/2024,c",
        "date,tag / 2024-05-01 9:06,b / 2024-05-02 7:10,a / 2024-05-02 9:30,c / 2024-05-03 8:00,a / 2024-05-03 9:00,c",
        "lab,clinic,registry,cases / n,y,y,1 / y,n,n,1 / n,y,y,1",
        "tag,night,caught / a,1,0 / a,2,1 / a,3,1 / b,1,1 / b,2,0 / c,2,1 / c,3,1",
    ],
)
def test_layouts_of_the_same_histories(read, text):
    assert read(text, read_histories).arguments == {"histories": {"011": 2, "100": 1}}


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_counts, "7,2.5,1", "row 1, column 'column 2': '2.5' is not a whole number"),
        (read_counts, "7, two, 1", "'two' is not a number"),
        (read_counts, "7 / two / 1", "row 2.*'two'"),
        (read_counts, "count / two / 1", "row 2.*'two'"),
        (read_counts, "1,234", "one number or two"),
        (read_counts, "count / 1,234 / 1,300", "row 2"),
        (read_counts, "count / 7 / 5 / 9 / 21", "row 5 is the sum"),
        (read_counts, "site,count / a,7 / b,2", "--by site"),
        (read_counts, "count,detection / 7,30", "'30' cannot be the detection"),
        (read_counts, "visit,count / 1,12 / 2,16 / Mean,14 / SD,3", "row 4.*--totals"),
        (read_counts, "visit,count / 1,12 / 2,16 / Total,28 / n,2", "row 4.*--totals"),
        (read_counts, "visit,count / 1,12 / 2,16 / Max,16", "row 4.*--totals"),
        (read_counts, "visit,count / 1,12 / 2,16 / Best,16", "row 4.*not a number or date"),
        (read_counts, "visit,count / 1,12 / Reach B / 2,16", "row 3.*heads a section"),
        (read_counts, "observer,count / Ann,12 / Reach B, / Ann,16", "row 3.*heads a section"),
        (read_counts, "visit,count / 1,12 / Reach: B / 2,16", "row 3.*heads a section"),
        (read_counts, "count / 1.000 / 2.000", "row 2.*--decimal"),
        (read_counts, "count / 1.234", "row 2.*--decimal"),
        (read_counts, "count,detection (%) / 7,0.5 / 2,0.8", "row 2.*percentage"),
        (read_counts, "date,count,frequency / 2024-05-01,7,45", "--columns.frequency=frequency"),
        (read_counts, "count,frequency / 0,1e12", "1,000,000 observations"),
        (read_counts, "l2 / 15 / 9", "'l2' could be a mistyped number.*--header=1"),
        (read_counts, "2023 / 12 / 15 / 9", "2023 could be a year.*--header=0"),
        (read_removals, "Pass 1,38 / Pass 2,26 / Pass 3,12", "no header"),
        (read_removals, "pass,catch,trap nights / 1,38,50 / 2,26,80", '--columns.effort="trap nights"'),
        (read_removals, "pass1,pass2,seconds1,seconds2 / 38,26,600,450", "--columns.effort=seconds"),
        (read_histories, "date,tag / 2024-05-01 22:00,a / 2024-05-02 02:00,b", "midnight.*--day-starts=12"),
        (read_histories, "date,tag / 2024-05-01 09:00,a / 2024-05-01 10:00,b", "single day"),
        (read_removals, "38,26,12,76", "--totals"),
        (read_removals, "38,,12", "column 2.*Only the last passes"),
        (read_removals, "reach,pass1,pass2 / a,38,26 / b,5,1", "2 samples.*--by reach"),
        (read_removals, "tow,pass,catch / a,1,38 / b,1,26", "--rows=sum.*--by tow"),
        (read_removals, "pass,catch / 1,38 / 3,12", "no row for pass 2.*--absent=zero"),
        (read_recaptures, "caught,recaptured / 20,0 / 25, / 18,6", "row 3, column 'recaptured'"),
        (read_recaptures, "caught,recaptured / 20,0 / 3,4", "row 3.*more than the catch"),
        (read_recaptures, "caught,recaptured / 20,0 / 25,4 / 18,6 / 63,10", "--totals"),
        (read_recaptures, "C,R,M / 20,0,0 / 25,4,20 / 18,6,35", "row 4, column 'M'.*released"),
        (read_recaptures, "C,n,m,R / 20,20,0,0", "two ways"),
        (read_recaptures, "n,R / 20,0 / 25,4", "--columns.caught"),
        (read_recaptures, "20,0 / 25,4", "no header"),
        (read_socks, "wash,odd / 1,11 / 2,7", "2 washes.*--by wash"),
        (read_serials, "serial / 12 / A7", "row 3.*'A7'"),
        (read_histories, "history,freq / 1011,3 / 11,2", "row 3.*'11' is shorter.*zeros"),
        (read_histories, "history,freq / 10,3 / 00,2", "row 3.*all zeros"),
        (read_histories, "history,tally / 11,3 / 10,4 / 01,2", "--columns.frequency=tally"),
        (read_histories, "history / 10 / 12", "row 3.*'12'"),
        (read_histories, "species,history / vole,10 / mouse,11", "--by species"),
        (read_histories, "a,b,tally / 1,0,30 / 0,1,20 / 1,1,5", "--columns.frequency"),
        (read_histories, "id,t1,t2,t3,total / a,1,0,1,2 / b,0,1,0,1", "'total' is the sum"),
        (read_histories, "id,t1,t2,tagged / a,1,0,1 / b,0,1,0", "--count"),
        (read_histories, "id,t1,t2 / a,1,0 / a,0,1", "repeats row 2"),
        (read_histories, "a,b / 1,0 / 0,1 / 1,1 / ,1", "row 5.*neither 0 nor 1"),
        (read_histories, "night,tag / 1,Rw / 2,RW", "row 3.*case"),
        (read_histories, "night,tag / 1,007 / 2,7", "row 3.*zeros"),
    ],
)
def test_refusals_name_the_cause(read, reader, text, message):
    with pytest.raises(InputError, match=message):
        read(text, reader)


def test_options_override_the_match(read):
    sheet = read("n,R / 20,0 / 25,4 / 18,6", read_recaptures, columns={"caught": "n", "recaptured": "R"})
    assert sheet.arguments == SCHNABEL
    assert sheet.description == "data.csv: 3 samples; caught in n; recaptured in R"
    assert read("site,count / a,7 / b,2", read_counts, site="").arguments == {"counts": [7, 2]}
    assert read("1,234", read_counts, separator=",").arguments == {"counts": [1, 234]}


@pytest.mark.parametrize(
    ("reader", "text", "options", "arguments"),
    [
        (read_counts, "count / 1.000 / 2.000", {"decimal": ","}, {"counts": [1000, 2000]}),
        (read_counts, "visit,count / 1,12 / 2,16 / Total,28 / n,2", {"totals": "drop"}, {"counts": [12, 16]}),
        (read_counts, "2023 / 12", {"header": 0}, {"counts": [2023, 12]}),
        (read_counts, "2023 / 12", {"header": 1}, {"counts": [12]}),
        (read_counts, "l2 / 15", {"header": 1}, {"counts": [15]}),
        (read_counts, "count,frequency / 7,45", {"columns": {"frequency": ""}}, {"counts": [7]}),
        (read_removals, "catch,hours / 9,1 / 4,2", {"columns": {"effort": ""}}, {"catches": [9, 4]}),
        (
            read_removals,
            "catch,hours / 9,1 / 4,2",
            {"columns": {"effort": "hours"}},
            {"catches": [9, 4], "effort": [1, 2]},
        ),
    ],
)
def test_the_option_that_a_message_names_settles_it(read, reader, text, options, arguments):
    assert read(text, reader, **options).arguments == arguments


def test_a_log_with_times_is_grouped_by_day_or_night(read):
    log = "date,tag / 2024-05-01 22:00,a / 2024-05-02 02:00,b / 2024-05-02 23:00,b / 2024-05-03 01:00,c"
    nights, days = (read(log, read_histories, day_starts=hour) for hour in (12, 0))
    assert nights.arguments["histories"] == {"10": 1, "11": 1, "01": 1}
    assert days.arguments["histories"] == {"100": 1, "010": 1, "001": 1}
    assert nights.description.endswith("occasions in date, one for each day from 12:00")


def test_species_share_their_nights_but_grids_do_not(read):
    log = read("grid,species,night,tag / A,vole,1,a / A,mouse,2,b / A,vole,3,a / B,vole,7,c / B,vole,8,d")
    found = {name: read_histories(group).arguments["histories"] for name, group in log.split("grid, species").items()}
    assert found == {"A / vole": {"101": 1}, "A / mouse": {"010": 1}, "B / vole": {"10": 1, "01": 1}}
    assert read_histories(log.split("species")["mouse"]).arguments["histories"] == {"01000": 1}


def test_a_column_with_a_comma_in_its_name_splits_as_one(read):
    assert list(read('a,b,"a,b",count / 1,2,x,5').split("a,b")) == ["x"]


@pytest.mark.parametrize(
    ("text", "catches"),
    [
        ("reach,pass1,pass2,pass3 / A,30,12,4 / B,20,10,30 / Total,50,22,34", [20, 10, 30]),
        ("reach,pass,catch / A,1,30 / B,1,20 / B,2,10 / B,3,30 / Total,,90", [20, 10, 30]),
        ("reach,pass1,pass2,pass3 / A,30,12,42 / B,20,10,30 / C,9,3,12", [20, 10]),
    ],
)
def test_totals_are_judged_over_the_whole_file(read, text, catches):
    group = read(text, totals="drop").split("reach")["B"]
    assert read_removals(group, ReadOptions(totals="drop")).arguments == {"catches": catches}


def test_removals_by_reach(read):
    groups = read("reach,pass,catch / a,1,30 / b,1,9 / a,2,12 / b,2,4 / b,3,1").split("reach")
    assert [read_removals(group).arguments["catches"] for group in groups.values()] == [[30, 12], [9, 4, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "/* Voles;\r\n   two lines */\r\n0011 2;\r\n/* b */ 1000 1 ; /* last */\r\n",
        "0011 1; 0011\n 1; 1000 1",
        "0011 1 0 31.5; / 0011 1 1 28; / 1000 1 1 30;",
    ],
)
def test_mark_files(read, text):
    assert read(text, read_histories, "data.inp").arguments == {"histories": {"0011": 2, "1000": 1}}


@pytest.mark.parametrize("text", ["011 2 0; / 100 1 1;", "011 1 0 30; / 011 1 0 28; / 100 1 0 31; / 100 0 1 25;"])
def test_mark_groups(read, text):
    groups = read(text, name="data.inp").split("group")
    found = [read_histories(group).arguments["histories"] for group in groups.values()]
    assert found == [{"011": 2, "100": 1}, {"100": 1}]
    assert read(text, read_histories, "data.inp", groups=2).arguments["histories"] == {"011": 2, "100": 2}
    with pytest.raises(InputError, match=r"2 groups.*--by group"):
        read(text, read_histories, "data.inp")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/* a\nb */\n011 2; / 100 1.5;", "row 4.*whole"),
        ("011 2; / 1.0 1;", "row 2.*no survey"),
        ("011 2 / 100 1;", "row 1.*semicolon"),
        ("011 2; / 100 1 1;", "row 2"),
        ("011 2; / /* open / 100 1;", "row 2.*not closed"),
        ("/* a 011 2; / /* b */ 100 1;", "row 1.*not closed"),
        ("/* a */ Voles / 011 2; / 100 1;", "row 1: 'Voles"),
        ("/* nothing */", "no capture histories"),
    ],
)
def test_mark_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, read_histories, "data.inp")
