"""From any result to its summary."""

from typing import Any

from unseen.decisions.answers import is_fit, level_for, typed
from unseen.decisions.comparison import Comparison
from unseen.decisions.coverage import CoveragePlan
from unseen.decisions.grouping import Estimates
from unseen.decisions.planning import Plan
from unseen.decisions.sensitivity import Sensitivity
from unseen.errors import InputError
from unseen.exact.posterior import Posterior
from unseen.present import decisions, groups, population
from unseen.present.summary import Summary


def summarise(result: Any, level: float | None = None) -> Summary:
    result = typed(result)
    level = level_for(result, level)
    match result:
        case Summary():
            return result
        case Posterior():
            return population.posterior_summary(result, level)
        case Comparison():
            return decisions.comparison_summary(result, summarise(result.leader, level))
        case Sensitivity():
            return decisions.sensitivity_summary(result, summarise(result.result, result.level))
        case Plan():
            return decisions.plan_summary(result, summarise(result.posterior, result.level))
        case CoveragePlan():
            return decisions.coverage_summary(result, summarise(result.posterior, result.level))
        case Estimates():
            return groups.estimates_summary(result, level, lambda example: summarise(example, level))
    # Only now are the fitted models loaded, which a command for one population does without.
    from unseen.decisions.ranking import Ranking
    from unseen.present import fits

    if is_fit(result):
        return fits.fit_summary(result)
    if isinstance(result, Ranking):
        return fits.ranking_summary(result)
    raise InputError(
        "Give the whole result of `estimate`, a fit, `compare`, `sensitivity`, `plan` or a function for groups: a "
        "part of one has lost its notes. To show a fit's totals by group, make it with `per`."
    )
