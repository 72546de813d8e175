"""Draw a summary's charts. This is matplotlib's one home; pyplot and its global state are never used."""

import io
import os
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.present.charts import label
from unseen.present.files import PLOT_FORMATS, checked_path, write_whole
from unseen.present.results import summarise
from unseen.present.summary import Summary

_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.titlesize": 10,
    "legend.frameon": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "unseen",  # the same picture gives the same bytes
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Picture(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=110)


def plot(
    result: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    kind: str | None = None,
    level: float | None = None,
    notes: bool = True,
) -> Figure:
    """Draw a result, and save it if a .png, .svg or .pdf path is given.

    `kind` is "total", "joint" or "visits" for one population, and "total", "sites", "effects", "check" or "totals" for
    many sites. Left out, it is the result's main picture. Notes stand below it, unless `notes` is False.
    """
    target = None if path is None else checked_path(path, PLOT_FORMATS, "a plot")
    canvas = draw(summarise(result, level), kind, notes=notes)
    if target:
        write_whole(target, rendered(canvas, target.suffix[1:].lower()))
    return canvas


def draw(summary: Summary, kind: str | None, *, notes: bool = True) -> Figure:
    kind = kind or next(iter(summary.charts))
    if kind not in summary.charts:
        raise InputError(f"This result has no plot of kind {shown(kind)}. Choose from: {', '.join(summary.charts)}.")
    with matplotlib.rc_context(_STYLE):
        canvas = Picture(figsize=(6.5, 3.6), layout="constrained")
        summary.charts[kind].draw(canvas)
        if notes and summary.notes:
            lines = [line for note in summary.notes[:3] for line in textwrap.wrap(label(f"Note: {note}", 330), 115)]
            lines += [f"And {len(summary.notes) - 3:,} more notes."] * (len(summary.notes) > 3)
            canvas.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7.5, color="0.25")
            canvas.set_figheight(canvas.get_figheight() + 0.13 * len(lines))
    return canvas


def rendered(canvas: Figure, kind: str, dpi: int = 200) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box in a label is plain to see
        canvas.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=_NO_DATE.get(kind))
    return buffer.getvalue()
