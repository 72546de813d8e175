"""Straightening the ridge between abundance and detection.

Data fix abundance × detection far better than either, so the posterior lies along a thin curve. The sampler is
therefore given the coefficients of log(abundance × detection) in place of those of log abundance. The two differ by
a function of the detection coefficients alone, so volumes are unchanged, and a rough function costs only speed.
"""

import numpy as np

from unseen.models.nmixture.likelihood import ABUNDANCE
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION

_GOLDEN = (np.sqrt(5) - 1) / 2


class Ridge:
    """The regression of the log chance of being recorded on the abundance columns, over a few of the visits."""

    target, source = ABUNDANCE, DETECTION

    def __init__(self, sites: Array, visits: Array, passes: float) -> None:
        """`sites` and `visits` are the rows of the two designs at each visit that was made."""
        # Golden-ratio steps spread the picks evenly, without falling into step with the layout of the table.
        picks = (np.arange(24 + 6 * sites.shape[1]) * _GOLDEN % 1 * len(sites)).astype(int)
        rows, which = np.unique(visits[picks], axis=0, return_inverse=True)
        self._slopes, self._offsets, self._passes = rows[:, :-1], rows[:, -1], passes
        self._regression = np.linalg.pinv(sites[picks, :-1], 1e-6) @ np.eye(len(rows))[which.ravel()]

    def bend(self, detection: Array) -> Array:
        """What to subtract from the abundance coordinates, for detection coefficients given one draw a row."""
        hazards = self._passes * np.log1p(self._odds(detection))
        return np.asarray(np.log(np.expm1(-hazards) / (0.5**self._passes - 1)) @ self._regression.T)

    def pull(self, detection: Array, by_abundance: Array) -> Array:
        """What the bend subtracts from the gradient by the detection coefficients."""
        odds = self._odds(detection)
        steepness = self._passes * odds / (1 + odds) / np.expm1(self._passes * np.log1p(odds))
        return np.asarray((by_abundance @ self._regression * steepness) @ self._slopes)

    def _odds(self, detection: Array) -> Array:
        return np.asarray(np.exp(detection @ self._slopes.T + self._offsets))
