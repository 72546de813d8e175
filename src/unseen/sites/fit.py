"""A fitted survey. Only the total is worked out at once; everything else waits until it is asked for."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unseen.core.distribution import Distribution
from unseen.core.wording import listed, percent, plural
from unseen.display import Displayed
from unseen.errors import InputError
from unseen.sampling.importance import SamplingError
from unseen.sites import export, prediction, wording
from unseen.sites.checks import FitCheck, check_fit
from unseen.sites.maximum import MaximumLikelihood, maximise
from unseen.sites.notes import fit_notes
from unseen.sites.posterior import Posterior, default_goal, infer
from unseen.sites.summaries import coefficient_table, family_table, interval_levels
from unseen.sites.totals import DrawnTotal, GroupTotals, describe_total, draw_total, site_table
from unseen.tables import ReadOptions


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, so that no result depends on what was asked for before it."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True, eq=False, repr=False)
class SitesFit(Displayed):
    """The result of `fit_sites`. Every `low` and `high` in its tables bounds an equal-tailed interval at `level`."""

    posterior: Posterior
    drawn: DrawnTotal
    level: float
    seed: int
    per: str | None
    call: str
    """The Python that gives this fit again."""

    def __repr__(self) -> str:
        low, high = self.total.interval(self.level)
        return (
            f"<SitesFit: total {self.total.median()} over {plural(self.site_count, 'site')}, "
            f"{percent(self.level)} between {low} and {high}>"
        )

    @cached_property
    def total(self) -> Distribution:
        """The number of animals over all the sites, given what was seen."""
        return self.drawn.distribution()

    @property
    def known(self) -> int:
        """The fewest animals that the data allow."""
        return int(self.posterior.records.known.sum())

    @property
    def site_count(self) -> int:
        """How many sites the total covers."""
        return len(self.posterior.records.kept)

    @property
    def never_visited(self) -> int:
        """How many of those have no count."""
        return int((self.posterior.records.visits == 0).sum())

    @property
    def design(self) -> str:
        return self.posterior.records.design.name

    @property
    def family(self) -> str:
        """The family with the most weight."""
        return self.posterior.leading.model.family.name

    @property
    def formulas(self) -> dict[str, str]:
        return {formula.part: formula.text for formula in self.posterior.records.formulas}

    @property
    def read(self) -> str:
        """One line on what was read."""
        return self.posterior.records.survey.description

    @property
    def effective_draws(self) -> int:
        return round(self.posterior.effective)

    @cached_property
    def sampling_error(self) -> dict[str, float]:
        """By about how many animals the total's `low`, `median` and `high` would differ with another seed (one sd)."""
        return dict(
            zip(("low", "median", "high"), map(self.drawn.sampling_error, interval_levels(self.level)), strict=True)
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return fit_notes(self.posterior, self.drawn, self.check, self.per)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """On the log scale for abundance and the logit scale for detection, in the covariates' own units."""
        return coefficient_table(self.posterior, self.level)

    @cached_property
    def families(self) -> pd.DataFrame:
        """Each family's weight, its extra parameter, and how it was sampled."""
        return family_table(self.posterior, self.level)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """Each site's abundance, and its chance of being occupied."""
        return site_table(self.posterior, self.level, stream(self.seed, "sites"))

    @cached_property
    def effects(self) -> tuple[prediction.Effect, ...]:
        return prediction.effects(self.posterior, self.level, stream(self.seed, "effects"))

    @cached_property
    def check(self) -> FitCheck:
        """The data beside surveys simulated from the fit."""
        return check_fit(self.posterior, self.level, stream(self.seed, "check"))

    @cached_property
    def max_log_likelihood(self) -> float:
        """Of the family with the most weight, with all constants included."""
        return self.maximum_likelihood().log_likelihood

    @property
    def model_in_words(self) -> str:
        return wording.model_in_words(self.posterior)

    @property
    def priors_in_words(self) -> str:
        return wording.priors_in_words(self.posterior)

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return wording.methods_paragraph(self.posterior, self.total, self.level, self.seed)

    def maximum_likelihood(self, family: str | None = None) -> MaximumLikelihood:
        """The estimates and AIC of one of the fitted families, by default the one with the most weight."""
        branches = {branch.model.family.name: branch for branch in self.posterior.branches}
        if (name := family or self.family) not in branches:
            raise InputError(f"The family {name!r} was not fitted. This fit has {listed(branches)}.")
        return maximise(branches[name])

    def totals(self, per: str | None = None) -> GroupTotals:
        """The total for each value of a column that describes the sites, such as region or year."""
        if not isinstance(column := per or self.per, str):
            raise InputError('Name the one column that groups the sites, as in totals("region").')
        return GroupTotals(self.posterior, column, self.level, stream(self.seed, "total"))

    def predict(self, data: object, **reading: Any) -> pd.DataFrame:
        """The number of animals at new sites, one a row, from their abundance covariates."""
        return prediction.predict(
            self.posterior, data, ReadOptions(**reading), self.level, stream(self.seed, "predict")
        )

    def sensitivity(self) -> pd.DataFrame:
        """The total under other coefficient priors, each a fresh fit. One with no sound answer has empty cells."""
        records, prior = self.posterior.records, self.posterior.leading.model.prior
        families = [branch.model.family for branch in self.posterior.branches]
        rows = {"as fitted": describe_total(self.total, self.level)}
        for name, other in prior.alternatives().items():
            rng = stream(self.seed, name)
            try:
                posterior = infer(records, families, other, default_goal(records), rng)
                rows[name] = describe_total(draw_total(posterior, rng).distribution(), self.level)
            except SamplingError:
                rows[name] = {}
        frame = pd.DataFrame(list(rows.values()), pd.Index(rows, name="prior"))
        return frame[["median", "low", "high"]].astype("Int64")

    def to_arviz(self) -> Any:
        """1,000 equally weighted draws and each site's log likelihood, as an ArviZ `DataTree`."""
        return export.to_arviz(self.posterior, self.drawn, stream(self.seed, "arviz"))
