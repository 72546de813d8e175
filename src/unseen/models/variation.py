"""Detection that varies beyond its formula: from visit to visit, or from site to site."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import expit

from unseen.core.validation import choose
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, Scalar, Values, Variant, exponential
from unseen.regression.protocol import Batch
from unseen.regression.quadrature import Nodes, integrate, log_likelihood_at_nodes, side_by_side

# Both give a detection of a half a standard deviation of about 0.12, on average.
_MEAN_VISIT_SPREAD, _MEAN_SITE_SPREAD = 0.25, 0.5
_NODES = 6
_WIDE = 0.6  # an effect with a larger sd has a skewed posterior, and gets twice the nodes
_PROBES, _PROBE_WEIGHTS = np.array([[-1, 0, 1], [1, 4, 1]], np.float32)[:, :, None, None]
_WIDEST_PROBE = 1.2  # in logits; over more, a parabola says little about the likelihood
_GENTLE = 1.3  # three nodes then err by under 0.01 at the most telling site of a batch, and far less at the others
_NORMAL_SCORES, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def _correlation(mean: float, scores: Array) -> Array:
    # The floor is as good as no variation, and leaves the beta function enough digits.
    odds = np.square(mean * exponential(scores)) + 1e-6
    return np.asarray(odds / (1 + odds))


def _site_spread(mean: float, scores: Array) -> Array:
    return np.asarray(mean * exponential(scores) + 1e-5)


@cache
def _scalars(scale: float) -> dict[str, Scalar]:
    by_visit, by_site = scale * _MEAN_VISIT_SPREAD, scale * _MEAN_SITE_SPREAD
    beta = f"it has a beta distribution, and 1/√(a + b) has an exponential prior with mean {by_visit:g}"
    normal = f"its logit is normal, with a standard deviation that has an exponential prior with mean {by_site:g}"
    return {
        "visit": Scalar(
            "visit_correlation", partial(_correlation, by_visit), f"Where detection varies by visit {beta}."
        ),
        "site": Scalar("site_sd", partial(_site_spread, by_site), f"Where detection varies by site {normal}."),
    }


_SCALARS = _scalars(1)
BETWEEN_VISITS = _SCALARS["visit"]
"""1/(a + b + 1): the correlation between the fates of two animals on one visit."""
BETWEEN_SITES = _SCALARS["site"]


def has(variant: Variant, scalar: Scalar) -> bool:
    """Under whatever prior."""
    return any(each.name == scalar.name for each in variant.scalars)


def with_prior_scaled(variant: Variant, scale: float) -> Variant:
    """The same model, but expecting detection to vary `scale` times as much."""
    scaled = {each.name: each for each in _scalars(scale).values()}
    return replace(variant, scalars=tuple(scaled.get(each.name, each) for each in variant.scalars))


def chosen_variations(choice: str, possible: Sequence[str]) -> list[str]:
    """What the option `detection_varies` asks to be weighed."""
    return choose("detection_varies", choice, {"auto": list(possible)} | {name: [name] for name in possible})


def varied(textbook: Variant, by: str) -> Variant:
    """A textbook model whose detection varies by "visit" or "site" or, for "no", that model itself."""
    if by == "no":
        return textbook
    name, label = f"{textbook.name}+{by}", f"{textbook.label}, detection varies by {by}"
    return replace(textbook, name=name, label=label, scalars=(*textbook.scalars, _SCALARS[by]))


def beta_shapes(values: Values) -> tuple[Array, Array, Array]:
    """a and b of each visit's detection, and each draw's a + b."""
    size = 1 / values[BETWEEN_VISITS.name] - 1
    odds = np.exp(values[DETECTION].clip(-200, 40))
    misses = size.astype(odds.dtype) / (1 + odds)
    return misses * odds, misses, size


def draw_detection(values: Values, rng: np.random.Generator) -> Array:
    """Visits × sites × draws of the chance of detection, in a new survey."""
    logits = values[DETECTION]
    if values.get(BETWEEN_VISITS.name) is not None:
        hits, misses, _ = beta_shapes(values)
        return rng.beta(np.maximum(hits, 1e-100), misses)
    if (spread := values.get(BETWEEN_SITES.name)) is not None:
        logits = logits + spread * rng.standard_normal(logits.shape[1:])
    return np.asarray(expit(logits))


def mean_over_sites(function: Callable[[Array], Array], values: Values) -> Array:
    """A function of the chances of detection, averaged over any effect of the site on them."""
    if (spread := values.get(BETWEEN_SITES.name)) is None:
        return function(expit(values[DETECTION]))
    pairs = zip(_NORMAL_WEIGHTS / _NORMAL_WEIGHTS.sum(), _NORMAL_SCORES, strict=True)
    return np.asarray(sum(weight * function(expit(values[DETECTION] + score * spread)) for weight, score in pairs))


def mean_over_visits(function: Callable[[Array], Array], chances: Array, values: Values) -> Array:
    """The same for a function of each visit's chance alone, by two nodes that match the beta's first three moments."""
    if (correlation := values.get(BETWEEN_VISITS.name)) is None:
        return function(chances)
    lean = (1 - 2 * chances) * correlation / (1 + correlation)
    reach = np.sqrt(np.square(lean) + chances * (1 - chances) * correlation)
    lower = np.maximum(chances + lean - reach, 0)
    return np.asarray(
        ((reach + lean) * function(lower) + (reach - lean) * function(chances + lean + reach)) / (2 * reach)
    )


class VaryingSites(Batch):
    """Any batch of sites, with a normal effect on each one's logit of detection integrated out.

    Three Gauss–Hermite nodes serve where the effect hardly changes the likelihood. Otherwise they show where to look.
    """

    def __init__(self, textbook: Batch) -> None:
        self._textbook, self.units, self.rows = textbook, textbook.units, textbook.rows
        self.block, self.cost, self.precision = textbook.block // 4, textbook.cost * _NODES, textbook.precision

    def log_likelihood(self, values: Values) -> Array:
        logs = self._blank(values)
        for draws, nodes in self._nodes(values, None):
            logs[:, draws] = nodes.log_integral
        return logs

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        logs, effects = self._blank(values), self._blank(values)
        for draws, nodes in self._nodes(values, rng):
            logs[:, draws], effects[:, draws] = nodes.log_integral, nodes.draw(rng)
        return logs, self._textbook.draw(values.shifted(DETECTION, effects), rng)[1]

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        logs, slopes = self._blank(values), dict[str, Array]()
        for draws, (effects, weights, log_integral) in self._nodes(values, None):
            logs[:, draws], weights, some = log_integral, weights.swapaxes(0, 1), values.of_draws(draws)
            found = dict(self._textbook.slopes(side_by_side(some, DETECTION, effects))[1])
            scores = (effects / some[BETWEEN_SITES.name]).swapaxes(0, 1).reshape(len(self.units), -1)
            found[BETWEEN_SITES.name] = found[DETECTION].sum(axis=0) * scores
            for name, slope in found.items():
                at_nodes = np.where(weights > 0, slope.reshape(*slope.shape[:-2], *weights.shape), 0)
                whole = slopes.setdefault(name, np.empty((*slope.shape[:-2], *logs.shape)))
                whole[..., draws] = np.einsum("...snd,snd->...sd", at_nodes, weights)
        return logs, slopes

    def _blank(self, values: Values) -> Array:
        return np.empty(values[DETECTION].shape[1:], values[DETECTION].dtype)

    def _nodes(self, values: Values, rng: np.random.Generator | None) -> Iterator[tuple[Array, Nodes]]:
        """Some of the draws at a time."""

        def likelihood(draws: Array, effects: Array, some: Array) -> Array:
            return log_likelihood_at_nodes(self._textbook, values.of_draws(draws[some]), DETECTION, effects)

        spread = values[BETWEEN_SITES.name].astype(values[DETECTION].dtype)
        reach = np.minimum(3**0.5 * spread, _WIDEST_PROBE)
        probes = np.broadcast_to(_PROBES * reach, (3, len(self.units), len(spread)))
        below, middle, above = logs = log_likelihood_at_nodes(self._textbook, values, DETECTION, probes)
        # Both are per standard deviation of the effect.
        slope = (above - below) * (spread / (2 * reach))
        curvature = (2 * middle - below - above) * np.square(spread / reach)
        gentle = ((np.abs(slope) + 3 * np.abs(curvature)).max(axis=0) < _GENTLE) & (reach < _WIDEST_PROBE)
        if (few := np.flatnonzero(gentle)).size:
            logs = logs.take(few, axis=-1)
            weights = np.exp(logs - logs[1]) * _PROBE_WEIGHTS
            weights /= (sums := weights.sum(axis=0))
            yield (
                few,
                Nodes(
                    np.broadcast_to(_PROBES * reach[few], logs.shape),
                    weights,
                    logs[1] + np.log(sums / _PROBE_WEIGHTS.sum()),
                ),
            )
        for count, group in ((_NODES, spread < _WIDE), (2 * _NODES, spread >= _WIDE)):
            if (many := np.flatnonzero(group & ~gentle)).size:
                width = 1 / np.sqrt(np.fmax(curvature.take(many, axis=1), 0) + 1)
                guess = slope.take(many, axis=1) * np.square(width) * spread[many], width * spread[many]
                yield many, integrate(partial(likelihood, many), spread[many], *guess, count, rng)
