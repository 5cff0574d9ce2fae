"""A node's firewall in firewalld: a zone for the cluster's peers, and one that lets pods through."""

from __future__ import annotations

import glob
from collections.abc import Mapping, Sequence
from ipaddress import IPv4Network, IPv6Network, collapse_addresses
from xml.etree import ElementTree

from ... import files, system
from ...addresses import of_family
from ...changes import Changes
from ...files import Edits
from ...findings import listed
from ...marks import short_hash
from ...protocols import protocol_number
from ..entries import FirewallEntry, FirewallRule
from .node import NodeFirewall, span

FOLDER = "/etc/firewalld"
SETTINGS = ("services:", "ports:", "protocols:", "sources:", "rule ", "masquerade:")


class Firewalld(NodeFirewall):
    tool = "firewalld"
    restart_verb = "reload-or-restart"

    @property
    def zone(self) -> str:
        return f"day0-{short_hash(self.cluster, 7)}"  # with `-pods`, the 17 characters that firewalld allows

    def packages(self) -> Mapping[str, str]:
        return {"firewall-cmd": "firewalld"}

    def packaged_units(self) -> Sequence[str]:
        return ("firewalld",)

    def units(self) -> Sequence[str]:
        return ("firewalld",)

    def patterns(self) -> Sequence[str]:
        return [f"{FOLDER}/{kind}/{self.zone}*.xml" for kind in ("ipsets", "zones", "policies")]

    def request(self) -> FirewallEntry:
        entry = super().request()
        ours = {*self._peers(entry), *entry["pod_networks"]}
        for path in glob.glob(f"{FOLDER}/zones/*.xml"):
            if self.zone not in path and (taken := ours & _sources_in(path)):
                message = f"the zone in {path} already has the source {listed(taken)}"
                self.fault("conflict", self.host, message, "remove it there")
        return entry

    def _peers(self, entry: FirewallEntry) -> list[str]:
        """Whoever a rule names, and the rest of the machine network, whom no rule lets in."""
        named = [source for rule in entry["rules"] for source in rule["sources"] if source not in entry["members"]]
        ranges = [cidr for cidr in entry["networks"] + named if cidr not in entry["pod_networks"]]
        ipv4 = collapse_addresses(IPv4Network(cidr) for cidr in of_family(ranges, 4))
        ipv6 = collapse_addresses(IPv6Network(cidr) for cidr in of_family(ranges, 6))
        return [str(cidr) for cidr in (*ipv4, *ipv6)]

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry):
            return {}
        pods = f"{self.zone}-pods"
        peers = [f'<source address="{cidr}"/>' for cidr in self._peers(entry)]
        documents = {f"zones/{self.zone}": _element("zone", [*peers, *self._rules(entry)])}
        for role, addresses in entry["members"].items():
            for version, family in ((4, "inet"), (6, "inet6")):
                if own := of_family(addresses, version):
                    lines = [f'<option name="family" value="{family}"/>', *(f"<entry>{ip}</entry>" for ip in own)]
                    documents[f"ipsets/{self.zone}-{role}{version}"] = _element("ipset", lines, ' type="hash:ip"')
        if entry["pod_networks"]:
            sources = [f'<source address="{cidr}"/>' for cidr in entry["pod_networks"]]
            documents[f"zones/{pods}"] = _element("zone", sources, ' target="ACCEPT"')
            zones = ['<ingress-zone name="ANY"/>', f'<egress-zone name="{pods}"/>']
            documents[f"policies/{self.zone}-in"] = _element("policy", zones, ' target="ACCEPT"')
        return {
            f"{FOLDER}/{name}.xml": files.marked(self.mark, lines, "<!--", " -->") for name, lines in documents.items()
        }

    def _rules(self, entry: FirewallEntry) -> list[str]:
        rules = []
        for rule in entry["rules"]:
            for version in (4, 6):
                traffic = _traffic(rule, version)
                for source in rule["sources"]:
                    if source in entry["members"]:
                        addresses, who = entry["members"][source], f'ipset="{self.zone}-{source}{version}"'
                    else:
                        addresses, who = [source], f'address="{source}"'
                    if of_family(addresses, version):
                        rules.append(f'<rule family="ipv{version}"><source {who}/>{traffic}<accept/></rule>')
        return list(dict.fromkeys(rules))

    def review(self, changes: Changes) -> None:
        if changes and system.is_active("firewalld") and (fleeting := self._runtime_only()):
            message = f"reloading firewalld would lose settings that are not permanent: {listed(fleeting)}"
            fix = "run `firewall-cmd --runtime-to-permanent`, or reload it yourself"
            self.fault("runtime", self.host, message, fix)
        super().review(changes)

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
        if problem := super().shortfall():
            return problem
        live = self._zone_listing()
        if not live or live != self._zone_listing("--permanent"):
            return "the live zone differs from its file"
        return None

    def _zone_listing(self, *options: str) -> list[str]:
        """Without the heading, which says whether the zone is active."""
        lines = system.attempt("firewall-cmd", *options, f"--info-zone={self.zone}").output.splitlines()
        return sorted(lines[1:])

    def check(self, edits: Edits) -> None:
        with files.staged((FOLDER,), edits) as stage:
            self.require_accepted(
                system.attempt("firewall-offline-cmd", "--system-config", stage + FOLDER, "--check-config")
            )

    def switch(self, edits: Edits, changes: Changes) -> None:
        super().switch(edits, changes)
        if system.is_active("firewalld"):
            system.run("firewall-cmd", "--reload")  # the service's own reload returns before the rules are in force


def _element(tag: str, children: list[str], attributes: str = "") -> list[str]:
    return [f"<{tag}{attributes}>", *("  " + child for child in children), f"</{tag}>"]


def _traffic(rule: FirewallRule, version: int) -> str:
    if rule["ports"]:
        return f'<port port="{span(rule["ports"])}" protocol="{rule["protocol"]}"/>'
    if rule["protocol"] == "any":
        return ""
    return f'<protocol value="{protocol_number(rule["protocol"], version)}"/>'


def _sources_in(path: str) -> set[str]:
    try:
        return {source.get("address", "") for source in ElementTree.parse(path).getroot().findall("source")}
    except ElementTree.ParseError:
        return set()
