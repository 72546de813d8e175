"""Write newts.csv, a simulated study of marked animals over years, and print the truth behind it."""

from pathlib import Path

import pandas as pd

from unseen import simulate_open

YEARS = range(2016, 2025)
UNSURVEYED = 2020
CAPTURE = [0.45, 0.5, 0.35, 0.55, 0, 0.4, 0.5, 0.45, 0.4]


def main():
    arrivals = [70, 60, 62, 45, 40, 42, 30, 28]
    study = simulate_open(len(YEARS), 220, arrivals, survival=0.68, detection=CAPTURE, seed=1)
    histories = study["history"].repeat(study["freq"]).sort_values(ascending=False)
    table = pd.DataFrame(map(list, histories), columns=[f"y{year}" for year in YEARS]).drop(columns=f"y{UNSURVEYED}")
    table.insert(0, "newt", [f"N{number:03}" for number in range(1, len(table) + 1)])
    table.to_csv(Path(__file__).with_name("newts.csv"), index=False, lineterminator="\n")
    print("newts:", ", ".join(f"{year} {alive}" for year, alive in zip(YEARS, study.attrs["alive"], strict=True)))


if __name__ == "__main__":
    main()
