"""Spatial capture–recapture (Borchers and Efford, 2008).

Each animal has a home centre, and these are scattered at random with density D. A trap at distance d from the centre
meets the animal at the rate λ₀·exp(−d²/2σ²) on each occasion. Where each animal was caught shows σ, how often shows
λ₀, and together they give the ground that the traps sampled.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from unseen.core.notes import Note
from unseen.core.units import checked_units
from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.models.spatial import covariates
from unseen.models.spatial.checks import spatial_discrepancies
from unseen.models.spatial.fit import SpatialFit
from unseen.models.spatial.ground import HECTARE, Ground, Habitat, Plane, surroundings
from unseen.models.spatial.histories import cohorts, read_histories
from unseen.models.spatial.likelihood import DENSITY, MOVEMENT, AnimalClass, SurveyBatch
from unseen.models.spatial.traps import HOME_RANGE, TrapArray
from unseen.models.spatial.variants import UNEQUAL, class_shares, variants
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Parameter, Variant
from unseen.regression.predictor import Predictor, build_predictor
from unseen.regression.protocol import Batch, Discrepancies, FittedModel
from unseen.regression.request import Request
from unseen.tables import ReadOptions, Table, read_table
from unseen.tables.files.secr import read_secr_captures, read_secr_traps
from unseen.tables.layouts.habitat import Region, cell_hectares, complete_covariate, read_region
from unseen.tables.layouts.places import DISTANCE
from unseen.tables.layouts.trapping import Trapping, read_trapping

_PER_HECTARE = Parameter(DENSITY, "log", "Animals per ha", level_sd=2.0, slopes_sd=1.5, called="density per ha")
_FURTHEST_HABITAT = 4  # in crude σ: an animal caught further than this from any habitat cannot have lived in it


def fit_spatial(
    captures: object,
    traps: object = None,
    *,
    detector: str | None = None,
    density: str = "1",
    detection: str | None = None,
    movement: str = "1",
    region: object = None,
    units: Any = None,
    **options: Any,
) -> SpatialFit:
    """Estimate density from animals that are known apart, caught or photographed at known places.

    Parameters
    ----------
    captures
        A file or data frame with a row for each capture: `animal`, `occasion` or `date`, and `trap`. It can also be
        secr's text file, or a camera export with the animals' ids.
    traps
        One with a row for each `trap`: `x` and `y` or `longitude` and `latitude`, and when it was in use.
    detector
        "proximity" if a trap records only whether an animal came on an occasion, "count" if it records how often, and
        "multi" for live traps, which hold it until the next.
    density
        A formula for the log of the number of animals a hectare, in the columns of the `region`.
    detection
        A formula for log λ₀, in the traps' columns, a class such as sex, `occasion` and `caught_before`. Left out, a
        response to capture and differences between animals are weighed by their evidence; "1" is the textbook model.
    movement
        A formula for log σ in metres, in a class such as sex.
    region
        A table of the cells where animals can live, with `x` and `y`. Without it they can live anywhere.
    units
        Such as {"distance": "m"}, unless the header says.
    options
        `trap_sheet` for a workbook, and `coefficient_prior`, `seed`, `level`, `draws` and the options on reading, as
        for `fit_sites`.

    Returns
    -------
    SpatialFit
        With `density()`, `movement` and the `total` in the region.

    Examples
    --------
    >>> fit = fit_spatial("examples/lynx_captures.csv", "examples/lynx_cameras.csv", detector="count", detection="1")
    >>> low, high = fit.density(per="100 km2").interval()
    >>> low < 20 < high
    True
    """
    formulas = {DENSITY: density, DETECTION: detection, MOVEMENT: movement}
    request = Request.of(
        SpatialCaptures, traps=traps, detector=detector, **formulas, region=region, units=units, **options
    )
    fit: SpatialFit = request.fit_source(captures, "captures")
    return fit


class SpatialSettings:
    def __init__(
        self,
        traps: object = None,
        detector: str | None = None,
        density: str = "1",
        detection: str | None = None,
        movement: str = "1",
        region: object = None,
        units: Any = None,
        trap_sheet: str | None = None,
    ) -> None:
        self.detector, self.weighs = detector, detection is None
        self.density, self.movement = Formula(DENSITY, density), Formula(MOVEMENT, movement)
        self.detection = Formula(DETECTION, "1" if detection is None else detection)
        self.units = checked_units(units, [DISTANCE, "area"])
        if self.density.names and region is None:
            raise InputError("A `density` formula needs the `region` option: a table of cells with its covariates.")
        self.traps = None
        if traps is not None:
            sheet = ReadOptions(sheet=trap_sheet)
            self.traps = read_table(traps, sheet, sheet_option="trap_sheet", own_format=read_secr_traps)
        self.region = None if region is None else read_table(region)


class SpatialCaptures(FittedModel):
    function, fit_type, settings_type = "fit_spatial", SpatialFit, SpatialSettings
    label = "spatial capture–recapture model"
    story = (
        "Home centres are scattered at random and stay put during the survey. A trap at distance d from a centre "
        "meets that animal at the rate λ₀·exp(−d²/2σ²) on each occasion."
    )
    total_label = "Animals"
    ids = ("survey",)
    amount = DENSITY
    follows_ridge = False

    def __init__(self, trapping: Trapping, region: Region | None, settings: SpatialSettings) -> None:
        self.trapping, self.region, self.settings = trapping, region, settings
        self.description = trapping.description + (f"; {region.description}" if region else "")
        self.notes = (*trapping.notes, *(region.table.notes if region else ()))
        self.classes = classes = covariates.find_classes(trapping, settings.detection, settings.movement)
        self.data = trapping.detector, trapping.captures.tobytes(), trapping.usage.tobytes(), classes.partly_known
        self.crude_scale = _crude_scale(trapping)
        traps, animals = trapping.places.metres, len(trapping.animal_ids)

        plain = TrapArray(trapping.detector, traps, trapping.usage, np.zeros(0))
        captures_each = len(trapping.captures) / animals
        rate, area, _ = plain.crude(self.crude_scale, captures_each)
        density = self._density_predictor(np.log(animals * HECTARE / area))
        detection, rows = covariates.detection_predictor(settings.detection, trapping, classes, np.log(rate))
        movement = covariates.movement_predictor(settings.movement, classes, np.log(self.crude_scale))
        self.predictors = {DENSITY: density, DETECTION: detection, MOVEMENT: movement}
        (rates, rate_codes), (kinds, cell_kinds) = map(covariates.distinct_rows, (detection, density))
        self.ground: Ground = self._habitat(region, cell_kinds) if region else Plane()

        weighs_response = settings.weighs and len(trapping.usage) > 1
        rows = rate_codes[rows] + np.array([0, len(rates) if weighs_response else 0])[:, None, None]
        histories, animal_classes = read_histories(trapping), []
        for own, possible in zip(rows, classes.possible, strict=True):
            grid = TrapArray(trapping.detector, traps, trapping.usage, own)
            members = cohorts(grid, {at: histories[at] for at in np.flatnonzero(possible).tolist()})
            animal_classes.append(AnimalClass(grid, self.ground, members, self.crude_scale, captures_each))
        splits = class_shares(classes.names)
        needed = {DENSITY: kinds, DETECTION: rates, MOVEMENT: np.arange(len(classes))}
        self.batch = SurveyBatch(animal_classes, needed, [each.name for each in splits], weighs_response)
        responds = covariates.CAUGHT_BEFORE in settings.detection.names
        self.variants = variants(splits, responds, weighs_response, settings.weighs)

    @classmethod
    def load(cls, source: object, reading: ReadOptions) -> Table:
        return read_table(source, reading, own_format=read_secr_captures)

    @classmethod
    def read(cls, table: Table, reading: ReadOptions, settings: SpatialSettings) -> Self:
        used = [*settings.detection.names, *settings.movement.names]
        trapping = read_trapping(table, settings.traps, reading, settings.detector, settings.units, used)
        region = None
        if settings.region is not None:
            region = read_region(settings.region, reading, settings.units, trapping.places, settings.density.names)
        return cls(trapping, region, settings)

    def batches(self, variant: Variant) -> Sequence[Batch]:
        return [self.batch]

    def cost(self, variant: Variant) -> float:
        """Hidden groups double the work, and spread it over more bands of σ."""
        return super().cost(variant) * (3 if UNEQUAL[0] in variant.scalars else 1)

    def discrepancies(self, rng: np.random.Generator) -> Discrepancies:
        return spatial_discrepancies(self)

    def log_sizes(self, cells: Table, reading: ReadOptions) -> tuple[Array, tuple[Note, ...]]:
        return np.log(cell_hectares(cells, reading, self.settings.units, self.trapping.places)), ()

    @property
    def trapped_radius(self) -> float:
        """In metres, a round figure for how far from a trap the animals that use it may live."""
        return float(f"{HOME_RANGE * self.crude_scale:.2g}")

    @cached_property
    def counted(self) -> Habitat:
        """The ground whose unseen animals are in the total."""
        if isinstance(self.ground, Habitat):
            return self.ground
        return surroundings(self.trapping.places.metres[self.trapping.usage.any(axis=0)], self.trapped_radius)

    def _density_predictor(self, level: float) -> Predictor:
        formula, region = self.settings.density, self.region
        columns = (
            {name: complete_covariate(region.table, name, region.options) for name in formula.names} if region else {}
        )
        everywhere = np.ones(len(region.table) if region else 1, dtype=bool)

        def place(row: int, name: str) -> str:
            return region.table.column(name).place(row) if region else ""

        return build_predictor(_PER_HECTARE, formula, columns, place, everywhere, level)

    def _habitat(self, region: Region, kinds: Array) -> Habitat:
        from scipy.spatial import KDTree

        catching = np.unique(self.trapping.captures[:, 2])
        gaps = KDTree(region.centres).query(self.trapping.places.metres[catching])[0] - np.hypot(*region.sides) / 2
        if gaps.max() > _FURTHEST_HABITAT * self.crude_scale:
            raise InputError(
                f"Trap {quoted(self.trapping.trap_ids[catching[gaps.argmax()]])} caught animals, but lies "
                f"{gaps.max():,.0f} m from any cell of {region.table.source}, where they must live. Check that both "
                "tables have the same coordinates. For the total in a part of the habitat, give those cells to "
                "`total_over` or --predict, and not as the region."
            )
        return Habitat(region.centres, region.sides, region.hectares, kinds)


def _crude_scale(trapping: Trapping) -> float:
    """The pooled standard deviation of each animal's places of capture."""
    animal, places = trapping.captures[:, 0], trapping.places.metres[trapping.captures[:, 2]]
    moves = places - places[np.searchsorted(animal, animal)]
    if not moves.any():
        raise InputError(
            "No animal was caught at two places, so the range over which they move cannot be learnt, and nor can the "
            "density. Traps must be close enough for one animal to meet several. If some were caught twice, "
            "`unseen histories` gives the number that use these traps."
        )
    times = np.bincount(animal)
    squares = sum(axis @ axis - np.square(np.bincount(animal, axis)) @ (1 / times) for axis in moves.T)
    return float(np.sqrt(squares / (2 * (len(animal) - len(times)))))
