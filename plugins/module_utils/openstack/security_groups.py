"""Security groups, their rules, and which ports are in them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from ..arguments import COMMON, OPENSTACK, RULES, RuleArgument, entries, flag, text, texts
from ..changes import Change, Changes, Item
from ..findings import listed
from .neutron import ALL_NODES, NeutronProvider, Resource, SessionOptions, addresses_of, groups_of, label
from .rules import Rule, anywhere, compile_rules, read_rule

GROUP, RULE, MEMBER = "security group", "rule", "membership"
EGRESS_RULES = 2  # Neutron gives each new group one for each family


class MemberArgument(TypedDict):
    name: str
    role: str
    port: str | None
    etcd: bool


class SecurityGroupsArguments(TypedDict):
    groups: list[str]
    networks: list[str]
    rules: list[RuleArgument]
    nodes: list[MemberArgument]


class SecurityGroupsOptions(SessionOptions, SecurityGroupsArguments):
    pass


class SecurityGroups(NeutronProvider):
    params: SecurityGroupsOptions
    section = "security_groups"
    arguments = {
        **COMMON,
        **OPENSTACK,
        **RULES,
        "groups": texts(),
        "networks": texts(),
        "nodes": entries(name=text(required=True), role=text(required=True), port=text(), etcd=flag()),
    }

    def observe(self) -> Iterator[Item]:
        self.all_groups = sorted(self.mine("security-groups"), key=lambda group: (group["created_at"], group["id"]))
        self.ids: dict[str, str] = {}
        for group in self.all_groups:
            if role := self.mark.note_in(group["description"]):
                # Two runs at once may each have made one. The second then has a name that nothing wants.
                self.ids[f"{role} ({group['id']})" if role in self.ids else role] = group["id"]
        self.facts["security_groups"] = self.ids
        self.roles_by_id = {identity: role for role, identity in self.ids.items()}
        for group in self.all_groups:
            if group["id"] in self.roles_by_id:
                yield Item(GROUP, self._name(self.roles_by_id[group["id"]]), "", group)
                yield from self._rules_in(group)
            else:
                yield Item(GROUP, group["name"], group["id"], owned=False)
        for port in self.ports:
            yield from self._memberships(port)

    def _name(self, role: str) -> str:
        return f"{self.mark.owner}-{role}"

    def _rules_in(self, group: Resource) -> Iterator[Item]:
        for rule in sorted(group["security_group_rules"], key=lambda rule: rule["id"]):  # Neutron's order varies
            read = read_rule(rule, self.roles_by_id)
            yield Item(RULE, str(read), "", (read, rule["id"]), owned=self.mark.owns(rule["description"]))

    def _memberships(self, port: Resource) -> Iterator[Item]:
        tagged = self.tags_on(port, "group=")
        attached = [self.roles_by_id[group] for group in port["security_groups"] if group in self.roles_by_id]
        if "control_plane" in tagged:
            self.remember_role("bootstrap" if "bootstrap" in tagged else "control_plane", addresses_of(port))
        for role in dict.fromkeys(attached + tagged):
            ours = role in tagged or self.mark.owns(port["description"])
            yield self._membership(port, role, "" if role in attached else "not attached", owned=ours)

    def _membership(self, port: Resource, role: str, value: str = "", owned: bool = True) -> Item:
        return Item(MEMBER, f"{label(port)} in {role}", value, (port, role), owned)

    def want(self) -> Iterator[Item]:
        if not self.present:
            return
        roles = self.params["groups"]
        yield from (Item(GROUP, self._name(role), "", role) for role in (ALL_NODES, *roles))
        rules = compile_rules(self.params["rules"], roles, self.params["networks"])
        if ALL_NODES in self.ids:
            rules |= {Rule(ALL_NODES, family, "any", None, anywhere(family), "egress"): "egress" for family in (4, 6)}
        yield from (Item(RULE, str(rule), "", (rule, reason)) for rule, reason in rules.items())
        made = {note.partition(" ")[2]: port for port in self.ports if (note := self.mark.note_in(port["description"]))}
        for node in self.params["nodes"]:
            port = self._named_port(node, node["port"]) if node["port"] else made.get(node["name"])
            if port:
                joined = groups_of(node["role"], is_etcd=node["etcd"])
                yield from (self._membership(port, role) for role in joined)

    def _named_port(self, node: MemberArgument, name_or_id: str) -> Resource:
        port = self.only("port", name_or_id, self.ports)
        self.learn(node["name"], port)
        if not port.get("port_security_enabled", True):
            self.fault("port", label(port), "port security is off, so it cannot have groups", "turn it on")
        return port

    def review(self, changes: Changes) -> None:
        groups = len(changes.of(GROUP, "create"))
        rules = len(changes.of(RULE, "create")) + EGRESS_RULES * groups
        self.require_quota({"security_group": groups, "security_group_rule": rules})
        leaving = {(change.found[0]["id"], change.found[1]) for change in changes.of(MEMBER, "delete")}
        for port, role in (change.found for change in changes.of(MEMBER, "delete")):
            if role == ALL_NODES and self.ids.get("bootstrap") not in port["security_groups"]:
                self.remember_served([label(port)])
        for change in changes.of(GROUP, "delete"):
            identity = change.found["id"]
            role = self.roles_by_id[identity]
            self.remember_served([f"the role {role}"] if role != "bootstrap" else [])
            members = [port for port in self.ports if identity in port["security_groups"]]
            if users := [port for port in members if (port["id"], role) not in leaving]:
                message = f"ports that are not ours still use it: {listed(map(label, users))}"
                self.fault("in_use", change.item.name, message, "delete them, or take the group off them")
            if (dependants := self._foreign_groups_naming(identity)) and not self.force:
                message = f"deleting it would also remove rules from {listed(dependants)}"
                self.fault("in_use", change.item.name, message, "remove those rules, or set day0_force")

    def _foreign_groups_naming(self, identity: str) -> list[str]:
        foreign = (group for group in self.all_groups if group["id"] not in self.roles_by_id)
        return [
            label(group)
            for group in foreign
            if any(rule["remote_group_id"] == identity for rule in group["security_group_rules"])
        ]

    def apply(self, changes: Changes) -> None:
        for change in changes.of(GROUP, "create"):
            body = {"name": change.item.name, "description": self.mark.noting(change.item.handle)}
            answer = self.send("POST", "security-groups", {"security_group": body})
            self.ids[change.item.handle] = answer["security_group"]["id"]
        self._create_rules([change.item.handle for change in changes.of(RULE, "create")])
        self._move_ports(changes.of(MEMBER))
        gone = [self.roles_by_id[change.found["id"]] for change in changes.of(GROUP, "delete")]
        for rule, identity in (change.found for change in changes.of(RULE, "delete")):
            if rule.group not in gone and rule.remote not in gone:  # those go with their group
                self.send("DELETE", f"security-group-rules/{identity}")
        for role in gone:
            self.send("DELETE", f"security-groups/{self.ids.pop(role)}")

    def _create_rules(self, rules: list[tuple[Rule, str]]) -> None:
        """A bulk request may hold one group's rules only."""
        for group in dict.fromkeys(rule.group for rule, __ in rules):
            bodies = [
                {**rule.body(self.ids), "description": self.mark.noting(reason)[:255]}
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
            borrowed = not self.mark.owns(port["description"])
            if borrowed:
                for role in joining:
                    self.tag("PUT", f"ports/{identity}", f"group={role}")
            kept = [group for group in port["security_groups"] if self.roles_by_id.get(group) not in leaving]
            self.update_port(port, security_groups=kept + [self.ids[role] for role in joining])
            if borrowed:
                for role in leaving:
                    self.tag("DELETE", f"ports/{identity}", f"group={role}")
