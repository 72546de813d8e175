"""Small counts: a finite sum over the number of different animals seen.

For h(N) = Π C(N, yⱼ), write h as Σ cₖ·N(N−1)···(N−k+1), where k runs from max y to Σ y and every cₖ is positive.
Then E[h] is a polynomial in the mean, whose term k is the chance that the visits saw k different animals.
"""

from functools import cached_property

import numpy as np
from scipy.special import gammaln

from unseen.models.nmixture.sums.missed import Missed, SumSlopes
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Abundance

HIGHEST_DEGREE = 64
# Starting near the bottom of the floating-point range leaves room for 64 powers of a large mean.
_SHRINK = 1e-250
_LARGEST_SINGLE = 1e37
_TERMS_AT_ONCE, _USUAL_DEGREE = 4_800_000, 16
_LONGEST_TABLE = 1000  # animals; for more, finite differences are quicker
_FEW = 600  # sites × draws


def degrees(counts: Array) -> Array:
    """Σ y − max y, for each site."""
    return np.asarray(counts.sum(axis=1) - counts.max(axis=1))


class Polynomial:
    """The sum for sites in order of falling degree, so that each power concerns a leading run of them."""

    cost = 4
    precision = np.float32

    def __init__(self, counts: Array) -> None:
        degree, self._most = degrees(counts), counts.max(axis=1)
        self._reach = [int((degree >= power).sum()) for power in range(1, int(degree[0]) + 1)]
        self._uncertain = int((degree > 0).sum())  # at the other sites, at most one visit saw anything
        self.block = _TERMS_AT_ONCE // max(int(degree[0]), _USUAL_DEGREE)
        unit = np.maximum(self._most, 1)
        self._log_scale = (degree * np.log(unit) - gammaln(counts + 1).sum(axis=1))[:, None]
        self._unit = unit[: self._uncertain, None]
        self._coefficients = _expand(counts[: self._uncertain], unit[: self._uncertain], len(self._reach))

    def value(self, missed: Missed, found: Array) -> Array:
        if missed.mean.size < _FEW:
            return self._log_value(missed, self._each_term(missed).sum(axis=0))
        return self._log_value(missed, _horner(*self._steps(missed)))

    def slopes(self, missed: Missed, found: Array) -> SumSlopes:
        terms, uncertain = self._each_term(missed), self._uncertain
        terms /= (total := terms.sum(axis=0))
        seen = self._most[:, None] + np.zeros(missed.mean.shape)
        seen[:uncertain] += np.einsum("k,ksd->sd", np.arange(len(terms), dtype=float), terms)
        if missed.dispersion is None or self._most.max() > _LONGEST_TABLE:
            return SumSlopes(self._log_value(missed, total), seen)
        # Each animal after the first multiplies a factorial moment by the clumping of those before it.
        before, most = np.arange(-1, self._most.max() + len(terms)).clip(0)[:, None], self._most.astype(int)
        by_order = np.cumsum(before / missed.clumping(before), axis=0)
        by_dispersion, orders = by_order[most], most[:uncertain] + np.arange(len(terms))[:, None]
        by_dispersion[:uncertain] = np.einsum("ksd,ksd->sd", by_order[orders], terms)
        return SumSlopes(self._log_value(missed, total), seen, by_dispersion=by_dispersion)

    def draw(self, missed: Missed, found: Array, rng: np.random.Generator) -> tuple[Array, Abundance]:
        coefficients, factors = self._steps(missed)
        left, precision = _horner(coefficients, factors), missed.mean.dtype
        value = self._log_value(missed, left)
        # Undo Horner's rule on a random share of the sum: it turns negative at the term that was drawn.
        left *= rng.random(left.shape, precision)
        extra = np.zeros(value.shape, np.uint8)
        for coefficient, factor in zip(coefficients, factors, strict=False):
            active = left[: len(factor)]
            active -= coefficient[: len(factor)]
            if not (going := active > 0).any():
                break
            extra[: len(factor)] += going.view(np.uint8)
            active /= factor
        seen = extra.astype(precision)
        seen += self._most[:, None].astype(precision)
        if missed.dispersion is None:
            return value, Abundance(seen, missed.mean)
        rate = missed.mean * missed.dispersion * rng.standard_gamma(seen + 1 / missed.dispersion, dtype=precision)
        return value, Abundance(seen, rate)

    def _log_value(self, missed: Missed, total: Array) -> Array:
        value = missed.log_factorial_moment(self._most)
        value += self._log_scale.astype(value.dtype)
        value[: self._uncertain] += np.log(total) if total.dtype == np.float32 else np.log(total) - np.log(_SHRINK)
        return value

    def _each_term(self, missed: Missed) -> Array:
        """Powers × sites × draws. With few draws this is quicker than Horner's rule, whose steps are many and small."""
        seen = self._most[: self._uncertain, None] + np.arange(-1, len(self._reach))[:, None, None]
        ratios = missed.mean[: self._uncertain] * ((self._coefficients > 0) / self._unit) * missed.clumping(seen)
        ratios[0] = _SHRINK
        return np.asarray(np.cumprod(ratios, axis=0) * self._coefficients)

    def _steps(self, missed: Missed) -> tuple[Array, list[Array]]:
        """The coefficients and, for each power from 1, the ratio of its factorial moment to the one before.

        They are in single precision only if the mean is, and the sum cannot overflow.
        """
        mean = missed.mean[: self._uncertain] / self._unit.astype(missed.mean.dtype)
        steepest = mean.max(initial=0) * np.max(missed.clumping(self._most.max() + len(self._reach)))
        if mean.dtype == np.float32 and max(steepest, 1) < self._steepest_for_single:
            coefficients: Array = self._coefficients.astype(np.float32)
        else:
            coefficients, mean = _SHRINK * self._coefficients, mean.astype(float, copy=False)
        if missed.dispersion is None:
            return coefficients, [mean[:rows] for rows in self._reach] or [mean]
        most = self._most[: self._uncertain, None].astype(mean.dtype)
        factors, step = [mean * missed.clumping(most)], mean * missed.dispersion
        for rows in self._reach[1:]:
            factors.append(factors[-1][:rows] + step[:rows])
        return coefficients, factors

    @cached_property
    def _steepest_for_single(self) -> float:
        return float((_LARGEST_SINGLE / self._coefficients.sum(axis=0).max(initial=1)) ** (1 / len(self._coefficients)))


def _horner(coefficients: Array, factors: list[Array]) -> Array:
    total = np.zeros_like(factors[0])
    for coefficient, factor in zip(coefficients[:0:-1], reversed(factors), strict=False):
        active = total[: len(factor)]
        active += coefficient[: len(factor)]
        active *= factor
    total += coefficients[0]
    return total


def _expand(counts: Array, unit: Array, degree: int) -> Array:
    """Powers × sites × 1: cₖ from k = max y up, for a mean measured in `unit`s, with the last one scaled to 1."""
    *others, most = np.sort(counts, axis=1).T
    seen = (most + np.arange(degree + 1)[:, None]) / unit
    coefficients = np.zeros(seen.shape)
    coefficients[0] = 1
    for visit in others:
        for earlier in range(int(visit.max(initial=0))):
            # The visit's next animal is either one of those already seen, or a new one.
            after = coefficients * (seen - earlier / unit)
            after[1:] += coefficients[:-1]
            coefficients = np.where(visit > earlier, after, coefficients)
    return coefficients[:, :, None]
