"""The textbook spatial model for proximity detectors in NumPyro: python spatial_numpyro.py CAPTURES.csv TRAPS.csv

The files have animal, occasion and trap, and trap, x, y (in metres) and effort. Home centres are summed over a mask
with a buffer of four times a first guess at σ, and a spacing of 0.6 times it, which is about the least that gives the
same answer. Squared distances are worked out once, and NUTS runs 500 + 1,000 steps with a dense mass matrix, from a
good start. Prints JSON, with the density per hectare and the time with and without compilation.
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

WARMUP, DRAWS = 500, 1000
BUFFER, SPACING = 4, 0.6

numpyro.enable_x64()


def compile_fit(captures: pd.DataFrame, traps: pd.DataFrame):
    """A function from a random key to draws of the density. It is compiled on its first call."""
    places, effort = traps[["x", "y"]].to_numpy(float), traps["effort"].to_numpy(float)
    counts = pd.crosstab(captures["animal"], captures["trap"]).reindex(columns=traps["trap"], fill_value=0).to_numpy()
    means = counts @ places / counts.sum(axis=1, keepdims=True)
    guess = np.sqrt(
        (counts * np.square(means[:, None] - places).sum(axis=2)).sum() / (2 * (counts.sum() - len(counts)))
    )

    axes = (np.arange(axis.min() - BUFFER * guess, axis.max() + BUFFER * guess, SPACING * guess) for axis in places.T)
    squares = np.square(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 1, 2) - places).sum(axis=2)
    squares = squares[squares.min(axis=1) < (BUFFER * guess) ** 2]
    hectares, used = (SPACING * guess) ** 2 / 1e4, counts.any(axis=0)
    start = jnp.log(jnp.array([1.5 * len(counts) / (len(squares) * hectares), 0.1, guess]))

    def energy(logs):
        hazards = jnp.exp(logs[1] - squares * jnp.exp(-2 * logs[2]) / 2)
        missed = hazards @ effort
        each = counts[:, used] @ jnp.log(jnp.expm1(hazards[:, used]) + 1e-100).T - missed
        caught = -jnp.exp(logs[0]) * hectares * jnp.expm1(-missed).sum()
        prior = Normal(start, jnp.array([2, 1.5, 1])).log_prob(logs).sum()
        return -(jax.nn.logsumexp(each, axis=1).sum() + len(counts) * logs[0] - caught + prior)

    begin, step = hmc(energy, algo="NUTS")

    @jax.jit
    def fit(key):
        state = begin(start, WARMUP, dense_mass=True, rng_key=key)
        _, chain = jax.lax.scan(lambda state, _: (after := step(state), after.z), state, length=WARMUP + DRAWS)
        return jnp.exp(chain[WARMUP:, 0])

    return fit


def main() -> None:
    captures, traps = map(pd.read_csv, sys.argv[1:3])
    began = time.perf_counter()
    fit = compile_fit(captures, traps)
    low, median, high = np.quantile(np.asarray(fit(jax.random.key(0))), [0.025, 0.5, 0.975])
    result = {"seconds": time.perf_counter() - began, "low": low, "median": median, "high": high}
    began = time.perf_counter()
    fit(jax.random.key(1)).block_until_ready()
    print(json.dumps(result | {"compiled_seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    main()
