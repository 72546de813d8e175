"""Pictures of one population's posterior."""

from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from unseen.core.wording import level_words
from unseen.errors import ImproperPosteriorError
from unseen.exact.posterior import Posterior
from unseen.numerics.logspace import scaled
from unseen.numerics.search import spaced
from unseen.present.bins import Bins, visible
from unseen.present.canvas import Canvas
from unseen.present.charts import (
    BLUE,
    GREY,
    LONG_INTERVAL,
    MARKERS,
    MOST_BARS,
    ORANGE,
    PALE,
    answer_bars,
    bars,
    count_axis,
    label,
    title,
    total_bars,
)
from unseen.progress import track

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEW_VALUES = 8


def prior_and_posterior(canvas: Canvas, posterior: Posterior, level: float, quantity: str) -> None:
    before = posterior.before
    if before is None or not posterior.observations:
        total_bars(canvas, posterior, level, "Posterior" if before is None else "Prior", quantity)
        return
    bins = _shared_bins(posterior)
    upper, lower = _stacked(canvas, 2, height=4.6)
    lower.sharey(upper)
    _prior(upper, bins, posterior)
    answer_bars(lower, bins, posterior, level, "Posterior")
    count_axis(lower, "x", quantity, logarithmic=bins.geometric)


def with_likelihood(canvas: Canvas, posterior: Posterior, level: float, quantity: str) -> None:
    """Bayes' rule from top to bottom: the prior, times the likelihood, gives the posterior."""
    bins = _shared_bins(posterior)
    upper, middle, lower = _stacked(canvas, 3, height=6)
    _prior(upper, bins, posterior)
    totals = np.unique(np.round(bins.edges[:-1] + np.linspace(0, 1, 5)[:, None] * (np.diff(bins.edges) - 1)))
    if len(posterior.unknowns) > 1 and posterior.before:  # averaged over the other unknowns, as the prior weighs them
        totals = totals[posterior.before.pmf(totals) > 0]
        logs = posterior.logpmf(totals) - posterior.before.logpmf(totals)
    else:
        logs = posterior.model.log_likelihood(totals)
    middle.plot(totals, scaled(logs)[0], "o-" if len(totals) <= 2 * _FEW_VALUES else "-", color=ORANGE, markersize=4)
    middle.set(ylabel="Relative\nlikelihood", ylim=(0, 1.08))
    title(middle, "Likelihood: how well each total explains the data")
    answer_bars(lower, bins, posterior, level, "Posterior")
    count_axis(lower, "x", quantity, logarithmic=bins.geometric)


def _stacked(canvas: Canvas, count: int, height: float) -> list["Axes"]:
    panels = canvas.panels(count, height=height)
    for axes in panels[:-1]:
        axes.sharex(panels[-1])
        axes.tick_params(labelbottom=False)
    return panels


def _shared_bins(posterior: Posterior) -> Bins:
    """They cover the whole prior too, unless that would squeeze the posterior into a few bars."""
    low, middle, high = visible(posterior, 0.001)
    if posterior.before:
        prior_low, _, prior_high = visible(posterior.before, 0.005)
        if max(high, prior_high) - min(low, prior_low) <= max(6 * (high - low), 20):
            low, high = min(low, prior_low), max(high, prior_high)
    return Bins.covering(low, middle, high, MOST_BARS)


def _prior(axes: "Axes", bins: Bins, posterior: Posterior) -> None:
    if posterior.before:
        masses = bins.masses(posterior.before)
        bars(axes, bins, masses, GREY)
        aside = f" ({100 * masses.sum():.2g}% of it is in view)" if masses.sum() < 0.9 else ""
    else:
        middles = np.floor((bins.edges[:-1] + bins.edges[1:] - 1) / 2)
        bars(axes, bins, scaled(posterior.model.log_prior(middles))[0] * np.diff(bins.edges), GREY)
        axes.set(ylabel="Relative\nweight", yticks=[])
        aside = " (improper, so only its shape is shown)"
    title(axes, label(f"Prior: {posterior.prior}{aside}", 80))


def heat_maps(canvas: Canvas, posterior: Posterior) -> None:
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
    heights = {name: np.exp(logs) for name, logs in panels.items()}
    if posterior.before is None:
        heights["Prior"] = scaled(panels["Prior"])[0] * heights["Posterior"].max()
    top = max(each.max() for each in heights.values())
    both = canvas.panels(2, columns=2, height=3.4)
    both[1].sharey(both[0])
    for axes, (name, each) in zip(both, heights.items(), strict=True):
        mesh = axes.pcolormesh(*values, each.T, cmap="Blues", vmin=0, vmax=top, shading="nearest", rasterized=True)
        peak = np.nonzero(each >= each.max() * (1 - 1e-9))
        aside = ""
        if len(peak[0]) == 1:
            mode = [int(axis[at[0]]) for axis, at in zip(values, peak, strict=True)]
            axes.plot(*mode, "+", color=ORANGE, markersize=9, markeredgewidth=1.8)
            aside = f", peak at ({mode[0]:,}, {mode[1]:,})"
        title(axes, "Prior (improper: shape only)" if axes is both[0] and not posterior.before else name + aside)
        count_axis(axes, "x", posterior.unknowns[0].capitalize())
    count_axis(both[0], "y", posterior.unknowns[1].capitalize())
    both[0].figure.colorbar(mesh, ax=both, label="Probability")


def step_by_step(canvas: Canvas, posterior: Posterior, level: float, quantity: str) -> None:
    """The belief after each visit: a line per value if they are few, and else the median and interval."""
    before = posterior.before
    few = before is not None and before.ends[1] - before.ends[0] <= _FEW_VALUES
    beliefs = _beliefs(posterior, 120 if few else 25)
    steps, axes = list(beliefs), canvas.axes()
    if few and before:
        for value, marker in zip(range(int(before.ends[0]), int(before.ends[1]) + 1), MARKERS, strict=False):
            chances = [belief.pmf(value) for belief in beliefs.values()]
            axes.plot(steps, chances, marker=marker, markersize=4, markevery=len(steps) // 15 + 1, label=f"{value:,}")
        axes.set_ylabel("Probability")
        axes.legend(title=quantity, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        title(axes, "Belief as the data came in")
    else:
        medians, lows, highs = np.array([list(belief.summary(level).values()) for belief in beliefs.values()], float).T
        axes.vlines(steps, lows, highs, color=PALE, linewidth=5)
        axes.plot(steps, medians, "o-", color=BLUE, markersize=4)
        count_axis(axes, "y", quantity, logarithmic=highs.max() > LONG_INTERVAL * (medians[-1] + 1))
        title(axes, f"Median and {level_words(level)} interval as the data came in")
    words = {observation.step for observation in posterior.observations}
    so_far = f"{words.pop() if len(words) == 1 else 'observations'} so far".capitalize()
    count_axis(axes, "x", so_far, logarithmic=steps[-1] > len(steps) + 10)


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
        belief = Posterior(posterior.given_prior or posterior.prior, [*observations[:at], partial], posterior.limits)
        try:
            belief.median()
        except ImproperPosteriorError:
            continue
        beliefs[int(step)] = belief
    return beliefs
