"""Does the model fit? Surveys simulated from the posterior are set beside the real one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unseen.core.exhibits import Graph, Series
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.summaries import row_quantiles

_REPLICATES = 400
_SURPRISE = 0.005  # with four statistics and two tails, a right model is faulted in at most 4% of surveys
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class FitCheck:
    statistics: pd.DataFrame
    """By statistic: `observed`, the `median`, `low` and `high` of the replicates, and the `p_value`, which is the
    chance that a replicate exceeds the data. Values near 0 or 1 show a poor fit."""
    frequencies: pd.DataFrame
    """For each bin, such as the visits with a count `from` one value `to` another: `observed` and the rest."""
    replicates: int
    failed: Mapping[str, str]
    """Each statistic in which the data are unlike nearly all the replicates, with what that means."""
    advice: str = field(repr=False)
    axes: tuple[str, str] = field(repr=False)

    @property
    def faults(self) -> tuple[str, ...]:
        """In words, each way in which the model fits badly."""
        return tuple(self.failed.values())

    def graph(self) -> Graph:
        table, places = self.frequencies, np.arange(len(self.frequencies))
        median, low, high, observed = (table[name].to_numpy() for name in ("median", "low", "high", "observed"))
        series = [Series("Simulated from the fit", places, median, "points", low, high)]
        series.append(Series("Observed", places, observed, "observed"))
        return Graph(*self.axes, series, list(table["label"]), "sqrt")


@np.errstate(all="ignore")
def check_fit(posterior: CoefficientPosterior, level: float, rng: np.random.Generator) -> FitCheck:
    plan = posterior.model.discrepancies(rng)
    terms = posterior.model.terms(plan.rows)
    step = max(_CELLS_AT_ONCE // max(rows.size for rows in plan.rows.values()), 1)
    runs = [draws[at : at + step] for draws in posterior.evenly(_REPLICATES, rng) for at in range(0, len(draws), step)]
    results = [plan.compare(terms.at(draws), rng) for draws in track(runs, "Checking the fit")]
    actual, simulated, tallies = map(np.hstack, zip(*results, strict=True))

    statistics = _beside(np.median(actual, axis=1), simulated, level).set_axis(pd.Index(plan.faults, name="statistic"))
    statistics["p_value"] = chances = np.where(np.isclose(simulated, actual), 0.5, simulated > actual).mean(axis=1)
    failed = {
        name: meaning
        for (name, meanings), chance in zip(plan.faults.items(), chances, strict=True)
        if min(chance, 1 - chance) < _SURPRISE and (meaning := meanings[int(chance > 0.5)])
    }
    frequencies = pd.DataFrame(plan.bins).join(_beside(plan.frequencies, tallies, level))
    return FitCheck(
        statistics, frequencies, _REPLICATES, failed, plan.advice(list(failed)) if failed else "", plan.axes
    )


def _beside(observed: Array, replicated: Array, level: float) -> pd.DataFrame:
    low, median, high = row_quantiles(replicated, level)
    return pd.DataFrame({"observed": observed, "median": median, "low": low, "high": high})
