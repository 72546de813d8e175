"""A formula's linear predictor, in coordinates that depend neither on units nor on how the terms were written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.encoding import Encoding, Place
from unseen.formulas.formula import Formula
from unseen.formulas.variables import Columns, as_labels, in_order
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Parameter

_REDUNDANT = 1e-11  # what is left of a column that others add up to is rounding error
_WIDEST_OFFSET = 30  # no area or effort is 10¹³ times the usual one


@dataclass(frozen=True, eq=False)
class RandomFactor:
    """A random effect: each level adds a normal amount, with an unknown spread, to one parameter's predictor."""

    parameter: str
    columns: tuple[str, ...]
    labels: list[str]
    codes: Array
    """The level of each row."""

    @property
    def name(self) -> str:
        return ":".join(self.columns)


@dataclass(frozen=True, eq=False)
class Predictor:
    """The first inner coefficient is the predictor's average, and the others are uncorrelated slopes of unit size."""

    parameter: Parameter
    encoding: Encoding
    columns: Columns
    """The covariates that it was built from."""
    to_user: Array
    """Turns inner coefficients into the user's. Both end in a 1, for the offset."""
    has_level: bool
    """False for the rare formula that has no intercept, and no categories to stand in for one."""
    level: float
    """Its average where the inner coefficients are 0, which is the centre of the default prior."""
    design: Array
    """Rows × inner coefficients, and a last column for the offset."""
    factors: tuple[RandomFactor, ...]
    firm_terms: Mapping[str, float] = field(default_factory=dict)
    """Terms that the default prior holds closer to 0, each with a standard deviation in its own units."""

    @property
    def formula(self) -> Formula:
        return self.encoding.formula

    @property
    def size(self) -> int:
        return len(self.encoding.terms)

    def matrix(self, columns: Columns, rows: int, place: Place) -> Array:
        """The design for other covariates."""
        return np.asarray(self.encoding.matrix(columns, rows, place) @ self.to_user)


def build_predictor(
    parameter: Parameter, formula: Formula, columns: Columns, place: Place, observed: Array, level: float
) -> Predictor:
    """`columns` holds each of the formula's names, with no gaps. Only the `observed` rows have data."""
    encoding = Encoding(formula, columns, len(observed), place)
    matrix = encoding.matrix(columns, len(observed), place)
    terms, offset = matrix[:, :-1], matrix[:, -1]
    with formula.blamed():
        _refuse_redundant(encoding, terms, observed, columns, place)
        factors = tuple(_factor(parameter, group, columns) for group in formula.groups)
        if np.abs(offset - offset[observed].mean()).max() > _WIDEST_OFFSET:
            raise InputError("the offset varies too much to be a logarithm. Write it as offset(log(...))")

    basis, has_level = _basis(terms)
    to_user = np.eye(matrix.shape[1])
    to_user[:-1, :-1] = basis
    if has_level:
        to_user[:-1, -1] = basis[:, 0] * (level - offset[observed].mean())
    return Predictor(parameter, encoding, columns, to_user, has_level, level, matrix @ to_user, factors)


def known_predictor(parameter: Parameter, rows: int, value: float) -> Predictor:
    """One with nothing to estimate."""
    encoding = Encoding(Formula(parameter.name, "1"), {}, rows, lambda row, name: "")
    encoding.terms = []
    return Predictor(parameter, encoding, {}, np.eye(1), False, value, np.full((rows, 1), value), ())


def level_labels(group: Sequence[str], columns: Columns) -> Array:
    """The name of each row's level."""
    return reduce(lambda left, right: left + ":" + right, (as_labels(columns[name]) for name in group))


def _factor(parameter: Parameter, group: tuple[str, ...], columns: Columns) -> RandomFactor:
    rows = level_labels(group, columns)
    labels = list(as_labels(in_order(columns[group[0]] if len(group) == 1 else rows)))
    if len(labels) < 2:
        raise InputError(f"{quoted(':'.join(group))} has only one level, so it cannot be a random effect. Leave it out")
    return RandomFactor(parameter.name, group, labels, pd.Index(labels, dtype=object).get_indexer(rows))


def _triangle(terms: Array) -> tuple[Array, Array]:
    """The QR triangle of the columns scaled to unit length, and their lengths."""
    lengths = np.maximum(np.linalg.norm(terms, axis=0), 1e-150)
    return np.asarray(np.linalg.qr(terms / lengths, mode="r")), lengths


def _refuse_redundant(encoding: Encoding, terms: Array, observed: Array, columns: Columns, place: Place) -> None:
    novelty = np.append(np.abs(_triangle(terms[observed])[0].diagonal()), np.zeros(terms.shape[1]))[: terms.shape[1]]
    if novelty.min() > _REDUNDANT:
        return
    column = int((novelty <= _REDUNDANT).argmax())
    advice = "does not vary among the visits made, or repeats what the terms before it say. Leave it out"
    for name, values in columns.items():
        if name in encoding.levels and (unvisited := ~np.isin(values, list(set(values[observed])))).any():
            row = int(unvisited.argmax())
            raise InputError(
                f"{quoted(values[row])} at {place(row, name)} is a category in which no site was visited, "
                "so nothing is known about it. Merge it with another, or delete its sites"
            )
    raise InputError(f"{quoted(encoding.terms[column])} {advice}")


def _basis(terms: Array) -> tuple[Array, bool]:
    """Combinations of the terms: a constant, if they can make one, and then slopes."""
    triangle, lengths = _triangle(terms)
    basis = np.linalg.inv(triangle) / lengths[:, None] * np.sqrt(len(terms))
    white = terms @ basis
    constant = white.mean(axis=0)
    if np.abs(white @ constant - 1).max() > 1e-4:
        return basis, False
    others = np.linalg.svd(constant[None])[2][1:].T
    # Weighting rows by leverage makes a rare category count as much as a common one; its prior would be vast otherwise.
    leverage = np.vecdot(white, white) / white.size
    slopes = white @ others
    slopes -= leverage @ slopes
    spread = np.linalg.cholesky((slopes.T * leverage) @ slopes)
    return basis @ np.column_stack([constant, others @ np.linalg.inv(spread).T]), True
