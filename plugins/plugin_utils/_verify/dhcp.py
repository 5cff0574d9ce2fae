"""Judges what DHCP offers a node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._core.addresses import of_family, within
from ...module_utils._core.checks import verify_addresses as checks
from ...module_utils._core.findings import Finding
from ...module_utils._dhcp import firmware
from ...module_utils._probes.arguments import Expectations, ExpectedNode
from ...module_utils._probes.measurements import BootFileFetch, DhcpOffer, NodeOffers
from ...module_utils._probes.offers import boot_offers, servers_of, usable_offers

SHORTEST_LEASE = 3600  # a master can wait this long for its Ignition
DEFAULT_MTU = 1500


def judge_offers(node: ExpectedNode, offers: NodeOffers, expected: Expectations) -> list[Finding]:
    usable = usable_offers(node, offers, expected)
    findings = list(_wrong_addresses(node, offers, usable))
    for offer in usable:
        findings += _wrong_servers(offer, node, expected)
        findings += _wrong_mtu(offer, node, expected)
        findings += _wrong_options(offer, node, expected)
    findings += _wrong_boot_files(node, offers, usable, expected)
    if all(finding.status == "warn" for finding in findings):
        check = checks.RESERVATION_OFFERED if node["addresses"] else checks.POOL_ADDRESS_OFFERED
        findings.append(check.about(node["name"], servers=servers_of(usable)))
    return findings


def what_was_not_asked(node: ExpectedNode) -> Iterator[Finding]:
    """Yield a finding for each lease that the node will need, and that no probe can ask for."""
    if node["uses_dhcp"] and of_family(node["addresses"], 4) and not node["mac"]:
        yield checks.MAC_UNKNOWN.about(node["name"])
    if node["uses_dhcp"] and of_family(node["addresses"], 6):
        yield checks.DHCPV6_NOT_ASKED.about(node["name"])


def judge_boot_file(fetched: BootFileFetch) -> Finding:
    if fetched["is_served"] is None:
        return checks.BOOT_FILE_HAS_VARIABLES.about(fetched["file"])
    check = checks.BOOT_FILE_SERVED if fetched["is_served"] else checks.BOOT_FILE_NOT_SERVED
    return check.about(fetched["file"])


def _wrong_addresses(node: ExpectedNode, offers: NodeOffers, usable: Sequence[DhcpOffer]) -> Iterator[Finding]:
    """Judge which servers answer, and with which address. Two servers that agree are a failover pair."""
    name = node["name"]
    every_offer = [offer for received in offers["by_client_id"] for offer in received]
    wrong_servers = [server for server in servers_of(every_offer) if server not in servers_of(usable)]
    if not every_offer:
        yield _no_offer(node)
    elif wrong_servers and usable:
        yield checks.SEVERAL_SERVERS.about(name, servers=servers_of(every_offer), wrong_servers=wrong_servers)
    elif wrong_servers and node["addresses"]:
        yield checks.WRONG_ADDRESS.about(
            name, servers=wrong_servers, mac=node["mac"], address=every_offer[0]["address"]
        )
    elif wrong_servers:
        yield checks.ADDRESS_OUTSIDE_NETWORK.about(name, servers=wrong_servers)
    elif not all(offers["by_client_id"]) or len(usable) < len(every_offer):
        yield checks.DEPENDS_ON_CLIENT_ID.about(name, server=usable[0]["server"])


def _no_offer(node: ExpectedNode) -> Finding:
    if node["addresses"]:
        return checks.NO_OFFER.about(node["name"])
    if node["needs_pool"]:
        return checks.POOL_EXHAUSTED.about(node["name"])
    return checks.NO_OFFER_FOR_UNKNOWN_MAC.about(node["name"])


def _wrong_servers(offer: DhcpOffer, node: ExpectedNode, expected: Expectations) -> Iterator[Finding]:
    """Judge the router and the resolvers. Others than the described ones only warn, since later steps test them."""
    name, server = node["name"], offer["server"]
    gateways, resolvers = of_family(node["gateways"], 4), of_family(expected["nameservers"], 4)
    if not offer["routers"]:
        yield checks.NO_ROUTER.about(name, server=server)
    elif gateways and offer["routers"][0] not in gateways:
        yield checks.OTHER_ROUTER.about(name, server=server, offered=offer["routers"][0], described=gateways)
    if not offer["resolvers"]:
        yield checks.NO_RESOLVER.about(name, server=server)
    elif resolvers and not set(offer["resolvers"]) <= set(resolvers):
        yield checks.OTHER_RESOLVER.about(name, server=server, offered=offer["resolvers"], described=resolvers)


def _wrong_mtu(offer: DhcpOffer, node: ExpectedNode, expected: Expectations) -> Iterator[Finding]:
    offered, described, least = offer["mtu"] or DEFAULT_MTU, expected["mtu"], expected["least_mtu"]
    if described and offered != described:
        check = checks.SMALLER_MTU if least <= offered < described else checks.WRONG_MTU
        yield check.about(node["name"], server=offer["server"], offered=offered, described=described)
    elif offered < least:
        yield checks.MTU_TOO_SMALL.about(node["name"], server=offer["server"], offered=offered, least=least)


def _wrong_options(offer: DhcpOffer, node: ExpectedNode, expected: Expectations) -> Iterator[Finding]:
    name, server = node["name"], offer["server"]
    network = next((cidr for cidr in expected["machine"] if within(offer["address"], cidr)), None)
    if node["addresses"] and network and offer["prefix"] not in (None, int(network.partition("/")[2])):
        yield checks.OTHER_PREFIX.about(name, server=server, prefix=offer["prefix"], network=network)
    host_name = _short(offer["host_name"])
    if host_name.startswith("localhost") or (host_name and node["addresses"] and host_name != _short(name)):
        is_unusable = host_name == "localhost" or any(host_name == _short(other["name"]) for other in expected["nodes"])
        check = checks.UNUSABLE_HOST_NAME if is_unusable else checks.OTHER_HOST_NAME
        yield check.about(name, server=server, name=host_name)
    if offer["lease"] < SHORTEST_LEASE:
        yield checks.SHORT_LEASE.about(name, server=server, seconds=offer["lease"])
    if expected["boot_file"] not in (None, offer["boot_file"]):
        offered = offer["boot_file"] or "none"
        yield checks.WRONG_BOOT_FILE.about(name, server=server, offered=offered, described=expected["boot_file"])


def _wrong_boot_files(
    node: ExpectedNode, offers: NodeOffers, usable: Sequence[DhcpOffer], expected: Expectations
) -> Iterator[Finding]:
    for kind, offer in boot_offers(offers, usable).items():
        described = expected["boot_files"][kind]
        offered = offer["boot_file"] if offer else ""
        if offered != described:
            yield checks.WRONG_FIRMWARE_BOOT_FILE.about(
                node["name"], firmware=kind, offered=offered or "none", described=described
            )
        elif offer and kind == firmware.HTTP and not offer["vendor"].startswith(firmware.HTTP_VENDOR_CLASS):
            yield checks.NO_VENDOR_CLASS.about(
                node["name"], firmware=kind, server=offer["server"], vendor_class=firmware.HTTP_VENDOR_CLASS
            )


def _short(host_name: str) -> str:
    return host_name.partition(".")[0]
