"""Time every feature through Python and the command line, at two sizes: python benchmarks/features.py [WORD ...]

Words choose the features whose names hold them. Python times run from the file to all that the command prints; the
command's include start-up. Memory is the command's peak resident size.
"""

import contextlib
import io
import shlex
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sites_speed import survey
from spatial_speed import survey as camera_survey
from timing import UNSEEN, duration, header, row, run, side_by_side
from years_speed import blocks, monitoring

import unseen
from unseen.cli import main as command_in_process

RANDOM = np.random.default_rng(7)
MODEL = "--abundance 'elev + length + forest' --detection 'ivel + date'"
STEADY = "--detection-varies no"

# A small parent, because a child starts with its parent's peak memory.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def saved(table, name="data.csv"):
    table = pd.DataFrame(table)
    table.to_excel(name, index=False) if name.endswith("xlsx") else table.to_csv(name, index=False)
    return name


def counts(size):
    return saved({"count": RANDOM.binomial(700, 0.35, size)})


def schnabel(size):
    made = unseen.Recaptures.simulate(50 * size, caught=RANDOM.integers(10, 40, size), seed=RANDOM)
    return saved({"caught": made.caught, "recaptured": made.recaptured})


def catches(size, effort=None):
    made = unseen.Removals.simulate(size, passes=4, detection=0.35, effort=effort, seed=RANDOM)
    return " ".join(map(str, made.catches))


def histories(size, occasions=6):
    made = unseen.Histories.simulate(size, occasions=occasions, model="Mh", detection="beta(3, 9)", seed=RANDOM)
    return saved({"history": list(made.histories), "frequency": list(made.histories.values())})


def reaches(size):
    passes = RANDOM.multinomial(RANDOM.integers(40, 300, size), [0.5, 0.25, 0.125, 0.125])
    return saved({"reach": np.arange(size), **{f"pass{at + 1}": passes[:, at] for at in range(3)}})


def sites(size, visits=4, mean=4, design="counts", name="data.csv", **columns):
    return saved(survey(size, visits, mean, design, seed=7).assign(**columns), name)


def lists(size, columns=4):
    listed = RANDOM.random((size, columns)) < RANDOM.beta(2, 6, (size, 1))
    return saved({f"list{at + 1}": column * 1 for at, column in enumerate(listed[listed.any(axis=1)].T)})


def kinds(size):
    seen = RANDOM.poisson(RANDOM.lognormal(0.5, 1.4, size))
    return saved(dict(zip(("count", "frequency"), np.unique(seen[seen > 0], return_counts=True), strict=True)))


def cells(size):
    x, y = np.divmod(np.arange(size), 250)
    return saved({"x": x, "y": y, **{name: RANDOM.uniform(-2, 2, size).round(3) for name in "ef"}}, "cells.csv")


def cameras(size):
    captures, traps = camera_survey((size // 10, 10), 1000, 8, 0.5, 0.15, 650, jitter=0.1)
    return f"spatial {saved(captures)} {saved(traps, 'traps.csv')} --detector proximity --units.distance m"


def many_coefficients(size):
    extra = {f"x_{letter}": RANDOM.normal(size=size).round(3) for letter in "abcdefghijklmnopqrstuvw"}
    abundance = " + ".join(["elev + length + forest", *extra])
    return f"sites {sites(size, **extra)} --abundance '{abundance}' --detection 'ivel + date'"


# Name: the smaller size, and the command line for a size.
COMMANDS = {
    "counts, known detection (visits)": (10_000, lambda n: f"counts {counts(n)} --detection 0.35"),
    "counts, unknown detection (visits)": (10_000, lambda n: f"counts {counts(n)}"),
    "counts, misreport (visits)": (
        1000,
        lambda n: f"counts {counts(n)} --detection 0.35 --misreport 0.01 --prior 'between(100, 5000)'",
    ),
    "socks (drawn)": (14, lambda n: f"socks {n} --pairs {n // 7}"),
    "socks, wide prior (its top)": (90, lambda n: f"socks 9 --prior 'between(15, {n})'"),
    "recaptures (samples)": (1000, lambda n: f"recaptures {schnabel(n)}"),
    "removals (animals)": (10**8, lambda n: f"removals {catches(n)}"),
    "removals, effort (animals)": (300, lambda n: f"removals {catches(n, [1, 2, 0.7, 1])} --effort 1 2 0.7 1"),
    "serials (numbers)": (10_000, lambda n: f"serials {saved({'serial': 1 + RANDOM.choice(10**9, n, replace=False)})}"),
    **{
        f"histories, {model} (animals)": (300, lambda n, model=model: f"histories {histories(n)} --model {model}")
        for model in ("M0", "Mt", "Mb", "Mh")
    },
    "histories, averaged (animals)": (300, lambda n: f"histories {histories(n)}"),
    "histories, averaged (occasions)": (4, lambda n: f"histories {histories(300, n)}"),
    "histories, 5 dependent lists (cases)": (2000, lambda n: f"histories {histories(n, 5)} --model dependent"),
    "compare (animals)": (300, lambda n: f"compare histories {histories(n)}"),
    "sensitivity (animals)": (300, lambda n: f"sensitivity removals {catches(n)} --prior 'between({n // 3}, {3 * n})'"),
    "plan, visits (count)": (9, lambda n: f"plan counts {n} --detection 0.4"),
    "plan, visits, unknown detection (count)": (9, lambda n: f"plan counts {n} {n + 3} --detection 'beta(4, 6)'"),
    "plan, sample (marked)": (40, lambda n: f"plan recaptures --caught {n} {n} --recaptured 0 {n // 6}"),
    "removals --by (groups)": (100, lambda n: f"removals {reaches(n)} --by reach"),
    **{
        f"sites, {family} (sites)": (500, lambda n, family=family: f"sites {sites(n)} {MODEL} --family {family}")
        for family in ("poisson", "negbinomial", "zip", "auto")
    },
    "sites, removal (sites)": (500, lambda n: f"sites {sites(n, design='removal')} {MODEL} --design removal"),
    "sites, presence, steady detection (sites)": (
        500,
        lambda n: f"sites {sites(n, mean=1.2, design='presence')} {MODEL} --design presence {STEADY}",
    ),
    "sites, large counts (animals a site)": (200, lambda n: f"sites {sites(150, 3, n)} {MODEL}"),
    "sites, 30 coefficients (sites)": (500, many_coefficients),
    "sites, 20 visits (sites)": (100, lambda n: f"sites {sites(n, 20)} {MODEL}"),
    "sites, workbook (sites)": (500, lambda n: f"sites {sites(n, name='data.xlsx')} {MODEL}"),
    "sites, compare (sites)": (200, lambda n: f"compare sites {sites(n)} --rival abundance=1 --rival abundance=elev"),
    "sites --by, steady detection (groups)": (
        100,
        lambda n: f"sites {sites(30 * n, 3, species=np.arange(30 * n) // 30)} --by species {STEADY}",
    ),
    "sites, table (sites)": (500, lambda n: f"sites {sites(n)} {MODEL} --table out.xlsx"),
    "sites, report (sites)": (200, lambda n: f"sites {sites(n)} {MODEL} --report out.html"),
    "occupancy (sites)": (
        500,
        lambda n: f"occupancy {sites(n, mean=1.2, design='presence')} --occupancy elev --detection date",
    ),
    "sites, random effect (visits)": (
        780,
        lambda n: f"sites {saved(blocks(n // 3))} --abundance 'e + (1|block)' --family negbinomial",
    ),
    "sites, five years (sites)": (30, lambda n: f"sites {saved(monitoring(n, 5))} --abundance elev"),
    "sites, region and map (cells)": (
        5000,
        lambda n: f"sites {saved(blocks())} --abundance 'e + f' --family poisson --predict {cells(n)} --plot out.png",
    ),
    "open (animals)": (300, lambda n: f"open {saved(unseen.simulate_open(7, n, n / 3, 0.7, 0.4, seed=7))}"),
    "distances (transects)": (
        40,
        lambda n: f"distances {saved(unseen.simulate_distances(n, 0.4, 40, 100, dispersion=0.3, seed=7))}",
    ),
    "spatial (traps)": (40, cameras),
    "lists (cases)": (1000, lambda n: f"lists {lists(n)}"),
    "kinds (kinds)": (600, lambda n: f"kinds {kinds(n)}"),
    "plot (animals)": (300, lambda n: f"removals {catches(n)} --plot out.png"),
    "report (animals)": (300, lambda n: f"removals {catches(n)} --report out.html"),
}

OWN_MODELS = {
    "own likelihood, 1 unknown (count)": (3000, lambda n: lambda a: stats.binom.logpmf(n, a, 0.4)),
    "own likelihood, 2 unknowns (count)": (
        30,
        lambda n: lambda a, b: stats.binom.logpmf(n, a, 0.4) + stats.binom.logpmf(2 * n, a + b, 0.5),
    ),
    "own likelihood, 3 unknowns (count)": (
        3,
        lambda n: lambda a, b, c: sum(stats.binom.logpmf(n, x, 0.6) for x in (a, a + b, c)),
    ),
}


def in_process(words):
    with contextlib.redirect_stdout(io.StringIO()):
        if command_in_process(words):
            raise RuntimeError(words)


def time_command(line):
    words = shlex.split(line)
    (python,) = side_by_side(partial(in_process, words), repeats=1)
    if python < 2:
        (python,) = side_by_side(partial(in_process, words), repeats=2)
    seconds, kilobytes = map(float, run(sys.executable, "-c", MEASURE, UNSEEN, *words).split())
    return python, seconds, kilobytes / 1024


def time_own_model(function):
    return side_by_side(lambda: unseen.estimate(unseen.Likelihood(function)).summary(), repeats=2)[0]


def main(*words):
    header("Feature (what grows)", "Size", "Python", "Command", "Memory", "Python, 10x", "Command, 10x", "Memory, 10x")
    for name, (size, make) in (COMMANDS | OWN_MODELS).items():
        if words and not any(word in name for word in words):
            continue
        cells = []
        for case in (size, 10 * size):
            if name in COMMANDS:
                python, command, megabytes = time_command(make(case))
                cells += [duration(python), duration(command), f"{megabytes:.0f} MB"]
            else:
                cells += [duration(time_own_model(make(case))), "", ""]
        row(name, f"{size:,}", *cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(*sys.argv[1:])
