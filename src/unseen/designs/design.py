"""What the built-in designs share: reading a file, and being built from other observations."""

import copy
import inspect
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from unseen import tables
from unseen.core.distribution import Distribution
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta

Seed = int | np.random.Generator | None


class Design(Observation):
    """An observation that users make, by hand or from a file."""

    noun = "in all"  # follows the number in "Probably 44 socks"
    method: str  # the likelihood, as a sentence for a paper
    layout: str  # the function in `tables` that finds this design's data
    sheet: "tables.Sheet | None" = None  # what was read, if it came from a file

    @classmethod
    def read(cls, source: Any, **options: Any) -> Self:
        """Read the design's data from a table.

        Parameters
        ----------
        source
            A file or a data frame.
        options
            The design's own, and those of `ReadOptions`.

        Returns
        -------
        Design
            Its `sheet` says what was read.

        Examples
        --------
        >>> import pandas as pd, unseen
        >>> unseen.Removals.read(pd.DataFrame({"pass": [1, 2, 3], "catch": [38, 26, 12]})).catches
        (38, 26, 12)
        """
        reading, own = split_options(options)
        sheet = cls._read_sheet(tables.read_table(source, reading), reading, own)
        if own and (unknown := own.keys() - inspect.signature(cls).parameters.keys()):
            raise InputError(f"{cls.__name__}.read has no option called {shown(min(unknown))}.")
        design = cls(**{**sheet.arguments, **own})
        overruled = [
            Note(NoteKind.READING, f"The `{name}` that was given replaces the file's.")
            for name in own
            if str(own[name]) != str(sheet.arguments.get(name, own[name]))
        ]
        design.sheet, design.remarks = sheet, (*sheet.notes, *overruled)
        return design

    @classmethod
    def _read_sheet(
        cls, table: "tables.Table", reading: "tables.ReadOptions", own: Mapping[str, Any]
    ) -> "tables.Sheet":
        sheet: tables.Sheet = getattr(tables, cls.layout)(table, reading)
        return sheet

    def changed(self, **changes: Any) -> Self:
        """The same data with other settings, and none of the results that were worked out for these."""
        other = copy.copy(self)
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        other.__dict__ = {name: value for name, value in vars(self).items() if name not in cached} | changes
        return other

    def under(self, prior: Beta) -> Observation | None:
        """The same data with this prior on detection, if that is one unknown rate."""
        return None


class Product(Observation):
    """An observation whose likelihood is a constant times those of its parts."""

    log_constant = 0.0

    @property
    @abstractmethod
    def parts(self) -> Sequence[Observation]: ...

    @cached_property
    def low(self) -> float:  # type: ignore[override]
        return max((part.low for part in self.parts), default=0)

    @cached_property
    def high(self) -> float:  # type: ignore[override]
        return min((part.high for part in self.parts), default=np.inf)

    @cached_property
    def tail(self) -> float:  # type: ignore[override]
        return sum(part.tail for part in self.parts)

    @property
    def landmarks(self) -> Iterable[float]:
        return [mark for part in self.parts for mark in part.landmarks]

    def log_likelihood(self, total: Array) -> Array:
        return sum((part.log_likelihood(total) for part in self.parts), np.full(total.shape, self.log_constant))

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        return {name: rate for part in self.parts for name, rate in part.rates(total).items()}

    def notes(self, total: Distribution) -> Iterable[Note]:
        return [note for part in self.parts for note in part.notes(total)]


def split_options(options: Mapping[str, Any]) -> tuple[tables.ReadOptions, dict[str, Any]]:
    """The options on reading a file, and the others that were given."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    reading = {field.name: given.pop(field.name) for field in fields(tables.ReadOptions) if field.name in given}
    return tables.ReadOptions(**reading), given


def listing(values: Sequence[Any], most: int = 8) -> str:
    """A few numbers in full, or the first of many."""
    start = ", ".join("missing" if value is None else f"{value:.15g}" for value in values[:most])
    return start + (", ..." if len(values) > most else "")
