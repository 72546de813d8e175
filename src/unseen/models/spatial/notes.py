"""What a reader must know before quoting a spatial fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent, plural
from unseen.models.spatial.ground import Plane
from unseen.models.spatial.likelihood import DENSITY
from unseen.models.spatial.traps import HOME_RANGE
from unseen.regression.notes import MAX_UPPER_LIMIT_RATIO, prior_decides
from unseen.regression.parameters import Values
from unseen.regression.posterior import CoefficientPosterior

if TYPE_CHECKING:
    from unseen.models.spatial.fit import SpatialFit

_FEW_MOVERS = 5  # with fewer, σ rests on a handful of distances
_LEAST_OUTSIDE = 0.05  # of the catch that would come from beyond the region: less changes the density little


def doubts(fit: "SpatialFit") -> Iterator[Note]:
    trapping = fit.model.trapping
    movers = int((np.bincount(np.unique(trapping.captures[:, ::2], axis=0)[:, 0]) > 1).sum())
    if movers < _FEW_MOVERS:
        yield prior_decides(f"Only {plural(movers, 'animal')} met more than one trap, which says little of range")
    elif HOME_RANGE * fit.movement.median() > np.hypot(*np.ptp(trapping.places.metres, axis=0)):
        yield prior_decides("The traps span less than the radius of one home range, which says little of it")
    elif _departures_lift_the_top(fit) and fit.depends_on_prior():
        yield Note(
            NoteKind.PRIOR,
            "These data cannot rule out that a first capture makes the next more likely, or that some animals are "
            "much harder to catch, and then many more were missed. That lifts the top of the interval, by as much as "
            "the prior allows.",
        )
    if fit.model.region and (outside := _share_beyond_region(fit)) > _LEAST_OUTSIDE:
        yield Note(
            NoteKind.ASSUMPTION,
            "Animals are taken to live only in the region. If they live beyond it too, about "
            f"{percent(round(outside, 2))} of those caught came from there, and the density and the total are too "
            "high. Then leave out the region or widen it, and give these cells to `total_over` or --predict.",
        )


def likeliest(posterior: CoefficientPosterior) -> Values:
    """At the mode of the leading variant."""
    peak = posterior.leading.peak
    ((_, terms),) = posterior.model.prepared(peak.density.variant)
    return terms.at(peak.density.parameters(peak.point[None]))


def _departures_lift_the_top(fit: "SpatialFit") -> bool:
    simplest, *others = (fit.answer_under(name)["high"] for name in fit.models)
    return any(top > MAX_UPPER_LIMIT_RATIO * simplest for top in others)


def _share_beyond_region(fit: "SpatialFit") -> float:
    batch, values = fit.model.batch, likeliest(fit.posterior)
    even = replace(values, named={**values.named, DENSITY: 0 * values[DENSITY]})
    return float(1 - batch.caught(even)[0] / batch.caught(even, Plane())[0])
