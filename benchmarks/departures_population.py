"""Do the intervals hold the truth when the textbook model is wrong?

    python benchmarks/departures_population.py [RUNS] [WORD ...]

Each study simulates one population from a story that is not quite any fitted model, unless it says "textbook", and
estimates it twice: with the default, and with the textbook model. Words pick the studies whose names start so. Seeded.
"""

import sys

import numpy as np
from timing import header, row

from unseen import Counts, Histories, Kinds, Lists, UnseenError, estimate


def counts(random, weather=0.0, flock=1):
    """Ten counts of 240. The weather moves detection evenly within a range, and flocks are seen or missed whole."""
    seen = flock * random.binomial(240 // flock, 0.45 + random.uniform(-weather, weather, 10))
    return 240, Counts(seen), Counts(seen, "beta(1, 1)")


def trapping(random, unevenness=0.0, response=1.0):
    """Seven nights. Each animal meets traps at its own gamma rate, which a first capture multiplies by `response`."""
    total = 250
    own = random.gamma(unevenness**-2, unevenness**2, total) if unevenness else np.ones(total)
    caught = np.zeros((total, 7), dtype=int)
    for night, hazard in enumerate(random.uniform(0.12, 0.35, 7)):
        caught[:, night] = random.poisson(hazard * own * np.where(caught.any(axis=1), response, 1)) > 0
    histories = caught[caught.any(axis=1)].tolist()
    return total, Histories(histories), Histories(histories, "Mt")


def registers(random, severity=(1, 1, 1), referred=0.0):
    """Four lists. Mild, moderate and severe cases are found at different rates, and the first refers to the last."""
    total = 1500
    own = random.choice(severity, (total, 1), p=[0.5, 0.35, 0.15])
    listed = random.poisson(own * [0.35, 0.3, 0.2, 0.12]) > 0
    listed[:, 3] |= listed[:, 0] & (random.random(total) < referred)
    cases = listed[listed.any(axis=1)].astype(int).tolist()
    return total, Lists(cases), Lists(cases, "independent")


def species(random, rates):
    seen = random.poisson(rates(random, 400))
    return 400, Kinds(seen), Kinds(seen, "equal")


STUDIES = {
    "counts, textbook": counts,
    "counts, weather": lambda random: counts(random, weather=0.15),
    "counts, flocks of four": lambda random: counts(random, flock=4),
    "histories, textbook": trapping,
    "histories, animals differ": lambda random: trapping(random, unevenness=0.7),
    "histories, trap-shy": lambda random: trapping(random, response=0.5),
    "histories, animals differ and are trap-happy": lambda random: trapping(random, unevenness=0.5, response=1.8),
    "lists, textbook": registers,
    "lists, three grades of severity": lambda random: registers(random, severity=(0.5, 1.2, 3)),
    "lists, one refers to another": lambda random: registers(random, referred=0.3),
    "lists, both": lambda random: registers(random, severity=(0.5, 1.2, 3), referred=0.3),
    "kinds, Weibull rates": lambda random: species(random, lambda random, n: 3 * random.weibull(0.8, n)),
    "kinds, log-uniform rates": lambda random: species(random, lambda random, n: np.exp(random.uniform(-1.5, 3, n))),
    "kinds, Pareto rates": lambda random: species(random, lambda random, n: 0.5 * (1 + random.pareto(1.2, n))),
}


def judged(total, data):
    """Whether the interval holds the truth, and its width as a multiple of the truth. A refusal is a miss."""
    try:
        low, high = estimate(data).interval()
    except UnseenError:
        return False, np.nan
    return low <= total <= high, (high - low) / total


def main(runs="100", *words):
    header("Study", "Default covers", "Its width / truth", "Textbook covers", "Its width / truth")
    for place, (name, study) in enumerate(STUDIES.items()):
        if name.startswith(words or ""):
            surveys = (study(np.random.default_rng([place, run])) for run in range(int(runs)))
            results = np.array([[judged(total, data) for data in designs] for total, *designs in surveys])
            cells = [
                (f"{covered.sum():.0f} of {runs}", f"{np.nanmedian(widths):.2f}")
                for covered, widths in results.transpose(1, 2, 0)
            ]
            row(name, *cells[0], *cells[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
