"""Draw the graphs that designs and fitted models describe."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.exhibits import Graph, Intervals, Map, Series
from unseen.core.heat import HeatMap
from unseen.core.wording import figure, level_words
from unseen.numerics.arrays import Array
from unseen.present.canvas import HEIGHT, Canvas
from unseen.present.charts import COLOURS, DASHES, MARKERS, ORANGE, count_axis, intervals, label, legend, title
from unseen.present.maps import draw_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTERS_ACROSS = 60  # of tick labels that fit side by side under a full-width graph
_MOST_TICKS = 45  # of upright labels, likewise
_LONGEST_NAME = 40
_MOST_MARKED = 30  # a line through so few values joins estimates, such as yearly ones, and is not a curve
_LETTER = 0.06  # inches, in an upright label


def draw_exhibit(canvas: Canvas, content: Graph | Sequence[Graph] | Map | HeatMap | Intervals, level: float) -> None:
    match content:
        case Map():
            draw_map(canvas, content)
        case HeatMap():
            _heat_map(canvas.axes(), content)
        case Intervals():
            intervals(canvas, content.rows, content.name, level, content.quantity)
        case Graph():
            _graphs(canvas, [_with_title(content, level)])
        case _:
            _graphs(canvas, content)


def _with_title(graph: Graph, level: float) -> Graph:
    """A lone estimate has no legend to say what its band is."""
    first, *others = graph.series
    if graph.title or others or first.low is None:
        return graph
    return replace(graph, title=f"Median and {level_words(level)} interval")


def _heat_map(axes: "Axes", content: HeatMap) -> None:
    mesh = axes.pcolormesh(
        content.x, content.y, content.mass.T / content.mass.max(), cmap="Blues", vmin=0, rasterized=True
    )
    axes.set(xlim=(content.x[0], content.x[-1]), ylabel=label(content.y_label, 40))
    count_axis(axes, "x", content.x_label, logarithmic=content.x_scale == "log")
    axes.figure.colorbar(mesh, ax=axes, label="Posterior probability, relative to the peak")


def _graphs(canvas: Canvas, graphs: Sequence[Graph]) -> None:
    columns = min(len(graphs), 2 if len(graphs) <= 4 else 3)
    if len(graphs) <= 3 and any(_upright_letters(graph, columns) for graph in graphs):
        columns = 1  # long names need the page's whole width
    rows = [graphs[start : start + columns] for start in range(0, len(graphs), columns)]
    names = sum(_LETTER * max(_upright_letters(graph, columns) for graph in row) for row in rows)
    height = names + (HEIGHT if len(graphs) == 1 else 0.5 + 2.4 * len(rows))
    panels = canvas.panels(len(graphs), columns=columns, height=height)
    for axes, graph in zip(panels, graphs, strict=True):
        _graph(axes, graph, columns)
    keyed = [axes for axes in panels if len(axes.get_legend_handles_labels()[1]) > 1]
    keys = {tuple(axes.get_legend_handles_labels()[1]) for axes in keyed}
    if len(panels) > 1 and len(keys) == 1 and not canvas.given:  # one legend above all, where it hides nothing
        canvas.figure.legend(*keyed[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    else:
        for axes in keyed:
            legend(axes)


def _upright_letters(graph: Graph, columns: int) -> int:
    """The length of the categories' names if they must stand upright, or 0 if they fit side by side, wrapped."""
    room = _LETTERS_ACROSS // (columns * max(len(graph.categories), 1))
    words = [word for name in graph.categories for word in name.split()]
    if all(len(word) <= room for word in words) and all(len(name) <= 2 * room for name in graph.categories):
        return 0
    return min(max(map(len, graph.categories)), _LONGEST_NAME)


def _graph(axes: "Axes", graph: Graph, columns: int) -> None:
    modelled = [series for series in graph.series if series.style in ("line", "points")]
    for place, series in enumerate(modelled):
        _modelled(axes, series, place, columns)
    for series in graph.series:
        if series.style == "bars":
            widths = np.diff(series.x)
            axes.bar(
                series.x[:-1],
                series.y,
                widths,
                align="edge",
                color="0.88",
                edgecolor="0.5",
                linewidth=0.6,
                zorder=0.8,
                label=label(series.label),
            )
        elif series.style == "observed":
            if series.low is not None and series.high is not None:
                axes.vlines(series.x, series.low, series.high, color=ORANGE, linewidth=1)
            axes.plot(series.x, series.y, "o", color=ORANGE, markersize=4, clip_on=False, label=label(series.label))
    _x_axis(axes, graph, columns)
    _y_axis(axes, graph, columns)
    title(axes, label(graph.title, 80 // columns))


def _modelled(axes: "Axes", series: Series, place: int, columns: int) -> None:
    colour, name = COLOURS[place % len(COLOURS)], label(series.label)
    if series.low is not None and series.high is not None:
        shade: dict[str, Any] = {"color": colour, "alpha": 0.3}
        if series.style == "line":
            axes.fill_between(series.x, series.low, series.high, linewidth=0, **shade)
        else:
            width = min(6, 250 / columns / max(len(series.x), 1))
            axes.vlines(series.x, series.low, series.high, linewidth=width, **shade)
    if series.style == "line":
        yearly = len(series.x) <= _MOST_MARKED and _are_whole(series.x)
        dashes, marker = DASHES[place % len(DASHES)], "o" if yearly else ""
        axes.plot(series.x, series.y, color=colour, linestyle=dashes, marker=marker, markersize=3.5, label=name)
    else:
        axes.plot(
            series.x, series.y, MARKERS[place % len(MARKERS)], color=colour, markersize=4.5, clip_on=False, label=name
        )


def _are_whole(values: Array) -> bool:
    numbers = np.asarray(values, float)
    return bool(np.all(numbers[np.isfinite(numbers)] % 1 == 0))


def _x_axis(axes: "Axes", graph: Graph, columns: int) -> None:
    axes.set_xlabel(label(graph.x_label, 80 // columns))
    if not graph.categories:
        whole = all(_are_whole(series.x) for series in graph.series)  # years and occasions have no halves
        axes.locator_params("x", nbins=8 if columns == 1 else 4, integer=whole)
        axes.ticklabel_format(axis="x", useOffset=False)
        return
    count = len(graph.categories)
    if _upright_letters(graph, columns):
        names, step = (
            [label(name, _LONGEST_NAME, 1) for name in graph.categories],
            math.ceil(count * columns / _MOST_TICKS),
        )
        axes.set_xticks(range(0, count, step), names[::step], rotation=90, fontsize=8)
    else:
        axes.set_xticks(
            range(count), [label(name, _LETTERS_ACROSS // (columns * count), 4) for name in graph.categories]
        )
    axes.set_xlim(-0.6, count - 0.4)


def _y_axis(axes: "Axes", graph: Graph, columns: int) -> None:
    scale = {"linear": "", "sqrt": " (square-root scale)", "log": " (log scale)"}[graph.y_scale]
    words = label(graph.y_label, 50)
    axes.set_ylabel(words + (scale.replace(" (", "\n(") if len(words + scale) > 25 else scale))
    if graph.y_scale == "log":
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(lambda value, _: figure(float(value)))
        return
    if graph.y_scale == "sqrt":
        axes.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    if axes.dataLim.y0 >= 0:  # counts and chances are read against zero
        axes.set_ylim(0, 1.08 * axes.dataLim.y1 or 1)
    if graph.y_scale == "sqrt":
        roots = np.linspace(0, math.sqrt(axes.get_ylim()[1]), 7)[:-1]
        axes.set_yticks(sorted({round(float(f"{root**2:.1g}")) for root in roots}))  # this scale is for counts
    axes.yaxis.set_major_formatter(lambda value, _: figure(round(float(value), 12)))
