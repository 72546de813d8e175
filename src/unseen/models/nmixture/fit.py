"""A fit of abundance at many sites."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, records
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.wording import percent, with_interval
from unseen.errors import InputError
from unseen.models.nmixture.outliers import find_outlier
from unseen.models.refits import VaryingFit
from unseen.numerics.logspace import log_sum
from unseen.regression.fit import stream
from unseen.regression.maximum import MaximumLikelihood
from unseen.regression.notes import prior_decides
from unseen.regression.parameters import DETECTION
from unseen.regression.summaries import scalar
from unseen.sampling.importance import SamplingError

if TYPE_CHECKING:
    from unseen.models.nmixture.model import NMixture  # noqa: F401

_PASSES_TRIED = 2000
_FALLS = (0.1, 0.25)  # in the odds of capture from pass to pass, as for the removals of one population


class SitesFit(VaryingFit["NMixture"]):
    """The result of `fit_sites`. It has all that a `Fit` has, and its total is the number of animals.

    Examples
    --------
    >>> import unseen
    >>> fit = unseen.fit_sites([[9, 8], [0, 0], [0, 1]], family="poisson")
    >>> fit.family, list(fit.sites["known"])
    ('poisson', [9, 0, 1])
    """

    @property
    def design(self) -> str:
        """What a visit records: "counts", "removal" or "presence"."""
        return self.model.design.name

    @property
    def family(self) -> str:
        """The family with the most weight."""
        weights = dict[str, float]()
        for variant, share in zip(self.model.variants, self.posterior.shares, strict=True):
            weights[_family_of(variant.name)] = weights.get(_family_of(variant.name), 0) + share
        return max(weights, key=weights.__getitem__)

    @cached_property
    def families(self) -> pd.DataFrame:
        """Each family's weight over all the ways in which detection may vary, its extra parameter and its sampling."""
        rows = {}
        for family in self.model.settings.families:
            priors = {each.name: each.prior for each in self.model.variants if _family_of(each.name) == family.name}
            own = self.variants.loc[list(priors)]
            row = own.loc[own["weight"].idxmax()].to_dict() | {
                "label": family.label,
                "weight": own["weight"].sum(),
                "log_evidence": log_sum(own["log_evidence"] + np.log(list(priors.values()))),
                "effective_draws": own["effective_draws"].sum(),
                "parameter": "",
            }
            for each in family.scalars:
                found = scalar(self.posterior, each.name)
                row |= {"parameter": each.name, **(found.summary(self.level) if found else {})}
            rows[family.name] = dict.fromkeys(row) | dict.fromkeys(("median", "low", "high"), np.nan) | row
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("family")

    def maximum_likelihood(self, family: str | None = None) -> MaximumLikelihood:
        """The estimates that other programs give.

        Parameters
        ----------
        family
            One of the `families` or of the `variants`. By default it is the family with the most weight, and its
            detection does not vary unless every model's does.

        Returns
        -------
        MaximumLikelihood
            The estimates with their standard errors, the log likelihood and AIC.
        """
        name = family or self.family
        variants = (branch.variant.name for branch in self.posterior.branches)
        return super().maximum_likelihood(next((each for each in variants if _family_of(each) == name), name))

    @property
    def departures(self) -> tuple[str, ...]:
        """Those of the `alternatives` in which animals grow wary from pass to pass."""
        return tuple(self._falls)

    def alternatives(self) -> dict[str, Callable[[], Distribution | Quantity]]:
        """The total under other priors and, for removals, if catchability falls from pass to pass."""
        wary = {name: partial(self._answer_if_wary, name, fall) for name, fall in self._falls.items()}
        return super().alternatives() | wary

    def own_notes(self) -> Iterator[Note]:
        yield from super().own_notes()
        if self.posterior.is_overruled:
            yield Note(
                NoteKind.MODEL,
                "Counts change little from year to year, as when the same animals stay. So the average detection was "
                "learnt from the visits within each year alone.",
            )
        if self._has_a_rate_per_pass:
            yield prior_decides("With a rate for each pass, falling catches may mean few animals left or wary ones")
        if not self.model.design.presence and (
            cell := find_outlier(self.model, self.posterior, stream(self.seed, "outlier"))
        ):
            yield self._outlier_note(*cell)

    def own_details(self) -> Details:
        shared, model = super().own_details(), self.model
        stated = [] if model.is_index or self._has_a_rate_per_pass else [model.design.assumption]
        record = {**shared.record, "design": self.design, "families": lambda: records(self.families)}
        findings = dict(shared.findings)
        if model.design.removes and not model.is_index:
            findings["Detection"] = f"{with_interval(self.detection.summary(self.level))} on one pass"
        return replace(shared, findings=findings, assumptions=[*shared.assumptions, *stated], record=record)

    def brief(self) -> dict[str, Any]:
        return super().brief() | {"family": self.family}

    def _outlier_note(self, unit: int, visit: int) -> Note:
        survey = self.model.records
        count, place = survey.counts[unit, visit], survey.survey.place(survey.sources[unit], visit)
        try:
            refit = self._refitted(self.model.without(unit, visit), "without outlier")
            without = f"Without it the total is {with_interval(refit.total.summary(self.level))}."
        except (InputError, SamplingError):
            without = "Without it there is no reliable answer."
        text = f"The count {count:,.0f} at {place} does not belong with the others at its site."
        return Note(NoteKind.OUTLIER, f"{text} {without} Check it against the field sheet.")

    @property
    def _falls(self) -> dict[str, float]:
        applies = self.model.design.removes and self.model.records.visits.max() > 1 and not self._has_a_rate_per_pass
        return {f"catchability falls {percent(fall)} a pass": fall for fall in _FALLS} if applies else {}

    def _answer_if_wary(self, purpose: str, fall: float) -> Distribution | Quantity:
        return self._answer_of(self.model.with_falling_odds(fall), purpose)

    @cached_property
    def _has_a_rate_per_pass(self) -> bool:
        """Whether these are removals whose detection formula can give each pass any rate at all."""
        if not self.model.design.removes or self.model.records.visits.max() < 2:
            return False
        passes = self.model.records.made[1][:_PASSES_TRIED]
        columns, wanted = (
            self.model.predictors[DETECTION].design[: len(passes), :-1],
            passes[:, None] == np.unique(passes),
        )
        return bool(np.allclose(columns @ np.linalg.lstsq(columns, wanted * 1.0)[0], wanted, atol=1e-6))


def _family_of(variant: str) -> str:
    return variant.partition("+")[0]
