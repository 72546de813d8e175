"""A user's file, checked and laid out for a design.

`read_table` gives named columns of unread cells; each other `read_` function finds one layout in them.
pandas loads only when something is read.
"""

from unseen.tables.histories import read_histories
from unseen.tables.options import ReadOptions
from unseen.tables.schnabel import read_recaptures
from unseen.tables.sheets import Sheet, read_counts, read_removals, read_serials, read_socks
from unseen.tables.sources import read_table
from unseen.tables.survey import Survey, read_survey
from unseen.tables.table import Table

__all__ = [
    "ReadOptions",
    "Sheet",
    "Survey",
    "Table",
    "read_counts",
    "read_histories",
    "read_recaptures",
    "read_removals",
    "read_serials",
    "read_socks",
    "read_survey",
    "read_table",
]
