"""Repeated counts of one population, with imperfect detection."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.designs.design import Design, Product, Seed, listing
from unseen.designs.tallies import MISREPORT, Certain, Floored, KnownRates, Misreported, SharedRate
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta, as_detection


class Counts(Product, Design):
    """On each visit, each of the N individuals is seen with probability `detection`: count ~ Binomial(N, detection).

    N stays the same throughout, individuals are seen independently, and none is counted twice on a visit.

    Parameters
    ----------
    counts
        One count per visit; None for a visit that was not made.
    detection
        A probability, one per visit, or a prior such as "beta(2, 5)". Left out, it is unknown: beta(1, 1).
    floor
        The weight of a count above N. It is not a probability model; prefer `misreport`, with an informative prior.
    misreport
        The probability that a report is wrong. It needs an informative prior.
    max_report
        A wrong report is uniform on 0..max_report. Without it, a wrong report is y with probability 1/((y+1)(y+2)).
    separate
        Keep this unknown rate apart from that of other `Counts` with the same prior.

    >>> import unseen
    >>> unseen.estimate(Counts([2], detection=0.3), prior="binomial(5, 0.6)").interval()
    (2, 5)
    """

    step = "visits"
    layout = "read_counts"
    method = "Each count was modelled as binomial, given the total and the probability of detection."

    def __init__(
        self,
        counts: Any,
        detection: Any = None,
        floor: float | None = None,
        misreport: float | None = None,
        max_report: int | None = None,
        *,
        separate: bool = False,
    ) -> None:
        self.counts = tuple(
            count
            if count is None or (type(count) is int and 0 <= count <= check.LARGEST)
            else _checked_count(count, visit)
            for visit, count in enumerate(check.flat_list(counts, "`counts`"), 1)
        )
        given = as_detection(detection, "visit")
        self.detection = Beta() if given is None else given
        self.floor = check.probability(floor, "The floor") if floor is not None else None
        self.misreport = check.probability(misreport, "`misreport`") if misreport is not None else None
        self.max_report = None if max_report is None else check.whole_number(max_report, "`max_report`")
        self.separate, self.steps = check.flag(separate, "separate"), len(self.counts)
        self._check_options()

        unknown = isinstance(self.detection, Beta)
        self.pool_key = (Counts, self.detection if unknown else None, self.floor, self.misreport, self.max_report)
        if unknown and separate:
            self.pool_key = None
        self.histogram = self._histogram()

    def _check_options(self) -> None:
        if self.floor and self.misreport:
            raise InputError(f"Give either `floor` or, better, {MISREPORT}; not both.")
        if self.misreport == 1:
            raise InputError("`misreport` is 1: every report would be wrong. Give a small probability, such as 0.001.")
        if self.max_report is not None and self.misreport is None:
            raise InputError(f"`max_report` only has a meaning together with {MISREPORT}.")
        if (self.floor or self.misreport) and isinstance(self.detection, Beta):
            raise InputError(
                "`floor` and `misreport` need a known detection; `misreport` also needs an informative prior."
            )

    def _histogram(self) -> Counter[tuple[int, float]]:
        """How often each count was made at each rate; an unknown rate stands as 0."""
        rates = self.detection
        if not isinstance(rates, tuple):
            rates = (0.0 if isinstance(rates, Beta) else rates,) * self.steps
        check.same_length("detection", rates, "counts", self.counts)
        histogram: Counter[tuple[int, float]] = Counter()
        for visit, (count, rate) in enumerate(zip(self.counts, rates, strict=True), 1):
            if count is not None:
                if rate is None:
                    raise InputError(f"Visit {visit} has a count of {count} but no detection. Give one, from 0 to 1.")
                histogram[count, rate] += 1
        return histogram

    @cached_property
    def parts(self) -> Sequence[Observation]:
        if not self.histogram:
            return ()
        counts, rates, repeats = np.array([(*key, n) for key, n in sorted(self.histogram.items())], dtype=float).T
        if isinstance(self.detection, Beta):
            return [SharedRate(counts, repeats, self.detection)]
        if self.floor:
            return [Floored(counts, rates, repeats, self.floor)]
        if self.misreport:
            return [Misreported(counts, rates, repeats, self.misreport, self.max_report)]
        usual = (rates > 0) & (rates < 1)
        known = [KnownRates(counts[usual], rates[usual], repeats[usual])] if usual.any() else []
        return known if usual.all() else [*known, Certain(counts[~usual], rates[~usual])]

    @property
    def if_impossible(self) -> str:  # type: ignore[override]
        if self.misreport:
            return "Raise `max_report`, or widen the prior."
        return f"Check the counts, detection and prior. If a report may be wrong, use {MISREPORT}."

    @property
    def if_improper(self) -> str:  # type: ignore[override]
        if self.misreport:
            return "`misreport` needs an informative prior, because any total fits if every report is wrong."
        if not self.histogram:
            return "No visit was made."
        if isinstance(self.detection, Beta):
            return "With detection unknown, any large total fits the counts."
        return "With detection 0, the counts say nothing."

    @property
    def variants(self) -> Mapping[str, Observation]:
        if not isinstance(self.detection, Beta) or self.detection == Beta():
            return {}
        return {f"detection {Beta()}": self._like(self.histogram, Beta())}

    def under(self, prior: Beta) -> "Counts | None":
        return self._like(self.histogram, prior) if isinstance(self.detection, Beta) else None

    @property
    def data(self) -> Mapping[Hashable, int]:
        counts: Counter[Hashable] = Counter()
        for (count, _), repeats in self.histogram.items():
            counts[Counts, count] += repeats
        return counts

    def pool(self, others: Sequence["Counts"]) -> "Counts":
        histogram = self.histogram.copy()
        for other in others:
            histogram.update(other.histogram)
        return self._like(histogram, self.detection if isinstance(self.detection, Beta) else ())

    def repeated(self, times: int) -> "Counts":
        """These visits, made that many times over."""
        histogram = Counter({key: repeats * times for key, repeats in self.histogram.items()})
        return self._like(histogram, self.detection if isinstance(self.detection, Beta) else ())

    def draw_rates(self, totals: Array, random: np.random.Generator) -> Array:
        """For each total, a draw of the unknown rate given these counts."""
        prior = self.detection if isinstance(self.detection, Beta) else Beta()
        seen = sum(count * repeats for (count, _), repeats in self.histogram.items())
        return np.asarray(random.beta(prior.a + seen, prior.b + float(self.histogram.total()) * totals - seen))

    def first(self, steps: int) -> "Counts":
        detection = self.detection[:steps] if isinstance(self.detection, tuple) else self.detection
        return Counts(
            self.counts[:steps], detection, self.floor, self.misreport, self.max_report, separate=self.separate
        )

    def _like(self, histogram: Counter[tuple[int, float]], detection: Any) -> "Counts":
        """Other counts under the same model, known only by their histogram."""
        other = Counts((), detection, self.floor, self.misreport, self.max_report, separate=self.separate)
        other.histogram = histogram
        return other

    @classmethod
    def simulate(cls, total: int, *, visits: int, detection: Any, seed: Seed = None) -> "Counts":
        """Counts of a known total. A Beta prior on detection is drawn from once, and stays unknown in the result."""
        random = check.generator(seed)
        visits = check.whole_number(visits, "The number of visits", most=check.MOST_VALUES)
        rate = cls([0] * visits, detection).detection
        drawn = random.beta(rate.a, rate.b) if isinstance(rate, Beta) else rate
        return cls(random.binomial(check.whole_number(total, "The total"), np.array(drawn), visits), rate)

    def __str__(self) -> str:
        visits = self.histogram.total()
        largest = max((count for count, _ in self.histogram), default=0)
        if visits == 1:
            counts = f"a count of {largest:,}"
        elif 0 < len(self.counts) <= 8:
            counts = f"counts {listing(self.counts)}"
        else:
            counts = f"{visits:,} counts of up to {largest:,}"
        rates = sorted({rate for _, rate in self.histogram})
        if isinstance(self.detection, Beta):
            detection = f"unknown, with prior {self.detection}"
        else:
            detection = " to ".join(dict.fromkeys(f"{rate:g}" for rate in rates[:1] + rates[-1:])) or "known"
        options = {"floor": self.floor, "misreport": self.misreport, "max_report": self.max_report}
        return f"{counts}; detection {detection}" + "".join(f"; {name} {n:g}" for name, n in options.items() if n)


def _checked_count(count: Any, visit: int) -> int:
    try:
        return check.whole_number(count, f"The count on visit {visit}")
    except InputError as error:
        hint = " For a visit that was not made, give None (NA on the command line)."
        raise InputError(
            str(error) + hint * (str(count).lower() in ("nan", "<na>", "") or str(count)[0] == "-")
        ) from None
