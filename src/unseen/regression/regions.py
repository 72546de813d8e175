"""The number at places that were not surveyed: at each one, and over them all."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from unseen.core.exhibits import Details, Exhibit, Intervals, Map, records
from unseen.core.notes import Note
from unseen.core.tabulated import Tabulated, pooled
from unseen.core.wording import level_words, plural
from unseen.errors import InputError
from unseen.progress import track
from unseen.regression.cells import NewPlaces
from unseen.regression.parameters import Values
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.summaries import row_quantiles
from unseen.regression.totals import GroupTotals, completed, numbered_groups
from unseen.tables.names import same_name

MOST_LISTED = 300  # rows of a table that a person might read

_WORK = 3e7  # cells × draws that take about a second
_FEWEST_DRAWS, _MOST_DRAWS = 600, 4000
_AT_ONCE = 2**17  # cells × draws
_BEYOND_BELIEF = 1e12


class RegionTotal(Tabulated):
    """The distribution of the total over some cells, which is the result of `Fit.total_over`.

    Attributes
    ----------
    notes
        What a reader must be told.
    totals
        The total for each value of the column `per`, if one was named.
    cells
        Each cell's own columns and its prediction.
    """

    def __init__(
        self, posterior: CoefficientPosterior, cells: NewPlaces, per: str | None, level: float, seed: int
    ) -> None:
        self._posterior, self._cells, self.level, self._seed = posterior, cells, level, seed
        self.notes: tuple[Note, ...] = tuple(cells.notes)
        names, groups = numbered_groups(per, cells.read(per)) if per else ([""], np.zeros(len(cells), dtype=int))
        rng = np.random.default_rng([seed, 0])
        sums = np.zeros((2, len(names), _draw_count(cells)))
        for rows, variants in predicted(posterior, cells, rng):
            drawn = [posterior.model.draw_unsurveyed(values, rng) for values in variants]
            present, which = np.unique(groups[rows], return_inverse=True)
            members = (which == np.arange(len(present))[:, None]).astype(float)
            sums[0, present] += np.hstack([members @ each.fixed for each in drawn])
            sums[1, present] += np.hstack([members @ each.rate for each in drawn])
        _refuse_wild(np.median(sums.sum(axis=(0, 1))) / len(cells), cells, "some row")

        totals = completed(sums[0], sums[1], np.full(sums.shape[-1], 1 / sums.shape[-1]), rng)
        self.drawn = replace(totals[0], values=np.sum([each.values for each in totals], axis=0))
        tallies = {"cells": np.bincount(groups)}
        self.totals = GroupTotals(per, dict(zip(names, totals, strict=True)), level, tallies) if per else None
        super().__init__(*pooled(self.drawn.values, np.ones(self.drawn.values.shape)))

    @cached_property
    def cells(self) -> pd.DataFrame:
        return predict(self._posterior, self._cells, self.level, np.random.default_rng([self._seed, 1]))

    def details(self) -> Details:
        """What to show ahead of the survey's own answer."""
        count, summary = len(self._cells), self.summary(self.level)
        rows = records(self.cells)
        record = {"region": {**summary, "cells": count}, "prediction": rows}
        tables, exhibits = {}, {}
        if self.totals:
            title = f"New places, per {self.totals.column}"
            tables[title] = record["region_totals"] = groups = records(self.totals.to_frame().rename_axis("group"))
            alt = f"The median and interval of the total for each {self.totals.column}."
            exhibits["region"] = Exhibit(title, alt, lambda: Intervals(groups, "group", "Total"))
        if count <= MOST_LISTED:
            tables["Each new place"] = rows
        if self._coordinates:
            alt = "Maps of the expected number in each cell, and of how uncertain that is."
            exhibits["map"] = Exhibit("Over the region", alt, self._map)
        main = "map" if self._coordinates else ""
        return Details(tables=tables, record=record, exhibits=exhibits, main_exhibit=main)

    @property
    def noun(self) -> str:
        """What follows the number in "Probably 1,336 over 432 new places"."""
        places = plural(len(self._cells), "new place")
        if self._is_occupancy:
            return f"occupied of {places}"
        return f"as an index over {places}" if getattr(self._posterior.model, "is_index", False) else f"over {places}"

    @property
    def _is_occupancy(self) -> bool:
        model = self._posterior.model
        return model.predictors[model.amount].parameter.link == "logit"

    @property
    def _coordinates(self) -> list[str]:
        names = [name for axis in "xy" for name in same_name(axis, self.cells.columns)]
        return names if len(names) == 2 and all(self.cells[name].dtype.kind in "if" for name in names) else []

    def _map(self) -> Map:
        x, y = (self.cells[name].to_numpy(float) for name in self._coordinates)
        expected = self.cells["expected"]
        width = self.cells["expected_high"] - self.cells["expected_low"]
        spread = f"Width of the {level_words(self.level)} interval"
        if self._is_occupancy:
            layers = {"Chance of being occupied": expected, spread: width}
        else:
            relative = 100 * width / np.maximum(expected, 1e-300)
            layers = {"Expected number in each cell": expected, f"{spread}, as a percentage of the number": relative}
        return Map(x, y, {name: values.to_numpy() for name, values in layers.items()})

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"Note: {note}" for note in self.notes)])


def predicted(
    posterior: CoefficientPosterior, cells: NewPlaces, rng: np.random.Generator
) -> Iterator[tuple[slice, list[Values]]]:
    """A run of cells at a time, with its linear predictors under each variant's equally weighted draws."""
    variants = [cells.shared(draws, rng) for draws in posterior.evenly(_draw_count(cells), rng)]
    step = _AT_ONCE // _draw_count(cells)
    for rows in track([slice(start, start + step) for start in range(0, len(cells), step)], "Predicting"):
        yield rows, [cells.values(rows, shared, rng) for shared in variants]


def predict(posterior: CoefficientPosterior, cells: NewPlaces, level: float, rng: np.random.Generator) -> pd.DataFrame:
    model, parts = posterior.model, []
    for rows, variants in predicted(posterior, cells, rng):
        low, expected, high = row_quantiles(np.hstack([model.expected(values) for values in variants]), level)
        _refuse_wild(high.max(), cells, f"row {cells.table.rows[rows][high.argmax()]}")
        animals = np.hstack([model.draw_unsurveyed(values, rng).drawn(rng) for values in variants])
        parts.append([*row_quantiles(animals, level)[[1, 0, 2]], (animals > 0).mean(axis=1), expected, low, high])

    names = ["median", "low", "high", "occupied", "expected", "expected_low", "expected_high"]
    found = pd.DataFrame(np.hstack(parts).T, cells.frame.index, names).astype(dict.fromkeys(names[:3], np.int64))
    frame = pd.concat([cells.frame.rename(columns={name: f"{name} (given)" for name in names}), found], axis=1)
    frame.attrs["notes"] = tuple(cells.notes)
    return frame


def _draw_count(cells: NewPlaces) -> int:
    return int(np.clip(_WORK / len(cells), _FEWEST_DRAWS, _MOST_DRAWS))


def _refuse_wild(number: float, cells: NewPlaces, where: str) -> None:
    if number > _BEYOND_BELIEF:
        raise InputError(
            f"The covariates in {where} of {cells.table.source} lie so far outside the survey's that no prediction is "
            "possible. Check their units."
        )
