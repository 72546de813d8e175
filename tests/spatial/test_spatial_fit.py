import json
import pickle

import numpy as np
import pandas as pd
import pytest

import unseen
from unseen.cli import main
from unseen.core.notes import NoteKind

X, Y = 100.0 * np.indices((6, 6)).reshape(2, -1)
TRAPS = pd.DataFrame({"trap": range(36), "x (m)": X, "y (m)": Y})
CELLS = pd.DataFrame(50.0 * np.indices((23, 23)).reshape(2, -1).T - 300, columns=["x", "y"])


def by_hand(homes, scales, rates, seed=0):
    """Six occasions of hair snags, simulated without the library."""
    squares = np.square(homes[:, None] - np.column_stack([X, Y])).sum(axis=2)
    chances = -np.expm1(-rates * np.exp(-squares / (2 * np.square(scales).reshape(-1, 1))))
    animal, occasion, trap = np.nonzero(np.random.default_rng(seed).random((len(homes), 6, 36)) < chances[:, None])
    return pd.DataFrame({"animal": animal + 1, "occasion": occasion + 1, "trap": trap})


HOMES = np.random.default_rng(1).uniform(-325, 825, (100, 2))
LOG = by_hand(HOMES, 65, 0.3)


@pytest.fixture(scope="module")
def fit():
    return unseen.fit_spatial(LOG, TRAPS, detector="proximity", detection="1")


def holds(answer, truth):
    low, high = answer.interval()
    return low <= truth <= high


def test_the_density_the_range_and_the_centres_are_found(fit):
    assert holds(fit.density("ha"), 100 / 11.5**2)
    assert holds(fit.movement, 65)
    assert fit.notes == ()
    animals = fit.animals
    misses = np.hypot(*(animals[["x", "y"]].to_numpy() - HOMES[animals.index.astype(int) - 1]).T) / animals["error"]
    assert 0.7 < np.sqrt(np.mean(misses**2)) < 1.3


def test_the_total_near_the_traps_and_over_other_cells(fit):
    near = np.hypot(HOMES[:, :1] - X, HOMES[:, 1:] - Y).min(axis=1) < fit.model.trapped_radius
    assert holds(fit.total, len({*np.flatnonzero(near) + 1, *LOG["animal"]}))
    expected = 11.5**2 * fit.density("ha").mean()
    assert fit.total_over(CELLS).mean() == pytest.approx(expected, rel=0.02)
    assert fit.total_over(pd.DataFrame({"area (km2)": [1, 0.3225]})).mean() == pytest.approx(expected, rel=0.02)


def test_a_wide_region_changes_nothing_but_the_headline(fit):
    bounded = unseen.fit_spatial(LOG, TRAPS, detector="proximity", detection="1", region=CELLS, draws=400)
    assert bounded.max_log_likelihood == pytest.approx(fit.max_log_likelihood, abs=0.005)
    assert holds(bounded.total, 100)
    assert bounded.total.mean() == pytest.approx(11.5**2 * bounded.density("ha").mean(), rel=0.02)
    assert (bounded.notes, bounded.answer) == ((), bounded.total)


def test_a_region_that_cuts_through_the_animals_reach_says_so():
    core = CELLS.query("0 <= x <= 500 and 0 <= y <= 500")
    bounded = unseen.fit_spatial(LOG, TRAPS, detector="proximity", detection="1", region=core, draws=200)
    assert NoteKind.ASSUMPTION in [note.kind for note in bounded.notes]
    assert bounded.total.quantile(0) >= bounded.known


def test_the_answer_depends_on_neither_units_nor_the_origin(fit):
    moved = pd.DataFrame({"trap": range(36), "x (km)": X / 1000 + 730, "y (km)": Y / 1000 + 4100})
    other = unseen.fit_spatial(LOG, moved, detector="proximity", detection="1")
    assert other.density("ha").interval() == pytest.approx(fit.density("ha").interval(), rel=0.01)


def test_the_default_finds_a_response_that_would_mislead_the_textbook_model():
    log = unseen.simulate_spatial(TRAPS, 6, 1.5, 0.12, 65, detector="multi", response=6, seed=1)
    default, textbook = (
        unseen.fit_spatial(log, TRAPS, detector="multi", detection=each, draws=300) for each in (None, "1")
    )
    assert default.variants.loc[["response", "response, unequal"], "weight"].sum() > 0.99
    assert holds(default.density("ha"), 1.5)
    assert default.density("ha").median() > textbook.density("ha").median()


def test_sexes_that_differ_are_noticed_and_can_be_allowed_for():
    male = np.arange(100) % 3 == 0
    log = by_hand(HOMES, np.where(male, 120, 45), 0.4, seed=1)
    log["sex"] = np.where(log["animal"] % 10 == 0, None, np.where(male[log["animal"] - 1], "M", "F"))
    pooled, apart = (
        unseen.fit_spatial(log, TRAPS, detector="proximity", detection="1", movement=each, draws=300)
        for each in ("1", "sex")
    )
    assert "spread between ranges" in pooled.check.failed
    assert not apart.check.failed
    assert apart.data == pooled.data
    assert apart.log_evidence > pooled.log_evidence + 10
    assert (apart.classes["sigma_low"] < [45, 120]).all()
    assert (apart.classes["sigma_high"] > [45, 120]).all()


def test_the_default_allows_for_ranges_that_differ_without_being_told_whose():
    rng = np.random.default_rng(0)
    homes = rng.uniform(-600, 1100, (700, 2))
    log = by_hand(homes, np.where(np.arange(700) % 3, 40, 100), 0.3)
    default, textbook = (
        unseen.fit_spatial(log, TRAPS, detector="proximity", detection=each, draws=300) for each in (None, "1")
    )
    assert holds(default.density("ha"), 700 / 17**2)
    assert holds(default.movement, 60)
    assert textbook.density("ha").interval()[1] < 700 / 17**2
    assert "Animals differ" in default.details().findings


def test_a_random_effect_of_traps_finds_the_good_ones():
    quality = np.random.default_rng(2).normal(0, 0.9, 9)
    block = (X // 200 * 3 + Y // 200).astype(int)
    log = by_hand(HOMES, 65, 0.3 * np.exp(quality[block]))
    mixed = unseen.fit_spatial(log, TRAPS.assign(block=block), detector="proximity", detection="(1|block)", draws=200)
    assert np.corrcoef(mixed.random_effects["mean"], quality)[0, 1] > 0.7
    assert mixed.spreads["low"].item() < quality.std() < mixed.spreads["high"].item()


@pytest.mark.parametrize("detector", ["proximity", "count", "multi"])
def test_the_simulator_catches_as_many_as_the_theory_says(detector):
    traps = pd.DataFrame({"trap": [1, 2], "x (m)": [0, 30], "y (m)": [0, 0]})
    log = unseen.simulate_spatial(traps, 3, 8000, 0.8, 20, detector=detector)
    mask = np.mgrid[-120:150, -120:120].reshape(2, -1).T
    hazards = 0.8 * np.exp(-np.square(mask[:, None] - [[0, 0], [30, 0]]).sum(axis=2) / 800)
    nightly = {"count": hazards, "proximity": -np.expm1(-hazards), "multi": -np.expm1(-hazards.sum(axis=1))}[detector]
    assert len(log) == pytest.approx(0.8 * 3 * nightly.sum(), rel=0.05)
    assert log["animal"].nunique() == pytest.approx(0.8 * -np.expm1(-3 * hazards.sum(axis=1)).sum(), rel=0.04)


def test_a_fit_can_be_kept_and_drawn(fit, tmp_path):
    assert pickle.loads(pickle.dumps(fit)).density().median() == fit.density().median()
    for kind in ("traps", "density", "check"):
        unseen.plot(fit, kind=kind).savefig(tmp_path / "picture.png")


def test_the_command_gives_the_density_as_json(capsys):
    files = ["examples/lynx_captures.csv", "examples/lynx_cameras.csv"]
    assert not main(["spatial", *files, "--detector=count", "--draws=200", "--json"])
    record = json.loads(capsys.readouterr().out)
    assert record["density"]["per"] == "100 km2"
    assert record["density"]["low"] < 20 < record["density"]["high"]


def test_a_class_that_makes_no_difference_loses_a_little_evidence(fit):
    log = LOG.assign(sex=np.where(LOG["animal"] % 2, "F", "M"))
    apart = unseen.fit_spatial(log, TRAPS, detector="proximity", detection="1", movement="sex", draws=200)
    assert -4 < apart.log_evidence - fit.log_evidence < 0
