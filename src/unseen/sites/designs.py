"""What a visit records. Each design says how its data enter the likelihood, and how to simulate them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from unseen.numerics.arrays import Array
from unseen.sites.families import Variation
from unseen.sites.likelihood import Batch
from unseen.sites.sums.missed import Missed, Sum
from unseen.sites.sums.peak import Peak
from unseen.sites.sums.polynomial import HIGHEST_DEGREE, Polynomial, degrees
from unseen.sites.sums.series import Series

_BATCH_SITES = 128
# An offset so far from zero that detection is impossible, or, with its sign turned, certain.
_NEVER = -200.0


class Design(ABC):
    """Counts are sites × visits, with NaN for a visit not made; chances of detection are 0 there."""

    name: str
    label: str
    story: str

    def recorded(self, counts: Array) -> Array:
        """The counts as this design reads them."""
        return counts

    def known(self, counts: Array) -> Array:
        """The fewest animals that each site can hold."""
        return np.asarray(np.nan_to_num(counts).max(axis=1))

    def passes(self, counts: Array) -> float:
        """How many chances of detection go into the number that the data fix best."""
        return 1

    @abstractmethod
    def batches(self, counts: Array, abundance: Array, detection: Array) -> Iterator[Batch]:
        """The likelihood, from the sites × columns and sites × visits × columns matrices of the two formulas."""

    @abstractmethod
    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        """Visits × sites × draws of data, from animals at sites × draws."""

    @abstractmethod
    def expected(self, abundance: Array, chances: Array, variation: Variation) -> Array:
        """The mean of the data at sites that are not among the extra zeros."""


class RepeatedCounts(Design):
    """The N-mixture model: each count is Binomial(N, p)."""

    name = "counts"
    label = "N-mixture model for repeated counts"
    story = "Each visit counts each animal at the site independently, with the same animals present at every visit."

    def batches(self, counts: Array, abundance: Array, detection: Array) -> Iterator[Batch]:
        made, seen = ~np.isnan(counts), np.nan_to_num(counts)
        degree = degrees(seen)
        for large in (False, True):
            for sites in _runs(np.flatnonzero((degree > HIGHEST_DEGREE) == large), degree):
                total: Sum = Peak(seen[sites], made[sites].sum(axis=1)) if large else Polynomial(seen[sites])
                visits, tally = _visits(detection[sites], made[sites]), _tally(seen[sites], detection[sites])
                yield Batch(sites, abundance[sites], visits, tally, None, _empty(seen[sites]), total)

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        return np.asarray(rng.binomial(animals, chances))

    def expected(self, abundance: Array, chances: Array, variation: Variation) -> Array:
        return np.asarray(abundance * chances)


class Removal(Design):
    """Each pass takes Binomial(N − earlier catches, p), so the number of different animals seen is known."""

    name = "removal"
    label = "multinomial N-mixture model for removal passes"
    story = "Each pass removes each remaining animal independently, and none arrives or leaves between passes."

    def known(self, counts: Array) -> Array:
        return np.asarray(np.nansum(counts, axis=1))

    def passes(self, counts: Array) -> float:
        return float(np.isfinite(counts).sum() / np.isfinite(counts).any(axis=1).sum())

    def batches(self, counts: Array, abundance: Array, detection: Array) -> Iterator[Batch]:
        caught = self.known(counts)
        for sites in _runs(np.arange(len(counts)), caught):
            seen = np.nan_to_num(counts[sites])
            tally = _tally(seen, detection[sites])
            tally[:, -1] += gammaln(caught[sites] + 1) - gammaln(seen + 1).sum(axis=1)
            made = ~np.isnan(counts[sites])
            withdrawn = _visits((np.cumsum(seen, axis=1) - seen)[:, :, None], made, otherwise=0)
            visits = _visits(detection[sites], made)
            yield Batch(
                sites, abundance[sites], visits, tally, withdrawn, _empty(seen), Polynomial(caught[sites, None])
            )

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        catches = np.zeros(chances.shape, int)
        for visit, chance in enumerate(chances):
            catches[visit] = rng.binomial(animals, chance)
            animals = animals - catches[visit]
        return catches

    def expected(self, abundance: Array, chances: Array, variation: Variation) -> Array:
        left = np.cumprod(np.concatenate([np.ones_like(chances[:1]), 1 - chances[:-1]]), axis=0)
        return np.asarray(abundance * left * chances)


class Presence(Design):
    """The Royle–Nichols model: a visit finds the species with chance 1 − (1 − p)ᴺ."""

    name = "presence"
    label = "Royle–Nichols model for presence and absence"
    story = "A visit finds the species if it detects any one of the animals at the site, each independently."

    def recorded(self, counts: Array) -> Array:
        return np.asarray(np.minimum(counts, 1))

    def batches(self, counts: Array, abundance: Array, detection: Array) -> Iterator[Batch]:
        presences = (counts > 0).sum(axis=1)
        for occupied in (False, True):
            for sites in _runs(np.flatnonzero((presences > 0) == occupied), presences):
                found = _visits(detection[sites], counts[sites] > 0, otherwise=-_NEVER)
                total: Sum = Series(found) if occupied else Polynomial(np.zeros((len(sites), 1)))
                visits, tally = _visits(detection[sites], counts[sites] == 0), np.zeros(detection[sites, 0].shape)
                yield Batch(sites, abundance[sites], visits, tally, None, _empty(counts[sites]), total)

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        return np.asarray(rng.random(chances.shape) >= (1 - chances) ** animals, int)

    def expected(self, abundance: Array, chances: Array, variation: Variation) -> Array:
        with np.errstate(divide="ignore"):
            detected = Missed(np.log(abundance * chances), variation.dispersion, np.zeros(0))
        return np.asarray(-np.expm1(detected.log_none()))


def _runs(sites: Array, work: Array) -> list[Array]:
    """The sites in batches, those with most work first."""
    ordered = sites[np.argsort(-work[sites], kind="stable")]
    return np.array_split(ordered, -(-len(sites) // _BATCH_SITES)) if len(sites) else []


def _visits(detection: Array, wanted: Array, otherwise: float = _NEVER) -> Array:
    """Each site's wanted visits, in order, as visits × sites × columns. Gaps are filled with a visit of no effect."""
    filler = np.append(np.zeros(detection.shape[-1] - 1), otherwise)
    order = np.argsort(~wanted, axis=1, kind="stable")[:, : wanted.sum(axis=1).max()].T
    sites = np.arange(len(wanted))
    return np.ascontiguousarray(np.where(wanted[sites, order, None], detection[sites, order], filler))


def _tally(seen: Array, detection: Array) -> Array:
    return np.asarray(np.einsum("sv,svc->sc", seen, detection))


def _empty(counts: Array) -> Array:
    return np.flatnonzero(~(counts > 0).any(axis=1))


DESIGNS: dict[str, Design] = {design.name: design for design in (RepeatedCounts(), Removal(), Presence())}
