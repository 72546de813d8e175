"""Invented files in the shapes of public data sets and agencies' spreadsheets."""

import pytest
from pasted_advice import advised, pasted

from unseen.errors import InputError

# The command, the file, the advice that is followed, and the reading.
CASES = {
    "a year and a visit run together": (
        "sites",
        "site,elev,count131,count132,count133,count141,count142,count143 / Q1,450,3,2,4,1,0,2 / Q2,900,0,1,0,5,4,5",
        "",
        [[3, 2, 4], [1, 0, 2], [0, 1, 0], [5, 4, 5]],
    ),
    "two-digit years across 2000": ("sites", "site,y991,y992,y001,y002 / a,1,2,3,4", "", [[1, 2], [3, 4]]),
    "more than a hundred visits": ("sites", "site,y108,y109,y110,y111 / a,1,2,3,4", "", [[1, 2, 3, 4]]),
    "a last pass that rises by chance": (
        "sites",
        "site,y1,y2,y3,y4 / a,30,9,2,4 / b,21,8,3,4",
        "--design=removal",
        [[30, 9, 2, 4], [21, 8, 3, 4]],
    ),
    "one poor visit": ("sites", "site,y1,y2,y3 / a,60,20,55", "", [[60, 20, 55]]),
    "P and A": ("occupancy", "site,v1,v2 / a,P,A / b,A,A", "", [[1, 0], [0, 0]]),
    "Y and N are no header": ("occupancy", "site,v1,v2,v3 / a,Y,N,Y / b,N,N,Y", "", [[1, 0, 1], [0, 0, 1]]),
    "a test result is no list": ("lists", "lab,gp,smear / 1,0,positive / 1,1,negative", "", {"10": 1, "11": 1}),
    "measurements near 2000": ("removals", "catch,conductivity / 52,2001 / 24,2010 / 9,1990", "", [52, 24, 9]),
    "a score is no order": ("removals", "catch,wind / 52,2 / 24,3 / 9,1", "", [52, 24, 9]),
    "passes on one day": ("removals", "SampleDate,catch / 2020-05-01,52 / 2020-05-01,24", '--visit=""', [52, 24]),
    "a named animal": ("histories", "day,animal / 1,Scar / 1,F1 / 2,Scar / 2,M2", "", {"11": 1, "10": 1, "01": 1}),
    "a matrix from R": ("occupancy", '"","1","2","3" / "1",1,1,0 / "2",0,0,1', "", [[1, 1, 0], [0, 0, 1]]),
    "Darwin Core": (
        "sites",
        "eventID,locationID,eventDate,individualCount / e1,L1,2020-06-08,2 / e2,L1,2020-06-01,0",
        "",
        [[0, 2]],
    ),
    "a day of the month": ("removals", "month,day,catch / 5,29,50 / 5,31,30 / 6,1,20 / 6,2,9", "", [50, 30, 20, 9]),
    "a date in three parts": (
        "histories",
        "year,month,day,tag / 2020,5,30,a / 2020,5,30,b / 2020,6,1,a / 2020,6,15,c / 2020,7,1,a",
        "",
        {"0010": 1, "1000": 1, "1101": 1},
    ),
    "an id for each visit": (
        "sites --absent=zero",
        "SurveyID,site,count / 101,A,2 / 102,B,1 / 103,A,3 / 104,B,4",
        "",
        [[2, 3], [1, 4]],
    ),
    "a visit and its id": ("sites", "VisitID,site,Visit,count / 7,A,1,2 / 8,A,2,3", "--visit=Visit", [[2, 3]]),
    "visits by letter": (
        "sites",
        "Plot,Elevation,CountA,CountB,CountC / P1,340,2,3,1 / P2,120,0,0,1 / P3,800,4,2,5",
        "--count=CountA,CountB,CountC",
        [[2, 3, 1], [0, 0, 1], [4, 2, 5]],
    ),
    "passes in Roman numerals": (
        "removals",
        "Stream,Pass I,Pass II,Pass III / Elk,52,24,9",
        '--count="Pass I,Pass II,Pass III"',
        [52, 24, 9],
    ),
    "a total beside its parts": (
        "sites",
        "Pond,Visit,Males,Females,Total / A,1,2,1,3 / A,2,3,2,5 / B,1,0,1,1 / B,2,4,1,5",
        "--count=Total",
        [[3, 5], [1, 5]],
    ),
    "flights are not counts": (
        "counts",
        "Flight,Date,Observer,Elk / 1,2021-02-01,AB,112 / 2,2021-02-03,CD,98 / 3,2021-02-08,AB,130",
        "--count=Elk",
        [112, 98, 130],
    ),
    "traps are not counts": (
        "removals",
        "Night,TrapsSet,Rats / 1,100,52 / 2,100,24 / 3,60,9",
        "--count=Rats --columns.effort=TrapsSet",
        [[52, 24, 9], [100, 100, 60]],
    ),
    "lengths are not counts": (
        "removals",
        "pass,fishTotalLength / 1,120 / 1,88 / 1,140 / 2,99",
        "--rows=count",
        [3, 1],
    ),
    "a row for each flock": (
        "sites",
        "transect,visit,time,group_size / A,1,06:10,3 / A,1,06:30,2 / A,2,06:15,4 / B,1,07:00,1 / B,2,07:20,6",
        "--count=group_size --rows=sum",
        [[5, 4], [1, 6]],
    ),
    "rows that are not single animals": (
        "sites --rows=count",
        "site,visit,species,number / A,1,deer,3 / A,1,deer,2 / A,2,deer,4 / B,1,deer,1 / B,2,deer,6",
        "--rows=sum --count=number",
        [[5, 4], [1, 6]],
    ),
    "groups counted once": ('sites --rows=count --count=""', "site,visit,count / A,1,3 / A,1,2 / A,2,4", "", [[2, 1]]),
    "plots within sites": (
        "sites --rows=count",
        "site,plot,visit,svl / A,1,1,30 / A,1,2,31 / A,2,1,33 / A,2,2,35 / A,2,2,36 / B,1,1,30 / B,1,2,32 / "
        "B,2,1,41 / B,2,2,40",
        "--site=site,plot",
        [[1, 1], [1, 2], [1, 1], [1, 1]],
    ),
    "size classes": (
        "removals",
        "pass,size_mm,number / 1,50-99,20 / 1,100-149,10 / 2,50-99,9 / 2,100-149,5 / 3,50-99,6",
        "--rows=sum",
        [30, 14, 6],
    ),
    "two columns of groups": (
        "removals",
        "burn,lifestage,pass,catch / a,fry,1,9 / a,fry,2,4 / a,parr,1,8 / a,parr,2,2 / b,fry,1,7 / b,fry,2,3 "
        "/ b,parr,1,5 / b,parr,2,1",
        "--by burn,lifestage",
        {"a / fry": [9, 4], "a / parr": [8, 2], "b / fry": [7, 3], "b / parr": [5, 1]},
    ),
    "a site of another name": (
        "sites",
        "crew,cave,visit,count / x,a,1,2 / x,a,2,3 / x,b,1,0 / y,b,2,4",
        "--site=cave",
        [[2, 3], [0, 4]],
    ),
    "results in words": (
        "occupancy",
        "Site,Visit,Result / A,1,Detected / A,2,Not detected / B,1,Not detected / B,2,Detected",
        "--count=Result",
        [[1, 0], [0, 1]],
    ),
    "nines for missing": ("occupancy", "site,y1,y2 / a,1,9 / b,9,0", "--missing=9", [[1, None], [None, 0]]),
    "a site's trait is no other species": (
        "sites --count=newt",
        "pond,survey,newt,shade / a,1,1,0 / a,2,1,0 / b,1,1,40 / b,2,0,40 / c,1,1,75 / c,2,1,75",
        "--design=presence",
        [[1, 1], [1, 0], [1, 1]],
    ),
    "a species by its common name": (
        "sites --species=Ovenbird",
        "Point,Visit,Species,Common name,Count / 1,1,WIWR,Wren,2 / 1,2,WIWR,Wren,3 / 1,1,OVEN,Ovenbird,0 / "
        "1,2,OVEN,Ovenbird,4",
        "",
        [[0, 4]],
    ),
    "no minutes of search": (
        "counts",
        "date,minutes,count / 2020-05-01,30,12 / 2020-05-02,0,0 / 2020-05-03,30,14",
        "",
        [12, None, 14],
    ),
    "passes as counts": ("counts", "pass,catch / 1,120 / 2,50 / 3,19", "--visit=pass", [120, 50, 19]),
    "winters are years": (
        "counts",
        "Winter,Count / 2015,120 / 2016,140 / 2017,190",
        "--by Winter",
        {"2015": [120], "2016": [140], "2017": [190]},
    ),
    "surveys are years": (
        "sites",
        "site,survey,count / a,2015,3 / a,2016,5 / b,2015,0 / b,2016,2",
        "--columns.year=survey",
        [[3], [5], [0], [2]],
    ),
    "catches that start again": (
        "removals",
        "Creek,Catch / Elk,52 / Elk,24 / Elk,9 / Fox,30 / Fox,11 / Fox,4",
        "--by Creek",
        {"Elk": [52, 24, 9], "Fox": [30, 11, 4]},
    ),
    "counts far apart": (
        "counts",
        "Colony,Count / Elk,52 / Elk,44 / Elk,49 / Fox,3 / Fox,5 / Fox,4",
        "--by Colony",
        {"Elk": [52, 44, 49], "Fox": [3, 5, 4]},
    ),
    "counts in any weather": ("counts", "weather,count / sun,52 / sun,44 / rain,35 / rain,31", "", [52, 44, 35, 31]),
    "marks that start again": (
        "recaptures",
        "Meadow,Caught,Recaptured / N,30,0 / N,28,6 / S,20,0 / S,21,4",
        "--by Meadow",
        {"N": [[30, 28], [0, 6]], "S": [[20, 21], [0, 4]]},
    ),
    "passes out of order": ("removals", "EF_Pass,Catch / 3,9 / 1,52 / 2,24", "--visit=EF_Pass", [52, 24, 9]),
    "the latest date first": (
        "removals",
        "Trap date,Catch / 2020-06-03,9 / 2020-06-02,24 / 2020-06-01,52",
        '--visit="Trap date"',
        [52, 24, 9],
    ),
    "new animals": ("recaptures", "night,n_new,n_recap / 1,30,0 / 2,22,6 / 3,16,9", "", [[30, 28, 25], [0, 6, 9]]),
    "Petersen's letters": ("recaptures", "n1,n2,m2 / 120,90,14", "", [[120, 90], [0, 14]]),
    "marks of another name": (
        "recaptures",
        "tagged,examined,recovered / 120,90,14",
        "--columns.recaptured=recovered --columns.marked=tagged",
        [[120, 90], [0, 14]],
    ),
    "a weight is no frequency": (
        "histories",
        "y1,y2,weight / 1,1,12 / 1,0,15 / 0,1,19",
        '--columns.frequency=""',
        {"11": 1, "10": 1, "01": 1},
    ),
    "a tag is no frequency": (
        "histories",
        "Number,d1,d2,d3 / 12,1,0,1 / 15,0,1,0 / 31,1,1,0 / 44,1,0,1",
        '--columns.frequency=""',
        {"101": 2, "010": 1, "110": 1},
    ),
    "frequencies that add up": (
        "histories",
        "history,freq / 10,3 / 01,5 / 10,4 / 11,2",
        "",
        {"01": 5, "10": 7, "11": 2},
    ),
    "frequencies by region": (
        "lists",
        "region,lab,clinic,reported / N,1,0,40 / N,0,1,30 / N,1,1,10 / S,1,0,20 / S,0,1,25 / S,1,1,5",
        "--count=lab,clinic --columns.frequency=reported",
        {"10": 60, "01": 55, "11": 15},
    ),
    "a register of deaths": (
        "lists",
        "hospital,lab,dead,n / 1,0,0,40 / 0,1,0,30 / 0,0,1,20 / 1,1,0,5 / 1,0,1,5",
        "--count=hospital,lab,dead",
        {"100": 40, "010": 30, "001": 20, "110": 5, "101": 5},
    ),
    "NA for not listed": (
        "lists",
        "id,lab,gp,hosp / 1,1,NA,NA / 2,NA,1,NA / 3,1,NA,1 / 4,NA,NA,1",
        "--count=lab,gp,hosp",
        {"100": 1, "010": 1, "101": 1, "001": 1},
    ),
    "a log of sources": ("lists", "patient,DataSource / p1,lab / p1,gp / p2,lab", "", {"11": 1, "10": 1}),
    "a record's id": (
        "histories",
        "id,bear,week / 1,G1,1 / 2,G1,2 / 3,G2,2 / 4,G3,3 / 5,G1,3",
        "--columns.animal=bear",
        {"111": 1, "010": 1, "001": 1},
    ),
    "a log with no usual names": (
        "histories",
        "Trap night,Ear tag L,Ear tag R,Sex / 1,101,102,M / 1,103,104,F / 2,101,102,M / 3,105,106,F",
        '--columns.animal="Ear tag L" --visit="Trap night"',
        {"110": 1, "100": 1, "001": 1},
    ),
    "one session": (
        "histories",
        "Session,Date,Tag / 1,2020-06-01,a / 1,2020-06-02,a / 1,2020-06-02,b / 1,2020-06-03,c",
        "",
        {"110": 1, "010": 1, "001": 1},
    ),
    "days within sessions": (
        "histories",
        "Session,Day,Tag / Spring,1,a / Spring,2,a / Spring,2,b / Fall,1,c / Fall,2,a",
        "--by Session",
        {"Spring": {"11": 1, "01": 1}, "Fall": {"10": 1, "01": 1}},
    ),
    "a word among tags": (
        "histories",
        "day,tag / 1,NT / 1,A1 / 2,NT / 2,A2 / 3,A1 / 3,NT / 3,NT",
        "--ids=drop",
        {"101": 1, "010": 1},
    ),
    "sex in numbers": ("histories", "night,eartag,sex / 1,5,1 / 2,5,2 / 2,6,1", "--ids=keep", {"11": 1, "01": 1}),
    "a robust design": (
        "histories",
        "id,2001_1,2001_2,2002_1,2002_2 / a,1,0,1,0 / b,0,1,0,0 / c,0,0,1,1",
        '--columns.year=""',
        {"1010": 1, "0100": 1, "0011": 1},
    ),
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, name="data.csv": (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n")


@pytest.mark.parametrize(("command", "text", "advice", "expected"), CASES.values(), ids=CASES)
def test_a_file_is_read_right_at_once_or_by_the_first_advice(write, command, text, advice, expected):
    write(text)
    command, _, given = command.partition(" ")
    assert advised(command, pasted({}, given)) == (expected, advice)


def test_a_failed_lookup_is_no_group(write):
    write("region,count / north,3 / #N/A,4")
    with pytest.raises(InputError, match="does not say which group"):
        advised("counts", {"by": "region"})


def test_cameras_with_their_own_clock_format_and_other_names_for_the_dates(write):
    write("Station,Species,DateTimeOriginal / A,fox,2009:04:21 00:40:00")
    write("Station,height,Out,In / A,4,2009-04-22,2009-04-20", "stations.csv")
    advice = "--columns.start=In --columns.end=Out"
    assert advised("occupancy", {"deployments": "stations.csv"}) == ([[0, 1, 0]], advice)


def test_cameras_name_species_by_name_and_not_by_taxon_id(write):
    write("deploymentID,timestamp,taxonID,scientificName / d,2020-06-01T04:00Z,5B,fox / d,2020-06-02T04:00Z,QL,dog")
    write("deploymentID,start,end / d,2020-06-01T00:00Z,2020-06-03T00:00Z", "stations.csv")
    assert advised("occupancy", {"deployments": "stations.csv"}) == ([[1, 0]], "--species=fox")
