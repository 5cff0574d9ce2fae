"""Turns changes to ports and address pairs into requests to Neutron."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.changes import Change, Changes
from ..._core.checks import openstack
from ..._core.roles import port_note, split_port_note
from .group_names import possible_groups_of
from .neutron import NeutronProvider
from .options import OpenStackPortsOptions
from .port_items import (
    ANY_ADDRESS_IN,
    HOLDER_ROLES,
    PAIR_TAG_PREFIX,
    AddressPairItem,
    NeutronPortItem,
    NeutronPortValue,
)
from .port_policy import PortWrite
from .resources import Resource, addresses_of, has_port_security, mac_of, pairs_on
from .subnets import MachineSubnets

PORTS_PER_REQUEST = 50
INSTALLER_VIP_NAMES = {"api": "api-port", "apps": "ingress-port"}


class NeutronPortWriter:
    """The part of the ports provider that knows how Neutron stores a port, and in what order it takes changes."""

    def __init__(
        self,
        provider: NeutronProvider,
        params: OpenStackPortsOptions,
        subnets: MachineSubnets,
        managed_pairs: set[str],
    ) -> None:
        self._provider, self._params, self._subnets = provider, params, subnets
        self._managed_pairs = managed_pairs
        self._etcd_members = {desired["name"] for desired in params["ports"] if desired["etcd"]}
        self._group_ids: dict[str, str] = {}  # by role; read only when ports are to be created
        self.infra_id: str | None = None

    def value_of(self, port: Resource) -> NeutronPortValue:
        """Return the settings that we manage on one of our ports."""
        dhcp_options = {option["opt_name"]: option["opt_value"] for option in port.get("extra_dhcp_opts", ())}
        return NeutronPortValue(
            role=split_port_note(self._provider.marker.note_in(port["description"]) or "")[0],
            addresses=addresses_of(port),
            mac=mac_of(port),
            pairs=sorted(self._managed_pairs.intersection(pairs_on(port))),
            ntp=dhcp_options.get("ntp-server"),
        )

    def port_name(self, name: str) -> str:
        return name if "." in name else f"{name}.{self._provider.cluster}"

    def network_of(self, address: str) -> Resource | None:
        """Return the network of a desired address, or None while that network is still to be created."""
        return self._subnets.network_with_id(self._subnet_of(address)["network_id"])

    def _subnet_of(self, address: str) -> Resource:
        if address.startswith(ANY_ADDRESS_IN):
            cidr = address.removeprefix(ANY_ADDRESS_IN)
        else:
            cidr = self._subnets.cidr_of(address) or ""
        return self._subnets.by_cidr.get(cidr, {"network_id": None})

    def needs_new_port(self, port: Resource, value: NeutronPortValue) -> bool:
        """Return True if an update cannot do: a project's member cannot change a MAC, and nobody can a network."""
        network_id = self._subnet_of(value["addresses"][0])["network_id"] or port["network_id"]
        return value["mac"] != mac_of(port) or network_id != port["network_id"] or self._has_load_balancer_address(port)

    def _has_load_balancer_address(self, port: Resource) -> bool:
        """Return True if Neutron has assigned a port the address that a load balancer is about to take."""
        return not set(addresses_of(port)).isdisjoint(self._params["balancer_addresses"])

    def planned_writes(self, changes: Changes) -> Iterator[PortWrite]:
        """Yield what `apply` would send for each port whose network exists already."""
        for change in changes.of(NeutronPortItem, "create", "update"):
            network = self.network_of(change.item.value["addresses"][0])
            if not network:
                continue
            if change.before and not change.item.recreates:
                port = change.before.require_handle()
                yield PortWrite(network, self._update_body(change.item, port), port["id"])
            else:
                yield PortWrite(network, self._creation_body(change.item))
        for pair in changes.of(AddressPairItem, "create", "update"):
            port, address = pair.item.require_handle()
            network = self._subnets.network_with_id(port["network_id"])
            if network:
                yield PortWrite(network, {"allowed_address_pairs": [{"ip_address": address}]}, port["id"])

    def apply(self, changes: Changes) -> dict[str, Resource]:
        """Write the ports and the address pairs, and return the new ports by name."""
        updates = [change for change in changes.of(NeutronPortItem, "update") if not change.item.recreates]
        # The holders of VIPs and pools go last: they are the record of which pairs are ours.
        updates.sort(key=lambda change: change.item.value["role"] in HOLDER_ROLES)
        # Every port loses what it must before any port gains anything, so that two nodes can swap addresses.
        for change in updates:
            self._drop_unwanted(change.item, change.existing.require_handle())
        deleted = deleted_ports(changes)
        for change in deleted:
            self._provider.send("DELETE", f"ports/{change.existing.require_handle()['id']}")
        for change in updates:
            self._update(change.item, change.existing.require_handle())
        new = [change.item for change in changes.of(NeutronPortItem, "create") + deleted if change.after]
        created = self._create(new) if new else {}
        for pair in changes.of(AddressPairItem):
            self._change_pair(pair)
        return created

    def _drop_unwanted(self, item: NeutronPortItem, port: Resource) -> None:
        unwanted_pairs = self._managed_pairs - set(item.value["pairs"])
        addresses = [fixed for fixed in port["fixed_ips"] if fixed["ip_address"] in item.value["addresses"]]
        pairs = [pair for pair in port["allowed_address_pairs"] if pair["ip_address"] not in unwanted_pairs]
        kept = {"fixed_ips": addresses, "allowed_address_pairs": pairs}
        differing = {field: values for field, values in kept.items() if values != port[field]}
        if differing:
            self._provider.update_port(port, **differing)

    def _update(self, item: NeutronPortItem, port: Resource) -> None:
        if self.value_of(port) != item.value:
            self._provider.update_port(port, **self._update_body(item, port))

    def _create(self, items: list[NeutronPortItem]) -> dict[str, Resource]:
        self._read_group_ids()
        # Ports with chosen addresses go first, so that Neutron cannot hand one of those to another port.
        items = sorted(items, key=lambda item: any(ip.startswith(ANY_ADDRESS_IN) for ip in item.value["addresses"]))
        created = {}
        for start in range(0, len(items), PORTS_PER_REQUEST):
            batch = items[start : start + PORTS_PER_REQUEST]
            response = self._provider.send("POST", "ports", {"ports": [self._creation_body(item) for item in batch]})
            by_description = {port["description"]: port for port in response["ports"]}
            for item in batch:
                port = created[item.name] = by_description[self._description(item)]
                # Older Neutron drops pairs and DHCP options from a bulk request.
                as_assigned = item.value.copy()
                as_assigned.update({"addresses": addresses_of(port), "mac": mac_of(port)})
                self._update(NeutronPortItem(item.name, as_assigned), port)
        return {item.name: self._free_load_balancer_addresses(item, created[item.name]) for item in items}

    def _read_group_ids(self) -> None:
        provider = self._provider
        for group in provider.list_in_project("security-groups"):
            role = provider.marker.note_in(group["description"])
            if role is not None:
                self._group_ids[role] = group["id"]
        if self._params["join_groups"] and not self._group_ids:
            provider.report(openstack.GROUPS_NOT_CREATED.about(provider.cluster))

    def _free_load_balancer_addresses(self, item: NeutronPortItem, port: Resource) -> Resource:
        """Return a port for the item that has none of the load balancers' addresses.

        A wrong address is held until another has been assigned, or Neutron would offer it again.
        """
        provider = self._provider
        discarded = []
        while self._has_load_balancer_address(port):
            if item.value["mac"]:  # no second port can have that MAC
                reserved = self._params["balancer_addresses"]
                wrong = [fixed for fixed in port["fixed_ips"] if fixed["ip_address"] in reserved]
                provider.update_port(port, fixed_ips=[*wrong, *self._fixed_ips(item)])
                provider.update_port(port, fixed_ips=[fixed for fixed in port["fixed_ips"] if fixed not in wrong])
            else:
                discarded.append(port["id"])
                port = provider.send("POST", "ports", {"port": self._creation_body(item)})["port"]
        for port_id in discarded:
            provider.send("DELETE", f"ports/{port_id}")
        return port

    def _change_pair(self, change: Change[AddressPairItem]) -> None:
        provider = self._provider
        port, address = change.item.require_handle()
        path, tag = f"ports/{port['id']}", PAIR_TAG_PREFIX + address
        others = [pair for pair in port["allowed_address_pairs"] if pair["ip_address"] != address]
        if change.after:
            provider.tags.add(path, tag)
            provider.update_port(port, allowed_address_pairs=[*others, {"ip_address": address}])
        else:
            provider.update_port(port, allowed_address_pairs=others)
            provider.tags.remove(path, tag)

    def _description(self, item: NeutronPortItem) -> str:
        return self._provider.marker.with_note(port_note(item.value["role"], item.name))

    def _fixed_ips(self, item: NeutronPortItem) -> list[Resource]:
        fixed_ips = []
        for address in item.value["addresses"]:
            fixed = {"subnet_id": self._subnet_of(address)["id"]}
            if not address.startswith(ANY_ADDRESS_IN):
                fixed["ip_address"] = address
            fixed_ips.append(fixed)
        return fixed_ips

    def _update_body(self, item: NeutronPortItem, port: Resource) -> Resource:
        value = item.value
        body: Resource = {"description": self._description(item)}
        # On another project's network, even to repeat a port's addresses is forbidden.
        if addresses_of(port) != value["addresses"]:
            body["fixed_ips"] = self._fixed_ips(item)
        new_pairs = [{"ip_address": pair} for pair in value["pairs"] if pair not in pairs_on(port)]
        if new_pairs:
            body["allowed_address_pairs"] = port["allowed_address_pairs"] + new_pairs
        if value["ntp"] != self.value_of(port)["ntp"]:
            body["extra_dhcp_opts"] = _ntp_options(value["ntp"])
        return body

    def _creation_body(self, item: NeutronPortItem) -> Resource:
        value = item.value
        body: Resource = {
            "name": self.port_name(item.name),
            "network_id": self._subnet_of(value["addresses"][0])["network_id"],
            "description": self._description(item),
            "fixed_ips": self._fixed_ips(item),
        }
        if self.infra_id and value["role"] == "vip" and item.name in INSTALLER_VIP_NAMES:
            body["name"] = f"{self.infra_id}-{INSTALLER_VIP_NAMES[item.name]}"
        if value["pairs"]:
            body["allowed_address_pairs"] = [{"ip_address": pair} for pair in value["pairs"]]
        if value["ntp"] is not None:
            body["extra_dhcp_opts"] = _ntp_options(value["ntp"])
        if value["mac"]:
            body["mac_address"] = value["mac"]
        if self._params["join_groups"] and value["role"] != "other":
            body.update(self._security_settings(item))
        return body

    def _security_settings(self, item: NeutronPortItem) -> Resource:
        if item.value["role"] in HOLDER_ROLES:
            return {"security_groups": []}
        groups = possible_groups_of(item.value["role"], is_etcd=item.name in self._etcd_members)
        settings: Resource = {"security_groups": [self._group_ids[role] for role in groups if role in self._group_ids]}
        if not has_port_security(self.network_of(item.value["addresses"][0]) or {}):
            settings["port_security_enabled"] = True
        return settings


def deleted_ports(changes: Changes) -> list[Change[NeutronPortItem]]:
    """Return the changes that delete a port, for good or to create it again."""
    recreated = [change for change in changes.of(NeutronPortItem, "update") if change.item.recreates]
    return changes.of(NeutronPortItem, "delete") + recreated


def _ntp_options(server: str | None) -> list[Resource]:
    return [{"opt_name": "ntp-server", "opt_value": server, "ip_version": 4}]
