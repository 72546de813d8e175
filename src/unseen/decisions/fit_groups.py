"""One fit for each group in a table, in parallel."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

import pandas as pd

from unseen.core.validation import flag, whole_number
from unseen.core.wording import shown
from unseen.decisions.ranking import METHOD, compare_sites, ranking_notes
from unseen.decisions.sensitivity import sensitivity as under_other_priors
from unseen.errors import InputError, UnseenError
from unseen.models import find_model
from unseen.progress import track
from unseen.regression.request import Request
from unseen.regression.wording import settings_in_words
from unseen.tables import Table, column_names, read_table
from unseen.version import __version__

# Starting worker processes takes about as long as fitting this many small groups.
_FEW_GROUPS = 24
_COUNTED = ["sites", "known", "median", "low", "high"]
_FITTED = [*_COUNTED, "mean", "sd", "family", "effective_draws", "sampling_error"]
_RANKED = ["best", "lead", "lead_se"]
_SWAYED = ["lowest_median", "highest_median", "highest_top"]
_MODEL_OPTIONS = ("abundance", "occupancy", "detection", "family", "coefficient_prior")


def fit_groups(
    data: object,
    by: str | Sequence[str],
    *arguments: Any,
    model: Any = "fit_sites",
    jobs: int | None = None,
    rivals: Mapping[str, Mapping[str, Any]] | None = None,
    sensitivity: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Fit each group of rows, such as each species, on its own. Other arguments are those of `fit_sites`.

    The result has a row for each group; `sampling_error` is the largest among its median and the interval's ends.
    A group that cannot be fitted has its reason under `error`, and no numbers.

    Parameters
    ----------
    jobs
        The number of processes, or -1 for all. By default all are used if there are many groups.
    rivals
        Models by name, each with its own `abundance`, `detection`, `family` or `coefficient_prior`. A row is then that
        of the `best` at predicting a site left out, with its `lead` over the next.
    sensitivity
        Add the range of the answer under other priors.
    """
    from joblib import Parallel, delayed

    function, kind = find_model(model)
    options = dict(list(signature(function).bind_partial(data, *arguments).arguments.items())[1:]) | options
    settings, by, sensitivity = Request.of(kind, **options), column_names(by), flag(sensitivity, "sensitivity")
    if settings.per:
        raise InputError("`fit_groups` gives one row per group, so it cannot take `per`. Name both columns in `by`.")
    models = {"": settings} if rivals is None else _checked_rivals(rivals, kind, options)
    groups, tables = settings.split(read_table(data, settings.reading), by)
    if jobs is None:
        jobs = 1 if len(groups) * (len(models) + 4 * sensitivity) < _FEW_GROUPS else -1
    elif jobs != -1:
        jobs = whole_number(jobs, "The `jobs` option", least=1, most=1024)
    tasks = (delayed(_row)(models, table, sensitivity) for table in tables)
    rows = list(track(Parallel(jobs, return_as="generator")(tasks), "Fitting groups", total=len(groups)))
    columns = [*_FITTED, *_RANKED * bool(rivals), *_SWAYED * sensitivity, "notes", "error"]
    frame = pd.DataFrame(rows, pd.Index(groups, name=by), columns)
    frame = frame.astype(dict.fromkeys([*_COUNTED, "effective_draws", *_SWAYED * sensitivity], "Int64"))

    model = f" Each group has the total of its best model, judged by {METHOD}." * bool(rivals)
    facts = {"Model": model}
    # What was read and the priors differ between groups only in their numbers, so the first stands for all.
    for name, row in zip(groups, rows, strict=True):
        if not row["error"]:
            facts["Model"] = model = row["model"] + model
            facts |= {f"Read, for {name}": row["read"], f"Prior, for {name}": row["prior"]}
            model += f" The priors for {name} serve as an example. {row['prior']}"
            break
    frame.attrs = {
        "level": settings.level,
        "facts": facts,
        "methods": f"We fitted each {by} separately with unseen {__version__}. {model}",
        "call": settings.call("fit_groups", data=data, by=by, rivals=rivals, sensitivity=sensitivity or None),
    }
    return frame


def _checked_rivals(rivals: object, kind: Any, shared: dict[str, Any]) -> dict[str, Request]:
    if not isinstance(rivals, Mapping) or len(rivals) < 2 or not all(isinstance(r, Mapping) for r in rivals.values()):
        raise InputError('Give at least two `rivals`, as in {"constant": {}, "habitat": {"abundance": "forest"}}.')
    if others := [option for rival in rivals.values() for option in rival if option not in _MODEL_OPTIONS]:
        raise InputError(f"Rivals cannot differ in {shown(others[0])}, but only in {', '.join(_MODEL_OPTIONS)}.")
    return {str(name): Request.of(kind, **shared | dict(rival)) for name, rival in rivals.items()}


def _row(models: dict[str, Request], table: Table | InputError, sensitivity: bool) -> dict[str, Any]:
    try:
        if isinstance(table, InputError):
            raise table
        fits = {name: settings.fit(table) for name, settings in models.items()}
        best, ranked, doubts = "", {}, []
        if len(fits) > 1:
            ranking = compare_sites(fits)
            best, second, doubts = ranking.index[0], ranking.iloc[1], ranking_notes(ranking)
            ranked = {"best": best, "lead": abs(second["difference"]), "lead_se": second["difference_se"]}
        fit = fits[best]
        return {
            **fit.brief(),
            **ranked,
            **(under_other_priors(fit).brief() if sensitivity else {}),
            "notes": " ".join([*fit.notes, *doubts]),
            "error": "",
            "read": fit.read,
            "model": settings_in_words(fit.model),
            "prior": fit.priors_in_words,
        }
    except Exception as error:  # whatever goes wrong in one group, the others are kept
        return {"family": "", "notes": "", "error": str(error) if isinstance(error, UnseenError) else repr(error)}
