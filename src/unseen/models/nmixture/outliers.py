"""A single count that does not belong with the others at its site, such as 22 typed for 2.

Given a site's total, its visits share that out in proportions that the fit predicts, however many animals are there.
Each site's deviance from those shares is judged against that of the other sites, so that the survey's own scatter,
and not the model's, sets the standard.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtri, kl_div

from unseen.numerics.arrays import Array
from unseen.regression.posterior import CoefficientPosterior

if TYPE_CHECKING:
    from unseen.models.nmixture.model import NMixture

_DRAWS = 16  # the shares need only be rough
_FALSE_ALARMS = 0.002  # per survey, were the deviances chi-squared; real ones have longer tails
_TIMES_THE_THIRD = 2.5  # one that is less far ahead of the third largest is merely the end of such a tail
_PRIOR_FREEDOM = 4  # a few sites cannot show their scatter, so it is pulled toward the textbook's


def find_outlier(
    model: "NMixture", posterior: CoefficientPosterior, rng: np.random.Generator
) -> tuple[int, int] | None:
    """Its unit and its visit."""
    records = model.records
    sites = np.flatnonzero((records.visits > 1) & (model.known > 0))
    if not sites.size:
        return None
    terms, counts = model.terms(model.rows_of(sites)), np.nan_to_num(records.counts[sites].T)
    expected = sum(model.expected_counts(terms.at(draws)).sum(axis=-1) for draws in posterior.evenly(_DRAWS, rng))
    means, totals = np.asarray(expected) / _DRAWS, counts.sum(axis=0)
    shared = means * totals / means.sum(axis=0)
    # Each count against all the others at its site together.
    deviances = 2 * (kl_div(counts, shared) + kl_div(totals - counts, np.maximum(totals - shared, 0)))
    worst, freedom = deviances.max(axis=0), records.visits[sites] - 1
    site = int(worst.argmax())
    others = np.arange(len(sites)) != site
    scatter = (2 * kl_div(counts, shared)[:, others].sum() + _PRIOR_FREEDOM) / (freedom[others].sum() + _PRIOR_FREEDOM)
    # In a large survey, a count that is lost in the noise of the scatter cannot move the answer.
    least = scatter * max(chdtri(1, _FALSE_ALARMS / freedom.sum()), np.sqrt(freedom.sum()) / 2)
    if worst[site] < max(least, _TIMES_THE_THIRD * _third_largest(worst)):
        return None
    # Of two visits each is as odd beside the other, and the one further from the fit's own mean is to blame.
    tied = np.isclose(deviances[:, site], worst[site])
    return int(sites[site]), int(np.where(tied, kl_div(counts[:, site], means[:, site]), -1).argmax())


def _third_largest(values: Array) -> float:
    return float(np.sort(values)[-3]) if len(values) > 2 else 0
