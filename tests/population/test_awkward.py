"""Small inputs on which other tools go wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from unseen import (
    Counts,
    Histories,
    ImpossibleDataError,
    ImproperPosteriorError,
    InputError,
    Recaptures,
    Removals,
    Serials,
    Socks,
    estimate,
)
from unseen.core.notes import NoteKind

FOREST = "binomial(5, 0.6)"


def test_many_zeros_before_a_count():
    last, first = (estimate(Counts(counts, 0.3), prior=FOREST) for counts in ([0] * 1100 + [2], [2] + [0] * 1100))
    assert last.interval() == (2, 2)
    assert list(last.logpmf(range(6))) == list(first.logpmf(range(6)))


def test_a_count_above_the_prior():
    with pytest.raises(ImpossibleDataError, match=r"count of 7.*at most 5.*misreport.*informative prior"):
        estimate(Counts([7], 0.3), prior=FOREST)


def test_a_floor_that_decides():
    (note,) = estimate(Counts([20], 0.3, floor=0.001), prior="poisson(20)").notes
    assert all(words in note for words in ("floor decides", "99.2%", "misreport", "informative prior"))


def test_rising_catches_do_not_hide_a_prior_that_sets_the_lower_end():
    assert "would be 45–" in estimate(Removals([8, 9, 13]), prior="between(1000, 2000)").notes[1]


@pytest.mark.parametrize("unit", [0.001, 0.3, 600])
def test_the_unit_of_effort_does_not_matter(unit):
    efforts = unit * np.array([1, 2, 0.5])
    literal = estimate(Removals([38, 36, 5], "beta(1, 1)", [1, 2, 0.5]))
    stepwise = estimate(Removals([38], effort=efforts[:1])).update(Removals([36, 5], effort=efforts[1:]))
    for found in (estimate(Removals([38, 36, 5], effort=efforts)), stepwise):
        assert (found.summary(), found.notes) == (literal.summary(), ())


def test_recaptures_that_no_total_explains():
    assert "fits these data badly" in estimate(Recaptures([50] * 4, [0, 40, 2, 45])).notes[0]
    for seed in range(30):
        made = Recaptures.simulate(150, caught=[50] * 5, released=[40] * 5, seed=seed)
        assert estimate(made).notes == ()


def test_a_limit_that_decides():
    (note,) = estimate(Counts([20], 0.3), prior="flat", limits={"total": 50}).notes
    assert all(words in note for words in ("decides the answer", "47–97"))


@pytest.mark.parametrize("detection", [0.3, None])
def test_all_zeros(detection):
    assert estimate(Counts([0, 0, 0], detection)).mode() == 0


def test_removals_never_fall_below_the_catch():
    found = estimate(Removals([60, 38, 22]))
    assert found.cdf(119) == 0
    assert found.pmf(120) > 0


def test_catches_that_do_not_fall():
    found = estimate(Removals([8, 9, 13]))
    assert found.interval()[0] >= 30
    assert "not falling, so the prior decides the top" in found.notes[0]


def test_a_last_catch_of_zero():
    found = estimate(Removals([6, 3, 0]))
    assert (found.median(), found.notes) == (9, ())


def test_no_recaptures():
    with pytest.raises(ImproperPosteriorError, match=r"at least 22.*no upper end.*--prior"):
        estimate(Recaptures([12, 10], [0, 0]))


@pytest.mark.parametrize("recaptured", [[None, 4, 6], ["", 4, 6], [np.nan, 4, 6], [4, 6]])
def test_a_blank_first_recapture(recaptured):
    assert Recaptures([20, 25, 18], recaptured).recaptured == (0, 4, 6)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (Counts([0, 0, 0, 100, 0, 1], 0.5), NoteKind.OUTLIER),
        (Counts([2023, 12, 15, 9]), NoteKind.OUTLIER),
        (Removals([100, 0, 100]), NoteKind.MISFIT),
        (Removals([38, 26, 12], 0.9), NoteKind.MISFIT),
    ],
)
def test_data_that_contradict_the_model(data, kind):
    assert estimate(data).notes[0].kind == kind


def test_data_from_the_model_are_not_called_a_bad_fit():
    random = np.random.default_rng(0)
    for _ in range(100):
        total, rate, visits = (
            int(10 ** random.uniform(0, 6)),
            random.uniform(0.05, 0.95),
            int(10 ** random.uniform(0.5, 2)),
        )
        counts = Counts.simulate(total, visits=visits, detection=rate, seed=random)
        catches = Removals.simulate(total, passes=4, detection=rate, seed=random)
        for data in (counts, Counts(counts.counts), catches, Removals(catches.catches)):
            assert "badly" not in " ".join(data.notes(None))


def test_a_pandas_series_marks_a_missed_visit_with_nan():
    assert Counts(pd.Series([3, None, 4]), 0.3).counts == (3, None, 4)


def test_two_lists():
    found = estimate(Histories({"10": 210, "01": 210, "11": 90}))
    assert found.interval() == pytest.approx((870, 1160), rel=0.01)
    assert list(found.models) == ["M0", "Mt"]
    assert "Mb or Mh" in found.notes[0]
    assert "cannot test" in found.details().assumptions[0]


def test_an_answer_that_rests_on_a_wrong_report():
    (note,) = estimate(Counts([2], 0.3, misreport=0.001), prior="uniform(0, 100000)").notes
    assert all(words in note for words in ("rests on the report being wrong", "tighter prior"))
    with pytest.raises(ImproperPosteriorError, match="needs an informative prior"):
        estimate(Counts([2], 0.3, misreport=0.001))


def test_the_number_never_seen_is_poisson():
    found = estimate(Histories(["110", "010", "001"], detection=0.5), prior="poisson(8)")
    assert found.pmf(3 + np.arange(15)) == pytest.approx(stats.poisson.pmf(np.arange(15), 1))


@pytest.mark.parametrize(
    ("data", "prior"),
    [
        (Recaptures([2000, 1500], [0, 60]), None),
        (Recaptures([2000, 1500], [0, 60]), "uniform(0, 200000)"),
        (Removals([124, 61, 35, 14]), None),
        (Removals([124, 61, 35, 14]), "between(100, 1000)"),
        (Counts([20, 25, 18], 0.3), "flat"),
        (Counts([0, 0, 0], 0.3), None),
        (Serials([2, 6, 7, 14, 11, 9]), None),
    ],
)
def test_no_note_when_the_data_decide(data, prior):
    assert estimate(data, prior=prior, limits={"total": 10**9}).notes == ()


@pytest.mark.parametrize(
    ("data", "prior"),
    [
        (Counts([15, 20, 21, 23, 26]), None),
        (Counts([15, 20, 21, 23, 26], "beta(30, 70)"), None),
        (Removals([60, 38, 22], "beta(1, 1)", effort=[0.01, 0.01, 0.01]), None),
        (Histories({"100": 20, "010": 20, "001": 20}, "dependent"), None),
        (Histories({"100": 20, "010": 20, "001": 20, "110": 1}, "Mt"), None),
        (Serials([60]), None),
        (Serials([60]), "uniform(1, 1000)"),
        (Recaptures([12, 10], [0, 0]), "between(30, 300)"),
        (Recaptures([2000, 1500], [0, 60]), "uniform(0, 40000)"),
        (Counts([200, 210], 0.3), "poisson(100)"),
        (Socks(11), None),
    ],
)
def test_a_note_when_the_prior_decides(data, prior):
    assert "decides" in " ".join(estimate(data, prior=prior).notes)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Counts([7, 2.5, 1], 0.3), "visit 2 is 2.5"),
        (lambda: Counts([7, "two", 1], 0.3), "visit 2 is 'two'"),
        (lambda: Counts([7, 1, -999], 0.3), "visit 3 is -999.*give None"),
        (lambda: Counts(np.array([7, np.nan]), 0.3), "visit 2 is nan.*give None"),
        (lambda: Socks(11, until_match="false"), "True or False"),
        (lambda: Counts([1e30], 0.3), "above the limit"),
        (lambda: Counts([[1, 2], [3, 4]], 0.3), r"visit 1 is \[1, 2\]"),
        (lambda: Counts([2], 30), "write 0.3"),
        (lambda: Counts([2], np.nan), "not a number"),
        (lambda: Counts([2, 3], [0.3]), "1 value but `counts` has 2"),
        (lambda: Counts([2, 3], [0.3, None]), "Visit 2 has a count of 3 but no detection"),
        (lambda: Counts([2], "gamma(2, 5)"), r"beta\(a, b\)"),
        (lambda: Counts([2], "beta(0, 5)"), "a is 0"),
        (lambda: Counts([2], 0.3, floor=0.1, misreport=0.1), "not both"),
        (lambda: Counts([2], misreport=0.1), "known detection"),
        (lambda: Socks(-1), "odd socks is -1"),
        (lambda: Socks(10**6), "above the limit"),
        (lambda: Socks(3, 1, until_match=True), "no `pairs`"),
        (lambda: Recaptures([5, 10], [0, 7]), "Sample 2 has 7 recaptured, but only 5 were marked"),
        (lambda: Recaptures([5, 10, 4], [0, 2]), "one for each"),
        (lambda: Recaptures([5, 10], [0, 2], [6, 10]), "Sample 1 has 6 released"),
        (lambda: Removals([5, None, 1]), "pass 2 is None"),
        (lambda: Removals([5, 2], effort=[1, 0]), "effort on pass 2"),
        (lambda: Serials([1, 2, 3, 2]), "2 is in places 2 and 4"),
        (lambda: Serials([0, 2]), "1 or more"),
        (lambda: Histories({"011": 1, "11": 2}), "differ in length"),
        (lambda: Histories({11: 2}), "not text"),
        (lambda: Histories({"000": 4, "011": 2}), "never seen"),
        (lambda: Histories({"01": 1}, "Mx"), "Choose from"),
        (lambda: Histories({"01": 1}, "dependent"), "3 to 5 lists"),
        (lambda: Histories({"01": 1}, "Mh", 0.3), "means model M0"),
        (lambda: estimate([2, 3]), "Expected an observation"),
        (lambda: estimate(limits=50), "by name"),
    ],
)
def test_bad_values_are_named_with_their_place(make, words):
    with pytest.raises(InputError, match=words):
        make()


@pytest.mark.parametrize(
    "data",
    [Counts([1], 0), Counts([2, 3], 1), Removals([3, 1], 1), Removals([3], 0), Histories({"01": 1}, detection=1)],
)
def test_data_that_no_total_explains(data):
    with pytest.raises(ImpossibleDataError):
        estimate(data)
