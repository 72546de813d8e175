"""The population that one set of parameters describes: who arrives, who stays, and who is caught.

Animals come in classes, each with its own chances. The textbook model has one. Unequal catchability makes seven, and
transients are a further class, which is present on one occasion only. Arrays are occasions × classes × draws.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.numerics.logspace import softplus
from unseen.regression.parameters import DETECTION, Scalar, Values, exponential, half_normal
from unseen.regression.terms import NEVER

INITIAL, ARRIVALS, SURVIVAL = "initial", "arrivals", "survival"

CATCHABILITY_SD = Scalar(
    "catchability_sd",
    half_normal,
    "Where animals differ in catchability, the sd of their logits has a half-normal prior of scale 1.",
    start=-0.5,
)
TRANSIENTS = Scalar(
    "transients",
    lambda scores: 0.5 * exponential(scores),
    "Where some animals pass through, their number for each that settles has an exponential prior with mean 0.5.",
    start=-0.5,
)
TRAP_RESPONSE = Scalar(
    "trap_response",
    lambda scores: scores,
    "Where capture changes an animal's logit of capture on the next occasion, that change has a normal(0, 1) prior.",
    start=0,
)

# Gauss–Hermite nodes for a normal distribution. Fewer would understate the animals that are hardest to catch.
_SCORES, _WEIGHTS = hermegauss(7)
_SHARES = _WEIGHTS / _WEIGHTS.sum()


class Fate:
    """What chance does to numbers of animals: a random outcome or, with no generator, the average one."""

    def __init__(self, rng: np.random.Generator | None = None) -> None:
        self._rng = rng

    def poisson(self, means: Array) -> Array:
        # Draws of negligible weight can have means too large for NumPy's generator.
        return means if self._rng is None else self._rng.poisson(np.fmin(means, 1e13))

    def binomial(self, numbers: Array, chances: Array) -> Array:
        if self._rng is None:
            return np.asarray(numbers * chances)
        return np.asarray(self._rng.binomial(numbers.astype(np.int64), np.fmin(chances, 1)))

    def divided(self, numbers: Array, shares: Array) -> Array:
        """Each group's number among the classes; `shares` are groups × classes × draws."""
        if self._rng is None or shares.shape[1] == 1:
            return np.asarray(numbers[:, None, None] * shares)
        return np.asarray(self._rng.multinomial(numbers[:, None], np.nan_to_num(shares).mT).mT)


@dataclass(frozen=True, eq=False)
class Population:
    scores: Array
    """Classes × 1: how far each one's logit of detection lies above the middle, in standard deviations."""
    shifts: Array
    """Classes × draws: the same on the logit scale."""
    settled: slice
    """The classes that are not transient."""
    logits: Array
    response: Array | None
    """What capture adds to an animal's logit on the next occasion."""
    arriving: Array
    """The mean number that are present for the first time."""
    log_survival: Array
    """To the next occasion, so it has one row fewer."""

    @classmethod
    def of(cls, values: Values, intervals: Array) -> "Population":
        """Each predictor is rows × 1 × draws. Survival and arrivals are for an interval of length 1."""
        spread, transients = values.get(CATCHABILITY_SD.name), values.get(TRANSIENTS.name)
        scores, shares = (np.zeros(1), np.ones(1)) if spread is None else (_SCORES, _SHARES)
        lengths, settled = intervals[:, None, None], slice(len(scores))
        settling = np.vstack([np.exp(values[INITIAL]), lengths * np.exp(values[ARRIVALS])])
        arriving = settling * shares[:, None]
        log_survival = np.repeat(-lengths * softplus(-values[SURVIVAL]), len(scores), axis=1)
        if transients is not None:
            # Most of those present at the start came long before, so its transients follow the next occasion's.
            passing = transients * np.vstack([settling[1:2], settling[1:]])
            scores, arriving = np.append(scores, 0), np.hstack([arriving, passing])
            log_survival = np.hstack([log_survival, np.full_like(values[SURVIVAL], NEVER)])
        shifts = scores[:, None] * (np.zeros(arriving.shape[-1]) if spread is None else spread)
        logits, response = values[DETECTION] + shifts, values.get(TRAP_RESPONSE.name)
        return cls(scores[:, None], shifts, settled, logits, response, arriving, log_survival)

    @cached_property
    def detection(self) -> Array:
        return np.asarray(expit(self.logits))

    @cached_property
    def detection_after_capture(self) -> Array:
        """For an animal that was caught on the occasion before."""
        return self.detection if self.response is None else np.asarray(expit(self.logits + self.response))

    @property
    def average_detection(self) -> Array:
        """Occasions × draws, over the classes of residents."""
        return np.asarray(np.average(self.detection[:, self.settled], axis=1, weights=self.arriving[:, self.settled]))

    @cached_property
    def missed(self) -> Array:
        return np.asarray(expit(-self.logits))

    @cached_property
    def survival(self) -> Array:
        return np.exp(self.log_survival)

    @cached_property
    def mortality(self) -> Array:
        return -np.expm1(self.log_survival)

    @cached_property
    def unmarked(self) -> Array:
        """The mean number that are present and have not been caught before."""
        means, carried = self.arriving.copy(), self.missed[:-1] * self.survival
        for now, share in enumerate(carried):
            means[now + 1] += means[now] * share
        return means

    @cached_property
    def never_again(self) -> Array:
        """The chance that an animal which is present is caught on no later occasion."""
        chances, eluding = np.ones(self.logits.shape), self.survival * self.missed[1:]
        for now in reversed(range(len(eluding))):
            chances[now] = self.mortality[now] + eluding[now] * chances[now + 1]
        return chances

    @cached_property
    def never_after_capture(self) -> Array:
        """The same for an animal that has just been caught and released."""
        if self.response is None:
            return self.never_again
        eluding = self.survival * expit(-self.logits[1:] - self.response)
        return np.vstack([self.mortality + eluding * self.never_again[1:], self.never_again[-1:]])
