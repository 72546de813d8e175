"""The slopes of a batch's log likelihood: those that its model knows, and finite differences for the rest."""

from dataclasses import replace

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.parameters import ParameterDraws, Values
from unseen.regression.protocol import Batch
from unseen.sampling.density import DIFFERENCE_STEP


def slopes(batch: Batch, values: Values, draws: ParameterDraws) -> tuple[Array, dict[str, Array]]:
    """The log likelihood, and each unit's derivatives by each linear predictor and by each scalar's score."""
    heights, known = batch.slopes(values)
    found = {name: known[name] if name in known else _by_predictor(batch, values, name) for name in batch.rows}
    for scalar, scores in zip(draws.variant.scalars, draws.scores, strict=False):
        ends = [scalar.from_score(scores + step) for step in (DIFFERENCE_STEP, -DIFFERENCE_STEP)]
        if scalar.name in known:
            rise = known[scalar.name] * (ends[0] - ends[1])
        else:
            ahead, behind = (replace(values, named={**values.named, scalar.name: end}) for end in ends)
            rise = batch.log_likelihood(ahead) - batch.log_likelihood(behind)
        found[scalar.name] = rise / (2 * DIFFERENCE_STEP)
    return heights, found


def _by_predictor(batch: Batch, values: Values, name: str) -> Array:
    """Units are independent, so one nudge serves the first visit, say, of all of them."""
    slots = batch.rows[name].shape[:-1]
    rises = np.zeros((*slots, len(batch.units), values[name].shape[-1]))
    for slot in np.ndindex(slots):
        nudge = np.zeros((*slots, 1, 1))
        nudge[slot] = DIFFERENCE_STEP
        ahead, behind = (batch.log_likelihood(values.shifted(name, step)) for step in (nudge, -nudge))
        rises[slot] = ahead - behind
    return rises / (2 * DIFFERENCE_STEP)


def nudges_needed(batch: Batch) -> int:
    """How many finite differences `slopes` takes over the predictors."""
    if type(batch).slopes is not Batch.slopes:
        return 0
    return sum(rows.size // rows.shape[-1] for rows in batch.rows.values())
