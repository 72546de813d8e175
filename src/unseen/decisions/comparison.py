"""Weigh several models of the same data by their evidence."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from unseen.core.distribution import Distribution, Mixture
from unseen.core.wording import percent
from unseen.display import Displayed
from unseen.errors import ImpossibleDataError, InputError
from unseen.estimation import estimate
from unseen.exact.posterior import Posterior, RelativeEvidence
from unseen.exact.protocols import Observation
from unseen.priors.reading import as_prior

if TYPE_CHECKING:
    import pandas as pd

Candidate = Posterior | Observation | ImpossibleDataError


@dataclass(frozen=True)
class Comparison(Displayed):
    """Each model's posterior and weight, and the answer averaged over them."""

    posteriors: dict[str, Posterior]
    weights: dict[str, float]
    average: Distribution
    impossible: tuple[str, ...] = ()  # models that could not have given the data

    @property
    def best(self) -> str:
        return max(self.weights, key=self.weights.__getitem__)

    @property
    def total(self) -> Distribution:
        return self.average

    @property
    def models(self) -> dict[str, tuple[float, Distribution]]:
        return {name: (self.weights[name], each.total) for name, each in self.posteriors.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the models that carry weight."""
        models = {"The data are impossible, so the weight is 0.": list(self.impossible)} if self.impossible else {}
        for name, posterior in self.posteriors.items():
            for note in posterior.notes if self.weights[name] > 0.025 else ():
                models.setdefault(note, []).append(name)
        return tuple(f"{', '.join(names)}: {note}" for note, names in models.items())

    def rows(self, level: float = 0.95) -> list[dict[str, Any]]:
        return [
            {
                "model": name,
                "weight": self.weights[name],
                **each.summary(level),
                "log_evidence": float(each.log_evidence),
            }
            for name, each in self.posteriors.items()
        ]

    def brief(self, level: float = 0.95) -> dict[str, Any]:
        return {
            **self.average.summary(level),
            "at_least": min(each.known for each in self.posteriors.values()),
            "best": self.best,
            "weight": self.weights[self.best],
        }

    def to_frame(self, level: float = 0.95) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows(level))

    def __repr__(self) -> str:
        weights = ", ".join(f"{name} {percent(weight)}" for name, weight in self.weights.items())
        return f"<Comparison: {weights}; averaged median {self.average.median()}>"


def compare(
    *candidates: Candidate | Mapping[str, Candidate], prior: Any = None, limits: Mapping[str, int] | None = None
) -> Comparison:
    """Weigh models that are equally probable beforehand.

    Give posteriors, or observations with one `prior` and `limits` for all; a mapping names them. `Histories` with no
    model stands for the models that it averages.

    >>> from unseen import Counts
    >>> compare({"shy": Counts([2, 1], 0.3), "bold": Counts([2, 1], 0.9)}, prior="binomial(5, 0.6)")
    <Comparison: shy 67.4%, bold 32.6%; averaged median 3>
    """
    prior = None if prior is None else as_prior(prior)
    named = [pair for each in candidates for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])]
    results = [(name, _estimated(candidate, prior, limits)) for name, candidate in named]
    if len(results) == 1 and isinstance(results[0][1], Posterior):
        results = [*_rivals(results[0][1])]
    if len(results) < 2:
        raise InputError("Give at least two models to compare, or histories with no `model`.")
    posteriors: dict[str, Posterior] = {}
    impossible = {}
    for place, (name, result) in enumerate(results, 1):
        if isinstance(result, Posterior):
            label = str(name or _name(result))
            posteriors[f"{label} ({place})" if label in posteriors else label] = result
        else:
            impossible[str(name or f"model {place}")] = result
    if not posteriors:
        raise next(iter(impossible.values()))
    _check(list(posteriors.values()))
    evidence = {name: posterior.log_evidence for name, posterior in posteriors.items()}
    average = Mixture(list(posteriors.values()), list(evidence.values()))
    weights = {name: math.exp(value - average.log_weight) for name, value in evidence.items()}
    return Comparison(posteriors, weights, average, tuple(impossible))


def _estimated(candidate: Candidate, prior: Any, limits: Mapping[str, int] | None) -> Posterior | ImpossibleDataError:
    if isinstance(candidate, Posterior) and (prior is not None or limits):
        raise InputError("A posterior has its own prior and limits. To give them here, pass observations.")
    if isinstance(candidate, Posterior | ImpossibleDataError):
        return candidate
    try:
        return estimate(candidate, prior=prior, limits=limits)
    except ImpossibleDataError as error:
        return error


def _rivals(posterior: Posterior) -> list[tuple[str | None, Posterior]]:
    return [
        (name, Posterior(rival.prior, rival.observations, rival.limits))
        for name, rival in posterior.model.rivals.items()
    ]


def _name(posterior: Posterior) -> str:
    models = [model for each in posterior.observations if (model := getattr(each, "model", None))]
    return ", ".join(models) or f"{'; '.join(map(str, posterior.model.observations))}; prior {posterior.prior}"


def _check(posteriors: list[Posterior]) -> None:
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
