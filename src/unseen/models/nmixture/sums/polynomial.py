"""Small counts: a finite sum over the number of different animals seen.

For h(N) = Π C(N, yⱼ), write h as Σ cₖ·N(N−1)···(N−k+1), where k runs from max y to Σ y and every cₖ is positive.
Then E[h] is a polynomial in the mean, whose term k is the chance that the visits saw k different animals.
"""

import numpy as np
from scipy.special import gammaln

from unseen.models.nmixture.sums.missed import Missed, SumSlopes
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance

HIGHEST_DEGREE = 64
# Starting near the bottom of the floating-point range leaves room for 64 powers of a large mean.
_SHRINK = 1e-250


def degrees(counts: Array) -> Array:
    """Σ y − max y, for each site."""
    return np.asarray(counts.sum(axis=1) - counts.max(axis=1))


class Polynomial:
    """The sum for sites in order of falling degree, so that each power concerns a leading run of them."""

    block = 16_000
    cost = 4
    precision = np.float32

    def __init__(self, counts: Array) -> None:
        degree = degrees(counts)
        self._most = counts.max(axis=1)
        self._unit = np.maximum(self._most, 1)[:, None]
        self._coefficients = _SHRINK * _expand(counts, self._unit).T[:, :, None]
        self._reach = [int((degree >= power).sum()) for power in range(int(degree[0]) + 1)]
        self._uncertain = int((degree > 0).sum())  # at the other sites, at most one visit saw anything
        scale = degree * np.log(self._unit[:, 0]) - gammaln(counts + 1).sum(axis=1)
        self._log_scale = (scale - np.where(degree > 0, np.log(_SHRINK), 0))[:, None]

    def value(self, missed: Missed, found: Array) -> Array:
        return self._log_value(missed, self._horner(missed, self._factors(missed), self._coefficients))

    def slopes(self, missed: Missed, found: Array) -> SumSlopes:
        factors, powers = self._factors(missed), np.arange(len(self._coefficients))[:, None, None]
        total = self._horner(missed, factors, self._coefficients)
        seen = self._most[:, None] + np.zeros(missed.mean.shape)
        seen[: self._uncertain] += self._horner(missed, factors, powers * self._coefficients) / total
        return SumSlopes(self._log_value(missed, total), seen)

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        factors = self._factors(missed)
        left = self._horner(missed, factors, self._coefficients)
        value = self._log_value(missed, left)
        # Undo Horner's rule on a random share of the sum: it turns negative at the term that was drawn.
        left *= rng.random(left.shape)
        extra = np.zeros(value.shape, np.uint8)
        for coefficients, factor in zip(self._coefficients, factors, strict=False):
            active = left[: len(factor)]
            active -= coefficients[: len(factor)]
            if not (going := active > 0).any():
                break
            extra[: len(factor)] += going.view(np.uint8)
            active /= factor
        seen = extra + self._most[:, None]
        if missed.dispersion is None:
            return value, Abundance(seen, missed.mean)
        rate = missed.mean * missed.dispersion * rng.standard_gamma(seen + 1 / missed.dispersion)
        return value, Abundance(seen, rate)

    def _log_value(self, missed: Missed, total: Array) -> Array:
        value: Array = missed.log_factorial_moment(self._most) + self._log_scale
        value[: self._uncertain] += np.log(total)
        return value

    def _horner(self, missed: Missed, factors: list[Array], coefficients: Array) -> Array:
        total = np.zeros((self._uncertain, missed.mean.shape[1]))
        for power, factor in reversed(list(enumerate(factors, 1))):
            active = total[: len(factor)]
            active += coefficients[power, : len(factor)]
            active *= factor
        total += coefficients[0, : self._uncertain]
        return total

    def _factors(self, missed: Missed) -> list[Array]:
        """For each power from 1, at the sites that have it: the ratio of its factorial moment to the one before."""
        mean = missed.mean[: self._uncertain] * (1 / self._unit[: self._uncertain])
        if missed.dispersion is None:
            return [mean[:rows] for rows in self._reach[1:]]
        factors, step = [mean * missed.clumping(self._most[: self._uncertain, None])], mean * missed.dispersion
        for rows in self._reach[2:]:
            factors.append(factors[-1][:rows] + step[:rows])
        return factors if self._uncertain else []


def _expand(counts: Array, unit: Array) -> Array:
    """Sites × powers: cₖ from k = max y up, for a mean measured in `unit`s, with the last one scaled to 1."""
    ordered = np.sort(counts, axis=1)
    size = int(degrees(counts).max()) + 1
    seen = ordered[:, -1:] + np.arange(size)
    coefficients = np.zeros(seen.shape)
    coefficients[:, 0] = 1
    for visit in ordered[:, :-1].T:
        for earlier in range(int(visit.max())):
            # The visit's next animal is either one of those already seen, or a new one.
            after = coefficients * (seen - earlier) / unit
            after[:, 1:] += coefficients[:, :-1]
            np.copyto(coefficients, after, where=visit[:, None] > earlier)
    return coefficients
