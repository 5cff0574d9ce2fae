"""Clusters' entries from the files that we wrote for Kea and for ISC's server, for when the ledger has lost them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from ipaddress import ip_network
from typing import Any

from ..._core.addresses import family, within
from ..._core.ownership import owner_in
from ..._providers.kea.config import values_in
from ..._providers.kea.objects import CLASS_PREFIX
from .. import files
from ..entries import DhcpEntry, bare_dhcp_entry

NAMELESS = "a cluster with IPv6 only"  # Kea's DHCPv6 reservations carry no domain
KeaObject = Mapping[str, Any]


def _server_in(path: str) -> KeaObject:
    """A file of ours as the part of a whole configuration that it is."""
    try:
        values = values_in(path)
    except ValueError:
        return {}  # someone has edited it, and the run will write it anew
    name = os.path.basename(path).removesuffix(".json")
    if name.endswith(".key"):
        name, values = name.removesuffix(".key"), values[-1] if values else []
    if name.startswith("reservations"):
        return {"subnets": [{"subnet": name.partition("-")[2].replace("_", "/"), "reservations": values}]}
    if name.startswith(("subnets", "classes")):
        return {"subnets" if name.startswith("subnets") else "client-classes": values}
    if not name.startswith("kea-dhcp") or not values:
        return {}
    (server,) = values[0].values()
    return {**server, "subnets": server.get("subnet4") or server.get("subnet6", [])}


def from_kea(paths: Sequence[str], is_stray: Callable[[str], bool]) -> Iterator[DhcpEntry]:
    """`is_stray` says of a MAC that no known cluster has it."""
    servers = [_server_in(path) for path in paths]
    subnets = [subnet for server in servers for subnet in server.get("subnets", ())]
    subnets.sort(key=lambda subnet: family(subnet["subnet"]))
    interfaces = [name for server in servers for name in server.get("interfaces-config", {}).get("interfaces", ())]
    entries: dict[str, DhcpEntry] = {}
    clusters_by_mac: dict[str, str] = {}

    def entry_for(cluster: str, subnet: KeaObject, holder: KeaObject, boot: KeaObject) -> DhcpEntry:
        entry = entries.setdefault(cluster, bare_dhcp_entry(cluster, interfaces))
        settings = {
            **_kea_options(holder),
            "next-server": boot.get("next-server"),
            "filename": boot.get("boot-file-name"),
        }
        _take(entry, subnet["subnet"], settings)
        return entry

    for subnet in subnets:
        for host in subnet["reservations"]:
            mac = host["hw-address"]
            cluster = _kea_options(host).get("domain-name") or clusters_by_mac.get(mac)
            if cluster or is_stray(mac):
                clusters_by_mac[mac] = cluster or NAMELESS
                addresses = host.get("ip-addresses") or [host["ip-address"]]
                entry = entry_for(clusters_by_mac[mac], subnet, host, host)
                entry["reservations"].append({"name": host["hostname"], "mac": mac, "addresses": addresses})
        for pool in subnet.get("pools", ()):
            sharing = (name for name, entry in entries.items() if _has_subnet(entry, subnet["subnet"]))
            if cluster := _kea_options(pool).get("domain-name") or next(sharing, None):
                entry_for(cluster, subnet, pool, subnet)["pool"] = pool["pool"].split(" - ")
    for found in (found for server in servers for found in server.get("client-classes", ())):
        cluster, *rest = found["name"].removeprefix(CLASS_PREFIX).split("/")
        if rest and cluster in entries:
            entries[cluster].setdefault("boot_files", {})[rest[-1]] = found["boot-file-name"]
    yield from entries.values()


def _kea_options(holder: KeaObject) -> dict[str, str]:
    return {option["name"]: option["data"] for option in holder["option-data"]}


def from_isc(hosts_file: str, shared_file: str, interfaces: list[str]) -> DhcpEntry | None:
    if not (cluster := owner_in(files.first_comment(hosts_file))):
        return None
    entry = bare_dhcp_entry(cluster, interfaces)
    hosts = re.findall(r'ethernet (\S+); fixed-address (\S+); option host-name "(.*?)"', hosts_file)
    entry["reservations"] = [{"name": name, "mac": mac, "addresses": [address]} for mac, address, name in hosts]
    for address, mask, body in re.findall(r"subnet (\S+) netmask (\S+) \{(.*?)\n\}", shared_file, re.DOTALL):
        cidr = str(ip_network(f"{address}/{mask}"))
        lines = re.findall(r"^ *(?:option )?(\S+) (.*);$", body, re.MULTILINE)
        settings = {name: value.replace('"', "") for name, value in lines}
        if settings.get("domain-name") == cluster:
            entry["pool"] = settings["range"].split()
            for file, firmware in re.findall(r'filename "(.*?)";.*\} # (\w+)', body):
                entry.setdefault("boot_files", {})[firmware] = file
            _take(entry, cidr, settings)
        elif any(within(host["addresses"][0], cidr) for host in entry["reservations"]):
            _take(entry, cidr, {})
    return entry


def _has_subnet(entry: DhcpEntry, cidr: str) -> bool:
    return any(subnet["cidr"] == cidr for subnet in entry["subnets"])


def _take(entry: DhcpEntry, cidr: str, settings: Mapping[str, str | None]) -> None:
    """Adds a subnet, and what is handed out there. Both servers have the same names for the options."""

    def joined(known: list[str], *names: str) -> list[str]:
        more = [value for name in names for value in (settings.get(name) or "").split(", ") if value]
        return list(dict.fromkeys(known + more))

    if not _has_subnet(entry, cidr):
        entry["subnets"].append({"cidr": cidr, "gateway": settings.get("routers")})
    entry["nameservers"] = joined(entry["nameservers"], "domain-name-servers", "dns-servers")
    entry["ntp"] = joined(entry["ntp"], "ntp-servers", "sntp-servers")
    entry["search"] = joined(entry["search"], "domain-search")
    entry["mtu"] = int(settings.get("interface-mtu") or 0) or entry["mtu"]
    entry["next_server"] = settings.get("next-server") or entry["next_server"]
    entry["boot_file"] = settings.get("filename") or entry["boot_file"]
