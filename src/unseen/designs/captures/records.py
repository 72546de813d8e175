"""The probability of everyone's record, the never seen included, given the logits; with its gradient.

Arrays hold one point a column, so that the long axis is the last.
"""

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
        keys, groups = np.unique([shifts, table.last_at_risk, table.times], axis=1, return_inverse=True)
        keys = np.column_stack([[table.columns - 1, table.columns - 1, 0], keys])  # the never seen come first
        # Groups that were at risk in the same way are neighbours, and share the chance of being missed throughout.
        is_new = np.append(True, np.diff(keys[:2]).any(axis=0))
        self._starts, self._exposure = np.flatnonzero(is_new), np.cumsum(is_new) - 1
        (shifts, lasts), occasions = keys[:2, is_new, None], np.arange(table.columns)
        phases = [occasions <= shifts, (occasions > shifts) & (occasions <= lasts)]
        self._times, self._at_risk = keys[2, :, None].astype(float), np.hstack(phases[: 1 + response]).astype(float)
        self._frequencies = np.bincount(groups.ravel(), table.frequencies)
        self.cost = len(self._times) + self._at_risk.shape[1]

    def log_chance(self, logits: Logits, unseen: Array, gradient: bool) -> tuple[Array, Logits | None]:
        table, points = self._table, len(unseen)
        columns, direct = logits.columns, table.catches @ logits.columns
        if self._response:
            columns = np.vstack([columns, columns + logits.dependence])
            direct += table.recaptures.sum() * logits.dependence[0]
        odds = np.exp(columns)[:, None] * np.exp(logits.effects)
        misses = (self._at_risk @ np.log1p(odds).reshape(len(odds), -1)).reshape(len(self._at_risk), -1, points)
        logs = self._times[:, None] * logits.effects + (logits.log_weights - misses)[self._exposure]
        tops = logs.max(axis=1)
        weights = np.exp(logs - tops[:, None])
        sums = weights.sum(axis=1)
        frequencies = _with_unseen(self._frequencies, unseen)
        value = direct + (frequencies * (tops + np.log(sums))).sum(axis=0)
        if not gradient:
            return value, None

        members = (weights * (frequencies / sums)[:, None]).reshape(len(weights), -1)
        expected = (self._at_risk.T @ np.add.reduceat(members, self._starts)).reshape(odds.shape) * (odds / (1 + odds))
        by_phase = expected.sum(axis=1).reshape(-1, table.columns, points)
        return value, Logits(
            table.catches[:, None] - by_phase.sum(axis=0),
            table.recaptures.sum() - by_phase[1:].sum(axis=1),
            (self._times.T @ members).reshape(-1, points) - expected.sum(axis=0),
            members.sum(axis=0).reshape(-1, points),
        )


class Linked:
    """Given an individual's effect, the lists follow a log-linear model with a term for each pair.

    A record is a cell of a grid, whose row says which of the first half of the lists it is on, and whose column the
    rest. Sums over the 2^lists cells are then small matrix products.
    """

    def __init__(self, table: CaptureTable) -> None:
        self._half, self._pairs = table.columns // 2, np.triu_indices(table.columns, 1)
        self._rows, self._columns = all_records(self._half), all_records(table.columns - self._half)
        self._sizes = (self._rows.sum(axis=1)[:, None] + self._columns.sum(axis=1)).astype(np.intp).ravel()
        self._observed = np.append(table.catches, table.overlaps[self._pairs])
        self._frequencies, self._times = table.by_times, np.arange(table.columns + 1.0)
        self._by_size = (self._sizes == self._times[:, None]).astype(float)
        self.cost = len(self._sizes) // 24 + 2 * table.columns

    def log_chance(self, logits: Logits, unseen: Array, gradient: bool) -> tuple[Array, Logits | None]:
        cells = self._cells(logits)
        sizes = self._by_size @ cells.T  # an individual's effect acts only through the number of lists that it is on
        tilts = np.exp(self._times[:, None, None] * logits.effects)
        tilts /= (sizes[:, None] * tilts).sum(axis=0)
        weights = tilts * np.exp(logits.log_weights)
        sums = weights.sum(axis=1)
        frequencies = _with_unseen(self._frequencies, unseen)
        value = self._observed @ np.vstack([logits.columns, logits.dependence]) + (frequencies * np.log(sums)).sum(
            axis=0
        )
        if not gradient:
            return value, None

        members = weights * (frequencies / sums)[:, None]
        at_node = members.sum(axis=0)
        expected = tilts * at_node
        slopes = self._observed[:, None] - self._overlaps(cells * expected.sum(axis=1).T[:, self._sizes])
        effects = np.tensordot(self._times, members - sizes[:, None] * expected, axes=1)
        return value, Logits(slopes[: len(logits.columns)], slopes[len(logits.columns) :], effects, at_node)

    def _cells(self, logits: Logits) -> Array:
        """For each point, a row with every record's odds against the empty one."""
        half, rows, columns = self._half, self._rows, self._columns
        terms = link_matrices(logits)
        logs = rows @ terms[:, :half, half:] @ columns.T
        logs += np.vecdot(rows @ terms[:, :half, :half], rows)[:, :, None]
        logs += np.vecdot(columns @ terms[:, half:, half:], columns)[:, None]
        return np.asarray(np.exp(logs, out=logs).reshape(len(terms), -1))

    def _overlaps(self, cells: Array) -> Array:
        """The sums of these cells over each list, and then over each pair."""
        half, rows, columns = self._half, self._rows, self._columns
        grid = cells.reshape(-1, len(rows), len(columns))
        sums = np.empty((len(grid), len(self._times) - 1, len(self._times) - 1))
        sums[:, :half, :half] = (rows.T * grid.sum(axis=2)[:, None]) @ rows
        sums[:, half:, half:] = (columns.T * grid.sum(axis=1)[:, None]) @ columns
        sums[:, :half, half:] = rows.T @ grid @ columns
        return np.hstack([sums.diagonal(axis1=1, axis2=2), sums[:, *self._pairs]]).T


def link_matrices(logits: Logits) -> Array:
    """For each point, the upper triangular A for which record y has the log odds yᵀAy against the empty record."""
    lists = len(logits.columns)
    terms = logits.columns.T[:, None] * np.eye(lists)
    terms[:, *np.triu_indices(lists, 1)] = logits.dependence.T
    return np.asarray(terms)


def all_records(lists: int) -> Array:
    """Every row of 0s and 1s, in the order of the numbers whose bits they are."""
    return np.asarray(np.arange(1 << lists)[:, None] >> np.arange(lists) & 1, dtype=float)


def _with_unseen(frequencies: Array, unseen: Array) -> Array:
    return np.vstack([unseen, np.broadcast_to(frequencies[:, None], (len(frequencies), len(unseen)))])
