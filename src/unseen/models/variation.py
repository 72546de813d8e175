"""Detection that varies beyond its formula: from visit to visit, or from site to site."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from unseen.core.validation import choose
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, Scalar, Values, Variant, exponential
from unseen.regression.protocol import Batch
from unseen.regression.quadrature import Nodes, integrate

# Both give a detection of a half a standard deviation of about 0.12, on average.
_MEAN_VISIT_SPREAD, _MEAN_SITE_SPREAD = 0.25, 0.5
_NODES = 7
_NORMAL_SCORES, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def _correlation(scores: Array) -> Array:
    # The floor is as good as no variation, and leaves the beta function enough digits.
    odds = np.square(_MEAN_VISIT_SPREAD * exponential(scores)) + 1e-6
    return np.asarray(odds / (1 + odds))


def _site_spread(scores: Array) -> Array:
    return np.asarray(_MEAN_SITE_SPREAD * exponential(scores) + 1e-5)


BETWEEN_VISITS = Scalar(
    "visit_correlation",
    _correlation,
    "Where detection varies by visit it has a beta distribution, and 1/√(a + b) has an exponential prior with mean "
    f"{_MEAN_VISIT_SPREAD}.",
)
"""1/(a + b + 1): the correlation between the fates of two animals on one visit."""
BETWEEN_SITES = Scalar(
    "site_sd",
    _site_spread,
    "Where detection varies by site its logit is normal, with a standard deviation that has an exponential prior with "
    f"mean {_MEAN_SITE_SPREAD}.",
)

_SCALARS = {"visit": BETWEEN_VISITS, "site": BETWEEN_SITES}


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
    odds = np.exp(np.minimum(values[DETECTION], 40))
    misses = size / (1 + odds)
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
    """Any batch of sites, with a normal effect on each one's logit of detection integrated out."""

    def __init__(self, textbook: Batch) -> None:
        self._textbook, self.units, self.rows = textbook, textbook.units, textbook.rows
        self.block, self.cost = textbook.block, textbook.cost * (_NODES + 3)

    def log_likelihood(self, values: Values) -> Array:
        return self._nodes(values, None).log_integral

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        nodes = self._nodes(values, rng)
        effects = np.nan_to_num(nodes.draw(rng))
        return nodes.log_integral, self._textbook.draw(values.shifted(DETECTION, effects), rng)[1]

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        nodes, spread = self._nodes(values, None), values[BETWEEN_SITES.name]
        copies = values.of_draws(np.tile(np.arange(len(spread)), _NODES))
        found = self._textbook.slopes(copies.shifted(DETECTION, np.hstack(list(nodes.effects))))[1]
        weights = nodes.weights.transpose(1, 0, 2)
        at_nodes = {
            name: np.where(weights > 0, weights * slope.reshape(*slope.shape[:-1], _NODES, -1), 0)
            for name, slope in found.items()
        }
        at_nodes[BETWEEN_SITES.name] = at_nodes[DETECTION].sum(axis=0) * nodes.effects.transpose(1, 0, 2) / spread
        return nodes.log_integral, {name: slope.sum(axis=-2) for name, slope in at_nodes.items()}

    def _nodes(self, values: Values, rng: np.random.Generator | None) -> Nodes:
        def likelihood(effects: Array, draws: Array | slice) -> Array:
            return self._textbook.log_likelihood_shifted(values.of_draws(draws), DETECTION, effects)

        # A parabola through three points says where each site's effect lies.
        spread = values[BETWEEN_SITES.name]
        step = np.minimum(spread, 1) * np.ones((len(self.units), 1))
        below, middle, above = likelihood(np.array([-step, 0 * step, step]), slice(None))
        precision = np.fmax(2 * middle - below - above, 0) / np.square(step) + 1 / np.square(spread)
        centre = (above - below) / (2 * step * precision)
        return integrate(likelihood, spread, centre, 1 / np.sqrt(precision), _NODES, rng)
