"""A double of NSX's Policy API. With DAY0_REFERENCE set, each body must fit the schema derived from NSX's SDK."""

import base64
import json
import os
from ipaddress import ip_address, ip_network
from pathlib import Path

import jsonschema

from .nsx_packets import Firewall
from .server import Double, Failure

CREDENTIALS = {"username": "admin", "password": "nsx-canary-password"}
GROUPS, POLICIES = "/infra/domains/default/groups", "/infra/domains/default/security-policies"
BINDINGS = "/infra/segments/seg1/dhcp-static-binding-configs"
SERVICES, DEFAULT_POLICY = "/infra/services", f"{POLICIES}/default-layer3-section"
ANY_BINDINGS = "/infra/segments/\\w+/dhcp-static-binding-configs"
REAL_PAGE_SIZE = 1000


def rule(action, direction="IN_OUT", **more):
    """As NSX returns one. It is about all traffic, unless `more` narrows it."""
    everything = {key: ["ANY"] for key in ("source_groups", "destination_groups", "services", "profiles", "scope")}
    return {"id": "theirs", "action": action, "direction": direction, "sequence_number": 1, **everything, **more}


class Nsx(Double):
    routes = {
        "GET /policy/api/v1/infra/realized-state/status": "_status",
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
        folder = os.environ.get("DAY0_REFERENCE")
        self.schema = folder and json.loads((Path(folder) / "data/nsx-policy-subset.schema.json").read_text())

    def under(self, parent):
        return [entry for path, entry in self.objects.items() if path.rpartition("/")[0] == parent]

    @property
    def default_policy(self):
        last = rule(self.default_action, id="default-layer3-rule", is_default=True, sequence_number=2**31 - 1)
        placing = {"category": "Application", "sequence_number": 2**31 - 1, "scope": ["ANY"], "is_default": True}
        return {"id": "default-layer3-section", "display_name": "Default Layer3 Section", **placing, "rules": [last]}

    def add_policy(self, name, *rules, category="Infrastructure", sequence_number=1):
        """Someone else's, on every VM."""
        placing = {"category": category, "sequence_number": sequence_number, "scope": ["ANY"]}
        self.objects[f"{POLICIES}/{name}"] = {"id": name, **placing, "rules": list(rules)}

    def passes(self, sender, receiver, protocol, port=None):
        """Each end is a VM's id, or None outside NSX, and an address."""
        firewall = Firewall([*self.under(POLICIES), self.default_policy], self.objects)
        return firewall.passes(sender, receiver, protocol, port)

    def accepted(self, vm_id, address):
        """What reaches this VM, as (source range, protocol, ports); None if no final drop applies to it."""

        def members(ends, key="ip_addresses"):
            parts = [part for end in ends if end in self.objects for part in self.objects[end]["expression"]]
            plain = [
                cidr for end in ends if end[0] != "/" for cidr in (("0.0.0.0/0", "::/0") if end == "ANY" else (end,))
            ]
            return plain + [member for part in parts for member in part.get(key, ())]

        found = []
        policies = [policy for policy in self.under(POLICIES) if vm_id in members(policy["scope"], "external_ids")]
        for rule in sorted(
            (rule for policy in policies for rule in policy["rules"]), key=lambda rule: rule["sequence_number"]
        ):
            if rule["direction"] == "OUT":
                continue
            if rule["action"] == "DROP":
                return found
            sources = [
                source
                for source in members(rule["source_groups"])
                if ("IPV6" if ":" in source else "IPV4") in rule["ip_protocol"]
            ]
            if rule["destination_groups"] == ["ANY"] or address in members(rule["destination_groups"]):
                for entry in (entry for entry in rule["service_entries"] if "icmp_type" not in entry):
                    protocol = (
                        entry.get("l4_protocol", "").lower()
                        or entry.get("protocol_number")
                        or (1 if "4" in entry["protocol"] else 58)
                    )
                    ports = next(iter(entry.get("destination_ports", ())), None)
                    found += [(source, protocol, ports) for source in sources]
        return None

    def admit(self, request):
        if (
            request.headers["Authorization"]
            != "Basic " + base64.b64encode(":".join(CREDENTIALS.values()).encode()).decode()
        ):
            raise Failure(403)

    def _status(self, request):
        assert request.values["intent_path"] in self.objects
        return {"consolidated_status": {"consolidated_status": self.statuses.pop(0) if self.statuses else "SUCCESS"}}

    def _members(self, request, group, kind):
        parts = self.objects[group]["expression"]
        vms = [{"id": identity} for part in parts for identity in part.get("external_ids", ())]
        return {
            "results": vms
            if kind == "virtual-machines"
            else [ip for part in parts for ip in part.get("ip_addresses", ())]
        }

    def _list(self, request, parent):
        start, size, found = int(request.values.get("cursor", 0)), self.page_size, self.under(parent)
        found += [self.default_policy] if parent == POLICIES else []
        results = [
            {key: value for key, value in entry.items() if key != "rules"} for entry in found[start : start + size]
        ]
        return {"results": results, **({"cursor": str(start + size)} if start + size < len(found) else {})}

    def _object(self, request, method, path):
        existing = self.objects.get(path)
        if method == "GET":
            return self.default_policy if path == DEFAULT_POLICY else existing
        if method == "DELETE":
            if any(f'"{path}"' in json.dumps(policy) for policy in self.under(POLICIES)):
                raise Failure(400, "the object is in use")
            self.objects.pop(path, None)
            return ""
        body = request.body
        self.validate(body)
        if body.get("_revision") != (existing and existing["_revision"]):
            raise Failure(412, "The object was modified by somebody else")
        self._require_sound(path, body)
        revision = body.get("_revision", -1) + 1
        rules = {"rules": [rule | {"_revision": revision} for rule in body["rules"]]} if "rules" in body else {}
        self.objects[path] = {**body, **rules, "id": path.rpartition("/")[2], "_revision": revision}
        return self.objects[path]

    def validate(self, value):
        """The schema leaves each polymorphic part to be judged by its own `resource_type`."""
        if self.schema and isinstance(value, dict) and "resource_type" in value:
            jsonschema.Draft202012Validator({**self.schema, "$ref": f"#/$defs/{value['resource_type']}"}).validate(
                value
            )
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self.validate(inner)

    def _require_sound(self, path, body):
        named = [end for rule in body.get("rules", ()) for end in rule["source_groups"] + rule["destination_groups"]]
        scopes = [self.objects.get(group, {}).get("expression") for group in body.get("scope", ())]
        addresses = [part["ip_addresses"] for part in body.get("expression", ()) if "ip_addresses" in part]
        held = [
            other.get("ip_address") for other in self.under(path.rpartition("/")[0]) if not path.endswith(other["id"])
        ]
        for listed in (rule[key] for rule in body.get("rules", ()) for key in ("source_groups", "destination_groups")):
            if not listed or ("ANY" in listed and len(listed) > 1):
                raise Failure(400, "ANY must be the only element")
        for text in (*named, *(address for found in addresses for address in found)):
            if text != "ANY" and not text.startswith("/") and not _is_valid_address(text):
                raise Failure(400, f"Invalid IP address value provided: {text}")
        if (
            any(end.startswith("/") and end not in self.objects for end in named)
            or any(scope is None or any("ip_addresses" in part for part in scope) for scope in scopes)
            or any(len({":" in address for address in found}) != 1 for found in addresses)
            or body.get("ip_address", "") in held
        ):
            raise Failure(
                400, "a group is missing, a scope holds addresses, families are mixed, or an address is taken"
            )


def _is_valid_address(text):
    """NSX is known to refuse 0.0.0.0/n. That it refuses ::/n too is assumed."""
    first, _, last = text.partition("-")
    try:
        start = ip_network(first)[0]
        return int(start) != 0 and (not last or start <= ip_address(last))
    except ValueError:
        return False
