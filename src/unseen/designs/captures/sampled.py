"""A logit model of capture as a likelihood of the total, with what it says of rates and tallies."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from unseen.core.distribution import Distribution
from unseen.designs.captures.expected import Chances, Expected
from unseen.designs.captures.logit import LogitCaptures
from unseen.designs.captures.records import Logits, all_records, link_matrices
from unseen.designs.integrated import Integrated, rate_of
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled


class Sampled(Integrated):
    joint: LogitCaptures

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        if self.joint.terms.links:
            return {}
        logits, _ = self.joint.logits(self.draws(total).T)
        shifts = {"detection": 0, "detection after the first capture": logits.dependence}
        rates = {}
        for name in list(shifts)[: 1 + self.joint.terms.response]:
            chances = expit((logits.columns + shifts[name])[:, None] + logits.effects).mean(axis=0)
            rates[name] = rate_of((chances * np.exp(logits.log_weights)).sum(axis=0))
        return rates

    def links(self, total: Distribution) -> Array:
        """Draws of the log odds ratio between each two lists, a row for each pair."""
        return self.joint.logits(self.draws(total).T)[0].dependence

    def expected(self, total: float) -> Expected:
        logits, _ = self.joint.logits(self.peak_at(np.array([total])).T)
        if not self.joint.terms.links:
            return chances_of(logits).expected(self.joint.table)
        caught, chances = linked_cells(logits)
        return Expected.of(caught[1:], chances[1:] * self.low / chances[1:].sum())


def chances_of(logits: Logits) -> Chances:
    """At one point of a model without links."""
    first = logits.columns + logits.effects.T
    return Chances(expit(first), expit(first + logits.dependence.sum()), np.exp(logits.log_weights[:, 0]))


def linked_cells(logits: Logits) -> tuple[Array, Array]:
    """Every possible record and its probability, at one point of a model with links."""
    records = all_records(len(logits.columns))
    logs = (
        np.vecdot(records @ link_matrices(logits)[0], records)[:, None]
        + records.sum(axis=1)[:, None] * logits.effects.T
    )
    weights = scaled(logs, 0)[0]
    return records == 1, weights / weights.sum(axis=0) @ np.exp(logits.log_weights[:, 0])
