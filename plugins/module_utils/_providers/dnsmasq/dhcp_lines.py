"""Renders one cluster's DHCP state as lines of dnsmasq's configuration.

Each reservation sets a tag, and options and boot files go only to our tags, so other clients get what they had.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.addresses import family, of_family
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from ..._dhcp.leases import LEASE_SECONDS
from ..._host.dhcp.state import DhcpState, StoredReservation, gateway_for, pools_by_subnet
from .config import subnet_tag


def options_and_hosts(state: DhcpState) -> list[str]:
    """Return the lines of the cluster's drop-in."""
    lines: list[str] = []
    for tag, gateway in _gateways_by_tag(state).items():
        lines += _option_lines(state, tag, gateway)
    for node in state["reservations"]:
        lines += _host_lines(state, node)
    return lines


def boot_lines(state: DhcpState) -> list[str]:
    """Return the lines that give the cluster's clients their boot files."""
    lines = list(_firmware_tag_lines()) if "boot_files" in state else []
    for tag in _gateways_by_tag(state):
        lines += _boot_lines_for(state, f"tag:{tag}")
    return lines


def nameless_tag(mac: str) -> str:
    """Return the tag of one node whose lease must not get a DNS name."""
    return f"day0-{mac.replace(':', '')}"


def _node_tag(state: DhcpState, gateway: str | None) -> str:
    """Return the tag of the cluster's nodes behind one gateway, which all get the same options."""
    return "day0-" + short_hash(f"{state['cluster']} {gateway}")


def _gateways_by_tag(state: DhcpState) -> dict[str, str | None]:
    """Return the tags of the nodes and then those of the pool's clients, each with the gateway that they get."""
    gateways = {}
    for subnet in state["subnets"]:
        gateway = subnet["gateway"] if family(subnet["cidr"]) == 4 else None
        gateways[_node_tag(state, gateway)] = gateway
    pools = pools_by_subnet([state])
    for subnet in state["subnets"]:
        if pools[subnet["cidr"]]:
            gateways[f"{subnet_tag(subnet['cidr'])},tag:!known"] = subnet["gateway"]
    return gateways


def _host_lines(state: DhcpState, node: StoredReservation) -> Iterator[str]:
    ipv4 = of_family(node["addresses"], 4)
    addresses = [*ipv4, *_bracketed_ipv6(node["addresses"])]
    tag = _node_tag(state, gateway_for(state, ipv4[0]) if ipv4 else None)
    short_name = node["name"].partition(".")[0]
    fields = [node["mac"], "id:*", f"set:{tag}"]
    if node["mac"] in state.get("nameless", ()):
        # The node is still told its name, and dnsmasq records neither that nor the one that the node sends.
        own_tag = nameless_tag(node["mac"])
        fields += [f"set:{own_tag}", *addresses]
        yield f"dhcp-ignore-names=tag:{own_tag}"
        yield f'dhcp-option=tag:{own_tag},12,"{short_name}"'
    else:
        fields += [*addresses, short_name]
    yield "dhcp-host=" + ",".join([*fields, str(LEASE_SECONDS)])


def _bracketed_ipv6(addresses: list[str]) -> list[str]:
    return [f"[{address}]" for address in of_family(addresses, 6)]


def _option_lines(state: DhcpState, tag: str, gateway: str | None) -> Iterator[str]:
    # These are written even without a value, which withholds them. dnsmasq would offer itself as router and resolver.
    always = {
        "option:router": of_family([gateway] if gateway else [], 4),
        "option:dns-server": of_family(state["nameservers"], 4),
    }
    optional = {
        "option:domain-name": [state["cluster"]],
        "option:domain-search": state["search"],
        "option:mtu": [str(state["mtu"])] if state["mtu"] else [],
        "option:ntp-server": of_family(state["ntp"], 4),
    }
    if any(family(subnet["cidr"]) == 6 for subnet in state["subnets"]):
        always["option6:dns-server"] = _bracketed_ipv6(state["nameservers"])
        optional["option6:domain-search"] = state["search"]
        optional["option6:ntp-server"] = _bracketed_ipv6(state["ntp"])
    given = {name: values for name, values in optional.items() if values}
    for name, values in (always | given).items():
        yield ",".join([f"dhcp-option=tag:{tag}", name, *values])


def _firmware_tag_lines() -> Iterator[str]:
    yield f"dhcp-userclass=set:day0-{firmware.IPXE},{firmware.IPXE_USER_CLASS}"
    for name, codes in firmware.ARCHITECTURES.items():
        for code in codes:
            yield f"dhcp-match=set:day0-{name},option:client-arch,{code}"


def _boot_lines_for(state: DhcpState, tags: str) -> Iterator[str]:
    if state["boot_file"]:
        yield from _boot_file_lines(state, tags, state["boot_file"])
    by_firmware = firmware.boot_files_in_order(state.get("boot_files"))
    for name, file in by_firmware.items():
        condition = f"{tags},tag:day0-{name}"
        if name != firmware.IPXE and firmware.IPXE in by_firmware:
            condition += f",tag:!day0-{firmware.IPXE}"
        yield from _boot_file_lines(state, condition, file)
        if name == firmware.HTTP:
            yield f"dhcp-option-force={condition},60,{firmware.HTTP_VENDOR_CLASS}"


def _boot_file_lines(state: DhcpState, condition: str, file: str) -> Iterator[str]:
    server = f",,{state['next_server']}" if state["next_server"] else ""
    yield f"dhcp-boot={condition},{file}{server}"
    yield f'dhcp-option={condition},option:bootfile-name,"{file}"'  # or an unmanaged option 67 would win
