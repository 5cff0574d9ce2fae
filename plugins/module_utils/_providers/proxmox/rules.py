"""Describes, adds and removes single firewall rules.

Proxmox addresses a rule by its position, which shifts. So each rule is looked up again just before a write, and the
list's digest is sent with the write.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from ..._core.ownership import OwnershipMarker
from ..._core.protocols import protocol_number
from ..._core.rest import Json
from .client import ProxmoxClient

COMPARED_KEYS = ("type", "action", "proto", "dport", "source", "dest", "sport", "iface", "macro")
GOES_LAST = "last"  # our own key, which is never sent: the rule replaces a policy, so it goes below all others
ApiRule = Mapping[str, Json]


def is_enabled(rule: ApiRule) -> bool:
    return str(rule.get("enable")) == "1"


def describe(rule: ApiRule) -> str:
    """Return a line that identifies a rule by its content, whatever its position."""
    text = " ".join(f"{key}={rule[key]}" for key in COMPARED_KEYS if rule.get(key))
    return text if is_enabled(rule) else f"{text} (disabled)"


def api_protocol(name: str, version: int) -> str | None:
    """Return a rule's `proto`. Most go by number, since in Proxmox's /etc/protocols `ipip` is not Calico's protocol."""
    if name == "any":
        return None
    if name == "icmp" and version == 6:
        return "ipv6-icmp"
    return name if name in ("tcp", "udp", "sctp", "icmp") else str(protocol_number(name))


def add(api: ProxmoxClient, path: str, rule: ApiRule) -> None:
    """Add a rule to a list. Proxmox puts it at the top, so one that belongs last stays disabled until it is there."""
    if not rule.get(GOES_LAST):
        api.call("POST", path, **rule)
        return
    disabled = {**rule, GOES_LAST: None, "enable": 0}

    def copies() -> list[ApiRule]:
        same = [found for found in api.get(path) if describe(found) == describe(disabled)]
        return [found for found in same if found.get("comment") == rule["comment"]]

    api.call("POST", path, **disabled)
    new = copies()[0]
    api.call("PUT", f"{path}/{new['pos']}", moveto=len(api.get(path)), digest=new["digest"])
    moved = copies()[-1]
    api.call("PUT", f"{path}/{moved['pos']}", enable=1, digest=moved["digest"])


def remove(api: ProxmoxClient, marker: OwnershipMarker, path: str, rules: Iterable[ApiRule]) -> None:
    """Remove one of our rules from a list for each of these. Of two equal rules, one may therefore stay."""
    to_remove = Counter(map(describe, rules))
    while any(to_remove.values()):
        ours = (rule for rule in api.get(path) if marker.owns(rule.get("comment")))
        rule = next((rule for rule in ours if to_remove[describe(rule)]), None)
        if rule is None:
            return
        _delete(api, path, rule)
        to_remove[describe(rule)] -= 1


def remove_all(api: ProxmoxClient, path: str) -> None:
    """Empty a list of rules, since Proxmox deletes only an empty security group."""
    rules = api.get(path)
    while rules:
        _delete(api, path, rules[0])
        rules = api.get(path)


def _delete(api: ProxmoxClient, path: str, rule: ApiRule) -> None:
    api.call("DELETE", f"{path}/{rule['pos']}", digest=rule.get("digest"))
