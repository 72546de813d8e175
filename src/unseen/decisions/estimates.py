"""The answers for all the groups of a table, and their sum."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from unseen.core.distribution import Distribution
from unseen.core.extent import Extent
from unseen.core.notes import Note, NoteKind
from unseen.core.quantity import Quantity
from unseen.core.sums import sum_of
from unseen.core.wording import plural, quoted
from unseen.decisions.answers import answer_of, leader_of
from unseen.decisions.densities import densities
from unseen.decisions.recipes import Outcome
from unseen.display import Displayed
from unseen.errors import InputError, UnseenError
from unseen.exact.posterior import Posterior

if TYPE_CHECKING:
    import pandas as pd

    from unseen.decisions.grouping import Grouping


# A sum of symmetric posteriors has half its mass below the sum of their medians. With under a third there, the lean
# of each group's prior has added up, and simulated intervals start to miss the truth.
_LEAST_BELOW_MEDIANS = 1 / 3
_HARMLESS_EXCESS = 1.02  # of the sum over the medians; even with detection known, the tails add nearly this much
_MOST_LEANING_GROUPS = 7  # simulated sums of 6 such groups still covered nine times in ten, and those of 12 did not
_LEAN_ADVICE = (
    "Fit the groups together, as `unseen sites` does, or give priors that say what is plausible for one group."
)


@dataclass(frozen=True, repr=False)
class Estimates(Displayed):
    """An answer for each group of a table, or the error that stopped that group.

    Examples
    --------
    >>> import pandas as pd, unseen
    >>> counts = pd.DataFrame({"pond": ["upper", "lower"], "count": [3, 8]})
    >>> ponds = unseen.estimate_groups(unseen.Counts, counts, by="pond", detection=0.5)
    >>> ponds.results["lower"].median(), ponds.total.median()
    (16, 22)
    """

    grouping: "Grouping"
    outcomes: Mapping[str, Outcome]
    values: Mapping[str, Mapping[str, str]]  # each group's cell in each column that the table was split by
    example: tuple[str, Any] | None  # the first group that has an answer, with the whole of it
    extent: Extent | None = None  # each group's area or length

    @property
    def by(self) -> str:
        return self.grouping.by

    @property
    def level(self) -> float | None:
        """Fits are made at a level of their own, but posteriors can be shown at any."""
        has_posteriors = any(isinstance(outcome.total, Posterior) for outcome in self.outcomes.values())
        return None if has_posteriors else self.grouping.recipe.level

    @property
    def are_densities(self) -> bool:
        """Whether the figure to quote for each group is its density, as for spatial fits with no region."""
        return self.example is not None and isinstance(answer_of(leader_of(self.example[1])), Quantity)

    @cached_property
    def results(self) -> dict[str, Distribution | UnseenError]:
        """By group, its posterior or the distribution of its total, or else its error."""
        return {name: outcome.total for name, outcome in self.outcomes.items()}

    @cached_property
    def total(self) -> Distribution:
        """The posterior of the sum over the groups, which are taken to be independent. It needs every group."""
        if self.are_densities:
            raise InputError("These fits have densities, and no totals to add up. Give them a `region` (--region).")
        totals = [total for total in self.results.values() if isinstance(total, Distribution)]
        if failed := [name for name, total in self.results.items() if isinstance(total, UnseenError)]:
            raise InputError(
                f"The sum needs every group, and there is no answer for {plural(len(failed), 'group')}. "
                f"For {quoted(failed[0])}: {self.results[failed[0]]}"
            )
        total = sum_of(totals)
        if len(totals) > _MOST_LEANING_GROUPS and self._leans_upward(total):
            raise InputError(
                f"These {len(totals):,} groups say too little, one by one, to be added up: each prior leans a little "
                f"upward, and the sum would be too high. {_LEAN_ADVICE} Without the sum, each group has its answer."
            )
        return total

    @cached_property
    def _sum_of_medians(self) -> int:
        return sum(outcome.row["median"] for outcome in self.outcomes.values())

    def _leans_upward(self, total: Distribution) -> bool:
        medians = self._sum_of_medians
        return bool(total.cdf(medians) < _LEAST_BELOW_MEDIANS and total.median() > _HARMLESS_EXCESS * medians)

    @cached_property
    def total_notes(self) -> tuple[Note, ...]:
        """What a reader of the sum must be told, besides each group's own notes."""
        if not self._leans_upward(self.total):
            return ()
        text = (
            f"The priors pull the sum upward: the groups' medians add up to only {self._sum_of_medians:,}, and the "
            f"rest is their long upper tails. {_LEAN_ADVICE}"
        )
        return (Note(NoteKind.PRIOR, text),)

    @cached_property
    def columns(self) -> list[str]:
        """The names of the figures that a group with an answer has."""
        found = dict.fromkeys(name for outcome in self.outcomes.values() for name in outcome.row)
        return list(found) or ["median", "low", "high"]

    def labels(self, group: str) -> dict[str, str]:
        """With several columns in `by`, the group's cell in each. One that is named like a figure is marked."""
        taken = {"group", "notes", "error", "models", *self.columns}
        cells = self.values[group] if len(self.values[group]) > 1 else {}
        return {f"{name} (group)" if name in taken else name: cell for name, cell in cells.items()}

    def rows(self, level: float | None = None) -> list[dict[str, Any]]:
        """A row for each group, with its `notes` as one text and its `error`.

        Parameters
        ----------
        level
            The probability that an interval holds.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> import pandas as pd, unseen
        >>> counts = pd.DataFrame({"pond": ["upper", "lower"], "count": [3, 8]})
        >>> ponds = unseen.estimate_groups(unseen.Counts, counts, by="pond", detection=0.5)
        >>> [row["at_least"] for row in ponds.rows()]
        [3, 8]
        """
        rows, sizes = [], self.extent.in_units_of() if self.extent else ()
        for place, (name, outcome) in enumerate(self.outcomes.items()):
            row = {"group": name, **self.labels(name), **dict.fromkeys(self.columns), **outcome.row}
            if isinstance(outcome.total, Distribution) and level not in (None, self.grouping.recipe.level):
                row |= outcome.total.summary(level)
            if self.extent:
                row |= densities(row, float(sizes[place]), self.extent.per)
            error = str(outcome.total) if isinstance(outcome.total, UnseenError) else None
            rows.append({**row, "notes": " ".join(outcome.notes), "error": error})
        return rows

    def to_frame(self, level: float | None = None, *, whole_numbers: Any = None) -> "pd.DataFrame":
        """The `rows` as a data frame.

        Parameters
        ----------
        level
            The probability that an interval holds.
        whole_numbers
            The pandas type for columns of whole numbers, such as "Int64".

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import pandas as pd, unseen
        >>> counts = pd.DataFrame({"pond": ["upper", "lower"], "count": [3, 8]})
        >>> ponds = unseen.estimate_groups(unseen.Counts, counts, by="pond", detection=0.5)
        >>> list(ponds.to_frame()["group"])
        ['upper', 'lower']
        """
        import pandas as pd

        rows = self.rows(level)
        kinds = {name: {type(row[name]) for row in rows} for name in rows[0]}
        # A group with no answer would turn the others' whole numbers into floats.
        whole = [
            name for name, found in kinds.items() if found == {int, type(None)} or (whole_numbers and found == {int})
        ]
        columns = {name: pd.Series([row[name] for row in rows], dtype=whole_numbers or object) for name in whole}
        return pd.DataFrame(rows).assign(**columns)

    def __repr__(self) -> str:
        return f"<Estimates: {plural(len(self.outcomes), 'group')} by {self.by}>"
