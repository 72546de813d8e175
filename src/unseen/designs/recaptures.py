"""Mark and recapture: two samples (Lincoln–Petersen) or many (Schnabel)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.notes import Note
from unseen.core.wording import plural
from unseen.designs.design import Design, Seed, listing
from unseen.designs.misfit import misfit
from unseen.designs.two_lists import INDEPENDENCE, with_odds_ratios
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.numerics.factorials import log_binomial, log_choose, log_falling, log_falling_ratio
from unseen.numerics.logspace import in_blocks

MOST_SAMPLES = 10**6
_HUGE = 10**8  # animals seen; beyond this the quick formula, whose error is 1e-16 for each, loses the sixth digit
_EQUAL_CHANCES = (
    "Every animal is equally catchable. Totals by sample cannot test this; if some are easier to catch, the true total "
    "is higher. With each animal's own history, `unseen histories` allows for that."
)


class Recaptures(Design):
    """Each sample is a random draw from the animals at large; those released carry a mark.

    With M marked among the N′ still at large, a sample of c holds r marked ones with the hypergeometric probability
    C(M, r) C(N′ − M, c − r) / C(N′, c). Marks are neither lost nor missed, and every animal is equally catchable.

    Parameters
    ----------
    caught
        The size of each sample.
    recaptured
        How many in each sample were already marked. The first, which is 0, may be None or left out.
    released
        How many of each sample went back, marked; by default all. The others leave. N is the starting number.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Recaptures(caught=[23, 19], recaptured=[0, 4]), prior="uniform(50, 500)").median()
    149
    """

    step = "samples"
    layout = "read_recaptures"
    method = "The number of marked individuals in each sample was modelled as hypergeometric, in a closed population."

    def __init__(self, caught: Any, recaptured: Any, released: Any = None) -> None:
        self.caught = check.whole_numbers(caught, "The number caught in sample", most_values=MOST_SAMPLES)
        again = check.flat_list(recaptured, "`recaptured`")
        # Among more samples, a list that starts with 0 and is one short may have lost any of its values.
        if len(again) == len(self.caught) - 1 and (len(again) < 2 or not (_blank(again[0]) or str(again[0]) == "0")):
            again = [0, *again]
        again[:1] = [0 if _blank(first) else first for first in again[:1]]
        self.recaptured = check.whole_numbers(again, "The number recaptured in sample")
        check.same_length("recaptured", self.recaptured, "caught", self.caught)
        back = list(self.caught) if released is None else check.flat_list(released, "`released`")
        check.same_length("released", back, "caught", self.caught)
        back[-1:] = [self.caught[-1] if _blank(last) else last for last in back[-1:]]
        self.released = check.whole_numbers(back, "The number released from sample")

        self.marked = self.gone = 0  # after the last sample
        marked, samples = [], Counter[tuple[int, int]]()
        for sample, (size, old, kept) in enumerate(zip(self.caught, self.recaptured, self.released, strict=True), 1):
            for what, count, most, of in (
                ("recaptured", old, size, "caught"),
                ("recaptured", old, self.marked, "marked and at large by then"),
                ("released", kept, size, "caught"),
            ):
                if count > most:
                    raise InputError(f"Sample {sample} has {count:,} {what}, but only {most:,} were {of}. Check both.")
            marked.append(self.marked)
            samples[self.gone, size] += size > 0
            self.marked, self.gone = self.marked - old + kept, self.gone + size - kept

        self.tail, self.steps = sum(self.recaptured), len(self.caught)
        self.low = self.seen = self.marked + self.gone
        self._gone, self._sizes, self._repeats = np.array(
            [(*key, n) for key, n in samples.items() if n] or [(0, 0, 0)], float
        ).T
        at_large, sizes, olds = (np.array(column, dtype=float) for column in (marked, self.caught, self.recaptured))
        self._samples = np.array([sizes, olds, at_large, np.cumsum(sizes - self.released) - sizes + self.released])
        self._constant = float(np.sum(log_choose(at_large, olds) + log_falling(sizes, olds)))
        self.if_improper = f"{plural(self.tail, 'recapture')} cannot rule out a huge population."
        if not self.tail:
            self.if_improper = "Nothing was recaptured."

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Recaptures, self.caught, self.recaptured, self.released): 1}

    def first(self, steps: int) -> "Recaptures":
        return Recaptures(self.caught[:steps], self.recaptured[:steps], self.released[:steps])

    @property
    def departures(self) -> Mapping[str, Observation]:
        if self.steps != 2 or self.released[0] < self.caught[0]:
            return {}
        return with_odds_ratios(self, self.caught, self.recaptured[1], "sample")

    def details(self, total: Distribution, level: float) -> Details:
        return Details(assumptions=[INDEPENDENCE.format("sample") if self.departures else _EQUAL_CHANCES])

    def log_likelihood(self, total: Array) -> Array:
        if self.low > _HUGE:
            return in_blocks(self._log_each_sample, total, cost=self.steps)

        # The unmarked draws telescope into one falling factorial, and powers of N are cancelled on paper.
        def log_samples(totals: Array) -> Array:
            left = totals[:, None] - self._gone
            logs = log_falling_ratio(left, self._sizes) + self._sizes * np.log(left / totals[:, None])
            return np.asarray(logs @ self._repeats)

        total = np.maximum(total, 1)  # with nothing caught the likelihood is 1, at N = 0 too
        samples = in_blocks(log_samples, total, cost=len(self._sizes))
        return np.asarray(self._constant + log_falling_ratio(total, self.low) - samples - self.tail * np.log(total))

    def _log_each_sample(self, total: Array) -> Array:
        """Each hypergeometric as three binomials, at the rate that keeps all of them moderate."""
        sizes, olds, marked, gone = self._samples[:, self._samples[0] * self._samples[2] > 0]
        left = total[:, None] - gone
        rates = sizes / left, (left - sizes) / left
        logs = log_binomial(olds, marked - olds, *rates) - log_binomial(sizes, left - sizes, *rates)
        return np.asarray(np.sum(logs + log_binomial(sizes - olds, left - marked - sizes + olds, *rates), axis=1))

    def notes(self, total: Distribution) -> Iterable[Note]:
        """The fit is judged at Schnabel's estimate, with recaptures as binomial, which errs on the lenient side."""
        sizes, olds, marked, gone = self._samples[:, self._samples[0] * self._samples[2] > 0]
        if not self.tail:
            return ()
        likely = max((sizes @ marked + olds @ gone) / self.tail, self.low + 0.5)
        return misfit(olds, sizes, marked / (likely - gone), np.ones(len(olds)), fitted=1)

    @classmethod
    def simulate(cls, total: int, *, caught: Any, released: Any = None, seed: Seed = None) -> "Recaptures":
        """Samples of the given sizes from a known total.

        Parameters
        ----------
        total
            The number of individuals.
        caught, released
            As for `Recaptures`.
        seed
            For the same samples every time.

        Returns
        -------
        Recaptures

        Examples
        --------
        >>> Recaptures.simulate(30, caught=[30, 12]).recaptured
        (0, 12)
        """
        random = check.generator(seed)
        plan = cls(caught, [0] * len(caught), released)
        marked, unmarked, recaptured = 0, check.whole_number(total, "The total", most=10**9 - 1), []
        for sample, (size, kept) in enumerate(zip(plan.caught, plan.released, strict=True), 1):
            if size > marked + unmarked:
                raise InputError(f"Sample {sample} is to catch {size:,}, but only {marked + unmarked:,} are at large.")
            recaptured.append(int(random.hypergeometric(marked, unmarked, size)))
            marked, unmarked = marked - recaptured[-1] + kept, unmarked - size + recaptured[-1]
        return cls(plan.caught, recaptured, plan.released)

    def __str__(self) -> str:
        lost = f"; {self.gone:,} not released" if self.gone else ""
        if self.steps <= 8:
            return f"caught {listing(self.caught)}; recaptured {listing(self.recaptured)}{lost}"
        return f"{self.steps:,} samples: {sum(self.caught):,} caught, {self.tail:,} of them recaptures{lost}"


def _blank(value: Any) -> bool:
    return value is None or str(value).strip().lower() in ("", "nan", "<na>")
