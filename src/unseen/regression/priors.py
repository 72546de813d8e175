"""Priors on the coefficients. Each is a normal distribution over the inner coefficients of all the formulas."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.priors.syntax import parse_call
from unseen.regression.parameters import DETECTION
from unseen.regression.predictor import Predictor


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
    def describe(self, predictors: Sequence[Predictor]) -> str: ...

    def adjusted_scores(self, predictor: Predictor) -> Array:
        scores = self.scores(predictor) / self.width
        if predictor.parameter.name == DETECTION and predictor.has_level:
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
        level, slopes = predictor.parameter.level_sd, predictor.parameter.slopes_sd
        count = predictor.size - predictor.has_level
        spreads = [level] * predictor.has_level + [slopes / np.sqrt(max(count, 1))] * count
        precision = np.diag(1 / np.square(spreads))
        for term, sd in predictor.firm_terms.items():
            row = predictor.to_user[predictor.encoding.terms.index(term), :-1] / sd
            precision += np.outer(row, row)
        return np.column_stack([np.linalg.cholesky(precision).T, np.zeros(predictor.size)])

    def describe(self, predictors: Sequence[Predictor]) -> str:
        sentences = ["Priors are normal and scaled to the data."]
        for predictor in (each for each in predictors if each.size):
            parameter, level = predictor.parameter, predictor.level
            ends = parameter.natural(level + parameter.level_sd * np.array([-1.96, 1.96]))
            low, high = (f"{end:.0%}" if parameter.link == "logit" else f"{end:.3g}" for end in ends)
            sentences.append(
                f"The average {parameter.on_link} has standard deviation {parameter.level_sd:g} around {level:.3g} "
                f"(95% between {low} and {high})."
            )
            if predictor.size > 1:
                sentences.append(
                    f"The covariates' effects on it are centred on 0, and together have standard deviation "
                    f"{parameter.slopes_sd:g}."
                )
            sentences += [f"That of {term} has at most {sd:.2g}." for term, sd in predictor.firm_terms.items()]
        return " ".join(sentences)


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

    def describe(self, predictors: Sequence[Predictor]) -> str:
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
