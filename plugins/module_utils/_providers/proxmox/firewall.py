"""An ipset and a security group for each role, attached to the nodes' VMs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from ipaddress import ip_network

from ..._core import dependencies
from ..._core.addresses import as_address, family
from ..._core.arguments import RULES, RuleArgument, VmArgument, flag, texts
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.protocols import protocol_name
from ..._core.rest import Json
from ..._core.roles import WORKER, role_to_store
from . import datacenter, lines, nat_bridges, rules
from .datacenter import IPSETS, ipset_entries
from .guest_filter import WAS_OPEN, GuestFilter
from .guests import ARGUMENTS, NETWORKS, NOTE, SETTING, GuestProvider, NetworkArguments, SessionOptions, note_item
from .notes import GROUPS, object_name
from .rule_lists import enabled_rules, require_unused
from .vm import Vm

IPSET, ENTRY, GROUP, RULE, SWITCH = "ipset", "address", "security group", "rule", "datacenter firewall"
SHORT_ROLES = {"bootstrap": "boot", "control_plane": "master", "arbiter": "arb"}
EVERYWHERE = ("0.0.0.0/0", "::/0")
LINK_LOCAL = "fe80::/64"  # narrower than the fe80::/10 that Proxmox shuts out of each address filter, so it wins


class FirewallArguments(NetworkArguments):
    rules: list[RuleArgument]
    members: dict[str, list[str]]
    etcd_nodes: list[str]
    shared_addresses: list[str]
    admin: list[str]
    enable_datacenter: bool | None
    only_if_active: bool


class FirewallOptions(SessionOptions, FirewallArguments):
    pass


class Firewall(GuestProvider):
    params: FirewallOptions
    section, notes_name = "security_groups", "notes"
    arguments = {
        **ARGUMENTS,
        **NETWORKS,
        **RULES,
        "members": {"type": "dict", "default": {}},
        "etcd_nodes": texts(),
        "shared_addresses": texts(),
        "admin": texts(),
        "enable_datacenter": flag(),
        "only_if_active": flag(),
    }

    def _name(self, role: str) -> str:
        return object_name(self.cluster, SHORT_ROLES.get(role, role[:6]))

    def _role_in(self, path: str) -> str:
        """Return the role that one of our ipsets or groups is for, or `worker` if that role is not stored."""
        for role in (*SHORT_ROLES, "etcd"):
            if path.rpartition("/")[2] == self._name(role):
                return role_to_store(role) or WORKER
        return WORKER

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        yield from super().dependencies(item)
        if item.kind == ENTRY and item.handle[0].startswith(IPSETS):
            path, cidr = item.handle
            yield from dependencies.of_firewall_group(self._role_in(path), [cidr])
        elif item.kind == RULE and item.handle[0].startswith(GROUPS):
            path, rule = item.handle
            ports = str(rule["dport"]).split(":") if rule.get("dport") else None
            yield dependencies.of_rule(rule.get("proto"), ports, rule.get("source", "anywhere"), self._role_in(path))
        elif item.kind == RULE and item.handle[1]["type"] == "group":
            path, rule = item.handle
            node = self.node_name(self._vms_by_rules_path[path])
            yield Dependency(dependencies.FIREWALL_ENTRY, node, rule["action"], self._role_in(rule["action"]))

    @cached_property
    def _vms_by_rules_path(self) -> dict[str, Vm]:
        return {vm.rules_path: vm for vm in self.vms.values()}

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
        return self.marker.note_in(group.get("comment")) == ""  # the group of notes has a note

    def _with_noted(self, vms: list[Vm]) -> list[Vm]:
        """These VMs, and those that an earlier run changed."""
        noted = [self.vms[note.vmid] for note in self.notes.all if note.vmid in self.vms]
        return list(dict.fromkeys(vms + noted))

    def _relevant_ipsets(self, path: str) -> list[str]:
        """The paths of ours, and of a VM's address filters."""
        return [
            f"{path}/{ipset['name']}"
            for ipset in self.api.get(path)
            if self.marker.owns(ipset.get("comment")) or _is_filter(path, ipset["name"])
        ]

    def current_items(self) -> Iterator[AnyItem]:
        self.look_around()
        vms = self._with_noted([placement.vm for placement in self.placed])
        self.api.read_ahead(path for vm in vms for path in self._relevant_ipsets(vm.ipsets_path))
        self.filters: set[str] = set()
        self.foreign_filters: set[str] = set()
        self.is_on = datacenter.is_on(self.api)
        wakes = not self.is_on and bool(self.params["enable_datacenter"])
        self.is_first_run = not self.notes.all and not any(map(self._is_our_group, self.api.get(GROUPS)))
        self.stays_off = not self.is_on and not wakes
        self.writes_no_rules = self.stays_off and self.params["only_if_active"] and self.is_first_run
        filtered = [] if self.writes_no_rules else self.placed
        self.guest_filters = {vm: GuestFilter(vm, nic, self.notes, wakes) for __, vm, nic in filtered}
        yield from self._ipsets(IPSETS)
        for group in self.api.get(GROUPS):
            if self._is_our_group(group):
                yield UntypedItem(GROUP, group["group"], "", f"{GROUPS}/{group['group']}")
                yield from self._rules(f"{GROUPS}/{group['group']}", group["group"])
            else:
                yield UntypedItem(GROUP, group["group"], "not ours", owned=False)
        for vm in vms:
            yield from self._rules(vm.rules_path, str(vm))
            yield from self._ipsets(vm.ipsets_path, f"{vm} ")
        found, self.needed = self.settings(dict(self._settings()))
        yield from found
        if self.is_on:
            yield UntypedItem(SWITCH, "on", stays=True)

    def _ipsets(self, path: str, prefix: str = "") -> Iterator[AnyItem]:
        for ipset in self.api.get(path):
            name, inner = prefix + ipset["name"], f"{path}/{ipset['name']}"
            ours, is_filter = self.marker.owns(ipset.get("comment")), _is_filter(path, ipset["name"])
            if not ours and not is_filter:
                yield UntypedItem(IPSET, name, "not ours", inner, owned=False)
                continue
            yield UntypedItem(IPSET, name, "", inner, ours)
            if is_filter:
                self.filters.add(inner)
            if is_filter and not ours:
                self.foreign_filters.add(inner)
            for entry in self.api.get(inner):
                cidr, owned = entry["cidr"], ours or self.marker.owns(entry.get("comment"))
                if not is_filter:
                    self.remember_role(self._role_in(inner), [cidr])
                yield UntypedItem(
                    ENTRY, f"{cidr} in {name}", "excluded" if entry.get("nomatch") else "", (inner, cidr), owned
                )

    def _rules(self, path: str, where: str) -> Iterator[AnyItem]:
        for rule in self.api.get(path):
            ours = self.marker.owns(rule.get("comment"))
            if ours or str(rule.get("enable")) == "1":
                # A disabled rule of ours has a name that nothing wants, so it is replaced.
                yield UntypedItem(RULE, rules.describe(rule, where), "", (path, rule), ours)

    def _settings(self) -> Iterator[tuple[tuple[int, str], str]]:
        for guest in self.guest_filters.values():
            yield from (((guest.vm.id, setting), value) for setting, value in guest.settings())

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        if self.stays_off:
            self._report_switch_off()
        if self.writes_no_rules:
            return
        for role, addresses in self.params["members"].items():
            name = self._name(role)
            yield UntypedItem(IPSET, name, "", f"{IPSETS}/{name}")
            yield from (UntypedItem(ENTRY, f"{ip} in {name}", "", (f"{IPSETS}/{name}", ip)) for ip in addresses)
            yield UntypedItem(GROUP, name)
            for rule in self._rules_for(role):
                yield UntypedItem(RULE, rules.describe(rule, name), "", (f"{GROUPS}/{name}", rule))
        for node, vm, nic in self.placed:
            yield from self._on_vm(node, vm, nic)
        yield from self.needed
        self._report_limits()
        if not self.is_on and self.params["enable_datacenter"]:
            admin = ", ".join(self.params["admin"])
            yield UntypedItem(
                SWITCH, "on", shown_as=f"{SWITCH} on, hosts left open, with {admin} in the ipset management"
            )

    def _report_switch_off(self) -> None:
        outcome = "no rules are written" if self.writes_no_rules else "the cluster's rules filter nothing"
        message = f"The datacenter's firewall is off, so {outcome}"
        fix = "To filter the nodes, set `security_groups: {provider: proxmox, enable_datacenter: true}`"
        self.warn("off" if self.params["only_if_active"] else "inert", datacenter.SUBJECT, message, fix)

    def _rules_for(self, role: str) -> Iterator[dict[str, Json]]:
        members = self.params["members"]
        for flow in self.params["rules"]:
            if role not in flow["destinations"]:
                continue
            ports = ":".join(map(str, dict.fromkeys(flow["ports"] or ())))
            comment = self.marker.with_note(" ".join(flow["reason"].split()))
            for source in flow["sources"]:
                sender = f"+dc/{self._name(source)}" if source in members else str(ip_network(source))
                versions = {family(address) for address in members.get(source, [source])} or {4}
                senders = [(sender, version) for version in sorted(versions)]
                if protocol_name(flow["protocol"]) == "vrrp" and source in members and 6 in versions:
                    senders.append((LINK_LOCAL, 6))  # its multicast comes from those
                for sender, version in senders:
                    yield {
                        "type": "in",
                        "action": "ACCEPT",
                        "proto": rules.wire_protocol(protocol_name(flow["protocol"]), version),
                        "dport": ports or None,
                        "source": sender,
                        "enable": 1,
                        "comment": comment,
                    }

    def _on_vm(self, node: VmArgument, vm: Vm, nic: str) -> Iterator[AnyItem]:
        if node["role"] is None:
            raise self.refusal("role", node["name"], "its role is needed to choose its group", "give its `role`")
        guest = self.guest_filters[vm]
        yield from map(note_item, guest.notes())
        roles = sorted({node["role"], "etcd"}) if node["name"] in self.params["etcd_nodes"] else [node["role"]]
        groups = [{"type": "group", "action": self._name(role), "iface": nic, "enable": 1} for role in roles]
        for rule in (*groups, *guest.openings()):
            yield UntypedItem(
                RULE, rules.describe(rule, str(vm)), "", (vm.rules_path, {**rule, "comment": str(self.marker)})
            )
        # With either of these, Proxmox drops what the VM sends from an address that is not in the ipset.
        filters_all = vm.read("options.ipfilter") == "1"
        if filters_all or _filter_path(vm, nic) in self.filters:
            yield from _address_filter(vm, nic, self._senders(node, vm, nic))
        for other in guest.other_nics if filters_all and guest.was_open else ():
            if _filter_path(vm, other) not in self.foreign_filters:
                yield from _address_filter(vm, other, EVERYWHERE)

    def _senders(self, node: VmArgument, vm: Vm, nic: str) -> list[str]:
        own, path = node["addresses"] or [fixed.ip for fixed in vm.addresses(nic)], _filter_path(vm, nic)
        if not own and not (path in self.foreign_filters and self.api.get(path)):
            message = f"{vm} has an address filter, and its own address is not known, so it could send nothing"
            self.fault("ipfilter", node["name"], message, "give the node's address, or turn off its `ipfilter`")
        return [*own, *self.params["shared_addresses"], *self._link_local_senders(node, vm, nic)]

    def _link_local_senders(self, node: VmArgument, vm: Vm, nic: str) -> list[str]:
        """Return the NIC's link-local addresses, which the nftables firewall does not add to an explicit ipset."""
        if self._has_ipv6_vrrp:
            return [LINK_LOCAL]
        macs = {node["mac"]} if node["mac"] and not vm.is_running else vm.now_or_next(nic, "mac")
        return [lines.link_local_address(mac) for mac in sorted(macs) if lines.MAC.fullmatch(mac)]

    @cached_property
    def _has_ipv6_vrrp(self) -> bool:
        has_ipv6 = any(family(ip) == 6 for addresses in self.params["members"].values() for ip in addresses)
        return has_ipv6 and any(protocol_name(flow["protocol"]) == "vrrp" for flow in self.params["rules"])

    def _report_limits(self) -> None:
        guests = self.guest_filters.values()
        if kept := [guest.vm for guest in guests if guest.keeps_macfilter]:
            message = "its MAC filter drops what macvlan pods, bridged KubeVirt VMs and virtual VRRP MACs send"
            self.warn(
                "macfilter", format_list(kept), message, "if it runs any of those, set its option `macfilter` to 0"
            )
        if doors := [f"{guest.vm} {nic}" for guest in guests for nic in guest.side_doors()]:
            message = "this NIC is on the machine network too, and our rules do not cover it"
            self.warn("bypass", format_list(doors), message, "move it to another bridge or VLAN, or remove it")

    def _announce_waiting(self, guest: GuestFilter) -> None:
        """The site's own filters on this guest, which do nothing until this run."""
        vm = guest.vm
        for nic in guest.other_nics:
            if _filter_path(vm, nic) in self.foreign_filters:
                message = f"it will be able to send only from the addresses in its ipset ipfilter-{nic}"
                self.announce_closing(f"{vm} {nic}", message, "check that ipset")
        if any(rule["type"] == "out" and rule["action"] != "ACCEPT" for rule in enabled_rules(self.api, vm.rules_path)):
            message = "its own rules will start to drop some of what it sends"
            self.announce_closing(f"{vm} {guest.nic}", message, "check those rules")

    def _require_right_addresses(self) -> None:
        for node, vm, nic in self.placed:
            families = {family(address) for address in node["addresses"]}
            for fixed in vm.addresses(nic) if vm.is_running else ():
                if family(fixed.ip) in families and fixed.ip not in map(as_address, node["addresses"]):
                    message = f"it is running with {fixed.ip}, which the rules would cut off from the cluster"
                    self.fault("address", vm, message, "correct the node's `ip`, stop it, or set day0_force")

    def _review_closing(self, changes: Changes) -> None:
        handles = [change.item.handle for change in changes.of(SETTING, "update")]
        switched = {
            str(vm) for vm, setting, __ in handles if vm.is_running and setting.endswith(("enable", "firewall"))
        }
        if switched and not self.params["admin"]:
            message = f"filtering running VMs needs to know who administers them: {format_list(sorted(switched))}"
            self.fault("admin", "networks.admin", message, "list the ranges that administrators connect from")
        if changes.of(SWITCH):
            switched |= {str(placement.vm) for placement in self.placed if placement.vm.is_running}
        if switched and (self.is_on or changes.of(SWITCH)):
            message = "these are running, and the firewall closes every port on them that no rule opens"
            self.announce_closing(", ".join(sorted(switched)), message, "add what else they serve to `extra_flows`")
            if self.is_first_run or changes.of(SWITCH):
                message = "The Proxmox firewall would start to filter these running VMs, and close every unplanned port"
                fix = "Add what else they serve to `extra_flows` and set day0_force, or set `security_groups: none`"
                self.report_disruption("starts_filtering", format_list(sorted(switched), 50), message, fix)
        enabled = {vm for vm, setting, __ in handles if setting == "options.enable"}
        for vm, guest in self.guest_filters.items():
            if changes.of(SWITCH) or vm in enabled:
                self._announce_waiting(guest)
        gone = [change.found for change in changes.of(NOTE, "delete") if change.found]
        if woken := [self.vms[note.vmid] for note in gone if note.setting == WAS_OPEN and note.vmid in self.vms]:
            message = "its own firewall was on before we came, and filters it now that the datacenter's stays on"
            self.announce_closing(format_list(woken, 50), message, "check its rules, or turn its firewall off")

    def _newly_filtered_nics(self, changes: Changes) -> Iterator[nat_bridges.FilteredNic]:
        """Yield the nodes' NICs that get `firewall=1`, on their present bridge and on one that they may be moved to."""
        changed = {change.item.handle[:2] for change in changes.of(SETTING, "update")}
        for node, vm, nic in self.placed:
            if (vm, f"{nic}.firewall") in changed or changes.of(SWITCH):
                yield nat_bridges.FilteredNic(vm, vm.in_force(nic, "bridge"))
                if not vm.is_running and (bridge := self.bridge_for(node)):
                    yield nat_bridges.FilteredNic(vm, bridge)

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        self._review_closing(changes)
        self.require_unlocked(changes)
        nat_bridges.require_way_out(self, self._newly_filtered_nics(changes))
        if changes.of(SWITCH):
            datacenter.require_safe_to_enable(self, self.params["admin"])
        if not self.present and self.is_on and datacenter.was_enabled_by(self):
            message = "it stays on, with its input policy and the ipset management, since others may rely on it by now"
            self.warn("stays", datacenter.SUBJECT, message, "turn it off yourself, if nobody does")
        rule_lists = {change.item.handle[0] for change in changes.of(RULE)}
        doomed = [change.item.name for change in changes.of(GROUP, "delete") + changes.of(IPSET, "delete")]
        if not self.force:
            self._require_right_addresses()
        if doomed and not self.force:
            require_unused(self, doomed, rule_lists)
        needs = [("Sys.Modify", "/")]
        needs += [("VM.Config.Network", f"/vms/{vm.id}") for vm in self.vms.values() if vm.rules_path in rule_lists]
        self.require([*needs, *self.setting_privileges(changes)])

    def write(self, changes: Changes) -> None:
        call, mark = self.api.call, str(self.marker)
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
        added = [change.item.handle for change in reversed(changes.of(RULE, "create"))]
        for path, rule in sorted(added, key=lambda handle: handle[0].startswith("/nodes/")):
            rules.add(self.api, path, rule)
        self.write_settings(changes)
        if changes.of(SWITCH):
            datacenter.enable(self, self.params["admin"])
        self._remove(changes)
        self.remove_notes(changes)
        self._report_waiting(changes)

    def _report_waiting(self, changes: Changes) -> None:
        """A NIC's line is written whole, so our change waits with any of its owner's that cannot be hot-plugged."""
        for vm, setting, value in (change.item.handle for change in changes.of(SETTING)):
            nic, __, key = setting.partition(".")
            if not vm.is_running or key != "firewall":
                continue
            if lines.nics_in(self.api.get(vm.live_path)).get(nic, {}).get(key, "") != value:
                message = f"our change to `firewall` on its {nic} waits with other changes, and is not in force"
                self.warn("restart", vm, message, "stop and start it")

    def _remove(self, changes: Changes) -> None:
        doomed: dict[str, list[str]] = {}
        for path, rule in (change.found for change in changes.of(RULE, "delete")):
            doomed.setdefault(path, []).append(rules.describe(rule, ""))
        groups = [change.found for change in changes.of(GROUP, "delete")]
        for path in sorted({*doomed, *groups}, key=lambda path: (not path.startswith("/nodes/"), path)):
            rules.remove(self.api, self.marker, path, None if path in groups else doomed[path])
        for path in groups:
            self.api.call("DELETE", path)
        ipsets = [change.found for change in changes.of(IPSET, "delete")]
        for path, cidr in (change.found for change in changes.of(ENTRY, "delete")):
            if path not in ipsets:
                self.api.call("DELETE", f"{path}/{cidr}")
        for path in ipsets:
            self.api.call("DELETE", path, force=1)


def _is_filter(parent: str, name: str) -> bool:
    return parent != IPSETS and name.startswith("ipfilter-")


def _filter_path(vm: Vm, nic: str) -> str:
    return f"{vm.ipsets_path}/ipfilter-{nic}"


def _address_filter(vm: Vm, nic: str, senders: Iterable[str]) -> Iterator[AnyItem]:
    name, path = f"{vm} ipfilter-{nic}", _filter_path(vm, nic)
    yield UntypedItem(IPSET, name, "", path)
    for cidr in senders:
        yield from (UntypedItem(ENTRY, f"{entry} in {name}", "", (path, entry)) for entry in ipset_entries(cidr))
