"""How often does the 95% interval hold the true total? python benchmarks/sites_coverage.py [RUNS] [JOBS] [WORD]

Each survey is fitted twice: with the defaults, and with the textbook model. In most rows the textbook is wrong, and so
is every model that the default weighs. Seeded. Prints a Markdown table of the rows whose name holds the word.
"""

import sys
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from unseen import UnseenError, fit_occupancy, fit_sites
from unseen.progress import track

SITES = 80


def even(rng, visits, chance):
    return np.full((SITES, visits), chance)


def weather(rng, visits, chance):
    """Three visits in ten fall on a bad day, which nobody wrote down."""
    return np.where(rng.random((SITES, visits)) < 0.3, 0.7, 1.13) * chance


def cover(rng, visits, chance):
    """Some sites are open and some are thick, with all grades between."""
    return rng.uniform(0.45, 1.55, (SITES, 1)).repeat(visits, axis=1) * chance


def wariness(rng, visits, chance):
    """Each pass is 15% less effective than the last. No data can show this, and the default does not allow for it."""
    return even(rng, visits, chance) * 0.85 ** np.arange(visits)


def patchy(rng, mean):
    return rng.poisson(mean * rng.lognormal(-0.18, 0.6, SITES))


def uniform(rng, mean):
    return rng.poisson(mean, SITES)


def counts(rng, detection, animals=uniform):
    present = animals(rng, 8)
    return rng.binomial(present[:, None], detection(rng, 4, 0.55)), present.sum(), {}


def pairs(rng):
    """Half the birds' parties are pairs, which are seen or missed together."""
    singles, couples = rng.poisson(2.5, (2, SITES, 1))
    seen = rng.binomial(singles, even(rng, 4, 0.55)) + 2 * rng.binomial(couples, even(rng, 4, 0.55))
    return seen, (singles + 2 * couples).sum(), {}


def removals(rng, detection):
    present, catches = patchy(rng, 20), []
    for chances in detection(rng, 3, 0.5).T:
        catches.append(rng.binomial(present - sum(catches), chances))
    return np.transpose(catches), present.sum(), {"design": "removal"}


def presence(rng, detection):
    present = uniform(rng, 1.2)
    return np.minimum(rng.binomial(present[:, None], detection(rng, 5, 0.35)), 1), present.sum(), {"design": "presence"}


def occupancy(rng, detection):
    occupied = rng.random(SITES) < 0.6
    return rng.binomial(occupied[:, None].astype(int), detection(rng, 5, 0.4)), occupied.sum(), None


def few_or_many(rng, visits, chance):
    """Sites hold one animal or several, and the species is easier to find where there are more."""
    return 1 - (1 - 0.55 * chance) ** rng.geometric(0.4, (SITES, 1)).repeat(visits, axis=1)


STUDIES = {
    "counts, textbook": partial(counts, detection=even),
    "counts, bad days": partial(counts, detection=weather),
    "counts, bad days and patchy animals": partial(counts, detection=weather, animals=patchy),
    "counts, cover differs": partial(counts, detection=cover),
    "counts, birds in pairs": pairs,
    "removals, patchy fish": partial(removals, detection=even),
    "removals, cover differs": partial(removals, detection=cover),
    "removals, fish grow wary": partial(removals, detection=wariness),
    "presence, cover differs": partial(presence, detection=cover),
    "occupancy, textbook": partial(occupancy, detection=even),
    "occupancy, few or many animals": partial(occupancy, detection=few_or_many),
}


def judged(fit, truth):
    """Whether the truth was covered, and the median and the interval's width over the truth. A refusal is a miss."""
    try:
        total = fit().total
    except UnseenError:
        return False, np.nan, np.nan
    low, high = total.interval()
    return low <= truth <= high, total.median() / truth, (high - low) / truth


def run(study, seed):
    data, truth, options = study(np.random.default_rng(seed))
    if options is None:
        fit, textbook = partial(fit_occupancy, data), {"detection_varies": "no"}
    else:
        fit, textbook = partial(fit_sites, data, **options), {"family": "poisson"}
    return judged(fit, truth), judged(partial(fit, **textbook), truth)


def main(runs="200", jobs="1", word=""):
    columns = [f"{model}: {what}" for model in ("Default", "Textbook") for what in ("covered", "median", "width")]
    print("| Survey | " + " | ".join(columns) + " | Refused |\n|" + " --- |" * 8)
    for index, (name, study) in enumerate(STUDIES.items()):
        if word in name:
            tasks = (delayed(run)(study, [index, seed]) for seed in range(int(runs)))
            results = np.array(list(track(Parallel(int(jobs), return_as="generator")(tasks), name, total=int(runs))))
            rows = zip(results[..., 0].mean(axis=0), np.nanmedian(results[..., 1:], axis=0), strict=True)
            cells = " | ".join(f"{covered:.0%} | {ratio:.2f} | {width:.2f}" for covered, (ratio, width) in rows)
            print(f"| {name} | {cells} | {np.isnan(results[..., 1]).sum()} |", flush=True)
    print(f"\n{runs} runs a row, of {SITES} sites each. Medians and widths are multiples of the truth.")


if __name__ == "__main__":
    main(*sys.argv[1:])
