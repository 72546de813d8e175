"""Counts over the years in NumPyro: python years_numpyro.py SURVEY.csv K [nb] [visit]

The survey is long, with site, year, visit, count, elev and forest. Abundance is Poisson or (`nb`) negative binomial,
with effects of sites and years. Detection has effects of years and, with `visit`, is drawn from a Beta on each visit.
N is summed from 0 to K over tables that each year shares, and NUTS runs 500 + 1,000 steps. Prints JSON.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jax.scipy.special import betaln, gammaln
from numpyro.distributions import Exponential, Normal
from numpyro.infer import MCMC, NUTS

numpyro.enable_x64()


def make_model(table: pd.DataFrame, bound: int, wide: bool, varying: bool):
    counts = table.pivot_table("count", ["site", "year"], "visit")
    units = table.groupby(["site", "year"])[["elev", "forest"]].first().loc[counts.index]
    site, year = (pd.factorize(counts.index.get_level_values(level), sort=True)[0] for level in (0, 1))
    elev, forest, when = (
        (each - each.mean()) / each.std() for each in (*units.to_numpy().T, np.arange(year.max() + 1))
    )
    design = np.column_stack([np.ones(len(site)), elev, elev**2 - 1, forest, when[year]])
    made, seen = counts.notna().to_numpy(), counts.fillna(0).to_numpy(int)
    sizes, values = np.arange(bound + 1.0), np.arange(seen.max() + 1.0)[:, None]
    missed = np.maximum(sizes - values, 0)
    ways = np.where(sizes >= values, gammaln(sizes + 1) - gammaln(missed + 1) - gammaln(values + 1), -1e9)

    def effects(name, levels):
        spread = numpyro.sample(f"{name}_sd", Exponential(1))
        return spread * numpyro.sample(name, Normal(0, 1).expand([levels]))

    def model():
        log_mean = design @ numpyro.sample("abundance", Normal(0, np.array([2.5, 1.25, 1.25, 1.25, 1.25])))
        log_mean += effects("site", site.max() + 1)[site] + effects("year", len(when))[year]
        level, drift = numpyro.sample("detection", Normal(0, np.array([1.5, 0.2])))
        p = jax.nn.sigmoid(level + drift * when + effects("detection_year", len(when)))[:, None, None]
        if varying:
            size = 1 / jnp.tanh(numpyro.sample("root_rho", Exponential(4))) ** 2 - 1
            by_year = ways + betaln(size * p + values, size * (1 - p) + missed) - betaln(size * p, size * (1 - p))
        else:
            by_year = ways + values * jnp.log(p) + missed * jnp.log1p(-p)
        terms = (by_year[year[:, None], seen] * made[:, :, None]).sum(axis=1) - gammaln(sizes + 1)
        if wide:
            r = 1 / numpyro.sample("root_dispersion", Exponential(1)) ** 2
            log_both = jnp.logaddexp(jnp.log(r), log_mean)[:, None]
            terms += (
                gammaln(sizes + r) - gammaln(r) + sizes * (log_mean[:, None] - log_both) + r * (jnp.log(r) - log_both)
            )
        else:
            terms += sizes * log_mean[:, None] - jnp.exp(log_mean)[:, None]
        numpyro.factor("counts", jax.nn.logsumexp(terms, axis=1).sum())

    return model


def main() -> None:
    began = time.perf_counter()
    model = make_model(pd.read_csv(sys.argv[1]), int(sys.argv[2]), "nb" in sys.argv, "visit" in sys.argv)
    chain = MCMC(NUTS(model), num_warmup=500, num_samples=1000, progress_bar=False)
    chain.run(jax.random.key(0))
    detection = float(jax.nn.sigmoid(jnp.median(chain.get_samples()["detection"][:, 0])))
    print(json.dumps({"seconds": time.perf_counter() - began, "detection": detection}))


if __name__ == "__main__":
    main()
