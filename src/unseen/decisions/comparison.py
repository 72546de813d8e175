"""Weigh several models of the same data by their evidence."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from unseen.display import Displayed
from unseen.errors import InputError
from unseen.estimation import estimate
from unseen.exact.distribution import Distribution, Mixture
from unseen.exact.posterior import Posterior, RelativeEvidence
from unseen.exact.protocols import Observation
from unseen.exact.values import percent

if TYPE_CHECKING:
    import pandas as pd

Candidate = Posterior | Observation


@dataclass(frozen=True)
class Comparison(Displayed):
    """Each model's posterior and weight, and the answer averaged over them."""

    posteriors: dict[str, Posterior]
    weights: dict[str, float]
    average: Distribution

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the models that carry weight."""
        models: dict[str, list[str]] = {}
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
    posteriors: dict[str, Posterior] = {}
    for given in candidates:
        for name, candidate in given.items() if isinstance(given, Mapping) else [(None, given)]:
            if not isinstance(candidate, Posterior):
                candidate = estimate(candidate, prior=prior, limits=limits)
            elif prior is not None or limits:
                raise InputError("A posterior has its own prior and limits. To give them here, pass observations.")
            for label, posterior in (len(candidates) == 1 and name is None and _rivals(candidate)) or [
                (name, candidate)
            ]:
                label = str(label or _name(posterior))
                posteriors[label if label not in posteriors else f"{label} ({len(posteriors) + 1})"] = posterior
    _check(list(posteriors.values()))
    evidence = {name: posterior.log_evidence for name, posterior in posteriors.items()}
    average = Mixture(list(posteriors.values()), list(evidence.values()))
    weights = {name: math.exp(value - average.log_weight) for name, value in evidence.items()}
    return Comparison(posteriors, weights, average)


def _rivals(posterior: Posterior) -> list[tuple[str | None, Posterior]]:
    return [
        (name, Posterior(rival.prior, rival.observations, rival.limits))
        for name, rival in posterior.model.rivals.items()
    ]


def _name(posterior: Posterior) -> str:
    models = [model for each in posterior.observations if (model := getattr(each, "model", None))]
    return ", ".join(models) or f"{'; '.join(map(str, posterior.model.observations))}; prior {posterior.prior}"


def _check(posteriors: list[Posterior]) -> None:
    if len(posteriors) < 2:
        raise InputError("Give at least two models to compare, or histories with no `model`.")
    first = posteriors[0]
    for other in posteriors[1:]:
        if _data(other) != _data(first):
            one, two = ("; ".join(map(str, each.model.observations)) for each in (first, other))
            raise InputError(f"Evidence compares models of the same data only, but here are ({one}) and ({two}).")
        relative = any(isinstance(each.log_evidence, RelativeEvidence) for each in (first, other))
        if relative and (str(first.prior), first.limits) != (str(other.prior), other.limits):
            raise InputError(
                f"Cannot weigh the prior {first.prior} against {other.prior}: under an improper prior the evidence "
                "holds only up to a constant. Give every model the same prior, or a proper one."
            )


def _data(posterior: Posterior) -> Counter[Any]:
    return sum((Counter(observation.data) for observation in posterior.model.observations), Counter[Any]())
