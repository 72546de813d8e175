"""A survey cut off at its truncation distance, as units and sightings."""

import math
from functools import cached_property

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import figure, plural
from unseen.errors import InputError
from unseen.models.distances.likelihood import Strip
from unseen.numerics.arrays import Array
from unseen.regression.years import Panel
from unseen.tables.layouts.distances import DistanceSurvey

# By `Strip.power`. The farthest sightings say little about density but bend the curve, and points have more of them.
_SHARE_KEPT = {1: 0.95, 2: 0.9}


class DistanceRecords:
    """A unit is a transect or, with several years, a transect in one year. Areas are in the survey's `area_unit`."""

    def __init__(self, survey: DistanceSurvey, truncate: float | None) -> None:
        self.survey, transects = survey, survey.transects
        power = 2 if transects.are_points else 1
        near = 0.0 if survey.edges is None else float(survey.edges[0])
        self.strip = Strip(near, _truncation(survey, truncate, power), power)
        self.sightings = survey.sightings.take(survey.sightings.far <= self.strip.far)
        if not len(self.sightings.rows):
            raise InputError(
                f"No sighting is within {self.reach}, so there is nothing to estimate from. The nearest is at "
                f"{figure(survey.sightings.far.min())}. Check the `truncate` option, or leave it out."
            )

        years, places = transects.years, transects.places
        self.panel = None if years is None else Panel(places, years, transects.place_ids, 1)
        self.sources = self.panel.sources if self.panel else np.arange(len(places))
        """The survey's transect for each unit. A year that one missed borrows its nearest year's."""
        listed = self.panel.listed if self.panel else np.ones(len(places), dtype=bool)
        self.ids = self.panel.ids if self.panel else [transects.place_ids[place] for place in places]
        self.places, self.strata = places[self.sources], transects.strata[self.sources]
        self.year = self.panel.year if self.panel else np.zeros(len(places), dtype=int)
        self.current = self.year == self.year.max()
        self.cells = self.year * len(transects.stratum_names) + self.strata
        """Each unit's stratum in its year."""

        own_units = np.flatnonzero(listed)[np.argsort(self.sources[listed])]
        self.sighted_in = own_units[transects.of_rows[self.sightings.rows]]
        """The unit of each sighting."""
        self.counts = np.bincount(self.sighted_in, self.sightings.counts, len(self.ids))
        self.animals = np.bincount(self.sighted_in, self.sightings.counts * self.sightings.sizes, len(self.ids))

        band = (self.strip.far**power - near**power) * survey.distance_unit.size**power / survey.area_unit.size
        searched = (np.pi if transects.are_points else 2) * band * transects.efforts
        self.searched = np.where(listed, searched[self.sources], 0) * survey.measured_share
        """Counted again for each visit, and cut by the share of sightings that have no distance."""
        once = searched / np.maximum(transects.visits, 1)
        self.strips = (np.bincount(places, once) / np.maximum(np.bincount(places, once > 0), 1))[self.places]
        """The ground that each transect covers, which is the same in every year."""
        self.areas = None if transects.areas is None else transects.areas / survey.area_unit.size
        self.notes = (*survey.notes, *self._truncation_notes(truncate))

    @property
    def reach(self) -> str:
        return f"{self.strip.far:,.6g} {self.survey.distance_unit}"

    @cached_property
    def description(self) -> str:
        transects, kept = self.survey.transects, self.sightings
        seen = plural(kept.counts.sum(), "sighting")
        if self.survey.has_groups:
            seen += f" of {plural(self.animals.sum(), 'animal')}"
        if self.survey.edges is not None:
            seen += f" in {plural(len(self.edges) - 1, 'band')}"
        parts = [f"{seen} within {self.reach}", transects.description]
        empty = int(((self.counts == 0) & (self.searched > 0)).sum())
        parts += [f"{empty:,} with nothing seen"] if empty else []
        return f"{'; '.join(parts)}; {self.survey.columns_read}"

    @property
    def edges(self) -> Array:
        """Of the bands that are kept."""
        assert self.survey.edges is not None
        return np.asarray(self.survey.edges[self.survey.edges <= self.strip.far])

    def by_unit(self, name: str) -> Array:
        values = self.survey.transects.covariate(name)[self.sources]
        return self.panel.filled(values) if self.panel else values

    def unit_place(self, unit: int, name: str) -> str:
        return self.survey.transects.place(self.sources[unit], name)

    def _truncation_notes(self, truncate: float | None) -> list[Note]:
        every = self.survey.sightings.counts.sum()
        if truncate is not None or self.survey.edges is not None:
            return []
        beyond = every - self.sightings.counts.sum()
        left_out = f"which leaves out the farthest {beyond:,.0f} of {every:,.0f}" if beyond else "which keeps them all"
        text = f"Sightings were truncated at {self.reach}, {left_out}. The `truncate` option sets another distance."
        return [Note(NoteKind.READING, text)]


def _truncation(survey: DistanceSurvey, truncate: float | None, power: int) -> float:
    sightings, edges = survey.sightings, survey.edges
    if edges is not None:
        if truncate is None:
            return float(edges[-1])
        nearest = float(edges[1:][np.abs(edges[1:] - truncate).argmin()])
        if not math.isclose(nearest, truncate, rel_tol=1e-6) or nearest == edges[1]:
            raise InputError(
                f"The `truncate` option is {truncate:g}, but must be the outer edge of a band beyond the first. Give "
                f"`--truncate={max(nearest, edges[2]):g}`, or leave it out."
            )
        return nearest
    if truncate is not None:
        return truncate
    quantile = np.quantile(sightings.far, _SHARE_KEPT[power], weights=sightings.counts, method="inverted_cdf")
    # A round number beyond that sighting, so that the strip does not end just where an animal happened to be.
    reach = float(quantile or sightings.far.max())
    step = 10.0 ** (math.floor(math.log10(reach)) - 1)
    reach, beyond = float(f"{math.ceil(reach / step - 1e-6) * step:.2g}"), sightings.far[sightings.far > reach]
    is_heap = sightings.counts[sightings.far == reach].sum() > 1  # which holds distances rounded down to it, too
    return min(reach + float(beyond.min() - reach) / 2, 1.05 * reach) if is_heap and len(beyond) else reach
