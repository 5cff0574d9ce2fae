"""Serves DHCP from Proxmox's own SDN: a simple zone, a vnet, its subnets, and an IPAM mapping for each node.

A zone cannot carry an ownership marker, so its name is one: a hash of the cluster's full name. All that is in the zone
belongs to the cluster. `sdn_config.py` reads, `sdn_writes.py` writes, and `sdn_hosts.py` checks the hosts' reloads.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from ..._core import dependencies
from ..._core.addresses import family, free_range, of_family, within
from ..._core.changes import UNKNOWN, AnyItem, Changes
from ..._core.checks import proxmox, proxmox_sdn
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._core.options import SubnetArgument
from ..._core.roles import CONTROL_PLANE
from . import datacenter, hosts, sdn_config, sdn_hosts
from .client import AUDIT_DATACENTER, ProxmoxPrivilege, has_succeeded
from .names import vnet_name, zone_name
from .options import ProxmoxSdnOptions
from .provider import ProxmoxProvider
from .sdn_config import SdnObject
from .sdn_items import (
    ApiObject,
    ProxmoxBridge,
    ProxmoxMapping,
    ProxmoxSubnet,
    ProxmoxUnappliedSdn,
    ProxmoxVnet,
    ProxmoxZone,
    SdnSubnetSettings,
    SdnVnetSettings,
    SdnZoneSettings,
    subnet_settings,
    zone_settings,
)
from .sdn_writes import ProxmoxSdnWriter
from .vm import ProxmoxVm

VNET_NAME = re.compile(r"(?!vmbr)[a-zA-Z][a-zA-Z0-9]{1,7}")


class ProxmoxSdnProvider(ProxmoxProvider):
    params: ProxmoxSdnOptions
    options_class = ProxmoxSdnOptions
    section = "dhcp"
    state_suffix = "nics"  # it only reads the state of proxmox_nics, which moves the NICs to the vnet
    allows_duplicates = False
    housekeeping_kinds = (ProxmoxMapping.kind, ProxmoxUnappliedSdn.kind, ProxmoxBridge.kind)

    @cached_property
    def zone(self) -> str:
        return zone_name(self.cluster)

    @cached_property
    def vnet(self) -> str:
        return self.params["bridge"] or vnet_name(self.cluster)

    @cached_property
    def _node_hosts(self) -> list[str]:
        return sorted({node_vm.vm.host for node_vm in self.guests.node_vms})

    # Reading.

    def datacenter_paths(self) -> list[str]:
        self.api.require_privileges([ProxmoxPrivilege("SDN.Allocate", "/sdn"), ProxmoxPrivilege("SDN.Audit", "/sdn")])
        paths = ["/version", sdn_config.ZONES, sdn_config.VNETS, sdn_config.CONTROLLERS]
        if self.api.has_privilege(*AUDIT_DATACENTER):
            paths.append(datacenter.OPTIONS)
        return paths

    def guest_paths(self, vms: list[ProxmoxVm]) -> list[str]:
        paths = sdn_config.dependent_paths(self.api)
        if any(zone["zone"] == self.zone for zone in sdn_config.list_objects(self.api, sdn_config.ZONES)):
            paths.append(sdn_config.IPAM)
            paths += [sdn_hosts.zone_status_path(vm.host, self.zone) for vm in vms]
        return paths

    def current_items(self) -> Iterator[AnyItem]:
        self.read_guests()
        self._objects = sdn_config.read_objects(self.api)
        self._own_objects = [found for found in self._objects if found.zone == self.zone]
        for found in self._objects:
            item = self._existing_item(found)
            if item:
                yield item
        if any(found.is_pending for found in self._own_objects):
            yield ProxmoxUnappliedSdn("changes of ours that are not applied yet", "")
        # A reload that failed leaves no other trace than a bridge that is not up.
        self._broken_bridges = self._read_broken_bridges() if self._is_vnet_applied() else {}
        for host, status in self._broken_bridges.items():
            yield ProxmoxBridge(f"{self.vnet} on {host}", status)
        self._mappings = self._read_mappings() if self._own_objects else {}
        yield from self._existing_mappings()

    def _existing_item(self, found: SdnObject) -> AnyItem | None:
        kind, name, fields = found
        if found.is_deleted:
            return None
        if found.zone != self.zone:
            is_vnet = kind == ProxmoxVnet.kind  # only a vnet's name can be in our way
            return ProxmoxVnet(name, SdnVnetSettings(zone=found.zone), fields, owned=False) if is_vnet else None
        if kind == ProxmoxZone.kind:
            return ProxmoxZone(name, zone_settings(fields), fields)
        if kind == ProxmoxVnet.kind:
            return ProxmoxVnet(name, SdnVnetSettings(alias=fields.get("alias")), fields)
        return ProxmoxSubnet(name, subnet_settings(fields), fields)

    def _is_vnet_applied(self) -> bool:
        vnets = [found for found in self._own_objects if (found.kind, found.name) == (ProxmoxVnet.kind, self.vnet)]
        return any(not vnet.is_pending for vnet in vnets)

    def _read_broken_bridges(self) -> dict[str, str]:
        return sdn_hosts.broken_bridges(self.api, self._node_hosts, self.zone, self.vnet)

    def _read_mappings(self) -> dict[str, ApiObject]:
        in_zone = [mapping for mapping in self.api.get(sdn_config.IPAM) if mapping["zone"] == self.zone]
        return {mapping["ip"]: mapping for mapping in in_zone if not mapping.get("gateway")}

    def _existing_mappings(self) -> Iterator[ProxmoxMapping]:
        """Yield the zone's mappings. Proxmox makes one of its own, with the VM's id, whenever a NIC joins the vnet."""
        our_macs = {mac for node_vm in self.guests.node_vms for mac in node_vm.vm.macs(node_vm.nic)}
        for address, mapping in self._mappings.items():
            if "vmid" not in mapping:
                yield ProxmoxMapping(address, mapping["mac"], mapping)
            elif mapping["mac"].lower() in our_macs or self.guests.state.of(int(mapping["vmid"])):
                # Even a right one is replaced: once its VM has left the list, nothing would say that it is ours.
                yield ProxmoxMapping(address, f"{mapping['mac']}, chosen by Proxmox", mapping)
            else:
                yield ProxmoxMapping(address, mapping["mac"], mapping, owned=False)

    # What should exist.

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        if not VNET_NAME.fullmatch(self.vnet):
            raise FindingError(proxmox_sdn.VNET_NAME_INVALID.about("platform.bridge", name=self.vnet))
        yield ProxmoxZone(self.zone, SdnZoneSettings(dhcp="dnsmasq", ipam="pve", mtu=self.params["mtu"]))
        yield ProxmoxVnet(self.vnet, SdnVnetSettings(alias=str(self.marker)))
        for host in self._broken_bridges:
            yield ProxmoxBridge(f"{self.vnet} on {host}", sdn_hosts.BRIDGE_IS_UP)
        for subnet in self.params["subnets"]:
            yield ProxmoxSubnet(subnet["cidr"], self._desired_subnet(subnet))
        yield from self._desired_mappings()
        self._report_limits()

    def _desired_subnet(self, subnet: SubnetArgument) -> SdnSubnetSettings:
        cidr, gateway = subnet["cidr"], subnet["gateway"]
        if not gateway:
            raise FindingError(proxmox_sdn.GATEWAY_MISSING.about(cidr))
        # Without a range Proxmox serves nothing, although only mapped MACs are ever answered.
        pool = list(self.params["pool"])
        if not pool or not within(pool[0], cidr):
            taken = [address for node in self.params["nodes"] for address in node["addresses"]]
            pool = list(free_range(cidr, [*taken, *self.params["keep_free"], gateway]))
        dns_server = next(iter(of_family(self.params["nameservers"], family(cidr))), None)
        return {"gateway": gateway, "dhcp-dns-server": dns_server, "dhcp-range": pool, "snat": self._snat(cidr)}

    def _snat(self, cidr: str) -> int | None:
        """Return 1 if the host should masquerade a subnet. Unless the user chose, the subnet keeps its setting."""
        if self.params["snat"] is not None:
            return 1 if self.params["snat"] else None
        for kind, name, fields in self._own_objects:
            if (kind, name) == (ProxmoxSubnet.kind, cidr) and subnet_settings(fields)["snat"]:
                return 1
        self.report(proxmox_sdn.NO_ROUTE_TO_VNET.about(cidr))
        return None

    def _desired_mappings(self) -> Iterator[ProxmoxMapping]:
        # A mapping is read at the VM's next start, and matches only in the letter case that the NIC's line then has.
        written_macs = {node["name"]: vm.read(f"{nic}.mac") for node, vm, nic, __ in self.guests.node_vms}
        for node in self.params["nodes"]:
            mac = written_macs.get(node["name"], "")
            if node["mac"] is not None and node["mac"] != mac.lower():
                mac = node["mac"].upper()
            for address in node["addresses"]:
                if mac or address in self._mappings:
                    yield ProxmoxMapping(address, mac or UNKNOWN)

    def _report_limits(self) -> None:
        self.report(proxmox_sdn.LIMITED_OPTIONS.about(self.vnet))
        if self.api.has_privilege(*AUDIT_DATACENTER):
            for host in self._node_hosts:
                if datacenter.may_drop_dhcp(self.api, host):
                    self.report(proxmox_sdn.HOST_FIREWALL_DROPS_DHCP.about(host, vnet=self.vnet))
        if len(self._node_hosts) > 1:
            self.report(proxmox_sdn.VMS_ON_SEVERAL_HOSTS.about(self.vnet, hosts=self._node_hosts))

    # Safety.

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, ProxmoxVnet):
            yield Dependency(dependencies.NETWORK, dependencies.ALL_NODES, item.name, CONTROL_PLANE)
        elif isinstance(item, ProxmoxSubnet) and item.value["gateway"]:
            yield Dependency(dependencies.GATEWAY, item.name, item.value["gateway"])
        elif isinstance(item, ProxmoxMapping) and "vmid" not in (item.handle or {}):  # one with an id is Proxmox's own
            nodes = self._nodes_by_address_or_mac
            node = nodes.get(item.name) or nodes.get(item.value.lower()) or item.name
            yield from dependencies.of_reservation(node, item.value, [item.name])

    @cached_property
    def _nodes_by_address_or_mac(self) -> dict[str, str]:
        nodes = {vm.read(f"{nic}.mac").lower(): node["name"] for node, vm, nic, __ in self.guests.node_vms}
        for node in self.params["nodes"]:
            nodes.update(dict.fromkeys(node["addresses"], node["name"]))
        return nodes

    def review(self, changes: Changes) -> None:
        if _needs_apply(changes):
            sdn_config.require_no_other_changes(self._objects, self.zone)
            self._review_hosts()
        new_macs = {change.item.value for change in changes.of(ProxmoxMapping, "create", "update")}
        for node_vm in self.guests.node_vms:
            if node_vm.vm.is_running and node_vm.vm.read(f"{node_vm.nic}.mac") in new_macs:
                self.report(proxmox_sdn.MAPPING_NEEDS_RESTART.about(node_vm.vm))
        for change in changes.of(ProxmoxVnet, "delete"):
            self._check_vnet_is_unused(change.item.name)

    def _review_hosts(self) -> None:
        self.api.prefetch([hosts.HOSTS])
        to_see_reloads = [ProxmoxPrivilege("Sys.Audit", f"/nodes/{host}") for host in hosts.online(self.api)]
        self.api.require_privileges(to_see_reloads)
        self.report_all(sdn_hosts.check_all_online(self.api))
        self.report_all(sdn_hosts.check_nothing_staged(self.api))
        if self.present:
            self.report_all(sdn_hosts.check_dnsmasq(self.api))

    def _check_vnet_is_unused(self, vnet: str) -> None:
        """Report the guests on a vnet, apart from those that proxmox_nics is about to move."""
        ours = {saved.vmid for saved in self.guests.state.all if saved.setting.endswith(".bridge")}
        ours.update(node_vm.vm.id for node_vm in self.guests.node_vms)
        users = []
        for vm in self.guests.read_all(self.report):
            if vm.id not in ours and any(vnet in vm.active_and_pending(nic, "bridge") for nic in vm.nic_names):
                users.append(vm)
        if users:
            self.report(proxmox_sdn.VNET_IN_USE.about(vnet, guests=users))

    # Writing.

    def write(self, changes: Changes) -> None:
        writer = ProxmoxSdnWriter(self.api, self.zone, self.vnet)
        if changes.of(ProxmoxUnappliedSdn):
            writer.release_stale_lock()
        writer.remove_mappings(changes)
        writer.edit_objects(changes)
        if _needs_apply(changes):
            self._wait_for_apply(*writer.start_apply())
        writer.add_mappings(changes, self._mappings)

    def _wait_for_apply(self, task: str, earlier_reloads: dict[str, list[str]]) -> None:
        self.waiting_for("Proxmox to reload its networks")
        status = self.api.wait_for_task(task)
        if not has_succeeded(status):
            raise FindingError(proxmox.TASK_FAILED.about(task, status=status))
        errors = list(sdn_hosts.wait_for_reloads(self.api, earlier_reloads))
        self.report_all(errors)
        if not errors:
            for host, status in self._read_broken_bridges().items():
                self.report(proxmox_sdn.BRIDGE_NOT_UP.about(host, vnet=self.vnet, status=status))


def _needs_apply(changes: Changes) -> bool:
    """Return True unless only mappings change, which take effect at once."""
    return any(not isinstance(change.item, ProxmoxMapping) for change in changes)
