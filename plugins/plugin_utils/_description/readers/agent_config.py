"""Reads the agent-based installer's agent-config.yaml."""

from __future__ import annotations

import re
from ipaddress import ip_interface
from typing import Any

from ....module_utils._core.checks import installer_files
from .foreign import ForeignMapping, Imported
from .nmstate import HostNetwork, shared_settings


def recognises(file: ForeignMapping) -> bool:
    """Return True if the file is an agent-config."""
    return file.word("kind") == "agentconfig" or "rendezvousIP" in file


def read(file: ForeignMapping) -> Imported:
    """Translate an agent-config into the description's keys."""
    hosts = file.each("hosts")
    networks = [HostNetwork(host.at("networkConfig")) for host in hosts]
    stated = {
        "name": file.at("metadata")["name"],
        "install_method": file.derived("agent"),
        "rendezvous_ip": file["rendezvousIP"],
        "nodes": [_node(host, network) for host, network in zip(hosts, networks, strict=True)] or None,
        "networks": {**shared_settings(networks), "ntp": file["additionalNTPSources"]},
    }
    return Imported(stated, {"networks": {"machine": _machine_networks(networks) or None}})


def supersede_hosts(file: ForeignMapping, install_config: ForeignMapping) -> None:
    """Drop the install-config's hosts if the agent-config lists any, as the installer does.

    A name or a role that a host lacks in the agent-config is still taken from the install-config.
    """
    hosts = file.each("hosts")
    platform = install_config.at("platform", "baremetal")
    superseded = platform.each("hosts")
    if not hosts or not superseded:
        return
    platform["hosts"] = None
    by_identifier = {}
    for other in superseded:
        for identifier in _identifiers(other.word("name"), [other.word("bootMACAddress")]):
            by_identifier[identifier] = other
    with_copied_role = []
    for host in hosts:
        identifiers = _identifiers(host.word("hostname"), [nic.word("macAddress") for nic in host.each("interfaces")])
        matches = [by_identifier[identifier] for identifier in identifiers if identifier in by_identifier]
        if not matches:
            continue
        host["hostname"] = host["hostname"] or matches[0]["name"]
        if matches[0]["role"] and not host["role"]:
            host["role"] = matches[0]["role"]
            with_copied_role.append(host.word("hostname"))
    if with_copied_role and len({host.word("role") for host in hosts}) > 1:
        file.findings.append(installer_files.ROLE_ONLY_IN_INSTALL_CONFIG.about(with_copied_role))


def _identifiers(name: str, macs: list[str]) -> list[str]:
    """Return what a host is known by in both files: the digits of its MACs, and the first label of its name."""
    identifiers = [re.sub("[^0-9a-f]", "", mac) for mac in macs]
    identifiers.append(name.partition(".")[0])
    return [identifier for identifier in identifiers if identifier]


def _node(host: ForeignMapping, network: HostNetwork) -> dict[str, Any]:
    nics, links = host.each("interfaces"), network.links()
    on_machine_network = [nic for nic in nics if nic.word("name") in links] or nics[:1]
    macs = [nic["macAddress"] for nic in on_machine_network if nic["macAddress"]]
    return network.node(host, host["hostname"], macs)


def _machine_networks(networks: list[HostNetwork]) -> list[dict[str, Any]]:
    """Return the ranges that the hosts' IP addresses and prefix lengths give."""
    found = {}
    for network in networks:
        for address in network.addresses:
            try:
                cidr = ip_interface(f"{address['ip']}/{address['prefix-length']}").network
            except ValueError:
                continue  # this is reported where the node's IP address is read
            if cidr.num_addresses > 1:
                found[cidr] = address.record(cidr=address.derived(cidr), vlan=network.main.at("vlan")["id"])
    return list(found.values())
