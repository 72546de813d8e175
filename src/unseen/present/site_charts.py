"""Pictures of a fit to many sites."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unseen.present.charts import BLUE, ORANGE, PALE, label
from unseen.present.summary import Row, level_words
from unseen.sites import SitesFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def effects(canvas: "Figure", fit: SitesFit) -> None:
    columns = min(len(fit.effects), 2 if len(fit.effects) <= 4 else 3)
    rows = -(-len(fit.effects) // columns)
    canvas.set_figheight(3.4 if columns == 1 else 0.4 + 2.3 * rows)
    for at, effect in enumerate(fit.effects, 1):
        axes, table = canvas.add_subplot(rows, columns, at), effect.table
        if effect.categorical:
            places = np.arange(len(table))
            axes.vlines(places, table["low"], table["high"], color=PALE, linewidth=5)
            axes.plot(places, table["median"], "o", color=BLUE)
            axes.set_xticks(places, [label(value, 14) for value in table["value"]], rotation=90 * (len(table) > 4))
            axes.set_xlim(-0.5, len(table) - 0.5)
        else:
            axes.fill_between(table["value"], table["low"], table["high"], color=PALE, linewidth=0)
            axes.plot(table["value"], table["median"], color=BLUE)
            axes.locator_params("x", nbins=4)
        axes.set_xlabel(label(effect.covariate, 30))
        axes.set_ylabel("Animals per site" if effect.part == "abundance" else "Detection probability")
        axes.set_ylim(0, None)
    canvas.suptitle(f"Median and {level_words(fit.level)} band, with other covariates held typical")


def check_of_fit(canvas: "Figure", fit: SitesFit) -> None:
    axes, table = canvas.subplots(), fit.check.frequencies
    places, band = np.arange(len(table)), f"Simulated from the fit ({level_words(fit.level)} range)"
    axes.vlines(places, table["low"], table["high"], color=PALE, linewidth=min(12, 250 / len(table)), label=band)
    axes.plot(places, table["median"], "_", color=BLUE, markersize=min(12, 250 / len(table)), label="Simulated median")
    axes.plot(places, table["observed"], "o", color=ORANGE, markersize=4, label="Observed")
    names = [f"{low:,}" + f"–{high:,}" * (high > low) for low, high in zip(table["from"], table["to"], strict=True)]
    names[-1] = f"{table['from'].iloc[-1]:,}+"
    if fit.design == "presence":
        names = ["not detected", "detected"][: len(names)]
    step = len(table) * max(map(len, names)) // 45 + 1
    axes.set_xticks(places[::step], names[::step])
    axes.set_yscale("function", functions=(lambda n: np.sqrt(np.maximum(n, 0)), np.square))
    axes.set(xlabel="Count on a visit", ylabel="Visits (square-root scale)", ylim=(0, None), title="Check of fit")
    axes.set_xlim(-0.6, len(table) - 0.4)
    axes.legend()


def ranking(canvas: "Figure", rows: Sequence[Row]) -> None:
    axes = canvas.subplots()
    canvas.set_figheight(1.4 + 0.35 * len(rows))
    differences, errors = ([row[name] for row in rows] for name in ("difference", "difference_se"))
    axes.errorbar(differences, range(len(rows)), xerr=2 * np.array(errors), fmt="o", color=BLUE)
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    axes.set_yticks(range(len(rows)), [label(row["model"], 42) for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Predictive score, behind the best (± 2 se)")
