"""Slow, plain versions of the many-sites mathematics, and small tools that its tests share."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, log_softmax, logsumexp

from unseen import simulate_sites
from unseen.models.nmixture.model import NMixture
from unseen.regression.density import VariantDensity
from unseen.regression.nesting import find_nesting
from unseen.regression.priors import ScaledPrior
from unseen.regression.request import Request
from unseen.tables import read_table


def log_abundance_pmf(sizes, mean, dispersion=None, zero_inflation=None):
    if dispersion is not None:
        return stats.nbinom.logpmf(sizes, 1 / dispersion, 1 / (1 + dispersion * mean))
    logs = stats.poisson.logpmf(sizes, mean)
    if zero_inflation is None:
        return logs
    return np.logaddexp(logs + np.log1p(-zero_inflation), np.where(sizes == 0, np.log(zero_inflation), -np.inf))


def log_count_pmf(count, sizes, chance, visit_correlation):
    if visit_correlation is None:
        return stats.binom.logpmf(count, sizes, chance)
    size = 1 / visit_correlation - 1
    return stats.betabinom.logpmf(count, sizes, chance * size, (1 - chance) * size)


def log_data_pmf(design, sizes, counts, chances, visit_correlation=None):
    """The log probability of one site's counts, for each number of animals."""
    logs, left = np.zeros(len(sizes)), sizes
    for count, chance in zip(counts, chances, strict=True):
        if np.isnan(count):
            continue
        if design == "presence":
            with np.errstate(divide="ignore"):
                missed = np.minimum(log_count_pmf(0, sizes, chance, visit_correlation), 0)
                logs = logs + (np.log(-np.expm1(missed)) if count else missed)
        else:
            logs = logs + log_count_pmf(count, np.maximum(left, 0), chance, visit_correlation)
            left = left - count * (design == "removal")
    return logs


def site_terms(model, draws, top):
    """Sites × N: the joint log probability of N and the data, for a single draw."""
    sizes = np.arange(top)
    sites, visits = (each.design @ draws.coefficients[name][:, 0] for name, each in model.predictors.items())
    scalars = {name: value[0] for name, value in draws.scalars.items()}
    correlation, spread = scalars.pop("visit_correlation", None), scalars.pop("site_sd", None)
    scores = np.zeros(1) if spread is None else np.linspace(-6, 6, 61)
    log_weights = log_softmax(-np.square(scores) / 2)[:, None]
    terms = []
    for mean, counts, logits in zip(np.exp(sites), model.records.counts, visits[model.visit_rows], strict=True):
        chances = expit(logits + (spread or 0) * scores[:, None])
        data = np.array([log_data_pmf(model.design.name, sizes, counts, each, correlation) for each in chances])
        terms.append(log_abundance_pmf(sizes, mean, **scalars) + logsumexp(data + log_weights, axis=0))
    return np.array(terms)


def direct_log_likelihood(model, draws, top):
    return logsumexp(site_terms(model, draws, top), axis=1)


def read_model(kind, data, **options):
    request = Request.of(kind, **options)
    return kind.read(read_table(data), request.reading, request.settings)


def density_of(model, variant=None):
    return VariantDensity(model, variant or model.variants[0], ScaledPrior(), find_nesting(model))


def model_of(data, design="counts", family="poisson", abundance="1", detection="1", varies="no"):
    return density_of(
        read_model(
            NMixture,
            data,
            abundance=abundance,
            detection=detection,
            design=design,
            family=family,
            detection_varies=varies,
        )
    )


def survey_with_covariates(sites=80, visits=3, mean=5, logit=0, design="counts", gaps=0, seed=0, **variation):
    """Log abundance rises by 0.5 with `elev`, and the logit of detection falls by 0.5 with `wind`."""
    rng = np.random.default_rng([seed, 1])
    elev, wind = rng.normal(size=sites), rng.normal(size=(sites, visits))
    means, chances = mean * np.exp(0.5 * elev), expit(logit - 0.5 * wind)
    table = simulate_sites(sites, visits, means, chances, design, seed=seed, **variation)
    for visit in range(visits):
        table[f"y.{visit + 1}"] = table[f"y.{visit + 1}"].mask(rng.random(sites) < gaps)
    winds = pd.DataFrame(wind, columns=[f"wind.{visit + 1}" for visit in range(visits)])
    return table.assign(elev=elev, habitat=rng.choice(["bog", "field", "wood"], sites), **winds)
