"""The base classes of the Proxmox providers.

This package has five providers: `nics.py`, `cloud_init.py`, `firewall.py`, `rules_info.py` and `sdn.py`. Each starts by
finding the nodes' guests and their NICs, which this file does. Proxmox cannot put an ownership marker on a guest's
settings, so `settings.py` saves each value that it replaces in `state.py`, and restores it in a teardown. No provider
creates, deletes, starts or stops a guest. `survey.py` lists guests for `init`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, cast

from ..._core.changes import AnyItem, Changes
from ..._core.checks import common, proxmox
from ..._core.dependencies import Dependency
from ..._core.findings import Finding, FindingError
from ..._core.options import VmArgument
from ..._core.provider import Provider
from . import hosts, lines, settings
from .client import AUDIT_DATACENTER, ProxmoxClient
from .guests import ProxmoxGuests, ProxmoxNodeVm
from .identity import check_identities
from .names import object_name
from .options import ProxmoxGuestOptions, ProxmoxNetworkArguments
from .state import GROUPS, ProxmoxState
from .vm import ProxmoxNetwork, ProxmoxVm

NIC_KEYS = ("mac", "bridge", "tag", "firewall")  # the parts of a NIC's line that decide what the providers do


class ProxmoxReader(Provider):
    """Finds the nodes' guests. A subclass calls `read_guests` first, and then uses `guests`.

    Each request costs a round trip, so `read_guests` fetches in two rounds of parallel requests. A subclass adds its
    own paths to those rounds through `datacenter_paths` and `guest_paths`.
    """

    params: ProxmoxGuestOptions
    state_suffix: ClassVar[str]  # ends the name of the security group that holds the state; Proxmox stores it
    guests: ProxmoxGuests

    @cached_property
    def api(self) -> ProxmoxClient:
        return ProxmoxClient(self.params)

    def datacenter_paths(self) -> list[str]:
        """Return the paths to fetch in the first round. Raise an error if the credentials may not read them."""
        return []

    def guest_paths(self, vms: list[ProxmoxVm]) -> list[str]:
        """Return the paths to fetch in the second round, given the first round's responses and the nodes' guests."""
        return []

    def is_on_machine_network(self, node: VmArgument, address: str) -> bool:
        """Return True if a NIC with this IP address is the node's NIC on the machine network."""
        return address in node["addresses"]

    def read_guests(self) -> None:
        """Set `guests`, and report each node whose guest or NIC is missing or unclear."""
        # The first request goes alone, so that a server that fails is not sent many.
        if not any("VM.Audit" in granted for granted in self.api.privileges.values()):
            raise FindingError(proxmox.NO_VM_VISIBLE.about(self.api.endpoint))
        paths = [hosts.GUESTS, *self.datacenter_paths()]
        if self.api.has_privilege(*AUDIT_DATACENTER):
            paths.append(GROUPS)
        self.api.prefetch(paths)
        state = ProxmoxState(self.api, self.marker, object_name(self.cluster, self.state_suffix))
        nodes = self.params["nodes"] if self.present else []
        self.guests = ProxmoxGuests(self.api, state, {node["vm"] or node["name"] for node in nodes})

        matches = self._find_guests(nodes)
        vms = [vm for __, vm in matches]
        hosts.refresh_status(self.api, vms + [vm for vm in self.guests.changed_earlier() if vm.status != "unknown"])
        config_paths = [path for vm in vms for path in vm.config_paths]
        self.api.prefetch(config_paths + self.guest_paths(vms))
        for node, vm in matches:
            network = self._described_networks[node["name"]]
            nic = self._find_nic(node, vm, network.bridge)
            if nic:
                self.guests.node_vms.append(ProxmoxNodeVm(node, vm, nic, network))

    def _find_guests(self, nodes: list[VmArgument]) -> list[tuple[VmArgument, ProxmoxVm]]:
        matches, not_created = [], []
        for node in nodes:
            vms = self.guests.find(node["vm"] or node["name"])
            if len(vms) > 1:
                self.report(proxmox.SEVERAL_VMS.about(node["name"], section=self.section, vms=vms))
            elif vms:
                matches.append((node, vms[0]))
            else:
                not_created.append(node["name"])
        if not_created:
            self.report(common.VM_NOT_CREATED.about(not_created))
        return matches

    @cached_property
    def _described_networks(self) -> dict[str, ProxmoxNetwork]:
        """Return the bridge and the VLAN that the options give each node."""
        params = cast(ProxmoxNetworkArguments, self.params)  # not every module takes `vlan` and `node_networks`
        default = ProxmoxNetwork(params["bridge"] or "", str(params.get("vlan") or ""))
        networks = {node["name"]: default for node in params["nodes"]}
        for own in params.get("node_networks") or ():
            networks[own["name"]] = ProxmoxNetwork(own["bridge"] or default.bridge, str(own["vlan"] or default.tag))
        return networks

    def _find_nic(self, node: VmArgument, vm: ProxmoxVm, bridge: str) -> str | None:
        name, section = node["name"], self.section
        if not vm.nic_names:
            self.report(proxmox.NO_NIC.about(name, section=section, vm=vm))
            return None
        candidates = self._candidate_nics(node, vm, bridge)
        if len(candidates) != 1:
            self.report(proxmox.NIC_UNCLEAR.about(name, section=section, vm=vm, nics=vm.nic_names))
            return None
        nic = candidates[0]
        if nic not in vm.nics:
            self.report(proxmox.NIC_TO_BE_REMOVED.about(name, section=section, vm=vm, nic=nic))
            return None
        active = vm.active_nics.get(nic, {})
        pending = [key for key in NIC_KEYS if lines.part_of(active, key) != vm.read(f"{nic}.{key}")]
        if pending:
            self.report(proxmox.NIC_CHANGE_PENDING.about(name, vm=vm, nic=nic, keys=pending))
        return nic

    def _candidate_nics(self, node: VmArgument, vm: ProxmoxVm, bridge: str) -> list[str]:
        """Narrow a guest's NICs down by name, MAC or bridge, and then by IP address."""
        nics = vm.nic_names
        if node["nic"]:
            candidates = [nic for nic in nics if node["nic"] in (nic, nic.removeprefix("net"), vm.active(nic, "name"))]
        else:
            with_mac = [nic for nic in nics if node["mac"] in vm.macs(nic)]
            on_bridge = [nic for nic in nics if bridge and bridge in vm.active_and_pending(nic, "bridge")]
            candidates = with_mac or on_bridge or nics
        with_address = []
        for nic in candidates:
            if any(self.is_on_machine_network(node, fixed.ip) for fixed in vm.addresses(nic)):
                with_address.append(nic)
        return with_address or candidates

    def report_all(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.report(finding)


class ProxmoxProvider(ProxmoxReader):
    """A Proxmox provider that writes. It refuses a guest that may be someone else's, and implements `write`."""

    allows_duplicates = True

    @abstractmethod
    def write(self, changes: Changes) -> None:
        """Write the changes, as `Provider.apply` describes. Nothing that was prefetched is used from here on."""

    def read_guests(self) -> None:
        super().read_guests()
        self.report_all(check_identities(self.guests))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        return settings.dependencies_of(self.guests, item)

    def apply(self, changes: Changes) -> None:
        self.api.forget_prefetched()  # rules are deleted by position, so what is read from here on must be fresh
        self.write(changes)


class ProxmoxSettingsProvider(ProxmoxProvider):
    """A Proxmox provider whose only items are settings of guests. It implements `wanted_settings`."""

    @abstractmethod
    def wanted_settings(self) -> settings.WantedSettings:
        """Return the value that each managed setting should have. One that is left out gets its saved value back."""

    def current_items(self) -> Iterable[AnyItem]:
        self.read_guests()
        self._compared = settings.compare(self.guests, self.wanted_settings())
        return self._compared.current

    def desired_items(self) -> Iterable[AnyItem]:
        return self._compared.desired

    def write(self, changes: Changes) -> None:
        settings.save_old_values(self.guests.state, changes)
        settings.write_values(changes)
        settings.forget_old_values(self.guests.state, changes)
