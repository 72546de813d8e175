"""One fit for each group in a table, such as each species."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from inspect import signature
from typing import Any

from unseen.core.validation import flag
from unseen.core.wording import shown
from unseen.decisions.frames import ResultFrame
from unseen.decisions.grouping import Grouping
from unseen.decisions.ranking import rank_or_compare
from unseen.decisions.recipes import Recipe
from unseen.decisions.sensitivity import sensitivity as try_alternatives
from unseen.errors import InputError
from unseen.models import find_model
from unseen.regression.request import Request
from unseen.tables import ReadOptions, column_names

_SHARED_BY_RIVALS = ("seed", "level", "draws", "per", *(field.name for field in fields(ReadOptions)))


def fit_groups(
    data: object,
    by: str | Sequence[str],
    *arguments: Any,
    model: Any = "fit_sites",
    jobs: int | None = None,
    rivals: Mapping[str, Mapping[str, Any]] | None = None,
    sensitivity: bool = False,
    sum: bool = False,
    **options: Any,
) -> ResultFrame:
    """Fit each group of rows, such as each species, on its own. One that fails loses no other.

    Parameters
    ----------
    data
        A file or a data frame.
    by
        The column whose values name the groups, or several columns.
    arguments, options
        Those of the `model`.
    model
        The function that fits one group, such as `unseen.fit_occupancy`, or its name.
    jobs
        The number of processes, or -1 for all. By default all are used once the groups prove slow.
    rivals
        Models by name, each with its own formulas, family or prior. A row is then that of the `best` at predicting a
        site left out, with its `lead` over the next. Fits that have no sites are averaged by their evidence.
    sensitivity
        Add the range of the answer under other priors.
    sum
        Make plots and reports lead with the sum over the groups. The result has it as `total` in any case.

    Returns
    -------
    DataFrame
        A row for each group; `sampling_error` is the largest among its median and the interval's ends. A group that
        cannot be fitted has its reason under `error`, and no numbers. The frame's `total` is the posterior of the sum.

    Examples
    --------
    >>> import pandas as pd, unseen
    >>> ponds = {name: unseen.simulate_sites(20, 3, mean, 0.6, seed=1) for name, mean in (("teal", 2), ("coot", 9))}
    >>> counts = pd.concat(table.assign(species=name) for name, table in ponds.items())
    >>> birds = fit_groups(counts, "species", family="poisson")
    >>> birds["sites"].to_dict(), birds.total.ends[0] >= birds["known"].sum().item()
    ({'teal': 20, 'coot': 20}, True)
    """
    positional = signature(find_model(model)[0]).bind_partial(data, *arguments).arguments
    options = dict(list(positional.items())[1:]) | options
    grouping = fit_grouping(model, data, by, options, jobs=jobs, add_up=flag(sum, "sum"), rivals=rivals)
    if flag(sensitivity, "sensitivity"):
        grouping = grouping.also(try_alternatives, f"unseen.sensitivity({grouping.call})")
    estimates = grouping.run()
    table = estimates.to_frame(whole_numbers="Int64").set_index("group").rename_axis(estimates.by)
    return ResultFrame.of(estimates, table.assign(error=table["error"].fillna("").astype(str)))


def fit_grouping(
    model: Any,
    data: object,
    by: str | Sequence[str],
    options: dict[str, Any],
    *,
    jobs: int | None,
    add_up: bool,
    rivals: object = None,
) -> Grouping:
    function, kind = find_model(model)
    request, by = Request.of(kind, **options), column_names(by)
    if request.per:
        raise InputError("`fit_groups` gives one row per group, so it cannot take `per`. Name both columns in `by`.")
    recipe = Recipe({"": request}, request.level)
    if rivals is not None:
        requests = {str(name): Request.of(kind, **options | dict(own)) for name, own in _checked(rivals).items()}
        recipe = Recipe(requests, request.level, rank_or_compare)
    call = request.call("fit_groups", data=data, by=by, model=function.__name__, rivals=rivals, sum=add_up or None)
    return Grouping(recipe, data, by, jobs, add_up, call)


def _checked(rivals: object) -> Mapping[Any, Mapping[str, Any]]:
    if not isinstance(rivals, Mapping) or len(rivals) < 2 or not all(isinstance(r, Mapping) for r in rivals.values()):
        raise InputError('Give at least two `rivals`, as in {"constant": {}, "habitat": {"abundance": "forest"}}.')
    if shared := [option for rival in rivals.values() for option in rival if option in _SHARED_BY_RIVALS]:
        raise InputError(f"Rivals cannot differ in {shown(shared[0])}, but only in their model and its priors.")
    return rivals
