"""Detection rates that vary between animals (Mh) or occasions (Mt), drawn from a Beta that is itself unknown.

The Beta's mean μ = a/(a+b) and correlation 1/(a+b+1) are uniform over the region a ≥ 1; without that bound, any
number of all but uncatchable animals would fit. Both are integrated out, over the logits of μ and of 1/a.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import expit, gammaln

from unseen.core.distribution import Distribution
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_falling, log_rising, log_rising_ratio
from unseen.numerics.integration import LogDensity, find_peak, log_integral, nodes
from unseen.numerics.interpolation import Interpolant
from unseen.numerics.logspace import in_blocks, log_sum, softplus
from unseen.priors.beta import Beta

_LOG_AREA = math.log(1 - math.log(2))
_LISTED = 3  # the integral has a kink at the least total, so the first few are worked out directly


class UnknownBeta(Observation):
    """The integral is smooth in log N, so it is worked out at a few hundred totals and interpolated."""

    def __init__(self, least: float, captures: float, occasions: int) -> None:
        self.low, self._captures, self._occasions = least, captures, occasions

    @abstractmethod
    def _log_given(self, total: Array, odds: Array, inverse_a: Array) -> Array:
        """The part of the log likelihood that depends on the Beta, given μ/(1 − μ) and 1/a."""

    def _log_integral(self, total: Array) -> Array:
        extra = total - self.low
        beyond = np.log1p(extra)
        within = np.clip(beyond, self._edges[0], self._edges[-1])
        far = self._interpolant(within) - (self._captures + 2) * (beyond - within)
        return np.where(extra < _LISTED, self._nearest[np.minimum(extra, _LISTED - 1).astype(np.intp)], far)

    @cached_property
    def _edges(self) -> Array:
        """Panels of log(N − least + 1), out to where the integral has become a pure power of N."""
        bend = math.log(self._captures + 2)
        near = np.linspace(math.log1p(_LISTED), bend + 2.5, math.ceil(bend / 2.5) + 1)
        return np.append(near, [bend + 7, 2 * bend + 10, 2 * bend + 23])

    @cached_property
    def _nearest(self) -> Array:
        return self._integrate(self.low + np.arange(_LISTED))

    @cached_property
    def _interpolant(self) -> Interpolant:
        return Interpolant(lambda at: in_blocks(self._integrate, self.low + np.expm1(at), cost=2048), self._edges)

    def _integrate(self, total: Array) -> Array:
        return log_integral(lambda y: log_integral(*self._over_mean(total, y)), np.zeros(len(total)))

    def _over_mean(self, total: Array, logit_inverse_a: Array) -> tuple[LogDensity, Array]:
        """Prior × likelihood as a density of logit μ, for each total and each of its values of a; and a guess at μ."""
        inverse_a = expit(logit_inverse_a)[..., None]
        log_jacobian = logit_inverse_a - 2 * softplus(logit_inverse_a) - _LOG_AREA

        def log_density(x: Array) -> Array:
            odds = np.exp(np.clip(x, -200, 200)) + np.zeros(inverse_a.shape)
            log_prior = 2 * x - softplus(x) - 2 * np.log1p(odds * (1 + inverse_a)) + log_jacobian[..., None]
            return np.asarray(log_prior + self._log_given(total[:, None, None], odds, inverse_a))

        guess = np.log((self._captures + 2) / (self._occasions * total - self._captures + 1))
        return log_density, np.broadcast_to(guess[:, None], logit_inverse_a.shape)

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        totals, masses = total.atoms(48)
        peaks = find_peak(lambda y: log_integral(*self._over_mean(totals, y)), np.zeros(len(totals)))
        points, log_widths = nodes(*peaks, spacing=1.0, reach=7.0)
        log_density, guess = self._over_mean(totals, points)
        logs = log_integral(log_density, guess) + log_widths
        shares = np.exp(logs - log_sum(logs, -1)[:, None]) * masses[:, None]
        return {"detection": Rate.given(log_density, find_peak(log_density, guess), shares)}


class VaryingAnimals(UnknownBeta):
    """N!/(N−n)! times the probability of every animal's history, given how many were caught 1, 2, ... times."""

    def __init__(self, frequencies: Array) -> None:
        occasions = len(frequencies)
        super().__init__(float(frequencies.sum()), float(frequencies @ np.arange(1, occasions + 1)), occasions)
        self.tail = self._captures - self.low + 2
        self._caught_more = np.cumsum(frequencies[::-1])[::-1]  # animals caught more than i times
        self._missed_more = np.append(np.cumsum(frequencies)[-2::-1], 0)  # and those missed more than i times

    def log_likelihood(self, total: Array) -> Array:
        return log_falling(total, self.low) + self._log_integral(total)

    def _log_given(self, total: Array, odds: Array, inverse_a: Array) -> Array:
        # A history with k captures has probability Π(μ + iθ) Π(1 − μ + iθ) / Π(1 + iθ), where θ = μ/a.
        mean = odds / (1 + odds)
        spread, unseen = mean * inverse_a, total - self.low
        logs = self._captures * np.log(mean) - (self._missed_more[0] + unseen) * np.log1p(odds)
        for i in range(1, self._occasions):
            scale = 1 + i * spread
            logs += (self._missed_more[i] + unseen) * np.log1p(np.maximum(-mean / scale, 2**-52 - 1))
            if self._missed_more[i] < self.low:
                logs -= (self.low - self._missed_more[i]) * np.log(scale)
        return np.asarray(logs + np.log1p(inverse_a[..., None] * np.arange(self._occasions)) @ self._caught_more)


class VaryingOccasions(UnknownBeta):
    """The number caught on each occasion, each beta-binomial."""

    tail = 2

    def __init__(self, caught: Array, least: float) -> None:
        super().__init__(least, float(caught.sum()), len(caught))
        self._caught, self._repeats = np.unique(caught, return_counts=True)
        self._largest_a = 1e6 + 1e4 * caught.max()  # by here the rates are as good as equal

    def log_likelihood(self, total: Array) -> Array:
        log_ways = (log_falling(total[:, None], self._caught) - gammaln(self._caught + 1)) @ self._repeats
        return np.asarray(log_ways + self._log_integral(total))

    def _log_given(self, total: Array, odds: Array, inverse_a: Array) -> Array:
        a = 1 / np.maximum(inverse_a, 1 / self._largest_a)
        b = a / odds
        none_caught = log_rising_ratio(b, a) - log_rising_ratio(b + total, a) - a * np.log1p(total / b)
        logs = self._occasions * none_caught + log_rising(a[..., None], self._caught) @ self._repeats
        for caught, repeats in zip(self._caught, self._repeats, strict=True):
            logs -= repeats * log_rising(b + (total - caught), caught)
        return np.asarray(logs)


def draw_beta(random: np.random.Generator) -> Beta:
    """One Beta from the prior."""
    while True:
        mean, correlation = random.random(2)
        size = 1 / correlation - 1
        if mean * size >= 1 and (1 - mean) * size >= Beta.SMALLEST:
            return Beta(mean * size, (1 - mean) * size)
