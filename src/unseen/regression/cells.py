"""A table of places that were not surveyed, checked against the survey and laid out for prediction."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import plural, quoted
from unseen.errors import InputError
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.regression.effects import covariates
from unseen.regression.parameters import ParameterDraws, Values
from unseen.regression.predictor import level_labels
from unseen.regression.protocol import FittedModel
from unseen.regression.years import SITE
from unseen.tables import ReadOptions, Table
from unseen.tables.cells import NUMBER
from unseen.tables.column import Column
from unseen.tables.names import same_name

_FARTHEST = 0.5  # of the surveyed range: further out, a fitted line or curve is a guess


class _Levels(NamedTuple):
    """One factor's level in each cell. After the survey's own come new ones that cells share; -1 is a cell's own."""

    factor: int
    codes: Array
    shared: int


class Shared(NamedTuple):
    """What is drawn once for all the cells."""

    draws: ParameterDraws
    effects: dict[int, Array]
    """Each factor's, followed by those of the new levels that cells share."""
    named: dict[str, Array]


class NewPlaces:
    def __init__(self, model: FittedModel, table: Table, reading: ReadOptions, extrapolate: bool) -> None:
        if not model.amount:
            raise InputError("This model has no abundance or density that could be carried over to other places.")
        self.table, self._model, self._reading = table, model, reading
        self._predictor = predictor = model.predictors[model.amount]
        formula = predictor.formula
        needed = {*covariates(predictor), *(name for node in formula.offsets for name in node.names)}
        given = [name for name in predictor.columns if same_name(name, table.names) or name in model.usual]
        columns = {name: self._covariate(name) for name in predictor.columns if name in needed or name in given}

        self._design = predictor.matrix(columns, len(table), lambda row, name: table.column(name).place(row))
        self._log_sizes, notes = model.log_sizes(table, reading)
        self._design[:, -1] += self._log_sizes
        self.notes = [*notes]
        for name in covariates(predictor):
            self._check_range(name, columns[name], extrapolate)
        self._levels = [
            self._find_levels(at, columns) for at, each in enumerate(model.factors) if each.parameter == model.amount
        ]

    def __len__(self) -> int:
        return len(self.table)

    def read(self, name: str, as_text: bool = False) -> Array:
        """A column with no gaps."""
        column = self.table.column(name)
        values = column.covariate(self._reading, as_text or bool(same_name(name, self._reading.text)))
        if (gaps := is_missing(values)).any():
            raise InputError(f"{quoted(name)} is missing at {column.place(int(gaps.argmax()))}. Fill it in.")
        return values

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Their own columns, indexed by the site's id or the row's number."""
        sites = self.table.candidates("site", self._reading)[:1]
        ids = [sites[0].cell(row) if sites else str(row + 1) for row in range(len(self))]
        own = {column.name: self._as_written(column) for column in self.table.columns if column not in sites}
        return pd.DataFrame(own, pd.Index(ids, name="site"))

    def shared(self, draws: ParameterDraws, rng: np.random.Generator) -> Shared:
        new = {each.factor: rng.standard_normal((each.shared, len(draws))) for each in self._levels}
        effects = {at: np.vstack([draws.effects[at], scores * draws.spreads[at]]) for at, scores in new.items()}
        return Shared(draws, effects, {**draws.scalars, **self._model.carried_over(draws, rng)})

    def values(self, rows: slice, shared: Shared, rng: np.random.Generator) -> Values:
        draws, effects, named = shared
        predictor = self._design[rows] @ draws.coefficients[self._model.amount]
        for each in self._levels:
            codes = each.codes[rows]
            shifts, own = effects[each.factor][codes], codes < 0
            shifts[own] = rng.standard_normal((own.sum(), len(draws))) * draws.spreads[each.factor]
            predictor += shifts
        return Values(draws.variant, {self._model.amount: predictor, "log_size": self._log_sizes[rows, None], **named})

    def _covariate(self, name: str) -> Array:
        seen = self._predictor.columns[name]
        if name in self._model.usual and not same_name(name, self.table.names):
            return np.full(len(self), self._model.usual[name], dtype=seen.dtype)
        values, column = self.read(name, seen.dtype == object), self.table.column(name)
        signed = name in self._model.percentages
        if values.dtype != object and column.percentages().any() != signed:
            # 80% is read as 0.8, which is not the 80 of another file.
            problem = f"has {'no' if signed else 'a'} % sign, unlike the survey's values. Write them all alike."
            column.refuse(abs(values) > 0, problem)
        return values

    def _check_range(self, name: str, values: Array, extrapolate: bool) -> None:
        seen = self._predictor.columns[name]
        if values.dtype == object or seen.dtype == object:
            return
        low, high = seen.min(), seen.max()
        beyond, surveyed = np.maximum(low - values, values - high), f"the surveyed range, {low:,.6g} to {high:,.6g}"
        if not extrapolate and (beyond > _FARTHEST * (high - low)).any():
            self.table.column(name).refuse(
                beyond > _FARTHEST * (high - low),
                f"lies far beyond {surveyed}, where the fit says little. Check its units or, to predict there all the "
                "same, give the `extrapolate` option (`--extrapolate`).",
            )
        if outside := int((beyond > 0).sum()):
            text = (
                f"In {plural(outside, 'new place')}, {quoted(name)} is beyond {surveyed}, so the fit is extrapolated."
            )
            self.notes.append(Note(NoteKind.COVERAGE, text))

    def _find_levels(self, at: int, columns: dict[str, Array]) -> _Levels:
        factor = self._model.factors[at]
        if not set(factor.columns) <= set(columns):
            text = f"The new places have no {quoted(factor.name)}, so each has a random effect of its own."
            self.notes += [Note(NoteKind.COVERAGE, text)] if factor.name != SITE else []
            return _Levels(at, np.full(len(self), -1), 0)
        labels = level_labels(factor.columns, columns)
        codes = pd.Index(factor.labels, dtype=object).get_indexer(labels)
        shared = (codes < 0) & pd.Series(labels).duplicated(keep=False).to_numpy()
        new, distinct = pd.factorize(labels[shared])
        codes[shared] = len(factor.labels) + new
        return _Levels(at, codes, len(distinct))

    def _as_written(self, column: Column) -> Array:
        if column.kind == NUMBER and not column.declared_text:
            try:
                numbers = column.numbers(self._reading)
                return numbers.astype(np.int64) if np.all((numbers % 1 == 0) & (abs(numbers) < 2**53)) else numbers
            except InputError:
                pass  # an unused column is handed back as text
        codes, labels = column.categories
        return np.asarray(labels[codes])
