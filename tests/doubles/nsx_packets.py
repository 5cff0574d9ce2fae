"""How NSX's distributed firewall filters a connection's first packet: at the sender's vNIC, then at the receiver's."""

from dataclasses import dataclass
from ipaddress import ip_address, ip_network

CATEGORIES = ("Emergency", "Infrastructure", "Environment", "Application")
NUMBERS = {"ipip": 4, "tcp": 6, "udp": 17, "esp": 50, "vrrp": 112}
SOURCE_PORT = 40000


def group_members(objects, ends, key):
    """Return the `ip_addresses`, `external_ids` or `paths` of each group among a rule's ends."""
    members = []
    for end in ends:
        for part in objects.get(end, {}).get("expression", ()):
            members += part.get(key, ())
    return members


@dataclass
class Firewall:
    policies: list
    objects: dict  # groups and services, by path
    vms_by_segment: dict
    excluded_groups: list

    def passes(self, sender, receiver, protocol, port):
        packet = (ip_address(sender[1]), ip_address(receiver[1]), protocol, port)
        ends = ((sender[0], "OUT"), (receiver[0], "IN"))
        checks = [(vm, direction) for vm, direction in ends if vm and vm not in self._vms_in(self.excluded_groups)]
        return all(self._action(vm, direction, packet) == "ALLOW" for vm, direction in checks)

    def _vms_in(self, groups):
        vms = group_members(self.objects, groups, "external_ids")
        for segment in group_members(self.objects, groups, "paths"):
            vms += [vm for vm, __ in self.vms_by_segment[segment]]
        return vms

    def _action(self, vm, direction, packet):
        has_jumped = False
        for category, action in self._actions(vm, direction, *packet):
            if action == "JUMP_TO_APPLICATION":
                has_jumped = True
            elif not has_jumped or category == "Application":
                return action
        return "ALLOW"  # the firewall is off

    def _actions(self, vm, direction, source, destination, protocol, port):
        for policy in sorted(self.policies, key=lambda p: (CATEGORIES.index(p["category"]), p["sequence_number"])):
            for rule in sorted(policy["rules"], key=lambda rule: rule["sequence_number"]):
                scope = rule.get("scope", ["ANY"]) if policy["scope"] == ["ANY"] else policy["scope"]
                if (
                    (scope == ["ANY"] or vm in self._vms_in(scope))
                    and direction in rule["direction"].split("_")
                    and f"IPV{source.version}" in rule.get("ip_protocol", "IPV4_IPV6")
                    and rule.get("profiles", ["ANY"]) == ["ANY"]  # our packets are of no known application
                    and self._has_address(rule["source_groups"], source) != rule.get("sources_excluded", False)
                    and self._has_address(rule["destination_groups"], destination)
                    != rule.get("destinations_excluded", False)
                    and self._has_service(rule, protocol, port, source.version)
                ):
                    yield policy["category"], rule["action"]

    def _has_address(self, ends, address):
        if ends == ["ANY"]:
            return True
        plain = [end for end in ends if not end.startswith("/")]
        for text in group_members(self.objects, ends, "ip_addresses") + plain:
            first, last = ip_network(text.split("-")[0])[0], ip_network(text.split("-")[-1])[-1]
            if first.version == address.version and first <= address <= last:
                return True
        return False

    def _has_service(self, rule, *traffic):
        nested = [{"nested_service_path": path} for path in rule["services"] if path != "ANY"]
        entries = [*nested, *rule.get("service_entries", ())]
        return not entries or any(self._matches(entry, *traffic) for entry in entries)

    def _matches(self, entry, protocol, port, version):
        """Return True if a service entry matches this traffic. For ICMP, `port` is the type."""
        path = entry.get("nested_service_path")
        if path:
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
