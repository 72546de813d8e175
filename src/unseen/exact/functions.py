"""A user's vectorised function, called safely."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array


class UserFunction:
    """Its arguments without defaults name the unknowns. It gets flat float arrays of whole numbers."""

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        self._function, self._role = function, role
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise InputError(
                f"The {role} must be a Python function, such as lambda n: ..., not {shown(function)}."
            ) from None
        positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        self.names = tuple(each.name for each in parameters if each.kind in positional and each.default is each.empty)
        if not self.names:
            raise InputError(f"The {role} must name its unknowns as arguments, as in lambda pairs, singletons: ...")

    def check_logarithms(self) -> None:
        """Probabilities in place of their logs would give the prior back, looking like an answer."""
        sizes = np.unique(np.geomspace(1, 10**6, int(4096 ** (1 / len(self.names)))).round()) - 1
        try:
            with np.errstate(all="ignore"):
                results = np.asarray(
                    self._function(*(axis.ravel() for axis in np.meshgrid(*[sizes] * len(self.names))))
                )
            results = results[~np.isnan(results)]
        except Exception:
            return  # it need not work on values that the prior rules out
        if results.dtype.kind == "f" and results.size and 0 <= results.min() < results.max() <= 1:
            raise InputError(
                f"The {self._role} seems to return probabilities, all from 0 to 1. Return their logarithms, as "
                "logpmf does. If they are logarithms already, subtract 1."
            )

    def __call__(self, *values: Array) -> Array:
        arrays = np.broadcast_arrays(*values)
        flat = [array.flatten() for array in arrays]
        try:
            with np.errstate(all="ignore"):
                results = np.asarray(self._function(*flat))
                if results.dtype == bool and self._role != "function":
                    raise TypeError("it returned True and False; use np.where(condition, 0, -np.inf)")
                results = np.broadcast_to(results.astype(float), flat[0].shape)
        except (TypeError, ValueError, IndexError, ArithmeticError) as error:
            raise InputError(
                f"The {self._role} failed on arrays ({error}). It gets float arrays of whole numbers and must "
                "return one value for each: use NumPy and scipy.special, and np.where instead of `if`."
            ) from error
        wrong = np.flatnonzero(~(results < np.inf))
        if len(wrong):
            place = ", ".join(f"{name}={array[wrong[0]]:.0f}" for name, array in zip(self.names, flat, strict=True))
            raise InputError(
                f"The {self._role} gives {results[wrong[0]]} at {place}. "
                "Return -np.inf where the data are impossible, with np.where, or give a prior that rules it out."
            )
        return results.reshape(arrays[0].shape)
