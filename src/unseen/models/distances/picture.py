"""The histogram of distances under the fitted curve."""

from typing import TYPE_CHECKING

import numpy as np

from unseen.core.exhibits import Graph, Series
from unseen.models.distances.checks import histogram, sighted_rows, stand_ins
from unseen.models.distances.curves import curves_of
from unseen.numerics.arrays import Array
from unseen.regression.fit import stream
from unseen.regression.parameters import DETECTION
from unseen.regression.summaries import row_quantiles

if TYPE_CHECKING:
    from unseen.models.distances.fit import DistancesFit

_DRAWS, _STEPS = 1500, 101


def curve_graphs(fit: "DistancesFit") -> list[Graph]:
    """The chance of detection and, for points, where the bars are easier to judge, the sightings at each distance."""
    records, rng = fit.model.records, stream(fit.seed, "curve")
    strip, unit = records.strip, records.survey.distance_unit
    distances = np.linspace(strip.near, strip.far, _STEPS)
    terms, parts = fit.model.terms({DETECTION: sighted_rows(fit.model, rng)}), []
    for draws in fit.posterior.evenly(_DRAWS, rng):
        curves = stand_ins(curves_of(terms.at(draws), strip.power))
        stood_for = 1 / curves.mean_chance(strip.near, strip.far)
        chances = np.exp(curves.log_chance(distances[:, None, None]))
        parts.append(np.vstack([(chances * stood_for).mean(axis=1), stood_for.mean(axis=0)]))
    drawn = np.hstack(parts)
    edges, counts = histogram(records)
    per_area = counts.sum() / (strip.far**strip.power - strip.near**strip.power)

    def graph(label: str, bars: Array, curves: Array) -> Graph:
        low, median, high = row_quantiles(curves, fit.level)
        series = [Series("Sightings", edges, bars, "bars"), Series("Fitted", distances, median, "line", low, high)]
        return Graph(f"Distance from the {records.survey.transects.kind} ({unit})", label, series)

    present = per_area * np.median(drawn[-1]) * np.diff(edges**strip.power)
    graphs = [graph("Chance of detection", counts / present, drawn[:-1] / drawn[-1])]
    if strip.power == 2:
        expected = per_area * 2 * distances[:, None] * drawn[:-1]
        graphs.insert(0, graph(f"Sightings per {unit} of distance", counts / np.diff(edges), expected))
    return graphs
