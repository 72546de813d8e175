"""Hamiltonian moves, on a density whose moments and integral are known, and in a fit's rescaled coordinates."""

import numpy as np
import pytest
from scipy import stats

from unseen.models.open import fit_open, simulate_open
from unseen.regression.rescaling import Rescaled
from unseen.sampling.density import Smooth
from unseen.sampling.draws import Draws
from unseen.sampling.importance import SamplingError
from unseen.sampling.moves import moved

PAIRS = 5


class Bananas(Smooth):
    """In each pair, x is standard normal and y is normal around x²/2. It integrates to e³."""

    def log_density(self, points):
        x, y = points[:, :PAIRS], points[:, PAIRS:]
        return 3 - (x**2 + ((y - x**2 / 2) / 0.5) ** 2).sum(axis=1) / 2 - PAIRS * np.log(np.pi)


class Valleys(Smooth):
    """Two peaks, with no way between them."""

    def log_density(self, points):
        return -((np.abs(points) - 1) ** 2).sum(axis=1) / (2 * 0.02**2)


def rough(density, points):
    return Draws(points, points[:, :0], density.log_density(points) - stats.norm.logpdf(points, 0, 0.5).sum(axis=1), "")


def test_moves_find_the_tails_and_the_evidence_from_a_start_that_is_too_narrow():
    rng = np.random.default_rng(0)
    draws = moved(Bananas(), rough(Bananas(), rng.normal(0, 0.5, (1000, 2 * PAIRS))), 1000, rng)
    assert stats.kstest(draws.points[:, :PAIRS].ravel(), "norm").pvalue > 0.01
    assert draws.points[:, PAIRS:].mean() == pytest.approx(0.5, abs=0.05)
    assert draws.log_evidence == pytest.approx(3, abs=0.1)
    assert draws.effective == pytest.approx(1000)


def test_chains_that_do_not_mix_are_refused(monkeypatch):
    monkeypatch.setattr("unseen.sampling.moves._ROUNDS", (3, 3, 6, 12))
    rng = np.random.default_rng(0)
    points = rng.choice([-1, 1], (300, 2)) + rng.normal(0, 0.02, (300, 2))
    with pytest.raises(SamplingError, match="correlation"):
        moved(Valleys(), rough(Valleys(), points), 200, rng)


def test_rescaled_effects_keep_the_posterior_and_have_the_right_gradient():
    study = simulate_open(10, 600, 200, 0.7, np.random.default_rng(0).uniform(0.3, 0.7, 10))
    branch = fit_open(study, "1", "(1|occasion)", arrivals="1", draws=4000).posterior.leading
    weighted, rescaled = branch.draws, Rescaled(branch.density, branch.peak.point)
    assert weighted.method == "importance sampling"

    points = weighted.points[:3]
    assert rescaled.with_gradient(points)[1] == pytest.approx(
        Smooth.with_gradient(rescaled, points)[1], rel=1e-3, abs=0.01
    )
    draws = rescaled.moved(weighted, 1000, np.random.default_rng(0))
    mean = weighted.weights @ weighted.points
    sd = np.sqrt(weighted.weights @ (weighted.points - mean) ** 2)
    assert (abs(draws.points.mean(axis=0) - mean) < 0.15 * sd).all()
    assert draws.points.std(axis=0) == pytest.approx(sd, rel=0.12)
    assert draws.log_evidence == pytest.approx(weighted.log_evidence, abs=0.08)
