"""Serial numbers: the German tank problem."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.core.wording import plural
from unseen.designs.design import Design, Seed
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_falling


class Serials(Design):
    """Items are numbered 1..N, and k of them are seen at random.

    The numbers, in the order seen, have probability 1/(N (N−1) ··· (N−k+1)), or 1/N^k if an item can be seen again.

    Parameters
    ----------
    serials
        The numbers seen.
    replace
        Whether the same item can be seen more than once.
    separate
        This is a new sample, drawn after any earlier one was put back. Otherwise it follows on from earlier `Serials`.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Serials([2, 6, 7, 14]), prior="flat").interval()
    (14, 42)
    """

    step = "serial numbers"
    layout = "read_serials"
    method = "The serial numbers were modelled as drawn at random from 1 to the total."

    def __init__(self, serials: Any, replace: bool = False, *, separate: bool = False) -> None:
        self.serials = check.whole_numbers(serials, "The serial number in place", least=1)
        self.replace = check.flag(replace, "replace")
        self.low, self.tail = max(self.serials, default=0), len(self.serials)
        self.steps, self.seen = len(self.serials), len(set(self.serials))
        if not self.replace and self.seen < self.steps:
            repeated = Counter(self.serials).most_common(1)[0][0]
            first = self.serials.index(repeated)
            second = self.serials.index(repeated, first + 1)
            raise InputError(
                f"The serial number {repeated} is in places {first + 1} and {second + 1}. "
                "Remove one or, if an item can be seen twice, use `replace` (--replace)."
            )
        self.separate = check.flag(separate, "separate")
        self.pool_key = None if separate else (Serials, self.replace)
        self.if_improper = f"{plural(self.steps, 'serial number')} cannot rule out a huge total."

    @property
    def data(self) -> Mapping[Hashable, int]:
        return Counter((Serials, serial) for serial in self.serials)

    def pool(self, others: Sequence["Serials"]) -> "Serials":
        return Serials([serial for sample in (self, *others) for serial in sample.serials], self.replace)

    def first(self, steps: int) -> "Serials":
        return Serials(self.serials[:steps], self.replace, separate=self.separate)

    def log_likelihood(self, total: Array) -> Array:
        return -self.steps * np.log(np.maximum(total, 1)) if self.replace else -log_falling(total, self.steps)

    @classmethod
    def simulate(cls, total: int, *, size: int, replace: bool = False, seed: Seed = None) -> "Serials":
        """A sample of this size from a known total.

        Parameters
        ----------
        total, size
            The number of items, and how many are seen.
        replace
            As for `Serials`.
        seed
            For the same sample every time.

        Returns
        -------
        Serials

        Examples
        --------
        >>> sorted(Serials.simulate(3, size=3).serials)
        [1, 2, 3]
        """
        total = check.whole_number(total, "The total", least=1)
        size = check.whole_number(
            size, "The size", most=check.MOST_VALUES if replace else min(total, check.MOST_VALUES)
        )
        return cls(1 + check.generator(seed).choice(total, size, replace=replace), replace)

    def __str__(self) -> str:
        drawn = "; with replacement" if self.replace else ""
        return f"{plural(self.steps, 'serial number')}, up to {self.low:,}{drawn}"
