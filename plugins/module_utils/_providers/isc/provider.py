"""DHCP reservations in ISC dhcpd, IPv4 only.

A dhcpd that serves others gains one include. Otherwise the program runs under a service of our own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import as_mac, between
from ..._core.findings import format_list
from ..._core.ownership import SHARED
from ..._host import files, system
from ..._host.daemon import UNITS, unit_lines
from ..._host.dhcp import recovery
from ..._host.dhcp.server import DhcpServer, ForeignReservation
from ..._host.dhcp.subnets import POOL_LEASE_SECONDS, gateway_for, subnets_of
from ..._host.entries import DhcpEntry
from ..._host.files import Edits
from ..._host.includes import Include
from . import config as isc_text

FOLDER = "/etc/dhcp"
MAIN, OURS = f"{FOLDER}/dhcpd.conf", f"{FOLDER}/day0"
SHARED_FILE = f"{OURS}/dhcpd.conf"
OWN_UNIT = "day0-dhcpd"


def _expanded(path: str, depth: int = 0) -> str:
    """A file without comments, and with every include but ours read in."""

    def included(match: re.Match[str]) -> str:
        if match[1].startswith(OURS) or depth > 9:
            return ""
        return _expanded(match[1], depth + 1)

    text = re.sub(r'("[^"\n]*")|#.*', lambda match: match[1] or "", files.read(path) or "")
    return re.sub(r'include\s+"([^"]+)"\s*;', included, text)


def _overlaps(cidr: str, others: Iterable[str]) -> bool:
    return any(ip_network(cidr).overlaps(ip_network(other)) for other in others)


class IscDhcp(DhcpServer):
    tool = "isc"
    families = (4,)
    where_packages_are = "EL10 has no ISC server, so use `kea` or `dnsmasq` there; elsewhere, enable BaseOS"

    @cached_property
    def foreign(self) -> str:
        return _expanded(MAIN)

    @cached_property
    def declared(self) -> list[str]:
        pairs = re.findall(r"\bsubnet\s+([\d.]+)\s+netmask\s+([\d.]+)", self.foreign)
        return [str(ip_network(f"{address}/{mask}", strict=False)) for address, mask in pairs]

    def has_other_users(self) -> bool:
        return bool(self.declared)

    def runs_without_us(self) -> bool:
        return bool(self.declared)  # dhcpd exits when it has no subnet

    def packages(self) -> Mapping[str, str]:
        return {"dhcpd": "isc-dhcp-server" if system.is_debian() else "dhcp-server"}

    def packaged_units(self) -> Sequence[str]:
        return ("isc-dhcp-server" if system.is_debian() else "dhcpd",)

    def units(self) -> Sequence[str]:
        return self.packaged_units() if self.declared else (OWN_UNIT,)

    def _path(self, cluster: str) -> str:
        return f"{OURS}/{cluster}.hosts"

    def patterns(self) -> Sequence[str]:
        return (SHARED_FILE, self._path(self.marker.owner), f"{UNITS}/{OWN_UNIT}.service")

    def units_in_files(self) -> Mapping[str, bool]:
        return {self.packaged_units()[0]: True} if os.path.exists(SHARED_FILE) and self.declared else {}

    def entries_in_files(self) -> Iterator[DhcpEntry]:
        shared = files.read(SHARED_FILE) or ""
        own_unit = re.search(r"-lf \S+ (.*)", files.read(f"{UNITS}/{OWN_UNIT}.service") or "")
        for path in re.findall(r'^include "(.*)";', shared, re.MULTILINE):
            if entry := recovery.from_isc(files.read(path) or "", shared, own_unit[1].split() if own_unit else []):
                yield {**entry, "file": path}

    def includes(self) -> Sequence[Include]:
        return [Include(MAIN, f'include "{SHARED_FILE}"; # {SHARED}')] if self.declared else []

    def sites_files(self) -> Iterable[str]:
        return (MAIN,)

    def request(self) -> DhcpEntry:
        self.require_running_if_configured(self.packaged_units()[0])
        entry = self.leave_to_others(super().request(), self._foreign_reservations())
        entry["file"] = self._path(self.marker.owner)
        self._require_clear_of_ranges(entry)
        for cidr, pool in subnets_of([entry]).items():
            if pool and _overlaps(cidr, self.declared):
                self.fault("conflict", cidr, f"{MAIN} already declares this subnet", "remove `dhcp.pool`")
        if self.declared:
            self._require_listening_on(entry["interfaces"])
        return entry

    def _require_clear_of_ranges(self, entry: DhcpEntry) -> None:
        """dhcpd hands a reserved address that lies in a range to anyone."""
        addresses = [(host["name"], host["addresses"][0]) for host in entry["reservations"]]
        for first, last in re.findall(r"\brange\s+(?:dynamic-bootp\s+)?([\d.]+)\s*([\d.]*)\s*;", self.foreign):
            if inside := [name for name, address in addresses if between(address, first, last or first)]:
                message = f"{MAIN} gives out {first}-{last} to anyone, reserved or not"
                self.fault("pool", format_list(inside), message, "move that range clear of the nodes")

    def _require_listening_on(self, interfaces: list[str]) -> None:
        path = "/etc/default/isc-dhcp-server"
        settings = re.findall(r'^INTERFACES(?:v4)?="([^"]+)"', files.read(path) or "", re.MULTILINE)
        if not settings:
            return
        for interface in sorted(set(interfaces) - set(settings[-1].split())):
            fix = f"add it to INTERFACESv4 in {path}"
            self.fault("interface", self.host, f"dhcpd does not listen on {interface}", fix)

    def _foreign_reservations(self) -> Iterator[ForeignReservation]:
        for body in re.findall(r"\bhost\s+\S+?\s*\{([^}]*)\}", self.foreign.lower()):
            mac = re.search(r"hardware\s+ethernet\s+([\w:]+)", body)
            address = re.search(r"fixed-address\s+([\d.]+)", body)
            yield ForeignReservation((mac and as_mac(mac[1])) or "", address[1] if address else "", MAIN)

    def render(self) -> Mapping[str, str]:
        includes = [f'include "{tenant["file"]}";' for tenant in self.tenants]
        rendered = {}
        if self.entry:
            rendered[self.entry["file"]] = files.marked(self.marker, list(isc_text.hosts(self.entry)))
        rendered[SHARED_FILE] = files.marked(SHARED, [*self._subnets(), *includes])
        if not self.declared:
            rendered[f"{UNITS}/{OWN_UNIT}.service"] = files.marked(SHARED, self._own_unit())
        return rendered

    def _subnets(self) -> Iterator[str]:
        pools = subnets_of(self.tenants)
        interfaces = {name for tenant in self.tenants for name in tenant["interfaces"]}
        # dhcpd ignores an interface that no subnet covers, even when only a relay speaks to it.
        local = [str(own.network) for own, name in self.addresses.items() if own.version == 4 and name in interfaces]
        uncovered = [cidr for cidr in local if not _overlaps(cidr, pools)]
        for cidr in uncovered:
            pools[cidr] = []
        for cidr, pool in pools.items():
            if not _overlaps(cidr, self.declared):
                network = ip_network(cidr)
                head = f"subnet {network.network_address} netmask {network.netmask}"
                yield from isc_text.block(head, ["not authoritative;", *self._for_strangers(pool)])

    def _for_strangers(self, pool: list[str]) -> list[str]:
        if not pool:
            return ["ignore unknown-clients;"]
        owner = next(tenant for tenant in self.tenants if tenant["pool"] == pool)
        options = isc_text.options(owner, gateway_for(owner, pool[0]), POOL_LEASE_SECONDS)
        boot = list(isc_text.boot_files(owner))  # a reserved machine would inherit them from the subnet
        return [f"range {' '.join(pool)};", *options, *(isc_text.block("if not known", boot) if boot else ())]

    def _own_unit(self) -> list[str]:
        interfaces = " ".join(sorted({name for tenant in self.tenants for name in tenant["interfaces"]}))
        leases = "/var/lib/dhcp/dhcpd.leases" if system.is_debian() else "/var/lib/dhcpd/dhcpd.leases"
        return unit_lines(
            "DHCP reservations of day0.network",
            f"ExecStartPre=/usr/bin/touch {leases}",
            f"ExecStart=/usr/sbin/dhcpd -4 -f -q --no-pid -cf {SHARED_FILE} -lf {leases} {interfaces}",
            "Restart=on-failure",  # it exits if its interface has no address yet
            "RestartSec=5",
        )

    def check(self, edits: Edits) -> None:
        if self.tenants:
            with files.staged((FOLDER,), edits, parent=FOLDER) as stage:  # AppArmor lets dhcpd read only there
                path = stage + (MAIN if self.declared else SHARED_FILE)
                self.require_accepted(system.attempt("dhcpd", "-4", "-t", "-cf", path), stage)
