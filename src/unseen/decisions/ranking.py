"""Which formulas predict best? Each site is left out in turn, by reweighting the draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log, log_sum
from unseen.regression.fit import Fit
from unseen.regression.posterior import CoefficientPosterior, unit_log_likelihoods
from unseen.sampling.weights import pareto_smooth, pareto_threshold
from unseen.version import __version__

METHOD = "the expected log predictive density for a site left out, estimated by Pareto-smoothed importance sampling"


def compare_sites(*fits: Fit[Any] | Mapping[str, Fit[Any]]) -> pd.DataFrame:
    """Rank fits of the same counts, given one by one or as a dictionary by name. The best comes first.

    `elpd` is the log probability of each site's counts given the other sites, summed. A `difference` within two
    `difference_se` of 0 is no evidence either way. `unreliable_sites` sway the fit too much to be left out by
    reweighting, and make `elpd` too high.
    """
    named: list[tuple[str, Fit[Any]]] = []
    for entry in fits:
        for name, fit in entry.items() if isinstance(entry, Mapping) else [("", entry)]:
            if not isinstance(fit, Fit) or fit.model.observed is None:
                raise InputError("Give compare_sites the results of fit_sites, one by one or in a dictionary by name.")
            named.append((name or fit.name, fit))
    if len(named) < 2:
        raise InputError("Give at least two fits to compare.")
    first = named[0][1]
    for name, fit in named:
        if fit.data != first.data:
            raise InputError(
                f"The fits {named[0][0]!r} and {name!r} differ in design or do not use the same counts, so they cannot "
                "be compared. If rows were dropped for missing covariates, leave them out of the data for both."
            )

    scores, shapes = np.array([leave_one_out(fit.posterior) for _, fit in named]).transpose(1, 0, 2)
    behind = scores - scores[scores.sum(axis=1).argmax()]
    table = {
        "elpd": scores.sum(axis=1),
        "se": np.sqrt(scores.shape[1]) * scores.std(axis=1),
        "difference": behind.sum(axis=1),
        "difference_se": np.sqrt(scores.shape[1]) * behind.std(axis=1),
        "unreliable_sites": (shapes > pareto_threshold(min(fit.effective_draws for _, fit in named))).sum(axis=1),
    }
    frame = pd.DataFrame(table, pd.Index([name for name, _ in named], name="model"))
    frame = frame.sort_values("elpd", ascending=False, kind="stable")
    frame.attrs = {
        "facts": {"Read": first.read},
        "methods": f"We compared {len(named)} models with unseen {__version__} by {METHOD}.",
        "call": "unseen.compare_sites({" + ", ".join(f"{name!r}: {fit.call}" for name, fit in named) + "})",
    }
    return frame


def ranking_notes(ranking: pd.DataFrame) -> list[str]:
    close = ranking.index[-ranking["difference"] <= 2 * ranking["difference_se"]][1:]
    notes = [f"{name} is within two standard errors of the best, which is no evidence either way." for name in close]
    if ranking["unreliable_sites"].any():
        notes.append("Unreliable sites sway a fit too much to be left out by reweighting, and make its score too high.")
    return notes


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
