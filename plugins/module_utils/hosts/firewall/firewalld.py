"""A node's firewall in firewalld: a zone for the cluster's peers, and one that lets pods through."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_address
from xml.etree import ElementTree

from ... import files, system
from ...addresses import of_family
from ...changes import Changes
from ...files import Edits
from ...findings import listed
from ...marks import short_hash
from ...protocols import protocol_number
from ..ledger import Ledger
from .entry import FirewallEntry, FirewallRule
from .node import NodeFirewall, span
from .table import TableOnHost, filter_for_forwarded, sets

FOLDER = "/etc/firewalld"
NAT = ("masquerade", "forward-port")
FAMILIES = {4: "inet", 6: "inet6"}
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

    @property
    def zone(self) -> str:
        return f"day0-{short_hash(self.cluster, 7)}"  # with `-pods`, the 17 characters that firewalld allows

    def packages(self) -> Mapping[str, str]:
        return {"firewall-cmd": "firewalld", **({"nft": "nftables"} if self._has_table else {})}

    def packaged_units(self) -> Sequence[str]:
        return ("firewalld",)

    def units(self) -> Sequence[str]:
        return ("firewalld", self.table.unit) if self._has_table else ("firewalld",)

    def units_in_files(self) -> Mapping[str, bool]:
        has_zone = os.path.exists(f"{FOLDER}/zones/{self.zone}.xml")
        return {"firewalld": not os.path.exists(f"{FOLDER}/policies/{self.zone}-host.xml")} if has_zone else {}

    @cached_property
    def table(self) -> TableOnHost:
        return TableOnHost(self.cluster)

    @property
    def _has_table(self) -> bool:
        """firewalld accepts every forwarded port before it looks at a rule."""
        return bool(self.entry and self.entry.get("filters_forwarded"))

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

    def patterns(self) -> Sequence[str]:
        paths = [f"{FOLDER}/{kind}/{self.zone}*.xml" for kind in ("ipsets", "zones", "policies")]
        # The nftables provider has the same paths, and may be the one that wrote them.
        is_that_providers = bool(Ledger[FirewallEntry]("nftables", self.ledger.tenant).entry)
        return paths if is_that_providers else [*paths, *self.table.paths]

    def request(self) -> FirewallEntry:
        entry = super().request()
        ours = {*self._peers(entry), *entry["pod_networks"]}
        for path in glob.glob(f"{FOLDER}/zones/*.xml"):
            if self.zone not in path and (taken := ours & _sources_in(path)):
                message = f"the zone in {path} already has the source {listed(taken)}"
                self.fault("conflict", self.host, message, "remove it there")
        if not self._is_the_sites:
            entry["other_ranges"] = self._other_ranges(entry)
        elif nat := [element for zone in self._sites_zones() for element in _nat_in(zone)]:
            entry["sites_nat"] = list(dict.fromkeys(nat))
        return entry

    def _sites_zones(self) -> list[str]:
        """Of the machine network's interfaces."""
        listing = system.attempt("firewall-cmd", "--get-active-zones").output
        bound = re.findall(r"^(\S+).*\n\s+interfaces: (.*)", listing, re.MULTILINE)
        zones = {interface: zone for zone, interfaces in bound for interface in interfaces.split()}
        return [zones.get(interface, _setting("DefaultZone") or "public") for interface in self.interfaces]

    def _other_ranges(self, entry: FirewallEntry) -> list[str]:
        """An IPv6 prefix counts whole, since a host makes up further addresses in it."""
        inside = self.addresses_on(entry["networks"])
        others = [own for own, name in self.addresses.items() if name in self.interfaces and own not in inside]
        return sorted({str(own.network if own.version == 6 and not own.is_link_local else own.ip) for own in others})

    def _peers(self, entry: FirewallEntry) -> list[str]:
        """Whoever a rule names, and the rest of the machine network, whom no rule lets in."""
        named = [source for rule in entry["rules"] for source in rule["sources"] if source not in entry["members"]]
        return _collapsed([cidr for cidr in entry["networks"] + named if cidr not in entry["pod_networks"]])

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry):
            return {}
        pods = f"{self.zone}-pods"
        peers = [f'<source address="{cidr}"/>' for cidr in self._peers(entry)]
        documents = {f"zones/{self.zone}": _element("zone", [*peers, *self._rules(entry), *entry.get("sites_nat", ())])}
        for role, addresses in entry["members"].items():
            for version, family in FAMILIES.items():
                if own := of_family(addresses, version):
                    documents[f"ipsets/{self.zone}-{role}{version}"] = _ipset("hash:ip", family, own)
        if entry["pod_networks"]:
            sources = [f'<source address="{cidr}"/>' for cidr in entry["pod_networks"]]
            documents[f"zones/{pods}"] = _element("zone", sources, ' target="ACCEPT"')
            zones = ['<ingress-zone name="ANY"/>', f'<egress-zone name="{pods}"/>']
            documents[f"policies/{self.zone}-in"] = _element("policy", zones, ' target="ACCEPT"')
        if not self._is_the_sites:
            documents |= self._leaving_the_rest_open(entry)
        rendered = {
            f"{FOLDER}/{name}.xml": files.marked(self.mark, lines, "<!--", " -->") for name, lines in documents.items()
        }
        if self._has_table:
            rendered |= self.table.render([*sets(entry["members"]), *filter_for_forwarded(entry)])
        return rendered

    def _leaving_the_rest_open(self, entry: FirewallEntry) -> dict[str, list[str]]:
        """A firewalld that we start would close every other interface, and all forwarding, by its default zone."""
        documents, rules = {}, []
        for version, family in FAMILIES.items():
            name = f"{self.zone}-own{version}"
            ranges = of_family([*entry["networks"], *entry.get("other_ranges", ())], version)
            documents[f"ipsets/{name}"] = _ipset("hash:net", family, _collapsed(ranges))
            rules.append(f'<rule family="ipv{version}"><destination ipset="{name}" invert="True"/><accept/></rule>')
        to_the_host = ['<ingress-zone name="ANY"/>', '<egress-zone name="HOST"/>', *rules]
        documents[f"policies/{self.zone}-host"] = _element("policy", to_the_host, ' target="CONTINUE"')
        onward = ['<ingress-zone name="ANY"/>', '<egress-zone name="ANY"/>']
        documents[f"policies/{self.zone}-on"] = _element("policy", onward, ' target="ACCEPT"')
        return documents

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
        if changes and _uses_iptables() and not self.force and "-A KUBE-" in system.attempt("iptables-save").output:
            message = "firewalld keeps its own rules in iptables here, so reloading it would wipe the cluster's"
            self.fault("runtime", self.host, message, "set FirewallBackend=nftables, or day0_force to accept that")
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
        if problem := super().shortfall() or (self._has_table and self.table.shortfall()):
            return problem
        live = self._zone_listing()
        if not live or live != self._zone_listing("--permanent"):
            return "the live zone differs from its file"
        in_the_kernel = _rules_in_the_kernel()
        return (
            None
            if in_the_kernel is None or self.zone in in_the_kernel
            else "its rules have been flushed from the kernel"
        )

    def _zone_listing(self, *options: str) -> list[str]:
        """Without the heading, which says whether the zone is active."""
        lines = system.attempt("firewall-cmd", *options, f"--info-zone={self.zone}").output.splitlines()
        return sorted(lines[1:])

    def check(self, edits: Edits) -> None:
        if text := edits.get(self.table.path):
            self.require_accepted(self.table.check(text))
        with files.staged((FOLDER,), edits) as stage:
            self.require_accepted(
                system.attempt("firewall-offline-cmd", "--system-config", stage + FOLDER, "--check-config")
            )

    def control(self, verb: str, unit: str) -> None:
        if unit != "firewalld":
            super().control(verb, unit)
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


def _collapsed(ranges: list[str]) -> list[str]:
    ipv4 = collapse_addresses(IPv4Network(cidr) for cidr in of_family(ranges, 4))
    ipv6 = collapse_addresses(IPv6Network(cidr) for cidr in of_family(ranges, 6))
    return [str(cidr) for cidr in (*ipv4, *ipv6)]


def _ipset(kind: str, family: str, entries: list[str]) -> list[str]:
    lines = [f'<option name="family" value="{family}"/>', *(f"<entry>{entry}</entry>" for entry in entries)]
    return _element("ipset", lines, f' type="{kind}"')


def _element(tag: str, children: list[str], attributes: str = "") -> list[str]:
    return [f"<{tag}{attributes}>", *("  " + child for child in children), f"</{tag}>"]


def _traffic(rule: FirewallRule, version: int) -> str:
    if rule["ports"]:
        return f'<port port="{span(rule["ports"])}" protocol="{rule["protocol"]}"/>'
    if rule["protocol"] == "any":
        return ""
    return f'<protocol value="{protocol_number(rule["protocol"], version)}"/>'


def _elements_in(path: str) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.fromstring(files.read(path) or ""))
    except ElementTree.ParseError:
        return []


def _sources_in(path: str) -> set[str]:
    return {element.get("address", "") for element in _elements_in(path) if element.tag == "source"}


def _nat_in(zone: str) -> list[str]:
    """A zone's masquerading and forwarded ports, which stop applying to the peers that move to our zone."""
    elements = _elements_in(f"{FOLDER}/zones/{zone}.xml") or _elements_in(f"/usr/lib/firewalld/zones/{zone}.xml")
    found = [element for element in elements if any(inner.tag in NAT for inner in element.iter())]
    return [" ".join(ElementTree.tostring(element, encoding="unicode").split()) for element in found]
