"""Before going out again: what more visits, or another sample, can be expected to tell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core import validation as check
from unseen.core.uncertain import checked_level
from unseen.core.wording import as_arguments
from unseen.decisions.coverage import CoveragePlan, plan_coverage
from unseen.decisions.outcomes import Expectation, after_passes, after_sample, after_visits
from unseen.designs.counts import Counts
from unseen.designs.histories import Histories
from unseen.designs.kinds import Kinds
from unseen.designs.lists import Lists
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.display import Displayed
from unseen.errors import InputError
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation
from unseen.priors.beta import as_detection
from unseen.progress import track

if TYPE_CHECKING:
    import pandas as pd

MOST_VISITS = 100
_MOST_EMPTY_VISITS = 10**9
_CHOICES = (
    "A plan is for more counts, with their `detection` (--visit-detection); more passes, after removals; another "
    "`sample`, after recaptures, histories or lists; or a `coverage`, after kinds."
)


@dataclass(frozen=True)
class Plan(Displayed):
    """The expected width of the interval after each amount of further `effort`, "visits", "passes" or "sample".

    `empty_visits` is how many more visits or passes that find nothing would make us `level` sure that none are there;
    None if no number would. `chance_of_none` is that probability after each of 0, 1, 2, ... of them.

    Examples
    --------
    >>> from unseen import Counts, estimate
    >>> plan(estimate(Counts([2], detection=0.3), prior="binomial(5, 0.6)"), visits=2).width_now
    3
    """

    posterior: Posterior
    level: float
    effort: str
    widths: dict[int, Expectation]
    empty_visits: int | None = None
    chance_of_none: tuple[float, ...] = ()
    arguments: str = ""  # as they were given, for a report

    @property
    def width_now(self) -> int:
        low, high = self.posterior.interval(self.level)
        return high - low

    @property
    def notes(self) -> tuple[str, ...]:
        return self.posterior.notes

    def rows(self) -> list[dict[str, Any]]:
        """`error` is the standard error where outcomes were too many to sum and were simulated, and else 0."""
        return [
            {self.effort: size, "expected_width": width.mean, "error": width.error, "exact": width.exact}
            | ({"chance_of_none_if_empty": self.chance_of_none[size]} if self.chance_of_none else {})
            for size, width in self.widths.items()
        ]

    def brief(self) -> dict[str, Any]:
        size, width = list(self.widths.items())[-1]
        absence = {"empty_visits": self.empty_visits} if self.effort != "sample" else {}
        return {"width_now": self.width_now, self.effort: size, "expected_width": width.mean, **absence}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        size, width = list(self.widths.items())[-1]
        return f"<Plan: width {self.width_now} now, {width.mean:.3g} expected with {self.effort}={size}>"


def plan(
    posterior: Posterior,
    *,
    visits: int | None = None,
    detection: Any = None,
    sample: Any = None,
    coverage: float | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Plan | CoveragePlan:
    """Plan more visits, another sample after marking, or the sampling that finds most kinds.

    Parameters
    ----------
    posterior
        The result of `estimate`.
    visits
        Look at 1 up to this many more counts, by default 10; after removals, more passes, by default 3.
    detection
        Detection on those visits; by default as on the visits so far.
    sample
        The size of another sample, or several sizes to choose from.
    coverage
        After `Kinds`, the aim: the share of sightings that are of kinds already seen, such as 0.99.
    level
        The probability that an interval holds.
    seed
        For outcomes that are too many to sum.

    Returns
    -------
    Plan or CoveragePlan
        The interval's expected width after each amount of effort; for kinds, the effort that reaches the coverage.

    Examples
    --------
    >>> from unseen import Counts, estimate
    >>> plan(estimate(Counts([0], detection=0.3), prior="binomial(5, 0.6)")).empty_visits
    13
    """
    if not isinstance(posterior, Posterior):
        raise InputError("`plan` takes the result of `estimate`. To plan a survey of many sites, use `simulate_sites`.")
    level = checked_level(level)
    random = np.random.default_rng(check.whole_number(seed, "The seed"))
    arguments = as_arguments(
        visits=visits, detection=detection, sample=sample, coverage=coverage, level=level, seed=seed or None
    )
    kinds = [each for each in posterior.observations if isinstance(each, Kinds)]
    if kinds and visits is None and detection is None and sample is None:
        return plan_coverage(posterior, kinds[-1], coverage, level, arguments)
    if coverage is not None:
        raise InputError(f"A `coverage` is planned on its own, and only for kinds. {_CHOICES}")
    marking = [each for each in posterior.observations if isinstance(each, Recaptures | Histories | Lists)]
    counted = any(isinstance(each, Counts | Removals) for each in posterior.observations)
    if marking and not counted and visits is not None and detection is None:
        raise InputError(f"After marking, plan another `sample` (--sample 30), and not `visits`. {_CHOICES}")
    if sample is None and (visits is not None or detection is not None or not marking):
        visits = (
            None if visits is None else check.whole_number(visits, "The number of visits", least=1, most=MOST_VISITS)
        )
        removals = [each for each in posterior.model.observations if isinstance(each, Removals) and not each.separate]
        if removals:
            return replace(
                _plan_passes(posterior, removals[0], visits or 3, detection, level, random), arguments=arguments
            )
        return replace(_plan_visits(posterior, visits or 10, detection, level, random), arguments=arguments)
    if visits is not None or detection is not None:
        raise InputError("Plan either more `visits` or another `sample`, one at a time.")
    if not marking or not marking[-1].marked:
        raise InputError(f"Another `sample` needs marked animals at large. {_CHOICES}")
    marked, gone = marking[-1].marked, marking[-1].gone
    usual = sorted({max(1, marked * quarters // 4) for quarters in (1, 2, 3, 4)})
    sizes = sorted(
        set(check.whole_numbers(usual if sample is None else sample, "Sample size", least=1, most_values=50))
    )
    if not sizes:
        raise InputError("Give at least one size for `sample`.")
    if posterior.cdf(sizes[-1] + gone - 1) > 0.5:
        raise InputError(
            f"A sample of {sizes[-1]:,} is probably more than there are to catch. Give a smaller `sample`."
        )
    widths = {size: after_sample(posterior, marked, gone, size, level, random) for size in track(sizes, "Planning")}
    return Plan(posterior, level, "sample", widths, arguments=arguments)


def _plan_visits(posterior: Posterior, visits: int, detection: Any, level: float, random: np.random.Generator) -> Plan:
    last = next((each for each in reversed(posterior.observations) if isinstance(each, Counts)), None)
    rate = last.detection if detection is None and last else as_detection(detection, "visit")
    if isinstance(rate, tuple) and len(set(rate) - {None}) == 1:
        rate = next(each for each in rate if each is not None)
    if isinstance(rate, tuple) or (rate is None and last is None):
        raise InputError(f"The planned visits need one detection, such as 0.3. {_CHOICES}")
    fallible = last and isinstance(rate, float)
    empty = Counts([0], rate, *((last.floor, last.misreport, last.max_report) if last and fallible else ()))

    widths = dict(enumerate(track(after_visits(posterior, rate, visits, level, random), "Planning", visits), 1))
    return _with_absence(Plan(posterior, level, "visits", widths), empty.repeated)


def _plan_passes(
    posterior: Posterior, so_far: Removals, passes: int, detection: Any, level: float, random: np.random.Generator
) -> Plan:
    if detection is not None:
        raise InputError("After removals, the planned visits are further passes like the last. Give no detection.")
    widths = dict(enumerate(track(after_passes(posterior, so_far, passes, level, random), "Planning", passes), 1))
    return _with_absence(Plan(posterior, level, "passes", widths), partial(so_far.further, [0]))


def _with_absence(plan: Plan, empty: Callable[[int], Observation]) -> Plan:
    """Add what it would take to show that none are there. `empty` makes that many visits that find nothing."""
    posterior, level = plan.posterior, plan.level
    if posterior.logpmf(0) == -np.inf:
        return plan

    def chance_of_none(times: int) -> float:
        return float((posterior.update(empty(times)) if times else posterior).pmf(0))

    too_few, enough = -1, 0
    while enough <= _MOST_EMPTY_VISITS and chance_of_none(enough) < level:
        too_few, enough = enough, 2 * enough + 1
    while enough - too_few > 1 and enough <= _MOST_EMPTY_VISITS:
        middle = (too_few + enough) // 2
        too_few, enough = (middle, enough) if chance_of_none(middle) < level else (too_few, middle)
    needed = enough if enough <= _MOST_EMPTY_VISITS else None
    return replace(plan, empty_visits=needed, chance_of_none=tuple(map(chance_of_none, range(len(plan.widths) + 1))))
