"""How many kinds there are, from how often each was seen: species, words, coin dies, or people in one register."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from unseen import tables
from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, Exhibit, Graph, Series
from unseen.core.notes import Note
from unseen.core.wording import percent, plural, shown
from unseen.designs.averaging import Averaged, Share
from unseen.designs.checks import Tally, fit_record, misfit_notes
from unseen.designs.design import Design, Product, Seed
from unseen.designs.integrated import DRAWS, Integrated
from unseen.designs.richness.effort import BinomialEffort, PoissonEffort
from unseen.designs.richness.extrapolation import Extrapolated
from unseen.designs.richness.forecast import Forecast, ShapeDraws, summarised
from unseen.designs.richness.unevenness import KINDS, SHAPES
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array

MOST_KINDS, MOST_COUNT, MOST_SAMPLES = 10**9, 10**12, 10**7
_CHECKED_COUNTS = 10  # the rare kinds are those that speak of the unseen
_OPEN_TOP = 10  # an interval whose top is this many times its bottom is no estimate
_BEYOND_CHAO = 3  # nor is a median this many times Chao's bound, which is then mostly the assumed shape
_DEEP = 4  # sightings for each kind seen; in a shallower sample, any population has mostly singletons
_ASSUMPTION = (
    "The kinds never seen are the rare end of the same population as those seen, and sightings are independent. "
    "No data can rule out many more that are rarer still; `sensitivity` varies how much kinds are expected to differ."
)


class Kinds(Product, Design):
    """Each of N kinds is sighted a Poisson number of times, at a rate of its own; those with no sightings are unseen.

    With `samples`, each kind is instead present in a binomial number of them.

    Parameters
    ----------
    frequencies
        How many kinds were seen once, twice and so on, as {1: 118, 2: 74}; or a list with the count of each kind.
    model
        How the kinds' rates differ: "equal", "gamma", "lognormal", "power-law" or "two-class". Left out, all are
        averaged by their evidence.
    samples
        The number of samples, if a kind's count is the number of samples in which it was present.

    Examples
    --------
    >>> import unseen
    >>> moths = Kinds({1: 40, 2: 22, 3: 11, 4: 7, 5: 3, 8: 1})
    >>> moths.seen, round(moths.chao)
    (84, 120)
    >>> unseen.estimate(Kinds(moths.frequencies, "equal")).interval()
    (94, 121)
    """

    noun = "kinds"
    if_improper = "The counts cannot rule out a huge number of very rare kinds."
    _spread = KINDS
    _is_doubted = False  # a shape that the user names is taken at its word

    def __init__(self, frequencies: Any, model: str | None = None, *, samples: int | None = None) -> None:
        self.frequencies = _checked(frequencies)
        self.model = None if model is None else _model_called(model)
        self.samples = None if samples is None else check.whole_number(samples, "`samples`", least=2, most=MOST_SAMPLES)
        if self.samples and max(self.frequencies) > self.samples:
            raise InputError(
                f"A kind is in {max(self.frequencies):,} samples, but there are only {self.samples:,}. "
                "If the counts are of sightings, leave out `samples`."
            )
        self.seen = sum(self.frequencies.values())
        self.sightings = sum(count * kinds for count, kinds in self.frequencies.items())
        self._counts, self._kinds = np.array(list(self.frequencies.items()), dtype=float).T
        self._effort = BinomialEffort(self.samples) if self.samples else PoissonEffort()

    @classmethod
    def _read_sheet(
        cls, table: "tables.Table", reading: "tables.ReadOptions", own: Mapping[str, Any]
    ) -> "tables.Sheet":
        return tables.read_kinds(table, reading, presence="samples" in own)

    @property
    def chao(self) -> float:
        """Chao's (1984, 1987) estimate of a lower bound, from the kinds seen once and twice."""
        once, twice, size = self.frequencies.get(1, 0), self.frequencies.get(2, 0), self.samples or self.sightings
        return float(self._kinds.sum()) + (size - 1) / size * (
            once**2 / (2 * twice) if twice else once * (once - 1) / 2
        )

    @cached_property
    def models(self) -> Mapping[str, "Kinds"]:
        return {} if self.model else {name: self.changed(model=name, _is_doubted=name != "equal") for name in SHAPES}

    @cached_property
    def parts(self) -> Sequence[Any]:
        if self.model is None:
            return [Averaged(self.models, self.model_priors)]
        shaped = Integrated(SHAPES[self.model](self._counts, self._kinds, self._effort, self._spread))
        return [Extrapolated(shaped, self.chao) if self._is_doubted else shaped]

    @property
    def method(self) -> str:  # type: ignore[override]
        counts = f"binomial in {self.samples:,} samples" if self.samples else "Poisson"
        shapes = (
            f"the {self.model} model" if self.model else f"the {', '.join(SHAPES)} models, averaged by their evidence"
        )
        return f"Each kind's count was modelled as {counts}, with the kinds' rates following {shapes}."

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Kinds, frozenset(self.frequencies.items()), self.samples): 1}

    @property
    def departures(self) -> Mapping[str, Observation]:
        spreads = {} if self.model == "equal" else KINDS.rescaled("kinds")
        return {name: self.changed(_spread=spread) for name, spread in spreads.items()}

    def _shares(self, total: Distribution, weight: float = 1.0) -> list[tuple[Share, Any]]:
        """Each shape with its weight and the total that it implies. Kinds beyond those are too rare to forecast."""
        part = self.parts[0]
        if self.model is None:
            shares = part.shares(total).items()
            return [each for name, share in shares for each in self.models[name]._shares(share.total, share.weight)]
        return [
            (Share(weight, part.as_shaped(total)), part.shaped) if self._is_doubted else (Share(weight, total), part)
        ]

    def forecast(self, total: Distribution) -> Forecast:
        """What more sampling would find, given this posterior of the total."""
        return Forecast(
            [
                ShapeDraws(model.joint, model.draws(share.total, round(DRAWS * share.weight)))
                for share, model in self._shares(total)
            ]
        )

    def _tally(self, total: Distribution) -> Tally:
        """Each model is taken at its own median total."""
        counts = np.arange(1.0, min(_CHECKED_COUNTS, (self.samples or np.inf) - 1) + 1)
        chances = np.zeros(len(counts))
        for share, model in self._shares(total):
            point = model.peak_at(np.array([float(share.total.median())]))
            ever = -np.expm1(model.joint.log_never(point, self._effort))
            chances += share.weight * (np.exp(model.joint.log_chances(counts, point, self._effort)) / ever)[0]
        observed = np.array([self.frequencies.get(int(count), 0) for count in counts], dtype=float)
        observed, expected = (np.append(each, max(self.low - each.sum(), 0)) for each in (observed, self.low * chances))
        return Tally.by_times(
            "Times seen", "seen {} time(s)", observed, expected, open_ended=len(observed) != self.samples
        )

    def notes(self, total: Distribution) -> Iterator[Note]:
        other = "Leave out `model` to weigh other shapes. " if self.model else ""
        return misfit_notes([self._tally(total)], f"{other}Kinds seen once may include errors, such as misspellings.")

    @property
    def _is_endless(self) -> bool:
        """Whether the singletons clearly pass twice the doubletons, as in Fisher's log-series, which never ends."""
        once, twice = self.frequencies.get(1, 0), self.frequencies.get(2, 0)
        return self.sightings > _DEEP * self.low and once - 2 * twice > 2 * math.sqrt(once + 4 * twice)

    def details(self, total: Distribution, level: float) -> Details:
        forecast, tally, (low, high) = self.forecast(total), self._tally(total), total.interval(level)
        is_far = high > _OPEN_TOP * low or total.median() > _BEYOND_CHAO * self.chao
        is_open = self.model != "equal" and (is_far or self._is_endless)
        least = min(low, round(self.chao))
        chance, twice, tenfold = (
            summarised(draws, level) for draws in (forecast.chance_of_new(), *map(forecast.new_kinds, (2, 10)))
        )
        new = "{median:,.0f} ({low:,.0f} to {high:,.0f}) new kinds"
        findings = {
            "Chao's lower bound": f"{self.chao:,.0f}",
            "Chance that the next sighting is new": "{} ({} to {})".format(*map(percent, chance.values())),
            "With twice the sampling": new.format(**twice),
            "With ten times the sampling": new.format(**tenfold),
        }
        if is_open:
            findings = {"Never seen": f"at least {least - self.low:,.0f}, beside the {self.low:,.0f} seen"} | findings
        curve = "The number of kinds seen against the effort, as a curve so far and a forecast with its band."
        return Details(
            headline=f"At least {plural(least, 'kind')}; these data cannot say how many more" if is_open else "",
            findings=findings,
            assumptions=[_ASSUMPTION],
            background={} if self.model == "equal" else {"Prior on the spread of log rates": str(self._spread)},
            tables={"Check of fit": tally.rows()},
            record={
                "at_least": least if is_open else None,
                "chao": self.chao,
                "chance_of_new": chance,
                "new_kinds": {"2": twice, "10": tenfold},
                "check": fit_record([tally]),
            },
            exhibits={
                "accumulation": Exhibit("Kinds against effort", curve, partial(self.accumulation, forecast, level)),
                "check": Exhibit(
                    "Check of fit", "Observed and expected kinds, by times seen.", partial(tally.graph, "Kinds")
                ),
            },
            main_exhibit="accumulation" if is_open else "",
        )

    def accumulation(self, forecast: Forecast, level: float, reach: float = 3) -> Graph:
        """The kinds expected in each part of the sample (rarefaction), and out to `reach` times the effort."""
        size, unit = (self.samples, "Samples") if self.samples else (self.sightings, "Sightings")
        shares, multiples = np.unique(np.round(np.linspace(0, 1, 41) ** 2 * size)) / size, np.linspace(1, reach, 21)
        so_far = self.low - self._effort.missed_by_part(self._counts, shares[:, None]) @ self._kinds
        ahead = self.low + np.array([[*summarised(forecast.new_kinds(each), level).values()] for each in multiples])
        series = [
            Series("So far", shares * size, so_far),
            Series("Forecast", multiples * size, ahead[:, 0], low=ahead[:, 1], high=ahead[:, 2]),
            Series("Seen", np.array([float(size)]), np.array([self.low]), "observed"),
        ]
        return Graph(unit, "Kinds seen", series)

    @classmethod
    def simulate(
        cls, total: int, *, mean: float, spread: float = 0, samples: int | None = None, seed: Seed = None
    ) -> "Kinds":
        """Sightings of a known number of kinds, whose rates are log-normal.

        Parameters
        ----------
        total
            The number of kinds.
        mean
            The expected count of the median kind.
        spread
            The standard deviation of the kinds' log rates or, with `samples`, of their logits.
        samples
            As for `Kinds`.
        seed
            For the same sightings every time.

        Returns
        -------
        Kinds

        Examples
        --------
        >>> Kinds.simulate(30, mean=50, seed=1).seen
        30
        """
        random, effort = check.generator(seed), cls({1: 1}, samples=samples)._effort
        total = check.whole_number(total, "The total", least=1, most=check.MOST_VALUES)
        levels = effort.level(check.positive(mean, "The mean")) + check.number(spread, "The spread") * random.normal(
            size=total
        )
        means: Array = np.minimum(effort.moments(levels)[0], MOST_COUNT)
        return cls(random.binomial(samples, means / samples) if samples else random.poisson(means), samples=samples)

    def __str__(self) -> str:
        effort = plural(self.samples, "sample") if self.samples else plural(self.sightings, "sighting")
        model = f"model {self.model}" if self.model else f"averaged over {', '.join(SHAPES)}"
        return f"{plural(self.low, 'kind')} in {effort}, {self.frequencies.get(1, 0):,} of them seen once; {model}"


def _model_called(given: str) -> str:
    known = {name.replace("-", ""): name for name in SHAPES}
    if (plain := "".join(filter(str.isalpha, str(given).lower()))) not in known:
        raise InputError(f"There is no model called {shown(given)}. Choose from: {', '.join(SHAPES)}.")
    return known[plain]


def _checked(given: Any) -> dict[int, int]:
    if hasattr(given, "to_numpy") or isinstance(given, str):
        raise InputError(
            "Give the frequencies as {1: 118, 2: 74}, or the count of each kind as a list. For a series, use its "
            "to_dict() or tolist(); for a file or table, Kinds.read."
        )
    if not isinstance(given, Mapping):
        given = Counter(count for count in check.whole_numbers(given, "The count of kind") if count)
    frequencies: Counter[int] = Counter()
    for key, value in given.items():
        if isinstance(key, str) and key.strip()[:1].isalpha():
            raise InputError(f"{shown(key)} is not a number of times. Give the count of each kind as a list instead.")
        count = check.whole_number(key, "A number of times seen", most=MOST_COUNT)
        frequencies[count] += check.whole_number(value, f"The number of kinds seen {plural(count, 'time')}")
    if frequencies[0]:
        raise InputError("The number of kinds seen 0 times is what is to be estimated. Leave it out.")
    if not 0 < frequencies.total() <= MOST_KINDS:
        raise InputError(f"There are {frequencies.total():,} kinds. Give from 1 to {MOST_KINDS:,}.")
    return dict(sorted((+frequencies).items()))
