"""The Poisson N-mixture model in NumPyro: python sites_numpyro.py SURVEY.csv K [--twice]

The survey is wide, with y.1, y.2, ..., the site covariates elev, length and forest, and the visit covariates ivel and
date. N is summed from 0 to K over precomputed terms, and NUTS runs 500 + 1,000 steps with a dense mass matrix.
Prints JSON. With --twice the fit is repeated, which gives the time without compilation.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from numpyro.distributions import Normal
from numpyro.infer.hmc import hmc
from scipy.special import gammaln

WARMUP, DRAWS = 500, 1000

numpyro.enable_x64()


def compile_fit(table: pd.DataFrame, bound: int):
    """A function from a random key to draws of the total. It is compiled on its first call."""
    counts = table.filter(regex=r"^y\.").to_numpy(float)
    made, seen = ~np.isnan(counts), np.nan_to_num(counts)
    by_site = np.column_stack([np.ones(len(table)), table[["elev", "length", "forest"]]])
    by_visit = [table.filter(regex=rf"^{name}\.").fillna(0).to_numpy() for name in ("ivel", "date")]
    by_visit = np.stack([np.ones(seen.shape), *by_visit], axis=-1)
    sizes = np.arange(bound + 1.0)
    ways = gammaln(sizes + 1) - gammaln(np.maximum(sizes - seen[..., None] + 1, 0))
    fixed = ways.sum(axis=1) - gammaln(sizes + 1)

    def terms(coefficients):
        log_mean, logits = by_site @ coefficients[:4], by_visit @ coefficients[4:]
        slope = log_mean - (made * jax.nn.softplus(logits)).sum(axis=1)
        return fixed + slope[:, None] * sizes, (seen * logits).sum() - jnp.exp(log_mean).sum()

    def energy(coefficients):
        by_size, rest = terms(coefficients)
        return -(jax.nn.logsumexp(by_size, axis=1).sum() + rest + Normal(0, 2).log_prob(coefficients).sum())

    def total(draw):
        coefficients, key = draw
        weights = jnp.cumsum(jax.nn.softmax(terms(coefficients)[0]), axis=1)
        return (weights < jax.random.uniform(key, (len(weights), 1))).sum()

    begin, step = hmc(energy, algo="NUTS")
    start = jnp.zeros(7).at[0].set(np.log(seen.max(axis=1).mean() * 1.5))

    @jax.jit
    def fit(key):
        chain_key, total_key = jax.random.split(key)
        state = begin(start, WARMUP, dense_mass=True, rng_key=chain_key)
        _, chain = jax.lax.scan(lambda state, _: (after := step(state), after.z), state, length=WARMUP + DRAWS)
        return jax.lax.map(total, (chain[WARMUP:], jax.random.split(total_key, DRAWS)))

    return fit


def main() -> None:
    table = pd.read_csv(sys.argv[1])
    began = time.perf_counter()
    fit = compile_fit(table, int(sys.argv[2]))
    low, median, high = np.quantile(np.asarray(fit(jax.random.key(0))), [0.025, 0.5, 0.975])
    result = {"seconds": time.perf_counter() - began, "low": low, "median": median, "high": high}
    if "--twice" in sys.argv:
        began = time.perf_counter()
        fit(jax.random.key(1)).block_until_ready()
        result["compiled_seconds"] = time.perf_counter() - began
    print(json.dumps(result))


if __name__ == "__main__":
    main()
