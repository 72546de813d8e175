"""Repeated counts of one population, with imperfect detection."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.notes import Note
from unseen.designs.averaging import Averaged
from unseen.designs.design import Design, Product, Seed, listing
from unseen.designs.tallies import MISREPORT, Certain, Floored, KnownRates, Misreported, SharedRate
from unseen.designs.visits import BetaBinomialCounts, draw_varying_rates, stray_count
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta, as_detection

_CONSTANT, _VARYING = "constant detection", "varying detection"


class Counts(Product, Design):
    """On each visit, each of the N individuals is seen with probability `detection`: count ~ Binomial(N, detection).

    N stays the same throughout, individuals are seen independently, and none is counted twice on a visit.

    Parameters
    ----------
    counts
        One count per visit; None for a visit that was not made.
    detection
        A probability, one per visit, or a prior such as "beta(2, 5)" on the one rate of all visits. Left out, it is
        unknown, and a rate that varies between visits is weighed against a constant one.
    floor
        The weight of a count above N. It is not a probability model; prefer `misreport`, with an informative prior.
    misreport
        The probability that a report is wrong. It needs an informative prior.
    max_report
        A wrong report is uniform on 0..max_report. Without it, a wrong report is y with probability 1/((y+1)(y+2)).
    separate
        Keep this unknown rate apart from that of other `Counts` with the same prior.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Counts([2], detection=0.3), prior="binomial(5, 0.6)").interval()
    (2, 5)
    """

    step = "visits"
    layout = "read_counts"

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
        self.detection = as_detection(detection, "visit")
        self.prior = Beta() if self.detection is None else self.detection if isinstance(self.detection, Beta) else None
        self.floor = check.probability(floor, "The floor") if floor is not None else None
        self.misreport = check.probability(misreport, "`misreport`") if misreport is not None else None
        self.max_report = None if max_report is None else check.whole_number(max_report, "`max_report`")
        self.separate, self.steps = check.flag(separate, "separate"), len(self.counts)
        self._check_options()

        self.pool_key = (Counts, self.prior, self.detection is None, self.floor, self.misreport, self.max_report)
        if self.prior and separate:
            self.pool_key = None
        self.histogram = self._histogram()

    def _check_options(self) -> None:
        if self.floor and self.misreport:
            raise InputError(f"Give either `floor` or, better, {MISREPORT}; not both.")
        if self.misreport == 1:
            raise InputError("`misreport` is 1: every report would be wrong. Give a small probability, such as 0.001.")
        if self.max_report is not None and self.misreport is None:
            raise InputError(f"`max_report` only has a meaning together with {MISREPORT}.")
        if (self.floor or self.misreport) and self.prior:
            raise InputError(
                "`floor` and `misreport` need a known detection; `misreport` also needs an informative prior."
            )

    def _histogram(self) -> Counter[tuple[int, float]]:
        """How often each count was made at each rate; an unknown rate stands as 0."""
        rates = self.detection
        if not isinstance(rates, tuple):
            rates = (rates if isinstance(rates, float) else 0.0,) * self.steps
        check.same_length("detection", rates, "counts", self.counts)
        histogram: Counter[tuple[int, float]] = Counter()
        for visit, (count, rate) in enumerate(zip(self.counts, rates, strict=True), 1):
            if count is not None:
                if rate is None:
                    raise InputError(f"Visit {visit} has a count of {count} but no detection. Give one, from 0 to 1.")
                histogram[count, rate] += 1
        return histogram

    @property
    def _columns(self) -> Array:
        """The distinct counts, their rates, and how often each came."""
        return np.array([(*key, n) for key, n in sorted(self.histogram.items())], dtype=float).T

    @cached_property
    def models(self) -> Mapping[str, Observation]:
        if self.detection is not None or not self.prior or self.histogram.total() < 2:
            return {}
        counts, _, repeats = self._columns
        return {
            _CONSTANT: self._like(self.histogram, self.prior),
            _VARYING: BetaBinomialCounts(counts, repeats, self.prior),
        }

    @property
    def method(self) -> str:  # type: ignore[override]
        method = "Each count was modelled as binomial, given the total and the probability of detection."
        if self.models:
            method += " A constant probability and one drawn from a Beta on each visit were averaged by their evidence."
        return method

    @cached_property
    def parts(self) -> Sequence[Observation]:
        if not self.histogram:
            return ()
        if self.models:
            return [Averaged(self.models, self.model_priors)]
        counts, rates, repeats = self._columns
        if self.prior:
            return [SharedRate(counts, repeats, self.prior)]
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
        if self.prior:
            return "With detection unknown, any large total fits the counts."
        return "With detection 0, the counts say nothing."

    @property
    def variants(self) -> Mapping[str, Observation]:
        if not isinstance(self.detection, Beta) or self.detection == Beta():
            return {}
        return {f"detection {Beta()}": self._like(self.histogram, Beta())}

    def under(self, prior: Beta) -> "Counts | None":
        if not self.prior:
            return None
        other = self._like(self.histogram, None if self.detection is None else prior)
        other.prior, other.pool_key = prior, None
        return other

    def notes(self, total: Distribution) -> Iterable[Note]:
        return self.models[_VARYING].notes(total) if self.models else super().notes(total)

    @property
    def outliers(self) -> Mapping[str, Observation]:
        if not self.histogram or self.floor or self.misreport:
            return {}
        counts, rates, repeats = self._columns
        at = stray_count(counts, np.ones(len(rates)) if self.prior else rates, repeats, varying=self.detection is None)
        if at is None:
            return {}
        key = int(counts[at]), float(rates[at])
        words = f"The count of {key[0]:,}{self._place(*key)} does not belong with the others; check it."
        return {words: self._like(self.histogram - Counter([key]))}

    def _place(self, count: int, rate: float) -> str:
        """Counts that were pooled from several observations no longer have one."""
        for visit, each in enumerate(self.counts):
            if each == count and (not isinstance(self.detection, tuple) or self.detection[visit] == rate):
                return (
                    f" ({self.sheet.places[visit]})" if self.sheet and self.sheet.places else f" on visit {visit + 1}"
                )
        return ""

    @property
    def data(self) -> Mapping[Hashable, int]:
        counts: Counter[Hashable] = Counter()
        for (count, _), repeats in self.histogram.items():
            counts["count", count] += repeats
        return counts

    def pool(self, others: Sequence["Counts"]) -> "Counts":
        histogram = self.histogram.copy()
        for other in others:
            histogram.update(other.histogram)
        return self._like(histogram)

    def repeated(self, times: int) -> "Counts":
        """These visits, made that many times over."""
        histogram = Counter({key: repeats * times for key, repeats in self.histogram.items()})
        return self._like(histogram)

    def draw_rates(self, totals: Array, visits: int, random: np.random.Generator) -> Array:
        """The unknown rates of further visits given these counts, with a column for each total."""
        prior = self.prior or Beta()
        seen = sum(count * repeats for (count, _), repeats in self.histogram.items())
        constant = random.beta(prior.a + seen, prior.b + float(self.histogram.total()) * totals - seen)
        if not isinstance(varying := self.models.get(_VARYING), BetaBinomialCounts):
            return np.broadcast_to(constant, (visits, len(totals)))
        weights = Averaged(self.models, self.model_priors).weights_at(totals.astype(float))
        return np.where(
            random.random(len(totals)) < weights[_CONSTANT], constant, varying.draw_rates(totals, visits, random)
        )

    def first(self, steps: int) -> "Counts":
        detection = self.detection[:steps] if isinstance(self.detection, tuple) else self.detection
        return Counts(
            self.counts[:steps], detection, self.floor, self.misreport, self.max_report, separate=self.separate
        )

    def _like(self, histogram: Counter[tuple[int, float]], prior: Beta | None = None) -> "Counts":
        """Other counts, known only by their histogram, under the same model or with this prior on one rate."""
        detection = prior or (self.detection if self.prior else ())
        other = Counts((), detection, self.floor, self.misreport, self.max_report, separate=self.separate)
        other.histogram = histogram
        return other

    @classmethod
    def simulate(cls, total: int, *, visits: int, detection: Any, seed: Seed = None) -> "Counts":
        """Counts of a known total. An unknown detection is drawn from its prior, and stays unknown in the result.

        Parameters
        ----------
        total, visits
            The number of individuals, and of counts.
        detection
            As for `Counts`.
        seed
            For the same counts every time.

        Returns
        -------
        Counts

        Examples
        --------
        >>> Counts.simulate(7, visits=2, detection=1).counts
        (7, 7)
        """
        random = check.generator(seed)
        visits = check.whole_number(visits, "The number of visits", most=check.MOST_VALUES)
        plan = cls([0] * visits, detection)
        drawn: Any = random.beta(plan.prior.a, plan.prior.b) if plan.prior else plan.detection
        if plan.models and random.random() < plan.model_priors[_VARYING]:
            drawn = draw_varying_rates(visits, random)
        return cls(random.binomial(check.whole_number(total, "The total"), np.array(drawn), visits), plan.detection)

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
        if self.prior:
            detection = f"unknown{' and perhaps varying' if self.models else ''}, with prior {self.prior}"
        else:
            detection = " to ".join(dict.fromkeys(f"{rate:g}" for rate in rates[:1] + rates[-1:])) or "known"
        options = {"floor": self.floor, "misreport": self.misreport, "max_report": self.max_report}
        return f"{counts}; detection {detection}" + "".join(f"; {name} {n:g}" for name, n in options.items() if n)


def _checked_count(count: Any, visit: int) -> int:
    try:
        return check.whole_number(count, f"The count on visit {visit}")
    except InputError as error:
        if str(count).lower() in ("nan", "<na>", "") or str(count)[0] == "-":
            raise InputError(f"{error} For a visit that was not made, give None (NA on the command line).") from None
        raise
