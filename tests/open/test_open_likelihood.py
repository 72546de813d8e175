"""The open population's likelihood, slopes, census and check, against brute force."""

import numpy as np
import open_oracles as oracle
import pandas as pd
import pytest

from unseen.models.open import simulate_open
from unseen.models.open.checks import _observed, _simulated
from unseen.models.open.likelihood import StudyBatch
from unseen.models.open.population import Fate, Population
from unseen.models.open.study import read_study
from unseen.regression.parameters import Values, Variant
from unseen.tables import ReadOptions, read_table

TIMES = [0, 1, 3, 4, 4.5]
SCALARS = [{}, {"catchability_sd": 0.9}, {"transients": 0.6}, {"catchability_sd": 1.4, "transients": 0.2}]
SCALARS += [{"trap_response": 0.8}, {"trap_response": -1.1, "transients": 0.3}]


def study_of(table, times=None):
    return read_study(read_table(table), ReadOptions(), times)


def case(scalars, seed=0):
    table, rng = simulate_open(5, 30, 12, 0.7, 0.45, losses=0.15, seed=seed), np.random.default_rng(seed)
    records = {(tuple(map(int, history)), number < 0): abs(number) for history, number in table.to_numpy()}
    centres = {"initial": [3.3], "arrivals": [2.3] * 4, "survival": [0.8] * 4, "detection": [-0.3] * 5}
    rates = {name: rng.normal(centre, 0.6) for name, centre in centres.items()} | scalars
    return StudyBatch(study_of(table, TIMES)), records, rates


def as_values(rates, draws=1):
    named = {
        name: np.repeat(np.reshape(rate, (-1, 1, 1) if np.ndim(rate) else 1), draws, -1) for name, rate in rates.items()
    }
    return Values(Variant("any", "any"), named)


def with_intervals(rates):
    return rates | {"intervals": np.diff(TIMES)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scalars", SCALARS)
def test_likelihood_is_the_sum_over_every_life(scalars, seed):
    batch, records, rates = case(scalars, seed)
    expected = oracle.log_likelihood(records, with_intervals(rates))
    assert batch.log_likelihood(as_values(rates)).item() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("scalars", SCALARS)
def test_slopes_are_those_of_the_brute_force_likelihood(scalars):
    batch, records, rates = case(scalars)
    _, slopes = batch.slopes(as_values(rates))
    for name, rate in rates.items():
        for nudge, slope in zip(1e-5 * np.eye(np.size(rate)), slopes[name].ravel(), strict=True):
            ahead, behind = (rates | {name: rate + step.reshape(np.shape(rate))} for step in (nudge, -nudge))
            rise = oracle.log_likelihood(records, with_intervals(ahead))
            rise -= oracle.log_likelihood(records, with_intervals(behind))
            assert slope == pytest.approx(rise / 2e-5, abs=1e-6)


@pytest.mark.parametrize("scalars", SCALARS)
def test_census_has_the_exact_mean_and_variance(scalars):
    (batch, records, rates), draws = case(scalars), 10_000
    census = batch.census(as_values(rates, draws), np.random.default_rng(1))
    mean, variance, ever = oracle.alive(records, with_intervals(rates))
    alive, arrived = census.alive.sum(axis=1), census.arrived.sum(axis=(0, 1))
    assert (abs(alive.mean(axis=1) - mean) < 4 * np.sqrt(variance / draws)).all()
    assert alive.var(axis=1) == pytest.approx(variance, rel=0.06)
    assert arrived.mean() == pytest.approx(ever, abs=4 * np.sqrt(ever / draws))
    assert min(part.min() for part in census) >= 0


def test_census_at_near_certain_capture_is_those_known_alive():
    table = simulate_open(5, 30, 12, 0.7, 0.45, losses=0.15)
    study, rates = study_of(table), case({})[2] | {"detection": np.full(5, 18.0)}
    census = StudyBatch(study).census(as_values(rates, 50), np.random.default_rng(0))
    spans = [(history.find("1"), history.rfind("1"), abs(number)) for history, number in table.to_numpy()]
    known = [sum(number for first, last, number in spans if first <= now <= last) for now in range(5)]
    assert (known == census.alive[:, 0].T).all()
    assert study.known_alive.tolist() == known


def test_m_array_of_a_study_worked_by_hand():
    table = pd.DataFrame({"history": ["1011", "1100", "0110", "0001"], "freq": [2, 3, -4, 5]})
    new, released, again = (part[..., 0] for part in _observed(study_of(table)))
    assert new.tolist() == [5, 4, 0, 5]
    assert released.tolist() == [[5, 4, 0, 5], [0, 3, 2, 2]]
    assert {tuple(place): again[tuple(place)] for place in np.argwhere(again).tolist()} == {
        (0, 0, 1): 3,
        (0, 0, 2): 2,
        (0, 1, 2): 4,
        (1, 2, 3): 2,
    }


def test_the_check_simulates_what_the_animal_by_animal_simulator_does():
    table = simulate_open(4, 40_000, 15_000, 0.7, [0.3, 0.5, 0.4, 0.6], transients=6000, trap_response=0.5, losses=0.1)
    logits = {"survival": np.full(3, np.log(0.7 / 0.3)), "detection": np.log([3 / 7, 1, 4 / 6, 6 / 4])}
    rates = {"initial": np.log([40_000]), "arrivals": np.log([15_000] * 3), "transients": 0.4, **logits}
    rates["trap_response"] = 0.5
    expected = _simulated(Population.of(as_values(rates), np.ones(3)), np.full(4, 0.1), Fate())
    for found, mean in zip(_observed(study_of(table)), expected, strict=True):
        assert (abs(found - mean) <= 4 * np.sqrt(mean)).all()
