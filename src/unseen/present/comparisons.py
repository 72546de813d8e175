"""The summary of several models, weighed by their evidence or ranked by how well they predict."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from unseen.core.wording import percent, with_interval
from unseen.decisions.answers import is_fit, quantity_of
from unseen.decisions.comparison import Comparison, compare
from unseen.present import charts, population
from unseen.present.canvas import Canvas
from unseen.present.charts import interval_chart
from unseen.present.results import summarise
from unseen.present.summary import Chart, Summary, headline, of_one, total_record
from unseen.version import __version__

if TYPE_CHECKING:
    from unseen.decisions.ranking import Ranking


def comparison_summary(comparison: Comparison, level: float) -> Summary:
    """The inputs shown are those of the best supported model."""
    leader, average, best = summarise(comparison.leader, level), comparison.average, comparison.best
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
        lambda: f"unseen.compare({_named_calls(comparison.posteriors)})",
        leader.appendix,
        findings={"Best supported": f"{best} ({percent(comparison.weights[best])})"},
        assumptions=leader.assumptions,
        background=of_one(leader.background, "the best"),
        level=level,
    )


def _named_calls(answers: Mapping[str, Any]) -> str:
    calls = (f"{name!r}: {each.call if is_fit(each) else population.code(each)}" for name, each in answers.items())
    return "{" + ", ".join(calls) + "}"


def ranking_summary(ranking: "Ranking", level: float) -> Summary:
    """Evidence and prediction can disagree, so both are shown."""
    comparison, leader = compare(ranking.fits), summarise(ranking.leader)
    weighed = comparison_summary(comparison, level)
    own = {row["model"]: row for row in comparison.rows()}
    sentence = f"Best at predicting a site that was left out: {ranking.rows[0]['model']}"
    picture = Chart("Predictive scores", f"Each model's score. {sentence}.", partial(_scores, ranking=ranking))
    return replace(
        weighed,
        headline=sentence,
        findings={
            "With that model": leader.headline,
            "Averaged by evidence": with_interval(comparison.average.summary(ranking.level)),
        },
        notes=ranking.notes,
        tables={"Leaving one site out": ranking.rows, **weighed.tables},
        record={**weighed.record, "models": [row | own[row["model"]] for row in ranking.rows]},
        frame=ranking.to_frame,
        charts={"models": picture, "totals": weighed.charts["models"]},
        methods=lambda: (
            f"We compared {len(ranking.rows)} models with unseen {__version__} by the expected log predictive density "
            "for a site left out, estimated by Pareto-smoothed importance sampling. "
            f"The best was as follows. {leader.methods()}"
        ),
        code=lambda: f"unseen.compare_sites({_named_calls(ranking.fits)})",
    )


def _scores(canvas: Canvas, ranking: "Ranking") -> None:
    rows = ranking.rows
    axes, places = canvas.axes(height=1.4 + 0.4 * len(rows)), range(len(rows))
    errors = [2 * row["difference_se"] for row in rows]
    axes.errorbar([row["difference"] for row in rows], places, xerr=errors, fmt="o", color=charts.BLUE)
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    axes.set_yticks(places, [charts.label(row["model"], 42) for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Predictive score, behind the best (± 2 se)")
