"""Does the model fit? Surveys simulated from the posterior are set beside the real one."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from unseen.core.exhibits import Graph, Series
from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.protocol import Discrepancies
from unseen.regression.summaries import row_quantiles
from unseen.sampling.weights import resample

_REPLICATES = 400
_SURPRISE = 0.005  # with four statistics and two tails, a right model is faulted in at most 4% of surveys
_CELLS_AT_ONCE = 2**16
_FIRST_REPLICATES = 50  # enough to clear most fits


class _Replicates(NamedTuple):
    """Each has a column for every simulated survey."""

    actual: Array
    simulated: Array
    tallies: Array

    @property
    def exceeding(self) -> Array:
        """By statistic, how many exceed the data. A tie counts half."""
        return np.asarray(np.where(np.isclose(self.simulated, self.actual), 0.5, self.simulated > self.actual).sum(1))

    @property
    def surprising(self) -> Array:
        """By statistic, whether too few lie on one side of the data. More replicates can only end a surprise."""
        exceeding = self.exceeding
        return np.asarray(np.minimum(exceeding, self.actual.shape[1] - exceeding) < _SURPRISE * _REPLICATES)


class FitCheck:
    """The data beside surveys simulated from the fit.

    Attributes
    ----------
    failed
        Each statistic in which the data are unlike nearly all the replicates, with what that means.
    replicates
        How many surveys are simulated.
    """

    replicates = _REPLICATES

    def __init__(self, posterior: CoefficientPosterior, level: float, rng: np.random.Generator) -> None:
        self._posterior, self._level, self._rng = posterior, level, rng
        plan, simulation = self._start()
        self._names, self._bins, self._observed, self._axes = list(plan.faults), plan.bins, plan.frequencies, plan.axes
        for found in simulation:
            if not found.surprising.any():  # the verdict is certain, and the rest can wait until they are shown
                break
        self._found = found
        verdicts = zip(plan.faults.items(), found.surprising, found.exceeding > _REPLICATES / 2, strict=True)
        self.failed: Mapping[str, str] = {
            name: meanings[int(less)] for (name, meanings), odd, less in verdicts if odd and meanings[int(less)]
        }
        self.advice = plan.advice(list(self.failed)) if self.failed else ""

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """By statistic: `observed`, the `median`, `low` and `high` of the replicates, and the `p_value`, which is the
        chance that a replicate exceeds the data. Values near 0 or 1 show a poor fit."""
        found = self._all
        columns = self._beside(np.median(found.actual, axis=1), found.simulated)
        return pd.DataFrame(
            columns | {"p_value": found.exceeding / _REPLICATES}, pd.Index(self._names, name="statistic")
        )

    @cached_property
    def frequencies(self) -> pd.DataFrame:
        """For each bin, such as the visits with a count `from` one value `to` another: `observed` and the rest."""
        return pd.DataFrame({**self._bins, **self._beside(self._observed, self._all.tallies)})

    @property
    def faults(self) -> tuple[str, ...]:
        """In words, each way in which the model fits badly."""
        return tuple(self.failed.values())

    def graph(self) -> Graph:
        table, places = self.frequencies, np.arange(len(self.frequencies))
        median, low, high, observed = (table[name].to_numpy() for name in ("median", "low", "high", "observed"))
        series = [Series("Simulated from the fit", places, median, "points", low, high)]
        series.append(Series("Observed", places, observed, "observed"))
        return Graph(*self._axes, series, list(table["label"]), "sqrt")

    def __repr__(self) -> str:
        return repr(self.statistics)

    @property
    def _all(self) -> _Replicates:
        if self._found.actual.shape[1] < _REPLICATES:
            *_, self._found = self._start()[1]
        return self._found

    @np.errstate(all="ignore")
    def _start(self) -> tuple[Discrepancies, Iterator[_Replicates]]:
        """The same surveys every time."""
        rng = deepcopy(self._rng)
        plan = self._posterior.model.discrepancies(rng)
        return plan, _simulated(self._posterior, plan, rng)

    def _beside(self, observed: Array, replicated: Array) -> dict[str, Array]:
        low, median, high = row_quantiles(replicated, self._level)
        return {"observed": observed, "median": median, "low": low, "high": high}


def _simulated(posterior: CoefficientPosterior, plan: Discrepancies, rng: np.random.Generator) -> Iterator[_Replicates]:
    """The first few replicates, and then all of them."""
    terms, chosen = posterior.model.terms(plan.rows), rng.permutation(resample(posterior.weights, _REPLICATES, rng))
    step = max(_CELLS_AT_ONCE // max(rows.size for rows in plan.rows.values()), 1)
    results = []
    for some in np.split(chosen, [_FIRST_REPLICATES]):
        runs = [draws[at : at + step] for draws in posterior.select(some) for at in range(0, len(draws), step)]
        with np.errstate(all="ignore"):
            results += [plan.compare(terms.at(draws), rng) for draws in track(runs, "Checking the fit")]
        yield _Replicates(*map(np.hstack, zip(*results, strict=True)))
