"""The summaries of tables of fits."""

from dataclasses import replace
from functools import partial

import pandas as pd

from unseen.decisions.ranking import ranking_notes
from unseen.errors import InputError
from unseen.present import site_charts
from unseen.present.groups import groups_summary
from unseen.present.summary import Chart, Summary, records


def frame_summary(frame: pd.DataFrame) -> Summary:
    """Of the table from `fit_groups` or `compare_sites`, which says in its `attrs` how it was made."""
    if "facts" not in frame.attrs:
        raise InputError(
            "Of data frames, only those from `fit_groups` and `compare_sites` can be shown. "
            "Give the fit itself, or `unseen.sensitivity(fit)`."
        )
    if "elpd" in frame:
        summary = _ranking_summary(frame)
    else:
        by, rows = str(frame.index.name), records(frame.rename_axis("group"))
        summary = groups_summary(rows, "group", by, frame.attrs["level"], lambda: frame.rename_axis("group"))
    return replace(
        summary, facts=frame.attrs["facts"], methods=lambda: frame.attrs["methods"], code=lambda: frame.attrs["call"]
    )


def _ranking_summary(frame: pd.DataFrame) -> Summary:
    rows, notes = records(frame), ranking_notes(frame)
    sentence = f"Best at predicting a site that was left out: {rows[0]['model']}"
    picture = Chart("The models", f"Each model's score. {sentence}.", partial(site_charts.ranking, rows=rows))
    return Summary(
        sentence, {}, notes, {"Leaving one site out": rows}, {"models": rows}, lambda: frame, {"models": picture}
    )
