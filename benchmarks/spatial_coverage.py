"""How often the 95% interval of a spatial fit holds the true density: python benchmarks/spatial_coverage.py [RUNS]

Each survey has 7 × 7 hair snags 100 m apart, six occasions, and 0.7 animals a hectare with σ about 60 m. The captures
are simulated here, and not by the library.
"""

import sys

import numpy as np
import pandas as pd
from timing import header, row

import unseen

DENSITY, OCCASIONS = 0.7, 6
PLACES = 100.0 * np.indices((7, 7)).reshape(2, -1).T
TRAPS = pd.DataFrame({"trap": np.arange(49), "x (m)": PLACES[:, 0], "y (m)": PLACES[:, 1]})


def sexes(rng, count):
    return rng.choice([0.7, 1.4], count, p=[0.6, 0.4])


def log_normal(rng, count):
    return rng.lognormal(0, 0.35, count)


def gamma(rng, count):
    return rng.gamma(2, 1 / 2, count)


def alike(rng, count):
    return np.ones(count)


# Only the first two differences between animals have the form that the default fits, which is two groups.
STUDIES = {
    "textbook": {},
    "two in five range twice as far": {"ranges": sexes},
    "the same, but meet traps no more often": {"ranges": sexes, "power": -2},
    "log-normal ranges, sd 0.35": {"ranges": log_normal},
    "gamma λ₀, shape 2": {"rates": gamma},
    "caught three times as readily once caught": {"response": 3},
    "a third as readily": {"response": 1 / 3},
}


def survey(rng, response=1, ranges=alike, rates=alike, power=0):
    """Each animal's λ₀ is in proportion to a `power` of its σ."""
    homes = rng.uniform(-700, 1300, (rng.poisson(DENSITY * 20**2), 2))
    sizes, boldness = (draw(rng, len(homes))[:, None] for draw in (ranges, rates))
    squares = np.square(homes[:, None] - PLACES).sum(axis=2)
    hazards = 0.2 * boldness * sizes**power * np.exp(-squares / (2 * np.square(60 * sizes)))
    seen, rows = np.zeros((len(homes), 1), dtype=bool), []
    for occasion in range(1, OCCASIONS + 1):
        caught = rng.random(hazards.shape) < -np.expm1(-hazards * np.where(seen, response, 1))
        rows += [(animal + 1, occasion, trap) for animal, trap in np.argwhere(caught)]
        seen |= caught.any(axis=1, keepdims=True)
    return pd.DataFrame(rows, columns=["animal", "occasion", "trap"])


def scores(surveys, detection):
    fits = (unseen.fit_spatial(each, TRAPS, detector="proximity", detection=detection) for each in surveys)
    medians, lows, highs = np.transpose([list(fit.density("ha").summary().values()) for fit in fits]) / DENSITY
    covered = np.count_nonzero((lows <= 1) & (highs >= 1))
    return f"{covered}/{len(surveys)}", f"{np.median(medians):.2f}", f"{np.median(highs - lows):.2f}"


def main(runs):
    header("Animals", "Covered", "Median / truth", "Width / truth", "Textbook: covered", "Median / truth")
    for name, truth in STUDIES.items():
        surveys = [survey(np.random.default_rng(seed), **truth) for seed in range(runs)]
        row(name, *scores(surveys, None), *scores(surveys, "1")[:2])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
