"""Names, adds and removes single rules. Their positions shift, so each is found afresh, and the digest is sent."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.ownership import OwnershipMarker
from ..._core.protocols import protocol_number
from ..._core.rest import Json
from .client import Proxmox

MATCHED = ("type", "action", "proto", "dport", "source", "dest", "sport", "iface", "macro")
LAST = "last"  # a key of ours in a rule: it stands in for a policy, so it goes below all others


def describe(rule: Mapping[str, Json], where: str) -> str:
    """A rule is known by its content, never by its position."""
    parts = [f"{key}={rule[key]}" for key in MATCHED if rule.get(key)]
    text = f"{where}: {' '.join(parts)}"
    return text if str(rule.get("enable")) == "1" else f"{text} (disabled)"


def wire_protocol(name: str, version: int) -> str | None:
    """Most go by number, since Proxmox takes names from /etc/protocols, where `ipip` is not Calico's."""
    if name == "any":
        return None
    if name == "icmp" and version == 6:
        return "ipv6-icmp"
    return name if name in ("tcp", "udp", "sctp", "icmp") else str(protocol_number(name))


def add(api: Proxmox, path: str, rule: Mapping[str, Json]) -> None:
    """Proxmox puts a new rule at the top. One that belongs last stays disabled until it is there."""
    if not rule.get(LAST):
        api.call("POST", path, **rule)
        return
    disabled = {**rule, LAST: None, "enable": 0}

    def copies() -> list[Json]:
        same = [found for found in api.get(path) if describe(found, "") == describe(disabled, "")]
        return [found for found in same if found.get("comment") == rule["comment"]]

    api.call("POST", path, **disabled)
    new = copies()[0]
    api.call("PUT", f"{path}/{new['pos']}", moveto=len(api.get(path)), digest=new["digest"])
    moved = copies()[-1]
    api.call("PUT", f"{path}/{moved['pos']}", enable=1, digest=moved["digest"])


def remove(api: Proxmox, mark: OwnershipMarker, path: str, descriptions: list[str] | None) -> None:
    """All of them, without `descriptions`."""

    def is_doomed(rule: Mapping[str, Json]) -> bool:
        return descriptions is None or (mark.owns(rule.get("comment")) and describe(rule, "") in descriptions)

    while rule := next(filter(is_doomed, api.get(path)), None):
        api.call("DELETE", f"{path}/{rule['pos']}", digest=rule.get("digest"))
        if descriptions:
            descriptions.remove(describe(rule, ""))  # of twins, one stays
