"""Lists the guests whose names match a glob, with the IP addresses that Proxmox gives them, for `init`."""

from __future__ import annotations

from collections import Counter

from ..._core.argument_spec import argument_spec
from ..._core.machines import Survey, SurveyedNic, SurveyedVm, matches
from . import hosts
from .client import AUDIT_DATACENTER, ProxmoxClient
from .options import ProxmoxConnectionOptions
from .vm import ProxmoxVm

OPTIONS = argument_spec(ProxmoxConnectionOptions)
WHY_NO_FIREWALL = (
    "The datacenter's firewall is off, or these credentials cannot see it. To have Proxmox filter the nodes,"
    " write `{provider: proxmox, enable_datacenter: true}`."
)


def survey(params: ProxmoxConnectionOptions, glob: str) -> Survey:
    """Return the matching VMs and containers, and turn off `security_groups` where they would filter nothing."""
    api = ProxmoxClient(params)
    guests = [vm for vm in hosts.list_guests(api, wanted=None).values() if not vm.is_template]
    name_counts = Counter(vm.name for vm in guests)
    matching = [vm for vm in guests if matches(vm.name, glob)]
    api.prefetch(path for vm in matching for path in vm.config_paths)
    settings: dict[str, tuple[object, str]] = {}
    if not api.has_privilege(*AUDIT_DATACENTER) or not api.get("/cluster/firewall/options").get("enable"):
        settings["security_groups"] = ("none", WHY_NO_FIREWALL)
    return Survey([_surveyed_vm(vm, name_counts[vm.name] > 1) for vm in matching], list(name_counts), settings)


def _surveyed_vm(vm: ProxmoxVm, has_duplicate_name: bool) -> SurveyedVm:
    return SurveyedVm(
        name=vm.name,
        id=str(vm.id),
        nics=[_surveyed_nic(vm, nic) for nic in vm.nic_names],
        nameservers=vm.read("config.nameserver").split(),
        search=vm.read("config.searchdomain").split(),
        has_duplicate_name=has_duplicate_name,
    )


def _surveyed_nic(vm: ProxmoxVm, nic: str) -> SurveyedNic:
    addresses = vm.addresses(nic)
    bridge, tag = vm.network(nic)
    return SurveyedNic(
        name=nic,
        mac=vm.active(nic, "mac").lower(),
        network=bridge,
        addresses=[str(fixed) for fixed in addresses],
        gateways=[fixed.gateway for fixed in addresses if fixed.gateway],
        vlan=int(tag or 0) or None,
        has_fixed_addresses=bool(addresses),
    )
