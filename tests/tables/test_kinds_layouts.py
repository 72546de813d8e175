import pytest

from unseen import InputError, Kinds

SIGHTINGS, PRESENCE = ({1: 2, 2: 1, 5: 1}, None), ({1: 2, 2: 1, 3: 1}, 3)


def read(tmp_path, text, **options):
    path = tmp_path / "kinds.csv"
    path.write_text(text.replace(" ", "\n"))
    kinds = Kinds.read(path, **options)
    return kinds.frequencies, kinds.samples


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("count,frequency 1,2 2,1 5,1", {}, SIGHTINGS),
        ("individuals,species 1,2 2,1 3,0 5,1", {}, SIGHTINGS),
        ("species,count wren,5 robin,1 jay,2 owl,0 tit,1", {}, SIGHTINGS),
        ("species,count 1,5 2,1 3,2 4,1", {}, SIGHTINGS),
        ("word,frequency the,5 of,2 owl,1 tit,1", {}, SIGHTINGS),
        ("bird,tally wren,5 robin,1 jay,2 tit,1", {}, SIGHTINGS),
        ("species,count wren,5 robin,1 jay,2 tit,1 Total,9", {"totals": "drop"}, SIGHTINGS),
        ("5 1 2 1", {}, SIGHTINGS),
        ("5,1,2,1", {}, SIGHTINGS),
        ("species,length wren,9 Wren,8 wren,9 wren,7 wren,9 jay,30 jay,31 owl,40 tit,11 unknown,3", {}, SIGHTINGS),
        ("person 17 17 17 17 17 4 4 9 30", {}, SIGHTINGS),
        ("plot,species,count a,wren,3 b,wren,2 a,jay,2 b,owl,1 c,tit,1", {}, SIGHTINGS),
        ("species,north,south,east wren,3,0,2 jay,,2, owl,1,0,0 tit,0,0,1", {}, SIGHTINGS),
        ("species,north,south,east wren,1,1,1 jay,x,,x owl,1,0,0 tit,0,0,1", {}, PRESENCE),
        ("plot,wren,jay,owl,tit a,1,1,1,0 b,1,0,0,0 c,1,1,0,1", {}, PRESENCE),
        ("sp1,sp2,sp3,sp4 1,1,1,0 1,0,0,0 1,1,0,1", {}, PRESENCE),
        ("plot,wren,jay,owl,tit a,4,2,1,0 b,9,0,0,0 c,1,3,0,2", {"samples": 3}, PRESENCE),
        ("plot,species a,wren a,jay a,owl b,wren c,wren c,jay c,tit", {}, PRESENCE),
        ("plot,species a,wren a,jay a,owl b,wren c,wren c,jay c,tit d,none", {}, (PRESENCE[0], 4)),
        ("wren,jay,owl,tit 1,1,1,0 1,0,0,0 1,1,0,1", {"columns": {"kind": ""}}, PRESENCE),
    ],
)
def test_layouts(tmp_path, text, options, expected):
    assert read(tmp_path, text, **options) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("count,frequency 0,7840 1,1317 2,239", "never seen"),
        ("count,frequency 1,118 2,74 3+,119", "several counts"),
        ("year,count,frequency 2020,1,9 2020,2,4 2021,1,7", "--by year"),
        ("1,118 2,74 3,44", "no header"),
        ("wren,jay,owl 1,1,0 1,0,0 0,1,1", "each row is a kind"),
        ("species,count 101,5 340,1 77,2", "two ways"),
        ("species,count wren,5 robin,1 Total,6", "total"),
        ("species,a,b,total wren,3,1,4 jay,0,2,2", "adds up"),
        ("species,mass,a,b,c wren,10,1,0,1 jay,170,0,0,1", "only 'mass'"),
        ("species,a,b wren,1,NA jay,0,1", "missing"),
        ("species,count wren,5 robin,", "not a number"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
