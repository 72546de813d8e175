"""One fit for each group in a table, in parallel."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from unseen.errors import InputError, UnseenError
from unseen.exact.values import whole_number
from unseen.progress import track
from unseen.sites.fitting import Settings, checked_settings
from unseen.sites.totals import describe_total
from unseen.sites.wording import groups_paragraph, settings_in_words
from unseen.tables import Table, column_names, read_table

# Starting worker processes takes about as long as fitting this many small groups.
_FEW_GROUPS = 24
_COUNTED = ["sites", "known", "median", "low", "high"]
_COLUMNS = [*_COUNTED, "mean", "sd", "family", "effective_draws", "sampling_error", "notes", "error"]


def fit_groups(
    data: object, by: str | Sequence[str], *arguments: Any, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Fit each group of rows, such as each species, on its own. Other arguments are those of `fit_sites`.

    The result has a row for each group; `sampling_error` is the largest among its median and the interval's ends.
    A group that cannot be fitted has its reason under `error`, and no numbers.
    `jobs` is the number of processes, or -1 for all; by default all are used if there are many groups.
    """
    from joblib import Parallel, delayed

    settings, by = checked_settings(*arguments, **options), column_names(by)
    if settings.per:
        raise InputError("`fit_groups` gives one row per group, so it cannot take `per`. Name both columns in `by`.")
    groups = read_table(data, settings.reading).split(by)
    if jobs is None:
        jobs = 1 if len(groups) < _FEW_GROUPS else -1
    elif jobs != -1:
        jobs = whole_number(jobs, "The `jobs` option", least=1, most=1024)
    results = Parallel(jobs, return_as="generator")(delayed(_row)(settings, table) for table in groups.values())
    rows = list(track(results, "Fitting groups", total=len(groups)))
    frame = pd.DataFrame(rows, pd.Index(list(groups), name=by), _COLUMNS)
    frame = frame.astype(dict.fromkeys([*_COUNTED, "effective_draws"], "Int64"))

    model = settings_in_words(settings.design, settings.families, settings.formulas)
    facts = {"Model": model}
    # What was read and the priors differ between groups only in their numbers, so the first stands for all.
    for name, row in zip(groups, rows, strict=True):
        if not row["error"]:
            facts |= {f"Read, for {name}": row["read"], f"Prior, for {name}": row["prior"]}
            model += f" The priors for {name} serve as an example. {row['prior']}"
            break
    frame.attrs = {
        "level": settings.level,
        "facts": facts,
        "methods": groups_paragraph(by, model, settings.seed),
        "call": settings.call("fit_groups", data=data, by=by),
    }
    return frame


def _row(settings: Settings, table: Table) -> dict[str, Any]:
    try:
        fit = settings.fit(table)
        return {
            "sites": fit.site_count,
            "known": fit.known,
            **describe_total(fit.total, fit.level),
            "family": fit.family,
            "effective_draws": fit.effective_draws,
            "sampling_error": round(max(fit.sampling_error.values()), 1),
            "notes": " ".join(fit.notes),
            "error": "",
            "read": fit.read,
            "prior": fit.priors_in_words,
        }
    except Exception as error:  # whatever goes wrong in one group, the others are kept
        return {"family": "", "notes": "", "error": str(error) if isinstance(error, UnseenError) else repr(error)}
