"""DHCP reservations in Kea.

A Kea that serves others gains an include in each list that we add to. An unused one is pointed at a configuration of
ours, since an include could not also give it an interface.
"""

from __future__ import annotations

import csv
import glob
import json
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._core.addresses import family, of_family, within
from ..._core.ownership import SHARED
from ..._host import files, system
from ..._host.daemon import UNITS
from ..._host.dhcp import recovery
from ..._host.dhcp.server import DhcpServer
from ..._host.dhcp.subnets import subnets_of
from ..._host.entries import DhcpEntry
from ..._host.files import Edits
from ..._host.includes import Include, lines_in
from . import config as kea_config
from . import objects as kea_objects
from .config import KeaObject
from .existing_config import IN_SUBNET, Site, Subnet, ignores_subnets_reservations
from .objects import Json

FOLDER = "/etc/kea"
OURS = f"{FOLDER}/day0"
VERSIONS = (4, 6)
MATCH_CLIENT_ID = "match-client-id"


def _main(version: int) -> str:
    return f"{FOLDER}/kea-dhcp{version}.conf"


def _own(version: int) -> str:
    """The same base name as the package's file, because AppArmor knows the pid file by it."""
    return f"{OURS}/kea-dhcp{version}.conf"


def _unit(version: int) -> str:
    return f"kea-dhcp{version}-server" if system.is_debian() else f"kea-dhcp{version}"


def _json(value: object) -> str:
    return json.dumps(value, indent=1)


def _retries_sockets(version: int) -> bool:
    """Kea 2.2 brought the keys for that. Of the systems that we know, only Ubuntu 22.04 would install an older one."""
    installed = system.attempt(f"kea-dhcp{version}", "-v")
    if not installed.ok:
        return "jammy" not in (files.read("/etc/os-release") or "")
    return not installed.output.startswith(("1.", "2.0.", "2.1."))


class Addition(NamedTuple):
    """A file of ours, and where the site's configuration includes it."""

    path: str
    text: str
    place: kea_config.Token


def _addition(name: str, holder: KeaObject, key: str, value: object) -> Addition:
    """Entries at the head of the list under this key, or the key itself where the holder lacks it."""
    if key not in holder or not isinstance(value, list):
        return Addition(f"{OURS}/{name}.key.json", f'"{key}": {_json(value)},', holder.opening)
    text = ",\n".join(map(_json, value)) + ("," if holder[key] else "")
    return Addition(f"{OURS}/{name}.json", text, holder[key].opening)


def _name_of(part: str, subnet: Subnet) -> str:
    """Return the name, without its extension, of the file that adds this part to one of the site's subnets."""
    return f"{part}{family(subnet.cidr)}-{subnet.cidr.replace('/', '_')}"


class Kea(DhcpServer):
    tool = "kea"
    where_packages_are = "on EL9 Kea comes from EPEL: enable that, or use `isc` or `dnsmasq`"

    @cached_property
    def sites(self) -> dict[int, Site]:
        return {version: Site(_main(version), version) for version in VERSIONS}

    @property
    def versions(self) -> list[int]:
        return sorted(set(map(family, subnets_of(self.tenants))))

    def packages(self) -> Mapping[str, str]:
        return {f"kea-dhcp{version}": _unit(version) if system.is_debian() else "kea" for version in self.versions}

    def packaged_units(self) -> Sequence[str]:
        return [_unit(version) for version in VERSIONS]

    def units(self) -> Sequence[str]:
        return [_unit(version) for version in self.versions]

    def has_other_users(self) -> bool:
        return any(self.sites.values())

    def patterns(self) -> Sequence[str]:
        return (f"{OURS}/*", f"{UNITS}/kea-dhcp*.service.d/day0.conf")

    def sites_files(self) -> Iterable[str]:
        return dict.fromkeys(path for version in VERSIONS for path in kea_config.files_of(_main(version)))

    def units_in_files(self) -> Mapping[str, bool]:
        was_running = {version: bool(glob.glob(f"{OURS}/*[a-z]{version}[.-]*json")) for version in VERSIONS}
        return {_unit(version): ran for version, ran in was_running.items() if ran or os.path.exists(_own(version))}

    def entries_in_files(self) -> Iterable[DhcpEntry]:
        stored = [self.ledger.entry, *self.other_tenants]
        claimed = [host for entry in filter(None, stored) for host in entry["reservations"]]
        macs = {host["mac"] for host in (*claimed, *self.params["reservations"])}
        # While our own change is unfinished, a reservation that nobody claims is one that we were removing.
        paths = sorted(glob.glob(f"{OURS}/*"))
        return recovery.from_kea(paths, lambda mac: mac not in macs and not self.ledger.is_unfinished)

    def request(self) -> DhcpEntry:
        entry = super().request()
        pools = subnets_of([entry])
        for version in sorted(set(map(family, pools))):
            if self.sites[version]:
                self._require_joinable(version, entry)
        foreign = [theirs for cidr in pools for theirs in self.sites[family(cidr)].reservations(cidr)]
        return self.leave_to_others(entry, foreign)

    def _require_joinable(self, version: int, entry: DhcpEntry) -> None:
        site = self.sites[version]
        self.require_running_if_configured(_unit(version))
        if not site.is_readable:
            fix = f"correct what `kea-dhcp{version} -t {site.path}` finds, or use `external`"
            raise self.refusal("conflict", self.host, f"{site.path}, or a file that it includes, cannot be read", fix)
        addresses = [ip for host in entry["reservations"] for ip in of_family(host["addresses"], version)]
        for cidr, pool in subnets_of([entry]).items():
            if family(cidr) == version:
                self.findings += site.obstacles(cidr, addresses, pool)
            subnet = site.subnet(cidr)
            if subnet and any(within(address, cidr) for address in addresses):
                self._require_matching_by_mac(subnet)
            if subnet and subnet.sets_boot_file and "boot_files" in entry and version == family(cidr) == 4:
                message = f"{subnet.path} gives this subnet the option `boot-file-name`, which would win over ours"
                fix = "move that option to a pool or the top level, or make `dhcp.boot_file` one file"
                self.fault("conflict", cidr, message, fix)
        if "*" not in site.interfaces:
            for interface in sorted(set(entry["interfaces"]) - site.interfaces):
                fix = f"add it to `interfaces` in {site.path}"
                self.fault("interface", self.host, f"Kea does not listen on {interface}", fix)

    def _require_matching_by_mac(self, subnet: Subnet) -> None:
        """Refuse to join a subnet that matches by client identifier, since a node's changes as it installs.

        Kea can match by MAC alone only for a whole subnet. That gives one address to machines that share a MAC, so it
        is the administrator's decision.
        """
        if family(subnet.cidr) == 6 or subnet.settings.get(MATCH_CLIENT_ID) is False or self._sets_matching(subnet):
            return
        reason = self._why_client_ids_stay(subnet)
        message = "Kea matches this subnet's clients by client identifier"
        message += f" ({reason})" if reason else ""
        message += ", so a node whose identifier changes as it installs loses its address"
        fix = f'if no two clients share a MAC, add `"{MATCH_CLIENT_ID}": false` to that subnet in {subnet.path}'
        if self.force or self._has_added("reservations", subnet):
            self.warn("client_id", subnet.cidr, message, fix)
        else:
            override = "add the reservations without it" if reason else "add that line until the teardown"
            self.fault("client_id", subnet.cidr, message, f"{fix}, or set day0_force to {override}")

    def _why_client_ids_stay(self, subnet: Subnet) -> str | None:
        """Return the reason why not even day0_force may have this subnet match by MAC alone, if there is one."""
        if subnet.settings.get(MATCH_CLIENT_ID):
            return f"its configuration asks for `{MATCH_CLIENT_ID}`"
        leases = Counter(row["hwaddr"] for row in self._leases[4] if within(row["address"], subnet.cidr))
        if shared := [mac for mac, count in leases.items() if count > 1]:
            return f"which {shared[0]} relies on for several leases"
        return None

    def _sets_matching(self, subnet: Subnet) -> bool:
        """Return True if we have the subnet match by MAC alone. day0_force decides that once, when we join it."""
        if family(subnet.cidr) == 6 or MATCH_CLIENT_ID in subnet.settings:
            return False
        if self._has_added("reservations", subnet):
            return self._has_added("matching", subnet)
        is_ours = any(wanted["cidr"] == subnet.cidr for wanted in self.params["subnets"])
        return self.force and is_ours and not self._why_client_ids_stay(subnet)

    def _has_added(self, part: str, subnet: Subnet) -> bool:
        """Return True if an earlier run added this part to the subnet, even if its file or its include is gone."""
        prefix = f"{OURS}/{_name_of(part, subnet)}."
        if any(prefix in line for path in self.sites_files() for line in lines_in(path)):
            return True
        return not self.ledger.is_unfinished and bool(glob.glob(f"{prefix}*"))

    def _additions(self) -> Iterator[Addition]:
        for version in self.versions:
            if not (site := self.sites[version]).interfaces:
                continue
            if subnets := self._new_subnets(version):
                yield _addition(f"subnets{version}", site.server, site.key, subnets)
            if classes := self._classes(version):
                yield _addition(f"classes{version}", site.server, "client-classes", classes)
            for subnet in filter(None, map(site.subnet, subnets_of(self.tenants))):
                if not (reservations := kea_objects.reservations(subnet.cidr, self.tenants)):
                    continue
                yield _addition(_name_of("reservations", subnet), subnet.declaration, "reservations", reservations)
                if self._sets_matching(subnet):
                    yield _addition(_name_of("matching", subnet), subnet.declaration, MATCH_CLIENT_ID, False)

    def includes(self) -> Sequence[Include]:
        return [
            Include(place.path, f'<?include "{path}"?> // {SHARED}', place.end) for path, __, place in self._additions()
        ]

    def render(self) -> Mapping[str, str]:
        rendered = {path: files.marked(SHARED, [text], "//") for path, text, __ in self._additions()}
        for version in self.versions:
            if not self.sites[version]:
                rendered[_own(version)] = files.marked(SHARED, [_json({f"Dhcp{version}": self._server(version)})], "//")
                start = ["[Service]", "ExecStart=", f"ExecStart=/usr/sbin/kea-dhcp{version} -c {_own(version)}"]
                rendered[f"{UNITS}/{_unit(version)}.service.d/day0.conf"] = files.marked(SHARED, start)
        return rendered

    def _server(self, version: int) -> Json:
        listening: Json = {"interfaces": sorted({name for tenant in self.tenants for name in tenant["interfaces"]})}
        if _retries_sockets(version):  # the link may be late
            listening |= {"service-sockets-max-retries": 60, "service-sockets-retry-wait-time": 1000}
        server: Json = {"interfaces-config": listening, "lease-database": {"type": "memfile"}}
        if classes := self._classes(version):
            server["client-classes"] = classes
        return server | {f"subnet{version}": self._new_subnets(version)}

    def _classes(self, version: int) -> list[Json]:
        return list(kea_objects.classes(self.tenants)) if version == 4 else []

    def _new_subnets(self, version: int) -> list[Json]:
        site = self.sites[version]
        not_inherited = {IN_SUBNET: True} if site and ignores_subnets_reservations(site.server) else {}
        return [
            kea_objects.subnet(cidr, pool, self.tenants, list(self.addresses_on([cidr]).values())) | not_inherited
            for cidr, pool in subnets_of(self.tenants).items()
            if family(cidr) == version and not site.subnet(cidr)
        ]

    def check(self, edits: Edits) -> None:
        roots = (FOLDER, *(path for path in self.sites_files() if not path.startswith(FOLDER)))
        with files.staged(roots, edits, parent=FOLDER) as stage:  # AppArmor lets Kea read only there
            for version in self.versions:
                path = _main(version) if self.sites[version] else _own(version)
                self.require_accepted(system.attempt(f"kea-dhcp{version}", "-t", stage + path), stage)

    def _lease_files(self, version: int) -> list[str]:
        """Oldest first. Kea's clean-up job keeps earlier rows in the numbered ones."""
        database = self.sites[version].server.get("lease-database", {}) if self.sites[version] else {}
        path = os.path.join("/var/lib/kea", database.get("name", f"kea-leases{version}.csv"))
        return [path + suffix for suffix in (".2", ".1", ".completed", "")]

    @cached_property
    def _leases(self) -> dict[int, list[dict[str, str]]]:
        """By family, the rows of those in force."""
        held = {}
        for version in VERSIONS:
            tables = (csv.DictReader((files.read(path) or "").splitlines()) for path in self._lease_files(version))
            latest = {row["address"]: row for table in tables for row in table}
            held[version] = [
                row
                for row in latest.values()
                if row["hwaddr"] and row["valid_lifetime"] != "0" and int(row["expire"] or 0) > time.time()
            ]
        return held

    def leases(self) -> Iterator[tuple[str, str]]:
        """Once a subnet has passed between the site and us, Kea takes its old leases for other machines'."""
        for cidr in subnets_of(self.tenants):
            is_the_sites = self.sites[family(cidr)].subnet(cidr) is not None
            for row in (row for row in self._leases[family(cidr)] if within(row["address"], cidr)):
                was_the_sites = row["subnet_id"] != str(kea_objects.subnet_id(cidr))
                yield row["address"], row["hwaddr"] + ("" if was_the_sites == is_the_sites else ", in a former subnet")

    def lease_files(self) -> list[str]:
        return [path for version in self.versions for path in self._lease_files(version)]
