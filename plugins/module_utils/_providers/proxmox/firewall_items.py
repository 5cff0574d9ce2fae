"""The objects of the Proxmox firewall, as the reconciler compares them."""

from __future__ import annotations

from typing import NamedTuple, Optional

from ..._core.changes import Item
from .rules import ApiRule, describe
from .vm import ProxmoxVm


class IpsetEntryHandle(NamedTuple):
    ipset_path: str
    cidr: str


class ProxmoxRuleHandle(NamedTuple):
    list_path: str  # of a security group, or of a guest's rules
    rule: ApiRule


class ProxmoxIpset(Item[Optional[str], str]):
    """An ipset of the datacenter or of a guest, whose handle is its path. The value is empty, or None if unusable."""

    kind = "ipset"


class ProxmoxIpsetEntry(Item[str, IpsetEntryHandle]):
    """One IP address or CIDR in an ipset. The value is empty, or `excluded` for an entry with `nomatch`."""

    kind = "address"


class ProxmoxSecurityGroup(Item[Optional[str], str]):
    """A security group, whose handle is its path. The value is empty, or None if the group is unmanaged."""

    kind = "security group"


class ProxmoxRule(Item[str, ProxmoxRuleHandle]):
    """A rule of a security group or of a guest. Its name describes it whole, so its value is empty."""

    kind = "rule"


class ProxmoxDatacenterFirewall(Item[str, None]):
    """The fact that the datacenter's firewall is on."""

    kind = "datacenter firewall"


def entry_item(ipset: ProxmoxIpset, cidr: str, *, is_excluded: bool = False, owned: bool = True) -> ProxmoxIpsetEntry:
    handle = IpsetEntryHandle(ipset.require_handle(), cidr)
    return ProxmoxIpsetEntry(f"{cidr} in {ipset.name}", "excluded" if is_excluded else "", handle, owned=owned)


def rule_item(list_name: str, list_path: str, rule: ApiRule, *, owned: bool = True) -> ProxmoxRule:
    return ProxmoxRule(f"{list_name}: {describe(rule)}", "", ProxmoxRuleHandle(list_path, rule), owned=owned)


def ip_filter_path(vm: ProxmoxVm, nic: str) -> str:
    """Return the path of the ipset that lists the IP addresses from which a NIC may send."""
    return f"{vm.ipsets_path}/ipfilter-{nic}"


def is_on_guest(path: str) -> bool:
    """Return True for the path of a guest's rules or ipsets, and False for one of the datacenter's."""
    return path.startswith("/nodes/")
