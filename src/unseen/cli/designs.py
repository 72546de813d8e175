"""One command for each design. Each takes numbers or, in their place, a file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from unseen.cli.options import USUAL_OUTPUT, By, Job, Output, Reading, Several
from unseen.designs.counts import Counts
from unseen.designs.design import Design
from unseen.designs.histories import Histories
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.designs.serials import Serials
from unseen.designs.socks import Socks
from unseen.errors import InputError
from unseen.estimation import estimate
from unseen.exact.values import shown, whole_number
from unseen.groups import estimate_groups
from unseen.tables import ReadOptions

_TYPED = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|[01]+[:=].*|NA|nan|", re.IGNORECASE)
_MISSING = ("", ".", "na")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    """What every design takes.

    Parameters
    ----------
    prior
        What you believed beforehand, such as "between(20, 60)", "poisson(30)", "uniform(0, 500)" or flat.
    limits
        Hard upper limits, such as total=500, or pairs=50 singletons=50.
    """

    prior: str | None = None
    limits: Several = None
    by: By = None
    output: Output = USUAL_OUTPUT
    reading: Reading = None


_DEFAULT = Common()


def counts(
    *counts: str,
    detection: Several = None,
    misreport: str | None = None,
    max_report: str | None = None,
    floor: str | None = None,
    common: Common = _DEFAULT,
) -> Job:
    """Repeated counts of one population, with imperfect detection.

    Example: unseen counts 2 --detection 0.3 --prior "binomial(5, 0.6)"

    Parameters
    ----------
    counts
        One count per visit (NA if it was not made), or a file.
    detection
        The chance of seeing an individual: one number, one per visit, or a prior such as "beta(2, 5)".
    misreport
        The probability that a report is wrong. It needs an informative prior.
    max_report
        The largest count that a wrong report could give.
    floor
        The weight of a count above the total. Prefer misreport, which needs an informative prior.
    """
    own = {"detection": _detection(detection), "misreport": misreport, "max_report": max_report, "floor": floor}
    return _job(Counts, counts, lambda typed: {"counts": typed}, own, common)


def socks(*odd: str, pairs: str | None = None, until_match: bool = False, common: Common = _DEFAULT) -> Job:
    """How many socks are in the wash, from the first few drawn.

    Example: unseen socks 11

    Parameters
    ----------
    odd
        How many of the socks drawn have no mate in hand, or a file.
    pairs
        How many pairs were drawn too.
    until_match
        You stopped because the next sock matched one of the odd ones.
    """
    if len(odd) > 1:
        raise InputError("Give one number, the odd socks. For pairs drawn too, add --pairs.")
    return _job(Socks, odd, lambda typed: {"odd": typed[0]}, {"pairs": pairs, "until_match": until_match}, common)


def recaptures(
    *file: str,
    caught: Several = None,
    recaptured: Several = None,
    released: Several = None,
    common: Common = _DEFAULT,
) -> Job:
    """Mark and recapture, with two samples or many.

    Example: unseen recaptures --caught 23 19 --recaptured 0 4

    Parameters
    ----------
    file
        A table with one row per sample, in place of the numbers.
    caught
        The size of each sample.
    recaptured
        How many in each sample were already marked.
    released
        How many of each sample went back, marked. By default all did.
    """
    is_file = len(file) == 1 and not _TYPED.fullmatch(file[0]) and not (caught or recaptured or released)
    if not is_file and (file or not caught or not recaptured):
        raise InputError(
            "Give either a file, or both --caught and --recaptured, as in --caught 23 19 --recaptured 0 4."
        )
    own = {"recaptured": _numbers(recaptured), "released": _numbers(released)}
    return _job(Recaptures, file or caught or [], lambda typed: {"caught": typed}, own, common)


def removals(*catches: str, detection: Several = None, effort: Several = None, common: Common = _DEFAULT) -> Job:
    """Removal passes, as in electrofishing.

    Example: unseen removals 38 26 12

    Parameters
    ----------
    catches
        The catch of each pass, or a file.
    detection
        Catchability per unit of effort: one number, one per pass, or a prior such as "beta(2, 5)".
    effort
        The effort of each pass.
    """
    own = {"detection": _detection(detection), "effort": _numbers(effort)}
    return _job(Removals, catches, lambda typed: {"catches": typed}, own, common)


def serials(*serials: str, replace: bool = False, common: Common = _DEFAULT) -> Job:
    """How many were made, from the serial numbers seen.

    Example: unseen serials 2 6 7 14

    Parameters
    ----------
    serials
        The numbers seen, or a file.
    replace
        The same item can be seen more than once.
    """
    return _job(Serials, serials, lambda typed: {"serials": typed}, {"replace": replace}, common)


def histories(*histories: str, model: str | None = None, detection: Several = None, common: Common = _DEFAULT) -> Job:
    """Capture histories, or overlapping lists.

    Example: unseen histories 110:12 011:9 101:7 100:31 010:28 001:25 111:4

    Parameters
    ----------
    histories
        Each history with its frequency after a colon, or a file.
    model
        M0, Mt, Mb, Mh or, for 3 to 5 lists, dependent. By default the first four are averaged.
    detection
        A known rate, one per occasion, or a prior such as "beta(2, 5)".
    """

    def tallied(typed: list[str | None]) -> dict[str, Any]:
        frequencies: Counter[str] = Counter()
        for word in typed:
            history, *frequency = re.split("[:=]", word or "NA", maxsplit=1)
            frequencies[history] += whole_number(
                frequency[0] if frequency else 1, f"The frequency of history {history}"
            )
        return {"histories": frequencies}

    return _job(Histories, histories, tallied, {"model": model, "detection": _detection(detection)}, common)


def _job(
    design: type[Design],
    data: Sequence[str],
    arguments: Callable[[list[str | None]], dict[str, Any]],
    own: dict[str, Any],
    common: Common,
) -> Job:
    name = design.__name__.lower()
    if not data:
        raise InputError(f"Give the numbers, or a file, before the options. For an example: unseen {name} --help")
    reading, belief = common.reading or ReadOptions(), {"prior": common.prior, "limits": _limits(common.limits)}
    if len(data) > 1 or _TYPED.fullmatch(data[0]):
        if common.by or reading != ReadOptions(missing=reading.missing):
            raise InputError("--by and the options on reading apply to a file, but numbers were given.")
        typed = arguments(_numbers(data, reading.missing) or [])
        given = {key: value for key, value in own.items() if value is not None}
        return Job(lambda: estimate(design(**typed, **given), **belief), common.output)  # type: ignore[arg-type]
    options = {**vars(reading), **own}
    if (by := common.by) is not None:
        return Job(lambda: estimate_groups(design, data[0], by=by, **belief, **options), common.output, (data[0],))  # type: ignore[arg-type]
    return Job(lambda: estimate(design.read(data[0], **options), **belief), common.output, (data[0],))  # type: ignore[arg-type]


def _numbers(words: Sequence[str] | None, missing: Sequence[str] = ()) -> list[str | None] | None:
    """The designs check each word and name its place. Commas may follow a number, but inside one they are ambiguous."""
    if words is None:
        return None
    words = [word.strip().removesuffix(",") for word in words]
    for word in words:
        if "," in word:
            raise InputError(
                f"The comma in {shown(word)} is ambiguous. Put spaces between numbers, and write 1234 or 0.3."
            )
    return [None if word.lower() in _MISSING or word in missing else word for word in words]


def _detection(words: list[str] | None) -> Any:
    if words and "(" in words[0]:
        return " ".join(words)
    rates = _numbers(words)
    return rates[0] if rates and len(rates) == 1 else rates


def _limits(words: list[str] | None) -> dict[str, int]:
    limits = {}
    for word in re.split(r"[\s;]+|,\s*(?=[^\d\s])", " ".join(words)) if words else ():
        name, _, limit = word.rpartition("=")
        if (name or "total") in limits:
            raise InputError("Give each limit once, by name, as in --limits pairs=50 singletons=50.")
        limits[name or "total"] = whole_number(limit, f"The limit on {name or 'the total'}")
    return limits
