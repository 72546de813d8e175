"""What a model tells the reader about the values that it expects."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recording:
    """What was written down on each visit to a site.

    Parameters
    ----------
    removes
        The visits are passes that take animals out, so their order matters and none can be skipped.
    presence
        Only whether anything was found matters, which may be written as yes and no.
    named
        The user named the design, so the values are not questioned.

    Examples
    --------
    >>> from unseen.tables import read_survey, read_table
    >>> read_survey(read_table([[9, 4], [7, 2]]), recording=Recording(removes=True)).description
    'the array: wide, 2 sites, 2 passes, 0 missing'
    """

    removes: bool = False
    presence: bool = False
    named: bool = False
