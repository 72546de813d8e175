"""The commands for sites, each visited several times."""

from typing import Literal

from unseen.cli.fitting import USUAL_FIT, FitOptions, Formula, Units, fit_job
from unseen.cli.options import Job


def sites(
    file: str,
    /,
    *,
    abundance: Formula = "1",
    detection: Formula = "1",
    design: Literal["counts", "removal", "presence"] | None = None,
    family: Literal["auto", "poisson", "negbinomial", "zip"] = "auto",
    detection_varies: Literal["auto", "no", "visit", "site"] | None = None,
    drop_missing: bool = False,
    units: Units = None,
    common: FitOptions = USUAL_FIT,
) -> Job:
    """The total over many sites, with covariates, and its trend over the years.

    Example: unseen sites examples/birds.csv --abundance "elevation + forest" --detection wind

    Parameters
    ----------
    file
        A wide or long survey table, or - for standard input.
    abundance
        A formula, as in R, for the log of a site's mean abundance.
    detection
        A formula for the logit of one animal's chance of detection.
    design
        Repeated counts, removal passes, or presence and absence. Left out, it is counts.
    family
        How abundance varies between sites; auto weighs all three by their evidence.
    detection_varies
        Whether detection varies beyond its formula. Left out, all three are weighed, unless one family is named.
    drop_missing
        Leave out visits and sites that lack a covariate.
    """
    own = {"abundance": abundance, "detection": detection, "design": design, "family": family}
    own |= {"detection_varies": detection_varies}
    return fit_job("fit_sites", file, own | {"drop_missing": drop_missing or None, "units": units}, common)


def occupancy(
    file: str,
    /,
    *,
    occupancy: Formula = "1",
    detection: Formula = "1",
    detection_varies: Literal["auto", "no", "site"] = "auto",
    drop_missing: bool = False,
    common: FitOptions = USUAL_FIT,
) -> Job:
    """How many sites are occupied, when the species was found at only some.

    Example: unseen occupancy examples/birds.csv --occupancy forest --detection wind

    Parameters
    ----------
    file
        A wide or long survey table, a camera export, or - for standard input.
    occupancy
        A formula, as in R, for the logit of a site's chance of being occupied.
    detection
        A formula for the logit of one visit's chance of finding the species.
    detection_varies
        Whether detection differs between sites beyond the formula; auto weighs both by their evidence.
    drop_missing
        Leave out visits and sites that lack a covariate.
    """
    own = {"occupancy": occupancy, "detection": detection, "detection_varies": detection_varies}
    return fit_job("fit_occupancy", file, own | {"drop_missing": drop_missing or None}, common)
