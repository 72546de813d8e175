"""Small counts: a finite sum over the number of different animals seen.

For h(N) = Π C(N, yⱼ), write h as Σ cₖ·N(N−1)···(N−k+1), where k runs from max y to Σ y and every cₖ is positive.
Then E[h] is a polynomial in the mean, whose term k is the chance that the visits saw k different animals.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from unseen.models.nmixture.sums.missed import Missed, Slopes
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

    block = 12_000
    cost = 4

    def __init__(self, counts: Array) -> None:
        degree = degrees(counts)
        self._most = counts.max(axis=1)
        self._unit = np.maximum(self._most, 1)[:, None]
        self._coefficients = _SHRINK * _expand(counts, self._unit).T[:, :, None]
        self._reach = [int((degree >= power).sum()) for power in range(int(degree[0]) + 1)]
        self._uncertain = int((degree > 0).sum())  # at the other sites, at most one visit saw anything
        scale = degree * np.log(self._unit[:, 0]) - gammaln(counts + 1).sum(axis=1)
        self._log_scale = scale[:, None] - np.log(_SHRINK)

    def value(self, missed: Missed, found: Array) -> Array:
        return self._log_value(missed, self._horner(missed, self._coefficients))

    def slopes(self, missed: Missed, found: Array) -> Slopes:
        total = self._horner(missed, self._coefficients)
        powers = np.arange(len(self._coefficients))[:, None, None]
        seen = self._most[:, None] + self._horner(missed, powers * self._coefficients) / total
        return Slopes(self._log_value(missed, total), seen)

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        left = self._horner(missed, self._coefficients)
        value = self._log_value(missed, left)
        left = left[: self._uncertain]
        # Undo Horner's rule on a random share of the sum: it turns negative at the term that was drawn.
        left *= rng.random(left.shape)
        extra = np.zeros(value.shape, np.uint8)
        for power, rows, factor in self._factors(missed, range(1, len(self._reach))):
            active = left[:rows]
            active -= self._coefficients[power - 1, :rows]
            extra[:rows] += (active > 0).view(np.uint8)
            active /= factor
        seen = extra.astype(float)
        seen += self._most[:, None]
        if missed.dispersion is None:
            return value, Abundance(seen, missed.mean)
        rate = missed.mean * missed.dispersion * rng.standard_gamma(seen + 1 / missed.dispersion)
        return value, Abundance(seen, rate)

    def _log_value(self, missed: Missed, total: Array) -> Array:
        value: Array = np.log(total)
        value += self._log_scale
        value += missed.log_factorial_moment(self._most)
        return value

    def _horner(self, missed: Missed, coefficients: Array) -> Array:
        total = np.zeros(missed.mean.shape)
        for power, rows, factor in self._factors(missed, range(len(self._reach) - 1, 0, -1)):
            active = total[:rows]
            active += coefficients[power, :rows]
            active *= factor
        total += coefficients[0]
        return total

    def _factors(self, missed: Missed, powers: range) -> Iterator[tuple[int, int, Array]]:
        """For each power: how many sites have it, and the ratio of its factorial moment to the one before."""
        mean = missed.mean * (1 / self._unit)
        if missed.dispersion is None:
            return ((power, self._reach[power], mean[: self._reach[power]]) for power in powers)
        first, step = mean * missed.clumping(self._most[:, None] - 1), mean * missed.dispersion
        return ((power, (rows := self._reach[power]), first[:rows] + power * step[:rows]) for power in powers)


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
            rows = visit > earlier
            before = coefficients[rows]
            after = before * (seen[rows] - earlier) / unit[rows]
            after[:, 1:] += before[:, :-1]
            coefficients[rows] = after
    return coefficients
