"""Reads nodes from a CSV file, as spreadsheets save it.

`provision` removes what it made for a node that is no longer listed. So a line that may be a node is either read as
one, or reported as an error with its number. It is never skipped on a guess.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ....module_utils._core.checks import input_files
from ....module_utils._core.findings import Finding, FindingError
from ..._model.place import Place
from ..files import Vault, read_text
from ..schema import MAX_NODES, ROLE
from ..tree import InputList, InputMapping, items, table, text
from . import csv_columns
from .csv_columns import ColumnKeys

DELIMITERS = "\t;|,"  # the comma is last, since it is the likeliest to be part of a cell's text
NO_VALUE = ("", "-", "n/a", "null")
MAX_TITLE_ROWS = 30
MAX_SNIFFED_LINES = 100
MAX_SNIFFED_CHARACTERS = 1000  # of each line
DITTO = re.compile("""-? ?("+|''|[\u3003\u201c\u201d\u201e]) ?-?|ditto""", re.IGNORECASE)
FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")
NEVER_START_WITH_HASH = ("name", "role", "ip", "mac")


class CsvRow(NamedTuple):
    """One row of the file. With quotes, it may span several lines."""

    place: Place  # of its first line
    cells: list[str]


def read(path: Path, vault: Vault, findings: list[Finding]) -> InputList:
    """Return the keys of a node for each row, and add the errors to `findings`."""
    source, top = read_text(path, vault), Place(str(path))
    delimiter, header_index = _find_header(source, top)
    rows = list(_rows(source, delimiter, top))
    header, body = rows[header_index], rows[header_index + 1 :]
    keys = csv_columns.keys_of(header.cells)
    for row in rows:
        _refuse_swallowed_rows(row, delimiter, len(keys))
    for row in rows[:header_index]:
        if _has_role(row, keys) and not row.cells[0].startswith("#"):
            findings.append(input_files.CSV_NODE_ABOVE_HEADER.about(row.place))
    body = [row for row in body if not _repeats_header(row, keys) and not _is_comment(row, keys)]
    findings.extend(csv_columns.check(header.cells, [row.cells for row in body], header.place))
    nodes = items((), top)
    for row in body:
        try:
            node = _node(row, keys)
        except FindingError as error:
            findings.append(error.finding)
            continue
        if node:
            nodes.append(node)
        if len(nodes) > MAX_NODES:
            raise FindingError(input_files.TOO_MANY_NODES.about(top, limit=MAX_NODES))
    if not nodes:  # read as it stands, a failed export would remove every node
        findings.append(input_files.CSV_NO_NODES.about(top))
    return nodes


def _find_header(source: str, top: Place) -> tuple[str, int]:
    """Return the delimiter, and the number of rows above the header."""
    for delimiter in _sniff_delimiters(source):
        try:
            for index, row in enumerate(islice(_rows(source, delimiter, top), MAX_TITLE_ROWS)):
                if {"name", "role"} <= set(csv_columns.keys_of(row.cells)):
                    return delimiter, index
        except FindingError:
            continue  # quotes pair up only under the right delimiter
    raise FindingError(input_files.CSV_NO_HEADER.about(top))


def _sniff_delimiters(source: str) -> Iterator[str]:
    """Yield each delimiter that one of the first lines seems to use.

    The lines are sniffed one by one, because titles, comments and short rows make the whole file look inconsistent.
    """
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    seen = set()
    for line in islice(filter(str.strip, io.StringIO(source)), MAX_SNIFFED_LINES):
        try:
            delimiter = sniffer.sniff(line[:MAX_SNIFFED_CHARACTERS], DELIMITERS).delimiter
        except csv.Error:
            continue  # this line has only one cell
        if delimiter not in seen:
            seen.add(delimiter)
            yield delimiter


def _rows(source: str, delimiter: str, top: Place) -> Iterator[CsvRow]:
    """Yield the rows that are not empty."""
    lines = [*io.StringIO(source), "\n"]  # only a quote that is never closed takes in this added line
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    place = Place(top.file, 1)
    try:
        for cells in reader:
            if cells and reader.line_num == len(lines):
                raise FindingError(input_files.CSV_UNCLOSED_QUOTE.about(place))
            cleaned = [_unwrapped(cell) for cell in cells]
            if any(cleaned):
                yield CsvRow(place, cleaned)
            place = Place(top.file, reader.line_num + 1)
    except csv.Error:  # the cell grew past the reader's limit
        raise FindingError(input_files.CSV_UNCLOSED_QUOTE.about(place)) from None


def _unwrapped(cell: str) -> str:
    """Remove the wrappers that keep a spreadsheet from converting a value."""
    return re.sub(r"""^="(.*)"$|^'([^'].*?)'?$""", r"\1\2", cell.strip(" \t"))


def _refuse_swallowed_rows(row: CsvRow, delimiter: str, width: int) -> None:
    """Refuse two stray quotes that join rows into one cell. A note of several lines is fine."""
    for cell in row.cells:
        if "\n" not in cell:
            continue
        for line in cell.split("\n"):
            parts = line.split(delimiter)
            if len(parts) >= width or (len(parts) > 1 and any(map(_is_role, parts))):
                raise FindingError(input_files.CSV_QUOTE_JOINS_ROWS.about(row.place))


def _is_role(cell: str) -> bool:
    nowhere = Place("")
    return ROLE.read(text(cell, nowhere), nowhere, []) is not None


def _has_role(row: CsvRow, keys: ColumnKeys) -> bool:
    return any(key == "role" and _is_role(cell) for key, cell in zip(keys, row.cells, strict=False))


def _repeats_header(row: CsvRow, keys: ColumnKeys) -> bool:
    return csv_columns.keys_of(row.cells) == keys


def _is_comment(row: CsvRow, keys: ColumnKeys) -> bool:
    """Return True if a `#` surely comments the row out. In a column of notes or numbers it may be part of the value."""
    for key, cell in zip(keys, row.cells, strict=False):
        if key == "name" and cell.startswith("#") and not FORMULA_ERROR.fullmatch(cell):
            return True
    if not row.cells[0].startswith("#") or FORMULA_ERROR.fullmatch(row.cells[0]):
        return False
    return keys[0] in NEVER_START_WITH_HASH or not any(row.cells[1:])


def _node(row: CsvRow, keys: ColumnKeys) -> InputMapping:
    """Return the row's node, which is empty for a row that holds only a remark."""
    place = row.place
    if any(row.cells[len(keys) :]):
        raise FindingError(input_files.CSV_TOO_MANY_CELLS.about(place))
    node = table({}, place)
    for key, cell in zip(keys, map(str.strip, row.cells), strict=False):
        if key is None or cell.lower() in NO_VALUE:
            continue
        here = place.below(key, place.line)
        if DITTO.fullmatch(cell):
            raise FindingError(input_files.CSV_DITTO_MARK.about(here))
        if FORMULA_ERROR.fullmatch(cell):
            raise FindingError(input_files.CSV_FORMULA_ERROR.about(here, error=cell))
        if key == "ip" and key in node and node[key] != cell:  # a column for each IP version
            node[key] = text(f"{node[key]},{cell}", here)
        else:
            node[key] = text(cell, here)
    if node and row.cells[0].startswith("#"):
        raise FindingError(input_files.CSV_UNCLEAR_COMMENT.about(place))
    if not node:
        parts = re.split(f"[{DELIMITERS}]", row.cells[0])
        if len(parts) > 1 and any(map(_is_role, parts)):
            raise FindingError(input_files.CSV_ROW_IN_ONE_CELL.about(place))
    return node
