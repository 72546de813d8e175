"""The summaries of a comparison, a sensitivity analysis, and a plan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from unseen.core.exhibits import Row
from unseen.core.quantity import Quantity
from unseen.core.units import measure
from unseen.core.wording import figure, level_words, percent, plural
from unseen.decisions.answers import answer_of, is_fit
from unseen.decisions.comparison import Comparison
from unseen.decisions.coverage import CoveragePlan
from unseen.decisions.planning import Plan
from unseen.decisions.sensitivity import Sensitivity
from unseen.present import charts, population, population_charts
from unseen.present.alternatives import sensitivity_rows, sensitivity_tables
from unseen.present.details import with_details
from unseen.present.summary import Chart, Summary, headline, total_record

_RANDOM_SAMPLE = (
    "The planned sample is a random one, as likely to find those missed so far as any others. "
    "Another that favours the same individuals would tell less."
)


def interval_chart(
    title: str, rows: Callable[[], Sequence[Row]], name: str, level: float, quantity: str = "Total"
) -> Chart:
    alt = f"The median and {level_words(level)} interval of the {quantity.lower()} for each {name.strip()}."
    return Chart(title, alt, lambda canvas: charts.intervals(canvas, rows(), name, level, quantity))


def comparison_summary(comparison: Comparison, leader: Summary) -> Summary:
    """The inputs shown are those of the best supported model, whose own summary is `leader`."""
    level, average, best = leader.level, comparison.average, comparison.best
    rows = comparison.rows(level)
    plotted = [{**row, "model": f"{row['model']} ({row['weight']:.0%})"} for row in rows]
    plotted.append({"model": "Averaged", **average.summary(level)})
    noun = comparison.leader.noun if is_fit(comparison.leader) else population.noun(comparison.leader)
    quantity = quantity_of(comparison.leader)
    noun = noun if average is comparison.total else quantity.lower()
    sentence = headline(average, level, f"{noun}, averaged over {len(rows)} models")
    return Summary(
        sentence,
        of_one(leader.facts, "the best"),
        comparison.notes,
        {"Models, weighted by their evidence": rows},
        {"total": total_record(comparison.total, level), "models": rows},
        partial(comparison.to_frame, level),
        {"models": interval_chart("Each model", lambda: plotted, "model", level, quantity)},
        comparison.total if average is comparison.total else None,
        lambda: (
            f"{len(rows)} models were averaged by their evidence. {sentence}. "
            f"The best supported was as follows. {leader.methods()}"
        ),
        lambda: f"unseen.compare({named_calls(comparison.posteriors)})",
        leader.appendix,
        findings={"Best supported": f"{best} ({percent(comparison.weights[best])})"},
        assumptions=leader.assumptions,
        background=of_one(leader.background, "the best"),
        level=level,
    )


def quantity_of(result: Any) -> str:
    return f"Animals per {measure(result.density_unit)}" if isinstance(answer_of(result), Quantity) else "Total"


def of_one(facts: Mapping[str, str], which: str) -> dict[str, str]:
    """The facts of one model or group that stands for several. A name already says whose, if the one was several."""
    return {f"{name.partition(', for ')[0]}, for {which}": words for name, words in facts.items()}


def named_calls(answers: Mapping[str, Any]) -> str:
    calls = (f"{name!r}: {each.call if is_fit(each) else population.code(each)}" for name, each in answers.items())
    return "{" + ", ".join(calls) + "}"


def sensitivity_summary(sensitivity: Sensitivity, base: Summary) -> Summary:
    rows, (priors, departures) = sensitivity.rows, sensitivity_rows(sensitivity)
    findings = {"Other priors": _range(priors)}
    if departures:
        findings["With the departures tried below"] = _range([rows[0], *departures])
    name = "prior or assumption" if departures else "prior"
    drawn = [{**row, name: row["prior"]} for row in rows]
    picture = interval_chart(f"Each {name}", lambda: drawn, name, sensitivity.level, quantity_of(sensitivity.result))
    return replace(
        base,
        findings=findings,
        tables=sensitivity_tables(sensitivity),
        record={**base.record, "sensitivity": rows},
        frame=sensitivity.to_frame,
        charts={"sensitivity": picture, **base.charts},
        total=None,
        code=lambda: f"unseen.sensitivity({base.code()}{sensitivity.arguments})",
        appendix=dict,
    )


def _range(rows: Sequence[Row]) -> str:
    medians = [row["median"] for row in rows if not row["problem"]]
    unanswered = len(rows) - len(medians)
    words = f"the median ranges from {figure(min(medians))} to {figure(max(medians))}"
    return f"{words}; {plural(unanswered, 'gives', 'give')} no answer" if unanswered else words


def coverage_summary(plan: CoveragePlan, base: Summary) -> Summary:
    return with_details(_planned(plan, base), plan.details(), plan.level)


def _planned(plan: Plan | CoveragePlan, base: Summary) -> Summary:
    """What every plan keeps of the answer that it starts from."""
    return replace(
        base,
        findings={"Now": base.headline},
        tables={},
        frame=plan.to_frame,
        total=None,
        code=lambda: f"unseen.plan({base.code()}{plan.arguments})",
    )


def plan_summary(plan: Plan, base: Summary) -> Summary:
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
    planned = _planned(plan, base)
    picture = Chart("The plan", f"{sentence}.", partial(population_charts.planned, plan=plan))
    return replace(
        planned,
        headline=sentence,
        findings={**planned.findings, **findings},
        assumptions=(*planned.assumptions, _RANDOM_SAMPLE) if plan.effort == "sample" else planned.assumptions,
        tables={"Plan": shown},
        record={**base.record, "plan": {"width_now": plan.width_now, "empty_visits": plan.empty_visits, "rows": rows}},
        charts={"plan": picture, **base.charts},
    )
