"""The number at a site is Poisson or wider, with log mean from one formula; detection follows another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from unseen.core.validation import choose
from unseen.formulas.formula import Formula
from unseen.models.families import DISPERSION, FAMILIES, FAMILY_CHOICES, draw_abundance, habitable
from unseen.models.nmixture.fit import SitesFit
from unseen.models.nmixture.likelihood import ABUNDANCE, SummedSites
from unseen.models.nmixture.recordings import SITE_DESIGNS
from unseen.models.nmixture.ridge import Ridge
from unseen.models.variation import (
    BETWEEN_SITES,
    BETWEEN_VISITS,
    VaryingSites,
    chosen_variations,
    draw_detection,
    has,
    mean_over_sites,
    varied,
)
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Abundance, Parameter, Values, Variant
from unseen.regression.protocol import Batch
from unseen.regression.request import Request
from unseen.regression.sites.model import SiteModel, SiteSettings
from unseen.tables import Recording, Survey

_LARGEST_SURVEY_FOR_SINGLE = 1e6  # animals counted; like sites round alike, so their errors can add up


def fit_sites(
    data: object,
    abundance: str = "1",
    detection: str = "1",
    design: str | None = None,
    family: str = "auto",
    coefficient_prior: str | None = None,
    seed: int = 0,
    *,
    detection_varies: str | None = None,
    **options: Any,
) -> SitesFit:
    """Estimate the number of animals over many sites, each visited several times.

    Parameters
    ----------
    data
        A file, a pandas or polars data frame, or a sites × visits array.
    abundance, detection
        Formulas as in R, for the log of a site's mean abundance and the logit of one animal's chance of detection.
        Either can hold random effects, as in (1|block).
    design
        "counts", "removal" or "presence". Left out, it is counts, unless the values say otherwise.
    family
        "poisson", "negbinomial", "zip", or "auto" to weigh all three by their evidence.
    coefficient_prior
        Such as "normal(0, 2)", for every coefficient in the covariates' own units. The default is scaled to the data.
    seed
        The same seed gives the same result.
    detection_varies
        Whether detection varies beyond its formula: "no", by "visit", by "site", or "auto" to weigh all three by their
        evidence. Left out it is "auto", unless `family` names one family, when it is "no".
    options
        `level` (0.95) for the intervals in the tables; `draws`, the least number of effective draws (1,000 to 5,000
        by the size of the survey); `drop_missing` to leave out visits and sites that lack a covariate; `per`, a column
        whose groups of sites each get a total; `units`, as in {"area": "ha"}; and any of `unseen.tables.ReadOptions`.

    Returns
    -------
    SitesFit
        Its `total` is the number of animals over all the sites or, with several years, in the last one.

    Examples
    --------
    >>> fit = fit_sites([[9, 8], [0, 0], [0, 1]])
    >>> fit.known, fit.total.cdf(9)
    (10, 0.0)
    """
    given = {ABUNDANCE: abundance, DETECTION: detection, "design": design, "family": family}
    request = Request.of(
        NMixture, **given, detection_varies=detection_varies, coefficient_prior=coefficient_prior, seed=seed, **options
    )
    fit: SitesFit = request.fit_source(data)
    return fit


class NMixtureSettings(SiteSettings):
    def __init__(
        self,
        abundance: str = "1",
        detection: str = "1",
        design: str | None = None,
        family: str = "auto",
        detection_varies: str | None = None,
        drop_missing: bool = False,
        units: Any = None,
    ) -> None:
        self.design = choose("design", "counts" if design is None else design, SITE_DESIGNS)
        self.families = choose("family", family, FAMILY_CHOICES)
        if detection_varies is None:
            detection_varies = "auto" if len(self.families) > 1 else "no"
        self.variations = chosen_variations(detection_varies, ["no", "visit", "site"])
        recording = Recording(removes=self.design.removes, presence=self.design.presence, named=design is not None)
        super().__init__(Formula(ABUNDANCE, abundance), detection, recording, drop_missing, units)

    def variants(self, variations: Sequence[str]) -> list[Variant]:
        """Simplest first. The families weigh the same beforehand."""
        # No two visits to a site are quite alike, and counts are more easily misled by that than by anything else.
        weights = {by: 2 if by == "visit" and not self.design.presence else 1 for by in variations}
        pairs = [(family, by) for by in variations for family in self.families]
        if self.design.presence and len(variations) > 1:
            # A yes or no cannot tell clumped animals from uneven visits, so the pair adds only a second, false peak.
            pairs = [(family, by) for family, by in pairs if by != "visit" or DISPERSION not in family.scalars]
        sums = {family: sum(weights[by] for other, by in pairs if other == family) for family in self.families}
        return [replace(varied(family, by), prior=weights[by] / sums[family]) for family, by in pairs]


class NMixture(SiteModel):
    function, fit_type, settings_type = "fit_sites", SitesFit, NMixtureSettings
    total_label = "Total over all sites"
    parameter = Parameter(ABUNDANCE, "log", "Animals per site", level_sd=2.5, slopes_sd=2.5)

    def __init__(self, survey: Survey, settings: NMixtureSettings) -> None:
        self.design = settings.design
        self.label, self.story = self.design.label, self.design.story
        super().__init__(survey, settings)
        self.variants = settings.variants(["no"] if self.is_index else settings.variations)
        if not self.is_index:
            sites, visits = (predictor.design for predictor in self.predictors.values())
            self.shear = Ridge(sites[self.records.made[0]], visits, self.design.passes(self.records.counts))

    @cached_property
    def known(self) -> Array:
        return self.design.known(self.records.counts).astype(np.int64)

    def without(self, unit: int, visit: int) -> "NMixture":
        """The same model, had this count not been made."""
        counts = self.records.survey.counts.copy()
        counts[self.records.sources[unit], visit] = np.nan
        return NMixture(replace(self.records.survey, counts=counts), self.settings)

    def with_falling_odds(self, fall: float) -> "NMixture":
        """The same model, with the odds of capture lower by this share on each pass than on the one before."""
        survey = self.records.survey
        wariness = (1 - fall) ** (np.isfinite(survey.counts).cumsum(axis=1) - 1)
        return NMixture(
            replace(survey, effort=wariness * (1 if survey.effort is None else survey.effort)), self.settings
        )

    def second_opinion(self, leading: Variant) -> "NMixture | None":
        """Each year of a site as if it were another site, so that only visits within a year tell of detection.

        With a lasting effect for each site, the model takes each year's animals to be a new draw. Where the same ones
        stay, counts change too little for that, which it would read as a few being seen out of very many.
        """
        are_counts = not (self.design.removes or self.design.presence)
        if not (self.records.panel and are_counts and self.predictors[DETECTION].has_level):
            return None
        other = NMixture(self.records.survey, self.settings)
        other.predictors = {name: replace(predictor, factors=()) for name, predictor in other.predictors.items()}
        by = "visit" if has(leading, BETWEEN_VISITS) else "site" if has(leading, BETWEEN_SITES) else "no"
        other.variants = [varied(FAMILIES["negbinomial"], by)]
        return other

    def prior_centre(self) -> float:
        """With detection near a half, twice the number known to be there."""
        return float(np.log((2 * self.known.sum() + 1) / np.count_nonzero(self.records.visits)))

    def batches(self, variant: Variant) -> Sequence[Batch]:
        if has(variant, BETWEEN_VISITS):
            return self._varying_by_visit
        if has(variant, BETWEEN_SITES):
            return list(map(VaryingSites, self._textbook))
        return self._textbook

    @cached_property
    def _varying_by_visit(self) -> Sequence[Batch]:
        return list(map(self.design.varying_by_visit, self._textbook))

    @cached_property
    def _textbook(self) -> Sequence[SummedSites]:
        batches = list(self.design.batches(self.records.counts, self.visit_rows))
        if np.nansum(self.records.counts) > _LARGEST_SURVEY_FOR_SINGLE:
            for batch in batches:
                batch.precision = np.float64
        return batches

    def expected(self, values: Values) -> Array:
        return super().expected(values) * habitable(values)

    def draw_unsurveyed(self, values: Values, rng: np.random.Generator) -> Abundance:
        return draw_abundance(super().expected(values), values, rng)

    def simulate(self, values: Values, rng: np.random.Generator) -> Array:
        animals = self.draw_unsurveyed(values, rng).drawn(rng).astype(np.int64)
        return self.design.simulate(animals, draw_detection(values, rng), rng)

    def expected_counts(self, values: Values) -> Array:
        means = super().expected(values)
        return mean_over_sites(lambda chances: self.design.expected(means, chances, values), values) * habitable(values)
