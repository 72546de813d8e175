"""The summary of estimates by group."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from unseen.core.wording import plural
from unseen.decisions.sensitivity import sensitivity
from unseen.exact.posterior import Posterior
from unseen.groups import Estimates
from unseen.present import population
from unseen.present.decisions import interval_chart
from unseen.present.summary import Row, Summary, level_words
from unseen.priors.beta import Beta
from unseen.progress import track
from unseen.version import __version__

if TYPE_CHECKING:
    import pandas as pd

_MOST_NAMED = 8


def estimates_summary(estimates: Estimates, level: float) -> Summary:
    rows = estimates.rows(level)
    summary = groups_summary(rows, "group", estimates.by, level, partial(estimates.to_frame, level))
    answered = {name: result for name, result in estimates.results.items() if isinstance(result, Posterior)}
    if not answered:
        return summary
    name, first = next(iter(answered.items()))
    facts = population.inputs(first)
    facts = {key: words for key, words in facts.items() if key in ("Prior", "Limits")} | {
        f"Read, for {name}": facts["Read"],
        f"Data, for {name}": facts["Data"],
    }

    design = first.observations[0]
    detection = getattr(design, "prior", None) or getattr(design, "detection", None)
    on_detection = f", and that on detection {detection}" if isinstance(detection, Beta) else ""

    def methods() -> str:
        return (
            f"We estimated the total for each of {plural(len(answered), 'group')} (by {estimates.by}) separately, by "
            f"exact Bayesian inference with unseen {__version__}. {population.likelihood_words(first)} "
            f"The prior on each total was {first.prior}{on_detection}. We report posterior medians and "
            f"{level_words(level)} equal-tailed credible intervals."
        )

    def appendix() -> dict[str, list[Row]]:
        if "highest_top" in rows[0]:  # the main table has these columns already
            return {}
        groups = track(answered, "Trying other priors")
        moves: list[Row] = [{"group": group, **sensitivity(answered[group], level=level).brief()} for group in groups]
        return {"Sensitivity to the prior": moves}

    return replace(summary, facts=facts, methods=methods, code=lambda: estimates.call, appendix=appendix)


def groups_summary(
    rows: Sequence[Row], name: str, by: str, level: float, frame: Callable[[], "pd.DataFrame"]
) -> Summary:
    """One row per group, whose name is under the key `name`. Groups with the same note share one line."""
    answered = [row for row in rows if not row["error"]]
    groups: dict[str, list[str]] = {}
    for row in rows:
        if words := (f"No answer. {row['error']}" if row["error"] else row["notes"]):
            groups.setdefault(words, []).append(str(row[name]))
    notes = [f"{_few(names)}: {words}" for words, names in groups.items()]
    shown = [
        {key: cell for key, cell in row.items() if key not in ("notes", "error", "mean", "sd")}
        | {"see notes": "no answer" if row["error"] else "yes" if row["notes"] else None}
        for row in rows
    ]
    return Summary(
        f"Totals for {len(answered):,} of {plural(len(rows), 'group')} by {by}, with {level_words(level)} intervals",
        {},
        notes,
        {f"By {by}": shown},
        {"by": by, "level": level, "groups": [{"group": row[name], **row} for row in rows]},
        frame,
        {"groups": interval_chart(f"By {by}", lambda: rows, name, level)},
    )


def _few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
