"""How the answer moves under other reasonable priors, and if an assumption fails."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.quantity import Quantity
from unseen.core.wording import as_arguments, figure, shown
from unseen.decisions.answers import is_fit, leader_of, level_for, typed
from unseen.decisions.estimates import Estimates
from unseen.designs.design import Design
from unseen.display import Displayed
from unseen.errors import ImpossibleDataError, ImproperPosteriorError, InputError, UnseenError
from unseen.exact.model import Model
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Prior, Vague
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta
from unseen.priors.counting import NegBinomial, Poisson
from unseen.priors.reading import as_prior
from unseen.priors.socks import Baath
from unseen.progress import track

if TYPE_CHECKING:
    import pandas as pd


RANGE_COLUMNS = ("lowest_median", "highest_median", "highest_top")
_PROBLEMS = {ImproperPosteriorError: "no upper end", ImpossibleDataError: "the data are impossible"}

Totals = dict[str, Callable[[], Distribution | Quantity]]  # by name, each worked out when called


@dataclass(frozen=True, repr=False)
class Sensitivity(Displayed):
    """One row per prior or broken assumption, the given answer first: its median and interval, or its `problem`.

    Examples
    --------
    >>> import unseen
    >>> tried = sensitivity(unseen.estimate(unseen.Serials([2, 6, 7, 14])), ["flat"])
    >>> tried
    <Sensitivity: medians from 16 to 17 under 2 priors>
    """

    result: Any
    level: float
    rows: tuple[dict[str, Any], ...]
    departures: tuple[str, ...]  # the rows in which an assumption is broken, and the prior is as given
    arguments: str  # as they were given, for a report

    @property
    def notes(self) -> tuple[str, ...]:
        """Those of the given answer."""
        return tuple(self.result.notes)

    def brief(self) -> dict[str, Any]:
        """The range of the medians, and the highest top of an interval."""
        medians, highs = ([row[end] for row in self.rows if not row["problem"]] for end in ("median", "high"))
        return dict(zip(RANGE_COLUMNS, (min(medians), max(medians), max(highs)), strict=True))

    def to_frame(self) -> "pd.DataFrame":
        """The `rows` as a data frame.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import unseen
        >>> tried = sensitivity(unseen.estimate(unseen.Serials([2, 6, 7, 14])), ["flat"])
        >>> list(tried.to_frame()["high"])
        [32, 42]
        """
        import pandas as pd

        return pd.DataFrame(self.rows)

    def __repr__(self) -> str:
        lowest, highest, _ = map(figure, self.brief().values())
        tried = "priors and assumptions" if self.departures else "priors"
        return f"<Sensitivity: medians from {lowest} to {highest} under {len(self.rows)} {tried}>"


def sensitivity(result: Any, priors: Sequence[Any] | None = None, *, level: float | None = None) -> Any:
    """The answer again under other reasonable priors, and with each assumption broken that the data cannot test.

    Parameters
    ----------
    result
        A posterior, a fit, answers by group, or a comparison, of which the best model is taken.
    priors
        Priors on the total to try, and nothing else. By default they are three vague priors; for an informative
        prior, one that expects half as many, one that expects twice as many and one twice as unsure; and other
        priors on detection. A fit gets other priors on its coefficients.
    level
        The probability that an interval holds: 0.95, or that of the fit.

    Returns
    -------
    Sensitivity
        `rows` has each answer. Answers by group come back as such, with the range of each group's answers added.

    Examples
    --------
    >>> import unseen
    >>> tanks = unseen.estimate(unseen.Serials([2, 6, 7, 14]))
    >>> [(row["prior"], row["high"]) for row in sensitivity(tanks, ["flat"]).rows]
    [('1/(N+1) (as given)', 32), ('flat', 42)]
    """
    priors = [priors] if isinstance(priors, str | Prior | dict) else priors
    result = typed(result)
    if isinstance(result, Estimates):
        grouping, call = result.grouping, f"unseen.sensitivity({result.grouping.call}{as_arguments(priors=priors)})"
        return grouping.also(partial(sensitivity, priors=priors, level=level or grouping.recipe.level), call).run()
    result = leader_of(result)
    level = level_for(result, level)
    if isinstance(result, Posterior):
        broken = _under_departures(result) if priors is None else {}
        totals, departures = _under_priors(result, priors) | broken, tuple(broken)
    elif not is_fit(result):
        raise InputError(f"Give `sensitivity` a posterior, a fit, a comparison or groups, not {shown(result)}.")
    elif priors is not None:
        raise InputError("`priors` are priors on one population's total. For a fit, give `coefficient_prior` to it.")
    else:
        totals, departures = {"as fitted": lambda: result.answer, **result.alternatives()}, result.departures
    rows = [{"prior": name, **_answer(totals[name], level)} for name in track(totals, "Trying alternatives")]
    return Sensitivity(result, level, tuple(rows), departures, as_arguments(priors=priors, level=level))


def _answer(total: Callable[[], Distribution | Quantity], level: float) -> dict[str, Any]:
    try:
        return {**total().summary(level), "problem": None}
    except UnseenError as error:
        return {**dict.fromkeys(["median", "low", "high"]), "problem": _PROBLEMS.get(type(error), "no reliable answer")}


def _under_priors(posterior: Posterior, priors: Sequence[Any] | None) -> Totals:
    model = posterior.model
    totals: Totals = {f"{model.prior} (as given)": lambda: posterior}
    if priors is not None:
        others = {str(prior): prior for prior in map(as_prior, priors)}
    else:
        others = {f"{prior}{why}": prior for why, prior in _reasonable(posterior) if str(prior) != str(model.prior)}
    totals |= {name: partial(Posterior, prior, model.observations, model.limits) for name, prior in others.items()}
    return totals | _solved(_on_detection(model) if priors is None else {})


def _under_departures(posterior: Posterior) -> Totals:
    model = posterior.model
    found = [model.replacing(observation, observation.departures) for observation in model.observations]
    return _solved({name: other for others in found for name, other in others.items()})


def _solved(models: Mapping[str, Model]) -> Totals:
    return {name: partial(Posterior, model.prior, model.observations, model.limits) for name, model in models.items()}


def _on_detection(model: Model) -> dict[str, Model]:
    """The model's own variants, and rates that lean toward the ends or the middle."""
    found = dict(model.variants)
    for design in (each for each in model.observations if isinstance(each, Design)):
        others = {f"detection {prior}": design.under(prior) for prior in (Beta(0.5, 0.5), Beta(2, 2))}
        found |= model.replacing(design, {name: other for name, other in others.items() if other})
    return found


def _reasonable(posterior: Posterior) -> Iterator[tuple[str, Prior]]:
    given, before = posterior.prior, posterior.before
    if len(posterior.unknowns) > 1 and not isinstance(given, Baath):
        yield from (("", Vague(exponent)) for exponent in (1, 0))
        yield from (("", _Tempered(given, power)) for power in (0.5, 2) if before)
        return
    on_total = given.with_total if isinstance(given, Baath) else lambda prior: prior
    yield from (("", on_total(Vague(exponent))) for exponent in ((1,) if isinstance(given, Baath) else (1, 0, 2)))
    if before and not isinstance(given, Vague) and before.mean() > 0 and math.isfinite(before.std()):
        mean, sd = before.mean(), before.std()
        for why, centre, spread in (("half as many", 0.5, 0.5), ("twice as many", 2, 2), ("less sure", 1, 2)):
            centre, spread = (float(f"{value:.3g}") for value in (centre * mean, spread * sd))
            if max(centre, spread) < 1e15:
                yield f" ({why})", on_total(NegBinomial(centre, spread) if spread**2 > centre else Poisson(centre))


class _Tempered(Prior):
    """A prior raised to a power, which makes any prior more or less sure of itself."""

    normalised = False

    def __init__(self, prior: Prior, power: float) -> None:
        self._prior, self._power = prior, power
        self.unknowns, self.opaque = prior.unknowns, prior.opaque

    @property
    def bounds(self) -> Any:
        return self._prior.bounds

    def tail_along(self, growing: frozenset[str]) -> float:
        freedom = len(growing) - 1
        return self._power * (self._prior.tail_along(growing) + freedom) - freedom

    def log_weight(self, *values: Array) -> Array:
        return np.asarray(self._power * self._prior.log_weight(*values))

    def __str__(self) -> str:
        return f"the given prior, {'half' if self._power < 1 else 'twice'} as sure"
