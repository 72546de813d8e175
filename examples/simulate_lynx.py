"""Write the simulated Iberian lynx camera survey, and print the truth: python examples/simulate_lynx.py

No real animal, camera or place is in it. Sixty cameras stand about 1.2 km apart for eight weeks. Lynx are commoner
where there are more rabbits, and do not live in a reservoir to the north-east. Males range further than females, and a
camera on a track sees more than one off it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
WEEKS, CELL = 8, 750
PER_100_KM2 = 20  # where rabbits are at their average
SCALE = {"female": 750, "male": 1100}
RATE = {"yes": 0.4, "no": 0.2}  # photographs a week at a home centre, on a track or not


def habitat() -> pd.DataFrame:
    x, y = np.meshgrid(np.arange(-4500, 15_001, CELL), np.arange(-4500, 10_501, CELL))
    rabbits = 5 + 2.5 * np.sin(x / 2600) * np.cos((y - 3000) / 3400)
    cells = pd.DataFrame({"x (m)": x.ravel(), "y (m)": y.ravel(), "rabbits": rabbits.ravel().round(1)})
    return cells[np.hypot(x - 14_500, y - 10_000).ravel() > 4200]


def cameras(rng: np.random.Generator) -> pd.DataFrame:
    x, y = 1200 * np.indices((10, 6)).reshape(2, -1) + rng.integers(-250, 250, (2, 60))
    table = {"camera": [f"C{number:02}" for number in range(1, 61)], "x (m)": x, "y (m)": y}
    effort = np.where(rng.random(60) < 0.15, rng.integers(3, WEEKS, 60), WEEKS)
    return pd.DataFrame(table | {"effort": effort, "track": rng.choice(["yes", "no"], 60)})


def main() -> None:
    rng = np.random.default_rng(1)
    cells, sites = habitat(), cameras(rng)
    expected = PER_100_KM2 * CELL**2 / 1e8 * np.exp(0.25 * (cells["rabbits"] - 5))
    homes = np.repeat(cells[["x (m)", "y (m)"]].to_numpy(), rng.poisson(expected), axis=0)
    homes = homes + CELL * rng.uniform(-0.5, 0.5, homes.shape)
    running = np.arange(WEEKS)[:, None] < sites["effort"].to_numpy()
    rows = []
    for number, home in enumerate(homes):
        sex = rng.choice(list(SCALE))
        squares = np.square(sites[["x (m)", "y (m)"]].to_numpy() - home).sum(axis=1)
        photographs = rng.poisson(
            running * sites["track"].map(RATE).to_numpy() * np.exp(-squares / (2 * SCALE[sex] ** 2))
        )
        for week, camera in np.argwhere(photographs):
            rows += [(number, sex, week + 1, sites["camera"][camera])] * photographs[week, camera]
    captures = pd.DataFrame(rows, columns=["animal", "sex", "week", "camera"]).sort_values(
        ["week", "camera"], kind="stable"
    )
    captures["animal"] = [f"L{number + 1:02}" for number in pd.factorize(captures["animal"])[0]]
    for name, table in (("captures", captures), ("cameras", sites), ("habitat", cells)):
        table.to_csv(HERE / f"lynx_{name}.csv", index=False, lineterminator="\n")
    print(
        f"lynx: {len(homes)} in {len(cells) * CELL**2 / 1e6:.0f} km², of which {captures['animal'].nunique()} were seen"
    )


if __name__ == "__main__":
    main()
