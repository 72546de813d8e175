"""The one record that every output renders, and how its numbers and words are written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Row
from unseen.core.quantity import Quantity
from unseen.core.wording import figure, level_words, percent
from unseen.present.canvas import Canvas

if TYPE_CHECKING:
    import pandas as pd

_LEAST_WEIGHT = 0.001
_TITLES = {"ml": "max. lik.", "ml_se": "its se"}
_LONG_CELL = 20  # letters; a report wraps a longer one


class Chart(NamedTuple):
    title: str
    alt: str
    draw: Callable[[Canvas], None]
    in_report: bool = True


@dataclass(frozen=True)
class Summary:
    """Callables are for what is costly and only some outputs need."""

    headline: str
    facts: Mapping[str, str]  # what was read, and the model
    notes: Sequence[str]
    tables: Mapping[str, Sequence[Row]]  # short ones, by title
    record: Mapping[str, Any]  # for JSON; a value may be a function that gives it
    frame: Callable[[], "pd.DataFrame"]  # the whole table
    charts: Mapping[str, Chart]  # by kind, the main one first
    total: Distribution | None = None
    methods: Callable[[], str] = str
    code: Callable[[], str] = str  # Python that gives the result again
    appendix: Callable[[], Mapping[str, Sequence[Row]]] = field(default=dict)  # further tables, for the report
    findings: Mapping[str, str] = field(default_factory=dict)  # part of the answer, such as the number never seen
    assumptions: Sequence[str] = ()  # what no data of this kind can test
    background: Mapping[str, str] = field(default_factory=dict)  # priors and the like: for the report, or on request
    level: float = 0.95


def total_record(total: Distribution, level: float) -> dict[str, Any]:
    return {**total.summary(level), "level": level, "mode": total.mode(), "mean": total.mean(), "std": total.std()}


def with_weight(models: Sequence[Row]) -> list[Row]:
    """The models whose weight is 0.1% or more, the heaviest first."""
    return sorted((row for row in models if row["weight"] >= _LEAST_WEIGHT), key=lambda row: -row["weight"])


def of_one(facts: Mapping[str, str], which: str) -> dict[str, str]:
    """The facts of one model or group that stands for several. A name already says whose, if the one was several."""
    return {f"{name.partition(', for ')[0]}, for {which}": words for name, words in facts.items()}


def headline(total: Distribution | Quantity, level: float, noun: str) -> str:
    median, low, high = total.summary(level).values()
    if low == high:
        return f"Probably {figure(median)} {noun}; at least {level_words(level)} sure of exactly that"
    return f"Probably {figure(median)} {noun}; {level_words(level)} between {figure(low)} and {figure(high)}"


class ShownColumn(NamedTuple):
    title: str
    cells: list[str]
    words: bool  # and so aligned left

    @property
    def width(self) -> int:
        """The letters that it needs on a page, margins included, where titles and long cells wrap."""
        return 2 + min(max(map(len, [*self.title.split(), *self.cells])), _LONG_CELL)


def columns(rows: Sequence[Row]) -> list[ShownColumn]:
    """A table as it is shown, without its empty columns."""
    found = [
        ShownColumn(
            _TITLES.get(name, name.replace("_", " ")),
            [_cell(name, row[name]) for row in rows],
            isinstance(_first(rows, name), str),
        )
        for name in rows[0]
    ]
    return [column for column in found if any(column.cells)]


def _cell(name: str, value: Any) -> str:
    if name == "chance_of_increase" and value is not None:  # from draws, so never quite certain
        return _cell("weight", min(value, 0.9999))
    if name == "p_value" and value is not None and not 0.005 <= value <= 0.995:  # from a few hundred replicates
        return "under 0.005" if value < 0.5 else "over 0.995"
    if name == "weight":
        return percent(value) if value >= _LEAST_WEIGHT else "under 0.1%"
    return f"{value:,.2f}" if name == "log_evidence" else figure(value)


def _first(rows: Sequence[Row], name: str) -> Any:
    return next((row[name] for row in rows if row[name] is not None), None)
