import pickle

import numpy as np
import oracles
import pytest

from unseen import Counts, ImproperPosteriorError, Socks, estimate

FOREST = "binomial(5, 0.6)"
GRID = {"pairs": 50, "singletons": 50}


def test_two_lynx_seen():
    lynx = estimate(Counts([2], detection=0.3), prior=FOREST)
    assert lynx.pmf(range(6)) == pytest.approx([0, 0, 0.1160749, 0.3656360, 0.3839178, 0.1343712], abs=1e-7)
    assert lynx.log_evidence == pytest.approx(-1.7223645793613225)
    assert (lynx.left_out.mass, lynx.left_out.is_bound) == (0, True)


def test_a_zero_likelihood_is_never_undone():
    lynx = estimate(Counts([2], detection=0.3), prior=FOREST)
    later = lynx.update(Counts([0] * 100, detection=0.3))
    assert later.pmf(2) == pytest.approx(1)
    assert later.pmf(0) == 0
    assert lynx.median() == 4


def test_a_floor_lets_zero_come_back():
    lynx = estimate(Counts([2], detection=0.3, floor=0.001), prior=FOREST)
    assert lynx.pmf(4) == pytest.approx(0.3839178, abs=3e-4)
    later = lynx.update(Counts([0] * 100, detection=0.3, floor=0.001))
    assert later.pmf(0) == pytest.approx(1)
    assert later.pmf(5) == pytest.approx(8.298755e-75, rel=1e-6, abs=0)


def test_misreport_names_the_report_that_it_doubts():
    lynx = estimate(Counts([2] + [0] * 100, detection=0.3, misreport=0.001, max_report=5), prior=FOREST)
    assert lynx.log_evidence == pytest.approx(-13.36433648243871)
    assert "report of 2 is taken to be wrong" in lynx.notes[0]


def test_later_data_revive_values_that_were_negligible():
    first = estimate(Counts([9], detection=0.3), prior="poisson(30)")
    assert first.update(Counts([45] * 10, detection=0.3)).mean() == pytest.approx(111.4, abs=0.05)


def test_a_long_chain_of_updates_pools_and_pickles():
    lynx, empty = estimate(Counts([2], detection=0.3), prior=FOREST), Counts([0], detection=0.3)
    for _ in range(20_000):
        lynx = lynx.update(empty)
    assert len(lynx.model.observations) == 1
    assert pickle.loads(pickle.dumps(lynx)).logpmf(3) == pytest.approx(
        np.log(0.3656360 / 0.1160749) + 20_000 * np.log(0.7)
    )


def test_eleven_odd_socks():
    socks = estimate(Socks(odd=11))
    assert (socks.median(), socks.interval(), socks.joint_mode()) == (44, (24, 81), {"pairs": 16, "singletons": 5})
    assert socks.mean() == pytest.approx(46.01273366172563, rel=1e-10)
    assert socks.mean() == pytest.approx(2 * socks["pairs"].mean() + socks["singletons"].mean())
    assert socks.left_out.is_bound
    assert 0 < socks.left_out.mass < 1e-12
    assert estimate(prior="baath()").joint_mode() == {"pairs": 8, "singletons": 3}


def test_the_classic_grid_says_what_it_cuts_off():
    socks = estimate(Socks(odd=11), limits=GRID)
    assert socks.mean() == pytest.approx(45.94047332475045, rel=1e-10)
    assert "cut off 0.1% of the probability" in socks.notes[0]


def test_a_flat_prior_needs_limits_and_then_they_decide():
    with pytest.raises(ImproperPosteriorError, match="--limits pairs="):
        estimate(Socks(odd=11), prior="flat")
    socks = estimate(Socks(odd=11), prior="flat", limits=GRID)
    assert socks.log_evidence == pytest.approx(-0.561691762735735)
    assert "decide the answer" in socks.notes[0]
    likeliest = socks.maximum_likelihood()
    assert likeliest.ties == tuple({"pairs": 0, "singletons": n} for n in range(11, 51))
    assert likeliest.at_edge


def test_the_whole_table():
    table = estimate(Socks(odd=11), limits=GRID).to_frame()
    assert list(table) == [
        *["pairs", "singletons", "total", "prior", "likelihood", "posterior"],
        *["log_prior", "log_likelihood", "log_posterior"],
    ]
    prior = oracles.baath(table["pairs"], table["singletons"])
    assert table["prior"].to_numpy() == pytest.approx(prior / prior.sum(), abs=1e-12)
    joint = table["prior"] * table["likelihood"]
    assert table["posterior"].to_numpy() == pytest.approx((joint / joint.sum()).to_numpy())
    assert list(estimate(Counts([2], 0.3), prior=FOREST).to_frame()["total"]) == [0, 1, 2, 3, 4, 5]
