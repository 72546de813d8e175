"""Socks drawn from a wash of pairs and singletons."""

import math
from collections.abc import Hashable, Mapping
from itertools import pairwise

import numpy as np

from unseen.core import validation as check
from unseen.core.wording import plural
from unseen.designs.design import Design, Seed
from unseen.errors import InputError
from unseen.exact.protocols import Prior, Vague
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_choose
from unseen.numerics.logspace import by_table, in_blocks, leading, log, log_dot
from unseen.priors.adapters import Independent
from unseen.priors.socks import SOCKS, Baath

MOST_SOCKS = 500  # each cell of the posterior costs a term for every odd sock


class Socks(Design):
    """Socks are drawn without replacement from p pairs and s singletons; the total is 2p + s.

    With j pairs and m odd socks in hand, of which i are singletons,

        L = C(p, j) Σᵢ 2^(m−i) C(s, i) C(p−j, m−i) / C(2p + s, 2j + m).

    Parameters
    ----------
    odd
        Socks drawn whose mate was not.
    pairs
        Pairs drawn.
    until_match
        Drawing stopped at the first match: `odd` socks were all different, and the next matched one of them.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Socks(odd=11)).joint_mode()
    {'pairs': 16, 'singletons': 5}
    """

    unknowns = tuple(SOCKS)
    noun = "socks"
    step = "socks drawn"
    layout = "read_socks"
    method = "The socks were modelled as drawn at random, without replacement, from pairs and singletons."
    if_improper = "Too few pairs were drawn to rule out a huge wash."

    def __init__(self, odd: int, pairs: int = 0, until_match: bool = False) -> None:
        self.odd = check.whole_number(odd, "The number of odd socks", most=MOST_SOCKS)
        self.pairs = check.whole_number(pairs, "The number of pairs", most=MOST_SOCKS)
        self.until_match = check.flag(until_match, "until_match")
        if self.until_match and (self.pairs or not self.odd):
            raise InputError(
                "With `until_match`, give as `odd` the socks drawn before the match (at least 1), and no `pairs`."
            )
        self._drawn = 2 * self.pairs + self.odd
        self.low = self.seen = self._drawn + self.until_match
        self.steps = 1 if self.pairs or self.until_match else max(self.odd, 1)

    @property
    def total_weights(self) -> Mapping[str, int]:
        return SOCKS

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Socks, self.odd, self.pairs, self.until_match): 1}

    def tail_along(self, growing: frozenset[str]) -> float:
        # Among many singletons, both socks of a pair are rare draws.
        return (self.pairs + self.until_match) * (1 if "pairs" in growing else 2)

    def adapt(self, prior: Prior | None) -> Prior:
        if prior is None:
            return Baath()
        if len(prior.unknowns) > 1 or prior.unknowns[0] in SOCKS:
            if not set(prior.unknowns) >= set(SOCKS):
                raise InputError(f"A prior for socks is on the total, or on both pairs and singletons; not ({prior}).")
            return prior
        if isinstance(prior, Vague) and not prior.exponent:
            return Independent(dict.fromkeys(SOCKS, prior))
        return Baath().with_total(prior)

    def first(self, steps: int) -> "Socks":
        return self if steps == self.steps else Socks(steps)

    def log_likelihood(self, pairs: Array, singletons: Array) -> Array:
        total = np.maximum(2 * pairs + singletons, self.low)
        if pairs.ndim == 1:
            ways = in_blocks(self._log_ways, pairs, singletons, cost=8)
        else:
            ways = self._log_ways(pairs, singletons)
        return ways - by_table(self._log_draws, total)

    def _log_ways(self, pairs: Array, singletons: Array) -> Array:
        halves = leading(np.arange(self.odd, -1, -1), pairs)  # m − i: odd socks whose mate is still in the wash
        weights = 2.0**halves * (halves if self.until_match else 1)
        whole = log(_ratios(pairs, self.pairs)).sum(axis=0)
        ratios = _ratios(pairs - self.pairs, self.odd), _ratios(singletons, self.odd)
        if self.odd * math.log10(2 * pairs.max() + singletons.max() + 2) < 300:  # no overflow, so no logarithms
            from_pairs, from_singletons = (_running(np.multiply, each) for each in ratios)
            return np.asarray(log(np.einsum("i...,i...", from_pairs[::-1] * weights, from_singletons)) + whole)
        from_pairs, from_singletons = (_running(np.add, log(each)) for each in ratios)
        return np.asarray(log_dot(from_pairs[::-1] + log(weights), from_singletons) + whole)

    def _log_draws(self, total: Array) -> Array:
        return log_choose(total, self._drawn) + (np.log(total - self._drawn) if self.until_match else 0)

    @classmethod
    def simulate(cls, pairs: int, singletons: int, *, drawn: int | None = None, seed: Seed = None) -> "Socks":
        """Draw socks from a known wash.

        Parameters
        ----------
        pairs, singletons
            What is in the wash.
        drawn
            How many socks to draw. Left out, drawing goes on until the first match.
        seed
            The same seed gives the same draw.

        Returns
        -------
        Socks
            What came out.

        Examples
        --------
        >>> Socks.simulate(21, 3, drawn=45)
        <Socks: 21 pairs and 3 odd socks>
        """
        pairs, singletons = (check.whole_number(n, "The number of socks", most=10**6) for n in (pairs, singletons))
        wash = check.generator(seed).permutation(np.append(np.arange(pairs), np.arange(pairs + singletons)))
        if drawn is not None:
            copies = np.bincount(wash[: check.whole_number(drawn, "The number drawn", most=len(wash))])
            return cls(int(np.sum(copies == 1)), int(np.sum(copies == 2)))
        repeats = np.setdiff1d(np.arange(len(wash)), np.unique(wash, return_index=True)[1])
        return cls(int(repeats[0]), until_match=True) if len(repeats) else cls(len(wash))

    def __str__(self) -> str:
        odd = plural(self.odd, "odd sock")
        if self.until_match:
            return f"{odd}, then a match"
        return f"{plural(self.pairs, 'pair')} and {odd}" if self.pairs else odd


def _ratios(available: Array, most: int) -> Array:
    """C(available, i) / C(available, i − 1) for i = 0..most, along a new first axis; 1 for i = 0."""
    chosen = leading(np.arange(-1.0, most), available)
    ratios = np.maximum(available - chosen, 0) / np.maximum(chosen + 1, 1)
    ratios[0] = 1
    return np.asarray(ratios)


def _running(operation: np.ufunc, rows: Array) -> Array:
    """`operation.accumulate` down the rows, in place; NumPy's own is several times slower on long rows."""
    for earlier, row in pairwise(rows):
        operation(earlier, row, out=row)
    return rows
