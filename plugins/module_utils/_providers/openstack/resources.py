"""Reads the fields of OpenStack objects, as the APIs return them."""

from __future__ import annotations

from ..._core.rest import Json

Resource = dict[str, Json]


def label(resource: Resource) -> str:
    """Return the name and the id of an object, for a message. Names need not be unique in OpenStack."""
    if resource.get("name"):
        return f"{resource['name']} ({resource['id']})"
    return str(resource["id"])


def has_port_security(resource: Resource) -> bool:
    """Return True if a port or network filters traffic. If not, a port takes no groups, and needs no address pairs."""
    return bool(resource.get("port_security_enabled", True))


def addresses_of(port: Resource) -> list[str]:
    return sorted(fixed["ip_address"] for fixed in port["fixed_ips"])


def subnet_ids_of(port: Resource) -> set[str]:
    return {fixed["subnet_id"] for fixed in port["fixed_ips"]}


def mac_of(port: Resource) -> str:
    return str(port["mac_address"]).lower()


def pairs_on(port: Resource) -> list[str]:
    """Return the allowed address pairs of a port: the further addresses and ranges that it may send from."""
    return [pair["ip_address"] for pair in port.get("allowed_address_pairs", ())]
