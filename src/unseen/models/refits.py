"""Fits to sites whose detection may vary, and what they would say of slightly different models."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

from unseen.core.distribution import Distribution
from unseen.core.quantity import Quantity
from unseen.core.wording import plural
from unseen.models.variation import with_prior_scaled
from unseen.regression.fit import stream
from unseen.regression.posterior import infer
from unseen.regression.sites.fit import SiteModelType, SurveyFit

_PRIOR_SCALES = {"half": 0.5, "twice": 2}


class VaryingFit(SurveyFit[SiteModelType]):
    def alternatives(self) -> dict[str, Callable[[], Distribution | Quantity]]:
        """The total under other priors, among them those on how much detection varies."""
        others = super().alternatives()
        for word, scale in _PRIOR_SCALES.items():
            model, name = copy(self.model), f"detection expected to vary {word} as much"
            model.variants = [with_prior_scaled(variant, scale) for variant in self.model.variants]
            if model.variants != list(self.model.variants):
                others[name] = partial(self._answer_of, model, name)
        return others

    def conclusion(self) -> str:
        """It says if some of the sites were only predicted."""
        covered = f" It covers {plural(self.site_count, 'site')}, {self.never_visited:,} of them never visited."
        return super().conclusion() + (covered if self.never_visited and not self.yearly else "")

    def _refitted(self, model: SiteModelType, purpose: str) -> Self:
        return replace(self, posterior=infer(model, self.posterior.prior, None, stream(self.seed, purpose)))

    def _answer_of(self, model: SiteModelType, purpose: str) -> Distribution | Quantity:
        return self._refitted(model, purpose).answer
