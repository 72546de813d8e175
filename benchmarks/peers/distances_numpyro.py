"""The jays' negative binomial distance model in NumPyro: python distances_numpyro.py JAYS.csv

Abundance is summed out in closed form, the covariates are whitened, and NUTS runs 500 + 1,000 steps with a dense mass
matrix. The priors are close to unseen's. Prints JSON. The fit is repeated, which gives the time without compilation.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jax.scipy.special import gammaln
from numpyro.infer.hmc import hmc

WARMUP, DRAWS = 500, 1000
EDGES = np.array([0.0, 100, 200, 300])

numpyro.enable_x64()


def whitened(*columns):
    return np.linalg.qr(np.column_stack([np.ones(len(columns[0])), *columns]))[0][:, 1:] * np.sqrt(len(columns[0]))


def compile_fit(table: pd.DataFrame):
    """A function from a random key to draws of the total within 300 m of the points."""
    counts, points = table["count"].to_numpy(float).reshape(-1, 3), table[table["distbegin"] == 0]
    chaparral, seen = points["chaparral"].to_numpy(), counts.sum(axis=1)
    of_density, of_scale = whitened(chaparral, chaparral**2, points["elevation"]), whitened(chaparral)[:, 0]
    centre, spread = np.array([0, 0, 0, 0, 5, 0]), np.array([2.5, 1.44, 1.44, 1.44, 1, 0.7])
    distinct, repeats = np.unique(seen, return_counts=True)

    def parts(point):
        width = 2 * jnp.exp(2 * (point[4] + point[5] * of_scale))[:, None]
        chances = -jnp.diff(jnp.exp(-(EDGES**2) / width)) * width / EDGES[-1] ** 2
        return point[0] + of_density @ point[1:4], chances, jnp.exp(-2 * point[6])

    def energy(point):
        log_mean, chances, size = parts(point)
        logs = seen @ (log_mean - jnp.log(size)) + (counts * jnp.log(chances + 1e-300)).sum()
        logs -= (seen + size) @ jnp.log1p(jnp.exp(log_mean) * chances.sum(axis=1) / size)
        logs += repeats @ (gammaln(distinct + size) - gammaln(size))
        return jnp.square((point[:6] - centre) / spread).sum() / 2 + jnp.exp(point[6]) - point[6] - logs

    def total(point, key):
        log_mean, chances, size = parts(point)
        mean, chance, (first, second) = jnp.exp(log_mean), chances.sum(axis=1), jax.random.split(key)
        local = jax.random.gamma(first, size + seen) / (size + mean * chance)
        return seen.sum() + jax.random.poisson(second, local @ (mean * (1 - chance)))

    begin, step = hmc(energy, algo="NUTS")

    @jax.jit
    def fit(key):
        chain_key, total_key = jax.random.split(key)
        state = begin(jnp.append(centre, 0.0), WARMUP, dense_mass=True, rng_key=chain_key)
        _, chain = jax.lax.scan(lambda state, _: (after := step(state), after.z), state, length=WARMUP + DRAWS)
        return jax.vmap(total)(chain[WARMUP:], jax.random.split(total_key, DRAWS))

    return fit


def main() -> None:
    table = pd.read_csv(sys.argv[1])
    began = time.perf_counter()
    fit = compile_fit(table)
    low, high = np.quantile(np.asarray(fit(jax.random.key(0))), [0.025, 0.975])
    result, began = {"seconds": time.perf_counter() - began, "low": low, "high": high}, time.perf_counter()
    fit(jax.random.key(1)).block_until_ready()
    print(json.dumps(result | {"compiled_seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    main()
