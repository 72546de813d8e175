"""Pieces that several pictures share. Matplotlib itself is loaded by `plots`."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Row
from unseen.core.wording import figure, level_words, printable, with_interval
from unseen.present.bins import Bins, visible
from unseen.present.canvas import Canvas
from unseen.present.summary import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.container import BarContainer

BLUE, PALE, GREY, ORANGE = "#1f6096", "#a9c7e0", "#8f979e", "#c8571b"
COLOURS = (BLUE, "#1b8a6b", "#7b4ea3", "#b8860b", "#b03060", "#444444")  # orange is kept for what was observed
DASHES = ("-", "--", "-.", ":")  # so that lines differ in black and white too
MARKERS = "osD^vP<>X"
MOST_BARS = 110
LONG_INTERVAL = 8  # in medians; one this long calls for a log scale
_ROOMY_ROWS, _MOST_NAMED_ROWS = 30, 75  # as many as fit on a printed page, in ordinary and in small type
_MOST_DRAWN_ROWS = 1000  # more would only overprint
_OUTLINE = "unseen-total"  # marks the totals on a pair of axes, so that a later one gets the next colour


def label(text: Any, width: int = 60, lines: int = 2) -> str:
    """Users' text as a label: wrapped, and with no dollar sign read as mathematics."""
    wrapped = textwrap.wrap(printable(str(text)), width, max_lines=lines, placeholder="…")
    return "\n".join(wrapped).replace("$", r"\$")


def title(axes: "Axes", text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10, wrap=True)


def count_axis(axes: "Axes", which: str, quantity: str, *, logarithmic: bool = False) -> None:
    axis: Axis = getattr(axes, f"{which}axis")
    if logarithmic:
        getattr(axes, f"set_{which}scale")("symlog", linthresh=1, linscale=0.4)
        if getattr(axes, f"get_autoscale{which}_on")():  # or else the margin runs into negative totals
            low, high = axis.get_data_interval()
            getattr(axes, f"set_{which}lim")(max(low, 0) / 1.2 - 0.2, high * 1.2, auto=None)
        low, high = axis.get_view_interval()
        locator: Any = axis.get_major_locator()
        locator.set_params(subs=[1, 2, 5] if max(high, 1) / max(low, 1) < 300 else [1], numticks=7)
    else:
        axes.locator_params(which, integer=True, min_n_ticks=1, nbins=4 if axis.get_view_interval()[1] > 1e6 else 8)  # type: ignore[arg-type]
    axis.set_major_formatter(lambda value, _: f"{value:.0e}" if logarithmic and value >= 1e6 else figure(round(value)))
    axis.set_label_text(f"{label(quantity)} (log scale)" if logarithmic else label(quantity))


def bars(axes: "Axes", bins: Bins, masses: Any, colours: Any) -> "BarContainer":
    widths = np.diff(bins.edges)
    if bins.geometric:  # rounding makes the first bars unequal, so heights are per doubling
        heights, gap, each = masses / bins.spans, 0.0, "\nper doubling"
    else:
        heights, gap, each = masses, 0.15, f"\nper {figure(int(widths[0]))}" if widths[0] > 1 else ""
    lefts = bins.edges[:-1] - 0.5 + gap * widths / 2
    drawn = axes.bar(lefts, heights, widths * (1 - gap), align="edge", color=colours, linewidth=0)
    axes.set_ylabel(f"Probability{each}")
    axes.set_xlim(bins.edges[0] - 0.5, bins.edges[-1] - 0.5)
    return drawn


def answer_bars(axes: "Axes", bins: Bins, total: Distribution, level: float, name: str) -> None:
    median, low, high = total.summary(level).values()
    for bar in bars(axes, bins, bins.masses(total), np.where(bins.overlapping(low, high), BLUE, PALE)):
        left, right = bar.get_x(), bar.get_x() + bar.get_width()
        for end, outer in ((low - 0.5, left), (high + 0.5, right)):
            if left < end < right:  # the interval ends within this bar
                axes.fill_between([end, outer], bar.get_height(), color=PALE, linewidth=0)
    interval = f"{level_words(level)} interval (dark) {figure(low)} to {figure(high)}"
    title(axes, ("\n" if len(interval) > 45 else " ").join([f"{name}: median {figure(median)},", interval]))


def total_chart(total: Distribution, level: float, sentence: str, quantity: str) -> Chart:
    alt = f"Bar chart of the probability of each total. {sentence}."
    return Chart("The total", alt, lambda canvas: total_bars(canvas, total, level, "Posterior", quantity))


def total_bars(canvas: Canvas, total: Distribution, level: float, title: str, quantity: str) -> None:
    axes, bins = canvas.axes(), Bins.covering(*visible(total, 0.001), MOST_BARS // 2)
    answer_bars(axes, bins, total, level, title)
    count_axis(axes, "x", quantity, logarithmic=bins.geometric)


def overlay(canvas: Canvas, totals: Mapping[str, Distribution], level: float, quantity: str) -> None:
    """Each total as an outline with its interval shaded, beside any that these axes have already."""
    axes, ranges = canvas.axes(), np.array([visible(total, 0.005) for total in totals.values()])
    earlier = sum(patch.get_gid() == _OUTLINE for patch in axes.patches)
    together = Bins.covering(ranges[:, 0].min(), ranges[:, 1].min(), ranges.max(), MOST_BARS)
    geometric = axes.get_xscale() != "linear" if earlier else together.geometric
    for place, ((name, total), (low, _, high)) in enumerate(zip(totals.items(), ranges, strict=True), earlier):
        bins = (Bins.widening if geometric else Bins.even)(low, high, MOST_BARS)
        heights, edges, answer = bins.masses(total) / bins.spans, bins.edges - 0.5, total.summary(level)
        colour, words = COLOURS[place % len(COLOURS)], f"{label(name, 30)}: " if name else ""
        inside = heights * bins.overlapping(answer["low"], answer["high"])
        axes.stairs(inside, edges, fill=True, color=colour, alpha=0.2, linewidth=0)
        style: dict[str, Any] = {"color": colour, "linestyle": DASHES[place % len(DASHES)], "linewidth": 1.3}
        axes.stairs(heights, edges, label=words + with_interval(answer), gid=_OUTLINE, **style)
    axes.set_ylabel("Probability per doubling" if geometric else "Probability")
    count_axis(axes, "x", quantity, logarithmic=geometric)
    legend(axes, f"Median ({level_words(level)} interval, shaded)")


def legend(axes: "Axes", heading: str | None = None) -> None:
    axes.legend(title=heading, frameon=False, fontsize=9, title_fontsize=9, alignment="left")


def interval_chart(
    title: str, rows: Callable[[], Sequence[Row]], name: str, level: float, quantity: str = "Total"
) -> Chart:
    alt = f"The median and {level_words(level)} interval of the {quantity.lower()} for each {name.strip()}."
    return Chart(title, alt, lambda canvas: intervals(canvas, rows(), name, level, quantity))


def intervals(canvas: Canvas, rows: Sequence[Row], name: str, level: float, quantity: str = "Total") -> None:
    """Each row's median and interval beside its name. Very many are put in rank order, and a selection is named."""
    count, heading = len(rows), f"Median and {level_words(level)} interval"
    if ranked := count > _MOST_NAMED_ROWS:
        answered = [row for row in rows if row["median"] is not None]
        rows = sorted(answered, key=lambda row: (-row["median"], -row["high"]))[:: count // _MOST_DRAWN_ROWS + 1]
        heading += f" for all {len(answered):,}, in rank order; a selection is named"
    named = np.unique(np.linspace(0, len(rows) - 1, min(len(rows), _ROOMY_ROWS if ranked else count)).round()).astype(
        int
    )
    roomy = count <= _ROOMY_ROWS
    names = [label(rows[at][name], 42, lines=2 if roomy else 1) for at in named]
    spacing = (0.36 if any("\n" in each for each in names) else 0.26) if roomy else 0.125
    axes = canvas.axes(height=1.2 + spacing * len(names))

    places = [at for at, row in enumerate(rows) if row["median"] is not None]
    low, median, high = (np.array([float(rows[at][end]) for at in places]) for end in ("low", "median", "high"))
    axes.hlines(places, low, high, color=PALE if ranked else BLUE, linewidth=min(1.8, 250 / max(len(rows), 1)))
    axes.plot(median, places, "o", color=BLUE, markersize=5 if roomy else 1.5 if ranked else 3)
    for at in sorted(set(range(len(rows))) - set(places)):
        problem = label(rows[at].get("problem") or "no answer")
        style: dict[str, Any] = {"va": "center", "style": "italic", "color": "0.35", "fontsize": 10 if roomy else 7}
        axes.text(0.02, at, problem, transform=axes.get_yaxis_transform(), **style)
    axes.set_yticks(named, names, fontsize=10 if roomy else 7)
    margin = max(0.5, len(rows) / 80)
    axes.set(ylim=(len(rows) - 1 + margin, -margin), ylabel=label(name[:1].upper() + name[1:]))
    axes.grid(axis="x", color="0.9")
    wide = bool(places and high.max() > LONG_INTERVAL * (np.median(median) + 1))
    if np.all(median % 1 == 0):
        count_axis(axes, "x", quantity, logarithmic=wide)
    else:
        axes.set_xlabel(label(quantity))
    title(axes, heading)
