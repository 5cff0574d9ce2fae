"""A port for each node, which is its DHCP reservation, and one that holds each VIP or pool of Service addresses.

This file decides which ports should exist. topology.py manages their network, floating.py their floating addresses,
and port_writer.py sends the requests.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ..._core import dependencies
from ..._core.addresses import family, of_family
from ..._core.changes import AnyItem, Changes
from ..._core.checks import openstack
from ..._core.dependencies import Dependency
from ..._core.filters import as_ranges
from ..._core.ownership import owner_in
from ..._core.roles import split_port_note
from .floating import FloatingAddresses, FloatingAddressItem
from .infra_id import InstallerTag, InstallerTagger, active_infra_id, owned_tagged_items
from .neutron import NeutronProvider
from .options import OpenStackPortArgument, OpenStackPortsOptions
from .port_items import (
    ANY_ADDRESS_IN,
    HOLDER_ROLES,
    NON_NODE_ROLES,
    PAIR_TAG_PREFIX,
    AddressPairItem,
    NeutronPortItem,
    NeutronPortValue,
    pair_item,
)
from .port_policy import check_port_policy
from .port_writer import NeutronPortWriter, deleted_ports
from .resources import Resource, addresses_of, has_port_security, label, mac_of, pairs_on
from .topology import NeutronNetworkItem, NeutronRouterItem, NeutronSubnetItem, NeutronTopology


class NeutronPortsProvider(NeutronProvider):
    params: OpenStackPortsOptions
    options_class = OpenStackPortsOptions
    section = "dhcp"
    housekeeping_kinds = (InstallerTag.kind,)

    # What exists.

    def current_items(self) -> Iterator[AnyItem]:
        self.topology = NeutronTopology(self, self.params)
        self.floating = FloatingAddresses(self, self.params, lambda: self.topology.external_network)
        items = [
            *self._current_ports(),
            *self._current_pairs(),
            *self.topology.current_items(),
            *self.floating.current_items(),
        ]
        our_objects = (item.require_handle() for item in owned_tagged_items(items))
        self.infra_id = self.writer.infra_id = active_infra_id(self.tags, self.params, our_objects)
        self.tagger = InstallerTagger(self, self.infra_id)
        yield from items
        yield from self.tagger.current_items(items)

    def _current_ports(self) -> Iterator[NeutronPortItem]:
        # The cluster adds address pairs of its own, for egress addresses. Only these are ours to remove.
        managed_pairs = {*self._node_pairs, *self.params["pod_networks"]}
        ours = []
        for port in self.ports:
            note = self.marker.note_in(port["description"])
            if not note:
                continue
            role, name = split_port_note(note)
            self.remember_role(role, [name])
            ours.append((name, port))
            if role == "vip":
                managed_pairs.update(addresses_of(port))
            elif role == "pool":
                managed_pairs.update(_pairs_for_pool(name))
        self.our_ports = dict(ours)
        self.used_ports = dict(ours)  # by name; unmanaged ports are added as nodes and VIPs are matched with them
        self.writer = NeutronPortWriter(self, self.params, self.topology, managed_pairs)
        for name, port in ours:
            is_duplicate = self.our_ports[name] is not port
            yield NeutronPortItem(label(port) if is_duplicate else name, self.writer.value_of(port), port)

    def _current_pairs(self) -> Iterator[AddressPairItem]:
        for port in self.ports:
            if self.made_by_us(port):
                continue
            tagged, present = self.tags.values_on(port, PAIR_TAG_PREFIX), pairs_on(port)
            for address in {*tagged, *present}:
                yield pair_item(port, address, "" if address in present else "missing", owned=address in tagged)

    # What should exist.

    @cached_property
    def _node_pairs(self) -> list[str]:
        """Return the addresses and ranges that every node may send from, beside its own."""
        pairs = set(self.params["pod_networks"]) if self.params["pods_are_routed"] else set()
        for desired in self.params["ports"]:
            if desired["role"] == "vip":
                pairs.update(desired["addresses"])
            elif desired["role"] == "pool":
                pairs.update(_pairs_for_pool(desired["name"]))
        return sorted(pairs)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        items = list(self.topology.desired_items())
        self.topology.record_facts()
        self.unmanaged_ports = self._read_unmanaged_ports()
        recreated = set()
        for desired in self.params["ports"]:
            if desired["port"]:
                items += self._pairs_for_named_port(desired, desired["port"])
            elif self._needs_our_port(desired):
                item = self._desired_port(desired)
                if item.recreates:
                    recreated |= {item.name, *item.value["addresses"]}
                items.append(item)
            self._record_if_node(desired)
        items += self.floating.desired_items(self._target_address, recreated, self.params["balancer_addresses"])
        yield from items
        yield from self.tagger.desired_items(items)

    def _read_unmanaged_ports(self) -> dict[str, Resource]:
        """Return the other ports on our networks, by each of their IP addresses and by their MAC."""
        by_address = {}
        for network_id in sorted({subnet["network_id"] for subnet in self.topology.by_cidr.values()}):
            for port in self.list_visible("ports", network_id=network_id):
                if not self.made_by_us(port):
                    by_address.update(dict.fromkeys([*addresses_of(port), mac_of(port)], port))
        return by_address

    def _pairs_for_named_port(self, desired: OpenStackPortArgument, name_or_id: str) -> list[AddressPairItem]:
        """Use the existing port that a node names, and return the address pairs that it needs."""
        name = desired["name"]
        port = self.used_ports[name] = self.find_one("port", name_or_id, self.ports)
        addresses, mac = addresses_of(port), mac_of(port)
        lacking = [address for address in _claimed_addresses(desired) if address not in (*addresses, mac)]
        if self.made_by_us(port):
            self.report(openstack.NAMED_PORT_IS_OURS.about(name, port=label(port)))
        elif lacking:
            self.report(
                openstack.NAMED_PORT_DIFFERS.about(
                    name, port=label(port), addresses=addresses, mac=mac, desired=lacking
                )
            )
        if desired["role"] in NON_NODE_ROLES or not has_port_security(port):
            return []
        return [pair_item(port, address) for address in self._node_pairs]

    def _needs_our_port(self, desired: OpenStackPortArgument) -> bool:
        """Return False if the addresses are outside our subnets, or an unmanaged port has them, and report why."""
        name, role = desired["name"], desired["role"]
        if not self._are_in_our_subnets(desired["addresses"]):
            if role != "other":
                self.report(openstack.ADDRESS_OUTSIDE_SUBNETS.about(name))
            return False
        taken = [address for address in _claimed_addresses(desired) if address in self.unmanaged_ports]
        if not taken:
            return True
        port = self.unmanaged_ports[taken[0]]
        if self._can_use_unmanaged_port(desired, port):
            self.used_ports[name] = port
            if role not in NON_NODE_ROLES:
                self.report(openstack.RESERVED_BY_UNMANAGED_PORT.about(name, port=label(port)))
            return False
        self.remember_owner(port["description"])
        if role == "vip":
            port_name = self.writer.port_name(name)
            self.report(openstack.VIP_TAKEN.about(name, port=label(port), taken=taken, port_name=port_name))
        elif role == "pool":
            self.report(openstack.POOL_ADDRESS_TAKEN.about(name, port=label(port), taken=taken))
        else:
            self.report(openstack.NODE_ADDRESS_TAKEN.about(name, port=label(port), taken=taken))
        return False

    def _can_use_unmanaged_port(self, desired: OpenStackPortArgument, port: Resource) -> bool:
        """Return True if a port has all the desired addresses, and was evidently made for this node or VIP."""
        if any(self.unmanaged_ports.get(address) is not port for address in _claimed_addresses(desired)):
            return False
        if desired["role"] == "other":
            return True
        if owner_in(port["description"] or ""):  # it is another cluster's
            return False
        has_vip_name = desired["role"] == "vip" and port["name"] == self.writer.port_name(desired["name"])
        return bool(desired["mac"]) or has_vip_name

    def _are_in_our_subnets(self, addresses: list[str]) -> bool:
        return all(self.topology.cidr_of(address) for address in addresses)

    def _desired_port(self, desired: OpenStackPortArgument) -> NeutronPortItem:
        role, existing = desired["role"], self.our_ports.get(desired["name"])
        addresses = self._desired_addresses(desired, existing)
        value = NeutronPortValue(role=role, addresses=sorted(addresses), mac=desired["mac"], pairs=[], ntp=None)
        if existing and not desired["mac"]:
            value["mac"] = mac_of(existing)
        if role not in NON_NODE_ROLES and self._will_have_port_security(existing, addresses[0]):
            value["pairs"] = self._node_pairs
        if role not in HOLDER_ROLES and self.params["ntp"]:
            # One only: given a list in the form that dnsmasq needs, OVN answers no DHCP request at all.
            value["ntp"] = self.params["ntp"][0]
        recreates = existing is not None and self.writer.needs_new_port(existing, value)
        return NeutronPortItem(desired["name"], value, recreates=recreates)

    def _desired_addresses(self, desired: OpenStackPortArgument, existing: Resource | None) -> list[str]:
        """Return the given addresses, and for each other family the one that the port has, or else any."""
        addresses = list(desired["addresses"])
        if addresses and desired["role"] in NON_NODE_ROLES:
            return addresses
        assigned = addresses_of(existing) if existing else []
        usable = [ip for ip in assigned if self.topology.cidr_of(ip) and ip not in self.params["balancer_addresses"]]
        for subnet in self.params["subnets"]:
            version = family(subnet["cidr"])
            if not of_family(addresses, version):
                kept = of_family(usable, version)
                addresses.append(kept[0] if kept else ANY_ADDRESS_IN + subnet["cidr"])
        return addresses

    def _will_have_port_security(self, existing: Resource | None, address: str) -> bool:
        if existing:
            return has_port_security(existing)
        # A new port gets it for the sake of our groups, even where its network has none.
        return self.params["join_groups"] or has_port_security(self.writer.network_of(address) or {})

    def _record_if_node(self, desired: OpenStackPortArgument) -> None:
        port = self.used_ports.get(desired["name"])
        if not port or desired["role"] in HOLDER_ROLES:
            return
        if desired["port"] or self._are_in_our_subnets(addresses_of(port)):
            self.record_node(desired["name"], port)

    def _target_address(self, target: str) -> str:
        """Return the IPv4 address of a floating address's target, which is a fixed address or a node's name."""
        by_name = {desired["name"]: desired for desired in self.params["ports"]}
        if target in by_name:
            addresses = by_name[target]["addresses"]
            if not addresses and target in self.used_ports:
                addresses = addresses_of(self.used_ports[target])
            return next(iter(of_family(addresses, 4)), target)
        is_desired = any(target in desired["addresses"] for desired in by_name.values())
        if not is_desired and target not in self.unmanaged_ports:
            self.report(openstack.FLOATING_TARGET_HAS_NO_PORT.about(target))
        return target

    def _target_port(self, target: str) -> tuple[str, str]:
        """Return the port's id and the fixed address of a floating address's target."""
        address = self._target_address(target)
        for port in self.used_ports.values():
            if address in addresses_of(port):
                return port["id"], address
        return self.unmanaged_ports[address]["id"], address

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, NeutronSubnetItem) and item.value["gateway_ip"]:
            yield Dependency(dependencies.GATEWAY, item.name, item.value["gateway_ip"])
        elif isinstance(item, FloatingAddressItem) and item.value["for"]:
            yield Dependency(dependencies.PUBLIC_ADDRESS, item.name, item.value["address"], item.name)
        elif isinstance(item, NeutronPortItem) and item.value["role"] == "vip":
            endpoint = dependencies.INGRESS if item.name == "apps" else dependencies.API
            for address in item.value["addresses"]:
                yield Dependency(dependencies.VIP, item.name, address, endpoint)
        elif isinstance(item, NeutronPortItem) and item.value["role"] != "pool":
            for address in item.value["addresses"]:
                yield Dependency(dependencies.IP_ADDRESS, item.name, address)
            if item.value["mac"]:
                yield Dependency(dependencies.NIC_MAC, item.name, item.value["mac"])

    # Checking and writing.

    def review(self, changes: Changes) -> None:
        losing_address = [change.existing for change in deleted_ports(changes)]
        for change in changes.of(NeutronPortItem, "update"):
            if set(change.existing.value["addresses"]) - set(change.item.value["addresses"]):
                losing_address.append(change.existing)
        with_server = [item.name for item in losing_address if item.require_handle()["device_id"]]
        if with_server:
            self.report(openstack.PORT_HAS_SERVER.about(with_server))
        self.topology.review(changes, {item.require_handle()["id"] for item in losing_address})

        new_subnets = len(changes.of(NeutronSubnetItem, "create"))
        new_ports = len(changes.of(NeutronPortItem, "create")) - len(changes.of(NeutronPortItem, "delete"))
        needed = {
            "network": len(changes.of(NeutronNetworkItem, "create")),
            "subnet": new_subnets,
            "router": len(changes.of(NeutronRouterItem, "create")),
            "port": new_ports + new_subnets,  # each subnet takes a port too
            "floatingip": self.floating.count_allocations(changes),
        }
        self.check_quotas(needed)
        check_port_policy(self, self.writer.planned_writes(changes))

    def apply(self, changes: Changes) -> None:
        fixed_addresses = [address for desired in self.params["ports"] for address in desired["addresses"]]
        self.topology.create_and_update(changes, fixed_addresses + self.params["keep_free"], self.infra_id)
        self.floating.release(changes)
        for change in deleted_ports(changes):
            self.used_ports.pop(change.item.name, None)
        self.used_ports.update(self.writer.apply(changes))
        self.facts["nodes"], self.facts["ports"] = {}, {}
        for desired in self.params["ports"]:
            self._record_if_node(desired)
        self.floating.attach(changes, self._target_port)
        self.topology.delete(changes)
        self.topology.record_facts()
        self.tagger.apply(changes)


def _claimed_addresses(desired: OpenStackPortArgument) -> list[str]:
    """Return the IP addresses and the MAC that the description gives a port."""
    return [*desired["addresses"], desired["mac"]] if desired["mac"] else desired["addresses"]


def _pairs_for_pool(pool: str) -> list[str]:
    """Return a pool's ranges. A single address has no prefix, since Neutron would not see that it equals a VIP."""
    return [cidr.removesuffix("/128" if ":" in cidr else "/32") for cidr in as_ranges(pool)]
