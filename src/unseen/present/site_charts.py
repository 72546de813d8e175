"""Pictures of a fit to many sites."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unseen.present.charts import BLUE, label
from unseen.present.summary import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def ranking(canvas: "Figure", rows: Sequence[Row]) -> None:
    axes = canvas.subplots()
    canvas.set_figheight(1.4 + 0.35 * len(rows))
    differences, errors = ([row[name] for row in rows] for name in ("difference", "difference_se"))
    axes.errorbar(differences, range(len(rows)), xerr=2 * np.array(errors), fmt="o", color=BLUE)
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    axes.set_yticks(range(len(rows)), [label(row["model"], 42) for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Predictive score, behind the best (± 2 se)")
