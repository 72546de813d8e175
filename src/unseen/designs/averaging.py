"""What the designs that average over rival models share."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.tabulated import Tabulated
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log, log_sum

_SLIGHT = 0.002  # a model of less weight changes no figure that is shown


class Share(NamedTuple):
    """One model's part in an answer."""

    weight: float
    total: Distribution  # its own answer, roughly


class Averaged(Observation):
    """The likelihood averaged over models. The engine sums each model on its own, and does not need this."""

    def __init__(self, models: Mapping[str, Observation], priors: Mapping[str, float]) -> None:
        self._models, self._log_priors = models, np.array([math.log(priors[name]) for name in models])
        self.low, self.tail = min(each.low for each in models.values()), min(each.tail for each in models.values())

    @property
    def landmarks(self) -> Iterable[float]:
        return [mark for model in self._models.values() for mark in model.landmarks]

    def log_likelihood(self, total: Array) -> Array:
        return np.asarray(log_sum(self._log_each(total), 0))

    def weights_at(self, total: Array) -> dict[str, Array]:
        """Each model's probability, if the total were each of these."""
        logs = self._log_each(total)
        return dict(zip(self._models, np.exp(logs - log_sum(logs, 0)), strict=True))

    def shares(self, total: Distribution) -> dict[str, Share]:
        """The models that matter to this answer, the likeliest first."""
        totals, masses = total.atoms()
        parts = {name: masses * weights for name, weights in self.weights_at(totals).items()}
        kept = sorted((name for name in parts if parts[name].sum() > _SLIGHT), key=lambda name: -parts[name].sum())
        whole = sum(parts[name].sum() for name in kept)
        return {name: Share(parts[name].sum() / whole, Tabulated(totals, log(parts[name]))) for name in kept}

    def _log_each(self, total: Array) -> Array:
        logs = np.array([model.log_likelihood(total) for model in self._models.values()])
        return np.asarray(logs + self._log_priors[:, None])
