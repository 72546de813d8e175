"""Say, unasked, when a limit or a prior rather than the data decides the answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent
from unseen.errors import ImproperPosteriorError, UnseenError
from unseen.exact.advance import Advanced
from unseen.exact.average import Average, solve
from unseen.exact.model import Model
from unseen.exact.protocols import TOTAL, Observation, Prior, Vague
from unseen.exact.solution import Solution
from unseen.numerics.arrays import Array
from unseen.numerics.search import Range

_LEVELS = np.array([0.025, 0.5, 0.975])
_NOTED_MASS = 1e-6  # a limit that cuts off more would show in the six digits that are promised
_DECISIVE_MASS = 0.025  # as much as the interval leaves in one tail
_DECISIVE_SHIFT = 1 / 3  # of the interval's width on a log scale; a smaller shift changes no conclusion
_LONG_TAIL = 3.0  # only an interval whose top is this many times its median is worth a second sum to test that top
_DECISIVE_STRETCH = 2.0  # a top that a slightly looser prior doubles is the prior's doing
_NO_END = Note(NoteKind.PRIOR, "The prior decides the answer: the data alone put no upper end on the total.")
_VAGUE_DIFFERS = Note(
    NoteKind.PRIOR, "The prior decides the answer: a vague prior on the total gives a clearly different one."
)
_LONG_TOP = Note(
    NoteKind.UPPER_END,
    "The prior decides the top of the interval: the data hardly rule out much larger totals. "
    "Collect more data, or give a prior that says what is plausible.",
)


def about(solution: Solution) -> list[Note]:
    model = solution.model
    notes = [note for observation in model.observations for note in observation.notes(solution.marginal(TOTAL))]
    # A design that says what decides also says why, so the general note of that kind would only repeat it.
    said = {note.kind for note in notes if isinstance(note, Note)}
    if model.limits:
        notes.extend(Note(NoteKind.LIMIT, text) for text in _limits(solution))
    notes = [*_outliers(model), *notes, *model.remarks, *(solution.notes() if isinstance(solution, Average) else ())]
    if isinstance(model.prior, Advanced):  # what decides such a prior was said at the earlier looks
        notes.extend(model.prior.notes)
    elif model.observations and NoteKind.PRIOR not in said:
        notes.extend(note for note in _prior(solution) if note.kind not in said)
    return list(dict.fromkeys([*notes, *_detection(solution)]))


def carried(notes: Sequence[Note], model: Model) -> tuple[Note, ...]:
    """A posterior's notes, as they read after the population has changed."""
    old, look = (model.prior.notes, model.prior.changes + 1) if isinstance(model.prior, Advanced) else ((), 1)
    return (
        *old,
        *(
            Note(getattr(note, "kind", NoteKind.READING), f"At look {look}: {note}")
            for note in notes
            if note not in old
        ),
    )


def moved(answer: Array, other: Array) -> bool:
    """Whether two answers, each as (low, median, high), differ by enough to matter."""
    logs, other_logs = np.log1p(np.minimum([answer, other], 1e300))
    width = min(logs[2] - logs[0], other_logs[2] - other_logs[0])
    return bool(np.any((np.abs(logs - other_logs) > _DECISIVE_SHIFT * width) & (np.abs(answer - other) > 2)))


def _answer(solution: Solution) -> Array:
    return np.minimum(solution.marginal(TOTAL).quantiles(_LEVELS), 1e300)


def _span(answer: Array) -> str:
    low, _, high = (f"{value:,.0f}" if value < 1e12 else f"{value:.2g}" for value in answer)
    return f"{low}–{high}"


def _other(model: Model, prior: Prior | None) -> Array | None:
    """The answer under another prior; None if it has no upper end."""
    try:
        return _answer(solve(Model(prior, model.observations, model.limits)))
    except ImproperPosteriorError:
        return None


def _outliers(model: Model) -> Iterator[Note]:
    for observation in model.observations:
        for words, without in model.replacing(observation, observation.outliers).items():
            other = _other(without, without.prior)
            result = "there is no upper end" if other is None else f"the answer is {other[1]:,.0f} ({_span(other)})"
            yield Note(NoteKind.OUTLIER, f"{words} Without it {result}.")


def _limits(solution: Solution) -> Iterator[str]:
    model = solution.model
    stated = ", ".join(f"{name} at most {limit:,}" for name, limit in model.limits.items())
    subject, it, ending = ("The limit", "it", "s") if len(model.limits) == 1 else ("The limits", "them", "")
    decides = f"{subject} ({stated}) decide{ending} the answer"
    try:
        free = solve(Model(model.prior, model.observations, {}))
    except ImproperPosteriorError:
        loose = solve(Model(model.prior, model.observations, {name: 10 * (n + 1) for name, n in model.limits.items()}))
        if moved(_answer(solution), _answer(loose)):
            yield f"{decides}: without {it} there is no upper end. Give a prior that says what is plausible."
        return
    except UnseenError:
        yield f"{subject} ({stated}) may decide the answer: without {it} the posterior is too wide to sum."
        return
    cut = -math.expm1(min(solution.log_weight - free.log_weight, 0))
    if cut > _DECISIVE_MASS:
        yield f"{decides}, cutting off {percent(cut)} of the probability. Without {it}: {_span(_answer(free))}."
    elif cut > _NOTED_MASS:
        yield f"{subject} ({stated}) cut{ending} off {percent(cut)} of the probability."


def _prior(solution: Solution) -> list[Note]:
    model = solution.model
    attempts = [model]
    # A user's function need not work on values below those that the prior allows.
    if model.opaque and any(_Floors(model).lows.values()):
        attempts.append(Model(model.prior, [*model.observations, _Floors(model)], model.limits))
    for attempt in attempts:
        with suppress(UnseenError):
            return list(_against_vague(solution, attempt))
    return [Note(NoteKind.PRIOR, "The prior may decide the answer: no answer could be worked out under a vague one.")]


class _Floors(Observation):
    """No data: it keeps each unknown at or above the least value that a model's prior allows."""

    tail = 0

    def __init__(self, model: Model) -> None:
        self.lows = {name: model.range(name, before_data=True)[0] for name in model.unknowns}

    @property
    def bounds(self) -> Mapping[str, Range]:
        return {name: (low, math.inf) for name, low in self.lows.items()}

    def log_likelihood(self, total: Array) -> Array:
        return np.zeros(total.shape)


def _against_vague(solution: Solution, model: Model) -> Iterator[Note]:
    answer = _answer(solution)
    if model.costly and model.prior != Vague():
        yield from _limited_vague(solution, model, answer)
        return
    if len(model.unknowns) > 1 and all(len(observation.unknowns) == 1 for observation in model.observations):
        model = Model(None, model.observations, {name: n for name, n in model.limits.items() if name == TOTAL})
    elif len(model.unknowns) > 1 and not model.opaque:
        yield from _joint_prior(model, answer)
        return
    vague = answer if model.prior == Vague() and model is solution.model else _other(model, Vague())
    low, high = solution.model.range(TOTAL, before_data=True)
    if vague is None:
        yield _NO_END
    elif moved(answer, vague):
        yield Note(
            NoteKind.PRIOR,
            f"The prior decides the answer: with the vague prior 1/(N+1), the 95% interval would be {_span(vague)}.",
        )
    elif not low - 2 <= vague[0] <= vague[2] <= high + 2:
        yield Note(
            NoteKind.PRIOR,
            f"The prior's range decides an end of the interval: with the vague prior 1/(N+1), it is {_span(vague)}.",
        )
    elif vague[2] + 1 > _LONG_TAIL * (vague[1] + 1):
        looser = _other(model, Vague(0.5))
        if looser is None or looser[2] + 1 > _DECISIVE_STRETCH * (vague[2] + 1):
            yield _LONG_TOP


def _limited_vague(solution: Solution, model: Model, answer: Array) -> Iterator[Note]:
    """A costly function is not followed far: the vague prior is cut where a shift would already show."""
    limits = {name: _well_beyond(solution.marginal(name).quantiles(_LEVELS)) for name in model.unknowns}
    limits |= {name: min(limit, limits.get(name, limit)) for name, limit in model.limits.items()}
    if moved(answer, _answer(solve(Model(Vague(), model.observations, limits)))):
        yield _VAGUE_DIFFERS


def _well_beyond(answer: Array) -> int:
    """As far above the interval as the interval is wide, on a log scale."""
    low, _, high = np.minimum(answer, 1e15)
    return int(min(high * (high + 1) / (low + 1), 1e15)) + 10


def _joint_prior(model: Model, answer: Array) -> Iterator[Note]:
    """Heavy tails in two unknowns are slow to sum, so the vague prior is cut where a shift would already show."""
    if Model(Vague(), model.observations, model.limits).tail() <= 1:
        yield _NO_END
        return
    far = _well_beyond(answer)
    limits = {**model.limits, TOTAL: min(far, model.limits.get(TOTAL, far))}
    if moved(answer, _answer(solve(Model(Vague(), model.observations, limits)))):
        yield _VAGUE_DIFFERS


def _detection(solution: Solution) -> Iterator[Note]:
    for name, variant in solution.model.variants.items():
        other = _other(variant, variant.prior)
        if other is None or moved(_answer(solution), other):
            result = "there is no upper end" if other is None else f"the 95% interval is {_span(other)}"
            yield Note(NoteKind.PRIOR, f"The prior on detection decides the answer: with {name} {result}.")
