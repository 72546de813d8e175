"""The posterior over coefficients and families: each family is sampled, and weighted by its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.errors import UnseenError
from unseen.numerics.arrays import Array
from unseen.sampling.draws import Draws
from unseen.sampling.importance import Goal, SamplingError, sample
from unseen.sampling.mode import Mode, find_mode
from unseen.sampling.weights import effective_size, normalise, resample
from unseen.sites.families import Family
from unseen.sites.likelihood import Parameters
from unseen.sites.model import Model
from unseen.sites.priors import CoefficientPrior
from unseen.sites.records import Records

FEWEST_DRAWS = 200
# A family whose approximate weight is below this is not sampled; the margin covers that approximation's error.
_NEGLIGIBLE = 1e-6
# In units of `Records.cost`: the work below which extra draws go unnoticed, and the most for one try at annealing.
_UNNOTICED_WORK = 3e6
_ANNEALING_WORK = 6e8


@dataclass(frozen=True, eq=False)
class Branch:
    """One family. Without draws, its evidence is Laplace's approximation."""

    model: Model
    mode: Mode
    draws: Draws | None = None

    @property
    def log_evidence(self) -> float:
        return (self.draws or self.mode).log_evidence


@dataclass(frozen=True, eq=False)
class Posterior:
    records: Records
    branches: tuple[Branch, ...]

    @cached_property
    def shares(self) -> Array:
        """The probability of each family."""
        return normalise(np.array([branch.log_evidence for branch in self.branches]))

    @property
    def leading(self) -> Branch:
        return self.branches[int(self.shares.argmax())]

    @property
    def sampled(self) -> list[tuple[Model, Draws]]:
        return [(branch.model, branch.draws) for branch in self.branches if branch.draws]

    @cached_property
    def parameters(self) -> list[Parameters]:
        """The draws of each sampled family."""
        return [model.parameters(draws.points) for model, draws in self.sampled]

    @cached_property
    def weights(self) -> Array:
        """The weights of all those draws, in the same order."""
        return normalise(np.concatenate([draws.log_weights - np.log(len(draws)) for _, draws in self.sampled]))

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    def evenly(self, size: int, rng: np.random.Generator) -> list[Parameters]:
        """Draws of equal weight, by family."""
        return self.select(resample(self.weights, size, rng))

    def select(self, chosen: Array) -> list[Parameters]:
        """The draws at these positions among all the weights, by family."""
        families = []
        for draws in self.parameters:
            own = chosen[(chosen >= 0) & (chosen < len(draws))]
            families += [draws[own]] if own.size else []
            chosen = chosen - len(draws)
        return families


def default_goal(records: Records) -> Goal:
    """At least 1,000, and more where they cost next to nothing."""
    return Goal(1000, float(np.clip(_UNNOTICED_WORK / records.cost, 1000, 5000)))


def infer(
    records: Records, families: Sequence[Family], prior: CoefficientPrior, goal: Goal, rng: np.random.Generator
) -> Posterior:
    branches = []
    start = np.zeros(records.abundance.size + records.detection.size)
    for family in families:
        model = Model(records, family, prior)
        mode = find_mode(model, np.append(start, [-1.0] * bool(family.parameter)))
        start = start if family.parameter else mode.point
        branches.append(Branch(model, mode))
    if not np.isfinite([branch.log_evidence for branch in branches]).any():
        raise UnseenError("The model cannot be evaluated on these data. Check the offsets and the coefficient prior.")

    # Each family needs draws in proportion to its weight, which the draws themselves then revise.
    posterior = Posterior(records, tuple(branches))
    while True:
        shares = posterior.shares
        revised = tuple(
            _sampled(branch, share, goal, rng) for branch, share in zip(posterior.branches, shares, strict=True)
        )
        if revised == posterior.branches:
            return posterior
        posterior = Posterior(records, revised)


def _sampled(branch: Branch, share: float, goal: Goal, rng: np.random.Generator) -> Branch:
    if share < _NEGLIGIBLE or (branch.draws and branch.draws.effective >= share * goal.least):
        return branch
    wanted = Goal(*(np.clip((1.2 * share + 0.1) * draws, FEWEST_DRAWS, draws) for draws in goal))
    model = branch.model
    budget = _ANNEALING_WORK / model.gradient_cost
    try:
        draws = sample(model, branch.mode, wanted, rng, ridges=model.ridges, budget=budget, posterior_share=share)
    except SamplingError as error:
        raise SamplingError(
            f"No sound answer was found for the {model.family.label} family: {error}. The data probably say too "
            "little about some coefficients. Use fewer covariates, or a firmer prior with the `coefficient_prior` "
            'option (`--coefficient-prior="normal(0, 1)"`).'
        ) from None
    return Branch(model, branch.mode, draws.trimmed())
