"""The number of animals, given what was seen: over all the sites, over groups of them, and at each one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution, Tabulated, tabulate
from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.formulas.variables import as_labels, is_missing
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.sites.families import draw_poisson
from unseen.sites.likelihood import blocks
from unseen.sites.posterior import Posterior
from unseen.sites.records import Records, site_covariate
from unseen.sites.summaries import interval_levels, row_quantiles, weighted_quantiles

MOST_GROUPS = 1000
_SITE_DRAWS = 2000


@dataclass(frozen=True, eq=False)
class DrawnTotal:
    """Draws of a total: a few rows for each column, which is one weighted draw of the coefficients."""

    values: Array
    weights: Array

    def distribution(self) -> Tabulated:
        return tabulate(self.values, np.broadcast_to(self.weights, self.values.shape))

    def sampling_error(self, level: float) -> float:
        """The standard deviation of a quantile between seeds.

        Draws may be spread evenly along a ridge, in order, so their noise is judged between neighbours.
        """
        total = self.distribution()
        below = (self.values <= total.quantile(level)).mean(axis=0)
        error = 2 * float(np.linalg.norm(np.diff(self.weights * (below - self.weights @ below)))) / 2**0.5
        return (total.quantile(min(level + error, 1)) - total.quantile(max(level - error, 0))) / 4


def draw_total(posterior: Posterior, rng: np.random.Generator) -> DrawnTotal:
    fixed, rate = np.vstack([draws.latent for _, draws in posterior.sampled]).T
    return _completed(fixed[None], rate[None], posterior.weights, rng)[0]


def site_groups(records: Records, column: str) -> tuple[list[str], Array]:
    """The column's values in order, and the position of each site's value among them."""
    values = site_covariate(records.survey, column)[records.kept]
    if (gaps := is_missing(values)).any():
        place = records.survey.place(records.kept[gaps.argmax()], None, column)
        raise InputError(f"{quoted(column)} is missing at {place}, so that site is in no group. Fill it in.")
    groups, names = pd.factorize(values, sort=True)
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"{quoted(column)} has {len(names):,} groups; the limit is {MOST_GROUPS:,}. Use a coarser column."
        )
    return list(as_labels(names)), groups


@np.errstate(all="ignore")
def _draw_totals(posterior: Posterior, groups: Array, rng: np.random.Generator) -> list[DrawnTotal]:
    """The total of each group of sites; `groups` numbers them from 0."""
    count = groups.max() + 1
    sums = []
    for draws in posterior.parameters:
        fixed, rate = np.zeros((2, count, len(draws)))
        current = None
        for batch, run in blocks(posterior.records.batches, len(draws), "Counting the unseen"):
            if batch is not current:
                current, present = batch, np.unique(groups[batch.sites])
                members = (present[:, None] == groups[batch.sites]).astype(float)
            _, abundance = batch.draw(draws[run], rng)
            fixed[present, run] += members @ abundance.fixed
            rate[present, run] += members @ abundance.rate
        sums.append([fixed, rate])
    fixed, rate = np.concatenate(sums, axis=-1)
    return _completed(fixed, rate, posterior.weights, rng)


def _completed(fixed: Array, rate: Array, weights: Array, rng: np.random.Generator) -> list[DrawnTotal]:
    """Totals from groups × draws of `Abundance`. The Poisson step is cheap, so repeating it smooths them for free."""
    repeats = int(np.clip(40_000 // rate.size, 1, 16))
    values = fixed[:, None] + draw_poisson(np.repeat(rate[:, None], repeats, axis=1), rng)
    return [DrawnTotal(group, weights) for group in values]


@dataclass(frozen=True)
class Change:
    """How the total differs from one group, such as a year, to another."""

    difference: Distribution
    ratio: tuple[float, float, float]
    """The median and interval of after/before. A ratio of 0 to 0 counts as 1."""
    chance_of_increase: float
    chance_of_decrease: float
    sites: tuple[int, int]
    """How many sites each total covers. Unless they are the same sites, the change is not like for like."""


class GroupTotals(Mapping[str, Distribution]):
    """The total of each group of sites, by name."""

    def __init__(self, posterior: Posterior, column: str, level: float, rng: np.random.Generator) -> None:
        self.column, self._level = column, level
        records = posterior.records
        names, groups = site_groups(records, column)
        self._drawn = dict(zip(names, _draw_totals(posterior, groups, rng), strict=True))
        tallies = {"sites": np.ones(len(groups)), "never_visited": records.visits == 0, "known": records.known}
        self._tallies = pd.DataFrame(
            {name: np.bincount(groups, values).astype(np.int64) for name, values in tallies.items()},
            pd.Index(names, name=column),
        )

    def __getitem__(self, name: object) -> Distribution:
        if str(name) not in self._drawn:
            raise KeyError(f"{quoted(self.column)} has no group {quoted(str(name))}. The groups are {listed(self)}.")
        return self._drawn[str(name)].distribution()

    def __iter__(self) -> Iterator[str]:
        return iter(self._drawn)

    def __len__(self) -> int:
        return len(self._drawn)

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def to_frame(self) -> pd.DataFrame:
        rows = [describe_total(total, self._level) for total in self.values()]
        return self._tallies.join(pd.DataFrame(rows, self._tallies.index))

    def change(self, before: object, after: object) -> Change:
        """From one group to another. Both share the same draws, so their common uncertainty cancels."""
        for name in map(str, (before, after)):
            if name not in self._drawn:
                raise InputError(f"{quoted(self.column)} has no group {quoted(name)}. The groups are {listed(self)}.")
        first, second = self._drawn[str(before)], self._drawn[str(after)]
        difference = DrawnTotal(second.values - first.values, first.weights).distribution()
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(second.values == first.values, 1, second.values / first.values)
        weights = np.broadcast_to(first.weights, ratios.shape).ravel()
        low, median, high = weighted_quantiles(ratios.ravel(), weights, interval_levels(self._level)).tolist()
        sizes = tuple(self._tallies.loc[[str(before), str(after)], "sites"].tolist())
        return Change(difference, (median, low, high), difference.sf(0), difference.cdf(-1), sizes)


def describe_total(total: Distribution, level: float) -> dict[str, float]:
    low, high = total.interval(level)
    return {"median": total.median(), "low": low, "high": high, "mean": total.mean(), "sd": total.std()}


@np.errstate(all="ignore")
def site_table(posterior: Posterior, level: float, rng: np.random.Generator) -> pd.DataFrame:
    records = posterior.records
    families = posterior.evenly(min(round(posterior.effective), _SITE_DRAWS), rng)
    summary = np.empty((5, len(records.kept)))
    for batch in track(records.batches, "Summarising sites"):
        runs = [batch.draw(run, rng)[1] for run in batch.runs(families)]
        fixed, rate = (np.hstack(part) for part in zip(*runs, strict=True))
        quantiles = row_quantiles(fixed + draw_poisson(rate, rng), level)
        occupied = np.where(fixed > 0, 1, -np.expm1(-rate))
        summary[:, batch.sites] = *quantiles, (fixed + rate).mean(axis=1), occupied.mean(axis=1)
    low, median, high = summary[:3].astype(np.int64)
    columns = {"visits": records.visits, "known": records.known, "median": median, "low": low, "high": high}
    return pd.DataFrame(columns | {"mean": summary[3], "occupied": summary[4]}, pd.Index(records.ids, name="site"))
