"""Each example, saved again as people and spreadsheets do, reads the same."""

import csv
import datetime
import io
import re
import runpy
from pathlib import Path

import openpyxl
import pytest

from unseen.errors import InputError
from unseen.tables import read_histories, read_recaptures, read_removals, read_survey, read_table

EXAMPLES = Path(__file__).parents[2] / "examples"


def survey_values(table, names):
    survey = read_survey(table)
    return repr([survey.ids, survey.counts.tolist(), *(survey.covariate(name).tolist() for name in names)])


READERS = {
    "birds.csv": lambda table: survey_values(table, ["region", "elevation", "forest", "wind"]),
    "birds_long.csv": lambda table: [
        survey_values(part, ["date", "forest"]) for part in table.split("species").values()
    ],
    "electrofishing.csv": lambda table: [read_removals(part).arguments for part in table.split("reach").values()],
    "sunfish.csv": lambda table: read_recaptures(table).arguments,
    "hepatitis.csv": lambda table: read_histories(table).arguments,
}


def save(rows, encoding="utf-8", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def change(rows, pattern, replacement):
    return [rows[0], *([re.sub(pattern, replacement, cell) for cell in row] for row in rows[1:])]


def dates(rows, spelling):
    return change(rows, r"\d{4}-.*", lambda match: datetime.date.fromisoformat(match[0]).strftime(spelling))


def typed(cell):
    if re.fullmatch(r"\d{4}-.*", cell):
        return datetime.date.fromisoformat(cell)
    return float(cell) if re.fullmatch(r"[\d.]+", cell) else cell or None


def workbook(rows):
    book = openpyxl.Workbook()
    for row in [["Field season"], [], *rows]:
        book.active.append([None, *map(typed, row)])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


RESAVES = {
    "european": lambda rows: save(dates(change(rows, r"\.", ","), "%d.%m.%Y"), "cp1252", delimiter=";"),
    "american dates": lambda rows: save(dates(rows, "%m/%d/%y"), "utf-8-sig"),
    "month names": lambda rows: save(dates(rows, "%d-%b-%Y"), lineterminator="\r"),
    "unicode text": lambda rows: save(rows, "utf-16", delimiter="\t"),
    "from R": lambda rows: save(
        [[n or "", *row] for n, row in enumerate(change(rows, "^$", "NA"))], quoting=csv.QUOTE_ALL
    ),
    "from pandas": lambda rows: save(
        [[n - 1 if n else "", *row] for n, row in enumerate(change(rows, r"^\d+$", r"\g<0>.0"))]
    ),
    "title": lambda rows: save([["Année 2024, by the river"], ["Recorded:", "2024-07-01"], [], *rows], "cp1252"),
    "footer": lambda rows: save([*rows, [], ["Source: field notebook"]]),
    "empty rows and columns": lambda rows: save([line for row in rows for line in (["", *row, ""], ["", ""])]),
    "spaces": lambda rows: save([[f" {cell} " for cell in row] for row in rows]),
    "capitals": lambda rows: save([[name.upper() for name in rows[0]], *rows[1:]]),
    "notes": lambda rows: save([[*rows[0], "notes"], [*rows[1], 'wet,\n"cold"'], *rows[2:]]),
    "workbook": workbook,
}


def rows_of(name):
    return list(csv.reader((EXAMPLES / name).read_text().splitlines()))


@pytest.mark.parametrize("resave", RESAVES)
@pytest.mark.parametrize("name", READERS)
def test_resaved(read, name, resave):
    assert READERS[name](read(RESAVES[resave](rows_of(name)))) == READERS[name](read_table(EXAMPLES / name))


@pytest.mark.parametrize("name", READERS)
def test_a_row_of_totals_is_named_and_can_be_dropped(read, name):
    rows = rows_of(name)
    data = save([*rows, ["Total", *["9"] * (len(rows[0]) - 1)]])
    with pytest.raises(InputError, match="--totals=drop"):
        READERS[name](read(data))
    assert READERS[name](read(data, totals="drop")) == READERS[name](read_table(EXAMPLES / name))


@pytest.mark.parametrize(
    ("old", "new", "encoding"), [("\n", "\r\n", "utf-16"), (" ", "\t", "utf-8-sig"), (";", " ;\n", "cp1252")]
)
def test_resaved_mark_file(read, old, new, encoding):
    path = EXAMPLES / "voles.inp"
    resaved = read(path.read_text().replace(old, new).encode(encoding), read_histories, "VOLES.INP")
    assert resaved.arguments == read_histories(read_table(path)).arguments


def test_the_case_lists_have_their_published_sizes():
    histories = read_histories(read_table(EXAMPLES / "hepatitis.csv")).arguments["histories"]
    assert sum(histories.values()) == 271
    assert [sum(n for history, n in histories.items() if history[i] == "1") for i in range(3)] == [135, 122, 126]


def test_the_script_writes_the_simulated_examples_and_their_stated_totals(tmp_path, capsys):
    runpy.run_path(str(EXAMPLES / "simulate.py"))["main"](tmp_path)
    assert capsys.readouterr().out in (EXAMPLES / "README.md").read_text()
    written = list(tmp_path.iterdir())
    assert len(written) == 4
    for path in written:
        assert path.read_text() == (EXAMPLES / path.name).read_text()
