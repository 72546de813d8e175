"""Whether the last of several rows or columns adds up the others."""

import numpy as np

from unseen.numerics.arrays import Array

# Small numbers add up by chance, as in 1, 1, 2.
_LEAST_TELLING_SUM = 8


def ends_in_sum(values: Array, least_columns: int = 1) -> bool:
    """Whether the last row of a matrix is the sum of the others, and hardly by chance."""
    body, last = np.nan_to_num(values[:-1]), values[-1]
    return bool(
        np.nansum(last) >= _LEAST_TELLING_SUM
        and (np.count_nonzero(body, axis=0) >= 2).sum() >= least_columns
        and (body.sum(axis=0) == np.nan_to_num(last)).all()
    )
