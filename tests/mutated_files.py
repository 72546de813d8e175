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
    "species,plot,count\nowl,1,2\nwren,1,1\nowl,2,1\n",
    "kind,s1,s2,s3\nowl,1,0,1\nwren,0,0,1\n",
    "stratum,area (ha),transect,effort (km),distance (m),size,species\n"
    "a,900,1,2,12,1,owl\na,900,2,3,,,\nb,700,3,1,40.5,2,owl\n",
    "point,year,distbegin (m),distend (m),count\n1,2023,0,50,2\n1,2023,50,100,1\n2,2024,0,50,0\n2,2024,50,100,3\n",
    "point,visit,band (m),wind\n1,1,0-50,2\n1,2,50-100,3\n2,1,0-50,1\n",
    "line,length (km),0-10 (m),10-20 (m)\na,2,4,1\nb,3,2,2\n",
]
# Captures, traps and cells of habitat.
_HABITAT = "x (m),y (m),habitat\n0,0,1\n0,90,1\n90,0,1\n90,90,1\n"
SPATIAL_SEEDS = [
    ("animal,sex,occasion,trap\na,f,1,A\na,f,2,B\nb,m,3,A\n", "trap,x (m),y (m),effort\nA,0,0,3\nB,90,0,2\n", _HABITAT),
    ("tag,night,trap,dead\na,1,A,0\na,2,B,1\nb,2,A,0\n", "trap,x (m),y (m),u1,u2\nA,0,0,1,1\nB,90,0,0,1\n", _HABITAT),
    ("# Session ID Occasion Detector\ns a 1 A\ns a -2 B\ns b 2 A\n", "A 0 0 11 / 3\nB 90 0 01 / 4\n", _HABITAT),
    (
        "animal,station,date\na,A,2024-03-02\na,B,2024-03-04\nb,A,2024-03-03\n",
        "station,lon,lat,start,end\nA,8.1,47.1,2024-03-01,2024-03-05\nB,8.11,47.1,2024-03-02,2024-03-06\n",
        "lon,lat\n8.1,47.1\n8.11,47.1\n8.1,47.11\n8.11,47.11\n",
    ),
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
