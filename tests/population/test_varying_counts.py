"""Counts with no `detection`: a rate that may vary between visits, and the count that does not belong."""

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy import stats

from unseen import Counts, estimate, plan
from unseen.core.notes import NoteKind
from unseen.numerics.condensing import condensed


@pytest.mark.parametrize(
    ("counts", "total"), [([3, 0, 5], 5), ([3, 0, 5], 19), ([15, 20, 21, 23, 26], 60), ([0, 0], 7)]
)
def test_varying_detection_matches_quadrature(counts, total):
    found = Counts(counts).models["varying detection"].log_likelihood(np.array([float(total)]))
    assert np.exp(found) == pytest.approx(oracles.varying_counts_chance(counts, total), rel=3e-3)


def test_scattered_counts_are_not_read_as_a_huge_population():
    random = np.random.default_rng(0)
    counts = random.binomial(1000, random.beta(12, 12, 8))
    assert estimate(Counts(counts)).interval()[0] < 1000 < estimate(Counts(counts, "beta(1, 1)")).interval()[0]


def test_counts_one_at_a_time_equal_all_together():
    apart = estimate(Counts([15])).update(Counts([26, 20])).update(Counts([21]))
    assert apart.summary() == estimate(Counts([15, 20, 21, 26])).summary()


def test_a_plan_draws_varying_rates():
    found = plan(estimate(Counts([3, 6, 4]), prior="uniform(0, 20)"), visits=1)
    assert not found.widths[1].exact
    assert 0.8 * found.width_now < found.widths[1].mean < 1.05 * found.width_now


@pytest.mark.parametrize("detection", [None, 0.3, "beta(3, 7)"])
def test_a_stray_count_is_named_with_the_answer_without_it(detection):
    note = estimate(Counts([15, 20, None, 210, 23, 26], detection)).notes[0]
    assert note.kind is NoteKind.OUTLIER
    assert "210 on visit 4" in note
    assert f"is {estimate(Counts([15, 20, 23, 26], detection)).median()} (" in note


def test_a_stray_count_in_a_table_is_named_by_its_cell():
    (words,) = Counts.read(pd.DataFrame({"visit": [1, 2, 3, 4], "count": [3, 2, 44, 4]})).outliers
    assert "row" in words
    assert "column 'count'" in words


def test_sound_counts_are_seldom_called_stray():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(400):
        total, visits = int(10 ** random.uniform(0.5, 5)), random.integers(3, 15)
        alarms += len(Counts(random.binomial(total, random.beta(10, 15, visits))).outliers)
        alarms += len(Counts(random.binomial(total, 0.4, visits), 0.4).outliers)
    assert alarms <= 4


def test_condensed_values_give_the_same_sum():
    values, repeats = np.unique(stats.nbinom.rvs(0.5, 1e-4, size=20_000, random_state=0), return_counts=True)
    few, weights = condensed(values.astype(float), repeats.astype(float))
    assert len(few) < len(values) / 50
    assert weights @ np.log1p(few) == pytest.approx(repeats @ np.log1p(values), rel=1e-5)
