"""What every result can do: travel between processes, add up, and describe itself."""

import pickle

import numpy as np
import pytest
from scipy import stats

from unseen import Counts, Observation, Removals, Serials, Socks, estimate
from unseen.core.exhibits import Details
from unseen.core.notes import NoteKind
from unseen.core.sums import sum_of

RESULTS = {
    "marginal": lambda: estimate(Socks(11))["pairs"],
    "sliced": lambda: estimate(Socks(3, pairs=6), prior="flat"),
    "scipy": lambda: estimate(Counts([9], 0.3), prior=stats.poisson(30)),
    "table": lambda: estimate(Counts([9], 0.3), prior="poisson(30)").total,
    "shift": lambda: estimate(Serials([30, 60])).derive(lambda total: total - 2),
    "derived": lambda: estimate(Socks(11)).derive(lambda pairs, singletons: pairs - singletons),
    "sum": lambda: sum_of([estimate(Serials([30, 60]))] * 2),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_pickles(name):
    result = RESULTS[name]()
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.interval(), copy.mean(), copy.logpmf(900)) == (result.interval(), result.mean(), result.logpmf(900))


def test_a_pickled_posterior_keeps_its_sums_and_can_go_on():
    fish = estimate(Removals([38, 26]))
    copy = pickle.loads(pickle.dumps(fish))
    assert "solution" in vars(copy)
    assert copy.update(Removals([12])).interval() == estimate(Removals([38, 26, 12])).interval()


def test_known_is_the_fewest_that_the_data_allow():
    assert estimate(Removals([38, 26]), Removals([12]), Counts([50], 0.5)).known == 76
    assert estimate(prior="uniform(5, 9)").known == 0


def test_notes_have_kinds():
    assert [note.kind for note in estimate(Socks(11)).notes] == [NoteKind.PRIOR]
    assert [note.kind for note in estimate(Counts([20], 0.3), limits={"total": 100}).notes] == [NoteKind.LIMIT]
    assert [note.kind for note in estimate(Serials([60])).notes] == [NoteKind.UPPER_END]


def test_details_of_several_surveys_are_all_kept():
    class Telling(Observation):
        def log_likelihood(self, total):
            return -total / 10

        def details(self, total, level):
            return Details(findings={"Top": str(total.interval(level)[1])}, assumptions=["Closed."])

    found = estimate(Telling(), Telling())
    top = str(found.interval(0.5)[1])
    assert found.details(0.5).findings == {"Top": top, "Top (survey 2)": top}
    assert found.details(0.5).assumptions == ("Closed.",)


@pytest.mark.parametrize(("means", "error"), [([0, 3, 40.5], 1e-9), ([2e9, 7, 3e5], 1e-3), ([5e4] * 300, 1e-3)])
def test_a_sum_of_poissons_is_poisson(means, error):
    parts = {mean: estimate(prior=f"poisson({mean})") for mean in set(means)}
    found, exact = sum_of([parts[mean] for mean in means]), stats.poisson(sum(means))
    values = exact.ppf([0.001, 0.025, 0.5, 0.975, 0.999])
    assert found.cdf(values) == pytest.approx(exact.cdf(values), abs=error)
    assert found.pmf(values) == pytest.approx(exact.pmf(values), rel=100 * error)
    assert found.interval() == pytest.approx(exact.interval(0.95), abs=10 * error * exact.std())
    assert (found.mean(), found.std()) == pytest.approx((exact.mean(), exact.std()))


def test_a_sum_of_heavy_tails_matches_a_direct_convolution():
    one, other = estimate(Serials([600])), estimate(Serials([10, 5000]), prior="flat")
    found = sum_of([one, other])
    for value in found.quantile(0.025), found.median(), found.quantile(0.975):
        values = np.arange(value + 1)
        assert found.cdf(value) == pytest.approx(one.pmf(values) @ other.cdf(value - values), abs=1e-5)
    assert (found.mean(), found.ends) == (np.inf, (5600, np.inf))


def test_a_sum_keeps_an_astronomical_tail():
    wild = estimate(prior="power(1.05)")
    assert sum_of([wild, estimate(prior="poisson(3)")]).quantile(0.975) == pytest.approx(wild.quantile(0.975), rel=1e-3)
