"""The VMs and containers that match a glob, with the addresses that Proxmox gives them."""

from __future__ import annotations

from collections import Counter

from ..._core.machines import Card, Machine, Survey, matches
from . import hosts
from .client import CONNECTION, ConnectionOptions, Proxmox
from .vm import Vm

OPTIONS = CONNECTION


def survey(params: ConnectionOptions, glob: str) -> Survey:
    api = Proxmox(params)
    guests = [vm for vm in hosts.guests(api, [""]).values() if not vm.is_template]
    names = Counter(vm.name for vm in guests)
    matching = [vm for vm in guests if matches(vm.name, glob)]
    api.read_ahead(path for vm in matching for path in vm.config_paths)
    settings: dict[str, tuple[object, str]] = {}
    if not api.may("Sys.Audit", "/") or not api.get("/cluster/firewall/options").get("enable"):
        settings["security_groups"] = (
            "none",
            "The datacenter's firewall is off, or these credentials cannot see it. To have Proxmox filter the nodes,"
            " write `{provider: proxmox, enable_datacenter: true}`.",
        )
    return Survey([_machine(vm, names[vm.name] > 1) for vm in matching], list(names), settings)


def _machine(vm: Vm, has_namesake: bool) -> Machine:
    cards = [
        Card(
            name=nic,
            mac=vm.in_force(nic, "mac").lower(),
            network=vm.in_force(nic, "bridge"),
            addresses=[str(fixed) for fixed in vm.addresses(nic)],
            gateways=[fixed.gateway for fixed in vm.addresses(nic) if fixed.gateway],
            vlan=int(vm.in_force(nic, "tag") or 0) or None,
            has_fixed_addresses=bool(vm.addresses(nic)),
        )
        for nic in vm.nic_names
    ]
    nameservers, search = (vm.read(f"config.{key}").split() for key in ("nameserver", "searchdomain"))
    return Machine(vm.name, str(vm.id), cards, nameservers, search, has_namesake)
