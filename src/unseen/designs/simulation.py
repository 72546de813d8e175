"""Simulate who is caught when, under each model of `Histories`."""

import numpy as np

from unseen.designs.lists import draw_lists
from unseen.designs.varying import draw_beta
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta, Detection


def capture_table(total: int, occasions: int, model: str, detection: Detection, random: np.random.Generator) -> Array:
    """True where an individual (row) is caught on an occasion (column)."""
    if model == "dependent":
        return draw_lists(total, occasions, random)
    luck = random.random((total, occasions))
    if isinstance(detection, float | tuple):
        return np.asarray(luck < np.array(detection))
    prior = detection or (draw_beta(random) if model in ("Mt", "Mh") else Beta())
    rates = random.beta(prior.a, prior.b, (total if model == "Mh" else 1, occasions if model == "Mt" else 1))
    caught = luck < rates
    if model != "Mb":
        return np.asarray(caught)
    marked = np.cumsum(caught, axis=1) > caught
    return np.where(marked, luck < random.beta(prior.a, prior.b), caught)
