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

from ....module_utils._core.findings import Finding, FindingError, fault
from ..files import Vault, read_text
from ..schema import MOST_NODES, ROLE
from ..tree import Items, Place, Table, items, table, text, too_big
from . import csv_columns
from .csv_columns import Keys

DELIMITERS = ",;\t|"
NO_VALUE = ("", "-", "n/a", "null")
TITLE_ROWS = 30
DITTO = re.compile("""-? ?("+|''|[\u3003\u201c\u201d\u201e]) ?-?|ditto""", re.IGNORECASE)
FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")
NEVER_START_WITH_HASH = ("name", "role", "ip", "mac")
CLOSE_THE_QUOTE = "close the quote or remove it; in place of a ditto mark, write the value"


class Row(NamedTuple):
    place: Place  # of its first line
    cells: list[str]


def read(path: Path, vault: Vault, findings: list[Finding]) -> Items:
    """Return a table of node keys for each row, and add the errors to `findings`."""
    source, top = read_text(path, vault), Place(str(path))
    delimiter, header_index = _find_header(source, top)
    rows = list(_rows(source, delimiter, top))
    header, body = rows[header_index], rows[header_index + 1 :]
    keys = csv_columns.keys_of(header.cells)
    for row in rows:
        _refuse_swallowed_rows(row, delimiter, len(keys))
    for row in rows[:header_index]:
        if _has_role(row, keys) and not row.cells[0].startswith("#"):
            message = "this row looks like a node, but it is above the header"
            findings.append(fault("input.syntax", row.place, message, "move the header above all nodes"))
    body = [row for row in body if not _repeats_header(row, keys) and not _is_comment(row, keys)]
    findings.extend(csv_columns.check(header.cells, [row.cells for row in body], header.place))
    nodes = items((), top)
    for row in body:
        try:
            node = _node(row, keys)
        except FindingError as refusal:
            findings.append(refusal.finding)
            continue
        if node:
            nodes.append(node)
        if len(nodes) > MOST_NODES:
            raise too_big(top, f"lists over {MOST_NODES:,} nodes")
    if not nodes:  # read as it stands, a failed export would remove every node
        findings.append(fault("input.missing", top, "the file has a header and no nodes", "add a row for each node"))
    return nodes


def _find_header(source: str, top: Place) -> tuple[str, int]:
    """Return the delimiter, and the number of rows above the header."""
    for delimiter in DELIMITERS:
        try:
            for index, row in enumerate(islice(_rows(source, delimiter, top), TITLE_ROWS)):
                if {"name", "role"} <= set(csv_columns.keys_of(row.cells)):
                    return delimiter, index
        except FindingError:
            continue  # quotes pair up only under the right delimiter
    message = "the file has no header with `name` and `role`"
    raise FindingError("input.syntax", top, message, "start it with `name,role,ip,mac`, and close any quote above that")


def _rows(source: str, delimiter: str, top: Place) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    lines = [*io.StringIO(source), "\n"]  # only a quote that is never closed takes in this added line
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    place = Place(top.file, 1)
    never_closed = "a quote opens in this row and is never closed"
    try:
        for cells in reader:
            if cells and reader.line_num == len(lines):
                raise FindingError("input.syntax", place, never_closed, CLOSE_THE_QUOTE)
            cleaned = [_unwrapped(cell) for cell in cells]
            if any(cleaned):
                yield Row(place, cleaned)
            place = Place(top.file, reader.line_num + 1)
    except csv.Error:  # the cell grew past the reader's limit
        raise FindingError("input.syntax", place, never_closed, CLOSE_THE_QUOTE) from None


def _unwrapped(cell: str) -> str:
    """Remove the wrappers that keep a spreadsheet from converting a value."""
    return re.sub(r"""^="(.*)"$|^'([^'].*?)'?$""", r"\1\2", cell.strip(" \t"))


def _refuse_swallowed_rows(row: Row, delimiter: str, width: int) -> None:
    """Refuse two stray quotes that join rows into one cell. A note of several lines is fine."""
    for cell in row.cells:
        if "\n" not in cell:
            continue
        for line in cell.split("\n"):
            parts = line.split(delimiter)
            if len(parts) >= width or (len(parts) > 1 and any(map(_is_role, parts))):
                message = "a quote opens in this row and closes on a later line, so the rows between become one cell"
                raise FindingError("input.syntax", row.place, message, CLOSE_THE_QUOTE)


def _is_role(cell: str) -> bool:
    nowhere = Place("")
    return ROLE.read(text(cell, nowhere), nowhere, []) is not None


def _has_role(row: Row, keys: Keys) -> bool:
    return any(key == "role" and _is_role(cell) for key, cell in zip(keys, row.cells, strict=False))


def _repeats_header(row: Row, keys: Keys) -> bool:
    return csv_columns.keys_of(row.cells) == keys


def _is_comment(row: Row, keys: Keys) -> bool:
    """Return True if a `#` surely comments the row out. In a column of notes or tickets it may be part of the value."""
    for key, cell in zip(keys, row.cells, strict=False):
        if key == "name" and cell.startswith("#") and not FORMULA_ERROR.fullmatch(cell):
            return True
    if not row.cells[0].startswith("#") or FORMULA_ERROR.fullmatch(row.cells[0]):
        return False
    return keys[0] in NEVER_START_WITH_HASH or not any(row.cells[1:])


def _node(row: Row, keys: Keys) -> Table:
    """Return the row's node, which is empty for a row that holds only a remark."""
    place = row.place
    if any(row.cells[len(keys) :]):
        message = "this row has more cells than the header"
        raise FindingError("input.syntax", place, message, "quote a cell that holds the separator")
    node = table({}, place)
    for key, cell in zip(keys, map(str.strip, row.cells), strict=False):
        if key is None or cell.lower() in NO_VALUE:
            continue
        here = place.below(key, place.line)
        if DITTO.fullmatch(cell):
            raise FindingError("input.value", here, "this cell holds a ditto mark", "write the value itself")
        if FORMULA_ERROR.fullmatch(cell):
            raise FindingError(
                "input.value", here, f"this cell holds the spreadsheet error {cell}", "correct its formula"
            )
        if key == "ip" and key in node and node[key] != cell:
            node[key] = text(f"{node[key]},{cell}", here)
        else:
            node[key] = text(cell, here)
    if node and row.cells[0].startswith("#"):
        message = "this row starts with `#`, which may be part of its first cell or may comment the node out"
        fix = "to keep the node, remove the `#` or move that column; to leave it out, put the `#` before its name"
        raise FindingError("input.syntax", place, message, fix)
    parts = re.split(f"[{DELIMITERS}]", row.cells[0])
    if not node and len(parts) > 1 and any(map(_is_role, parts)):
        message = "this row looks like a node, but it is all in one cell"
        raise FindingError(
            "input.syntax", place, message, "use the header's separator, and no quotes around the whole row"
        )
    return node
