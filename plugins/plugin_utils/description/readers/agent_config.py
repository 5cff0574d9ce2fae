"""Reads the agent-based installer's agent-config.yaml."""

from __future__ import annotations

from ipaddress import ip_interface
from typing import Any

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
