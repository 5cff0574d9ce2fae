"""The network, subnets and router that the ports sit on: found, or made on request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from ipaddress import ip_network

from ..addresses import family, free_range, of_family, within
from ..changes import Changes, Item
from ..findings import listed
from .neutron import NeutronProvider, Resource, label
from .port_options import NetworkSubnetArgument, PortsOptions

NETWORK, SUBNET, ROUTER, INTERFACE = "network", "subnet", "router", "router interface"
IPV6_MODES = {"ipv6_address_mode": "dhcpv6-stateful", "ipv6_ra_mode": "dhcpv6-stateful"}


class Topology:
    def __init__(self, provider: NeutronProvider, params: PortsOptions) -> None:
        self.provider, self.params, self.mark = provider, params, provider.mark
        self.networks = provider.visible("networks")
        self.network = self._ours(self.networks)
        self.subnets: dict[str, Resource] = {}  # by CIDR; one that is still to be made is missing
        self.builds = bool(self.network)
        self.all_subnets = provider.visible("subnets")
        self.router = self._ours(provider.mine("routers")) if self.network else None

    def _ours(self, resources: list[Resource]) -> Resource | None:
        project = self.provider.cloud.project
        in_project = (resource for resource in resources if resource["project_id"] == project)
        return next((resource for resource in in_project if self.mark.owns(resource["description"])), None)

    @cached_property
    def external(self) -> Resource:
        outside = [network for network in self.networks if network.get("router:external")]
        if self.params["external_network"] or len(outside) == 1:
            return self.provider.only("network", self.params["external_network"] or outside[0]["id"], outside)
        message = f"the cloud has {len(outside)} external networks: {listed(map(label, outside))}"
        raise self.provider.refusal("network", "platform.external_network", message, "name the one to use")

    def cidr_of(self, address: str) -> str | None:
        return next((entry["cidr"] for entry in self.params["subnets"] if within(address, entry["cidr"])), None)

    def observe(self) -> Iterator[Item]:
        if not self.network:
            return
        yield Item(NETWORK, self.mark.owner, "", self.network)
        attached = {ip["subnet_id"] for port in self._router_ports() for ip in port["fixed_ips"]}
        for subnet in self.all_subnets:
            if subnet["network_id"] == self.network["id"]:
                ours = self.mark.owns(subnet["description"])
                self.subnets[subnet["cidr"]] = subnet
                yield Item(
                    SUBNET, subnet["cidr"], _settings(subnet["gateway_ip"], subnet["dns_nameservers"]), subnet, ours
                )
                if subnet["id"] in attached:
                    yield Item(INTERFACE, subnet["cidr"], "", subnet, ours)
        if self.router:
            yield Item(ROUTER, self.mark.owner, {"uplink": _uplink(self.router)}, self.router)

    def _router_ports(self) -> list[Resource]:
        return [port for port in self.provider.ports if self.router and port["device_id"] == self.router["id"]]

    def want(self) -> Iterator[Item]:
        if not self.network:
            for entry in self.params["subnets"]:
                self._find(entry)
            self.builds = bool(self.params["create_network"]) and not self.subnets
            missing = [entry["cidr"] for entry in self.params["subnets"] if entry["cidr"] not in self.subnets]
            if missing and not self.builds:
                fix = "correct `networks.machine` or `platform.network`, or set `platform.create_network: true`"
                raise self.provider.refusal("subnet", missing[0], "the cloud has no subnet with this range there", fix)
        if not self.builds:
            return
        yield Item(NETWORK, self.mark.owner)
        uplink = self.external["id"] if self.params["external_network"] or self.params["public"] else None
        yield Item(ROUTER, self.mark.owner, {"uplink": uplink})
        for entry in self.params["subnets"]:
            gateway = entry["gateway"] or str(ip_network(entry["cidr"])[1])
            yield Item(SUBNET, entry["cidr"], _settings(gateway, self._nameservers(entry["cidr"])))
            yield Item(INTERFACE, entry["cidr"])

    def _nameservers(self, cidr: str) -> list[str]:
        return of_family(self.params["nameservers"], family(cidr))

    def _find(self, entry: NetworkSubnetArgument) -> None:
        provider, cidr, name = self.provider, entry["cidr"], entry["network"] or self.params["network"]
        is_known = any(name in (network["id"], network["name"]) for network in self.networks)
        if self.params["create_network"] and not (name and is_known):
            return
        if name:
            ids = [provider.only("network", name, self.networks)["id"]]
        else:
            project = provider.cloud.project
            ids = [network["id"] for network in self.networks if network["project_id"] == project or network["shared"]]
        candidates = [subnet for subnet in self.all_subnets if subnet["network_id"] in ids]
        found = [subnet for subnet in candidates if subnet["cidr"] == cidr]
        if self.params["subnet"] and entry is self.params["subnets"][0]:
            chosen = provider.only("subnet", self.params["subnet"], candidates)
            found = [chosen] if chosen["cidr"] == cidr else []
        if len(found) > 1:
            message = f"several subnets have this range: {listed(map(label, found))}"
            raise provider.refusal("subnet", cidr, message, "set `platform.network` or `platform.subnet`")
        if not found and self.params["create_network"]:
            message = f"someone else's network has this name, and no subnet {cidr}"
            raise provider.refusal("conflict", name, message, "choose another `platform.network`")
        if found:
            self.subnets[cidr] = found[0]
            self._compare_foreign(found[0], entry)

    def _compare_foreign(self, subnet: Resource, entry: NetworkSubnetArgument) -> None:
        provider, wanted, given = self.provider, self._nameservers(subnet["cidr"]), subnet["dns_nameservers"]
        network = next(network for network in self.networks if network["id"] == subnet["network_id"])
        if wanted and set(wanted) != set(given):
            message = f"it hands out the nameservers {listed(given) or 'of the cloud'}, not {listed(wanted)}"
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
                and (not port["device_owner"].startswith("network:") or self._is_foreign_router(port))
            ]
            if users:
                message = f"ports that are not ours still use it: {listed(map(label, users))}"
                self.provider.fault("in_use", f"subnet {change.item.name}", message, "delete them first")
        own = {subnet["id"] for subnet in self.subnets.values() if self.mark.owns(subnet["description"])}
        if changes.of(NETWORK, "delete"):
            others = {subnet["id"] for subnet in self.subnets.values()} - own
            others |= {ip["subnet_id"] for port in self._router_ports() for ip in port["fixed_ips"]} - own
            if others:
                message = f"subnets that are not ours use it or its router: {listed(sorted(others))}"
                self.provider.fault("in_use", f"network {self.mark.owner}", message, "remove them first")

    def _is_foreign_router(self, port: Resource) -> bool:
        return "router" in port["device_owner"] and port not in self._router_ports()

    def build(self, changes: Changes, fixed: Iterable[str]) -> None:
        name = self.params["network"] or self.mark.owner
        if changes.of(NETWORK, "create"):
            mtu = {"mtu": self.params["mtu"]} if self.params["mtu"] else {}
            self.network = self._create("network", name=name, **mtu)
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
                self.subnets[cidr] = self._create("subnet", name=f"{name}-{cidr}", **where, **settings, **modes)
        for change in changes.of(ROUTER, "create", "update"):
            uplink = {"network_id": change.item.value["uplink"]} if change.item.value["uplink"] else {}
            if change.before:
                self.provider.send(
                    "PUT", f"routers/{change.found['id']}", {"router": {"external_gateway_info": uplink}}
                )
            else:
                self.router = self._create("router", name=name, external_gateway_info=uplink or None)
        for change in changes.of(INTERFACE, "create"):
            self._interface("add", self.subnets[change.item.name])

    def dismantle(self, changes: Changes) -> None:
        for change in changes.of(INTERFACE, "delete"):
            self._interface("remove", change.found)
        for kind in (ROUTER, SUBNET, NETWORK):
            for change in changes.of(kind, "delete"):
                self.provider.send("DELETE", f"{kind}s/{change.found['id']}")

    def _create(self, kind: str, **values: object) -> Resource:
        return dict(self.provider.send("POST", f"{kind}s", {kind: {**values, "description": str(self.mark)}})[kind])

    def _interface(self, action: str, subnet: Resource) -> None:
        if self.router:
            self.provider.send(
                "PUT", f"routers/{self.router['id']}/{action}_router_interface", {"subnet_id": subnet["id"]}
            )


def _settings(gateway: str, nameservers: list[str]) -> Resource:
    return {"gateway_ip": gateway, "dns_nameservers": nameservers}


def _uplink(router: Resource) -> str | None:
    return (router["external_gateway_info"] or {}).get("network_id")
