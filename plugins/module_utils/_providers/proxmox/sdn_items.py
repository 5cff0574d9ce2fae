"""The objects of Proxmox's SDN, as the reconciler compares them. The keys of their values are those of the API."""

from __future__ import annotations

from typing import Optional, TypedDict

from ..._core.changes import Item
from ..._core.rest import Json

ApiObject = dict[str, Json]


class SdnZoneSettings(TypedDict):
    dhcp: str | None
    ipam: str | None
    mtu: int | None


class SdnVnetSettings(TypedDict, total=False):
    alias: str | None  # holds the ownership marker
    zone: str | None  # only of an unmanaged vnet


SdnSubnetSettings = TypedDict(
    "SdnSubnetSettings",
    {"gateway": Optional[str], "dhcp-dns-server": Optional[str], "dhcp-range": list[str], "snat": Optional[int]},
)


class ProxmoxZone(Item[SdnZoneSettings, ApiObject]):
    kind = "zone"


class ProxmoxVnet(Item[SdnVnetSettings, ApiObject]):
    kind = "vnet"


class ProxmoxSubnet(Item[SdnSubnetSettings, ApiObject]):
    """A subnet, named by its CIDR."""

    kind = "subnet"


class ProxmoxMapping(Item[str, ApiObject]):
    """A DHCP reservation in Proxmox's IPAM. Its name is the IP address, and its value the MAC."""

    kind = "mapping"


class ProxmoxBridge(Item[str, None]):
    """The status of the vnet's bridge on a host where it is not up. The change to it makes the run apply SDN again."""

    kind = "bridge"


class ProxmoxUnappliedSdn(Item[str, None]):
    """Changes of ours that an interrupted run left pending. Nothing desires this item, so the run applies SDN."""

    kind = "SDN configuration"


def zone_settings(zone: ApiObject) -> SdnZoneSettings:
    mtu = int(zone["mtu"]) if "mtu" in zone else None
    return SdnZoneSettings(dhcp=zone.get("dhcp"), ipam=zone.get("ipam"), mtu=mtu)


def subnet_settings(subnet: ApiObject) -> SdnSubnetSettings:
    ends = []
    for dhcp_range in subnet.get("dhcp-range", ()):
        if isinstance(dhcp_range, str):  # a pending range comes back as it was sent, and an applied one as an object
            dhcp_range = dict(part.split("=") for part in dhcp_range.split(","))
        ends += [dhcp_range["start-address"], dhcp_range["end-address"]]
    return {
        "gateway": subnet.get("gateway"),
        "dhcp-dns-server": subnet.get("dhcp-dns-server"),
        "dhcp-range": ends,
        "snat": 1 if str(subnet.get("snat")) == "1" else None,
    }
