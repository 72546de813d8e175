"""Sums over each site's unknown number of animals N, with no upper bound to choose.

A site's likelihood is Σ P(N)·Qᴺ·h(N), where Q is the chance that an animal is missed and h depends on what was
recorded. P(N)·Qᴺ is a constant times another Poisson or negative binomial distribution, here called `Missed`.
What remains is the expectation of h under it, and each module finds that for one kind of h.
"""
