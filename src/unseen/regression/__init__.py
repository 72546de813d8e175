"""What every fitted model shares: formulas, priors, random effects, sampling, averaging, totals and checks.

A model follows the `protocol`. A `request` reads it from a table, each of its variants is a `density`, those are
sampled into a `posterior`, and a `fit` hands out what follows. `sites` adds what surveys of visited sites share.
"""
