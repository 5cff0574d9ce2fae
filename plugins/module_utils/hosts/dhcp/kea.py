"""DHCP reservations in Kea.

A Kea that serves others gains one include in its subnet list. An unused one is pointed at a configuration of ours,
since one include could not also give it an interface.
"""

from __future__ import annotations

import csv
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from ipaddress import ip_network
from typing import Any

from ... import files, system
from ...addresses import as_mac, family, of_family, within
from ...arguments import LEASE_SECONDS
from ...files import Edits, Include
from ...marks import SHARED, short_hash
from ..daemon import UNITS
from ..entries import DhcpEntry, Reservation
from ..subnets import gateway_for, subnets_of
from . import recovery
from .server import DhcpServer, ForeignReservation

FOLDER = "/etc/kea"
OURS = f"{FOLDER}/day0"
STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|#[^\n]*|/\*.*?\*/', re.DOTALL)


def _main(version: int) -> str:
    return f"{FOLDER}/kea-dhcp{version}.conf"


def _unit(version: int) -> str:
    return f"kea-dhcp{version}-server" if system.is_debian() else f"kea-dhcp{version}"


def _without_comments(path: str) -> str:
    return STRING_OR_COMMENT.sub(lambda match: match[1] or "", files.read(path) or "")


def _expanded(path: str, depth: int = 0) -> str:
    """A file without comments, and with every include but ours read in."""

    def included(match: re.Match[str]) -> str:
        if match[1].startswith(OURS) or depth > 9:
            return ""
        return _expanded(match[1], depth + 1)

    return re.sub(r'<\?include\s+"([^"]+)"\s*\?>', included, _without_comments(path))


@cache
def _foreign(version: int) -> dict[str, Any]:
    """The administrator's configuration if it serves anything; the package's sample listens nowhere."""
    text = re.sub(r",(\s*[\]}])", r"\1", _expanded(_main(version)))
    try:
        config: dict[str, Any] = json.loads(text or "{}").get(f"Dhcp{version}", {})
    except ValueError:
        return {"unreadable": True}
    return config if config.get("interfaces-config", {}).get("interfaces") else {}


def _our_file(version: int) -> str | None:
    """Our list of subnets, or our whole configuration."""
    return next(filter(os.path.exists, (f"{OURS}/subnets{version}.json", f"{OURS}/kea-dhcp{version}.conf")), None)


def _values_in(path: str) -> list[dict[str, Any]]:
    try:
        return list(json.loads(f"[{_without_comments(path).strip().removesuffix(',')}]"))
    except ValueError:
        return []  # someone has edited it, and the run will write it anew


class Kea(DhcpServer):
    tool = "kea"

    @property
    def versions(self) -> list[int]:
        return sorted(set(map(family, subnets_of(self.tenants))))

    def packages(self) -> Mapping[str, str]:
        return {f"kea-dhcp{version}": _unit(version) if system.is_debian() else "kea" for version in self.versions}

    def packaged_units(self) -> Sequence[str]:
        return [_unit(version) for version in (4, 6)]

    def units(self) -> Sequence[str]:
        return [_unit(version) for version in self.versions]

    def has_other_users(self) -> bool:
        return any(map(_foreign, (4, 6)))

    def patterns(self) -> Sequence[str]:
        return (f"{OURS}/*", f"{UNITS}/kea-dhcp*.service.d/day0.conf")

    def units_in_files(self) -> Mapping[str, bool]:
        paths = {version: _our_file(version) for version in (4, 6)}
        return {_unit(version): path.endswith(".json") for version, path in paths.items() if path}

    def entries_in_files(self) -> Iterable[DhcpEntry]:
        subnets, interfaces = [], []
        for version in (4, 6):
            if path := _our_file(version):
                for value in _values_in(path):
                    server = value.get(f"Dhcp{version}", {f"subnet{version}": [value]})
                    subnets += server[f"subnet{version}"]
                    interfaces += server.get("interfaces-config", {}).get("interfaces", ())
        stored = [self.ledger.entry, *self.other_tenants]
        claimed = [host for entry in filter(None, stored) for host in entry["reservations"]]
        macs = {host["mac"] for host in (*claimed, *self.params["reservations"])}
        # While our own change is unfinished, a reservation that nobody claims is one that we were removing.
        return recovery.from_kea(subnets, interfaces, lambda mac: mac not in macs and not self.ledger.is_unfinished)

    def includes(self) -> Sequence[Include]:
        return [
            Include(
                _main(version),
                f'<?include "{OURS}/subnets{version}.json"?> // {SHARED}',
                after=rf'^[^#/\n]*"subnet{version}"\s*:\s*\[',
                is_needed=version in self.versions and bool(_foreign(version)),
            )
            for version in (4, 6)
        ]

    def request(self) -> DhcpEntry:
        entry = super().request()
        foreign = []
        for version in sorted({family(subnet["cidr"]) for subnet in entry["subnets"]}):
            if config := _foreign(version):
                self._require_joinable(version, config, entry)
                for host in config.get("reservations", ()):
                    mac, address = as_mac(host.get("hw-address", "")) or "", host.get("ip-address", "")
                    foreign.append(ForeignReservation(mac, address, _main(version)))
        return self.leave_to_others(entry, foreign)

    def _require_joinable(self, version: int, config: dict[str, Any], entry: DhcpEntry) -> None:
        path, key = _main(version), f"subnet{version}"
        self.require_running_if_configured(_unit(version))
        if key not in config or _without_comments(path).count(f'"{key}"') != 1:
            message = f"{path} does not hold exactly one `{key}` list that can be read, so there is nowhere to add ours"
            raise self.refusal("conflict", self.host, message, "give it one, or use `external`")
        declared = list(config[key])
        for shared_network in config.get("shared-networks", ()):
            declared += shared_network.get(key, ())
        for cidr in of_family(subnets_of([entry]), version):
            if any(ip_network(subnet["subnet"], strict=False).overlaps(ip_network(cidr)) for subnet in declared):
                fix = "remove it there, or add the reservations yourself and use `external`"
                self.fault("conflict", cidr, f"{path} already declares this subnet", fix)
        served = {name.partition("/")[0] for name in config["interfaces-config"]["interfaces"]}
        if "*" not in served:
            for interface in sorted(set(entry["interfaces"]) - served):
                fix = f"add it to `interfaces` in {path}"
                self.fault("interface", self.host, f"Kea does not listen on {interface}", fix)

    def render(self) -> Mapping[str, str]:
        rendered = {}
        for version in self.versions:
            pools = {cidr: pool for cidr, pool in subnets_of(self.tenants).items() if family(cidr) == version}
            subnets = [self._subnet(cidr, pool) for cidr, pool in pools.items()]
            if _foreign(version):
                text = ",\n".join(_json(subnet) for subnet in subnets)
                if _foreign(version).get(f"subnet{version}"):
                    text += ","  # their subnets follow ours
                rendered[f"{OURS}/subnets{version}.json"] = files.marked(SHARED, [text], "//")
                continue
            # The same base name as the package's file, because AppArmor knows the pid file by it.
            path = f"{OURS}/kea-dhcp{version}.conf"
            rendered[path] = files.marked(SHARED, [_json({f"Dhcp{version}": self._server(version, subnets)})], "//")
            start = ["[Service]", "ExecStart=", f"ExecStart=/usr/sbin/kea-dhcp{version} -c {path}"]
            rendered[f"{UNITS}/{_unit(version)}.service.d/day0.conf"] = files.marked(SHARED, start)
        return rendered

    def _server(self, version: int, subnets: list[dict[str, Any]]) -> dict[str, Any]:
        interfaces = sorted({name for tenant in self.tenants for name in tenant["interfaces"]})
        retries = {"service-sockets-max-retries": 60, "service-sockets-retry-wait-time": 1000}  # the link may be late
        return {
            "interfaces-config": {"interfaces": interfaces, **retries},
            "lease-database": {"type": "memfile"},
            f"subnet{version}": subnets,
        }

    def _subnet(self, cidr: str, pool: list[str]) -> dict[str, Any]:
        tenants = [tenant for tenant in self.tenants if cidr in subnets_of([tenant])]
        subnet: dict[str, Any] = {
            "id": int(short_hash(cidr, 7), 16) + 1,
            "subnet": cidr,
            "valid-lifetime": LEASE_SECONDS,
        }
        if family(cidr) == 4:
            subnet |= {"match-client-id": False, "authoritative": False}
        else:
            subnet["preferred-lifetime"] = LEASE_SECONDS
            if local := list(self.addresses_on([cidr]).values()):
                subnet["interface"] = local[0]
        if pool:
            owner = next(tenant for tenant in tenants if tenant["pool"] == pool)
            subnet["pools"] = [{"pool": " - ".join(pool), "option-data": _options(owner, pool[0])}]
            if family(cidr) == 4:
                subnet |= _boot(owner)
        subnet["reservations"] = []
        for tenant in tenants:
            for host in tenant["reservations"]:
                for address in host["addresses"]:
                    if within(address, cidr):
                        subnet["reservations"].append(_reservation(tenant, host, address))
        return subnet

    def check(self, edits: Edits) -> None:
        with files.staged((FOLDER,), edits, parent=FOLDER) as stage:  # AppArmor lets Kea read only there
            for version in self.versions:
                path = _main(version) if _foreign(version) else f"{OURS}/kea-dhcp{version}.conf"
                self.require_accepted(system.attempt(f"kea-dhcp{version}", "-t", stage + path), stage)

    def _lease_files(self, version: int) -> list[str]:
        """Oldest first. Kea's clean-up job keeps earlier rows in the numbered ones."""
        path = _foreign(version).get("lease-database", {}).get("name", f"/var/lib/kea/kea-leases{version}.csv")
        return [path + suffix for suffix in (".2", ".1", ".completed", "")]

    def leases(self) -> Iterator[tuple[str, str]]:
        for version in self.versions:
            latest = {}
            for path in self._lease_files(version):
                for row in csv.DictReader((files.read(path) or "").splitlines()):
                    latest[row["address"]] = row
            for address, row in latest.items():
                if row["hwaddr"] and row["valid_lifetime"] != "0" and int(row["expire"] or 0) > time.time():
                    yield address, row["hwaddr"]

    def lease_files(self) -> list[str]:
        return [path for version in self.versions for path in self._lease_files(version)]


def _json(value: object) -> str:
    return json.dumps(value, indent=1)


def _reservation(tenant: DhcpEntry, host: Reservation, address: str) -> dict[str, Any]:
    where = {"ip-address": address, **_boot(tenant)} if family(address) == 4 else {"ip-addresses": [address]}
    name = host["name"].partition(".")[0]
    return {"hw-address": host["mac"], **where, "hostname": name, "option-data": _options(tenant, address)}


def _boot(tenant: DhcpEntry) -> dict[str, str]:
    settings = {"next-server": tenant["next_server"], "boot-file-name": tenant["boot_file"]}
    return {name: value for name, value in settings.items() if value}


def _options(tenant: DhcpEntry, address: str) -> list[dict[str, str]]:
    version = family(address)
    nameservers, ntp = of_family(tenant["nameservers"], version), of_family(tenant["ntp"], version)
    if version == 6:
        options = {"dns-servers": nameservers, "sntp-servers": ntp}
    else:
        options = {
            "routers": [gateway_for(tenant, address) or ""],
            "domain-name-servers": nameservers,
            "domain-name": [tenant["cluster"]],
            "interface-mtu": [str(tenant["mtu"] or "")],
            "ntp-servers": ntp,
        }
    options["domain-search"] = tenant["search"]
    return [{"name": name, "data": ", ".join(values)} for name, values in options.items() if any(values)]
