"""The summary of any fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from unseen.core.exhibits import Row
from unseen.present.alternatives import sensitivity_appendix
from unseen.present.charts import total_chart
from unseen.present.details import with_details
from unseen.present.summary import Summary, headline, total_record
from unseen.regression.fit import Fit
from unseen.regression.regions import RegionTotal


def fit_summary(fit: Fit[Any], level: float, change: tuple[str, str] | None = None) -> Summary:
    sentence = headline(fit.total, level, fit.noun)
    summary = Summary(
        sentence,
        {},
        fit.notes,
        {},
        {"total": total_record(fit.total, level)},
        fit.to_frame,
        {"total": total_chart(fit.total, level, sentence, fit.model.total_label)},
        fit.total if fit.answer is fit.total else None,
        lambda: fit.methods,
        lambda: fit.call,
        partial(sensitivity_appendix, fit, level),
    )
    return with_details(summary, fit.details(change), level)


def with_region(survey: Summary, region: RegionTotal) -> Summary:
    """The new places lead, and the table to write becomes theirs. In JSON, `total` stays the survey's."""
    details, level = region.details(), survey.level
    sentence = headline(region, level, region.noun)
    summary = replace(
        survey,
        headline=sentence,
        findings={"From the survey": survey.headline[0].lower() + survey.headline[1:], **survey.findings},
        notes=(*region.notes, *survey.notes),
        tables={**details.tables, **_of_the_survey(survey.tables)},
        frame=lambda: region.cells,
        charts={"total": total_chart(region, level, sentence, "Total over the new places")}
        | {kind: chart for kind, chart in survey.charts.items() if kind != "total"},
        total=region,
        appendix=lambda: _of_the_survey(survey.appendix()),
        methods=lambda: (
            f"{survey.methods()} We then predicted each new place from its covariates, and summed the places within "
            f"each posterior draw. {sentence}."
        ),
    )
    return with_details(summary, details, level)


def _of_the_survey(tables: Mapping[str, Sequence[Row]]) -> dict[str, Sequence[Row]]:
    """Totals in these tables must not pass for the region's."""
    return {f"{title} (the survey)" if rows and "median" in rows[0] else title: rows for title, rows in tables.items()}
