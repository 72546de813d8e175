"""What a design or a fitted model shows beside its total, as plain data. `present` lays it out and draws it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from unseen.core.heat import HeatMap
from unseen.numerics.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Series:
    """One set of marks. With `low` and `high`, a line gets a band and points get ranges.

    "observed" points stand out against what a model expects. "bars" take their edges as `x`, one more than `y`.
    A NaN breaks a line.
    """

    label: str
    x: Array
    y: Array
    style: Literal["line", "points", "observed", "bars"] = "line"
    low: Array | None = None
    high: Array | None = None


@dataclass(frozen=True)
class Graph:
    """Series on one pair of axes. With `categories`, x is a position among those names."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    categories: Sequence[str] = ()
    y_scale: Literal["linear", "sqrt", "log"] = "linear"
    title: str = ""


@dataclass(frozen=True)
class Map:
    """A panel for each layer of values at the cells (`x`, `y`), with any marks, such as traps, on top."""

    x: Array
    y: Array
    layers: Mapping[str, Array]
    marks: Sequence[Series] = ()
    unit: str = ""


@dataclass(frozen=True)
class Intervals:
    """The `median`, `low` and `high` of each row, which is called by its cell under `name`."""

    rows: Sequence[Row]
    name: str
    quantity: str = "Total"


@dataclass(frozen=True)
class Exhibit:
    """A picture, worked out only if it is drawn. Several graphs become the panels of one picture."""

    title: str
    alt: str
    content: Callable[[], Graph | Sequence[Graph] | Map | HeatMap | Intervals]


@dataclass(frozen=True)
class Details:
    """Everything is optional."""

    headline: str = ""
    """In place of "Probably 44 ...; 95% between 24 and 81"."""
    findings: Mapping[str, str] = field(default_factory=dict)
    """Short lines that are part of the answer, such as {"Completeness": "49% (38% to 62%)"}."""
    assumptions: Sequence[str] = ()
    """What no data of this kind can test, stated with the answer."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """What was read and which model was fitted, shown after the notes."""
    background: Mapping[str, str] = field(default_factory=dict)
    """Priors, sampling error and the like, which only the report and `--verbose` show."""
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    appendix: Callable[[], Mapping[str, Sequence[Row]]] = field(default=dict)
    """Tables that only the report shows."""
    record: Mapping[str, Any] = field(default_factory=dict)
    """Further keys for JSON."""
    exhibits: Mapping[str, Exhibit] = field(default_factory=dict)
    """By the `kind` that `plot` takes."""
    main_exhibit: str = ""
    """The kind to draw when none is asked for, if not the total."""


def merged(*parts: Details) -> Details:
    """All of them, in order. Where two have something of the same name, the first counts."""

    def joined(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        names = dict.fromkeys(name for mapping in mappings for name in mapping)
        return {name: next(mapping[name] for mapping in mappings if name in mapping) for name in names}

    named = ("findings", "facts", "background", "tables", "record", "exhibits")
    mappings: dict[str, Any] = {name: joined([getattr(part, name) for part in parts]) for name in named}
    return Details(
        headline=next((part.headline for part in parts if part.headline), ""),
        assumptions=tuple(dict.fromkeys(line for part in parts for line in part.assumptions)),
        appendix=lambda: joined([part.appendix() for part in parts]),
        main_exhibit=next((part.main_exhibit for part in parts if part.main_exhibit), ""),
        **mappings,
    )


def records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """A data frame's rows, its index included, as plain values with None for what is missing."""
    flat = frame.reset_index() if any(frame.index.names) else frame
    rows: list[dict[str, Any]] = flat.astype(object).where(flat.notna(), None).to_dict("records")
    return rows
