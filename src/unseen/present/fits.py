"""The summary of any fit."""

from dataclasses import replace
from functools import partial
from typing import Any

from unseen.present import charts
from unseen.present.alternatives import sensitivity_appendix
from unseen.present.details import with_details
from unseen.present.summary import Chart, Summary, headline, total_record
from unseen.regression.fit import Fit
from unseen.regression.regions import RegionTotal


def fit_summary(fit: Fit[Any], level: float, change: tuple[str, str] | None = None) -> Summary:
    sentence = headline(fit.total, level, fit.noun)
    draw = partial(charts.total_chart, total=fit.total, level=level, title="Posterior", quantity=fit.model.total_label)
    summary = Summary(
        sentence,
        {},
        fit.notes,
        {},
        {"total": total_record(fit.total, level)},
        fit.to_frame,
        {"total": Chart("The total", f"Bar chart of the probability of each total. {sentence}.", draw)},
        fit.total if fit.answer is fit.total else None,
        lambda: fit.methods,
        lambda: fit.call,
        partial(sensitivity_appendix, fit, level),
    )
    return with_details(summary, fit.details(change), level)


def with_region(summary: Summary, region: RegionTotal) -> Summary:
    """The total over the new places comes straight after the headline, and the table to write becomes theirs."""
    details = region.details()
    findings, notes = {**details.findings, **summary.findings}, (*summary.notes, *region.notes)
    summary = replace(summary, findings=findings, notes=notes, frame=lambda: region.cells)
    return with_details(summary, details, region.level)
