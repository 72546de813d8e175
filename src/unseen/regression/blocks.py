"""Working through every batch of units and every draw, in blocks that stay in the cache."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from unseen.numerics.arrays import Array
from unseen.progress import track
from unseen.regression.parameters import Abundance, ParameterDraws, Values
from unseen.regression.protocol import Batch
from unseen.regression.terms import Terms

Result = TypeVar("Result")
Prepared = Sequence[tuple[Batch, Terms]]

_THREADS = 2  # NumPy lets go of the interpreter only within each operation, so more would mostly wait
_WORTH_THREADS = 1.5  # full blocks

# Linux's allocator gives freed memory back to the system until it has once freed a block this large (see mallopt(3)).
# Without this, a third of a fit can go on fetching the same pages again for each block's temporary arrays.
np.empty(30_000_000, np.uint8)


class Block(NamedTuple):
    batch: Batch
    terms: Terms
    run: slice
    """Of the draws."""

    @property
    def fullness(self) -> float:
        return len(self.batch.units) * int(self.run.stop - self.run.start) / self.batch.block

    def values(self, draws: ParameterDraws, for_drawing: bool = False) -> Values:
        return self.terms.at(draws[self.run], self.batch.precision if for_drawing else np.float64)


def runs(batch: Batch, draws: int) -> list[slice]:
    """Runs of draws of about equal length."""
    count = -(-draws * len(batch.units) // batch.block)
    width = -(-draws // max(count, 1))
    return [slice(start, start + width) for start in range(0, draws, max(width, 1))]


def blocks(prepared: Prepared, draws: int) -> list[Block]:
    return [Block(batch, terms, run) for batch, terms in prepared for run in runs(batch, draws)]


def worked(
    work: Callable[..., Result], each: Sequence[Block], task: str, *others: Sequence[object]
) -> Iterator[tuple[Block, Result]]:
    """Each block in order, with `work(block, *its others)`. Threads share the blocks if there is work enough."""
    quiet = np.errstate(all="ignore")(work)
    with _threads() if sum(block.fullness for block in each) >= _WORTH_THREADS else nullcontext() as threads:
        yield from zip(track(each, task), (threads.map if threads else map)(quiet, each, *others), strict=True)


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """The matrix library's own threads are turned off meanwhile, since they keep a core busy while they wait."""
    threads = ThreadPoolExecutor(_THREADS)
    with _libraries().limit(limits=1, user_api="blas"):
        try:
            yield threads
        finally:
            threads.shutdown(cancel_futures=True)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def drawn(
    prepared: Prepared, draws: ParameterDraws, rng: np.random.Generator, task: str
) -> Iterator[tuple[Block, tuple[Array, Abundance]]]:
    """Each block with its `Batch.draw`. Each has its own random numbers, so the threads' timing changes nothing."""

    def draw(block: Block, rng: np.random.Generator) -> tuple[Array, Abundance]:
        return block.batch.draw(block.values(draws, for_drawing=True), rng)

    each = blocks(prepared, len(draws))
    return worked(draw, each, task, rng.spawn(len(each)))
