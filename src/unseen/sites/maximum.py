"""The maximum-likelihood fit, for comparison with other programs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unseen.progress import working
from unseen.sampling.mode import find_mode
from unseen.sampling.ridges import Profile
from unseen.sites.posterior import Branch
from unseen.sites.priors import ScaledPrior
from unseen.sites.summaries import coefficient_index, user_coefficients

# The prior is faded out in steps. Where the maximum lies at infinity, the last step comes within about 1e-5 of it.
_PRIOR_POWERS = (1e-2, 1e-4, 1e-7)
_RUNAWAY_STEP = 0.2
_RUNAWAY_SD = 20
_NUDGE = 1e-6


@dataclass(frozen=True)
class MaximumLikelihood:
    family: str
    log_likelihood: float
    aic: float
    coefficients: pd.DataFrame
    """`estimate` and `se`, with the same index as the fit's coefficients."""
    parameters: dict[str, float]
    """The family's dispersion or zero inflation."""
    at_boundary: bool
    """The likelihood has no peak: it is level or still rising as some estimate runs to its limit."""


@working("Maximising the likelihood")
def maximise(branch: Branch) -> MaximumLikelihood:
    point, profile = branch.mode.point, Profile(branch.model, branch.mode, branch.model.ridges[0])
    if profile.has_mass_far_from_mode():  # the highest peak may lie further along the ridge
        points = np.vstack([point, profile.peaks().points])
        point = points[branch.model.log_likelihood(points).argmax()]
    for power in _PRIOR_POWERS:
        model = replace(branch.model, prior=ScaledPrior(), prior_power=power)
        mode = find_mode(model, point, tolerance=1e-8, flattest=power / 10)
        point, last_step = mode.point, np.abs(mode.point - point).max()
    draws = model.parameters(np.vstack([point, point + _NUDGE * np.eye(model.size)]))
    values = user_coefficients(model.records, draws)
    jacobian = (values[:, 1:] - values[:, :1]) / _NUDGE
    errors = np.sqrt(np.vecdot(jacobian @ mode.covariance, jacobian))
    height = float(model.log_likelihood(point[None])[0])
    family = model.family
    return MaximumLikelihood(
        family.name,
        height,
        2 * (model.size - height),
        pd.DataFrame({"estimate": values[:, 0], "se": errors}, coefficient_index(model.records)),
        {family.parameter: float(family.from_score(point[-1]))} if family.parameter else {},
        bool(last_step > _RUNAWAY_STEP or mode.covariance.diagonal().max() > _RUNAWAY_SD**2),
    )
