"""Has a subnet of OPNsense's Kea match its clients by MAC alone, since a node's client identifier changes.

That setting is for the whole subnet, and gives one address to machines that share a MAC. So it is the administrator's
decision, which `force` stands for. The shared marker in the subnet's description says that we changed it.
"""

from __future__ import annotations

from collections import Counter

from ..._core.addresses import within
from ..._core.checks import opnsense
from ..._core.findings import Finding
from ..._core.ownership import SHARED
from .api import Fields, OpnSenseApi
from .rows import OpnSenseRow, OpnSenseTable, RowItem

SUBNETS = OpnSenseTable("kea", "/kea/dhcpv4/{}_subnet", "subnet4", is_referred_to=True)
LEASES = "/kea/leases4/{}"
MATCH_CLIENT_ID = "match-client-id"
MARKER = SHARED.with_note("turned Match client-id off.")  # the subnet's own description follows it
LONGEST_DESCRIPTION = 255


class OpnSenseKeaMatching(RowItem[str]):
    """Our change to someone else's subnet, named by the subnet's range."""

    kind = "subnet setting"

    @classmethod
    def of(cls, subnet: Fields) -> OpnSenseKeaMatching:
        original = subnet["description"].removeprefix(f"{MARKER} ") if subnet["description"] != MARKER else ""
        ours = {MATCH_CLIENT_ID: "0", "description": f"{MARKER} {original}" if original else MARKER}
        row = OpnSenseRow(SUBNETS, ours, subnet["uuid"], {MATCH_CLIENT_ID: "1", "description": original})
        return cls(subnet["subnet"], "Match client-id is off", row)


def is_changed_by_us(subnet: Fields) -> bool:
    """Return True if the run of any cluster has turned `Match client-id` off on this subnet."""
    return subnet.get("description", "").startswith(MARKER)


def why_client_ids_stay(api: OpnSenseApi, subnet: Fields) -> Finding | None:
    """Return the reason why not even `force` has this subnet match by MAC alone, if there is one."""
    cidr = subnet["subnet"]
    if MATCH_CLIENT_ID not in subnet:
        return opnsense.OLD_KEA_MATCHES_CLIENT_ID.about(cidr)
    if is_changed_by_us(subnet):
        return opnsense.KEA_ASKED_TO_MATCH_CLIENT_ID.about(cidr)
    if len(OpnSenseKeaMatching.of(subnet).row.fields["description"]) > LONGEST_DESCRIPTION:
        return opnsense.KEA_SUBNET_HAS_NO_ROOM_FOR_MARKER.about(cidr)
    lease_counts = Counter(lease["hwaddr"] for lease in api.search(LEASES) if within(lease["address"], cidr))
    for mac, count in lease_counts.items():
        if mac and count > 1:  # a declined address has no MAC
            return opnsense.KEA_NEEDS_CLIENT_ID.about(cidr, mac=mac)
    return None
