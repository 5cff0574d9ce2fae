"""Plans and judges the measurements between running nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address

from ...module_utils import wire
from ...module_utils.findings import Finding, fault, fault_if, listed, skipped, warning
from ...module_utils.probes.questions import Call, Dial, Listen, Stop
from ...module_utils.probes.surroundings_check import CLOCK_FAULT, CLOCK_WARNING
from ...module_utils.probes.vantage import by_cause, verdict
from ...module_utils.results import Dialled, RunningNode
from ..description.model import Node
from ..jobs import Answer, Answers, Job, facts_of, probe
from ..planning.model import Plan
from ..providers.arguments import texts

FORWARDING = "net.ipv4.ip_forward"


@dataclass(frozen=True)
class Visit:
    """Every node listens, then every node dials, then every listener stops."""

    plan: Plan
    nodes: Sequence[Node]
    answers: Answers

    @cached_property
    def _listened(self) -> dict[str, Answer]:
        answers = {node.name: self.answers.get(probe("listen", node.host)) for node in self.nodes}
        return {name: answer for name, answer in answers.items() if answer and answer["result"]["facts"]}

    @cached_property
    def described(self) -> dict[str, RunningNode]:
        return {name: answer["result"]["facts"]["running_node"] for name, answer in self._listened.items()}

    @cached_property
    def dialled(self) -> dict[str, Dialled]:
        facts = {node.name: facts_of(self.answers, probe("dial", node.host)) for node in self.nodes}
        return {name: found["dialled"] for name, found in facts.items() if found}

    def _services(self, sender: Node | None, receiver: Node) -> list[tuple[str, int]]:
        """The first and last port of each flow."""
        flows = (f for f in self.plan.flows if receiver.role in f.destinations and f.protocol in ("tcp", "udp"))
        from_nodes = (
            flow for flow in flows if set(flow.sources) & ({sender.role} if sender else set(self.plan.cluster.roles))
        )
        return list(dict.fromkeys((flow.protocol, port) for flow in from_nodes for port in flow.ports or ()))

    def calls_from(self, sender: Node) -> list[Call]:
        """A UDP port that something else holds would not answer us, so it is left out."""
        return [
            {"name": peer.name, "address": str(ip), "protocol": protocol, "port": port}
            for peer in self.nodes
            if peer is not sender and peer.name in self.described
            for protocol, port in self._services(sender, peer)
            if protocol == "tcp" or f"udp/{port}" not in self.described[peer.name]["taken"]
            for ip in peer.ips
        ]

    def question(self, job: Job, token: str) -> Listen | Dial | Stop:
        node = next(node for node in self.nodes if node.host == job.host)
        if job.name == "listen":
            services = self._services(None, node)
            return Listen(token=token, addresses=texts(node.ips), sysctls=list(self.plan.sysctls), services=services)
        if job.name == "dial":
            return Dial(calls=self.calls_from(node), mtu=self.described[node.name]["mtu"] or 1500)
        return Stop(token=token)

    def findings(self) -> Iterator[Finding]:
        if self.described:
            yield from (*self._settings(), *self._clocks(), *self._names())
        if any(facts["states"] for facts in self.dialled.values()):
            yield from (*self._flows(), *self._mtu())

    def _flows(self) -> Iterator[Finding]:
        blocked: dict[tuple[str, ...], set[str]] = {}
        for sender in (node for node in self.nodes if node.name in self.dialled):
            for call, state in zip(self.calls_from(sender), self.dialled[sender.name]["states"], strict=True):
                service = f"{call['protocol']}/{call['port']}"
                # Where someone else holds the port, a refusal comes from the node itself, so the way there is open.
                if state != wire.OPEN and not (
                    state == wire.REFUSED and service in self.described[call["name"]]["taken"]
                ):
                    blocked.setdefault((call["name"], state, sender.name), set()).add(service)
        # The kernel sends only a few ICMP errors a second, so a firewall that rejects seems to drop the rest.
        for receiver, __, source in [key for key in blocked if key[1] == wire.REJECTED]:
            blocked[receiver, wire.REJECTED, source] |= blocked.pop((receiver, wire.SILENT, source), set())
        causes: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for (receiver, state, source), services in blocked.items():
            ordered = sorted(services, key=lambda service: (service != "tcp/10250", service))
            causes.setdefault((state, listed(ordered)), []).append((source, receiver))
        problems = [
            fault(
                "security_groups.between_nodes",
                listed(dict.fromkeys(receiver for __, receiver in pairs)),
                f"from {listed(dict.fromkeys(source for source, __ in pairs))}, {services} is {state}",
                "open it in the node's own firewall and in the platform's",
            )
            for (state, services), pairs in causes.items()
        ]
        yield from verdict(
            "security_groups.between_nodes", listed(self.dialled), problems, "every planned TCP and UDP flow passes"
        )
        in_use = [
            (name, f"{listed(udp)} is in use, and UDP cannot be tested then", "")
            for name, facts in self.described.items()
            if (udp := [service for service in facts["taken"] if service.startswith("udp/")])
        ]
        yield from by_cause("security_groups.between_nodes", in_use, skipped)

    def _mtu(self) -> Iterator[Finding]:
        mtus, problems = {name: facts["mtu"] for name, facts in self.described.items() if facts["mtu"]}, []
        if len({*mtus.values(), self.plan.cluster.networks.mtu} - {None}) > 1:
            each = listed(f"{name} {mtu}" for name, mtu in mtus.items())
            message = f"the interfaces' MTUs differ from each other or from the plan: {each}"
            problems.append(fault("mtu.interfaces", "nodes", message, "give every node the same"))
        names = {str(ip): node.name for node in self.nodes for ip in node.ips}
        narrow = [
            (
                f"{name} -> {names[address]}",
                f"only {size} bytes pass unfragmented",
                "raise the MTU on the way, or lower the nodes'",
            )
            for name, facts in self.dialled.items()
            for address, size in facts["path_mtu"].items()
            if size < min(mtus.get(name, 0), mtus.get(names[address], 0))
        ]
        if any(facts["path_mtu"] for facts in self.dialled.values()):
            yield from verdict("mtu.path", "nodes", by_cause("mtu.path", narrow), "full-size packets pass between them")
        else:
            yield skipped(
                "mtu.path",
                "nodes",
                "no planned UDP port was free and open to measure with",
                "verify before the install",
            )
        yield from problems

    def _settings(self) -> Iterator[Finding]:
        wanted, causes = self.plan.sysctls, []
        for name, facts in self.described.items():
            live = facts["sysctls"]
            causes += [
                (name, f"{key} is {live.get(key, 'missing')}, not {value}", "run the sysctls role")
                for key, value in wanted.items()
                if live.get(key) != " ".join(value.split())
            ]
            if live.get(FORWARDING) == "1":
                causes += [
                    (name, f"{key} is 0, so pods have no egress", "set it to 1")
                    for key in live
                    if key not in wanted and live[key] == "0"
                ]
        if wanted and self.plan.cluster.sections["sysctls"].provider != "none":
            yield from verdict(
                "sysctls.live", listed(self.described), by_cause("sysctls.live", causes), "each has its value"
            )
        if self.plan.cluster.tunnel == "vxlan" and (
            suspect := [name for name, facts in self.described.items() if facts["offloads_tunnels"]]
        ):
            message = "vmxnet3's tunnel offload is on, which is known to corrupt VXLAN packets"
            yield warning("platform.offload", listed(suspect), message, "turn off tx-udp_tnl-segmentation with ethtool")

    def _clocks(self) -> Iterator[Finding]:
        """A clock was read at some time during its call, so the call's length is allowed for."""
        offsets = {}
        for name, answer in self._listened.items():
            clock = self.described[name]["time"]
            offsets[name] = max(0, answer["started"] - clock, clock - answer["ended"])
        wrong = [f"{name} by {offset:.0f} s" for name, offset in offsets.items() if offset > CLOCK_WARNING]
        problem = fault_if(
            max(offsets.values()) > CLOCK_FAULT,
            "time.nodes",
            "nodes",
            f"clocks differ from the controller's: {listed(wrong)}",
            "set all from one NTP source",
        )
        yield from verdict(
            "time.nodes", listed(offsets), [problem] if wrong else [], "their clocks agree with the controller's"
        )

    def _names(self) -> Iterator[Finding]:
        causes = [
            (name, "its own name resolves to loopback, where its peers' services do not listen", "correct /etc/hosts")
            for name, facts in self.described.items()
            if any(ip_address(address.partition("%")[0]).is_loopback for address in facts["own_addresses"])
        ]
        yield from verdict(
            "node.own_name", listed(self.described), by_cause("node.own_name", causes), "none maps its name to loopback"
        )
