"""The datacenter's guests as one provider sees them, and which of them are the cluster's nodes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from ..._core.checks import proxmox
from ..._core.findings import Finding
from ..._core.options import VmArgument
from . import hosts
from .client import ProxmoxClient
from .history import ProxmoxHistory
from .state import ProxmoxState
from .vm import ProxmoxNetwork, ProxmoxVm

Report = Callable[[Finding], None]


class ProxmoxNodeVm(NamedTuple):
    """A node, with the guest and the NIC that were found for it."""

    node: VmArgument
    vm: ProxmoxVm
    nic: str
    described: ProxmoxNetwork  # where the NIC should be


class ProxmoxGuests:
    """Lists the guests when it is made. `wanted` holds the names or ids of the nodes' guests."""

    def __init__(self, api: ProxmoxClient, state: ProxmoxState, wanted: Collection[str]) -> None:
        self.api = api
        self.state = state
        self.history = ProxmoxHistory(api)
        self.with_templates = list(hosts.list_guests(api, wanted, {saved.vmid for saved in state.all}).values())
        self.by_id = {vm.id: vm for vm in self.with_templates if not vm.is_template}
        self.node_vms: list[ProxmoxNodeVm] = []  # the provider sets this, once it has read the guests' NICs
        self._by_name_or_id: dict[str, list[ProxmoxVm]] = {}
        for vm in self.by_id.values():
            for name_or_id in dict.fromkeys((vm.name, str(vm.id))):
                self._by_name_or_id.setdefault(name_or_id, []).append(vm)

    def find(self, name_or_id: str) -> list[ProxmoxVm]:
        """Return the VMs with this name or id, or the containers if no VM has it."""
        found = self._by_name_or_id.get(name_or_id, [])
        return [vm for vm in found if not vm.is_container] or found

    def changed_earlier(self) -> list[ProxmoxVm]:
        """Return the guests that an earlier run has changed, and that still exist."""
        ids = dict.fromkeys(saved.vmid for saved in self.state.all)
        return [self.by_id[vmid] for vmid in ids if vmid in self.by_id]

    def node_name(self, vm: ProxmoxVm) -> str:
        """Return the name of a guest's node, or the guest's own name if the node is no longer listed."""
        return self._node_names.get(vm, vm.name)

    @cached_property
    def _node_names(self) -> dict[ProxmoxVm, str]:
        return {node_vm.vm: node_vm.node["name"] for node_vm in self.node_vms}

    def prefetch_configs(self, vms: Iterable[ProxmoxVm]) -> None:
        self.api.prefetch(path for vm in vms for path in vm.config_paths)

    def read_all(self, report: Report | None = None) -> list[ProxmoxVm]:
        """Fetch and return every guest whose host is online. With `report`, warn if that leaves any out."""
        offline = hosts.offline(self.api)
        readable = [vm for vm in self.by_id.values() if vm.host not in offline]
        if report and len(readable) < len(self.by_id):
            report(proxmox.GUESTS_NOT_COMPARED.about(offline, count=len(self.by_id) - len(readable)))
        self.prefetch_configs(readable)
        return readable
