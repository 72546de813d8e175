"""The ways in which counts at sites can be unlike those that a fit expects."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values
from unseen.regression.protocol import Discrepancies

if TYPE_CHECKING:
    from unseen.regression.sites.model import SiteModel

_MOST_VISITS = 10_000  # a random share of a larger survey shows any fault that matters
_MOST_BINS = 20

_VISIT_TOTALS = "spread between visit totals"
_FAULTS = {
    "empty sites": ("more sites had nothing seen", "fewer sites had nothing seen"),
    "spread between sites": ("sites differ more", "sites differ less"),
    "spread between visits": ("visits to one site differ more", "visits to one site differ less"),
    _VISIT_TOTALS: ("the totals of the first, second and later visits differ more", ""),
}


def site_discrepancies(model: "SiteModel", rng: np.random.Generator) -> Discrepancies:
    records = model.records
    sites = rng.permutation(np.flatnonzero(records.visits))[: _MOST_VISITS // records.counts.shape[1]]
    made, data = np.isfinite(records.counts[sites].T), np.nan_to_num(records.counts[sites].T)[:, :, None]
    width = int(data.max()) // _MOST_BINS + 1
    starts = np.arange(0, int(data.max()) + 1, width)

    def frequencies(counts: Array) -> Array:
        cells = np.minimum(counts[made] // width, len(starts) - 1).astype(int) * counts.shape[-1]
        tally = np.bincount((cells + np.arange(counts.shape[-1])).ravel(), minlength=len(starts) * counts.shape[-1])
        return tally.reshape(len(starts), -1)

    def compare(values: Values, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        expected, replicate = model.expected_counts(values), model.simulate(values, rng)
        return _statistics(data, expected), _statistics(replicate, expected), frequencies(replicate)

    def advice(failed: Sequence[str]) -> str:
        if _VISIT_TOTALS not in failed:
            remedy = "Add covariates" if len(model.variants) > 1 else "Try the default model or more covariates"
            return f"{remedy}, and check that animals neither came nor went between visits."
        if model.settings.recording.removes:
            return "Check that the passes had equal effort. If the animals grew wary, the total is too low."
        return (
            "If the same animals were easier to find on some visits, allow for that with the `detection` option "
            "(`--detection=visit`). If they came or went, that only hides the fault: drop the visits when "
            "some were away. If those counted were taken out, use `--design=removal`."
        )

    labels = [f"{start:,}" if width == 1 else f"{start:,}–{start + width - 1:,}" for start in starts[:-1]]
    labels.append(f"{starts[-1]:,}+")
    if model.settings.recording.presence:
        labels = ["not detected", "detected"][: len(starts)]
    bins: dict[str, Sequence[object]] = {"label": labels, "from": starts.tolist(), "to": (starts + width - 1).tolist()}
    axes = ("Count on a visit", "Visits")
    return Discrepancies(model.rows_of(sites), _FAULTS, compare, bins, frequencies(data)[:, 0], axes, advice)


def _statistics(counts: Array, expected: Array) -> Array:
    """One row for each of `_FAULTS`. Spreads are Freeman–Tukey distances, which stay steady for small counts."""
    totals, expected_totals = counts.sum(axis=0), expected.sum(axis=0)
    shares = expected / np.maximum(expected_totals, 1e-300)
    between = np.square(np.sqrt(totals) - np.sqrt(expected_totals)).sum(axis=0)
    within = np.square(np.sqrt(counts) - np.sqrt(totals * shares)).sum(axis=(0, 1))
    by_visit = np.square(np.sqrt(counts.sum(axis=1)) - np.sqrt((totals * shares).sum(axis=1))).sum(axis=0)
    return np.array(np.broadcast_arrays((totals == 0).sum(axis=0), between, within, by_visit))
