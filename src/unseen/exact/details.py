"""What a posterior shows beside its total."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from unseen.core.exhibits import Details, Exhibit, Row
from unseen.core.heat import HeatMap
from unseen.exact import pictures
from unseen.exact.advance import Advanced
from unseen.exact.average import Average

if TYPE_CHECKING:
    from unseen.exact.posterior import Posterior

Value = TypeVar("Value")


def details_of(posterior: "Posterior", level: float) -> Details:
    own = [observation.details(posterior.total, level) for observation in posterior.model.observations]
    return _merged([*own, *_continuous(posterior, level), *_detection(posterior), *_change(posterior)])


def _continuous(posterior: "Posterior", level: float) -> Iterator[Details]:
    for place, name in enumerate(posterior.continuous):
        unknown = posterior.cloud.marginal(name)
        median, low, high = unknown.summary(level).values()
        content = partial(pictures.total_against_unknown, posterior.cloud, posterior.total, name)
        yield Details(
            findings={name: f"{median:.3g} ({low:.3g} to {high:.3g})"},
            exhibits={name if place else "joint": _joint(name, content)},
        )
    if posterior.continuous:
        marginals = {name: posterior.cloud.marginal(name) for name in posterior.continuous}
        rows = [{"unknown": name, **each.summary(level), "mean": each.mean()} for name, each in marginals.items()]
        yield Details(record={"continuous": rows})


def _detection(posterior: "Posterior") -> Iterator[Details]:
    if len(posterior.unknowns) == 1 and not posterior.continuous and posterior.detection:
        solution = posterior.solution
        parts = [(1.0, solution)]
        if isinstance(solution, Average):
            parts = [(solution.weights[model], part) for model, part in solution.parts.items()]
        name, rate = next(iter(posterior.detection.items()))
        content = partial(pictures.total_against_rate, parts, posterior.total, name, rate)
        yield Details(exhibits={"joint": _joint(name, content)})


def _change(posterior: "Posterior") -> Iterator[Details]:
    if isinstance(posterior.prior, Advanced):
        yield Details(assumptions=["Survival and the expected arrivals between looks are known exactly."])


def _joint(name: str, content: Callable[[], HeatMap]) -> Exhibit:
    alt = f"Heat map of the probability of each combination of the total and {name}."
    return Exhibit(f"The total against {name}", alt, content)


def _merged(parts: Sequence[Details]) -> Details:
    return Details(
        headline=next((part.headline for part in parts if part.headline), ""),
        findings=_by_name(part.findings for part in parts),
        assumptions=list(dict.fromkeys(words for part in parts for words in part.assumptions)),
        facts=_by_name(part.facts for part in parts),
        background=_by_name(part.background for part in parts),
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
