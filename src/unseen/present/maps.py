"""Draw values at cells as a map, whether or not the cells lie on a grid."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.exhibits import Map
from unseen.numerics.arrays import Array
from unseen.present.canvas import WIDTH, Canvas
from unseen.present.charts import MARKERS, label, title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 700  # along the longer side: about what a printed panel resolves
_MARK_COLOURS = ("#d62728", "white", "black")  # which stand out against viridis


def draw_map(canvas: Canvas, content: Map) -> None:
    cells, extent = _nearest_cells(np.column_stack([content.x, content.y]).astype(float))
    tallness = (extent[3] - extent[2]) / (extent[1] - extent[0])
    columns = 1 if tallness < 0.55 else min(len(content.layers), 2)
    rows = math.ceil(len(content.layers) / columns)
    height = 0.3 + rows * (0.8 + min(max((WIDTH / columns - 1.4) * tallness, 1), 4.2))
    panels = canvas.panels(len(content.layers), columns=columns, height=height)
    for axes, (name, values) in zip(panels, content.layers.items(), strict=True):
        pixels = np.where(cells >= 0, np.asarray(values, float)[cells], np.nan)
        # From zero, so that the colours do not magnify differences of no account.
        image = axes.imshow(pixels, "viridis", vmin=0, extent=extent, origin="lower", interpolation="nearest")
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04 * min(max(tallness, 0.5), 2), 1)))
        title(axes, label(name, 80 // columns))
        _marks(axes, content)
        unit = f" ({label(content.unit)})" if content.unit else ""
        axes.set(xlabel=f"x{unit}", ylabel=f"y{unit}", aspect="equal")
        axes.locator_params(nbins=4 // columns + 1)
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.tick_params(labelsize=8)
    if any(mark.label for mark in content.marks):  # above the map, where it hides nothing
        panels[-1].legend(loc="lower right", bbox_to_anchor=(1, 1.1), ncols=3, fontsize=8, borderaxespad=0)


def _marks(axes: "Axes", content: Map) -> None:
    for place, mark in enumerate(content.marks):
        style: dict[str, Any] = {"color": _MARK_COLOURS[place % len(_MARK_COLOURS)], "label": label(mark.label)}
        if mark.style == "line":
            axes.plot(mark.x, mark.y, linewidth=0.6, zorder=1.5, **style)
        else:
            # The first marks are smaller and on top, so that a home centre at a trap does not hide under it.
            style |= {"markersize": 5.5 if place else 3.8, "zorder": 2 if place else 2.1}
            marker = MARKERS[place % len(MARKERS)]
            axes.plot(mark.x, mark.y, marker, markeredgecolor="black", markeredgewidth=0.5, **style)


def _nearest_cells(centres: Array) -> tuple[Array, tuple[float, float, float, float]]:
    """For each pixel the cell that it lies in, or -1 outside them all; and the pixels' left, right, bottom and top."""
    from scipy.spatial import KDTree

    # In units of a typical cell, so that oblong cells on a grid tile it as squares do.
    size = _cell_size(centres)
    places = (centres - centres.min(axis=0)) / size
    tree = KDTree(places)
    on_grid = np.allclose(places, places.round(), atol=0.05)
    span = places.max(axis=0) + 1
    if on_grid and span.max() <= _PIXELS:
        counts = span.round().astype(int)
    else:
        counts = np.ceil(_PIXELS * span / span.max()).astype(int)
    across, up = ((np.arange(count) + 0.5) * length / count - 0.5 for count, length in zip(counts, span, strict=True))
    # Scattered cells lie unevenly, so each reaches further to close the gaps between them.
    reach, norm = (max(0.5, span.max() / _PIXELS), np.inf) if on_grid else (3.0, 2)
    distances, cells = tree.query(np.stack(np.meshgrid(across, up), axis=-1), p=norm, distance_upper_bound=reach)
    (left, bottom), (right, top) = centres.min(axis=0) - size / 2, centres.max(axis=0) + size / 2
    return np.where(np.isfinite(distances), cells, -1), (left, right, bottom, top)


def _cell_size(centres: Array) -> Array:
    """A grid's steps in x and y, or else the typical distance between neighbours."""
    from scipy.spatial import KDTree

    distinct = np.unique(centres, axis=0)
    if len(distinct) == 1:
        return np.ones(2)
    apart = float(np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1]))
    gaps = [np.diff(np.unique(axis)) for axis in distinct.T]
    steps = np.array([np.median(gap) if len(gap) else apart for gap in gaps])
    return steps if steps.min() > 0.9 * apart else np.full(2, apart)
