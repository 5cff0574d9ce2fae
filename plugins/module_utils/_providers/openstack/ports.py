"""A port for each node, which is its DHCP reservation, and one that holds each VIP or pool of Service addresses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core import dependencies
from ..._core.addresses import family, of_family
from ..._core.arguments import COMMON, OPENSTACK, entries, flag, text, texts
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.filters import as_ranges
from ..._core.findings import format_list
from ..._core.ownership import owner_in
from ..._core.roles import port_note, split_port_note
from .floating import FLOATING, FLOATING_OPTIONS, FloatingAddresses
from .infra_id import INFRA_ID, TAG, InstallersTags, id_in_force
from .neutron import NeutronProvider, Resource, addresses_of, any_groups_of, has_port_security, label, pairs_on
from .port_options import PortArgument, PortsOptions
from .rights import Write, require_rights
from .subnets import SUBNETS
from .topology import NETWORK, ROUTER, SUBNET, Topology

PORT, PAIR = "port", "address pair"
HOLDERS = ("vip", "pool")  # a pool is named by its range
NOT_NODES = (*HOLDERS, "other")
AUTOMATIC = "any address in "
BULK = 50
TAGGED = {PORT: "ports", NETWORK: "networks", SUBNET: "subnets", ROUTER: "routers"}
INSTALLERS_NAMES = {"api": "api-port", "apps": "ingress-port"}


class Ports(NeutronProvider):
    params: PortsOptions
    section = "dhcp"
    housekeeping_kinds = (TAG,)
    arguments = {
        **COMMON,
        **OPENSTACK,
        "ports": entries(
            name=text(required=True), role=text(required=True), addresses=texts(), mac=text(), port=text(), etcd=flag()
        ),
        **SUBNETS,
        **FLOATING_OPTIONS,
        **INFRA_ID,
        "external_network": text(),
        "balancer_addresses": texts(),
        "join_groups": flag(),
        "pod_networks": texts(),
        "pods_are_routed": flag(),
        "nameservers": texts(),
        "keep_free": texts(),
        "ntp": texts(),
        "mtu": {"type": "int"},
    }

    def current_items(self) -> Iterator[AnyItem]:
        items = list(self._observed())
        resources = (item.handle for item in items if item.kind in TAGGED)
        self.tags = InstallersTags(self, id_in_force(self, self.params, resources), TAGGED)
        yield from (*items, *self.tags.current_items(items))

    def _observed(self) -> Iterator[AnyItem]:
        self.topology = Topology(self, self.params)
        self.floating = FloatingAddresses(self, self.params, lambda: self.topology.external)
        ours = []  # the role, name and port
        for port in self.ports:
            if note := self.marker.note_in(port["description"]):
                role, name = split_port_note(note)
                self.remember_role(role, [name])
                ours.append((role, name, port))
        self.made = {name: port for __, name, port in ours}
        # The cluster adds pairs of its own, for egress addresses. Only these are ours to remove.
        old_vips = [ip for role, __, port in ours if role == "vip" for ip in addresses_of(port)]
        old_pools = [pair for role, name, __ in ours if role == "pool" for pair in _pairs_for(name)]
        self.managed_pairs = {*old_vips, *old_pools, *self._pairs("control_plane"), *self.params["pod_networks"]}
        self.held = dict(self.made)
        for __, name, port in ours:
            yield UntypedItem(PORT, name if self.made[name] is port else label(port), self._read(port), port)
        for port in self.ports:
            if not self.marker.owns(port["description"]):
                tagged, present = self.tags_on(port, "pair="), pairs_on(port)
                for pair in {*tagged, *present}:
                    yield _pair(port, pair, "" if pair in present else "missing", owned=pair in tagged)
        yield from self.topology.current_items()
        yield from self.floating.current_items()

    def _read(self, port: Resource) -> Resource:
        options = {option["opt_name"]: option["opt_value"] for option in port.get("extra_dhcp_opts", ())}
        return {
            "role": split_port_note(self.marker.note_in(port["description"]) or "")[0],
            "addresses": addresses_of(port),
            "mac": port["mac_address"].lower(),
            "pairs": sorted(self.managed_pairs.intersection(pairs_on(port))),
            "ntp": options.get("ntp-server"),
        }

    def _pairs(self, role: str) -> list[str]:
        vips = [ip for entry in self.params["ports"] if entry["role"] == "vip" for ip in entry["addresses"]]
        pods = self.params["pod_networks"] if self.params["pods_are_routed"] else []
        pools = [
            pair for entry in self.params["ports"] if entry["role"] == "pool" for pair in _pairs_for(entry["name"])
        ]
        return [] if role in NOT_NODES else sorted({*vips, *pools, *pods})

    def desired_items(self) -> Iterator[AnyItem]:
        items = list(self._all_wanted()) if self.present else []
        yield from (*items, *self.tags.desired_items(items))

    def _all_wanted(self) -> Iterator[AnyItem]:
        yield from self.topology.desired_items()
        self.topology.learn()
        self.holders = self._foreign_holders()
        replaced = set()
        for entry in self.params["ports"]:
            name = entry["name"]
            if entry["port"]:
                port = self.held[name] = self._borrowed(entry, entry["port"])
                yield from (_pair(port, pair) for pair in self._pairs(entry["role"]) if has_port_security(port))
            elif not self._left_to_another(entry):
                item = self._wanted(entry)
                if name in self.made and self._needs_new_port(self.made[name], item.value):
                    replaced |= {name, *item.value["addresses"]}
                    item = replace(item, recreates=True)
                yield item
            self._learn(entry)
        yield from self.floating.desired_items(self._target_address, replaced, self.params["balancer_addresses"])

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == SUBNET and item.value["gateway_ip"]:
            yield Dependency(dependencies.GATEWAY, item.name, item.value["gateway_ip"])
        elif item.kind == FLOATING and item.value["for"]:
            yield Dependency(dependencies.PUBLIC_ADDRESS, item.name, item.value["address"], item.name)
        elif item.kind == PORT and item.value["role"] == "vip":
            endpoint = dependencies.INGRESS if item.name == "apps" else dependencies.API
            for address in item.value["addresses"]:
                yield Dependency(dependencies.VIP, item.name, address, endpoint)
        elif item.kind == PORT and item.value["role"] != "pool":
            for address in item.value["addresses"]:
                yield Dependency(dependencies.IP_ADDRESS, item.name, address)
            if item.value["mac"]:
                yield Dependency(dependencies.NIC_MAC, item.name, item.value["mac"])

    def _learn(self, entry: PortArgument) -> None:
        port = self.held.get(entry["name"])
        if (
            port
            and entry["role"] not in HOLDERS
            and (entry["port"] or all(map(self.topology.cidr_of, addresses_of(port))))
        ):
            self.learn(entry["name"], port)

    def _wanted(self, entry: PortArgument) -> AnyItem:
        existing, addresses = self.made.get(entry["name"]), list(entry["addresses"])
        kept = [ip for ip in addresses_of(existing) if self.topology.cidr_of(ip)] if existing else []
        kept = [ip for ip in kept if ip not in self.params["balancer_addresses"]]
        if entry["role"] not in NOT_NODES or not addresses:
            for subnet in self.params["subnets"]:
                version = family(subnet["cidr"])
                if not of_family(addresses, version):
                    addresses.append(next(iter(of_family(kept, version)), AUTOMATIC + subnet["cidr"]))
        value = {
            "role": entry["role"],
            "addresses": sorted(addresses),
            "mac": entry["mac"] or (existing and existing["mac_address"].lower()),
            "pairs": self._pairs(entry["role"]) if self._is_filtered(existing, addresses[0]) else [],
            # One only: given a list in the form that dnsmasq needs, OVN answers no DHCP request at all.
            "ntp": next(iter(self.params["ntp"]), None) if entry["role"] not in HOLDERS else None,
        }
        return UntypedItem(PORT, entry["name"], value)

    def _network_of(self, address: str) -> Resource | None:
        """None while it is still to be made."""
        return self.topology.network_with(self._subnet(address)["network_id"])

    def _is_filtered(self, existing: Resource | None, address: str) -> bool:
        """A new port gets port security for our groups' sake, even where its network has none."""
        if existing:
            return has_port_security(existing)
        return self.params["join_groups"] or has_port_security(self._network_of(address) or {})

    def _foreign_holders(self) -> dict[str, Resource]:
        """Other people's ports on our networks, by address and by MAC."""
        networks = {subnet["network_id"] for subnet in self.topology.subnets.values()}
        ports = [port for network in sorted(networks) for port in self.visible("ports", network_id=network)]
        foreign = (port for port in ports if not self.marker.owns(port["description"]))
        return {key: port for port in foreign for key in (*addresses_of(port), port["mac_address"].lower())}

    def _left_to_another(self, entry: PortArgument) -> bool:
        """Whether this entry gets no port of ours: it is off our subnets, or someone else's port has its place."""
        if not all(map(self.topology.cidr_of, entry["addresses"])):
            if entry["role"] != "other":
                self.fault("subnet", entry["name"], "its address is in none of the subnets", "correct the address")
            return True
        claims = list(entry["addresses"])
        if entry["mac"]:
            claims.append(entry["mac"])
        taken = [claim for claim in claims if claim in self.holders]
        if not taken:
            return False
        port = self.holders[taken[0]]
        is_meant_for_it = entry["role"] == "vip" and port["name"] == self._name_for(entry["name"])
        is_its_own = entry["mac"] or entry["role"] == "other" or is_meant_for_it
        is_another_clusters = owner_in(port["description"] or "") and entry["role"] != "other"
        if all(self.holders.get(claim) is port for claim in claims) and is_its_own and not is_another_clusters:
            self.held[entry["name"]] = port
            if entry["role"] not in NOT_NODES:
                message = f"someone else's port {label(port)} already reserves this, and lacks our groups"
                self.warn("port", entry["name"], message, "name that port in the node's `port`")
        else:
            fix = "choose another" + ", or name that port in the node's `port`" * (entry["role"] not in HOLDERS)
            if entry["role"] == "vip":
                fix += f"; or, if it was made to hold this VIP, call it {self._name_for(entry['name'])}"
            self.remember_owner(port["description"])
            self.fault("conflict", entry["name"], f"someone else's port {label(port)} has {format_list(taken)}", fix)
        return True

    def _name_for(self, name: str) -> str:
        return name if "." in name else f"{name}.{self.cluster}"

    def _borrowed(self, entry: PortArgument, name_or_id: str) -> Resource:
        port = self.only("port", name_or_id, self.ports)
        if self.marker.owns(port["description"]):
            self.fault("port", entry["name"], f"we made {label(port)} ourselves", "remove the node's `port`")
        elif wrong := {*entry["addresses"], entry["mac"]} - {*addresses_of(port), port["mac_address"].lower(), None}:
            message = f"port {label(port)} has {format_list(addresses_of(port))} and {port['mac_address']}, not {format_list(wrong)}"
            self.fault("port", entry["name"], message, "correct the node's `ip` and `mac`, or leave them out")
        return port

    def _target_address(self, target: str) -> str:
        """A floating address points at a fixed address, or at a node by name."""
        names = {entry["name"]: entry for entry in self.params["ports"]}
        if target in names:
            known = names[target]["addresses"] or (addresses_of(self.held[target]) if target in self.held else [])
            return next((ip for ip in known if ":" not in ip), target)
        if target not in self.holders and not any(target in entry["addresses"] for entry in names.values()):
            fix = "create the balancer first, or list it as a node with role `other`"
            self.fault("public", target, "no port has this address, so a floating address cannot point at it", fix)
        return target

    def _port_at(self, target: str) -> tuple[str, str]:
        address = self._target_address(target)
        port = (
            next((port for port in self.held.values() if address in addresses_of(port)), None) or self.holders[address]
        )
        return port["id"], address

    def _subnet(self, address: str) -> Resource:
        cidr = address.removeprefix(AUTOMATIC) if address.startswith(AUTOMATIC) else self.topology.cidr_of(address)
        return self.topology.subnets.get(cidr or "", {"network_id": None})

    def _needs_new_port(self, port: Resource, value: Resource) -> bool:
        """A member cannot change a MAC, and nobody can change a network."""
        network = self._subnet(value["addresses"][0])["network_id"] or port["network_id"]
        return bool(value["mac"] != port["mac_address"].lower() or network != port["network_id"]) or self._squats(port)

    def _squats(self, port: Resource) -> bool:
        """Neutron may assign a port the address that a balancer is about to take."""
        return not set(addresses_of(port)).isdisjoint(self.params["balancer_addresses"])

    def _doomed(self, changes: Changes) -> list[Change]:
        updates = changes.of(PORT, "update")
        replaced = [change for change in updates if self._needs_new_port(change.found, change.item.value)]
        return changes.of(PORT, "delete") + replaced

    def review(self, changes: Changes) -> None:
        readdressed = [
            change
            for change in changes.of(PORT, "update")
            if set(addresses_of(change.found)) - set(change.item.value["addresses"])
        ]
        disturbed = {change.found["id"]: change for change in self._doomed(changes) + readdressed}
        attached = [change.item.name for change in disturbed.values() if change.found["device_id"]]
        if attached and not self.force:
            message = "a server is still attached to the port, which would lose its address"
            self.fault("in_use", format_list(attached), message, "delete the server first, or set day0_force")
        self.topology.review(changes, set(disturbed))
        needed = {kind: len(changes.of(kind, "create")) for kind in (NETWORK, SUBNET, ROUTER)}
        ports = len(changes.of(PORT, "create")) - len(changes.of(PORT, "delete")) + needed[SUBNET]
        self.require_quota({**needed, "port": ports, "floatingip": self.floating.allocations(changes)})
        require_rights(self, self._writes(changes))

    def _writes(self, changes: Changes) -> Iterator[Write]:
        doomed = self._doomed(changes)
        for change in changes.of(PORT, "create", "update"):
            if network := self._network_of(change.item.value["addresses"][0]):
                if change.before and change not in doomed:
                    yield Write(network, self._differences(change.item, change.found), change.found["id"])
                else:
                    yield Write(network, self._body(change.item, {}))
        for port, pair in (change.item.handle for change in changes.of(PAIR, "create", "update")):
            if network := self.topology.network_with(port["network_id"]):
                yield Write(network, {"allowed_address_pairs": [{"ip_address": pair}]}, port["id"])

    def apply(self, changes: Changes) -> None:
        fixed = [ip for entry in self.params["ports"] for ip in entry["addresses"]]
        self.topology.build(changes, fixed + self.params["keep_free"], self.tags.infra_id)
        self.floating.release(changes)
        doomed = self._doomed(changes)
        updates = [change for change in changes.of(PORT, "update") if change not in doomed]
        # Holders go last: they are the record of which pairs are ours.
        updates.sort(key=lambda change: change.item.value["role"] in HOLDERS)
        for change in updates:
            self._let_go(change.found, change.item.value)
        for change in doomed:
            self.send("DELETE", f"ports/{change.found['id']}")
            self.held.pop(change.item.name, None)
        for change in updates:
            self._correct(change.item, change.found)
        self._create([change.item for change in changes.of(PORT, "create") + doomed if change.after])
        for change in changes.of(PAIR):
            self._change_pair(change)
        self.facts["nodes"], self.facts["ports"] = {}, {}
        for entry in self.params["ports"]:
            self._learn(entry)
        self.floating.attach(changes, self._port_at)
        self.topology.dismantle(changes)
        self.topology.learn()
        self.tags.apply(changes)

    def _let_go(self, port: Resource, value: Resource) -> None:
        """Drop what the port must lose before any port gains anything, so that two nodes can swap addresses."""
        addresses = [ip for ip in port["fixed_ips"] if ip["ip_address"] in value["addresses"]]
        unwanted = self.managed_pairs - set(value["pairs"])
        pairs = [pair for pair in port["allowed_address_pairs"] if pair["ip_address"] not in unwanted]
        values = {"fixed_ips": addresses, "allowed_address_pairs": pairs}
        if differing := {key: entries for key, entries in values.items() if entries != port[key]}:
            self.update_port(port, **differing)

    def _settings(self, item: AnyItem, port: Resource | None = None) -> Resource:
        value = item.value
        fixed = []
        for ip in value["addresses"]:
            fixed.append({"subnet_id": self._subnet(ip)["id"]})
            if not ip.startswith(AUTOMATIC):
                fixed[-1]["ip_address"] = ip
        others = port["allowed_address_pairs"] if port else []
        new = [{"ip_address": pair} for pair in value["pairs"] if not port or pair not in pairs_on(port)]
        settings: Resource = {
            "description": self.marker.with_note(port_note(value["role"], item.name)),
            "fixed_ips": fixed,
        }
        if new:
            settings["allowed_address_pairs"] = others + new
        if value["ntp"] != (self._read(port)["ntp"] if port else None):
            settings["extra_dhcp_opts"] = [{"opt_name": "ntp-server", "opt_value": value["ntp"], "ip_version": 4}]
        return settings

    def _differences(self, item: AnyItem, port: Resource) -> Resource:
        """On another project's network, even to repeat a port's addresses is forbidden."""
        settings = self._settings(item, port)
        if addresses_of(port) == item.value["addresses"]:
            del settings["fixed_ips"]
        return settings

    def _correct(self, item: AnyItem, port: Resource) -> None:
        if self._read(port) != item.value:
            self.update_port(port, **self._differences(item, port))

    def _create(self, items: list[AnyItem]) -> None:
        if not items:
            return
        groups = {self.marker.note_in(group["description"]): group["id"] for group in self.mine("security-groups")}
        if self.params["join_groups"] and set(groups) <= {None}:
            message = "the cluster's security groups do not exist yet, so the new ports let nothing through"
            self.warn("port", self.cluster, message, "run the security_groups role")
        # Chosen addresses first, so that Neutron cannot hand one of them to another port.
        items.sort(key=lambda item: any(ip.startswith(AUTOMATIC) for ip in item.value["addresses"]))
        for start in range(0, len(items), BULK):
            batch = items[start : start + BULK]
            made = self.send("POST", "ports", {"ports": [self._body(item, groups) for item in batch]})["ports"]
            by_description = {port["description"]: port for port in made}
            for item in batch:
                port = self.held[item.name] = by_description[self._settings(item)["description"]]
                # Older Neutron drops pairs and DHCP options from a bulk request.
                self._correct(
                    UntypedItem(
                        PORT, item.name, item.value | {"addresses": addresses_of(port), "mac": port["mac_address"]}
                    ),
                    port,
                )
        for item in items:
            self._move_off_balancers(item, groups)

    def _move_off_balancers(self, item: AnyItem, groups: dict[str | None, str]) -> None:
        """The address is held until another has been given, or Neutron would offer it again."""
        port, left = self.held[item.name], []
        while self._squats(port):
            if item.value["mac"]:  # no second port can have it
                addresses = self._settings(item)["fixed_ips"]
                held = [ip for ip in port["fixed_ips"] if ip["ip_address"] in self.params["balancer_addresses"]]
                self.update_port(port, fixed_ips=[*held, *addresses])
                self.update_port(port, fixed_ips=[ip for ip in port["fixed_ips"] if ip not in held])
            else:
                left.append(port["id"])
                port = self.held[item.name] = self.send("POST", "ports", {"port": self._body(item, groups)})["port"]
        for identity in left:
            self.send("DELETE", f"ports/{identity}")

    def _body(self, item: AnyItem, groups: dict[str | None, str]) -> Resource:
        value = item.value
        name = self._name_for(item.name)
        if self.tags.infra_id and value["role"] == "vip" and item.name in INSTALLERS_NAMES:
            name = f"{self.tags.infra_id}-{INSTALLERS_NAMES[item.name]}"
        body = {"name": name, "network_id": self._subnet(value["addresses"][0])["network_id"], **self._settings(item)}
        if value["mac"]:
            body["mac_address"] = value["mac"]
        if self.params["join_groups"] and value["role"] != "other":
            is_etcd = any(entry["etcd"] for entry in self.params["ports"] if entry["name"] == item.name)
            roles = [] if value["role"] in HOLDERS else any_groups_of(value["role"], is_etcd=is_etcd)
            body["security_groups"] = [groups[role] for role in roles if role in groups]
            if roles and not has_port_security(self._network_of(value["addresses"][0]) or {}):
                body["port_security_enabled"] = True
        return body

    def _change_pair(self, change: Change) -> None:
        port, pair = change.item.handle
        others = [entry for entry in port["allowed_address_pairs"] if entry["ip_address"] != pair]
        if change.after:
            self.tag(f"ports/{port['id']}", f"pair={pair}")
        self.update_port(port, allowed_address_pairs=[*others, {"ip_address": pair}] if change.after else others)
        if not change.after:
            self.untag(f"ports/{port['id']}", f"pair={pair}")


def _pairs_for(pool: str) -> list[str]:
    """Neutron tells one address from its /32, and a VIP in the pool is already there as the former."""
    return [cidr.removesuffix("/128" if ":" in cidr else "/32") for cidr in as_ranges(pool)]


def _pair(port: Resource, pair: str, value: str = "", owned: bool = True) -> AnyItem:
    return UntypedItem(PAIR, f"{pair} on {label(port)}", value, (port, pair), owned)
