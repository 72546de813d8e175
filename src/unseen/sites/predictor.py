"""A formula's linear predictor, in coordinates that depend neither on units nor on how the terms were written."""

from dataclasses import dataclass

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.encoding import Encoding, Place
from unseen.formulas.formula import Formula
from unseen.formulas.variables import Columns
from unseen.numerics.arrays import Array

_REDUNDANT = 1e-11


@dataclass(frozen=True, eq=False)
class Predictor:
    """The first inner coefficient is the predictor's average, and the others are uncorrelated slopes of unit size."""

    encoding: Encoding
    columns: Columns
    """The covariates that it was built from."""
    to_user: Array
    """Turns inner coefficients into the user's. Both end in a 1, for the offset."""
    has_level: bool
    """False for the rare formula that has no intercept, and no categories to stand in for one."""

    @property
    def size(self) -> int:
        return len(self.encoding.terms)

    def matrix(self, columns: Columns, rows: int, place: Place) -> Array:
        return np.asarray(self.encoding.matrix(columns, rows, place) @ self.to_user)


def build_predictor(
    formula: Formula, columns: Columns, place: Place, observed: Array, level: float
) -> tuple[Predictor, Array]:
    """The predictor and its matrix. Only `observed` rows have data; inner zeros put the average at `level`."""
    encoding = Encoding(formula, columns, len(observed), place)
    matrix = encoding.matrix(columns, len(observed), place)
    terms, offset = matrix[:, :-1], matrix[:, -1]
    with formula.blamed():
        _refuse_redundant(encoding, terms, observed, columns, place)
    basis, has_level = _basis(terms)
    to_user = np.eye(matrix.shape[1])
    to_user[:-1, :-1] = basis
    if has_level:
        to_user[:-1, -1] = basis[:, 0] * (level - offset[observed].mean())
    return Predictor(encoding, columns, to_user, has_level), matrix @ to_user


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
