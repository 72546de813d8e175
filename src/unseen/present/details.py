"""Add what a design or a fitted model has to show to the summary of its total."""

from dataclasses import replace

from unseen.core.exhibits import Details, Exhibit
from unseen.present.exhibits import draw_exhibit
from unseen.present.summary import Chart, Summary


def with_details(summary: Summary, details: Details, level: float) -> Summary:
    """The details follow what the summary has, and replace any part of the same name."""
    charts = {**summary.charts, **{kind: as_chart(exhibit, level) for kind, exhibit in details.exhibits.items()}}
    main = {details.main_exhibit: charts[details.main_exhibit]} if details.main_exhibit else {}
    return replace(
        summary,
        headline=details.headline or summary.headline,
        findings={**summary.findings, **details.findings},
        assumptions=tuple(dict.fromkeys([*summary.assumptions, *details.assumptions])),
        facts={**summary.facts, **details.facts},
        background={**summary.background, **details.background},
        tables={**summary.tables, **details.tables},
        appendix=lambda: {**summary.appendix(), **details.appendix()},
        record={**summary.record, **details.record},
        charts=main | charts,
        level=level,
    )


def as_chart(exhibit: Exhibit, level: float) -> Chart:
    return Chart(exhibit.title, exhibit.alt, lambda canvas: draw_exhibit(canvas, exhibit.content(), level))
