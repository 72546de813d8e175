"""Estimate each group of a table on its own: a hundred reaches become one table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unseen import tables
from unseen.core.extent import EXTENT_ROLES
from unseen.core.units import checked_units
from unseen.core.validation import flag
from unseen.core.wording import as_arguments, shown
from unseen.decisions.estimates import Estimates
from unseen.decisions.grouping import Grouping
from unseen.decisions.recipes import Recipe
from unseen.designs.design import Design, split_options
from unseen.errors import InputError
from unseen.estimation import estimate
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Prior

_OF_THE_FILE = ("sheet", "header", "skip_rows", "separator", "groups", "year_from")


@dataclass(frozen=True)
class DesignAnalysis:
    """A design for one population with its options and prior, ready for any table."""

    design: type[Design]
    reading: "tables.ReadOptions"
    options: Mapping[str, Any]
    prior: Prior | None
    limits: Mapping[str, int]

    @property
    def splitting(self) -> list[object]:
        return [getattr(self.reading, name) for name in _OF_THE_FILE]

    def load(self, source: Any) -> "tables.Table":
        return tables.read_table(source, self.reading)

    def split(self, table: "tables.Table", by: str) -> "tuple[list[str], Iterable[tables.Table]]":
        groups = table.split(by)
        return list(groups), groups.values()

    def fit(self, table: "tables.Table") -> Posterior:
        observation = self.design.read(table, **vars(self.reading), **self.options)
        return estimate(observation, prior=self.prior, limits=self.limits)


def estimate_groups(
    design: type[Design],
    source: Any,
    *,
    by: str | Sequence[str],
    prior: Any = None,
    limits: Mapping[str, int] | None = None,
    jobs: int | None = None,
    sum: bool = False,
    units: Mapping[str, str] | None = None,
    **options: Any,
) -> Estimates:
    """Estimate each group in a file or data frame on its own. One that fails loses no other.

    Parameters
    ----------
    design
        A class such as `unseen.Removals`.
    source
        A file or a data frame.
    by
        The column whose values name the groups, or several columns.
    prior, limits
        As for `estimate`. They hold for each group.
    jobs
        The number of processes, or -1 for all. By default all are used once the groups prove slow.
    sum
        Make plots and reports lead with the sum over the groups. The result has it as `total` in any case.
    units
        The unit of a column `area`, `length` or `width` whose header gives none, as in {"area": "m2"}. With such a
        column, each group has a density too.
    options
        Those of `design.read`.

    Returns
    -------
    Estimates
        `results` has a posterior or an error for each group, `to_frame()` a row for each, and `total` is the
        posterior of their sum.

    Examples
    --------
    >>> import pandas as pd, unseen
    >>> catches = pd.DataFrame({"reach": ["upper", "lower"], "pass1": [38, 61], "pass2": [26, 24], "pass3": [12, 9]})
    >>> reaches = estimate_groups(unseen.Removals, catches, by="reach")
    >>> reaches.results["upper"].median(), reaches.total.median()
    (96, 197)
    """
    add_up = flag(sum, "sum")
    return design_grouping(design, source, by, prior, limits, options, jobs=jobs, add_up=add_up, units=units).run()


def design_grouping(
    design: type[Design],
    source: Any,
    by: str | Sequence[str],
    prior: Any,
    limits: Mapping[str, int] | None,
    options: Mapping[str, Any],
    *,
    jobs: int | None,
    add_up: bool,
    units: Mapping[str, str] | None,
    level: float = 0.95,
) -> Grouping:
    if not (isinstance(design, type) and issubclass(design, Design)):
        raise InputError(f"Give the design as a class, such as unseen.Removals, not {shown(design)}.")
    by, start = tables.column_names(by), estimate(prior=prior, limits=limits)
    analysis = DesignAnalysis(design, *split_options(options), start.given_prior, start.limits)
    arguments = as_arguments(
        source=source, by=by, prior=prior, limits=limits, sum=add_up or None, units=units, **options
    )
    call = f"unseen.estimate_groups(unseen.{design.__name__}{arguments})"
    return Grouping(
        Recipe({"": analysis}, level), source, by, jobs, add_up, call, checked_units(units, list(EXTENT_ROLES))
    )
