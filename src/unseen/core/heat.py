"""The joint probability of two quantities, as plain data for an exhibit."""

from dataclasses import dataclass
from typing import Literal

from unseen.numerics.arrays import Array


@dataclass(frozen=True)
class HeatMap:
    """`mass[i, j]` is the probability of the cell from `x[i]` to `x[i + 1]` and from `y[j]` to `y[j + 1]`.

    The cells are of one size on their axes' scales, or else `mass` is scaled as if they were.
    """

    x_label: str
    y_label: str
    x: Array
    y: Array
    mass: Array
    x_scale: Literal["linear", "log"] = "linear"
