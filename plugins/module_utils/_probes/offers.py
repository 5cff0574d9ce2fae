"""Judges what DHCP offers a node, and turns it into that node's settings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._core.addresses import of_family, within
from .._core.findings import Finding, fault, fault_if, format_list, passed, skipped, warning
from .._dhcp import firmware
from .dhcp import NOBODY, Asker, Offer
from .questions import Expectations, ExpectedNode
from .vantage import WALKERS, Settings

CHECK = "dhcp.offer"
SHORTEST_LEASE = 3600  # a master can wait this long for its Ignition
Offers = Mapping[Asker, set[Offer]]


def reserved_address(node: ExpectedNode) -> str | None:
    return next(iter(of_family(node["addresses"], 4)), None)


def askers_for(node: ExpectedNode) -> list[Asker]:
    """A pool would hold one address for each identifier, so only a reservation is tried with both."""
    if not node["uses_dhcp"]:
        return []
    if not node["addresses"]:
        return [Asker(node["mac"] or node["spare_mac"])]
    return [Asker(node["mac"]), Asker(node["mac"], True)] if node["mac"] and reserved_address(node) else []


def firmware_askers(node: ExpectedNode, cluster: Expectations) -> list[Asker]:
    return [asker._replace(firmware=name) for asker in askers_for(node)[:1] for name in cluster["boot_files"]]


def boot_offers(node: ExpectedNode, offers: Offers, cluster: Expectations) -> dict[str, Offer | None]:
    """By each firmware that was asked for. A proxy's offer has no address, and is left aside."""
    asked = (asker for asker in firmware_askers(node, cluster) if asker in offers)
    servers = _servers(right_offers(node, offers, cluster))
    return {
        asker.firmware: next((o for o in offers[asker] if o.server in servers and o.address != NOBODY), None)
        for asker in asked
        if servers
    }


def right_offers(node: ExpectedNode, offers: Offers, cluster: Expectations) -> list[Offer]:
    def is_right(address: str) -> bool:
        if node["addresses"]:
            return address in node["addresses"]
        return any(within(address, cidr) for cidr in cluster["machine"])

    found = (offer for asker in askers_for(node) for offer in offers[asker])
    return sorted((offer for offer in found if is_right(offer.address)), key=lambda offer: offer.server)


def not_asked(node: ExpectedNode) -> Iterator[Finding]:
    if node["uses_dhcp"] and reserved_address(node) and not node["mac"]:
        yield skipped(CHECK, WALKERS, "its MAC is not known, so its lease was not asked for", "give its `mac`")
    if node["uses_dhcp"] and of_family(node["addresses"], 6):
        yield skipped(CHECK, WALKERS, "DHCPv6 is not asked", "verify again once the node is up")


def judge(node: ExpectedNode, offers: Offers, cluster: Expectations) -> list[Finding]:
    right = right_offers(node, offers, cluster)
    problems = [*_wrong_addresses(node, offers, right), *(p for o in right for p in _wrong_options(o, node, cluster))]
    problems += _wrong_boot_files(boot_offers(node, offers, cluster), cluster)
    if any(problem.status != "warn" for problem in problems):
        return problems
    what = "its reservation" if node["addresses"] else "an address"
    return [*problems, passed(CHECK, WALKERS, f"it is offered {what} by {format_list(_servers(right))}")]


def _servers(offers: Iterable[Offer]) -> list[str]:
    return sorted({offer.server for offer in offers})


def _wrong_addresses(node: ExpectedNode, offers: Offers, right: Sequence[Offer]) -> Iterator[Finding]:
    """Two servers that agree are a failover pair."""
    by_asker = [offers[asker] for asker in askers_for(node)]
    everything = [offer for found in by_asker for offer in found]
    rogues = [server for server in _servers(everything) if server not in _servers(right)]
    if not everything and node["addresses"]:
        fix = "add its reservation, or start the server"
        yield fault(CHECK, WALKERS, "no DHCP server makes an offer for its MAC", fix)
    elif not everything and node["needs_pool"]:
        yield pool_is_short()
    elif not everything:
        yield skipped(CHECK, WALKERS, "no pool serves an unknown MAC, and its own address is not known", "list `nodes`")
    elif rogues and right:
        message = f"several servers answer: {format_list(_servers(everything))}"
        yield fault(CHECK, WALKERS, message, f"stop {format_list(rogues)} from answering these MACs")
    elif rogues and node["addresses"]:
        message = (
            f"{format_list(rogues)} offers another address than the node's: {node['mac']} gets {everything[0].address}"
        )
        yield fault(CHECK, WALKERS, message, "correct the reservation, or the node's `mac`")
    elif rogues:
        message = f"{format_list(rogues)} offers an address outside the machine network"
        yield fault(CHECK, WALKERS, message, "correct the pool, or the machine network")
    elif not all(found and found <= set(right) for found in by_asker):
        message = f"{right[0].server} gives the reserved address only for some client identifiers"
        yield fault(CHECK, WALKERS, message, "match reservations by MAC alone")


def _wrong_boot_files(by_firmware: Mapping[str, Offer | None], cluster: Expectations) -> Iterator[Finding]:
    for name, offer in by_firmware.items():
        wanted, given = cluster["boot_files"][name], offer.boot_file if offer else ""
        if given != wanted:
            yield fault(CHECK, WALKERS, f"as `{name}` it is offered the boot file {given or 'none'}", f"offer {wanted}")
        elif offer and name == firmware.HTTP and not offer.vendor.startswith(firmware.HTTP_VENDOR_CLASS):
            message = f"as `{name}` it would ignore the offer of {offer.server}"
            yield fault(CHECK, WALKERS, message, f"have it send the vendor class {firmware.HTTP_VENDOR_CLASS}")


def pool_is_short() -> Finding:
    message = "it has no reservation, and DHCP has no address left for it: the pool is full, or there is none"
    return fault("dhcp.pool", WALKERS, message, "add a pool with room for every machine, and one for bootstrap")


def _wrong_options(offer: Offer, node: ExpectedNode, cluster: Expectations) -> Iterator[Finding]:
    """What differs from the description is walked as it is offered, so it is a fault only where it does not work."""

    def differs(name: str, given: Iterable[object], wanted: object, serious: bool) -> Finding:
        message = f"{offer.server} offers the {name} {format_list(given) or 'none'}"
        return fault_if(serious, CHECK, WALKERS, message, f"have it offer {wanted}")

    for name, given, described in (
        ("router", offer.routers[:1], of_family(node["gateways"], 4)),
        ("resolver", offer.resolvers, of_family(cluster["nameservers"], 4)),
    ):
        if not given or not set(given) <= set(described or given):
            yield differs(name, given, format_list(described) or "one", serious=not given)
    mtu, stated = offer.mtu or 1500, cluster["mtu"]
    if mtu < cluster["least_mtu"] or stated not in (None, mtu):
        is_harmful = mtu < cluster["least_mtu"] or mtu > (stated or mtu)
        yield differs("MTU", [mtu], stated or f"{cluster['least_mtu']} or more", is_harmful)
    home = next((cidr for cidr in cluster["machine"] if within(offer.address, cidr)), None)
    if node["addresses"] and home and offer.prefix not in (None, int(home.partition("/")[2])):
        message = f"{offer.server} offers a prefix of /{offer.prefix}, and the machine network is {home}"
        yield warning(CHECK, WALKERS, message, "correct the one that is wrong")
    name = offer.host_name.partition(".")[0]
    if name.startswith("localhost") or (name and node["addresses"] and name != node["name"].partition(".")[0]):
        is_unusable = name in ("localhost", *(other["name"].partition(".")[0] for other in cluster["nodes"]))
        message = f"{offer.server} offers it the host name {name}"
        yield fault_if(is_unusable, CHECK, WALKERS, message, "correct the reservation")
    if offer.lease < SHORTEST_LEASE:
        message = f"{offer.server} offers a lease of {offer.lease} s, which can run out during the install"
        yield fault(CHECK, WALKERS, message, "lengthen it to a day or more")
    if cluster["boot_file"] not in (None, offer.boot_file):
        yield differs("boot file", filter(None, [offer.boot_file]), cluster["boot_file"], serious=True)


def settings_from(offers: Sequence[Offer], node: ExpectedNode, cluster: Expectations) -> Settings:
    """All that the node may be given. A described resolver is asked even where it is not offered."""

    def joined(*lists: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item for items in lists for item in items))

    routers = joined(*(offer.routers[:1] for offer in offers))
    return Settings(
        gateways=(*routers, *of_family(node["gateways"], 6)) if routers else tuple(node["gateways"]),
        resolvers=joined(*(offer.resolvers for offer in offers), cluster["nameservers"]),
        search=joined(*(offer.search for offer in offers), cluster["search"]),
        ntp=joined(*(offer.ntp for offer in offers), cluster["ntp"]),
        offered_by=format_list(_servers(offers)),
    )
