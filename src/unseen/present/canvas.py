"""Where a picture is drawn: on a figure of its own, or on axes that the user gave."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from unseen.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, HEIGHT = 6.5, 3.6  # inches: the text width of a printed page


class Canvas(NamedTuple):
    figure: "Figure"
    given: Sequence["Axes"] = ()

    def panels(self, count: int = 1, *, columns: int = 1, height: float = HEIGHT) -> list["Axes"]:
        """Axes in reading order. One that the user gave is divided up if several are needed."""
        rows = -(-count // columns)
        if len(self.given) == count:
            return list(self.given)
        if len(self.given) > 1:
            raise InputError(f"This picture needs {count} axes, but `ax` has {len(self.given)}. Give one, or {count}.")
        if not self.given:
            self.figure.set_figheight(height)
            grid = self.figure.add_gridspec(rows, columns)
            panels = [self.figure.add_subplot(grid[at]) for at in range(count)]
        elif place := self.given[0].get_subplotspec():
            inner = place.subgridspec(rows, columns)
            self.given[0].set_subplotspec(inner[0])
            panels = [self.given[0], *(self.given[0].figure.add_subplot(inner[at]) for at in range(1, count))]
        else:
            raise InputError(f"This picture needs {count} axes. Give them all as `ax`, or one made by `subplots`.")
        for axes in panels:
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_axisbelow(True)
        return panels

    def axes(self, height: float = HEIGHT) -> "Axes":
        return self.panels(height=height)[0]
