"""Clusters' entries as Kea's subnets, reservations and client classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..._core.addresses import family, of_family, within
from ..._core.arguments import LEASE_SECONDS
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from ..._host.dhcp.subnets import gateway_for
from ..._host.entries import DhcpEntry, Reservation

Json = dict[str, Any]
CLASS_PREFIX = "day0/"  # then the cluster, and after it `nodes` or `pool`, and the firmware


def subnet_id(cidr: str) -> int:
    return int(short_hash(cidr, 7), 16) + 1


def subnet(cidr: str, pool: list[str], tenants: Sequence[DhcpEntry], interfaces: Sequence[str]) -> Json:
    """One that the site does not have. `interfaces` are the host's own in it."""
    declared: Json = {"id": subnet_id(cidr), "subnet": cidr, "valid-lifetime": LEASE_SECONDS}
    if family(cidr) == 4:
        declared |= {"match-client-id": False, "authoritative": False}
    else:
        declared["preferred-lifetime"] = LEASE_SECONDS
        if interfaces:
            declared["interface"] = interfaces[0]
    if pool:
        owner = next(tenant for tenant in tenants if tenant["pool"] == pool)
        declared["pools"] = [{"pool": " - ".join(pool), "option-data": _options(owner, pool[0])}]
        if family(cidr) == 4:
            declared |= _boot(owner)
            if names := [found["name"] for found in _boot_classes(owner, "pool")]:
                declared["pools"][0]["require-client-classes"] = names
    return declared | {"reservations": reservations(cidr, tenants)}


def reservations(cidr: str, tenants: Sequence[DhcpEntry]) -> list[Json]:
    return [
        _reservation(tenant, host, address)
        for tenant in tenants
        for host in tenant["reservations"]
        for address in host["addresses"]
        if within(address, cidr)
    ]


def _reservation(tenant: DhcpEntry, host: Reservation, address: str) -> Json:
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
            "boot-file-name": [tenant["boot_file"] or ""],  # or the site's own option 67 would win
        }
    options["domain-search"] = tenant["search"]
    return [{"name": name, "data": ", ".join(values)} for name, values in options.items() if any(values)]


def classes(tenants: Sequence[DhcpEntry]) -> Iterator[Json]:
    """The nodes are matched by MAC, since a class from a reservation comes too late to win over the site's own."""
    for tenant in (tenant for tenant in tenants if "boot_files" in tenant):
        hosts = [host for host in tenant["reservations"] if of_family(host["addresses"], 4)]
        if macs := [f"pkt4.mac == 0x{host['mac'].replace(':', '')}" for host in hosts]:
            yield {"name": CLASS_PREFIX + tenant["cluster"], "test": " or ".join(macs)}
            yield from _boot_classes(tenant, "nodes")
        if of_family(tenant["pool"], 4):
            yield from ({**found, "only-if-required": True} for found in _boot_classes(tenant, "pool"))


def _boot_classes(tenant: DhcpEntry, clients: str) -> Iterator[Json]:
    by_firmware, nodes = tenant.get("boot_files", {}), CLASS_PREFIX + tenant["cluster"]
    is_ipxe = f"option[77].hex == '{firmware.IPXE_USER_CLASS}'"
    for name in (name for name in firmware.FIRMWARES if name in by_firmware):
        tests = [f"member('{nodes}')"] if clients == "nodes" else []
        if name == firmware.IPXE:
            tests.append(is_ipxe)
        else:
            tests.append(" or ".join(f"option[93].hex == 0x{code:04x}" for code in firmware.ARCHITECTURES[name]))
            tests += [f"not ({is_ipxe})"] if firmware.IPXE in by_firmware else []
        found: Json = {
            "name": f"{nodes}/{clients}/{name}",
            "test": " and ".join(f"({test})" for test in tests),
            "boot-file-name": by_firmware[name],
            "option-data": [{"name": "boot-file-name", "data": by_firmware[name]}],
        }
        if name == firmware.HTTP:
            vendor = {"name": "vendor-class-identifier", "data": firmware.HTTP_VENDOR_CLASS, "always-send": True}
            found["option-data"].append(vendor)
        yield found
