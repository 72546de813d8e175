"""The sampler on densities whose moments and integrals are known."""

from dataclasses import dataclass

import numpy as np
import pytest

from unseen.sampling.density import Smooth
from unseen.sampling.importance import Goal, sample
from unseen.sampling.mode import approach, find_mode


@dataclass
class Banana:
    """x is standard normal, and each other coordinate is normal around bend·x². It integrates to 1."""

    bend: float
    width: float

    def log_density(self, points):
        return self.with_gradient(points)[0]

    def with_latent(self, points, rng):
        return self.log_density(points), points[:, :1]

    def with_gradient(self, points):
        x = points[:, :1]
        off = (points[:, 1:] - self.bend * x**2) / self.width
        heights = -(x[:, 0] ** 2 + (off**2).sum(axis=1) + points.shape[1] * np.log(2 * np.pi)) / 2
        by_x = -x + 2 * self.bend * x * off.sum(axis=1, keepdims=True) / self.width
        return heights - off.shape[1] * np.log(self.width), np.hstack([by_x, -off / self.width])


def sampled(density, dimension, ridge=0):
    mode = find_mode(density, np.ones(dimension))
    return sample(density, mode, Goal(2000, 2000), np.random.default_rng(0), ridges=[ridge])


def assert_right(draws, density):
    x, y = draws.points[:, :2].T
    np.testing.assert_array_equal(draws.latent[:, 0], x)
    assert draws.log_evidence == pytest.approx(0, abs=0.1)
    assert draws.weights @ x**2 == pytest.approx(1, abs=0.15)
    assert draws.weights @ y == pytest.approx(density.bend, abs=0.15 * density.bend + 0.03)


def test_the_mode_of_a_normal_density_gives_its_covariance_and_integral():
    mode = find_mode(Banana(0, 0.01), np.array([20.0, -5, 3]))
    np.testing.assert_allclose(mode.point, 0, atol=1e-6)
    np.testing.assert_allclose(mode.covariance, np.diag([1, 1e-4, 1e-4]), atol=1e-7)
    assert mode.log_evidence == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("density", "dimension", "ridge", "method"),
    [
        (Banana(0, 0.3), 30, 0, "importance sampling"),
        (Banana(1, 0.1), 4, 0, "importance sampling"),
        (Banana(0.25, 0.4), 3, 1, "adaptive importance sampling"),
    ],
)
def test_the_quickest_reliable_method_is_used(density, dimension, ridge, method):
    draws, reliable = sampled(density, dimension, ridge=ridge)
    assert reliable
    assert draws.method == method
    assert draws.effective >= 2000
    assert_right(draws, density)


def test_a_log_density_alone_is_enough():
    class Plain(Smooth):
        log_density = Banana(0.2, 0.5).log_density

    draws, _ = sample(Plain(), find_mode(Plain(), np.ones(3)), Goal(2000, 2000), np.random.default_rng(0))
    assert draws.log_evidence == pytest.approx(0, abs=0.1)


def test_gradients_alone_come_near_the_mode():
    np.testing.assert_allclose(approach(Banana(0.1, 0.3), np.full(5, 2.0), 0.1 * np.eye(5)).point, 0, atol=0.15)


def test_a_density_out_of_reach_is_not_passed_as_reliable():
    assert not sampled(Banana(3, 0.001), 8)[1]
