"""What the commands for one population share: numbers or a file in, a job out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from unseen.cli.options import NO_GROUPS, USUAL_OUTPUT, Groups, Job, Output, Reading, Several
from unseen.core.validation import whole_number
from unseen.core.wording import shown
from unseen.designs.design import Design
from unseen.errors import InputError
from unseen.estimation import estimate
from unseen.tables import ReadOptions

TYPED = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|\d+[:=].*|NA|nan|", re.IGNORECASE)
_MISSING = ("", ".", "na")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    """What every design takes.

    Parameters
    ----------
    prior
        What you believed beforehand, such as "between(20, 60)", "poisson(30)", "uniform(0, 500)" or flat.
    limits
        Hard upper limits, such as total=500, or pairs=50 singletons=50.
    units
        With --by, the unit of a column area or length, for each group's density: --units.length m.
    """

    prior: str | None = None
    limits: Several = None
    units: dict[str, str] | None = None
    groups: Groups = NO_GROUPS
    output: Output = USUAL_OUTPUT
    reading: Reading = None


USUAL = Common()


def population_job(
    design: type[Design],
    data: Sequence[str],
    arguments: Callable[[list[str | None]], dict[str, Any]],
    own: dict[str, Any],
    common: Common,
) -> Job:
    name = design.__name__.lower()
    if not data:
        raise InputError(f"Give the numbers, or a file, before the options. For an example: unseen {name} --help")
    reading, limits = common.reading or ReadOptions(), _limits(common.limits)
    if common.units and not common.groups.by:
        raise InputError("--units is for the density of each group. Add --by and a column, or leave it out.")
    if len(data) > 1 or TYPED.fullmatch(data[0]):
        if common.groups.by or reading != ReadOptions(missing=reading.missing):
            raise InputError("--by and the options on reading apply to a file, but numbers were given.")
        typed = arguments(typed_numbers(data, reading.missing) or [])
        given = {key: value for key, value in own.items() if value is not None}
        return Job(lambda: estimate(design(**typed, **given), prior=common.prior, limits=limits), common.output)
    options = {**vars(reading), **own}
    if (groups := common.groups).by is not None:
        from unseen.decisions.estimate_groups import design_grouping

        how: dict[str, Any] = {
            "jobs": groups.jobs,
            "add_up": groups.sum,
            "units": common.units,
            "level": common.output.level,
        }
        grouping = design_grouping(design, data[0], groups.by, common.prior, limits, options, **how)
        return Job.by_group(grouping, common.output, (data[0],))
    return Job(
        lambda: estimate(design.read(data[0], **options), prior=common.prior, limits=limits), common.output, (data[0],)
    )


def typed_numbers(words: Sequence[str] | None, missing: Sequence[str] = ()) -> list[str | None] | None:
    """The designs check each word and name its place. Commas may follow a number, but inside one they are ambiguous."""
    if words is None:
        return None
    words = [word.strip().removesuffix(",") for word in words]
    for word in words:
        if "," in word:
            raise InputError(
                f"The comma in {shown(word)} is ambiguous. Put spaces between numbers, and write 1234 or 0.3."
            )
    return [None if word.lower() in _MISSING or word in missing else word for word in words]


def typed_detection(words: list[str] | None) -> Any:
    if words and "(" in words[0]:
        return " ".join(words)
    rates = typed_numbers(words)
    return rates[0] if rates and len(rates) == 1 else rates


def _limits(words: list[str] | None) -> dict[str, int]:
    limits = {}
    for word in re.split(r"[\s;]+|,\s*(?=[^\d\s])", " ".join(words)) if words else ():
        name, _, limit = word.rpartition("=")
        if (name or "total") in limits:
            raise InputError("Give each limit once, by name, as in --limits pairs=50 singletons=50.")
        limits[name or "total"] = whole_number(limit, f"The limit on {name or 'the total'}")
    return limits
