"""DHCP reservations in ISC dhcpd, IPv4 only.

A dhcpd that serves others gains one include. Otherwise the program runs under a service of our own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from ipaddress import ip_network

from ... import files, system
from ...addresses import between, of_family
from ...arguments import LEASE_SECONDS
from ...files import Edits, Include
from ...findings import listed
from ...marks import SHARED
from ..daemon import UNITS, unit_lines
from ..ledger import Entry
from ..subnets import POOL_LEASE_SECONDS, gateway_for, subnets_of
from .server import DhcpServer

FOLDER = "/etc/dhcp"
MAIN, OURS = f"{FOLDER}/dhcpd.conf", f"{FOLDER}/day0"
SHARED_FILE = f"{OURS}/dhcpd.conf"
OWN_UNIT = "day0-dhcpd"


def _expanded(path: str, depth: int = 0) -> str:
    text = re.sub(r'("[^"\n]*")|#.*', lambda match: match[1] or "", files.read(path) or "")
    return re.sub(
        r'include\s+"([^"]+)"\s*;',
        lambda match: "" if match[1].startswith(OURS) or depth > 9 else _expanded(match[1], depth + 1),
        text,
    )


class IscDhcp(DhcpServer):
    tool = "isc"
    families = (4,)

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
        return (SHARED_FILE, self._path(self.mark.owner), f"{UNITS}/{OWN_UNIT}.service")

    def includes(self) -> Sequence[Include]:
        return [Include(MAIN, f'include "{SHARED_FILE}"; # {SHARED}', is_needed=bool(self.declared))]

    def request(self) -> Entry:
        self.require_running_if_configured(self.packaged_units()[0])
        entry = {
            **self.leave_to_others(super().request(), self._foreign_reservations()),
            "file": self._path(self.mark.owner),
        }
        # dhcpd hands a reserved address that lies in a range to anyone.
        for first, last in re.findall(r"\brange\s+(?:dynamic-bootp\s+)?([\d.]+)\s*([\d.]*)\s*;", self.foreign):
            if inside := [
                host["name"] for host in entry["reservations"] if between(host["addresses"][0], first, last or first)
            ]:
                message = f"{MAIN} gives out {first}-{last} to anyone, reserved or not"
                self.fault("pool", listed(inside), message, "move that range clear of the nodes")
        for cidr, pool in subnets_of([entry]).items():
            if pool and self._is_declared(cidr):
                self.fault("conflict", cidr, f"{MAIN} already declares this subnet", "remove `dhcp.pool`")
        chosen = re.findall(
            r'^INTERFACES(?:v4)?="([^"]+)"', files.read("/etc/default/isc-dhcp-server") or "", re.MULTILINE
        )
        for interface in sorted(set(entry["interfaces"]) - set(chosen[-1].split())) if chosen and self.declared else ():
            fix = "add it to INTERFACESv4 in /etc/default/isc-dhcp-server"
            self.fault("interface", self.host, f"dhcpd does not listen on {interface}", fix)
        return entry

    def _foreign_reservations(self) -> Iterator[tuple[str, str, str]]:
        for body in re.findall(r"\bhost\s+\S+\s*\{([^}]*)\}", self.foreign):
            mac, address = (
                re.search(r"hardware\s+ethernet\s+([\w:]+)", body),
                re.search(r"fixed-address\s+([\d.]+)", body),
            )
            yield mac[1].lower() if mac else "", address[1] if address else "", MAIN

    def _is_declared(self, cidr: str) -> bool:
        return any(ip_network(cidr).overlaps(ip_network(other)) for other in self.declared)

    def render(self) -> Mapping[str, str]:
        includes = [f'include "{tenant["file"]}";' for tenant in self.tenants]
        rendered = {}
        if self.entry:
            rendered[self.entry["file"]] = files.marked(self.mark, list(_hosts(self.entry)))
        rendered[SHARED_FILE] = files.marked(SHARED, [*self._subnets(), *includes])
        if not self.declared:
            rendered[f"{UNITS}/{OWN_UNIT}.service"] = files.marked(SHARED, self._own_unit())
        return rendered

    def _subnets(self) -> Iterator[str]:
        pools = subnets_of(self.tenants)
        interfaces = {name for tenant in self.tenants for name in tenant["interfaces"]}
        # dhcpd ignores an interface that no subnet covers, even when only a relay speaks to it.
        local = [str(own.network) for own, name in system.addresses_on(["0.0.0.0/0"]).items() if name in interfaces]
        relayed = [cidr for cidr in local if not any(ip_network(cidr).overlaps(ip_network(other)) for other in pools)]
        for cidr, pool in (pools | {cidr: list[str]() for cidr in relayed}).items():
            if not self._is_declared(cidr):
                network = ip_network(cidr)
                lines = ["ignore unknown-clients;"]
                if owner := next((tenant for tenant in self.tenants if pool and tenant["pool"] == pool), None):
                    lines = [
                        f"range {' '.join(pool)};",
                        *_options(owner, gateway_for(owner, pool[0]), POOL_LEASE_SECONDS),
                    ]
                yield from _block(
                    f"subnet {network.network_address} netmask {network.netmask}", ["not authoritative;", *lines]
                )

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


def _block(head: str, lines: list[str]) -> list[str]:
    return [head + " {", *("  " + line for line in lines), "}"]


def _hosts(entry: Entry) -> Iterator[str]:
    lines = []
    for host in entry["reservations"]:
        address, gateway = host["addresses"][0], gateway_for(entry, host["addresses"][0])
        settings = [f"hardware ethernet {host['mac']};", f"fixed-address {address};"]
        settings += [
            f'option host-name "{host["name"].partition(".")[0]}";',
            *([f"option routers {gateway};"] if gateway else []),
        ]
        lines.append(f"host day0-{host['mac'].replace(':', '')} {{ {' '.join(settings)} }}")
    yield from _block("group", [*_options(entry, None, LEASE_SECONDS), *lines])


def _options(entry: Entry, gateway: str | None, seconds: int) -> Iterator[str]:
    settings = {
        "default-lease-time": seconds,
        "max-lease-time": seconds,
        "option routers": gateway,
        "option domain-name": f'"{entry["cluster"]}"',
        "option domain-name-servers": ", ".join(of_family(entry["nameservers"], 4)),
        "option domain-search": ", ".join(f'"{domain}"' for domain in entry["search"]),
        "option interface-mtu": entry["mtu"],
        "option ntp-servers": ", ".join(of_family(entry["ntp"], 4)),
        "next-server": entry["next_server"],
        "filename": entry["boot_file"] and f'"{entry["boot_file"]}"',
    }
    return (f"{name} {value};" for name, value in settings.items() if value)
