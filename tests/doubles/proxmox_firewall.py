"""The firewall calls of the Proxmox double."""

import hashlib
import json
import re
from collections import defaultdict
from ipaddress import ip_network

from .server import Failure

SCOPE = r"(/cluster|/cluster/sdn/vnets/\w+|/nodes/\w+|/nodes/\w+/(?:qemu|lxc)/\d+)/firewall"
GUEST_OPTIONS = {"enable", "policy_in", "policy_out", "dhcp", "ndp", "radv", "macfilter", "ipfilter"}
OPTIONS = {"cluster": {"enable", "policy_in", "policy_out", "policy_forward"}, "guest": GUEST_OPTIONS}
OPTIONS |= {"host": {"enable", "nftables"}, "vnet": {"enable", "policy_forward"}}
RULE_KEYS = {
    "type",
    "action",
    "enable",
    "proto",
    "dport",
    "sport",
    "source",
    "dest",
    "iface",
    "macro",
    "comment",
    "pos",
    "digest",
}
PROTOCOLS = r"tcp|udp|sctp|icmp|ipv6-icmp|icmpv6|vrrp|esp|ah|ipip|ipencap|gre|\d+"


def digest_of(data):
    return hashlib.sha1(json.dumps(data, sort_keys=True).encode()).hexdigest()


def invalid(key, why):
    """Return Proxmox's error for an invalid parameter."""
    return Failure(400, "Parameter verification failed.", {"data": None, "errors": {key: why}})


def listing(entries):
    digest = digest_of(entries)
    return [{**entry, "digest": digest} for entry in entries]


def _network(key, text, strict):
    try:
        return ip_network(text, strict)
    except ValueError:
        raise invalid(key, "invalid IP address") from None


class FirewallCalls:
    routes = {
        f"(GET|PUT) {SCOPE}/options": "_options",
        f"(GET|POST) {SCOPE}/(groups|ipset)": "_containers",
        f"DELETE {SCOPE}/(groups|ipset)/([^/]+)": "_delete_container",
        f"(\\w+) {SCOPE}/ipset/([^/]+)(?:/(.+))?": "_entries",
        f"(\\w+) {SCOPE}/(?:rules|groups/([^/]+))(?:/(\\d+))?": "_rules",
    }

    def __init__(self):
        self.firewalls = defaultdict(lambda: {"options": {}, "rules": [], "groups": {}, "ipset": {}})

    def _level(self, scope):
        if "/vnets/" in scope and self.release < (8, 3):
            raise Failure(501, "not implemented")
        if "/vnets/" in scope and scope.rpartition("/")[2] not in self.running["vnet"]:
            raise Failure(500, "invalid vnet specified")
        if scope.startswith("/cluster"):
            return "vnet" if "/vnets/" in scope else "cluster"
        return "host" if scope.count("/") == 2 else "guest"

    def _options(self, request, method, scope):
        options, known = self.firewalls[scope]["options"], OPTIONS[self._level(scope)]
        if method == "GET":
            return {**options, "digest": digest_of(options)}
        for key, value in request.values.items():
            fits = re.fullmatch("ACCEPT|DROP|REJECT" if key.startswith("policy") else "[01]", value)
            if key != "delete" and not (key in known and fits):
                raise invalid(key, "not in the schema, or invalid")
        for key in request.values.get("delete", "").split(","):
            options.pop(key, None)
        options |= {key: int(v) if v.isdigit() else v for key, v in request.values.items() if key != "delete"}
        return None

    def _containers(self, request, method, scope, kind):
        """List or create security groups or ipsets."""
        containers, key = self.firewalls[scope][kind], "group" if kind == "groups" else "name"
        if method == "GET":
            return listing([{key: name, **found["comment"]} for name, found in sorted(containers.items())])
        name = request.values[key]
        if (
            not re.fullmatch(r"[A-Za-z][\w-]+", name)
            or len(name) > (18 if kind == "groups" else 64)
            or name in containers
        ):
            raise invalid(key, "not allowed, or already exists")
        comment = {"comment": request.values["comment"]} if "comment" in request.values else {}
        containers.setdefault(name.lower(), {"comment": comment, "items": []})
        return None

    def _items(self, scope, kind, name):
        if name not in self.firewalls[scope][kind]:
            raise Failure(500, f"no such {'security group' if kind == 'groups' else 'IPSet'} '{name}'")
        return self.firewalls[scope][kind][name]["items"]

    def _delete_container(self, request, scope, kind, name):
        if self._items(scope, kind, name) and not request.values.get("force"):
            raise Failure(500, f"'{name}' is not empty")
        del self.firewalls[scope][kind][name]

    def _entries(self, request, method, scope, name, cidr):
        entries = self._items(scope, "ipset", name)
        if method == "GET":
            return listing(entries)
        if method == "POST":
            network = _network("cidr", request.values["cidr"], strict=False)
            cidr = str(network.network_address if network.num_addresses == 1 else network)
            if network.prefixlen == 0 or cidr in [entry["cidr"] for entry in entries]:
                raise invalid("cidr", "a zero prefix, or already exists")
        entries[:] = [entry for entry in entries if entry["cidr"] != cidr]
        if method != "DELETE":
            entries.append({**{key: value for key, value in request.values.items() if value != "0"}, "cidr": cidr})
        return None

    def _rules(self, request, method, scope, group, position):
        rules = self._items(scope, "groups", group) if group else self.firewalls[scope]["rules"]
        values = request.values
        if self._level(scope) == "guest" and not re.fullmatch(r"net\d+", values.get("iface", "net0")):
            raise invalid("iface", "value does not match the regex pattern")
        if method == "POST":
            rules.insert(0, self._checked(values, in_group=bool(group)))
            return None
        digest = digest_of(rules)
        shown = [{**rule, "pos": at, "digest": digest, **self._derived(rule)} for at, rule in enumerate(rules)]
        if position is None:
            return shown
        if values.get("digest", digest) != digest:
            raise Failure(500, "detected modified configuration - file changed by other user? Try again.")
        at = int(position)
        if at >= len(rules):
            raise Failure(500, f"no rule at position {at}")
        if method == "GET":
            return shown[at] | {"pos": position}
        rule = rules.pop(at)
        if "moveto" in values:
            target = int(values["moveto"])  # counted before the rule was taken out
            rules.insert(target - 1 if target > at else target, rule)
        elif method == "PUT":
            gone = ["delete", "digest", *values.get("delete", "").split(",")]
            merged = rule | values | {"enable": int(values.get("enable", rule["enable"]))}
            rules.insert(at, {key: value for key, value in merged.items() if key not in gone})
        return None

    def _derived(self, rule):
        """Return the fields that Proxmox works out from a rule's source."""
        source = rule.get("source", "")
        if not source:
            return {}
        if not source.startswith("+"):
            return {"ipversion": 6 if ":" in source else 4}
        name = source.lstrip("+").removeprefix("dc/")
        if name in self.firewalls["/cluster"]["ipset"]:
            return {}
        return {"errors": {"source": f"no such ipset '{name}'"}}

    def _checked(self, values, *, in_group):
        """Return a new rule as Proxmox stores it, or raise its error for the first invalid field."""
        proto, ports, source = values.get("proto"), values.get("dport"), values.get("source", "")
        problems = {
            "unknown": set(values) - RULE_KEYS,
            "enable": not values.get("enable", "0").isdigit(),
            "type": in_group and values["type"] == "group",
            "proto": proto and not re.fullmatch(PROTOCOLS, proto),
            "dport": ports and (proto not in ("tcp", "udp", "sctp") or not re.fullmatch(r"\d+([,:]\d+){0,14}", ports)),
            "iface": in_group and "iface" in values,
            "source": (source.startswith("+") and "errors" in self._derived(values))
            or (len(source) > 65 and source[0] == "+"),
        }
        for key, is_wrong in problems.items():
            if is_wrong:
                raise invalid(key, "invalid")
        if (
            source
            and source[0] != "+"
            and len({_network("source", part, True).version for part in source.split(",")}) > 1
        ):
            raise invalid("source", "mixed families")
        rule = {key: value for key, value in values.items() if key not in ("pos", "digest")}
        comment = {"comment": rule["comment"].partition("\n")[0].strip()} if "comment" in rule else {}
        return {**rule, **comment, "enable": int(values.get("enable", 0))}
