"""The network, subnets and router that the ports are on: found, or created on request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_network
from typing import TypedDict

from ..._core.addresses import family, free_range, of_family
from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import openstack
from ..._core.findings import FindingError
from .infra_id import TaggedItem
from .neutron import NeutronProvider
from .octavia_api import OctaviaApi
from .options import NeutronSubnetArgument, OpenStackPortsOptions
from .resources import Resource, label, subnet_ids_of
from .subnets import MachineSubnets

IPV6_MODES = {"ipv6_address_mode": "dhcpv6-stateful", "ipv6_ra_mode": "dhcpv6-stateful"}


class NeutronSubnetValue(TypedDict):
    gateway_ip: str
    dns_nameservers: list[str]


class NeutronRouterValue(TypedDict):
    uplink: str | None  # the id of the external network


class NeutronNetworkItem(TaggedItem[str]):
    kind = "network"
    collection = "networks"


class NeutronSubnetItem(TaggedItem[NeutronSubnetValue]):
    kind = "subnet"
    collection = "subnets"


class NeutronRouterItem(TaggedItem[NeutronRouterValue]):
    kind = "router"
    collection = "routers"


class RouterInterfaceItem(Item[str, Resource]):
    """The link from our router to a subnet. The name is the subnet's range, and the handle is the subnet."""

    kind = "router interface"


class NeutronTopology(MachineSubnets):
    """The part of the ports provider that manages a network of the cluster's own, or checks an existing one."""

    params: OpenStackPortsOptions

    def __init__(self, provider: NeutronProvider, params: OpenStackPortsOptions) -> None:
        super().__init__(provider, params)
        self._router = None
        if self.our_network and "router" in provider.extensions:
            self._router = self._first_made_by_us(provider.list_in_project("routers"))

    @cached_property
    def external_network(self) -> Resource:
        external = [network for network in self.networks if network.get("router:external")]
        if self.params["external_network"]:
            return self.provider.find_one("network", self.params["external_network"], external)
        if len(external) != 1:
            raise FindingError(
                openstack.EXTERNAL_NETWORK_UNCLEAR.about(self.provider.cloud.name, networks=map(label, external))
            )
        return external[0]

    @property
    def _needs_uplink(self) -> bool:
        return bool(self.params["external_network"] or self.params["public"])

    def current_items(self) -> Iterator[AnyItem]:
        if not self.our_network:
            return
        cluster = self.provider.marker.owner
        yield NeutronNetworkItem(cluster, "", self.our_network)
        routed = self._routed_subnet_ids()
        for cidr, subnet in self.by_cidr.items():
            owned = self.provider.made_by_us(subnet)
            value = NeutronSubnetValue(gateway_ip=subnet["gateway_ip"], dns_nameservers=subnet["dns_nameservers"])
            yield NeutronSubnetItem(cidr, value, subnet, owned=owned)
            if subnet["id"] in routed:
                yield RouterInterfaceItem(cidr, "", subnet, owned=owned)
        if self._router:
            uplink = (self._router["external_gateway_info"] or {}).get("network_id")
            yield NeutronRouterItem(cluster, {"uplink": uplink}, self._router)

    def _is_on_our_router(self, port: Resource) -> bool:
        return self._router is not None and port["device_id"] == self._router["id"]

    def _routed_subnet_ids(self) -> set[str]:
        subnet_ids: set[str] = set()
        for port in self.provider.ports:
            if self._is_on_our_router(port):
                subnet_ids |= subnet_ids_of(port)
        return subnet_ids

    def desired_items(self) -> Iterator[AnyItem]:
        is_ours = self.locate()
        if not is_ours:
            for desired in self.params["subnets"]:
                self._check_unmanaged_subnet(self.by_cidr[desired["cidr"]], desired)
            return
        if "router" not in self.provider.extensions:
            raise FindingError(openstack.NO_ROUTERS_FOR_NETWORK.about(self.provider.cloud.name))
        cluster = self.provider.marker.owner
        yield NeutronNetworkItem(cluster, "")
        yield NeutronRouterItem(cluster, {"uplink": self.external_network["id"] if self._needs_uplink else None})
        for desired in self.params["subnets"]:
            cidr = desired["cidr"]
            gateway = desired["gateway"] or str(ip_network(cidr)[1])
            value = NeutronSubnetValue(gateway_ip=gateway, dns_nameservers=self._nameservers(cidr))
            owned = cidr not in self.by_cidr or self.provider.made_by_us(self.by_cidr[cidr])
            yield NeutronSubnetItem(cidr, value, owned=owned)
            yield RouterInterfaceItem(cidr, "")

    def record_facts(self) -> None:
        """Put the ids and names that an install-config needs in the facts."""
        facts = self.provider.facts
        cidrs = [desired["cidr"] for desired in self.params["subnets"]]
        if cidrs and all(cidr in self.by_cidr for cidr in cidrs):
            facts["subnets"] = {cidr: self.by_cidr[cidr]["id"] for cidr in cidrs}
            facts["network"] = self.by_cidr[cidrs[0]]["network_id"]
        if self._needs_uplink:
            with suppress(FindingError):  # an existing floating address needs no name for its network
                facts["external_network"] = self.external_network["name"]

    def _nameservers(self, cidr: str) -> list[str]:
        return of_family(self.params["nameservers"], family(cidr))

    def _check_unmanaged_subnet(self, subnet: Resource, desired: NeutronSubnetArgument) -> None:
        """Warn where an existing subnet, which we never change, differs from the description."""
        report, name = self.provider.report, label(subnet)
        nameservers, handed_out = self._nameservers(subnet["cidr"]), subnet["dns_nameservers"]
        if nameservers and not handed_out:
            report(openstack.SUBNET_HAS_NO_NAMESERVERS.about(name, desired=nameservers))
        elif nameservers and set(nameservers) != set(handed_out):
            report(openstack.SUBNET_NAMESERVERS_DIFFER.about(name, actual=handed_out, desired=nameservers))
        if desired["gateway"] not in (None, subnet["gateway_ip"]):
            gateway = subnet["gateway_ip"] or "none"
            report(openstack.SUBNET_GATEWAY_DIFFERS.about(name, actual=gateway, desired=desired["gateway"]))
        if not subnet["enable_dhcp"]:
            report(openstack.SUBNET_DHCP_OFF.about(name))
        network, mtu = self.network_with_id(subnet["network_id"]), self.params["mtu"]
        if network and mtu and mtu > network["mtu"]:
            report(openstack.NETWORK_MTU_TOO_SMALL.about(label(network), actual=network["mtu"], desired=mtu))

    def review(self, changes: Changes, leaving_port_ids: set[str]) -> None:
        """Report what still uses a subnet or a network that would be deleted, other than our ports that leave it."""
        for change in changes.of(NeutronSubnetItem, "delete"):
            subnet_id = change.item.require_handle()["id"]
            on_subnet = [port for port in self.provider.ports if subnet_id in subnet_ids_of(port)]
            staying = [port for port in on_subnet if port["id"] not in leaving_port_ids and self._blocks_deletion(port)]
            if staying:
                self.provider.report(openstack.SUBNET_IN_USE.about(change.item.name, ports=map(label, staying)))
        for network in changes.of(NeutronNetworkItem, "delete"):
            in_use = {subnet["id"] for subnet in self.by_cidr.values()} | self._routed_subnet_ids()
            ours = {subnet["id"] for subnet in self.by_cidr.values() if self.provider.made_by_us(subnet)}
            if in_use - ours:
                self.provider.report(openstack.NETWORK_IN_USE.about(network.item.name, subnets=sorted(in_use - ours)))

    def _blocks_deletion(self, port: Resource) -> bool:
        """Return True if a port would still be there when its subnet is deleted."""
        owner = port["device_owner"]
        if owner == "Octavia" or port["name"].startswith("ovn-lb-vip-"):
            # Our own load balancers go first in a teardown.
            return all(port["id"] != ours["vip_port_id"] for ours in self._octavia.our_load_balancers())
        if "router" in owner and not self._is_on_our_router(port):
            return True
        return not owner.startswith(("network:", "ovn-lb-hm:"))  # Neutron removes its own ports

    @cached_property
    def _octavia(self) -> OctaviaApi:
        return OctaviaApi(self.provider)

    def create_and_update(self, changes: Changes, fixed_addresses: Iterable[str], infra_id: str | None) -> None:
        """Write what the ports need first. With an infrastructure id, new objects get the installer's names."""
        base_name = self.params["network"] or self.provider.marker.owner
        network_name = router_name = base_name
        if infra_id:
            network_name = self.params["network"] or f"{infra_id}-network"
            router_name = f"{infra_id}-external-router"

        if changes.of(NeutronNetworkItem, "create"):
            mtu = {"mtu": self.params["mtu"]} if self.params["mtu"] else {}
            self.our_network = self._create("network", name=network_name, **mtu)
        for subnet in changes.of(NeutronSubnetItem, "create", "update"):
            cidr = subnet.item.name
            if subnet.before:
                self.provider.send("PUT", f"subnets/{self.by_cidr[cidr]['id']}", {"subnet": subnet.item.value})
            elif infra_id and cidr == self.params["subnets"][0]["cidr"]:
                self._create_subnet(f"{infra_id}-nodes", subnet.item, fixed_addresses)
            else:
                self._create_subnet(f"{infra_id or base_name}-{cidr}", subnet.item, fixed_addresses)
        for router in changes.of(NeutronRouterItem, "create", "update"):
            self._write_router(router_name, router)
        for interface in changes.of(RouterInterfaceItem, "create"):
            self._change_interface("add", self.by_cidr[interface.item.name])

    def delete(self, changes: Changes) -> None:
        """Delete what the ports have left."""
        for interface in changes.of(RouterInterfaceItem, "delete"):
            self._change_interface("remove", interface.item.require_handle())
        in_order: tuple[type[TaggedItem[object]], ...] = (NeutronRouterItem, NeutronSubnetItem, NeutronNetworkItem)
        for item_type in in_order:
            for change in changes.of(item_type, "delete"):
                self.provider.send("DELETE", f"{item_type.collection}/{change.item.require_handle()['id']}")

    def _create_subnet(self, name: str, item: NeutronSubnetItem, fixed_addresses: Iterable[str]) -> None:
        if not self.our_network:
            return
        cidr, value = item.name, item.value
        # The pool is clear of every fixed address, so that Neutron's own DHCP port cannot take a node's.
        first, last = free_range(cidr, [*fixed_addresses, value["gateway_ip"], *value["dns_nameservers"]])
        modes = IPV6_MODES if family(cidr) == 6 else {}
        self.by_cidr[cidr] = self._create(
            "subnet",
            name=name,
            network_id=self.our_network["id"],
            cidr=cidr,
            ip_version=family(cidr),
            allocation_pools=[{"start": first, "end": last}],
            **value,
            **modes,
        )

    def _write_router(self, name: str, change: Change[NeutronRouterItem]) -> None:
        uplink = change.item.value["uplink"]
        gateway = {"network_id": uplink} if uplink else {}
        if change.before:
            path = f"routers/{change.before.require_handle()['id']}"
            self.provider.send("PUT", path, {"router": {"external_gateway_info": gateway}})
        else:
            self._router = self._create("router", name=name, external_gateway_info=gateway or None)

    def _create(self, kind: str, **values: object) -> Resource:
        body = {kind: {**values, "description": str(self.provider.marker)}}
        return dict(self.provider.send("POST", f"{kind}s", body)[kind])

    def _change_interface(self, action: str, subnet: Resource) -> None:
        if self._router:
            path = f"routers/{self._router['id']}/{action}_router_interface"
            self.provider.send("PUT", path, {"subnet_id": subnet["id"]})
