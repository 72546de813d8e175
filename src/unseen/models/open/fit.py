"""What a fit to an open population answers."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, Exhibit, Graph, Series, records
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.wording import percent, plural, with_interval
from unseen.errors import InputError
from unseen.models.open.population import CATCHABILITY_SD
from unseen.models.open.study import Timetable
from unseen.numerics.arrays import Array
from unseen.regression.blocks import blocks
from unseen.regression.fit import Fit, stream
from unseen.regression.summaries import interval_levels, weighted_quantiles
from unseen.regression.totals import DrawnTotal, GroupTotals, Trend
from unseen.regression.years import YEAR

if TYPE_CHECKING:
    from unseen.models.open.model import JollySeber  # noqa: F401

_FEWEST_FOR_TREND = 4  # occasions, of which the first and last are left out
_WIDE_CATCHABILITY = 1.2  # an sd of the logit, beyond which the shape of its distribution matters
_FEW_RECAPTURES = 3  # for each occasion after the first

_ASSUMPTIONS = (
    "The first and last numbers are the least certain: they rest on capture and survival being much as at other times.",
    "Marks last, and being marked does not change an animal's ways for good. One that leaves for good counts as dead.",
    "Every animal has a fair chance of capture. Any that are hardly ever caught are undercounted.",
)


class Course(NamedTuple):
    """The population through the study, as occasions or intervals × draws."""

    alive: Array
    arrived: Array
    log_survival: Array
    detection: Array


class OpenFit(Fit["JollySeber"]):
    """The result of `fit_open`. It has all that a `Fit` has, and its total is the number alive on the last occasion.

    `years` has the number alive on each occasion, whether the occasions are years or not.

    Examples
    --------
    >>> import unseen
    >>> study = unseen.simulate_open(4, initial=200, arrivals=60, survival=0.7, detection=0.5)
    >>> fit = unseen.fit_open(study, "1", "1", arrivals="1", times=[2020, 2021, 2023, 2024])
    >>> list(fit.years.index), list(fit.survival.index)
    ([2020, 2021, 2023, 2024], [2020, 2021, 2023])
    >>> fit.ever.median() > fit.years["median"].max()
    np.True_
    """

    @property
    def noun(self) -> str:
        last = self._occasions.labels[-1]
        return f"alive in {last}" if self._occasions.noun == YEAR else f"alive on occasion {last}"

    @property
    def known(self) -> int:
        return int(self.model.study.catches[-1])

    def draw_total(self, rng: np.random.Generator) -> DrawnTotal:
        return self._as_total(self._course.alive[-1])

    @cached_property
    def yearly(self) -> GroupTotals:
        occasions, study = self._occasions, self.model.study
        drawn = dict(zip(occasions.labels, map(self._as_total, self._course.alive), strict=True))
        return GroupTotals(occasions.noun, drawn, self.level, {"caught": study.catches, "known": study.known_alive})

    @cached_property
    def ever(self) -> Distribution:
        """How many were alive on any of the occasions, which is also called the superpopulation."""
        return self._as_total(self._course.arrived.sum(axis=0)).distribution()

    @cached_property
    def survival(self) -> pd.DataFrame:
        """A resident's chance of being alive and present on the next occasion: its `median`, `low` and `high`."""
        return self._by_occasion(np.exp(self._course.log_survival))

    @cached_property
    def average_survival(self) -> Quantity:
        """The geometric mean of `survival`, over the median interval between occasions."""
        logs = self._course.log_survival.sum(axis=0) / self._occasions.intervals.sum()
        return Quantity(np.exp(logs), self.posterior.weights)

    @cached_property
    def arrivals(self) -> pd.DataFrame:
        """How many were born or came in after each occasion, and were present on the next."""
        return self._by_occasion(self._course.arrived[1:])

    @cached_property
    def detection(self) -> pd.DataFrame:
        """The average animal's chance of capture on each occasion."""
        return self._by_occasion(self._course.detection)

    @property
    def has_trend(self) -> bool:
        return len(self._occasions) >= _FEWEST_FOR_TREND

    @property
    def trend_unit(self) -> str:
        return self._occasions.per_interval if self._occasions.years is None else "a year"

    @cached_property
    def trend(self) -> Trend:
        """Per cent a year, without the first and last occasions, which the data hardly fix.

        If the occasions have no years, or span less than one, it is per cent in the median interval between them.
        """
        if not self.has_trend:
            raise InputError(
                f"A trend leaves out the first and last occasions, so it needs {_FEWEST_FOR_TREND}. "
                f"This study has {len(self._occasions)}."
            )
        occasions = self._occasions
        times = occasions.elapsed if occasions.years is None else occasions.years
        return self.yearly.trend(occasions.labels[1:-1], times[1:-1])

    def to_frame(self) -> pd.DataFrame:
        """The main table.

        Returns
        -------
        DataFrame
            A row for each occasion: the number alive, the chance of capture, and survival and arrivals until the next.
        """
        frame = self.years
        for name, rates in self._rates().items():
            frame = frame.join(rates.set_axis([name, f"{name}_low", f"{name}_high"], axis=1))
        return frame

    def details(self, change: tuple[str, str] | None = None) -> Details:
        labels = self._occasions.labels
        return super().details(change or ((labels[1], labels[-2]) if self.has_trend else None))

    def own_notes(self) -> Iterator[Note]:
        study = self.model.study
        recaptures = int((study.catches - study.new).sum())
        if recaptures < _FEW_RECAPTURES * (len(self._occasions) - 1):
            yield Note(
                NoteKind.PRIOR,
                f"With only {plural(recaptures, 'recapture')}, the data hardly tell low survival from a low chance of "
                "capture, so the prior decides much of the answer.",
            )
        spreads = [draws.scalars.get(CATCHABILITY_SD.name, np.zeros(len(draws))) for draws in self.posterior.parameters]
        if self.posterior.weights @ (np.concatenate(spreads) > _WIDE_CATCHABILITY) > 0.5:
            yield Note(
                NoteKind.ASSUMPTION,
                "Some animals are far harder to catch than others. The numbers allow for those, but rest on the shape "
                "of the differences, and are too low if a group is hardly ever caught. The trend suffers less.",
            )

    def own_details(self) -> Details:
        occasions, ever = self._occasions, self.ever.summary(self.level)
        survival, caught = self.average_survival.summary(self.level), int(self.model.study.numbers.sum())
        median, low, high = (f"{share:.0%}" if share < 0.99 else percent(share) for share in survival.values())
        findings = {
            "Survival": f"{median} {occasions.per_interval} on average ({low} to {high})",
            "Ever present": f"{with_interval(ever)}, of which {caught:,} were caught",
        }
        rates = {name: records(frame) for name, frame in self._rates().items()}
        alt = "The chance of capture on each occasion, and survival and arrivals until the next, with their intervals."
        return Details(
            findings=findings,
            assumptions=_ASSUMPTIONS,
            tables=self._tables(),
            record={"ever": ever, "average_survival": survival, **rates},
            exhibits={"rates": Exhibit("Capture, survival and arrivals", alt, self._rate_graphs)},
        )

    @property
    def _occasions(self) -> Timetable:
        return self.model.study.occasions

    @cached_property
    def _course(self) -> Course:
        """All the answers come from this one census for each draw, so that they agree with each other."""
        batch, rng, parts = self.model.batch, stream(self.seed, "census"), []
        for draws in self.posterior.parameters:
            for _, terms, run in blocks(self.model.prepared(draws.variant), len(draws)):
                with np.errstate(all="ignore"):
                    values = terms.at(draws[run])
                    population, census = batch.population(values), batch.census(values, rng)
                    numbers = (each.sum(axis=1).astype(np.int64) for each in (census.alive, census.arrived))
                    parts.append((*numbers, population.log_survival[:, 0], population.average_detection))
        return Course(*map(np.hstack, zip(*parts, strict=True)))

    def _as_total(self, numbers: Array) -> DrawnTotal:
        return DrawnTotal(numbers[None], self.posterior.weights)

    def _by_occasion(self, values: Array) -> pd.DataFrame:
        low, median, high = weighted_quantiles(values, self.posterior.weights, interval_levels(self.level))
        return pd.DataFrame({"median": median, "low": low, "high": high}, self.years.index[: len(values)])

    def _rates(self) -> dict[str, pd.DataFrame]:
        return {"detection": self.detection, "survival": self.survival, "arrivals": self.arrivals}

    def _tables(self) -> dict[str, list[dict[str, Any]]]:
        occasions, years = self._occasions, self.years
        each = {
            occasions.noun: occasions.labels,
            **({"date": occasions.dates} if occasions.dates else {}),
            "caught": years["caught"].to_numpy(),
            "chance of capture": [_rate(row) for row in records(self.detection)],
            "known alive": years["known"].to_numpy(),
            "alive": [with_interval(row) for row in records(years)],
        }
        between = {
            "from": occasions.labels[:-1],
            "to": occasions.labels[1:],
            "survival": [_rate(row) for row in records(self.survival)],
            "arrivals": [with_interval(row) for row in records(self.arrivals)],
        }
        titles = f"Each {occasions.noun}", f"Between {occasions.noun}s"
        return {title: records(pd.DataFrame(table)) for title, table in zip(titles, (each, between), strict=True)}

    def _rate_graphs(self) -> list[Graph]:
        labels = ("Chance of capture", "Survival until the next", "Arrivals until the next")
        graphs = []
        for label, frame in zip(labels, self._rates().values(), strict=True):
            median, low, high = frame.to_numpy(float).T
            series = Series("", frame.index.to_numpy(), median, "points", low, high)
            graphs.append(Graph(self._occasions.noun.capitalize(), label, [series]))
        return graphs


def _rate(row: dict[str, float]) -> str:
    return "{median:.2f} ({low:.2f} to {high:.2f})".format_map(row)
