"""Occupancy: how many sites are occupied, given that the species was found at only some (MacKenzie and others, 2002).

A site is occupied with chance ψ. At an occupied site, visit j finds the species with chance pⱼ; at any other it never
does. So the likelihood of a site's record y is

    ψ · Πⱼ pⱼ^yⱼ (1 − pⱼ)^(1 − yⱼ)  +  (1 − ψ) if it was never found.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from unseen.core.exhibits import Details, Exhibit, Graph, Series, records
from unseen.core.quantity import Quantity
from unseen.core.wording import percent, plural, with_interval
from unseen.formulas.formula import Formula
from unseen.models.detection import misses
from unseen.models.refits import VaryingFit
from unseen.models.variation import BETWEEN_SITES, VaryingSites, chosen_variations, draw_detection, has, mean_over_sites
from unseen.numerics.arrays import Array
from unseen.regression.fit import stream
from unseen.regression.maximum import MaximumLikelihood
from unseen.regression.parameters import DETECTION, Abundance, Parameter, Values, Variant
from unseen.regression.protocol import Batch
from unseen.regression.request import Request
from unseen.regression.sites.model import SiteBatch, SiteModel, SiteSettings
from unseen.tables import Recording

OCCUPANCY = "occupancy"

_VARIANTS = {
    "no": Variant("constant", "the same detection at like sites"),
    "site": Variant("site", "detection varies by site", (BETWEEN_SITES,)),
}
_ASSUMPTION = (
    "Each site is taken to be occupied throughout or not at all, and the species never to be recorded in error."
)
_MOST_EMPTY_VISITS = 1000
_IMAGINED_SITES, _IMAGINED_DRAWS = 200, 500


def fit_occupancy(
    data: object,
    occupancy: str = "1",
    detection: str = "1",
    *,
    detection_varies: str = "auto",
    **options: Any,
) -> "OccupancyFit":
    """Estimate how many sites are occupied, from repeated visits that found the species or did not.

    Parameters
    ----------
    data
        A file, a data frame or a sites × visits array, as for `fit_sites`. A count above 0 is a detection.
    occupancy, detection
        Formulas as in R, for the logit of a site's chance of being occupied and of one visit's chance of finding it.
    detection_varies
        Whether detection differs between sites beyond its formula: "no" for the textbook model, "site", or "auto" to
        weigh both by their evidence.
    options
        As for `fit_sites`.

    Returns
    -------
    OccupancyFit
        Its `total` is the number of occupied sites.

    Examples
    --------
    >>> fit = fit_occupancy([[1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
    >>> fit.known, fit.total.interval()
    (2, (2, 4))
    """
    given = {OCCUPANCY: occupancy, DETECTION: detection, "detection_varies": detection_varies}
    fit: OccupancyFit = Request.of(Occupancy, **given, **options).fit_source(data)
    return fit


class OccupancySettings(SiteSettings):
    def __init__(
        self,
        occupancy: str = "1",
        detection: str = "1",
        detection_varies: str = "auto",
        drop_missing: bool = False,
        units: Any = None,
    ) -> None:
        recording = Recording(presence=True, named=True)
        super().__init__(Formula(OCCUPANCY, occupancy), detection, recording, drop_missing, units)
        self.variations = chosen_variations(detection_varies, ["no", "site"])


class OccupancyBatch(SiteBatch):
    block, precision = 80_000, np.float32

    def log_likelihood(self, values: Values) -> Array:
        return self._given_data(values)[0]

    def draw(self, values: Values, rng: np.random.Generator) -> tuple[Array, Abundance]:
        logs, log_if_occupied = self._given_data(values)
        occupied = np.exp(np.minimum(log_if_occupied - logs, 0))
        return logs, Abundance((rng.random(logs.shape) < occupied) * 1.0, np.zeros(logs.shape), occupied)

    def slopes(self, values: Values) -> tuple[Array, Mapping[str, Array]]:
        logs, log_if_occupied = self._given_data(values)
        occupied = np.exp(log_if_occupied - logs)
        by_detection = occupied * (self.counts - expit(values[DETECTION]))
        return logs, {OCCUPANCY: occupied - expit(values[OCCUPANCY]), DETECTION: by_detection}

    def _given_data(self, values: Values) -> tuple[Array, Array]:
        """Each site's log likelihood, and the part of it in which the site is occupied."""
        logits, log_odds = values[DETECTION], values[OCCUPANCY]
        # Finding the species is as likely as missing it would be at the opposite logit.
        log_records = misses(logits * (1 - 2 * self.counts).astype(logits.dtype)).log_missed
        log_occupied = np.minimum(log_odds, 0) - np.log(1 + np.exp(-np.abs(log_odds)))
        logs, empty = (log_if_occupied := log_occupied + log_records).copy(), ~self.counts.any(axis=(0, 2))
        logs[empty] = np.log(np.exp(logs[empty]) + np.exp((log_occupied - log_odds)[empty]))
        return logs, log_if_occupied


class OccupancyFit(VaryingFit["Occupancy"]):
    """The result of `fit_occupancy`. It has all that a `Fit` has, and its total is the number of occupied sites.

    Examples
    --------
    >>> fit = fit_occupancy([[1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
    >>> fit.share.interval(), list(fit.sites["found"])
    ((0.5, 1.0), [True, False, True, False])
    """

    @property
    def noun(self) -> str:
        return super().noun.replace("over ", "occupied of ", 1)

    @cached_property
    def share(self) -> Quantity:
        """The share of the sites that are occupied."""
        values = self.drawn.values / self.site_count
        return Quantity(values.ravel(), np.broadcast_to(self.drawn.weights, values.shape).ravel())

    @cached_property
    def sites(self) -> pd.DataFrame:
        """Each site's visits, whether it was `found` there, and its chance of being `occupied`."""
        table = self.site_table()
        return table.assign(found=table["known"] > 0)[["visits", "found", "occupied"]]

    @cached_property
    def empty_visits(self) -> int | None:
        """How many visits that find nothing make absence `level` sure, at a site like these; None if over 1,000."""
        model, rng = self.model, stream(self.seed, "empty visits")
        rows = rng.integers(len(model.records.made[0]), size=_IMAGINED_SITES)
        terms = model.terms({OCCUPANCY: model.records.made[0][rows], DETECTION: rows})
        values = [terms.at(draws) for draws in self.posterior.evenly(_IMAGINED_DRAWS, rng)]
        hidden = expit(np.hstack([each[OCCUPANCY] for each in values]))
        # Each imagined site has one chance of detection, and its own effect on it, for all its visits.
        lone = (Values(each.variant, {**each.named, DETECTION: each[DETECTION][None]}) for each in values)
        missed = 1 - np.hstack([draw_detection(each, rng)[0] for each in lone])
        absent = 1 - hidden.mean()
        for visits in range(_MOST_EMPTY_VISITS + 1):
            if absent / (absent + hidden.mean()) >= self.level:
                return visits
            hidden *= missed
        return None

    def maximum_likelihood(self, family: str | None = None) -> MaximumLikelihood:
        """The estimates that other programs give.

        Parameters
        ----------
        family
            One of the `variants`; by default the textbook model, if it was fitted.

        Returns
        -------
        MaximumLikelihood
            The estimates with their standard errors, the log likelihood and AIC.
        """
        return super().maximum_likelihood(family or self.model.variants[0].name)

    def own_details(self) -> Details:
        shared, share = super().own_details(), self.share.summary(self.level)
        if self.model.is_index:
            return replace(shared, exhibits={})
        missed = {end: value - self.known for end, value in self.total.summary(self.level).items()}
        visits = "over 1,000 visits" if self.empty_visits is None else plural(self.empty_visits, "visit")
        findings = {
            "Share occupied": "{} ({} to {})".format(*map(percent, share.values())),
            "Occupied but never found": f"{with_interval(missed)}, beyond the {self.known:,} where it was found",
            "Detection": shared.findings["Detection"],
            "Absence": f"{visits} with nothing found would make it {percent(self.level)} sure at a site like these",
        }
        sites = Exhibit("Each site", "Each site's chance of being occupied, in rank order.", self._ranked_sites)
        record = {**shared.record, "share": share, "empty_visits": self.empty_visits, "each_site": records(self.sites)}
        return replace(
            shared,
            findings=findings,
            assumptions=[*shared.assumptions, _ASSUMPTION],
            record=record,
            exhibits={"sites": sites},
        )

    def _ranked_sites(self) -> Graph:
        chances = np.sort(self.sites["occupied"].to_numpy())
        series = Series("", np.arange(1, len(chances) + 1), chances, "points")
        return Graph("Each site, in rank order", "Chance that it is occupied", [series])


class Occupancy(SiteModel):
    function, fit_type, settings_type = "fit_occupancy", OccupancyFit, OccupancySettings
    label = "occupancy model"
    story = "A site is occupied or not throughout, and each visit to an occupied one finds the species independently."
    total_label = "Occupied sites"
    steady_curvature = False  # toward low detection ψ nears 1, where the data no longer hold its coefficients
    # The chance at a typical site is then close to uniform.
    parameter = Parameter(OCCUPANCY, "logit", "Chance of being occupied", level_sd=1.6, slopes_sd=2.5)

    @cached_property
    def variants(self) -> Sequence[Variant]:  # type: ignore[override]
        return [_VARIANTS[by] for by in (["no"] if self.is_index else self.settings.variations)]

    @cached_property
    def known(self) -> Array:
        return np.asarray((self.records.counts > 0).any(axis=1), dtype=np.int64)

    def prior_centre(self) -> float:
        return 0.0

    def batches(self, variant: Variant) -> Sequence[Batch]:
        if has(variant, BETWEEN_SITES):
            return [VaryingSites(batch) for batch in self._textbook]
        return self._textbook

    @cached_property
    def _textbook(self) -> Sequence[Batch]:
        return self.site_batches(OccupancyBatch)

    def draw_unsurveyed(self, values: Values, rng: np.random.Generator) -> Abundance:
        chances = self.expected(values)
        return Abundance((rng.random(chances.shape) < chances) * 1.0, np.zeros(chances.shape), chances)

    def simulate(self, values: Values, rng: np.random.Generator) -> Array:
        chances = draw_detection(values, rng) * self.draw_unsurveyed(values, rng).fixed
        return np.asarray(rng.random(chances.shape) < chances, dtype=int)

    def expected_counts(self, values: Values) -> Array:
        return np.asarray(self.expected(values) * mean_over_sites(np.asarray, values))
