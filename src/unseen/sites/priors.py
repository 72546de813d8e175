"""Priors on the coefficients. Each is a normal distribution over the inner coefficients of both formulas."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.priors.syntax import parse_call
from unseen.sites.predictor import Predictor
from unseen.sites.records import Records

# Standard deviations on the log and logit scales: of the average, and of all the covariates' effects together.
_SPREADS = {"abundance": (2.5, 2.5), "detection": (1.5, 2.0)}


@dataclass(frozen=True, kw_only=True)
class CoefficientPrior(ABC):
    width: float = 1
    """Multiplies every standard deviation."""
    detection_shift: float = 0
    """Moves the average logit of detection."""

    @property
    def text(self) -> str | None:
        """As `parse_prior` reads it."""
        return None

    @abstractmethod
    def scores(self, predictor: Predictor) -> Array:
        """The matrix that turns inner coefficients, ending in a 1, into independent standard normal scores."""

    @abstractmethod
    def describe(self, records: Records) -> str: ...

    def adjusted_scores(self, predictor: Predictor) -> Array:
        scores = self.scores(predictor) / self.width
        if predictor.encoding.formula.part == "detection" and predictor.has_level:
            scores[:, -1] -= self.detection_shift * scores[:, 0]
        return scores

    def alternatives(self) -> dict[str, "CoefficientPrior"]:
        """Other priors that a reasonable person might have chosen."""
        return {
            "half as wide": replace(self, width=0.5),
            "twice as wide": replace(self, width=2),
            "lower detection": replace(self, detection_shift=-1),
            "higher detection": replace(self, detection_shift=1),
        }


@dataclass(frozen=True)
class ScaledPrior(CoefficientPrior):
    """The default: weakly informative, and unchanged by units, reference categories or the order of terms."""

    def scores(self, predictor: Predictor) -> Array:
        level, slopes = _SPREADS[predictor.encoding.formula.part]
        count = predictor.size - predictor.has_level
        spreads = [level] * predictor.has_level + [slopes / np.sqrt(max(count, 1))] * count
        return np.column_stack([np.diag(1 / np.array(spreads)), np.zeros(predictor.size)])

    def describe(self, records: Records) -> str:
        (level, slopes), (logit, logit_slopes) = _SPREADS.values()
        centre = np.exp(records.site_matrix[records.visits > 0, -1].mean())
        low, high = expit(np.array([-1.96, 1.96]) * logit)
        words = (
            f"Priors are normal and scaled to the data. The average log abundance has standard deviation {level:g} "
            f"around the log of {centre:.3g} animals a site. The average logit of detection has standard deviation "
            f"{logit:g} around 0 (95% between {low:.0%} and {high:.0%})."
        )
        if records.abundance.size + records.detection.size > 2:
            words += (
                f" The covariates' effects are centred on 0, and together have standard deviation {slopes:g} for log "
                f"abundance and {logit_slopes:g} for the logit of detection."
            )
        return words


@dataclass(frozen=True)
class NormalPrior(CoefficientPrior):
    """The same prior on every coefficient, intercepts included, in the covariates' own units."""

    mean: float
    sd: float

    @property
    def text(self) -> str:
        return f"normal({self.mean:.12g}, {self.sd:.12g})"

    def scores(self, predictor: Predictor) -> Array:
        scores = predictor.to_user[:-1].copy()
        scores[:, -1] -= self.mean
        return scores / self.sd

    def describe(self, records: Records) -> str:
        return f"Every coefficient has a {self.text} prior, in the covariates' own units."


def parse_prior(text: str | None) -> CoefficientPrior:
    if text is None:
        return ScaledPrior()
    name, numbers, named = parse_call(text) if isinstance(text, str) else ("", [], {})
    given = dict(zip(("mean", "sd"), numbers, strict=False)) | named
    complete = name == "normal" and set(given) == {"mean", "sd"} and len(numbers) + len(named) == 2
    if not complete or abs(given["mean"]) > 20 or not 1e-6 <= given["sd"] <= 1000:
        raise InputError(
            f"The coefficient prior is {shown(text)}. Write normal(mean, sd), such as normal(0, 2), with a mean from "
            "-20 to 20 and an sd above 0 and at most 1000; or leave it out for a prior scaled to the data."
        )
    return NormalPrior(given["mean"], given["sd"])
