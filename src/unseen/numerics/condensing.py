"""A few weighted values that stand in for many, in a sum of a smooth function."""

import numpy as np

from unseen.numerics.arrays import Array

# Within a run, the distance to either end of the data changes by at most 22%, which leaves errors near 1e-6 a value.
_RUN = 0.2


def condensed(values: Array, weights: Array) -> tuple[Array, Array]:
    """Replace each long run of sorted, distinct values by the two that share its first four moments (Gauss's rule).

    Runs are short near the least and the greatest value, where a log probability bends most.
    """
    places = np.log((values - values[0] + 1) / (values[-1] - values + 1))
    _, runs, lengths = np.unique(np.floor(places / _RUN), return_inverse=True, return_counts=True)
    crowded = lengths[runs] > 2
    runs = np.unique(runs[crowded], return_inverse=True)[1]
    sizes = np.bincount(runs, weights[crowded])
    shares = weights[crowded] / sizes[runs]
    means = np.bincount(runs, shares * values[crowded])
    variances, thirds = (np.bincount(runs, shares * (values[crowded] - means[runs]) ** power) for power in (2, 3))
    lean = thirds / (2 * variances)
    reach = np.sqrt(variances + lean**2)
    upper = sizes * (reach - lean) / (2 * reach)
    return (
        np.concatenate([values[~crowded], means + lean - reach, means + lean + reach]),
        np.concatenate([weights[~crowded], sizes - upper, upper]),
    )
