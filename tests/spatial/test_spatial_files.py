"""One survey, written in every way that it is kept, and the files that must not be read silently."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from unseen import InputError
from unseen.cli import main
from unseen.models.spatial import simulate_spatial
from unseen.models.spatial.model import SpatialCaptures
from unseen.regression.request import Request

X, Y = 100.0 * np.indices((4, 4)).reshape(2, -1)
TRAPS = pd.DataFrame({"trap": [f"T{at}" for at in range(16)], "x (m)": X, "y (m)": Y})
USAGE = np.ones((6, 16), dtype=int)
USAGE[:2, 0] = USAGE[4:, 5] = 0
LOG = simulate_spatial(TRAPS, 6, 0.8, 0.3, 70, detector="proximity", seed=1)
LOG = LOG[USAGE[LOG["occasion"] - 1, LOG["trap"].str[1:].astype(int)] > 0].reset_index(drop=True)
DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(7), "D")
FIRST, LAST = USAGE.argmax(axis=0), 6 - USAGE[::-1].argmax(axis=0)
CELLS = pd.DataFrame(50.0 * np.indices((15, 15)).reshape(2, -1).T - 200, columns=["x", "y"])


def model(log, traps, **options):
    request = Request.of(SpatialCaptures, traps=traps, **{"detector": "proximity"} | options)
    return SpatialCaptures.read(request.load(log), request.reading, request.settings)


def read(log, traps, **options):
    return model(log, traps, **options).trapping


def assert_same(trapping, usage=USAGE):
    animal, occasion, trap = trapping.captures.T
    found = zip(trapping.animal_ids[animal], occasion + 1, trapping.trap_ids[trap], strict=True)
    assert sorted(found) == sorted(zip(LOG["animal"].astype(str), LOG["occasion"], LOG["trap"], strict=True))
    assert trapping.usage == pytest.approx(usage)
    metres = trapping.places.metres
    assert np.hypot(*(metres - metres[0]).T) == pytest.approx(np.hypot(X, Y), abs=0.05)


@pytest.mark.parametrize(
    "use",
    [
        {f"usage.{at + 1}": row for at, row in enumerate(USAGE)},
        {str(at + 1): row for at, row in enumerate(USAGE)},
        {f"Night {at + 1}": np.where(row, "yes", "no") for at, row in enumerate(USAGE)},
        {"usage": ["".join(map(str, column)) for column in USAGE.T]},
        {"usage": [int("".join(map(str, column))) for column in USAGE.T]},
        {"start": FIRST + 1, "end": LAST},
    ],
)
def test_each_way_of_giving_the_use_of_traps(use):
    assert_same(read(LOG, TRAPS.assign(**use)))


def test_an_effort_keeps_each_traps_total_and_the_occasions_on_which_it_caught():
    trapping = read(LOG, TRAPS.assign(effort=USAGE.sum(axis=0)))
    assert trapping.usage.sum(axis=0) == pytest.approx(USAGE.sum(axis=0))
    assert (trapping.usage[tuple(trapping.captures[:, 1:].T)] == 1).all()


def test_dated_captures_with_dated_columns_or_with_a_start_and_an_end():
    dated = LOG.drop(columns="occasion").assign(date=DAYS[LOG["occasion"] - 1].strftime("%Y-%m-%d"))
    assert_same(read(dated, TRAPS.assign(**dict(zip(DAYS.strftime("%Y-%m-%d"), USAGE, strict=False)))))
    spans = {"start": DAYS[FIRST].strftime("%Y-%m-%d 00:00"), "end": DAYS[LAST].strftime("%Y-%m-%d 00:00")}
    assert_same(read(dated, TRAPS.assign(**spans)))
    assert_same(read(LOG, TRAPS.assign(**spans), occasion="1d"))
    assert len(read(dated.assign(count=2), TRAPS.assign(**spans), detector="count").captures) == 2 * len(LOG)
    with pytest.raises(InputError, match="`--occasion=1d`"):
        read(LOG, TRAPS.assign(**spans))


def test_weekly_dates_are_occasions_and_a_week_with_no_capture_counts():
    weeks = DAYS[0] + pd.to_timedelta(7 * (LOG["occasion"] - 1), "D")
    dated = LOG.drop(columns="occasion").assign(date=weeks.dt.strftime("%Y-%m-%d"))[LOG["occasion"] != 3]
    assert set(read(dated, TRAPS.assign(effort=6)).captures[:, 1]) == {0, 1, 3, 4, 5}


def degrees(longitude):
    azimuths, lengths = np.degrees(np.arctan2(X, Y)), np.hypot(X, Y)
    return Geod(ellps="WGS84").fwd([longitude] * 16, [60.0] * 16, azimuths.tolist(), lengths.tolist())[:2]


@pytest.mark.parametrize("longitude", [-6.4, 179.998])
def test_a_camera_export_is_projected_and_cut_into_occasions(longitude):
    east, north = degrees(longitude)
    times = {"deploymentStart": DAYS[FIRST], "deploymentEnd": DAYS[LAST]}
    deployments = pd.DataFrame(
        {"deploymentID": "d" + TRAPS["trap"], "locationID": TRAPS["trap"], "latitude": north, "longitude": east}
        | {name: days.strftime("%Y-%m-%dT00:00:00Z") for name, days in times.items()}
    )
    lynx = {"deploymentID": "d" + LOG["trap"], "eventStart": DAYS[LOG["occasion"] - 1].strftime("%Y-%m-%dT21:30:00Z")}
    lynx = pd.DataFrame(lynx).assign(scientificName="Lynx pardinus", count=1, individualID=LOG["animal"].astype(str))
    observations = pd.concat([lynx[:5].assign(scientificName="Vulpes vulpes", individualID=""), lynx])
    observations.insert(0, "observationID", [f"o{at}" for at in range(len(observations))])
    assert_same(read(observations, deployments, species="Lynx pardinus"))
    with pytest.raises(InputError, match='`--species="Lynx pardinus"`'):
        read(observations, deployments)
    moved = deployments[:1].assign(deploymentID="again", latitude=60.01, deploymentStart="2024-03-08T00:00:00Z")
    with pytest.raises(InputError, match=r"from this station's first place.*`--site=deploymentID`"):
        read(lynx, pd.concat([deployments, moved.assign(deploymentEnd="2024-03-09T00:00:00Z")]))


@pytest.mark.parametrize(("gap", "joint"), [(" ", ""), ("\t", " "), (",", ",")])
def test_the_text_files_of_secr(tmp_path, gap, joint):
    lines = [gap.join(["Wood", str(a), str(k), trap, "FM"[a % 2]]) for a, k, trap in LOG.itertuples(index=False)]
    (tmp_path / "capt.txt").write_text(
        "# A survey\n# Session ID Occasion Detector sex\n" + "\n".join([*lines, "Wood NONE 6 0"])
    )
    lines = [
        gap.join([f" {trap}", f"{x:g}", f"{y:g}", joint.join(map(str, use)), f"/{x / 100:g}", "oak # a remark"])
        for (trap, x, y), use in zip(TRAPS.itertuples(index=False), USAGE.T, strict=True)
    ]
    (tmp_path / "trap.txt").write_text("\n\n".join(lines))
    trapping = read(tmp_path / "capt.txt", tmp_path / "trap.txt", units={"distance": "m"})
    assert_same(trapping)
    assert set(trapping.trait("sex")) == {"F", "M"}
    assert trapping.trap_covariate("V1") == pytest.approx(X / 100)


def test_a_minus_sign_or_a_column_says_that_an_animal_died():
    last = LOG.drop_duplicates("animal", keep="last").query("occasion == 4").index[0]
    for log in (LOG.assign(dead=LOG.index == last), LOG.assign(occasion=LOG["occasion"].where(LOG.index != last, -4))):
        assert sorted(read(log, TRAPS).ends)[:2] == [4, 6]


def test_other_units_counts_in_a_column_and_places_for_names():
    everywhere = np.ones(USAGE.shape)
    assert_same(read(LOG, pd.DataFrame({"Station": TRAPS["trap"], "x_km": X / 1000, "y_km": Y / 1000})), everywhere)
    assert_same(read(LOG.merge(TRAPS).drop(columns="trap"), TRAPS), everywhere)
    assert len(read(LOG.assign(count=2), TRAPS, detector="count").captures) == 2 * len(LOG)
    assert "Counted once" in read(pd.concat([LOG, LOG[:1]]), TRAPS).notes[0]


def test_the_size_of_cells_comes_from_their_spacing_even_on_a_turned_or_oblong_grid():
    turned = pd.DataFrame(CELLS.to_numpy() @ [[0.99, 0.141], [-0.141, 0.99]], columns=["x", "y"])
    for cells, hectares in ((CELLS, 0.25), (turned, 0.25), (CELLS.assign(y=1.4 * CELLS["y"]), 0.35)):
        assert model(LOG, TRAPS, region=cells).region.hectares == pytest.approx(hectares, rel=0.001)


EAST, NORTH = degrees(-6.4)
BARE = TRAPS.rename(columns={"x (m)": "x", "y (m)": "y"})
ADVISED = {
    "--units.distance=m": (LOG, BARE),
    "--columns.longitude=x": (LOG, BARE.assign(x=EAST, y=NORTH)),
    "--columns.x=": (LOG, TRAPS.rename(columns={"x (m)": "across (m)", "y (m)": "up (m)"})),
    "--columns.effort=trap_nights": (LOG, TRAPS.assign(trap_nights=USAGE.sum(axis=0))),
    "--columns.effort=active": (LOG, TRAPS.assign(**{f"active{at + 1}": row for at, row in enumerate(USAGE)})),
    "--occasion=7d": (LOG, TRAPS.assign(effort=7 * USAGE.sum(axis=0))),
    "--by session": (pd.concat([LOG.assign(session="spring"), LOG.assign(session="autumn")]), TRAPS),
    "--ids=drop": (pd.concat([LOG, LOG[:2].assign(animal="unknown")]), TRAPS),
    "--columns.trap=box": (LOG.rename(columns={"trap": "box"}), TRAPS),
    "--visit=trip": (LOG.rename(columns={"occasion": "trip"}), TRAPS),
}


@pytest.mark.parametrize("advice", ADVISED)
def test_a_doubt_is_refused_with_an_option_that_works(advice, tmp_path, capsys, monkeypatch):
    understood = []

    def only_read(request, table, call=""):
        understood.append(request.model.read(table, request.reading, request.settings))
        raise InputError("There is no need to fit it.")

    monkeypatch.setattr(Request, "fit", only_read)
    files = [str(tmp_path / name) for name in ("log.csv", "traps.csv")]
    for table, file in zip(ADVISED[advice], files, strict=True):
        table.to_csv(file, index=False)
    command = ["spatial", *files, "--detector=proximity"]
    assert main(command)
    assert not understood
    first = re.search(r"`(--[^`]+)`", " ".join(capsys.readouterr().err.split()))[1]
    assert first.startswith(advice)
    main([*command, *shlex.split(first)])
    assert len(understood[-1].trapping.captures) == len(LOG)


@pytest.mark.parametrize(
    ("log", "traps", "options", "message"),
    [
        (LOG, TRAPS, {"detector": None}, "What kind of trap.*`--detector=proximity`.*--detector=count"),
        (LOG, TRAPS, {"detector": "single"}, "Use one of proximity, count, multi"),
        (LOG, TRAPS, {"detector": "multi"}, "another trap on that occasion.*`--detector=proximity`"),
        (LOG, TRAPS[1:], {}, "'T0' is not in the column 'trap'"),
        (LOG, pd.concat([TRAPS, TRAPS[:1]]), {}, "both give trap 'T0'"),
        (LOG, None, {}, "Give a table of the traps"),
        (LOG, TRAPS.assign(effort=[0] + [6] * 15), {}, "fewer than the occasions on which this trap caught"),
        (LOG, TRAPS.assign(**{f"o{at}": int(at != 2) for at in range(1, 7)}), {}, "when that trap was not in use"),
        (LOG, TRAPS.assign(o1=1, o2=1), {}, "is beyond the 2 occasions"),
        (LOG, TRAPS.assign(**{"x (m)": [4e6, *X[1:]]}), {}, "over 1,000 km from most of the others"),
        (LOG, TRAPS.assign(**{"x (m)": [None, *X[1:]]}), {}, "does not say where this is"),
        (LOG.assign(occasion=LOG["occasion"] + 2015), TRAPS, {}, "holds years.*`--by occasion`"),
        (LOG.assign(dead=1), TRAPS, {}, "caught after it had died"),
        (LOG.drop_duplicates("animal"), TRAPS, {}, "range over which they move cannot be learnt"),
        (LOG, TRAPS, {"density": "forest"}, "needs the `region` option"),
        (LOG, TRAPS, {"detection": "bait"}, "cannot use 'bait'"),
        (LOG, TRAPS, {"detection": "(1|animal)"}, "a formula needs from 2 to 12"),
        (LOG, TRAPS, {"movement": "trap"}, "differs from this animal's first value"),
        (LOG, TRAPS, {"region": CELLS + 5000}, "from any cell of"),
        (LOG, TRAPS, {"region": CELLS.assign(habitat=CELLS["x"] < 400)}, "`--columns.habitat=habitat`"),
        (LOG, TRAPS, {"region": CELLS.assign(area_ha=25)}, "Check the units of their areas"),
        (LOG, TRAPS, {"region": CELLS * np.random.default_rng(0).random(CELLS.shape)}, "even grid|same cell"),
    ],
)
def test_bad_input_is_refused_with_its_cause(log, traps, options, message):
    with pytest.raises(InputError, match=message):
        model(log, traps, **options)
