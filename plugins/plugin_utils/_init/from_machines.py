"""A draft from a platform's machines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_interface
from typing import Any, TypeVar

from ...module_utils._core.addresses import within
from ...module_utils._core.findings import format_list
from ...module_utils._core.machines import Card, Machine, Survey
from .._provider_specs.spec import Platform
from . import names
from .draft import Draft

T = TypeVar("T")


def from_machines(survey: Survey, platform: Platform, stated: Mapping[str, Any], network_key: str) -> Draft:
    machines = sorted(survey.machines, key=lambda machine: machine.name.lower())
    draft = Draft(f"{len(machines)} machines on {platform.name}")
    network = stated.get(network_key) or _machine_network(machines)
    cards = [_card_on(network, machine) for machine in machines]
    for key, value in stated.items():
        draft.set(f"platform.{key}", value)
    for key in machines[0].place.keys() - stated.keys():
        draft.set(f"platform.{key}", _shared(machine.place[key] for machine in machines))
    if all(card and card.network == network for card in cards):  # or provision would move the others
        draft.set(f"platform.{network_key}", network)
        draft.set("platform.vlan", stated.get("vlan") or _shared(card and card.vlan for card in cards))
    if any(len(machine.cards) > 1 for machine in machines) and network_key not in stated:
        draft.guess("networks.machine", None, f"Of the machines' networks, the cluster is on {network}.")
    _describe_networks(draft, machines, [card for card in cards if card])
    host_names = [names.host_name(machine.name) for machine in machines]
    names.describe_cluster(draft, host_names, _commonest(m.search[0] for m in machines if m.search))
    nodes = [_node(*each, platform) for each in zip(machines, cards, _roles(draft, host_names), strict=True)]
    draft.set("nodes", nodes)
    if all(card and card.has_fixed_addresses for card in cards):
        draft.guess("dhcp", "none", "The machines have fixed addresses, so they need no reservations.")
    for key, (value, reason) in survey.settings.items():
        draft.guess(key, value, reason)
    return draft


def _commonest(values: Iterable[T]) -> T | None:
    return next((value for value, __ in Counter(values).most_common(1)), None)


def _shared(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _routers(card: Card) -> list[str]:
    ranges = [str(ip_interface(address).network) for address in card.addresses]
    return [gateway for gateway in card.gateways if any(within(gateway, cidr) for cidr in ranges)]


def _machine_network(machines: Sequence[Machine]) -> str | None:
    """That with the default route, else that of the first cards."""
    routed = (card.network for machine in machines for card in machine.cards if _routers(card))
    return _commonest(routed) or _commonest(machine.cards[0].network for machine in machines if machine.cards)


def _card_on(network: str | None, machine: Machine) -> Card | None:
    return min(machine.cards, key=lambda card: (card.network != network, not _routers(card)), default=None)


def _own_addresses(card: Card) -> list[str]:
    """One of each family. A VIP on the card is a later one, or has no prefix of its own."""
    by_family: dict[int, str] = {}
    for address in card.addresses:
        if (parsed := ip_interface(address)).network.num_addresses > 1:
            by_family.setdefault(parsed.version, address)
    return [by_family[family] for family in sorted(by_family)]


def _describe_networks(draft: Draft, machines: Sequence[Machine], cards: Sequence[Card]) -> None:
    ranges = (str(ip_interface(address).network) for card in cards for address in _own_addresses(card))
    draft.set("networks.machine", list(dict.fromkeys(ranges)))
    draft.set("networks.gateway", list(dict.fromkeys(gateway for card in cards for gateway in _routers(card))))
    draft.set("networks.nameservers", list(_commonest(tuple(m.nameservers) for m in machines if m.nameservers) or ()))
    draft.set("networks.search", list(_commonest(tuple(m.search) for m in machines if m.search) or ()))


def _roles(draft: Draft, host_names: Sequence[str]) -> list[str]:
    start = names.cluster_name(host_names)
    told = [names.role_in(name.partition(".")[0].removeprefix(start)) for name in host_names]
    draft.guess("nodes", None, "Each role is read from the machine's name.")
    roles = [role or "worker" for role in told]
    if "control_plane" not in told:
        candidates = [place for place, role in enumerate(roles) if role == "worker"]
        masters = candidates[: 3 if len(candidates) >= 3 else 1]
        roles = ["control_plane" if place in masters else role for place, role in enumerate(roles)]
        draft.guess("nodes", None, "No name says that it is a master's, so the first ones are taken to be.")
    elif silent := [name for name, role in zip(host_names, told, strict=True) if not role]:
        draft.guess("nodes", None, f"Taken for workers, since their names say nothing: {format_list(silent)}.")
    return roles


def _node(machine: Machine, card: Card | None, role: str, platform: Platform) -> dict[str, object]:
    name = names.host_name(machine.name)
    addresses = [address.partition("/")[0] for address in _own_addresses(card)] if card else []
    node: dict[str, object] = {"name": name, "role": role, "ip": addresses[0] if len(addresses) == 1 else addresses}
    if "port" in platform.node_takes:
        node["port"] = card and card.name
    else:
        node["mac"] = card and card.mac
        node["nic"] = card.name if card and not card.mac and len(machine.cards) > 1 else None
    if "vm" in platform.node_takes and (machine.has_namesake or name != machine.name):
        node["vm"] = (
            machine.name if not machine.has_namesake and re.fullmatch(r"\w[\w .-]*\w", machine.name) else machine.id
        )
    return {key: value for key, value in node.items() if value}
