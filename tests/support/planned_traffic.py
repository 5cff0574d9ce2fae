"""Says which traffic a plan.json allows. It reads only that file, and shares no code with the collection."""

import json
from ipaddress import ip_address, ip_network
from typing import NamedTuple

PROTOCOLS = ("tcp", "udp")
NEVER_PLANNED = (111, 8080, 50000)


class Probe(NamedTuple):
    source: str
    destination: str
    protocol: str
    port: int
    question: str = ""  # a name to look up, if the destination is a DNS server

    def __str__(self):
        return f"{self.source} -> {self.destination} {self.protocol}/{self.port} {self.question}".strip()


class PlannedTraffic:
    def __init__(self, path):
        self.plan = json.loads(path.read_text())

    def allows(self, probe):
        for flow in self.plan["flows"]:
            first, last = flow["ports"] or (0, 65535)
            if flow["protocol"] not in (probe.protocol, "any") or not first <= probe.port <= last:
                continue
            if self._is_among(probe.source, flow["sources"]) and self._is_among(
                probe.destination, flow["destinations"]
            ):
                return True
        return False

    def telling_ports(self):
        """Return both ends of each planned range of ports, the ports just outside it, and a few that no plan has."""
        ports = set(NEVER_PLANNED)
        for flow in self.plan["flows"]:
            if flow["ports"]:
                first, last = flow["ports"]
                ports |= {first - 1, first, last, last + 1}
        return sorted(ports - {0, 65536})

    def disagreements(self, probes, passed):
        """Return a line for each probe that passed although no flow allows it, or was blocked although one does."""
        allowed = {probe for probe in probes if self.allows(probe)}
        assert allowed, "the plan allows none of these probes"
        assert allowed != set(probes), "the plan allows all of these probes"
        opened = [f"open, but not planned: {probe}" for probe in sorted(set(passed) - allowed)]
        return opened + [f"planned, but closed: {probe}" for probe in sorted(allowed - set(passed))]

    def _is_among(self, address, ends):
        """Return True if one of a flow's ends holds the address. An end is a role, a named party or a range."""
        for end in ends:
            for cidr in self._ranges_of(end):
                if ip_address(address) in ip_network(cidr):
                    return True
        return False

    def _ranges_of(self, end):
        if "/" in end:
            return [end]
        if end in self.plan["parties"]:
            return [entry for entry in self.plan["parties"][end] if ":" in entry or not entry[-1].isalpha()]
        addresses = []
        for node in self.plan["cluster"]["nodes"]:
            if end == node["role"] or (end == "etcd" and node.get("etcd", node["role"] == "control_plane")):
                addresses += node["ip"]
        return addresses
