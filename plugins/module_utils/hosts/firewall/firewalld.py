"""A node's firewall in firewalld: a zone for the cluster's peers, and one that lets pods through."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import collapse_addresses, ip_network
from xml.etree import ElementTree

from ... import files, system
from ...addresses import of_family
from ...changes import Changes
from ...files import Edits
from ...findings import listed
from ...marks import short_hash
from ...protocols import protocol_number
from ..ledger import Entry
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

    def request(self) -> Entry:
        entry = super().request()
        ours = {*self._peers(entry), *entry["pod_networks"]}
        for path in glob.glob(f"{FOLDER}/zones/*.xml"):
            if self.zone not in path and (taken := ours & _sources_in(path)):
                self.fault(
                    "conflict",
                    self.host,
                    f"the zone in {path} already has the source {listed(taken)}",
                    "remove it there",
                )
        return entry

    def _peers(self, entry: Entry) -> list[str]:
        """Whoever a rule names, and the rest of the machine network, whom no rule lets in."""
        named = [source for rule in entry["rules"] for source in rule["sources"] if source not in entry["members"]]
        ranges = [cidr for cidr in entry["networks"] + named if cidr not in entry["pod_networks"]]
        merged = (collapse_addresses(map(ip_network, of_family(ranges, version))) for version in (4, 6))  # type: ignore[type-var]
        return [str(cidr) for cidrs in merged for cidr in cidrs]

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry):
            return {}
        pods = f"{self.zone}-pods"
        peers = [f'<source address="{cidr}"/>' for cidr in self._peers(entry)]
        documents = {f"zones/{self.zone}": ("<zone>", [*peers, *self._rules(entry)])}
        for role, addresses in entry["members"].items():
            for version, family in ((4, "inet"), (6, "inet6")):
                if own := of_family(addresses, version):
                    lines = [f'<option name="family" value="{family}"/>', *(f"<entry>{ip}</entry>" for ip in own)]
                    documents[f"ipsets/{self.zone}-{role}{version}"] = ('<ipset type="hash:ip">', lines)
        if entry["pod_networks"]:
            sources = [f'<source address="{cidr}"/>' for cidr in entry["pod_networks"]]
            documents[f"zones/{pods}"] = ('<zone target="ACCEPT">', sources)
            zones = ['<ingress-zone name="ANY"/>', f'<egress-zone name="{pods}"/>']
            documents[f"policies/{self.zone}-in"] = ('<policy target="ACCEPT">', zones)
        return {
            f"{FOLDER}/{name}.xml": files.marked(
                self.mark, [tag, *("  " + line for line in lines), f"</{tag[1:-1].split()[0]}>"], "<!--", " -->"
            )
            for name, (tag, lines) in documents.items()
        }

    def _rules(self, entry: Entry) -> Iterator[str]:
        rules = []
        for rule in entry["rules"]:
            for version in (4, 6):
                if rule["ports"]:
                    traffic = f'<port port="{span(rule["ports"])}" protocol="{rule["protocol"]}"/>'
                else:
                    traffic = (
                        ""
                        if rule["protocol"] == "any"
                        else f'<protocol value="{protocol_number(rule["protocol"], version)}"/>'
                    )
                for source in rule["sources"]:
                    if of_family(entry["members"].get(source, [source]), version):
                        who = (
                            f'ipset="{self.zone}-{source}{version}"'
                            if source in entry["members"]
                            else f'address="{source}"'
                        )
                        rules.append(f'<rule family="ipv{version}"><source {who}/>{traffic}<accept/></rule>')
        yield from dict.fromkeys(rules)

    def review(self, changes: Changes) -> None:
        if changes and system.is_active("firewalld") and (fleeting := self._runtime_only()):
            message = f"reloading firewalld would lose settings that are not permanent: {listed(fleeting)}"
            self.fault(
                "runtime", self.host, message, "run `firewall-cmd --runtime-to-permanent`, or reload it yourself"
            )
        super().review(changes)

    def _settings(self, *options: str) -> set[tuple[str, str]]:
        found, zone = set(), ""
        for line in system.run("firewall-cmd", *options, "--list-all-zones").splitlines():
            if line[:1].strip():
                zone = line.split()[0]
            elif line.strip().startswith("rule "):
                found.add((zone, line.strip()))
            elif line.strip().startswith(SETTINGS):
                found |= {(zone, f"{line.split()[0]} {word}") for word in line.split()[1:]}
        return found

    def _runtime_only(self) -> list[str]:
        permanent = self._settings("--permanent")
        zones = {zone for zone, __ in permanent}  # Docker and libvirt put their own zones back after a reload
        fleeting = sorted(self._settings() - permanent)
        return [f"{zone} {what}" for zone, what in fleeting if zone in zones and not zone.startswith(self.zone)]

    def shortfall(self) -> str | None:
        if problem := super().shortfall():
            return problem
        live, permanent = (
            sorted(system.attempt("firewall-cmd", *options, f"--info-zone={self.zone}").output.splitlines()[1:])
            for options in ((), ("--permanent",))
        )
        return None if live and live == permanent else "the live zone differs from its file"

    def check(self, edits: Edits) -> None:
        with files.staged((FOLDER,), edits) as stage:
            self.require_accepted(
                system.attempt("firewall-offline-cmd", "--system-config", stage + FOLDER, "--check-config")
            )

    def switch(self, edits: Edits, changes: Changes) -> None:
        super().switch(edits, changes)
        if system.is_active("firewalld"):
            system.run("firewall-cmd", "--reload")  # the service's own reload returns before the rules are in force


def _sources_in(path: str) -> set[str]:
    try:
        return {source.get("address", "") for source in ElementTree.parse(path).getroot().findall("source")}
    except ElementTree.ParseError:
        return set()
