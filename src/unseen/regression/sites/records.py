"""A survey joined with its two formulas: everything that a likelihood needs, checked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.formulas.encoding import offset
from unseen.formulas.formula import Formula
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.regression.years import Panel
from unseen.tables import Survey
from unseen.tables.cells import NUMBER, TIME
from unseen.tables.guards.doubt import Doubt
from unseen.tables.names import fold, is_effort, numbered, plays, suggests_effort
from unseen.tables.options import option

LARGEST_COUNT = 10**6
MOST_VISITS = 1000


@dataclass(frozen=True, eq=False)
class Records:
    """A unit is a site or, where sites come back in several years, each site in each year."""

    survey: Survey
    sources: Array
    """The survey's row for each unit. A year that a site missed borrows that of its nearest year."""
    counts: Array
    """Units × visits, with NaN for a visit not made."""
    panel: Panel | None
    notes: tuple[Note, ...]

    @cached_property
    def ids(self) -> list[str]:
        return self.panel.ids if self.panel else [self.survey.ids[site] for site in self.sources]

    @cached_property
    def visits(self) -> Array:
        """How many visits each unit had."""
        return np.asarray(np.isfinite(self.counts).sum(axis=1))

    @cached_property
    def made(self) -> tuple[Array, ...]:
        """The unit and the visit of each count."""
        return np.nonzero(np.isfinite(self.counts))

    def by_site(self, name: str) -> Array:
        values = site_covariate(self.survey, name)[self.sources]
        return self.panel.filled(values) if self.panel else values

    def by_visit(self, name: str) -> Array:
        units, visits = self.made
        return np.asarray(_visit_covariate(self.survey, name)[self.sources[units], visits])

    def site_place(self, unit: int, name: str) -> str:
        return self.survey.place(self.sources[unit], None, name)

    def visit_place(self, row: int, name: str | None = None) -> str:
        units, visits = self.made
        return self.survey.place(self.sources[units[row]], int(visits[row]), name)


def build_records(survey: Survey, counts: Array, of_sites: Formula, of_visits: Formula, drop_missing: bool) -> Records:
    """`counts` are the survey's, as the model reads them."""
    counts = np.array(counts)
    _check_limits(survey, counts)
    with of_sites.blamed():
        by_site = {name: site_covariate(survey, name) for name in of_sites.names}
    with of_visits.blamed():
        by_visit = {name: _visit_covariate(survey, name) for name in of_visits.names}
        counts[_without_effort(survey, of_visits, by_visit, counts)] = np.nan
    kept, notes = _drop_gaps(survey, counts, by_site, by_visit, drop_missing)
    if not np.isfinite(counts[kept]).any():
        raise InputError("No site has a count, so there is nothing to estimate from. Check the count columns.")
    if survey.years is None or len(np.unique(survey.years[kept])) < 2:
        return Records(survey, kept, counts[kept], None, notes)
    panel = Panel(survey.places[kept], survey.years[kept], survey.place_ids, counts.shape[1])
    sources = kept[panel.sources]
    notes += panel.borrowing_notes({name: values[kept] for name, values in by_site.items()})
    return Records(survey, sources, np.where(panel.listed[:, None], counts[sources], np.nan), panel, notes)


def _visit_covariate(survey: Survey, name: str) -> Array:
    return np.broadcast_to(survey.covariate(name).T, survey.counts.T.shape).T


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
) -> tuple[Array, tuple[Note, ...]]:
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
    gone = np.array(survey.ids, dtype=object)[lost]
    if survey.years is not None:  # a site's other years stand in for one that was dropped
        gone = np.array(survey.place_ids, dtype=object)[np.setdiff1d(survey.places, survey.places[~lost])]
        lost_visits = int(made[lost].sum())
        notes += [f"Dropped for a missing site covariate: {plural(lost_visits, 'visit')}."] if lost_visits else []
    if len(gone):
        notes.append(
            f"Dropped for a missing covariate, and so not in the total: {plural(len(gone), 'site')} ({listed(gone)})."
        )
    return np.flatnonzero(~lost), tuple(Note(NoteKind.READING, note) for note in notes)


def unused_effort(survey: Survey, detection: Formula, named: str | None, removes: bool) -> Doubt | None:
    """Unequal effort passes for unequal abundance. A short last pass looks like a fall in the catches."""
    likely = suggests_effort if removes else is_effort
    efforts = [name for name in survey.names if likely(name) and not numbered(name)] if named is None else [named]
    used, made = set(map(fold, detection.names)), np.isfinite(survey.counts)
    # Once an offset allows for the effort, the same in other units needs no place in the formula.
    allowed_for = any(suggests_effort(name) for node in detection.offsets for name in node.names)
    for name in filter(None, efforts):
        if fold(name) in used or (allowed_for and not named and not plays(name, "effort")):
            continue
        kinds = {column.kind for column in survey.columns(name)}
        if not named and kinds != {NUMBER} and not (kinds == {TIME} and plays(name, "effort")):
            continue
        values = np.where(made, _visit_covariate(survey, name), np.nan)
        spans = np.fmax.reduce(values, axis=1 if removes else None) - np.fmin.reduce(
            values, axis=1 if removes else None
        )
        if named or np.any(spans > 0):
            term = f"offset(log({name if name.isidentifier() else repr(name)}))"
            formula = term if detection.text.strip(" ~") == "1" else f"{detection.text} + {term}"
            problem = (
                "is the effort, but is not used" if named else f"differs between {'passes' if removes else 'visits'}"
            )
            readings = {"it is the effort": option("detection", formula), "it does not matter": option("effort", "")}
            return Doubt(f"{quoted(name)} {problem}.", readings)
    return None
