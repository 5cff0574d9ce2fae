"""The network, subnets and router that the ports sit on: found, or made on request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_network

from ..._core.addresses import family, free_range, of_family
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.findings import FindingError, format_list
from .neutron import NeutronProvider, Resource, label
from .octavia_api import OctaviaApi
from .port_options import PortsOptions
from .subnets import NetworkSubnetArgument, Subnets

NETWORK, SUBNET, ROUTER, INTERFACE = "network", "subnet", "router", "router interface"
IPV6_MODES = {"ipv6_address_mode": "dhcpv6-stateful", "ipv6_ra_mode": "dhcpv6-stateful"}


class Topology(Subnets):
    params: PortsOptions

    def __init__(self, provider: NeutronProvider, params: PortsOptions) -> None:
        super().__init__(provider, params)
        self.router = self._ours(provider.mine("routers")) if self.network and self._has_routers else None

    @property
    def _has_routers(self) -> bool:
        return "router" in self.provider.extensions

    @cached_property
    def external(self) -> Resource:
        outside = [network for network in self.networks if network.get("router:external")]
        if self.params["external_network"] or len(outside) == 1:
            return self.provider.only("network", self.params["external_network"] or outside[0]["id"], outside)
        message = f"the cloud has {len(outside)} external networks: {format_list(map(label, outside))}"
        raise self.provider.refusal("network", "platform.external_network", message, "name the one to use")

    def current_items(self) -> Iterator[AnyItem]:
        if not self.network:
            return
        yield UntypedItem(NETWORK, self.marker.owner, "", self.network)
        attached = {ip["subnet_id"] for port in self._router_ports() for ip in port["fixed_ips"]}
        for cidr, subnet in self.subnets.items():
            ours = self.marker.owns(subnet["description"])
            yield UntypedItem(SUBNET, cidr, _settings(subnet["gateway_ip"], subnet["dns_nameservers"]), subnet, ours)
            if subnet["id"] in attached:
                yield UntypedItem(INTERFACE, cidr, "", subnet, ours)
        if self.router:
            yield UntypedItem(ROUTER, self.marker.owner, {"uplink": _uplink(self.router)}, self.router)

    def _router_ports(self) -> list[Resource]:
        return [port for port in self.provider.ports if self.router and port["device_id"] == self.router["id"]]

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.locate():
            for entry in self.params["subnets"]:
                self._compare_foreign(self.subnets[entry["cidr"]], entry)
            return
        if not self._has_routers:
            message = "this cloud has no routers, so a network of the cluster's own would have no way out"
            fix = "use one of its provider networks, and remove `platform.create_network`"
            raise self.provider.refusal("network", self.provider.cloud.name, message, fix)
        yield UntypedItem(NETWORK, self.marker.owner)
        uplink = self.external["id"] if self.params["external_network"] or self.params["public"] else None
        yield UntypedItem(ROUTER, self.marker.owner, {"uplink": uplink})
        for entry in self.params["subnets"]:
            gateway = entry["gateway"] or str(ip_network(entry["cidr"])[1])
            is_ours = self.marker.owns(
                self.subnets.get(entry["cidr"], {"description": str(self.marker)})["description"]
            )
            yield UntypedItem(
                SUBNET, entry["cidr"], _settings(gateway, self._nameservers(entry["cidr"])), owned=is_ours
            )
            yield UntypedItem(INTERFACE, entry["cidr"])

    def learn(self) -> None:
        """What an install-config needs to know."""
        facts, cidrs = self.provider.facts, [entry["cidr"] for entry in self.params["subnets"]]
        if cidrs and all(cidr in self.subnets for cidr in cidrs):
            facts["subnets"] = {cidr: self.subnets[cidr]["id"] for cidr in cidrs}
            facts["network"] = self.subnets[cidrs[0]]["network_id"]
        if self.params["external_network"] or self.params["public"]:
            with suppress(FindingError):  # a lent address needs no name for its network
                facts["external_network"] = self.external["name"]

    def _nameservers(self, cidr: str) -> list[str]:
        return of_family(self.params["nameservers"], family(cidr))

    def _compare_foreign(self, subnet: Resource, entry: NetworkSubnetArgument) -> None:
        provider, wanted, given = self.provider, self._nameservers(subnet["cidr"]), subnet["dns_nameservers"]
        network = next(network for network in self.networks if network["id"] == subnet["network_id"])
        if wanted and set(wanted) != set(given):
            message = f"it hands out the nameservers {format_list(given) or 'of the cloud'}, not {format_list(wanted)}"
            provider.warn(
                "nameservers", f"subnet {label(subnet)}", message, "correct the subnet, or `networks.nameservers`"
            )
        if entry["gateway"] not in (None, subnet["gateway_ip"]):
            message = f"its gateway is {subnet['gateway_ip']}, not {entry['gateway']}"
            provider.warn("gateway", f"subnet {label(subnet)}", message, "correct the subnet, or `networks.gateway`")
        if not subnet["enable_dhcp"]:
            provider.warn("disabled", f"subnet {label(subnet)}", "its DHCP is off", "turn it on")
        if (self.params["mtu"] or 0) > network["mtu"]:
            message = f"its MTU is {network['mtu']}, not {self.params['mtu']}"
            provider.warn("mtu", f"network {label(network)}", message, "correct `networks.mtu`")

    def review(self, changes: Changes, leaving: set[str]) -> None:
        """`leaving` holds the ids of our ports that go or move."""
        for change in changes.of(SUBNET, "delete"):
            users = [
                port
                for port in self.provider.ports
                if any(ip["subnet_id"] == change.found["id"] for ip in port["fixed_ips"])
                and port["id"] not in leaving
                and self._keeps_its_subnet(port)
            ]
            if users:
                message = f"ports that are not ours still use it: {format_list(map(label, users))}"
                self.provider.fault("in_use", f"subnet {change.item.name}", message, "delete them first")
        own = {subnet["id"] for subnet in self.subnets.values() if self.marker.owns(subnet["description"])}
        if changes.of(NETWORK, "delete"):
            others = {subnet["id"] for subnet in self.subnets.values()} - own
            others |= {ip["subnet_id"] for port in self._router_ports() for ip in port["fixed_ips"]} - own
            if others:
                message = f"subnets that are not ours use it or its router: {format_list(sorted(others))}"
                self.provider.fault("in_use", f"network {self.marker.owner}", message, "remove them first")

    def _keeps_its_subnet(self, port: Resource) -> bool:
        """Our own balancers go first in a teardown, and Neutron removes its own ports."""
        owner = port["device_owner"]
        if owner == "Octavia" or port["name"].startswith("ovn-lb-vip-"):
            return all(port["id"] != balancer["vip_port_id"] for balancer in self._octavia.our_balancers())
        is_foreign_router = "router" in owner and port not in self._router_ports()
        return is_foreign_router or not owner.startswith(("network:", "ovn-lb-hm:"))

    @cached_property
    def _octavia(self) -> OctaviaApi:
        return OctaviaApi(self.provider)

    def build(self, changes: Changes, fixed: Iterable[str], infra_id: str | None) -> None:
        name = self.params["network"] or self.marker.owner
        names = {"network": name, "router": name}
        if infra_id:
            names = {
                "network": self.params["network"] or f"{infra_id}-network",
                "router": f"{infra_id}-external-router",
            }
        if changes.of(NETWORK, "create"):
            mtu = {"mtu": self.params["mtu"]} if self.params["mtu"] else {}
            self.network = self._create("network", name=names["network"], **mtu)
        for change in changes.of(SUBNET, "create", "update"):
            cidr, settings = change.item.name, change.item.value
            if change.before:
                self.provider.send("PUT", f"subnets/{change.found['id']}", {"subnet": settings})
            elif self.network:
                modes = IPV6_MODES if family(cidr) == 6 else {}
                # Clear of every fixed address, so that Neutron's own DHCP port cannot take a node's.
                first, last = free_range(cidr, [*fixed, settings["gateway_ip"], *settings["dns_nameservers"]])
                pools = [{"start": first, "end": last}]
                where = {
                    "network_id": self.network["id"],
                    "cidr": cidr,
                    "ip_version": family(cidr),
                    "allocation_pools": pools,
                }
                is_first = cidr == self.params["subnets"][0]["cidr"]
                called = f"{infra_id}-nodes" if infra_id and is_first else f"{infra_id or name}-{cidr}"
                self.subnets[cidr] = self._create("subnet", name=called, **where, **settings, **modes)
        for change in changes.of(ROUTER, "create", "update"):
            uplink = {"network_id": change.item.value["uplink"]} if change.item.value["uplink"] else {}
            if change.before:
                self.provider.send(
                    "PUT", f"routers/{change.found['id']}", {"router": {"external_gateway_info": uplink}}
                )
            else:
                self.router = self._create("router", name=names["router"], external_gateway_info=uplink or None)
        for change in changes.of(INTERFACE, "create"):
            self._interface("add", self.subnets[change.item.name])

    def dismantle(self, changes: Changes) -> None:
        for change in changes.of(INTERFACE, "delete"):
            self._interface("remove", change.found)
        for kind in (ROUTER, SUBNET, NETWORK):
            for change in changes.of(kind, "delete"):
                self.provider.send("DELETE", f"{kind}s/{change.found['id']}")

    def _create(self, kind: str, **values: object) -> Resource:
        return dict(self.provider.send("POST", f"{kind}s", {kind: {**values, "description": str(self.marker)}})[kind])

    def _interface(self, action: str, subnet: Resource) -> None:
        if self.router:
            self.provider.send(
                "PUT", f"routers/{self.router['id']}/{action}_router_interface", {"subnet_id": subnet["id"]}
            )


def _settings(gateway: str, nameservers: list[str]) -> Resource:
    return {"gateway_ip": gateway, "dns_nameservers": nameservers}


def _uplink(router: Resource) -> str | None:
    return (router["external_gateway_info"] or {}).get("network_id")
