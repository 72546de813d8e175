"""Histories and lists where the textbook model is wrong: the logit models, losses, and what is shown."""

import pickle
from collections import Counter

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit, logit

from unseen import (
    Counts,
    Histories,
    ImproperPosteriorError,
    InputError,
    Lists,
    Recaptures,
    Removals,
    estimate,
    sensitivity,
)
from unseen.core.notes import NoteKind
from unseen.designs.captures.expected import Chances, Expected
from unseen.designs.captures.table import CaptureTable
from unseen.numerics.splines import Spline
from unseen.sampling.density import Smooth

SMALL = {"110": 2, "010": 3, "001": 1, "111": 1, "101": 1}
LOST = {"010": 2, "110": 1}
HEPATITIS = {"100": 69, "010": 55, "001": 63, "110": 21, "101": 17, "011": 18, "111": 28}


def chances(observation, *totals):
    return np.exp(observation.log_likelihood(np.array(totals, dtype=float)))


def tally(caught):
    return Counter("".join("01"[mark] for mark in row) for row in caught.astype(int) if row.any())


def of_kind(posterior, kind):
    return [note for note in posterior.notes if note.kind is kind]


@pytest.mark.parametrize(
    ("design", "model", "terms"),
    [
        (Histories, "Mtb", {"columns": (0.4, 0.8), "response": True}),
        (Histories, "Mh, graded", {"columns": None, "shape": "graded"}),
        (Histories, "Mtbh, two classes", {"columns": (0.4, 0.8), "response": True, "shape": "two classes"}),
        (Lists, "linked", {"columns": (0.8, 0.7), "links": True}),
        (Lists, "linked uneven, two classes", {"columns": (0.8, 0.7), "links": True, "shape": "two classes"}),
    ],
)
def test_sampled_models_match_the_average_over_their_prior(design, model, terms):
    plain = [oracles.logit_chance(SMALL, total, **terms, draws=150_000) for total in (9, 20)]
    assert chances(design(SMALL, model), 9, 20) == pytest.approx(plain, rel=0.12)


@pytest.mark.parametrize("data", [Histories(SMALL, lost=LOST), Lists({"11010": 3, "00110": 2, "00001": 4, "10000": 1})])
def test_gradients_match_differences(data):
    joints = [model.parts[0].joint for model in data.models.values() if hasattr(model.parts[0], "joint")]
    assert len(joints) >= 5
    for joint in joints:
        points = 0.6 * np.random.default_rng(0).normal(size=(4, joint.size)) + 2 * np.eye(joint.size)[0]
        (heights, exact), (same, rough) = joint.with_gradient(points), Smooth.with_gradient(joint, points)
        assert heights == pytest.approx(same)
        assert exact[:, 1:] == pytest.approx(rough[:, 1:], abs=1e-4)


@pytest.mark.parametrize("total", [8, 15])
def test_losses_on_capture_match_following_each_animal(total):
    def given(rate):
        return oracles.animal_by_animal(SMALL, LOST, total, rate)

    rates = [0.2, 0.5, 0.4]
    assert chances(Histories(SMALL, detection=rates, lost=LOST), total) == pytest.approx(given(lambda at, _: rates[at]))
    exact = integrate.quad(lambda p: given(lambda *_: p), 0, 1)[0]
    assert chances(Histories(SMALL, "M0", lost=LOST), total) == pytest.approx(exact, rel=1e-6)
    nodes, weights = np.polynomial.legendre.leggauss(24)
    grid, weights = np.ix_(*[(nodes + 1) / 2] * 3), np.einsum("i,j,k", *[weights / 2] * 3)
    for model, rate in {"Mb": lambda _, marked: grid[marked], "Mt": lambda at, _: grid[at]}.items():
        found = chances(Histories(SMALL, model, "beta(1, 1)", lost=LOST), total)
        assert found == pytest.approx(np.sum(weights * given(rate)), rel=1e-8)

    joint = Histories(SMALL, "Mtb", lost=LOST).parts[0].joint
    logits = joint.logits(np.linspace(-1, 1, joint.size)[:, None])[0]
    unseen = np.array([total - 8.0])
    found = joint.log_choices(unseen) + joint._records.log_chance(logits, unseen, gradient=False)[0]
    assert np.exp(found) == pytest.approx(
        given(lambda at, marked: expit(logits.columns[at] + marked * logits.dependence[0]))
    )


def test_a_known_beta_of_individuals_allows_for_losses():
    # A lost animal's history is an ordinary one cut short: here one capture in two tries, in place of three.
    ratio = chances(Histories({"010": 1}, "Mh", "beta(2, 3)", lost={"010": 1}), 4) / chances(
        Histories({"010": 1}, "Mh", "beta(2, 3)"), 4
    )
    assert ratio == pytest.approx(float(oracles.beta_average(1, 1, 2, 3) / oracles.beta_average(1, 2, 2, 3)))


def test_expected_tallies_match_a_large_simulation():
    random, size = np.random.default_rng(0), 60_000
    first, again = np.array([[0.1, 0.4], [0.3, 0.6], [0.2, 0.3], [0.1, 0.5]]), np.array([[0.3, 0.7]] * 4)
    classes, caught, gone = (random.random(size) < 0.3).astype(int), np.zeros((size, 4), bool), np.zeros(size, bool)
    for now in range(4):
        caught[:, now] = ~gone & (
            random.random(size) < np.where(caught.any(axis=1), again[now, classes], first[now, classes])
        )
        gone |= caught[:, now] & (random.random(size) < 0.2)
    table = CaptureTable(tally(caught), tally(caught[gone]))
    expected = Chances(first, again, np.array([0.7, 0.3])).expected(table)
    for found, wanted in zip(Expected.of(table.caught, table.frequencies), expected, strict=True):
        assert np.abs(found - wanted).max(initial=0) < 4 * np.sqrt(wanted.max())


def test_the_order_of_the_lists_does_not_matter():
    tied = {"1000": 30, "0100": 30, "0010": 12, "0001": 9, "1010": 6, "0101": 6, "0011": 2, "1101": 1}
    first = estimate(Lists(tied, names=["a", "b", "c", "d"]))
    other = estimate(Lists({key[::-1]: n for key, n in tied.items()}, names=["d", "c", "b", "a"]))
    assert (first.summary(), first.log_evidence) == (other.summary(), other.log_evidence)
    links = [
        {frozenset(row["link"].split(" and ")): row["median"] for row in each.details().record["links"]}
        for each in (first, other)
    ]
    assert links[0] == links[1]


def test_a_list_that_feeds_another_is_named_and_the_total_is_covered():
    random = np.random.default_rng(3)
    caught = random.random((2000, 4)) < [0.3, 0.15, 0.25, 0.2]
    caught[:, 1] |= caught[:, 0] & (random.random(2000) < 0.5)
    found = estimate(Lists(tally(caught), names=["clinic", "lab", "police", "shelter"]))
    textbook = estimate(Lists(tally(caught), "independent"))
    assert textbook.interval()[1] < 1800
    assert found.interval()[0] < 2000 < found.interval()[1]
    strongest = found.details().record["links"][0]
    assert strongest["link"] == "clinic and lab"
    neither, lab, clinic, both = np.bincount(2 * caught[:, 0] + caught[:, 1])
    assert 2 < strongest["low"] < neither * both / (lab * clinic) < strongest["high"]
    graphs = estimate(Lists(tally(caught), "dependent", names=["clinic", "lab", "police", "shelter"]))
    assert all(name in graphs.notes[0] for name in ("clinic", "lab"))
    assert not of_kind(found, NoteKind.MISFIT)
    assert "on both list 1 and list 2" in of_kind(textbook, NoteKind.MISFIT)[0]
    assert found.details().record["completeness"]["median"] == caught.any(axis=1).sum() / found.median()


def test_lists_that_never_overlap_still_give_an_answer():
    found = estimate(Lists({"1000": 40, "0100": 30, "0010": 25, "0001": 4, "1100": 6, "1010": 3}))
    assert 108 < found.interval()[0] < found.median() < 2000


def test_occasions_and_animals_that_both_differ():
    random = np.random.default_rng(0)
    caught = random.random((600, 6)) < expit(
        logit([0.1, 0.3, 0.15, 0.35, 0.2, 0.1]) + 1.2 * random.normal(size=(600, 1))
    )
    found = estimate(Histories(tally(caught)))
    assert estimate(Histories(tally(caught), "Mt")).interval()[1] < found.interval()[0] < 600 < found.interval()[1]
    assert sum(weight for name, (weight, _) in found.models.items() if name.startswith(("Mth", "Mtbh"))) > 0.99
    assert found.details().record["sampling_error"] < 0.02
    assert not of_kind(found, NoteKind.MISFIT)
    assert pickle.loads(pickle.dumps(found)).summary() == found.summary()


def test_animals_that_come_and_go_fail_the_test_of_closure():
    random = np.random.default_rng(0)
    arrivals = random.integers(-3, 8, (500, 1))
    present = (arrivals <= np.arange(8)) & (np.arange(8) < arrivals + 4)
    found = estimate(Histories(tally(present & (random.random((500, 8)) < 0.35)), "Mtb"))
    assert "unseen open" in of_kind(found, NoteKind.MISFIT)[0]


def test_closed_populations_pass_the_checks():
    for seed in range(30):
        assert not of_kind(estimate(Histories.simulate(300, occasions=6, model="M0", seed=seed)), NoteKind.MISFIT)


def test_a_sampled_model_combines_with_other_designs_far_from_its_own_answer():
    lists, counted = Lists(HEPATITIS, "uneven, graded"), Counts([900, 940], 0.2)
    totals = np.arange(4000, 5300)
    weights = chances(lists, *totals) * stats.binom.pmf(900, totals, 0.2) * stats.binom.pmf(940, totals, 0.2)
    assert estimate(lists, counted, prior="flat").mean() == pytest.approx(np.average(totals, weights=weights), rel=1e-5)


def test_an_improper_model_is_dropped_only_if_it_is_slight():
    found = estimate(Histories(oracles.HARES), prior="flat")
    assert "Mb" not in found.models
    assert "Mb is left out" in of_kind(found, NoteKind.MODEL)[0]
    with pytest.raises(ImproperPosteriorError, match="Under model Mb"):
        estimate(Histories({"100": 9, "010": 7, "001": 8, "110": 3, "011": 2, "101": 2}), prior="flat")


@pytest.mark.parametrize(("sizes", "both"), [((23, 19), 4), ((4000, 3000), 1200)])
def test_an_odds_ratio_between_two_lists_is_fishers_noncentral_hypergeometric(sizes, both):
    for ratio, departure in zip((0.5, 2), Recaptures(sizes, [0, both]).departures.values(), strict=True):
        totals = np.round(np.array([0.8, 1.3]) * sizes[0] * sizes[1] / both).astype(int)
        exact = stats.nchypergeom_fisher.pmf(both, totals, *sizes, ratio)
        assert chances(departure, *totals) == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("data", "departure"),
    [
        (Lists({"10": 190, "01": 150, "11": 40}), "an odds ratio of 2 between the two lists"),
        (Removals([3800, 2600, 1700]), "catchability falls 10% a pass"),
        (Lists(HEPATITIS, "uneven"), "individuals expected to differ twice as much"),
    ],
)
def test_what_cannot_be_tested_is_stated_and_varied(data, departure):
    found = estimate(data)
    assert "sensitivity" in found.details().assumptions[0]
    (row,) = (row for row in sensitivity(found).rows if departure in row.values())
    assert row["median"] > 1.05 * found.median()


def test_a_perfect_removal_fit_and_huge_samples():
    assert estimate(Removals([60_000_000, 24_000_000, 9_600_000, 3_840_000])).notes == ()
    low, high = estimate(Recaptures([10**13, 10**13], [0, 10**12])).interval()
    assert high - low == pytest.approx(2 * 1.959964 * 10**14 * 0.9 / 10**6, rel=1e-4)


def test_columns_with_no_order_are_lists_unless_a_model_is_named():
    cases = pd.DataFrame(
        [[*map(int, key), n] for key, n in HEPATITIS.items()], columns=["serum", "ward", "survey", "cases"]
    )
    assert isinstance(Histories.read(cases), Lists)
    assert "treated as lists" in Histories.read(cases).remarks[-1]
    assert isinstance(Histories.read(cases, model="Mt"), Histories)
    assert isinstance(Histories.read(cases.set_axis(["night1", "night2", "night3", "cases"], axis=1)), Histories)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Lists({"1": 3}), "2 to 12 lists"),
        (lambda: Lists({"1" * 13: 3}), "2 to 12 lists"),
        (lambda: Lists({"11": 3}, "linked"), "cannot identify"),
        (lambda: Lists(SMALL, "Mh"), "Choose from: independent"),
        (lambda: Lists(SMALL, names=["a", "b"]), "`names` has 2"),
        (lambda: Histories(SMALL, lost={"111": 2}), "only 1 have it"),
        (lambda: Histories({"1": 3}, "Mtb"), "two occasions"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_spline_follows_a_parabola_and_makes_no_peak_of_its_own():
    knots, between = np.array([0, 1, 1.5, 3, 4.0]), np.linspace(0, 4, 81)
    assert Spline(knots, -((knots - 1.7) ** 2))(between) == pytest.approx(-((between - 1.7) ** 2))
    assert Spline(knots, np.array([0, -9, -5000, -20, -9000.0]))(between[between > 1]).max() < -9
