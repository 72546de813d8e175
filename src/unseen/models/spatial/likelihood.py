"""The likelihood of a whole survey, in which home centres are a Poisson process of density D:

    log L = Σᵢ log ∫ D · P(captures of i | centre) − ∫ D · P(caught at all | centre).

Each class of animals has a share of D. An animal whose class is not known may be of any.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from unseen.models.spatial.ground import Ground
from unseen.models.spatial.hazards import BAND_WIDTH, Band, Point, PointSlopes
from unseen.models.spatial.integrals import Catch, History, HomeCentre, TrapArray, crude_rate
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log_sum
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Batch

DENSITY, MOVEMENT, RESPONSE = "density", "movement", "response"

_FURTHEST_BAND = 9  # σ is then 70 times its crude estimate, or a 70th
_MOST_HAZARD = 1e5  # over a survey, at one trap: beyond it rounding errors would count as captures
_DRAWS_AT_ONCE, _CELLS_AT_ONCE = 192, 2_000_000


@dataclass(eq=False)
class AnimalClass:
    """Animals that share their σ and λ₀. The nodes for each band of σ are laid out when a draw first falls in it."""

    grid: TrapArray
    ground: Ground
    histories: Mapping[int, History]
    """Of the animals that may be of this class, by their number."""
    crude_scale: float
    captures_each: float
    _centres: dict[Band, dict[int, HomeCentre]] = field(default_factory=dict)
    _catches: dict[tuple[Band, Ground], Catch] = field(default_factory=dict)

    def points(self, log_scale: Array, log_rates: Array, density: Array) -> Iterator[tuple[Array, Point]]:
        """The draws of each band. Any too wild to evaluate are left out."""
        bands = np.rint((log_scale - np.log(self.crude_scale)) / BAND_WIDTH)
        tame = (abs(bands) <= _FURTHEST_BAND) & (log_rates.max(axis=0) < np.log(_MOST_HAZARD / self.grid.effort.max()))
        for number in np.unique(bands[tame]):
            band, chosen = (
                Band(np.log(self.crude_scale) + number * BAND_WIDTH),
                np.flatnonzero(tame & (bands == number)),
            )
            for draws in np.array_split(chosen, -(-len(chosen) // _DRAWS_AT_ONCE)):
                yield draws, Point(band, log_scale[draws], log_rates[:, draws], density[:, draws])

    def centres(self, band: Band) -> dict[int, HomeCentre]:
        if band not in self._centres:
            rate, _ = crude_rate(self.grid, band, self.captures_each)
            pairs = self.histories.items()
            self._centres[band] = {at: HomeCentre(self.grid, self.ground, band, each, rate) for at, each in pairs}
        return self._centres[band]

    def catch(self, band: Band, ground: Ground | None = None) -> Catch:
        key = band, ground or self.ground
        if key not in self._catches:
            self._catches[key] = Catch(self.grid, key[1], band)
        return self._catches[key]


class SurveyBatch(Batch):
    """The survey is one unit. `splits` name the scalars that divide the density among the classes, in turn."""

    def __init__(self, classes: Sequence[AnimalClass], rows: Mapping[str, Array], splits: Sequence[str], weighs: bool):
        self.classes, self.splits, self._weighs_response = classes, splits, weighs
        self.units, self.rows = np.zeros(1, dtype=int), {name: index[:, None] for name, index in rows.items()}
        self.animals = 1 + max(at for each in classes for at in each.histories)
        self.block = max(_CELLS_AT_ONCE // (self.animals + sum(map(len, rows.values()))), 1)
        self.cost = 300 * sum(len(each.traps) + 2 for kind in classes for each in kind.histories.values())

    def log_rates(self, values: Values) -> Array:
        """Rows × draws of log λ₀. Where a response is weighed, a second run of rows follows with it added."""
        rates, response = values[DETECTION][:, 0], values.get(RESPONSE)
        if not self._weighs_response:
            return rates
        return np.vstack([rates, rates if response is None else rates + response])

    def shares(self, values: Values) -> Array:
        """Classes × draws. Each class in turn takes a part of what is left."""
        left, found = np.ones(values[DENSITY].shape[-1]), []
        for name in self.splits:
            found.append(left * values[name])
            left = left * (1 - values[name])
        return np.array([*found, left])

    def points(self, values: Values) -> Iterator[tuple[int, AnimalClass, Array, Point]]:
        """Each class with its position, and each run of draws."""
        rates, density = self.log_rates(values), np.exp(values[DENSITY][:, 0])
        for at, (kind, share) in enumerate(zip(self.classes, self.shares(values), strict=True)):
            for draws, point in kind.points(values[MOVEMENT][at, 0], rates, density * share):
                yield at, kind, draws, point

    def caught(self, values: Values, ground: Ground | None = None) -> Array:
        """By draw, the number expected to be caught of those who live on this ground."""
        found = np.full((len(self.classes), values[DENSITY].shape[-1]), np.inf)
        for at, kind, draws, point in self.points(values):
            found[at, draws] = kind.catch(point.band, ground).expected(point)
        return np.asarray(found.sum(axis=0))

    def log_integrals(self, values: Values) -> Array:
        """Classes × animals × draws."""
        found = np.full((len(self.classes), self.animals, values[DENSITY].shape[-1]), -np.inf)
        for at, kind, draws, point in self.points(values):
            for animal, centre in kind.centres(point.band).items():
                found[at, animal, draws] = centre.given(point).log_integral
        return found

    def log_likelihood(self, values: Values) -> Array:
        logs = self.log_integrals(values)
        return np.asarray((logs[0] if len(logs) == 1 else log_sum(logs, axis=0)).sum(axis=0) - self.caught(values))[
            None
        ]

    def memberships(self, values: Values) -> Array:
        """Classes × animals × draws: the chance that each animal is of each class."""
        if sum(len(each.histories) for each in self.classes) == self.animals:
            return np.ones((len(self.classes), self.animals, values[DENSITY].shape[-1]))
        logs = self.log_integrals(values)
        return np.asarray(np.exp(logs - log_sum(logs, axis=0)))

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        memberships = self.memberships(values)
        logs, caught = np.full(memberships.shape, -np.inf), np.full(memberships[:, 0].shape, np.inf)
        by_rates, by_density = np.zeros(self.log_rates(values).shape), np.zeros(values[DENSITY][:, 0].shape)
        by_scale, by_share = np.zeros_like(caught), np.zeros_like(caught)
        for at, kind, draws, point in self.points(values):
            own = PointSlopes(np.zeros(len(draws)), np.zeros(point.log_rates.shape), np.zeros(point.density.shape))
            caught[at, draws] = kind.catch(point.band).expected(point, own)
            for animal, centre in kind.centres(point.band).items():
                given = centre.given(point)
                logs[at, animal, draws] = given.log_integral
                centre.add_slopes(point, given, memberships[at, animal, draws], own)
            by_scale[at, draws], by_share[at, draws] = own.scale, own.density.sum(axis=0)
            by_rates[:, draws] += own.rates
            by_density[:, draws] += own.density

        runs = by_rates.reshape(-1, *values[DETECTION].shape)
        found = {DENSITY: by_density[:, None], MOVEMENT: by_scale[:, None], DETECTION: runs.sum(axis=0)}
        found[RESPONSE] = runs[-1].sum(axis=0)
        for at, name in enumerate(self.splits):
            found[name] = (by_share[at] / values[name] - by_share[at + 1 :].sum(axis=0) / (1 - values[name]))[None]
        return (log_sum(logs, axis=0).sum(axis=0) - caught.sum(axis=0))[None], found
