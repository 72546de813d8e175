"""Which formulas predict best? Each site is left out in turn, by reweighting the draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.decisions.answers import by_name, distinctly_named
from unseen.decisions.comparison import Comparison, check_fits, compare
from unseen.decisions.frames import ResultFrame
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log, log_sum
from unseen.progress import track
from unseen.regression.fit import Fit
from unseen.regression.posterior import CoefficientPosterior, unit_log_likelihoods
from unseen.sampling.weights import pareto_smooth, pareto_threshold


@dataclass(frozen=True, repr=False)
class Ranking:
    """Fits of the same sites with their predictive scores, the best first."""

    fits: dict[str, Fit[Any]]
    rows: tuple[dict[str, Any], ...]

    @property
    def leader(self) -> Fit[Any]:
        return self.fits[self.rows[0]["model"]]

    @property
    def level(self) -> float:
        return self.leader.level

    @property
    def total(self) -> Distribution:
        return self.leader.total

    @property
    def models(self) -> dict[str, tuple[float, Distribution]]:
        return {}  # nothing is averaged

    @property
    def notes(self) -> tuple[Note, ...]:
        """Those of the best fit, and any doubts about the ranking."""
        close = [row["model"] for row in self.rows[1:] if -row["difference"] <= 2 * row["difference_se"]]
        doubts = [
            f"{name} is within two standard errors of the best, which is no evidence either way." for name in close
        ]
        if any(row["unreliable_sites"] for row in self.rows):
            doubts.append(
                "Some sites sway a fit so much that the effect of leaving them out is uncertain, and that model's "
                "score is too high. The table counts them as unreliable sites."
            )
        return (*self.leader.notes, *(Note(NoteKind.MODEL, doubt) for doubt in doubts))

    def brief(self, _level: float) -> dict[str, Any]:
        best, second, *_ = self.rows
        lead = {"best": best["model"], "lead": abs(second["difference"]), "lead_se": second["difference_se"]}
        return self.leader.brief() | lead

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows).set_index("model")


def compare_sites(*fits: Fit[Any] | Mapping[str, Fit[Any]]) -> ResultFrame:
    """Rank fits of the same sites by how well they predict a site that was left out.

    Parameters
    ----------
    fits
        Any fits that have sites, one by one or in a dictionary by name.

    Returns
    -------
    DataFrame
        A row for each, the best first. `elpd` is the log probability of each site's records given the other sites,
        summed. A `difference` within two `difference_se` of 0 is no evidence either way. `unreliable_sites` sway the
        fit too much to be left out by reweighting, and make `elpd` too high.

    Examples
    --------
    >>> import unseen
    >>> counts = unseen.simulate_sites(30, 3, [1] * 15 + [9] * 15, 0.6, seed=1).assign(forest=[0] * 15 + [1] * 15)
    >>> fits = {formula: unseen.fit_sites(counts, formula, family="poisson") for formula in ("1", "forest")}
    >>> list(compare_sites(fits).index)
    ['forest', '1']
    """
    named = by_name(fits)
    if not all(_has_sites(fit) for _, fit in named):
        raise InputError(
            "Give compare_sites fits that have sites, such as those of fit_sites. For others, use compare."
        )
    ranking = _ranked(distinctly_named((str(name or fit.name), fit) for name, fit in named))
    return ResultFrame.of(ranking, ranking.to_frame())


def rank_or_compare(results: Mapping[str, Any]) -> Ranking | Comparison:
    return _ranked(dict(results)) if all(map(_has_sites, results.values())) else compare(results)


def _has_sites(result: Any) -> bool:
    return isinstance(result, Fit) and result.model.observed is not None


def _ranked(fits: dict[str, Fit[Any]]) -> Ranking:
    if len(fits) < 2:
        raise InputError("Give at least two fits to compare.")
    check_fits(fits)
    left_out = [leave_one_out(fit.posterior) for fit in track(fits.values(), "Leaving each site out")]
    scores, shapes = np.array(left_out).transpose(1, 0, 2)
    best, root = scores[scores.sum(axis=1).argmax()], np.sqrt(scores.shape[1])
    threshold = pareto_threshold(min(fit.effective_draws for fit in fits.values()))
    rows: list[dict[str, Any]] = [
        {
            "model": name,
            "elpd": float(own.sum()),
            "se": float(root * own.std()),
            "difference": float((own - best).sum()),
            "difference_se": float(root * (own - best).std()),
            "unreliable_sites": int((shape > threshold).sum()),
        }
        for name, own, shape in zip(fits, scores, shapes, strict=True)
    ]
    return Ranking(fits, tuple(sorted(rows, key=lambda row: -row["elpd"])))


def leave_one_out(posterior: CoefficientPosterior) -> tuple[Array, Array]:
    """For each visited site: the log probability of its data given the other sites', and that estimate's Pareto k."""

    def score(pointwise: Array) -> Array:
        weights, shapes = pareto_smooth(-pointwise)
        return np.column_stack([log_sum(log(weights) + pointwise, axis=1), shapes])

    # Draws of equal weight, so that the tail that is judged is the site's doing and not the sampler's.
    model, size = posterior.model, round(posterior.effective)
    assert model.observed is not None
    results = np.empty((len(model.ids), 2))
    for sites, pointwise in unit_log_likelihoods(model, posterior.evenly(size, np.random.default_rng(0))):
        results[sites] = in_blocks(score, pointwise, cost=size)
    scores, shapes = results[np.isfinite(model.observed).any(axis=1)].T
    return scores, shapes
