"""Headers as R and secr write them."""

import re
from dataclasses import replace

import numpy as np

from unseen.tables.cells import NUMBER, TEXT, read_cell
from unseen.tables.column import Column
from unseen.tables.names import is_known, numbered, plays
from unseen.tables.table import Table


def aligned_header(lines: list[str], rows: list[list[str]], separator: str) -> tuple[str, str] | None:
    """The line of names and what it should be, if its cells (in `rows`) do not stand above their columns."""
    rows = [row[:-1] if separator == " " and len(row) > 1 and not row[-1] else row for row in rows]
    top = next((at for at, line in enumerate(lines) if not line.startswith("#")), len(lines))
    if len(rows) != len(lines) or top == len(lines):
        return None
    # secr puts the names in the last of its comments.
    if top and not all(map(is_known, rows[top][:1])):
        bare = lines[top - 1].lstrip("# \t")
        names = bare.split() if separator in " \t" else bare.split(separator)
        has_values = any(read_cell(cell)[0] != TEXT for cell in rows[top])
        if len(names) == len(rows[top]) > 1 and has_values and any(is_known(name.strip()) for name in names):
            return lines[top - 1], separator.join(name.strip() for name in names) + "\n"
    # R's write.table gives each row a name, and the header no cell for it.
    header, *body = rows[top:]
    firsts = [row[0] for row in body]
    if not body or any(len(row) != len(header) + 1 for row in body) or len(set(firsts)) < len(firsts):
        return None
    is_quoted = all(line.startswith('"') for line in lines[top:])
    are_numbers = all(cell.isdecimal() for cell in firsts)
    are_names = all(read_cell(cell)[0] == TEXT for cell in header)
    is_filled = any(row[-1] for row in body)
    if (
        are_names
        and is_filled
        and (is_quoted or (len(body) > 1 and separator in "\t " and (are_numbers or separator == "\t")))
    ):
        if len(header) == 1 and not is_quoted and not is_known(header[0]):
            return None  # a title
        return lines[top], ("row" if are_numbers or "id" in map(str.lower, header) else "id") + separator + lines[top]
    return None


def with_repeats_numbered(table: Table) -> Table:
    """A name given to several columns, which R and pandas turn into thrush, thrush.1, thrush.2, is a series from 1."""
    series: dict[str, list[Column]] = {}
    for column in table.columns:
        stem = re.sub(r"\.\d+$", "", column.name)
        earlier = series.setdefault(stem, [])
        if column.name == stem or (earlier and column.name == f"{stem}.{len(earlier)}"):
            earlier.append(column)
    repeated = {stem: columns for stem, columns in series.items() if len(columns) > 1 and _are_visits(stem, columns)}
    visits = (name for name in table.names if plays(name, "visit") and "date" not in name.lower())
    if not any(columns[0].kind == NUMBER for columns in repeated.values()) or set(visits) - set(repeated):
        return table
    names = {each: f"{stem}.{at}" for stem, columns in repeated.items() for at, each in enumerate(columns, 1)}
    columns = tuple(
        replace(each, name=names[each], origins=np.full(len(table), each.name, dtype=object)) if each in names else each
        for each in table.columns
    )
    note = f"Read as one for each visit, and numbered from 1: the repeated columns {', '.join(repeated)}."
    return replace(table, columns=columns).noting(note)


def _are_visits(stem: str, columns: list[Column]) -> bool:
    """Not an id that a merge has doubled, and not a summary that stands before its series."""
    if numbered(stem) or plays(stem, "site", "year", "species", "animal"):
        return False
    first, *others = (column.rough_numbers() for column in columns)
    if len(others) < 2 or columns[1].name == stem or np.isnan(first).all():
        return True
    known = np.ma.masked_invalid(others)
    summaries = (known.sum(axis=0), known.max(axis=0), known.mean(axis=0))
    return not any(np.ma.allclose(each, np.ma.masked_invalid(first), atol=0.05) for each in summaries)
