"""The command for marked animals over years."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

from unseen.cli.fitting import FitOptions, OptionalFormula, fit_job
from unseen.cli.options import Job

_HIDDEN = Parameter(show=False)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class OpenOptions(FitOptions):
    """One population has no parts and no other places, so the help leaves out the options for those."""

    per: Annotated[str | None, _HIDDEN] = None
    predict: Annotated[str | None, _HIDDEN] = None
    extrapolate: Annotated[bool, _HIDDEN] = False


_USUAL = OpenOptions()


def open_(
    file: str,
    /,
    *,
    survival: OptionalFormula = None,
    detection: OptionalFormula = None,
    arrivals: OptionalFormula = None,
    detection_varies: Literal["auto", "no", "yes"] | None = None,
    trap_response: Literal["auto", "no", "yes"] | None = None,
    transients: Literal["auto", "no", "yes"] | None = None,
    times: Annotated[list[float] | None, Parameter(consume_multiple=True, negative=())] = None,
    common: OpenOptions = _USUAL,
) -> Job:
    """Marked animals over years, while animals come and go: the number alive, survival and the trend.

    Example: unseen open examples/newts.csv

    Parameters
    ----------
    file
        Capture histories, a MARK file or a log of captures, or - for standard input.
    survival
        A formula, as in R, for the logit of survival; 1 makes it constant. Left out, it varies as far as the data show.
    detection
        The same for the logit of the chance of capture.
    arrivals
        The same for the log of the mean number of arrivals.
    detection_varies
        Whether some animals are easier to catch. Left out, both are weighed, unless --detection is given.
    trap_response
        Whether capture changes an animal's chance on the next occasion, with the same default.
    transients
        Whether some animals only pass through. Left out, both are weighed, unless --survival is given.
    times
        When each occasion was, if the file does not say, as in --times 2019 2020 2022 2023.
    """
    own = {"survival": survival, "detection": detection, "arrivals": arrivals, "times": times}
    own |= {"detection_varies": detection_varies, "trap_response": trap_response, "transients": transients}
    return fit_job("fit_open", file, own, common)
