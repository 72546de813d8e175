"""A fit as ArviZ expects it."""

from typing import Any

import numpy as np

from unseen.errors import UnseenError
from unseen.numerics.arrays import Array
from unseen.regression.posterior import CoefficientPosterior, unit_log_likelihoods
from unseen.sampling.weights import resample

_DRAWS = 1000


def to_arviz(posterior: CoefficientPosterior, totals: Array, rng: np.random.Generator) -> Any:
    """`totals` has one value for each of the posterior's draws."""
    try:
        from arviz_base import from_dict
    except ImportError:
        raise UnseenError("The export needs ArviZ. Install it with: pip install arviz-base") from None

    model, chosen = posterior.model, resample(posterior.weights, _DRAWS, rng)
    variants = posterior.select(chosen)
    variables, coords, dims = {"total": totals[chosen]}, dict[str, Any](), dict[str, list[str]]()
    for name, predictor in model.predictors.items():
        variables[name] = predictor.to_user[:-1] @ np.hstack([draws.coefficients[name] for draws in variants])
        coords[f"{name}_term"], dims[name] = predictor.encoding.terms, [f"{name}_term"]
    for name in (scalar.name for variant in model.variants for scalar in variant.scalars):
        # In the variants that lack a scalar, it is 0.
        variables[name] = np.concatenate([draws.scalars.get(name, np.zeros(len(draws))) for draws in variants])
    for at, factor in enumerate(model.factors):
        variables[f"{factor.parameter}_sd_{factor.name}"] = np.concatenate([draws.spreads[at] for draws in variants])

    # Draws come in order of variant; shuffled, they form one chain with no trend.
    order = rng.permutation(_DRAWS)
    groups = {"posterior": {name: values.T[None, order] for name, values in variables.items()}}
    if model.observed is not None:
        pointwise, surveyed = np.empty((len(model.ids), _DRAWS)), np.isfinite(model.observed).any(axis=1)
        for units, logs in unit_log_likelihoods(model, variants):
            pointwise[units] = logs
        groups["log_likelihood"] = {"counts": pointwise[surveyed].T[None, order]}
        groups["observed_data"] = {"visits": model.observed[surveyed]}
        coords["site"] = np.array(model.ids)[surveyed]
        dims |= {"counts": ["site"], "visits": ["site", "visit"]}
    return from_dict(groups, coords=coords, dims=dims)
