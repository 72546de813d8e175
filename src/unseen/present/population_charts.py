"""Pictures of one population's posterior, and of a plan."""

from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from unseen.decisions.planning import Plan
from unseen.errors import ImproperPosteriorError
from unseen.exact.posterior import Posterior
from unseen.numerics.logspace import scaled
from unseen.numerics.search import spaced
from unseen.present.bins import Bins, visible
from unseen.present.charts import (
    BLUE,
    GREY,
    LONG_INTERVAL,
    MOST_BARS,
    ORANGE,
    PALE,
    answer_bars,
    bars,
    count_axis,
    label,
    total_chart,
)
from unseen.present.summary import level_words
from unseen.progress import track

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_VALUES = 8
_MARKERS = "osD^vP<>X"


def prior_and_posterior(canvas: "Figure", posterior: Posterior, level: float, quantity: str) -> None:
    before, prior = posterior.before, label(posterior.prior)
    if before is None or not posterior.observations:
        total_chart(canvas, posterior, level, "Posterior" if before is None else "Prior", quantity)
        return
    low, middle, high = visible(posterior, 0.001)
    prior_low, _, prior_high = visible(before, 0.005)
    # Show the whole prior too, unless that would squeeze the posterior into a few bars.
    if max(high, prior_high) - min(low, prior_low) <= max(6 * (high - low), 20):
        low, high = min(low, prior_low), max(high, prior_high)
    bins = Bins.covering(low, middle, high, MOST_BARS)
    canvas.set_figheight(4.6)
    upper, lower = canvas.subplots(2, sharex=True, sharey=True)
    bars(upper, bins, before, GREY)
    shown = bins.masses(before).sum()
    upper.set_title(f"Prior: {prior}" + f" ({100 * shown:.2g}% of it is in view)" * int(shown < 0.9))
    answer_bars(lower, bins, posterior, level, "Posterior")
    count_axis(lower, "x", quantity, logarithmic=bins.geometric)


def heat_maps(canvas: "Figure", posterior: Posterior) -> None:
    """The prior and the posterior of two unknowns, on one colour scale."""
    model = posterior.model
    ends = []
    for name in posterior.unknowns:
        (low, _, high), least = visible(posterior[name], 0.005), model.range(name, before_data=True)[0]
        ends.append((least if low - least < 2 * (high - low) + 10 else low, max(high, least + 1)))
    values = [spaced(low, high, 200) for low, high in ends]
    grid = np.ix_(*values)
    panels = {
        "Prior": model.log_prior(*grid) - posterior.log_prior_mass,
        "Posterior": model.log_weight(*grid) - posterior.solution.log_weight,
    }
    heights = {title: np.exp(logs) for title, logs in panels.items()}
    if posterior.before is None:
        heights["Prior"] = scaled(panels["Prior"])[0] * heights["Posterior"].max()
    top = max(each.max() for each in heights.values())
    canvas.set_figheight(3.4)
    both = canvas.subplots(1, 2, sharex=True, sharey=True)
    for axes, (title, each) in zip(both, heights.items(), strict=True):
        mesh = axes.pcolormesh(*values, each.T, cmap="Blues", vmin=0, vmax=top, shading="nearest", rasterized=True)
        peak = np.nonzero(each >= each.max() * (1 - 1e-9))
        if len(peak[0]) == 1:
            mode = [int(axis[at[0]]) for axis, at in zip(values, peak, strict=True)]
            axes.plot(*mode, "+", color=ORANGE, markersize=9, markeredgewidth=1.8)
            title += f", peak at ({mode[0]:,}, {mode[1]:,})"
        axes.set_title("Prior (improper: shape only)" if title.startswith("Prior") and not posterior.before else title)
        count_axis(axes, "x", posterior.unknowns[0].capitalize())
    count_axis(both[0], "y", posterior.unknowns[1].capitalize())
    canvas.colorbar(mesh, ax=both, label="Probability")


def step_by_step(canvas: "Figure", posterior: Posterior, level: float, quantity: str) -> None:
    """The belief after each visit: a line per value if they are few, and else the median and interval."""
    before = posterior.before
    few = before is not None and before.ends[1] - before.ends[0] <= _FEW_VALUES
    beliefs = _beliefs(posterior, 120 if few else 25)
    steps, axes = list(beliefs), canvas.subplots()
    if few and before:
        for value, marker in zip(range(int(before.ends[0]), int(before.ends[1]) + 1), _MARKERS, strict=False):
            chances = [belief.pmf(value) for belief in beliefs.values()]
            axes.plot(steps, chances, marker=marker, markersize=4, markevery=len(steps) // 15 + 1, label=f"{value:,}")
        axes.set_ylabel("Probability")
        canvas.legend(title=quantity, loc="outside right center")
        axes.set_title("Belief as the data came in")
    else:
        medians, lows, highs = np.array([list(belief.summary(level).values()) for belief in beliefs.values()], float).T
        axes.vlines(steps, lows, highs, color=PALE, linewidth=5)
        axes.plot(steps, medians, "o-", color=BLUE, markersize=4)
        count_axis(axes, "y", quantity, logarithmic=highs.max() > LONG_INTERVAL * (medians[-1] + 1))
        axes.set_title(f"Median and {level_words(level)} interval as the data came in")
    words = {observation.step for observation in posterior.observations}
    title = f"{words.pop() if len(words) == 1 else 'observations'} so far".capitalize()
    count_axis(axes, "x", title, logarithmic=steps[-1] > len(steps) + 10)


def _beliefs(posterior: Posterior, most: int) -> dict[int, Posterior]:
    observations = posterior.observations
    ends = list(accumulate(observation.steps for observation in observations))
    steps = (
        range(1, ends[-1] + 1) if ends[-1] <= most else np.unique(np.geomspace(1, ends[-1], most).round()).astype(int)
    )
    beliefs = {0: posterior.before} if posterior.before else {}
    for step in track(steps, "Following the belief"):
        at = int(np.searchsorted(ends, step))
        partial = observations[at].first(observations[at].steps - (ends[at] - step))
        belief = Posterior(posterior.prior, [*observations[:at], partial], posterior.limits)
        try:
            belief.median()
        except ImproperPosteriorError:
            continue
        beliefs[int(step)] = belief
    return beliefs


def planned(canvas: "Figure", plan: Plan) -> None:
    panels = canvas.subplots(1, 1 + bool(plan.chance_of_none), squeeze=False)[0]
    sizes, widths = [0, *plan.widths], [plan.width_now, *(width.mean for width in plan.widths.values())]
    errors = [0, *(2 * width.error for width in plan.widths.values())]
    panels[0].errorbar(sizes, np.array(widths, float), errors, fmt="o-", color=BLUE, ecolor=GREY, markersize=4)
    panels[0].set(title=f"Expected width of the {level_words(plan.level)} interval", ylabel="Width", ylim=(0, None))
    count_axis(panels[0], "x", "Size of the next sample" if plan.effort == "sample" else f"More {plan.effort}")
    if plan.chance_of_none:
        panels[1].plot(plan.chance_of_none, "o-", color=BLUE, markersize=4)
        panels[1].axhline(plan.level, color=GREY, linestyle="--", linewidth=1)
        panels[1].set(title="If they all find nothing", ylabel="Probability that none are there", ylim=(0, 1.02))
        count_axis(panels[1], "x", f"More {plan.effort}")
