"""The peak of the posterior, and of the likelihood alone."""

from dataclasses import dataclass

import numpy as np

from unseen.exact.joint import Grid
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.search import highest

_CELLS = 2**18  # in each round of a search, which takes a few hundredths of a second
_FARTHEST = 1e15  # floats count exactly this far


@dataclass(frozen=True)
class Likeliest:
    """The maximum of the likelihood. If `at_edge`, it touches the end of the search and may go on beyond it."""

    log_likelihood: float
    ties: tuple[dict[str, int], ...]
    at_edge: bool
    endless: tuple[str, ...] = ()  # the unknowns whose edge is only where the search stopped

    def __str__(self) -> str:
        parts = []
        for name in self.ties[0]:
            low, high = min(tie[name] for tie in self.ties), max(tie[name] for tie in self.ties)
            end = " or more" if name in self.endless else f" to {high:,}" if high > low else ""
            parts.append(f"{name} {low:,}{end}")
        words = ", ".join(parts)
        if len(self.ties) > 1:
            words += " (all tied)" if self.endless else f" ({len(self.ties):,} tied)"
        return f"{words}, at a limit" if self.at_edge and not self.endless else words

    def __repr__(self) -> str:
        return f"<Likeliest: {self}>"


def joint_mode(solution: Solution) -> dict[str, int]:
    model = solution.model
    if len(model.unknowns) == 1:
        return {TOTAL: solution.marginal(TOTAL).mode()}
    if isinstance(solution, Grid):
        axes, logs = solution.table()
        first = np.unravel_index(np.argmax(logs >= logs.max() - 1e-12), logs.shape)
        cell = [axis[at] for axis, at in zip(axes, first, strict=True)]
    else:
        cell = [values[0] for values in highest(model.log_weight, solution.box(), _CELLS)[0]]
    return {name: int(value) for name, value in zip(model.unknowns, cell, strict=True)}


def maximum_likelihood(solution: Solution) -> Likeliest:
    model = solution.model
    ranges = [model.range(name) for name in model.unknowns]
    box = [
        (low, high if np.isfinite(high) else min(far, _FARTHEST))
        for (low, high), (_, far) in zip(ranges, solution.box(), strict=True)
    ]

    def log_likelihood(*values: Array) -> Array:
        return np.where(model.total(*values) <= model.range(TOTAL)[1], model.log_likelihood(*values), -np.inf)

    ties, top = highest(log_likelihood, box, _CELLS if len(box) > 1 else 4096)
    touching = [name for name, at, (low, high) in zip(model.unknowns, ties, box, strict=True) if at.max() >= high > low]
    endless = tuple(name for name in touching if np.isinf(model.range(name)[1]))
    cells = zip(*(values.astype(np.int64).tolist() for values in ties), strict=True)
    return Likeliest(
        top, tuple(dict(zip(model.unknowns, cell, strict=True)) for cell in cells), bool(touching), endless
    )
