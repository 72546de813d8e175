"""The summary of any fit, and of a ranking of fits."""

from dataclasses import replace
from functools import partial
from typing import Any

from unseen.core.wording import with_interval
from unseen.decisions.comparison import compare
from unseen.decisions.ranking import Ranking
from unseen.decisions.sensitivity import sensitivity
from unseen.present import charts
from unseen.present.alternatives import sensitivity_tables
from unseen.present.canvas import Canvas
from unseen.present.decisions import comparison_summary, named_calls
from unseen.present.details import with_details
from unseen.present.summary import Chart, Summary, headline, total_record
from unseen.regression.fit import Fit
from unseen.regression.regions import RegionTotal
from unseen.version import __version__


def fit_summary(fit: Fit[Any], change: tuple[str, str] | None = None) -> Summary:
    sentence = headline(fit.total, fit.level, fit.noun)
    draw = partial(
        charts.total_chart, total=fit.total, level=fit.level, title="Posterior", quantity=fit.model.total_label
    )
    summary = Summary(
        sentence,
        {},
        fit.notes,
        {},
        {"total": total_record(fit.total, fit.level)},
        fit.to_frame,
        {"total": Chart("The total", f"Bar chart of the probability of each total. {sentence}.", draw)},
        fit.total if fit.answer is fit.total else None,
        lambda: fit.methods,
        lambda: fit.call,
        lambda: sensitivity_tables(sensitivity(fit)),
    )
    return with_details(summary, fit.details(change), fit.level)


def with_region(summary: Summary, region: RegionTotal) -> Summary:
    """The total over the new places comes straight after the headline, and the table to write becomes theirs."""
    details = region.details()
    findings, notes = {**details.findings, **summary.findings}, (*summary.notes, *region.notes)
    summary = replace(summary, findings=findings, notes=notes, frame=lambda: region.cells)
    return with_details(summary, details, region.level)


def ranking_summary(ranking: Ranking) -> Summary:
    """Evidence and prediction can disagree, so both are shown."""
    comparison, leader = compare(ranking.fits), fit_summary(ranking.leader)
    weighed = comparison_summary(comparison, leader)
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
        code=lambda: f"unseen.compare_sites({named_calls(ranking.fits)})",
    )


def _scores(canvas: Canvas, ranking: Ranking) -> None:
    rows = ranking.rows
    axes, places = canvas.axes(height=1.4 + 0.4 * len(rows)), range(len(rows))
    errors = [2 * row["difference_se"] for row in rows]
    axes.errorbar([row["difference"] for row in rows], places, xerr=errors, fmt="o", color=charts.BLUE)
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    axes.set_yticks(places, [charts.label(row["model"], 42) for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Predictive score, behind the best (± 2 se)")
