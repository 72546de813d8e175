"""What a visit records. Each design says how its data enter the likelihood, and how to simulate them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from unseen.models.families import DISPERSION
from unseen.models.nmixture.likelihood import ABUNDANCE, SummedSites
from unseen.models.nmixture.sums.missed import Missed, Sum
from unseen.models.nmixture.sums.peak import PeakSum
from unseen.models.nmixture.sums.polynomial import HIGHEST_DEGREE, Polynomial, degrees
from unseen.models.nmixture.sums.series import PresenceSeries
from unseen.models.nmixture.sums.subsets import MOST_PRESENCES, Subsets
from unseen.models.nmixture.visits.likelihood import BetaBinomialSites
from unseen.models.nmixture.visits.presence import VaryingPresence
from unseen.models.variation import mean_over_visits
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Batch
from unseen.regression.sites.model import in_batches


class SiteDesign(ABC):
    """Counts are sites × visits, with NaN for a visit not made; chances of detection are 0 there."""

    name: str
    label: str
    story: str
    assumption: str
    """What no data of this kind can test."""
    removes = False
    presence = False

    def known(self, counts: Array) -> Array:
        """The fewest animals that each site can hold."""
        return np.asarray(np.nan_to_num(counts).max(axis=1))

    def passes(self, counts: Array) -> float:
        """How many chances of detection go into the number that the data fix best."""
        return 1

    def varying_by_visit(self, textbook: SummedSites) -> Batch:
        """The same sites, with a detection that is drawn afresh on each visit."""
        return BetaBinomialSites(textbook)

    @abstractmethod
    def batches(self, counts: Array, visit_rows: Array) -> Iterator[SummedSites]:
        """The likelihood. `visit_rows` holds the row of the detection predictor for each count, or -1."""

    @abstractmethod
    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        """Visits × sites × draws of data, from animals at sites × draws."""

    @abstractmethod
    def expected(self, abundance: Array, chances: Array, values: Values) -> Array:
        """The mean of the data at sites that are not among the extra zeros."""


class RepeatedCounts(SiteDesign):
    """The N-mixture model: each count is Binomial(N, p)."""

    name = "counts"
    label = "N-mixture model for repeated counts"
    story = "Each visit counts each animal at the site independently, with the same animals present at every visit."
    assumption = (
        "The same animals are taken to be there at every visit, with none counted twice. If they come and go, the "
        "total is of all that use the sites."
    )

    def batches(self, counts: Array, visit_rows: Array) -> Iterator[SummedSites]:
        seen = np.nan_to_num(counts)
        degree = degrees(seen)
        for large in (False, True):
            for sites in _runs(np.flatnonzero((degree > HIGHEST_DEGREE) == large), degree, counts):
                made = (visit_rows[sites] >= 0).sum(axis=1)
                total: Sum = PeakSum(seen[sites], made) if large else Polynomial(seen[sites])
                visits, own = _packed(visit_rows[sites] >= 0, visit_rows[sites], -1), seen[sites]
                rows = {ABUNDANCE: sites, DETECTION: visits}
                yield SummedSites(sites, rows, len(visits), total, _empty(own), _packed(visit_rows[sites] >= 0, own, 0))

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        return np.asarray(rng.binomial(animals, chances))

    def expected(self, abundance: Array, chances: Array, values: Values) -> Array:
        return np.asarray(abundance * chances)


class Removal(SiteDesign):
    """Each pass takes Binomial(N − earlier catches, p), so the number of different animals seen is known."""

    name, removes = "removal", True
    label = "multinomial N-mixture model for removal passes"
    story = "Each pass removes each remaining animal independently, and none arrives or leaves between passes."
    assumption = (
        "Animals that escape a pass are taken to be as easy to catch on the next. If they grow wary, the total is too "
        "low; `sensitivity` shows by how much."
    )

    def known(self, counts: Array) -> Array:
        return np.asarray(np.nansum(counts, axis=1))

    def passes(self, counts: Array) -> float:
        return float(np.isfinite(counts).sum() / np.isfinite(counts).any(axis=1).sum())

    def batches(self, counts: Array, visit_rows: Array) -> Iterator[SummedSites]:
        caught = self.known(counts)
        for sites in _runs(np.arange(len(counts)), caught, counts):
            seen, made = np.nan_to_num(counts[sites]), visit_rows[sites] >= 0
            visits = _packed(made, visit_rows[sites], -1)
            yield SummedSites(
                sites,
                {ABUNDANCE: sites, DETECTION: visits},
                len(visits),
                Polynomial(caught[sites, None]),
                _empty(seen),
                _packed(made, seen, 0),
                _packed(made, np.cumsum(seen, axis=1) - seen, 0),
            )

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        catches = np.zeros(chances.shape, int)
        for visit, chance in enumerate(chances):
            catches[visit] = rng.binomial(animals, chance)
            animals = animals - catches[visit]
        return catches

    def expected(self, abundance: Array, chances: Array, values: Values) -> Array:
        left = np.cumprod(np.concatenate([np.ones_like(chances[:1]), 1 - chances[:-1]]), axis=0)
        return np.asarray(abundance * left * chances)


class Presence(SiteDesign):
    """The Royle–Nichols model: a visit finds the species with chance 1 − (1 − p)ᴺ."""

    name, presence = "presence", True
    label = "Royle–Nichols model for presence and absence"
    story = "A visit finds the species if it detects any one of the animals at the site, each independently."
    assumption = (
        "Sites where the species is found more often are taken to hold more animals. Presence alone cannot test that."
    )

    def varying_by_visit(self, textbook: SummedSites) -> Batch:
        return VaryingPresence(textbook)

    def batches(self, counts: Array, visit_rows: Array) -> Iterator[SummedSites]:
        presences = (counts > 0).sum(axis=1)
        kinds = np.digitize(presences, [1, MOST_PRESENCES + 1])
        for kind, summing in enumerate((None, Subsets, PresenceSeries)):
            for sites in _runs(np.flatnonzero(kinds == kind), presences, counts):
                missed, found = (_packed(counts[sites] == value, visit_rows[sites], -1) for value in (0, 1))
                total: Sum = summing(found < 0) if summing else Polynomial(np.zeros((len(sites), 1)))
                rows = {ABUNDANCE: sites, DETECTION: np.vstack([missed, found])}
                yield SummedSites(sites, rows, len(missed), total, _empty(counts[sites]))

    def simulate(self, animals: Array, chances: Array, rng: np.random.Generator) -> Array:
        return np.asarray(rng.random(chances.shape) >= (1 - chances) ** animals, int)

    def expected(self, abundance: Array, chances: Array, values: Values) -> Array:
        def found(chances: Array) -> Array:
            with np.errstate(divide="ignore"):
                detected = Missed(np.log(abundance * chances), values.get(DISPERSION.name), np.zeros(0))
            return np.asarray(-np.expm1(detected.log_none()))

        return mean_over_visits(found, chances, values)


def _runs(sites: Array, work: Array, counts: Array) -> list[Array]:
    """The sites in batches, those with most work first."""
    return in_batches(sites[np.argsort(-work[sites], kind="stable")], counts.shape[1])


def _packed(wanted: Array, values: Array, filler: int) -> Array:
    """The values at each site's wanted visits, in order, as visits × sites."""
    order = np.argsort(~wanted, axis=1, kind="stable")[:, : wanted.sum(axis=1).max()].T
    sites = np.arange(len(wanted))
    return np.ascontiguousarray(np.where(wanted[sites, order], values[sites, order], filler))


def _empty(counts: Array) -> Array:
    return np.flatnonzero(~(counts > 0).any(axis=1))


SITE_DESIGNS: dict[str, SiteDesign] = {design.name: design for design in (RepeatedCounts(), Removal(), Presence())}
