"""The command for distance sampling."""

from typing import Literal

from unseen.cli.fitting import USUAL_FIT, FitOptions, OptionalFormula, Units, fit_job
from unseen.cli.options import Job


def distances(
    file: str,
    /,
    *,
    transect: Literal["line", "point"] | None = None,
    truncate: float | None = None,
    units: Units = None,
    breaks: str | None = None,
    density: OptionalFormula = None,
    detection: OptionalFormula = None,
    key: Literal["auto", "half-normal", "hazard-rate"] = "auto",
    family: Literal["auto", "poisson", "negbinomial", "zip"] = "auto",
    common: FitOptions = USUAL_FIT,
) -> Job:
    """Density and abundance from the distances at which animals were seen from lines or points.

    Example: unseen distances examples/deer.csv

    Parameters
    ----------
    file
        A row for each sighting, a row for each band, or a column for each band; or - for standard input.
    transect
        Left out, it is line, unless the file looks like one of points.
    truncate
        Leave out sightings beyond this distance. By default those are the farthest 5%, or 10% around points.
    breaks
        The edges of the distance bands, such as 0,25,50,100.
    density
        A formula, as in R, for the log density. Left out, each stratum has its own.
    detection
        A formula for the log of the detection curve's scale. Left out, it allows for the size of groups.
    key
        The form of the detection curve; auto weighs both by their evidence.
    family
        How numbers vary between transects; auto weighs all three by their evidence.
    """
    own = {"density": density, "detection": detection, "transect": transect, "key": key, "family": family}
    return fit_job("fit_distances", file, own | {"truncate": truncate, "units": units, "breaks": breaks}, common)
