"""A distribution that stands for another, which may not have been worked out yet."""

from abc import abstractmethod

from unseen.core.distribution import Distribution
from unseen.numerics.arrays import Array


class Deferred(Distribution):
    @property
    @abstractmethod
    def total(self) -> Distribution:
        """The distribution that answers every question."""

    @property
    def ends(self) -> tuple[float, float]:
        return self.total.ends

    def mean(self) -> float:
        return self.total.mean()

    def std(self) -> float:
        return self.total.std()

    def mode(self) -> int:
        return self.total.mode()

    def log_mass(self, values: Array) -> Array:
        return self.total.log_mass(values)

    def mass_up_to(self, values: Array) -> Array:
        return self.total.mass_up_to(values)

    def mass_above(self, values: Array) -> Array:
        return self.total.mass_above(values)

    def quantiles(self, levels: Array) -> Array:
        return self.total.quantiles(levels)

    def rough_quantiles(self, levels: Array) -> Array:
        return self.total.rough_quantiles(levels)
