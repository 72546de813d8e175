"""The summaries of fits to many sites."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from unseen.core.wording import plural
from unseen.decisions.sensitivity import sensitivity
from unseen.errors import InputError
from unseen.present import charts, site_charts
from unseen.present.decisions import interval_chart
from unseen.present.groups import groups_summary
from unseen.present.summary import Chart, Row, Summary, figure, headline, records, total_record
from unseen.sites import GroupTotals, SitesFit
from unseen.sites.comparison import ranking_notes

_MOST_LISTED_SITES = 300
_MOST_CHANGES = 20
_MOST_IN_A_LINE = 6


def fit_summary(fit: SitesFit, change: Sequence[str] = ()) -> Summary:
    """With `per`, the change is shown between the two groups in `change`, or else from each group to the next."""
    sentence = headline(fit.total, fit.level, f"over {plural(fit.site_count, 'site')}")
    errors, likeliest = fit.sampling_error, fit.maximum_likelihood()
    predicted = f", {fit.never_visited:,} of them never visited and so predicted" * bool(fit.never_visited)
    facts = {
        "Read": fit.read,
        "Covers": f"{plural(fit.site_count, 'site')}{predicted}; at least {fit.known:,} are known to be there",
        "Model": fit.model_in_words,
        "Prior": fit.priors_in_words,
        "Sampling error": f"about ±{figure(round(errors['median'], 1))} on the median and "
        f"±{figure(round(max(errors['low'], errors['high']), 1))} on the interval's ends, from "
        f"{fit.effective_draws:,} effective draws (seed {fit.seed})",
        "Maximum likelihood": f"log likelihood {likeliest.log_likelihood:,.2f}, AIC {likeliest.aic:,.2f} "
        f"({likeliest.family}{'; at a boundary' * likeliest.at_boundary})",
    }
    coefficients = records(
        fit.coefficients.assign(ml=likeliest.coefficients["estimate"], ml_se=likeliest.coefficients["se"])
    )
    tables: dict[str, Sequence[Row]] = {"Coefficients (log scale for abundance, logit for detection)": coefficients}
    record: dict[str, Any] = {
        "total": total_record(fit.total, fit.level),
        "sites": fit.site_count,
        "never_visited": fit.never_visited,
        "known": fit.known,
        "design": fit.design,
        "formulas": fit.formulas,
        "families": records(fit.families),
        "coefficients": coefficients,
        "max_log_likelihood": likeliest.log_likelihood,
        "aic": likeliest.aic,
        "check": records(fit.check.statistics),
        "effective_draws": fit.effective_draws,
        "sampling_error": errors,
        "seed": fit.seed,
        "prior": fit.priors_in_words,
        "read": fit.read,
    }
    pictures, notes = _charts(fit, sentence), list(fit.notes)
    if fit.per:
        totals = fit.totals()
        record["totals"] = rows = records(totals.to_frame().rename_axis("group"))
        pairs = [change] if change else list(pairwise(totals)) if len(totals) <= _MOST_CHANGES else []
        record["changes"] = [_change(totals, before, after, fit.level) for before, after in pairs]
        notes += [
            f"The change from {row['from']} to {row['to']} is not like for like: the sites go from {row['sites']}."
            for row in record["changes"]
            if len(set(row["sites"].split(" to "))) > 1
        ]
        if len(rows) <= _MOST_IN_A_LINE:
            each = (f"{row['group']} has {row['median']:,} ({row['low']:,}–{row['high']:,})" for row in rows)
            facts = {f"Per {fit.per}": "; ".join(each), **facts}
        tables = {f"Total per {fit.per}": rows, "Change": record["changes"], **tables}
        pictures["totals"] = interval_chart(f"Total per {fit.per}", lambda: rows, "group", fit.level)

    def appendix() -> dict[str, Sequence[Row]]:
        sites = {"Each site": records(fit.sites)} if fit.site_count <= _MOST_LISTED_SITES else {}
        return {"Sensitivity to the prior": sensitivity(fit).rows, "Check of fit": record["check"], **sites}

    return Summary(
        sentence, facts, notes, tables, record, lambda: fit.sites, pictures, fit.total, lambda: fit.methods,
        lambda: fit.call, appendix,
    )  # fmt: skip


def with_prediction(summary: Summary, prediction: pd.DataFrame) -> Summary:
    """The table to write becomes that of the new sites."""
    rows = records(prediction)
    title = "New sites" + f" (the first {_MOST_LISTED_SITES})" * (len(rows) > _MOST_LISTED_SITES)
    tables = {**summary.tables, title: rows[:_MOST_LISTED_SITES]}
    return replace(summary, tables=tables, record={**summary.record, "prediction": rows}, frame=lambda: prediction)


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


def _change(totals: GroupTotals, before: str, after: str, level: float) -> Row:
    change = totals.change(before, after)
    return {
        "from": before,
        "to": after,
        **change.difference.summary(level),
        **dict(zip(("ratio", "ratio_low", "ratio_high"), change.ratio, strict=True)),
        "chance_of_increase": change.chance_of_increase,
        "sites": f"{change.sites[0]:,} to {change.sites[1]:,}",
    }


def _charts(fit: SitesFit, sentence: str) -> dict[str, Chart]:
    total = partial(
        charts.total_chart, total=fit.total, level=fit.level, title="Posterior", quantity="Total over all sites"
    )
    pictures = {
        "total": Chart("The total", f"Bar chart of the probability of each total. {sentence}.", total),
        "sites": interval_chart("Each site", lambda: records(fit.sites), "site", fit.level, "Abundance"),
    }
    if any(formula.strip(" ~") != "1" for formula in fit.formulas.values()):
        alt = "Expected abundance or detection against each covariate, with a band for the uncertainty."
        pictures["effects"] = Chart("Effects of the covariates", alt, partial(site_charts.effects, fit=fit))
    alt = "How often each count was observed, beside the range in surveys simulated from the fit."
    return pictures | {"check": Chart("Check of fit", alt, partial(site_charts.check_of_fit, fit=fit))}
