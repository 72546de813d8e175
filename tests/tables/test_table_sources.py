import datetime
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy import nan
from numpy.testing import assert_array_equal

from unseen.errors import InputError
from unseen.tables import (
    Holds,
    ReadOptions,
    Role,
    limits,
    read_counts,
    read_histories,
    read_removals,
    read_survey,
    read_table,
)

COUNTS = [[3, nan], [0, 2]]
COLUMNS = {
    "site": ["007", "b"],
    "y.1": [3, 0],
    "y.2": [None, 2],
    "area": [1.234, 950.0],
    "date": [datetime.date(1970, 1, 3), None],
    "habitat": [None, "oak"],
    "unused": [[1], [2, 3]],
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda columns: (
            pd.DataFrame(columns).convert_dtypes().astype({"habitat": "category", "date": "datetime64[ns]"})
        ),
        lambda columns: pd.DataFrame(columns).set_index("site"),
        pl.DataFrame,
        pl.LazyFrame,
    ],
)
def test_frames(make):
    survey = read_survey(read_table(make(COLUMNS)))
    assert survey.ids == ("007", "b")
    assert_array_equal(survey.counts, COUNTS)
    assert_array_equal(survey.covariate("area"), [1.234, 950])
    assert_array_equal(survey.covariate("date"), [2, nan])
    assert survey.covariate("habitat").tolist() == [None, "oak"]


@pytest.mark.parametrize(
    "source",
    [
        [[3, None], [0, 2]],
        np.array(COUNTS),
        np.ma.masked_equal([[3, -1], [0, 2]], -1),
        pd.DataFrame(COUNTS),
        pl.DataFrame(np.array(COUNTS)),
        pd.DataFrame({"site": list("abb"), "visit": [1, 1, 2], "n": [3, 0, 2]}).pivot(index="site", columns="visit"),
    ],
)
def test_arrays(source):
    table = read_table(source)
    assert read_table(table) is table
    assert_array_equal(read_survey(table).counts, COUNTS)


@pytest.mark.parametrize(
    "source", [[[1, 2], [3]], [], [[]], 3, None, np.zeros((2, 2, 2)), pd.DataFrame(), "absent.csv", "."]
)
def test_what_is_no_table(source):
    with pytest.raises(InputError):
        read_table(source)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"7\n2\n")))
    sheet = read_counts(read_table("-"))
    assert (sheet.arguments, sheet.description) == ({"counts": [7, 2]}, "standard input: 2 visits, 0 missing")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "# 2024\n", "“Wrens”\n"])
def test_encodings(read, encoding, title):
    assert read(f"{title}site,y1\nPeñón,1\nRío,2\n".encode(encoding), read_survey).ids == ("Peñón", "Río")


@pytest.mark.parametrize("name", ["−", "€", "œuf", "µ", "½", "Łódź"])
@pytest.mark.parametrize("text", ["{}\n1\n", "{},y1\na,1\n"])
def test_a_short_utf8_file_keeps_its_symbols(read, text, name):
    assert read(text.format(name)).names[0] == name


@pytest.mark.parametrize("site", ["a", 7])
def test_a_merged_label_holds_for_its_rows_but_a_merged_count_does_not(read, site):
    book = openpyxl.Workbook()
    for row in [["reach", "visit", "count"], [site, 1, 5], [None, 2, None], [None, 3, 4]]:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.active.merge_cells("C2:C3")
    book.save(saved := io.BytesIO())
    assert_array_equal(read(saved.getvalue(), read_survey, "data.xlsx").counts, [[5, nan, 4]])


def test_sheets(read):
    data = workbook(May=[[], [None, "site", "y1"], [None, "a", "two"]], June=[["site", "y1"], [7, 2]])
    assert read(data, read_survey, "data.xlsx", sheet="june").ids == ("7",)
    for options, message in [
        ({}, "--sheet=May"),
        ({"sheet": "July"}, "no sheet"),
        ({"sheet": "May"}, r"\[May\], row 3"),
    ]:
        with pytest.raises(InputError, match=message):
            read(data, read_survey, "data.xlsx", **options)


def test_a_failed_formula_is_not_a_missed_visit(read):
    with pytest.raises(InputError, match="'#REF!' is not a number"):
        read(workbook(May=[["site", "y1", "y2"], ["a", 1, "#REF!"]]), read_survey, "data.xlsx")


def test_histories_stored_as_numbers_are_refused(read):
    with pytest.raises(InputError, match="zeros"):
        read(workbook(Voles=[["history"], [1011], [11]]), read_histories, "data.xlsx")


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_loaded(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(saved := io.BytesIO())
    with pytest.raises(InputError, match="stray cell"):
        read(saved.getvalue(), name="data.xlsx")


@pytest.mark.parametrize("last", ["007", "Peñón", "a name longer than the rest"])
def test_a_large_file_reads_like_a_small_one(read, last):
    rows = "".join(f"{site},{site % 7},{site % 3 or ''}.5\n\n" for site in range(6000))
    survey = read(f"A long title\nsite name,count.1,elevation\n{rows}{last},9,x".encode("utf-8-sig"), read_survey)
    assert survey.ids == (*map(str, range(6000)), last)
    assert survey.counts.ravel().tolist() == [*(site % 7 for site in range(6000)), 9]
    with pytest.raises(InputError, match="row 12003, column 'elevation': 'x'"):
        survey.covariate("elevation")


@pytest.mark.parametrize(
    ("last", "message"), [("Total", "--totals"), ("", "which site"), (".", "which site"), ("12 ", "both give site")]
)
def test_one_odd_id_among_a_large_file_of_numbers_is_noticed(read, last, message):
    rows = "".join(f"{site},1\n" for site in range(11_000))
    with pytest.raises(InputError, match=message):
        read(f"site,y1\n{rows}{last},9\n11000,1", read_survey)


def test_size_limits(read, monkeypatch):
    with pytest.raises(InputError, match="5,000 columns"):
        read("1," * 6000)
    with pytest.raises(InputError, match="50,000,000 cells"):
        read("1," * 4000 + "\n" * 20_000)
    monkeypatch.setattr(limits, "BYTES", 10_000)
    with pytest.raises(InputError, match="10,000 bytes"):
        read("1\n" * 6000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000)
    with pytest.raises(InputError, match="unpacked"):
        read(packed.getvalue(), name="data.xlsx")


@pytest.mark.parametrize(
    "data", [b"", b" \n", b",,\n", b"site,y1\n", b"\x89PNG\0\0\0\x81", b"PK\x03\x04x", b"\xd0\xcf\x11\xe0x"]
)
def test_files_without_a_table(read, data):
    with pytest.raises(InputError, match=r"data\.csv"):
        read(data)


@pytest.mark.parametrize(
    "options", [{"decimal": "x"}, {"header": -1}, {"day_starts": 24}, {"groups": "two"}, {"columns": "n"}]
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReadOptions(**options)


def test_the_options_load_nothing_else():
    script = "import sys, unseen.tables as t; t.ReadOptions(); print(*sorted(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert [name for name in loaded if name.startswith(("unseen.tables.", "pandas"))] == [
        "unseen.tables.names",
        "unseen.tables.options",
    ]


def test_a_layout_declares_its_own_roles(read):
    distance = Role("distance", "distance dist", "range", holds=Holds.NUMBERS)
    table = read("range,Dist. (m),gap / 3,near,7 / 4,far,8")
    assert table.find(distance, ReadOptions()).name == "range"
    assert table.find(distance, ReadOptions(columns={"distance": "gap"})).name == "gap"
    with pytest.raises(InputError, match=r"'dsitance'\. Its roles are: distance"):
        ReadOptions(columns={"dsitance": "gap"}).allow(distance)


@pytest.mark.parametrize("odd_row", ["{site},1,fine", '{site},1,"two\nlines"', "{site},1,a much longer remark"])
def test_a_file_of_several_pieces_loses_no_row(tmp_path, odd_row):
    rows = [odd_row.format(site=site) if site > 5000 else f"{site},{site % 7},ok" for site in range(200_000)]
    (path := tmp_path / "large.csv").write_text("\n".join(["site,count,remark", *rows]))
    table = read_table(path)
    assert [table.column("site").cell(row) for row in range(200_000)] == list(map(str, range(200_000)))
    assert table.column("remark").cell(-1).split() == odd_row.split(",")[2].strip('"').split()


def test_a_fault_deep_in_a_large_file_is_placed(tmp_path):
    rows = [f"{site},1,2" + ",3" * (site == 299_000) for site in range(300_000)]
    (path := tmp_path / "large.csv").write_text("\n".join(["site,y.1,y.2", *rows]))
    with pytest.raises(InputError, match="row 299002 has more cells"):
        read_table(path)


@pytest.mark.parametrize(
    "source",
    [
        np.array([[3, 0], [1, 2]], dtype=">i4"),
        np.array([[3, 0], [1, 2]], dtype=">f8"),
        pl.DataFrame({"y1": [3, 1], "y2": [0, 2]}).cast(pl.Int128),
    ],
)
def test_unusual_types_of_number(source):
    assert read_survey(read_table(source)).counts.tolist() == [[3, 0], [1, 2]]


@pytest.mark.parametrize("kind", ["float32", "Float32", "polars"])
def test_a_code_for_missing_in_single_precision(kind):
    columns = {"y1": [1, 2], "elevation": [300.1, -999.9]}
    frame = pl.DataFrame(columns).cast(pl.Float32) if kind == "polars" else pd.DataFrame(columns).astype(kind)
    with pytest.raises(InputError, match=r"--missing=-999\.9`"):
        read_survey(read_table(frame)).covariate("elevation")
    assert_array_equal(read_survey(read_table(frame), ReadOptions(missing=-999.9)).covariate("elevation"), [300.1, nan])


def test_effort_as_a_duration():
    frame = pd.DataFrame({"catch": [9, 4], "effort": pd.to_timedelta(["90min", "2D"])})
    assert read_removals(read_table(frame)).arguments["effort"] == [1.5, 48]
    with pytest.raises(InputError, match=r"--columns\.effort=duration"):
        read_removals(read_table(frame.rename(columns={"effort": "duration"})))


def test_formulas_that_were_never_calculated(read):
    def written(**result):
        with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["count", 4])
            sheet.write_formula(2, 0, "=2+3", **result)
        return saved.getvalue()

    for data in (written(), workbook(May=[["count"], [4], ["=2+3"]])):
        with pytest.raises(InputError, match="never calculated"):
            read(data, read_counts, "data.xlsx")
    assert read(written(value=5), read_counts, "data.xlsx").arguments == {"counts": [4, 5]}


def open_document(rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{space}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" xmlns:table="{space}:table:1.0" '
            f'xmlns:text="{space}:text:1.0"><office:body><office:spreadsheet><table:table table:name="May">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return saved.getvalue()


def test_an_open_document_sheet(read):
    text = '<table:table-cell office:value-type="string"><text:p>count</text:p></table:table-cell>'
    name = f"<table:table-row>{text}</table:table-row>"
    cell = '<table:table-cell table:number-columns-repeated="{}" {}/>'
    row = '<table:table-row table:number-rows-repeated="{}">' + cell + "</table:table-row>"
    seven = 'office:value-type="float" office:value="7"'
    data = open_document(name + row.format(2, 1, seven) + row.format(1_048_000, 1024, ""))
    assert read(data, read_counts, "data.ods").arguments == {"counts": [7, 7]}
    with pytest.raises(InputError, match="too large"):
        read(open_document(row.format(1_048_000, 1024, seven)), name="data.ods")


@pytest.mark.parametrize(
    ("path", "words"),
    [("~$counts.xlsx", "lock.*Use counts.xlsx"), ("~nobody-here/a.csv", "Cannot read"), ("x" * 300, "Cannot read")],
)
def test_odd_paths(path, words):
    with pytest.raises(InputError, match=words):
        read_table(path)


@pytest.mark.parametrize(
    "last",
    [
        "8,3,1,a",
        "007,3,1,a",
        "+7,3,1,a",
        '"07",3,1,a',
        "7.0,3,1,a",
        "7,3,NA,a",
        "7,3,1.000,a",
        "7,3,1",
        ",,,",
        "7,3,1,a\n",
    ],
)
def test_a_large_file_keeps_each_cell_as_it_is_written(read, last):
    rows = [f"{row // 2},{row % 2 + 1},{row % 5},a" for row in range(60_000)]
    table = read("\n".join(["site,visit,count,note", *rows, last, "9,3,2,b\n"]).encode())
    expected = [*last.replace('"', "").strip().split(","), ""][:4] if last != ",,," else rows[-1].split(",")
    assert [column.cell(-2) for column in table.columns] == expected
    assert table.column("count").place(1) == "data.csv, row 3, column 'count'"
    assert table.rows[-1] == 60_003 + last.count("\n")


@pytest.mark.parametrize(("last", "problem"), [("7,3,1,a,2", "row 60002 has more cells"), ("Total,3,1,a", "total")])
def test_a_slip_at_the_end_of_a_large_file_is_refused(read, last, problem):
    with pytest.raises(InputError, match=problem):
        read("\n".join(["site,visit,count,note", *(f"s{row},1,2,a" for row in range(60_000)), last]).encode())
