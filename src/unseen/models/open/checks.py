"""The check of fit. It rests on the m-array: when the animals released on each occasion were next caught."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unseen.models.open.likelihood import StudyBatch
from unseen.models.open.population import Fate, Population
from unseen.models.open.study import Study
from unseen.numerics.arrays import Array
from unseen.regression.parameters import Values
from unseen.regression.protocol import Discrepancies

_FAULTS = {
    "returns of new animals": (
        "newly marked animals come back more often",
        "newly marked animals come back less often",
    ),
    "runs of captures": (
        "an animal that was just caught is more often caught again",
        "an animal that was just caught is less often caught again",
    ),
    "scatter": ("the catches differ more between occasions", ""),
}
_ADVICE = {
    "returns of new animals": "If young and old survive differently, fit the adults alone.",
    "runs of captures": "Animals may learn to seek or avoid capture, or be away for some occasions.",
    "scatter": "Leave out the formulas, so that each rate can vary between occasions.",
}
_LONGEST_WAIT_SHOWN = 8


class Returns(NamedTuple):
    """The first axis of `released` and `again` tells animals marked just then from those marked earlier."""

    new: Array
    """Occasions × draws: those caught for the first time."""
    released: Array
    """2 × occasions × draws."""
    again: Array
    """2 × occasion of release × occasion of next capture × draws."""


def open_discrepancies(study: Study, batch: StudyBatch) -> Discrepancies:
    observed, loss_rates = _observed(study), study.losses / np.maximum(study.catches, 1)

    def compare(values: Values, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        population = batch.population(values)
        expected, simulated = (_simulated(population, loss_rates, chance) for chance in (Fate(), Fate(rng)))
        return _statistics(observed, expected), _statistics(simulated, expected), _waits(simulated)

    def advice(failed: Sequence[str]) -> str:
        return " ".join(_ADVICE[name] for name in failed)

    waits = _waits(observed)[:, 0]
    labels = [str(wait) for wait in range(1, len(waits) + 1)]
    if len(waits) < len(study.occasions) - 1:
        labels[-1] += "+"
    axes = ("Occasions until the next capture", "Recaptures")
    return Discrepancies(batch.rows, _FAULTS, compare, {"label": labels}, waits, axes, advice)


def _observed(study: Study) -> Returns:
    count = len(study.occasions)
    released, again = np.zeros((2, count)), np.zeros((2, count, count))
    histories, occasions = np.nonzero(study.seen)
    numbers, is_old = study.numbers[histories], (occasions > study.first[histories]).astype(int)
    returned = occasions < study.last[histories]
    np.add.at(released, (is_old, occasions), numbers * (returned | ~study.lost[histories]))
    np.add.at(again, (is_old, occasions, np.roll(occasions, -1)), numbers * returned)
    return Returns(study.new[:, None], released[..., None], again[..., None])


def _simulated(population: Population, loss_rates: Array, chance: Fate) -> Returns:
    count, _, draws = population.logits.shape
    new = chance.poisson(population.unmarked * population.detection)
    released, again = np.zeros((2, count, draws)), np.zeros((2, count, count, draws))
    at_large = np.zeros((2, *new.shape))  # by their last release
    for now in range(count):
        if now:
            at_large[:, :now] = chance.binomial(at_large[:, :now], population.survival[now - 1])
        was_just_caught = (np.arange(now) == now - 1)[:, None, None]
        chances = np.where(was_just_caught, population.detection_after_capture[now], population.detection[now])
        caught = chance.binomial(at_large[:, :now], chances)
        at_large[:, :now] -= caught
        at_large[:, now] = chance.binomial(np.array([new[now], caught.sum(axis=(0, 1))]), 1 - loss_rates[now])
        released[:, now], again[:, :now, now] = at_large[:, now].sum(axis=1), caught.sum(axis=2)
    return Returns(new.sum(axis=1), released, again)


def _statistics(returns: Returns, expected: Returns) -> Array:
    """The first two are the signed forms of the tests known as 3.SR and 2.CT; the last is Freeman and Tukey's."""
    back, m_array = returns.again.sum(axis=2), returns.again.sum(axis=0)
    inner = np.arange(1, len(m_array) - 2)
    earlier = m_array.cumsum(axis=0)
    later, earlier_later = (each[:, ::-1].cumsum(axis=1)[:, ::-1] for each in (m_array, earlier))
    rows = [
        _association(back[0], returns.released[0], back[1], returns.released[1]),
        _association(
            m_array[inner, inner + 1],
            later[inner, inner + 1],
            earlier[inner - 1, inner + 1],
            earlier_later[inner - 1, inner + 1],
        ),
        np.square(np.sqrt(m_array) - np.sqrt(expected.again.sum(axis=0))).sum(axis=(0, 1))
        + np.square(np.sqrt(returns.new) - np.sqrt(expected.new)).sum(axis=0),
    ]
    return np.array(np.broadcast_arrays(*rows))


def _association(some: Array, of_some: Array, others: Array, of_others: Array) -> Array:
    """Mantel and Haenszel's z for whether the first share exceeds the second, over a 2 × 2 table for each occasion."""
    everyone = np.maximum(of_some + of_others, 1)
    share = (some + others) / everyone
    variance = of_some * of_others * share * (1 - share) / np.maximum(everyone - 1, 1)
    return np.asarray((some - of_some * share).sum(axis=0) / np.sqrt(np.maximum(variance.sum(axis=0), 1e-9)))


def _waits(returns: Returns) -> Array:
    m_array = returns.again.sum(axis=0)
    waits = np.array([np.trace(m_array, wait) for wait in range(1, len(m_array))])
    return np.add.reduceat(waits, np.arange(min(len(waits), _LONGEST_WAIT_SHOWN)))
