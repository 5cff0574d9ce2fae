"""Drafts a description from the machines that were read from a platform."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_interface
from typing import Any, TypeVar

from ...module_utils._core.addresses import within
from ...module_utils._core.findings import format_list
from ...module_utils._core.machines import Survey, SurveyedNic, SurveyedVm
from .._provider_specs.spec import PlatformSpec
from . import names
from .draft import Draft

T = TypeVar("T")


def from_machines(survey: Survey, platform: PlatformSpec, stated: Mapping[str, Any], network_key: str) -> Draft:
    """Return a draft with a node for each machine.

    `stated` has the user's own keys of `platform`, and `network_key` is the one that names the machine network.
    """
    machines = sorted(survey.machines, key=lambda machine: machine.name.lower())
    draft = Draft(f"{len(machines)} machines on {platform.name}")
    network = stated.get(network_key) or _machine_network(machines)
    nics = [_nic_on(network, machine) for machine in machines]
    for key, value in stated.items():
        draft.set(f"platform.{key}", value)
    for key in machines[0].place.keys() - stated.keys():
        draft.set(f"platform.{key}", _shared(machine.place[key] for machine in machines))
    # If the network were stated for machines that are not all on it, `provision` would move the others.
    if all(nic and nic.network == network for nic in nics):
        draft.set(f"platform.{network_key}", network)
        draft.set("platform.vlan", stated.get("vlan") or _shared(nic.vlan for nic in nics if nic))
    if any(len(machine.nics) > 1 for machine in machines) and network_key not in stated:
        draft.guess("networks.machine", None, f"Of the machines' networks, the cluster is on {network}.")
    _describe_networks(draft, machines, [nic for nic in nics if nic])
    host_names = [names.host_name(machine.name) for machine in machines]
    search_domain = _most_common(machine.search[0] for machine in machines if machine.search)
    names.guess_name_and_domain(draft, host_names, search_domain)
    names.guess_distribution(draft, host_names)
    roles = _guess_roles(draft, host_names)
    nodes = [_node(machine, nic, role, platform) for machine, nic, role in zip(machines, nics, roles, strict=True)]
    draft.set("nodes", nodes)
    if all(nic and nic.has_fixed_addresses for nic in nics):
        draft.guess("dhcp", "none", "The machines have fixed addresses, so they need no reservations.")
    for key, (value, reason) in survey.settings.items():
        draft.guess(key, value, reason)
    return draft


def _most_common(values: Iterable[T]) -> T | None:
    counted = Counter(values).most_common(1)
    return counted[0][0] if counted else None


def _shared(values: Iterable[T]) -> T | None:
    """Return the value if all are equal, and otherwise None."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _gateways(nic: SurveyedNic) -> list[str]:
    """Return the NIC's gateways that lie in one of its own ranges."""
    ranges = [str(ip_interface(address).network) for address in nic.addresses]
    return [gateway for gateway in nic.gateways if any(within(gateway, cidr) for cidr in ranges)]


def _machine_network(machines: Sequence[SurveyedVm]) -> str | None:
    """Return the network on which most machines have their default route, or else their first NIC."""
    routed = []
    for machine in machines:
        routed += [nic.network for nic in machine.nics if _gateways(nic)]
    return _most_common(routed) or _most_common(machine.nics[0].network for machine in machines if machine.nics)


def _nic_on(network: str | None, machine: SurveyedVm) -> SurveyedNic | None:
    """Return a machine's NIC on this network if it has one, and prefer one with a gateway."""
    return min(machine.nics, key=lambda nic: (nic.network != network, not _gateways(nic)), default=None)


def _own_addresses(nic: SurveyedNic) -> list[str]:
    """Return a NIC's own address of each IP version. A VIP on it comes later in the list, or has no subnet."""
    by_family: dict[int, str] = {}
    for address in nic.addresses:
        parsed = ip_interface(address)
        if parsed.network.num_addresses > 1:
            by_family.setdefault(parsed.version, address)
    return [by_family[family] for family in sorted(by_family)]


def _describe_networks(draft: Draft, machines: Sequence[SurveyedVm], nics: Sequence[SurveyedNic]) -> None:
    ranges, gateways = [], []
    for nic in nics:
        ranges += [str(ip_interface(address).network) for address in _own_addresses(nic)]
        gateways += _gateways(nic)
    dns_servers = _most_common(tuple(machine.nameservers) for machine in machines if machine.nameservers)
    search = _most_common(tuple(machine.search) for machine in machines if machine.search)
    draft.set("networks.machine", list(dict.fromkeys(ranges)))
    draft.set("networks.gateway", list(dict.fromkeys(gateways)))
    draft.set("networks.nameservers", list(dns_servers or ()))
    draft.set("networks.search", list(search or ()))


def _guess_roles(draft: Draft, host_names: Sequence[str]) -> list[str]:
    """Return a role for each name, and say in the draft how they were chosen."""
    cluster_name = names.cluster_name(host_names)
    named_roles = [names.role_in(name.partition(".")[0].removeprefix(cluster_name)) for name in host_names]
    roles = [role or "worker" for role in named_roles]
    draft.guess("nodes", None, "Each role is read from the machine's name.")
    if "control_plane" not in roles:
        workers = [index for index, role in enumerate(roles) if role == "worker"]
        master_count = 3 if len(workers) >= 3 else 1
        for index in workers[:master_count]:
            roles[index] = "control_plane"
        draft.guess("nodes", None, "No name says that it is a master's, so the first ones are taken to be.")
    elif None in named_roles:
        unclear = [name for name, role in zip(host_names, named_roles, strict=True) if not role]
        draft.guess("nodes", None, f"Taken for workers, since their names say nothing: {format_list(unclear)}.")
    return roles


def _node(machine: SurveyedVm, nic: SurveyedNic | None, role: str, platform: PlatformSpec) -> dict[str, object]:
    name = names.host_name(machine.name)
    node: dict[str, object] = {"name": name, "role": role}
    if nic:
        addresses = [address.partition("/")[0] for address in _own_addresses(nic)]
        node["ip"] = addresses[0] if len(addresses) == 1 else addresses
        if "port" in platform.node_takes:
            node["port"] = nic.name
        elif nic.mac:
            node["mac"] = nic.mac
        elif len(machine.nics) > 1:
            node["nic"] = nic.name
    if "vm" in platform.node_takes and (machine.has_duplicate_name or name != machine.name):
        name_is_usable = not machine.has_duplicate_name and re.fullmatch(r"\w[\w .-]*\w", machine.name)
        node["vm"] = machine.name if name_is_usable else machine.id
    return {key: value for key, value in node.items() if value}
