"""From any result to its summary."""

import sys
from typing import Any

from unseen.core.distribution import checked_level
from unseen.decisions.comparison import Comparison
from unseen.decisions.grouping import Estimates
from unseen.decisions.planning import Plan
from unseen.decisions.sensitivity import Sensitivity
from unseen.errors import InputError
from unseen.exact.posterior import Posterior
from unseen.present import decisions, groups, population
from unseen.present.summary import Summary


def summarise(result: Any, level: float | None = None) -> Summary:
    """A result that was worked out at a level of its own keeps it."""
    own = getattr(result, "attrs", {}).get("level") or getattr(result, "level", None)
    if isinstance(own, float) and level not in (None, own):
        raise InputError(f"This result was made at level {own}. For another, give `level` when you make it.")
    level = checked_level(0.95 if level is None else level)
    match result:
        case Summary():
            return result
        case Posterior():
            return population.posterior_summary(result, level)
        case Comparison():
            return decisions.comparison_summary(result, level)
        case Sensitivity():
            return decisions.sensitivity_summary(result, summarise(result.result, result.level))
        case Plan():
            return decisions.plan_summary(result, summarise(result.posterior, result.level))
        case Estimates():
            return groups.estimates_summary(result, level, lambda example: summarise(example, level))
    if "pandas" in sys.modules:  # or else it is no fit, and need not cost the import
        from unseen.present import fits, sites
        from unseen.regression.fit import Fit

        if isinstance(result, Fit):
            return fits.fit_summary(result)
        if hasattr(result, "attrs"):
            return sites.frame_summary(result)
    raise InputError(
        "Give the whole result of estimate, estimate_groups, compare, sensitivity, plan, fit_sites, fit_groups or "
        "compare_sites: a part of one has lost its notes. To show a fit's totals by group, make it with `per`."
    )
