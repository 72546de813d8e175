"""Rising factorials whose whole numbers of steps do not change from draw to draw."""

import numpy as np
from scipy.special import digamma, gammaln

from unseen.numerics.arrays import Array

_LONGEST_PRODUCT = 24  # costs what two gamma functions do, and cannot overflow


class SharedRising:
    """log Γ(x + steps)/Γ(x), where all the rows have the same x in each draw."""

    def __init__(self, steps: Array) -> None:
        distinct, rows = np.unique(steps, return_inverse=True)
        self._distinct, self._rows = distinct[:, None], rows.reshape(steps.shape)

    def __call__(self, start: Array) -> Array:
        return np.asarray((gammaln(start + self._distinct) - gammaln(start))[self._rows])

    def slope(self, start: Array) -> Array:
        return np.asarray((digamma(start + self._distinct) - digamma(start))[self._rows])


class Rising:
    """The same for visits × sites × draws of x."""

    def __init__(self, steps: Array) -> None:
        flat = steps.ravel()
        order = np.argsort(-flat, kind="stable")[: np.count_nonzero(flat)]
        self._long, self._short = np.split(order, [np.count_nonzero(flat > _LONGEST_PRODUCT)])
        self._steps, short = flat[self._long, None], flat[self._short]
        self._reach = [int((short > step).sum()) for step in range(int(short.max(initial=0)))]

    def __call__(self, start: Array) -> Array:
        logs, factors = self._of_long_rows(gammaln, start)
        products = factors.copy()
        for step, rows in enumerate(self._reach[1:], 1):
            products[:rows] *= factors[:rows] + step
        logs[self._short] = np.log(products)
        return logs.reshape(start.shape)

    def slope(self, start: Array) -> Array:
        slopes, factors = self._of_long_rows(digamma, start)
        sums = 1 / factors
        for step, rows in enumerate(self._reach[1:], 1):
            sums[:rows] += 1 / (factors[:rows] + step)
        slopes[self._short] = sums
        return slopes.reshape(start.shape)

    def _of_long_rows(self, function: np.ufunc, start: Array) -> tuple[Array, Array]:
        """Rows × draws with the function's rise filled in at the long rows, and the starts of the short ones."""
        start = start.reshape(-1, start.shape[-1])
        rises, long = np.zeros(start.shape), start[self._long].astype(float)
        rises[self._long] = function(long + self._steps) - function(long)
        return rises, start[self._short].astype(float, copy=False)
