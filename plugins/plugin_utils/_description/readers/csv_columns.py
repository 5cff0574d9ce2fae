"""Decides which node key each column of a CSV file holds.

A spreadsheet often has several IP or MAC columns: the node's, its BMC's, a storage NIC's. A column is read only if its
heading says that it is the node's own. If none does, and another column could be meant, that is an error.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ....module_utils._core.checks import input_files
from ....module_utils._core.findings import Finding
from ..._model.place import Place
from ..values import as_address, suggestion

HEADINGS = {
    "name": ("name", "hostname", "node", "nodename"),
    "role": ("role", "noderole"),
    "ip": ("ip", "ips", "ipaddr", "ipaddress", "address", "ipv4", "ipv4address", "ipv6", "ipv6address", "ip4", "ip6"),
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
ADDRESS_KEYS = ("ip", "mac")
# Words that leave an IP or MAC column the node's own, as in `Primary IP` or `MAC address (optional)`.
NEUTRAL_WORDS = frozenset(
    [
        "primary",
        "main",
        "node",
        "host",
        "machine",
        "server",
        "static",
        "fixed",
        "reserved",
        "optional",
        "required",
        "cidr",
        "addr",
        "address",
        "addresses",
    ]
)
# Words that make a column about something other than the node.
OTHER_DEVICE = re.compile(r"bmc|drac|ipmi|cimc|irmc|redfish|gateway|netmask|\b(ilo|imm|xcc|oob|gw|mask)\d*\b")
NETWORK_SETTING = re.compile(r"dns|nameserver|ntp|subnet")
MAC = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", re.IGNORECASE)

ColumnKeys = list[str | None]  # for each column; None if it is ignored


def keys_of(header: Sequence[str]) -> ColumnKeys:
    """Return the node key of each column. `host` is the name if no other column is."""
    keys = [_key_of(heading) for heading in header]
    if "name" in keys:
        return keys
    return ["name" if key == "host" else key for key in keys]


def check(header: Sequence[str], rows: Sequence[Sequence[str]], place: Place) -> Iterator[Finding]:
    """Report keys that two columns give, and ignored columns that may hold the nodes' only IP or MAC addresses."""
    keys = keys_of(header)
    for key in HEADINGS:
        if key != "ip" and keys.count(key) > 1:
            yield input_files.CSV_DUPLICATE_COLUMN.about(place, key=key)
    for key in ADDRESS_KEYS:
        if key in keys or (key == "mac" and "bond_macs" in keys):
            continue
        for index, heading in enumerate(header):
            cells = [row[index] for row in rows if index < len(row) and row[index]]
            if keys[index] is None and _may_hold(key, heading, cells):
                yield _unclear_column(place, index + 1, heading, key)


def _words(heading: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", heading[:100].lower())


def _key_of(heading: str) -> str | None:
    """Return the node key that a heading stands for, or None if its column is ignored."""
    words = _words(heading)
    if OTHER_DEVICE.search(" ".join(words)):
        return None
    if "".join(words) in KEY_BY_HEADING:
        return KEY_BY_HEADING["".join(words)]
    key = KEY_BY_HEADING.get("".join(word for word in words if word not in NEUTRAL_WORDS))
    if key in ADDRESS_KEYS:
        return key
    # A remark in brackets can make an address another network's, as in `IP (storage)`. It does not change other keys.
    key = KEY_BY_HEADING.get("".join(_words(re.sub(r"\(.*\)", "", heading[:100]))))
    return None if key in ADDRESS_KEYS else key


def _may_hold(key: str, heading: str, cells: Sequence[str]) -> bool:
    """Return True if the heading or the values of a column suggest the nodes' `ip` or `mac`."""
    words = _words(heading)
    if not cells or OTHER_DEVICE.search(" ".join(words)) or NETWORK_SETTING.search(" ".join(words)):
        return False
    if key in words or suggestion(heading, HEADINGS[key]):
        return True
    if key == "mac":
        return any(MAC.fullmatch(cell) for cell in cells)
    return any(as_address(cell.partition("/")[0]) for cell in cells)


def _unclear_column(place: Place, column: int, heading: str, key: str) -> Finding:
    """Name a column by its number, and by its heading unless that could be a pasted secret."""
    if re.fullmatch(r"[\w ()#./-]{1,40}", heading):
        return input_files.CSV_UNCLEAR_HEADING.about(place, column=column, key=key, heading=heading)
    return input_files.CSV_UNCLEAR_COLUMN.about(place, column=column, key=key)
