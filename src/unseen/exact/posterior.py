"""The answer: a prior and observations, with the sums over them as a cache."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.deferred import Deferred
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.notes import Note
from unseen.core.quantity import Quantity
from unseen.core.uncertain import checked_level
from unseen.core.validation import positive, probability
from unseen.display import Displayed
from unseen.errors import ImproperPosteriorError, InputError, UnseenError
from unseen.exact import frames, notes
from unseen.exact.advance import Advanced
from unseen.exact.average import Average, solve
from unseen.exact.chain import Chain, checked, flattened
from unseen.exact.cloud import Cloud, cloud_of
from unseen.exact.continuous import ContinuousPrior, Marginalised, MixedPrior, whole_model
from unseen.exact.derived import derive
from unseen.exact.details import details_of
from unseen.exact.functions import UserFunction
from unseen.exact.likeliest import Likeliest, joint_mode, maximum_likelihood
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL, Observation, Prior, pooled
from unseen.exact.rates import Rate
from unseen.exact.solution import LeftOut, Solution
from unseen.progress import working

if TYPE_CHECKING:
    import pandas as pd


class RelativeEvidence(float):
    """A log evidence under an improper prior. Only differences between models with that same prior mean anything."""

    def __repr__(self) -> str:
        return f"{float(self)!r} (up to the improper prior's constant)"


class Posterior(Deferred, Displayed):
    """The distribution of the total, given the data, as `estimate` returns it.

    It has every method of `Distribution`. It never changes: `update` and `advance` return a new one.

    Examples
    --------
    >>> import unseen
    >>> lynx = unseen.estimate(unseen.Counts([2], detection=0.3), prior="binomial(5, 0.6)")
    >>> lynx.median(), lynx.interval(), lynx.known
    (4, (2, 5), 2)
    """

    def __init__(self, prior: Prior | None, observations: Sequence[Observation], limits: Mapping[str, int]) -> None:
        self.given_prior, self.limits = prior, limits
        self._history: Chain = (checked(observations), None)
        self._unpooled: Chain = self._history

    def update(self, *observations: Observation) -> "Posterior":
        """Add more data on the same population. The order of updates does not matter, except for removal passes.

        Parameters
        ----------
        *observations
            Any designs, or likelihoods of your own.

        Returns
        -------
        Posterior
            It is summed when first asked for a number.

        Examples
        --------
        >>> import unseen
        >>> lynx = unseen.estimate(unseen.Counts([2], detection=0.3), prior="binomial(5, 0.6)")
        >>> lynx.update(unseen.Counts([0] * 100, detection=0.3)).interval()
        (2, 2)
        """
        later = Posterior(self.given_prior, (), self.limits)
        later._history = (checked(observations), self._history)
        later._unpooled = (observations, (self.model.observations, None) if "model" in vars(self) else self._unpooled)
        return later

    @property
    def observations(self) -> tuple[Observation, ...]:
        """All the data, as they were given; after `advance`, those given since."""
        return flattened(self._history)

    @cached_property
    def model(self) -> Model:
        return whole_model(self.given_prior, pooled(flattened(self._unpooled)), self.limits)

    @cached_property
    def solution(self) -> Solution:
        with working("Summing"):
            solution = solve(self.model)
            if self._marginalised:
                cell = joint_mode(solution)
                cell[TOTAL] = int(self.model.total(*map(np.array, cell.values())))
                self._marginalised.check_priors({name: np.array([float(value)]) for name, value in cell.items()})
        return solution

    @property
    def continuous(self) -> Mapping[str, ContinuousPrior]:
        """The prior on each continuous unknown, by name."""
        if self._marginalised:
            return self._marginalised.priors
        return self.given_prior.continuous if isinstance(self.given_prior, MixedPrior) else {}

    @cached_property
    def cloud(self) -> Cloud:
        with working("Integrating"):
            return cloud_of(self.solution, self._marginalised or Marginalised([], self.continuous, self.model))

    @property
    def _marginalised(self) -> Marginalised | None:
        return next((each for each in self.model.observations if isinstance(each, Marginalised)), None)

    @property
    def prior(self) -> Prior:
        """The prior on the whole numbers, which is the default if none was given."""
        return self.model.prior

    @property
    def unknowns(self) -> tuple[str, ...]:
        """The names of the whole-number unknowns."""
        return self.model.unknowns

    @property
    def total(self) -> Distribution:
        """The distribution of the total, which the posterior's own methods describe too."""
        return self.solution.marginal(TOTAL)

    @property
    def known(self) -> int:
        """The fewest that the data allow."""
        return int(max((observation.low for observation in self.model.observations), default=0))

    @property
    def left_out(self) -> LeftOut:
        """How much probability lies outside what was summed."""
        return self.solution.left_out

    @cached_property
    def before(self) -> "Posterior | None":
        """The prior within the limits, as a distribution; None if it is improper."""
        before = Posterior(self.prior, self.model.no_data, self.model.limits)
        try:
            before.solution  # noqa: B018
        except ImproperPosteriorError:
            return None
        return before

    @cached_property
    def log_prior_mass(self) -> float:
        """The log of the prior's weights summed; taken as 0 for an improper prior."""
        if self.prior.normalised and not self.limits:
            return 0.0
        return self.before.solution.log_weight if self.before else 0.0

    @property
    def log_evidence(self) -> float:
        """The log probability of the data. Under an improper prior it holds up to a constant, and prints so."""
        value = self.solution.log_weight - self.log_prior_mass
        earlier = self.prior.log_evidence if isinstance(self.prior, Advanced) else 0.0
        is_proper = (self.prior.normalised or self.before) and not isinstance(earlier, RelativeEvidence)
        return value + earlier if is_proper else RelativeEvidence(value + earlier)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What a reader of this answer must be told, such as that the prior decides it."""
        with working("Checking what decides the answer"):
            return (*(note for each in self.observations for note in each.remarks), *notes.about(self.solution))

    @cached_property
    def detection(self) -> dict[str, Rate]:
        """The posterior of each detection rate that was unknown, by name."""
        return self.solution.rates()

    @property
    def models(self) -> dict[str, tuple[float, Distribution]]:
        """Where models were averaged, each one's weight and its own answer."""
        solution = self.solution
        if not isinstance(solution, Average):
            return {}
        return {name: (solution.weights[name], part.marginal(TOTAL)) for name, part in solution.parts.items()}

    def __getitem__(self, name: str) -> Any:
        """The marginal distribution of one unknown.

        Parameters
        ----------
        name
            The unknown's name, or "total".

        Returns
        -------
        Distribution or Quantity
            A `Quantity` if the unknown is continuous.

        Examples
        --------
        >>> import unseen
        >>> socks = unseen.estimate(unseen.Socks(odd=11))
        >>> socks["singletons"].interval()
        (1, 17)
        """
        if name in self.continuous:
            return self.cloud.marginal(name)
        return self.solution.marginal(self.model.name(name))

    def derive(self, function: Callable[..., Any]) -> Distribution | Quantity:
        """The distribution of a function of the unknowns.

        Parameters
        ----------
        function
            Its arguments name the unknowns, and `total` may be among them. It may take arrays or single values.

        Returns
        -------
        Distribution or Quantity
            A `Distribution` for whole numbers and a `Quantity` for fractions. For True and False, a `Distribution` on
            0 and 1 that also has the `probability` of True.

        Examples
        --------
        >>> import unseen
        >>> socks = unseen.estimate(unseen.Socks(odd=11))
        >>> socks.derive(lambda pairs, total: 2 * pairs / total)
        <Quantity: median 0.87, 95% between 0.652 and 0.978>
        >>> socks.derive(lambda total: total > 50)
        <Chance: 3...%>
        """
        own = UserFunction(function, "function")
        with working("Deriving"):
            return derive(self.solution, own, self.cloud if self.continuous.keys() & own.names else None)

    def advance(self, *, survival: float = 1, arrivals: float = 0) -> "Posterior":
        """Let the population change before the next look, which `update` then adds.

        The result's `log_evidence` covers all looks. Limits, and detection rates that were unknown, do not carry over.

        Parameters
        ----------
        survival
            The probability that each individual is still there.
        arrivals
            The expected number of newcomers, by birth or immigration. Their number is Poisson.

        Returns
        -------
        Posterior
            The total at the next look, with no upper bound if any may arrive.

        Examples
        --------
        >>> import unseen
        >>> lynx = unseen.estimate(unseen.Counts([2], detection=0.3), prior="binomial(5, 0.6)")
        >>> round(lynx.mean(), 2), round(lynx.advance(survival=0.5, arrivals=2).mean(), 2)
        (3.54, 3.77)
        """
        survival = probability(survival, "Survival")
        arrivals = positive(arrivals, "The expected number of arrivals") if arrivals != 0 else 0.0
        if len(self.unknowns) > 1 or self.continuous:
            names = ", ".join([*self.unknowns, *self.continuous])
            raise InputError(f"`advance` follows a total alone, but this posterior has several unknowns: {names}.")
        with working("Advancing"):
            return Posterior(
                Advanced(self.solution, survival, arrivals, self.log_evidence, notes.carried(self.notes, self.model)),
                (),
                {},
            )

    def details(self, level: float = 0.95) -> Details:
        """What outputs show beside the total.

        Parameters
        ----------
        level
            That of any intervals.

        Returns
        -------
        Details
            Findings, assumptions, tables and pictures, as plain data.

        Examples
        --------
        >>> import unseen
        >>> list(unseen.estimate(unseen.Counts([23, 19, 30])).details().exhibits)
        [...'joint'...]
        """
        return details_of(self, checked_level(level))

    def joint_mode(self) -> dict[str, int]:
        """The most probable combination of the whole-number unknowns.

        Returns
        -------
        dict
            Each unknown's value, by name.

        Examples
        --------
        >>> import unseen
        >>> socks = unseen.estimate(unseen.Socks(odd=11))
        >>> socks.joint_mode()
        {'pairs': 16, 'singletons': 5}
        """
        return joint_mode(self.solution)

    def maximum_likelihood(self) -> Likeliest:
        """The values, among those that the prior and limits leave in play, that make the data most probable.

        Returns
        -------
        Likeliest
            Its `ties` hold every such combination.

        Examples
        --------
        >>> import unseen
        >>> lynx = unseen.estimate(unseen.Counts([2], detection=0.3), prior="binomial(5, 0.6)")
        >>> lynx.maximum_likelihood()
        <Likeliest: total 5, at a limit>
        """
        return maximum_likelihood(self.solution)

    def to_frame(self) -> "pd.DataFrame":
        """The whole table of the calculation.

        Returns
        -------
        pandas.DataFrame
            The whole-number unknowns and their total, with the prior, likelihood and posterior, and the log of each.

        Examples
        --------
        >>> import unseen
        >>> lynx = unseen.estimate(unseen.Counts([2], detection=0.3), prior="binomial(5, 0.6)")
        >>> lynx.to_frame().shape
        (6, 7)
        """
        return frames.whole_table(self.solution, self.log_prior_mass)

    def __repr__(self) -> str:
        try:
            return "\n".join([super().__repr__(), *(f"Note: {note}" for note in self.notes)])
        except UnseenError as error:
            return f"<Posterior with no answer yet: {error}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # The sums travel too, so that work done in another process is not done again. A long chain would not pickle.
        cache = {name: value for name, value in vars(self).items() if name not in ("_history", "_unpooled", "cloud")}
        return Posterior, (self.given_prior, self.observations, self.limits), cache
