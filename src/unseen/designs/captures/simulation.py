"""Simulate who is caught when, with unknown rates drawn from their priors."""

import numpy as np

from unseen.designs.captures.logit import LogitCaptures, LogitTerms
from unseen.designs.captures.sampled import chances_of, linked_cells
from unseen.designs.captures.table import CaptureTable
from unseen.designs.varying import draw_beta
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta, Detection


def textbook_captures(
    total: int, occasions: int, model: str, detection: Detection, random: np.random.Generator
) -> Array:
    """True where an individual (row) is caught on an occasion (column)."""
    luck = random.random((total, occasions))
    if isinstance(detection, float | tuple):
        return np.asarray(luck < np.array(detection))
    prior = detection or (draw_beta(random) if model in ("Mt", "Mh") else Beta())
    rates = random.beta(prior.a, prior.b, (total if model == "Mh" else 1, occasions if model == "Mt" else 1))
    return _responding(luck, rates, random.beta(prior.a, prior.b) if model == "Mb" else rates)


def logit_captures(total: int, columns: int, terms: LogitTerms, level: Beta, random: np.random.Generator) -> Array:
    # With no data, every coordinate after the level is standard normal.
    model = LogitCaptures(CaptureTable({"1" * columns: 0}, {}), terms, level)
    point = random.normal(size=(model.size, 1))
    point[1] = np.log(random.gamma(level.a) / random.gamma(level.b))
    logits, _ = model.logits(point)
    if terms.links:
        records, chances = linked_cells(logits)
        return np.asarray(records[random.choice(len(chances), total, p=chances)])
    first, again, shares = chances_of(logits)
    classes = random.choice(len(shares), total, p=shares)
    return _responding(random.random((total, columns)), first.T[classes], again.T[classes])


def tallied(caught: Array) -> dict[str, int]:
    rows, frequencies = np.unique(caught[caught.any(axis=1)].astype(np.uint8) + ord("0"), axis=0, return_counts=True)
    histories = {row.tobytes().decode(): int(n) for row, n in zip(rows, frequencies, strict=True)}
    return histories or {"1" * caught.shape[1]: 0}


def _responding(luck: Array, first: Array, again: Array | float) -> Array:
    caught = luck < first
    return np.where(np.cumsum(caught, axis=1) > caught, luck < again, caught)
