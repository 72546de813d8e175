import random

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy import stats

import unseen
from unseen import InputError, Socks, UnseenError, estimate

VALUES = np.arange(400)
EDGES = np.arange(401) - 0.5
LOG_NORMAL = stats.lognorm(np.log(3) / (2 * stats.norm.ppf(0.95)), scale=np.sqrt(1200))


@pytest.mark.parametrize(
    ("prior", "masses"),
    [
        ("binomial(50, 0.6)", stats.binom.pmf(VALUES, 50, 0.6)),
        (" Poisson( mean = 30 ) ", stats.poisson.pmf(VALUES, 30)),
        ("poisson(0)", VALUES == 0),
        ("negbinomial(30, 15)", stats.nbinom.pmf(VALUES, 900 / 195, 30 / 225)),
        ("uniform(3,12)", stats.randint.pmf(VALUES, 3, 13)),
        ("power(2)", stats.zipf.pmf(VALUES, 2)),
        ("power(1, 100)", stats.zipfian.pmf(VALUES, 1, 100)),
        ("between(20, 60)", np.where(VALUES < 35, np.diff(LOG_NORMAL.cdf(EDGES)), -np.diff(LOG_NORMAL.sf(EDGES)))),
        (unseen.Uniform(3, 12), stats.randint.pmf(VALUES, 3, 13)),
        ({2: 1, 7: 3}, 0.25 * (VALUES == 2) + 0.75 * (VALUES == 7)),
        (stats.geom(0.1), stats.geom.pmf(VALUES, 0.1)),
        (stats.rv_discrete(values=([3, 10**6, 10**7], [0.2, 0.5, 0.3]))(loc=2), 0.2 * (VALUES == 5)),
        (stats.zipf(2.5), stats.zipf.pmf(VALUES, 2.5)),
        (lambda n: -0.1 * n, stats.geom.pmf(VALUES + 1, 1 - np.exp(-0.1))),
    ],
)
def test_with_no_data_the_posterior_is_the_prior(prior, masses):
    found = estimate(prior=prior)
    assert found.pmf(VALUES) == pytest.approx(masses * 1.0, rel=1e-8, abs=1e-300)
    assert found.log_evidence == pytest.approx(0, abs=1e-10)


def test_between_holds_its_probability_at_any_scale():
    assert estimate(prior="between(1e8, 1e9, probability=0.8)").interval(0.8) == pytest.approx((1e8, 1e9), abs=1)


@pytest.mark.parametrize(("alpha", "beta"), [(15, 2), (2, 50), (0.5, 0.5), (2.5, 1.5), (300, 40)])
def test_baath_matches_the_beta_cdf(alpha, beta):
    table = estimate(prior=f"baath(30, 15, {alpha}, {beta})").to_frame()
    exact = oracles.baath(table["pairs"], table["singletons"], alpha=alpha, beta=beta)
    assert table["prior"].to_numpy() == pytest.approx(exact, rel=1e-8, abs=1e-16)
    assert table["prior"].sum() == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(("alpha", "beta"), [(15, 2), (3, 3), (60, 1)])
def test_the_reach_of_baath_is_a_true_bound(alpha, beta):
    reach = unseen.Baath(30, 15, alpha, beta).reach(-20)
    pairs, singletons = np.meshgrid(np.arange(300), np.arange(600))
    outside = (pairs > reach["pairs"]) | (singletons > reach["singletons"])
    assert oracles.baath(pairs, singletons, alpha=alpha, beta=beta)[outside].sum() <= np.exp(-20)


def test_baath_keeps_its_digits_in_the_upper_tail():
    (found,) = unseen.Baath(30, 15, 2, 50).log_weight(np.array([18.0]), np.array([4.0]))
    assert found == pytest.approx(np.log(oracles.baath(18, 4, alpha=2, beta=50)))


@pytest.mark.parametrize(("shape", "unknown", "most"), [("15, 0", "singletons", 1), ("0, 2", "pairs", 0)])
def test_baath_with_a_certain_split(shape, unknown, most):
    found = estimate(prior=f"baath(30, 15, {shape})")
    assert (found.mean(), found.log_evidence, found[unknown].cdf(most)) == pytest.approx((30, 0, 1), abs=1e-9)


def test_a_prior_on_the_total_of_socks_keeps_the_split():
    assert estimate(Socks(11), prior="negbinomial(30, 15)").mean() == estimate(Socks(11)).mean()
    assert estimate(Socks(11), prior=stats.nbinom(900 / 195, 30 / 225)).mean() == pytest.approx(46.01273366172563)
    assert estimate(Socks(11), prior={20: 1, 40: 1}).pmf([20, 30, 40]).sum() == pytest.approx(1)


def test_evidence_under_an_improper_prior_says_so():
    assert "up to the improper prior's constant" in repr(estimate(unseen.Serials([60])).log_evidence)
    assert "up to" not in repr(estimate(unseen.Serials([60]), prior="power(2)").log_evidence)


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        ("poison(30)", r"Did you mean poisson\(mean\)"),
        ("binomial(5)", r"Write binomial\(n, p\)"),
        ("binomial(5, 60)", "For 60%, write 0.6"),
        ("binomial(5.5, 0.6)", "whole number"),
        ("uniform(9, 3)", "9 or more"),
        ("uniform(0, 1,000)", "ambiguous"),
        ("between(1,000)", "ambiguous"),
        ("negbinomial(30, 5)", "sd above 5.477"),
        ("between(60, 20)", "low below the high"),
        ("poisson(nan)", "not a number"),
        ("poisson(30", "Cannot read"),
        ("__import__('os').getcwd()", "Cannot read"),
        ("baath(30, 15, 0, 0)", "above 0"),
        ({3: -1, 4: 2}, "weights of 0 or more"),
        ({}, "at least one"),
        (stats.norm(30, 5), "discrete SciPy"),
        (stats.poisson, "with its parameters"),
        (stats.skellam(3, 4), "from 0 up"),
        (30, "Cannot use 30 as a prior"),
    ],
)
def test_a_mistyped_prior_says_what_to_do(prior, words):
    with pytest.raises(InputError, match=words):
        estimate(prior=prior)


def test_any_prior_text_gives_an_answer_or_a_refusal():
    chooser = random.Random(0)
    names = ["binomial", "poisson", "negbinomial", "uniform", "power", "between", "flat", "total: poisson", "x", ""]
    numbers = [
        "0",
        "1",
        "0.5",
        "3",
        "40",
        "1e3",
        "1e9",
        "1e15",
        "1e-12",
        "-2",
        "1e400",
        "nan",
        "high=90",
        "=",
        "",
        "(",
        "٣",
    ]
    answers = 0
    for _ in range(600):
        text = f"{chooser.choice(names)}({', '.join(chooser.choices(numbers, k=chooser.choice([1, 1, 2, 2, 2, 3])))})"
        try:
            found = estimate(unseen.Counts([3], 0.4), prior=text)
            assert found.interval()[0] >= 3
            assert not np.isnan([found.mean(), found.std(), found.log_evidence]).any()
            answers += 1
        except UnseenError:
            pass
    assert answers > 30


def test_a_series_or_a_list_of_weights():
    class Pmf(pd.Series):  # as empiricaldist's, it can be called
        def __call__(self, values):
            return self[values]

    table = estimate(prior={2: 1, 3: 0, 4: 3}).pmf(range(6))
    for prior in (
        pd.Series([3, 1], index=[4, 2]),
        Pmf([0.25, 0.75], [2.0, 4.0]),
        [0, 0, 1, 0, 3],
        np.array([0, 0, 1, 0, 3]),
    ):
        assert estimate(prior=prior).pmf(range(6)) == pytest.approx(table)
    assert estimate(prior={"hens": [1, 1], "cocks": pd.Series({5: 1})}).mean() == pytest.approx(5.5)


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        (range(50, 500), "totals themselves"),
        (np.arange(50, 500), "totals themselves"),
        ((20, 60), "totals themselves"),
        (pd.Series([1, 1], index=[3, 3]), "twice"),
        (pd.Series([1, np.nan]), "not a number"),
        ([], "at least one"),
    ],
)
def test_values_are_not_taken_for_weights(prior, words):
    with pytest.raises(InputError, match=words):
        estimate(prior=prior)
