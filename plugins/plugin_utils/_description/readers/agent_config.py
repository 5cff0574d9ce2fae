"""Reads the agent-based installer's agent-config.yaml."""

from __future__ import annotations

import re
from ipaddress import ip_interface
from typing import Any

from ....module_utils._core.findings import format_list, warning
from .foreign import Foreign, Imported
from .nmstate import HostNetwork, shared_settings


def recognises(file: Foreign) -> bool:
    return file.word("kind") == "agentconfig" or "rendezvousIP" in file


def read(file: Foreign) -> Imported:
    hosts = file.each("hosts")
    networks = [HostNetwork(host.at("networkConfig")) for host in hosts]
    stated = {
        "name": file.at("metadata")["name"],
        "install_method": file.say("agent"),
        "rendezvous_ip": file["rendezvousIP"],
        "nodes": [_node(host, network) for host, network in zip(hosts, networks, strict=True)] or None,
        "networks": {**shared_settings(networks), "ntp": file["additionalNTPSources"]},
    }
    return Imported(stated, {"networks": {"machine": _machine_networks(networks) or None}})


def supersede_hosts(file: Foreign, install_config: Foreign) -> None:
    """Once this file lists a host, the installer ignores the install-config's. We still take names and roles there."""
    hosts, platform = file.each("hosts"), install_config.at("platform", "baremetal")
    superseded = platform.each("hosts")
    if not hosts or not superseded:
        return
    platform["hosts"] = None
    by_mark = {mark: other for other in superseded for mark in _marks(other, "name", [other], "bootMACAddress")}
    borrowed = []
    for host in hosts:
        marks = _marks(host, "hostname", host.each("interfaces"), "macAddress")
        if other := next((by_mark[mark] for mark in marks if mark in by_mark), None):
            host["hostname"] = host["hostname"] or other["name"]
            if other["role"] and not host["role"]:
                host["role"] = other["role"]
                borrowed.append(host)
    if len({host.word("role") for host in hosts}) > 1 and borrowed:
        message = "its role is only in the install-config, whose hosts the installer ignores, so it may get another"
        names = format_list(host.word("hostname") for host in borrowed)
        file.findings.append(warning("node.role", names, message, "give each its `role` in the agent-config"))


def _marks(host: Foreign, name_key: str, cards: list[Foreign], mac_key: str) -> list[str]:
    """What a host is known by in both files: its MACs, and the first label of its name."""
    macs = (re.sub("[^0-9a-f]", "", card.word(mac_key)) for card in cards)
    return list(filter(None, (*macs, host.word(name_key).partition(".")[0])))


def _node(host: Foreign, network: HostNetwork) -> dict[str, Any]:
    cards, links = host.each("interfaces"), network.links()
    used = [card for card in cards if card.word("name") in links] or cards[:1]
    macs = [card["macAddress"] for card in used if card["macAddress"]]
    return network.node(host, host["hostname"], macs)


def _machine_networks(networks: list[HostNetwork]) -> list[dict[str, Any]]:
    found = {}
    for network in networks:
        for address in network.addresses:
            try:
                cidr = ip_interface(f"{address['ip']}/{address['prefix-length']}").network
            except ValueError:
                continue  # reported where the node's address is read
            if cidr.num_addresses > 1:
                found[cidr] = address.record(cidr=address.say(cidr), vlan=network.main.at("vlan")["id"])
    return list(found.values())
