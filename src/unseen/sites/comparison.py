"""Which formulas predict best? Each site is left out in turn, by reweighting the draws."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks, log, log_sum
from unseen.sampling.weights import pareto_smooth, pareto_threshold
from unseen.sites.fit import SitesFit
from unseen.sites.likelihood import site_log_likelihoods
from unseen.sites.posterior import Posterior
from unseen.sites.records import Records
from unseen.version import __version__

METHOD = "the expected log predictive density for a site left out, estimated by Pareto-smoothed importance sampling"


def compare_sites(*fits: SitesFit | Mapping[str, SitesFit]) -> pd.DataFrame:
    """Rank fits of the same counts, given one by one or as a dictionary by name. The best comes first.

    `elpd` is the log probability of each site's counts given the other sites, summed. A `difference` within two
    `difference_se` of 0 is no evidence either way. `unreliable_sites` sway the fit too much to be left out by
    reweighting, and make `elpd` too high.
    """
    named: list[tuple[str, SitesFit]] = []
    for entry in fits:
        for name, fit in entry.items() if isinstance(entry, Mapping) else [("", entry)]:
            if not isinstance(fit, SitesFit):
                raise InputError("Give compare_sites the results of fit_sites, one by one or in a dictionary by name.")
            named.append((name or _name(fit.posterior), fit))
    if len(named) < 2:
        raise InputError("Give at least two fits to compare.")
    first = named[0][1].posterior.records
    for name, fit in named:
        records = fit.posterior.records
        if records.design.name != first.design.name:
            raise InputError(f"The fits {named[0][0]!r} and {name!r} differ in design, and so describe different data.")
        if not np.array_equal(_data(records), _data(first), equal_nan=True):
            raise InputError(
                f"The fits {named[0][0]!r} and {name!r} do not use the same counts, so they cannot be "
                "compared. If rows were dropped for missing covariates, delete them from the data for both."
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
        "facts": {"Read": first.survey.description},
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


def leave_one_out(posterior: Posterior) -> tuple[Array, Array]:
    """For each visited site: the log probability of its data given the other sites', and that estimate's Pareto k."""

    def score(pointwise: Array) -> Array:
        weights, shapes = pareto_smooth(-pointwise)
        return np.column_stack([log_sum(log(weights) + pointwise, axis=1), shapes])

    # Draws of equal weight, so that the tail that is judged is the site's doing and not the sampler's.
    records, size = posterior.records, round(posterior.effective)
    draws = posterior.evenly(size, np.random.default_rng(0))
    results = np.empty((len(records.kept), 2))
    for sites, pointwise in site_log_likelihoods(records.batches, draws):
        results[sites] = in_blocks(score, pointwise, cost=size)
    scores, shapes = results[records.visits > 0].T
    return scores, shapes


def _data(records: Records) -> Array:
    return records.counts[records.visits > 0]


def _name(posterior: Posterior) -> str:
    formulas = [f"{formula.part} ~ {formula.text.strip(' ~')}" for formula in posterior.records.formulas]
    return "; ".join([*formulas, posterior.leading.model.family.name if len(posterior.branches) == 1 else "auto"])
