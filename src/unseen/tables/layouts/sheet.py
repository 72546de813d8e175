"""What a layout for one population hands to its design."""

from dataclasses import dataclass, field
from typing import Any

from unseen.core.notes import Note
from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables import limits
from unseen.tables.column import Column
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import plain
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table


@dataclass(frozen=True)
class Sheet:
    """Keyword arguments for a design, with one line on what was read.

    Attributes
    ----------
    arguments, description, notes
        The design's data, the line that says where they were found, and what was left out.
    occasions
        For capture histories, the name of each occasion or list.
    ordered
        Whether the occasions follow each other in time, as lists and observers do not.
    times
        The occasions' years, days since 1970 or own numbers, if the file gives them.
    yearly, dated
        Whether `times` are years, or days.
    places
        For repeated counts, the row and column of each.
    records, individuals
        For open histories, each record's history and signed frequency (negative if not released), and a table with
        a row for each record that holds the file's other columns.

    Examples
    --------
    >>> from unseen.tables import read_removals, read_table
    >>> read_removals(read_table([[41, 22, 9]])).arguments
    {'catches': [41, 22, 9]}
    """

    arguments: dict[str, Any]
    description: str
    notes: tuple[Note, ...] = ()
    occasions: tuple[str, ...] = ()
    ordered: bool = True
    times: tuple[float, ...] | None = None
    yearly: bool = False
    dated: bool = False
    places: tuple[str, ...] = field(default=(), repr=False)
    records: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    individuals: Table | None = field(default=None, repr=False, compare=False)


def make_sheet(table: Table, arguments: dict[str, Any], size: str, used: dict[str, str]) -> Sheet:
    """A sheet whose description gives the `size` of the data, and the column `used` for each thing."""
    columns = [f"{role} in {name}" for role, name in used.items() if table.has_header]
    return Sheet(arguments, "; ".join([f"{table.source}: {size}", *columns]), table.notes)


def integers(values: Array) -> list[Any]:
    """Whole numbers as a design takes them, with None for missing."""
    return [None if value != value else int(value) for value in values.tolist()]


def find_repeats(table: Table, options: ReadOptions, values: list[Column], what: str) -> tuple[Array, str] | None:
    """How often each row's value came up, in a table of values and their frequencies."""
    name, others = options.named("frequency"), [each for each in table.columns if each not in values]
    usual = next((each for each in others if plain(each.name) in ("frequency", "freq")), None)
    column = table.column(name) if name else usual
    if name == "" or not column or len(values) > 1:
        return None
    if not name and (len(others) > 1 or "hz" in column.name.lower()):
        raise Doubt(
            f"{table.source}: {quoted(column.name)} could say how often each {what} came up.",
            {"it does": option("frequency", column.name), "each row stands once": option("frequency", "")},
        )
    repeats = column.complete_counts(options)
    advice = f"Check column {quoted(column.name)}."
    limits.check_size(table.source, sum(repeats.tolist()), limits.VISITS, "observations", advice)
    return repeats, column.name
