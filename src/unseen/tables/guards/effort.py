"""Effort that a design would otherwise pass over."""

import numpy as np

from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables.guards.doubt import Doubt
from unseen.tables.options import option


def unequal_passes(source: str, efforts: dict[str, Array]) -> Doubt | None:
    """Passes of unequal length bias the answer. `efforts` are the columns that are named like one."""
    for name in _varying(efforts):
        return Doubt(
            f"{source}: {quoted(name)} differs between passes.",
            {"it is their effort": option("effort", name), "the effort was equal": option("effort", "")},
        )
    return None


def unequal_visits(source: str, efforts: dict[str, Array]) -> Doubt | None:
    """Repeated counts with one rate of detection need equal effort."""
    for name in _varying(efforts):
        return Doubt(
            f"{source}: {quoted(name)} differs between visits. A column 'detection' can give each its own rate.",
            {"that made no difference to detection": option("effort", "")},
        )
    return None


def _varying(efforts: dict[str, Array]) -> list[str]:
    return [name for name, values in efforts.items() if len(np.unique(values[~np.isnan(values)])) > 1]


def idle_visits(effort: Array, counts: Array) -> tuple[Array, Array]:
    """The visits with no effort, and those of them on which something was seen all the same.

    An effort that is sometimes negative has been centred, and its 0 is only the average.
    """
    idle = (effort == 0) & ~(effort < 0).any() & ~np.isnan(counts)
    return idle, idle & (counts > 0)


def seen_without_effort(place: str, name: str) -> Doubt:
    """A count above 0 on a visit whose effort is 0."""
    return Doubt(
        f"The count at {place} is above 0, but its effort is 0. Correct one of them.",
        {f"{quoted(name)} is not an amount of effort": option("effort", "")},
    )
