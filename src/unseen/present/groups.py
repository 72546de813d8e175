"""The summary of answers by group."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from unseen.core.exhibits import Row
from unseen.core.notes import Note
from unseen.core.wording import level_words, plural
from unseen.decisions.densities import DENSITY_ENDS
from unseen.decisions.estimates import Estimates
from unseen.decisions.sensitivity import RANGE_COLUMNS, sensitivity
from unseen.errors import UnseenError
from unseen.present import charts
from unseen.present.results import summarise
from unseen.present.summary import Chart, Summary, headline, of_one, total_record, with_weight
from unseen.version import __version__

_MOST_NAMED = 8  # groups in front of one note
_MOST_NOTES = 12  # beyond this, notes of one kind share a line
_MOST_MODEL_ROWS = 40  # a longer table of each group's models is left to the report
_ONLY_IN_FILES = ("notes", "error", "mean", "sd", "effective_draws")
_INDEPENDENT = "The groups are independent, and nobody is counted in two of them."


def estimates_summary(estimates: Estimates, level: float) -> Summary:
    """What was read and the model differ between groups only in their numbers, so the first stands for all."""
    rows, by = estimates.rows(level), estimates.by
    models = {name: outcome.models for name, outcome in estimates.outcomes.items() if outcome.models}
    model_rows = [{"group": name, **row} for name, own in models.items() for row in with_weight(own)]
    weighed = {"Models, weighted by their evidence": model_rows}
    answered = sum(not row["error"] for row in rows)
    figures = "Densities" if estimates.are_densities else "Totals"
    units = list({row["density_unit"] for row in rows if row.get("density_unit")})
    title = f"By {by} (density {units[0]})" if len(units) == 1 else f"By {by}"
    summary = Summary(
        f"{figures} for {answered:,} of {plural(len(rows), 'group')} by {by}, with {level_words(level)} intervals",
        {},
        _notes(estimates),
        {
            title: [_shown(row, estimates, ("density_unit",) if len(units) == 1 else ()) for row in rows],
            **(weighed if len(model_rows) <= _MOST_MODEL_ROWS else {}),
        },
        {"by": by, "level": level, "groups": [_with_models(row, models.get(row["group"], ())) for row in rows]},
        partial(estimates.to_frame, level),
        {"groups": _chart(estimates, rows, level, units)},
        code=lambda: estimates.grouping.call,
        appendix=lambda: {**(weighed if len(model_rows) > _MOST_MODEL_ROWS else {}), **_sensitivity(estimates)},
        level=level,
    )
    if estimates.example:
        name, whole = estimates.example
        first = summarise(whole, level)
        summary = replace(
            summary,
            facts=of_one(first.facts, name),
            background=of_one(first.background, name),
            assumptions=first.assumptions,
            methods=lambda: (
                f"We estimated the total separately for each of {plural(answered, 'group')} (by {by}) with unseen "
                f"{__version__}, in the way described here for {name}. {first.methods()}"
            ),
        )
    return _with_sum(summary, estimates) if estimates.grouping.add_up else summary


def _chart(estimates: Estimates, rows: Sequence[Row], level: float, units: Sequence[str]) -> Chart:
    densities = estimates.are_densities and len(units) == 1
    ends = DENSITY_ENDS if densities else {end: end for end in ("median", "low", "high")}
    name = f"{estimates.by} "  # which labels the axis, and so must differ from the name of any figure
    drawn = [{name: row["group"], **{end: row[column] for column, end in ends.items()}} for row in rows]
    return charts.interval_chart(
        f"By {estimates.by}", lambda: drawn, name, level, f"Density {units[0]}" if densities else "Total"
    )


def _with_sum(summary: Summary, estimates: Estimates) -> Summary:
    total, level = estimates.total, summary.level
    sentence = headline(total, level, f"in all, over {plural(len(estimates.outcomes), 'group')} by {estimates.by}")
    return replace(
        summary,
        headline=sentence,
        notes=(*estimates.total_notes, *summary.notes),
        assumptions=(_INDEPENDENT, *summary.assumptions),
        record={"total": total_record(total, level), **summary.record},
        charts={**summary.charts, "total": charts.total_chart(total, level, sentence, "Total over all groups")},
        total=total,
        methods=lambda: (
            f"{summary.methods()} The groups' posteriors were taken to be independent, and convolved to give that of "
            f"their sum. {sentence}."
        ),
    )


def _with_models(row: Row, models: Sequence[Row]) -> Row:
    return {**row, "models": models} if models else row


def _shown(row: Row, estimates: Estimates, said_above: Sequence[str]) -> Row:
    hidden = [*_ONLY_IN_FILES, *said_above, *(["group"] if estimates.labels(row["group"]) else [])]
    remark = "no answer" if row["error"] else "yes" if row["notes"] else None
    return {**{key: cell for key, cell in row.items() if key not in hidden}, "see notes": remark}


def _sensitivity(estimates: Estimates) -> dict[str, list[Row]]:
    if estimates.grouping.recipe.extras:
        return {}  # a sensitivity analysis or a plan is the main table
    rows = [row for row in sensitivity(estimates).rows() if not row["error"]]
    ranges: list[Row] = [{key: row[key] for key in ("group", *RANGE_COLUMNS)} for row in rows]
    return {"Sensitivity to the prior and to any assumption tried": ranges}


def _notes(estimates: Estimates) -> list[str]:
    """Groups with the same note share a line. Where that leaves too many, so do those with notes of the same kind."""
    said: list[tuple[str, Any, str]] = []
    for name, outcome in estimates.outcomes.items():
        if isinstance(outcome.total, UnseenError):
            said.append((name, type(outcome.total), f"No answer. {outcome.total}"))
        said += [(name, note.kind if isinstance(note, Note) else note, note) for note in outcome.notes]
    by_kind = len({words for *_, words in said}) > _MOST_NOTES
    alike: dict[Any, list[tuple[str, str]]] = {}
    for name, kind, words in said:
        alike.setdefault(kind if by_kind else words, []).append((name, words))
    return [_line(notes) for notes in alike.values()]


def _line(notes: Sequence[tuple[str, str]]) -> str:
    (first, words), names = notes[0], list(dict.fromkeys(name for name, _ in notes))
    if all(other == words for _, other in notes):
        return f"{_few(names)}: {words}"
    return f"{_few(names)} have notes of one kind, each given in the table that --table writes. For {first}: {words}"


def _few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
