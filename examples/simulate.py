"""Write the simulated example files, and print the true totals behind them: python examples/simulate.py [FOLDER]"""

import csv
import sys
from collections import Counter
from pathlib import Path

import numpy as np


def logistic(x):
    return 1 / (1 + np.exp(-x))


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def birds(folder, random):
    """Birds like low, wooded sites and are harder to hear in wind."""
    sites, visits = 80, 3
    region = np.repeat(["north", "south"], sites // 2)
    elevation = random.integers(20, 150, sites) * 10
    forest = random.integers(0, 101, sites)
    wind = random.uniform(0, 8, (sites, visits)).round(1)
    present = random.poisson(np.exp(1.6 - 0.0009 * elevation + 0.01 * forest))
    counts = random.binomial(present[:, None], logistic(1.2 - 0.25 * wind))
    made = random.random((sites, visits)) > [0, 0.03, 0.06]
    counts, wind = np.where(made, counts.astype(str), ""), np.where(made, wind.astype(str), "")
    header = ["site", "region", "elevation", "forest", "count.1", "count.2", "count.3", "wind.1", "wind.2", "wind.3"]
    rows = [[f"B{i + 1:02}", region[i], elevation[i], forest[i], *counts[i], *wind[i]] for i in range(sites)]
    write(folder / "birds.csv", header, rows)
    return {"all": present.sum(), "north": present[region == "north"].sum(), "south": present[region == "south"].sum()}


def birds_long(folder, random):
    """Three species, counted on the same visits, which all sing less as spring goes on."""
    sites, visits = 30, 3
    forest = random.integers(0, 101, sites)
    day = random.integers(0, 18, (sites, visits)) + 20 * np.arange(visits)
    dates = np.datetime64("2024-04-20") + day.astype("timedelta64[D]")
    rows, totals = [], {}
    for species, base, liking in [("wren", 0.7, 0.012), ("robin", 1.3, 0.0), ("skylark", 1.7, -0.02)]:
        present = random.poisson(np.exp(base + liking * forest))
        counts = random.binomial(present[:, None], logistic(1.0 - 0.02 * day))
        rows += [
            [f"P{i + 1:02}", j + 1, dates[i, j], forest[i], species, counts[i, j]] for i, j in np.ndindex(day.shape)
        ]
        totals[species] = present.sum()
    rows.sort(key=lambda row: row[:2])
    write(folder / "birds_long.csv", ["site", "visit", "date", "forest", "species", "count"], rows)
    return totals


def electrofishing(folder, random):
    """Each pass takes about half of the trout left. Every third reach gets a fourth pass."""
    rows, totals = [], {}
    for reach in range(1, 13):
        length = random.integers(8, 25) * 5
        left = totals[f"R{reach:02}"] = random.poisson(0.9 * length)
        catchability = random.uniform(0.45, 0.6)
        catches = []
        for _ in range(3 if reach % 3 else 4):
            catches.append(random.binomial(left, catchability))
            left -= catches[-1]
        rows.append([f"R{reach:02}", length, *catches, *[""] * (4 - len(catches))])
    write(folder / "electrofishing.csv", ["reach", "length", "pass1", "pass2", "pass3", "pass4"], rows)
    return {"all": sum(totals.values()), **totals}


def voles(folder, random):
    """Five nights of trapping, with the same chance for every vole on every night."""
    present = 90
    caught = random.random((present, 5)) < 0.25
    histories = Counter("".join(map(str, row.astype(int))) for row in caught if row.any())
    lines = [f"{history} {number};\n" for history, number in sorted(histories.items(), reverse=True)]
    (folder / "voles.inp").write_text("/* Simulated voles: five nights, one group */\n" + "".join(lines), newline="\n")
    return {"all": present}


def main(folder):
    for seed, simulate in enumerate([birds, birds_long, electrofishing, voles]):
        totals = simulate(folder, np.random.default_rng(seed))
        print(f"{simulate.__name__}:", ", ".join(f"{name} {total}" for name, total in totals.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
