"""Rasmus Bååth's prior on pairs and singletons, in closed form."""

import math
from collections.abc import Mapping
from copy import copy

import numpy as np
from scipy.special import betainc, betaln

from unseen.core import validation as check
from unseen.errors import InputError
from unseen.exact.protocols import TOTAL, Prior
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import by_table, leading, log, log_dot
from unseen.numerics.search import Range
from unseen.priors.counting import NegBinomial

SOCKS = {"pairs": 2, "singletons": 1}

_OFFSETS, _WEIGHTS = (np.asarray(part) / 2 for part in np.polynomial.legendre.leggauss(10))
_GENTLE = 8  # the rule above keeps ten digits where the log density changes by less than this across a cell


class Baath(Prior):
    """A total n ~ NegBinomial(mean, sd), of which a share θ ~ Beta(alpha, beta) is paired: round(θ·⌊n/2⌋) pairs.

    Parameters
    ----------
    mean, sd
        Those of the number of socks.
    alpha, beta
        The shape of the share that is paired. With beta=0 every sock that can have a mate has one, and with
        alpha=0 none has.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(unseen.Socks(odd=11), prior=Baath(30, 15, 15, 2)).interval()
    (24, 81)
    """

    unknowns = tuple(SOCKS)

    def __init__(self, mean: float = 30, sd: float = 15, alpha: float = 15, beta: float = 2) -> None:
        self.total: Prior = NegBinomial(mean, sd)
        self.alpha = check.positive(alpha, "The prior's alpha") if alpha != 0 else 0.0
        self.beta = check.positive(beta, "The prior's beta") if beta != 0 else 0.0
        if not 0 < self.alpha + self.beta <= 10**6:
            raise InputError("In baath(mean, sd, alpha, beta), alpha + beta must be above 0 and at most a million.")

    def with_total(self, total: Prior) -> "Baath":
        """The same split into pairs and singletons, under another prior on the total."""
        other = copy(self)
        other.total, other.normalised, other.opaque = total, total.normalised, total.opaque or total.support is not None
        other.low, other.high, other.costly = total.low, total.high, total.costly
        return other

    @property
    def total_weights(self) -> Mapping[str, int]:
        return SOCKS

    @property
    def bounds(self) -> Mapping[str, Range]:
        return {
            TOTAL: (self.low, self.high),
            "pairs": (0, math.inf if self.alpha else 0),
            "singletons": (0, math.inf if self.beta else 1),
        }

    def tail_along(self, growing: frozenset[str]) -> float:
        # Pairs alone grow only as θ nears 1, and singletons alone as it nears 0.
        corner = 0 if len(growing) == 2 else self.beta if "pairs" in growing else self.alpha
        return self.total.tail + corner

    def reach(self, log_mass: float) -> dict[str, float]:
        half = log_mass - math.log(2)  # one half for large totals, and one for many singletons in a smaller total
        most = self.total.reach(half).get(TOTAL)
        if most is None:
            return {}
        return {"pairs": most // 2, "singletons": self._singletons_reach(most, half) if most < 10**4 else most}

    def _singletons_reach(self, most: float, log_mass: float) -> float:
        """Many singletons need both a large total and a small θ, so far fewer than `most` are ever in play."""
        if not self.alpha or not self.beta or most < 64:
            return most
        totals = np.arange(self.low, most + 1)
        starts = np.arange(0, len(totals), int(most) // 24)
        masses = np.add.reduceat(np.exp(self.total.log_weight(totals)), starts)
        largest = np.append(totals[starts[1:]], most)  # within a run of totals, the largest is the worst case
        limits = np.floor(most * np.linspace(0.3, 1, 8))
        shares = np.clip(1 - (limits[:, None] - 2) / np.maximum(largest, 2), 0, 1)
        enough = log(betainc(self.alpha, self.beta, shares) @ masses) <= log_mass
        return float(limits[enough].min(initial=most))

    def log_weight(self, pairs: Array, singletons: Array) -> Array:
        total = np.clip(2 * pairs + singletons, self.low, self.high)
        return by_table(self.total.log_weight, total) + self._log_split(pairs, np.floor(singletons / 2))

    def _log_split(self, pairs: Array, unpaired: Array) -> Array:
        """log P(θ rounds to `pairs`), out of pairs + unpaired places."""
        alpha, beta = self.alpha, self.beta
        if not alpha or not beta:
            return np.zeros(())  # `bounds` leaves one split for each total
        places = np.maximum(pairs + unpaired, 1)
        # Integrating the density over the cell cannot cancel, and it factors into pairs and singletons.
        offsets = leading(_OFFSETS, pairs)
        left = (alpha - 1) * np.log(np.maximum(pairs, 1) + offsets) + leading(np.log(_WEIGHTS), pairs)
        right = (beta - 1) * np.log(np.maximum(unpaired, 1) - offsets)
        logs = log_dot(left, right) - (alpha + beta - 1) * np.log(places) - betaln(alpha, beta)

        sharp = (pairs < max(1, alpha / _GENTLE)) | (unpaired < max(1, beta / _GENTLE))
        steep = np.unravel_index(np.flatnonzero(sharp), logs.shape)
        pairs, unpaired, places = (np.broadcast_to(each, logs.shape)[steep] for each in (pairs, unpaired, places))
        upper = pairs * (alpha + beta) > alpha * places  # there, take the difference of upper tails
        count, a, b = np.where(upper, unpaired, pairs), np.where(upper, beta, alpha), np.where(upper, alpha, beta)
        start, end = betainc(a, b, np.clip([(count - 0.5) / places, (count + 0.5) / places], 0, 1))
        masses = np.where(pairs + unpaired == 0, 1.0, end - start)
        logs[steep] = np.where(masses > 1e-300, log(masses), np.minimum(logs[steep], -690))
        return np.asarray(logs)

    @property
    def text(self) -> str | None:
        return str(self) if isinstance(self.total, NegBinomial) else None

    def __str__(self) -> str:
        if isinstance(self.total, NegBinomial):
            return f"baath({self.total.mean:.15g}, {self.total.sd:.15g}, {self.alpha:.15g}, {self.beta:.15g})"
        return f"{self.total} on the total, with a beta({self.alpha:g}, {self.beta:g}) share paired"
