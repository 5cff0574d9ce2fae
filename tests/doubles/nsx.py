"""A double of NSX's Policy API. With DAY0_REFERENCE set, each body must fit the schema derived from NSX's SDK."""

import base64
import json
import os
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path

import jsonschema

from .nsx_packets import Firewall, group_members
from .server import Double, Failure

CREDENTIALS = {"username": "admin", "password": "nsx-canary-password"}
GROUPS, POLICIES = "/infra/domains/default/groups", "/infra/domains/default/security-policies"
BINDINGS = "/infra/segments/seg1/dhcp-static-binding-configs"
SERVICES, DEFAULT_POLICY = "/infra/services", f"{POLICIES}/default-layer3-section"
SETTINGS = "/infra/settings/firewall/security"
ANY_BINDINGS = "/infra/segments/\\w+/dhcp-static-binding-configs"
REAL_PAGE_SIZE = 1000
ICMP = {"ICMPv4": 1, "ICMPv6": 58}


def rule(action, direction="IN_OUT", **more):
    """Return a rule as NSX lists it. It matches all traffic, unless `more` narrows it."""
    everything = {key: ["ANY"] for key in ("source_groups", "destination_groups", "services", "profiles", "scope")}
    return {"id": "unmanaged", "action": action, "direction": direction, "sequence_number": 1, **everything, **more}


class Nsx(Double):
    routes = {
        "GET /policy/api/v1/infra/realized-state/status": "_status",
        f"GET /policy/api/v1{SETTINGS}(/exclude-list)?": "_settings",
        f"GET /policy/api/v1({GROUPS}/[\\w-]+)/members/(ip-addresses|virtual-machines)": "_members",
        f"GET /policy/api/v1({GROUPS}|{POLICIES}|/infra/segments|{ANY_BINDINGS})": "_list",
        f"(GET|PUT|DELETE) /policy/api/v1((?:{GROUPS}|{POLICIES}|{SERVICES}|{ANY_BINDINGS})/[\\w-]+)": "_object",
    }

    def __init__(self, page_size=3):
        super().__init__()
        self.page_size = page_size
        subnet = {"gateway_address": "10.0.0.1/24", "dhcp_config": {"dns_servers": ["10.0.0.2"]}}
        subnet6 = {"gateway_address": "fd00:10::1/64", "dhcp_config": {}}
        self.objects = {"/infra/segments/seg1": {"id": "seg1", "display_name": "cluster", "subnets": [subnet, subnet6]}}
        self.statuses = []  # answered before SUCCESS
        self.default_action = "ALLOW"  # of the rule that every NSX has last
        self.is_firewall_on, self.excluded_groups = True, []
        self.vms_by_segment = {}  # each VM's id and IP address, by the path of its segment
        # NSX refuses a path for some minutes after its object was deleted. The double counts requests instead.
        self.refusals_before_purge, self._not_purged = 0, {}

    def under(self, parent):
        """Return the objects directly below a path."""
        return [resource for path, resource in self.objects.items() if path.rpartition("/")[0] == parent]

    @property
    def default_policy(self):
        last = rule(self.default_action, id="default-layer3-rule", is_default=True, sequence_number=2**31 - 1)
        placing = {"category": "Application", "sequence_number": 2**31 - 1, "scope": ["ANY"], "is_default": True}
        return {"id": "default-layer3-section", "display_name": "Default Layer3 Section", **placing, "rules": [last]}

    def add_policy(self, name, *rules, category="Infrastructure", sequence_number=1):
        """Add an unmanaged policy that applies to every VM."""
        placing = {"category": category, "sequence_number": sequence_number, "scope": ["ANY"]}
        self.objects[f"{POLICIES}/{name}"] = {"id": name, **placing, "rules": list(rules)}

    def passes(self, sender, receiver, protocol, port=None):
        """Return True if a new connection passes. Each end is a VM's id, or None outside NSX, and an IP address."""
        policies = [*self.under(POLICIES), self.default_policy] if self.is_firewall_on else []
        firewall = Firewall(policies, self.objects, self.vms_by_segment, self.excluded_groups)
        return firewall.passes(sender, receiver, protocol, port)

    def accepted(self, vm_id, address):
        """Return what reaches a VM, as (source range, protocol, ports), or None if no final drop applies to it."""
        rules = []
        for policy in self.under(POLICIES):
            if vm_id in group_members(self.objects, policy["scope"], "external_ids"):
                rules += [rule for rule in policy["rules"] if rule["direction"] != "OUT"]
        found = []
        for rule in sorted(rules, key=lambda rule: rule["sequence_number"]):
            if rule["action"] == "DROP":
                return found
            if rule["destination_groups"] == ["ANY"] or address in self._addresses(rule["destination_groups"]):
                found += self._traffic_of(rule)
        return None

    def _addresses(self, ends):
        if ends == ["ANY"]:
            return ["0.0.0.0/0", "::/0"]
        return [end for end in ends if not end.startswith("/")] + group_members(self.objects, ends, "ip_addresses")

    def _traffic_of(self, rule):
        sources = self._addresses(rule["source_groups"])
        sources = [source for source in sources if ("IPV6" if ":" in source else "IPV4") in rule["ip_protocol"]]
        for entry in rule["service_entries"]:
            if "icmp_type" in entry:
                continue
            protocol = entry.get("l4_protocol", "").lower() or entry.get("protocol_number") or ICMP[entry["protocol"]]
            ports = next(iter(entry.get("destination_ports", ())), None)
            yield from ((source, protocol, ports) for source in sources)

    def admit(self, request):
        login = base64.b64encode(":".join(CREDENTIALS.values()).encode()).decode()
        if request.headers["Authorization"] != f"Basic {login}":
            raise Failure(403)

    def _status(self, request):
        assert request.values["intent_path"] in self.objects
        return {"consolidated_status": {"consolidated_status": self.statuses.pop(0) if self.statuses else "SUCCESS"}}

    def _settings(self, request, exclude_list):
        return {"members": self.excluded_groups} if exclude_list else {"enable_firewall": self.is_firewall_on}

    def _members(self, request, group, kind):
        """List a group's members. A group of segments has its VMs' IP addresses, but no VMs."""
        if kind == "ip-addresses":
            addresses = group_members(self.objects, [group], "ip_addresses")
            for segment in group_members(self.objects, [group], "paths"):
                addresses += [address for __, address in self.vms_by_segment[segment]]
            return {"results": addresses}
        return {"results": [{"id": vm_id} for vm_id in group_members(self.objects, [group], "external_ids")]}

    def _list(self, request, parent):
        found = self.under(parent)
        if parent == POLICIES:
            found.append(self.default_policy)
        start = int(request.values.get("cursor", 0))
        end = start + self.page_size
        page = {"results": [_without_rules(resource) for resource in found[start:end]]}
        if end < len(found):
            page["cursor"] = str(end)
        return page

    def _object(self, request, method, path):
        existing = self.objects.get(path)
        if method == "GET":
            return self.default_policy if path == DEFAULT_POLICY else existing
        if method == "DELETE":
            if any(f'"{path}"' in json.dumps(policy) for policy in self.under(POLICIES)):
                raise Failure(400, "the object is in use")
            if self.objects.pop(path, None):
                self._not_purged[path] = self.refusals_before_purge
            return ""
        if self._not_purged.get(path):
            self._not_purged[path] -= 1
            raise Failure(400, body={"error_code": 500045, "error_message": f"{path} is marked for deletion."})
        body = request.body
        self.validate(body)
        if body.get("_revision") != (existing and existing["_revision"]):
            raise Failure(412, "The object was modified by somebody else")
        self._require_sound(path, body)
        for part in body.get("expression", ()):
            if "ip_addresses" in part:
                part["ip_addresses"] = list(dict.fromkeys(part["ip_addresses"]))
        revision = body.get("_revision", -1) + 1
        rules = {"rules": [rule | {"_revision": revision} for rule in body["rules"]]} if "rules" in body else {}
        self.objects[path] = {**body, **rules, "id": path.rpartition("/")[2], "_revision": revision}
        return self.objects[path]

    def validate(self, value):
        """Check a body and each part of it against the schema for that part's own `resource_type`."""
        if isinstance(value, dict):
            if "resource_type" in value and os.environ.get("DAY0_REFERENCE"):
                _validate_once(json.dumps(value))
            value = list(value.values())
        if isinstance(value, list):
            for part in value:
                self.validate(part)

    def _require_sound(self, path, body):
        """Reject what fits the schema, and what NSX would still refuse."""
        for rule in body.get("rules", ()):
            self._require_sound_ends(rule["source_groups"])
            self._require_sound_ends(rule["destination_groups"])
        for group in body.get("scope", ()):
            if group not in self.objects or any("ip_addresses" in part for part in self.objects[group]["expression"]):
                raise Failure(400, "a scope must be an existing group of VMs")
        for part in body.get("expression", ()):
            if "ip_addresses" in part:
                self._require_sound_ends(part["ip_addresses"])
                if len({":" in address for address in part["ip_addresses"]}) != 1:
                    raise Failure(400, "an expression mixes address families")
        if "mac_address" in body:
            self._require_free_address(self.objects[path.rsplit("/", 2)[0]], body)
        for other in self.under(path.rpartition("/")[0]):
            if not path.endswith(other["id"]) and other.get("ip_address") == body.get("ip_address", ""):
                raise Failure(400, "the IP address is taken")

    def _require_free_address(self, segment, binding):
        (address,) = binding.get("ip_addresses") or [binding["ip_address"]]
        for subnet in segment["subnets"]:
            if subnet.get("dhcp_config", {}).get("server_address", "").partition("/")[0] == address:
                raise Failure(400, "the IP address is the DHCP server's")

    def _require_sound_ends(self, ends):
        if ends == ["ANY"]:
            return
        if not ends or "ANY" in ends:
            raise Failure(400, "ANY must be the only element")
        for end in ends:
            if end.startswith("/") and end not in self.objects:
                raise Failure(400, f"the group {end} does not exist")
            if not end.startswith("/") and not _is_valid_address(end):
                raise Failure(400, f"Invalid IP address value provided: {end}")


@cache
def _validator(resource_type):
    schema = json.loads((Path(os.environ["DAY0_REFERENCE"]) / "data/nsx-policy-subset.schema.json").read_text())
    return jsonschema.Draft202012Validator({**schema, "$ref": f"#/$defs/{resource_type}"})


@cache
def _validate_once(text):
    """Check one object against its schema. That is slow, and most tests send the same rules."""
    resource = json.loads(text)
    _validator(resource["resource_type"]).validate(resource)


def _without_rules(resource):
    return {key: value for key, value in resource.items() if key != "rules"}


def _is_valid_address(text):
    """Reject a range that starts at zero. NSX is known to do that for IPv4, and is assumed to for IPv6."""
    first, _, last = text.partition("-")
    try:
        start = ip_network(first)[0]
        return int(start) != 0 and (not last or start <= ip_address(last))
    except ValueError:
        return False
