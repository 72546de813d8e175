"""Make deer.csv, a simulated line-transect survey. Run it from the project's root.

Woodland of 40 km² holds 18 deer a square kilometre, and moor of 120 km² holds 6: 1,440 deer in all. They are patchy,
and go about in herds, of which the larger are seen further off.
"""

from pathlib import Path

import pandas as pd

from unseen.models.distances import simulate_distances

STRATA = {"woodland": (40, 18), "moor": (120, 6)}  # km², and deer in each
LINES = 25

parts = []
for seed, (name, (area, density)) in enumerate(STRATA.items()):
    herds = {"dispersion": 0.3, "group_size": 3, "size_bias": 0.2}
    part = simulate_distances(LINES, density / 100, scale=110, truncate=500, effort=3, **herds, seed=seed)
    part["transect"] += LINES * seed
    part.insert(0, "area (km2)", area)
    part.insert(0, "stratum", name)
    parts.append(part)

survey = pd.concat(parts)
survey["distance (m)"] = survey["distance (m)"].round().astype("Int64")
survey.to_csv(Path(__file__).with_name("deer.csv"), index=False, float_format="%g")
