"""Time reading a long table of a million rows, beside pandas.read_csv and a pivot: python benchmarks/reading.py"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import duration, header, row, side_by_side

from unseen.tables import read_survey, read_table

VISITS = 4


def write_survey(path, rows, numbered):
    random = np.random.default_rng(0)
    sites = np.repeat(np.arange(rows // VISITS), VISITS)
    columns = {
        "site": sites if numbered else [f"S{site:06}" for site in sites],
        "visit": np.tile(np.arange(1, VISITS + 1), rows // VISITS),
        "count": random.poisson(3, rows),
        "elevation": random.integers(0, 3000, rows // VISITS)[sites],
        "wind": random.uniform(0, 20, rows).round(2),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def with_unseen(path, names):
    survey = read_survey(read_table(path))
    return [survey.counts, *map(survey.covariate, names)]


def with_pandas(path, names):
    wide = pd.read_csv(path).pivot(index="site", columns="visit", values=["count", *names])
    return [wide[name].to_numpy() for name in ["count", *names]]


def main():
    header("Rows", "Site ids", "Read", "unseen", "pandas", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.csv"
        for rows, numbered in [(100_000, False), (1_000_000, False), (1_000_000, True)]:
            write_survey(path, rows, numbered)
            np.testing.assert_array_equal(with_unseen(path, [])[0], with_pandas(path, [])[0])
            for names in [[], ["elevation", "wind"]]:
                ours, theirs = side_by_side(partial(with_unseen, path, names), partial(with_pandas, path, names))
                ids, what = "numbers" if numbered else "text", ", ".join(["counts", *names])
                row(f"{rows:,}", ids, what, duration(ours), duration(theirs), f"{ours / theirs:.1f}")


if __name__ == "__main__":
    main()
