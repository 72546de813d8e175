"""Many sites with covariates: N-mixture, removal and Royle–Nichols models, with no bound on abundance.

A table becomes `records` by way of `formulas` and a `predictor` for each. A design turns the records into batches of
the `likelihood`, each with one of the `sums` over N. With `priors` and one of the `families` that makes a `model`,
the models are sampled into a `posterior`, and `fit` hands out what follows from it.
"""

from unseen.sites.checks import FitCheck
from unseen.sites.comparison import compare_sites
from unseen.sites.fit import SitesFit
from unseen.sites.fitting import fit_sites
from unseen.sites.groups import fit_groups
from unseen.sites.maximum import MaximumLikelihood
from unseen.sites.prediction import Effect
from unseen.sites.simulation import simulate_sites
from unseen.sites.totals import Change, GroupTotals

__all__ = [
    "Change",
    "Effect",
    "FitCheck",
    "GroupTotals",
    "MaximumLikelihood",
    "SitesFit",
    "compare_sites",
    "fit_groups",
    "fit_sites",
    "simulate_sites",
]
