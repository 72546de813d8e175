"""The result of a spatial fit: the density, how far animals range, and where the caught ones live."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, Exhibit, records
from unseen.core.notes import Note
from unseen.core.quantity import Quantity
from unseen.core.units import AREA, measure
from unseen.core.wording import figure, level_words, with_interval
from unseen.errors import InputError
from unseen.models.spatial.ground import HECTARE, Habitat, Plane
from unseen.models.spatial.likelihood import DENSITY, RANGE_GAP, RESPONSE
from unseen.models.spatial.notes import doubts, likeliest
from unseen.models.spatial.pictures import density_histogram, trap_map
from unseen.models.spatial.traps import HOME_RANGE
from unseen.models.spatial.variants import weight_of
from unseen.numerics.arrays import Array
from unseen.regression import notes
from unseen.regression.blocks import runs
from unseen.regression.fit import Fit, stream
from unseen.regression.parameters import ParameterDraws, Values
from unseen.regression.regions import MOST_LISTED
from unseen.regression.summaries import scalar
from unseen.regression.totals import DrawnTotal, completed
from unseen.tables.layouts.habitat import area_in_words

if TYPE_CHECKING:
    from unseen.models.spatial.model import SpatialCaptures  # noqa: F401

_CENTRE_DRAWS = 200
_TRAPS_SAMPLED = 100
_CLEAR_WEIGHT = 0.75
_DENSITY_COLUMNS = ("density", "density_low", "density_high")


class SpatialFit(Fit["SpatialCaptures"]):
    """The result of `fit_spatial`. It has all that a `Fit` has.

    Its `total` is the number of animals whose home centres lie in the region. With no region, it is those caught and
    those never caught that live near a trap, and the `density` is the figure to quote.

    Examples
    --------
    >>> import unseen
    >>> fit = unseen.fit_spatial("examples/lynx_captures.csv", "examples/lynx_cameras.csv", detector="count")
    >>> list(fit.animals)
    ['captures', 'traps', 'x', 'y', 'error']
    """

    def density(self, per: str | None = None) -> Quantity:
        """The expected number of home centres in an area of habitat like that around the traps.

        Parameters
        ----------
        per
            An area such as "ha", "km2" or "100 km2". By default it is `density_unit`.

        Returns
        -------
        Quantity
            With `median()` and `interval()`.

        Examples
        --------
        >>> import unseen
        >>> fit = unseen.fit_spatial("examples/lynx_captures.csv", "examples/lynx_cameras.csv", detector="count")
        >>> round(fit.density("km2").median() / fit.density("ha").median())
        100
        """
        return Quantity(self._densities(per), self.posterior.weights)

    @cached_property
    def density_unit(self) -> str:
        """The area in which the outputs give the density. It suits the spacing of the traps, which groups share."""
        traps = np.unique(self.model.trapping.places.metres, axis=0)
        some = traps[:: len(traps) // _TRAPS_SAMPLED + 1]
        spacing = np.median(np.partition(np.linalg.norm(some[:, None] - traps, axis=2), 1)[:, 1])
        return "ha" if spacing < 150 else "km2" if spacing < 750 else "100 km2"

    @cached_property
    def movement(self) -> Quantity:
        """σ in metres, averaged over all the animals. An animal mostly stays within 2.45σ of its centre."""
        batch = self.model.batch
        scales = self._each_draw(lambda values: (batch.shares(values) * batch.scales(values)).sum(axis=0))
        return Quantity(scales, self.posterior.weights)

    @cached_property
    def classes(self) -> pd.DataFrame:
        """For each class of animals: how many were `caught`, and its share, its density and its σ, with intervals."""
        model, weights = self.model, self.posterior.weights
        shares = self._each_draw(model.batch.shares)
        scales = self._each_draw(model.batch.scales)
        sure = model.classes.possible.sum(axis=0) == 1
        columns: dict[str, Any] = {"caught": model.classes.possible[:, sure].sum(axis=1)}
        for name, draws in {"share": shares, "density": shares * self._densities(), "sigma": scales}.items():
            ends = np.array([list(Quantity(each, weights).summary(self.level).values()) for each in draws])
            columns |= dict(zip((name, f"{name}_low", f"{name}_high"), ends.T, strict=True))
        return pd.DataFrame(columns, pd.Index(model.classes.names, name="class"))

    @cached_property
    def animals(self) -> pd.DataFrame:
        """Each caught animal's likely home centre, in the traps' coordinates, and its typical `error` in metres."""
        trapping, (centres, errors) = self.model.trapping, self._centres
        visits = np.unique(trapping.captures[:, ::2], axis=0)
        names = ("longitude", "latitude") if trapping.places.origin else ("x", "y")
        columns = {"captures": np.bincount(trapping.captures[:, 0]), "traps": np.bincount(visits[:, 0])}
        places = trapping.places.as_written(centres.round(2)) + 0.0  # adding 0 drops the sign of −0
        columns |= dict(zip(names, places.T, strict=True))
        return pd.DataFrame(columns | {"error": errors}, pd.Index(trapping.animal_ids, name="animal"))

    def to_frame(self) -> pd.DataFrame:
        return self.animals

    @np.errstate(all="ignore")
    def draw_total(self, rng: np.random.Generator) -> DrawnTotal:
        batch, ground = self.model.batch, self.model.counted
        missed = self._each_draw(lambda values: _living(ground, values) - batch.caught(values, ground))
        rate = np.where(missed > 0, missed, 0)[None]
        return completed(np.full(rate.shape, self.known), rate, self.posterior.weights, rng)[0]

    @property
    def known(self) -> int:
        return len(self.model.trapping.animal_ids)

    @property
    def noun(self) -> str:
        if region := self.model.region:
            return f"in the region's {area_in_words(region.hectares.sum())}"
        return f"caught or living within {_length(self.model.trapped_radius)} of a trap"

    @property
    def answer(self) -> Distribution | Quantity:
        return self.total if self.model.region else self.density()

    def __repr__(self) -> str:
        return (
            super().__repr__()
            if self.model.region
            else f"<SpatialFit: {self._density_sentence.removeprefix('Probably ')}>"
        )

    def answer_under(self, variant: str) -> Mapping[str, float]:
        if self.model.region:
            return super().answer_under(variant)
        own = np.concatenate([np.full(len(each), each.variant.name == variant) for each in self.posterior.parameters])
        return Quantity(self._densities()[own], self.posterior.weights[own]).summary(self.level)

    def depends_on_prior(self) -> bool:
        densities = self._densities()
        ratio = notes.upper_limit_ratio(self.posterior, lambda weights: Quantity(densities, weights).quantile(0.975), 0)
        return ratio > notes.MAX_UPPER_LIMIT_RATIO

    def conclusion(self) -> str:
        median, low, high = map(figure, self.density().summary(self.level).values())
        density = (
            "Home centres were integrated out on an even lattice scaled to σ, with no buffer. The density's posterior "
            f"median is {median} per {measure(self.density_unit)} ({level_words(self.level)} equal-tailed credible "
            f"interval {low} to {high})."
        )
        return f"{density} {super().conclusion()}" if self.model.region else density

    def brief(self) -> dict[str, Any]:
        row: dict[str, Any] = dict(zip(_DENSITY_COLUMNS, self.density().summary(self.level).values(), strict=True))
        row |= {"density_unit": f"per {measure(self.density_unit)}", "sigma": self.movement.median()}
        return super().brief() | row

    @property
    def log_evidence(self) -> float:
        """The log probability of the captures, given the classes of the animals, so that any formulas compare."""
        return self.posterior.log_evidence - self.model.classes.log_chance

    def own_notes(self) -> Iterator[Note]:
        return doubts(self)

    def own_details(self) -> Details:
        model, level, unit = self.model, self.level, measure(self.density_unit)
        density, scale = self.density().summary(level), self.movement.summary(level)
        missed = {end: value - self.known for end, value in self.total.summary(level).items()}
        rates = self._each_draw(
            lambda values: sum(part.share * np.exp(part.log_rates[0]) for part in model.batch.parts(values))
        )
        rate = Quantity(rates, self.posterior.weights).summary(level)
        findings = {"Density": f"{with_interval(density)} per {unit}"} if model.region else {}
        findings["Range"] = (
            f"σ is {with_interval({end: round(value) if value > 100 else value for end, value in scale.items()})} m, "
            f"so an animal spends 95% of its time within {_length(HOME_RANGE * scale['median'])} of its home centre"
        )
        where = "in the region" if model.region else f"within {_length(model.trapped_radius)} of a trap"
        findings["Never caught"] = f"{with_interval(missed)} living {where}, beside the {self.known:,} caught"
        if not model.settings.detection.names:
            findings["Detection"] = f"a trap at its home centre would meet it {with_interval(rate)} times an occasion"
        if (response := scalar(self.posterior, RESPONSE)) and weight_of(self.posterior, RESPONSE) > 0.5:
            times = {end: float(np.exp(value)) for end, value in response.summary(level).items()}
            findings["Response"] = f"once caught, an animal is probably caught {with_interval(times)} times as readily"
        if (spread := scalar(self.posterior, RANGE_GAP)) and weight_of(self.posterior, RANGE_GAP) > _CLEAR_WEIGHT:
            times = {end: float(np.exp(value)) for end, value in spread.summary(level).items()}
            findings["Animals differ"] = f"those that are caught most range {with_interval(times)} times as far"
        classes = records(self.classes) if len(model.classes) > 1 else []
        record = {"density": density | {"per": unit.text}, "movement": scale | {"unit": "m"}, "classes": classes}
        alt = "Map of the chance that an animal living at each place is caught, with the traps, moves and home centres."
        return Details(
            headline="" if model.region else self._density_sentence,
            findings=findings,
            assumptions=["No animal arrived, left or moved house during the survey, and every id was read rightly."],
            tables={f"Each class (density per {unit}, σ in m)": classes},
            appendix=lambda: {"Each animal": records(self.animals) if self.known <= MOST_LISTED else []},
            record=record | {"total_is": self.noun, "detector": model.trapping.detector},
            exhibits={
                "traps": Exhibit(
                    "Traps, captures and home centres",
                    alt,
                    lambda: trap_map(model, likeliest(self.posterior), self._centres[0]),
                ),
                "density": Exhibit(
                    "The density",
                    f"Histogram of the density. {self._density_sentence}.",
                    lambda: density_histogram(self.density(), unit, level),
                ),
            },
            main_exhibit="traps",
        )

    @property
    def _density_sentence(self) -> str:
        median, low, high = map(figure, self.density().summary(self.level).values())
        interval = f"{level_words(self.level)} between {low} and {high}"
        return f"Probably {median} animals per {measure(self.density_unit)}; {interval}"

    def _values(self, draws: ParameterDraws) -> Iterator[Values]:
        ((batch, terms),) = self.model.prepared(draws.variant)
        return (terms.at(draws[run]) for run in runs(batch, len(draws)))

    def _each_draw(self, function: Any) -> Array:
        """A function of the values at all the posterior's draws, which are its last axis."""
        found = [function(values) for draws in self.posterior.parameters for values in self._values(draws)]
        return np.concatenate(found, axis=-1)

    def _densities(self, per: str | None = None) -> Array:
        if (unit := measure(per or self.density_unit, "`per`")).power != AREA:
            raise InputError(f"`per` is {unit}, and a density here is of an area, such as 'ha' or '100 km2'.")
        return self._per_hectare * (unit.size / HECTARE)

    @cached_property
    @np.errstate(all="ignore")
    def _per_hectare(self) -> Array:
        model = self.model
        if isinstance(model.ground, Plane):
            return self._each_draw(lambda values: np.exp(values[DENSITY][0, 0]))
        gaps = model.ground.distances(model.trapping.places.metres)
        near = model.ground.within(gaps <= max(model.trapped_radius, gaps.min()))
        return self._each_draw(lambda values: _living(near, values) / near.hectares.sum())

    @cached_property
    def _centres(self) -> tuple[Array, Array]:
        draws = self.posterior.evenly(_CENTRE_DRAWS, stream(self.seed, "centres"))
        return self.model.batch.home_centres(values for each in draws for values in self._values(each))


def _living(ground: Habitat, values: Values) -> Array:
    """By draw, the expected number of home centres."""
    return np.asarray(ground.by_kind @ np.exp(values[DENSITY][: len(ground.by_kind), 0]))


def _length(metres: float) -> str:
    return f"{metres / 1000:,.1f} km" if metres >= 1000 else f"{figure(float(f'{metres:.2g}'))} m"
