"""Surveys with a known truth, for trying out a design before going to the field."""

from typing import Any

import numpy as np
import pandas as pd

from unseen.core.validation import number, probability, whole_number
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.sites.designs import DESIGNS
from unseen.sites.families import Variation
from unseen.sites.fitting import choose
from unseen.sites.records import LARGEST_COUNT, MOST_VISITS
from unseen.tables.limits import SITE_VISITS


def simulate_sites(
    sites: int,
    visits: int,
    abundance: Any,
    detection: Any,
    design: str = "counts",
    *,
    dispersion: float = 0,
    zero_inflation: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """A wide table, ready for `fit_sites`, with each site's `true_abundance`.

    `abundance` is the mean number of animals: one value, or one for each site. `detection` is one animal's chance
    on one visit: one value, one for each visit, or sites × visits. With `dispersion`, the variance of abundance is
    mean + dispersion·mean². `zero_inflation` is the share of sites emptied at random.

    >>> list(simulate_sites(30, 3, abundance=5, detection=0.4).columns)
    ['site', 'y.1', 'y.2', 'y.3', 'true_abundance']
    """
    visits = whole_number(visits, "The number of visits", least=1, most=MOST_VISITS)
    sites = whole_number(sites, "The number of sites", least=1, most=SITE_VISITS // visits)
    means = _spread("abundance", abundance, (sites,), LARGEST_COUNT, "one for each site")
    chances = _spread("detection", detection, (sites, visits), 1, "one for each visit, or sites × visits")
    if not 0 <= (dispersion := number(dispersion, "The dispersion")) <= 1000:
        raise InputError(f"The dispersion is {dispersion:g}. Give a number from 0, for Poisson abundance, to 1000.")
    emptied = np.array(probability(zero_inflation, "The zero inflation"))
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    animals = Variation(np.array(dispersion) if dispersion > 1e-12 else None, emptied).draw(means, rng)
    counts = choose("design", design, DESIGNS).simulate(animals, chances.T, rng)
    columns = {f"y.{visit}": column for visit, column in enumerate(counts, 1)}
    return pd.DataFrame({"site": np.arange(1, sites + 1), **columns, "true_abundance": animals})


def _spread(name: str, values: Any, shape: tuple[int, ...], most: int, forms: str) -> Array:
    try:
        spread = np.broadcast_to(np.asarray(values, dtype=float), shape)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be one number, or {forms}.") from None
    if not ((spread >= 0) & (spread <= most)).all():
        raise InputError(f"The {name} must be from 0 to {most:,} everywhere.")
    return spread
