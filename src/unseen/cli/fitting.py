"""What the commands for fitted models share: a request and a file in, a job out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import unseen
from unseen.cli.options import NO_GROUPS, USUAL_OUTPUT, Groups, Job, Output, Reading
from unseen.errors import InputError
from unseen.tables import ReadOptions

Formula = Annotated[str, Parameter(allow_leading_hyphen=True)]  # as in -1 + forest
OptionalFormula = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
Units = Annotated[
    dict[str, str] | None, Parameter(help="The unit of a column that does not say, as in --units.area ha.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What every fitted model takes.

    Parameters
    ----------
    coefficient_prior
        A prior for every coefficient, such as "normal(0, 2)". The default is scaled to the data.
    per
        Also give a total for each value of this column, such as a region.
    change
        The two years, or groups, between which to give the change.
    predict
        A file of cells or new sites: give the total over them too. The table that is written is then theirs.
    extrapolate
        Predict even far beyond the range of the survey's covariates.
    draws
        The least number of effective draws.
    seed
        The same seed gives the same output.
    """

    coefficient_prior: str | None = None
    per: str | None = None
    change: tuple[str, str] | None = None
    predict: str | None = None
    extrapolate: Annotated[bool, Parameter(show_default=False)] = False
    draws: int | None = None
    seed: int = 0
    groups: Groups = NO_GROUPS
    output: Output = USUAL_OUTPUT
    reading: Reading = None


USUAL_FIT = FitOptions()


def fit_job(function: str, file: str, own: dict[str, Any], common: FitOptions, others: Sequence[Any] = ()) -> Job:
    """`function` names the public function, `own` holds its own options, and `others` its further files."""
    groups = common.groups
    if groups.by and (common.per or common.predict):
        raise InputError("--by gives one row per group, so it cannot go with --per or --predict.")
    if common.extrapolate and not common.predict:
        raise InputError("--extrapolate goes with --predict. Add that, or leave it out.")

    read, output = common.reading or ReadOptions(), common.output
    options = own | vars(read) | {name: getattr(common, name) for name in ("coefficient_prior", "seed", "draws")}
    options |= {"level": output.level, "per": None if common.predict else common.per}
    files = (file, common.predict, *others, *(value for value in vars(read).values() if isinstance(value, Path)))
    inputs = tuple(path for path in files if path)
    if groups.by is not None:
        from unseen.decisions.fit_groups import fit_grouping

        grouping = fit_grouping(function, file, groups.by, options, jobs=groups.jobs, add_up=groups.sum)
        return Job.by_group(grouping, output, inputs)
    summarise = (lambda fit: _summary(fit, common, read)) if common.predict or common.per or common.change else None
    return Job(partial(getattr(unseen, function), file, **options), output, inputs, summarise)


def _summary(fit: Any, common: FitOptions, read: ReadOptions) -> Any:
    from unseen.present.fits import fit_summary, with_region
    from unseen.tables import read_table
    from unseen.tables.names import same_name

    if common.change and not common.per and not fit.yearly:
        raise InputError("--change needs --per, to name the column, as in --per region --change north south.")
    if not common.predict:
        return fit_summary(fit, fit.level, common.change)
    spelling: dict[str, Any] = {"missing": read.missing, "decimal": read.decimal, "dates": read.dates}
    cells = read_table(common.predict, ReadOptions(**spelling))
    of_cells = common.per if common.per and same_name(common.per, cells.names) else None
    if common.per:
        try:
            fit.model.groups(common.per)
            fit = replace(fit, per=common.per)
        except InputError:
            if not of_cells:
                raise
    region = fit.total_over(cells, of_cells, extrapolate=common.extrapolate, **spelling)
    return with_region(fit_summary(fit, fit.level, common.change), region)
