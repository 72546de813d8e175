"""A user's file, checked and laid out for a design.

`read_table` gives named columns of unread cells; each other `read_` function finds one layout in them.
Each name loads on first use, so that a command given no file pays nothing for them.
"""

from typing import TYPE_CHECKING

from unseen.lazy import on_first_use

_HOMES = {
    "layouts.histories": ["read_histories", "read_lists", "read_open_histories"],
    "layouts.kinds": ["read_kinds"],
    "options": ["ReadOptions", "column_names"],
    "layouts.recaptures": ["read_recaptures"],
    "layouts.sheet": ["Sheet"],
    "layouts.series": ["read_counts", "read_removals"],
    "layouts.puzzles": ["read_serials", "read_socks"],
    "layouts.sightings": ["split_survey"],
    "files.sources": ["read_table", "with_tables_read"],
    "layouts.recording": ["Recording"],
    "names": ["Holds", "Role"],
    "layouts.sites": ["read_survey"],
    "layouts.survey": ["Survey"],
    "table": ["Table"],
}

if TYPE_CHECKING:
    from unseen.tables.files.sources import read_table as read_table
    from unseen.tables.files.sources import with_tables_read as with_tables_read
    from unseen.tables.layouts.histories import read_histories as read_histories
    from unseen.tables.layouts.histories import read_lists as read_lists
    from unseen.tables.layouts.histories import read_open_histories as read_open_histories
    from unseen.tables.layouts.kinds import read_kinds as read_kinds
    from unseen.tables.layouts.puzzles import read_serials as read_serials
    from unseen.tables.layouts.puzzles import read_socks as read_socks
    from unseen.tables.layouts.recaptures import read_recaptures as read_recaptures
    from unseen.tables.layouts.recording import Recording as Recording
    from unseen.tables.layouts.series import read_counts as read_counts
    from unseen.tables.layouts.series import read_removals as read_removals
    from unseen.tables.layouts.sheet import Sheet as Sheet
    from unseen.tables.layouts.sightings import split_survey as split_survey
    from unseen.tables.layouts.sites import read_survey as read_survey
    from unseen.tables.layouts.survey import Survey as Survey
    from unseen.tables.names import Holds as Holds
    from unseen.tables.names import Role as Role
    from unseen.tables.options import ReadOptions as ReadOptions
    from unseen.tables.options import column_names as column_names
    from unseen.tables.table import Table as Table
else:
    __all__, __getattr__ = on_first_use(__name__, _HOMES)
