"""Decides how to ask DHCP for a node, and which of the offers the node's settings come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._core.addresses import of_family, within
from .arguments import Expectations, ExpectedNode
from .dhcp import NO_ADDRESS, DhcpIdentity, OffersByIdentity
from .measurements import DhcpOffer, NetworkSettings, NodeOffers


def identities_of(node: ExpectedNode) -> list[DhcpIdentity]:
    """Return the identities with which to ask for a node's address.

    A pool would hold one address for each client identifier, so only a reservation is tried with and without one.
    """
    if not node["uses_dhcp"]:
        return []
    if not node["addresses"]:
        return [DhcpIdentity(node["mac"] or node["spare_mac"])]
    if node["mac"] and of_family(node["addresses"], 4):
        return [DhcpIdentity(node["mac"]), DhcpIdentity(node["mac"], has_client_id=True)]
    return []


def firmware_identities_of(node: ExpectedNode, expected: Expectations) -> list[DhcpIdentity]:
    """Return one identity for each firmware that has a boot file."""
    identities = identities_of(node)
    if not identities:
        return []
    return [identities[0]._replace(firmware=name) for name in expected["boot_files"]]


def offers_for(node: ExpectedNode, received: OffersByIdentity, expected: Expectations) -> NodeOffers:
    """Pick one node's offers out of all that were received."""
    firmwares = [identity for identity in firmware_identities_of(node, expected) if identity in received]
    return NodeOffers(
        by_client_id=[received[identity] for identity in identities_of(node)],
        by_firmware={identity.firmware: received[identity] for identity in firmwares},
    )


def usable_offers(node: ExpectedNode, offers: NodeOffers, expected: Expectations) -> list[DhcpOffer]:
    """Return the offers of the node's own address. For a node without one, any on the machine network will do."""

    def is_usable(address: str) -> bool:
        if node["addresses"]:
            return address in node["addresses"]
        return any(within(address, cidr) for cidr in expected["machine"])

    usable = []
    for received in offers["by_client_id"]:
        usable += [offer for offer in received if is_usable(offer["address"])]
    return sorted(usable, key=lambda offer: offer["server"])


def boot_offers(offers: NodeOffers, usable: Sequence[DhcpOffer]) -> dict[str, DhcpOffer | None]:
    """Return what the node's own DHCP server offers each firmware. A proxy's offer has no address, and is ignored."""
    servers = servers_of(usable)
    if not servers:
        return {}
    by_firmware = {}
    for name, received in offers["by_firmware"].items():
        fitting = (offer for offer in received if offer["server"] in servers and offer["address"] != NO_ADDRESS)
        by_firmware[name] = next(fitting, None)
    return by_firmware


def servers_of(offers: Iterable[DhcpOffer]) -> list[str]:
    return sorted({offer["server"] for offer in offers})


def settings_from(offers: Sequence[DhcpOffer], node: ExpectedNode, expected: Expectations) -> NetworkSettings:
    """Return all that the node may be given. A described resolver is asked even if it is not offered."""
    routers = _joined(*(offer["routers"][:1] for offer in offers))
    return NetworkSettings(
        gateways=[*routers, *of_family(node["gateways"], 6)] if routers else list(node["gateways"]),
        resolvers=_joined(*(offer["resolvers"] for offer in offers), expected["nameservers"]),
        search=_joined(*(offer["search"] for offer in offers), expected["search"]),
        ntp=_joined(*(offer["ntp"] for offer in offers), expected["ntp"]),
        offered_by=servers_of(offers),
        is_guess=False,
    )


def _joined(*lists: Iterable[str]) -> list[str]:
    """Join lists, and keep only the first of equal values."""
    return list(dict.fromkeys(value for values in lists for value in values))
