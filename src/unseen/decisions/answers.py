"""What the verbs ask of any answer, be it a posterior, a fit or a choice among several of them."""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Row
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.uncertain import checked_level
from unseen.core.units import measure
from unseen.errors import InputError

if TYPE_CHECKING:
    from unseen.regression.fit import Fit


def is_fit(result: Any) -> "TypeGuard[Fit[Any]]":
    """Until the fitted models have been loaded there is no fit, so asking never costs their import."""
    module = sys.modules.get("unseen.regression.fit")
    return module is not None and isinstance(result, module.Fit)


def answer_of(result: Any) -> Distribution | Quantity:
    """The figure to quote: the total or, for a fit that has no region, the density."""
    return result.answer if is_fit(result) else result.total


def quantity_of(result: Any) -> str:
    return f"Animals per {measure(result.density_unit)}" if isinstance(answer_of(result), Quantity) else "Total"


def leader_of(result: Any) -> Any:
    """The best of a comparison or a ranking, or else the result itself."""
    return getattr(result, "leader", result)


def typed(result: Any) -> Any:
    """The result itself, if this is the data frame made from one."""
    module = sys.modules.get("unseen.decisions.frames")
    return result.result if module is not None and isinstance(result, module.ResultFrame) else result


def level_for(result: Any, level: float | None) -> float:
    """A result that was worked out at a level of its own keeps it."""
    own: float | None = getattr(result, "level", None)
    if isinstance(own, float) and level not in (None, own):
        raise InputError(f"This result was made at level {own}. For another, give `level` when you make it.")
    return own if isinstance(own, float) else checked_level(0.95 if level is None else level)


def kind_of(note: str) -> NoteKind:
    """An observation of a user's own may give its notes as plain text."""
    return note.kind if isinstance(note, Note) else NoteKind.MODEL


def by_name(entries: Iterable[Any]) -> list[tuple[Any, Any]]:
    """Things given one by one, with no name, or in mappings by name."""
    return [pair for each in entries for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])]


def distinctly_named(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for place, (name, each) in enumerate(named, 1):
        found[f"{name} ({place})" if name in found else name] = each
    return found


def model_rows(result: Any, level: float) -> tuple[Row, ...]:
    """Each model that an answer averages over, with its weight and its own total."""
    models = result.models if len(result.models) > 1 else {}
    return tuple(
        {"model": name, "weight": weight, **(result.answer_under(name) if is_fit(result) else total.summary(level))}
        for name, (weight, total) in models.items()
    )
