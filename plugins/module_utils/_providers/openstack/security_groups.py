"""Security groups, their rules, and which ports are in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TypedDict

from ..._core import dependencies
from ..._core.arguments import COMMON, OPENSTACK, RULES, RuleArgument, entries, flag, text, texts
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.roles import BOOTSTRAP, CONTROL_PLANE, ETCD, WORKER, split_port_note
from .infra_id import INFRA_ID, TAG, InfraIdArguments, InstallersTags, id_in_force
from .neutron import (
    ALL_NODES,
    INSTALLERS_GROUPS,
    INSTALLERS_MASTER,
    NeutronProvider,
    Resource,
    SessionOptions,
    addresses_of,
    any_groups_of,
    has_port_security,
    label,
)
from .rules import Rule, Step, anywhere, compile_rules, in_steps, most_at_once, private_ports, read_rule

GROUP, RULE, MEMBER = "security group", "rule", "membership"
# By the group of each lasting role, the role that its members count as.
CLUSTER_GROUPS = {CONTROL_PLANE: CONTROL_PLANE, ETCD: ETCD, "arbiter": ETCD, "infra": WORKER, WORKER: WORKER}
EGRESS_RULES = 2  # Neutron gives each new group one for each family


class MemberArgument(TypedDict):
    name: str
    role: str
    port: str | None
    etcd: bool


class SecurityGroupsArguments(InfraIdArguments):
    remote_groups: bool | None
    groups: list[str]
    networks: list[str]
    rules: list[RuleArgument]
    nodes: list[MemberArgument]


class SecurityGroupsOptions(SessionOptions, SecurityGroupsArguments):
    pass


def _egress(role: str) -> list[Rule]:
    return [Rule(role, family, "any", None, anywhere(family), "egress") for family in (4, 6)]


class SecurityGroups(NeutronProvider):
    params: SecurityGroupsOptions
    section = "security_groups"
    housekeeping_kinds = (TAG,)
    arguments = {
        **COMMON,
        **OPENSTACK,
        **RULES,
        **INFRA_ID,
        "remote_groups": {"type": "bool"},
        "groups": texts(),
        "networks": texts(),
        "nodes": entries(name=text(required=True), role=text(required=True), port=text(), etcd=flag()),
    }

    def current_items(self) -> Iterator[AnyItem]:
        self.all_groups = sorted(self.mine("security-groups"), key=lambda group: (group["created_at"], group["id"]))
        self.ids: dict[str, str] = {}
        for group in self.all_groups:
            if role := self.marker.note_in(group["description"]):
                # Two runs at once may each have made one. The second then has a name that nothing wants.
                self.ids[f"{role} ({group['id']})" if role in self.ids else role] = group["id"]
        self.roles_by_id = {identity: role for role, identity in self.ids.items()}
        ours = [group for group in self.all_groups if group["id"] in self.roles_by_id]
        self.infra_id = id_in_force(self, self.params, ours)
        self.tags = InstallersTags(self, self.infra_id, {GROUP: "security-groups"})
        self._learn()
        groups = [self._group(group) for group in self.all_groups]
        yield from (*groups, *self.tags.current_items(groups))
        for group in ours:
            yield from self._rules_in(group)
        for port in self.ports:
            yield from self._memberships(port)

    def _learn(self) -> None:
        """Under a role is the group that a new server of that role needs."""
        by_role = {role: self.ids.get(any_groups_of(role)[-1]) for role in self.params["groups"] if self.infra_id}
        self.facts["security_groups"] = self.ids | {role: identity for role, identity in by_role.items() if identity}

    def _group(self, group: Resource) -> AnyItem:
        if not (role := self.roles_by_id.get(group["id"])):
            return UntypedItem(GROUP, group["name"], group["id"], owned=False)
        if role not in INSTALLERS_GROUPS:
            return UntypedItem(GROUP, self._name(role), "", group)
        name = self._name(role) if self.infra_id else group["name"]
        return UntypedItem(GROUP, name, "" if group["name"] == name else f"named {group['name']}", group)

    def _name(self, role: str) -> str:
        if role in INSTALLERS_GROUPS:
            return f"{self.infra_id}-{role.removeprefix('installer-')}"
        return f"{self.marker.owner}-{role}"

    def _rules_in(self, group: Resource) -> Iterator[AnyItem]:
        for rule in sorted(group["security_group_rules"], key=lambda rule: rule["id"]):  # Neutron's order varies
            read = read_rule(rule, self.roles_by_id)
            is_spare = self._has_moved_on and read.group not in INSTALLERS_GROUPS and read in _egress(read.group)
            yield UntypedItem(
                RULE, str(read), "", (read, rule["id"]), owned=self.marker.owns(rule["description"]) or is_spare
            )

    def _memberships(self, port: Resource) -> Iterator[AnyItem]:
        tagged = self.tags_on(port, "group=")
        attached = [self.roles_by_id[group] for group in port["security_groups"] if group in self.roles_by_id]
        for role in (ETCD, CONTROL_PLANE, BOOTSTRAP):  # the last one counts, since bootstrap is in the masters' group
            if role in tagged:
                self.remember_role(role, addresses_of(port))
        for role in dict.fromkeys(attached + tagged):
            ours = role in tagged or self.marker.owns(port["description"])
            yield self._membership(port, role, "" if role in attached else "not attached", owned=ours)

    def _membership(self, port: Resource, role: str, value: str = "", owned: bool = True) -> AnyItem:
        return UntypedItem(MEMBER, f"{label(port)} in {role}", value, (port, role), owned)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        has_own_groups = not self.infra_id or ALL_NODES in self.ids
        roles = [ALL_NODES, *self.params["groups"]] if has_own_groups else []
        roles += INSTALLERS_GROUPS if self.infra_id else ()
        groups = [UntypedItem(GROUP, self._name(role), "", role) for role in roles]
        yield from (*groups, *self.tags.desired_items(groups))
        rules = self._rules()
        for role in INSTALLERS_GROUPS if self._has_moved_on else (ALL_NODES, *INSTALLERS_GROUPS):
            rules |= dict.fromkeys(_egress(role) if role in roles and role in self.ids else (), "egress")
        yield from (UntypedItem(RULE, str(rule), "", (rule, reason)) for rule, reason in rules.items())
        made = {
            split_port_note(note)[1]: port for port in self.ports if (note := self.marker.note_in(port["description"]))
        }
        for node in self.params["nodes"]:
            port = self._named_port(node, node["port"]) if node["port"] else made.get(node["name"])
            if port and not has_port_security(port):
                fix = f"turn it on: `openstack port set --enable-port-security {port['id']}`"
                self.fault("port", label(port), "port security is off, so it cannot have groups", fix)
            elif port:
                joined = any_groups_of(node["role"], is_etcd=node["etcd"])
                yield from (self._membership(port, role) for role in joined if role in roles)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == RULE and item.handle[0].direction == "ingress":
            rule = item.handle[0]
            role = CONTROL_PLANE if rule.group in (ALL_NODES, INSTALLERS_MASTER) else rule.group
            yield dependencies.of_rule(rule.protocol, rule.ports, rule.remote, role)
        elif item.kind == MEMBER:
            port, group = item.handle
            name = split_port_note(self.marker.note_in(port["description"]) or "")[1] or label(port)
            for address in addresses_of(port):
                yield Dependency(dependencies.FIREWALL_ENTRY, name, address, self._role_in(group, port))
        elif item.kind == GROUP:
            role = item.handle if isinstance(item.handle, str) else self.roles_by_id[item.handle["id"]]
            if role in CLUSTER_GROUPS:
                yield Dependency(dependencies.FIREWALL_ENTRY, f"the role {role}", role=CLUSTER_GROUPS[role])

    def _role_in(self, group: str, port: Resource) -> str:
        """Return the role that a port has through its membership of one group."""
        note = self.marker.note_in(port["description"]) or ""
        if split_port_note(note)[0] == BOOTSTRAP or BOOTSTRAP in self.tags_on(port, "group="):
            return BOOTSTRAP
        return CONTROL_PLANE if group == INSTALLERS_MASTER else CLUSTER_GROUPS.get(group, WORKER)

    def _rules(self) -> dict[Rule, str]:
        params, remote_groups = self.params, self.params["remote_groups"]
        compiled = partial(compile_rules, params["rules"], params["groups"], params["networks"])
        if not self.infra_id:
            return compiled(remote_groups=remote_groups is not False)
        if self._has_moved_on:
            return compiled(remote_groups=remote_groups, for_installer=True)
        compiled = partial(compiled, remote_groups=remote_groups, in_transition=True)
        return compiled(for_installer=True) | compiled()

    @cached_property
    def _has_moved_on(self) -> bool:
        """Whether only the installer's groups have rules, since the quota has no room for ours as well."""
        return bool(self.infra_id) and not any(map(self._relies_on_our_groups, self.ports))

    def _relies_on_our_groups(self, port: Resource) -> bool:
        """Someone else put it in them, and not in one of the installer's."""
        roles = {self.roles_by_id[group] for group in port["security_groups"] if group in self.roles_by_id}
        is_managed = self.marker.owns(port["description"]) or self.tags_on(port, "group=")
        return bool(roles) and roles.isdisjoint(INSTALLERS_GROUPS) and not is_managed

    def _named_port(self, node: MemberArgument, name_or_id: str) -> Resource:
        port = self.only("port", name_or_id, self.ports)
        self.learn(node["name"], port)
        return port

    def _steps(self, changes: Changes) -> list[Step]:
        """One, where the quota has room for the new rules beside the old."""
        new, old = ([change.item.handle[0] for change in changes.of(RULE, action)] for action in ("create", "delete"))
        needed = len(new) + EGRESS_RULES * len(changes.of(GROUP, "create"))
        if new and old and (usage := self.usage("security_group_rule")) and usage[0] + needed > usage[1]:
            return in_steps(new, old)
        gone = [self.roles_by_id[change.found["id"]] for change in changes.of(GROUP, "delete")]
        return [Step(new, [rule for rule in old if rule.group not in gone and rule.remote not in gone])]

    def review(self, changes: Changes) -> None:
        groups = len(changes.of(GROUP, "create"))
        rules = most_at_once(self._steps(changes)) + EGRESS_RULES * groups
        self.require_quota({"security_group": groups, "security_group_rule": rules})
        self._report_narrowed_ports(changes)
        leaving = {(change.found[0]["id"], change.found[1]) for change in changes.of(MEMBER, "delete")}
        for change in changes.of(GROUP, "delete"):
            identity = change.found["id"]
            role = self.roles_by_id[identity]
            members = [port for port in self.ports if identity in port["security_groups"]]
            if users := [port for port in members if (port["id"], role) not in leaving]:
                message = f"ports that are not ours still use it: {format_list(map(label, users))}"
                self.fault("in_use", change.item.name, message, "delete them, or take the group off them")
            if (dependants := self._foreign_groups_naming(identity)) and not self.force:
                message = f"deleting it would also remove rules from {format_list(dependants)}"
                self.fault("in_use", change.item.name, message, "remove those rules, or set day0_force")

    def _report_narrowed_ports(self, changes: Changes) -> None:
        """Report private ports that the whole machine network reaches now, and only the groups will afterwards."""

        def opened_by(rules: Iterable[Rule]) -> set[int]:
            ports: set[int] = set()
            for rule in rules:
                if rule.direction == "ingress" and rule.remote in self.params["networks"]:
                    ports.update(private_ports(rule.protocol, rule.ports))
            return ports

        deleted = [change.found[0] for change in changes.of(RULE, "delete")]
        if self.present and (closing := opened_by(deleted) - opened_by(self._rules())):
            ports = format_list(f"tcp/{port}" for port in sorted(closing))
            message = (
                f"this run closes {ports} to machines on the machine network that are in none of the nodes' groups"
            )
            fix = (
                "to keep that open, set `security_groups.remote_groups: false`, or list those machines in `extra_flows`"
            )
            self.report_disruption("narrowed", self.cluster, message, fix)

    def _foreign_groups_naming(self, identity: str) -> list[str]:
        foreign = (group for group in self.all_groups if group["id"] not in self.roles_by_id)
        return [
            label(group)
            for group in foreign
            if any(rule["remote_group_id"] == identity for rule in group["security_group_rules"])
        ]

    def apply(self, changes: Changes) -> None:
        steps = self._steps(changes)
        for change in changes.of(GROUP, "create"):
            body = {"name": change.item.name, "description": self.marker.with_note(change.item.handle)}
            answer = self.send("POST", "security-groups", {"security_group": body})
            self.ids[change.item.handle] = answer["security_group"]["id"]
        for change in changes.of(GROUP, "update"):
            self.send("PUT", f"security-groups/{change.found['id']}", {"security_group": {"name": change.item.name}})
        reasons = dict(change.item.handle for change in changes.of(RULE, "create"))
        identities = dict(change.found for change in changes.of(RULE, "delete"))
        joining = changes.of(MEMBER, "create", "update")
        for step in steps:
            self._create_rules([(rule, reasons[rule]) for rule in step.new])
            self._move_ports(joining)
            joining = []
            for rule in step.old:
                self.send("DELETE", f"security-group-rules/{identities[rule]}")
        self._move_ports(changes.of(MEMBER, "delete"))
        for change in changes.of(GROUP, "delete"):
            self.send("DELETE", f"security-groups/{self.ids.pop(self.roles_by_id[change.found['id']])}")
        self._learn()
        self.tags.apply(changes)

    def _create_rules(self, rules: list[tuple[Rule, str]]) -> None:
        """A bulk request may hold one group's rules only."""
        for group in dict.fromkeys(rule.group for rule, __ in rules):
            bodies = [
                {**rule.body(self.ids), "description": self.marker.with_note(reason)[:255]}
                for rule, reason in rules
                if rule.group == group
            ]
            self.send("POST", "security-group-rules", {"security_group_rules": bodies})

    def _move_ports(self, changes: list[Change]) -> None:
        by_port: dict[str, list[Change]] = {}
        for change in changes:
            by_port.setdefault(change.item.handle[0]["id"], []).append(change)
        for identity, moves in by_port.items():
            port = moves[0].item.handle[0]
            joining = [move.item.handle[1] for move in moves if move.after]
            leaving = [move.item.handle[1] for move in moves if not move.after]
            borrowed = not self.marker.owns(port["description"])
            if borrowed:
                self.tag(f"ports/{identity}", *(f"group={role}" for role in joining))
            kept = [group for group in port["security_groups"] if self.roles_by_id.get(group) not in leaving]
            self.update_port(port, security_groups=kept + [self.ids[role] for role in joining])
            if borrowed:
                self.untag(f"ports/{identity}", *(f"group={role}" for role in leaving))
