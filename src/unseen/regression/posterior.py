"""The posterior over coefficients and variants: each variant is sampled, and weighted by its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from unseen.errors import UnseenError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.progress import track
from unseen.regression.blocks import runs
from unseen.regression.density import VariantDensity
from unseen.regression.modes import VariantMode, find_peaks, is_costly
from unseen.regression.parameters import ParameterDraws, Variant
from unseen.regression.priors import CoefficientPrior
from unseen.regression.protocol import FittedModel
from unseen.regression.rescaling import Rescaled
from unseen.sampling.draws import Draws
from unseen.sampling.importance import Goal, SamplingError, sample, sample_once
from unseen.sampling.weights import effective_size, normalise, resample

FEWEST_DRAWS = 200  # fewer cannot show a heavy tail in their weights

# A variant whose approximate weight is below this is not sampled; the margin covers that approximation's error.
# Where draws are costly the data are many or the effects whitened, and the approximation is close.
_NEGLIGIBLE, _NEGLIGIBLE_IF_COSTLY = 1e-6, 5e-4
_SLIGHT_SHARE = 0.06  # of the draws, for any variant: enough to correct its evidence and to show its own total
# In units of `FittedModel.cost`: the work below which extra draws go unnoticed.
_UNNOTICED_WORK = 3e6
_CLEARLY = 0.75  # the two share their data, so they differ by less than independent fits would
_PERHAPS = 0.65  # by Laplace's approximation, which errs upward, since it misses the tail toward low detection


@dataclass(frozen=True, eq=False)
class Branch:
    """One variant. Without draws, its evidence is Laplace's approximation."""

    peak: VariantMode
    draws: Draws | None = None

    @property
    def density(self) -> VariantDensity:
        return self.peak.density

    @property
    def variant(self) -> Variant:
        return self.density.variant

    @property
    def log_evidence(self) -> float:
        return (self.draws or self.peak.mode).log_evidence


@dataclass(frozen=True, eq=False)
class CoefficientPosterior:
    model: FittedModel
    prior: CoefficientPrior
    branches: tuple[Branch, ...]
    is_overruled: bool = False
    """Whether the draws were moved along the ridge, to where the model's second opinion puts them."""

    @cached_property
    def _log_priors(self) -> Array:
        priors = np.array([branch.variant.prior for branch in self.branches])
        return np.asarray(np.log(priors / priors.sum()))

    @cached_property
    def shares(self) -> Array:
        """The probability of each variant."""
        return normalise(self._log_priors + [branch.log_evidence for branch in self.branches])

    @property
    def log_evidence(self) -> float:
        return float(log_sum(self._log_priors + [branch.log_evidence for branch in self.branches]))

    @property
    def leading(self) -> Branch:
        return self.branches[int(self.shares.argmax())]

    @property
    def sampled(self) -> list[tuple[VariantDensity, Draws]]:
        return [(branch.density, branch.draws) for branch in self.branches if branch.draws]

    @cached_property
    def parameters(self) -> list[ParameterDraws]:
        """The draws of each sampled variant."""
        return [density.parameters(draws.points, draws.latent) for density, draws in self.sampled]

    @cached_property
    def weights(self) -> Array:
        """The weights of all those draws, in the same order."""
        shares = [share for branch, share in zip(self.branches, self.shares, strict=True) if branch.draws]
        weights = np.concatenate(
            [share * draws.weights for share, (_, draws) in zip(shares, self.sampled, strict=True)]
        )
        return np.asarray(weights / weights.sum())

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    @property
    def ridge_levels(self) -> Array:
        """Each draw's average of the linear predictor of the model's `ridge`, with its random effects."""
        ridge, factors = self.model.ridge, list(enumerate(self.model.factors))
        shares = {at: np.bincount(each.codes) / len(each.codes) for at, each in factors if each.parameter == ridge}
        return np.concatenate(
            [
                draws.coefficients[ridge][0] + sum(share @ draws.effects[at] for at, share in shares.items())
                for draws in self.parameters
            ]
        )

    def evenly(self, size: int, rng: np.random.Generator) -> list[ParameterDraws]:
        """Draws of equal weight, by variant."""
        return self.select(resample(self.weights, size, rng))

    def select(self, chosen: Array) -> list[ParameterDraws]:
        """The draws at these positions among all the weights, by variant."""
        variants = []
        for draws in self.parameters:
            own = chosen[(chosen >= 0) & (chosen < len(draws))]
            variants += [draws[own]] if own.size else []
            chosen = chosen - len(draws)
        return variants


def unit_log_likelihoods(model: FittedModel, variants: Sequence[ParameterDraws]) -> Iterator[tuple[Array, Array]]:
    """Some units at a time, with their log likelihoods as units × draws, given any random effects."""
    for alike in track(list(zip(*(model.prepared(draws.variant) for draws in variants), strict=True)), "Scoring"):
        with np.errstate(all="ignore"):
            logs = [
                batch.log_likelihood(terms.at(draws[run]))
                for (batch, terms), draws in zip(alike, variants, strict=True)
                for run in runs(batch, len(draws))
            ]
        yield alike[0][0].units, np.hstack(logs)


def infer(
    model: FittedModel, prior: CoefficientPrior, draws: int | None, rng: np.random.Generator
) -> CoefficientPosterior:
    """By default to 1,000 effective draws, and more where they cost next to nothing."""
    posterior = _weighed(_at_modes(model, prior), draws, rng)
    if (other := model.second_opinion(posterior.leading.variant)) is None:
        return posterior
    opinion = _at_modes(other, prior)
    mode, axis = opinion.leading.peak.mode, opinion.leading.density.ridges[0]
    rough = posterior.weights @ ndtr((mode.point[axis] - posterior.ridge_levels) / mode.covariance[axis, axis] ** 0.5)
    if rough < _PERHAPS:
        return posterior
    try:
        return _reconciled(posterior, _weighed(opinion, FEWEST_DRAWS, rng), rng)
    except SamplingError:  # it has no clear opinion
        return posterior


def _reconciled(
    posterior: CoefficientPosterior, opinion: CoefficientPosterior, rng: np.random.Generator
) -> CoefficientPosterior:
    """Where the second opinion is clearly higher, the draws take its levels. The shear keeps their mean counts."""
    own = posterior.ridge_levels
    shifts = rng.permutation(opinion.ridge_levels[resample(opinion.weights, len(own), rng)]) - own
    if posterior.weights @ (shifts > 0) < _CLEARLY:
        return posterior
    branches = []
    for branch in posterior.branches:
        if branch.draws:
            points = branch.draws.points.copy()
            points[:, branch.density.ridges[0]] += shifts[: len(points)]
            branch, shifts = Branch(branch.peak, replace(branch.draws, points=points)), shifts[len(points) :]
        branches.append(branch)
    return replace(posterior, branches=tuple(branches), is_overruled=True)


def _at_modes(model: FittedModel, prior: CoefficientPrior) -> CoefficientPosterior:
    posterior = CoefficientPosterior(model, prior, tuple(map(Branch, find_peaks(model, prior))))
    if not np.isfinite(posterior.log_evidence):
        raise UnseenError("The model cannot be evaluated on these data. Check the offsets and the coefficient prior.")
    return posterior


def _weighed(posterior: CoefficientPosterior, draws: int | None, rng: np.random.Generator) -> CoefficientPosterior:
    cost = posterior.shares @ [branch.density.cost for branch in posterior.branches]
    goal = Goal(draws, draws) if draws else Goal(1000, float(np.clip(_UNNOTICED_WORK / cost, 1000, 5000)))
    # Each variant needs draws in proportion to its weight, which the draws themselves then revise.
    while True:
        pairs = zip(posterior.branches, posterior.shares, strict=True)
        revised = tuple(_sampled(branch, share, goal, rng) for branch, share in pairs)
        if revised == posterior.branches:
            return posterior
        posterior = replace(posterior, branches=revised)


def _sampled(branch: Branch, share: float, goal: Goal, rng: np.random.Generator) -> Branch:
    negligible = _NEGLIGIBLE_IF_COSTLY if is_costly(branch.density) else _NEGLIGIBLE
    if (share < negligible and not branch.draws) or (branch.draws and branch.draws.effective >= share * goal.least):
        return branch
    wanted = Goal(*(min(1.2 * share + _SLIGHT_SHARE, 1) * draws for draws in goal))
    try:
        return Branch(branch.peak, _draws(branch.peak, wanted, share, rng))
    except SamplingError as error:
        raise SamplingError(
            f"No reliable answer was found for the model {branch.variant.label!r}: {error}. The data probably say too "
            "little about some coefficients. Use fewer covariates, or a firmer prior with the `coefficient_prior` "
            'option (`--coefficient-prior="normal(0, 1)"`).'
        ) from None


def _draws(peak: VariantMode, goal: Goal, share: float, rng: np.random.Generator) -> Draws:
    """In the density's own coordinates. Where importance sampling is not enough, Hamiltonian moves take over."""
    density = peak.density
    if density.model.is_curved:
        draws, stands = sample_once(peak.seen, peak.mode, goal, rng, density.ridges, share)
    else:
        draws, stands = sample(
            peak.seen,
            peak.mode,
            goal,
            rng,
            ridges=density.ridges,
            follow=density.model.follows_ridge,
            posterior_share=share,
            same_curvature=is_costly(density) and density.model.steady_curvature,
        )
    draws = draws.trimmed()
    draws = replace(draws, points=peak.plain(draws.points))
    return draws if stands else Rescaled(density, peak.point).moved(draws, max(int(goal.least) + 1, FEWEST_DRAWS), rng)
