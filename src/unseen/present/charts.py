"""Pieces that several pictures share. Matplotlib itself is loaded by `plots`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.present.bins import Bins, visible
from unseen.present.summary import Row, figure, level_words, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

BLUE, PALE, GREY, ORANGE = "#1f6096", "#a9c7e0", "#8f979e", "#c8571b"
COLOURS = (BLUE, "#1b8a6b", "#7b4ea3", "#b8860b", "#b03060", "#444444")  # orange is kept for what was observed
MARKERS = "osD^vP<>X"
MOST_BARS = 110
LONG_INTERVAL = 8  # in medians; one this long calls for a log scale
_MOST_LABELS = 40


def title(axes: "Axes", text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10)


def label(text: Any, most: int = 60) -> str:
    """Users' text as a label: short, and with no dollar sign read as mathematics."""
    words = printable(str(text))
    return (words if len(words) <= most else words[: most - 1] + "…").replace("$", r"\$")


def count_axis(axes: "Axes", which: str, title: str, *, logarithmic: bool = False) -> None:
    axis: Axis = getattr(axes, f"{which}axis")
    if logarithmic:
        getattr(axes, f"set_{which}scale")("symlog", linthresh=1, linscale=0.4)
        if getattr(axes, f"get_autoscale{which}_on")():  # or else the margin runs into negative totals
            low, high = axis.get_data_interval()
            getattr(axes, f"set_{which}lim")(max(low, 0) / 1.2 - 0.2, high * 1.2)
        low, high = axis.get_view_interval()
        locator: Any = axis.get_major_locator()
        locator.set_params(subs=[1, 2, 5] if max(high, 1) / max(low, 1) < 300 else [1], numticks=7)
    else:
        axes.locator_params(which, integer=True, min_n_ticks=1, nbins=4 if axis.get_view_interval()[1] > 1e6 else 8)  # type: ignore[arg-type]
    axis.set_major_formatter(lambda value, _: f"{value:.0e}" if logarithmic and value >= 1e6 else figure(round(value)))
    axis.set_label_text(f"{label(title)} (log scale)" if logarithmic else label(title))


def bars(axes: "Axes", bins: Bins, total: Distribution, colours: Any) -> None:
    widths, masses = np.diff(bins.edges), bins.masses(total)
    if bins.geometric:  # rounding makes the first bars unequal, so heights are per doubling
        masses = masses / np.log2((bins.edges[1:] + 0.5) / (bins.edges[:-1] + 0.5))
    gap = 0.0 if bins.geometric else 0.15
    lefts = bins.edges[:-1] - 0.5 + gap * widths / 2
    axes.bar(lefts, masses, widths * (1 - gap), align="edge", color=colours, linewidth=0)
    each = " per doubling" if bins.geometric else f"\nper {figure(int(widths[0]))}" * int(widths[0] > 1)
    axes.set_ylabel(f"Probability{each}")
    axes.set_xlim(bins.edges[0] - 0.5, bins.edges[-1] - 0.5)


def answer_bars(axes: "Axes", bins: Bins, total: Distribution, level: float, title: str) -> None:
    median, low, high = total.summary(level).values()
    bars(axes, bins, total, np.where((bins.edges[1:] > float(low)) & (bins.edges[:-1] <= float(high)), BLUE, PALE))
    interval = f"{level_words(level)} interval (dark) {figure(low)} to {figure(high)}"
    axes.set_title(("\n" if len(interval) > 45 else " ").join([f"{title}: median {figure(median)},", interval]))


def total_chart(canvas: "Figure", total: Distribution, level: float, title: str, quantity: str) -> None:
    axes, bins = canvas.subplots(), Bins.covering(*visible(total, 0.001), MOST_BARS // 2)
    answer_bars(axes, bins, total, level, title)
    count_axis(axes, "x", quantity, logarithmic=bins.geometric)


def intervals(canvas: "Figure", rows: Sequence[Row], name: str, level: float, quantity: str = "Total") -> None:
    """Each row's median and interval: by name if they are few, and else in rank order."""
    axes = canvas.subplots()
    named = len(rows) <= _MOST_LABELS
    answered = [row for row in rows if row["median"] is not None]
    if not named:
        rows = sorted(answered, key=lambda row: (row["median"], row["high"]))
        rows = rows[:: len(rows) // 1000 + 1]
    places = [at for at, row in enumerate(rows) if row["median"] is not None]
    low, median, high = (np.array([float(rows[at][end]) for at in places]) for end in ("low", "median", "high"))
    wide = bool(places and high.max() > LONG_INTERVAL * (np.median(median) + 1))
    if named:
        canvas.set_figheight(1.3 + 0.27 * len(rows))
        axes.hlines(places, low, high, color=BLUE, linewidth=1.8)
        axes.plot(median, places, "o", color=BLUE, markersize=5)
        axes.set_yticks(range(len(rows)), [label(row[name], 42) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        for at in set(range(len(rows))) - set(places):
            problem = label(rows[at].get("problem") or "no answer")
            axes.text(
                0.02, at, problem, transform=axes.get_yaxis_transform(), va="center", style="italic", color="0.35"
            )
        axes.grid(axis="x", color="0.9")
    else:
        ranks = np.linspace(1, len(answered), len(places))
        axes.vlines(ranks, low, high, color=PALE, linewidth=min(3, 320 / max(len(places), 1)))
        axes.plot(ranks, median, "o", color=BLUE, markersize=2.5)
        count_axis(axes, "x", f"Each {name}, in rank order")
    count_axis(axes, "x" if named else "y", quantity, logarithmic=wide)
    axes.set_title(f"Median and {level_words(level)} interval")
