"""A survey joined with its two formulas: everything that the likelihood needs, checked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.formulas.encoding import offset
from unseen.formulas.formula import Formula
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.sites.designs import Design
from unseen.sites.likelihood import Batch
from unseen.sites.predictor import Predictor, build_predictor
from unseen.sites.ridge import Ridge
from unseen.tables import Survey
from unseen.tables.cells import NUMBER, TIME
from unseen.tables.names import fold, numbered, plays, suggests_effort

LARGEST_COUNT = 10**6
MOST_VISITS = 1000
_WIDEST_OFFSET = 30


@dataclass(frozen=True, eq=False)
class Records:
    survey: Survey
    design: Design
    kept: Array
    """Which of the survey's sites the model covers."""
    counts: Array
    abundance: Predictor
    detection: Predictor
    site_matrix: Array
    visit_matrix: Array
    """Sites × visits × columns, zero for a visit not made."""
    notes: tuple[str, ...]

    @property
    def ids(self) -> list[str]:
        return [self.survey.ids[site] for site in self.kept]

    @property
    def formulas(self) -> tuple[Formula, Formula]:
        return self.abundance.encoding.formula, self.detection.encoding.formula

    @cached_property
    def visits(self) -> Array:
        """How many visits each site had."""
        return np.asarray(np.isfinite(self.counts).sum(axis=1))

    @cached_property
    def known(self) -> Array:
        return self.design.known(self.counts).astype(np.int64)

    @cached_property
    def batches(self) -> tuple[Batch, ...]:
        return tuple(self.design.batches(self.counts, self.site_matrix, self.visit_matrix))

    @cached_property
    def ridge(self) -> Ridge:
        return Ridge(np.isfinite(self.counts), self.site_matrix, self.visit_matrix, self.design.passes(self.counts))

    @cached_property
    def cost(self) -> int:
        """Roughly the work in one evaluation of the likelihood."""
        return sum(len(batch.sites) * (batch.sum.cost + self.counts.shape[1]) for batch in self.batches)


def refuse_unused_effort(survey: Survey, detection: Formula, named: str | None) -> None:
    """A short last pass looks like a fall in the catches, and so lowers the total."""
    efforts = [named] if named else [name for name in survey.names if suggests_effort(name) and not numbered(name)]
    used = set(map(fold, detection.names))
    # Once an offset allows for the effort, the same in other units needs no place in the formula.
    allowed_for = any(suggests_effort(name) for node in detection.offsets for name in node.names)
    for name in efforts:
        if fold(name) in used or (allowed_for and not named and not plays(name, "effort")):
            continue
        kinds = {column.kind for column in survey.columns(name)}
        is_amount = kinds == {NUMBER} or (kinds == {TIME} and plays(name, "effort"))
        if named or (is_amount and survey.covariate(name).ndim == 2):
            written = name if name.isidentifier() else f"`{name}`"
            raise InputError(
                f"{quoted(name)} {'is the effort, but is not used' if named else 'differs between passes'}. Allow for "
                f"it with the `detection` option (--detection='offset(log({written}))'), or leave it out with "
                '`--columns.effort=""`.'
            )


def build_records(
    survey: Survey, design: Design, abundance: Formula, detection: Formula, drop_missing: bool
) -> Records:
    counts = np.array(design.recorded(survey.counts))
    _check_limits(survey, counts)
    with abundance.blamed():
        by_site = {name: site_covariate(survey, name) for name in abundance.names}
    with detection.blamed():
        by_visit = {name: np.broadcast_to(survey.covariate(name).T, counts.T.shape).T for name in detection.names}
        counts[_without_effort(survey, detection, by_visit, counts)] = np.nan
    kept, notes = _drop_gaps(survey, counts, by_site, by_visit, drop_missing)
    counts = counts[kept]
    sites, visits = np.nonzero(np.isfinite(counts))
    if not sites.size:
        raise InputError("No site has a count, so there is nothing to estimate from. Check the count columns.")

    visited = np.isfinite(counts).any(axis=1)
    # With detection near a half, twice the number known to be there is a fair centre for the prior.
    level = np.log((2 * design.known(counts).sum() + 1) / visited.sum())
    site_predictor, site_matrix = build_predictor(
        abundance,
        {name: values[kept] for name, values in by_site.items()},
        lambda row, name: survey.place(kept[row], None, name),
        visited,
        level,
    )
    visit_predictor, rows = build_predictor(
        detection,
        {name: values[kept[sites], visits] for name, values in by_visit.items()},
        lambda row, name: survey.place(kept[sites[row]], int(visits[row]), name),
        np.ones(sites.size, bool),
        0,
    )
    _check_offset(abundance, site_matrix)
    _check_offset(detection, rows)
    visit_matrix = np.zeros((*counts.shape, rows.shape[1]))
    visit_matrix[sites, visits] = rows
    return Records(survey, design, kept, counts, site_predictor, visit_predictor, site_matrix, visit_matrix, notes)


def site_covariate(survey: Survey, name: str) -> Array:
    """A covariate that must have one value for each site."""
    values = survey.covariate(name)
    if values.ndim == 1:
        return values
    present = ~is_missing(values)
    first: Array = values[np.arange(len(values)), present.argmax(axis=1)]
    if (differs := present & (values != first[:, None])).any():
        site, visit = np.argwhere(differs)[0].tolist()
        raise InputError(
            f"{quoted(name)} changes between visits to one site ({survey.place(site, visit, name)}), "
            "so it does not describe the site. Correct it, or use it for detection."
        )
    return first


def _check_limits(survey: Survey, counts: Array) -> None:
    if counts.shape[1] > MOST_VISITS:
        raise InputError(f"The survey has {counts.shape[1]:,} visits a site; the limit is {MOST_VISITS:,}. Pool some.")
    if (huge := counts > LARGEST_COUNT).any():
        site, visit = np.argwhere(huge)[0].tolist()
        raise InputError(
            f"The count {counts[site, visit]:,.0f} at {survey.place(site, visit)} is above the limit of "
            f"{LARGEST_COUNT:,}. Check it for a typing slip."
        )


def _check_offset(formula: Formula, matrix: Array) -> None:
    if np.abs(matrix[:, -1]).max() > _WIDEST_OFFSET:
        with formula.blamed():
            raise InputError("the offset varies too much to be a logarithm. Write it as offset(log(...))")


def _without_effort(survey: Survey, detection: Formula, by_visit: dict[str, Array], counts: Array) -> Array:
    """Visits whose offset is log 0: they could not have detected anything, so they were not made."""
    flat = {name: values.ravel() for name, values in by_visit.items()}
    idle = np.isneginf(offset(detection, flat, counts.size, {})).reshape(counts.shape)
    if (seen := idle & (counts > 0)).any():
        site, visit = np.argwhere(seen)[0].tolist()
        raise InputError(
            f"the count at {survey.place(site, visit)} is above 0, but its effort is 0. Correct one of them"
        )
    return idle


def _drop_gaps(
    survey: Survey, counts: Array, by_site: dict[str, Array], by_visit: dict[str, Array], allowed: bool
) -> tuple[Array, tuple[str, ...]]:
    """Blank the counts that lack a covariate, and give the sites to keep, with notes on what was left out."""
    made = np.isfinite(counts)
    site_gaps = {name: is_missing(values) for name, values in by_site.items()}
    gaps = {name: made & gap[:, None] for name, gap in site_gaps.items()}
    for name, values in by_visit.items():
        gaps[name] = gaps.get(name, False) | (made & is_missing(values))
    for name, gap in gaps.items():
        if gap.any() and not allowed:
            site, visit = np.argwhere(gap)[0].tolist()
            raise InputError(
                f"{quoted(name)} is missing for {plural(int(gap.sum()), 'visit')} with a count, first at "
                f"{survey.place(site, visit, name)}. Fill it in, or leave those out with the `drop_missing` option "
                "(`--drop-missing`)."
            )
        counts[gap] = np.nan

    lost = np.any([np.zeros(len(counts), bool), *site_gaps.values()], axis=0)
    notes = []
    if dropped := int((made & np.isnan(counts))[~lost].sum()):
        notes.append(f"Dropped for a missing covariate: {plural(dropped, 'visit')}.")
    if lost.any():
        names = listed(survey.ids[site] for site in np.flatnonzero(lost))
        notes.append(
            f"Dropped for a missing covariate, and so not in the total: {plural(int(lost.sum()), 'site')} ({names})."
        )
    return np.flatnonzero(~lost), tuple(notes)
