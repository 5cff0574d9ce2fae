"""Reads the static network settings that agent-config and bare-metal hosts carry as NMState."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.checks import installer_files
from .foreign import ForeignMapping, as_list, distinct

DEFAULT_ROUTES = ("0.0.0.0/0", "::/0")


class HostNetwork:
    """One host's NMState. `main` is its interface on the machine network."""

    def __init__(self, config: ForeignMapping) -> None:
        self.config = config
        self.interfaces = config.each("interfaces")
        routes = [route for route in config.at("routes").each("config") if route.word("destination") in DEFAULT_ROUTES]
        self.gateways = [route["next-hop-address"] for route in routes]
        self.nameservers = as_list(config.at("dns-resolver", "config")["server"])
        self.search = as_list(config.at("dns-resolver", "config")["search"])
        # Of several addressed interfaces, the one with the default route is on the machine network.
        routed = {route.word("next-hop-interface") for route in routes}
        addressed = [interface for interface in self.interfaces if _addresses(interface)]
        addressed.sort(key=lambda interface: interface.word("name") not in routed)
        self.main = addressed[0] if addressed else ForeignMapping(None, config.place, config.findings)
        self.addresses = _addresses(self.main)
        self.is_static = bool(self.addresses) and not any(self.main.at(ip).is_true("dhcp") for ip in ("ipv4", "ipv6"))

    def links(self) -> list[str]:
        """Return the names of the main interface and of all that lies below it: a VLAN's base, and a bond's ports."""
        by_name = {interface.word("name"): interface for interface in self.interfaces}
        names = [self.main.word("name")]
        for name in names:  # the list grows as the loop finds lower links
            if name not in by_name:
                continue
            bond = by_name[name].at("link-aggregation")
            below = [by_name[name].at("vlan")["base-iface"], *as_list(bond["port"] or bond["slaves"])]
            names += [link.lower() for link in below if isinstance(link, str) and link.lower() not in names]
        return names

    def macs(self) -> list[Any]:
        """Return the MACs of the NICs below the main interface, where the NMState gives them."""
        links = self.links()
        nics = [nic for nic in self.interfaces if nic.word("name") in links and nic.word("type") == "ethernet"]
        return distinct([nic["mac-address"] for nic in nics])

    def node(self, host: ForeignMapping, name: Any, macs: list[Any]) -> dict[str, Any]:
        """Return the keys of a node for the host that has this NMState."""
        if self.is_static and not self.nameservers:
            key = "dns-resolver.config.server"
            host.findings.append(installer_files.STATIC_HOST_WITHOUT_DNS.about(host.place, key=key))
        return host.record(
            name=name,
            role=host["role"],
            ip=[address["ip"] for address in self.addresses],
            mac=macs[0] if macs else None,
            other_macs=macs[1:],
            static=host.derived(self.is_static),
            tags_vlan=host.derived(True) if self.main.word("type") == "vlan" else None,
        )


def _addresses(interface: ForeignMapping) -> list[ForeignMapping]:
    """Return an interface's first address of each IP version."""
    addresses: list[ForeignMapping] = []
    for family in (interface.at("ipv4"), interface.at("ipv6")):
        if family.word("enabled") != "false":
            addresses += family.each("address")[:1]
    return addresses


def shared_settings(hosts: list[HostNetwork]) -> dict[str, Any]:
    """Return the description's `networks`, as far as these hosts give it."""
    mtus = distinct([host.main["mtu"] for host in hosts])
    if len(mtus) > 1:
        config = hosts[0].config
        config.findings.append(installer_files.UNEQUAL_MTUS.about(config.place.file))
    return {
        "gateway": distinct([gateway for host in hosts for gateway in host.gateways]) or None,
        "nameservers": distinct([server for host in hosts for server in host.nameservers]) or None,
        "search": distinct([domain for host in hosts for domain in host.search]) or None,
        "mtu": min(mtus, key=lambda mtu: str(mtu).zfill(5), default=None),  # the values are still text
    }
