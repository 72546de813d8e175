"""Studies with a known truth, made animal by animal, for trying out a design before going to the field."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from unseen.core.validation import number, one_or_each, probability, whole_number
from unseen.errors import InputError
from unseen.models.open.study import FEWEST_OCCASIONS, MOST_OCCASIONS

_MOST_ANIMALS = 100_000  # on one occasion


def simulate_open(
    occasions: int,
    initial: float,
    arrivals: Any,
    survival: Any,
    detection: Any,
    *,
    catchability_sd: float = 0,
    transients: Any = 0,
    trap_response: float = 0,
    losses: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """Capture histories from an open population, ready for `fit_open`.

    Parameters
    ----------
    occasions
        How many.
    initial
        The mean number of residents on the first.
    arrivals, survival
        The mean number that settle, and the chance of staying alive and present: one value, or one for each interval.
    detection
        The chance of capture: one value, or one for each occasion.
    catchability_sd
        The standard deviation, between animals, of the logit of that chance.
    transients
        The mean number that are present on one occasion only: one value, or one for each occasion.
    trap_response
        What capture adds to that logit on the next occasion. Below 0, animals are trap-shy.
    losses
        The chance that a captured animal is not released.
    seed
        The same seed gives the same table.

    Returns
    -------
    DataFrame
        Each `history` with its `freq`, which is negative for animals that were not released. `attrs["alive"]` holds the
        true number on each occasion, and `attrs["ever"]` the number that were present on any.

    Examples
    --------
    >>> table = simulate_open(5, initial=200, arrivals=60, survival=0.7, detection=0.4)
    >>> list(table.columns), len(table.attrs["alive"])
    (['history', 'freq'], 5)
    """
    count = whole_number(occasions, "The number of occasions", least=FEWEST_OCCASIONS, most=MOST_OCCASIONS)
    settling = np.append(
        one_or_each("initial number", initial, (1,), _MOST_ANIMALS, "a list of one"),
        one_or_each("arrivals", arrivals, (count - 1,), _MOST_ANIMALS, "one for each interval"),
    )
    passing = one_or_each("transients", transients, (count,), _MOST_ANIMALS, "one for each occasion")
    staying = np.append(one_or_each("survival", survival, (count - 1,), 1, "one for each interval"), 0)
    logits = logit(one_or_each("detection", detection, (count,), 1, "one for each occasion"))
    response, losses = number(trap_response, "The trap response"), probability(losses, "The chance of a loss")
    if (spread := number(catchability_sd, "The standard deviation of catchability")) < 0:
        raise InputError(f"The standard deviation of catchability is {spread:g}. Give 0 or more.")

    rng = np.random.default_rng(whole_number(seed, "The seed"))
    is_transient, arrival = np.divmod(np.repeat(np.arange(2 * count), rng.poisson([*settling, *passing])), count)
    size = len(arrival)
    boldness, seen = rng.normal(0, spread, size), np.zeros((size, count), dtype=bool)
    present, caught, lost = np.zeros((3, size), dtype=bool)
    alive = []
    for now in range(count):
        present |= arrival == now
        alive.append(int(present.sum()))
        seen[:, now] = caught = present & (rng.random(size) < expit(logits[now] + boldness + response * caught))
        lost |= caught & (rng.random(size) < losses)
        present &= ~lost & (is_transient == 0) & (rng.random(size) < staying[now])

    kinds, numbers = np.unique(np.column_stack([seen, lost])[seen.any(axis=1)], axis=0, return_counts=True)
    histories = ["".join(map(str, kind[:-1].astype(int))) for kind in kinds]
    table = pd.DataFrame({"history": histories, "freq": np.where(kinds[:, -1], -numbers, numbers)})
    table.attrs = {"alive": alive, "ever": size}
    return table
