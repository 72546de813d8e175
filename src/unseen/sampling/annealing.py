"""Annealed importance sampling: slower than plain importance sampling, and far less dependent on the proposal.

Each draw starts from the proposal and is carried toward the posterior by Hamiltonian moves through a series of
blends of the two. The draws stay independent and weighted, so they face the same check as any others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.sampling.density import Density
from unseen.sampling.draws import Draws
from unseen.sampling.proposals import StudentT

LEAPS = 4
_ACCEPTANCE = 0.7


class _Swarm(NamedTuple):
    """Points, with the log density and gradient of the proposal (index 0) and the posterior (index 1)."""

    points: Array
    heights: Array
    gradients: Array


def anneal(density: Density, start: StudentT, size: int, stages: int, rng: np.random.Generator) -> Draws:
    """Carry `size` draws through `stages` blends, at a cost of `LEAPS` gradients a draw and stage."""

    def place(points: Array) -> _Swarm:
        heights, gradients = zip(start.with_gradient(points), density.with_gradient(points), strict=True)
        return _Swarm(points, np.array(heights), np.array(gradients))

    swarm = place(start.draw(size, rng))
    log_weights = np.zeros(size)
    stride = 0.5
    blends = np.linspace(0, 1, stages + 1) ** 2
    for stage in track(range(stages), "Annealing", total=stages):
        blend = blends[stage + 1]
        log_weights += (blend - blends[stage]) * (swarm.heights[1] - swarm.heights[0])
        swarm, accepted = _move(swarm, place, np.array([1 - blend, blend]), start.root, stride, rng)
        stride *= np.exp(accepted - _ACCEPTANCE)
    return Draws(swarm.points, density.with_latent(swarm.points, rng)[1], log_weights, "annealed importance sampling")


@np.errstate(all="ignore")  # a trajectory that flies off is simply rejected
def _move(
    swarm: _Swarm, place: Callable[[Array], _Swarm], blend: Array, root: Array, stride: float, rng: np.random.Generator
) -> tuple[_Swarm, float]:
    """One Hamiltonian move of every point, and the share accepted."""

    def force(at: _Swarm) -> Array:
        pull: Array = np.tensordot(blend, at.gradients, 1) @ root
        return pull

    # Strides differ between draws, because a ridge is narrow in some places and wide in others.
    strides = stride * np.exp(0.5 * rng.standard_normal((len(swarm.points), 1)))
    momentum = rng.standard_normal(swarm.points.shape)
    before = blend @ swarm.heights - np.vecdot(momentum, momentum) / 2
    moved = swarm
    for _ in range(LEAPS):
        momentum = momentum + strides / 2 * force(moved)
        moved = place(moved.points + strides * momentum @ root.T)
        momentum = momentum + strides / 2 * force(moved)
    after = blend @ moved.heights - np.vecdot(momentum, momentum) / 2
    accept = after - before > -rng.exponential(size=len(after))
    kept = _Swarm(
        np.where(accept[:, None], moved.points, swarm.points),
        np.where(accept, moved.heights, swarm.heights),
        np.where(accept[:, None], moved.gradients, swarm.gradients),
    )
    return kept, float(accept.mean())
