"""One command for each design. Each takes numbers or, in their place, a file."""

import re
from collections import Counter
from typing import Any

import unseen
from unseen.cli.options import Job, Several
from unseen.cli.population import TYPED, USUAL, Common, population_job, typed_detection, typed_numbers
from unseen.core.validation import whole_number
from unseen.errors import InputError


def counts(
    *counts: str,
    detection: Several = None,
    misreport: str | None = None,
    max_report: str | None = None,
    floor: str | None = None,
    common: Common = USUAL,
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
    own = {"detection": typed_detection(detection), "misreport": misreport, "max_report": max_report, "floor": floor}
    return population_job(unseen.Counts, counts, lambda typed: {"counts": typed}, own, common)


def socks(*odd: str, pairs: str | None = None, until_match: bool = False, common: Common = USUAL) -> Job:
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
    return population_job(
        unseen.Socks, odd, lambda typed: {"odd": typed[0]}, {"pairs": pairs, "until_match": until_match}, common
    )


def recaptures(
    *file: str,
    caught: Several = None,
    recaptured: Several = None,
    released: Several = None,
    common: Common = USUAL,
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
    is_file = len(file) == 1 and not TYPED.fullmatch(file[0]) and not (caught or recaptured or released)
    if not is_file and (file or not caught or not recaptured):
        raise InputError(
            "Give either a file, or both --caught and --recaptured, as in --caught 23 19 --recaptured 0 4."
        )
    own = {"recaptured": typed_numbers(recaptured), "released": typed_numbers(released)}
    return population_job(unseen.Recaptures, file or caught or [], lambda typed: {"caught": typed}, own, common)


def removals(*catches: str, detection: Several = None, effort: Several = None, common: Common = USUAL) -> Job:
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
    own = {"detection": typed_detection(detection), "effort": typed_numbers(effort)}
    return population_job(unseen.Removals, catches, lambda typed: {"catches": typed}, own, common)


def serials(*serials: str, replace: bool = False, common: Common = USUAL) -> Job:
    """How many were made, from the serial numbers seen.

    Example: unseen serials 2 6 7 14

    Parameters
    ----------
    serials
        The numbers seen, or a file.
    replace
        The same item can be seen more than once.
    """
    return population_job(unseen.Serials, serials, lambda typed: {"serials": typed}, {"replace": replace}, common)


def histories(*histories: str, model: str | None = None, detection: Several = None, common: Common = USUAL) -> Job:
    """Capture histories: who was caught on which occasion.

    Example: unseen histories 110:12 011:9 101:7 100:31 010:28 001:25 111:4

    Parameters
    ----------
    histories
        Each history with its frequency after a colon, or a file.
    model
        M0, Mt, Mb, Mh, Mtb, Mth, Mbh or Mtbh; or, for 3 to 5 lists, dependent. By default those eight are weighed.
    detection
        A known rate, one per occasion, or a prior such as "beta(2, 5)".
    """
    own = {"model": model, "detection": typed_detection(detection)}
    return population_job(unseen.Histories, histories, _typed_histories, own, common)


def lists(*histories: str, model: str | None = None, common: Common = USUAL) -> Job:
    """Overlapping lists, or several observers: how many are on none.

    Example: unseen lists 100:69 010:55 001:63 110:21 101:17 011:18 111:28

    Parameters
    ----------
    histories
        Each combination of lists with its frequency after a colon, or a file.
    model
        independent, uneven, linked or "linked uneven"; or, for 3 to 5 lists, dependent. By default four are averaged.
    """
    return population_job(unseen.Lists, histories, _typed_histories, {"model": model}, common)


def kinds(*frequencies: str, model: str | None = None, samples: str | None = None, common: Common = USUAL) -> Job:
    """How many kinds there are, such as species, from how often each was seen.

    Example: unseen kinds 1:40 2:22 3:11 4:7 5:3 8:1

    Parameters
    ----------
    frequencies
        Each count with, after a colon, the number of kinds that had it; or the count of each kind; or a file.
    model
        equal, gamma, lognormal, power-law or two-class. By default all are averaged.
    samples
        The number of samples, if a count is the number of samples in which a kind was present.
    """

    def tallied(typed: list[str | None]) -> dict[str, Any]:
        return {"frequencies": _tallied([word for word in typed if word != "0"], "count")}

    return population_job(unseen.Kinds, frequencies, tallied, {"model": model, "samples": samples}, common)


def _typed_histories(typed: list[str | None]) -> dict[str, Any]:
    return {"histories": _tallied(typed, "history")}


def _tallied(typed: list[str | None], noun: str) -> Counter[str]:
    """Words such as 110:12. One with no colon counts once."""
    frequencies: Counter[str] = Counter()
    for word in typed:
        value, *frequency = re.split("[:=]", word or "NA", maxsplit=1)
        frequencies[value] += whole_number(frequency[0] if frequency else 1, f"The frequency of {noun} {value}")
    return frequencies
