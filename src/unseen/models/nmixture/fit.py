"""A fit of abundance at many sites."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unseen.core.exhibits import Details, records
from unseen.core.notes import Note
from unseen.numerics.logspace import log_sum
from unseen.regression.maximum import MaximumLikelihood
from unseen.regression.notes import prior_decides
from unseen.regression.parameters import DETECTION
from unseen.regression.sites.fit import SurveyFit
from unseen.regression.summaries import scalar

if TYPE_CHECKING:
    from unseen.models.nmixture.model import NMixture  # noqa: F401

_PASSES_TRIED = 2000


class SitesFit(SurveyFit["NMixture"]):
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
        return str(self.families["weight"].idxmax())

    @cached_property
    def families(self) -> pd.DataFrame:
        """Each family's weight over all the ways in which detection may vary, its extra parameter and its sampling."""
        rows = {}
        for family in self.model.settings.families:
            own = self.variants.loc[[name for name in self.variants.index if _family_of(name) == family.name]]
            row = own.loc[own["log_evidence"].idxmax()].to_dict() | {
                "label": family.label,
                "weight": own["weight"].sum(),
                "log_evidence": log_sum(own["log_evidence"]) - np.log(len(own)),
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
        return super().maximum_likelihood(
            next((each for each in self.variants.index if _family_of(each) == name), name)
        )

    def own_notes(self) -> Iterator[Note]:
        yield from super().own_notes()
        if self.model.design.removes and self.model.records.visits.max() > 1 and self._has_a_rate_per_pass():
            yield prior_decides("With a rate for each pass, falling catches may mean few animals left or wary ones")

    def own_details(self) -> Details:
        shared = super().own_details()
        return replace(shared, record={**shared.record, "design": self.design, "families": records(self.families)})

    def brief(self) -> dict[str, Any]:
        return super().brief() | {"family": self.family}

    def _has_a_rate_per_pass(self) -> bool:
        """Whether the detection formula can give each pass any rate at all."""
        passes = self.model.records.made[1][:_PASSES_TRIED]
        columns, wanted = (
            self.model.predictors[DETECTION].design[: len(passes), :-1],
            passes[:, None] == np.unique(passes),
        )
        return bool(np.allclose(columns @ np.linalg.lstsq(columns, wanted * 1.0)[0], wanted, atol=1e-6))


def _family_of(variant: str) -> str:
    return variant.partition("+")[0]
