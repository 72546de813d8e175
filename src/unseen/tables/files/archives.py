"""What the workbook library does not tell, read from the XML inside a workbook."""

import io
import re
import zipfile
from xml.etree import ElementTree

from unseen.tables import limits

STRAY = "Delete any stray cell far from the table."
_FORMULA_RESULT = re.compile(rb"(?:</f>|<f\b[^<>]*/>)\s*(?:<v>([^<]*)</v>)?")
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*|/?)>")
_REPEATED = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')


def has_uncalculated_formulas(data: bytes, sheet: str) -> bool:
    """A program that writes a formula cannot work it out. It leaves no result, or 0 and a request to calculate."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
            return False
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        if not any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")):
            return False
        ids = [
            value
            for each in book.iterfind(".//{*}sheet")
            if each.get("name") == sheet
            for value in each.attrib.values()
        ]
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = tuple(link.get("Target", "").lstrip("/") for link in links if link.get("Id") in ids)
        parts = [archive.read(name) for name in archive.namelist() if name.endswith(targets)]
    results = {result for part in parts for result in _FORMULA_RESULT.findall(part)}
    return bool(results) and results <= {b"", b"0"}


def check_unpacked_size(source: str, data: bytes) -> None:
    """The workbook library sets aside memory for the whole rectangle around a sheet's cells, so measure it first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_size(source, sum(part.file_size for part in archive.infolist()), limits.BYTES, "bytes, unpacked")
        for name in archive.namelist():
            if name == "content.xml":
                limits.check_size(source, _open_document_cells(archive.read(name)), limits.CELLS, "cells", STRAY)
            if "worksheets/" in name and name.endswith(".xml"):
                sheet = archive.read(name)
                # Cells that hold only formatting close themselves with "/>", and take no memory.
                filled = rb'"(?: \w+="\w*")*>'
                letters = set(re.findall(rb' r="([A-Z]{2,3})\d+' + filled, sheet))
                width = max((_column_number(each) for each in letters), default=26)
                rows = re.findall(rb' r="[A-Z]{1,3}(\d{4,10})' + filled, sheet)
                limits.check_size(source, width * max(map(int, rows), default=999), limits.CELLS, "cells", STRAY)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _open_document_cells(content: bytes) -> int:
    """The cells in the rectangles around each sheet's values. One tag can stand for a million rows."""
    total = row = column = height = width = 0
    for tag, attributes in _OPEN_DOCUMENT_TAG.findall(content):
        times = int(match[1]) if (match := _REPEATED.search(attributes)) else 1
        if tag == b"table":
            total, row, height, width = total + height * width, 0, 0, 0
        elif tag == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value" in attributes or b"formula" in attributes:
                height, width = row, max(width, column)
    return total + height * width
