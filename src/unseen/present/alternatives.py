"""The summary of a sensitivity analysis, and its tables, which every report has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import unseen
from unseen.core.exhibits import Row
from unseen.core.wording import figure, plural
from unseen.decisions.answers import quantity_of
from unseen.present.charts import interval_chart
from unseen.present.results import summarise
from unseen.present.summary import Summary

if TYPE_CHECKING:
    from unseen.decisions.sensitivity import Sensitivity


def sensitivity_appendix(result: Any, level: float) -> dict[str, list[Row]]:
    return _tables(unseen.sensitivity(result, level=level))


def sensitivity_summary(sensitivity: "Sensitivity", level: float) -> Summary:
    base = summarise(sensitivity.result, level)
    rows, (priors, departures) = sensitivity.rows, _rows(sensitivity)
    findings = {"Other priors": _range(priors)}
    if departures:
        findings["With the departures tried below"] = _range([rows[0], *departures])
    name = "prior or assumption" if departures else "prior"
    drawn = [{**row, name: row["prior"]} for row in rows]
    picture = interval_chart(f"Each {name}", lambda: drawn, name, sensitivity.level, quantity_of(sensitivity.result))
    return replace(
        base,
        findings=findings,
        tables=_tables(sensitivity),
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


def _rows(sensitivity: "Sensitivity") -> tuple[list[Row], list[Row]]:
    """The rows for priors, and those for broken assumptions."""
    priors: list[Row] = [row for row in sensitivity.rows if row["prior"] not in sensitivity.departures]
    return priors, [row for row in sensitivity.rows if row["prior"] in sensitivity.departures]


def _tables(sensitivity: "Sensitivity") -> dict[str, list[Row]]:
    priors, departures = _rows(sensitivity)
    renamed: list[Row] = [{"if" if key == "prior" else key: cell for key, cell in row.items()} for row in departures]
    return {"Sensitivity to the prior": priors, "Sensitivity to what the data cannot test": renamed}
