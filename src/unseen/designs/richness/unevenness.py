"""Shapes for how the kinds' rates differ. A point is the total, a level, and the shape's own parameters."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import expit, exprel, gammaln

from unseen.designs.individuals import NeverSeen, SpreadPrior
from unseen.designs.richness.effort import PoissonEffort
from unseen.numerics.arrays import Array
from unseen.numerics.condensing import condensed
from unseen.numerics.integration import nodes
from unseen.numerics.logspace import in_blocks, log_sum, scaled, softplus

# Of the log rates, with a 95% range of 0.25 to 3.9: kinds differ more than the individuals of one species do.
KINDS = SpreadPrior(1.0, 0.7)
_GAP, _SHARE = 2.5, 1.5  # as for individuals in two classes, but a class of common kinds may be smaller
_FARTHEST = 100.0
_STEPS, _LOG_WIDTHS = nodes(np.zeros(()), np.ones(()), spacing=0.9, reach=5.4)
_WIDTHS, _NEGLIGIBLE = np.exp(_LOG_WIDTHS), -100.0  # an exponential that underflows is slow
_EVEN = np.linspace(0, 1, 96)
_RARE = 3  # counts up to this are integrated on the even grid
_EDGE = 3.0  # nearly as sharp as Pareto's, yet smooth enough for that grid
_NEWTON_STEPS = 4
_CLASS_ROUNDS = 30
_MANY_KINDS = 200  # so many fix the level well, whatever the spread


class Unevenness(NeverSeen):
    """The level's logistic prior is uniform in rate/(1 + rate), or in the chance of presence."""

    size, cost = 2, 1  # the cost is that of one count's probability

    def __init__(self, counts: Array, frequencies: Array, effort: PoissonEffort, spread: SpreadPrior) -> None:
        super().__init__(frequencies.sum(), -gammaln(frequencies + 1).sum())
        self.effort, self._spread, self.sightings = effort, spread, counts @ frequencies
        self.tail = self.sightings - self.low + 1
        self.bell_shaped = self.low > _MANY_KINDS
        self.counts, self.frequencies = condensed(counts, frequencies)

    @abstractmethod
    def log_chances(self, counts: Array, points: Array, effort: PoissonEffort) -> Array:
        """For each point, a row with the log probability of each count above 0."""

    @abstractmethod
    def log_never(self, points: Array, effort: PoissonEffort) -> Array:
        """For each point, a column with the log chance of never being seen, which keeps its digits when near 0."""

    def _log_terms(self, points: Array) -> tuple[Array, Array]:
        """Both of the above, for the data."""
        return self.log_chances(self.counts, points, self.effort), self.log_never(points, self.effort)

    def log_records(self, unseen: Array, points: Array) -> Array:
        def log_block(unseen: Array, points: Array) -> Array:
            log_chances, log_never = self._log_terms(points)
            logs = log_chances @ self.frequencies + unseen * log_never[:, 0] + self._log_level_prior(points)
            return np.asarray(logs - (points[:, 2:] ** 2 + math.log(2 * math.pi)).sum(axis=1) / 2)

        with np.errstate(all="ignore"):
            return in_blocks(log_block, unseen, points, cost=self.cost * (len(self.counts) + 4))

    def _unpack(self, points: Array) -> tuple[Array, Array]:
        return np.clip(points[:, 1:2], -_FARTHEST, _FARTHEST), self._spread.at(points[:, 2:3])

    def _log_level_prior(self, points: Array) -> Array:
        return np.asarray(points[:, 1] - 2 * softplus(points[:, 1]))

    def _mean_level(self, beyond: Array) -> Array:
        return self.effort.level(self.sightings / (self.low + beyond))

    def _best_of(self, beyond: Array, levels: Array, spreads: Array) -> Array:
        """For each total, the likeliest of a row of guesses."""
        guesses = np.stack(np.broadcast_arrays(np.log1p(beyond)[:, None], levels, spreads), axis=-1)
        heights = self.log_density(guesses.reshape(-1, self.size)).reshape(len(beyond), -1)
        return np.asarray(guesses[np.arange(len(beyond)), heights.argmax(axis=1), 1:])


class Equal(Unevenness):
    def start(self, beyond: Array) -> Array:
        return self._mean_level(beyond)[:, None]

    def log_chances(self, counts: Array, points: Array, effort: PoissonEffort) -> Array:
        return effort.log_chance(counts, self._unpack(points)[0])

    def log_never(self, points: Array, effort: PoissonEffort) -> Array:
        return effort.log_never(self._unpack(points)[0])


class Gamma(Unevenness):
    """The level is that of the mean rate. With shape a, the spread is √(1/a + 1/a²), near the sd of the log rates."""

    size, loose = 3, 1

    def _unpack(self, points: Array) -> tuple[Array, Array]:
        """The level, and the coefficient of variation 1/√a."""
        level, spread = super()._unpack(points)
        return level, spread / np.sqrt(0.5 + np.sqrt(0.25 + spread**2))

    def start(self, beyond: Array) -> Array:
        return self._best_of(beyond, self._mean_level(beyond)[:, None], np.arange(-4.0, 24, 1.5))

    def log_chances(self, counts: Array, points: Array, effort: PoissonEffort) -> Array:
        return effort.log_conjugate(counts, *self._unpack(points))

    def log_never(self, points: Array, effort: PoissonEffort) -> Array:
        return effort.log_conjugate_never(*self._unpack(points))


class _Graded(Unevenness):
    """A kind's level is the central one plus the spread times z, whose density is log-concave."""

    size, loose, cost = 3, 1, len(_STEPS)

    @abstractmethod
    def _log_standard(self, z: Array) -> Array: ...

    @abstractmethod
    def _slope_and_bend(self, z: Array) -> tuple[Array, Array | float]:
        """The first derivative of `_log_standard`, and minus the second."""

    @abstractmethod
    def _even_grid(self, centre: Array, spread: Array) -> Array:
        """For each point, values of z that take in all the kinds, and the few far up the tail that may be all seen."""

    def start(self, beyond: Array) -> Array:
        standard = np.arange(-3, 3.1, 0.75)
        spreads = self._spread.at(standard)
        # Either the mean rate is matched or, if most kinds are common, the share seen and their typical count.
        by_mean = self._mean_level(beyond)[:, None] - spreads**2 / 2
        typical = self.effort.level(self.counts) @ self.frequencies / self.low
        by_typical = typical - spreads * self._typical_seen(np.log1p(beyond / self.low))[:, None]
        return self._best_of(beyond, np.hstack([by_mean, by_typical]), np.tile(standard, 2))

    @abstractmethod
    def _typical_seen(self, rarity: Array) -> Array:
        """Roughly the mean z of the top exp(−rarity) of the kinds."""

    def log_chances(self, counts: Array, points: Array, effort: PoissonEffort) -> Array:
        return self._log_both(counts, points, effort)[0]

    def log_never(self, points: Array, effort: PoissonEffort) -> Array:
        log_weights, levels = self._nodes(*self._unpack(points))
        missed = effort.log_never(levels)
        return _log_never(log_weights, missed, log_sum(log_weights + missed, 1))

    def _log_terms(self, points: Array) -> tuple[Array, Array]:
        return self._log_both(self.counts, points, self.effort)

    def _log_both(self, counts: Array, points: Array, effort: PoissonEffort) -> tuple[Array, Array]:
        """A rare kind's level may lie anywhere in a wide range, and a common one's is near its count's."""
        (centre, spread), rare = self._unpack(points), counts <= _RARE
        logs = np.empty((len(points), len(counts)))
        logs[:, ~rare] = self._around_peaks(counts[~rare], centre, spread, effort)
        log_weights, levels = self._nodes(centre, spread)
        missed = effort.log_never(levels)
        terms, top = scaled(log_weights + missed, 1)
        # A count's chance is a constant times that of none, times the rate or the odds to the power of the count.
        sums = np.vecdot(terms, np.exp(counts[rare, None, None] * levels)).T
        constants = effort.log_chance(counts[rare], np.zeros(())) - effort.log_never(np.zeros(()))
        logs[:, rare] = np.log(sums) + top[:, None] + constants
        return logs, _log_never(log_weights, missed, np.log(terms.sum(axis=1)) + top)

    def _nodes(self, centre: Array, spread: Array) -> tuple[Array, Array]:
        z = self._even_grid(centre, spread)
        return self._log_standard(z) + np.log(z[:, 1:2] - z[:, :1]), np.minimum(centre + spread * z, _FARTHEST)

    def _around_peaks(self, counts: Array, centre: Array, spread: Array, effort: PoissonEffort) -> Array:
        own = effort.level(counts)
        information = effort.moments(own)[1] * spread**2
        z = (own - centre) / spread * information / (information + 1)
        for _ in range(_NEWTON_STEPS):
            (mean, variance), (slope, bend) = effort.moments(centre + spread * z), self._slope_and_bend(z)
            precision = variance * spread**2 + bend
            z += np.clip(((counts - mean) * spread + slope) / precision, -1.5 / spread, 1.5 / spread)
        levels, widths = centre + spread * z, np.minimum(precision**-0.5, 1)
        steps = _STEPS[:, None, None] * widths
        logs = effort.log_change(counts, levels, spread * steps) + self._log_standard(z + steps)
        top = logs.max(axis=0)
        sums = np.tensordot(_WIDTHS, np.exp(np.maximum(logs - top, _NEGLIGIBLE)), 1)
        return np.asarray(effort.log_chance(counts, levels) + top + np.log(sums * widths))


class LogNormal(_Graded):
    def _log_standard(self, z: Array) -> Array:
        return np.asarray(-(z**2 + math.log(2 * math.pi)) / 2)

    def _slope_and_bend(self, z: Array) -> tuple[Array, float]:
        return -z, 1.0

    def _even_grid(self, centre: Array, spread: Array) -> Array:
        return np.asarray(-7 + (14 + np.minimum(spread, 4)) * _EVEN)

    def _typical_seen(self, rarity: Array) -> Array:
        return np.asarray(np.sqrt(2 * rarity))


class PowerLaw(_Graded):
    """Zipf's or Pareto's rates: z is exponential, with its lower edge rounded to the density exp(−z − exp(−3z))."""

    def _log_standard(self, z: Array) -> Array:
        return np.asarray(math.log(_EDGE) - math.lgamma(1 / _EDGE) - z - np.exp(-_EDGE * z))

    def _slope_and_bend(self, z: Array) -> tuple[Array, Array]:
        push = _EDGE * np.exp(-_EDGE * np.maximum(z, -5))
        return push - 1, _EDGE * push

    def _even_grid(self, centre: Array, spread: Array) -> Array:
        return np.asarray(-1.2 + (15 + softplus(-centre) / np.hypot(spread, 1)) * _EVEN)

    def _typical_seen(self, rarity: Array) -> Array:
        return rarity + 1


class TwoClasses(Unevenness):
    """The level is midway between the classes'. Then come the spread, and the logit of the common class's share."""

    size, loose, cost = 4, 2, 2

    def start(self, beyond: Array) -> Array:
        """A few rounds of EM, with the unseen as zeros."""
        counts = np.append(0, self.counts)
        frequencies = np.column_stack([beyond, np.tile(self.frequencies, (len(beyond), 1))])
        common = np.where(counts > self.sightings / self.low, 0.99, 0.01 * (counts > 0))
        for _ in range(_CLASS_ROUNDS):
            members = np.array([(1 - common) * frequencies, common * frequencies])
            sizes = members.sum(axis=2, keepdims=True) + 0.5
            levels = self.effort.level((members @ counts[:, None] + [[[0.25]], [[0.75]]]) / sizes)
            common = expit(np.diff(np.log(sizes) + self.effort.log_chance(counts, levels), axis=0)[0])
        spreads = np.maximum(levels[1] - levels[0], 0.5) / _GAP
        return np.hstack([levels.mean(axis=0), self._spread.standard(spreads), np.log(sizes[1] / sizes[0]) / _SHARE])

    def _log_level_prior(self, points: Array) -> Array:
        """High rates count against the common class, or else a hidden class would excuse kinds that are all common."""
        common = points[:, 1] + _GAP / 2 * self._spread.at(points[:, 2])
        return np.asarray(-softplus(-points[:, 1]) - softplus(common) - self._log_prior_mass)

    @cached_property
    def _log_prior_mass(self) -> float:
        standard = np.linspace(-6, 6, 49)
        return math.log(
            np.average(1 / exprel(_GAP / 2 * self._spread.at(standard)), weights=np.exp(-(standard**2) / 2))
        )

    def _classes(self, points: Array) -> tuple[Array, Array]:
        (level, spread), logit = self._unpack(points), _SHARE * points[:, 3:4]
        levels = np.clip(level + _GAP * spread * [-0.5, 0.5], -_FARTHEST, _FARTHEST)
        return -softplus(logit * [1, -1]), levels

    def log_chances(self, counts: Array, points: Array, effort: PoissonEffort) -> Array:
        log_shares, levels = self._classes(points)
        return np.asarray(np.logaddexp(*(log_shares.T[..., None] + effort.log_chance(counts, levels.T[..., None]))))

    def log_never(self, points: Array, effort: PoissonEffort) -> Array:
        log_shares, levels = self._classes(points)
        missed = effort.log_never(levels)
        return _log_never(log_shares, missed, np.logaddexp(*(log_shares + missed).T))


def _log_never(log_weights: Array, missed: Array, log_rough: Array) -> Array:
    """Sharpen the log of a weighted mean of exp(missed) by the odds of being seen, which are sums of positive terms."""
    return -softplus(np.log(-np.vecdot(np.exp(log_weights), np.expm1(missed))) - log_rough)[:, None]


SHAPES: dict[str, type[Unevenness]] = {
    "equal": Equal,
    "gamma": Gamma,
    "lognormal": LogNormal,
    "power-law": PowerLaw,
    "two-class": TwoClasses,
}
