"""The likelihood of capture histories in an open population, and the numbers alive given those histories.

Arrivals are Poisson, so the number of animals with each history is an independent Poisson number too. For one that is
first caught on occasion f and last on l, its mean is, summed over the classes,

    Uf · Π φₜ (f ≤ t < l) · Π pₜ^yₜ (1 − pₜ)^(1 − yₜ) (f ≤ t ≤ l) · χl,

where U is the mean number unmarked and χ the chance of never being caught again, or 1 for an animal not released. The
means of all histories add up to Σ Uₜ pₜ. Classes differ by a shift in the logit of p, so beyond each occasion's catch a
history matters only through f, l and its number of captures. A response to capture shifts the logit on the next
occasion. It is fitted only where residents are alike, because it then adds just two counts an occasion.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln

from unseen.models.open.population import (
    ARRIVALS,
    CATCHABILITY_SD,
    INITIAL,
    SURVIVAL,
    TRANSIENTS,
    TRAP_RESPONSE,
    Fate,
    Population,
)
from unseen.models.open.study import Study
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import scaled, softplus
from unseen.regression.parameters import DETECTION, Values
from unseen.regression.protocol import Batch
from unseen.regression.terms import RowSums

_CELLS_IN_CACHE = 40_000  # groups × draws


class Census(NamedTuple):
    """Occasions × classes × draws of animals, whether they were caught or not."""

    alive: Array
    arrived: Array
    """Present for the first time."""
    departed: Array
    """Died or left before the next occasion, apart from those not released. It has one row fewer."""
    outlived: Array
    """Caught for the last time on the occasion before, and still present. It has one row fewer too."""


class StudyBatch(Batch):
    """The whole study, as one unit. Histories with the same ends, fate and number of captures form a group."""

    def __init__(self, study: Study) -> None:
        self._intervals, count = study.occasions.intervals, len(study.occasions)
        sizes = {INITIAL: 1, ARRIVALS: count - 1, SURVIVAL: count - 1, DETECTION: count}
        self.units, self.rows = np.zeros(1, dtype=int), {name: np.arange(size)[:, None] for name, size in sizes.items()}

        # An ending is the last occasion for an animal that was released, and follows all those for one that was not.
        keys = np.column_stack([study.first, study.last + count * study.lost, study.seen.sum(axis=1)])
        groups, members = np.unique(keys, axis=0, return_inverse=True)
        self._first, self._ending, self._captures = groups.T
        self._sizes = np.bincount(members.ravel(), study.numbers).astype(np.int64)
        self._by_first, self._by_ending = RowSums(self._first), RowSums(self._ending)
        self._catches, self._log_orderings = study.catches, gammaln(study.numbers + 1).sum()
        self._repeats = study.numbers @ (study.seen[:, :-1] & study.seen[:, 1:]).sum(axis=1)
        self._returning = study.catches[:-1] - study.ending[:-1]  # caught on an occasion, and again later
        self.block, self.cost = max(_CELLS_IN_CACHE // len(groups), 100), len(groups) + 10 * count

    def population(self, values: Values) -> Population:
        return Population.of(values, self._intervals)

    def log_likelihood(self, values: Values) -> Array:
        return self._weighed(values, self.population(values))[0]

    def census(self, values: Values, rng: np.random.Generator) -> Census:
        """One draw of everyone's arrival and departure, given the histories."""
        population, chance = self.population(values), Fate(rng)
        return self._census(population, chance.divided(self._sizes, self._weighed(values, population)[1]), chance)

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        """Each is the slope that a full census would give, averaged over those that the histories allow."""
        population = self.population(values)
        logs, shares = self._weighed(values, population)
        members, settled = Fate().divided(self._sizes, shares), population.settled
        alive, arrived, departed, outlived = self._census(population, members, Fate())

        surplus, expected_catch = arrived - population.arriving, alive * population.detection
        just_caught, repeating = self._returning[:, None] + outlived[:, 0], population.detection_after_capture[1:, 0]
        expected_catch[1:, 0] += just_caught * (repeating - population.detection[1:, 0])
        by_settling = surplus[:, settled].sum(axis=1, keepdims=True)
        by_log_survival = alive[1:] - arrived[1:] - departed * population.survival / population.mortality
        lengths = self._intervals[:, None, None] * expit(-values[SURVIVAL])
        found = {
            INITIAL: by_settling[:1],
            ARRIVALS: by_settling[1:],
            SURVIVAL: lengths * by_log_survival[:, settled].sum(axis=1, keepdims=True),
            DETECTION: self._catches[:, None, None] - expected_catch.sum(axis=1, keepdims=True),
            TRAP_RESPONSE.name: self._repeats - (just_caught * repeating).sum(axis=0, keepdims=True),
        }
        if (transients := values.get(TRANSIENTS.name)) is not None:
            passing = surplus[:, -1:]
            found[ARRIVALS] += passing[1:]
            found[ARRIVALS][0] += passing[0]
            found[TRANSIENTS.name] = passing.sum(axis=0) / transients
        by_shifts = np.tensordot(self._captures, members, 1) - expected_catch.sum(axis=0)
        return logs, found | {CATCHABILITY_SD.name: population.scores.T @ by_shifts}

    def _weighed(self, values: Values, population: Population) -> tuple[Array, Array]:
        """The log likelihood, and groups × classes × draws of the chance that a member is of each class."""
        log_missed = -softplus(population.logits)
        waiting = np.zeros(log_missed.shape)  # the log chance of staying unseen from the start to each occasion
        np.cumsum(log_missed[:-1] + population.log_survival, axis=0, out=waiting[1:])
        openings, if_lost = np.log(population.unmarked) - waiting, waiting + log_missed
        endings = np.vstack([if_lost + np.log(population.never_after_capture), if_lost])
        logs = openings[self._first] + endings[self._ending]
        if len(population.shifts) == 1:
            each_group, shares = logs[:, 0], np.ones(logs.shape)
        else:
            logs += self._captures[:, None, None] * population.shifts
            shares, top = scaled(logs, axis=1)
            sums = shares.sum(axis=1, keepdims=True)
            each_group, shares = top + np.log(sums[:, 0]), shares / sums
        expected = (population.unmarked * population.detection).sum(axis=(0, 1))
        total = self._sizes @ each_group + self._catches @ values[DETECTION][:, 0] - expected - self._log_orderings
        if (response := population.response) is not None:
            log_missed_after = -softplus(population.logits[1:, 0] + response)
            total += self._repeats * response + self._returning @ (log_missed_after - log_missed[1:, 0])
        return total[None], shares

    def _census(self, population: Population, members: Array, chance: Fate) -> Census:
        """From the groups' members in each class. Those caught may have come earlier, and may have stayed later."""
        count, shape = len(population.logits), population.logits.shape
        first, endings = np.zeros((count, members[0].size)), np.zeros((2 * count, members[0].size))
        self._by_first.add(members.reshape(len(members), -1), first)
        self._by_ending.add(members.reshape(len(members), -1), endings)
        released, lost = endings.reshape(2, *shape)

        arrived, is_new = first.reshape(shape), population.arriving / population.unmarked
        for now in reversed(range(1, count)):
            new = chance.binomial(arrived[now], is_new[now])
            arrived[now - 1] += arrived[now] - new
            arrived[now] = new

        never_caught = chance.poisson(population.arriving * population.missed * population.never_again)
        arrived += never_caught
        departed = chance.binomial(released[:-1], population.mortality / population.never_after_capture[:-1])
        outlived, lingering = released[:-1] - departed, never_caught[0]
        for now, is_gone in enumerate(population.mortality / population.never_again[:-1]):
            gone = chance.binomial(lingering, is_gone)
            departed[now] += gone
            lingering = lingering - gone + outlived[now] + never_caught[now + 1]

        changes = arrived.copy()
        changes[1:] -= departed + lost[:-1]
        return Census(changes.cumsum(axis=0), arrived, departed, outlived)
