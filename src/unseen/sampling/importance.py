"""Sampling that checks itself: start from the mode, and refit the proposal until the draws pass."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from unseen.errors import UnseenError
from unseen.sampling.density import Density
from unseen.sampling.draws import MINOR, Draws
from unseen.sampling.mode import Mode
from unseen.sampling.proposals import MixtureProposal, StudentT, refit
from unseen.sampling.ridges import Profile, RidgeProposal

# The share of its draws that each successive proposal must be worth; patience grows as refitting stops helping.
_EFFICIENCIES = (0.6, 0.45, 0.35, 0.25, 0.15, 0.1, 0.05)
_FEW_DIMENSIONS = 20  # in more, small flaws in the proposal add up, and refitting mends fewer of them
_CONVINCING = 0.3  # in a curved posterior, draws that are worth a smaller share have been seen to miss a whole tail
_SLIGHT = 0.01  # of the final answer
_PILOT = 1100  # just enough for 1,000 effective draws from a posterior that is all but normal
_SMALLEST_PILOT = 100  # fewer draws have no tail to judge
_SHOULDER_DEPTH = 4  # a shoulder lower than this, in log density, holds under 2% of the mass


class SamplingError(UnseenError):
    """No method gave draws that passed the check."""


class Goal(NamedTuple):
    """Effective draws: the number that must be reached, and a larger one to reach if draws come easily."""

    least: float
    wished: float


def sample(
    density: Density,
    mode: Mode,
    goal: Goal,
    rng: np.random.Generator,
    *,
    ridges: Sequence[int] = (),
    follow: bool = True,
    posterior_share: float = 1,
    same_curvature: bool = False,
) -> tuple[Draws, bool]:
    """Weighted draws, and whether they are reliable and worth at least `goal.least` independent ones.

    `ridges` are the coordinates along which the density may stretch much further than its peak suggests; with `follow`,
    the profile of the first is followed where that may be so. The others may have a shoulder below the peak.
    `posterior_share` is this density's share of the final answer, and `same_curvature` is as in `Profile`.
    """
    dimension = mode.point.size
    overall, mixture = _first_proposal(density, mode, ridges[1:])
    pilot = ceil(max(min(1.1 * goal.wished, _PILOT), min(40 * dimension, 2 * goal.least), _SMALLEST_PILOT))
    worth_following = follow and ridges and dimension > 1 and not (same_curvature and posterior_share < MINOR)
    profile = Profile(density, mode, ridges[0], posterior_share, same_curvature) if worth_following else None
    along_ridge = None
    # Refitting throws draws away, which is not worth it if they are costly or matter little.
    patience = min(_FEW_DIMENSIONS / dimension, 0.4 if same_curvature or posterior_share < MINOR else 1)
    for attempt, efficiency in enumerate(patience * np.array(_EFFICIENCIES)):
        if profile and along_ridge is None and (attempt == 1 or (attempt == 0 and profile.has_mass_far_from_mode())):
            peaks = profile.peaks()
            along_ridge = RidgeProposal(peaks, ridges[0], ridges) if len(peaks.points) > 2 else None
        effective = max(goal.least, goal.wished * min(1, 2.5 * efficiency))
        method = "adaptive importance sampling" if attempt else "importance sampling"
        wide_share = 0.25 if attempt else min(0.05 * len(ridges), 0.25)  # one that needed refitting may hide more
        proposal = mixture.with_wide_parts(ridges, wide_share)
        proposal = proposal.beside(along_ridge, 0.5 if attempt else 0.85) if along_ridge else proposal
        draws = _gather(
            partial(_weigh, density, proposal, method, rng), ceil(pilot * 1.4**attempt), effective, efficiency
        )
        if draws.is_reliable(effective, posterior_share):
            return draws, True
        overall, mixture = refit(overall, draws)
    return draws, False


def sample_once(
    density: Density, mode: Mode, goal: Goal, rng: np.random.Generator, ridges: Sequence[int], posterior_share: float
) -> tuple[Draws, bool]:
    """Draws from the first proposal alone, and whether they were good enough, for a caller with another way."""
    _, mixture = _first_proposal(density, mode, ridges)
    proposal = mixture.with_wide_parts(ridges, 0.1)
    effective = max(goal.least, goal.wished * _CONVINCING)
    pilot = min(ceil(effective / _CONVINCING), _PILOT)
    # A tail that is missed in a slight part of the answer cannot move that answer.
    efficiency = _EFFICIENCIES[-1] if posterior_share < _SLIGHT else _CONVINCING
    draws = _gather(partial(_weigh, density, proposal, "importance sampling", rng), pilot, effective, efficiency)
    return draws, draws.efficiency >= efficiency and draws.is_reliable(effective, posterior_share)


def _first_proposal(density: Density, mode: Mode, shoulders: Sequence[int]) -> tuple[StudentT, MixtureProposal]:
    """A bell curve at the mode, and the same with another beside it along each of these axes that has a shoulder."""
    overall = StudentT(mode.point, mode.covariance, freedom=4 * mode.point.size)
    mixture = MixtureProposal((overall,), np.ones(1))
    for shoulder in map(overall.shoulder, shoulders):
        if density.log_density(shoulder.centre[None])[0] > mode.log_density - _SHOULDER_DEPTH:
            mixture = mixture.beside(shoulder, 0.35)
    return overall, mixture


def _weigh(density: Density, proposal: MixtureProposal, method: str, rng: np.random.Generator, size: int) -> Draws:
    points = proposal.draw(size, rng)
    heights, latent = density.with_latent(points, rng.spawn(1)[0])  # so that a rounding error moves no later point
    return Draws(points, latent, heights - proposal.log_density(points), method)


def _gather(draw: Callable[[int], Draws], pilot: int, effective: float, least_efficiency: float) -> Draws:
    """Keep drawing until there are enough, unless the draws turn out to be worth too little."""
    draws = draw(pilot)
    if not np.isfinite(draws.log_weights.max()):
        raise SamplingError("no draw could have produced the data")
    while draws.effective < effective and draws.efficiency >= least_efficiency:
        draws += draw(ceil(1.05 * (effective - draws.effective) / draws.efficiency) + 32)
    return draws
