"""What a reader must know before quoting the total."""

from dataclasses import replace

import numpy as np

from unseen.core.wording import plural, quoted
from unseen.numerics.logspace import log
from unseen.sampling.weights import normalise
from unseen.sites.checks import VISIT_TOTALS, FitCheck
from unseen.sites.posterior import Posterior
from unseen.sites.records import Records
from unseen.sites.totals import DrawnTotal
from unseen.tables.names import same_name

# Small changes to the prior can be judged from the draws in hand; large ones would need a new fit.
_NUDGES = (({"width": 0.85}, {"width": 1.15}), ({"detection_shift": -0.3}, {"detection_shift": 0.3}))
_SWAY = 1.15


def fit_notes(posterior: Posterior, drawn: DrawnTotal, check: FitCheck, per: str | None) -> tuple[str, ...]:
    records = posterior.records
    notes = [*records.survey.notes, *records.notes]
    if unvisited := int((records.visits == 0).sum()):
        notes.append(f"The total includes {plural(unvisited, 'site')} never visited, predicted from the model.")
    if per and not same_name(per, records.abundance.columns):
        notes.append(
            f"The abundance formula leaves out {quoted(per)}, so differences between its groups are partly smoothed "
            f"away. To measure them, add factor({per if per.isidentifier() else f'`{per}`'}) to the formula."
        )
    if check.faults:
        if check.statistics["p_value"][VISIT_TOTALS] < 0.005:
            advice = "Let detection differ between them, with the `detection` option (`--detection=visit`)"
        elif len(posterior.branches) > 1:
            advice = "Add covariates"
        else:
            advice = "Try the `family` option (`--family=auto`) or more covariates"
        notes.append(
            f"The model fits badly: {', and '.join(check.faults)} than it expects. The total may be off by more than "
            f"its interval says. {advice}, and check that animals neither came nor went between visits."
        )
    if reason := _why_the_prior_decides(posterior, drawn):
        notes.append(f"{reason}, so the prior decides much of the answer, above all its upper end.")
    return tuple(notes)


def _why_the_prior_decides(posterior: Posterior, drawn: DrawnTotal) -> str:
    records = posterior.records
    if not records.known.any():
        return "Nothing was seen, and the data cannot tell absent animals from hidden ones"
    if records.visits.max() == 1:
        return "With one visit to each site, the data cannot tell few animals from poor detection"
    if records.design.name == "removal" and _has_a_rate_per_pass(records):
        return "With a rate for each pass, falling catches may mean few animals left or wary ones"
    if prior_sway(posterior, drawn) > _SWAY:
        return "The data say too little about how many animals were missed"
    return ""


def _has_a_rate_per_pass(records: Records) -> bool:
    """Whether the detection formula can give each pass any rate at all."""
    sites, passes = (index[:2000] for index in np.nonzero(np.isfinite(records.counts)))
    columns, wanted = records.visit_matrix[sites, passes, :-1], passes[:, None] == np.unique(passes)
    return bool(np.allclose(columns @ np.linalg.lstsq(columns, wanted * 1.0)[0], wanted, atol=1e-6))


def prior_sway(posterior: Posterior, drawn: DrawnTotal) -> float:
    """The largest factor by which the total's upper end differs between two slightly different priors."""
    sways = []
    for pair in _NUDGES:
        low, high = sorted(_upper_end(posterior, drawn, nudge) for nudge in pair)
        sways.append(high / (low + 1))  # a step of one animal is rounding
    return max(sways)


def _upper_end(posterior: Posterior, drawn: DrawnTotal, nudge: dict[str, float]) -> int:
    changes = [
        replace(model, prior=replace(model.prior, **nudge)).log_prior(draws) - model.log_prior(draws)
        for (model, _), draws in zip(posterior.sampled, posterior.parameters, strict=True)
    ]
    weights = normalise(log(drawn.weights) + np.concatenate(changes))
    return DrawnTotal(drawn.values, weights).distribution().quantile(0.975)
