"""Capture histories: who was caught on which occasion, or is on which list."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.wording import plural, shown
from unseen.designs.counts import Counts
from unseen.designs.design import Design, Product, Seed
from unseen.designs.lists import DependentLists
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.designs.simulation import capture_table
from unseen.designs.tallies import KnownRates, SharedRate
from unseen.designs.varying import VaryingAnimals, VaryingOccasions
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_choose, log_rising
from unseen.numerics.logspace import log_sum
from unseen.priors.beta import Beta, as_detection

MOST_OCCASIONS = 400
MOST_ANIMALS = 10**9
_FEW_RECAPTURES = 4
MODELS = {
    "M0": "one rate throughout",
    "Mt": "a rate for each occasion",
    "Mb": "one rate before an animal's first capture and another after",
    "Mh": "a rate for each individual",
    "dependent": "lists that may depend on each other, averaged over decomposable graphical models",
}


class Histories(Product, Design):
    """Each of N individuals is caught or missed on each occasion; those never caught leave no history.

    The likelihood is the multinomial probability of the frequencies, the same event under every model.

    Parameters
    ----------
    histories
        The frequency of each history, as {"0110": 3}, or a list with one history per individual.
    model
        "M0", "Mt", "Mb", "Mh" or, for 3 to 5 lists, "dependent". Left out, the first four are averaged.
    detection
        A known rate (M0), one per occasion (Mt), or the Beta from which rates are drawn, such as "beta(2, 5)".

    >>> import unseen
    >>> unseen.estimate(Histories({"10": 19, "01": 15, "11": 4}, "M0"), prior="uniform(50, 500)").median()
    120
    """

    layout = "read_histories"
    if_improper = "The histories cannot rule out a huge population that is hard to catch."

    def __init__(self, histories: Any, model: str | None = None, detection: Any = None) -> None:
        self.histories = _checked(histories)
        self.detection = as_detection(detection, "occasion")
        self._caught = np.frombuffer("".join(self.histories).encode(), np.uint8).reshape(len(self.histories), -1) == 49
        self._frequencies = np.array(list(self.histories.values()), dtype=float)
        self.occasions, self.seen = self._caught.shape[1], sum(self.histories.values())
        self.model = self._checked_model(model)

        self._totals = self._frequencies @ self._caught
        self._firsts = np.bincount(self._caught.argmax(axis=1), self._frequencies, self.occasions)
        self._marked, self._repeats = np.cumsum(self._firsts) - self._firsts, self._totals - self._firsts
        self.marked, self.gone = self.seen, 0

    def _checked_model(self, given: str | None) -> str | None:
        model = {name.lower(): name for name in MODELS}.get(str(given).strip().lower())
        if given is not None and model is None:
            raise InputError(f"There is no model called {shown(given)}. Choose from: {', '.join(MODELS)}.")
        if model == "dependent" and (not 3 <= self.occasions <= 5 or self.detection is not None):
            raise InputError(
                f"The dependent model takes 3 to 5 lists (there are {self.occasions}), and no `detection`."
            )
        if isinstance(self.detection, tuple):
            check.same_length("detection", self.detection, "each history", range(self.occasions))
        if isinstance(self.detection, float | tuple):
            implied = "Mt" if isinstance(self.detection, tuple) else "M0"
            if model not in (None, implied, "Mt"):
                raise InputError(
                    f"Known detection like this means model {implied}. For {model}, give a beta(a, b) prior."
                )
            return model or implied
        return "M0" if model is None and self.occasions == 1 else model

    @cached_property
    def models(self) -> Mapping[str, "Histories"]:
        names = () if self.model else ("M0", "Mt") if self.occasions == 2 else ("M0", "Mt", "Mb", "Mh")
        models = {name: Histories(self.histories, name, self.detection) for name in names}
        for model in models.values():
            model.sheet, model.remarks = self.sheet, self.remarks
        return models

    @cached_property
    def parts(self) -> Sequence[Observation]:
        prior = self.detection if isinstance(self.detection, Beta) else Beta()
        if self.model is None:
            return [_Average(list(self.models.values()))]
        if self.model == "dependent":
            return [DependentLists(self._caught.astype(np.intp), self._frequencies)]
        if self.model == "Mb":
            return [Removals(self._firsts, prior)]
        if self.model == "Mh":
            times = np.bincount(self._caught.sum(axis=1), self._frequencies, self.occasions + 1)[1:]
            return [VaryingAnimals(times) if self.detection is None else _KnownBeta(times, prior)]
        # Given how many were caught on each occasion, which of them were marked is hypergeometric.
        recaptures = Recaptures(self._totals, self._repeats)
        if self.model == "M0" or isinstance(self.detection, float | tuple):
            return [recaptures, Counts(self._totals, self.detection)]
        if self.detection is None:
            return [recaptures, VaryingOccasions(self._totals, recaptures.low)]
        occasions = enumerate(self._totals[:, None], 1)
        return [recaptures, *(SharedRate(n, np.ones(1), prior, f"detection on occasion {at}") for at, n in occasions)]

    @cached_property
    def log_constant(self) -> float:  # type: ignore[override]
        """What turns the probability of the parts' summaries into that of the frequencies."""
        orders = -gammaln(self._frequencies + 1).sum()
        if self.model in ("Mh", "dependent"):
            return float(orders)
        orders += gammaln(self._firsts + 1).sum()
        if self.model == "Mb":
            prior, hits = self.detection if isinstance(self.detection, Beta) else Beta(), self._repeats.sum()
            return float(
                orders + betaln(prior.a + hits, prior.b + self._marked.sum() - hits) - betaln(prior.a, prior.b)
            )
        return float(orders - log_choose(self._marked, self._repeats).sum()) if self.model else 0.0

    @property
    def method(self) -> str:  # type: ignore[override]
        models = "; ".join(f"{name}, {MODELS[name]}" for name in self.models or [str(self.model)])
        under = "averaged by their evidence over these models of detection" if self.models else "under this model"
        return f"The capture histories of a closed population were modelled as multinomial, {under}: {models}."

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Histories, frozenset(self.histories.items())): 1}

    @cached_property
    def variants(self) -> Mapping[str, Observation]:
        if isinstance(self.detection, float | tuple):
            return {}
        if self.detection and not (self.detection == Beta() and self.model in ("M0", "Mb")):
            return {"the default prior on detection": Histories(self.histories, self.model)}
        if self.model == "dependent":
            lighter = DependentLists(self._caught.astype(np.intp), self._frequencies, weight=0.25)
            return {"a quarter of the prior's weight": lighter}
        # Any prior on detection acts like a recapture or two, which shows where there are few real ones.
        scarce = self._repeats.sum() <= _FEW_RECAPTURES and "Mb" not in (self.model, *self.models)
        if self.occasions > 1 and (scarce or self.model == "Mt"):
            return {"the recaptures alone": Recaptures(self._totals, self._repeats)}
        return {}

    def under(self, prior: Beta) -> "Histories | None":
        unknown = self.model in ("M0", "Mb") and not isinstance(self.detection, float)
        return Histories(self.histories, self.model, prior) if unknown else None

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        rates = dict(super().rates(total))
        if self.model == "Mb":
            prior, hits = self.detection if isinstance(self.detection, Beta) else Beta(), self._repeats.sum()
            rates["detection after the first capture"] = prior.posterior(
                hits, lambda _: self._marked.sum() - hits, total
            )
        return rates

    def notes(self, total: Distribution) -> Iterator[str]:
        if self.model == "dependent":
            yield from super().notes(total)
        if self.occasions == 2 and not isinstance(self.detection, float | tuple):
            unidentified = {
                None: " They cannot identify Mb or Mh either, so those models are left out.",
                "Mb": " They cannot tell Mb from a change in detection, so the model decides the answer.",
                "Mh": " They cannot identify Mh, so its prior on detection decides the answer.",
            }
            yield (
                "Two lists or occasions cannot test their independence: if being on one makes the other likelier, "
                f"the true total is higher.{unidentified.get(self.model, '')}"
            )

    @classmethod
    def simulate(
        cls, total: int, *, occasions: int, model: str, detection: Any = None, seed: Seed = None
    ) -> "Histories":
        """Histories from a known total, with unknown rates drawn from their prior."""
        plan = cls(
            {"1" * check.whole_number(occasions, "The number of occasions", least=1, most=MOST_OCCASIONS): 0},
            model,
            detection,
        )
        total = check.whole_number(total, "The total", most=10**8 // occasions)
        caught = capture_table(total, occasions, str(plan.model), plan.detection, check.generator(seed))
        rows, frequencies = np.unique(caught[caught.any(axis=1)].astype(np.uint8) + 48, axis=0, return_counts=True)
        histories = {row.tobytes().decode(): int(n) for row, n in zip(rows, frequencies, strict=True)}
        return cls(histories or plan.histories, model, detection)

    def __str__(self) -> str:
        model = f"model {self.model}" if self.model else f"averaged over {', '.join(self.models)}"
        detection = f"; detection {self.detection}" if self.detection is not None else ""
        occasions = plural(self.occasions, "list" if self.model == "dependent" else "occasion")
        return f"{self.seen:,} seen on {occasions}; {model}{detection}"


class _Average(Observation):
    """The likelihood when each model is equally probable beforehand."""

    def __init__(self, models: Sequence[Observation]) -> None:
        self._models = models
        self.low, self.tail = models[0].low, min(model.tail for model in models)

    def log_likelihood(self, total: Array) -> Array:
        return np.asarray(
            log_sum([model.log_likelihood(total) for model in self._models], 0) - np.log(len(self._models))
        )


class _KnownBeta(Observation):
    """As `VaryingAnimals`, with the Beta known: each individual is then seen at all with one known probability."""

    def __init__(self, frequencies: Array, prior: Beta) -> None:
        occasions, self.low = len(frequencies), frequencies.sum()
        times = np.arange(1, occasions + 1)
        log_histories = log_rising(prior.a, times) + log_rising(prior.b, occasions - times)
        log_histories -= log_rising(prior.a + prior.b, occasions)
        ever = -math.expm1(np.log1p(-prior.a / (prior.a + prior.b + times - 1)).sum())
        self._seen = KnownRates(np.array([self.low]), np.array([min(ever, 1 - 2**-53)]), np.ones(1))
        self._constant = gammaln(self.low + 1) + frequencies @ (log_histories - math.log(ever))

    def log_likelihood(self, total: Array) -> Array:
        return np.asarray(self._constant + self._seen.log_likelihood(total))


def _checked(given: Any) -> dict[str, int]:
    if hasattr(given, "to_numpy") or isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError(
            'Give histories as {"0110": 3, ...} or a list of them; for a file or table, use Histories.read.'
        )
    if not isinstance(given, Mapping):
        given = Counter(
            row if isinstance(row, str) or np.ndim(row) != 1 else "".join(f"{n:g}" for n in row) for row in given
        )
    histories: Counter[str] = Counter()
    for history, frequency in given.items():
        if not isinstance(history, str) or not history.strip() or history.strip().strip("01"):
            raise InputError(f'The history {shown(history)} is not text made of 0s and 1s. Write it like "0110".')
        histories[history.strip()] += check.whole_number(frequency, f"The frequency of history {history}")
    if not histories:
        raise InputError('There are no histories. If nothing was caught, say on how many occasions, as in {"111": 0}.')
    first = next(iter(histories))
    for history, frequency in histories.items():
        if len(history) != len(first):
            raise InputError(f"The histories {first} and {history} differ in length. Were leading zeros lost?")
        if frequency and "1" not in history:
            raise InputError(f"The history {history} was never seen, so its number is unknown. Remove it.")
    if len(first) > MOST_OCCASIONS or histories.total() > MOST_ANIMALS:
        raise InputError(f"The limits for histories are {MOST_OCCASIONS} occasions and {MOST_ANIMALS:,} individuals.")
    return dict(+histories or histories)
