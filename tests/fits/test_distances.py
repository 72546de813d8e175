"""Distance sampling against brute force, and against surveys whose truth is known."""

import pickle
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import unseen
from unseen.core.notes import NoteKind
from unseen.models.distances import fit_distances, simulate_distances
from unseen.models.distances.curves import HalfNormal, HazardRate
from unseen.regression.summaries import user_coefficients

PLAIN = {"key": "half-normal", "family": "poisson"}
EDGES = [0, 20, 50, 100]


def chance(x, scale, shape=None):
    with np.errstate(all="ignore"):
        return np.exp(-((x / scale) ** 2) / 2) if shape is None else -np.expm1(-(np.float64(x / scale) ** -shape))


def seen_between(near, far, power, scale, shape=None):
    steps = [at for at in scale * np.array([0.5, 1, 2, 8]) if near < at < far]
    return integrate.quad(
        lambda x: power * x ** (power - 1) * chance(x, scale, shape), near, far, points=steps, epsabs=0, epsrel=1e-11
    )[0]


def prior_of_number(numbers, mean, scalars):
    if "dispersion" in scalars:
        return stats.nbinom.pmf(numbers, 1 / scalars["dispersion"], 1 / (1 + scalars["dispersion"] * mean))
    zeros = scalars.get("zero_inflation", 0)
    return zeros * (numbers == 0) + (1 - zeros) * stats.poisson.pmf(numbers, mean)


def brute_log_likelihood(table, power, banded, intercept, log_scale, slope, scalars):
    """Sum over the number in each strip, of whom a binomial share are seen."""
    total, numbers = 0.0, np.arange(2500)
    for _, rows in table.groupby("transect"):
        curve = power, np.exp(log_scale + slope * rows["wind"].iloc[0]), scalars.get("shape")
        whole, distances = seen_between(0, 100, *curve), rows["distance (m)"].dropna().to_numpy()
        mean = np.exp(intercept) * (20 if power == 1 else np.pi)
        given_number = stats.binom.pmf(len(distances), numbers, whole / 100**power)
        total += np.log(prior_of_number(numbers, mean, scalars) @ given_number)
        if not banded:
            total += np.log(power * distances ** (power - 1) * chance(distances, *curve[1:]) / whole).sum()
        elif len(distances):
            shares = [seen_between(*band, *curve) / whole for band in pairwise(EDGES)]
            total += stats.multinomial.logpmf(np.histogram(distances, EDGES)[0], len(distances), shares)
    return total


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("shape", [None, 1.01, 1.6, 2, 3.3, 12, 60])
def test_a_curves_integral_is_that_of_quadrature(power, shape):
    for scale in (3, 30, 70, 95, 400):
        log_scale = np.log([[scale]])
        curve = HalfNormal(log_scale, power) if shape is None else HazardRate(log_scale, power, np.array([shape]))
        for band in [(0, 100), (0, 10), (10, 60), (60, 100)]:
            exact = seen_between(*band, power, scale, shape)
            slack = 0 if shape is None else 1e-12 * seen_between(0, band[1], power, scale, shape)
            assert curve.integral(*band)[0, 0] == pytest.approx(exact, rel=1e-6, abs=slack + 1e-200)


@pytest.mark.parametrize("banded", [False, True])
@pytest.mark.parametrize("transect", ["line", "point"])
def test_every_variants_likelihood_is_that_of_brute_force(transect, banded):
    power = 1 + (transect == "point")
    table = simulate_distances(7, 0.4 * power**3, 45, 100, transect, dispersion=1, seed=4)
    table.loc[len(table)] = [8, 1, np.nan]
    table["wind"] = table["transect"] % 3
    reach = {"breaks": EDGES} if banded else {"truncate": 100}
    fit = fit_distances(table, detection="wind", transect=transect, draws=200, **reach)
    assert len(fit.posterior.branches) == 6
    for branch in fit.posterior.branches:
        point = branch.peak.point[None] + 0.1
        draws = branch.density.parameters(point)
        scalars = {name: values[0] for name, values in draws.scalars.items()}
        exact = brute_log_likelihood(table, power, banded, *user_coefficients(fit.model, draws)[:, 0], scalars)
        assert branch.density.log_likelihood(point)[0] == pytest.approx(exact, abs=1e-6)
        ahead, behind = (branch.density.log_density(point + step * np.eye(point.size)) for step in (1e-5, -1e-5))
        assert branch.density.with_gradient(point)[1][0] == pytest.approx((ahead - behind) / 2e-5, abs=1e-4)


def test_the_posterior_is_that_of_a_grid():
    table = simulate_distances(8, 0.3, 40, 100, seed=1)
    fit = fit_distances(table, truncate=100, coefficient_prior="normal(2, 3)", draws=20_000, **PLAIN)
    distances = table["distance (m)"].dropna().to_numpy()
    log_density, log_scale = np.meshgrid(np.linspace(-3.5, 1, 400), np.linspace(2.5, 9, 400), indexing="ij")
    shares = np.array([seen_between(0, 100, 1, scale) / 100 for scale in np.exp(log_scale[0])])
    in_strips = np.exp(log_density) * 160
    logs = len(distances) * log_density - in_strips * shares - (distances**2).sum() / 2 / np.exp(2 * log_scale)
    weights = np.exp(logs - logs.max() - ((log_density - 2) ** 2 + (log_scale - 2) ** 2) / 18)
    weights /= weights.sum()
    assert fit.density("ha").mean() == pytest.approx((weights * np.exp(log_density)).sum(), rel=0.01)
    assert fit.effective_width.mean() == pytest.approx(100 * (weights * shares).sum(), rel=0.01)
    for total in (35, 45, 60):
        exact = (weights * stats.poisson.cdf(total - len(distances), in_strips * (1 - shares))).sum()
        assert fit.total.cdf(total) == pytest.approx(exact, abs=0.012)
    assert fit.known == len(distances) <= fit.total.quantile(0)


def test_the_number_in_patchy_strips_is_that_of_drawing_each_strip():
    table = simulate_distances(6, 0.5, 30, 100, dispersion=1, seed=3)
    fit = fit_distances(table, truncate=100, key="half-normal", family="negbinomial", draws=20_000)
    (draws,), counts = fit.posterior.parameters, table.groupby("transect")["distance (m)"].count().to_numpy()[:, None]
    (density, scale), size = np.exp(user_coefficients(fit.model, draws)), 1 / draws.scalars["dispersion"]
    share = (stats.norm.cdf(100 / scale) - 0.5) * np.sqrt(2 * np.pi) * scale / 100
    stop = (size + 20 * density * share) / (size + 20 * density)
    totals = (counts + np.random.default_rng(0).negative_binomial(size + counts, stop)).sum(axis=0)
    for level in (0.025, 0.5, 0.975):
        total = fit.total.quantile(level)
        assert fit.posterior.weights @ (totals <= total) == pytest.approx(fit.total.cdf(total), abs=0.01)


def test_large_groups_seen_further_off_do_not_inflate_the_total():
    table = simulate_distances(400, 2, 20, 150, group_size=4, size_bias=0.5, seed=2)
    fit, naive = (fit_distances(table, detection=formula, truncate=150, **PLAIN) for formula in (None, "1"))
    assert table["size"].mean() > 4.5
    low, high = fit.density("ha").interval(0.99)
    assert low < 2 < high < naive.density("ha").median()
    assert fit.group_size.median() == pytest.approx(4, rel=0.06)
    assert NoteKind.ASSUMPTION in {note.kind for note in naive.notes}
    region = fit.total_over(pd.DataFrame({"area (ha)": np.full(500, 20)}))
    assert region.median() == pytest.approx(10_000 * fit.density("ha").median(), rel=0.02)


def two_strata(**second):
    one = simulate_distances(60, 1, 40, 100, seed=1).assign(stratum="wood", size=1, **{"area (km2)": 50})
    two = simulate_distances(60, 0.3, 40, 100, seed=2).assign(stratum="moor", size=1, **{"area (km2)": 200})
    return pd.concat([one, two.assign(**second)])


def test_each_stratum_has_its_own_density_and_its_own_groups():
    table = two_strata(size=5)
    fit = fit_distances(table.assign(size=table["size"].where(table["distance (m)"].notna())), truncate=100, **PLAIN)
    for name, truth in {"wood": 5000, "moor": 30_000}.items():
        assert fit.strata.loc[name, "low"] < truth < fit.strata.loc[name, "high"]
        assert fit.totals("stratum")[name].median() == pytest.approx(fit.strata.loc[name, "median"], rel=0.01)
    assert fit.total.median() == pytest.approx(250 * fit.density("km2").median(), rel=0.01)
    assert pickle.loads(pickle.dumps(fit)).total.interval() == fit.total.interval()
    with pytest.raises(unseen.InputError, match="not an area"):
        fit.density("km")


def test_a_covariate_of_the_sighting_is_weighed_within_each_stratum():
    """Calls carry further than sights, and nearly all the calls are on the moor."""
    kinds = [
        ("wood", "sight", 0.9, 20),
        ("wood", "call", 0.1, 70),
        ("moor", "sight", 0.2, 20),
        ("moor", "call", 0.8, 70),
    ]
    parts = [
        simulate_distances(150, density, scale, 100, seed=seed).assign(stratum=stratum, cue=cue)
        for seed, (stratum, cue, density, scale) in enumerate(kinds)
    ]
    fit = fit_distances(pd.concat(parts), detection="cue", truncate=100, **PLAIN)
    assert list(fit.strata["density"]) == pytest.approx([1, 1], rel=0.12)


def test_patchy_animals_widen_the_interval_and_a_large_cell_averages_them_out():
    table = simulate_distances(40, 1, 40, 100, dispersion=1, seed=3)
    fit, textbook = fit_distances(table, truncate=100), fit_distances(table, truncate=100, **PLAIN)
    assert np.ptp(fit.density().interval()) > 2 * np.ptp(textbook.density().interval())
    assert "spread between transects" in textbook.check.failed
    assert not fit.check.failed
    whole = fit.total_over(pd.DataFrame({"area (km2)": [1000]}))
    assert whole.interval() == pytest.approx(fit.density("1000 km2").interval(), rel=0.05)


def test_random_effects_work_in_both_formulas():
    rng = np.random.default_rng(0)
    blocks = [
        simulate_distances(8, np.exp(0.7 * rng.normal()), 35 * np.exp(0.3 * (block % 4 - 1.5)), 120, seed=block).assign(
            transect=lambda table, block=block: table["transect"] + 8 * block, block=block, observer=block % 4
        )
        for block in range(16)
    ]
    fit = fit_distances(pd.concat(blocks), "(1|block)", "(1|observer)", truncate=120, **PLAIN)
    for factor, truth in {("density", "block"): 0.7, ("detection", "observer"): 0.39}.items():
        assert fit.spreads.loc[factor, "low"] < truth < fit.spreads.loc[factor, "high"]
        assert fit.spreads.loc[factor, "low"] > 0.1


def test_neither_better_detection_nor_the_loss_of_rich_lines_passes_for_a_trend():
    years = []
    for year in range(5):
        survey = partial(simulate_distances, 15, scale=25 * 1.2**year, truncate=120)
        poor, rich = survey(0.6, seed=year), survey(2.4, seed=10 + year).eval("transect = transect + 15")
        years.append(pd.concat([poor, rich[rich["transect"] < (31 if year < 3 else 21)]]).assign(year=2020 + year))
    fit = fit_distances(pd.concat(years), truncate=120, **PLAIN)
    low, high = fit.trend.interval()
    assert -12 < low < 0 < high < 12
    assert list(fit.years.index) == [2020, 2021, 2022, 2023, 2024]
    assert list(fit.years["median"]) == pytest.approx([30 * 24 * 1.5] * 5, rel=0.15)
    assert fit.total.median() == fit.years.loc[2024, "median"]
    assert fit.noun.endswith("30 lines in 2024")


def test_a_large_stratum_with_few_lines_leads_the_trend():
    def year_of(stratum, lines, area, density, year):
        survey = simulate_distances(lines, density, 40, 100, seed=year + lines)
        return survey.assign(stratum=stratum, year=2020 + year, **{"area (km2)": area})

    years = [year_of("park", 30, 30, 1, year) for year in range(4)]
    years += [year_of("farms", 10, 900, 2 * 0.6**year, year) for year in range(4)]
    low, high = fit_distances(pd.concat(years), truncate=100, **PLAIN).trend.interval()
    assert low < -38 < high < -20


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda x: x.where(x.index % 3 == 0, (x / 25).round() * 25), "heaping"),
        (lambda x: x.where(x > 10, x + 12), "sightings at close range"),
        (lambda x: (x / 5).round() * 5, None),
    ],
)
def test_the_check_notices_heaps_and_flight_but_not_harmless_rounding(spoil, fault):
    table = simulate_distances(30, 0.8, 50, 160, seed=5)
    fit = fit_distances(table.assign(**{"distance (m)": spoil(table["distance (m)"])}), None, "1", "line", truncate=125)
    assert fault in fit.check.failed if fault else not fit.check.failed, fit.check.statistics


def test_a_curve_that_could_run_off_gives_a_wide_interval_and_a_note():
    counts = np.random.default_rng(1).poisson([0.5, 0.12, 0.07], (100, 3))
    fit = fit_distances(counts, transect="point", breaks=[0, 100, 200, 300], units={"distance": "m"})
    low, high = fit.total.interval()
    assert 3 * low < high < 1000 * counts.sum()
    assert NoteKind.PRIOR in {note.kind for note in fit.notes}


def test_the_answer_does_not_depend_on_the_units():
    table = simulate_distances(20, 0.5, 40, 100, seed=6)
    other = pd.DataFrame({"line": table["transect"], "effort": 1000 / 1852, "distance": table["distance (m)"] / 0.3048})
    first = fit_distances(table, truncate=100)
    second = fit_distances(other, truncate=100 / 0.3048, units={"distance": "ft", "effort": "nmi", "area": "acre"})
    assert second.density("km2").interval() == pytest.approx(first.density("km2").interval(), rel=0.01)


def test_left_alone_the_farthest_few_are_cut_off_and_the_answer_says_so():
    table = simulate_distances(40, 1, 40, 400, seed=7)
    fit = fit_distances(table, **PLAIN)
    reach = fit.details().record["truncate"]
    assert 0.03 < (table["distance (m)"] > reach).mean() <= 0.05
    assert f"truncated at {reach:g} m" in fit.notes[0]


def test_the_command_gives_every_output(command, folder):
    result = command("distances examples/deer.csv --json --plot curve.png --report deer.html --per stratum").json()
    assert [row["stratum"] for row in result["strata"]] == ["woodland", "moor"]
    assert result["total"]["median"] == pytest.approx(160 * result["density"]["median"], rel=0.02)
    assert (folder / "curve.png").stat().st_size > 5000
    assert "taken to be seen" in (folder / "deer.html").read_text(encoding="utf-8")
