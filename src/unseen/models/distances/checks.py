"""The ways in which distances and counts can be unlike those that a fit expects."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from unseen.models.distances.curves import Curves, curves_of
from unseen.models.distances.likelihood import DENSITY
from unseen.models.distances.records import DistanceRecords
from unseen.models.families import draw_abundance, habitable
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Discrepancies

if TYPE_CHECKING:
    from unseen.models.distances.model import DistanceModel

_MOST_ROWS = 2000  # a random share of a larger survey shows any fault that matters
_STAND_INS = 16  # curves that stand for all the sightings' curves
_MOST_HEAPS = 8
_HARMLESS_ROUNDING = 0.1  # of the strip's width

_NEAR, _HEAPS, _SHAPE, _EMPTY = "sightings at close range", "heaping", "spread over the distances", "empty transects"
_FAULTS = {
    _NEAR: ("more sightings are at close range", "fewer sightings are at close range"),
    _HEAPS: ("distances are more heaped on a few values", ""),
    _SHAPE: ("the distances stray further from the curve", ""),
    _EMPTY: ("more transects had nothing seen", "fewer transects had nothing seen"),
    "spread between transects": ("transects differ more", ""),
}


def histogram(records: DistanceRecords) -> tuple[Array, Array]:
    """The edges of the bands, or of equal bins for exact distances, and the sightings in each."""
    strip, sightings = records.strip, records.sightings
    if records.survey.edges is None:
        edges = np.linspace(0, strip.far, int(np.clip(np.sqrt(sightings.counts.sum()), 4, 12)) + 1)
        values = np.unique(sightings.far)
        if 1 < len(values) <= sightings.counts.sum() / 2:  # rounded distances need edges that fall between their values
            between = (values[1:] + values[:-1]) / 2
            among = (values[0] < edges) & (edges < values[-1])
            edges[among] = between[np.abs(between - edges[among, None]).argmin(axis=1)]
            edges = np.unique(edges)
    else:
        edges = records.edges
    return edges, np.histogram((sightings.near + sightings.far) / 2, edges, weights=sightings.counts)[0]


def sighted_rows(model: "DistanceModel", rng: np.random.Generator) -> Array:
    """Rows of the detection predictor, in proportion to the sightings that they have."""
    ends = np.cumsum(model.records.sightings.counts)
    count = min(int(ends[-1]), _MOST_ROWS)
    chosen = np.searchsorted(ends, (np.arange(count) + rng.random(count)) * ends[-1] / count)
    return np.asarray(model.detection.rows[model.detection.of_sightings[chosen]])


def stand_ins(curves: Curves) -> Curves:
    """A few curves, each for an equal share of these."""
    ranked = np.sort(curves.log_scale, axis=0)
    if (ranked[0] == ranked[-1]).all():
        return curves.take(np.arange(1))
    parts = np.repeat(ranked, _STAND_INS, axis=0).reshape(_STAND_INS, len(ranked), -1)
    return replace(curves, log_scale=parts.mean(axis=1))


def distance_discrepancies(model: "DistanceModel", rng: np.random.Generator) -> Discrepancies:
    records, strip = model.records, model.records.strip
    batch = model.count_batch(rng.permutation(np.flatnonzero(records.searched))[:_MOST_ROWS])
    edges, observed = histogram(records)
    heaps, windows = _heaps(records)
    # Sightings are simulated in pieces, of which both the bins and the windows around heaps are made.
    cuts = np.unique(np.append(edges, windows))
    middles = (cuts[1:] + cuts[:-1]) / 2
    in_bins = 1.0 * ((edges[:-1, None] < middles) & (middles < edges[1:, None]))
    in_windows = 1.0 * ((windows[:, :1] < middles) & (middles < windows[:, 1:]))
    close = edges[1:] <= max(edges[1], edges[-1] * 0.1 ** (1 / strip.power))  # a tenth of the area
    seen = int(observed.sum())

    def of_distances(counts: Array, heaped: Array, expected: Array) -> list[Array]:
        excess = (np.sqrt(heaped) - np.sqrt(in_windows @ expected)).max(axis=0, initial=0)
        return [counts[close].sum(axis=0), excess, _distance(counts, in_bins @ expected)]

    def compare(values: Values, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        curves = stand_ins(curves_of(values, strip.power).take(np.arange(len(batch.units), len(values[DETECTION]))))
        pieces = curves.integral(cuts[:-1, None, None], cuts[1:, None, None])
        shares = (pieces / pieces.sum(axis=0)).mean(axis=1)
        distances = rng.multinomial(seen, shares.T).T
        means = np.exp(batch.log_means(values))
        counts, usual = draw_abundance(means, values, rng).drawn(rng), means * habitable(values)
        actual = of_distances(observed[:, None], heaps[:, None], seen * shares)
        simulated = of_distances(in_bins @ distances, in_windows @ distances, seen * shares)
        for into, each in ((actual, batch.counts[:, None]), (simulated, counts)):
            into += [(each == 0).sum(axis=0), _distance(each, usual)]
        return np.array(np.broadcast_arrays(*actual)), np.array(simulated), in_bins @ distances

    def advice(failed: Sequence[str]) -> str:
        remedies = []
        if _HEAPS in failed:
            remedies.append("Gather the distances into bands with the `breaks` option, with each heap inside a band.")
        if _NEAR in failed:
            remedies.append(
                "Too few at close range suggest that animals fled or were missed there, and the density is then too "
                "low; too many suggest attraction or rounding to 0, and it is then too high."
            )
        if _SHAPE in failed and not remedies:
            remedies.append("Compare the histogram with the curve, and try covariates of detection.")
        if _EMPTY in failed:
            remedies.append("Check that the file has a row for every transect on which nothing was seen.")
        return " ".join(remedies) or "Try the default family, or covariates of density."

    rows = {DENSITY: batch.units, DETECTION: np.append(batch.rows[DETECTION], sighted_rows(model, rng))}
    labels = [f"{near:.3g}–{far:.3g}" for near, far in pairwise(edges)]
    bins = {"label": labels, "from": edges[:-1].tolist(), "to": edges[1:].tolist()}
    axes = (f"Distance ({records.survey.distance_unit})", "Sightings")
    return Discrepancies(rows, _FAULTS, compare, bins, observed, axes, advice)


def _heaps(records: DistanceRecords) -> tuple[Array, Array]:
    """The sightings at each of the commonest distances, and the window from which harmless rounding would draw them."""
    if records.survey.edges is not None:
        return np.zeros(0), np.zeros((0, 2))
    distances, which = np.unique(records.sightings.far, return_inverse=True)
    counts, far = np.bincount(which, records.sightings.counts), records.strip.far
    commonest = np.argsort(-counts, kind="stable")[:_MOST_HEAPS]
    windows = distances[commonest, None] + _HARMLESS_ROUNDING * far * np.array([-0.5, 0.5])
    return counts[commonest], windows.clip(0, far)


def _distance(counts: Array, expected: Array) -> Array:
    """Freeman and Tukey's, which stays steady for small counts."""
    return np.asarray(np.square(np.sqrt(counts) - np.sqrt(expected)).sum(axis=0))
