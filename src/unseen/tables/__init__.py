"""A user's file, checked and laid out for a design.

`read_table` gives named columns of unread cells; each other `read_` function finds one layout in them.
Each name loads on first use, so that a command given no file pays nothing for them.
"""

from typing import TYPE_CHECKING

from unseen.lazy import on_first_use

_HOMES = {
    "histories": ["read_histories"],
    "options": ["ReadOptions", "column_names"],
    "schnabel": ["read_recaptures"],
    "sheets": ["Sheet", "read_counts", "read_removals", "read_serials", "read_socks"],
    "sightings": ["split_survey"],
    "sources": ["read_table"],
    "survey": ["Survey", "read_survey"],
    "table": ["Table"],
}

if TYPE_CHECKING:
    from unseen.tables.histories import read_histories as read_histories
    from unseen.tables.options import ReadOptions as ReadOptions
    from unseen.tables.options import column_names as column_names
    from unseen.tables.schnabel import read_recaptures as read_recaptures
    from unseen.tables.sheets import Sheet as Sheet
    from unseen.tables.sheets import read_counts as read_counts
    from unseen.tables.sheets import read_removals as read_removals
    from unseen.tables.sheets import read_serials as read_serials
    from unseen.tables.sheets import read_socks as read_socks
    from unseen.tables.sightings import split_survey as split_survey
    from unseen.tables.sources import read_table as read_table
    from unseen.tables.survey import Survey as Survey
    from unseen.tables.survey import read_survey as read_survey
    from unseen.tables.table import Table as Table
else:
    __all__, __getattr__ = on_first_use(__name__, _HOMES)
