"""One battery for every design: brute force, outcomes that sum to one, and simulation against likelihood."""

from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from math import prod

import numpy as np
import oracles
import pytest
from scipy import integrate, stats

from unseen import Counts, Histories, Lists, Recaptures, Removals, Serials, Socks, UnseenError, estimate
from unseen.designs.captures.graphs import _graphs
from unseen.exact.model import Model

THIRD = Fraction(1, 3)
SMALL = {"110": 2, "010": 3, "001": 1, "111": 1, "101": 1}


def chance(observation, *unknowns):
    model = Model(None, [observation], {})
    return float(np.exp(model.log_likelihood(*(np.array([float(n)]) for n in unknowns)))[0])


def possible(design, *arguments):
    try:
        return [design(*arguments)]
    except UnseenError:
        return []


@pytest.mark.parametrize("total", range(9))
def test_counts_match_exact_fractions(total):
    rates = [THIRD, 0, Fraction(9, 10), Fraction(1, 2)]
    exact = oracles.binomial(2, total, THIRD) * oracles.binomial(3, total, rates[2])
    assert chance(Counts([2, 0, 3, None], [float(rate) for rate in rates]), total) == pytest.approx(exact)
    ways = prod(oracles.comb(total, count) for count in (2, 0, 3))
    exact = ways and ways * oracles.beta_average(5, 3 * total - 5, 2, 5)
    assert chance(Counts([2, 0, 3], "beta(2, 5)"), total) == pytest.approx(exact)
    exact = 0.9 * oracles.binomial(4, total, 0.3) + 0.1 / 30
    assert chance(Counts([4], 0.3, misreport=0.1), total) == pytest.approx(exact)


@pytest.mark.parametrize(("pairs", "singletons"), list(product(range(4), range(4))))
def test_socks_match_every_handful(pairs, singletons):
    for drawn in range(2 * pairs + singletons + 1):
        exact = oracles.socks_drawn(pairs, singletons, drawn)
        for matched in range(drawn // 2 + 1):
            found = chance(Socks(drawn - 2 * matched, matched), pairs, singletons)
            assert found == pytest.approx(exact.get(matched, 0))
    for odd in (1, 2, 3):
        found = chance(Socks(odd, until_match=True), pairs, singletons)
        assert found == pytest.approx(oracles.socks_until_match(pairs, singletons, odd))


@pytest.mark.parametrize("released", [(2, 3, 2), (2, 1, 0), (1, 2, 2)])
def test_recaptures_match_following_every_animal(released):
    for recaptured, exact in oracles.recapture_outcomes(6, (2, 3, 2), released).items():
        assert chance(Recaptures((2, 3, 2), recaptured, released), 6) == pytest.approx(exact)


@pytest.mark.parametrize("total", [9, 10, 25, 400])
@pytest.mark.parametrize("effort", [(1, 1, 1), (1, 2.5, 0.4), (30, 20, 25), (0.02, 0.05, 0.01)])
def test_removals_match_quadrature(total, effort):
    catches = [5, 3, 1]
    exact = oracles.removal_chance(total, catches, 0.01, effort)
    assert chance(Removals(catches, 0.01, effort), total) == pytest.approx(exact, rel=1e-9, abs=0)

    def integrand(log_hazard):
        hazard = np.exp(log_hazard)
        missed = np.exp(-hazard * np.array(effort))
        passes = stats.binom.pmf(catches, total - np.array([0, 5, 8]), 1 - missed).prod()
        return passes * 12 * (1 - np.exp(-hazard)) * np.exp(-3 * hazard) * hazard

    exact, _ = integrate.quad(integrand, -20, 5, points=range(-14, 5), epsabs=0, epsrel=1e-10, limit=200)
    assert chance(Removals(catches, "beta(2, 3)", effort), total) == pytest.approx(exact, rel=1e-7, abs=0)


@pytest.mark.parametrize("model", ["M0", "Mt", "Mb", "Mh"])
@pytest.mark.parametrize("total", [8, 9, 30])
def test_histories_match_exact_fractions(model, total):
    exact = oracles.history_chance(SMALL, total, model, 2, 3)
    assert chance(Histories(SMALL, model, "beta(2, 3)"), total) == pytest.approx(float(exact), rel=1e-10, abs=0)


@pytest.mark.parametrize("model", ["Mt", "Mh"])
@pytest.mark.parametrize(("histories", "total"), [(SMALL, 8), (SMALL, 40), ({"10": 21, "01": 21, "11": 9}, 100)])
def test_the_default_beta_matches_quadrature(model, histories, total):
    exact = oracles.history_chance_unknown_beta(histories, total, model)
    assert chance(Histories(histories, model), total) == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize("total", [8, 12, 60])
def test_dependent_lists_match_the_graphs_written_out(total):
    exact = oracles.three_list_chance(SMALL, total)
    assert chance(Histories(SMALL, "dependent"), total) == pytest.approx(exact, rel=1e-10, abs=0)


def test_every_decomposable_graph_but_the_complete_one_is_averaged():
    assert [len(_graphs(lists)[0]) + 1 for lists in (3, 4, 5)] == [8, 61, 822]


def histories_case(model, detection=None, occasions=3, total=2):
    outcomes = [Histories(table, model, detection) for table in oracles.all_histories(total, occasions)]

    def simulate(seed):
        return Histories.simulate(total, occasions=occasions, model=model, detection=detection, seed=seed)

    return (total,), outcomes, simulate


PAIRS = list(product(range(4), repeat=2))
CASES = {
    "counts": (
        (3,),
        [Counts(y, [0.3, 0.6]) for y in PAIRS],
        lambda s: Counts.simulate(3, visits=2, detection=[0.3, 0.6], seed=s),
    ),
    "counts, unknown": (
        (3,),
        [Counts(y, "beta(1, 1)") for y in PAIRS],
        lambda s: Counts.simulate(3, visits=2, detection="beta(1, 1)", seed=s),
    ),
    "socks": ((3, 2), [Socks(4), Socks(2, 1), Socks(0, 2)], lambda s: Socks.simulate(3, 2, drawn=4, seed=s)),
    "socks, until a match": (
        (3, 2),
        [Socks(n, until_match=True) for n in range(1, 6)],
        lambda s: Socks.simulate(3, 2, seed=s),
    ),
    "recaptures": (
        (7,),
        [each for r in PAIRS for each in possible(Recaptures, [3, 3, 2], [0, *r], [3, 2, 2])],
        lambda s: Recaptures.simulate(7, caught=[3, 3, 2], released=[3, 2, 2], seed=s),
    ),
    "removals": ((3,), [Removals(y) for y in PAIRS], lambda s: Removals.simulate(3, passes=2, detection=None, seed=s)),
    "removals, effort": (
        (3,),
        [Removals(y, "beta(2, 2)", [0.5, 2]) for y in PAIRS],
        lambda s: Removals.simulate(3, passes=2, detection="beta(2, 2)", effort=[0.5, 2], seed=s),
    ),
    "serials": (
        (4,),
        [Serials(y) for y in permutations(range(1, 5), 2)],
        lambda s: Serials.simulate(4, size=2, seed=s),
    ),
    "serials, replaced": (
        (3,),
        [Serials(y, True) for y in product(range(1, 4), repeat=2)],
        lambda s: Serials.simulate(3, size=2, replace=True, seed=s),
    ),
    "M0": histories_case("M0"),
    "Mb": histories_case("Mb"),
    "Mt, known": histories_case("Mt", [0.2, 0.5, 0.7]),
    "Mt, fixed Beta": histories_case("Mt", "beta(2, 1)"),
    "Mh, fixed Beta": histories_case("Mh", "beta(1, 2)"),
    "Mt": histories_case("Mt", occasions=2),
    "Mh": histories_case("Mh", occasions=2),
    "dependent": histories_case("dependent"),
}


def outcome(observation):
    ordered = getattr(observation, "counts", None) or getattr(observation, "serials", None)
    return ordered or frozenset(observation.data)


def check_outcomes(truth, outcomes, simulate, tolerance, draws):
    chances = {outcome(each): p for each in outcomes if (p := chance(each, *truth))}
    assert sum(chances.values()) == pytest.approx(1, abs=tolerance)
    random = np.random.default_rng(1)
    drawn = Counter(outcome(simulate(random)) for _ in range(draws))
    assert drawn.keys() <= chances.keys()
    expected = draws * np.array(list(chances.values())) / sum(chances.values())
    assert stats.chisquare([drawn[key] for key in chances], expected).pvalue > 0.001


@pytest.mark.parametrize("name", CASES)
def test_outcomes_sum_to_one_and_come_up_as_often_as_they_should(name):
    check_outcomes(*CASES[name], tolerance=1e-6, draws=1500)


INTEGRATED = {
    "counts, varying": (
        (3,),
        [Counts(y) for y in PAIRS],
        lambda s: Counts.simulate(3, visits=2, detection=None, seed=s),
    ),
    "Mtb": histories_case("Mtb", occasions=2),
    "Mtbh": histories_case("Mtbh", occasions=2),
    "linked uneven lists": (
        (1,),
        [Lists(table, "linked uneven") for table in oracles.all_histories(1, 3)],
        lambda s: Lists.simulate(1, lists=3, model="linked uneven", seed=s),
    ),
}


@pytest.mark.parametrize("name", INTEGRATED)
def test_outcomes_of_integrated_models_sum_to_one_and_come_up_as_often_as_they_should(name):
    """A grid gives three digits, and sampling one or two."""
    check_outcomes(*INTEGRATED[name], tolerance=1e-3 if name.startswith("counts") else 0.05, draws=600)


def test_outcomes_on_four_dependent_lists_sum_to_one():
    tables = oracles.all_histories(2, 4)
    assert sum(chance(Histories(table, "dependent"), 2) for table in tables) == pytest.approx(1)


@pytest.mark.parametrize("detection", [0.4, "beta(3, 4)"])
@pytest.mark.parametrize("seed", range(5))
def test_one_at_a_time_in_any_order_equals_all_together(detection, seed):
    random = np.random.default_rng(seed)
    counts = random.binomial(40, 0.4, 6)
    together, apart = estimate(Counts(counts, detection), prior="flat"), estimate(prior="flat")
    for count in random.permutation(counts):
        apart = apart.update(Counts([count], detection))
    assert (apart.mean(), apart.interval(), apart.log_evidence) == (
        together.mean(),
        together.interval(),
        together.log_evidence,
    )


@pytest.mark.parametrize("detection", [0.4, None])
def test_later_passes_follow_on_unless_separate(detection):
    together = estimate(Removals([38, 26, 12], detection))
    assert estimate(Removals([38, 26], detection)).update(Removals([12], detection)).summary() == together.summary()
    assert estimate(Removals([38, 26], detection), Removals([12], detection, separate=True)).cdf(75) > 0


def test_later_serials_add_to_the_sample():
    assert estimate(Serials([2, 6]), Serials([7, 14]), prior="flat").mean() == pytest.approx(19.5)


def test_rates_can_be_kept_apart():
    apart = estimate(Counts([3], separate=True), Counts([9], separate=True), prior="uniform(0, 20)")
    weights = np.array([(n >= 9) / (n + 1) ** 2 for n in range(21)])
    assert apart.pmf(range(21)) == pytest.approx(weights / weights.sum())
    assert list(apart.detection) == ["detection (survey 1)", "detection (survey 2)"]


def test_different_designs_combine():
    data = Counts([12], 0.3), Recaptures([10, 12], [0, 3]), Serials([31])
    weights = np.array([prod(chance(each, total) for each in data) for total in range(201)])
    assert estimate(*data, prior="uniform(0, 200)").pmf(range(201)) == pytest.approx(weights / weights.sum())


def test_counts_combine_with_socks_through_the_total():
    alone, both = estimate(Socks(11)), estimate(Socks(11), Counts([10], 0.3))
    weights = alone.pmf(range(300)) * stats.binom.pmf(10, range(300), 0.3)
    assert both.pmf(range(300)) == pytest.approx(weights / weights.sum(), abs=1e-11)


def test_many_distinct_counts_and_rates_match_the_plain_sum():
    random = np.random.default_rng(0)
    rates = random.uniform(0.28, 0.32, 400)
    counts, totals = random.binomial(20_000, rates), np.array([7000, 19_990, 20_000, 20_020, 10**6])
    plain = stats.binom.logpmf(counts, totals[:, None], rates).sum(axis=1)
    posterior = estimate(Counts(counts, rates), prior="flat")
    assert posterior.logpmf(totals) + posterior.log_evidence == pytest.approx(plain, rel=1e-9)


def test_detection_is_the_mixture_of_betas():
    posterior = estimate(Removals([38, 26, 12]), prior="uniform(0, 2000)")
    totals = np.arange(76, 2001)
    masses, rates = posterior.pmf(totals), stats.beta(77, 1 + 3 * totals - 38 - 64 - 76)
    detection = posterior.detection["detection"]
    assert detection.mean() == pytest.approx(masses @ rates.mean(), abs=5e-4)
    assert [masses @ rates.cdf(end) for end in detection.interval()] == pytest.approx([0.025, 0.975], abs=5e-4)
    by_effort = estimate(Removals([38, 26, 12], effort=[1, 1, 1 + 1e-9]), prior="uniform(0, 2000)")
    assert by_effort.detection["detection on the first pass"].interval() == pytest.approx(
        detection.interval(), abs=5e-4
    )


def test_hares_under_heterogeneity():
    hares = estimate(Histories(oracles.HARES, "Mh"))
    assert (hares.mean(), hares.std()) == pytest.approx((92.06047888040989, 10.60375776012231), rel=1e-7)
    low, high = hares.detection["detection"].interval()
    assert low < 145 / (6 * hares.median()) < high


def test_histories_average_their_models_by_evidence():
    histories = Histories(SMALL, detection="beta(2, 3)")
    averaged = estimate(histories, prior="uniform(0, 30)")
    exact = {name: np.array([chance(model, n) for n in range(31)]) for name, model in histories.models.items()}
    for model in ("M0", "Mt", "Mb"):
        exact[model] = np.array(
            [float(oracles.history_chance(SMALL, n, model, 2, 3)) if n >= 8 else 0 for n in range(31)]
        )
    # Occasions differ with probability 1/2, individuals with 1/2 in each of two shapes, and capture acts with 2/5.
    for name in exact:
        family = name.partition(",")[0]
        exact[name] *= 0.5 * (0.25 if "h" in family else 0.5) * (0.4 if "b" in family else 0.6)
    whole = sum(exact.values())
    assert averaged.pmf(range(31)) == pytest.approx(whole / whole.sum())
    assert averaged.log_evidence == pytest.approx(np.log(whole.sum() / 31))
    assert averaged.median() == oracles.quantile(dict(enumerate(whole)), 0.5)
    for model, (weight, _) in averaged.models.items():
        assert weight == pytest.approx(exact[model].sum() / whole.sum())


def test_the_default_prior_of_mt_does_not_pull_on_the_sunfish():
    sunfish = Recaptures([10, 27, 17, 7, 1, 5, 6, 15, 9, 18, 16, 5, 7, 19], [0, 0, 0, 0, 0, 0, 2, 1, 5, 5, 4, 2, 2, 3])
    animals = []
    for day, (caught, recaptured) in enumerate(zip(sunfish.caught, sunfish.recaptured, strict=True)):
        animals += [set() for _ in range(caught - recaptured)]
        for animal in animals[:recaptured] + animals[len(animals) - caught + recaptured :]:
            animal.add(day)
    histories = ["".join("01"[day in animal] for day in range(14)) for animal in animals]
    assert estimate(sunfish, prior="power(1)").median() == 456
    assert estimate(Histories(histories, "Mt"), prior="power(1)").median() == pytest.approx(456, rel=0.1)
    pulled = estimate(Histories(histories, "Mt", "beta(1, 1)"), prior="power(1)")
    assert pulled.median() == 326
    assert any("prior on detection decides" in note for note in pulled.notes)
