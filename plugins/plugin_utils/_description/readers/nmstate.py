"""Reads the static network settings that agent-config and bare-metal hosts carry as NMState."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.findings import fault, warning
from .foreign import Foreign, as_list, distinct

DEFAULT_ROUTES = ("0.0.0.0/0", "::/0")


class HostNetwork:
    def __init__(self, config: Foreign) -> None:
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
        self.main = addressed[0] if addressed else Foreign(None, config.place, config.findings)
        self.addresses = _addresses(self.main)
        self.is_static = bool(self.addresses) and not any(self.main.at(ip).is_true("dhcp") for ip in ("ipv4", "ipv6"))

    def links(self) -> list[str]:
        """The main interface and all that lies below it: a VLAN's base, and a bond's ports."""
        by_name = {interface.word("name"): interface for interface in self.interfaces}
        names = [self.main.word("name")]
        for name in names:
            if interface := by_name.get(name):
                bond = interface.at("link-aggregation")
                below = [interface.at("vlan")["base-iface"], *as_list(bond["port"] or bond["slaves"])]
                names += [link.lower() for link in below if isinstance(link, str) and link.lower() not in names]
        return names

    def macs(self) -> list[Any]:
        """Of the cards below the main interface, where they are written down."""
        links = self.links()
        cards = (card for card in self.interfaces if card.word("name") in links and card.word("type") == "ethernet")
        return distinct([card["mac-address"] for card in cards])

    def node(self, host: Foreign, name: Any, macs: list[Any]) -> dict[str, Any]:
        if self.is_static and not self.nameservers:
            message = "this host has a static address and no nameserver, so it resolves nothing"
            host.findings.append(fault("dns.static_resolver", host.place, message, "add `dns-resolver.config.server`"))
        return host.record(
            name=name,
            role=host["role"],
            ip=[address["ip"] for address in self.addresses],
            mac=macs[0] if macs else None,
            other_macs=macs[1:],
            static=host.say(self.is_static),
            tags_vlan=host.say(True) if self.main.word("type") == "vlan" else None,
        )


def _addresses(interface: Foreign) -> list[Foreign]:
    """The first address of each family."""
    families = (interface.at("ipv4"), interface.at("ipv6"))
    return [found[0] for family in families if family.word("enabled") != "false" and (found := family.each("address"))]


def shared_settings(hosts: list[HostNetwork]) -> dict[str, Any]:
    """The description's `networks`, as far as these hosts give it."""
    mtus = distinct([host.main["mtu"] for host in hosts])
    if len(mtus) > 1:
        config = hosts[0].config
        config.findings.append(warning("mtu.unequal", config.place.file, "the hosts' MTUs differ", "give all the same"))
    return {
        "gateway": distinct([gateway for host in hosts for gateway in host.gateways]) or None,
        "nameservers": distinct([server for host in hosts for server in host.nameservers]) or None,
        "search": distinct([domain for host in hosts for domain in host.search]) or None,
        "mtu": min(mtus, key=lambda mtu: str(mtu).zfill(5), default=None),
    }
