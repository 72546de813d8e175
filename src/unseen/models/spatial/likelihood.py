"""The likelihood of a whole survey, in which home centres are a Poisson process of density D:

    log L = Σᵢ log ∫ D · P(captures of i | centre) − ∫ D · P(caught at all | centre).

Each class of animals has a share of D. An animal whose class is not known may be of any. Where animals differ in ways
that were not recorded, each class has two hidden groups, and any animal may be of either.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from unseen.models.spatial.ground import Ground
from unseen.models.spatial.hazards import BAND_WIDTH, Band, Point, PointSlopes
from unseen.models.spatial.histories import Cohort
from unseen.models.spatial.integrals import Catch, HomeCentres
from unseen.models.spatial.traps import Crude, TrapArray
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Batch

DENSITY, MOVEMENT, RESPONSE = "density", "movement", "response"
RANGE_GAP, EXPOSURE_GAP, EXPOSED_SHARE = "movement_gap", "exposure_gap", "exposed_share"
"""How far apart the hidden groups lie in log σ, and in log λ₀σ², which is how often they meet traps; and the share of
the group that is higher in both."""

_FURTHEST_BAND = 9  # σ is then 70 times its crude estimate, or a 70th
_MOST_HAZARD = 1e5  # over a survey, at one trap: beyond it rounding errors would count as captures
_DRAWS_AT_ONCE, _CELLS_AT_ONCE = 192, 2_000_000
_DRAWS_A_THREAD = 550  # so that two threads share the first thousand


@dataclass(eq=False)
class AnimalClass:
    """Animals that share their σ and λ₀. The nodes for each band of σ are laid out when a draw first falls in it."""

    grid: TrapArray
    ground: Ground
    cohorts: Sequence[Cohort]
    """Of the animals that may be of this class."""
    crude_scale: float
    captures_each: float
    _crudes: dict[Band, Crude] = field(default_factory=dict)
    _centres: dict[Band, list[HomeCentres]] = field(default_factory=dict)
    _catches: dict[tuple[Band, Ground], Catch] = field(default_factory=dict)

    def points(self, log_scale: Array, log_rates: Array, density: Array) -> Iterator[tuple[Array, Point]]:
        """The draws of each band. Any too wild to evaluate are left out."""
        bands = np.rint((log_scale - np.log(self.crude_scale)) / BAND_WIDTH)
        tame = (abs(bands) <= _FURTHEST_BAND) & (log_rates.max(axis=0) < np.log(_MOST_HAZARD / self.grid.effort.max()))
        for number in np.unique(bands[tame]):
            band = Band(float(np.log(self.crude_scale) + number * BAND_WIDTH))
            chosen = np.flatnonzero(tame & (bands == number))
            for draws in np.array_split(chosen, -(-len(chosen) // _DRAWS_AT_ONCE)):
                yield draws, Point(band, log_scale[draws], log_rates[:, draws], density[:, draws])

    def centres(self, band: Band) -> list[HomeCentres]:
        if band not in self._centres:
            rate = self._crude(band).rate
            self._centres[band] = [HomeCentres(each, self.ground, band, rate) for each in self.cohorts]
        return self._centres[band]

    def catch(self, band: Band, ground: Ground | None = None) -> Catch:
        key = band, ground or self.ground
        if key not in self._catches:
            self._catches[key] = Catch(self.grid, key[1], band, self._crude(band).peak)
        return self._catches[key]

    def _crude(self, band: Band) -> Crude:
        if band not in self._crudes:
            self._crudes[band] = self.grid.crude(band.greatest, self.captures_each)
        return self._crudes[band]


class Part(NamedTuple):
    """A class, or one of its hidden groups. The last axis of each array runs over draws."""

    of_class: int
    is_exposed: bool
    share: Array
    log_scale: Array
    log_rates: Array


class SurveyBatch(Batch):
    """The survey is one unit. `splits` name the scalars that divide the density among the classes, in turn."""

    precision = np.float32

    def __init__(self, classes: Sequence[AnimalClass], rows: Mapping[str, Array], splits: Sequence[str], weighs: bool):
        self.classes, self.splits, self._weighs_response = classes, splits, weighs
        self.units, self.rows = np.zeros(1, dtype=int), {name: index[:, None] for name, index in rows.items()}
        cohorts = [each for kind in classes for each in kind.cohorts]
        self.animals = 1 + max(each.animals.max() for each in cohorts)
        self.block = int(np.clip(_CELLS_AT_ONCE // (self.animals + sum(map(len, rows.values()))), 1, _DRAWS_A_THREAD))
        self.cost = 300 * sum(each.repeats.size + 2 * len(each.animals) for each in cohorts)

    def shares(self, values: Values) -> Array:
        """Classes × draws. Each class in turn takes a part of what is left."""
        left, found = np.ones(values[DENSITY].shape[-1]), []
        for name in self.splits:
            found.append(left * values[name])
            left = left * (1 - values[name])
        return np.array([*found, left])

    def parts(self, values: Values) -> list[Part]:
        """Where a response is weighed, the rows of λ₀ come twice, the second time with it added."""
        rates = values[DETECTION][:, 0]
        if self._weighs_response:
            rates = np.vstack([rates, rates + values.named.get(RESPONSE, 0)])
        classes = list(enumerate(zip(self.shares(values), values[MOVEMENT][:, 0], strict=True)))
        if (exposed := values.get(EXPOSED_SHARE)) is None:
            return [Part(at, False, share, scale, rates) for at, (share, scale) in classes]
        wider, bolder = values[RANGE_GAP], values[EXPOSURE_GAP] - 2 * values[RANGE_GAP]
        middle = _share_of_captures(values)
        return [
            Part(at, upper, share * own, scale + (upper - middle) * wider, rates + (upper - middle) * bolder)
            for at, (share, scale) in classes
            for upper, own in ((False, 1 - exposed), (True, exposed))
        ]

    def scales(self, values: Values) -> Array:
        """Classes × draws: the mean σ of each one's animals."""
        weighted = np.array([part.share * np.exp(part.log_scale) for part in self.parts(values)])
        return np.asarray(weighted.reshape(len(self.classes), -1, weighted.shape[1]).sum(axis=1) / self.shares(values))

    def _points(self, values: Values) -> Iterator[tuple[int, AnimalClass, Array, Point]]:
        """The position and the class of each of the `parts`, with each run of its draws."""
        for at, part in enumerate(self.parts(values)):
            kind, numbers = self.classes[part.of_class], (part.log_scale, part.log_rates, part.share)
            log_scale, log_rates, share = (each.astype(values[DENSITY].dtype) for each in numbers)
            for draws, point in kind.points(log_scale, log_rates, share * np.exp(values[DENSITY][:, 0])):
                yield at, kind, draws, point

    def caught(self, values: Values, ground: Ground | None = None) -> Array:
        """By draw, the number expected to be caught of those who live on this ground."""
        found = np.full(self._shape(values)[::2], np.inf)
        for at, kind, draws, point in self._points(values):
            found[at, draws] = kind.catch(point.band, ground).expected(point)
        return np.asarray(found.sum(axis=0))

    def log_likelihood(self, values: Values) -> Array:
        logs = self._log_integrals(values)
        each_animal = logs[0] if len(logs) == 1 else log_sum(logs, axis=0)
        return np.asarray(each_animal.sum(axis=0) - self.caught(values))[None]

    @np.errstate(all="ignore")
    def home_centres(self, draws: Iterable[Values]) -> tuple[Array, Array]:
        """The mean of each animal's centre over some draws, and its root mean square distance from that."""
        sums, origin = np.zeros((self.animals, 4)), self.classes[0].grid.traps.mean(axis=0)
        for values in draws:
            memberships = self._memberships(values)
            for at, kind, some, point in self._points(values):
                for centres in kind.centres(point.band):
                    shares, places = memberships[at, centres.animals[:, None], some], centres.places - origin
                    weights = centres.weights(point, centres.given(point), shares).sum(axis=2, keepdims=True)
                    moments = np.dstack([np.ones(weights.shape), places, np.vecdot(places, places)])
                    sums[centres.animals] += (weights * moments).sum(axis=1)
        means = sums[:, 1:] / sums[:, :1]
        return means[:, :2] + origin, np.sqrt(means[:, 2] - np.vecdot(means[:, :2], means[:, :2]))

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        parts, memberships = self.parts(values), self._memberships(values)
        logs, caught = np.full(memberships.shape, -np.inf), np.full(memberships[:, 0].shape, np.inf)
        by_rates, by_density = np.zeros(parts[0].log_rates.shape), np.zeros(values[DENSITY][:, 0].shape)
        by_scale, by_share = np.zeros((2, *values[MOVEMENT][:, 0].shape))
        of_exposed = np.zeros((3, memberships.shape[-1]))
        for at, kind, draws, point in self._points(values):
            own = PointSlopes(np.zeros(len(draws)), np.zeros(point.log_rates.shape), np.zeros(point.density.shape))
            caught[at, draws] = kind.catch(point.band).expected(point, own)
            for centres in kind.centres(point.band):
                given, cells = centres.given(point), (at, centres.animals[:, None], draws)
                logs[cells] = given.log_integrals
                centres.add_slopes(point, given, memberships[cells], own)
            by_scale[parts[at].of_class, draws] += own.scale
            by_share[parts[at].of_class, draws] += own.density.sum(axis=0)
            by_rates[:, draws] += own.rates
            by_density[:, draws] += own.density
            if parts[at].is_exposed:
                of_exposed[:, draws] += own.scale, own.rates.sum(axis=0), own.density.sum(axis=0)

        runs = by_rates.reshape(-1, *values[DETECTION].shape)
        found = {DENSITY: by_density[:, None], MOVEMENT: by_scale[:, None], DETECTION: runs.sum(axis=0)}
        found[RESPONSE] = runs[-1].sum(axis=0)
        if EXPOSED_SHARE in values.named:
            of_all = np.array([each.sum(axis=0) for each in (by_scale, by_rates, by_share)])
            found |= _slopes_of_groups(values, of_all, of_exposed)
        for at, name in enumerate(self.splits):
            found[name] = (by_share[at] / values[name] - by_share[at + 1 :].sum(axis=0) / (1 - values[name]))[None]
        return (log_sum(logs, axis=0).sum(axis=0) - caught.sum(axis=0))[None], found

    def _shape(self, values: Values) -> tuple[int, int, int]:
        """Parts × animals × draws."""
        return len(self.classes) * (2 if RANGE_GAP in values.named else 1), self.animals, values[DENSITY].shape[-1]

    def _log_integrals(self, values: Values) -> Array:
        found = np.full(self._shape(values), -np.inf)
        for at, kind, draws, point in self._points(values):
            for centres in kind.centres(point.band):
                found[at, centres.animals[:, None], draws] = centres.given(point).log_integrals
        return found

    def _memberships(self, values: Values) -> Array:
        """Parts × animals × draws: the chance that each animal is of each part."""
        if (shape := self._shape(values))[0] == 1:
            return np.ones(shape)
        logs = self._log_integrals(values)
        return np.asarray(np.exp(logs - log_sum(logs, axis=0)))


def _share_of_captures(values: Values) -> Array:
    """About that of the exposed group. The formulas describe the average capture, which the data fix at any gap."""
    return np.asarray(expit(logit(values[EXPOSED_SHARE]) + values[EXPOSURE_GAP]))


def _slopes_of_groups(values: Values, of_all: Array, of_exposed: Array) -> dict[str, Array]:
    """From the slopes by the log of σ, of λ₀ and of the density, in both groups together and in the exposed one."""
    wider, exposed, middle = values[RANGE_GAP], values[EXPOSED_SHARE], _share_of_captures(values)
    by_wider, by_bolder = of_exposed[:2] - middle * of_all[:2]
    by_odds = -middle * (1 - middle) * (of_all[0] * wider + of_all[1] * (values[EXPOSURE_GAP] - 2 * wider))
    return {
        RANGE_GAP: (by_wider - 2 * by_bolder)[None],
        EXPOSURE_GAP: (by_bolder + by_odds)[None],
        EXPOSED_SHARE: ((of_exposed[2] - exposed * of_all[2] + by_odds) / (exposed * (1 - exposed)))[None],
    }
