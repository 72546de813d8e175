"""The options that commands share, and the job that each command turns its words into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from cyclopts import Group, Parameter

from unseen.errors import InputError
from unseen.tables import ReadOptions

if TYPE_CHECKING:
    from unseen.decisions.grouping import Grouping

_GROUPS, _OUTPUT, _READING = (
    Group("Groups", sort_key=1),
    Group("Output", sort_key=2),
    Group("Reading a file", sort_key=3),
)

Several = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Reading = Annotated[ReadOptions | None, Parameter(name="*", group=_READING, show_default=False)]


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output:
    """What to show and write.

    Parameters
    ----------
    level
        The probability that an interval holds.
    json
        Print one JSON object instead of text.
    verbose
        Also print the priors and how the answer was worked out. A report always has them.
    table
        Write the whole table to this .csv or .xlsx file.
    plot
        Write a picture to this .png, .svg or .pdf file.
    plot_kind
        Which picture, such as total, likelihood, visits, check or effects. A wrong name lists those on offer.
    report
        Write a page to hand on to this .html file.
    """

    level: float = 0.95
    json: Annotated[bool, Parameter(show_default=False)] = False
    verbose: Annotated[bool, Parameter(show_default=False)] = False
    table: Path | None = None
    plot: Path | None = None
    plot_kind: str | None = None
    report: Path | None = None


@Parameter(name="*", group=_GROUPS)
@dataclass(frozen=True, kw_only=True)
class Groups:
    """How to divide a file into groups.

    Parameters
    ----------
    by
        One answer for each value of this column, or of several: a,b.
    sum
        Also give the sum over those groups, with its own interval.
    jobs
        How many processes share the groups, or -1 for all. By default all do if the groups are slow.
    """

    by: str | None = None
    sum: Annotated[bool, Parameter(show_default=False)] = False
    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.by is None and (self.sum or self.jobs is not None):
            option = "--sum adds up" if self.sum else "--jobs shares out"
            raise InputError(f"{option} the groups of --by. Add --by and a column, or leave it out.")


USUAL_OUTPUT, NO_GROUPS = Output(), Groups()


class Job(NamedTuple):
    """Work that has not started yet, so that its outputs can be checked first."""

    compute: Callable[[], Any]
    output: Output
    inputs: tuple[str | Path, ...] = ()
    summarise: Callable[[Any], Any] | None = None  # for a command that shows more than the result's own summary
    grouping: "Grouping | None" = None  # what `compute` runs, if the work is by group

    @classmethod
    def by_group(cls, grouping: "Grouping", output: Output, inputs: tuple[str | Path, ...]) -> "Job":
        return cls(grouping.run, output, inputs, grouping=grouping)


Parse = Callable[[Sequence[str]], Job]


class Around(NamedTuple):
    """A job that can be made once the command inside it has been parsed."""

    job: Callable[[Parse], Job]
