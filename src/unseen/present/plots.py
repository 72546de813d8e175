"""Draw a summary's charts. This is matplotlib's one home; pyplot and its global state are never used."""

import io
import os
import re
import threading
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from unseen.core.distribution import Distribution
from unseen.core.wording import plural, shown
from unseen.errors import InputError
from unseen.present import charts
from unseen.present.canvas import HEIGHT, WIDTH, Canvas
from unseen.present.files import PLOT_FORMATS, checked_path, write_whole
from unseen.present.results import summarise
from unseen.present.summary import Summary
from unseen.progress import working

_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_RANDOM_ID = re.compile(rb'(?:(?<= id=")|(?<=#))(?:[a-z]+|C\w+_)[0-9a-f]{10}\b')
_RENDERING = threading.Lock()  # matplotlib is not thread-safe
_MOST_NOTE_LINES = 8  # more would crowd out the picture


class Picture(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=110)


@working("Drawing")
def plot(
    result: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    kind: str | None = None,
    level: float | None = None,
    notes: bool = True,
    ax: Axes | Sequence[Axes] | None = None,
    label: str = "",
) -> Figure:
    """Draw any result, or lay the totals of several over each other.

    Parameters
    ----------
    result
        A posterior, a fit, or what `compare`, `sensitivity`, `plan` or a function for groups returned. To overlay
        several, give a list, or a dictionary by name.
    path
        A .png, .svg or .pdf file to save the picture to.
    kind
        Which picture, such as "total", "likelihood", "visits", "check" or "effects". Left out, it is the result's
        main one. A wrong name lists those on offer.
    level
        The probability that an interval holds: 0.95, or that of the fit.
    notes
        Print the result's notes below a figure of its own.
    ax
        Matplotlib axes to draw on: one, or one for each panel. Totals drawn on the same axes overlay each other.
    label
        The name of this total in the legend of `ax`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import unseen
    >>> years = {"2023": unseen.Removals([38, 26, 12]), "2024": unseen.Removals([61, 24, 9])}
    >>> picture = plot({year: unseen.estimate(catches) for year, catches in years.items()})
    >>> picture.axes[0].get_legend().get_texts()[0].get_text()
    '2023: 96 (81 to 155)'
    """
    target = None if path is None else checked_path(path, PLOT_FORMATS, "a plot")
    canvas = _canvas(ax)
    if isinstance(result, Mapping | list | tuple):
        named = result.items() if isinstance(result, Mapping) else enumerate(result, 1)
        summaries = {str(name): summarise(each, level) for name, each in named}
        _overlay(canvas, summaries, kind)
        remarks = [f"{name}: {note}" for name, summary in summaries.items() for note in summary.notes]
    else:
        summary = summarise(result, level)
        remarks = list(summary.notes)
        if len(canvas.given) == 1 and (kind or next(iter(summary.charts))) == "total":
            _overlay(canvas, {label: summary}, kind)
        else:
            _chart(canvas, summary, kind)
    if notes and remarks and not canvas.given:
        _footnote(canvas.figure, remarks)
    if target:
        write_whole(target, rendered(canvas.figure, target.suffix[1:].lower()))
    return canvas.figure


def rendered(picture: Figure, kind: str, dpi: int = 200) -> bytes:
    if isinstance(picture, Picture):
        for text in picture.findobj(Text):
            text.set_usetex(False)  # users' labels are not LaTeX
    # Journals refuse Type 3 fonts, and matplotlib takes the type from nowhere but its settings.
    fonts = matplotlib.rc_context({"pdf.fonttype": 42}) if kind == "pdf" else nullcontext()
    with _RENDERING, fonts, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box in a label is plain to see
        picture.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=_NO_DATE.get(kind))
    return _with_numbered_ids(buffer.getvalue()) if kind == "svg" else buffer.getvalue()


def _with_numbered_ids(svg: bytes) -> bytes:
    """The same picture gives the same bytes."""
    numbers: dict[bytes, int] = {}
    return _RANDOM_ID.sub(lambda match: b"part%d" % numbers.setdefault(match[0], len(numbers)), svg)


def _canvas(ax: Any) -> Canvas:
    if ax is None:
        return Canvas(Picture(figsize=(WIDTH, HEIGHT), layout="constrained"))
    given = list(np.ravel(ax))
    if not given or not all(isinstance(axes, Axes) for axes in given):
        raise InputError(f"Give `ax` as matplotlib axes, such as those from plt.subplots(), not {shown(ax)}.")
    return Canvas(given[0].figure.figure, given)  # the whole figure, even from a subfigure


def _chart(canvas: Canvas, summary: Summary, kind: str | None) -> None:
    kind = kind or next(iter(summary.charts))
    if kind not in summary.charts:
        raise InputError(f"This result has no plot of kind {shown(kind)}. Choose from: {', '.join(summary.charts)}.")
    summary.charts[kind].draw(canvas)


def _overlay(canvas: Canvas, summaries: Mapping[str, Summary], kind: str | None) -> None:
    totals: dict[str, Distribution] = {name: each.total for name, each in summaries.items() if each.total is not None}
    if not totals or len(totals) < len(summaries) or kind not in (None, "total"):
        raise InputError("Only totals can be overlaid. Give results that each have one, and leave out `kind`.")
    levels = {summary.level for summary in summaries.values()}
    if len(levels) > 1:
        raise InputError("These results have intervals at different levels. Make them all with the same `level`.")
    charts.overlay(canvas, totals, levels.pop(), "Total")


def _footnote(picture: Figure, notes: Sequence[str]) -> None:
    """The notes whole or, where they are too long for that, only how many there are."""
    text = "\n".join(charts.label(f"Note: {note}", 112, lines=len(note) + 1) for note in notes)
    if text.count("\n") >= _MOST_NOTE_LINES:
        text = f"This result has {plural(len(notes), 'note')}, which its report gives in full."
    picture.supxlabel(text, x=0.01, ha="left", fontsize=7.5, color="0.25")
    picture.set_figheight(picture.get_figheight() + 0.13 * (text.count("\n") + 1))
