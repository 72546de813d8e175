"""A plan for kinds: how much more sampling it takes until few sightings are of anything new."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core import validation as check
from unseen.core.exhibits import Details, Exhibit
from unseen.core.notes import Note
from unseen.core.wording import level_words, percent, with_interval
from unseen.designs.kinds import Kinds
from unseen.designs.richness.forecast import MOST_MULTIPLE, Forecast, summarised
from unseen.display import Displayed
from unseen.errors import InputError
from unseen.exact.posterior import Posterior

if TYPE_CHECKING:
    import pandas as pd

_MULTIPLES = (1, 1.5, 2, 3, 5, 10)
_USUAL_COVERAGES = (0.9, 0.95, 0.99, 0.999, 0.9999, 0.99999)
_FARTHEST_DRAWN = 20  # multiples of the effort; further out, the curve so far is lost against the axis


@dataclass(frozen=True)
class CoveragePlan(Displayed):
    """The sampling that reaches a `coverage`: the share of sightings that are of kinds already seen.

    Attributes
    ----------
    coverage
        The aim.
    coverage_now, multiple
        The `median`, `low` and `high` of the coverage so far, and of the whole effort that reaches the aim, as a
        multiple of the effort so far. A multiple is infinite where it is above 10,000.

    Examples
    --------
    >>> import unseen
    >>> moths = unseen.estimate(unseen.Kinds({1: 40, 2: 22, 3: 11, 4: 7, 5: 3, 8: 1}))
    >>> round(unseen.plan(moths, coverage=0.95).multiple["median"])
    3
    """

    posterior: Posterior
    kinds: Kinds
    forecast: Forecast
    level: float
    coverage: float
    coverage_now: dict[str, float]
    multiple: dict[str, float]
    arguments: str  # as they were given, for a report

    @property
    def notes(self) -> Sequence[Note]:
        return self.posterior.notes

    @property
    def _effort(self) -> tuple[str, int]:
        return ("samples", self.kinds.samples) if self.kinds.samples else ("sightings", self.kinds.sightings)

    def rows(self) -> list[dict[str, Any]]:
        """For several multiples of the effort so far: the coverage, and the number of new kinds with its interval."""
        unit, size = self._effort
        return [
            {
                "multiple": multiple,
                unit: round(multiple * size),
                "coverage": 1 - float(np.median(self.forecast.chance_of_new(multiple))),
                **dict(
                    zip(
                        ("new_kinds", "low", "high"),
                        summarised(self.forecast.new_kinds(multiple), self.level).values(),
                        strict=True,
                    )
                ),
            }
            for multiple in _MULTIPLES
        ]

    def brief(self) -> dict[str, Any]:
        return {
            "coverage_now": self.coverage_now["median"],
            "coverage": self.coverage,
            "multiple": self.multiple["median"],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def details(self) -> Details:
        (unit, size), aim, (median, low, high) = self._effort, level_words(self.coverage), self.multiple.values()
        findings = {
            "Coverage now": "{} ({} to {}) of sightings are of kinds already seen".format(
                *map(percent, self.coverage_now.values())
            )
        }
        if math.isinf(median):
            sentence = f"A coverage of {aim} would probably take over {MOST_MULTIPLE:,.0f} times the sampling so far"
        elif median <= 1:
            sentence = f"The coverage is probably {aim} already"
        else:
            top = f"{high:,.1f}" if math.isfinite(high) else f"over {MOST_MULTIPLE:,.0f}"
            sentence = (
                f"For a coverage of {aim}, expect to need {median:,.1f} times the sampling so far; "
                f"{level_words(self.level)} between {low:,.1f} and {top}"
            )
            findings["Further effort"] = f"about {math.ceil((median - 1) * size):,} more {unit}"
            findings["New kinds by then"] = with_interval(summarised(self.forecast.new_kinds(median), self.level))
        curve = partial(self.kinds.accumulation, self.forecast, self.level, min(max(1.2 * median, 3), _FARTHEST_DRAWN))
        plan = {
            "coverage": self.coverage,
            "coverage_now": self.coverage_now,
            "multiple": self.multiple,
            "rows": self.rows(),
        }
        return Details(
            headline=sentence,
            findings=findings,
            tables={"Plan": [row | {"coverage": percent(row["coverage"])} for row in self.rows()]},
            record={"plan": plan},
            exhibits={"plan": Exhibit("The plan", f"Kinds seen against effort. {sentence}.", curve)},
            main_exhibit="plan",
        )

    def __repr__(self) -> str:
        return f"<CoveragePlan: {self.details().headline}>"


def plan_coverage(posterior: Posterior, kinds: Kinds, coverage: Any, level: float, arguments: str) -> CoveragePlan:
    """With no aim given, it is the first of the usual ones that at least halves the chance of a new kind."""
    forecast = kinds.forecast(posterior.total)
    now = summarised(1 - forecast.chance_of_new(), level)
    usual = next((aim for aim in _USUAL_COVERAGES if 1 - aim < (1 - now["median"]) / 2), _USUAL_COVERAGES[-1])
    aim = usual if coverage is None else check.probability(coverage, "The coverage")
    if aim in (0, 1):
        raise InputError(f"The coverage is {aim:g}. Give a share above 0 and below 1, such as 0.99.")
    return CoveragePlan(
        posterior, kinds, forecast, level, aim, now, summarised(forecast.effort_for(aim), level), arguments
    )
