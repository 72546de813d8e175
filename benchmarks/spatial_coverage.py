"""How often the 95% interval of a spatial fit holds the true density: python benchmarks/spatial_coverage.py [RUNS]

Each survey has 7 × 7 hair snags 100 m apart, six occasions, and 0.7 animals a hectare with σ about 60 m. The captures
are simulated here, and not by the library.
"""

import sys

import numpy as np
import pandas as pd
from timing import header, row

import unseen
from unseen.core.notes import NoteKind

DENSITY, OCCASIONS = 0.7, 6
PLACES = 100.0 * np.indices((7, 7)).reshape(2, -1).T
TRAPS = pd.DataFrame({"trap": np.arange(49), "x (m)": PLACES[:, 0], "y (m)": PLACES[:, 1]})
STUDIES = {
    "textbook": ({}, {}),
    "caught three times as readily once caught": ({"response": 3}, {}),
    "a third as readily": ({"response": 1 / 3}, {}),
    "males range twice as far, not modelled": ({"scales": (42, 84)}, {}),
    'males range twice as far, `movement="sex"`': ({"scales": (42, 84)}, {"movement": "sex"}),
}


def survey(rng, response=1, scales=(60, 60)):
    homes = rng.uniform(-500, 1100, (rng.poisson(DENSITY * 16**2), 2))
    male = rng.integers(2, size=len(homes))
    hazards = 0.2 * np.exp(-np.square(homes[:, None] - PLACES).sum(axis=2) / (2 * np.square(scales)[male, None]))
    seen, rows = np.zeros((len(homes), 1), dtype=bool), []
    for occasion in range(1, OCCASIONS + 1):
        caught = rng.random(hazards.shape) < -np.expm1(-hazards * np.where(seen, response, 1))
        rows += [(animal + 1, "FM"[male[animal]], occasion, trap) for animal, trap in np.argwhere(caught)]
        seen |= caught.any(axis=1, keepdims=True)
    return pd.DataFrame(rows, columns=["animal", "sex", "occasion", "trap"])


def main(runs):
    header("Animals", "Covered", "Median / truth", "Width / truth", "Said to fit badly")
    for name, (truth, formulas) in STUDIES.items():
        results = []
        for seed in range(runs):
            fit = unseen.fit_spatial(
                survey(np.random.default_rng(seed), **truth), TRAPS, detector="proximity", **formulas
            )
            median, low, high = np.array(list(fit.density("ha").summary().values())) / DENSITY
            results.append(
                (low <= 1 <= high, median, high - low, any(note.kind is NoteKind.MISFIT for note in fit.notes))
            )
        covered, medians, widths, faulted = np.transpose(results)
        row(
            name,
            f"{covered.sum():.0f}/{runs}",
            f"{np.median(medians):.2f}",
            f"{np.median(widths):.2f}",
            f"{faulted.sum():.0f}",
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
