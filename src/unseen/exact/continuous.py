"""Continuous unknowns, which are integrated out so that the solvers see only whole numbers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial

import numpy as np

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL, Observation, Prior
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import in_blocks
from unseen.numerics.peaks import log_window_sums, peak_windows

Cells = Mapping[str, Array]  # equally long columns of values, by the name of the unknown

MOST_CONTINUOUS = 2
# An unknown is integrated over its normal score z, on which every prior is a standard normal and most posteriors are
# near a bell curve. The integral is a sum over steps of z, so fine that even a jump costs no digit.
STEPS = 2.0**36
_USUAL_SCORE = 9  # functions may fail at more extreme values, so those are tried only where the data lead
_FARTHEST_SCORE = 37  # a float holds no smaller tail probability
_LOG_STEP = -math.log(STEPS * math.sqrt(2 * math.pi))


class ContinuousPrior(ABC):
    """A proper prior on a number that need not be whole."""

    @abstractmethod
    def at_scores(self, scores: Array) -> Array:
        """The quantiles that match these of a standard normal, strictly inside the prior's range."""

    @property
    def text(self) -> str | None:
        """The text from which the prior can be made again, if it has one."""
        return str(self)


class MixedPrior(Prior):
    """A prior on the whole numbers, or None for the default, beside independent priors on continuous unknowns."""

    def __init__(self, whole: Prior | None, continuous: Mapping[str, ContinuousPrior]) -> None:
        if len(continuous) > MOST_CONTINUOUS:
            raise InputError(f"There are {len(continuous)} continuous unknowns, above the limit of {MOST_CONTINUOUS}.")
        self.whole, self.continuous = whole, continuous

    def log_weight(self, *values: Array) -> Array:
        raise InputError("Continuous unknowns go with a `Likelihood` of your own, and cannot be used here.")

    @property
    def text(self) -> str | None:
        return str(self) if all(each.text for each in (self.whole, *self.continuous.values()) if each) else None

    def __str__(self) -> str:
        parts = [f"{name}: {prior}" for name, prior in self.continuous.items()]
        return ", ".join([str(self.whole), *parts] if self.whole else parts)


def whole_model(prior: Prior | None, observations: Sequence[Observation], limits: Mapping[str, int]) -> Model:
    """The model of the whole numbers. All observations that have a continuous unknown become one `Marginalised`."""
    priors: dict[str, ContinuousPrior] = {}
    parts: list[Observation] = []
    for observation in observations:
        priors |= observation.priors if isinstance(observation, Marginalised) else {}
        parts += observation.parts if isinstance(observation, Marginalised) else [observation]
    if isinstance(prior, MixedPrior):
        priors, prior = priors | dict(prior.continuous), prior.whole
    if limited := priors.keys() & limits.keys():
        raise InputError(f"{shown(min(limited))} is continuous, so its prior sets its range. Leave out its limit.")
    mixed = [part for part in parts if priors.keys() & set(part.unknowns)]
    if not mixed:
        return Model(prior, parts, limits)
    others = [part for part in parts if part not in mixed]
    views = [view for part in mixed if (view := _whole_view(part, priors)).unknowns]
    if not views and not others:
        raise InputError(
            f"Every unknown ({', '.join(priors)}) is continuous, so there is no total. Make one a whole number."
        )
    naming = Model(prior, [*others, *views], limits)
    return Model(prior, [*others, Marginalised(mixed, priors, naming)], limits)


def _whole_view(observation: Observation, continuous: Mapping[str, ContinuousPrior]) -> Observation:
    """A copy that names only the whole numbers. It settles names and priors, and is never evaluated."""
    view = copy(observation)
    view.unknowns = tuple(name for name in observation.unknowns if name not in continuous)
    if counted := [name for name in continuous if (view.total_weights or {}).get(name)]:
        raise InputError(f"{shown(counted[0])} is continuous, and so cannot be part of the total.")
    return view


class Marginalised(Observation):
    """Observations that share continuous unknowns, averaged over the priors on those."""

    opaque = costly = True

    def __init__(self, parts: Sequence[Observation], priors: Mapping[str, ContinuousPrior], naming: Model) -> None:
        self.parts, self.priors, self._naming = parts, priors, naming
        self._views = [view for part in parts if (view := _whole_view(part, priors)).unknowns]
        named = list(dict.fromkeys(name for view in self._views for name in view.unknowns))
        self.unknowns = naming.unknowns if len(named) > 1 else tuple(named or [TOTAL])
        self.low = max((part.low for part in parts), default=0)
        self.high = min((part.high for part in parts), default=math.inf)
        if parts:
            self.if_impossible, self.if_improper = parts[0].if_impossible, parts[0].if_improper

    @property
    def total_weights(self) -> Mapping[str, int] | None:
        return self._naming.total_weights if len(self.unknowns) > 1 else None

    @property
    def landmarks(self) -> Iterable[float]:
        return [mark for part in self.parts for mark in part.landmarks]

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {event: count for part in self.parts for event, count in part.data.items()}

    def adapt(self, prior: Prior | None) -> Prior | None:
        for view in self._views:
            prior = view.adapt(prior)
        return prior

    def log_likelihood(self, *values: Array) -> Array:
        arrays = np.broadcast_arrays(*values)
        cells = {self._naming.name(name): array.ravel() for name, array in zip(self.unknowns, arrays, strict=True)}
        if len(cells) > 1 and TOTAL not in cells:
            cells[TOTAL] = self._naming.total(*cells.values())
        return self.log_given(cells).reshape(arrays[0].shape)

    def log_given(self, cells: Cells) -> Array:
        """The log likelihood in each row, averaged over the continuous unknowns that `cells` lacks."""
        count = len(next(iter(cells.values())))
        name = next((name for name in self.priors if name not in cells), None)
        if name is None or not count:
            logs = np.zeros(count)
            for part in self.parts:
                columns = (cells[each if each in cells else self._naming.name(each)] for each in part.unknowns)
                logs += part.log_likelihood(*columns)
            return logs

        def integrals(*columns: Array) -> Array:
            some = dict(zip(cells, columns, strict=True))
            # `gammaln` in a user's function loses digits in step with N.
            noise = 2e-14 * max(column.max() for each, column in some.items() if each not in self.priors)
            return log_window_sums(partial(self._log_step, name, some), *self.windows(name, some), noise)

        return in_blocks(integrals, *cells.values(), cost=32)

    def windows(self, name: str, cells: Cells) -> tuple[Array, Array]:
        """In each row, the first and last step of this unknown's score that have weight."""
        count = len(next(iter(cells.values())))

        def search(rows: Array, score: float, scouts: int) -> tuple[Array, Array]:
            some, ends = {each: column[rows] for each, column in cells.items()}, np.full(len(rows), score * STEPS)
            return peak_windows(partial(self._log_step, name, some), -ends, ends, scouts)

        low, high = search(np.arange(count), _USUAL_SCORE, 32)
        # Plain probabilities can underflow all round a narrow peak. Within a second integral this would cost too much.
        if len(self.priors) == 1 and len(rows := np.flatnonzero(high < low)):
            low[rows], high[rows] = search(rows, _USUAL_SCORE, 512)
        if len(rows := np.flatnonzero((high >= low) & (np.maximum(-low, high) >= _USUAL_SCORE * STEPS))):
            low[rows], high[rows] = search(rows, _FARTHEST_SCORE, 128)
        return low, high

    def check_priors(self, cell: Cells) -> None:
        """Refuse if, at this probable cell, the data push an unknown beyond all that its prior can express."""
        for name, prior in self.priors.items():
            if np.abs(self.windows(name, cell)).max() >= _FARTHEST_SCORE * STEPS:
                raise InputError(
                    f"The data put {name} where its prior, {prior}, all but rules it out. Widen that prior."
                )

    def at_steps(self, name: str, cells: Cells, steps: Array, rows: Array) -> tuple[Cells, Array]:
        """Those rows with this unknown added at these steps of its score, and the log prior mass of each step."""
        distinct, places = np.unique(steps, return_inverse=True)  # rows share many steps, and quantiles are slow
        values = self.priors[name].at_scores(distinct / STEPS)[places]
        return {each: column[rows] for each, column in cells.items()} | {name: values}, _LOG_STEP - (
            steps / STEPS
        ) ** 2 / 2

    def _log_step(self, name: str, cells: Cells, steps: Array, rows: Array) -> Array:
        longer, log_masses = self.at_steps(name, cells, steps, rows)
        return np.asarray(log_masses + self.log_given(longer))

    def __str__(self) -> str:
        data = list(dict.fromkeys(map(str, self.parts)))
        return "; ".join(data + [f"{name} unknown, with prior {prior}" for name, prior in self.priors.items()])
