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

from ..._core.addresses import within
from ..._core.changes import Change, Changes
from ..._core.checks import node_firewall
from ..._core.findings import Check
from ..._core.ownership import short_hash
from ..._host import commands, files, network, nft, systemd
from ..._host.files import Edits
from ..._host.firewall import chains
from ..._host.firewall.node import NodeFirewallProvider
from ..._host.firewall.state import FirewallState
from ..._host.firewall.table import NftTableFiles
from ..._host.firewall.traffic import InboundConnection
from ..._host.items import FileItem, StateItem
from ..._host.state import StateStore
from . import runtime, xml_files
from .xml_files import FOLDER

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


class FirewalldProvider(NodeFirewallProvider):
    tool = "firewalld"
    restart_verb = "reload-or-restart"
    _live_changes: list[Change[FileItem]] | None = None  # those to make without a reload, during `activate`

    @property
    def zone(self) -> str:
        return f"day0-{short_hash(self.cluster, 7)}"  # with `-pods`, the 17 characters that firewalld allows

    def required_packages(self) -> Mapping[str, str]:
        return {"firewall-cmd": "firewalld", "nft": "nftables"}

    def packaged_units(self) -> Sequence[str]:
        return ("firewalld",)

    def units(self) -> Sequence[str]:
        # A failed upgrade goes back to an older state, whose files lack our table.
        has_table = self.wanted and "private_ports" in self.wanted
        return (self.table.unit, "firewalld") if has_table else ("firewalld",)

    def units_in_files(self) -> Mapping[str, bool]:
        if not os.path.exists(f"{FOLDER}/zones/{self.zone}.xml"):
            return {}
        was_started_by_us = os.path.exists(f"{FOLDER}/policies/{self.zone}-host.xml")
        return {"firewalld": not was_started_by_us}

    @cached_property
    def table(self) -> NftTableFiles:
        return NftTableFiles(self.cluster, self.tool)

    @property
    def _was_running(self) -> bool:
        """Return True if firewalld ran before we came, so that its other zones are not ours to override."""
        return self.original_status("firewalld")["active"]

    def filters(self, listener: network.ListeningSocket) -> bool:
        if self._was_running:
            # A zone by source takes a peer's traffic from the existing zones, on whichever interface it arrives.
            return not listener.is_on_loopback
        return super().filters(listener)

    @property
    def check_for_closed_listeners(self) -> Check:
        if self._was_running:
            return node_firewall.CLOSES_LISTENERS_TO_MACHINE_NETWORK
        return super().check_for_closed_listeners

    def filters_on_machine_side(self, connection: InboundConnection, state: FirewallState) -> bool:
        if any(within(connection.source, cidr) for cidr in state["pod_networks"]):
            return False
        if not self._was_running or connection.port in state["ssh_ports"]:
            return True
        return any(within(connection.source, cidr) for cidr in state["networks"])

    def left_ssh_open(self, stored: FirewallState) -> bool:
        return "ssh_ports" not in stored

    def file_patterns(self) -> Sequence[str]:
        paths = [f"{FOLDER}/{kind}/{self.zone}*.xml" for kind in ("ipsets", "zones", "policies")]
        paths += self.table.paths
        # Earlier releases gave our table the nftables provider's paths. Those files are ours unless it has a state.
        if not StateStore[FirewallState]("nftables", self.store.key).own:
            paths += NftTableFiles(self.cluster, "nftables").paths
        return paths

    def desired_state(self) -> FirewallState:
        state = super().desired_state()
        ours = {*xml_files.collapsed(state["networks"]), *state["pod_networks"]}
        for path in glob.glob(f"{FOLDER}/zones/*.xml"):
            taken = ours & xml_files.sources_in(path)
            if taken and self.zone not in path:
                self.report(node_firewall.SOURCE_IN_OTHER_ZONE.about(self.host, path=path, sources=sorted(taken)))
        if self._was_running:
            nat = []
            for zone in self._existing_zones():
                nat += xml_files.nat_in(zone)
            state["sites_nat"] = list(dict.fromkeys(nat))
        return state

    def _existing_zones(self) -> list[str]:
        """Return the zones of the machine network's interfaces."""
        listing = commands.attempt("firewall-cmd", "--get-active-zones").output
        zones = {}
        for zone, interfaces in re.findall(r"^(\S+).*\n\s+interfaces: (.*)", listing, re.MULTILINE):
            zones.update(dict.fromkeys(interfaces.split(), zone))
        return [zones.get(interface, _setting("DefaultZone") or "public") for interface in self.interfaces]

    def render(self) -> Mapping[str, str]:
        state = self.wanted
        if not state:
            return {}
        documents = xml_files.for_the_cluster(self.zone, state)
        if self._was_running:
            filtered_input = chains.ssh_and_forwarded_input(state)
        else:
            documents |= xml_files.leaving_the_rest_open(self.zone, state)
            filtered_input = chains.all_input(state)
        rendered = self.table.render(chains.node_filter(state, filtered_input, chains.accepted_by_firewalld(state)))
        for name, lines in documents.items():
            rendered[f"{FOLDER}/{name}.xml"] = files.marked(self.marker, lines, "<!--", " -->")
        return rendered

    def _changes_to_firewalld_files(self, changes: Changes) -> list[Change[FileItem]]:
        return [change for change in changes.of(FileItem) if change.item.name != self.table.path]

    def _needs_reload(self, changes: Changes) -> bool:
        """Return False if only addresses and rules change, as when a node joins or leaves."""
        if not all(isinstance(change.item, (FileItem, StateItem)) for change in changes):
            return True
        return not all(map(runtime.can_change_live, self._changes_to_firewalld_files(changes)))

    def review(self, changes: Changes) -> None:
        if self._needs_reload(changes):
            self._require_safe_reload()
        super().review(changes)

    def _require_safe_reload(self) -> None:
        temporary = runtime.settings_that_are_not_permanent(self.zone) if systemd.is_active("firewalld") else []
        if temporary:
            self.report(node_firewall.RELOAD_LOSES_SETTINGS.about(self.host, settings=temporary))
        if _uses_iptables() and not self.force and "-A KUBE-" in commands.attempt("iptables-save").output:
            self.report(node_firewall.RELOAD_WIPES_IPTABLES.about(self.host))

    def drift(self) -> str | None:
        problem = super().drift() or self.table.drift() or runtime.difference_from_files(self.zone)
        if problem:
            return problem
        in_the_kernel = _rules_in_the_kernel()
        if in_the_kernel is not None and self.zone not in in_the_kernel:
            return "its rules have been flushed from the kernel"
        return None

    def check_files(self, edits: Edits) -> None:
        ruleset = edits.get(self.table.path)
        if ruleset:
            self.require_accepted(nft.check(ruleset))
        with files.staged((FOLDER,), edits) as stage:
            self.require_accepted(
                commands.attempt("firewall-offline-cmd", "--system-config", stage + FOLDER, "--check-config")
            )

    def activate(self, edits: Edits, changes: Changes) -> None:
        is_rollback = not changes
        reloads = is_rollback or self._needs_reload(changes)
        self._live_changes = None if reloads else self._changes_to_firewalld_files(changes)
        super().activate(edits, changes)

    def control(self, verb: str, unit: str) -> None:
        if unit != "firewalld":
            super().control(verb, unit)
            return
        if self._live_changes is not None:
            runtime.change_live(self._live_changes)
            return
        if verb == "stop":
            command = "systemctl stop firewalld"
        elif systemd.is_active(unit) and _rules_in_the_kernel() != "":  # a reload fails where its table has gone
            command = "firewall-cmd --reload"  # the service's own reload returns before the rules are active
        else:
            command = "systemctl restart firewalld && firewall-cmd --state"
        commands.run_to_the_end(command if _uses_iptables() else KEEPING_IPTABLES.replace("COMMAND", command), unit)


def _setting(name: str) -> str | None:
    """Return a value from firewalld.conf."""
    match = re.search(rf"^{name}=(\S+)", files.read(f"{FOLDER}/firewalld.conf") or "", re.MULTILINE)
    return match[1] if match else None


def _uses_iptables() -> bool:
    return _setting("FirewallBackend") == "iptables"


def _rules_in_the_kernel() -> str | None:
    """Return firewalld's rules as the kernel has them, or None if there is no program to read them.

    firewalld itself answers from its memory, and does not notice a flush.
    """
    listing = ("iptables-save",) if _uses_iptables() else ("nft", "list", "table", "inet", "firewalld")
    return commands.attempt(*listing).output if commands.exists(listing[0]) else None
