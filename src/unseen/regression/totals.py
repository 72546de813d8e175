"""Draws of a total: over all the units, and over groups of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.extent import Extent
from unseen.core.quantity import Quantity
from unseen.core.tabulated import Tabulated, tabulate
from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.formulas.variables import as_labels, in_order
from unseen.numerics.arrays import Array
from unseen.regression.blocks import drawn
from unseen.regression.parameters import Abundance
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.summaries import interval_levels, weighted_quantiles
from unseen.regression.terms import RowSums

MOST_GROUPS = 1000
_SMOOTHING_DRAWS = 40_000  # Poisson draws that take about a millisecond


@dataclass(frozen=True, eq=False)
class DrawnTotal:
    """Draws of a total: a few rows for each column, which is one weighted draw of the coefficients."""

    values: Array
    weights: Array

    def distribution(self) -> Tabulated:
        return tabulate(self.values, np.broadcast_to(self.weights, self.values.shape))

    def sampling_errors(self, levels: Iterable[float]) -> Iterator[float]:
        """The standard deviation of each of these quantiles between seeds.

        Draws may be spread evenly along a ridge, in order, so their noise is judged between neighbours.
        """
        total = self.distribution()
        for level in levels:
            below = (self.values <= total.quantile(level)).mean(axis=0)
            error = 2 * float(np.linalg.norm(np.diff(self.weights * (below - self.weights @ below)))) / 2**0.5
            yield (total.quantile(min(level + error, 1)) - total.quantile(max(level - error, 0))) / 4


def completed(fixed: Array, rate: Array, weights: Array, rng: np.random.Generator) -> list[DrawnTotal]:
    """Totals from groups × draws of `Abundance`. The Poisson step is cheap, so repeating it smooths them for free."""
    repeats = int(np.clip(_SMOOTHING_DRAWS // rate.size, 1, 8))
    values = Abundance(fixed[:, None], np.repeat(rate[:, None], repeats, axis=1)).drawn(rng)
    return [DrawnTotal(group, weights) for group in values]


def total_of_units(posterior: CoefficientPosterior, rng: np.random.Generator) -> DrawnTotal:
    """Over all the units, given their data."""
    if posterior.leading.density.nesting or not posterior.model.totals_over_units:
        return totals_of_units(posterior, np.zeros(len(posterior.model.ids), dtype=int), rng)[0]
    fixed, rate = np.vstack([draws.latent for _, draws in posterior.sampled]).T
    return completed(fixed[None], rate[None], posterior.weights, rng)[0]


@np.errstate(all="ignore")
def totals_of_units(posterior: CoefficientPosterior, groups: Array, rng: np.random.Generator) -> list[DrawnTotal]:
    """The total of each group of units; `groups` numbers them from 0."""
    sums = []
    for draws in posterior.parameters:
        prepared = posterior.model.prepared(draws.variant)
        groupings = {id(batch): RowSums(groups[batch.units]) for batch, _ in prepared}
        fixed, rate = np.zeros((2, groups.max() + 1, len(draws)))
        for (batch, _, run), (_, abundance) in drawn(prepared, draws, rng, "Counting the unseen"):
            groupings[id(batch)].add(abundance.fixed, fixed[:, run])
            groupings[id(batch)].add(abundance.rate, rate[:, run])
        sums.append([fixed, rate])
    fixed, rate = np.concatenate(sums, axis=-1)
    return completed(fixed, rate, posterior.weights, rng)


def numbered_groups(column: str, values: Array) -> tuple[list[str], Array]:
    """A column's values in order, and the position of each row's value among them."""
    names = list(as_labels(in_order(values)))
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"{quoted(column)} has {len(names):,} groups; the limit is {MOST_GROUPS:,}. Use a coarser column."
        )
    return names, pd.Index(names, dtype=object).get_indexer(as_labels(values))


@dataclass(frozen=True)
class Change:
    """How the total differs from one group, such as a year, to another."""

    difference: Distribution
    ratio: tuple[float, float, float]
    """The median and interval of after/before. A ratio of 0 to 0 counts as 1."""
    chance_of_increase: float
    chance_of_decrease: float
    sites: tuple[int, int] | None
    """How many sites each total covers. Unless they are the same sites, the change is not like for like."""


class Trend(Quantity):
    """The change in per cent a year, from the least-squares slope of the log yearly totals."""

    @property
    def chance_of_decline(self) -> float:
        """The probability that the trend is below 0. No change at all counts half."""
        return float(np.average((1 - np.sign(self.values.round(9))) / 2, weights=self.masses))


class GroupTotals(Mapping[str, Distribution]):
    """The total of each group, by name. `tallies` are columns to show before them, such as the number of `sites`."""

    def __init__(
        self,
        column: str,
        drawn: Mapping[str, DrawnTotal],
        level: float,
        tallies: Mapping[str, Array] | None = None,
        extent: Extent | None = None,
    ) -> None:
        self.column, self.drawn, self._level, self._extent = column, drawn, level, extent
        self._tallies = pd.DataFrame(tallies or {}, pd.Index(list(drawn), name=column))

    def __getitem__(self, name: object) -> Distribution:
        if str(name) not in self.drawn:
            raise KeyError(self._lacks(name))
        return self.drawn[str(name)].distribution()

    def __iter__(self) -> Iterator[str]:
        return iter(self.drawn)

    def __len__(self) -> int:
        return len(self.drawn)

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def to_frame(self) -> pd.DataFrame:
        """A row for each group, with its density if the groups have an area or a length."""
        rows = [describe_total(total, self._level) for total in self.values()]
        return with_density(self._tallies.join(pd.DataFrame(rows, self._tallies.index)), self._extent)

    def change(self, before: object, after: object) -> Change:
        """From one group to another. Both share the same draws, so their common uncertainty cancels."""
        names = [str(before), str(after)]
        for name in names:
            if name not in self.drawn:
                raise InputError(self._lacks(name))
        first, second = (self.drawn[name] for name in names)
        difference = DrawnTotal(second.values - first.values, first.weights).distribution()
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(second.values == first.values, 1, second.values / first.values)
        weights = np.broadcast_to(first.weights, ratios.shape).ravel()
        low, median, high = weighted_quantiles(ratios.ravel(), weights, interval_levels(self._level)).tolist()
        sizes = tuple(self._tallies.loc[names, "sites"].tolist()) if "sites" in self._tallies else None
        return Change(difference, (median, low, high), difference.sf(0), difference.cdf(-1), sizes)

    def trend(self, names: Sequence[str], times: Array) -> Trend:
        """Through these groups, which stand at these times in years. A total of 0 counts as a half."""
        logs = np.log(np.maximum([self.drawn[name].values for name in names], 0.5))
        centred = times - times.mean()
        slopes = np.tensordot(centred / (centred @ centred), logs, 1)
        return Trend(
            100 * np.expm1(slopes).ravel(), np.broadcast_to(self.drawn[names[0]].weights, slopes.shape).ravel()
        )

    def _lacks(self, name: object) -> str:
        return f"There is no {self.column} {quoted(str(name))}. Choose from {listed(self)}."


def describe_total(total: Distribution, level: float) -> dict[str, float]:
    return {**total.summary(level), "mean": total.mean(), "sd": total.std()}


def with_density(table: pd.DataFrame, extent: Extent | None) -> pd.DataFrame:
    """Beside each row's total, that total over its area or length."""
    if extent is None:
        return table
    names = {"median": extent.per, "low": f"{extent.per}, low", "high": f"{extent.per}, high"}
    return table.assign(**{name: table[end].to_numpy() / extent.in_units_of() for end, name in names.items()})
