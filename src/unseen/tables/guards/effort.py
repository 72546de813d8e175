"""Effort that a design would otherwise pass over."""

import numpy as np

from unseen.core.wording import quoted
from unseen.numerics.arrays import Array
from unseen.tables.guards.doubt import Doubt
from unseen.tables.options import option


def unequal_effort(source: str, efforts: dict[str, Array], passes: bool) -> Doubt | None:
    """Passes, and counts with one rate of detection, need equal effort. `efforts` are the columns named like one."""
    for name, values in efforts.items():
        if len(np.unique(values[~np.isnan(values)])) < 2:
            continue
        problem, equal = f"{source}: {quoted(name)} differs between", option("effort", "")
        if passes:
            return Doubt(
                f"{problem} passes.", {"it is their effort": option("effort", name), "the effort was equal": equal}
            )
        problem = f"{problem} visits. A column 'detection' can give each its own rate."
        return Doubt(problem, {"that made no difference to detection": equal})
    return None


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
