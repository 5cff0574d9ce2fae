"""Security groups, their rules, and which ports are in them.

A cluster starts with groups of its own. Once the installer's infrastructure id is known, the installer's two groups are
added, and the rules move into them, since the default quota has no room for both sets. group_names.py lists the groups.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from ..._core import dependencies
from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import openstack
from ..._core.dependencies import Dependency
from ..._core.roles import BOOTSTRAP, CONTROL_PLANE, ETCD, WORKER, split_port_note
from .group_names import ALL_NODES, INSTALLER_GROUPS, INSTALLER_MASTER, installer_group, possible_groups_of
from .infra_id import InstallerTag, InstallerTagger, TaggedItem, active_infra_id
from .neutron import NeutronProvider
from .neutron_rule import NeutronRule, default_egress_rules, read_rule
from .options import OpenStackSecurityGroupsOptions
from .resources import Resource, addresses_of, has_port_security, label
from .rule_steps import RuleStep, in_steps, most_at_once
from .rules import compile_rules, private_ports

# By the group of each lasting role, the role that its members count as.
MEMBER_ROLES = {CONTROL_PLANE: CONTROL_PLANE, ETCD: ETCD, "arbiter": ETCD, "infra": WORKER, WORKER: WORKER}
EGRESS_RULES_PER_GROUP = 2  # Neutron gives each new group one for each family
LONGEST_DESCRIPTION = 255
TAG_PREFIX = "group="  # on an unmanaged port, for each group that we added it to


class NeutronGroupItem(TaggedItem[str]):
    """A security group. The value is empty, unless the group is unmanaged or needs another name."""

    kind = "security group"
    collection = "security-groups"


class NeutronRuleHandle(NamedTuple):
    rule: NeutronRule
    id: str = ""  # of an existing rule
    reason: str = ""  # for a desired one


class NeutronRuleItem(Item[str, NeutronRuleHandle]):
    """A rule. Its name says all about it, so the value is empty."""

    kind = "rule"


class PortInGroup(NamedTuple):
    port: Resource
    group: str  # the group's role


class NeutronMembershipItem(Item[str, PortInGroup]):
    """A port's membership of one of our groups. The value is empty, unless only our tag is left of it."""

    kind = "membership"


class NeutronSecurityGroupsProvider(NeutronProvider):
    params: OpenStackSecurityGroupsOptions
    options_class = OpenStackSecurityGroupsOptions
    section = "security_groups"
    housekeeping_kinds = (InstallerTag.kind,)

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        groups = self.list_in_project("security-groups")
        self.all_groups = sorted(groups, key=lambda group: (group["created_at"], group["id"]))
        self.ids_by_role: dict[str, str] = {}
        for group in self.all_groups:
            role = self.marker.note_in(group["description"])
            if role in self.ids_by_role:
                # Two runs at once have each made one. The second gets a name that nothing desires.
                role = f"{role} ({group['id']})"
            if role:
                self.ids_by_role[role] = group["id"]
        self.roles_by_id = {group_id: role for role, group_id in self.ids_by_role.items()}
        our_groups = [group for group in self.all_groups if group["id"] in self.roles_by_id]
        self.infra_id = active_infra_id(self.tags, self.params, our_groups)
        self.tagger = InstallerTagger(self, self.infra_id)
        self._record_group_ids()

        group_items = [self._current_group(group) for group in self.all_groups]
        yield from group_items
        yield from self.tagger.current_items(group_items)
        for group in our_groups:
            yield from self._current_rules(group)
        for port in self.ports:
            yield from self._current_memberships(port)

    def _record_group_ids(self) -> None:
        """Put the groups' ids in the facts. Under each role is the group that a new server of that role needs."""
        ids = dict(self.ids_by_role)
        if self.infra_id:
            for role in self.params["groups"]:
                if installer_group(role) in self.ids_by_role:
                    ids[role] = self.ids_by_role[installer_group(role)]
        self.facts["security_groups"] = ids

    def _group_name(self, role: str) -> str:
        if role in INSTALLER_GROUPS:
            return f"{self.infra_id}-{role.removeprefix('installer-')}"
        return f"{self.marker.owner}-{role}"

    def _current_group(self, group: Resource) -> NeutronGroupItem:
        role = self.roles_by_id.get(group["id"])
        if not role:
            return NeutronGroupItem(group["name"], group["id"], owned=False)
        if role not in INSTALLER_GROUPS:
            return NeutronGroupItem(self._group_name(role), "", group)
        name = self._group_name(role) if self.infra_id else group["name"]
        return NeutronGroupItem(name, "" if group["name"] == name else f"named {group['name']}", group)

    def _current_rules(self, group: Resource) -> Iterator[NeutronRuleItem]:
        for found in sorted(group["security_group_rules"], key=lambda found: found["id"]):  # Neutron's order varies
            rule = read_rule(found, self.roles_by_id)
            owned = self.made_by_us(found) or self._is_spare_egress(rule)
            yield NeutronRuleItem(str(rule), "", NeutronRuleHandle(rule, id=found["id"]), owned=owned)

    def _is_spare_egress(self, rule: NeutronRule) -> bool:
        """Return True for a default egress rule that only takes up quota. The installer's groups have it."""
        return (
            self._only_installer_groups_have_rules
            and rule.group not in INSTALLER_GROUPS
            and rule in default_egress_rules(rule.group)
        )

    def _our_groups_on(self, port: Resource) -> list[str]:
        return [self.roles_by_id[group_id] for group_id in port["security_groups"] if group_id in self.roles_by_id]

    def _current_memberships(self, port: Resource) -> Iterator[NeutronMembershipItem]:
        tagged = self.tags.values_on(port, TAG_PREFIX)
        attached = self._our_groups_on(port)
        for role in (ETCD, CONTROL_PLANE, BOOTSTRAP):  # the last one counts, since bootstrap is in the masters' group
            if role in tagged:
                self.remember_role(role, addresses_of(port))
        for group in dict.fromkeys(attached + tagged):
            value = "" if group in attached else "not attached"
            yield _membership(port, group, value, owned=group in tagged or self.made_by_us(port))

    @cached_property
    def _only_installer_groups_have_rules(self) -> bool:
        return bool(self.infra_id) and not any(self._relies_on_own_groups(port) for port in self.ports)

    def _relies_on_own_groups(self, port: Resource) -> bool:
        """Return True if someone else put a port in the cluster's own groups, and not in one of the installer's."""
        groups = set(self._our_groups_on(port))
        is_managed = self.made_by_us(port) or self.tags.values_on(port, TAG_PREFIX)
        return bool(groups) and groups.isdisjoint(INSTALLER_GROUPS) and not is_managed

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        group_items = [NeutronGroupItem(name, "") for name in self._desired_roles_by_name]
        yield from group_items
        yield from self.tagger.desired_items(group_items)
        roles = list(self._desired_roles_by_name.values())
        for rule, reason in (self._ingress_rules() | self._egress_rules(roles)).items():
            yield NeutronRuleItem(str(rule), "", NeutronRuleHandle(rule, reason=reason))
        yield from self._desired_memberships(roles)

    @cached_property
    def _desired_roles_by_name(self) -> dict[str, str]:
        roles: list[str] = []
        if not self.infra_id or ALL_NODES in self.ids_by_role:
            roles += [ALL_NODES, *self.params["groups"]]
        if self.infra_id:
            roles += INSTALLER_GROUPS
        return {self._group_name(role): role for role in roles}

    def _ingress_rules(self) -> dict[NeutronRule, str]:
        remote_groups = self.params["remote_groups"]
        rules_for = partial(compile_rules, self.params["rules"], self.params["groups"], self.params["networks"])
        if not self.infra_id:
            return rules_for(remote_groups=remote_groups is not False)
        if self._only_installer_groups_have_rules:
            return rules_for(remote_groups=remote_groups, for_installer=True)
        in_installer_groups = rules_for(remote_groups=remote_groups, in_transition=True, for_installer=True)
        return in_installer_groups | rules_for(remote_groups=remote_groups, in_transition=True)

    def _egress_rules(self, roles: list[str]) -> dict[NeutronRule, str]:
        """Return the default rules that existing groups must keep. A new group comes with them."""
        needing_egress = INSTALLER_GROUPS if self._only_installer_groups_have_rules else (ALL_NODES, *INSTALLER_GROUPS)
        rules = {}
        for role in needing_egress:
            if role in roles and role in self.ids_by_role:
                rules.update(dict.fromkeys(default_egress_rules(role), "egress"))
        return rules

    def _desired_memberships(self, roles: list[str]) -> Iterator[NeutronMembershipItem]:
        our_ports = {}
        for candidate in self.ports:
            note = self.marker.note_in(candidate["description"])
            if note:
                our_ports[split_port_note(note)[1]] = candidate
        for node in self.params["nodes"]:
            port = our_ports.get(node["name"])
            if node["port"]:
                port = self.find_one("port", node["port"], self.ports)
                self.record_node(node["name"], port)
            if not port:
                continue
            if not has_port_security(port):
                self.report(openstack.PORT_SECURITY_OFF.about(label(port), port_id=port["id"]))
                continue
            for group in possible_groups_of(node["role"], is_etcd=node["etcd"]):
                if group in roles:
                    yield _membership(port, group)

    # What nodes depend on.

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, NeutronRuleItem):
            rule = item.require_handle().rule
            if rule.direction == "ingress":
                role = CONTROL_PLANE if rule.group in (ALL_NODES, INSTALLER_MASTER) else rule.group
                yield dependencies.of_rule(rule.protocol, rule.ports, rule.remote, role)
        elif isinstance(item, NeutronMembershipItem):
            port, group = item.require_handle()
            name = split_port_note(self.marker.note_in(port["description"]) or "")[1] or label(port)
            for address in addresses_of(port):
                yield Dependency(dependencies.FIREWALL_ENTRY, name, address, self._member_role(port, group))
        elif isinstance(item, NeutronGroupItem):
            role = self._role_of_group(item)
            if role in MEMBER_ROLES:
                yield Dependency(dependencies.FIREWALL_ENTRY, dependencies.ROLE_PREFIX + role, role=MEMBER_ROLES[role])

    def _role_of_group(self, item: NeutronGroupItem) -> str:
        if item.handle:
            return self.roles_by_id[item.handle["id"]]
        return self._desired_roles_by_name[item.name]

    def _member_role(self, port: Resource, group: str) -> str:
        """Return the role that a port has through its membership of one group."""
        note = self.marker.note_in(port["description"]) or ""
        if split_port_note(note)[0] == BOOTSTRAP or BOOTSTRAP in self.tags.values_on(port, TAG_PREFIX):
            return BOOTSTRAP
        return CONTROL_PLANE if group == INSTALLER_MASTER else MEMBER_ROLES.get(group, WORKER)

    # Checks before any write.

    def review(self, changes: Changes) -> None:
        new_groups = len(changes.of(NeutronGroupItem, "create"))
        new_rules = most_at_once(self._rule_steps(changes)) + EGRESS_RULES_PER_GROUP * new_groups
        self.check_quotas({"security_group": new_groups, "security_group_rule": new_rules})
        self._report_narrowed_ports(changes)
        leaving = {change.item.name for change in changes.of(NeutronMembershipItem, "delete")}
        for change in changes.of(NeutronGroupItem, "delete"):
            self._check_group_is_unused(change.item, leaving)

    def _check_group_is_unused(self, group: NeutronGroupItem, leaving: set[str]) -> None:
        """Report what else needs a group. `leaving` has the names of the memberships that this run ends."""
        group_id, role = group.require_handle()["id"], self._role_of_group(group)
        members = [port for port in self.ports if group_id in port["security_groups"]]
        staying = [label(port) for port in members if _membership(port, role).name not in leaving]
        if staying:
            self.report(openstack.GROUP_HAS_UNMANAGED_PORTS.about(group.name, ports=staying))
        referring = []
        for other in self.all_groups:
            remote_ids = {rule["remote_group_id"] for rule in other["security_group_rules"]}
            if other["id"] not in self.roles_by_id and group_id in remote_ids:
                referring.append(label(other))
        if referring:
            self.report(openstack.GROUP_NAMED_BY_UNMANAGED_RULES.about(group.name, groups=referring))

    def _report_narrowed_ports(self, changes: Changes) -> None:
        """Report private ports that the whole machine network reaches now, and only the groups will afterwards."""
        if not self.present:
            return
        deleted = [change.item.require_handle().rule for change in changes.of(NeutronRuleItem, "delete")]
        closing = self._private_ports_open_to_network(deleted)
        closing -= self._private_ports_open_to_network(self._ingress_rules())
        if closing:
            ports = [f"tcp/{port}" for port in sorted(closing)]
            self.report_disruption(openstack.PRIVATE_PORTS_NARROWED.about(self.cluster, ports=ports))

    def _private_ports_open_to_network(self, rules: Iterable[NeutronRule]) -> set[int]:
        ports: set[int] = set()
        for rule in rules:
            if rule.direction == "ingress" and rule.remote in self.params["networks"]:
                ports.update(private_ports(rule.protocol, rule.ports))
        return ports

    # Writing.

    def _rule_steps(self, changes: Changes) -> list[RuleStep]:
        """Return a single step if the quota has room for the new rules beside the old, and several if not."""
        new = [change.item.require_handle().rule for change in changes.of(NeutronRuleItem, "create")]
        old = [change.item.require_handle().rule for change in changes.of(NeutronRuleItem, "delete")]
        if new and old:
            needed = len(new) + EGRESS_RULES_PER_GROUP * len(changes.of(NeutronGroupItem, "create"))
            usage = self.quota_usage("security_group_rule")
            if usage and not usage.has_room_for(needed):
                return in_steps(new, old)
        # Neutron deletes the rules that are in a deleted group, or name it.
        deleted = [self._role_of_group(change.item) for change in changes.of(NeutronGroupItem, "delete")]
        return [RuleStep(new, [rule for rule in old if rule.group not in deleted and rule.remote not in deleted])]

    def apply(self, changes: Changes) -> None:
        steps = self._rule_steps(changes)
        for group in changes.of(NeutronGroupItem, "create"):
            self._create_group(group.item)
        for group in changes.of(NeutronGroupItem, "update"):
            path = f"security-groups/{group.existing.require_handle()['id']}"
            self.send("PUT", path, {"security_group": {"name": group.item.name}})

        handles = [change.item.require_handle() for change in changes.of(NeutronRuleItem)]
        reasons = {handle.rule: handle.reason for handle in handles if not handle.id}
        rule_ids = {handle.rule: handle.id for handle in handles if handle.id}
        for step in steps:
            self._create_rules({rule: reasons[rule] for rule in step.new})
            if step is steps[0]:  # ports join their new groups before any rule goes
                self._move_ports(changes.of(NeutronMembershipItem, "create", "update"))
            for rule in step.old:
                self.send("DELETE", f"security-group-rules/{rule_ids[rule]}")

        self._move_ports(changes.of(NeutronMembershipItem, "delete"))
        for group in changes.of(NeutronGroupItem, "delete"):
            group_id = self.ids_by_role.pop(self._role_of_group(group.item))
            self.send("DELETE", f"security-groups/{group_id}")
        self._record_group_ids()
        self.tagger.apply(changes)

    def _create_group(self, item: NeutronGroupItem) -> None:
        role = self._role_of_group(item)
        body = {"name": item.name, "description": self.marker.with_note(role)}
        group = self.send("POST", "security-groups", {"security_group": body})["security_group"]
        self.ids_by_role[role] = group["id"]
        for rule in group["security_group_rules"]:
            if self._is_spare_egress(read_rule(rule, {group["id"]: role})):
                self.send("DELETE", f"security-group-rules/{rule['id']}")

    def _create_rules(self, reasons: dict[NeutronRule, str]) -> None:
        bodies_by_group: dict[str, list[Resource]] = {}  # a bulk request may hold one group's rules only
        for rule, reason in reasons.items():
            description = self.marker.with_note(reason)[:LONGEST_DESCRIPTION]
            body = rule.body(self.ids_by_role) | {"description": description}
            bodies_by_group.setdefault(rule.group, []).append(body)
        for bodies in bodies_by_group.values():
            self.send("POST", "security-group-rules", {"security_group_rules": bodies})

    def _move_ports(self, changes: list[Change[NeutronMembershipItem]]) -> None:
        changes_by_port: dict[str, list[Change[NeutronMembershipItem]]] = {}
        for change in changes:
            changes_by_port.setdefault(change.item.require_handle().port["id"], []).append(change)
        for moves in changes_by_port.values():
            joining = [move.item.require_handle().group for move in moves if move.after]
            leaving = [move.item.require_handle().group for move in moves if not move.after]
            self._move_port(moves[0].item.require_handle().port, joining, leaving)

    def _move_port(self, port: Resource, joining: list[str], leaving: list[str]) -> None:
        path, is_unmanaged = f"ports/{port['id']}", not self.made_by_us(port)
        if is_unmanaged:
            self.tags.add(path, *(TAG_PREFIX + role for role in joining))
        kept = [group_id for group_id in port["security_groups"] if self.roles_by_id.get(group_id) not in leaving]
        self.update_port(port, security_groups=kept + [self.ids_by_role[role] for role in joining])
        if is_unmanaged:
            self.tags.remove(path, *(TAG_PREFIX + role for role in leaving))


def _membership(port: Resource, group: str, value: str = "", owned: bool = True) -> NeutronMembershipItem:
    return NeutronMembershipItem(f"{label(port)} in {group}", value, PortInGroup(port, group), owned=owned)
