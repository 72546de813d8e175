"""A fit as ArviZ expects it."""

from typing import Any

import numpy as np

from unseen.errors import UnseenError
from unseen.sampling.weights import resample
from unseen.sites.likelihood import site_log_likelihoods
from unseen.sites.posterior import Posterior
from unseen.sites.summaries import user_coefficients
from unseen.sites.totals import DrawnTotal

_DRAWS = 1000


def to_arviz(posterior: Posterior, drawn: DrawnTotal, rng: np.random.Generator) -> Any:
    try:
        from arviz_base import from_dict
    except ImportError:
        raise UnseenError("The export needs ArviZ. Install it with: pip install arviz-base") from None

    records = posterior.records
    chosen = resample(posterior.weights, _DRAWS, rng)
    families = posterior.select(chosen)
    abundance, detection = np.split(
        np.hstack([user_coefficients(records, draws) for draws in families]), [records.abundance.size]
    )
    variables = {"total": drawn.values[0, chosen].astype(np.int64), "abundance": abundance, "detection": detection}
    for name in filter(None, (branch.model.family.parameter for branch in posterior.branches)):
        # In the other families the parameter is 0.
        values = [
            getattr(draws.variation, name) if draws.family.parameter == name else np.zeros(len(draws))
            for draws in families
        ]
        variables[name] = np.concatenate(values)
    pointwise = np.empty((len(records.kept), _DRAWS))
    for sites, logs in site_log_likelihoods(records.batches, families):
        pointwise[sites] = logs

    # Draws come in order of family; shuffled, they form one chain with no trend.
    order = rng.permutation(_DRAWS)
    visited = records.visits > 0
    return from_dict(
        {
            "posterior": {name: values.T[None, order] for name, values in variables.items()},
            "log_likelihood": {"counts": pointwise[visited].T[None, order]},
            "observed_data": {"visits": records.counts[visited]},
        },
        coords={
            "abundance_term": records.abundance.encoding.terms,
            "detection_term": records.detection.encoding.terms,
            "site": np.array(records.ids)[visited],
            "visit": list(records.survey.visits),
        },
        dims={
            "abundance": ["abundance_term"],
            "detection": ["detection_term"],
            "counts": ["site"],
            "visits": ["site", "visit"],
        },
    )
