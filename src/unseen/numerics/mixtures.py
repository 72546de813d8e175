"""Count probabilities with the rate integrated out, which keep their digits at any size.

By Bayes' rule the integral is likelihood × prior / posterior at any one rate. At the posterior mean all three are
moderate numbers, whereas the usual ratios of gamma functions cancel. Arguments may be real, and broadcast.
"""

from typing import Any

import numpy as np

from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_poisson


def log_beta_binomial(hits: Any, misses: Any, a: Any, b: Any) -> Array:
    size = a + b + hits + misses
    rates = (a + hits) / size, (b + misses) / size
    prior = log_binomial(a, b, *rates) + np.log(a * (b / (a + b)))
    posterior = log_binomial(a + hits, b + misses, *rates) + np.log((a + hits) * rates[1])
    return np.asarray(log_binomial(hits, misses, *rates) + prior - posterior)


def log_gamma_poisson(count: Any, mean: Any, shape: Any) -> Array:
    """The negative binomial."""
    rate = mean * (shape + count) / (shape + mean)
    prior = log_poisson(shape, rate * shape / mean) + np.log(shape)
    posterior = log_poisson(shape + count, shape + count) + np.log(shape + count)
    return np.asarray(log_poisson(count, rate) + prior - posterior)
