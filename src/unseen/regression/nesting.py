"""The one random effect that is integrated out: a factor in whose levels the units are nested."""

from dataclasses import dataclass

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.regression.blocks import Block, blocks, worked
from unseen.regression.parameters import ParameterDraws
from unseen.regression.protocol import FittedModel
from unseen.regression.quadrature import Nodes, integrate, log_likelihood_at_nodes
from unseen.regression.terms import RowSums

MOST_SAMPLED_LEVELS = 400  # of the other factors together; importance sampling fades in many more dimensions


@dataclass(frozen=True)
class Anchor:
    """Each level's likelihood near one point, as a normal curve whose place moves in step with the coordinates."""

    point: Array
    precision: Array
    """Levels × 1."""
    pull: Array
    """Levels × 1: the precision times the peak."""
    response: Array
    """Levels × coordinates: the slopes of `pull`."""

    def guess(self, points: Array, spread: Array) -> tuple[Array, Array]:
        """The mean and sd of each level's effect, as levels × draws."""
        precision = self.precision + 1 / np.square(spread)
        return (self.pull + self.response @ (points - self.point).T) / precision, 1 / np.sqrt(precision)


class Nesting:
    def __init__(self, model: FittedModel, factor: int, levels: Array) -> None:
        self._model, self.factor, self.levels = model, factor, levels
        self.parameter, self.size = model.factors[factor].parameter, len(model.factors[factor].labels)
        self._groupings: dict[int, RowSums] = {}
        # The rule's noise adds up over levels, so more levels get more nodes.
        self.nodes = 7 if self.size <= 1000 else 9 if self.size <= 10_000 else 11

    def integrate(
        self, draws: ParameterDraws, guess: tuple[Array, Array] | None, count: int, rng: np.random.Generator | None
    ) -> Nodes:
        prepared, spread = self._model.prepared(draws.variant), draws.spreads[self.factor]

        def likelihood(effects: Array, which: Array) -> Array:
            sums, some = np.zeros(effects.shape), draws[which]

            def at_nodes(block: Block) -> Array:
                values = block.values(some, for_drawing=rng is not None)
                shifts = effects[..., block.run].astype(values[self.parameter].dtype)[:, self.levels[block.batch.units]]
                return log_likelihood_at_nodes(block.batch, values, self.parameter, shifts)

            for (batch, _, run), logs in worked(at_nodes, blocks(prepared, len(some)), "Integrating random effects"):
                levels = self.levels[batch.units]
                if (grouping := self._groupings.get(key := hash(levels.tobytes()))) is None:
                    grouping = self._groupings[key] = RowSums(levels)
                grouping.add(logs.transpose(1, 0, 2), sums[:, :, run].transpose(1, 0, 2))
            return sums

        centre, width = guess or (np.zeros((self.size, len(draws))), np.tile(spread, (self.size, 1)))
        return integrate(likelihood, spread, centre, width, count, rng)


def find_nesting(model: FittedModel) -> Nesting | None:
    """Of the factors that put each unit in one level, the one with most levels."""
    by_size = sorted(range(len(model.factors)), key=lambda at: -len(model.factors[at].labels))
    nestings = (Nesting(model, at, levels) for at in by_size if (levels := _unit_levels(model, at)) is not None)
    nesting = next(nestings, None)
    sampled = [model.factors[at] for at in by_size if not nesting or at != nesting.factor]
    if (count := sum(len(factor.labels) for factor in sampled)) > MOST_SAMPLED_LEVELS:
        raise InputError(
            f"The random effects are beyond the limit. One factor can have any number of levels, if each site or other "
            f"unit has just one of them. The others can have {MOST_SAMPLED_LEVELS} together, but here have {count:,}, "
            f"most of them in {quoted(sampled[0].name)}. Merge some levels, or leave a factor out."
        )
    return nesting


def _unit_levels(model: FittedModel, at: int) -> Array | None:
    factor, levels = model.factors[at], np.zeros(len(model.ids), dtype=int)
    for batch, _ in model.prepared(model.variants[0]):
        rows = batch.rows[factor.parameter]
        codes = np.where(rows < 0, -1, factor.codes[rows]).reshape(-1, rows.shape[-1])
        highest = codes.max(axis=0, initial=0)
        if ((codes >= 0) & (codes != highest)).any():
            return None
        levels[batch.units] = highest
    return levels
