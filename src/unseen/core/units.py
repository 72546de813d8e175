"""Lengths and areas. A unit comes from a column's header or from the user, and is never guessed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unseen.core.wording import quoted, shown
from unseen.errors import InputError

LENGTH, AREA = 1, 2  # powers of the metre

_METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344, "nmi": 1852.0}
_SQUARE_METRES = {"ha": 1e4, "acre": 4046.8564224} | {f"{name}2": size**2 for name, size in _METRES.items()}
_SPELT_OUT = {"metre": "m", "meter": "m", "kilometre": "km", "kilometer": "km", "feet": "ft", "mile": "mi"}
_SPELT_OUT |= {"hectare": "ha", "acre": "acre"}
_MEASURE = re.compile(r"(\d+(?:\.\d+)?)? ?([a-z]+)\^?([2²]?)")
_HEADER = re.compile(r"(.*?)(?:\s*[(\[]([^()\[\]]+)[)\]]|[\s_.]([A-Za-z]+\^?[2²]?))")


@dataclass(frozen=True)
class Measure:
    """A length or an area, such as "km" or "100 m2"."""

    size: float
    """In metres or square metres."""
    power: int
    text: str

    def __str__(self) -> str:
        return re.sub("2$", "²", self.text)


def measure(text: object, what: str = "The unit") -> Measure:
    """
    >>> measure("100 m2").size, measure("nmi").size
    (100.0, 1852.0)
    """
    if found := _parsed(text):
        return found
    raise InputError(
        f"{what} is {shown(text)}. Lengths are {', '.join(_METRES)}; areas are ha, acre, or a length followed by 2."
    )


def split_header(name: str) -> tuple[str, Measure | None]:
    """A column's name without its unit, and the unit.

    >>> [split_header(name)[0] for name in ("Distance (m)", "area_ha", "stream_order")]
    ['Distance', 'area', 'stream_order']
    """
    match = _HEADER.fullmatch(name)
    unit = match and _parsed(match[2] or match[3])
    return (match[1], unit) if match and unit else (name, None)


def checked_units(units: object, roles: Sequence[str]) -> dict[str, Measure]:
    """The `units` option, whose keys must be among these roles."""
    if not isinstance(units, Mapping | None) or not set(units or ()) <= set(roles):
        raise InputError(f"The `units` option is {shown(units)}. Give a unit for any of: {', '.join(roles)}.")
    return {role: measure(text, f"The unit of {role}") for role, text in (units or {}).items()}


def unit_of(role: str, column: str, units: Mapping[str, Measure], power: int) -> Measure | None:
    """The unit of the column that plays a role, if its header or the user gives one."""
    written, given = split_header(column)[1], units.get(role)
    if written and given and (written.size, written.power) != (given.size, given.power):
        raise InputError(f"The column {quoted(column)} is in {written}, but the `units` option says {given}.")
    if (unit := given or written) and unit.power != power:
        raise InputError(f"The {role} is given in {unit}, which is not {'an area' if power == AREA else 'a length'}.")
    return unit


def _parsed(text: object) -> Measure | None:
    match = _MEASURE.fullmatch(text.strip().lower()) if isinstance(text, str) else None
    if not match or not (number := float(match[1] or 1)):
        return None
    name = _SPELT_OUT.get(match[2].removesuffix("s"), match[2]) + ("2" if match[3] else "")
    words = name if number == 1 else f"{number:g} {name}"
    if name in _METRES:
        return Measure(number * _METRES[name], LENGTH, words)
    return Measure(number * _SQUARE_METRES[name], AREA, words) if name in _SQUARE_METRES else None
