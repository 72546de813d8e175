"""Summaries of weighted draws, and the tables of coefficients, variants and random effects."""

import numpy as np
import pandas as pd

from unseen.core.quantity import Quantity
from unseen.numerics.arrays import Array
from unseen.regression.parameters import ParameterDraws
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.protocol import FittedModel


def interval_levels(level: float) -> Array:
    """The quantiles of an interval's low end, of the median and of the high end."""
    return np.array([(1 - level) / 2, 0.5, (1 + level) / 2])


def weighted_quantiles(values: Array, weights: Array, levels: Array) -> Array:
    """Along the last axis, which the levels replace as the first."""
    return np.asarray(np.quantile(values, levels, axis=-1, weights=weights, method="inverted_cdf"))


def row_quantiles(values: Array, level: float) -> Array:
    """The low end, median and high end of each row. Sorting is quicker than `np.quantile`."""
    ranks = np.ceil(interval_levels(level) * values.shape[1] - 1e-9).astype(int) - 1
    return np.asarray(np.sort(values, axis=1)[:, np.maximum(ranks, 0)].T)


def coefficient_index(model: FittedModel) -> pd.MultiIndex:
    pairs = [(name, term) for name, predictor in model.predictors.items() for term in predictor.encoding.terms]
    return pd.MultiIndex.from_tuples(pairs, names=["part", "term"])


def user_coefficients(model: FittedModel, draws: ParameterDraws) -> Array:
    """Coefficients × draws."""
    return np.vstack([each.to_user[:-1] @ draws.coefficients[name] for name, each in model.predictors.items()])


def coefficient_table(posterior: CoefficientPosterior, level: float) -> pd.DataFrame:
    values = np.hstack([user_coefficients(posterior.model, draws) for draws in posterior.parameters])
    return _moments(values, posterior.weights, level).set_axis(coefficient_index(posterior.model))


def spread_table(posterior: CoefficientPosterior, level: float) -> pd.DataFrame:
    factors, values = posterior.model.factors, np.hstack([draws.spreads for draws in posterior.parameters])
    low, median, high = weighted_quantiles(values, posterior.weights, interval_levels(level)) if factors else [[]] * 3
    columns = {"levels": [len(factor.labels) for factor in factors], "median": median, "low": low, "high": high}
    pairs = [(factor.parameter, factor.name) for factor in factors]
    return pd.DataFrame(columns, pd.MultiIndex.from_tuples(pairs, names=["part", "factor"]))


def random_effect_table(posterior: CoefficientPosterior, level: float) -> pd.DataFrame:
    factors = posterior.model.factors
    values = [np.hstack([draws.effects[at] for draws in posterior.parameters]) for at in range(len(factors))]
    names = [(factor.parameter, factor.name, label) for factor in factors for label in factor.labels]
    table = _moments(np.vstack([np.empty((0, len(posterior.weights))), *values]), posterior.weights, level)
    return table.set_axis(pd.MultiIndex.from_tuples(names, names=["part", "factor", "level"]))


def scalar(posterior: CoefficientPosterior, name: str, among: set[str] | None = None) -> Quantity | None:
    """Over the sampled variants that have it, or those of them that are named."""
    ends = np.cumsum([len(draws) for draws in posterior.parameters])[:-1]
    parts = [
        (draws.scalars[name], weights)
        for draws, weights in zip(posterior.parameters, np.split(posterior.weights, ends), strict=True)
        if name in draws.scalars and (among is None or draws.variant.name in among)
    ]
    if not parts:
        return None
    values, weights = map(np.concatenate, zip(*parts, strict=True))
    return Quantity(values, weights)


def variant_table(posterior: CoefficientPosterior) -> pd.DataFrame:
    rows = {
        branch.variant.name: {
            "label": branch.variant.label,
            "weight": share,
            "log_evidence": branch.log_evidence,
            "method": branch.draws.method if branch.draws else "not sampled",
            "effective_draws": round(branch.draws.effective) if branch.draws else 0,
            "pareto_k": branch.draws.pareto_k if branch.draws else np.nan,
        }
        for branch, share in zip(posterior.branches, posterior.shares, strict=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def _moments(values: Array, weights: Array, level: float) -> pd.DataFrame:
    mean = values @ weights
    sd = np.sqrt(np.square(values - mean[:, None]) @ weights)
    low, _, high = weighted_quantiles(values, weights, interval_levels(level)) if len(values) else [mean] * 3
    return pd.DataFrame({"mean": mean, "sd": sd, "low": low, "high": high})
