from fractions import Fraction
from itertools import product
from math import comb, prod

import numpy as np
import oracles
import pandas as pd
import pytest

from unseen import (
    Counts,
    Histories,
    InputError,
    Likelihood,
    Recaptures,
    Removals,
    Socks,
    compare,
    estimate,
    estimate_groups,
    fit_sites,
    plan,
    sensitivity,
    simulate_sites,
)
from unseen.decisions import outcomes

FOREST = "binomial(5, 0.6)"
RATE = Fraction(3, 10)


def expected_width(tables):
    """Each table holds P(total, one outcome)."""
    tables = [table for table in tables if any(table.values())]
    widths = [oracles.quantile(table, Fraction(39, 40)) - oracles.quantile(table, Fraction(1, 40)) for table in tables]
    return float(np.average(widths, weights=[sum(table.values()) for table in tables]))


def test_compare_weighs_by_evidence_and_averages():
    found = compare({"shy": Counts([2, 1], 0.3), "bold": Counts([2, 1], 0.9)}, prior=FOREST)
    joint = np.array(
        [
            [oracles.binomial(n, 5, 0.6) * oracles.binomial(2, n, p) * oracles.binomial(1, n, p) for n in range(6)]
            for p in (0.3, 0.9)
        ]
    )
    assert list(found.weights.values()) == pytest.approx(joint.sum(axis=1) / joint.sum())
    assert found.average.pmf(range(6)) == pytest.approx(joint.sum(axis=0) / joint.sum())
    assert found.average.mean() == pytest.approx(joint.sum(axis=0) @ np.arange(6) / joint.sum())


def test_compare_spells_out_the_models_of_histories():
    histories = Histories(oracles.HARES, detection="beta(2, 4)")
    found, averaged = compare(histories), estimate(histories)
    assert found.weights == pytest.approx({name: weight for name, (weight, _) in averaged.models.items()})
    assert found.average.interval() == averaged.interval()


def test_compare_refuses_evidence_that_does_not_compare():
    with pytest.raises(InputError, match="same data only"):
        compare(Counts([2], 0.3), Counts([3], 0.3))
    with pytest.raises(InputError, match="up to a constant"):
        compare(estimate(Counts([2], 0.3)), estimate(Counts([2], 0.3), prior=FOREST))
    with pytest.raises(InputError, match="at least two"):
        compare(Counts([2], 0.3))


def test_sensitivity_rows_are_the_answers_under_each_prior():
    catches = Removals([38, 26, 12])
    rows = {row["prior"]: row for row in sensitivity(estimate(catches, prior="between(50, 300)")).rows}
    assert rows["1/(N+1)"]["high"] == estimate(catches).interval()[1]
    assert rows["flat"]["problem"] == "no upper end"
    assert sum("as many" in name for name in rows) == 2
    given, other = sensitivity(estimate(Socks(11)), ["poisson(60)"], level=0.5).rows
    assert (given["median"], other["low"]) == (44, estimate(Socks(11), prior="poisson(60)").quantile(0.25))


def test_sensitivity_of_a_model_of_ones_own():
    own = estimate(Likelihood(lambda a, b: -a - b), prior={"a": "poisson(9)", "b": "poisson(9)"})
    medians = [row["median"] for row in sensitivity(own).rows]
    assert medians[-2] < medians[0] < medians[-1]


def test_planned_visits_match_listing_every_outcome():
    prior = {n: oracles.binomial(n, 5, Fraction(3, 5)) * (1 - RATE) ** n for n in range(6)}
    found = plan(estimate(Counts([0], 0.3), prior=FOREST), visits=4)
    for visits, width in found.widths.items():
        tables = [
            {n: weight * prod(oracles.binomial(count, n, RATE) for count in counts) for n, weight in prior.items()}
            for counts in product(range(6), repeat=visits)
        ]
        assert (width.mean, width.exact) == (pytest.approx(expected_width(tables)), True)
    none = [prior[0] / sum(weight * (1 - RATE) ** (n * visits) for n, weight in prior.items()) for visits in range(30)]
    assert found.empty_visits == next(visits for visits, chance in enumerate(none) if chance >= 0.95)
    assert found.chance_of_none == pytest.approx(none[:5])


def test_no_empty_visit_undoes_a_sighting():
    assert plan(estimate(Counts([2], 0.3), prior=FOREST), visits=1).empty_visits is None


def test_a_planned_sample_matches_listing_every_outcome():
    found = plan(estimate(Recaptures([8], [0]), prior="uniform(12, 60)"), sample=10)
    tables = [{n: Fraction(comb(8, r) * comb(n - 8, 10 - r), comb(n, 10)) for n in range(12, 61)} for r in range(9)]
    assert (found.widths[10].mean, found.widths[10].exact) == (pytest.approx(expected_width(tables)), True)


@pytest.mark.parametrize("limit", ["_MOST_CELLS", "_MOST_TOTALS"])
def test_simulated_visits_agree_with_summed_ones(limit, monkeypatch):
    posterior = estimate(Counts([6], 0.3), prior="poisson(20)")
    exact = plan(posterior, visits=2).widths[2]
    monkeypatch.setattr(outcomes, limit, 0)
    drawn = plan(posterior, visits=2).widths[2]
    assert (exact.exact, drawn.exact) == (True, False)
    assert drawn.mean == pytest.approx(exact.mean, abs=3 * drawn.error)


def test_planned_visits_share_an_unknseparate():
    drawn = plan(estimate(Counts([3], "beta(4, 4)"), prior="uniform(0, 20)"), visits=1).widths[1]
    tables = [
        {n: comb(n, 3) * comb(n, y) * oracles.beta_average(3 + y, 2 * n - 3 - y, 4, 4) for n in range(max(3, y), 21)}
        for y in range(21)
    ]
    assert drawn.mean == pytest.approx(expected_width(tables), abs=3 * drawn.error)


def test_planned_passes_follow_on():
    drawn = plan(estimate(Removals([9, 4]), prior="uniform(0, 40)"), visits=1).widths[1]

    def chance(total, catch):
        left = [total, total - 9, total - 13]
        ways = prod(comb(n, k) for n, k in zip(left, [9, 4, catch], strict=True))
        return ways * oracles.beta_average(13 + catch, sum(left) - 13 - catch, 1, 1)

    tables = [{total: chance(total, catch) for total in range(13 + catch, 41)} for catch in range(28)]
    assert (drawn.exact, drawn.mean) == (True, pytest.approx(expected_width(tables)))


def test_few_outcomes_are_summed_with_unknown_detection():
    def chance(total, *counts):
        ways = prod(comb(total, count) for count in counts)
        return ways and ways * oracles.beta_average(sum(counts), len(counts) * total - sum(counts), 1, 1)

    tables = [{n: chance(n, 2, *later) for n in range(6)} for later in product(range(6), repeat=2)]
    width = plan(estimate(Counts([2], "beta(1, 1)"), prior="uniform(0, 5)"), visits=2).widths[2]
    assert (width.exact, width.mean) == (True, pytest.approx(expected_width(tables)))


def test_empty_passes_show_absence():
    # After k empty passes, the total is Poisson with mean 3 × 0.7^k.
    found = plan(estimate(Removals([0, 0], 0.3), prior="poisson(3)"), visits=2)
    assert found.chance_of_none == pytest.approx(np.exp(-3 * 0.7 ** np.arange(2, 5)))
    assert found.empty_visits + 2 == np.ceil(np.log(-np.log(0.95) / 3) / np.log(0.7))


def test_sensitivity_varies_an_unknown_detection():
    rows = {row["prior"]: row["high"] for row in sensitivity(estimate(Counts([15, 20, 21], "beta(1, 1)"))).rows}
    assert rows["detection beta(2, 2)"] == estimate(Counts([15, 20, 21], "beta(2, 2)")).interval()[1]


def test_sensitivity_breaks_what_the_data_cannot_test():
    class Trusting(Counts):
        departures = {"detection is really 0.1": Counts([2], 0.1)}  # noqa: RUF012

    found = sensitivity(estimate(Trusting([2], 0.3)))
    assert found.departures == ("detection is really 0.1",)
    assert found.rows[-1]["high"] == found.brief()["highest_top"] == estimate(Counts([2], 0.1)).interval()[1]
    assert not sensitivity(estimate(Trusting([2], 0.3)), ["flat"]).departures


def test_compare_weighs_fits_by_their_evidence():
    counts = simulate_sites(30, 3, 4, 0.6, seed=3)
    fits = {family: fit_sites(counts, family=family) for family in ("poisson", "negbinomial", "zip")}
    found, evidence = compare(fits), np.exp([fit.log_evidence for fit in fits.values()])
    assert list(found.weights.values()) == pytest.approx(evidence / evidence.sum())
    assert found.average.mean() == pytest.approx(sum(found.weights[name] * fits[name].total.mean() for name in fits))
    assert [row["median"] for row in sensitivity(found).rows] == list(fits[found.best].sensitivity()["median"])
    with pytest.raises(InputError, match="same counts"):
        compare(fits["zip"], fit_sites(counts[:20], family="poisson"))
    with pytest.raises(InputError, match="different data"):
        compare(fits["zip"], Counts([2], 0.3))


def test_an_impossible_rival_has_no_weight():
    found = compare({"sure": Counts([3, 4], 1), "unsure": Counts([3, 4], 0.5)}, prior="poisson(5)")
    assert (found.weights, found.impossible) == ({"unsure": 1}, ("sure",))


def test_a_plan_needs_something_to_go_on():
    with pytest.raises(InputError, match="need one detection"):
        plan(estimate(Socks(3)))
    with pytest.raises(InputError, match="needs marked animals"):
        plan(estimate(Counts([2], 0.3)), sample=10)
    with pytest.raises(InputError, match="above the limit"):
        plan(estimate(Counts([2], 0.3)), visits=10**9)


def test_one_group_fails_alone():
    reaches = pd.DataFrame({"reach": ["a", "b"], "pass1": [38, -4], "pass2": [26, 2], "pass3": [12, 1]})
    good, bad = estimate_groups(Removals, reaches, by="reach").rows()
    assert (good["median"], good["at_least"], good["error"]) == (96, 76, None)
    assert bad["median"] is None
    assert "-4" in bad["error"]
