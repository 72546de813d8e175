"""A user's function, called safely: on arrays if it takes them, and else on one set of values at a time."""

import inspect
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log

_FAILURES = (TypeError, ValueError, LookupError, ArithmeticError)
# Python's exact integers make `math.factorial(n)` take hours at sizes that a search for the tail would try.
_LARGE = 10**4
_SLOW_SECONDS = 0.02
_SLOWDOWN = 100


class UserFunction:
    """Its arguments without defaults name the unknowns. `role` is what messages call it."""

    _cure = "Return a number there"
    _quickest = math.inf  # seconds, over all calls with single values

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

    def __call__(self, *values: Array) -> Array:
        """Floats, or booleans if the function gives those."""
        arrays = np.broadcast_arrays(*values)
        flat = [array.flatten() for array in arrays]
        with np.errstate(all="ignore"):
            results = self._on_arrays(flat)
            results = self._one_by_one(flat) if results is None else results
        if len(wrong := np.flatnonzero(self._is_wrong(results))):
            raise InputError(
                f"The {self._role} gives {results[wrong[0]]} at {self._place([array[wrong[0]] for array in flat])}. "
                f"{self._cure}, or give a prior that rules it out."
            )
        return results.reshape(arrays[0].shape)

    def _is_wrong(self, results: Array) -> Array:
        return np.asarray(~np.isfinite(results))

    def _on_arrays(self, flat: Sequence[Array]) -> Array | None:
        """None unless the function takes arrays and gives one result for each value."""
        try:
            results = np.asarray(self._function(*(array.copy() for array in flat)))
            if results.shape != flat[0].shape:
                return None
            return results if results.dtype == bool else results.astype(float)
        except (*_FAILURES, AttributeError):
            return None

    def _one_by_one(self, flat: Sequence[Array]) -> Array:
        columns = [list(map(int, array)) if np.all(array == np.floor(array)) else array.tolist() for array in flat]
        results = []
        for arguments in zip(*columns, strict=True):
            result, seconds = self._timed(arguments)
            slow = max(_SLOW_SECONDS, _SLOWDOWN * self._quickest)
            # A second try tells a slow function from a pause of the machine.
            if seconds > slow and max(arguments) > _LARGE and self._timed(arguments)[1] > slow:
                raise InputError(
                    f"The {self._role} is too slow at {self._place(arguments)}. Use logarithms, such as math.lgamma "
                    "in place of factorials, or give `limits`."
                )
            results.append(result)
        return np.array(results)

    def _timed(self, arguments: Sequence[float]) -> tuple[float | bool, float]:
        start = time.thread_time()
        try:
            result = self._function(*arguments)
            if not isinstance(result, float | int) and np.ndim(result):
                raise TypeError("it must return one value for each set of arguments")
            result = bool(result) if isinstance(result, bool | np.bool_) else float(result)
        except _FAILURES as error:
            raise InputError(
                f"The {self._role} failed at {self._place(arguments)} ({error}). "
                f"{self._cure}, or give a prior that rules it out."
            ) from error
        seconds = time.thread_time() - start
        self._quickest = min(self._quickest, seconds)
        return result, seconds

    def _place(self, arguments: Sequence[float]) -> str:
        return ", ".join(f"{name}={value:.15g}" for name, value in zip(self.names, arguments, strict=True))


class UserWeight(UserFunction):
    """A prior or a likelihood. Calls give logarithms, whether or not the function does."""

    def __init__(self, function: Callable[..., Any], role: str, *, gives_logs: bool = True) -> None:
        super().__init__(function, role)
        self._gives_logs = gives_logs
        self._cure = f"Return {'-np.inf' if gives_logs else '0'} for what is impossible"
        self._constant: float | None = None
        self.is_scalar = False
        self._try_out()

    def __call__(self, *values: Array) -> Array:
        results = super().__call__(*values)
        if self._gives_logs and results.dtype == bool:
            raise InputError(f"The {self._role} returned True and False. Return their logarithms, 0 and -np.inf.")
        return results if self._gives_logs else log(results.astype(float))

    def _is_wrong(self, results: Array) -> Array:
        if not self._gives_logs and np.any(results < 0):
            raise InputError(
                f"The {self._role} gives {np.nanmin(results):g}, but a probability cannot be negative. "
                "If it returns logarithms, leave out log=False."
            )
        return np.asarray(~(results < np.inf))

    def _on_arrays(self, flat: Sequence[Array]) -> Array | None:
        if self._constant is not None:
            return np.full(flat[0].shape, self._constant)
        return super()._on_arrays(flat)

    def _try_out(self) -> None:
        """Learn whether it takes arrays, and whether it gives probabilities where logarithms are due."""
        with np.errstate(all="ignore"):
            # Any of the unknowns may be continuous, so a fraction is tried too.
            grids = [self._grid(10**6, 4096), self._grid(10**6, 4096, 0.3)]
            trials = [results for grid in grids if (results := self._on_arrays(grid)) is not None]
            if not trials:
                trials = [self._try_scalars()]
        for results in (each[~np.isnan(each)] for each in trials if self._gives_logs and each.dtype != bool):
            # Probabilities in place of their logs would give the prior back, looking like an answer.
            if results.size and 0 <= results.min() < results.max() <= 1:
                cure = ", or give log=False" if self._role == "likelihood" else ""
                raise InputError(
                    f"The {self._role} seems to return probabilities, all from 0 to 1. Return their logarithms, as "
                    f"logpmf does{cure}. If they are logarithms already, subtract 1."
                )

    def _try_scalars(self) -> Array:
        found = {}
        grid = self._grid(3000, 256, 0.3)
        for arguments in zip(*(axis.tolist() for axis in grid), strict=True):
            with suppress(InputError, AttributeError):  # it need not work on values that the prior rules out
                found[arguments] = self._timed([int(each) if each.is_integer() else each for each in arguments])[0]
        results = np.array(list(found.values()))
        if found and self._on_arrays(list(np.array(list(found)).T)) is None:
            with suppress(*_FAILURES, AttributeError):
                if np.ptp(results) == 0 and np.array_equal(self._function(*grid), results[0]):
                    self._constant = float(results[0])
            self.is_scalar = self._constant is None
        return results

    def _grid(self, largest: float, cells: int, *others: float) -> list[Array]:
        count = max(int(cells ** (1 / len(self.names))), 2)
        sizes = np.append(np.unique(np.geomspace(1, largest, count).round()) - 1, others)
        return [axis.ravel() for axis in np.meshgrid(*[sizes] * len(self.names))]
