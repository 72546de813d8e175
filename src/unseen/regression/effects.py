"""What the model expects across each covariate's range."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unseen.core.exhibits import Graph, Series
from unseen.formulas.variables import as_labels, in_order
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.predictor import Predictor
from unseen.regression.summaries import row_quantiles

_DRAWS = 2000
_GRID = 60  # points that make a smooth curve


@dataclass(frozen=True)
class Effect:
    """One parameter as a covariate varies. The other covariates stay typical, and random effects at 0."""

    part: str
    covariate: str
    categorical: bool
    table: pd.DataFrame
    """`value`, with the `median`, `low` and `high` there."""
    label: str

    def graph(self) -> Graph:
        value, median, low, high = (self.table[name].to_numpy() for name in ("value", "median", "low", "high"))
        if not self.categorical:
            return Graph(self.covariate, self.label, [Series("", value, median, "line", low, high)])
        points = Series("", np.arange(len(value)), median, "points", low, high)
        return Graph(self.covariate, self.label, [points], list(value))


def covariates(predictor: Predictor) -> list[str]:
    """Those with coefficients, as opposed to offsets and random effects."""
    return list(dict.fromkeys(name for variable in predictor.formula.variables for name in variable.names))


def effects(posterior: CoefficientPosterior, level: float, rng: np.random.Generator) -> tuple[Effect, ...]:
    model, variants = posterior.model, posterior.evenly(_DRAWS, rng)
    shared = [{**draws.scalars, **model.carried_over(draws, rng)} for draws in variants]
    found = []
    for part, predictor in model.predictors.items():
        for name in covariates(predictor):
            categorical = _is_categorical(predictor, name)
            values, matrix = _sweep(predictor, name, categorical)
            swept = [
                Values(each.variant, {part: matrix @ each.coefficients[part], **named})
                for each, named in zip(variants, shared, strict=True)
            ]
            curves = [
                model.expected(each) if part == model.amount else predictor.parameter.natural(each[part])
                for each in swept
            ]
            low, median, high = row_quantiles(np.hstack(curves), level)
            table = {"value": as_labels(values) if categorical else values, "median": median, "low": low, "high": high}
            found.append(Effect(part, name, categorical, pd.DataFrame(table), predictor.parameter.label))
    return tuple(found)


def _is_categorical(predictor: Predictor, name: str) -> bool:
    encoding = predictor.encoding
    as_factor = [variable.text in encoding.levels for variable in encoding.formula.variables if name in variable.names]
    return predictor.columns[name].dtype == object or (all(as_factor) and len(set(predictor.columns[name])) <= _GRID)


def _sweep(predictor: Predictor, name: str, categorical: bool) -> tuple[Array, Array]:
    """Observed values across the covariate's range, and the matrix there with the others at typical values."""
    values = in_order(predictor.columns[name])
    if not categorical and len(values) > _GRID:
        values = np.unique(values[np.searchsorted(values, np.linspace(values[0], values[-1], _GRID))])
    columns = {other: np.repeat(typical(seen), len(values)) for other, seen in predictor.columns.items()}
    return values, predictor.matrix(
        columns | {name: values}, len(values), lambda row, name: "the covariates' typical values"
    )


def typical(values: Array) -> Array:
    """The commonest category, or the median."""
    if values.dtype == object:
        codes, labels = pd.factorize(values)
        return np.asarray(labels[[np.bincount(codes).argmax()]], dtype=object)
    return np.asarray(np.quantile(values, [0.5], method="lower"))
