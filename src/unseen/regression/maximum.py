"""The maximum-likelihood fit, for comparison with other programs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unseen.progress import working
from unseen.regression.modes import VariantMode, expanded
from unseen.regression.priors import ScaledPrior
from unseen.regression.summaries import coefficient_index, user_coefficients
from unseen.sampling.mode import find_mode
from unseen.sampling.ridges import Profile

# The prior is faded out in steps. Where the maximum lies at infinity, the last step comes within about 1e-5 of it.
_PRIOR_POWERS = (1e-2, 1e-4, 1e-7)
# A true peak hardly moves in that last step, and is far narrower than a prior of sd 1.
_RUNAWAY_STEP, _RUNAWAY_SD = 0.2, 20
_NUDGE = 1e-6
_EXTRA_NODES = 24  # for three decimals in the log likelihood, where sampling needs one


@dataclass(frozen=True)
class MaximumLikelihood:
    """The result of `Fit.maximum_likelihood`. Sampled random effects are integrated out by Laplace's method."""

    family: str
    log_likelihood: float
    aic: float
    coefficients: pd.DataFrame
    """`estimate` and `se`, with the same index as the fit's coefficients."""
    parameters: dict[str, float]
    """The scalars, such as a dispersion, and the spread of each random effect."""
    at_boundary: bool
    """The likelihood has no peak: it is level or still rising as some estimate runs to its limit."""


@working("Maximising the likelihood")
def maximise(peak: VariantMode) -> MaximumLikelihood:
    density, point = peak.density, peak.point
    model, size = density.model, density.score_slice.stop
    if model.ridge and (profile := Profile(peak.seen, peak.mode, density.ridges[0])).has_mass_far_from_mode():
        points = np.vstack([point, peak.plain(profile.peaks().points)])  # the highest may lie along the ridge
        point = points[density.log_likelihood(points).argmax()]
    effects = list(range(size, density.size))
    for power in _PRIOR_POWERS:
        density = replace(density, prior=ScaledPrior(), prior_power=power, extra_nodes=_EXTRA_NODES)
        peak = expanded(density, point, effects)
        peak = replace(peak, mode=find_mode(peak.seen, peak.mode.point, tolerance=1e-8, flattest=power / 10))
        point, last_step = peak.point, np.abs(peak.point - point)[:size].max()

    draws = density.parameters(np.vstack([point, point + _NUDGE * np.eye(size, density.size)]))
    values, covariance = user_coefficients(model, draws), peak.mode.covariance
    jacobian = (values[:, 1:] - values[:, :1]) / _NUDGE
    errors = np.sqrt(np.vecdot(jacobian @ covariance[:size, :size], jacobian))
    height = peak.mode.log_density - float(density.log_prior(draws)[0])
    height -= np.linalg.slogdet(np.linalg.inv(covariance)[size:, size:] / (2 * np.pi))[1] / 2
    spreads = {f"{each.parameter} (1|{each.name})": sd for each, sd in zip(model.factors, draws.spreads, strict=True)}
    return MaximumLikelihood(
        density.variant.name,
        float(height),
        float(2 * (size - height)),
        pd.DataFrame({"estimate": values[:, 0], "se": errors}, coefficient_index(model)),
        {name: float(values[0]) for name, values in (draws.scalars | spreads).items()},
        bool(last_step > _RUNAWAY_STEP or covariance.diagonal().max() > _RUNAWAY_SD**2),
    )
