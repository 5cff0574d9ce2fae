"""Writes our zones, policies and sets in firewalld's XML, and reads those of others."""

from __future__ import annotations

from ipaddress import IPv4Network, IPv6Network, collapse_addresses
from xml.etree import ElementTree

from ..._core.addresses import family, of_family
from ..._core.protocols import protocol_number
from ..._host import files
from ..._host.firewall.state import FirewallRule, FirewallState, port_range

FOLDER = "/etc/firewalld"
NAT = ("masquerade", "forward-port")
IPSET_FAMILIES = {4: "inet", 6: "inet6"}
TO_THE_HOST = ('<ingress-zone name="ANY"/>', '<egress-zone name="HOST"/>')

Documents = dict[str, list[str]]  # the lines of each file, by its path below FOLDER without `.xml`


def policy_name(zone: str) -> str:
    """Return the name of the policy that holds the rules for address ranges."""
    return f"{zone}-plan"


def for_the_cluster(zone: str, state: FirewallState) -> Documents:
    """Return the files that allow the plan's traffic.

    A zone takes its sources away from every other zone, on every interface. So ours has only the machine network, and
    the rules for ranges, which may be as wide as 0.0.0.0/0, are in a policy, which only adds to what the zones allow.
    """
    for_nodes, for_ranges = _rich_rules(zone, state)
    sources = _sources(collapsed(state["networks"]))
    documents = {
        f"zones/{zone}": _element("zone", [*sources, *for_nodes, *state.get("sites_nat", ())]),
        f"policies/{policy_name(zone)}": _element("policy", [*TO_THE_HOST, *for_ranges], ' target="CONTINUE"'),
    }
    # Only a reload makes or removes a set, so a cluster without workers keeps an empty one.
    for role, addresses in {"worker": [], **state["members"]}.items():
        for version in IPSET_FAMILIES:
            if of_family([*addresses, *state["networks"]], version):
                documents[f"ipsets/{zone}-{role}{version}"] = _ipset("hash:ip", version, addresses)
    if state["pod_networks"]:
        documents[f"zones/{zone}-pods"] = _element("zone", _sources(state["pod_networks"]), ' target="ACCEPT"')
        to_pods = ['<ingress-zone name="ANY"/>', f'<egress-zone name="{zone}-pods"/>']
        documents[f"policies/{zone}-in"] = _element("policy", to_pods, ' target="ACCEPT"')
    return documents


def leaving_the_rest_open(zone: str, state: FirewallState) -> Documents:
    """Return the files that keep a firewalld that we start from closing other interfaces, and all forwarding."""
    documents, rules = {}, []
    for version in IPSET_FAMILIES:
        name = f"{zone}-own{version}"
        documents[f"ipsets/{name}"] = _ipset("hash:net", version, collapsed(state["networks"]))
        # Our nftables table filters all that arrives on the machine network's interfaces, whatever its addresses.
        for end in ("destination", "source"):
            rules.append(f'<rule family="ipv{version}"><{end} ipset="{name}" invert="True"/><accept/></rule>')
    documents[f"policies/{zone}-host"] = _element("policy", [*TO_THE_HOST, *rules], ' target="CONTINUE"')
    onward = ['<ingress-zone name="ANY"/>', '<egress-zone name="ANY"/>']
    documents[f"policies/{zone}-on"] = _element("policy", onward, ' target="ACCEPT"')
    return documents


def _rich_rules(zone: str, state: FirewallState) -> tuple[list[str], list[str]]:
    """Return the rules whose source is a set of nodes, and those whose source is a range."""
    for_nodes, for_ranges = [], []
    for rule in state["rules"]:
        for source in rule["sources"]:
            if source not in state["members"]:
                for_ranges.append(_rich_rule(rule, family(source), f'address="{source}"'))
                continue
            for version in IPSET_FAMILIES:
                if of_family(state["members"][source], version):
                    for_nodes.append(_rich_rule(rule, version, f'ipset="{zone}-{source}{version}"'))
    return list(dict.fromkeys(for_nodes)), list(dict.fromkeys(for_ranges))


def _rich_rule(rule: FirewallRule, version: int, source: str) -> str:
    if rule["ports"]:
        traffic = f'<port port="{port_range(rule["ports"])}" protocol="{rule["protocol"]}"/>'
    elif rule["protocol"] == "any":
        traffic = ""
    else:
        traffic = f'<protocol value="{protocol_number(rule["protocol"], version)}"/>'
    return f'<rule family="ipv{version}"><source {source}/>{traffic}<accept/></rule>'


def collapsed(ranges: list[str]) -> list[str]:
    """Merge ranges that overlap, which firewalld does not accept."""
    ipv4 = collapse_addresses(IPv4Network(cidr) for cidr in of_family(ranges, 4))
    ipv6 = collapse_addresses(IPv6Network(cidr) for cidr in of_family(ranges, 6))
    return [str(cidr) for cidr in (*ipv4, *ipv6)]


def _sources(ranges: list[str]) -> list[str]:
    return [f'<source address="{cidr}"/>' for cidr in ranges]


def _ipset(kind: str, version: int, addresses: list[str]) -> list[str]:
    entries = [f"<entry>{address}</entry>" for address in of_family(addresses, version)]
    return _element(
        "ipset", [f'<option name="family" value="{IPSET_FAMILIES[version]}"/>', *entries], f' type="{kind}"'
    )


def _element(tag: str, children: list[str], attributes: str = "") -> list[str]:
    return [f"<{tag}{attributes}>", *("  " + child for child in children), f"</{tag}>"]


def _elements_in(path: str) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.fromstring(files.read(path) or ""))
    except ElementTree.ParseError:
        return []


def sources_in(path: str) -> set[str]:
    """Return the source ranges of the zone in this file."""
    return {element.get("address", "") for element in _elements_in(path) if element.tag == "source"}


def nat_in(zone: str) -> list[str]:
    """Return a zone's masquerading and forwarded ports, which stop applying to the sources that move to our zone."""
    elements = _elements_in(f"{FOLDER}/zones/{zone}.xml") or _elements_in(f"/usr/lib/firewalld/zones/{zone}.xml")
    found = [element for element in elements if any(inner.tag in NAT for inner in element.iter())]
    return [" ".join(ElementTree.tostring(element, encoding="unicode").split()) for element in found]
