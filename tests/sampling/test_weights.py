"""The weight diagnostics, held to ArviZ's."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from unseen.sampling.draws import Draws
from unseen.sampling.weights import pareto_smooth, resample


@pytest.mark.parametrize("spread", [0.3, 1, 3])
@pytest.mark.parametrize("size", [200, 4000])
def test_smoothing_agrees_with_arviz(spread, size):
    log_weights = spread * np.random.default_rng(size).standard_t(8, (3, size))
    # ArviZ takes log likelihoods, and so negates what it is given.
    expected_logs, expected_shapes = array_stats.psislw(-log_weights, axis=-1)
    weights, shapes = pareto_smooth(log_weights)
    np.testing.assert_allclose(shapes, expected_shapes, rtol=1e-6)
    np.testing.assert_allclose(weights, np.exp(expected_logs), rtol=1e-6)


def test_the_shape_of_a_known_tail_is_found():
    log_weights = 0.9 * np.random.default_rng(0).exponential(size=100_000)
    assert pareto_smooth(log_weights)[1] == pytest.approx(0.9, abs=0.15)
    assert not Draws(*np.zeros((2, 100_000, 1)), log_weights, "").is_reliable(1)


def test_ties_are_judged_without_a_fit():
    assert pareto_smooth(np.zeros(500))[1] == 0
    assert pareto_smooth(np.append(np.full(499, -np.inf), 0))[1] == np.inf


def test_resampling_keeps_each_share_to_within_one_draw():
    weights = np.array([0.5, 0, 0.123, 0.377, 0])
    tally = np.bincount(resample(weights, 100, np.random.default_rng(0)), minlength=5)
    assert (np.abs(tally - 100 * weights) < 1).all()
