"""Renders DHCP states as Kea's subnets, reservations and client classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..._core.addresses import family, of_family, within
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from ..._dhcp.leases import LEASE_SECONDS
from ..._host.dhcp.state import DhcpState, StoredReservation, gateway_for

JsonObject = dict[str, Any]
CLASS_PREFIX = "day0/"  # a class is named day0/<cluster>, or day0/<cluster>/<nodes or pool>/<firmware>
IS_IPXE = f"option[77].hex == '{firmware.IPXE_USER_CLASS}'"


class KeaClassKeys(NamedTuple):
    """The keys that limit a client class to one pool."""

    in_class: str
    in_pool: str


FORMER_CLASS_KEYS = KeaClassKeys("only-if-required", "require-client-classes")
CLASS_KEYS = KeaClassKeys("only-in-additional-list", "evaluate-additional-classes")


def subnet_id(cidr: str) -> int:
    """Return the id of a subnet that we declare. Kea's leases refer to it, so it must never change."""
    return int(short_hash(cidr, 7), 16) + 1


def subnet(
    cidr: str,
    pool: list[str],
    states: Sequence[DhcpState],
    interfaces: Sequence[str],
    keys: KeaClassKeys = FORMER_CLASS_KEYS,
) -> JsonObject:
    """Return the declaration of a subnet that the server lacks. `interfaces` are the host's own in that subnet."""
    declared: JsonObject = {"id": subnet_id(cidr), "subnet": cidr, "valid-lifetime": LEASE_SECONDS}
    if family(cidr) == 4:
        declared |= {"match-client-id": False, "authoritative": False}
    else:
        declared["preferred-lifetime"] = LEASE_SECONDS
        if interfaces:
            declared["interface"] = interfaces[0]
    if pool:
        owner = next(state for state in states if state["pool"] == pool)
        declared["pools"] = [{"pool": " - ".join(pool), "option-data": _options(owner, pool[0])}]
        if family(cidr) == 4:
            declared |= _boot_settings(owner)
            class_names = [boot_class["name"] for boot_class in _boot_classes(owner, "pool")]
            if class_names:
                declared["pools"][0][keys.in_pool] = class_names
    return declared | {"reservations": reservations(cidr, states)}


def reservations(cidr: str, states: Sequence[DhcpState]) -> list[JsonObject]:
    """Return all clusters' reservations in one subnet."""
    found = []
    for state in states:
        for node in state["reservations"]:
            found += [_reservation(state, node, address) for address in node["addresses"] if within(address, cidr)]
    return found


def classes(states: Sequence[DhcpState], keys: KeaClassKeys = FORMER_CLASS_KEYS) -> Iterator[JsonObject]:
    """Yield the DHCPv4 client classes that give each firmware its boot file.

    A class matches the nodes by MAC, since one that a reservation assigns comes too late to win over unmanaged ones.
    """
    for state in states:
        if "boot_files" not in state:
            continue
        macs = [node["mac"] for node in state["reservations"] if of_family(node["addresses"], 4)]
        if macs:
            test = " or ".join(f"pkt4.mac == 0x{mac.replace(':', '')}" for mac in macs)
            yield {"name": CLASS_PREFIX + state["cluster"], "test": test}
            yield from _boot_classes(state, "nodes")
        if of_family(state["pool"], 4):
            for boot_class in _boot_classes(state, "pool"):
                yield {**boot_class, keys.in_class: True}


def _reservation(state: DhcpState, node: StoredReservation, address: str) -> JsonObject:
    reservation: JsonObject = {"hw-address": node["mac"]}
    if family(address) == 4:
        reservation |= {"ip-address": address, **_boot_settings(state)}
    else:
        reservation["ip-addresses"] = [address]
    return reservation | {"hostname": node["name"].partition(".")[0], "option-data": _options(state, address)}


def _boot_settings(state: DhcpState) -> dict[str, str]:
    settings = {"next-server": state["next_server"], "boot-file-name": state["boot_file"]}
    return {name: value for name, value in settings.items() if value}


def _options(state: DhcpState, address: str) -> list[dict[str, str]]:
    """Return the options for a client at this address, without those that have no value."""
    version = family(address)
    nameservers, ntp = of_family(state["nameservers"], version), of_family(state["ntp"], version)
    if version == 6:
        options = {"dns-servers": nameservers, "sntp-servers": ntp}
    else:
        options = {
            "routers": [gateway_for(state, address) or ""],
            "domain-name-servers": nameservers,
            "domain-name": [state["cluster"]],
            "interface-mtu": [str(state["mtu"] or "")],
            "ntp-servers": ntp,
            "boot-file-name": [state["boot_file"] or ""],  # or an unmanaged option 67 would win
        }
    options["domain-search"] = state["search"]
    return [{"name": name, "data": ", ".join(values)} for name, values in options.items() if any(values)]


def _boot_classes(state: DhcpState, clients: Literal["nodes", "pool"]) -> Iterator[JsonObject]:
    by_firmware = firmware.boot_files_in_order(state.get("boot_files"))
    nodes_class = CLASS_PREFIX + state["cluster"]
    for name, file in by_firmware.items():
        tests = [f"member('{nodes_class}')"] if clients == "nodes" else []
        if name == firmware.IPXE:
            tests.append(IS_IPXE)
        else:
            tests.append(" or ".join(f"option[93].hex == 0x{code:04x}" for code in firmware.ARCHITECTURES[name]))
            if firmware.IPXE in by_firmware:
                tests.append(f"not ({IS_IPXE})")
        options: list[JsonObject] = [{"name": "boot-file-name", "data": file}]
        if name == firmware.HTTP:
            options.append({"name": "vendor-class-identifier", "data": firmware.HTTP_VENDOR_CLASS, "always-send": True})
        yield {
            "name": f"{nodes_class}/{clients}/{name}",
            "test": " and ".join(f"({test})" for test in tests),
            "boot-file-name": file,
            "option-data": options,
        }
