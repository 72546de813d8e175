"""Whole-number codes for the values of a column, and the rows that share one."""

import numpy as np

from unseen.numerics.arrays import Array


def factorize(values: Array) -> tuple[Array, Array]:
    """A code for each value, and the distinct values in order of first appearance."""
    import pandas as pd

    codes, distinct = pd.factorize(values)
    if (codes < 0).any():
        # pandas leaves missing values out, with the code -1.
        return np.where(codes < 0, len(distinct), codes), np.append(distinct, np.nan)
    return codes, distinct


def first_positions(codes: Array) -> Array:
    """Where each code first appears."""
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def first_repeat(keys: Array) -> tuple[int, int] | None:
    """The positions of the first key that comes twice."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    again = np.flatnonzero(first[inverse] != np.arange(len(keys)))
    return (int(first[inverse[again[0]]]), int(again[0])) if len(again) else None


def members(codes: Array) -> list[Array]:
    """The positions that have each code."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def speaking_rows(values: Array, gaps: Array, groups: Array) -> tuple[Array, Array]:
    """For each group, its first row with a value, if it has one; and the rows whose value is another."""
    rows, filled = first_positions(groups), np.flatnonzero(~gaps)[::-1]
    rows[groups[filled]] = filled
    return rows, ~gaps & (values != values[rows[groups]])
