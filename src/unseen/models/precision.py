"""Single precision, for weighing draws.

NumPy's single-precision logarithms are three times as fast. Their rounding is far below the noise of sampling, though
not small enough for the differences from which a mode's curvature is found.
"""

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values


def rounded(values: Values, precision: type[np.floating]) -> Values:
    """Only the linear predictors: a scalar may be nearer to 0 or 1 than single precision can tell."""
    named = {name: each.astype(precision, copy=False) if each.ndim > 1 else each for name, each in values.named.items()}
    return Values(values.variant, named)


def log1p(values: Array) -> Array:
    """`np.log1p` has no quick version, so this corrects the rounding of 1 + x by hand."""
    sums = values + 1
    lost: Array = 1 - sums  # all in place from here, since fresh arrays cost more than the arithmetic
    lost += values
    lost /= sums
    lost += np.log(sums, out=sums)
    return lost
