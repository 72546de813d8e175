"""Estimate each group of a table on its own: a hundred reaches become one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from unseen import tables
from unseen.core.wording import as_arguments, shown
from unseen.designs.design import Design, split_options
from unseen.display import Displayed
from unseen.errors import InputError, UnseenError
from unseen.estimation import estimate
from unseen.exact.posterior import Posterior
from unseen.progress import track

if TYPE_CHECKING:
    import pandas as pd

_RATES = ("detection", "detection on the first pass", "detection per unit of effort")


@dataclass(frozen=True)
class Estimates(Displayed):
    """One posterior per group of a table, or the error that stopped that group."""

    by: str
    results: dict[str, Posterior | UnseenError]
    call: str  # the Python that gives these again
    extras: dict[str, dict[str, Any]] = field(default_factory=dict)  # further columns, by group

    def rows(self, level: float = 0.95) -> list[dict[str, Any]]:
        blank = dict.fromkeys(next(iter(self.extras.values()), {}))
        names = track(self.results, "Summarising")
        rows = [{"group": name, **_row(self.results[name], level)} for name in names]
        return [{**row, **blank, **row, **self.extras.get(row["group"], {})} for row in rows]

    def to_frame(self, level: float = 0.95) -> "pd.DataFrame":
        import pandas as pd

        rows = self.rows(level)
        # A group with no answer would turn the others' whole numbers into floats.
        whole = [name for name in rows[0] if {type(row[name]) for row in rows} == {int, type(None)}]
        return pd.DataFrame(rows).assign(
            **{name: pd.Series([row[name] for row in rows], dtype=object) for name in whole}
        )

    def __repr__(self) -> str:
        return f"<Estimates: {len(self.results)} groups by {self.by}>"


def estimate_groups(
    design: type[Design],
    source: Any,
    *,
    by: str | Sequence[str],
    prior: Any = None,
    limits: Mapping[str, int] | None = None,
    **options: Any,
) -> Estimates:
    """Estimate each group in a file or data frame on its own. The options are those of `design.read`."""
    if not (isinstance(design, type) and issubclass(design, Design)):
        raise InputError(f"Give the design as a class, such as unseen.Removals, not {shown(design)}.")
    by = tables.column_names(by)
    start = estimate(prior=prior, limits=limits)
    results: dict[str, Posterior | UnseenError] = {}
    for name, table in track(tables.read_table(source, split_options(options)[0]).split(by).items(), "Estimating"):
        try:
            results[name] = estimate(design.read(table, **options), prior=start.given_prior, limits=limits)
        except UnseenError as error:
            results[name] = error
    arguments = as_arguments(source=source, by=by, prior=prior, limits=limits, **options)
    return Estimates(by, results, f"unseen.estimate_groups(unseen.{design.__name__}{arguments})")


def _row(result: Posterior | UnseenError, level: float) -> dict[str, Any]:
    if isinstance(result, UnseenError):
        return {**dict.fromkeys(["median", "low", "high", "at_least", "detection"]), "notes": "", "error": str(result)}
    rate = next((result.detection[name] for name in _RATES if name in result.detection), None)
    return {
        **result.summary(level),
        "at_least": int(max(observation.low for observation in result.observations)),
        "detection": round(rate.median(), 4) if rate else None,
        "notes": " ".join(result.notes),
        "error": None,
    }
