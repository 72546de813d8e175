"""The text files of the R package secr and of Program DENSITY, which have no header.

Cells are separated by blanks or commas, and anything after # is a comment. A capture is a session, an animal, an
occasion and a detector, followed by any traits. A detector is an id, x and y, followed by any usage and, after a slash,
any covariates. A comment on the line before the data often names the columns.
"""

import re
from collections.abc import Sequence

import numpy as np

from unseen.errors import InputError
from unseen.tables.cells import NUMBER, read_cell
from unseen.tables.column import Column
from unseen.tables.names import plays
from unseen.tables.table import Table

_NO_CAPTURE = "NONE"  # stands for the animal on a line that only says that a session or an occasion took place
_CELL = re.compile(r'"[^"]*"|[^\s,]+')
_USAGE = re.compile("[01]{2,}")
_SAMPLE = 20


def read_secr_captures(source: str, text: str) -> Table | None:
    """The captures, or None if the text is not of this form."""
    heading, lines = _lines(text)
    rows = {number: _cells(line) for number, line in lines.items()}
    if not _fits(rows, 4, [2]) or any(
        plays(each[0], "animal") for each in (heading, next(iter(rows.values()))) if each
    ):
        return None
    names = [
        "session",
        "animal",
        "occasion",
        *(["x", "y"] if [*map(str.lower, heading[3:5])] == ["x", "y"] else ["trap"]),
    ]
    rows = {number: row for number, row in rows.items() if row[1:2] != [_NO_CAPTURE]}
    if not rows:
        raise InputError(f"{source} has no captures.")
    width = _width(source, rows)
    return _table(source, names + _covariate_names(heading[len(names) :], width - len(names)), rows)


def read_secr_traps(source: str, text: str) -> Table | None:
    """The detectors, or None if the text is not of this form."""
    heading, lines = _lines(text)
    parts = {number: line.partition("/") for number, line in lines.items()}
    fronts, backs = ({number: _cells(each[side]) for number, each in parts.items()} for side in (0, 2))
    if not _fits(fronts, 3, [1, 2]):
        return None
    count, extra = _width(source, fronts) - 3, _width(source, backs)
    if count == 1:
        use = ["usage" if all(_USAGE.fullmatch(row[3]) for row in fronts.values()) else "effort"]
    else:
        use = [f"usage.{occasion + 1}" for occasion in range(count)]
    own = [name.lstrip("/") for name in heading[3:] if name != "/" and name.lower() not in ("usage", "effort")]
    rows = {number: front + backs[number] for number, front in fronts.items()}
    return _table(source, ["trap", "x", "y", *use, *_covariate_names(own, extra)], rows)


def _lines(text: str) -> tuple[list[str], dict[int, str]]:
    """The words of the comment just before the data, and the other lines by their number."""
    heading, lines = "", dict[int, str]()
    for number, line in enumerate(text.split("\n"), 1):
        data, _, comment = line.partition("#")
        if data.strip(" \t,"):
            lines[number] = data
        elif comment and not lines:
            heading = comment
    return _cells(heading), lines


def _cells(line: str) -> list[str]:
    return [cell.strip('"') for cell in _CELL.findall(line)]


def _fits(rows: dict[int, list[str]], least: int, numeric: Sequence[int]) -> bool:
    """Whether the first lines all have numbers in these places, so that none of them is a header."""
    first = list(rows.values())[:_SAMPLE]
    return bool(first) and all(
        len(row) >= least and all(read_cell(row[at])[0] == NUMBER for at in numeric) for row in first
    )


def _width(source: str, rows: dict[int, list[str]]) -> int:
    (first, width), *others = ((number, len(row)) for number, row in rows.items())
    for number, other in others:
        if other != width:
            raise InputError(
                f"{source}, row {number} has not as many cells as row {first}. Write NA for a missing value, and no "
                "space within a name."
            )
    return width


def _covariate_names(given: list[str], count: int) -> list[str]:
    return given if len(given) == count else [f"V{at + 1}" for at in range(count)]


def _table(source: str, names: list[str], rows: dict[int, list[str]]) -> Table:
    cells, numbers = np.array(list(rows.values()), dtype=object).T, np.array(list(rows))
    table = Table(source, tuple(Column(name, own, numbers, source) for name, own in zip(names, cells, strict=True)))
    return table.noting(f"Read in secr's format: {source}, as {', '.join(names[:8])}{', ...' if names[8:] else ''}.")
