"""From one group's table to all that is kept of its answer. This is the part that another process can do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from unseen import tables
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Row
from unseen.core.notes import Note
from unseen.decisions.answers import is_fit, model_rows
from unseen.errors import ImpossibleDataError, InputError, UnseenError
from unseen.exact.posterior import Posterior


class Analysis(Protocol):
    """What to do with any table: a frozen dataclass that can be sent to another process."""

    @property
    def reading(self) -> "tables.ReadOptions": ...

    @property
    def splitting(self) -> object:
        """The options that `load` and `split` follow, which rivals must share."""

    def load(self, source: Any) -> "tables.Table": ...

    def split(self, table: "tables.Table", by: str) -> "tuple[list[str], Iterable[tables.Table | InputError]]": ...

    def fit(self, table: "tables.Table") -> Any: ...


@dataclass(frozen=True)
class Outcome:
    """All that is kept of one group. A fit is too large to keep for each of thousands."""

    total: Distribution | UnseenError  # the posterior itself, where the answer is one
    row: Row = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    models: tuple[Row, ...] = ()
    whole: Any = None


@dataclass(frozen=True)
class Recipe:
    """How one group's table becomes its outcome."""

    analyses: Mapping[str, Analysis]  # several are rivals, which `choose` makes one result of
    level: float = 0.95
    choose: Callable[[Mapping[str, Any]], Any] | None = None
    extras: tuple[Callable[[Any], Any], ...] = ()  # each takes the result, and its own `brief` adds columns

    def follow(self, table: "tables.Table | InputError", *, keep: bool) -> Outcome:
        if isinstance(table, InputError):
            return Outcome(table)
        try:
            result = self._result(table)
            row = _brief(result, self.level)
            for extra in self.extras:
                row |= extra(result).brief()
            total = result if isinstance(result, Posterior) else result.total
            return Outcome(total, row, tuple(result.notes), model_rows(result, self.level), result if keep else None)
        except UnseenError as error:
            return Outcome(error.with_traceback(None))
        except Exception as error:  # whatever goes wrong in one group, the others are kept
            return Outcome(UnseenError(repr(error)))

    def _result(self, table: "tables.Table") -> Any:
        if self.choose is None:
            return next(iter(self.analyses.values())).fit(table)
        results = {}
        for name, analysis in self.analyses.items():
            try:
                results[name] = analysis.fit(table)
            except ImpossibleDataError as error:  # which gives this rival the weight 0
                results[name] = error
        return self.choose(results)


def _brief(result: Any, level: float) -> dict[str, Any]:
    """The figures that stand for a result in a table of groups."""
    if not isinstance(result, Posterior):
        return dict(result.brief() if is_fit(result) else result.brief(level))
    rates = list(result.detection.values())
    detection = round(rates[0].median(), 4) if len(rates) == 1 else None
    return {**result.summary(level), "at_least": result.known, "detection": detection}
