"""Write the simulated raw records, fish.csv and cameras/: python examples/simulate_records.py"""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def fish(random):
    """Three passes through 70 trout and 12 eels, each taking half of those left."""
    rows = []
    for species, total, length in [("trout", 70, 140), ("eel", 12, 380)]:
        passes = random.geometric(0.5, total)
        rows += [(each, species, round(random.normal(length, length / 6))) for each in passes[passes <= 3]]
    return pd.DataFrame(rows, columns=["pass", "species", "length"]).sort_values("pass", kind="stable")


def cameras(random):
    """Thirty cameras, each out for three to five weeks. Martens live at about half of them, and foxes at most."""
    deployments, observations = [], []
    for number in range(1, 31):
        start = dt.datetime(2024, 3, 1, 10, tzinfo=dt.UTC) + dt.timedelta(days=int(random.integers(5)))
        hours = 24 * int(random.integers(21, 36))
        end = start + dt.timedelta(hours=hours)
        deployments.append((f"d{number}", f"C{number:02}", start.isoformat(), end.isoformat()))
        for species, occupancy in [("Martes martes", 0.5), ("Vulpes vulpes", 0.8)]:
            events = random.poisson(hours / 24 * 0.07) if random.random() < occupancy else 0
            for hour in np.sort(random.integers(hours, size=events)):
                time = (start + dt.timedelta(hours=int(hour))).isoformat()
                observations.append((f"o{len(observations) + 1}", f"d{number}", time, time, "event", "animal", species))
    names = ["observationID", "deploymentID", "eventStart", "eventEnd", "observationLevel", "observationType"]
    return (
        pd.DataFrame(deployments, columns=["deploymentID", "locationID", "deploymentStart", "deploymentEnd"]),
        pd.DataFrame(observations, columns=[*names, "scientificName"]),
    )


if __name__ == "__main__":
    random = np.random.default_rng(1)
    fish(random).to_csv(HERE / "fish.csv", index=False)
    (HERE / "cameras").mkdir(exist_ok=True)
    for name, table in zip(["deployments", "observations"], cameras(random), strict=True):
        table.to_csv(HERE / "cameras" / f"{name}.csv", index=False)
