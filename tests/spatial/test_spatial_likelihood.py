"""The likelihood against a plain sum over a fine mask, written from the model's definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

import unseen
from unseen.models.spatial import simulate_spatial
from unseen.models.spatial.model import SpatialCaptures, SpatialSettings
from unseen.regression.density import VariantDensity
from unseen.regression.priors import ScaledPrior
from unseen.tables import ReadOptions, read_table

DETECTORS = ["proximity", "count", "multi"]
OCCASIONS = 4


def survey(detector, rate=0.5):
    """Uneven traps with uneven use, animals of two sexes and of none known, and one that died."""
    rng = np.random.default_rng(3)
    x, y = 30 * np.indices((4, 3)).reshape(2, -1) + rng.uniform(-8, 8, (2, 12))
    traps = pd.DataFrame({"trap": range(12), "x (m)": x, "y (m)": y, "bait": rng.normal(size=12)})
    log = simulate_spatial(traps, OCCASIONS, 4, rate, 22, detector=detector, seed=2).astype(int)
    usage = rng.choice([0, 0.5, 1, 1], (OCCASIONS, 12))
    log = log[usage[log["occasion"] - 1, log["trap"]] > 0].reset_index(drop=True)
    log["sex"] = log["animal"].map(lambda animal: ["f", "m", None][animal % 3])
    lasts = log.groupby("animal")["occasion"].transform("max")
    log["dead"] = ((log["animal"] == log["animal"][lasts < OCCASIONS].iloc[0]) & (log["occasion"] == lasts)).astype(int)
    return log, traps.assign(**{f"usage.{at + 1}": row for at, row in enumerate(usage)}), usage


def build(log, traps, **settings):
    return SpatialCaptures.read(read_table(log), ReadOptions(), SpatialSettings(traps, **settings))


def brute_force(log, traps, usage, detector, mask, hectares, classes):
    """Each class has its name, its density at each point, its σ, and λ₀(occasion, caught before) for each trap."""
    squares = np.square(mask[:, None] - traps[["x (m)", "y (m)"]].to_numpy()).sum(axis=2)

    def chance(rows, scale, rate):
        total, seen, kernel = np.ones(len(mask)), False, np.exp(-squares / (2 * scale**2))
        for occasion in range(OCCASIONS):
            now, hazard = rows[rows["occasion"] == occasion + 1], usage[occasion] * rate(occasion, seen) * kernel
            counts, summed = np.bincount(now["trap"], minlength=len(traps)), hazard.sum(axis=1)
            if detector == "count":
                total *= poisson.pmf(counts, hazard).prod(axis=1)
            elif detector == "proximity":
                total *= np.where(counts, -np.expm1(-hazard), np.exp(-hazard)).prod(axis=1)
            else:
                total *= -np.expm1(-summed) * (hazard @ counts) / (summed + 1e-300) if len(now) else np.exp(-summed)
            seen = seen or len(now) > 0
            if now["dead"].any():
                break
        return total

    result = -sum(hectares * density @ (1 - chance(log[:0], scale, rate)) for _, density, scale, rate in classes)
    for _, rows in log.groupby("animal"):
        sex = rows["sex"].iloc[0]
        own = [each for each in classes if each[0] in (sex, "all") or pd.isna(sex)]
        result += np.log(sum(hectares * density @ chance(rows, scale, rate) for _, density, scale, rate in own))
    return result


def plane(scale):
    step = scale / 5
    xs, ys = (np.arange(-6 * scale, far + 6 * scale, step) for far in (100, 70))
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2), step**2 / 1e4


def somewhere(model, seed, spread, variant=None):
    """A variant's density, by default the last, a random point, and its coefficients and scalars by name."""
    named = [each for each in model.variants if variant in (each.name, None)]
    density = VariantDensity(model, named[-1], ScaledPrior())
    point = spread * np.random.default_rng(seed).normal(size=(1, density.size))
    draws = density.parameters(point)
    named = {name: values[0] for name, values in draws.scalars.items()}
    for name, predictor in model.predictors.items():
        named[name] = dict(
            zip(predictor.encoding.terms, predictor.to_user[:-1] @ draws.coefficients[name][:, 0], strict=True)
        )
    return density, point, named


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("variant", ["response", "response, unequal"])
@pytest.mark.parametrize(("seed", "rate"), [(0, 0.5), (1, 0.15), (4, 2)])
def test_the_default_model_agrees_with_brute_force(detector, variant, seed, rate):
    log, traps, usage = survey(detector, rate)
    density, point, at = somewhere(build(log, traps, detector=detector), seed, 0.5, variant)
    wider, exposure, exposed = (at.get(name, 0) for name in ("movement_gap", "exposure_gap", "exposed_share"))
    scale, level = np.exp(at["movement"]["Intercept"]), at["detection"]["Intercept"]
    captures = exposed * np.exp(exposure) / (exposed * np.exp(exposure) + 1 - exposed)
    mask, hectares = plane(scale * np.exp(wider * (1 - captures)))
    groups = [
        (
            "all",
            np.full(len(mask), np.exp(at["density"]["Intercept"]) * share),
            scale * np.exp(side * wider),
            lambda _, seen, side=side: np.exp(level + seen * at["response"] + side * (exposure - 2 * wider)),
        )
        for side, share in ((-captures, 1 - exposed), (1 - captures, exposed))
    ]
    expected = brute_force(log, traps, usage, detector, mask, hectares, groups)
    assert density.log_likelihood(point)[0] == pytest.approx(expected, abs=0.003)
    rough, _ = density.with_latent(point, np.random.default_rng(0))
    assert rough == pytest.approx(density.log_density(point), abs=0.001)


@pytest.mark.parametrize("detector", DETECTORS)
def test_formulas_and_unknown_sexes_agree_with_brute_force(detector):
    log, traps, usage = survey(detector)
    model = build(log, traps, detector=detector, detection="bait + sex + occasion + caught_before", movement="sex")
    density, point, at = somewhere(model, 5, 0.2)
    mask, hectares = plane(24)
    (level, bait, male, trend, response), (scale, wider) = at["detection"].values(), at["movement"].values()
    classes = [
        (
            sex,
            np.full(len(mask), share * np.exp(at["density"]["Intercept"])),
            np.exp(scale + wider * is_male),
            lambda k, seen, m=is_male: np.exp(
                level + bait * traps["bait"].to_numpy() + male * m + trend * (k + 1) + response * seen
            ),
        )
        for sex, is_male, share in (("f", 0, at["share of f"]), ("m", 1, 1 - at["share of f"]))
    ]
    expected = brute_force(log, traps, usage, detector, mask, hectares, classes)
    assert density.log_likelihood(point)[0] == pytest.approx(expected, abs=0.003)


def habitat(side):
    x, y = (each.ravel() for each in np.meshgrid(np.arange(-20, 150, side), np.arange(-60, 110, side)))
    return pd.DataFrame({"x (m)": x, "y (m)": y, "cover": np.sin(x / 40), "block": (y // 60).astype(int)})[x + y < 190]


@pytest.mark.parametrize(("side", "pieces"), [(40, 12), (4, 1)])
def test_a_habitat_of_coarse_or_fine_cells_agrees_with_brute_force(side, pieces):
    log, traps, usage = survey("proximity")
    cells = habitat(side)
    model = build(log, traps, detector="proximity", detection="1", density="cover", region=cells)
    density, point, at = somewhere(model, 0, 0.3)
    inside = side * ((np.indices((pieces, pieces)).reshape(2, -1).T + 0.5) / pieces - 0.5)
    mask = (cells[["x (m)", "y (m)"]].to_numpy()[:, None] + inside).reshape(-1, 2)
    densities = np.repeat(
        np.exp(at["density"]["Intercept"] + at["density"]["cover"] * cells["cover"].to_numpy()), pieces**2
    )
    classes = [("all", densities, np.exp(at["movement"]["Intercept"]), lambda *_: np.exp(at["detection"]["Intercept"]))]
    expected = brute_force(log, traps, usage, "proximity", mask, (side / pieces) ** 2 / 1e4, classes)
    # An edge is cut across nodes, which costs a few digits.
    assert density.log_likelihood(point)[0] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize(
    "settings",
    [
        {"movement": "sex"},
        {"detection": "bait + caught_before + (1|occasion)", "density": "cover + (1|block)", "region": habitat(20)},
    ],
)
def test_the_slopes_are_those_of_the_likelihood(detector, settings):
    log, traps, _ = survey(detector)
    density, point, _ = somewhere(build(log, traps, detector=detector, **settings), 1, 0.2)
    steps = 1e-5 * np.eye(density.size)
    expected = (density.log_density(point + steps) - density.log_density(point - steps)) / 2e-5
    height, slopes = density.with_gradient(point)
    assert height == pytest.approx(density.log_density(point))
    assert slopes[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("detector", ["proximity", "multi"])
def test_an_array_many_ranges_wide_agrees_with_brute_force(detector):
    """Each animal, and each stretch of ground, is then near a different number of traps."""
    x, y = np.random.default_rng(0).uniform(0, 1, (2, 150)) ** 2 * [[900], [600]]
    traps, usage = pd.DataFrame({"trap": range(150), "x (m)": x, "y (m)": y}), np.ones((OCCASIONS, 150))
    log = simulate_spatial(traps, OCCASIONS, 0.6, 0.6, 22, detector=detector).astype(int).assign(sex="f", dead=0)
    density, point, at = somewhere(build(log, traps, detector=detector, detection="1"), 0, 0.1)
    level, rate, scale = (np.exp(at[name]["Intercept"]) for name in ("density", "detection", "movement"))
    mask = np.mgrid[-120:1020:12, -120:720:12].reshape(2, -1).T
    classes = [("all", np.full(len(mask), level), scale, lambda *_: rate)]
    expected = brute_force(log, traps, usage, detector, mask, 12**2 / 1e4, classes)
    assert density.log_likelihood(point)[0] == pytest.approx(expected, abs=0.003)


def test_grids_far_apart_add_up_and_cost_no_more():
    log, traps, _ = survey("multi")
    far = traps.assign(**{"trap": traps["trap"] + 12, "x (m)": traps["x (m)"] + 3e5, "y (m)": traps["y (m)"] + 2e5})
    twice = pd.concat([log, log.assign(animal=log["animal"] + 100, trap=log["trap"] + 12)]), pd.concat([traps, far])
    one, two = (unseen.fit_spatial(*each, detector="multi", detection="1", draws=200) for each in ((log, traps), twice))
    assert two.max_log_likelihood == pytest.approx(2 * one.max_log_likelihood, abs=0.003)
