"""Make monitoring.csv and squares.csv: ten simulated years of counts, and the region that their sites stand for."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
YEARS = np.arange(2015, 2025)
rng = np.random.default_rng(12)

# A region of 1 km squares, wooded toward its north-east.
x, y = np.indices((24, 18)).reshape(2, -1)
forest = np.clip(8 + 2 * x + 1.5 * y + 14 * np.sin(x / 2.5) * np.cos(y / 2) + rng.normal(0, 5, len(x)), 0, 100).round()
squares = pd.DataFrame({"x": x, "y": y, "district": np.where(x < 12, "west", "east"), "forest": forest.astype(int)})
squares.to_csv(HERE / "squares.csv", index=False)

# Forty of them are counted three times a year, but miss some years. The birds decline by 4% a year.
sites = squares.sample(40, random_state=rng).reset_index(drop=True)
lasting = 0.3 + 0.02 * sites["forest"].to_numpy() + rng.normal(0, 0.4, len(sites))
birds = rng.poisson(np.exp(lasting[:, None] + np.log(0.96) * (YEARS - YEARS[0]) + rng.normal(0, 0.06, len(YEARS))))
counts = rng.binomial(birds[:, :, None], 0.65, (*birds.shape, 3))
site, year = np.nonzero(rng.random(birds.shape) < 0.85)
table = pd.DataFrame(
    {"site": [f"S{at + 1:02}" for at in site], "year": YEARS[year], "forest": sites["forest"].to_numpy()[site]}
)
table[["count.1", "count.2", "count.3"]] = counts[site, year]
table.to_csv(HERE / "monitoring.csv", index=False)
print("True totals:", birds.sum(axis=0))
