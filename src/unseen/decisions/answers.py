"""What the verbs ask of any answer, be it a posterior, a fit or a choice among several of them."""

from typing import Any

from unseen.core.exhibits import Row
from unseen.exact.posterior import Posterior


def brief(result: Any, level: float) -> dict[str, Any]:
    """The figures that stand for a result in a table of groups."""
    if not isinstance(result, Posterior):
        return dict(result.brief(level))
    rates = list(result.detection.values())
    detection = round(rates[0].median(), 4) if len(rates) == 1 else None
    return {**result.summary(level), "at_least": result.known, "detection": detection}


def model_rows(result: Any, level: float) -> tuple[Row, ...]:
    """Each model that an answer averages over, with its weight and its own total."""
    models = result.models if len(result.models) > 1 else {}
    return tuple({"model": name, "weight": weight, **total.summary(level)} for name, (weight, total) in models.items())
