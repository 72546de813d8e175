"""The probability of everyone's record, the never seen included, given the logits; with its gradient.

Arrays hold one point a column, so that the long axis is the last.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from unseen.designs.captures.table import CaptureTable
from unseen.numerics.arrays import Array


class Logits(NamedTuple):
    """The same fields hold the gradient with respect to each."""

    columns: Array  # of capture on each occasion or list
    dependence: Array  # the response to capture, or the link between each two lists; or no rows
    effects: Array  # added for the individuals at each node
    log_weights: Array  # the share of individuals at each node


class Sequential:
    """Captures are independent, given an individual's effect and whether it has been caught before.

    Individuals whose first capture, number of captures and time at risk agree share one integral over the effect.
    """

    def __init__(self, table: CaptureTable, response: bool) -> None:
        self._table, self._response = table, response
        shifts = table.first if response else table.last_at_risk
        keys, groups = np.unique([table.times, shifts, table.last_at_risk], axis=1, return_inverse=True)
        never = [0, table.columns - 1, table.columns - 1]
        times, shifts, lasts = np.column_stack([never, keys])[:, :, None]
        occasions = np.arange(table.columns)
        phases = [occasions <= shifts, (occasions > shifts) & (occasions <= lasts)]
        self._times, self._at_risk = times.astype(float), np.hstack(phases[: 1 + response]).astype(float)
        self._frequencies = np.bincount(groups.ravel(), table.frequencies)
        self.cost = sum(self._at_risk.shape)

    def log_chance(self, logits: Logits, unseen: Array, gradient: bool) -> tuple[Array, Logits | None]:
        table, points = self._table, len(unseen)
        columns, direct = logits.columns, table.catches @ logits.columns
        if self._response:
            columns = np.vstack([columns, columns + logits.dependence])
            direct += table.recaptures.sum() * logits.dependence[0]
        odds = np.exp(columns)[:, None] * np.exp(logits.effects)
        misses = (self._at_risk @ np.log1p(odds).reshape(len(odds), -1)).reshape(len(self._times), -1, points)
        logs = self._times[:, None] * logits.effects + logits.log_weights - misses
        tops = logs.max(axis=1)
        weights = np.exp(logs - tops[:, None])
        sums = weights.sum(axis=1)
        frequencies = _with_unseen(self._frequencies, unseen)
        value = direct + (frequencies * (tops + np.log(sums))).sum(axis=0)
        if not gradient:
            return value, None

        members = (weights * (frequencies / sums)[:, None]).reshape(len(weights), -1)
        expected = (self._at_risk.T @ members).reshape(odds.shape) * (odds / (1 + odds))
        by_phase = expected.sum(axis=1).reshape(-1, table.columns, points)
        return value, Logits(
            table.catches[:, None] - by_phase.sum(axis=0),
            table.recaptures.sum() - by_phase[1:].sum(axis=1),
            (self._times.T @ members).reshape(-1, points) - expected.sum(axis=0),
            members.sum(axis=0).reshape(-1, points),
        )


class Linked:
    """Given an individual's effect, the lists follow a log-linear model with a term for each pair."""

    def __init__(self, table: CaptureTable) -> None:
        self._terms, self._sizes = cell_terms(table.columns)
        self._observed = np.append(table.catches, table.overlaps[np.triu_indices(table.columns, 1)])
        self._frequencies, self._times = table.by_times, np.arange(table.columns + 1.0)
        self._by_size = (self._sizes == self._times[:, None]).astype(float)
        self.cost = len(self._terms) // 16 + 2 * table.columns

    def log_chance(self, logits: Logits, unseen: Array, gradient: bool) -> tuple[Array, Logits | None]:
        coefficients = np.vstack([logits.columns, logits.dependence])
        cells = np.exp(self._terms @ coefficients)
        sizes = self._by_size @ cells  # an individual's effect acts only through the number of lists that it is on
        tilts = np.exp(self._times[:, None, None] * logits.effects)
        tilts /= (sizes[:, None] * tilts).sum(axis=0)
        weights = tilts * np.exp(logits.log_weights)
        sums = weights.sum(axis=1)
        frequencies = _with_unseen(self._frequencies, unseen)
        value = self._observed @ coefficients + (frequencies * np.log(sums)).sum(axis=0)
        if not gradient:
            return value, None

        members = weights * (frequencies / sums)[:, None]
        at_node = members.sum(axis=0)
        expected = tilts * at_node
        slopes = self._observed[:, None] - self._terms.T @ (cells * expected.sum(axis=1)[self._sizes])
        effects = np.tensordot(self._times, members - sizes[:, None] * expected, axes=1)
        return value, Logits(slopes[: len(logits.columns)], slopes[len(logits.columns) :], effects, at_node)


@cache
def cell_terms(lists: int) -> tuple[Array, Array]:
    """For every possible record, shortest first: which lists and pairs of lists it is on, and on how many lists."""
    cells = np.arange(1 << lists)[:, None] >> np.arange(lists) & 1
    cells = cells[np.argsort(cells.sum(axis=1), kind="stable")]
    pairs = [cells[:, one] * cells[:, other] for one, other in combinations(range(lists), 2)]
    return np.column_stack([cells, *pairs]).astype(float), cells.sum(axis=1)


def _with_unseen(frequencies: Array, unseen: Array) -> Array:
    return np.vstack([unseen, np.broadcast_to(frequencies[:, None], (len(frequencies), len(unseen)))])
