"""Answer for each group of a table on its own, whatever the design or the fitted model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from unseen import tables
from unseen.core.uncertain import checked_level
from unseen.core.units import Measure
from unseen.decisions.densities import group_extent
from unseen.decisions.estimates import Estimates
from unseen.decisions.parallel import checked_jobs, in_parallel
from unseen.decisions.recipes import Outcome, Recipe
from unseen.errors import InputError
from unseen.progress import track

_FEW_GROUPS, _USUAL_DRAWS = 20, 1000


@dataclass(frozen=True)
class Grouping:
    """Work on each group of a table that has not started yet."""

    recipe: Recipe
    source: Any
    by: str
    jobs: int | None = None
    add_up: bool = False  # outputs lead with the sum
    call: str = ""  # the Python that gives the same again
    units: Mapping[str, Measure] | None = None  # of the groups' areas and lengths; None if they have no densities

    def also(self, extra: Callable[[Any], Any], call: str = "") -> "Grouping":
        return replace(self, recipe=replace(self.recipe, extras=(*self.recipe.extras, extra)), call=call)

    def run(self) -> Estimates:
        checked_level(self.recipe.level)
        jobs = checked_jobs(self.jobs)
        # Every file is read here and once, since another process may have another folder, or another machine.
        analyses = {name: _with_tables_read(analysis) for name, analysis in self.recipe.analyses.items()}
        first = next(iter(analyses.values()))
        table = first.load(self.source)
        names, parts = first.split(table, self.by)
        if len(names) > _FEW_GROUPS:
            analyses = {name: _with_usual_draws(analysis) for name, analysis in analyses.items()}
        recipe = replace(self.recipe, analyses=analyses)
        extent = None if self.units is None else group_extent(table, self.by, first.reading, self.units)
        outcomes: dict[str, Outcome] = {}
        example = None

        def tasks() -> Iterator[Callable[[], Outcome]]:
            return (partial(recipe.follow, part, keep=example is None) for part in parts)

        finished = track(in_parallel(tasks(), len(names), jobs), "Each group", len(names))
        for name, outcome in zip(names, finished, strict=True):
            if example is None and outcome.whole is not None:
                example = name, outcome.whole
            outcomes[name] = replace(outcome, whole=None)
        done = replace(self, recipe=recipe, source=table)
        return Estimates(done, outcomes, _group_values(table, self.by, names), example, extent)


def with_rivals(rivals: Mapping[str, Grouping], choose: Callable[[Mapping[str, Any]], Any], call: str = "") -> Grouping:
    """Each group gets every rival's analysis, and `choose` makes one result of those."""
    first, *others = rivals.values()
    if any(each.recipe.choose for each in rivals.values()):
        raise InputError("These groups have several models already. Give one result for each model.")
    if any(each.by != first.by or not _same_data(each.source, first.source) for each in others):
        raise InputError("The models must share their data and their groups, so give them all the same `by` (--by).")
    analyses = {name: each.recipe.analyses[""] for name, each in rivals.items()}
    return replace(first, recipe=Recipe(analyses, first.recipe.level, choose), call=call)


def _same_data(one: Any, other: Any) -> bool:
    """Before the work a source is a file's name, and after it a table."""
    if isinstance(one, str):
        return bool(one == other)
    pairs = zip(one.columns, other.columns, strict=True)
    return one.names == other.names and all(np.array_equal(a.cells.astype(str), b.cells.astype(str)) for a, b in pairs)


def _with_tables_read(analysis: Any) -> Any:
    return replace(analysis, reading=tables.with_tables_read(analysis.reading))


def _with_usual_draws(analysis: Any) -> Any:
    """A lone small fit draws more than it needs because that costs next to nothing, which is not so for many."""
    return replace(analysis, draws=_USUAL_DRAWS) if getattr(analysis, "draws", 0) is None else analysis


def _group_values(table: "tables.Table", by: str, names: list[str]) -> dict[str, dict[str, str]]:
    """The names say it all, even of a year that is in no column, unless a cell or a header holds their separator."""
    columns, cells = [column.strip() for column in by.split(",")], {name: name.split(" / ") for name in names}
    if len(columns) == 1:
        return {name: {by: name} for name in names}
    if any(len(each) != len(columns) for each in cells.values()):
        return table.group_values(by)
    return {name: dict(zip(columns, each, strict=True)) for name, each in cells.items()}
