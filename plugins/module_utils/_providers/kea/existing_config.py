"""The unmanaged configuration of a Kea: what it declares, and what would keep our reservations from working in it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from ipaddress import ip_network
from typing import Any, NamedTuple

from ..._core.addresses import as_address, as_mac
from ..._core.checks import host_dhcp
from ..._core.provider import Provider
from ..._dhcp import policy
from ..._dhcp.policy import AddressPool, ExistingReservation
from .config import KeaObject, values_in

IN_SUBNET = "reservations-in-subnet"
CLASS_KEYS = ("client-class", "client-classes")  # of a subnet or a shared network; the second is from Kea 2.7.5
BOOT_FILE_OPTION = 67


class KeaSubnet(NamedTuple):
    cidr: str
    declaration: KeaObject
    settings: ChainMap[str, Any]  # its own, then those of its shared network, then the server's

    @property
    def path(self) -> str:
        return self.declaration.opening.path

    @property
    def sets_boot_file(self) -> bool:
        """Return True if the subnet or its shared network has option 67, which wins over that of a class."""
        for level in self._levels_below_server:
            for option in level.get("option-data", ()):
                if option.get("name") == "boot-file-name" or option.get("code") == BOOT_FILE_OPTION:
                    return True
        return False

    @property
    def required_classes(self) -> list[str]:
        """Return the client classes to which the subnet is limited, if there are any."""
        for level in self._levels_below_server:
            for key in CLASS_KEYS:
                classes = level.get(key)
                if classes:
                    return [classes] if isinstance(classes, str) else list(classes)
        return []

    @property
    def unchecked_pools(self) -> list[AddressPool]:
        """Return the pools from which Kea gives out addresses without looking for a reservation."""
        if self.settings.get("reservations-out-of-pool") or self.settings.get("reservation-mode") == "out-of-pool":
            return [AddressPool.parse(pool["pool"]) for pool in self.declaration.get("pools", ())]
        return []

    @property
    def _levels_below_server(self) -> list[Mapping[str, Any]]:
        server = self.settings.maps[-1]
        return [level for level in self.settings.maps if level is not server]


class KeaConfiguration:
    """The packaged service's configuration for one address family."""

    def __init__(self, path: str, version: int) -> None:
        self.path = path
        self.subnets_key = f"subnet{version}"
        try:
            top: KeaObject = next(iter(values_in(path)), KeaObject())
            self.server: KeaObject = top.get(f"Dhcp{version}", KeaObject())
            self.is_readable = True
        except (ValueError, AttributeError):
            self.server = KeaObject()
            self.is_readable = False

    @property
    def is_in_use(self) -> bool:
        """Return True unless it is known to serve nobody, as the package's sample does, which has no interface."""
        return bool(self.interfaces) or not self.is_readable

    @property
    def interfaces(self) -> set[str]:
        return {name.partition("/")[0] for name in self.server.get("interfaces-config", {}).get("interfaces", ())}

    @property
    def subnets(self) -> Iterator[KeaSubnet]:
        if not self.is_in_use:
            return
        for parent in (self.server, *self.server.get("shared-networks", ())):
            for declaration in parent.get(self.subnets_key, ()):
                cidr = str(ip_network(declaration["subnet"].replace(" ", ""), strict=False))
                yield KeaSubnet(cidr, declaration, ChainMap(declaration, parent, self.server))

    def subnet(self, cidr: str) -> KeaSubnet | None:
        return next((subnet for subnet in self.subnets if subnet.cidr == cidr), None)

    def reservations(self, cidr: str) -> Iterator[ExistingReservation]:
        """Yield the global reservations and those of this subnet."""
        if not self.is_in_use:
            return
        hosts = list(self.server.get("reservations", ()))
        subnet = self.subnet(cidr)
        if subnet:
            hosts += subnet.declaration.get("reservations", ())
        for host in hosts:
            mac = as_mac(host.get("hw-address", "")) or ""
            for address in host.get("ip-addresses") or [host.get("ip-address", "")]:
                yield ExistingReservation(mac, as_address(address) or "", host.opening.path)

    def require_usable_subnet(
        self, provider: Provider, cidr: str, nodes_by_address: Mapping[str, str], has_pool: bool
    ) -> None:
        """Report what would keep these reservations, and our pool if there is one, from working in a subnet."""
        overlapping = [subnet for subnet in self.subnets if ip_network(subnet.cidr).overlaps(ip_network(cidr))]
        subnet = self.subnet(cidr)
        if overlapping and (not subnet or len(overlapping) > 1):
            declared = [other.cidr for other in overlapping]
            provider.report(
                host_dhcp.KEA_HAS_OVERLAPPING_SUBNET.about(cidr, path=overlapping[0].path, declared=declared)
            )
            return
        if "hw-address" not in self.server.get("host-reservation-identifiers", ["hw-address"]):
            provider.report(host_dhcp.KEA_IGNORES_MACS.about(cidr, path=self.path))
        if not subnet:
            return
        if ignores_subnet_reservations(subnet.settings):
            provider.report(host_dhcp.KEA_IGNORES_SUBNET_RESERVATIONS.about(cidr, path=subnet.path))
        if has_pool:
            provider.report(host_dhcp.POOL_IN_UNMANAGED_SUBNET.about(cidr, path=subnet.path))
        policy.require_outside_pools(provider, nodes_by_address, subnet.unchecked_pools, subnet.path)
        if subnet.required_classes:
            provider.report(
                host_dhcp.KEA_SUBNET_NEEDS_CLASS.about(cidr, path=subnet.path, classes=subnet.required_classes)
            )


def ignores_subnet_reservations(settings: Mapping[str, Any]) -> bool:
    """Return True if these settings tell Kea not to look at the reservations within a subnet."""
    return settings.get(IN_SUBNET) is False or settings.get("reservation-mode") in ("global", "disabled", "off")
