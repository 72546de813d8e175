"""Kinds: the likelihood against plain grids, and the forecasts against what further sampling really finds."""

import numpy as np
import oracles
import pytest

from unseen import Counts, InputError, Kinds, estimate, plan
from unseen.designs.richness.effort import BinomialEffort

SMALL = {1: 7, 2: 3, 3: 1, 6: 1}


@pytest.mark.parametrize("samples", [None, 6])
@pytest.mark.parametrize("model", ["equal", "gamma", "lognormal", "power-law", "two-class"])
def test_each_shape_matches_a_plain_grid(model, samples):
    totals = [12, 40]
    found = np.exp(Kinds(SMALL, model, samples=samples).log_likelihood(np.array(totals, dtype=float)))
    assert found == pytest.approx([oracles.kinds_chance(SMALL, n, model, samples) for n in totals], rel=0.02)


def test_chaos_bounds():
    assert Kinds(SMALL).chao == pytest.approx(12 + 21 / 22 * 49 / 6)
    assert Kinds(SMALL, samples=8).chao == pytest.approx(12 + 7 / 8 * 49 / 6)
    assert Kinds([1, 1, 1, 0, 5]).chao == pytest.approx(4 + 7 / 8 * 3)


def test_the_forecast_holds_what_more_sampling_finds():
    random = np.random.default_rng(2)
    rates = random.weibull(0.8, 3000) * 2  # none of the shapes that are fitted
    counts = random.poisson(rates)
    found = estimate(Kinds(counts))
    record, unseen = found.details(0.99).record, rates[counts == 0]
    assert found.interval(0.99)[0] < 3000 < found.interval(0.99)[1]
    assert record["chance_of_new"]["low"] < unseen.sum() / rates.sum() < record["chance_of_new"]["high"]
    for multiple, new in record["new_kinds"].items():
        assert new["low"] < -np.expm1(-(int(multiple) - 1) * unseen).sum() < new["high"]
    assert record["at_least"] is None

    needed = plan(found, coverage=0.98, level=0.99).multiple
    new_share = [unseen @ np.exp(-(needed[end] - 1) * unseen) / rates.sum() for end in ("low", "high")]
    assert new_share[1] < 0.02 < new_share[0]


@pytest.mark.parametrize(
    "rates",
    [8000 / np.arange(1, 30_001), 3 * np.random.default_rng(0).weibull(0.8, 30_000)],
    ids=["Zipf", "Weibull"],
)
def test_a_large_sample_does_not_vouch_for_a_shape_beyond_the_kinds_seen(rates):
    counts = np.random.default_rng(1).poisson(rates)
    found = estimate(Kinds(counts))
    best, (weight, _) = max(found.models.items(), key=lambda model: model[1][0])
    named = estimate(Kinds(counts, best))
    assert weight > 0.99
    assert found.interval()[0] < 30_000 < found.interval()[1] < 45_000
    assert found.median() == pytest.approx(named.median(), rel=0.01)
    assert found.solution.parts[best].log_weight == pytest.approx(named.log_evidence, abs=0.02)
    ours, theirs = (each.details().record["new_kinds"]["2"] for each in (found, named))
    assert ours == pytest.approx(theirs, rel=0.02)


def test_kinds_that_are_all_common_have_all_been_seen():
    found = estimate(Kinds(np.random.default_rng(0).poisson(300, 40)))
    assert found.cdf(40) > 0.9


def test_presence_in_samples():
    random = np.random.default_rng(0)
    chances = random.beta(0.8, 6, 800)
    present = random.random((24, 800)) < chances
    found = estimate(Kinds(present[:12].sum(axis=0), samples=12))
    new = found.details(0.99).record["new_kinds"]["2"]
    assert found.interval()[0] < 800 < found.interval()[1]
    assert new["low"] < present.any(axis=0).sum() - present[:12].any(axis=0).sum() < new["high"]


def test_rarefaction_of_samples_is_hypergeometric():
    missed = BinomialEffort(5).missed_by_part(np.array([1.0, 2, 4, 5]), np.array([[0.4]]))
    assert missed[0] == pytest.approx([6 / 10, 3 / 10, 0, 0])


def test_words_get_only_a_lower_bound():
    counts = np.random.default_rng(0).poisson(3000 / np.arange(1, 20_001) ** 1.1)
    details = estimate(Kinds(counts)).details()
    assert details.headline.startswith("At least")
    assert np.count_nonzero(counts) < details.record["at_least"] < 20_000
    assert details.record["chance_of_new"]["median"] == pytest.approx(np.sum(counts == 1) / counts.sum(), rel=0.05)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Kinds({0: 4, 1: 2}), "0 times"),
        (lambda: Kinds({}), "0 kinds"),
        (lambda: Kinds({"wren": 3}), "as a list"),
        (lambda: Kinds({1.5: 3}), "whole number"),
        (lambda: Kinds(SMALL, samples=5), "only 5"),
        (lambda: Kinds(SMALL, "zipf"), "Choose from"),
        (lambda: plan(estimate(Kinds(SMALL, "equal")), coverage=99), "write 0.99"),
        (lambda: plan(estimate(Counts([3], 0.5)), coverage=0.9), "only for kinds"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()
