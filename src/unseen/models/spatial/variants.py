"""The forms of the model that are weighed by their evidence, and the priors of the numbers that they add."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit, log_ndtr

from unseen.models.spatial.likelihood import EXPOSED_SHARE, EXPOSURE_GAP, RANGE_GAP, RESPONSE
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Scalar, Variant, half_normal
from unseen.regression.posterior import CoefficientPosterior


def _size(sd: float, scores: Array) -> Array:
    return sd * half_normal(scores)


def _exposed(scores: Array) -> Array:
    return np.asarray(expit(0.8 * scores))


def _share(others: int, scores: Array) -> Array:
    return np.asarray(-np.expm1(log_ndtr(-scores) / others))


_RESPONSE = Scalar(
    RESPONSE, np.asarray, "The log of the response to capture has a standard normal prior, where there is one.", 0
)
# Males that range twice as far as females, and so meet four times the traps, are one sd out in each.
UNEQUAL = (
    Scalar(
        RANGE_GAP,
        partial(_size, 0.7),
        "Where animals differ, they form two groups, whose gap in log σ has a half-normal prior of scale 0.7.",
        0,
    ),
    Scalar(EXPOSURE_GAP, partial(_size, 1.4), "Their gap in log λ₀σ² has one of scale 1.4.", 0),
    Scalar(EXPOSED_SHARE, _exposed, "The logit of each group's share has a normal(0, 0.8) prior.", 0),
)


def variants(shares: Sequence[Scalar], responds: bool, weighs_response: bool, weighs_animals: bool) -> list[Variant]:
    """`responds` says that the detection formula has a response of its own."""
    without, having = ("no response", "no response to capture"), ("response", "a response to capture")
    found = [Variant(*(having if responds else without), tuple(shares))]
    if weighs_response:
        found.append(Variant(*having, (_RESPONSE, *shares)))
    if weighs_animals:
        found += [
            Variant(f"{each.name}, unequal", f"{each.label}, and animals that differ", (*each.scalars, *UNEQUAL))
            for each in found
        ]
    return found


def weight_of(posterior: CoefficientPosterior, name: str) -> float:
    """That of all the variants that have this scalar."""
    having = [name in (each.name for each in branch.variant.scalars) for branch in posterior.branches]
    return float(posterior.shares @ having)


def class_shares(names: Sequence[str]) -> tuple[Scalar, ...]:
    """Each class but the last takes a share of those left, with the beta prior that makes all shares equally likely."""
    prior = "All shares of the classes are equally likely beforehand."
    return tuple(
        Scalar(f"share of {name}{' among the rest' if at else ''}", partial(_share, len(names) - 1 - at), prior, 0)
        for at, name in enumerate(names[:-1])
    )
