"""Large counts: only the values of N near the peak, at a cost that does not grow with the counts.

Here h(N) = Π C(N, yⱼ). Where the peak is wide and clear of the largest count, the sum equals an integral, and
Laplace's method with two corrections gives that to about six digits. Elsewhere the terms are added one by one.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unseen.models.nmixture.sums.missed import LARGEST_MEAN, Missed, SumSlopes
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_falling
from unseen.numerics.logspace import log1p, scaled
from unseen.regression.parameters import Abundance
from unseen.sampling.weights import pick

_CLEARANCE = 18
_NARROWEST = 1.2


class _Bell(NamedTuple):
    """N = centre + width·t + bend·t² makes the terms all but normal in t."""

    centre: Array
    width: Array
    bend: Array

    def draw(self, rng: np.random.Generator) -> Array:
        # The bend stretches the upper side, which moves the normal by 2·bend/width.
        score = rng.standard_normal(self.centre.shape) + 2 * self.bend / self.width
        return np.asarray(np.rint(self.centre + score * (self.width + score * self.bend)))


class PeakSum:
    """The sum for sites whose polynomial would be too long."""

    block = 25_000
    cost = 20
    precision = np.float64

    def __init__(self, counts: Array, visits: Array) -> None:
        self._counts = counts.T[:, :, None]
        self._visits = visits[:, None]
        self._most = counts.max(axis=1)[:, None]
        self._seen = counts.sum(axis=1)[:, None]
        self._log_orders = gammaln(counts + 1).sum(axis=1)[:, None]
        self._log_first = log_falling(self._most, counts).sum(axis=1)

    def value(self, missed: Missed, found: Array) -> Array:
        return self._solve(missed)[0]

    def slopes(self, missed: Missed, found: Array) -> SumSlopes:
        value, expected = self._solve(missed)
        return SumSlopes(value, (expected - missed.mean) / missed.clumping(missed.mean))

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        value, drawn = self._solve(missed, rng)
        return value, Abundance(np.fmax(drawn, self._most), np.zeros(drawn.shape))

    def _solve(self, missed: Missed, rng: np.random.Generator | None = None) -> tuple[Array, Array]:
        """log E[h], with a draw of N if there is a generator, and otherwise its mean."""
        bell, cramped = self._locate(missed)
        value, size = np.empty(missed.mean.shape), np.empty(missed.mean.shape)
        if cramped.size < value.size:
            value, mean, exact = self._integrate(missed, bell.centre)
            size = exact.draw(rng) if rng else mean
        if cramped.size:
            counts, log_terms = self._enumerate(missed, bell, cramped)
            terms, top = scaled(log_terms, 0)
            value.flat[cramped] = np.log(terms.sum(axis=0)) + top
            size.flat[cramped] = counts[0] + pick(terms, rng) if rng else _mean(counts, terms)
        return value - self._log_orders, size

    def _locate(self, missed: Missed) -> tuple[_Bell, Array]:
        """The peak, and the flat indices at which it is too narrow or too near the largest count to integrate.

        With n = N + ½ the terms stop rising where n·Π(1 − yⱼ/n) = mean·clumping(n − 1)/clumping(mean).
        Newton's method solves that for log(n − max y), starting from the mean count over the chance of detection.
        """
        target = missed.log_mean - np.log(missed.clumping(missed.mean))
        guess = self._seen / self._visits / -np.expm1(missed.log_chance / self._visits)
        gap = np.maximum(guess - self._most, 1)
        for attempt in range(60):
            size = self._most + gap
            inverse = 1 / size
            unseen, steepness, curl = size / missed.clumping(size - 1), inverse.copy(), inverse * inverse
            if missed.dispersion is not None:
                pull = missed.dispersion / missed.clumping(size - 1)
                steepness -= pull
                curl -= pull * pull
            for count in self._counts:
                left = size - count
                unseen *= left * inverse
                near = 1 / left
                steepness += near - inverse
                curl += near * near - inverse * inverse
            limit = 3 * 0.9**attempt
            step = np.clip((target - np.log(unseen)) / (steepness * gap), -limit, limit)
            moved = np.maximum(gap * np.exp(step), 0.5)
            unsettled = np.square(moved - gap) * steepness > 0.01
            gap = moved
            if not unsettled.any():
                break
        gap[gap > LARGEST_MEAN] = np.nan
        bell = _Bell(self._most + gap - 0.5, 1 / np.sqrt(steepness), curl / (6 * steepness * steepness))
        return bell, np.flatnonzero((gap < _CLEARANCE) | (bell.width < _NARROWEST))

    def _integrate(self, missed: Missed, centre: Array) -> tuple[Array, Array, _Bell]:
        """The log of the sum, the mean of N and its bell, from the log term's first six derivatives near the peak."""
        size, clumping = centre + 0.5, missed.clumping(centre - 0.5)
        inverse = 1 / size
        # Each ψ(z + ½) in the first derivative is log z + 1/(24z²), so the others need only sums of powers of 1/z.
        sums = [(1 - len(self._counts)) * power for power in _powers(inverse)]
        ratio = missed.mean / missed.clumping(missed.mean) * clumping * inverse
        for count in self._counts:
            near = 1 / (size - count)
            ratio *= size * near
            for total, power in zip(sums, _powers(near), strict=True):
                total += power
        if missed.dispersion is not None:
            for total, power in zip(sums, _powers(missed.dispersion / clumping), strict=True):
                total -= power
        variance = 1 / (sums[0] - sums[2] / 12)
        width, squared = np.sqrt(variance), variance * variance
        # The derivatives by N in standard deviations; the second is −1.
        first, third = (np.log(ratio) - sums[1] / 24) * width, (sums[1] - sums[3] / 4) * variance * width
        fourth, fifth, sixth = (
            (sums[4] - 2 * sums[2]) * squared,
            6 * sums[3] * squared * width,
            -24 * sums[4] * squared * variance,
        )
        skew = third * third
        shift = third * (0.5 + 2 / 3 * fourth + 5 / 8 * skew) + fifth / 8
        drift = first * (1 + fourth / 2 + skew)
        correction = fourth * (1 / 8 + fourth / 12) + skew * (5 / 24 + 25 / 48 * fourth + 5 / 16 * skew)
        correction += (sixth + 7 * third * fifth) / 48 + first * (shift + drift / 2)
        correction[np.abs(first) > 1] = np.nan  # the peak was not found, which happens only at absurd draws
        value = missed.log_pmf(centre) + self._log_ways(centre) + np.log(2 * np.pi * variance) / 2 + correction
        return value, centre + width * (shift + drift), _Bell(centre + width * first, width, width * third / 6)

    def _log_ways(self, count: Array) -> Array:
        """Σ log[N!/(N − yⱼ)!] by Stirling's series, cut short because N − yⱼ is large and this is the inner loop."""
        size = count + 0.5
        inverse = 1 / size
        ways: Array = self._seen * (np.log(size) - 1) - len(self._counts) / 24 * inverse
        for seen in self._counts:
            left = size - seen
            ways -= left * log1p(-seen * inverse)
            ways += (1 / 24) / left
        return ways

    def _enumerate(self, missed: Missed, bell: _Bell, flat: Array) -> tuple[Array, Array]:
        """Each N from the largest count to well past the peak, and the log of its term."""
        sites = flat // missed.mean.shape[1]
        most, missed = self._most[sites, 0], missed.at(flat)
        length = np.nanmax(bell.centre.take(flat) + 6 * bell.width.take(flat) - most, initial=0) + 12
        steps = np.arange(int(min(length, 64 + 4 * len(self._counts))))[:, None]
        sizes = self._most[:, 0] + steps[1:]
        log_unseen = np.log(sizes) + np.log1p(-self._counts[:, None, :, 0] / sizes).sum(axis=0)
        log_terms = np.vstack([np.zeros(len(self._most)), -np.cumsum(log_unseen, axis=0)])[:, sites]
        log_terms += steps * (missed.log_mean - np.log(missed.clumping(missed.mean)))
        log_terms += missed.log_pmf(most) + self._log_first[sites]
        counts = most + steps
        if missed.dispersion is not None:
            log_terms[1:] += np.cumsum(np.log(missed.clumping(counts[:-1])), axis=0)
        return counts, log_terms


def _powers(values: Array) -> list[Array]:
    """The first five."""
    return list(accumulate([values] * 5, np.multiply))


def _mean(counts: Array, terms: Array) -> Array:
    return np.asarray(np.einsum("i...,i...->...", terms, counts) / terms.sum(axis=0))
