"""Writes a request's table as a Markdown page and as a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from .tables import RequestTable, Row

MARKDOWN_SYNTAX = re.compile(r"([\\`*\[\]<>|&~]|\b_|_\b)")
FORMULA_STARTS = ("=", "+", "@", "-", "\t", "\r")


def as_markdown(table: RequestTable, cluster: str) -> Iterator[str]:
    """Yield the lines of a page with the table's title, its advice and its rows."""
    yield from (f"# {table.title} for {cluster}", "", _escaped(table.advice), "", _markdown_row(table.header))
    yield "|" + " --- |" * len(table.header)
    yield from map(_markdown_row, table.rows)
    if not table.rows:
        yield from ("", "There is nothing to do so far: the description, as it stands, needs no rows here.")


def as_csv(table: RequestTable) -> str:
    """Return the table's header and rows as CSV."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in (table.header, *table.rows):
        writer.writerow([_not_a_formula(str(cell)) for cell in row])
    return buffer.getvalue()


def _markdown_row(cells: Row) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |"


def _escaped(cell: object) -> str:
    """Return a cell as plain text on one line. It may quote a user or a server."""
    return MARKDOWN_SYNTAX.sub(r"\\\1", " ".join(str(cell).splitlines()))


def _not_a_formula(cell: str) -> str:
    """Quote a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell
