"""How camera records are recognised, apart from reading them, which most surveys need not load."""

from unseen.tables.names import Role, named_for
from unseen.tables.options import ReadOptions
from unseen.tables.table import Table

START = Role("start", "deploymentstart setupdate setup", "start startdate datestart setdate dateset")
END = Role("end", "deploymentend retrievaldate retrieval", "end enddate dateend pulldate")
_EXPORTED_TIME = Role("time", "eventstart datetimeoriginal")
TIME = Role("time", "eventstart datetimeoriginal", "timestamp datetime", "date")
# For `ReadOptions.allow`.
CAMERA_OPTIONS = (TIME, START, END, "site", "species", "deployments", "occasion")


def has_cameras(table: Table, options: ReadOptions) -> bool:
    """Whether these are camera records, by the options or by the columns of the two formats."""
    given = options.deployments is not None or table.deployments is not None or options.occasion is not None
    return given or (not (options.rows or options.visit) and is_export(table))


def is_export(table: Table) -> bool:
    """Whether the column of times is named as in Camtrap DP or camtrapR."""
    return bool(named_for(_EXPORTED_TIME, table.names))
