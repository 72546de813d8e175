"""Abundance at many sites: N-mixture, removal and Royle–Nichols models, with no bound on abundance.

The `model` sorts its sites by what their visits record (`recordings`) into batches of the `likelihood`, each with one
of the `sums` over N.
"""
