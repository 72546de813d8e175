"""A check that binomial counts scatter no more than they should."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, rel_entr

from unseen.core.notes import Note, NoteKind
from unseen.numerics.arrays import Array

_SURPRISE = 1e-4
_EXCESS = 2  # sparse counts stray from the chi-square, but never by this factor


def misfit(counts: Array, trials: Array | float, rates: Array, repeats: Array, *, fitted: int) -> Iterator[Note]:
    """A note if the deviance is far too large, after `fitted` numbers were chosen to suit the counts.

    With several rows of trials and rates, the best of them counts.
    """
    expected = trials * rates
    deviance = 2 * np.min((rel_entr(counts, expected) + rel_entr(trials - counts, trials - expected)) @ repeats)
    freedom = repeats.sum() - fitted
    if freedom > 0 and np.isfinite(deviance) and deviance > _EXCESS * freedom and chdtrc(freedom, deviance) < _SURPRISE:
        yield Note(
            NoteKind.MISFIT,
            "The model fits these data badly, so do not trust the interval: no one total explains them all. "
            "Check for a slip in the data, a wrong or changing detection, or animals that came and went.",
        )
