"""The likelihoods of removal passes, at a known or an unknown catchability. `Removals` chooses between them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import betaln, gammaln

from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.designs.misfit import misfit
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_falling_ratio, log_rising_ratio
from unseen.numerics.integration import LogDensity, find_peak, log_integral, nodes
from unseen.numerics.logspace import in_blocks
from unseen.priors.beta import Beta

_FEW_TERMS = 2000  # up to here the quick closed form keeps eleven digits; beyond, its terms cancel
_ZOOMS, _ZOOM_STEPS = 9, np.linspace(0, 1, 33)  # each narrows the hazard 16-fold: enough for the largest catch


class _Passes(Observation):
    """Passes that all had some effort. A pass's hazard is −log(1 − its chance of capture)."""

    def __init__(self, catches: Array, effort: Array) -> None:
        self.catches, self.effort, self._removed = catches, effort, catches.cumsum()
        self.low = float(catches.sum())

    def _log_passes(self, total: Array, rates: Array, miss_rates: Array) -> Array:
        return np.asarray(log_binomial(self.catches, total[..., None] - self._removed, rates, miss_rates).sum(axis=-1))

    def _misfit_at(self, hazards: Array, *, fitted: int) -> list[Note]:
        """Judged at the total that suits the catches best. Each row has a hazard for every pass."""
        totals = self.low / -np.expm1(-hazards.sum(axis=1))
        left = totals[:, None] - self._removed + self.catches
        return list(misfit(self.catches, left, -np.expm1(-hazards), np.ones(len(self.catches)), fitted=fitted))


class KnownPasses(_Passes):
    def __init__(self, catches: Array, effort: Array, rates: Array) -> None:
        super().__init__(catches, effort)
        with np.errstate(divide="ignore"):
            self._hazards = -np.log1p(-rates) * effort
        self.tail = math.inf if rates.any() else 0
        self.high = -1 if catches[rates == 0].any() else self._removed[rates == 1].min(initial=math.inf)

    def log_likelihood(self, total: Array) -> Array:
        chances = -np.expm1(-self._hazards), np.exp(-self._hazards)
        return in_blocks(lambda some: self._log_passes(some, *chances), total, cost=len(self.catches))

    def notes(self, total: Distribution) -> list[Note]:
        return self._misfit_at(self._hazards[None], fitted=1) if self.low else []


class UnknownPasses(_Passes):
    """The catchability at an effort of 1 is integrated out. `per` says what that effort is."""

    def __init__(self, catches: Array, effort: Array, prior: Beta, per: str) -> None:
        super().__init__(catches, effort)
        self._prior, self._per, self._is_even = prior, per, bool((effort == 1).all())
        self.tail = prior.a if len(catches) else 0

    def log_likelihood(self, total: Array) -> Array:
        cost = len(self.catches)
        if not self._is_even:
            return in_blocks(lambda some: log_integral(*self._over_hazard(some)), total, cost=20 * cost)
        if self._prior.a + self._prior.b + self.low <= _FEW_TERMS:
            return self._log_closed_form(total)
        return in_blocks(self._log_averaged, total, cost=cost)

    def _log_closed_form(self, total: Array) -> Array:
        """N! / ((N − caught)! Π catch!) × B(a + caught, b + misses) / B(a, b), which holds for equal efforts."""
        a, b = self._prior.a, self._prior.b
        hits, misses = a + self.low, b + self._misses(total)
        constant = gammaln(hits) - gammaln(self.catches + 1).sum() - betaln(a, b)
        powers = self.low * np.log(np.maximum(total, 1) / misses) - a * np.log(misses)
        return np.asarray(constant + powers + log_falling_ratio(total, self.low) - log_rising_ratio(misses, hits))

    def _log_averaged(self, total: Array) -> Array:
        return self._prior.log_average(
            lambda *rates: self._log_passes(total, *(rate[:, None] for rate in rates)), self.low, self._misses(total)
        )

    def _misses(self, total: Array) -> Array:
        return np.asarray((total - self.low) * self.effort.sum() + (self.low - self._removed) @ self.effort)

    def _over_hazard(self, total: Array) -> tuple[LogDensity, Array]:
        """Prior × likelihood as a density of the log hazard, and a guess at its peak."""
        a, b, misses = self._prior.a, self._prior.b, self._misses(total)
        guess = (a + self.low) / (b + misses + (a + self.catches @ self.effort) / 2)
        # The passes are costly, so they are evaluated at the guess alone; the change from there is simple.
        hazards = guess[:, None] * self.effort
        caught = -np.expm1(-hazards)
        at_guess = self._log_passes(total, caught, np.exp(-hazards)) - betaln(a, b)

        def log_density(log_hazard: Array) -> Array:
            hazard = np.exp(np.clip(log_hazard, -600, 100))
            hits = np.log(-np.expm1(-hazard[..., None] * self.effort) / caught[:, None]) @ self.catches
            log_prior = (a - 1) * np.log(-np.expm1(-hazard) / hazard) + a * log_hazard - b * hazard
            hits += self.low * np.minimum(log_hazard + 600, 0)
            return np.asarray(at_guess[:, None] + hits - misses[:, None] * (hazard - guess[:, None]) + log_prior)

        return log_density, np.log(guess)

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        if self._is_even:
            return {"detection": self._prior.posterior(self.low, self._misses, total)}
        totals, masses = total.atoms()
        log_density, guess = self._over_hazard(totals)
        return {f"detection {self._per}": Rate.given(log_density, find_peak(log_density, guess), masses, _logit)}

    def draw_hazards(self, totals: Array, random: np.random.Generator) -> Array:
        """For each total, a draw of the hazard at an effort of 1, given these catches."""
        log_density, guess = self._over_hazard(totals)
        points, log_widths = nodes(*find_peak(log_density, guess), spacing=0.1)
        chosen = np.argmax(log_density(points) + log_widths + random.gumbel(size=points.shape), axis=1)
        return np.asarray(np.exp(points[np.arange(len(totals)), chosen]))

    def notes(self, total: Distribution) -> Iterator[Note]:
        if not self.low:
            return
        yield from self._misfit()
        count = len(self.catches)
        if count == 1:
            yield Note(
                NoteKind.UPPER_END,
                "One pass cannot show how catchable the animals are, so the priors decide the top of the interval.",
            )
        elif (np.arange(count) - (count - 1) / 2) @ (self.catches / self.effort) >= 0:
            yield Note(
                NoteKind.UPPER_END,
                "The catches are not falling, so the prior decides the top of the interval. Make more passes.",
            )

    def _misfit(self) -> list[Note]:
        """Judged at the catchability that suits the catches best."""
        low, high, shares = 1e-4, 50.0, self.effort / self.effort.sum()
        for _ in range(_ZOOMS):
            overall = low * (high / low) ** _ZOOM_STEPS
            hazards = overall[:, None] * shares
            if not (notes := self._misfit_at(hazards, fitted=2)):
                break  # a better hazard could only fit better still
            log_chances = np.log(-np.expm1(-hazards)) - (hazards.cumsum(axis=1) - hazards)
            best = int(np.argmax(log_chances @ self.catches - self.low * np.log(-np.expm1(-overall))))
            low, high = overall[np.clip([best - 1, best + 1], 0, len(overall) - 1)]
        return notes


def _logit(log_hazard: Array) -> Array:
    hazard = np.exp(np.clip(log_hazard, -600, 100))
    return np.asarray(log_hazard + hazard + np.log(-np.expm1(-hazard) / hazard))
