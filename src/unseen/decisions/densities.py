"""A density beside each group's total, where the table gives its area or length."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.exhibits import Row
from unseen.core.extent import Extent, find_extents
from unseen.core.units import Measure
from unseen.errors import InputError
from unseen.numerics.arrays import Array

if TYPE_CHECKING:
    from unseen.tables import ReadOptions, Table

DENSITY_ENDS = {"density": "median", "density_low": "low", "density_high": "high"}


def group_extent(table: "Table", by: str, reading: "ReadOptions", units: Mapping[str, Measure]) -> Extent | None:
    """The area of each group in order, or else its length. A column that varies within a group is neither."""
    keys = table.several(by)
    groups = table.codes(keys)

    def one_a_group(name: str) -> Array:
        values, sizes = table.column(name).numbers(reading), np.full(groups.max() + 1, np.nan)
        np.fmax.at(sizes, groups, values)
        if np.any(values < sizes[groups]):
            raise InputError(f"The column {name} varies within a group.")
        return sizes

    names = [name for name in table.names if name not in (key.name for key in keys)]
    extent = next(iter(find_extents(names, one_a_group, units).values()), None)
    if units and extent is None:
        raise InputError(
            "The `units` option needs a column 'area' or 'length' with one positive number for each group."
        )
    return extent


def densities(row: Row, size: float, unit: str) -> dict[str, Any]:
    found = {name: None if row[end] is None else row[end] / size for name, end in DENSITY_ENDS.items()}
    return found | {"density_unit": unit}
