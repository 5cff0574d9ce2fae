"""What the probe host and the controller can see without borrowing anything."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from .._core import sockets, wire
from .._core.addresses import within
from .._core.concurrency import concurrently, meanwhile
from .._core.findings import Finding, fault, format_list, passed, skipped
from .._core.results import Facts, Observation
from .._host import system
from . import detached, dhcp, endpoints, holders, names, offers, services
from .questions import ExpectedNode, Survey
from .segment import Segment
from .vantage import BESIDE_THE_PATH, MOVE, WALKERS, Settings, Vantage, at
from .walk import Walk, side_by_side

AS_THE_NODES_SEE_IT = ("link", "gateway", "resolvers", "names", "time", "configuration", "images", "platform", "api")


def from_the_controller(cluster: Survey) -> Facts:
    vantage = Vantage(cluster)
    # Only the address that leads to the cluster counts: a laptop's container bridges are no matter.
    targets = [ip for entry in (*cluster["endpoints"][:1], *cluster["nodes"][:1]) for ip in entry["addresses"]]
    own = sorted({source for ip in targets if (source := sockets.source_address(ip))})
    facts = Facts()

    def find_reachable_nodes() -> list[Observation]:
        facts["reachable"] = _answering_ssh(cluster)
        return []

    seen = side_by_side(find_reachable_nodes, lambda: at(BESIDE_THE_PATH, endpoints.ignition_exposure(vantage)))
    facts["observations"] = seen + at("api", services.overlap(vantage, "the controller", own), ["installer", "clients"])
    return facts


def _answering_ssh(cluster: Survey) -> list[str]:
    states = concurrently(lambda address: wire.connect(address, 22), cluster["visitable"])
    return [address for address, state in states.items() if state in (wire.OPEN, wire.REFUSED)]


class OnBehalf:
    """Walks each node's path from the probe host, as far as that can be done with the host's own address."""

    def __init__(self, cluster: Survey) -> None:
        self.cluster, self.vantage = cluster, Vantage(cluster)
        self.relied_on = {
            "gateway": {ip for node in cluster["nodes"] for ip in node["gateways"]},
            "resolvers": set(cluster["nameservers"]),
            "api": {ip for endpoint in cluster["endpoints"] for ip in endpoint["addresses"]},
        }
        named = [ip for node in cluster["nodes"] for ip in node["addresses"]]
        named += [
            *cluster["vips"],
            *cluster["pooled"],
            *(ip for addresses in self.relied_on.values() for ip in addresses),
        ]
        self._api_answers_at, logins = meanwhile(self._api_answering), meanwhile(lambda: _answering_ssh(cluster))
        self.vantage.holders = holders.find(self.vantage, named)
        self.up = {*self.vantage.holders, *(str(address.ip) for address in self.vantage.own), *logins.result()}
        self._served_ports = meanwhile(lambda: endpoints.served_by_members(self.vantage, self.up))
        self.settings: dict[str, Settings] = {}

    @property
    def api_answers_at(self) -> list[str]:
        return self._api_answers_at.result()

    @property
    def served_ports(self) -> list[int]:
        return self._served_ports.result()

    def _api_answering(self) -> list[str]:
        if not (api := endpoints.api_of(self.cluster)):
            return []
        addresses = api["addresses"] or (sockets.addresses_of(api["name"]) if self.cluster["checks_dns"] else [])
        replies = concurrently(lambda ip: self.vantage.machine.fetch(endpoints.request_to(api, ip)), addresses)
        return [address for address, reply in replies.items() if reply.is_served]

    def _is_up(self, node: ExpectedNode) -> bool:
        return not self.up.isdisjoint(node["addresses"])

    @property
    def is_live(self) -> bool:
        """Whether real clients may be using the endpoints."""
        is_running = self.cluster["phase"] == "running" and any(map(self._is_up, self.cluster["nodes"]))
        inner = {entry["port"] for entry in self.cluster["endpoints"] if entry["step"] != "ingress"}
        return is_running or bool(self.api_answers_at) or not inner.isdisjoint(self.served_ports)

    def facts(self) -> Facts:
        vantage = self.vantage
        seen = side_by_side(
            self._nodes,
            lambda: at(BESIDE_THE_PATH, names.forwarders(vantage)),
            lambda: at("api", holders.of_vips(vantage) if self._can_tell_strangers else []),
            lambda: at(BESIDE_THE_PATH, holders.of_pools(vantage) if self._can_tell_strangers else []),
            lambda: at("api", [*holders.vrrp(vantage), *self._strangers()]),
        )
        if detached.is_running(self.cluster["rehearsal"]):
            message = "a rehearsal is running there, or was interrupted, so what answers for a node may be a stand-in"
            seen += at("link", [skipped("node.stand_in", "the probe host", message, "verify again in three minutes")])
        for step, addresses in self.relied_on.items():
            seen += at(step, holders.shared(vantage, sorted(addresses)))
        return Facts(up=sorted(self.up), observations=seen, is_live=self.is_live, served_ports=self.served_ports)

    @property
    def _knows_the_nodes(self) -> bool:
        return all(node["addresses"] and self._segment_of(node) for node in self.cluster["nodes"])

    @property
    def _can_tell_strangers(self) -> bool:
        """From a running cluster's own nodes."""
        return self._knows_the_nodes or not self.api_answers_at

    def _strangers(self) -> Iterator[Finding]:
        if self.api_answers_at and self._knows_the_nodes and not any(map(self._is_up, self.cluster["nodes"])):
            message = "a server answers on the API's port, and none of the nodes is up, so it is someone else's"
            yield fault(endpoints.BACK, format_list(self.api_answers_at), message, "correct the pool, or the address")

    def _segment_of(self, node: ExpectedNode) -> Segment | None:
        address = offers.reserved_address(node)
        fitting = (
            on for on in self.vantage.segments if not node["addresses"] or (address and within(address, on.network))
        )
        return next(fitting, None)

    def _nodes(self) -> list[Observation]:
        seen = list(self._addresses())
        groups: dict[Settings, list[ExpectedNode]] = {}
        unknown = self._guess() if any(not settings.resolvers for settings in self.settings.values()) else None
        for node in self.cluster["nodes"]:
            settings = self.settings[node["name"]]
            if unknown and not settings.resolvers:
                settings = unknown._replace(gateways=settings.gateways or unknown.gateways)
            groups.setdefault(settings, []).append(node)
        seen += side_by_side(*(partial(self._walk, *group) for group in groups.items()))
        return [*seen, *self._links()]

    def _walk(self, settings: Settings, nodes: Sequence[ExpectedNode]) -> list[Observation]:
        walk = Walk(self.vantage, settings, nodes)
        return side_by_side(walk.surroundings, lambda: walk.endpoints(self.served_ports))

    def _links(self) -> Iterator[Observation]:
        vantage, near, far = self.vantage, list[str](), list[str]()
        for node in self.cluster["nodes"]:
            is_near = all(map(vantage.is_local, node["addresses"])) and vantage.is_on_machine_network
            (near if is_near else far).append(node["name"])
        if near:
            yield from at("link", [passed("network.link", WALKERS, "the probe host is on its segment")], near)
        elsewhere = skipped("network.link", WALKERS, "nothing was measured from its own segment", MOVE)
        for step in (*AS_THE_NODES_SEE_IT, "ingress") if far else ():
            yield from at(step, [elsewhere], far)

    def _guess(self) -> Settings | None:
        """For nodes of which little is known: what DHCP tells this host, or else this host's own resolvers."""
        if not self.cluster["checks_dns"] or not self.vantage.is_on_machine_network:
            return None
        node = self.cluster["nodes"][0]
        told = [offer for on in self.vantage.segments[:1] for offer in dhcp.subnet_options(on, node["spare_mac"])]
        settings = offers.settings_from(told, node, self.cluster)
        return settings if settings.resolvers else settings._replace(resolvers=tuple(system.resolvers()), is_guess=True)

    def _addresses(self) -> Iterator[Observation]:
        """Fills in `settings` as it goes."""
        waiting: dict[Segment, list[ExpectedNode]] = {}
        for node in self.cluster["nodes"]:
            self.settings[node["name"]] = offers.settings_from([], node, self.cluster)
            yield from at("address", self._without_asking(node), [node["name"]])
            if (segment := self._segment_of(node)) and self._waits_for_a_lease(node) and offers.askers_for(node):
                waiting.setdefault(segment, []).append(node)
        for segment, nodes in waiting.items():
            yield from self._offers(segment, nodes)

    def _waits_for_a_lease(self, node: ExpectedNode) -> bool:
        return not self._is_up(node) and bool(node["addresses"] or not self.is_live)

    def _without_asking(self, node: ExpectedNode) -> Iterator[Finding]:
        if not self._segment_of(node):
            why = "it is on another segment" if self.vantage.segments else self.vantage.why_no_segment
            check = offers.CHECK if node["uses_dhcp"] else holders.TAKEN
            yield skipped(check, WALKERS, f"its address was not asked for: {why}", MOVE)
            return
        yield from holders.of_node(self.vantage, node)
        if self._is_up(node):
            yield passed("node.address", WALKERS, "it is running, and has its address")
        elif self._waits_for_a_lease(node) and (node["addresses"] or node["uses_dhcp"]):
            yield from offers.not_asked(node)
        else:
            yield skipped("node.address", WALKERS, "its address is not known", "list `nodes`, each with its `ip`")

    def _offers(self, segment: Segment, nodes: Sequence[ExpectedNode]) -> Iterator[Observation]:
        cluster = self.cluster
        askers = (asker for node in nodes for asker in offers.askers_for(node))
        found = dhcp.offers(segment, [*askers, *offers.firmware_askers(nodes[0], cluster)])
        if cluster["filters_its_segment"] and not any(found.values()):
            message = "no offer came, but the platform drops what this host asks in another machine's name"
            unseen = skipped(offers.CHECK, "DHCP", message, "probe from a port without port security")
            yield from at("address", [unseen], [node["name"] for node in nodes])
            return
        promised: set[str] = set()
        for node in nodes:
            right = offers.right_offers(node, found, cluster)
            self.settings[node["name"]] = offers.settings_from(right, node, cluster)
            yield from at("address", offers.judge(node, found, cluster), [node["name"]])
            if right and node["needs_pool"] and promised.issuperset(offer.address for offer in right):
                yield from at("address", [offers.pool_is_short()], [node["name"]])
            promised.update(offer.address for offer in right)
