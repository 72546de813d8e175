"""How large each site is, so that a total can be given as a density."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from unseen.core.units import AREA, LENGTH, Measure, measure, split_header, unit_of
from unseen.errors import InputError
from unseen.numerics.arrays import Array

EXTENT_ROLES = {"area": AREA, "length": LENGTH, "width": LENGTH}

_NAME = re.compile(r"(?:(?:site|plot|reach|section|transect|route|stream|wetted|mean|surface|cell)[\W_]*)?([a-z]+)")
_LARGE_STRETCH = 1000  # metres; a shorter stream reach is reported per 100 m or 100 m², as fisheries do


@dataclass(frozen=True)
class Extent:
    """The area or length of each site: in square metres or metres if there is a `unit`, and else as written."""

    sizes: Array
    role: str
    unit: Measure | None
    """In which to report densities."""

    def in_units_of(self, per: str | None = None) -> Array:
        if per is None:
            return self.sizes / (self.unit.size if self.unit else 1)
        if self.unit is None:
            example = "ha" if self.role == "area" else "m"
            raise InputError(
                f"The unit of {self.role} is not known. Give it with the `units` option "
                f"(`--units.{self.role}={example}`), or in the header, as in '{self.role} ({example})'."
            )
        return self.sizes / measure(per).size

    @property
    def per(self) -> str:
        return f"per {self.unit}" if self.unit else f"per unit of {self.role}"


def find_extents(names: Iterable[str], read: Callable[[str], Array], units: Mapping[str, Measure]) -> dict[int, Extent]:
    """By power of the metre, the area first. `read` gives a column with one value a site, or raises `InputError`."""
    found: dict[str, Extent] = {}
    for name in names:
        match = _NAME.fullmatch(split_header(name)[0].strip().lower())
        if not match or match[1] not in EXTENT_ROLES or match[1] in found:
            continue
        try:
            sizes = read(name)
        except InputError:
            continue  # an unused column must not stop the answer
        if sizes.dtype != object and np.all(sizes > 0):
            unit = unit_of(match[1], name, units, EXTENT_ROLES[match[1]])
            found[match[1]] = Extent(sizes * (unit.size if unit else 1), match[1], unit)

    area, length, width = map(found.get, EXTENT_ROLES)
    if not area and length and width and length.unit and width.unit:
        area = Extent(length.sizes * width.sizes, "area", measure("m2"))
    return {power: _for_reporting(extent) for power, extent in ((AREA, area), (LENGTH, length)) if extent}


def extent_for(extents: Mapping[int, Extent], per: str | None) -> Extent:
    """The area or the length, whichever `per` measures."""
    power = next(iter(extents), AREA) if per is None else measure(per, "`per`").power
    if power not in extents:
        role = "area" if power == AREA else "length"
        raise InputError(f"A density needs a column '{role}' with a positive number for every site, and there is none.")
    return extents[power]


def _for_reporting(extent: Extent) -> Extent:
    if not extent.unit or extent.unit.text not in ("m", "m2"):
        return extent
    small = np.median(extent.sizes) < _LARGE_STRETCH * (10 if extent.unit.power == AREA else 1)
    usual = {"m": ("km", "100 m"), "m2": ("ha", "100 m2")}[extent.unit.text][int(small)]
    return Extent(extent.sizes, extent.role, measure(usual))
