"""The tallies that a fitted model expects, to set beside those observed."""

from typing import NamedTuple

import numpy as np

from unseen.designs.captures.table import CaptureTable
from unseen.numerics.arrays import Array


class Expected(NamedTuple):
    """Numbers of individuals, among as many as were seen."""

    by_times: Array  # caught once, twice, ...
    new: Array  # first caught on each occasion
    overlaps: Array  # caught on both of two occasions; the diagonal has each one's catch
    spans: Array  # with 0, 1, ... occasions from their first capture to their last

    @classmethod
    def of(cls, caught: Array, frequencies: Array) -> "Expected":
        """The tallies of these records, none of them empty."""
        columns, first = caught.shape[1], caught.argmax(axis=1)
        spans = columns - 1 - caught[:, ::-1].argmax(axis=1) - first
        return cls(
            np.bincount(caught.sum(axis=1) - 1, frequencies, columns),
            np.bincount(first, frequencies, columns),
            (caught.T * frequencies) @ caught,
            np.bincount(spans, frequencies, columns),
        )


class Chances(NamedTuple):
    """The chance of capture by occasion and class of individual, before and after a first capture."""

    first: Array
    again: Array
    shares: Array  # of the classes

    def expected(self, table: CaptureTable) -> Expected:
        """Follow each class through the occasions. The same share of each catch is lost as was in fact."""
        columns, classes = self.first.shape
        kept = 1 - table.losses / np.maximum(table.catches, 1)
        unmarked = self.shares * np.vstack([np.ones(classes), np.cumprod(1 - self.first, axis=0)[:-1]])
        new = unmarked * self.first
        later_misses = np.vstack([np.cumprod(1 - self.again[:0:-1], axis=0)[::-1], np.ones(classes)])
        # The marked and at large: by number of captures, by first capture, and counted under each of their captures.
        by_times, by_first, by_capture = np.zeros((3, columns, classes))
        ended, spans, overlaps = np.zeros(columns), np.zeros(columns), np.zeros((columns, columns))
        for now, (again, keep) in enumerate(zip(self.again, kept, strict=True)):
            caught, since = np.vstack([new[now], by_times[:-1] * again]), by_first * again
            since[now] = new[now]
            spans[: now + 1] += since[now::-1] @ (1 - keep + keep * later_misses[now])
            overlaps[now], overlaps[now, now] = by_capture @ again, caught.sum()
            ended += (1 - keep) * caught.sum(axis=1)
            by_times, by_first = by_times * (1 - again) + keep * caught, by_first * (1 - again) + keep * since
            by_capture = by_capture * (1 - again + keep * again)
            by_capture[now] = keep * caught.sum(axis=0)
        tallies = ended + by_times.sum(axis=1), new.sum(axis=1), overlaps + np.tril(overlaps, -1).T, spans
        return Expected(*(tally * table.seen / max(new.sum(), 1e-300) for tally in tallies))
