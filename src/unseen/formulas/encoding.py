"""A formula applied to data: the matrix with one column for each coefficient, and a last one for the offset."""

import re
from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.formulas.formula import MOST_COEFFICIENTS, Formula
from unseen.formulas.syntax import Node
from unseen.formulas.variables import Columns, as_labels, evaluate, in_order, is_factor
from unseen.numerics.arrays import Array

Place = Callable[[int, str], str]
"""Where a row's value of a covariate is written."""

_MOST_CELLS = 10**8
_PLAIN_SUM = re.compile(r"1[v\d+() ]*")  # an outline with an intercept, and nothing crossed or taken out


def offset(formula: Formula, columns: Columns, rows: int, learnt: dict[str, Any]) -> Array:
    """The sum of the offsets, unchecked."""
    total = np.zeros(rows)
    for node in formula.offsets:
        values = evaluate(node, columns, learnt)
        if values.dtype == object:
            raise InputError(f"the offset {quoted(node.text)} is text, but must be a number")
        with np.errstate(all="ignore"):
            total = total + values
    return total


class Encoding:
    """Learns the categories and scales from the survey, and then treats any other data in the same way."""

    def __init__(self, formula: Formula, columns: Columns, rows: int, place: Place) -> None:
        self.formula = formula
        self.levels: dict[str, list[str]] = {}
        self.terms: list[str] = []
        self._learnt: dict[str, Any] = {}
        self._spec: Any = None  # none for a plain sum of numbers, whose matrix is its columns
        with formula.blamed():
            self._learn([self._values(node, columns, place) for node in formula.variables], rows)

    def matrix(self, columns: Columns, rows: int, place: Place) -> Array:
        with self.formula.blamed():
            for node in self.formula.offsets:
                self._values(node, columns, place)
            nodes = self.formula.variables
            values = [self._coded(node, self._values(node, columns, place), place) for node in nodes]
            terms = [np.ones(rows), *values] if self._spec is None else [_encoded(self._spec, values)]
            matrix = np.column_stack([*terms, offset(self.formula, columns, rows, self._learnt)])
            if not np.abs(matrix).max() < 1e100:
                raise InputError("its values are too large to work with. Rescale the covariates")
            return matrix

    def _values(self, node: Node, columns: Columns, place: Place) -> Array:
        values = evaluate(node, columns, self._learnt)
        if values.dtype != object and not (finite := np.isfinite(values)).all():
            row = int(np.argwhere(~np.atleast_1d(finite))[0, 0])
            where = f" at {place(row, node.names[0])}" if node.names else ""
            raise InputError(f"{quoted(node.text)} is not a finite number{where}. Correct the value, or the formula")
        return values

    def _learn(self, values: list[Array], rows: int) -> None:
        for node, value in zip(self.formula.variables, values, strict=True):
            if value.dtype == object or is_factor(node):
                levels = self.levels[node.text] = list(as_labels(in_order(value)))
                if not 2 <= len(levels) <= MOST_COEFFICIENTS:
                    raise InputError(
                        f"{quoted(node.text)} must have from 2 to {MOST_COEFFICIENTS} categories, "
                        f"but has {len(levels):,}: {listed(levels)}. Merge some, or leave it out"
                    )
        if _PLAIN_SUM.fullmatch(self.formula.outline) and not self.levels and all(each.ndim == 1 for each in values):
            self.terms = ["Intercept", *(node.text for node in self.formula.variables)]
        else:
            counts = tuple(len(self.levels.get(node.text, ())) for node in self.formula.variables)
            self._spec = _specification(self.formula.outline, counts, tuple(value.shape[1:] for value in values))
            names = self._spec.column_names if self._spec else ()
            self.terms = [re.sub(r"v(\d+)(?:\[(?:T\.)?(\d+)\])?", self._label, name) for name in names]
        if not 0 < len(self.terms) <= (most := min(MOST_COEFFICIENTS, _MOST_CELLS // rows)):
            raise InputError(f"it must have from 1 to {most} coefficients. Use fewer categories or interactions")

    def _coded(self, node: Node, values: Array, place: Place) -> Any:
        if node.text not in self.levels:
            if values.dtype == object:
                where = place(0, node.names[0])
                raise InputError(f"{quoted(node.text)} is text at {where}, but was a number in the survey")
            return values
        levels, labels = self.levels[node.text], as_labels(values)
        codes = pd.Index(levels, dtype=object).get_indexer(labels)
        if codes[row := int(codes.argmin())] < 0:
            raise InputError(
                f"{quoted(labels[row])} at {place(row, node.names[0])} is a category that the survey did not have. "
                f"Use one of {listed(levels)}"
            )
        return _categories(codes, len(levels))

    def _label(self, match: re.Match[str]) -> str:
        text = self.formula.variables[int(match[1])].text
        if match[2] is None:
            return text
        return f"{text}[{self.levels[text][int(match[2])] if text in self.levels else int(match[2]) + 1}]"


@lru_cache(256)
def _specification(outline: str, levels: tuple[int, ...], shapes: tuple[tuple[int, ...], ...]) -> Any:
    """The columns for variables with this many `levels`, or numbers of these `shapes`; None if none or far too many.

    They do not depend on the data, so every group and every refit shares them.
    """
    import formulaic  # type: ignore[import-untyped]

    kinds = list(zip(levels, shapes, strict=True))
    widths = {f"v{index}": count or prod(shape) for index, (count, shape) in enumerate(kinds)}
    terms: Any = formulaic.Formula(outline)
    bound = sum(prod(widths.get(factor.expr, 1) for factor in term.factors) for term in terms)
    if not 0 < bound <= 10 * MOST_COEFFICIENTS:
        return None
    one_row = [_categories(np.zeros(1, int), count) if count else np.zeros((1, *shape)) for count, shape in kinds]
    return _encoded(terms, one_row).model_spec


@np.errstate(all="ignore")
def _encoded(specification: Any, values: list[Any]) -> Any:
    variables = {f"v{index}": value for index, value in enumerate(values)}
    frame = pd.DataFrame(index=range(len(values[0])))
    return specification.get_model_matrix(frame, context=variables, output="numpy", na_action="ignore")


def _categories(codes: Array, count: int) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, range(count)))
