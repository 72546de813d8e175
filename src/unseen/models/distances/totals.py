"""From the density of typical groups, which the likelihood knows, to individuals in strata or strips.

What was only sampled, and not modelled, is weighted by the Bayesian bootstrap: the sightings, for their sizes and
other covariates, and the transects, for their covariates and lasting effects.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unseen.models.distances.likelihood import DENSITY, local_factors, patchiness
from unseen.models.distances.predictors import Detection
from unseen.models.distances.records import DistanceRecords
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.terms import RowSums
from unseen.regression.totals import DrawnTotal, completed

if TYPE_CHECKING:
    from unseen.models.distances.model import DistanceModel

_BORROWED_SIGHTINGS = 3  # from the whole survey, so that a stratum with few or none still has a mean group size
_AT_ONCE = 2**15  # rows × draws
_LARGEST_MEAN = 1e15


class PerGroup(NamedTuple):
    """What one typical group stands for."""

    groups: Array
    individuals: Array
    seen: Array
    """The mean size of the groups that are seen."""


class Multipliers:
    """A sighting with chance p stands for 1/p groups like it (Horvitz and Thompson, 1952)."""

    def __init__(self, records: DistanceRecords, detection: Detection) -> None:
        sightings, units = records.sightings, records.sighted_in
        kinds = np.column_stack([records.cells[units], detection.of_sightings, detection.of_units[units]])
        distinct, which = np.unique(np.column_stack([kinds, sightings.sizes]), axis=0, return_inverse=True)
        self._cells, self._own, self._typical = distinct[:, :3].T.astype(int)
        self._sizes, self._counts = distinct[:, 3:], np.bincount(which, sightings.counts)[:, None]
        self._of_units = records.cells
        self._current = np.unique(records.cells[records.current])
        self._needed = records.survey.has_groups or bool((self._own != self._typical).any())
        self.clumping = float((self._counts * self._sizes**2).sum() / (self._counts * self._sizes).sum())
        """The variance of a number of individuals over its mean, where groups come at random."""

    @cached_property
    def _by_cell(self) -> RowSums:
        return RowSums(self._cells)

    def __len__(self) -> int:
        return len(self._counts)

    def by_unit(self, chances: Array, rng: np.random.Generator) -> PerGroup:
        """That of each unit's stratum and year, from curves × draws of the mean chance of detection."""
        if not self._needed:
            return PerGroup(*np.ones((3, 1, 1), chances.dtype))
        typical, *others = self._sums(chances, rng)
        return PerGroup(*((each / typical)[self._of_units] for each in others))

    def overall(self, chances: Array, rng: np.random.Generator) -> dict[str, Array]:
        """For new places, in the last year."""
        if not self._needed:
            return {"correction": np.ones(chances.shape[1]), "group_size": np.ones(chances.shape[1])}
        typical, groups, individuals, _ = self._sums(chances, rng)[:, self._current].sum(axis=1)
        return {"correction": groups / typical, "group_size": individuals / groups}

    def detection(self, chances: Array) -> Array:
        """The share of all the groups in the strips that were seen, in the last year that had sightings."""
        latest = self._cells >= self._cells.max() - self._cells.max() % len(self._current)
        counts = self._counts[latest]
        return np.asarray(counts.sum() / (counts / chances[self._own[latest]]).sum(axis=0))

    def _sums(self, chances: Array, rng: np.random.Generator) -> Array:
        """The typical groups that the sightings stand for, and then each field of `PerGroup`; by cell and draw."""
        weights = rng.standard_gamma(self._counts, (len(self), chances.shape[1]))
        typical, groups = weights / chances[self._typical], weights / chances[self._own]
        sums = _added(self._by_cell, self._of_units, typical, groups, groups * self._sizes, typical * self._sizes)
        pooled = sums.sum(axis=1, keepdims=True) / weights.sum(axis=0)
        return np.asarray(sums + pooled * rng.standard_gamma(_BORROWED_SIGHTINGS, sums.shape[1:]))


class ExpectedNumbers(NamedTuple):
    """Each stratum in each year × draws."""

    individuals: Array
    groups: Array
    areas: Array
    detection: Array
    """One for each draw."""


@np.errstate(all="ignore")
def expected(posterior: CoefficientPosterior, model: "DistanceModel", rng: np.random.Generator) -> ExpectedNumbers:
    grouping, sums, detection = RowSums(model.records.cells), [], []
    for values, chances, per_group in _in_runs(posterior, model, rng):
        areas = _areas_stood_for(model.records, chances.shape[1], rng)
        typical = model.expected(values) * areas
        parts = typical * per_group.individuals, typical * per_group.groups, areas
        sums.append(_added(grouping, model.records.cells, *parts))
        detection.append(model.multipliers.detection(chances))
    individuals, groups, areas = np.concatenate(sums, axis=-1)
    return ExpectedNumbers(individuals, groups, areas, np.hstack(detection))


@np.errstate(all="ignore")
def draw_totals(
    posterior: CoefficientPosterior, model: "DistanceModel", sets: Array, rng: np.random.Generator
) -> list[DrawnTotal]:
    """For the ground that each set of units stands for. `sets` numbers them from 0."""
    records, grouping, sums = model.records, RowSums(sets), []
    for values, chances, per_group in _in_runs(posterior, model, rng):
        if records.areas is None:
            unseen, variance = _missed(model, values, chances[model.detection.of_units], per_group)
        else:
            density = model.expected(values) * per_group.individuals
            unseen = density * _areas_stood_for(records, chances.shape[1], rng)
            variance = patchiness(values) * unseen * density * records.strips[:, None]
        sums.append(_added(grouping, sets, unseen, variance))
    means, variances = np.concatenate(sums, axis=-1)
    rates = scattered(means, variances + (model.multipliers.clumping - 1) * means, rng)
    fixed = np.rint(np.bincount(sets, seen_in_strips(records)))[:, None] + np.zeros(rates.shape)
    return completed(fixed, rates, posterior.weights, rng)


def seen_in_strips(records: DistanceRecords) -> Array:
    """Each unit's individuals that are part of the total: none of a stratum's, and a strip's on an average visit."""
    if records.areas is not None:
        return np.zeros(len(records.ids))
    return np.asarray(records.animals * records.strips / np.maximum(records.searched, records.strips).clip(1e-300))


def scattered(means: Array, variances: Array, rng: np.random.Generator) -> Array:
    """Gamma draws with these means and variances."""
    scales = np.maximum(variances, 1e-12 * means) / np.maximum(means, 1e-100) + 1e-100
    return np.asarray(rng.standard_gamma(means / scales) * scales)


def _in_runs(
    posterior: CoefficientPosterior, model: "DistanceModel", rng: np.random.Generator
) -> Iterator[tuple[Values, Array, PerGroup]]:
    """A few draws at a time: each unit's density, each curve's mean chance of detection, and the multipliers."""
    count = len(model.records.ids)
    terms = model.terms({DENSITY: np.arange(count), DETECTION: model.detection.rows})
    step = _AT_ONCE // max(count, len(model.detection.rows), len(model.multipliers)) + 1
    runs = [draws[at : at + step] for draws in posterior.parameters for at in range(0, len(draws), step)]
    for draws in track(runs, "Counting the unseen"):
        values = terms.at(draws, np.float32)
        chances = model.records.strip.detection(values)
        yield values, chances, model.multipliers.by_unit(chances, rng)


def _added(grouping: RowSums, sets: Array, *parts: Array) -> Array:
    """Parts × sets × draws."""
    sums = np.zeros((len(parts), sets.max() + 1, parts[0].shape[1]))
    for part, into in zip(parts, sums, strict=True):
        grouping.add(part, into)
    return np.nan_to_num(sums, nan=_LARGEST_MEAN, posinf=_LARGEST_MEAN)


def _areas_stood_for(records: DistanceRecords, draws: int, rng: np.random.Generator) -> Array:
    """Units × draws: each transect's part of its stratum, or of the stratum's strips. It is the same in every year."""
    weights = rng.standard_exponential((records.places.max() + 1, draws))[records.places] * records.strips[:, None]
    (sums,) = _added(RowSums(records.cells), records.cells, weights)
    strips = np.bincount(records.cells, records.strips)[records.cells]
    wholes = strips if records.areas is None else records.areas[records.strata]
    return np.asarray(wholes[:, None] * weights / sums[records.cells])


def _missed(model: "DistanceModel", values: Values, chances: Array, per_group: PerGroup) -> tuple[Array, Array]:
    """Units × draws: the mean number in each strip beyond those seen, given how many were, and that mean's variance."""
    records = model.records
    density = model.predictors[DENSITY].parameter.natural(values[DENSITY])
    searched, strips, counts = np.array([records.searched, records.strips, records.counts], density.dtype)[..., None]
    mean, variance = local_factors(counts, density * searched * chances, values)
    seen = np.minimum(strips, searched) * chances * per_group.seen
    usual = density * np.maximum(strips * per_group.individuals - seen, 0)
    return usual * mean, np.square(usual) * variance
