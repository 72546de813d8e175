"""Does the model fit? Surveys simulated from the posterior are set beside the real one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.sites.posterior import Posterior
from unseen.sites.summaries import row_quantiles

_REPLICATES = 400
_MOST_VISITS = 10_000
_MOST_BINS = 20
_SURPRISE = 0.005
VISIT_TOTALS = "spread between visit totals"
# For each statistic, what a value above the simulated ones means, and what a value below them means.
_FAULTS = {
    "empty sites": ("more sites had nothing seen", "fewer sites had nothing seen"),
    "spread between sites": ("sites differ more", "sites differ less"),
    "spread between visits": ("visits to one site differ more", "visits to one site differ less"),
    VISIT_TOTALS: ("the totals of the first, second and later visits differ more", ""),
}


@dataclass(frozen=True)
class FitCheck:
    statistics: pd.DataFrame
    """By statistic: `observed`, the `median`, `low` and `high` of the replicates, and the `p_value`, which is the
    chance that a replicate exceeds the data. Values near 0 or 1 show a poor fit."""
    frequencies: pd.DataFrame
    """How many visits had a count `from` one value `to` another: `observed`, and `median`, `low`, `high` as above."""
    replicates: int
    sites: int
    """How many sites were checked: a random share of a very large survey."""

    @property
    def faults(self) -> tuple[str, ...]:
        """In words, each way in which the data are unlike nearly all the replicates."""
        chances = self.statistics["p_value"].items()
        faults = (_FAULTS[str(name)][int(p > 0.5)] for name, p in chances if min(p, 1 - p) < _SURPRISE)
        return tuple(filter(None, faults))


def check_fit(posterior: Posterior, level: float, rng: np.random.Generator) -> FitCheck:
    records, design = posterior.records, posterior.records.design
    sites = rng.permutation(np.flatnonzero(records.visits))[: _MOST_VISITS // records.counts.shape[1]]
    made = np.isfinite(records.counts[sites].T)[:, :, None]
    data = np.nan_to_num(records.counts[sites].T)[:, :, None]
    site_matrix, visit_matrix = records.site_matrix[sites], records.visit_matrix[sites].transpose(1, 0, 2)
    width = int(data.max()) // _MOST_BINS + 1
    bins = int(data.max()) // width + 1

    def frequencies(counts: Array) -> Array:
        cells = np.minimum(counts[made[:, :, 0]] // width, bins - 1).astype(int) + bins * np.arange(counts.shape[-1])
        return np.bincount(cells.ravel(), minlength=bins * counts.shape[-1]).reshape(-1, bins)

    step = max(2**16 // data.size, 1)
    runs = [draws[at : at + step] for draws in posterior.evenly(_REPLICATES, rng) for at in range(0, len(draws), step)]
    observed, replicated, tallies = [], [], []
    for draws in track(runs, "Checking the fit"):
        abundance, variation = np.exp(site_matrix @ draws.abundance), draws.variation
        chances = made * expit(visit_matrix @ draws.detection)
        expected = design.expected(abundance, chances, variation) * variation.habitable
        replicate = design.simulate(variation.draw(abundance, rng), chances, rng)
        observed.append(_statistics(data, expected))
        replicated.append(_statistics(replicate, expected))
        tallies.append(frequencies(replicate))

    actual, simulated = np.hstack(observed), np.hstack(replicated)
    ties = np.isclose(simulated, actual)
    statistics = _beside(np.median(actual, axis=1), simulated, level).set_axis(pd.Index(_FAULTS, name="statistic"))
    statistics["p_value"] = np.where(ties, 0.5, simulated > actual).mean(axis=1)
    starts = width * np.arange(bins)
    ranges = pd.DataFrame({"from": starts, "to": starts + width - 1})
    return FitCheck(
        statistics, ranges.join(_beside(frequencies(data)[0], np.vstack(tallies).T, level)), _REPLICATES, len(sites)
    )


def _statistics(counts: Array, expected: Array) -> Array:
    """One row for each of `_FAULTS`. Spreads are Freeman–Tukey distances, which stay steady for small counts."""
    totals, expected_totals = counts.sum(axis=0), expected.sum(axis=0)
    shares = expected / np.maximum(expected_totals, 1e-300)
    between = np.square(np.sqrt(totals) - np.sqrt(expected_totals)).sum(axis=0)
    within = np.square(np.sqrt(counts) - np.sqrt(totals * shares)).sum(axis=(0, 1))
    by_visit = np.square(np.sqrt(counts.sum(axis=1)) - np.sqrt((totals * shares).sum(axis=1))).sum(axis=0)
    return np.array(np.broadcast_arrays((totals == 0).sum(axis=0), between, within, by_visit))


def _beside(observed: Array, replicated: Array, level: float) -> pd.DataFrame:
    low, median, high = row_quantiles(replicated, level)
    return pd.DataFrame({"observed": observed, "median": median, "low": low, "high": high})
