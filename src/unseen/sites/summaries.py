"""Summaries of weighted draws, and the table of coefficients in the user's units."""

import numpy as np
import pandas as pd

from unseen.numerics.arrays import Array
from unseen.sites.likelihood import Parameters
from unseen.sites.posterior import Posterior
from unseen.sites.records import Records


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


def coefficient_index(records: Records) -> pd.MultiIndex:
    encodings = (records.abundance.encoding, records.detection.encoding)
    pairs = [(encoding.formula.part, term) for encoding in encodings for term in encoding.terms]
    return pd.MultiIndex.from_tuples(pairs, names=["part", "term"])


def user_coefficients(records: Records, draws: Parameters) -> Array:
    """Coefficients × draws."""
    return np.vstack(
        [records.abundance.to_user[:-1] @ draws.abundance, records.detection.to_user[:-1] @ draws.detection]
    )


def coefficient_table(posterior: Posterior, level: float) -> pd.DataFrame:
    values = np.hstack([user_coefficients(posterior.records, draws) for draws in posterior.parameters])
    mean = values @ posterior.weights
    sd = np.sqrt(np.square(values - mean[:, None]) @ posterior.weights)
    low, _, high = weighted_quantiles(values, posterior.weights, interval_levels(level))
    return pd.DataFrame({"mean": mean, "sd": sd, "low": low, "high": high}, coefficient_index(posterior.records))


def family_table(posterior: Posterior, level: float) -> pd.DataFrame:
    rows = {}
    for branch, share in zip(posterior.branches, posterior.shares, strict=True):
        family, draws = branch.model.family, branch.draws
        low = median = high = np.nan
        if family.parameter and draws:
            values = family.from_score(draws.points[:, -1])
            low, median, high = weighted_quantiles(values, draws.weights, interval_levels(level))
        rows[family.name] = {
            "label": family.label,
            "weight": share,
            "log_evidence": branch.log_evidence,
            "parameter": family.parameter or "",
            "median": median,
            "low": low,
            "high": high,
            "method": draws.method if draws else "not sampled",
            "effective_draws": round(draws.effective) if draws else 0,
            "pareto_k": draws.pareto_k if draws else np.nan,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("family")
