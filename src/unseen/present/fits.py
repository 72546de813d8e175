"""The summary of any fit."""

from dataclasses import replace
from functools import partial
from typing import Any

from unseen.decisions.sensitivity import sensitivity
from unseen.present import charts
from unseen.present.details import with_details
from unseen.present.summary import Chart, Summary, headline, total_record
from unseen.regression.fit import Fit
from unseen.regression.regions import RegionTotal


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
        fit.total,
        lambda: fit.methods,
        lambda: fit.call,
        lambda: {"Sensitivity to the prior": sensitivity(fit).rows},
    )
    return with_details(summary, fit.details(change), fit.level)


def with_region(summary: Summary, region: RegionTotal) -> Summary:
    """The table to write becomes that of the new places."""
    summary = replace(summary, notes=(*summary.notes, *region.notes), frame=lambda: region.cells)
    return with_details(summary, region.details(), region.level)
