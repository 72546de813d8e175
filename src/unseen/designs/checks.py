"""Does the model give what was seen? Observed tallies beside expected ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, kl_div

from unseen.core.exhibits import Graph, Row, Series
from unseen.core.notes import Note, NoteKind
from unseen.numerics.arrays import Array

_SURPRISE = 1e-3  # several tallies are tried, and a false alarm should be rare
_RARE = 1.0  # the classes at the end of a tally are pooled until they expect this many


class Tally(NamedTuple):
    """Numbers of individuals in some classes, observed and expected."""

    title: str  # of the axis
    phrase: str  # names a class, as in "caught {} times"
    labels: Sequence[str]
    observed: Array
    expected: Array

    @classmethod
    def by_times(cls, title: str, phrase: str, observed: Array, expected: Array, open_ended: bool = False) -> "Tally":
        last = int(np.flatnonzero(np.append(np.inf, np.cumsum(expected[::-1])[::-1][1:]) >= _RARE).max())
        last = min(max(last, 2), len(observed) - 1)
        labels = [
            *map(str, range(1, last + 1)),
            f"{last + 1} or more" if open_ended or last + 1 < len(observed) else str(last + 1),
        ]
        return cls(title, phrase, labels, *(np.append(each[:last], each[last:].sum()) for each in (observed, expected)))

    @property
    def deviances(self) -> Array:
        return np.asarray(2 * kl_div(self.observed, np.maximum(self.expected, 0.05)))

    @property
    def p_value(self) -> float:
        """Of the Poisson deviance. No degrees of freedom are taken off for fitting, which errs on the lenient side."""
        return float(chdtrc(max(len(self.labels) - 1, 1), self.deviances.sum()))

    def rows(self) -> list[Row]:
        return [
            {self.title.lower(): label, "observed": int(observed), "expected": round(float(expected), 1)}
            for label, observed, expected in zip(self.labels, self.observed, self.expected, strict=True)
        ]

    def graph(self, noun: str = "Individuals", most: int = 20) -> Graph:
        """Of many classes, those that fit worst."""
        shown = np.sort(np.argsort(-self.deviances, kind="stable")[:most])
        places, expected = np.arange(len(shown), dtype=float), self.expected[shown]
        low, high = (np.maximum(np.sqrt(expected) + side, 0) ** 2 for side in (-0.98, 0.98))  # √Poisson has sd 1/2
        series = [
            Series("Expected, with its 95% range", places, expected, "points", low, high),
            Series("Observed", places, self.observed[shown], "observed"),
        ]
        return Graph(self.title, noun, series, [self.labels[at] for at in shown], "sqrt")


def misfit_notes(tallies: Sequence[Tally], advice: str) -> Iterator[Note]:
    worst = min(tallies, key=lambda tally: tally.p_value)
    if worst.p_value < _SURPRISE:
        at = int(worst.deviances.argmax())
        yield Note(
            NoteKind.MISFIT,
            f"The model fits badly, so the interval may miss the truth: {worst.observed[at]:,.0f} were "
            f"{worst.phrase.format(worst.labels[at])}, where it expects {worst.expected[at]:,.1f}. {advice}",
        )


def fit_record(tallies: Sequence[Tally]) -> dict[str, Any]:
    return {tally.title.lower(): {"p_value": tally.p_value, "rows": tally.rows()} for tally in tallies}
