"""One variant's posterior density.

A point holds each parameter's inner coefficients, the scores of the scalars and of the factors' spreads, and the
effects of each factor that is not integrated out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression import gradients
from unseen.regression.blocks import Block, blocks, drawn, worked
from unseen.regression.nesting import Anchor, Nesting
from unseen.regression.parameters import ParameterDraws, Variant
from unseen.regression.priors import CoefficientPrior
from unseen.regression.protocol import FittedModel
from unseen.regression.quadrature import Nodes
from unseen.sampling.density import DIFFERENCE_STEP, Smooth, usable

_NODES_IN_MEMORY = 10**6


@dataclass(frozen=True, eq=False)
class VariantDensity(Smooth):
    model: FittedModel
    variant: Variant
    prior: CoefficientPrior
    nesting: Nesting | None = None
    anchor: Anchor | None = None
    prior_power: float = 1
    """Near 0, the mode is the maximum of the likelihood."""
    extra_nodes: int = 0

    @cached_property
    def coefficient_slices(self) -> dict[str, slice]:
        ends = np.cumsum([predictor.size for predictor in self.model.predictors.values()]).tolist()
        return {name: slice(*span) for name, *span in zip(self.model.predictors, [0, *ends], ends, strict=False)}

    @cached_property
    def score_slice(self) -> slice:
        start = sum(predictor.size for predictor in self.model.predictors.values())
        return slice(start, start + len(self.variant.scalars) + len(self.model.factors))

    @cached_property
    def effect_slices(self) -> dict[int, slice]:
        found, start = {}, self.score_slice.stop
        for at, factor in enumerate(self.model.factors):
            if not self.nesting or at != self.nesting.factor:
                found[at], start = slice(start, start + len(factor.labels)), start + len(factor.labels)
        return found

    @property
    def size(self) -> int:
        return int(max(part.stop for part in (self.score_slice, *self.effect_slices.values())))

    def spread_axis(self, factor: int) -> int:
        return int(self.score_slice.start + len(self.variant.scalars) + factor)

    @property
    def ridges(self) -> list[int]:
        """The coordinates about which thin data say little."""
        level = [self.coefficient_slices[self.model.ridge].start] if self.model.ridge else []
        return [*level, *range(self.score_slice.start, self.score_slice.stop)]

    @property
    def cost(self) -> float:
        return self.model.cost(self.variant) * (self.nesting.nodes if self.nesting else 1)

    @np.errstate(all="ignore")
    def parameters(self, points: Array, latent: Array | None = None) -> ParameterDraws:
        inner = {name: points[:, part] for name, part in self.coefficient_slices.items()}
        if shear := self.model.shear:
            inner[shear.target] = inner[shear.target] - shear.bend(inner[shear.source])
        ones = np.ones(len(points))
        effects = {factor: np.ascontiguousarray(points[:, part].T) for factor, part in self.effect_slices.items()}
        if self.nesting and latent is not None:
            effects[self.nesting.factor] = np.ascontiguousarray(latent.T)
        coefficients = {name: np.vstack([values.T, ones]) for name, values in inner.items()}
        return ParameterDraws(self.variant, coefficients, points[:, self.score_slice].T, effects)

    @np.errstate(all="ignore")  # a point too extreme to evaluate has no weight
    def log_likelihood(self, points: Array) -> Array:
        """With the density of the sampled random effects."""
        draws = self.parameters(points)
        return _finite(self._log_data(points, draws) + self._log_effects(draws))

    @np.errstate(all="ignore")
    def log_prior(self, draws: ParameterDraws) -> Array:
        return self._prior_with_gradient(draws)[0]

    @np.errstate(all="ignore")
    def log_density(self, points: Array) -> Array:
        draws = self.parameters(points)
        return _finite(self._log_data(points, draws) + self._log_effects(draws) + self.log_prior(draws))

    @np.errstate(all="ignore")
    def with_latent(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The latent values are the integrated factor's effects or else, if it can be drawn now, the total."""
        draws = self.parameters(points)
        if self.nesting:
            parts = [(nodes.log_integral.sum(axis=0), nodes.draw(rng)) for _, nodes in self._nodes(points, draws, rng)]
            heights, latent = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        elif self.model.totals_over_units:
            sums = np.zeros((3, len(draws)))
            for block, (logs, abundance) in drawn(self.model.prepared(self.variant), draws, rng, "Weighing draws"):
                sums[:, block.run] += [values.sum(axis=0) for values in (logs, abundance.fixed, abundance.rate)]
            heights, latent = sums[0], sums[1:]
        else:
            heights, latent = self._log_data(points, draws, for_drawing=True), np.empty((0, len(draws)))
        return _finite(heights + self._log_effects(draws) + self.log_prior(draws)), latent.T

    @np.errstate(all="ignore")
    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        if max(gradients.nudges_needed(batch) for batch, _ in self.model.prepared(self.variant)) >= self.size:
            return super().with_gradient(points)
        draws = self.parameters(points)
        heights, slopes = self._prior_with_gradient(draws)
        heights += self._log_effects(draws)
        squares = {factor: np.square(effects).sum(axis=0) for factor, effects in draws.effects.items()}
        if self.nesting:
            squares[self.nesting.factor] = np.empty(len(draws))
            for part, nodes in self._nodes(points, draws):
                heights[part] += nodes.log_integral.sum(axis=0)
                self._add_node_slopes(draws[part], slopes[:, part], nodes)
                squares[self.nesting.factor][part] = (nodes.weights * np.square(nodes.effects)).sum(axis=(0, 1))
        else:
            heights += self._add_slopes(draws, slopes)
        self._add_spread_slopes(draws, squares, slopes)
        if shear := self.model.shear:
            source, target = self.coefficient_slices[shear.source], self.coefficient_slices[shear.target]
            slopes[source] -= shear.pull(points[:, source], slopes[target].T).T
        return usable(heights, slopes.T)

    @np.errstate(all="ignore")
    def anchored(self, point: Array) -> "VariantDensity":
        """The same density, with quadrature that starts in the right place near this point."""
        if not self.nesting:
            return self
        draws, factor = self.parameters(point[None]), self.nesting.factor
        spread = draws.spreads[factor]
        guess = self.anchor.guess(point[None], spread) if self.anchor else None
        mean, sd = self.nesting.integrate(draws, guess, 2 * self.nesting.nodes, None).moments()
        precision = np.nan_to_num(np.maximum(1 / np.square(sd) - 1 / np.square(spread), 0))
        pull = np.nan_to_num(mean) * (precision + 1 / np.square(spread))
        still = Anchor(point, precision, pull, np.zeros((len(pull), self.size)))
        nudged = point + DIFFERENCE_STEP * np.vstack([np.zeros(self.size), np.eye(self.size)])
        parts = replace(self, anchor=still)._nodes(nudged, self.parameters(nudged))
        pulls = np.hstack([nodes.moments()[0] for _, nodes in parts]) * (precision + 1 / np.square(spread))
        response = np.nan_to_num(pulls[:, 1:] - pulls[:, :1]) / DIFFERENCE_STEP
        response[:, self.spread_axis(factor)] = 0  # the spread acts through the prior, which the guess allows for
        return replace(self, anchor=replace(still, response=response))

    def _nodes(
        self, points: Array, draws: ParameterDraws, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[slice, Nodes]]:
        assert self.nesting
        count = self.nesting.nodes + self.extra_nodes
        length = max(_NODES_IN_MEMORY // (count * self.nesting.size), 32)
        for part in (slice(start, start + length) for start in range(0, len(draws), length)):
            spread = draws[part].spreads[self.nesting.factor]
            guess = self.anchor.guess(points[part], spread) if self.anchor else None
            yield part, self.nesting.integrate(draws[part], guess, count, rng)

    def _log_data(self, points: Array, draws: ParameterDraws, for_drawing: bool = False) -> Array:
        if self.nesting:
            return np.concatenate([nodes.log_integral.sum(axis=0) for _, nodes in self._nodes(points, draws)])

        def summed(block: Block) -> Array:
            return np.asarray(block.batch.log_likelihood(block.values(draws, for_drawing)).sum(axis=0, dtype=float))

        total = np.zeros(len(draws))
        for block, logs in worked(summed, blocks(self.model.prepared(self.variant), len(draws)), "Weighing"):
            total[block.run] += logs
        return total

    def _log_effects(self, draws: ParameterDraws) -> Array | float:
        total: Array | float = 0.0
        for factor in self.effect_slices:
            effects, spread = draws.effects[factor], draws.spreads[factor]
            total -= np.square(effects / spread).sum(axis=0) / 2 + len(effects) * np.log(np.sqrt(2 * np.pi) * spread)
        return total

    def _add_node_slopes(self, draws: ParameterDraws, into: Array, nodes: Nodes) -> None:
        """The slope of an integral is the weighted mean of those at its nodes, each of which is treated as a draw."""
        count, each = len(nodes.effects), np.zeros((self.size, len(nodes.effects) * len(draws)))
        self._add_slopes(
            draws[np.tile(np.arange(len(draws)), count)],
            each,
            (np.hstack(list(nodes.effects)), np.hstack(list(nodes.weights))),
        )
        into += each.reshape(self.size, count, -1).sum(axis=1)

    def _add_slopes(self, draws: ParameterDraws, into: Array, at_nodes: tuple[Array, Array] | None = None) -> Array:
        """Add the data's part to coordinates × draws of slopes, and give the log likelihood.

        `at_nodes` holds an effect and a weight for each level of the integrated factor and each draw.
        """

        def differentiated(block: Block) -> tuple[Array, dict[str, Array]]:
            batch, some = block.batch, draws[block.run]
            values = block.terms.at(some)
            if not (at_nodes and self.nesting):
                return gradients.slopes(batch, values, some)
            shifts, weights = (each[self.nesting.levels[batch.units], block.run] for each in at_nodes)
            logs, found = gradients.slopes(batch, values.shifted(self.nesting.parameter, shifts), some)
            return logs, {name: np.where(weights > 0, weights * slopes, 0) for name, slopes in found.items()}

        heights, each = np.zeros(len(draws)), blocks(self.model.prepared(self.variant), len(draws))
        for (batch, terms, run), (logs, found) in worked(differentiated, each, "Climbing"):
            heights[run] += logs.sum(axis=0)
            for name, rows in batch.rows.items():
                if rows.shape[-1] < found[name].shape[-2]:
                    found[name] = found[name].sum(axis=-2, keepdims=True)
                into[self.coefficient_slices[name], run] += terms.by_coefficients(name, found[name])
            for axis, scalar in enumerate(self.variant.scalars, self.score_slice.start):
                into[axis, run] += found[scalar.name].sum(axis=0)
            for factor, part in self.effect_slices.items():
                terms.groupings[factor].add(found[self.model.factors[factor].parameter], into[part, run])
        return heights

    def _add_spread_slopes(self, draws: ParameterDraws, squares: dict[int, Array], into: Array) -> None:
        """The part of the random effects' own normal density, from the sum of squares of each factor's effects."""
        if not squares:
            return
        ahead, behind = (replace(draws, scores=draws.scores + step) for step in (DIFFERENCE_STEP, -DIFFERENCE_STEP))
        growth, variances = np.log(ahead.spreads / behind.spreads) / (2 * DIFFERENCE_STEP), np.square(draws.spreads)
        for factor, summed in squares.items():
            levels = len(self.model.factors[factor].labels)
            into[self.spread_axis(factor)] += (summed / variances[factor] - levels) * growth[factor]
        for factor, part in self.effect_slices.items():
            into[part] -= draws.effects[factor] / variances[factor]

    @cached_property
    def _scoring(self) -> tuple[Array, float]:
        """The matrix from inner coordinates and a 1 to standard normal scores, and the log density's constant."""
        size = self.score_slice.stop
        matrix = np.eye(size, size + 1)
        for name, part in self.coefficient_slices.items():
            own = np.arange(part.start, part.stop)
            matrix[np.ix_(own, np.append(own, -1))] = self.prior.adjusted_scores(self.model.predictors[name])
        return matrix, np.linalg.slogdet(matrix[:, :-1])[1] - size / 2 * np.log(2 * np.pi)

    def _prior_with_gradient(self, draws: ParameterDraws) -> tuple[Array, Array]:
        """The gradient is coordinates × draws."""
        matrix, constant = self._scoring
        inner = np.vstack([*(values[:-1] for values in draws.coefficients.values()), draws.scores])
        scores = matrix[:, :-1] @ inner + matrix[:, -1:]
        slopes = np.zeros((self.size, len(draws)))
        slopes[: len(inner)] = -self.prior_power * (matrix[:, :-1].T @ scores)
        return self.prior_power * (constant - np.square(scores).sum(axis=0) / 2), slopes


def _finite(logs: Array) -> Array:
    return np.where(np.isfinite(logs), logs, -np.inf)
