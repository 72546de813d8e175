"""What a user can say about a file, where it does not speak for itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Literal

from unseen.errors import InputError

# The roles that only the `columns` option names. Their usual spellings are in `names.ROLES`.
OTHER_ROLES = (
    *("year", "species", "detection", "effort", "caught", "recaptured", "released", "deaths"),
    *("serial", "odd", "pairs", "history", "frequency", "animal"),
)
_ROLES = ("site", "visit", "count", *OTHER_ROLES)
_CHOICES = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    "totals": ("drop", "keep"),
    "absent": ("missing", "zero"),
    "separator": (",", ";", "|", "tab", "space"),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file.

    Parameters
    ----------
    count
        The count column, the stem of numbered ones (coho for coho1, coho2), or several joined by commas.
    site
        The column that names the site, or several joined by commas.
    visit
        The column that names the visit, pass or occasion.
    columns
        The column for any other role, as in --columns.caught=n. An empty name means none.
    covariates
        A second file of site covariates, joined by site id.
    missing
        Values that mean missing, besides an empty cell, NA and a full stop.
    text
        Columns to read as categories although they hold numbers.
    decimal
        The decimal mark, where 1,234 could be read either way.
    dates
        The order of day and month, where 01/02/2024 could be read either way.
    day_starts
        The hour at which one occasion ends and the next begins, in a log with times: 12 for night trapping.
    totals
        What to do with a row or column that looks like a total.
    absent
        What a visit with no row means in a long table.
    sheet
        The name of the workbook's sheet.
    covariate_sheet
        The name of the sheet in the workbook of covariates.
    header
        The number of the row that names the columns, or 0 if none does.
    separator
        What stands between the cells of a text file.
    groups
        How many numbers after each history in a MARK file are frequencies.
    """

    count: str | None = None
    site: str | None = None
    visit: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    covariates: Path | None = None  # In Python, anything that `read_table` takes.
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    day_starts: int | None = None
    totals: Literal["drop", "keep"] | None = None
    absent: Literal["missing", "zero"] | None = None
    sheet: str | None = None
    covariate_sheet: str | None = None
    header: int | None = None
    separator: Literal[",", ";", "|", "tab", "space"] | None = None
    groups: int | None = None

    def __post_init__(self) -> None:
        for name in ("missing", "text"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        for name in ("count", "site", "visit", "sheet", "covariate_sheet"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, column_names(getattr(self, name)))
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"The `{name}` option is {value!r}. Use one of {', '.join(map(repr, choices))}.")
        for name, least in (("header", 0), ("groups", 1)):
            if (value := getattr(self, name)) is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"The `{name}` option is {value!r}. Give a whole number, {least} or more.")
        if self.covariate_sheet is not None and self.covariates is None:
            raise InputError("`covariate_sheet` needs `covariates` (--covariates) to name its file, even the same one.")
        if self.day_starts not in (None, *range(24)):
            raise InputError(f"The `day_starts` option is {self.day_starts!r}. Give an hour from 0 to 23.")
        if not isinstance(self.columns, Mapping) or not set(self.columns) <= set(_ROLES):
            raise InputError(
                f"The `columns` option is {self.columns!r}. Give a column for any of these roles: {', '.join(_ROLES)}."
            )

    def named(self, role: str) -> str | None:
        """The column that the user gave for a role: None if they did not say, and "" if they said there is none."""
        name = self.columns.get(role, getattr(self, role, None))
        return None if name is None else str(name)

    def allow(self, *used: str) -> None:
        """Refuse a column or a second file that the layout at hand would pass over."""
        given = {role: self.named(role) for role in _ROLES if self.named(role)}
        given |= {} if self.covariates is None else {"covariates": "FILE"}
        if unused := [name for name in given if name not in used]:
            raise InputError(f"This design has no use for {option(unused[0], given[unused[0]])}. Leave it out.")


def option(name: str, value: object) -> str:
    """An option as a message names it, for readers in Python and on the command line alike.

    >>> option("missing", -999)
    'the `missing` option (`--missing=-999`)'
    """
    if name in OTHER_ROLES:
        name = f"columns.{name}"
    shown = (
        str(value)
        if str(value) and all(letter.isalnum() or letter in "-_.," for letter in str(value))
        else f'"{value}"'
    )
    return f"the `{name.partition('.')[0]}` option (`--{name.replace('_', '-')}={shown}`)"


def column_names(names: object) -> str:
    """One name, or a list of them, as an option holds them."""
    return ",".join(_texts(names))


def _texts(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    return tuple(map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))
