"""A small file of each layout, and random slips in it. Set UNSEEN_FUZZ_ROUNDS for a longer run."""

import os
import re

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
    "site,y2013.1,y2013.2,y2014.1,cover2013,cover2014\na,1,2,0,5,6\nb,0,,3,7,7\n",
    "id,sex,y1998,y1999,y2001\na,f,1,0,1\nb,m,0,1,0\n",
    "site,ch,freq\na,01.,2\nb,110,1\n",
    "site,visit,species,length,effort\na,1,owl,12,2\na,1,owl,14,2\nb,2,wren,,1\n",
    "run,tag,recap,dead\n1,a,no,0\n2,a,yes,1\n2,b,no,0\n",
    "Station,Species,DateTimeOriginal,start,end,Problem1_from,Problem1_to\n"
    "A,fox,2024-03-02T20:10Z,2024-03-01,2024-03-05,2024-03-03,2024-03-03\nB,cat,2024-03-04T01:00Z,2024-03-02,2024-03-09,,\n",
    "deploymentID,eventID,eventStart,observationLevel,count,deploymentStart,deploymentEnd\n"
    "d,e,2024-03-02T20:10Z,event,1,2024-03-01T09:00Z,2024-03-05T09:00Z\nd,,2024-03-03T20:10Z,media,2,2024-03-01T09:00Z,2024-03-05T09:00Z\n",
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
        "9999-12-31",
        "999999999",
        "/*",
        "*/",
    ],
]


def mutate(text, chance):
    pieces = re.split(r"([,; \n])", text)
    for _ in range(chance.randint(0, 4)):
        at = chance.randrange(len(pieces) + 1)
        pieces[at : at + chance.choice([0, 1, 1, 1, 2, 9])] = [
            chance.choice(chance.choice([PIECES, PIECES, pieces or [""]]))
        ]
    return "".join(pieces)
