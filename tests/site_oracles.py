"""Slow, plain versions of the many-sites mathematics, and small tools that its tests share."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logsumexp

from unseen.formulas.formula import Formula
from unseen.sites import simulate_sites
from unseen.sites.designs import DESIGNS
from unseen.sites.families import FAMILIES
from unseen.sites.model import Model
from unseen.sites.priors import ScaledPrior
from unseen.sites.records import build_records
from unseen.tables import read_survey, read_table


def log_abundance_pmf(sizes, mean, dispersion=None, zero_inflation=None):
    if dispersion is not None:
        return stats.nbinom.logpmf(sizes, 1 / dispersion, 1 / (1 + dispersion * mean))
    logs = stats.poisson.logpmf(sizes, mean)
    if zero_inflation is None:
        return logs
    return np.logaddexp(logs + np.log1p(-zero_inflation), np.where(sizes == 0, np.log(zero_inflation), -np.inf))


def log_data_pmf(design, sizes, counts, chances):
    """The log probability of one site's counts, for each number of animals."""
    logs, left = np.zeros(len(sizes)), sizes
    for count, chance in zip(counts, chances, strict=True):
        if np.isnan(count):
            continue
        if design == "presence":
            with np.errstate(divide="ignore"):
                missed = sizes * np.log1p(-chance)
                logs = logs + (np.log(-np.expm1(missed)) if count else missed)
        else:
            logs = logs + stats.binom.logpmf(count, np.maximum(left, 0), chance)
            left = left - count * (design == "removal")
    return logs


def site_terms(records, draws, top):
    """Sites × N: the joint log probability of N and the data, for a single draw."""
    sizes = np.arange(top)
    means = np.exp(records.site_matrix @ draws.abundance[:, 0])
    chances = expit(records.visit_matrix @ draws.detection[:, 0])
    variation = {name: value[0] for name, value in vars(draws.variation).items() if value is not None}
    return np.array(
        [
            log_abundance_pmf(sizes, mean, **variation) + log_data_pmf(records.design.name, sizes, counts, chance)
            for mean, counts, chance in zip(means, records.counts, chances, strict=True)
        ]
    )


def direct_log_likelihood(records, draws, top):
    return logsumexp(site_terms(records, draws, top), axis=1)


def model_of(data, design="counts", family="poisson", abundance="1", detection="1"):
    survey = read_survey(read_table(data), design=design)
    formulas = Formula("abundance", abundance), Formula("detection", detection)
    return Model(build_records(survey, DESIGNS[design], *formulas, False), FAMILIES[family], ScaledPrior())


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
