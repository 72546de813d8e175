"""How individuals may differ in their logit of capture: weighted nodes, given a spread and one more parameter."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from unseen.numerics.arrays import Array

_SKEW = 0.25  # the prior's standard deviation; at twice this, a tail is twice as long on one side as on the other
_GAP = 2.5  # between two classes, in spreads: that of a 20% class in a population whose standard deviation is 1
_SHARE = 1.3  # the prior's standard deviation of a class's logit: 95% of shares lie between 7% and 93%


class Effects(NamedTuple):
    """By node and point: each node's effect and log weight, and how both change with the shape's own parameter."""

    values: Array
    log_weights: Array
    value_slopes: Array | float = 0.0
    weight_slopes: Array | float = 0.0


Shape = Callable[[Array, Array, int], Effects]  # from spreads, shape parameters and the most captures of anyone


def alike(points: int) -> Effects:
    return Effects(np.zeros((1, points)), np.zeros((1, points)))


def graded(spread: Array, parameter: Array, most_captures: int) -> Effects:
    """A normal curve, bent by (exp(λz) − 1)/λ so that either the hard or the easy to catch may trail far out."""
    spacing = min(0.5, 1.7 / math.sqrt(most_captures + 1))  # more captures place an individual more finely
    normal = np.arange(-4.2, 4.8, spacing)[:, None]
    skew = _SKEW * np.clip(parameter, -8, 8)
    skew = np.where(np.abs(skew) < 1e-9, 1e-9, skew)
    bent = np.expm1(skew * normal) / skew
    slopes = np.where(np.abs(skew) < 1e-4, normal**2 / 2 + skew * normal**3 / 3, normal * bent + (normal - bent) / skew)
    log_weights = -(normal**2) / 2 - np.log(np.exp(-(normal**2) / 2).sum())
    return Effects(spread * bent, log_weights, _SKEW * spread * slopes)


def two_classes(spread: Array, parameter: Array, most_captures: int) -> Effects:
    """Some are easy to catch and the rest are hard. The effects average zero."""
    logits = _SHARE * np.clip(parameter, -20, 20)
    shares = expit(np.array([-logits, logits]))
    others = np.array([-shares[1], shares[0]])
    return Effects(
        _GAP * spread * others, np.log(shares), -_GAP * _SHARE * spread * shares.prod(axis=0), _SHARE * others
    )


SHAPES: dict[str, Shape] = {"graded": graded, "two classes": two_classes}
