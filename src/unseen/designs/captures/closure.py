"""A test that no animals came or went while the histories were gathered."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from unseen.core.notes import Note, NoteKind
from unseen.designs.captures.expected import Expected

_OPEN = 0.01  # the share of closed populations that may get the note
_FEWEST_RECAPTURED = 10  # for the mean span to be near enough normal


class Closure(NamedTuple):
    """Animals that arrive or leave are caught over a shorter stretch of occasions than those that stay throughout.

    The statistic is the mean number of occasions from first capture to last, among those caught more than once.
    """

    observed: float
    expected: float
    p_value: float

    @classmethod
    def test(cls, observed: Expected, expected: Expected) -> "Closure | None":
        spans, recaptured = np.arange(1, len(observed.spans)), observed.spans[1:].sum()
        if len(spans) < 2 or recaptured < _FEWEST_RECAPTURED or not expected.spans[1:].any():
            return None
        chances = expected.spans[1:] / expected.spans[1:].sum()
        found, mean = float(spans @ observed.spans[1:] / recaptured), float(spans @ chances)
        error = math.sqrt(max((spans - mean) ** 2 @ chances, 1 / recaptured) / recaptured)
        return cls(found, mean, float(ndtr((found - mean) / error)))

    def notes(self) -> Iterator[Note]:
        if self.p_value < _OPEN:
            yield Note(
                NoteKind.MISFIT,
                f"The population does not look closed: recaptured animals were last caught {self.observed:.2f} "
                f"occasions after their first capture, where a closed one gives {self.expected:.2f}. If animals came "
                "or went, this total is too high for any one time; `unseen open` allows for that.",
            )
