"""The items of the ports provider."""

from __future__ import annotations

from typing import NamedTuple, TypedDict

from ..._core.changes import Item
from .infra_id import TaggedItem
from .resources import Resource, label

HOLDER_ROLES = ("vip", "pool")  # such a port only holds addresses. A pool is named by its range
NON_NODE_ROLES = (*HOLDER_ROLES, "other")
ANY_ADDRESS_IN = "any address in "  # followed by a range, in place of an address that Neutron is to choose
PAIR_TAG_PREFIX = "pair="  # on an unmanaged port, for each address pair that we added


class NeutronPortValue(TypedDict):
    role: str
    addresses: list[str]
    mac: str | None
    pairs: list[str]  # only those that we manage
    ntp: str | None


class NeutronPortItem(TaggedItem[NeutronPortValue]):
    """A port that we create."""

    kind = "port"
    collection = "ports"


class PairOnPort(NamedTuple):
    port: Resource
    address: str  # or a range


class AddressPairItem(Item[str, PairOnPort]):
    """An allowed address pair on an unmanaged port. The value is empty, unless only our tag is left of it."""

    kind = "address pair"


def pair_item(port: Resource, address: str, value: str = "", owned: bool = True) -> AddressPairItem:
    return AddressPairItem(f"{address} on {label(port)}", value, PairOnPort(port, address), owned=owned)
