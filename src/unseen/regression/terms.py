"""From draws of the coefficients to linear predictors at some rows, and from their slopes back again."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.parameters import ParameterDraws, Values
from unseen.regression.predictor import Predictor, RandomFactor

NEVER = -200.0  # a linear predictor so low that its event is impossible, yet whose exponential is a number


class RowSums:
    """Adds up rows by their codes."""

    def __init__(self, codes: Array) -> None:
        from scipy.sparse import csr_array

        self._present, groups = np.unique(codes.ravel(), return_inverse=True)
        self._members = csr_array((np.ones(codes.size), (groups, np.arange(codes.size))))

    def add(self, values: Array, into: Array) -> None:
        """Add a row of values for each code into the rows of a table that has one for every code."""
        sums = self._members @ values.reshape(self._members.shape[1], -1)
        into[self._present] += sums.reshape(-1, *into.shape[1:])


class Terms:
    """The covariates and levels at some rows of each predictor."""

    def __init__(self, predictors: Mapping[str, Predictor], factors: Sequence[RandomFactor], rows: Mapping[str, Array]):
        self._shapes = {name: index.shape for name, index in rows.items()}
        self._designs = {}
        for name, index in rows.items():
            design = predictors[name].design[index.ravel()]
            design[index.ravel() < 0] = np.append(np.zeros(design.shape[1] - 1), NEVER)
            self._designs[name] = design
        self._levels = {
            at: (factor.parameter, factor.codes[rows[factor.parameter]])
            for at, factor in enumerate(factors)
            if factor.parameter in rows
        }

    def at(self, draws: ParameterDraws, precision: type[np.floating] = np.float64) -> Values:
        """A factor whose effects have not been drawn adds nothing.

        The scalars keep double precision, since one may be nearer to 0 or 1 than single precision can tell.
        """
        named = {
            name: np.matmul(design, draws.coefficients[name], dtype=precision).reshape(*self._shapes[name], len(draws))
            for name, design in self._designs.items()
        }
        for factor in self._levels.keys() & draws.effects.keys():
            name, codes = self._levels[factor]
            named[name] += draws.effects[factor][codes]
        return Values(draws.variant, named | draws.scalars)

    def by_coefficients(self, name: str, slopes: Array) -> Array:
        """Coefficients × draws of derivatives, from those by the linear predictor."""
        return np.asarray(self._designs[name][:, :-1].T @ slopes.reshape(-1, slopes.shape[-1]))

    @cached_property
    def groupings(self) -> dict[int, RowSums]:
        return {factor: RowSums(codes) for factor, (_, codes) in self._levels.items()}
