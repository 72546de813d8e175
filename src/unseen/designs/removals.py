"""Removal, or depletion: animals are taken out pass by pass, and the catches dwindle."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent
from unseen.designs.design import Design, Seed, listing
from unseen.designs.misfit import misfit
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_falling_ratio, log_rising_ratio
from unseen.numerics.integration import LogDensity, find_peak, log_integral, nodes
from unseen.numerics.logspace import in_blocks
from unseen.priors.beta import Beta, as_detection

MOST_PASSES = 1000
_FALLS = (0.1, 0.25)
_CONSTANCY = (
    "Catchability is the same on every pass. The catches can hardly test this; if it falls, as when the easiest are "
    "caught first, the true total is higher. `sensitivity` shows by how much."
)
_FEW_TERMS = 2000  # up to here the quick closed form keeps eleven digits; beyond, its terms cancel
_ZOOMS, _ZOOM_STEPS = 9, np.linspace(0, 1, 33)  # each narrows the hazard 16-fold: enough for the largest catch


class Removals(Design):
    """Each catch ~ Binomial(N − earlier catches, 1 − (1 − p)^effort), where p is the catchability per unit of effort.

    Nothing enters or leaves but the catch, and every animal is equally catchable on every pass.

    Parameters
    ----------
    catches
        The number removed on each pass.
    detection
        The catchability p: a probability, one per pass, or a prior such as "beta(2, 5)". Left out, the chance on the
        first pass has the prior beta(1, 1), so the unit of effort does not matter.
    effort
        The effort of each pass; by default 1.
    separate
        The earlier catch was put back, and this is a new survey. Otherwise these passes follow any earlier `Removals`.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Removals([38, 26, 12]), prior="uniform(0, 2000)").median()
    99
    """

    step = "passes"
    layout = "read_removals"
    method = "Each catch was modelled as binomial among the individuals not yet removed from a closed population."
    if_improper = "With catchability unknown, any large total fits the catches."

    def __init__(self, catches: Any, detection: Any = None, effort: Any = None, *, separate: bool = False) -> None:
        self.catches = check.whole_numbers(catches, "The catch on pass", most_values=MOST_PASSES)
        self.detection = as_detection(detection, "pass")
        self.prior = Beta() if self.detection is None else self.detection if isinstance(self.detection, Beta) else None
        efforts = [1] * len(self.catches) if effort is None else check.flat_list(effort, "`effort`")
        check.same_length("effort", efforts, "catches", self.catches)
        self.effort = tuple(
            0.0 if not catch and str(each) in ("0", "0.0") else check.positive(each, f"The effort on pass {at}")
            for at, (each, catch) in enumerate(zip(efforts, self.catches, strict=True), 1)
        )
        made = np.array(self.effort) > 0
        self._catches, self._effort = np.array(self.catches, dtype=float)[made], np.array(self.effort)[made]
        # The first pass, unlike an average one, stays the same as passes are added.
        self._unit = float(self._effort[0]) if self.detection is None and made.any() else 1.0
        self._effort /= self._unit
        self._removed, self._is_even = self._catches.cumsum(), bool((self._effort == 1).all())
        self.low = self.seen = sum(self.catches)
        self.steps, self.separate = len(self.catches), check.flag(separate, "separate")
        self.pool_key = None if separate else Removals

        if self.prior:
            self.tail = self.prior.a if made.any() else 0
            return
        if isinstance(self.detection, tuple):
            check.same_length("detection", self.detection, "catches", self.catches)
            if None in self.detection:
                raise InputError(f"Pass {self.detection.index(None) + 1} has no detection. Give one, from 0 to 1.")
        rates = np.broadcast_to(np.array(self.detection, dtype=float), made.shape)[made]
        with np.errstate(divide="ignore"):
            self._hazards = -np.log1p(-rates)
        self.tail = math.inf if rates.any() else 0
        self.high = -1 if self._catches[rates == 0].any() else self._removed[rates == 1].min(initial=math.inf)
        self.if_improper = "With catchability 0, the catches say nothing."

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Removals, self.catches): 1}

    @property
    def variants(self) -> Mapping[str, Observation]:
        if not self.prior or (self.prior == Beta() and np.all(self._effort[:1] == 1)):
            return {}
        return {"the default prior on detection": Removals(self.catches, None, self.effort)}

    @property
    def departures(self) -> Mapping[str, Observation]:
        """A fall in catchability acts as a fall in effort, which is counted in the unit of the first pass."""
        if not self._assumes_constancy:
            return {}
        passes = np.maximum(np.cumsum(np.array(self.effort) > 0) - 1, 0)
        return {
            f"catchability falls {percent(fall)} a pass": Removals(
                self.catches,
                self.detection,
                np.maximum((1 - fall) ** passes, 1e-6) * self.effort,
                separate=self.separate,
            )
            for fall in _FALLS
        }

    @property
    def _assumes_constancy(self) -> bool:
        return len(self._catches) > 1 and not isinstance(self.detection, tuple)

    def details(self, total: Distribution, level: float) -> Details:
        return Details(assumptions=[_CONSTANCY] if self._assumes_constancy else [])

    def under(self, prior: Beta) -> "Removals | None":
        if not self.prior or not len(self._effort):
            return None
        return Removals(self.catches, prior, np.array(self.effort) / self._unit / self._effort[0], separate=True)

    def pool(self, others: Sequence["Removals"]) -> "Removals":
        series = [self, *others]
        detection = self.detection
        if not any(each.prior for each in series):
            detection = tuple(rate for each in series for rate in np.broadcast_to(np.array(each.detection), each.steps))
        elif any(each.prior != self.prior for each in others):
            raise InputError(
                "Later removals follow on from earlier ones, so they need the same prior on detection. "
                "If the catch was put back and this is a new survey, give separate=True."
            )
        catches, effort = ([n for each in series for n in getattr(each, name)] for name in ("catches", "effort"))
        return Removals(catches, detection, effort)

    def first(self, steps: int) -> "Removals":
        detection = self.detection[:steps] if isinstance(self.detection, tuple) else self.detection
        return Removals(self.catches[:steps], detection, self.effort[:steps], separate=self.separate)

    def log_likelihood(self, total: Array) -> Array:
        integrated = self.prior and not self._is_even
        return in_blocks(self._log_likelihood, total, cost=len(self._catches) * (20 if integrated else 1))

    def _log_likelihood(self, total: Array) -> Array:
        if not (prior := self.prior):
            hazards = self._hazards * self._effort
            return self._log_passes(total, -np.expm1(-hazards), np.exp(-hazards))
        if not self._is_even:
            return log_integral(*self._over_hazard(total, prior))
        if prior.a + prior.b + self.low <= _FEW_TERMS:
            return self._log_averaged(total, prior)
        return prior.log_average(
            lambda *rates: self._log_passes(total, *(rate[:, None] for rate in rates)), self.low, self._misses(total)
        )

    def _log_averaged(self, total: Array, prior: Beta) -> Array:
        """N! / ((N − caught)! Π catch!) × B(a + caught, b + misses) / B(a, b), which holds for equal efforts."""
        hits, misses = prior.a + self.low, prior.b + self._misses(total)
        constant = gammaln(hits) - gammaln(self._catches + 1).sum() - betaln(prior.a, prior.b)
        powers = self.low * np.log(np.maximum(total, 1) / misses) - prior.a * np.log(misses)
        return np.asarray(constant + powers + log_falling_ratio(total, self.low) - log_rising_ratio(misses, hits))

    def _log_passes(self, total: Array, rates: Array, miss_rates: Array) -> Array:
        return np.asarray(log_binomial(self._catches, total[..., None] - self._removed, rates, miss_rates).sum(axis=-1))

    def _misses(self, total: Array) -> Array:
        return np.asarray((total - self.low) * self._effort.sum() + (self.low - self._removed) @ self._effort)

    def _over_hazard(self, total: Array, prior: Beta) -> tuple[LogDensity, Array]:
        """Prior × likelihood as a density of log h, where h = −log(1 − p), and a guess at its peak."""
        guess = (prior.a + self.low) / (prior.b + self._misses(total) + (prior.a + self._catches @ self._effort) / 2)
        # The passes are costly, so they are evaluated at the guess alone; the change from there is simple.
        hazards = guess[:, None] * self._effort
        caught = -np.expm1(-hazards)
        at_guess = self._log_passes(total, caught, np.exp(-hazards)) - betaln(prior.a, prior.b)
        misses = self._misses(total)

        def log_density(log_hazard: Array) -> Array:
            hazard = np.exp(np.clip(log_hazard, -600, 100))
            hits = np.log(-np.expm1(-hazard[..., None] * self._effort) / caught[:, None]) @ self._catches
            log_prior = (prior.a - 1) * np.log(-np.expm1(-hazard) / hazard) + prior.a * log_hazard - prior.b * hazard
            hits += self.low * np.minimum(log_hazard + 600, 0)
            return np.asarray(at_guess[:, None] + hits - misses[:, None] * (hazard - guess[:, None]) + log_prior)

        return log_density, np.log(guess)

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        if not self.prior:
            return {}
        if self._is_even:
            return {"detection": self.prior.posterior(self.low, self._misses, total)}
        totals, masses = total.atoms()
        name = "detection on the first pass" if self.detection is None else "detection per unit of effort"
        log_density, guess = self._over_hazard(totals, self.prior)
        return {name: Rate.given(log_density, find_peak(log_density, guess), masses, _logit)}

    def further(self, catches: Any, stretch: float = 1) -> "Removals":
        """More passes like the last, or `stretch` times as long."""
        detection = self.detection[-1] if isinstance(self.detection, tuple) else self.detection
        effort = next(each for each in reversed((1.0, *self.effort)) if each)
        return Removals(catches, detection, [min(stretch * effort, check.LARGEST)] * len(catches))

    def draw_chances(self, totals: Array, random: np.random.Generator) -> Array:
        """For each total, a draw of the chance of capture on a `further` pass, given these catches."""
        further = self.further([0])
        if not self.prior:
            return np.asarray(-np.expm1(-further._hazards * further.effort))
        log_density, guess = self._over_hazard(totals.astype(float), self.prior)
        points, log_widths = nodes(*find_peak(log_density, guess), spacing=0.1)
        chosen = np.argmax(log_density(points) + log_widths + random.gumbel(size=points.shape), axis=1)
        return np.asarray(-np.expm1(-np.exp(points[np.arange(len(totals)), chosen]) * further.effort / self._unit))

    def notes(self, total: Distribution) -> Iterator[Note]:
        if not self.low:
            return
        yield from self._misfit()
        if not self.prior:
            return
        passes = np.arange(len(self._catches))
        if len(passes) == 1:
            yield Note(
                NoteKind.UPPER_END,
                "One pass cannot show how catchable the animals are, so the priors decide the top of the interval.",
            )
        elif (passes - passes.mean()) @ (self._catches / self._effort) >= 0:
            yield Note(
                NoteKind.UPPER_END,
                "The catches are not falling, so the prior decides the top of the interval. Make more passes.",
            )

    def _misfit(self) -> Iterator[Note]:
        """Judged at the total, and if need be the catchability, that suit the catches best."""
        if not self.prior:
            return iter(self._misfit_at(self._hazards * self._effort[None], fitted=1))
        low, high, shares = 1e-4, 50.0, self._effort / self._effort.sum()
        for _ in range(_ZOOMS):
            overall = low * (high / low) ** _ZOOM_STEPS
            hazards = overall[:, None] * shares
            if not (notes := self._misfit_at(hazards, fitted=2)):
                break  # a better hazard could only fit better still
            log_chances = np.log(-np.expm1(-hazards)) - (hazards.cumsum(axis=1) - hazards)
            best = int(np.argmax(log_chances @ self._catches - self.low * np.log(-np.expm1(-overall))))
            low, high = overall[np.clip([best - 1, best + 1], 0, len(overall) - 1)]
        return iter(notes)

    def _misfit_at(self, hazards: Array, *, fitted: int) -> list[Note]:
        """Each row has a hazard for every pass."""
        totals = self.low / -np.expm1(-hazards.sum(axis=1))
        left = totals[:, None] - self._removed + self._catches
        return list(misfit(self._catches, left, -np.expm1(-hazards), np.ones(len(self._catches)), fitted=fitted))

    @classmethod
    def simulate(cls, total: int, *, passes: int, detection: Any, effort: Any = None, seed: Seed = None) -> "Removals":
        """Catches from a known total. A Beta prior on detection is drawn from once, and stays unknown in the result.

        Parameters
        ----------
        total, passes
            The number of individuals, and of catches.
        detection, effort
            As for `Removals`.
        seed
            For the same catches every time.

        Returns
        -------
        Removals

        Examples
        --------
        >>> Removals.simulate(40, passes=2, detection=1).catches
        (40, 0)
        """
        random = check.generator(seed)
        plan = cls([0] * check.whole_number(passes, "The number of passes", most=MOST_PASSES), detection, effort)
        rate = random.beta(plan.prior.a, plan.prior.b) if plan.prior else plan.detection
        left, catches = check.whole_number(total, "The total"), []
        for chance in 1 - (1 - np.array(rate)) ** (np.array(plan.effort) / plan._unit):
            catches.append(int(random.binomial(left, chance)))
            left -= catches[-1]
        return cls(catches, plan.detection, plan.effort)

    def __str__(self) -> str:
        effort = f"; effort {listing(self.effort)}" if set(self.effort) - {1} else ""
        if self.prior:
            per = "" if not effort else " per unit of effort" if self.detection else " on the first pass"
            return f"catches {listing(self.catches)}{effort}; detection unknown, with prior {self.prior}{per}"
        rates = listing(check.flat_list(self.detection, "Detection"))
        return f"catches {listing(self.catches)}{effort}; detection {rates}"


def _logit(log_hazard: Array) -> Array:
    hazard = np.exp(np.clip(log_hazard, -600, 100))
    return np.asarray(log_hazard + hazard + np.log(-np.expm1(-hazard) / hazard))
