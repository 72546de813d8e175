"""Who was caught when, or is on which list: the checked table, and the tallies that the models need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln

from unseen.core import validation as check
from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array

MOST_OCCASIONS = 400
MOST_ANIMALS = 10**9


class CaptureTable:
    """A row for each history, and a column for each occasion or list. Animals lost on capture have their own rows."""

    def __init__(self, histories: Mapping[str, int], lost: Mapping[str, int]) -> None:
        rows = [(history, n - lost.get(history, 0), False) for history, n in histories.items()]
        rows += [(history, n, True) for history, n in lost.items()]
        texts, frequencies, losses = zip(*sorted(rows), strict=True)
        self.caught = np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(rows), -1) == ord("1")
        self.frequencies, self.is_lost = np.array(frequencies, dtype=float), np.array(losses)
        self.columns, self.seen = self.caught.shape[1], float(self.frequencies.sum())
        self.times = self.caught.sum(axis=1)
        self.first, self.last = self.caught.argmax(axis=1), self.columns - 1 - self.caught[:, ::-1].argmax(axis=1)
        self.last_at_risk = np.where(self.is_lost, self.last, self.columns - 1)

        # By column:
        self.catches = self.frequencies @ self.caught
        self.new = np.bincount(self.first, self.frequencies, self.columns)
        self.recaptures = self.catches - self.new
        self.losses = np.bincount(self.last, self.frequencies * self.is_lost, self.columns)
        self.gone = np.cumsum(self.losses) - self.losses
        self.marked = np.cumsum(self.new) - self.new - self.gone

        self.by_times = np.bincount(self.times, self.frequencies, self.columns + 1)[1:]
        # Who is lost is taken as given, so the frequencies whose probability is wanted are those of the rows.
        self.log_orders = float(-gammaln(self.frequencies + 1).sum())

    @cached_property
    def overlaps(self) -> Array:
        """How many are in both of each two columns."""
        return np.asarray((self.caught.T * self.frequencies) @ self.caught)

    def canonical_order(self) -> list[int]:
        """An order of the columns that depends on what they hold, and not on how they came."""
        kinds = self.catches
        for _ in range(3):  # columns that tie are told apart by the company that they keep
            company = self.caught @ np.sqrt(2 + np.unique(kinds, return_inverse=True)[1])
            tiebreak = np.round(self.frequencies * np.log(1 + company) @ self.caught / (self.seen + 1), 10)
            kinds = np.unique(np.column_stack([kinds, tiebreak]), axis=0, return_inverse=True)[1].ravel()
        return sorted(range(self.columns), key=kinds.__getitem__)


def reordered(histories: Mapping[str, int], order: Sequence[int]) -> dict[str, int]:
    return {"".join(history[column] for column in order): n for history, n in histories.items()}


def checked_histories(given: Any, design: str) -> dict[str, int]:
    if hasattr(given, "to_numpy") or isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError(
            f'Give histories as {{"0110": 3, ...}} or a list of them; for a file or table, use {design}.read.'
        )
    if not isinstance(given, Mapping):
        given = Counter(
            row if isinstance(row, str) or np.ndim(row) != 1 else "".join(f"{n:g}" for n in row) for row in given
        )
    histories: Counter[str] = Counter()
    for history, frequency in given.items():
        if not isinstance(history, str) or not history.strip() or history.strip().strip("01"):
            raise InputError(f'The history {shown(history)} is not text made of 0s and 1s. Write it like "0110".')
        histories[history.strip()] += check.whole_number(frequency, f"The frequency of history {history}")
    if not histories:
        raise InputError('There are no histories. If nothing was caught, say on how many occasions, as in {"111": 0}.')
    first = next(iter(histories))
    for history, frequency in histories.items():
        if len(history) != len(first):
            raise InputError(f"The histories {first} and {history} differ in length. Were leading zeros lost?")
        if frequency and "1" not in history:
            raise InputError(f"The history {history} was never seen, so its number is unknown. Remove it.")
    if len(first) > MOST_OCCASIONS or histories.total() > MOST_ANIMALS:
        raise InputError(f"The limits for histories are {MOST_OCCASIONS} occasions and {MOST_ANIMALS:,} individuals.")
    return dict(+histories or histories)


def checked_losses(given: Any, histories: Mapping[str, int]) -> dict[str, int]:
    if not isinstance(given, Mapping | None):
        raise InputError('Give `lost` as {"0110": 1, ...}: how many with each history were not released at its end.')
    lost = {
        history: check.whole_number(n, f"The number lost with history {history}")
        for history, n in (given or {}).items()
    }
    for history, n in lost.items():
        if n > histories.get(history, 0):
            raise InputError(
                f"`lost` has {n:,} with history {shown(history)}, but only {histories.get(history, 0):,} have it. "
                "Count the lost animals among the histories too."
            )
    return {history: n for history, n in lost.items() if n}
