"""An ipset and a security group for each role, attached to the nodes' VMs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from ipaddress import ip_network

from ..addresses import family
from ..arguments import RULES, RuleArgument, VmArgument, flag, text, texts
from ..changes import Changes, Item
from ..findings import listed
from ..protocols import protocol_name, protocol_number
from ..rest import Json
from . import datacenter
from .datacenter import IPSETS, ipset_entries
from .guests import ARGUMENTS, SETTING, GuestArguments, GuestProvider, SessionOptions, note_item
from .notes import GROUPS, Note, object_name
from .vm import Vm

IPSET, ENTRY, GROUP, RULE, SWITCH = "ipset", "address", "security group", "rule", "datacenter firewall"
SHORT_ROLES = {"bootstrap": "boot", "control_plane": "master", "arbiter": "arb"}
MATCHED = ("type", "action", "proto", "dport", "source", "dest", "sport", "iface", "macro")
# Left unset, each of these options already has the value that we need.
DEFAULTS = {"policy_in": ("DROP", "REJECT"), "policy_out": ("ACCEPT",), "dhcp": ("1",), "ndp": ("1",)}


class FirewallArguments(GuestArguments):
    rules: list[RuleArgument]
    members: dict[str, list[str]]
    etcd_nodes: list[str]
    shared_addresses: list[str]
    admin: list[str]
    enable_datacenter: bool | None


class FirewallOptions(SessionOptions, FirewallArguments):
    pass


class Firewall(GuestProvider):
    params: FirewallOptions
    section, notes_name = "security_groups", "notes"
    arguments = {
        **ARGUMENTS,
        **RULES,
        "members": {"type": "dict", "default": {}},
        "etcd_nodes": texts(),
        "shared_addresses": texts(),
        "admin": texts(),
        "bridge": text(),
        "enable_datacenter": flag(),
    }

    def _name(self, role: str) -> str:
        return object_name(self.cluster, SHORT_ROLES.get(role, role[:6]))

    def cluster_paths(self) -> list[str]:
        self.require([("Sys.Audit", "/")])
        return [IPSETS, datacenter.OPTIONS]

    def further_paths(self, vms: list[Vm]) -> list[str]:
        paths = [f"{GROUPS}/{group['group']}" for group in self.api.get(GROUPS) if self._is_our_group(group)]
        paths += self._relevant_ipsets(IPSETS)
        paths += [vm.options_path for vm in vms]
        for vm in self._with_noted(vms):
            paths += [vm.rules_path, vm.ipsets_path]
        return paths

    def _is_our_group(self, group: Mapping[str, Json]) -> bool:
        return self.mark.note_in(group.get("comment")) == ""  # the group of notes has a note

    def _with_noted(self, vms: list[Vm]) -> list[Vm]:
        """These VMs, and those that an earlier run changed."""
        noted = [self.vms[note.vmid] for note in self.notes.all if note.vmid in self.vms]
        return list(dict.fromkeys(vms + noted))

    def _relevant_ipsets(self, path: str) -> list[str]:
        """The paths of ours, and of a VM's address filters."""
        return [
            f"{path}/{ipset['name']}"
            for ipset in self.api.get(path)
            if self.mark.owns(ipset.get("comment")) or _is_filter(path, ipset["name"])
        ]

    def observe(self) -> Iterator[Item]:
        self.look_around()
        vms = self._with_noted([placement.vm for placement in self.placed])
        self.api.read_ahead(path for vm in vms for path in self._relevant_ipsets(vm.ipsets_path))
        self.filters: set[str] = set()
        yield from self._ipsets(IPSETS)
        for group in self.api.get(GROUPS):
            if self._is_our_group(group):
                yield Item(GROUP, group["group"], "", f"{GROUPS}/{group['group']}")
                yield from self._rules(f"{GROUPS}/{group['group']}", group["group"])
            else:
                yield Item(GROUP, group["group"], "not ours", owned=False)
        for vm in vms:
            yield from self._rules(vm.rules_path, str(vm))
            yield from self._ipsets(vm.ipsets_path, f"{vm} ")
        found, self.needed = self.settings(dict(self._settings()))
        yield from found
        self.is_on = datacenter.is_on(self.api)
        if self.is_on:
            yield Item(SWITCH, "on", stays=True)

    def _ipsets(self, path: str, prefix: str = "") -> Iterator[Item]:
        for ipset in self.api.get(path):
            name, inner = prefix + ipset["name"], f"{path}/{ipset['name']}"
            ours, is_filter = self.mark.owns(ipset.get("comment")), _is_filter(path, ipset["name"])
            if not ours and not is_filter:
                yield Item(IPSET, name, "not ours", inner, owned=False)
                continue
            yield Item(IPSET, name, "", inner, ours)
            if is_filter:
                self.filters.add(inner)
            role = next((role for role in SHORT_ROLES if ipset["name"] == self._name(role)), None)
            for entry in self.api.get(inner):
                cidr, owned = entry["cidr"], ours or self.mark.owns(entry.get("comment"))
                if role:
                    self.remember_role(role, [cidr])
                self.remember_served([cidr] if ours and not is_filter else [])
                yield Item(ENTRY, f"{cidr} in {name}", "excluded" if entry.get("nomatch") else "", (inner, cidr), owned)

    def _rules(self, path: str, where: str) -> Iterator[Item]:
        for rule in self.api.get(path):
            ours = self.mark.owns(rule.get("comment"))
            if ours or str(rule.get("enable")) == "1":
                # A disabled rule of ours has a name that nothing wants, so it is replaced.
                yield Item(RULE, _describe(rule, where), "", (path, rule), ours)

    def _settings(self) -> Iterator[tuple[tuple[int, str], str]]:
        noted = {(note.vmid, note.setting) for note in self.notes.all}
        for __, vm, nic in self.placed:
            for option, fine in DEFAULTS.items():
                if vm.read(f"options.{option}") not in ("", *fine) or (vm.id, f"options.{option}") in noted:
                    yield (vm.id, f"options.{option}"), fine[0]
            yield (vm.id, "options.enable"), "1"
            yield (vm.id, f"{nic}.firewall"), "1"

    def want(self) -> Iterator[Item]:
        if not self.present:
            return
        for role, addresses in self.params["members"].items():
            name = self._name(role)
            yield Item(IPSET, name, "", f"{IPSETS}/{name}")
            yield from (Item(ENTRY, f"{ip} in {name}", "", (f"{IPSETS}/{name}", ip)) for ip in addresses)
            yield Item(GROUP, name)
            for rule in self._rules_for(role):
                yield Item(RULE, _describe(rule, name), "", (f"{GROUPS}/{name}", rule))
        for node, vm, nic in self.placed:
            yield from self._on_vm(node, vm, nic)
        yield from self.needed
        if not self.is_on and self.params["enable_datacenter"]:
            admin = ", ".join(self.params["admin"])
            yield Item(SWITCH, "on", shown_as=f"{SWITCH} on, with {admin} in the ipset management")
        elif not self.is_on:
            fix = "turn it on yourself, or set `security_groups.enable_datacenter: true`"
            self.warn("inert", "the datacenter's firewall", "it is off, so the rules filter nothing", fix)

    def _rules_for(self, role: str) -> Iterator[dict[str, Json]]:
        members = self.params["members"]
        for flow in self.params["rules"]:
            if role not in flow["destinations"]:
                continue
            ports = ":".join(map(str, dict.fromkeys(flow["ports"] or ())))
            comment = self.mark.noting(" ".join(flow["reason"].split()))
            for source in flow["sources"]:
                sender = f"+dc/{self._name(source)}" if source in members else str(ip_network(source))
                versions = {family(address) for address in members.get(source, [source])} or {4}
                for version in sorted(versions):
                    yield {
                        "type": "in",
                        "action": "ACCEPT",
                        "proto": _wire_protocol(protocol_name(flow["protocol"]), version),
                        "dport": ports or None,
                        "source": sender,
                        "enable": 1,
                        "comment": comment,
                    }

    def _on_vm(self, node: VmArgument, vm: Vm, nic: str) -> Iterator[Item]:
        if node["role"] is None:
            raise self.refusal("role", node["name"], "its role is needed to choose its group", "give its `role`")
        yield note_item(Note(vm.id, "group"))
        for role in sorted({node["role"], "etcd"}) if node["name"] in self.params["etcd_nodes"] else [node["role"]]:
            rule = {"type": "group", "action": self._name(role), "enable": 1, "comment": str(self.mark)}
            yield Item(RULE, _describe(rule, str(vm)), "", (vm.rules_path, rule))
        # With either of these, Proxmox drops what the VM sends from an address that is not in the ipset.
        name, path = f"{vm} ipfilter-{nic}", f"{vm.ipsets_path}/ipfilter-{nic}"
        if vm.read("options.ipfilter") == "1" or path in self.filters:
            yield Item(IPSET, name, "", path)
            for cidr in node["addresses"] + self.params["shared_addresses"]:
                for entry in ipset_entries(cidr):
                    yield Item(ENTRY, f"{entry} in {name}", "", (path, entry))

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        handles = [change.item.handle for change in changes.of(SETTING, "update")]
        switched = {
            str(vm) for vm, setting, __ in handles if vm.is_running and setting.endswith(("enable", "firewall"))
        }
        if switched and not self.params["admin"]:
            message = f"filtering running VMs needs to know who administers them: {listed(sorted(switched))}"
            self.fault("admin", "networks.admin", message, "list the ranges that administrators connect from")
        if changes.of(SWITCH):
            switched |= {str(placement.vm) for placement in self.placed if placement.vm.is_running}
        if switched and (self.is_on or changes.of(SWITCH)):
            message = "these are running, and the firewall closes every port on them that no rule opens"
            self.announce_closing(", ".join(sorted(switched)), message, "add what else they serve to `extra_flows`")
        if changes.of(SWITCH):
            datacenter.require_safe_to_enable(self, self.params["admin"])
        self._require_unused([change.item.name for change in changes.of(GROUP, "delete") + changes.of(IPSET, "delete")])
        rule_lists = {change.item.handle[0] for change in changes.of(RULE)}
        needs = [("Sys.Modify", "/")]
        needs += [("VM.Config.Network", f"/vms/{vm.id}") for vm in self.vms.values() if vm.rules_path in rule_lists]
        self.require([*needs, *self.setting_privileges(changes)])

    def _require_unused(self, names: list[str]) -> None:
        """Proxmox deletes what a rule still names, and then skips that rule."""
        if not names or self.force:
            return
        lists = {f"{GROUPS}/{group['group']}": f"the group {group['group']}" for group in self.api.get(GROUPS)}
        lists |= {vm.rules_path: f"the VM {vm}" for vm in self.vms.values()}
        self.api.read_ahead(lists)
        for path, where in lists.items():
            for rule in self.api.get(path):
                named = {str(rule.get(key, "")).rpartition("/")[2].lstrip("+") for key in ("action", "source", "dest")}
                if not self.mark.owns(rule.get("comment")) and (used := named.intersection(names)):
                    message = f"someone else's rule in {where} still uses it"
                    self.fault("in_use", listed(sorted(used)), message, "remove that rule, or set day0_force")

    def write(self, changes: Changes) -> None:
        call, mark = self.api.call, str(self.mark)
        self.add_notes(changes)
        for change in changes.of(IPSET, "create"):
            parent, __, name = change.item.handle.rpartition("/")
            call("POST", parent, name=name, comment=mark)
        for change in changes.of(ENTRY, "create", "update"):
            path, cidr = change.item.handle
            if change.before:
                call("PUT", f"{path}/{cidr}", nomatch=0, comment=mark)
            else:
                call("POST", path, cidr=cidr, comment=mark)
        for change in changes.of(GROUP, "create"):
            call("POST", GROUPS, group=change.item.name, comment=mark)
        # Groups are filled before they are attached. A new rule goes to the top, so foreign ones keep their order.
        rules = [change.item.handle for change in reversed(changes.of(RULE, "create"))]
        for path, rule in sorted(rules, key=lambda handle: "/qemu/" in handle[0]):
            call("POST", path, **rule)
        self.write_settings(changes)
        if changes.of(SWITCH):
            datacenter.enable(self, self.params["admin"])
        self._remove(changes)
        self.remove_notes(changes)

    def _remove(self, changes: Changes) -> None:
        doomed: dict[str, list[str]] = {}
        for path, rule in (change.found for change in changes.of(RULE, "delete")):
            doomed.setdefault(path, []).append(_describe(rule, ""))
        groups = [change.found for change in changes.of(GROUP, "delete")]
        for path in sorted({*doomed, *groups}, key=lambda path: ("/qemu/" not in path, path)):
            self._remove_rules(path, None if path in groups else doomed[path])
        for path in groups:
            self.api.call("DELETE", path)
        ipsets = [change.found for change in changes.of(IPSET, "delete")]
        for path, cidr in (change.found for change in changes.of(ENTRY, "delete")):
            if path not in ipsets:
                self.api.call("DELETE", f"{path}/{cidr}")
        for path in ipsets:
            self.api.call("DELETE", path, force=1)

    def _remove_rules(self, path: str, descriptions: list[str] | None) -> None:
        """All of them, without `descriptions`. Positions shift, so each is found afresh, and the digest is sent."""

        def is_doomed(rule: Mapping[str, Json]) -> bool:
            return descriptions is None or (self.mark.owns(rule.get("comment")) and _describe(rule, "") in descriptions)

        while rule := next(filter(is_doomed, self.api.get(path)), None):
            self.api.call("DELETE", f"{path}/{rule['pos']}", digest=rule.get("digest"))
            if descriptions:
                descriptions.remove(_describe(rule, ""))  # of twins, one stays


def _is_filter(parent: str, name: str) -> bool:
    return parent != IPSETS and name.startswith("ipfilter-")


def _wire_protocol(name: str, version: int) -> str | None:
    """Most go by number, since Proxmox takes names from /etc/protocols, where `ipip` is not Calico's."""
    if name == "any":
        return None
    if name == "icmp" and version == 6:
        return "ipv6-icmp"
    return name if name in ("tcp", "udp", "sctp", "icmp") else str(protocol_number(name))


def _describe(rule: Mapping[str, Json], where: str) -> str:
    """A rule is known by its content, never by its position."""
    parts = [f"{key}={rule[key]}" for key in MATCHED if rule.get(key)]
    text = f"{where}: {' '.join(parts)}"
    return text if str(rule.get("enable")) == "1" else f"{text} (disabled)"
