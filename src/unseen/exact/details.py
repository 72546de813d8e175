"""What a posterior shows beside its total."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from unseen.core.exhibits import Details, Row
from unseen.exact.protocols import TOTAL
from unseen.exact.solution import Solution

Value = TypeVar("Value")


def details_of(solution: Solution, level: float) -> Details:
    total = solution.marginal(TOTAL)
    return _merged([observation.details(total, level) for observation in solution.model.observations])


def _merged(parts: Sequence[Details]) -> Details:
    return Details(
        headline=next((part.headline for part in parts if part.headline), ""),
        findings=_by_name(part.findings for part in parts),
        assumptions=list(dict.fromkeys(words for part in parts for words in part.assumptions)),
        tables=_by_name(part.tables for part in parts),
        appendix=partial(_appendix, parts),
        record=_by_name(part.record for part in parts),
        exhibits=_by_name(part.exhibits for part in parts),
        main_exhibit=next((part.main_exhibit for part in parts if part.main_exhibit), ""),
    )


def _appendix(parts: Sequence[Details]) -> dict[str, Sequence[Row]]:
    return _by_name(part.appendix() for part in parts)


def _by_name(mappings: Iterable[Mapping[str, Value]]) -> dict[str, Value]:
    """A name that an earlier survey has taken gets its own survey's number."""
    merged: dict[str, Value] = {}
    for place, mapping in enumerate(mappings, 1):
        merged |= {f"{name} (survey {place})" if name in merged else name: value for name, value in mapping.items()}
    return merged
