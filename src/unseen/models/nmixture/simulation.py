"""Surveys with a known truth, for trying out a design before going to the field."""

from typing import Any

import numpy as np
import pandas as pd

from unseen.core.validation import choose, number, one_or_each, probability, whole_number
from unseen.errors import InputError
from unseen.models.families import DISPERSION, FAMILIES, ZERO_INFLATION, draw_abundance
from unseen.models.nmixture.recordings import SITE_DESIGNS
from unseen.regression.parameters import Values
from unseen.regression.sites.records import LARGEST_COUNT, MOST_VISITS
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

    Parameters
    ----------
    sites, visits
        How many of each.
    abundance
        The mean number of animals: one value, or one for each site.
    detection
        One animal's chance on one visit: one value, one for each visit, or sites × visits.
    design
        "counts", "removal" or "presence".
    dispersion
        The variance of abundance is mean + dispersion·mean².
    zero_inflation
        The share of sites emptied at random.
    seed
        The same seed gives the same table.

    Returns
    -------
    DataFrame
        A row for each site.

    Examples
    --------
    >>> list(simulate_sites(30, 3, abundance=5, detection=0.4).columns)
    ['site', 'y.1', 'y.2', 'y.3', 'true_abundance']
    """
    visits = whole_number(visits, "The number of visits", least=1, most=MOST_VISITS)
    sites = whole_number(sites, "The number of sites", least=1, most=SITE_VISITS // visits)
    means = one_or_each("abundance", abundance, (sites,), LARGEST_COUNT, "one for each site")
    chances = one_or_each("detection", detection, (sites, visits), 1, "one for each visit, or sites × visits")
    if not 0 <= (dispersion := number(dispersion, "The dispersion")) <= 1000:
        raise InputError(f"The dispersion is {dispersion:g}. Give a number from 0, for Poisson abundance, to 1000.")
    emptied = np.array(probability(zero_inflation, "The zero inflation"))
    rng = np.random.default_rng(whole_number(seed, "The seed"))
    scalars = {ZERO_INFLATION.name: emptied} | ({DISPERSION.name: np.array(dispersion)} if dispersion > 1e-12 else {})
    animals = draw_abundance(means, Values(FAMILIES["poisson"], scalars), rng).drawn(rng).astype(np.int64)
    counts = choose("design", design, SITE_DESIGNS).simulate(animals, chances.T, rng)
    columns = {f"y.{visit}": column for visit, column in enumerate(counts, 1)}
    return pd.DataFrame({"site": np.arange(1, sites + 1), **columns, "true_abundance": animals})
