"""Files as people keep them. Each is read right at once, or after pasting the first advice at most twice."""

import random
import re

import pytest
from mutated_files import ROUNDS, SEEDS, mutate
from pasted_advice import ADVICE, advised, pasted, reading

from unseen.errors import UnseenError

HIV = (
    "lab,clinic,registry,hiv_positive,cases / 1,0,0,0,40 / 1,0,0,1,20 / 0,1,0,1,30 / 0,0,1,0,25 / 1,1,0,1,9 / 0,1,1,0,7"
)
FISH = "pass,species,length / 1,dace,41 / 1,dace,44 / 1,char,90 / 2,dace,39 / 2,dace,40 / 3,dace,52"
CASES = {
    # Names that mislead
    "id is the plot": (
        "histories",
        "id,survey,t1,t2 / bog,1,1,1 / bog,1,0,1 / bog,2,1,0 / fen,3,1,1",
        '--columns.animal=""',
        {"11": 2, "01": 1, "10": 1},
    ),
    "radio frequency": (
        "histories",
        "id,frequency,y1,y2 / a,150250,1,0 / b,151100,0,1",
        '--columns.frequency=""',
        {"10": 1, "01": 1},
    ),
    "frequency in MHz": (
        "histories",
        "freq,y1,y2 / 150.25,1,0 / 151.1,1,1",
        "",
        {"10": 1, "11": 1},
    ),
    "route is a length": (
        "sites",
        "x,y,route,n1,n2 / 10,20,4.5,2,1 / 11,22,3.9,0,1 / 14,25,4.5,3,3",
        "",
        [[2, 1], [0, 1], [3, 3]],
    ),
    "a trait beside lists": (
        "lists",
        HIV,
        "--count=lab,clinic,registry",
        {"100": 60, "010": 30, "001": 25, "110": 9, "011": 7},
    ),
    "a year is no frequency": (
        "lists",
        "id,list1,list2,infant_months,year_death / a,1,0,,2020 / b,1,1,1,2020 / c,0,1,0,2021",
        "--count=list1,list2",
        {"10": 1, "11": 1, "01": 1},
    ),
    "area beside repeated ids": (
        "sites",
        "reach,area,y1,y2 / a,120,3,2 / a,95,1,2 / b,80,4,5",
        '--site=""',
        [[3, 2], [1, 2], [4, 5]],
    ),
    "frequencies by sex": (
        "lists",
        "lab,clinic,male,female / 1,0,30,32 / 0,1,25,27",
        "--columns.frequency=male,female",
        {"10": 62, "01": 52},
    ),
    "id numbers the rows": (
        "sites",
        "id,quad,visit,count / 1,x,1,3 / 2,x,2,2 / 3,y,1,0 / 4,y,2,5",
        "--site=quad",
        [[3, 2], [0, 5]],
    ),
    "no usual names": (
        "sites",
        "RouteStop,JulianDate,Pcru,Sky / 101,88,3,0 / 101,120,0,1 / 102,88,2,0",
        "--count=Pcru --site=RouteStop",
        [[3, 0], [2, None]],
    ),
    "observers as visits": ("sites", "site,observer,count / a,Ann,3 / a,Bo,2", "--visit=observer", [[3, 2]]),
    "years as R names them": ("sites", "site,X1999,X2000 / a,1,2", "", [[1], [2]]),
    "times caught": ("histories", "id,y1,y2,n / a,1,1,2 / b,0,1,1", "--totals=drop", {"11": 1, "01": 1}),
    "collars": (
        "histories",
        "collar,frequency,y1,y2 / a,164250,1,0 / b,151100,0,1 / c,150300,1,1",
        '--columns.frequency=""',
        {"10": 1, "01": 1, "11": 1},
    ),
    "days off": ("removals", "day,catch,effort / 1,40,5 / 3,22,4", "--absent=missing", [[40, 22], [5, 4]]),
    "clipped fins": ("recaptures", "sample,clip / 1,no / 1,no / 2,yes", "--rows=count", [[2, 1], [0, 1]]),
    # Headers
    "row names": ("removals", '"catch" / "1"\t41 / "2"\t22 / "3"\t9', "", [41, 22, 9]),
    "row names that are sites": ("sites", '"y1" "y2" / "a" 4 2 / "b" 0 3', "", [[4, 2], [0, 3]]),
    "names in a comment": (
        "histories",
        "# Voles / # Session ID Occasion Detector / m 1 1 A1 / m 2 1 B3 / m 1 2 A2",
        "",
        {"11": 1, "10": 1},
    ),
    "repeated names": ("sites", "thrush,thrush.1,thrush.2 / 2,1,3 / 0,1,0", "", [[2, 1, 3], [0, 1, 0]]),
    "repeated names with a covariate": ("sites", "site,count,wind,count,wind / a,2,5,3,1", "", [[2, 3]]),
    "a total before its series": (
        "sites",
        "site,wren,wren.1,wren.2 / a,5,2,3 / b,1,1,0",
        "--count=wren.1,wren.2",
        [[2, 3], [1, 0]],
    ),
    "units": ("sites", "site,elevation,y1,y2 / ,m,, / a,300,2,1", "--skip-rows=2", [[2, 1]]),
    "units and dashes": (
        "recaptures",
        "day,caught,recaptured / -,-,- / 1,9,0 / 2,8,3",
        "--skip-rows=2",
        [[9, 8], [0, 3]],
    ),
    "two codes for missing": (
        "counts",
        "count / 3 / X / 4 / ? / 5",
        '--missing=X --missing="?"',
        [3, None, 4, None, 5],
    ),
    "a code in each column": (
        "sites",
        "site,y1,y2,y3 / a,X,2,1 / b,3,?,1 / c,1,1,ND",
        None,
        [[None, 2, 1], [3, None, 1], [1, 1, None]],
    ),
    # Designs
    "only presences": (
        "sites",
        "site,o1,o2 / a,1,1 / b,0,1 / c,1,1 / d,0,0",
        "--design=presence",
        [[1, 1], [0, 1], [1, 1], [0, 0]],
    ),
    "a rare species": (
        "sites --count=owl",
        "site,owl1,owl2,wren1,wren2 / a,1,1,4,3 / b,0,1,0,2 / c,1,1,2,2",
        "",
        [[1, 1], [0, 1], [1, 1]],
    ),
    "passes by species": (
        "sites",
        "reach,dace1,dace2,char1,char2 / a,80,24,9,3 / b,52,18,6,2",
        "--count=dace --design=removal",
        [[80, 24], [52, 18]],
    ),
    "no effort": ("counts", "visit,count,effort / 1,2,1 / 2,0,0 / 3,3,1", "", [2, None, 3]),
    "no effort at a site": ("sites", "site,y1,y2,effort1,effort2 / a,2,0,1,0 / b,1,2,1,1", "", [[2, None], [1, 2]]),
    "no trap nights": ("sites", "site,visit,count,trap nights / a,1,2,5 / a,2,0,0", "", [[2, None]]),
    "centred effort": ("sites", "site,y1,y2,effort1,effort2 / a,2,0,-1,0 / b,1,2,1,0", "", [[2, 0], [1, 2]]),
    "a pass with no effort": ("removals", "pass,catch,effort / 1,9,2 / 2,0,0 / 3,4,1", "", [[9, 4], [2, 1]]),
    "unequal effort in counts": ("counts", "count,effort / 2,1 / 3,2", '--columns.effort=""', [2, 3]),
    "effort as a duration": (
        "removals",
        "catch,effort / 9,0 days 01:30:00 / 4,0 days 00:45:00",
        "",
        [[9, 4], [1.5, 0.75]],
    ),
    "month and day": ("removals", "date,catch / Jul1,17 / Jun29,50 / Jun30,31", "", [50, 31, 17]),
    "over New Year": ("removals", "date,catch / 30 Dec,50 / 2 Jan,31", "", [50, 31]),
    "passes in words": ("removals", "pass,catch / up,50 / down,31", "--visit=pass", [50, 31]),
    # Groups
    "two columns of groups": (
        "removals",
        "reach,stage,pass1,pass2 / low,fry,40,15 / low,adult,9,3 / high,fry,30,11",
        "--by reach,stage",
        {"low / fry": [40, 15], "low / adult": [9, 3], "high / fry": [30, 11]},
    ),
    "a second column of groups": (
        "removals --by=reach",
        "reach,Life stage,pass1,pass2 / low,fry,40,15 / low,adult,9,3",
        '--by "reach,Life stage"',
        {"low / fry": [40, 15], "low / adult": [9, 3]},
    ),
    "a study a row": (
        "recaptures",
        "lake,mark,catch,recap / Alder,60,45,20 / Birch,30,28,9",
        "--by lake",
        {"Alder": [[60, 45], [0, 20]], "Birch": [[30, 28], [0, 9]]},
    ),
    "a study a year": (
        "recaptures",
        "year,M,C,R / 2020,60,45,20 / 2021,30,28,9",
        "--by year",
        {"2020": [[60, 45], [0, 20]], "2021": [[30, 28], [0, 9]]},
    ),
    "years from dates": (
        "removals",
        "date,catch / 2022-07-01,38 / 2022-07-02,26 / 2023-07-01,10 / 2023-07-02,4",
        "--year-from=date --by year",
        {"2022": [38, 26], "2023": [10, 4]},
    ),
    "species that never share a visit": (
        "sites",
        "site,species,visit,count / a,owl,1,2 / a,wren,2,3",
        "--by species",
        {"owl": [[2]], "wren": [[3]]},
    ),
    # Ids
    "placeholders": (
        "histories",
        "period,tag / 1,71 / 1,0 / 2,0 / 2,71 / 2,-1 / 2,80",
        "--ids=drop",
        {"11": 1, "01": 1},
    ),
    "ids from 0": ("histories", "period,tag / 1,0 / 1,1 / 2,0", "", {"11": 1, "10": 1}),
    "an id that changes sex": (
        "histories",
        "id,night,sex / A1,1,m / A1,2,f / A2,2,f",
        "--ids=keep",
        {"11": 1, "01": 1},
    ),
    "an id given twice": ("histories --ids=split", "id,night,sex / A1,1,m / A1,2,f / A1,3,", "", {"101": 1, "010": 1}),
    "samples in words": ("histories", "sample,id / second,a / first,a / third,b", "", {"110": 1, "001": 1}),
    "unusual names in a log": (
        "histories",
        "vole,check / a,1 / b,1 / a,2 / c,2 / c,1",
        "--columns.animal=vole --visit=check",
        {"11": 2, "10": 1},
    ),
    "losses in MARK": ("histories", "10 9; / 01 6; / 01 -1;", "", [{"01": 7, "10": 9}, {"01": 1}]),
    "losses in a log": (
        "histories",
        "tag,night,dead / a,1,0 / a,2,1 / b,1,0",
        "--columns.lost=dead",
        [{"10": 1, "11": 1}, {"11": 1}],
    ),
    "sites in MARK": ("occupancy", "011 1; / 000 2; / 1.0 1;", "", [[0, 1, 1], [0, 0, 0], [0, 0, 0], [1, None, 0]]),
    "sites as strings": ("occupancy", "site,ch / a,01. / b,01-", "", [[0, 1, None], [0, 1, None]]),
    # Raw records
    "a row a frog": (
        "sites",
        "transect,survey,length / T1,1,21 / T1,1,30 / T1,2,22 / T2,2,25",
        "--rows=count --absent=zero",
        [[2, 1], [0, 1]],
    ),
    "a row a frog, and one for none": (
        "sites",
        "pond,visit,length / a,1,21 / a,1,30 / a,2, / b,1,18 / b,2,25",
        "--rows=count",
        [[2, 0], [1, 1]],
    ),
    "numbered frogs": ("sites", "site,visit,number / a,1,1 / a,1,2 / a,2,3 / a,2,4 / a,2,5", "--rows=count", [[2, 3]]),
    "a row a bird": (
        "sites",
        "point,visit,species / a,1,owl / a,1,wren / a,1,wren / a,2,wren / b,1,none / b,2,owl",
        "--by species --rows=count",
        {"owl": [[1, 0], [0, 1]], "wren": [[2, 1], [0, 0]]},
    ),
    "one species of several": (
        "sites --species=wren",
        "point,visit,species / a,1,owl / a,1,wren / a,1,wren / a,2,wren / b,1,none / b,2,owl",
        "--rows=count",
        [[2, 1], [0, 0]],
    ),
    "bands": (
        "sites",
        "point,visit,band,WREN / P,1,near,1 / P,1,far,2 / P,2,near,0 / P,2,far,2",
        "--count=WREN --rows=sum",
        [[3, 2]],
    ),
    "sizes in a wide table": (
        "sites",
        "site,size,y1,y2 / a,small,1,2 / a,large,3,0 / b,small,0,1 / b,large,1,1",
        "--rows=sum",
        [[4, 2], [1, 2]],
    ),
    "a row entered twice": ("sites", "site,visit,count / a,1,4 / a,2,3 / a,2,3", "--skip-rows=4", [[4, 3]]),
    "a row a fish": ("removals", FISH, "--rows=count --by species", {"dace": [2, 2, 1], "char": [1, 0, 0]}),
    "a row a fish, of one species": (
        "removals --species=char",
        FISH.replace("2,dace,39", "1,char,80"),
        "--rows=count",
        [2, 0, 0],
    ),
    "a row a fish, with its sex": ("removals", "pass,sex / 1,f / 1,m / 1,f / 2,m", "--rows=count", [3, 1]),
    "a row a fish, with its time": (
        "removals",
        "date,length / 2024-05-01 09:10,4 / 2024-05-01 09:40,5 / 2024-05-02 10:00,7",
        "--rows=count",
        [2, 1],
    ),
    "pots with their own effort": (
        "removals",
        "day,pot,catch,effort / 1,1,9,1 / 1,2,8,1 / 2,1,5,1",
        "--rows=sum --effort-per=row",
        [[17, 5], [2, 1]],
    ),
    "sizes that share an effort": (
        "removals",
        "pass,size,catch,effort / 1,S,9,600 / 1,L,8,600 / 2,S,5,450",
        "--rows=sum --effort-per=visit",
        [[17, 5], [600, 450]],
    ),
    "marked fish": (
        "recaptures",
        "run,length,recap / recap,44,TRUE / mark,41,FALSE / mark,44,FALSE / recap,39,FALSE / recap,50,TRUE",
        "--rows=count",
        [[2, 3], [0, 2]],
    ),
    "tagged fish": (
        "recaptures",
        "sample,tag / 1,a / 1,b / 2,a / 2,a / 2,c / 3,c",
        "--rows=count",
        [[2, 2, 1], [0, 1, 1]],
    ),
    "pots and colours": (
        "recaptures",
        "day,pot,unbanded,recap_blue,recap_red / 1,1,30,, / 1,2,22,, / 2,1,25,3, / 2,2,19,2, / 3,1,20,2,1 / 3,2,18,1,3",
        "--columns.recaptured=recap_blue,recap_red --rows=sum",
        [[52, 49, 45], [0, 5, 7]],
    ),
}


@pytest.mark.parametrize(("command", "text", "advice", "expected"), CASES.values(), ids=CASES)
def test_the_first_advice_leads_to_the_right_reading(tmp_path, monkeypatch, command, text, advice, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(text.replace(" / ", "\n") + "\n")
    command, _, given = command.partition(" ")
    found, followed = advised(command, pasted({}, given))
    assert found == expected
    assert advice in (followed, None)


@pytest.mark.parametrize("command", ["sites", "counts", "removals", "recaptures", "histories", "serials", "socks"])
def test_advice_on_any_file_can_be_pasted_and_is_never_given_twice(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    chance, texts = random.Random(command), SEEDS + [text.replace(" / ", "\n") for _, text, *_ in CASES.values()]
    for text in texts + [mutate(chance.choice(texts), chance) for _ in range(4 * ROUNDS)]:
        (tmp_path / "data.csv").write_text(text)
        settings, given = {}, []
        for _ in range(3):
            try:
                reading(command, settings)
                break
            except UnseenError as error:
                message = str(error)
            context = f"{text!r} with {given}: {message}"
            assert not given or not re.search("has no use for|has no column '|` option is", message), context
            assert not re.search(r"NAME|COLUMN|ROW|NUMBER|[Dd]elete (the|a|one of the) ?(row|m)", message), context
            if not (advice := ADVICE.search(message)):
                break
            assert advice[1] not in given, context
            given.append(advice[1])
            settings = pasted(settings, advice[1])
