"""What a user can say about a file, where it does not speak for itself."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Literal

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.tables.names import ROLES, Role

# These have options of their own. Any other role is named through `columns`.
_MAIN_ROLES = ("site", "visit", "count")
# Options that only some layouts read.
_SPECIAL = ("covariates", "rows", "effort_per", "visit_table", "deployments", "occasion", "ids")
_CHOICES = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    "rows": ("count", "sum"),
    "effort_per": ("row", "visit"),
    "ids": ("keep", "drop", "split"),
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
    species
        The one species to read, from a file of several.
    rows
        For raw records: count if each row is one animal, or sum to add up the rows of each visit.
    effort_per
        Whether the effort on rows that are added up is that of the row or of the whole visit.
    visit_table
        A second file with a row for every visit, including those on which nothing was seen.
    deployments
        For camera records, the file that says where and when each camera ran.
    occasion
        For camera records, the length of one occasion, such as 7d or 12h.
    year_from
        A column of dates from which to make the column year.
    ids
        What to do with doubtful animal ids: keep them, drop placeholders, or split an id whose sex changes.
    covariates
        A second file of covariates, with a row for each site or, for open, each occasion.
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
    skip_rows
        The numbers of rows to leave out, such as a row of units.
    separator
        What stands between the cells of a text file.
    groups
        How many numbers after each history in a MARK file are frequencies.

    Examples
    --------
    >>> ReadOptions(missing=-999, columns={"caught": "n"}).named("caught")
    'n'
    """

    count: str | None = None
    site: str | None = None
    visit: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    species: str | None = None
    rows: Literal["count", "sum"] | None = None
    effort_per: Literal["row", "visit"] | None = None
    # In Python, a second table is anything that `read_table` takes.
    visit_table: Path | None = None
    deployments: Path | None = None
    occasion: str | None = None
    year_from: str | None = None
    ids: Literal["keep", "drop", "split"] | None = None
    covariates: Path | None = None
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
    skip_rows: tuple[int, ...] = ()
    separator: Literal[",", ";", "|", "tab", "space"] | None = None
    groups: int | None = None

    def __post_init__(self) -> None:
        for name in ("missing", "text"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        skipped = _texts(self.skip_rows)
        if not all(row.isdecimal() for row in skipped):
            raise InputError(f"The `skip_rows` option is {self.skip_rows!r}. Give the numbers of rows.")
        object.__setattr__(self, "skip_rows", tuple(map(int, skipped)))
        for name in ("count", "site", "visit", "sheet", "covariate_sheet", "species", "occasion", "year_from"):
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
        if not isinstance(self.columns, Mapping):
            raise InputError(f"The `columns` option is {self.columns!r}. Give a column for each role.")

    def named(self, role: Role | str) -> str | None:
        """The column that the user gave for a role: None if they did not say, and "" if they said there is none."""
        role = _name_of(role)
        name = self.columns.get(role, getattr(self, role) if role in _MAIN_ROLES else None)
        return None if name is None else str(name)

    def named_columns(self) -> dict[str, str]:
        """The columns that the user gave, by role."""
        given = {"site": self.site, "visit": self.visit, "count": self.count, **self.columns}
        return {role: str(name) for role, name in given.items() if name is not None}

    def allow(self, *used: Role | str) -> None:
        """Refuse a role, or an option that only some layouts read, that is not among these."""
        names = list(map(_name_of, used))
        for role, column in self.named_columns().items():
            if role not in names and (column or role not in ROLES):
                roles = ", ".join(name for name in names if name not in _SPECIAL)
                raise InputError(f"This design has no use for a column of {quoted(str(role))}. Its roles are: {roles}.")
        if self.species is not None and "species" not in names:
            raise InputError("This design has no use for the `species` option. Leave it out.")
        for name in _SPECIAL:
            if getattr(self, name) is not None and name not in names:
                raise InputError(f"This design has no use for the `{name}` option. Leave it out.")


def _name_of(role: Role | str) -> str:
    return role if isinstance(role, str) else role.name


def argument(name: Role | str, value: object) -> str:
    """An option as it is typed, ready to paste into a shell.

    >>> argument("count", "No. seen"), argument("year", "")
    ('--count="No. seen"', '--columns.year=""')
    """
    word = _name_of(name)
    # An empty value can only mean that there is no such column, while "species" is also an option of its own.
    is_role = isinstance(name, Role) or (word in ROLES and (word != "species" or value == ""))
    word = f"columns.{word}" if is_role and word not in _MAIN_ROLES else word.replace("_", "-")
    text = str(value)
    if not text or not all(letter.isalnum() or letter in "-_.," for letter in text):
        # Double quotes work in every shell, unless the text holds something that one would expand.
        text = shlex.quote(text) if set(text) & set('"$\\!') else f'"{text}"'
    return f"--{word} {text}" if word == "by" else f"--{word}={text}"


def option(name: Role | str, value: object, *more: str) -> str:
    """An option as a message names it, in Python and on the command line alike, with `more` arguments that it needs.

    >>> option("missing", -999)
    'the `missing` option (`--missing=-999`)'
    """
    typed = argument(name, value)
    keyword = re.split(r"[.= ]", typed)[0].removeprefix("--").replace("-", "_")
    return f"the `{keyword}` option (`{' '.join([typed, *more])}`)"


def repeated_option(name: str, values: Iterable[object]) -> str:
    """An option that is given once for each of several values."""
    first, *others = values
    return option(name, first, *(argument(name, value) for value in others))


def column_names(names: object) -> str:
    """One name, or a list of them, as an option holds them."""
    return ",".join(_texts(names))


def _texts(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    return tuple(map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))
