"""From any result to its summary. Only the code for that kind of result is loaded."""

from pkgutil import resolve_name
from typing import Any

from unseen.decisions.answers import level_for, typed
from unseen.errors import InputError
from unseen.present.summary import Summary

# By the name of the result's class: the function that takes the result and a level.
_SUMMARIES = {
    "Posterior": "population:posterior_summary",
    "Fit": "fits:fit_summary",
    "Estimates": "groups:estimates_summary",
    "Comparison": "comparisons:comparison_summary",
    "Ranking": "comparisons:ranking_summary",
    "Sensitivity": "alternatives:sensitivity_summary",
    "Plan": "plans:plan_summary",
    "CoveragePlan": "plans:coverage_summary",
}


def summarise(result: Any, level: float | None = None) -> Summary:
    result = typed(result)
    level = level_for(result, level)
    if isinstance(result, Summary):
        return result
    for kind in type(result).__mro__:
        if kind.__module__.startswith("unseen.") and kind.__name__ in _SUMMARIES:
            summary: Summary = resolve_name(f"unseen.present.{_SUMMARIES[kind.__name__]}")(result, level)
            return summary
    raise InputError(
        "Give the whole result of `estimate`, a fit, `compare`, `sensitivity`, `plan` or a function for groups: a "
        "part of one has lost its notes. To show a fit's totals by group, make it with `per`."
    )
