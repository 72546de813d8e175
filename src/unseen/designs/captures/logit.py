"""Models in which the logit of capture is a sum: a level, the column, dependence and the individual.

logit P(caught) = level + column effect + response or links + individual effect. Each set of effects is normal with
mean 0, and its spread has a log-normal prior.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit

from unseen.designs.captures.records import Linked, Logits, Sequential
from unseen.designs.captures.shapes import SHAPES, Effects, alike
from unseen.designs.captures.table import CaptureTable
from unseen.designs.individuals import NeverSeen, SpreadPrior
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, softplus
from unseen.priors.beta import Beta
from unseen.sampling.density import usable

_FARTHEST = 40.0  # a logit beyond this is as good as infinite, and its exponential is still safe to multiply


# Their 95% ranges are 0.08 to 1.9, 0.2 to 3.2, 0.12 to 1.6 and 0.22 to 2.9. None reaches 0, which has its own model.
OCCASIONS, LISTS, LINKS, INDIVIDUALS = (
    SpreadPrior(0.4, 0.8),
    SpreadPrior(0.8, 0.7),
    SpreadPrior(0.45, 0.65),
    SpreadPrior(0.8, 0.65),
)
RESPONSE = 0.7  # a standard deviation: capture rarely changes the odds more than fourfold


@dataclass(frozen=True)
class LogitTerms:
    """What a model adds to one level."""

    columns: SpreadPrior | None = None
    response: bool = False
    links: bool = False
    shape: str | None = None
    individuals: SpreadPrior = INDIVIDUALS


class _Shrunk(NamedTuple):
    """Normal effects with an unknown spread, in coordinates that keep their posterior's width as the spread changes.

    An effect is its coordinate times 1/√(1/spread² + information), which has no funnel whether data are few or many.
    """

    rows: slice
    spread_row: int
    prior: SpreadPrior
    information: Array

    def unpack(self, points: Array) -> tuple[Array, Array, Array]:
        """The effects, their scales, and the share of each one's precision that comes from the prior."""
        spread = self.prior.at(points[self.spread_row])
        shares = 1 / (1 + self.information[:, None] * spread**2)
        scales = spread * np.sqrt(shares)
        return points[self.rows] * scales, scales, shares


class LogitCaptures(NeverSeen):
    """A point is the total; the level; the column effects; the links; their spreads; the response; and the shape."""

    sampled, nudge = True, 1e-6

    def __init__(self, table: CaptureTable, terms: LogitTerms, level: Beta) -> None:
        super().__init__(table.seen, table.log_orders)
        self.table, self.terms, self._level = table, terms, level
        self.tail = table.recaptures.sum() + level.a
        self._records = Linked(table) if terms.links else Sequential(table, terms.response)
        self._contrasts = _contrasts(table.columns) if terms.columns else np.empty((table.columns, 0))
        overlaps = table.overlaps[np.triu_indices(table.columns, 1)] if terms.links else np.empty(0)
        # A count's information on its own logit is about half its size, once the other terms are free to move.
        blocks = [
            (terms.columns, np.full(self._contrasts.shape[1], np.median(table.catches) / 2)),
            (LINKS, overlaps / 3),
        ]
        self._shrunk, self.size = [], 2
        for prior, information in blocks:
            if prior and len(information):
                last = self.size + len(information)
                self._shrunk.append(_Shrunk(slice(self.size, last), last, prior, information))
                self.size = last + 1
        self._response_rows = slice(self.size, self.size + terms.response)
        self.loose = 2 if terms.shape else 0
        self.size += terms.response + self.loose
        self._standard = np.ones(self.size, dtype=bool)  # the coordinates whose prior is standard normal
        for rows in (slice(2), *(block.rows for block in self._shrunk)):
            self._standard[rows] = False
        self._most_captures = int(table.times.max())
        self._log_prior_constant = -(self.size - 2) * math.log(2 * math.pi) / 2 - betaln(level.a, level.b)

    def start(self, beyond: Array) -> Array:
        table, points = self.table, np.zeros((self.size, len(beyond)))
        catches = table.catches[:, None] + 0.5 if self.terms.columns else table.catches.mean() + np.full((1, 1), 0.5)
        logits = np.log(catches / (self.low + beyond + 1 - catches))
        points[1] = logits.mean(axis=0)
        if self.terms.columns:
            block = self._shrunk[0]
            _, scales, shares = block.unpack(points)
            points[block.rows] = (1 - shares) * (self._contrasts.T @ logits) / scales
        return points[1:].T

    def logits(self, points: Array) -> tuple[Logits, Effects]:
        """Of points held one a column."""
        effects = [block.unpack(points)[0] for block in self._shrunk]
        columns = points[1] + (
            self._contrasts @ effects[0] if self.terms.columns else np.zeros((self.table.columns, 1))
        )
        dependence = effects[-1] if self.terms.links else RESPONSE * points[self._response_rows]
        own = alike(points.shape[1])
        if self.terms.shape:
            own = SHAPES[self.terms.shape](self.terms.individuals.at(points[-2]), points[-1], self._most_captures)
        return Logits(columns, dependence, np.clip(own.values, -_FARTHEST, _FARTHEST), own.log_weights), own

    def log_records(self, unseen: Array, points: Array) -> Array:
        return self._in_blocks(unseen, points, gradient=False)[:, 0]

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        unseen = np.expm1(points[:, 0])
        found = self._in_blocks(unseen, points, gradient=True)
        return usable(found[:, 0] + self.log_choices(unseen), found[:, 1:])

    def _in_blocks(self, unseen: Array, points: Array, gradient: bool) -> Array:
        cost = self._records.cost * (3 if self.terms.shape == "graded" else 1)
        with np.errstate(all="ignore"):
            return in_blocks(partial(self._evaluate, gradient=gradient), unseen, points, cost=cost)

    def _evaluate(self, unseen: Array, rows: Array, gradient: bool) -> Array:
        """For each point, log prior × chance of the records, followed if asked by its gradient."""
        points, level = np.ascontiguousarray(rows.T), self._level
        logits, own = self.logits(points)
        value, slopes = self._records.log_chance(logits, unseen, gradient)
        value += self._log_prior_constant - level.a * softplus(-points[1]) - level.b * softplus(points[1])
        value -= (points[self._standard] ** 2).sum(axis=0) / 2
        blocks = [(block, *block.unpack(points)) for block in self._shrunk]
        for block, _, _, shares in blocks:
            value += (np.log(shares) - shares * points[block.rows] ** 2).sum(axis=0) / 2
        if slopes is None:
            return value[:, None]

        found = -points * self._standard[:, None]
        found[1] = slopes.columns.sum(axis=0) + level.a - (level.a + level.b) * expit(points[1])
        pulls = [self._contrasts.T @ slopes.columns, slopes.dependence]
        for (block, effects, scales, shares), pull in zip(blocks, pulls, strict=False):
            coordinates = points[block.rows]
            found[block.rows] = pull * scales - shares * coordinates
            widening = pull * effects * shares + (1 - shares) * (shares * coordinates**2 - 1)
            found[block.spread_row] += block.prior.log_sd * widening.sum(axis=0)
        if self.terms.response:
            found[self._response_rows] += RESPONSE * slopes.dependence
        if self.terms.shape:
            pull = slopes.effects * (np.abs(own.values) < _FARTHEST)
            found[-2] += self.terms.individuals.log_sd * (pull * own.values).sum(axis=0)
            found[-1] += (pull * own.value_slopes + slopes.log_weights * own.weight_slopes).sum(axis=0)
        return np.vstack([value, found]).T


def _contrasts(columns: int) -> Array:
    """Helmert's orthonormal basis for effects that sum to zero."""
    steps = np.arange(1, columns)
    basis = np.triu(np.ones((columns, columns - 1))) - np.eye(columns, columns - 1, -1) * steps
    return np.asarray(basis / np.sqrt(steps * (steps + 1)))
