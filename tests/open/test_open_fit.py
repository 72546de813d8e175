"""`fit_open` and `unseen open`, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import unseen
from unseen import fit_open, simulate_open
from unseen.core.notes import NoteKind
from unseen.errors import InputError

CONSTANT = {"survival": "1", "detection": "1", "arrivals": "1"}
STUDY = simulate_open(6, 250, 70, 0.7, 0.45)


def wide(table, names):
    histories = table["history"].repeat(table["freq"])
    return pd.DataFrame([list(map(int, history)) for history in histories], columns=names)


def kinds(fit):
    return {note.kind for note in fit.notes}


@pytest.fixture(scope="module")
def usual():
    return fit_open(STUDY)


def test_the_default_holds_the_truth_and_is_least_sure_at_the_ends(usual):
    years, alive = usual.years, STUDY.attrs["alive"]
    assert list(years.index) == [1, 2, 3, 4, 5, 6]
    assert ((years["known"] <= years["low"]) & (years["low"] <= alive) & (alive <= years["high"])).all()
    spans = (years["high"] / years["low"]).to_numpy()
    assert min(spans[0], spans[-1]) > spans[2:4].max()
    assert usual.ever.interval()[0] <= STUDY.attrs["ever"] <= usual.ever.interval()[1]
    assert usual.average_survival.interval()[0] < 0.7 < usual.average_survival.interval()[1]
    assert usual.total.summary() == years.loc[6, ["median", "low", "high"]].to_dict()
    assert list(usual.variants.index) == [
        "equal",
        "unequal",
        "response",
        "transients",
        "unequal-transients",
        "response-transients",
    ]
    assert not usual.notes


def test_the_trend_leaves_out_the_first_and_last_occasions(usual):
    logs = np.log([usual.yearly.drawn[name].values[0] for name in "2345"])
    slopes = np.polyfit(np.arange(4), logs, 1)[0]
    assert usual.trend.mean() == pytest.approx(usual.posterior.weights @ (100 * np.expm1(slopes)))
    assert usual.trend_unit == "an occasion"


def test_free_rates_give_jollys_own_estimates():
    table = simulate_open(5, 1500, [700, 400, 600, 500], [0.8, 0.5, 0.7, 0.6], [0.5, 0.6, 0.5, 0.7, 0.55])
    seen, numbers = np.array([list(history) for history in table["history"]]) == "1", table["freq"].to_numpy()
    fit = fit_open(table, "factor(occasion)", "factor(occasion)", arrivals="factor(occasion)", draws=200)
    for now in (1, 2, 3):
        before, caught, after = seen[:, :now].any(axis=1), seen[:, now], seen[:, now + 1 :].any(axis=1)
        n, m, r, z = (numbers @ each for each in (caught, caught & before, caught & after, before & ~caught & after))
        median, sd = fit.years[["median", "sd"]].iloc[now]
        assert median == pytest.approx(n * (m + n * z / r) / m, abs=0.3 * sd)


def test_constant_rates_agree_with_a_grid_over_the_posterior():
    fit = fit_open(simulate_open(4, 60, 20, 0.7, 0.5), **CONSTANT, draws=4000)
    density, mode = fit.posterior.leading.density, fit.posterior.leading.peak.mode
    axis, root = np.linspace(-6, 6, 17), np.linalg.cholesky(mode.covariance)
    points = mode.point + np.reshape(np.meshgrid(*[axis] * 4), (4, -1)).T @ root.T
    heights = density.log_density(points)
    volume = np.linalg.det(root) * (axis[1] - axis[0]) ** 4
    assert fit.log_evidence == pytest.approx(np.log(np.exp(heights).sum() * volume), abs=0.05)
    survival = expit(density.parameters(points).coefficients["survival"][0])
    assert fit.average_survival.mean() == pytest.approx(softmax(heights) @ survival, abs=0.01)


@pytest.mark.parametrize(
    ("departure", "options", "variant"),
    [
        ({"catchability_sd": 1}, "detection_varies", "unequal"),
        ({"transients": 500}, "transients", "transients"),
        ({"trap_response": 1}, "trap_response", "response"),
    ],
)
def test_a_departure_wins_its_weight_and_mends_the_answer(departure, options, variant):
    table = simulate_open(8, 1000, 200, 0.8, 0.35, **departure)
    textbook, weighed = fit_open(table, **CONSTANT), fit_open(table, **CONSTANT, **{options: "auto"})
    assert list(textbook.models) == ["equal"]
    assert NoteKind.MISFIT in kinds(textbook)
    assert weighed.models[variant][0] > 0.99
    assert NoteKind.MISFIT not in kinds(weighed)
    low, high = weighed.total.interval(0.99)
    assert low <= table.attrs["alive"][-1] <= high


@pytest.mark.parametrize(("response", "words"), [(1.5, "more often"), (-1.5, "less often")])
def test_the_check_sees_a_response_to_capture(response, words):
    fit = fit_open(simulate_open(8, 800, 200, 0.8, 0.35, trap_response=response), **CONSTANT)
    assert words in fit.check.failed["runs of captures"]


@pytest.mark.parametrize("spread", [0.3, 2])
def test_very_unequal_catchability_is_allowed_for_and_noted(spread):
    study = simulate_open(8, 300, 90, 0.7, 0.4, catchability_sd=spread)
    fit = fit_open(study, **CONSTANT, detection_varies="auto")
    low, high = fit.ever.interval()
    assert low <= study.attrs["ever"] <= high
    assert (NoteKind.ASSUMPTION in kinds(fit)) == (spread == 2)


def test_few_recaptures_are_said_to_leave_it_to_the_prior():
    assert NoteKind.PRIOR in kinds(fit_open(simulate_open(5, 100, 30, 0.7, 0.1), **CONSTANT))


def test_a_missed_year_is_a_longer_interval_however_it_is_written():
    years = [2015, 2016, 2017, 2018, 2019, 2020]
    full = wide(simulate_open(6, 900, 250, 0.7, [0.5, 0.5, 0, 0.5, 0.5, 0.5]), [f"y{year}" for year in years])
    short = full.drop(columns="y2017")
    zeros, dropped = fit_open(full, **CONSTANT), fit_open(short, **CONSTANT)
    told = fit_open(short.to_numpy(), **CONSTANT, times=[2015, 2016, 2018, 2019, 2020])
    log = short.rename_axis("animal").rename(columns=lambda name: int(name[1:])).rename_axis(columns="year").stack()
    logged = fit_open(log[log == 1].index.to_frame(index=False), **CONSTANT)
    for other in (zeros, told, logged):
        pd.testing.assert_frame_equal(other.to_frame(), dropped.to_frame())
    assert kinds(zeros) == {NoteKind.READING}
    assert dropped.survival.loc[2016, "median"] == pytest.approx(dropped.survival.loc[2015, "median"] ** 2)
    assert dropped.average_survival.median() == pytest.approx(0.7, abs=0.03)


def test_columns_whose_names_give_no_order_are_said_to_be_taken_in_that_of_the_file():
    names = ["thaw", "bloom", "harvest", "rut", "frost", "snow"]
    (note,) = fit_open(wide(STUDY, names), **CONSTANT, count=",".join(names)).notes
    assert note.kind is NoteKind.READING
    assert "'thaw', 'bloom'" in note


def test_the_unit_of_time_changes_no_number():
    weeks, days = (fit_open(STUDY, **CONSTANT, times=unit * np.array([0, 1, 2, 4, 5, 6])) for unit in (1, 7))
    pd.testing.assert_frame_equal(weeks.to_frame(), days.to_frame())


def test_dates_give_a_trend_a_year_only_if_they_span_one():
    def dated(days):
        dates = pd.date_range("2020-03-01", periods=6, freq=f"{days}D").strftime("%Y-%m-%d")
        return fit_open(wide(STUDY, dates), **CONSTANT, count=",".join(dates))

    weekly, slow = dated(7), dated(146)
    assert (weekly.trend_unit, slow.trend_unit) == ("per 7 days", "a year")
    assert 1 + slow.trend.median() / 100 == pytest.approx((1 + weekly.trend.median() / 100) ** (365.25 / 146))
    assert weekly.details().tables["Each occasion"][1]["date"] == "2020-03-08"


def test_covariates_of_occasions_are_matched_by_year_or_by_order():
    effort, years = np.array([1, 3, 2, 0.5, 4, 1]), np.arange(2001, 2007)
    table = simulate_open(6, 900, 250, 0.7, expit(-1 + np.log(effort)))
    options = CONSTANT | {"detection": "log(effort)", "times": years}
    covariates = pd.DataFrame({"year": years, "effort": effort})
    shuffled = fit_open(table, **options, covariates=covariates[::-1])
    pd.testing.assert_frame_equal(shuffled.years, fit_open(table, **options, covariates=covariates[["effort"]]).years)
    assert shuffled.coefficients.loc[("detection", "log(effort)"), "mean"] == pytest.approx(1, abs=0.12)
    with pytest.raises(InputError, match="0 rows for year 2003"):
        fit_open(table, **options, covariates=covariates.drop(2))
    with pytest.raises(InputError, match="'effort' is missing for year 2004"):
        fit_open(table, **options, covariates=covariates.replace(0.5, np.nan))


def test_three_occasions_give_numbers_but_no_trend():
    fit = fit_open(simulate_open(3, 200, 60, 0.7, 0.5), transients="no", detection_varies="no", draws=200)
    assert len(fit.years) == 3
    assert "Trend" not in fit.details().findings
    with pytest.raises(InputError, match="needs 4"):
        _ = fit.trend


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[1, 1], [1, 0], [0, 1]], {}, "It takes 3"),
        (np.eye(4, dtype=int), {}, "no animal that was caught twice"),
        (pd.DataFrame({"history": ["1" * 101, "10" * 50 + "1"]}), {}, "the limit is 100"),
        (STUDY, {"times": [1, 2, 3]}, "there are 6 occasions"),
        (STUDY, {"times": [1, 1, 2, 1, 1, 1]}, "not the intervals"),
        (STUDY, {"survival": "sex"}, "no covariate 'sex'.*--by"),
        (STUDY, {"transients": "maybe"}, "auto, no, yes"),
        (STUDY, {"detection_varies": "yes", "trap_response": "yes"}, "cannot both"),
        (STUDY, {"per": "sex"}, "use `by`"),
    ],
)
def test_what_cannot_be_answered_is_refused_by_name(data, options, message):
    with pytest.raises(InputError, match=message):
        fit_open(data, **options)


def test_fits_of_one_study_can_be_compared(usual):
    assert unseen.compare(usual, fit_open(STUDY, **CONSTANT)).average.median() > usual.known


def test_the_command_writes_every_output(command, folder):
    line = "open examples/newts.csv --survival 1 --detection 1 --arrivals year"
    record = command(f"{line} --json --table t.csv --report r.html").json()
    assert [row["year"] for row in record["years"]] == [2016, 2017, 2018, 2019, 2021, 2022, 2023, 2024]
    assert record["ever"]["low"] > 412
    assert record["trend"]["high"] < 0
    assert len(record["survival"]) == len(record["arrivals"]) == 7
    assert {"caught", "median", "survival_low", "arrivals_high"} < set(pd.read_csv(folder / "t.csv"))
    assert "Capture, survival and arrivals" in (folder / "r.html").read_text(encoding="utf-8")
