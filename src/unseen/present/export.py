"""A summary for other programs: strict JSON, CSV and Excel."""

import io
import json
import math
import re
from collections.abc import Mapping
from typing import Any

from unseen.core.exhibits import records
from unseen.errors import InputError
from unseen.present.summary import Summary
from unseen.version import __version__

_EXCEL_ROWS = 2**20 - 1
_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]*$)|[\t\r]")


def as_json(summary: Summary) -> str:
    record = {**summary.record, "assumptions": summary.assumptions, "notes": summary.notes, "version": __version__}
    return json.dumps(_strict(record), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    value = value() if callable(value) else value
    if isinstance(value, Mapping):
        return {str(key): _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_table(summary: Summary, suffix: str) -> bytes:
    frame = summary.frame()
    frame = frame.reset_index() if any(frame.index.names) else frame
    if suffix == ".xlsx":
        if len(frame) > _EXCEL_ROWS:
            raise InputError(f"The table has {len(frame):,} rows, more than Excel holds. Write it as .csv.")
        return _workbook(summary, records(frame))
    worded = {name: frame[name].map(_inert) for name in frame if frame[name].dtype.kind not in "iufb"}
    return bytes(frame.assign(**worded).rename(columns=_inert).to_csv(index=False).encode(errors="replace"))


def _inert(cell: Any) -> Any:
    """CSV has no types, so text that a spreadsheet would run gets the apostrophe that marks it as text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _workbook(summary: Summary, rows: list[dict[str, Any]]) -> bytes:
    from xlsxwriter import Workbook

    lines: list[list[Any]] = [[summary.headline], *map(list, summary.findings.items())]
    lines += [["Assumption", assumption] for assumption in summary.assumptions]
    lines += [["Note", note] for note in summary.notes]
    lines += map(list, {**summary.facts, **summary.background}.items())
    for title, table in summary.tables.items():
        lines += [[], [title], list(table[0]), *(list(row.values()) for row in table)] if table else []
    sheets = {"Table": [list(rows[0]), *(list(row.values()) for row in rows)], "Summary": lines}
    with Workbook(buffer := io.BytesIO(), {"in_memory": True}) as workbook:
        for name, cells in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row, line in enumerate(cells):
                for column, cell in enumerate(line):
                    if isinstance(cell, int | float) and math.isfinite(cell):
                        sheet.write(row, column, cell)
                    elif cell not in (None, ""):
                        sheet.write_string(row, column, str(cell))
            sheet.set_column(0, max(map(len, cells)) - 1, 14)
    return buffer.getvalue()
