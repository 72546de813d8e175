"""The command for animals caught at known places."""

from typing import Literal

from unseen.cli.fitting import USUAL_FIT, FitOptions, Formula, OptionalFormula, Units, fit_job
from unseen.cli.options import Job


def spatial(
    captures: str,
    traps: str | None = None,
    /,
    *,
    detector: Literal["proximity", "count", "multi"] | None = None,
    density: Formula = "1",
    detection: OptionalFormula = None,
    movement: Formula = "1",
    region: str | None = None,
    trap_sheet: str | None = None,
    units: Units = None,
    common: FitOptions = USUAL_FIT,
) -> Job:
    """Density from animals that are known apart, at cameras or traps whose places are known.

    Example: unseen spatial examples/lynx_captures.csv examples/lynx_cameras.csv --detector count

    Parameters
    ----------
    captures
        A row for each capture, with its animal, its occasion or date, and its trap; or a camera export.
    traps
        A row for each trap, with its coordinates and when it was in use.
    detector
        What a trap records: proximity, whether an animal came on an occasion; count, how often; multi, for live traps.
    density
        A formula, as in R, for the log of the density, in the columns of the region.
    detection
        A formula for the log rate of capture, in the traps' columns, a class such as sex, occasion and caught_before.
        Left out, a response to capture and differences between animals are weighed; 1 is the textbook model.
    movement
        A formula for the log of the scale of movement, in a class such as sex.
    region
        A file of the cells where animals can live, with their coordinates. The answer is then the total in them.
    trap_sheet
        The sheet of the traps, if they are in a workbook.
    """
    own = {"traps": traps, "detector": detector, "density": density, "detection": detection, "movement": movement}
    own |= {"region": region, "trap_sheet": trap_sheet}
    return fit_job("fit_spatial", captures, own | {"units": units}, common, [traps, region])
