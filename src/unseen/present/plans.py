"""The summary and the picture of a plan."""

from dataclasses import replace
from functools import partial

import numpy as np

from unseen.core.wording import figure, level_words, plural
from unseen.decisions.coverage import CoveragePlan
from unseen.decisions.planning import Plan
from unseen.present.canvas import Canvas
from unseen.present.charts import BLUE, GREY, count_axis, title
from unseen.present.details import with_details
from unseen.present.population import posterior_summary
from unseen.present.summary import Chart, Summary

_RANDOM_SAMPLE = (
    "The planned sample is a random one, as likely to find those missed so far as any others. "
    "Another that favours the same individuals would tell less."
)


def coverage_summary(plan: CoveragePlan, level: float) -> Summary:
    return with_details(_planned(plan, level), plan.details(), level)


def _planned(plan: Plan | CoveragePlan, level: float) -> Summary:
    """What every plan keeps of the answer that it starts from."""
    base = posterior_summary(plan.posterior, level)
    return replace(
        base,
        findings={"Now": base.headline},
        tables={},
        frame=plan.to_frame,
        total=None,
        code=lambda: f"unseen.plan({base.code()}{plan.arguments})",
    )


def plan_summary(plan: Plan, level: float) -> Summary:
    rows, sure = plan.rows(), level_words(plan.level)
    size, width = list(plan.widths.items())[-1]
    one = "pass" if plan.effort == "passes" else "visit"
    effort = (
        f"another sample of {size:,}" if plan.effort == "sample" else plural(size, f"more {one}", f"more {plan.effort}")
    )
    if plan.effort == "passes":
        effort += " like the last"
    findings = {}
    if width.mean - 2 * width.error > plan.width_now:
        findings["Wider"] = "the average is pulled up by outcomes that would point to a larger total"
    if plan.chance_of_none:
        needed = plan.empty_visits
        empty = f"empty {plan.effort}"
        enough = f"no number of {empty}" if needed is None else plural(needed, f"more empty {one}", f"more {empty}")
        findings["Absence"] = f"{enough} would make us {sure} sure that none are there"
    shown = [row | {"error": row["error"] or None} for row in rows]
    wide = figure(width.mean) + ("" if width.exact else f" ± {figure(width.error)}")
    sentence = f"With {effort}, expect the {sure} interval to be {wide} wide; it is {figure(plan.width_now)} now"
    planned = _planned(plan, level)
    picture = Chart("The plan", f"{sentence}.", partial(_draw, plan=plan))
    record = {"width_now": plan.width_now, "empty_visits": plan.empty_visits, "rows": rows}
    return replace(
        planned,
        headline=sentence,
        findings={**planned.findings, **findings},
        assumptions=(*planned.assumptions, _RANDOM_SAMPLE) if plan.effort == "sample" else planned.assumptions,
        tables={"Plan": shown},
        record={**planned.record, "plan": record},
        charts={"plan": picture, **planned.charts},
    )


def _draw(canvas: Canvas, plan: Plan) -> None:
    panels = canvas.panels(2, columns=2) if plan.chance_of_none else canvas.panels()
    sizes, widths = [0, *plan.widths], [plan.width_now, *(width.mean for width in plan.widths.values())]
    errors = [0, *(2 * width.error for width in plan.widths.values())]
    panels[0].errorbar(sizes, np.array(widths, float), errors, fmt="o-", color=BLUE, ecolor=GREY, markersize=4)
    title(panels[0], f"Expected width of the {level_words(plan.level)} interval")
    panels[0].set(ylabel="Width", ylim=(0, None))
    count_axis(panels[0], "x", "Size of the next sample" if plan.effort == "sample" else f"More {plan.effort}")
    if plan.chance_of_none:
        panels[1].plot(plan.chance_of_none, "o-", color=BLUE, markersize=4)
        panels[1].axhline(plan.level, color=GREY, linestyle="--", linewidth=1)
        title(panels[1], "If they all find nothing")
        panels[1].set(ylabel="Probability that none are there", ylim=(0, 1.02))
        count_axis(panels[1], "x", f"More {plan.effort}")
