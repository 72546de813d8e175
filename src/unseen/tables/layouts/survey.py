"""Counts at many sites, from a wide or a long table, with covariates read on demand."""

from dataclasses import dataclass, field

import numpy as np

from unseen.core.notes import Note
from unseen.core.wording import listed, quoted
from unseen.errors import InputError
from unseen.numerics.arrays import Array
from unseen.tables.column import Column, alike
from unseen.tables.names import same_name
from unseen.tables.options import ReadOptions


@dataclass(frozen=True)
class Cells:
    """Where one variable is written: in a single column, or in one column (or none) for each visit."""

    columns: list[Column | None]
    # The position in the column for each site, or for each site and visit; -1 where the table has no row.
    index: Array
    as_text: bool = False

    def read(self, options: ReadOptions, as_text: bool) -> Array:
        series = iter(alike(list(filter(None, self.columns))))
        parsed = [
            next(series).covariate(options, as_text or self.as_text) if column else None for column in self.columns
        ]
        blank = np.array([None if any(part is not None and part.dtype == object for part in parsed) else np.nan])
        parts = [blank if part is None else np.append(part, blank)[self.index] for part in parsed]
        return parts[0] if len(parts) == 1 else np.column_stack(np.broadcast_arrays(*parts))


@dataclass(frozen=True, eq=False)
class Survey:
    """A checked survey. Each year of a site is a unit with its own row.

    Attributes
    ----------
    ids, visits
        The names of the units and of the visits.
    counts
        Units × visits, with NaN for a visit that was not made.
    description, notes
        One line on what was read, and what was left out.
    years
        Each unit's year, or None unless some site comes back in several.
    places, place_ids
        Each unit's lasting site, as a position among the names of those.
    effort
        Units × visits, where 1 is a whole occasion, if the layout itself knows that some were shorter.

    Examples
    --------
    >>> from unseen.tables import read_survey, read_table
    >>> survey = read_survey(read_table("examples/birds.csv"))
    >>> survey.counts.shape, survey.covariate("wind").shape, survey.years
    ((80, 3), (80, 3), None)
    """

    ids: tuple[str, ...]
    visits: tuple[str, ...]
    counts: Array
    description: str
    notes: tuple[Note, ...]
    years: Array | None
    places: Array
    place_ids: tuple[str, ...]
    effort: Array | None
    _counts: Cells = field(repr=False)
    _covariates: dict[str, list[Cells]] = field(repr=False)
    _options: ReadOptions = field(repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """The covariates on offer."""
        return tuple(self._covariates)

    def covariate(self, name: str) -> Array:
        """Values by site if they never change within one, else by site and visit.

        Numbers are floats with NaN for missing, and text is objects with None. Dates are days since 1970-01-01,
        and times of day are hours.

        Parameters
        ----------
        name
            A column, or the stem of numbered ones.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> from unseen.tables import read_survey, read_table
        >>> read_survey(read_table("examples/birds.csv")).covariate("elevation")[:2]
        array([1300., 1020.])
        """
        values = [self._read(name, cells) for cells in self._find(name)]
        if any(not np.array_equal(values[0].astype(str), other.astype(str)) for other in values[1:]):
            places = " and ".join(self._place(cells, 0, None) for cells in self._find(name))
            raise InputError(f"{quoted(name)} could be either of two columns that differ ({places}). Rename one.")
        return values[0]

    def columns(self, name: str) -> list[Column]:
        """The columns in which a covariate is written."""
        return list(filter(None, self._find(name)[0].columns))

    def place(self, site: int, visit: int | None = None, name: str | None = None) -> str:
        """The file, row and column of a count, or of the covariate `name`. Sites and visits count from 0."""
        return self._place(self._counts if name is None else self._find(name)[0], site, visit)

    def _find(self, name: str) -> list[Cells]:
        if not (matches := same_name(name, self.names)):
            raise InputError(f"There is no covariate {quoted(name)}. The choices are: {listed(self.names) or 'none'}.")
        return [cells for match in matches for cells in self._covariates[match]]

    def _read(self, name: str, cells: Cells) -> Array:
        if not cells.columns:
            return np.tile(np.array(self.visits, dtype=object), (len(self.ids), 1))
        spellings = [name, *(column.name for column in cells.columns if column)]
        values = cells.read(self._options, as_text=any(same_name(each, self._options.text) for each in spellings))
        if values.ndim == 1:
            return values
        known = np.not_equal(values, np.array(None)) if values.dtype == object else ~np.isnan(values)
        first: Array = values[np.arange(len(values)), known.argmax(axis=1)]
        # A gap at a visit that was made stays a gap, rather than being filled from another visit.
        matters = (known | ~np.isnan(self.counts)) & known.any(axis=1, keepdims=True)
        return values if (matters & (values != first[:, None])).any() else first

    def _place(self, cells: Cells, site: int, visit: int | None) -> str:
        columns = cells.columns or self._counts.columns
        some = next(filter(None, columns))
        column = some if len(columns) == 1 else None if visit is None else columns[visit]
        positions = np.atleast_1d(cells.index[site])
        position = positions[(positions >= 0).argmax() if visit is None or len(positions) == 1 else visit]
        at_visit = "" if visit is None else f", visit {self.visits[visit]}"
        if position < 0:
            return f"{some.source}, which has no row for site {quoted(self.ids[site])}{at_visit}"
        return column.place(position) if column else f"{some.source}, row {some.rows[position]}{at_visit}"
