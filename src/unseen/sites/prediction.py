"""What the model expects where nothing has been seen: at new sites, and across each covariate's range."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.variables import as_labels, is_missing
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.sites.likelihood import Parameters
from unseen.sites.posterior import Posterior
from unseen.sites.predictor import Predictor
from unseen.sites.summaries import row_quantiles
from unseen.tables import ReadOptions, read_table
from unseen.tables.column import Column
from unseen.tables.names import same_name

_DRAWS = 2000
_ROWS_AT_ONCE = 64
_GRID = 60
_BEYOND_BELIEF = 1e12


@dataclass(frozen=True)
class Effect:
    """Expected abundance, or the chance of detection, as one covariate varies and the others stay typical."""

    part: str
    covariate: str
    categorical: bool
    table: pd.DataFrame
    """`value`, with the `median`, `low` and `high` there."""


@np.errstate(over="ignore")
def predict(
    posterior: Posterior, data: object, options: ReadOptions, level: float, rng: np.random.Generator
) -> pd.DataFrame:
    predictor, table = posterior.records.abundance, read_table(data, options)
    columns = {}
    for name, seen in predictor.columns.items():
        column = table.column(name)
        columns[name] = column.covariate(options, seen.dtype == object or bool(same_name(name, options.text)))
        if seen.dtype != object:
            _check_percent(column, columns[name], posterior.records.survey.columns(name))
        if (gaps := is_missing(columns[name])).any():
            raise InputError(
                f"{quoted(name)} is missing at {column.place(int(gaps.argmax()))}. Fill it in, or delete the row."
            )
    matrix = predictor.matrix(columns, len(table), lambda row, name: table.column(name).place(row))

    families = posterior.evenly(_DRAWS, rng)
    parts = []
    for start in track(range(0, len(matrix), _ROWS_AT_ONCE), "Predicting"):
        rows = matrix[start : start + _ROWS_AT_ONCE]
        expected = row_quantiles(_expected(rows, families), level)
        if (wild := expected[-1] > _BEYOND_BELIEF).any():
            raise InputError(
                f"The covariates in row {table.rows[start + wild.argmax()]} of {table.source} lie so far outside the "
                "survey's that no prediction is possible. Check their units."
            )
        animals = np.hstack([draws.variation.draw(_abundance(rows, draws), rng) for draws in families])
        parts.append([*expected, *row_quantiles(animals, level), (animals > 0).mean(axis=1)])
    names = ["expected_low", "expected", "expected_high", "low", "median", "high", "occupied"]
    frame = pd.DataFrame(np.hstack(parts).T, columns=names).astype(dict.fromkeys(["median", "low", "high"], np.int64))
    sites = table.candidates("site", options)
    frame.index = pd.Index([sites[0].cell(row) if sites else str(row + 1) for row in range(len(table))], name="site")
    return frame[["median", "low", "high", "occupied", "expected", "expected_low", "expected_high"]]


def _check_percent(column: Column, values: Array, surveyed: list[Column]) -> None:
    """80% is read as 0.8, which is not the 80 of another file."""
    signed = any(each.percentages().any() for each in surveyed)
    if column.percentages().any() != signed and values.dtype != object:
        column.refuse(
            abs(values) > 0, f"has {'no' if signed else 'a'} % sign, unlike the survey's values. Write them all alike."
        )


def effects(posterior: Posterior, level: float, rng: np.random.Generator) -> tuple[Effect, ...]:
    families = posterior.evenly(_DRAWS, rng)
    found = []
    for predictor in (posterior.records.abundance, posterior.records.detection):
        formula = predictor.encoding.formula
        for name in dict.fromkeys(name for variable in formula.variables for name in variable.names):
            categorical = _is_categorical(predictor, name)
            values, matrix = _sweep(predictor, name, categorical)
            if formula.part == "abundance":
                curves = _expected(matrix, families)
            else:
                curves = expit(np.hstack([matrix @ draws.detection for draws in families]))
            low, median, high = row_quantiles(curves, level)
            table = {"value": as_labels(values) if categorical else values, "median": median, "low": low, "high": high}
            found.append(Effect(formula.part, name, categorical, pd.DataFrame(table)))
    return tuple(found)


def _abundance(matrix: Array, draws: Parameters) -> Array:
    return np.asarray(np.exp(np.minimum(matrix @ draws.abundance, 35)))


def _expected(matrix: Array, families: list[Parameters]) -> Array:
    """The mean number of animals, with the extra zeros averaged in."""
    return np.hstack([_abundance(matrix, draws) * draws.variation.habitable for draws in families])


def _is_categorical(predictor: Predictor, name: str) -> bool:
    encoding = predictor.encoding
    as_factor = [variable.text in encoding.levels for variable in encoding.formula.variables if name in variable.names]
    return predictor.columns[name].dtype == object or (all(as_factor) and len(set(predictor.columns[name])) <= _GRID)


def _sweep(predictor: Predictor, name: str, categorical: bool) -> tuple[Array, Array]:
    """Observed values across the covariate's range, and the matrix there with the others at typical values."""
    values = np.sort(pd.unique(predictor.columns[name]))
    if not categorical and len(values) > _GRID:
        values = np.unique(values[np.searchsorted(values, np.linspace(values[0], values[-1], _GRID))])
    columns = {other: np.repeat(_typical(seen), len(values)) for other, seen in predictor.columns.items()}
    return values, predictor.matrix(
        columns | {name: values}, len(values), lambda row, name: "the covariates' typical values"
    )


def _typical(values: Array) -> Array:
    """The commonest category, or the median."""
    if values.dtype == object:
        codes, labels = pd.factorize(values)
        return np.asarray(labels[[np.bincount(codes).argmax()]], dtype=object)
    return np.asarray(np.quantile(values, [0.5], method="lower"))
