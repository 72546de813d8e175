"""Overlapping lists that may depend on each other: the average over decomposable graphs (Madigan and York, 1997)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent
from unseen.designs.captures.expected import Expected
from unseen.designs.captures.records import all_records
from unseen.designs.captures.table import CaptureTable
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_falling, log_rising
from unseen.numerics.logspace import in_blocks, log_sum
from unseen.priors.beta import Beta

Links = tuple[tuple[int, int], ...]

# Spread evenly over the cells. Each list then counts as half a recapture, so more would pull sparse lists' totals down.
_PRIOR_CASES = 1.0


class DependentLists(Observation):
    """The probability of the frequencies, with the cell probabilities integrated out.

    A graph links the lists that depend on each other. Every decomposable graph is equally probable beforehand, except
    the complete one, under which the data say nothing about N. A set of lists is written as a bit mask.
    """

    def __init__(self, table: CaptureTable, names: Sequence[str], weight: float = _PRIOR_CASES) -> None:
        lists, frequencies = table.columns, table.frequencies
        self.low, self._weight, self._names, self._on_list = table.seen, weight, names, table.catches
        self._log_orders = table.log_orders
        self._links, self._powers = _graphs(lists)
        cells = table.caught @ (1 << np.arange(lists))
        self._cells = np.bincount(cells, frequencies, 1 << lists)
        margins = [np.bincount(cells & subset, frequencies, 1 << lists)[1:] for subset in range(1, 1 << lists)]
        self._shares = np.array([weight / 2 ** subset.bit_count() for subset in range(1, 1 << lists)])
        self._listed = np.sum(margins, axis=1)  # cases on at least one list of each set
        self._constants = log_rising(self._shares[:, None], np.array(margins)).sum(axis=1)
        self._constants += log_rising(self._shares, weight - self._shares)
        self._steps = self._listed + weight - self._shares
        self.tail = float((self._powers @ self._steps).min() - self.low)

    def log_likelihood(self, total: Array) -> Array:
        average = in_blocks(lambda some: log_sum(self._log_graphs(some), -1), total, cost=len(self._links) // 8)
        return np.asarray(average - np.log(len(self._links)) + self._log_orders)

    def _log_graphs(self, total: Array) -> Array:
        margins = self._constants - log_rising(total[:, None] - self._listed + self._shares, self._steps)
        return np.asarray(margins @ self._powers.T + log_falling(total, self.low)[:, None])

    @cached_property
    def landmarks(self) -> list[float]:
        """Where each graph's likelihood peaks, so that a narrow peak is not overlooked beside a broad one."""
        step = max(0.002, 2 / np.sqrt(self.low))
        totals = self.low + np.expm1(np.arange(0, 2 * np.log(self.low + 1) + 1, step))
        best = in_blocks(lambda some: self._log_graphs(some).max(axis=1), totals, cost=len(self._links) // 8)
        return list(totals[1:-1][(best[1:-1] > best[:-2]) & (best[1:-1] >= best[2:])])

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        prior = Beta(self._weight / 2, self._weight / 2)
        return {
            f"detection by list {place}": prior.posterior(cases, np.polynomial.Polynomial([-cases, 1]), total)
            for place, cases in enumerate(self._on_list, 1)
        }

    def expected(self, total: float) -> Expected:
        """The posterior mean of each cell's probability at this total, averaged over the graphs."""
        cells = self._cells + self._weight / len(self._cells)
        cells[0] += total - self.low
        logs = self._log_graphs(np.array([total]))[0]
        chances = np.exp(logs - log_sum(logs)) @ np.exp(self._powers @ _log_margins(cells / cells.sum()))
        return Expected.of(all_records(len(self._names))[1:] == 1, chances[1:] * self.low / chances[1:].sum())

    def notes(self, total: Distribution) -> Iterator[Note]:
        totals, masses = total.atoms()
        logs = self._log_graphs(totals)
        weights = masses @ np.exp(logs - log_sum(logs, -1)[:, None])
        links = ", ".join(
            f"{self._names[one]} with {self._names[other]}" for one, other in self._links[weights.argmax()]
        )
        yield Note(
            NoteKind.ASSUMPTION,
            f"The likeliest graph ({percent(weights.max())}) links {links or 'no lists'}. "
            "The answer assumes that some two lists are independent given the others, which no data can confirm.",
        )


@cache
def _graphs(lists: int) -> tuple[list[Links], Array]:
    """Each decomposable graph but the complete one, and the power of each margin in its likelihood."""
    pairs = list(combinations(range(lists), 2))
    candidates = [links for size in range(len(pairs)) for links in combinations(pairs, size)]
    graphs = {links: powers for links in candidates if (powers := _factorise(links, lists)) is not None}
    return list(graphs), np.array(list(graphs.values()), dtype=float)[:, 1:]


def _factorise(links: Links, lists: int) -> list[int] | None:
    """Peel off lists whose neighbours are all linked: each contributes P(it and its neighbours) / P(its neighbours)."""
    powers, left = [0] * (1 << lists), set(range(lists))
    while left:
        for peeled in left:
            neighbours = [other for other in sorted(left) if (min(peeled, other), max(peeled, other)) in links]
            if all(pair in links for pair in combinations(neighbours, 2)):
                break
        else:
            return None
        mask = sum(1 << other for other in neighbours)
        powers[mask | 1 << peeled] += 1
        powers[mask] -= 1
        left.remove(peeled)
    return powers


def draw_lists(total: int, lists: int, random: np.random.Generator) -> Array:
    """Who is on which list, under one graph and its cell probabilities drawn from the prior."""
    powers = random.choice(_graphs(lists)[1])
    # The margins of one Dirichlet table, multiplied up along the graph, have the hyper-Dirichlet law.
    cells = 1 << lists
    logs = powers @ _log_margins(np.maximum(random.dirichlet(np.full(cells, _PRIOR_CASES / cells)), 1e-300))
    return np.asarray(all_records(lists)[random.choice(cells, total, p=np.exp(logs - log_sum(logs)))] == 1)


def _log_margins(chances: Array) -> Array:
    """For each set of lists and each cell, the log probability of agreeing with that cell on those lists."""
    cells = np.arange(len(chances))
    return np.log([np.bincount(cells & subset, chances)[cells & subset] for subset in cells[1:]])
