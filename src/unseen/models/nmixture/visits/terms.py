"""The terms of the sum over N. With n animals exposed to a visit that saw y, each term is

    P(N) · Πⱼ C(n, y) · Γ(a + y)/Γ(a) · Γ(b + n − y)/Γ(b) · Γ(a + b)/Γ(a + b + n).

Here N is the fewest animals that the site can hold, plus an `extra` number, which need not be whole.
"""

from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unseen.numerics.arrays import Array

_VISITS_PER_POLYNOMIAL = 4  # more could overflow in single precision


class Summands(NamedTuple):
    """The last axis of each array runs over elements, each a site and a draw. All are as at the fewest animals."""

    site: Array
    rise: Array
    """P(1)/P(0)."""
    dispersion: Array | None
    misses: Array
    """Visits × elements: b + n − y."""
    trials: Array
    """a + b + n, for each visit or, where all are exposed to the same animals, in one row."""
    counts: "SiteCounts"

    def at(self, elements: Array) -> "Summands":
        site, rise, misses, trials = (
            values.take(elements, axis=-1) for values in (self.site, self.rise, self.misses, self.trials)
        )
        return Summands(
            site, rise, None if self.dispersion is None else self.dispersion[elements], misses, trials, self.counts
        )

    @property
    def repeats(self) -> int:
        """How many visits each row of `trials` stands for."""
        return len(self.misses) // len(self.trials)

    @property
    def arguments(self) -> Array:
        """Of the gamma functions that hold a parameter: `misses`, `trials` and any 1/dispersion + N, as rows."""
        size = [] if self.dispersion is None else [self.counts.fewest[self.site] + 1 / self.dispersion]
        return np.vstack([self.misses, self.trials, *size])

    def polynomials(self) -> Array:
        """Groups of visits × 2 × powers × elements: numerators and denominators, in the number of extra animals.

        Their ratios, multiplied together and by `SiteCounts.ratios`, are the next term over this one.
        """
        groups = -(-len(self.misses) // _VISITS_PER_POLYNOMIAL)
        powers = min(len(self.misses), _VISITS_PER_POLYNOMIAL) + 2
        coefficients = np.zeros((groups, 2, powers, len(self.site)), self.rise.dtype)
        coefficients[:, :, 0] = 1
        coefficients[0, 0, 0] = self.rise
        if self.dispersion is not None:
            coefficients[0, 0, 0] *= 1 + self.dispersion * self.counts.fewest[self.site]
            coefficients[0, 0, 1] = self.rise * self.dispersion
        for visit, starts in enumerate(zip(self.misses, cycle(self.trials))):
            group, degree = divmod(visit, _VISITS_PER_POLYNOMIAL)
            for polynomial, start in zip(coefficients[group, :, : degree + 3], starts, strict=True):
                for higher, lower in pairwise(polynomial[::-1]):
                    higher *= start
                    higher += lower
                polynomial[0] *= start
        return coefficients

    def growth(self) -> "Growth":
        """In double precision."""
        counts, fewest, rise = self.counts, self.counts.fewest[self.site], self.rise.astype(float)
        exposed, unseen = counts.exposed[:, self.site] + 1, counts.unseen[:, self.site] + 1
        pairs = [(misses, left, 1) for misses, left in zip(self.misses.astype(float), unseen, strict=True)]
        pairs += [(each, trials, self.repeats) for each, trials in zip(exposed, self.trials.astype(float), strict=True)]
        if self.dispersion is None:
            return Growth(rise, fewest + 1, pairs)
        size = 1 / self.dispersion.astype(float)
        return Growth(rise / size, None, [*pairs, (fewest + size, fewest + 1, 1)])


class Growth(NamedTuple):
    """With x extra animals, the next term over this one is rise/(lone + x) · Π ((above + x)/(below + x))^power."""

    rise: Array
    lone: Array | None
    pairs: list[tuple[Array, Array, int]]

    def log(self, extra: Array) -> Array:
        """The log of the terms at nodes × elements, over the first term."""

        def rising(start: Array) -> Array:
            return np.asarray(gammaln(start + extra) - gammaln(start))

        logs: Array = extra * np.log(self.rise) - (0 if self.lone is None else rising(self.lone))
        for above, below, power in self.pairs:
            logs += power * (rising(above) - rising(below))
        return logs

    def ratio(self, extra: Array) -> Array:
        """Its log is roughly the derivative of `log`, from a half on."""
        extra = extra - 0.5
        ratio: Array = self.rise / (1 if self.lone is None else self.lone + extra)
        for above, below, power in self.pairs:
            factor = (above + extra) / (below + extra)
            for _ in range(power):
                ratio *= factor
        return ratio


class SiteCounts(NamedTuple):
    """The data. The last axis runs over sites."""

    fewest: Array
    exposed: Array
    """n, in the shape of `Summands.trials`."""
    unseen: Array
    """Visits × sites: n − y."""

    def ratios(self, length: int) -> Array:
        """Extra animals × sites: their part of the next term over this one."""
        more = np.arange(1, length + 1)[:, None]
        ratios: Array = 1 / (self.fewest + more)
        for exposed, unseen in zip(np.broadcast_to(self.exposed, self.unseen.shape), self.unseen, strict=True):
            ratios *= (exposed + more) / (unseen + more)
        return ratios
