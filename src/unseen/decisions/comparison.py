"""Weigh several models of the same data by their evidence."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.mixture import Mixture
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.units import measure
from unseen.core.wording import figure, percent, shown
from unseen.decisions.answers import answer_of, by_name, distinctly_named, is_fit, kind_of, typed
from unseen.decisions.densities import densities
from unseen.decisions.estimates import Estimates
from unseen.decisions.grouping import with_rivals
from unseen.display import Displayed
from unseen.errors import ImpossibleDataError, InputError
from unseen.estimation import estimate
from unseen.exact.posterior import Posterior, RelativeEvidence
from unseen.exact.protocols import Observation
from unseen.priors.reading import as_prior
from unseen.progress import working

if TYPE_CHECKING:
    import pandas as pd

_NOTED_WEIGHT = 0.025  # a model of less weight cannot move an end of the interval by itself


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Each model's posterior or fit and its weight, and the answer averaged over them.

    Examples
    --------
    >>> from unseen import Counts
    >>> both = compare({"shy": Counts([2], 0.3), "bold": Counts([2], 0.9)}, prior="poisson(3)")
    >>> both.best, both.average.median()
    ('bold', 3)
    """

    posteriors: dict[str, Any]
    weights: dict[str, float]
    total: Distribution
    impossible: tuple[str, ...] = ()  # models that could not have given the data
    level: float | None = None  # that of fits, which are made at one

    @property
    def best(self) -> str:
        """The name of the model with the most weight."""
        return max(self.weights, key=self.weights.__getitem__)

    @property
    def leader(self) -> Any:
        """The posterior or fit of the `best` model."""
        return self.posteriors[self.best]

    @cached_property
    def average(self) -> Distribution | Quantity:
        """The `total` or, for fits that have no region, the density."""
        answers: list[Any] = [answer_of(each) for each in self.posteriors.values()]
        if not isinstance(answers[0], Quantity):
            return self.total
        masses = [weight * each.masses for weight, each in zip(self.weights.values(), answers, strict=True)]
        return Quantity(np.concatenate([each.values for each in answers]), np.concatenate(masses))

    @property
    def models(self) -> dict[str, tuple[float, Distribution | Quantity]]:
        """Each model's weight and its own answer."""
        return {name: (self.weights[name], answer_of(each)) for name, each in self.posteriors.items()}

    @property
    def notes(self) -> tuple[Note, ...]:
        """The notes of the models that carry weight."""
        models: dict[Note, list[str]] = {}
        if self.impossible:
            models[Note(NoteKind.MODEL, "The data are impossible, so the weight is 0.")] = list(self.impossible)
        for name, posterior in self.posteriors.items():
            for note in posterior.notes if self.weights[name] > _NOTED_WEIGHT else ():
                models.setdefault(note, []).append(name)
        return tuple(Note(kind_of(note), f"{', '.join(names)}: {note}") for note, names in models.items())

    def rows(self, level: float | None = None) -> list[dict[str, Any]]:
        """Each model's weight, its own median and interval, and its log evidence.

        Parameters
        ----------
        level
            The probability that an interval holds.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> from unseen import Counts
        >>> both = compare({"shy": Counts([2], 0.3), "bold": Counts([2], 0.9)}, prior="poisson(3)")
        >>> [row["median"] for row in both.rows()]
        [4, 2]
        """
        level = level or self.level or 0.95
        return [
            {"model": name, "weight": self.weights[name], **answer_of(each).summary(level)}
            | {"log_evidence": float(each.log_evidence)}
            for name, each in self.posteriors.items()
        ]

    def brief(self, level: float = 0.95) -> dict[str, Any]:
        """Its row in a table of groups."""
        known = min(each.known for each in self.posteriors.values())
        return {
            **self.total.summary(level),
            **self._density(level),
            "at_least": known,
            "best": self.best,
            "weight": self.weights[self.best],
        }

    def _density(self, level: float) -> dict[str, Any]:
        if self.average is self.total:
            return {}
        return densities(self.average.summary(level), 1, f"per {measure(self.leader.density_unit)}")

    def to_frame(self, level: float | None = None) -> "pd.DataFrame":
        """The `rows` as a data frame.

        Parameters
        ----------
        level
            The probability that an interval holds.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from unseen import Counts
        >>> both = compare({"shy": Counts([2], 0.3), "bold": Counts([2], 0.9)}, prior="poisson(3)")
        >>> list(both.to_frame()["model"])
        ['shy', 'bold']
        """
        import pandas as pd

        return pd.DataFrame(self.rows(level))

    def __repr__(self) -> str:
        weights = ", ".join(f"{name} {percent(weight)}" for name, weight in self.weights.items())
        return f"<Comparison: {weights}; averaged median {figure(self.average.median())}>"


@working("Comparing")
def compare(*candidates: Any, prior: Any = None, limits: Mapping[str, int] | None = None) -> Any:
    """Weigh models of the same data by their evidence, and average their answers.

    Parameters
    ----------
    candidates
        Posteriors, fits or observations, one by one or in a dictionary by name. They are equally probable beforehand.
        One posterior or observation that averages over models stands for those, with the weights that it gives them.
        Answers by group, for the same table, are compared group by group.
    prior, limits
        For observations, as in `estimate`.

    Returns
    -------
    Comparison
        It has the `weights`, the `best` model's name, each model in `posteriors`, and their `average`.
        Answers by group come back as such, with each group's `best` model and its `weight`.

    Examples
    --------
    >>> from unseen import Counts
    >>> compare({"shy": Counts([2, 1], 0.3), "bold": Counts([2, 1], 0.9)}, prior="binomial(5, 0.6)")
    <Comparison: shy 67.4%, bold 32.6%; averaged median 3>
    """
    prior = None if prior is None else as_prior(prior)
    results = [(name, _estimated(typed(candidate), prior, limits)) for name, candidate in by_name(candidates)]
    if len(results) == 1 and isinstance(results[0][1], Posterior) and results[0][1].models:
        return _spelt_out(results[0][1])
    if len(results) < 2:
        raise InputError("Give at least two models to compare, or a design that weighs several, such as histories.")
    if any(isinstance(result, Estimates) for _, result in results):
        return _by_group(results)
    impossible = {
        str(name or f"model {place}"): result
        for place, (name, result) in enumerate(results, 1)
        if isinstance(result, ImpossibleDataError)
    }
    answers = distinctly_named(
        (str(name or _name(result)), result) for name, result in results if not isinstance(result, ImpossibleDataError)
    )
    if not answers:
        raise next(iter(impossible.values()))
    first = next(iter(answers.values()))
    if any(is_fit(answer) for answer in answers.values()):
        check_fits(answers)
    else:
        _check_posteriors(list(answers.values()))
    evidence = {name: answer.log_evidence for name, answer in answers.items()}
    average = Mixture([answer.total for answer in answers.values()], list(evidence.values()))
    weights = {name: math.exp(value - average.log_weight) for name, value in evidence.items()}
    return Comparison(answers, weights, average, tuple(impossible), first.level if is_fit(first) else None)


def _estimated(candidate: Any, prior: Any, limits: Mapping[str, int] | None) -> Any:
    if isinstance(candidate, Observation):
        try:
            return estimate(candidate, prior=prior, limits=limits)
        except ImpossibleDataError as error:
            return error
    if not (isinstance(candidate, Posterior | ImpossibleDataError | Estimates) or is_fit(candidate)):
        raise InputError(f"Give `compare` posteriors, fits, observations or answers by group, not {shown(candidate)}.")
    if prior is not None or limits:
        raise InputError(
            "A posterior or a fit has its own priors. To give `prior` or `limits` here, pass observations."
        )
    return candidate


def _by_group(results: list[tuple[Any, Any]]) -> Estimates:
    """Only a summary was kept of each group, so they are all worked out again."""
    if not all(isinstance(result, Estimates) for _, result in results):
        raise InputError("Answers by group can be compared only with other answers by group.")
    rivals = distinctly_named(
        (str(name or f"model {place}"), result.grouping) for place, (name, result) in enumerate(results, 1)
    )
    calls = ", ".join(f"{name!r}: {each.call}" for name, each in rivals.items())
    return with_rivals(rivals, compare, f"unseen.compare({{{calls}}})").run()


def _spelt_out(posterior: Posterior) -> Comparison:
    weights = {name: weight for name, (weight, _) in posterior.models.items()}
    rivals = {name: posterior.model.rivals[name] for name in weights}
    posteriors = {name: Posterior(rival.prior, rival.observations, rival.limits) for name, rival in rivals.items()}
    return Comparison(posteriors, weights, posterior.total)


def _name(answer: Any) -> str:
    if is_fit(answer):
        return answer.name
    models = [model for each in answer.observations if (model := getattr(each, "model", None))]
    return ", ".join(models) or f"{'; '.join(map(str, answer.model.observations))}; prior {answer.prior}"


def check_fits(fits: Mapping[str, Any]) -> None:
    if not all(map(is_fit, fits.values())):
        raise InputError("A fit and a posterior describe different data, so evidence cannot weigh them.")
    (name, first), *others = fits.items()
    for other_name, other in others:
        if other.data != first.data:
            raise InputError(
                f"The fits {name!r} and {other_name!r} differ in design or do not use the same counts, so they cannot "
                "be compared. If rows were dropped for missing covariates, leave them out of the data for both."
            )
        if other.noun != first.noun and not all(isinstance(fit.answer, Quantity) for fit in (first, other)):
            raise InputError(f"The fit {name!r} counts {first.noun}, but {other_name!r} counts {other.noun}.")


def _check_posteriors(posteriors: list[Posterior]) -> None:
    first = posteriors[0]
    for other in posteriors[1:]:
        if _data(other) != _data(first):
            one, two = ("; ".join(map(str, each.model.observations)) for each in (first, other))
            raise InputError(f"Evidence compares models of the same data only, but here are ({one}) and ({two}).")
        relative = any(isinstance(each.log_evidence, RelativeEvidence) for each in (first, other))
        alike = first.prior is other.prior or (not first.prior.opaque and str(first.prior) == str(other.prior))
        if relative and not (alike and first.limits == other.limits):
            raise InputError(
                "Under an improper prior the evidence holds only up to a constant, so models cannot be weighed if "
                "their priors or limits differ. Give them all the same prior and limits, or proper priors."
            )


def _data(posterior: Posterior) -> Counter[Any]:
    return sum((Counter(observation.data) for observation in posterior.model.observations), Counter[Any]())
