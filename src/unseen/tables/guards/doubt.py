"""A reading that may be wrong, and the options that settle it."""

from collections.abc import Mapping

from unseen.errors import InputError


class Doubt(InputError):
    """A table can be read in several ways that give different answers.

    Parameters
    ----------
    problem
        What was found and where, as a sentence.
    readings
        Each way to read it, as the words that follow "If", with the option that chooses it. The likeliest comes
        first, and its option is complete as it stands.

    Examples
    --------
    >>> print(Doubt("Row 5 adds up the others.", {"it is a total": "`--totals=drop`", "not": "`--totals=keep`"}))
    Row 5 adds up the others. If it is a total, give `--totals=drop`. If not, give `--totals=keep`.
    """

    def __init__(self, problem: str, readings: Mapping[str, str] | None = None) -> None:
        advice = [f"If {case}, give {remedy}." for case, remedy in (readings or {}).items()]
        super().__init__(" ".join([problem, *advice]))


def refuse(doubt: Doubt | None) -> None:
    """Stop if a guard found something."""
    if doubt:
        raise doubt
