"""A node's firewall in firewalld.

firewalld gets a zone for the machine network, a zone that lets pods through, and a policy for the plan's other sources.
An nftables table of our own adds what those cannot do: firewalld accepts every forwarded port before it looks at a
rule, and its stock zones open SSH to everyone.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from ipaddress import ip_address

from ..._core.addresses import within
from ..._core.changes import Change, Changes
from ..._core.findings import format_list
from ..._core.ownership import short_hash
from ..._host import files, system
from ..._host.files import Edits
from ..._host.firewall import chains
from ..._host.firewall.entry import FirewallEntry
from ..._host.firewall.node import NodeFirewall
from ..._host.firewall.table import TableOnHost
from ..._host.firewall.traffic import Connection
from ..._host.provider import FILE, LEDGER
from ..._host.state import StateStore
from . import runtime as firewalld_live
from . import xml_files as firewalld_files
from .xml_files import FOLDER

SETTINGS = ("services:", "ports:", "protocols:", "sources:", "rule ", "masquerade:")
# Many releases flush all of iptables when they start, reload or stop, and with it the rules of a CNI or of containers.
KEEPING_IPTABLES = """
saved=$(mktemp -d)
for tool in iptables ip6tables; do $tool-save >$saved/$tool 2>/dev/null; done
COMMAND
status=$?
for tool in iptables ip6tables; do
  $tool-save >$saved/now 2>/dev/null
  if grep '^-A' $saved/$tool | grep -qvxFf $saved/now; then $tool-restore <$saved/$tool || status=1; fi
done
rm -r $saved
exit $status
"""


class Firewalld(NodeFirewall):
    tool = "firewalld"
    restart_verb = "reload-or-restart"
    _live_changes: list[Change] | None = None  # those to make without a reload, during `switch`

    @property
    def zone(self) -> str:
        return f"day0-{short_hash(self.cluster, 7)}"  # with `-pods`, the 17 characters that firewalld allows

    def packages(self) -> Mapping[str, str]:
        return {"firewall-cmd": "firewalld", "nft": "nftables"}

    def packaged_units(self) -> Sequence[str]:
        return ("firewalld",)

    def units(self) -> Sequence[str]:
        # A failed upgrade goes back to an older entry, whose files lack our table.
        has_table = self.entry and "private_ports" in self.entry
        return (self.table.unit, "firewalld") if has_table else ("firewalld",)

    def units_in_files(self) -> Mapping[str, bool]:
        has_zone = os.path.exists(f"{FOLDER}/zones/{self.zone}.xml")
        return {"firewalld": not os.path.exists(f"{FOLDER}/policies/{self.zone}-host.xml")} if has_zone else {}

    @cached_property
    def table(self) -> TableOnHost:
        return TableOnHost(self.cluster, self.tool)

    @property
    def _is_the_sites(self) -> bool:
        return self.found("firewalld")["active"]

    def filters(self, found: system.Socket) -> bool:
        """A zone by source takes a peer's traffic from the site's own zones, on whichever interface it arrives."""
        is_on_loopback = found.device == "lo" or (found.address and ip_address(found.address).is_loopback)
        return not is_on_loopback if self._is_the_sites else super().filters(found)

    @property
    def closes_to(self) -> str:
        return " to the machine network, if it did not before" if self._is_the_sites else ""

    def filters_on_machine_side(self, connection: Connection, entry: FirewallEntry) -> bool:
        if any(within(connection.source, cidr) for cidr in entry["pod_networks"]):
            return False
        if not self._is_the_sites or connection.port in entry["ssh_ports"]:
            return True
        return any(within(connection.source, cidr) for cidr in entry["networks"])

    def left_ssh_open(self, stored: FirewallEntry) -> bool:
        return "ssh_ports" not in stored

    def patterns(self) -> Sequence[str]:
        paths = [f"{FOLDER}/{kind}/{self.zone}*.xml" for kind in ("ipsets", "zones", "policies")]
        paths += self.table.paths
        # Earlier releases gave our table the nftables provider's paths. Those files are ours unless it has an entry.
        if not StateStore[FirewallEntry]("nftables", self.store.key).own:
            paths += TableOnHost(self.cluster, "nftables").paths
        return paths

    def request(self) -> FirewallEntry:
        entry = super().request()
        ours = {*firewalld_files.collapsed(entry["networks"]), *entry["pod_networks"]}
        for path in glob.glob(f"{FOLDER}/zones/*.xml"):
            taken = ours & firewalld_files.sources_in(path)
            if taken and self.zone not in path:
                message = f"the zone in {path} already has the source {format_list(taken)}"
                self.fault("conflict", self.host, message, "remove it there")
        if self._is_the_sites:
            nat = [element for zone in self._sites_zones() for element in firewalld_files.nat_in(zone)]
            entry["sites_nat"] = list(dict.fromkeys(nat))
        return entry

    def _sites_zones(self) -> list[str]:
        """Return the zones of the machine network's interfaces."""
        listing = system.attempt("firewall-cmd", "--get-active-zones").output
        bound = re.findall(r"^(\S+).*\n\s+interfaces: (.*)", listing, re.MULTILINE)
        zones = {interface: zone for zone, interfaces in bound for interface in interfaces.split()}
        return [zones.get(interface, _setting("DefaultZone") or "public") for interface in self.interfaces]

    def render(self) -> Mapping[str, str]:
        entry = self.entry
        if not entry:
            return {}
        documents = firewalld_files.for_the_cluster(self.zone, entry)
        if self._is_the_sites:
            filtered_input = chains.ssh_and_forwarded_input(entry)
        else:
            documents |= firewalld_files.leaving_the_rest_open(self.zone, entry)
            filtered_input = chains.all_input(entry)
        rendered = self.table.render(chains.node_filter(entry, filtered_input, chains.accepted_by_firewalld(entry)))
        for name, lines in documents.items():
            rendered[f"{FOLDER}/{name}.xml"] = files.marked(self.marker, lines, "<!--", " -->")
        return rendered

    def _changes_to_firewalld(self, changes: Changes) -> list[Change]:
        return [change for change in changes if change.item.kind != LEDGER and change.item.name != self.table.path]

    def _needs_reload(self, changes: Changes) -> bool:
        """Return False if only addresses and rules change, as when a node joins or leaves."""
        for change in self._changes_to_firewalld(changes):
            if change.item.kind != FILE or not firewalld_live.can_make(change):
                return True
        return False

    def review(self, changes: Changes) -> None:
        if self._needs_reload(changes):
            self._require_safe_reload()
        super().review(changes)

    def _require_safe_reload(self) -> None:
        if system.is_active("firewalld") and (fleeting := self._runtime_only()):
            message = f"reloading firewalld would lose settings that are not permanent: {format_list(fleeting)}"
            fix = "run `firewall-cmd --runtime-to-permanent`, or reload it yourself"
            self.fault("runtime", self.host, message, fix)
        if _uses_iptables() and not self.force and "-A KUBE-" in system.attempt("iptables-save").output:
            message = "firewalld keeps its own rules in iptables here, so reloading it would wipe the cluster's"
            self.fault("runtime", self.host, message, "set FirewallBackend=nftables, or day0_force to accept that")

    def _settings(self, *options: str) -> set[tuple[str, str]]:
        """Each setting with its zone."""
        found = set()
        zone = ""
        for line in system.run("firewall-cmd", *options, "--list-all-zones").splitlines():
            setting = line.strip()
            if setting and not line[0].isspace():
                zone = setting.split()[0]
            elif setting.startswith("rule "):
                found.add((zone, setting))
            elif setting.startswith(SETTINGS):
                label, *values = setting.split()
                found.update((zone, f"{label} {value}") for value in values)
        return found

    def _runtime_only(self) -> list[str]:
        permanent = self._settings("--permanent")
        zones = {zone for zone, __ in permanent}  # Docker and libvirt put their own zones back after a reload
        fleeting = sorted(self._settings() - permanent)
        return [f"{zone} {what}" for zone, what in fleeting if zone in zones and not zone.startswith(self.zone)]

    def shortfall(self) -> str | None:
        problem = super().shortfall() or self.table.shortfall() or firewalld_live.difference_from_files(self.zone)
        if problem:
            return problem
        in_the_kernel = _rules_in_the_kernel()
        if in_the_kernel is not None and self.zone not in in_the_kernel:
            return "its rules have been flushed from the kernel"
        return None

    def check(self, edits: Edits) -> None:
        if text := edits.get(self.table.path):
            self.require_accepted(self.table.check(text))
        with files.staged((FOLDER,), edits) as stage:
            self.require_accepted(
                system.attempt("firewall-offline-cmd", "--system-config", stage + FOLDER, "--check-config")
            )

    def switch(self, edits: Edits, changes: Changes) -> None:
        is_rollback = not changes
        reloads = is_rollback or self._needs_reload(changes)
        self._live_changes = None if reloads else self._changes_to_firewalld(changes)
        super().switch(edits, changes)

    def control(self, verb: str, unit: str) -> None:
        if unit != "firewalld":
            super().control(verb, unit)
            return
        if self._live_changes is not None:
            firewalld_live.make(self._live_changes)
            return
        if verb == "stop":
            command = "systemctl stop firewalld"
        elif system.is_active(unit) and _rules_in_the_kernel() != "":  # a reload fails where its table has gone
            command = "firewall-cmd --reload"  # the service's own reload returns before the rules are in force
        else:
            command = "systemctl restart firewalld && firewall-cmd --state"
        system.run_whole(command if _uses_iptables() else KEEPING_IPTABLES.replace("COMMAND", command), unit)


def _setting(name: str) -> str | None:
    match = re.search(rf"^{name}=(\S+)", files.read(f"{FOLDER}/firewalld.conf") or "", re.MULTILINE)
    return match[1] if match else None


def _uses_iptables() -> bool:
    return _setting("FirewallBackend") == "iptables"


def _rules_in_the_kernel() -> str | None:
    """None without a tool to read them. firewalld answers from its own memory, and does not notice a flush."""
    listing = ("iptables-save",) if _uses_iptables() else ("nft", "list", "table", "inet", "firewalld")
    return system.attempt(*listing).output if system.has(listing[0]) else None
