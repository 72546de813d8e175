"""Detection that is drawn afresh on each visit, from a beta distribution. Each count is then beta-binomial.

The sum over N is no longer finite. `likelihood` adds its `terms` one by one as a `series` where that is short, and
elsewhere by `quadrature`. `presence` does the same for visits that record only whether anything was found.
"""
