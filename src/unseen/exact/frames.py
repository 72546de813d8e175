"""The whole table of a posterior, as a data frame."""

import math
from typing import TYPE_CHECKING

import numpy as np

from unseen.core.distribution import ranged_frame
from unseen.exact.joint import Grid
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log, log_sum
from unseen.numerics.summation import log_sums

if TYPE_CHECKING:
    import pandas as pd

_FEW_ROWS = 200  # a prior with fewer values is listed whole, impossible ones too
_MOST_CELL_ROWS = 10**6  # a spreadsheet holds no more


def whole_table(solution: Solution, log_prior_mass: float) -> "pd.DataFrame":
    if isinstance(solution, Grid):
        logs = solution.table()[1] - solution.log_weight
        kept = (
            logs > math.log(1e-13 / logs.size) if logs.size > _MOST_CELL_ROWS // 4 else np.ones(logs.shape, dtype=bool)
        )
        if kept.sum() <= _MOST_CELL_ROWS:
            return _cells(solution, kept, log_prior_mass)
    model, total = solution.model, solution.marginal(TOTAL)
    if len(model.unknowns) > 1:
        return total.to_frame().rename(columns={"value": TOTAL, "probability": "posterior"})
    low, high = model.range(TOTAL, before_data=True)
    firsts, lasts = (np.arange(low, high + 1),) * 2 if high - low < _FEW_ROWS else total.rows()
    if model.prior.support is not None and np.array_equal(firsts, lasts):
        firsts = lasts = lasts[np.isin(lasts, model.prior.support)]
    if np.array_equal(firsts, lasts):
        log_prior, log_likelihood = model.log_prior(lasts), model.log_likelihood(lasts)
    else:
        # A row covers a range: the prior and posterior are sums over it, and the likelihood is their ratio.
        log_prior = _range_sums(solution, firsts, lasts)
        log_weight = log(np.maximum(total.cdf(lasts) - total.cdf(firsts - 1), 0)) + solution.log_weight
        log_likelihood = log_weight - np.where(np.isfinite(log_prior), log_prior, 0)
    return ranged_frame(TOTAL, firsts, lasts, _columns(solution, log_prior, log_likelihood, log_prior_mass))


def _range_sums(solution: Solution, firsts: Array, lasts: Array) -> Array:
    model = solution.model
    if (support := model.prior.support) is not None:
        parts = np.split(model.log_prior(support), np.searchsorted(support, np.append(firsts[0], lasts + 1)))
        return np.array([log_sum(part) for part in parts[1:-1]])
    return log_sums(lambda values, _: model.log_prior(values), firsts, lasts, np.maximum(firsts, 256))


def _cells(solution: Grid, kept: Array, log_prior_mass: float) -> "pd.DataFrame":
    import pandas as pd

    model = solution.model
    grid = np.ix_(*solution.table()[0])
    total = model.total(*grid)
    columns = {
        **{
            name: np.broadcast_to(axis, total.shape).astype(np.int64)
            for name, axis in zip(model.unknowns, grid, strict=True)
        },
        TOTAL: total.astype(np.int64),
        **_columns(solution, model.log_prior(*grid), model.log_likelihood(*grid), log_prior_mass),
    }
    return pd.DataFrame({name: column[kept] for name, column in columns.items()})


def _columns(solution: Solution, log_prior: Array, log_likelihood: Array, log_prior_mass: float) -> dict[str, Array]:
    logs = {
        "prior": log_prior - log_prior_mass,
        "likelihood": log_likelihood,
        "posterior": log_prior + log_likelihood - solution.log_weight,
    }
    with np.errstate(over="ignore"):
        plain = {name: np.exp(values) for name, values in logs.items()}
    return plain | {f"log_{name}": values for name, values in logs.items()}
