"""The tables of a sensitivity analysis, which every report has."""

from unseen.core.exhibits import Row
from unseen.decisions.sensitivity import Sensitivity


def sensitivity_rows(sensitivity: Sensitivity) -> tuple[list[Row], list[Row]]:
    """The rows for priors, and those for broken assumptions."""
    priors: list[Row] = [row for row in sensitivity.rows if row["prior"] not in sensitivity.departures]
    return priors, [row for row in sensitivity.rows if row["prior"] in sensitivity.departures]


def sensitivity_tables(sensitivity: Sensitivity) -> dict[str, list[Row]]:
    priors, departures = sensitivity_rows(sensitivity)
    renamed: list[Row] = [{"if" if key == "prior" else key: cell for key, cell in row.items()} for row in departures]
    return {"Sensitivity to the prior": priors, "Sensitivity to what the data cannot test": renamed}
