"""What a posterior shows beside its total."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from unseen.core.exhibits import Details, Exhibit, merged
from unseen.core.heat import HeatMap
from unseen.core.wording import with_interval
from unseen.exact import pictures
from unseen.exact.advance import Advanced
from unseen.exact.average import Average

if TYPE_CHECKING:
    from unseen.exact.posterior import Posterior


def details_of(posterior: "Posterior", level: float) -> Details:
    own = [observation.details(posterior.total, level) for observation in posterior.model.observations]
    return merged(*_numbered(own), *_continuous(posterior, level), *_detection(posterior), *_change(posterior))


def _numbered(surveys: Sequence[Details]) -> Iterator[Details]:
    """A finding or table whose name an earlier survey has taken gets its own survey's number."""
    taken: set[str] = set()
    for place, survey in enumerate(surveys, 1):
        names = {
            name: f"{name} (survey {place})" if name in taken else name for name in (*survey.findings, *survey.tables)
        }
        taken.update(names)
        findings = {names[name]: words for name, words in survey.findings.items()}
        yield replace(survey, findings=findings, tables={names[name]: rows for name, rows in survey.tables.items()})


def _continuous(posterior: "Posterior", level: float) -> Iterator[Details]:
    rows = []
    for place, name in enumerate(posterior.continuous):
        unknown = posterior.cloud.marginal(name)
        rows.append({"unknown": name, **unknown.summary(level), "mean": unknown.mean()})
        content = partial(pictures.total_against_unknown, posterior.cloud, posterior.total, name)
        yield Details(
            findings={name: with_interval(rows[-1])}, exhibits={name if place else "joint": _joint(name, content)}
        )
    if rows:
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
