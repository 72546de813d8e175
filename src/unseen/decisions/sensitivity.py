"""How the answer moves under other reasonable priors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from unseen.core.distribution import checked_level
from unseen.core.wording import as_arguments
from unseen.designs.design import Design
from unseen.display import Displayed
from unseen.errors import ImpossibleDataError, ImproperPosteriorError, InputError, UnseenError
from unseen.exact.model import Model
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Prior, Vague
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta
from unseen.priors.families import NegBinomial, Poisson
from unseen.priors.reading import as_prior
from unseen.priors.socks import Baath
from unseen.progress import track

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sensitivity(Displayed):
    """One row per prior, the given one first: its median and interval, or the `problem` that stops it."""

    result: Any
    level: float
    rows: tuple[dict[str, Any], ...]
    arguments: str  # as they were given, for a report

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.result.notes)

    def brief(self) -> dict[str, Any]:
        medians, highs = ([row[end] for row in self.rows if not row["problem"]] for end in ("median", "high"))
        return {"lowest_median": min(medians), "highest_median": max(medians), "highest_top": max(highs)}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows)

    def __repr__(self) -> str:
        lowest, highest, _ = self.brief().values()
        return f"<Sensitivity: medians from {lowest} to {highest} under {len(self.rows)} priors>"


def sensitivity(result: Any, priors: Sequence[Any] | None = None, *, level: float | None = None) -> Sensitivity:
    """The answer of a posterior or a fit under the given priors or, by default, under several reasonable ones.

    Those are three vague priors; for an informative prior, one that expects half as many, one that expects twice as
    many and one twice as unsure; and other priors on detection. The `level` is 0.95, or that of the fit.
    """
    level = checked_level(getattr(result, "level", 0.95) if level is None else level)
    priors = [priors] if isinstance(priors, str | Prior | dict) else priors
    arguments = as_arguments(priors=priors, level=level)
    if not isinstance(result, Posterior):
        if not hasattr(result, "sensitivity") or priors is not None:
            raise InputError("`sensitivity` takes the result of `estimate` or, without `priors`, of `fit_sites`.")
        if level != result.level:
            raise InputError(f"This fit was made at level {result.level}. For another, give `level` to `fit_sites`.")
        table = result.sensitivity().astype(object)
        rows = table.where(table.notna(), None).reset_index().to_dict("records")
        unsound = [row | {"problem": "no sound answer" if row["median"] is None else None} for row in rows]
        return Sensitivity(result, result.level, tuple(unsound), "")
    model = result.model
    others = list(_reasonable(result)) if priors is None else [("", as_prior(prior)) for prior in priors]
    candidates = {f"{model.prior} (as given)": result}
    for why, prior in others:
        if priors is not None or str(prior) != str(model.prior):
            candidates[f"{prior}{why}"] = Posterior(prior, model.observations, model.limits)
    if priors is None:
        for name, variant in _on_detection(model).items():
            candidates[name] = Posterior(variant.prior, variant.observations, variant.limits)
    rows = [{"prior": name, **_answer(candidates[name], level)} for name in track(candidates, "Trying other priors")]
    return Sensitivity(result, level, tuple(rows), arguments)


def _answer(posterior: Posterior, level: float) -> dict[str, Any]:
    try:
        return {**posterior.summary(level), "problem": None}
    except UnseenError as error:
        causes = {ImproperPosteriorError: "no upper end", ImpossibleDataError: "the data are impossible"}
        return {**dict.fromkeys(["median", "low", "high"]), "problem": causes.get(type(error), "too wide to sum")}


def _on_detection(model: Model) -> dict[str, Model]:
    """The model's own variants, and rates that lean toward the ends or the middle."""
    found = dict(model.variants)
    for design in (each for each in model.observations if isinstance(each, Design)):
        others = {f"detection {prior}": design.under(prior) for prior in (Beta(0.5, 0.5), Beta(2, 2))}
        found |= model.replacing(design, {name: other for name, other in others.items() if other})
    return found


def _reasonable(posterior: Posterior) -> Iterator[tuple[str, Prior]]:
    given, before = posterior.prior, posterior.before
    if len(posterior.unknowns) > 1 and not isinstance(given, Baath):
        yield from (("", Vague(exponent)) for exponent in (1, 0))
        yield from (("", _Tempered(given, power)) for power in (0.5, 2) if before)
        return
    on_total = given.with_total if isinstance(given, Baath) else lambda prior: prior
    yield from (("", on_total(Vague(exponent))) for exponent in ((1,) if isinstance(given, Baath) else (1, 0, 2)))
    if before and not isinstance(given, Vague) and before.mean() > 0 and math.isfinite(before.std()):
        mean, sd = before.mean(), before.std()
        for why, centre, spread in (("half as many", 0.5, 0.5), ("twice as many", 2, 2), ("less sure", 1, 2)):
            centre, spread = (float(f"{value:.3g}") for value in (centre * mean, spread * sd))
            if max(centre, spread) < 1e15:
                yield f" ({why})", on_total(NegBinomial(centre, spread) if spread**2 > centre else Poisson(centre))


class _Tempered(Prior):
    """A prior raised to a power, which makes any prior more or less sure of itself."""

    normalised = False

    def __init__(self, prior: Prior, power: float) -> None:
        self._prior, self._power = prior, power
        self.unknowns, self.opaque = prior.unknowns, prior.opaque

    @property
    def bounds(self) -> Any:
        return self._prior.bounds

    def tail_along(self, growing: frozenset[str]) -> float:
        freedom = len(growing) - 1
        return self._power * (self._prior.tail_along(growing) + freedom) - freedom

    def log_weight(self, *values: Array) -> Array:
        return np.asarray(self._power * self._prior.log_weight(*values))

    def __str__(self) -> str:
        return f"the given prior, {'half' if self._power < 1 else 'twice'} as sure"
