"""Reads Kea's lease files."""

from __future__ import annotations

import csv
import os
import time
from typing import NamedTuple

from ..._host import files
from .existing_config import KeaConfiguration


class KeaLease(NamedTuple):
    address: str
    mac: str
    subnet_id: str


def lease_files(configuration: KeaConfiguration, version: int) -> list[str]:
    """Return the paths of one family's leases, the oldest first. Kea moves earlier rows to numbered files."""
    database = configuration.server.get("lease-database", {}) if configuration.is_in_use else {}
    path = os.path.join("/var/lib/kea", database.get("name", f"kea-leases{version}.csv"))
    return [path + suffix for suffix in (".2", ".1", ".completed", "")]


def active_leases(paths: list[str]) -> list[KeaLease]:
    """Return the leases that have a MAC and have not ended. For each address, the last row counts."""
    last_rows = {}
    for path in paths:
        for row in csv.DictReader((files.read(path) or "").splitlines()):
            last_rows[row["address"]] = row
    leases = []
    for row in last_rows.values():
        if row["hwaddr"] and row["valid_lifetime"] != "0" and int(row["expire"] or 0) > time.time():
            leases.append(KeaLease(row["address"], row["hwaddr"], row["subnet_id"]))
    return leases
