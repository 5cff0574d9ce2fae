"""Reads nodes from a CSV file, as spreadsheets save it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from ....module_utils.findings import Finding, Refusal, fault, warning
from ..files import Vault, read_text
from ..schema import MOST_NODES
from ..tree import Items, Place, Table, is_showable, items, table, text, too_big
from ..values import suggestion

HEADINGS = {
    "name": ("name", "hostname", "node", "nodename"),
    "role": ("role", "noderole"),
    "ip": ("ip", "ips", "ipaddr", "ipaddress", "address", "ipv4", "ipv4address", "ipv6", "ipv6address", "ip6"),
    "mac": ("mac", "macaddr", "macaddress"),
    "vm": ("vm", "vmid", "vmname"),
    "host": ("host",),
    "nic": ("nic",),
    "port": ("port",),
    "failure_domain": ("failuredomain",),
    "bond_macs": ("bondmacs",),
    "vlan_parent": ("vlanparent",),
}
KEY_BY_HEADING = {heading: key for key, headings in HEADINGS.items() for heading in headings}
NO_VALUE = ("", "-", "n/a", "null")
TITLE_ROWS = 30

Row = tuple[int, list[str]]


def read(path: Path, vault: Vault, findings: list[Finding]) -> Items:
    source, top = read_text(path, vault), Place(str(path))
    rows, (line, header) = _rows_after_header(source, top)
    keys = _columns(header, Place(top.file, line), findings)
    nodes = items((), top)
    for line, cells in rows:
        if _keys(cells) == keys or cells[0].startswith("#"):
            continue
        place = Place(top.file, line)
        if any(cells[len(keys) :]):
            message = "this row has more cells than the header"
            findings.append(fault("input.syntax", place, message, "quote a cell that holds the separator"))
        elif node := _node(keys, cells, place):
            nodes.append(node)
        if len(nodes) > MOST_NODES:
            raise too_big(top, f"lists over {MOST_NODES:,} nodes")
    if not nodes:  # read as it stands, a failed export would remove every node
        findings.append(fault("input.missing", top, "it has a header and no nodes", "add a row for each node"))
    return nodes


def _rows_after_header(source: str, top: Place) -> tuple[Iterator[Row], Row]:
    for delimiter in ",;\t|":
        rows = _rows(source, delimiter, top)
        try:
            for __, row in zip(range(TITLE_ROWS), rows, strict=False):
                if {"name", "role"} <= set(_keys(row[1])):
                    return rows, row
        except Refusal:
            continue  # quotes pair up only under the right delimiter
    raise Refusal("input.syntax", top, "it has no header with `name` and `role`", "start it with `name,role,ip,mac`")


def _rows(source: str, delimiter: str, top: Place) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(source), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cleaned := [_cell(cell) for cell in cells]):
                yield reader.line_num, cleaned
    except csv.Error:
        raise Refusal(
            "input.syntax", Place(top.file, reader.line_num), "a cell never ends", "close its quote"
        ) from None


def _cell(cell: str) -> str:
    """Without the wrappers that keep a spreadsheet from converting a value."""
    return re.sub(r"""^="(.*)"$|^'(.*?)'?$""", r"\1\2", cell.strip())


def _keys(cells: list[str]) -> list[str | None]:
    keys = [KEY_BY_HEADING.get(re.sub(r"\(.*\)|[^a-z0-9]", "", cell[:100].lower())) for cell in cells]
    return keys if "name" in keys else ["name" if key == "host" else key for key in keys]


def _columns(header: list[str], place: Place, findings: list[Finding]) -> list[str | None]:
    keys = _keys(header)
    for key in HEADINGS:
        if key != "ip" and keys.count(key) > 1:
            findings.append(fault("input.duplicate_key", place, f"two columns give `{key}`", "keep one of the two"))
    for heading, column in zip(header, keys, strict=True):
        meant = KEY_BY_HEADING.get(suggestion(heading, KEY_BY_HEADING) or "")
        if column is None and is_showable(heading) and meant in {"ip", "mac"} - set(keys):
            message = f"the column `{heading}` is ignored"
            findings.append(warning("input.unknown_key", place, message, f"did you mean `{meant}`?"))
    return keys


def _node(keys: list[str | None], cells: list[str], place: Place) -> Table:
    node = table({}, place)
    for key, cell in zip(keys, cells, strict=False):
        if key and cell.lower() not in NO_VALUE:
            joined = f"{node[key]},{cell}" if key == "ip" and key in node else cell
            node[key] = text(joined, place.below(key, place.line))
    return node
