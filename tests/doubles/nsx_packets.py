"""How NSX's distributed firewall judges a connection's first packet: at the sender's vNIC, then at the receiver's."""

from dataclasses import dataclass
from ipaddress import ip_address, ip_network

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")
NUMBERS = {"ipip": 4, "tcp": 6, "udp": 17, "esp": 50, "vrrp": 112}
SOURCE_PORT = 40000


@dataclass
class Firewall:
    policies: list
    objects: dict  # groups and services, by path

    def passes(self, sender, receiver, protocol, port):
        packet = (ip_address(sender[1]), ip_address(receiver[1]), protocol, port)
        checks = [(vm, direction) for vm, direction in ((sender[0], "OUT"), (receiver[0], "IN")) if vm]
        return all(next(self._actions(vm, direction, *packet)) == "ALLOW" for vm, direction in checks)

    def _actions(self, vm, direction, source, destination, protocol, port):
        for policy in sorted(self.policies, key=lambda p: (CATEGORIES.index(p["category"]), p["sequence_number"])):
            for rule in sorted(policy["rules"], key=lambda rule: rule["sequence_number"]):
                scope = rule.get("scope", ["ANY"]) if policy["scope"] == ["ANY"] else policy["scope"]
                if (
                    (scope == ["ANY"] or vm in self._members(scope, "external_ids"))
                    and direction in rule["direction"].split("_")
                    and f"IPV{source.version}" in rule.get("ip_protocol", "IPV4_IPV6")
                    and rule.get("profiles", ["ANY"]) == ["ANY"]  # our packets are of no known application
                    and self._names(rule["source_groups"], source) != rule.get("sources_excluded", False)
                    and self._names(rule["destination_groups"], destination) != rule.get("destinations_excluded", False)
                    and self._is_for(rule, protocol, port, source.version)
                ):
                    yield rule["action"]

    def _members(self, groups, key):
        return [
            member for group in groups for part in self.objects[group]["expression"] for member in part.get(key, ())
        ]

    def _names(self, ends, address):
        if ends == ["ANY"]:
            return True
        groups = [end for end in ends if end.startswith("/")]
        for text in [*self._members(groups, "ip_addresses"), *(end for end in ends if end not in groups)]:
            first, last = ip_network(text.split("-")[0])[0], ip_network(text.split("-")[-1])[-1]
            if first.version == address.version and first <= address <= last:
                return True
        return False

    def _is_for(self, rule, *traffic):
        nested = [{"nested_service_path": path} for path in rule["services"] if path != "ANY"]
        entries = [*nested, *rule.get("service_entries", ())]
        return not entries or any(self._matches(entry, *traffic) for entry in entries)

    def _matches(self, entry, protocol, port, version):
        """For ICMP, `port` is the type."""
        if path := entry.get("nested_service_path"):
            return any(self._matches(inner, protocol, port, version) for inner in self.objects[path]["service_entries"])
        if "protocol_number" in entry:
            return entry["protocol_number"] == NUMBERS.get(protocol)
        if "protocol" in entry:
            return (
                protocol == "icmp" and entry["protocol"] == f"ICMPv{version}" and entry.get("icmp_type", port) == port
            )
        carrier = entry.get("l4_protocol") or {"FTP": "TCP", "ORACLE_TNS": "TCP", "TFTP": "UDP"}[entry["alg"]]
        return (
            carrier == protocol.upper()
            and _covers(entry.get("destination_ports"), port)
            and _covers(entry.get("source_ports"), SOURCE_PORT)
        )


def _covers(spans, port):
    return not spans or any(int(span.split("-")[0]) <= port <= int(span.split("-")[-1]) for span in spans)
